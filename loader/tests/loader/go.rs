//! Go binaries, with the stripped one held against its twin's symbol table.

use isasim_loader::{GoVersion, Image, Type};

use crate::tools::shell;

#[test]
fn go_binaries_describe_themselves() {
    let dir = tempfile::tempdir().unwrap();
    let [full, stripped] = ["", "-ldflags=-s"].map(|flags| {
        shell(dir.path(), &format!("env GOOS=linux GOARCH=amd64 go build {flags} -o hello GUESTS/hello.go"));
        Image::open(&dir.path().join("hello")).unwrap()
    });
    assert!(stripped.go_version() >= Some(GoVersion::new(1, 26, 0)));
    assert_eq!(stripped.go_build_setting("GOARCH"), Some("amd64"));
    for name in ["main·find", "runtime.memmove", "internal∕bytealg·IndexByte", "runtime.exit", "runtime.args.abi0"]
    {
        let [a, b] = [&full, &stripped].map(|image| image.symbol(name).unwrap());
        assert_eq!((a.name, a.address, a.abi0), (b.name, b.address, b.abi0));
    }
    let find = full.symbol("main.find").unwrap().address;
    assert_eq!(stripped.source_line(find).unwrap().to_string(), "hello.go:6");
    assert_eq!(
        stripped.symbolize(find + 1).map(|(symbol, offset)| (symbol.name, offset)),
        Some(("main.find".into(), 1))
    );
    let signature = full.signature(find).unwrap();
    let types = [signature.parameters, signature.results].map(|list| list.iter().map(|p| p.ty).collect::<Vec<_>>());
    assert_eq!(types[0], [Type::Slice { element_size: 1 }, Type::String, Type::Float { size: 8 }]);
    assert_eq!(types[1], [Type::Int { size: 4, signed: true }, Type::Bool]);
    let memmove = stripped.go_function(full.symbol("runtime.memmove").unwrap().address).unwrap();
    assert_eq!((memmove.assembly, memmove.argument_size), (true, Some(24)));
    // The first field follows a cache line of padding.
    assert_eq!(full.member_offset("internal/cpu.X86", "HasAES"), Some(64));
    assert!(full.symbol("memove").unwrap_err().to_string().contains("did you mean `runtime.memmove`"));
}
