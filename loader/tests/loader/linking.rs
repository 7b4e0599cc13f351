//! What the loader links or relocates must run, and keep its lines and types.

use isasim_core::Port;
use isasim_loader::{Image, Kind, Type};

use crate::tools::{compile, run, shell, triple};

/// Checks the guest as an archive, and then as the shared object that `linker`, if any, makes of it.
fn failures(compiler: &str, linker: Option<&str>) -> Vec<String> {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    compile(dir, compiler);
    let check = |file: &str, kind| -> Result<(), Box<dyn std::error::Error>> {
        let mut image = Image::open(&dir.join(file))?;
        if image.is_position_independent() {
            image.rebase(0x1230_0000);
        }
        image.apply_dynamic_relocations()?;
        let twice = image.symbol("twice")?.address;
        let line = image.source_line(twice).map(|line| line.to_string());
        let parameter = image.signature(twice).map(|signature| signature.parameters[0].ty);
        let missing = image.imports().iter().any(|import| import.name == "missing");
        let found = (image.kind(), line.as_deref(), parameter, missing, run(dir, &image));
        let expected = (kind, Some("other.c:1"), Some(Type::Int { size: 4, signed: true }), true, Some(100));
        if found == expected { Ok(()) } else { Err(format!("{found:?}").into()) }
    };
    let mut results = vec![("both.a", check("both.a", Kind::Archive))];
    if let Some(linker) = linker {
        shell(dir, &format!("{linker} -shared main.o other.o -o both.so"));
        results.push(("both.so", check("both.so", Kind::SharedObject)));
    }
    results.into_iter().filter_map(|(file, result)| Some(format!("{compiler}: {file}: {}", result.err()?))).collect()
}

#[test]
fn clang_objects_run() {
    let mut failed = Vec::new();
    for &port in Port::ALL {
        let clang = format!("clang --target={}", triple(port));
        // ld.lld has no ELFv1.
        failed.extend(failures(&format!("{clang} -fPIC"), (port != Port::Ppc64).then_some("ld.lld")));
        failed.extend(failures(&format!("{clang} -fno-pic"), None));
    }
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
fn gcc_objects_run() {
    let mut failed = Vec::new();
    for &port in Port::ALL.iter().filter(|&&port| port != Port::Loong64) {
        let triple = triple(port);
        failed.extend(failures(&format!("{triple}-gcc -fPIC"), Some(&format!("{triple}-ld"))));
        failed.extend(failures(&format!("{triple}-gcc -fno-pic"), None));
    }
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
fn other_code_models_run() {
    let variants = [
        (Port::Amd64, "-fPIC -mcmodel=large"),
        (Port::Amd64, "-fPIC -mtls-dialect=gnu2"),
        (Port::Arm64, "-fno-pic -mcmodel=large -ftls-model=local-exec"),
        (Port::Arm64, "-fPIC -mcmodel=tiny"),
        (Port::Riscv64, "-fPIC -mtls-dialect=desc"),
        (Port::Loong64, "-fPIC -mcmodel=extreme"),
        (Port::Ppc64le, "-fPIC -mcpu=power10"),
        (Port::Mips, "-fPIC -mxgot"),
        (Port::Mips64le, "-fno-pic -mno-abicalls"),
    ];
    let check = |(port, flags)| failures(&format!("clang --target={} {flags}", triple(port)), None);
    let failed: Vec<_> = variants.into_iter().flat_map(check).collect();
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
fn an_unsupported_relocation_is_named() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("a.s"), "f: .reloc ., R_X86_64_COPY, g\n.quad 0\n").unwrap();
    shell(dir.path(), "clang --target=x86_64-linux-gnu -c a.s");
    let error = Image::open(&dir.path().join("a.o")).unwrap_err().to_string();
    assert!(error.starts_with("the relocation R_X86_64_COPY at .text+0x0 against `g` is not supported"), "{error}");
}
