//! `cargo install`, from git and from packaged crates, and the licences of what it builds.

use std::path::{Path, PathBuf};
use std::process::Command;

use isasim_tests::{full, root, succeed};
use serde_json::Value;

const PERMISSIVE: [&str; 7] = ["MIT", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "0BSD", "Zlib", "Unicode-3.0"];

fn cargo(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder);
    command
}

/// The packages that a folder's own depend on, on this host.
fn dependencies(folder: &Path) -> Vec<Value> {
    let options = ["metadata", "--format-version", "1", "--locked", "--filter-platform", "host-tuple"];
    let metadata: Value = serde_json::from_str(&succeed(cargo(folder).args(options))).unwrap();
    metadata["packages"].as_array().unwrap().clone()
}

/// Whether an SPDX expression can be met with permissive licences alone.
fn is_permissive(expression: &str) -> bool {
    if let Some((before, rest)) = expression.rsplit_once('(')
        && let Some((inner, after)) = rest.split_once(')')
    {
        return is_permissive(&format!("{before}{}{after}", if is_permissive(inner) { "MIT" } else { "other" }));
    }
    let all_of = |choice: &str| choice.split(" AND ").all(|licence| PERMISSIVE.contains(&licence));
    expression.replace('/', " OR ").split(" OR ").any(all_of)
}

#[test]
fn every_dependency_has_a_permissive_licence() {
    assert!(["GPL-2.0", "MIT AND GPL-3.0", "(MIT OR Zlib) AND MPL-2.0", ""].iter().all(|text| !is_permissive(text)));
    let packages = dependencies(root());
    assert!(packages.len() > 50);
    for package in packages {
        assert!(package["license"].as_str().is_some_and(is_permissive), "{}: {}", package["name"], package["license"]);
    }
}

/// Packages the workspace, and unpacks each crate in `folder`, as a registry on disk has it.
fn unpack_crates(folder: &Path) -> Vec<PathBuf> {
    let target = tempfile::tempdir().unwrap();
    let options = ["package", "--locked", "--no-verify", "--allow-dirty", "--workspace", "--exclude", "isasim-tests"];
    succeed(cargo(root()).args(options).arg("--target-dir").arg(target.path()));
    let files = target.path().join("package").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let unpack = |file: PathBuf| {
        succeed(Command::new("tar").arg("-xf").arg(&file).current_dir(folder));
        let (unpacked, sum) = (folder.join(file.file_stem().unwrap()), succeed(Command::new("sha256sum").arg(&file)));
        let checksum = serde_json::json!({"files": {}, "package": sum[..64]});
        std::fs::write(unpacked.join(".cargo-checksum.json"), checksum.to_string()).unwrap();
        unpacked
    };
    files.filter(|file| file.extension().is_some_and(|ending| ending == "crate")).map(unpack).collect()
}

#[test]
fn packages_hold_every_file_that_they_include() {
    let (folder, mut included) = (tempfile::tempdir().unwrap(), 0);
    for package in unpack_crates(folder.path()) {
        let sources = succeed(Command::new("find").arg(package.join("src")).args(["-name", "*.rs"]));
        for source in sources.lines().map(Path::new) {
            let text = std::fs::read_to_string(source).unwrap().replace("include_str!(\"", "include_bytes!(\"");
            for name in text.split("include_bytes!(\"").skip(1).map(|rest| rest.split('"').next().unwrap()) {
                let file = source.with_file_name(name).canonicalize();
                assert!(file.is_ok_and(|file| file.starts_with(&package)), "{} lacks {name}", package.display());
                included += 1;
            }
        }
    }
    assert!(included > 20);
    let command = folder.path().join(concat!("isasim-", env!("CARGO_PKG_VERSION")));
    for file in ["Cargo.lock", "README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
        assert!(command.join(file).metadata().is_ok_and(|metadata| metadata.len() > 500), "{file}");
    }
}

/// Installs with `arguments`, and runs the demo elsewhere, with no other program to be found.
fn install_and_run(folder: &Path, arguments: &[&str]) {
    let home = tempfile::tempdir().unwrap();
    succeed(cargo(folder).args(["install", "--locked", "--root"]).arg(home.path()).args(arguments));
    let bin = home.path().join("bin");
    assert_eq!(bin.read_dir().unwrap().count(), 1);
    let printed =
        succeed(Command::new(bin.join("isasim")).arg("demo").env_clear().env("PATH", &bin).current_dir(&home));
    assert!(isasim_core::Port::ALL.iter().all(|port| printed.contains(port.name())), "{printed}");
}

/// Each install is a release build, so only the full suite makes them.
#[test]
fn the_packages_resolve_and_install() {
    let folder = tempfile::tempdir().unwrap();
    let registry = folder.path().join("registry");
    succeed(cargo(root()).args(["vendor", "--locked", "--versioned-dirs"]).arg(&registry));
    unpack_crates(&registry);
    let config = "[source.crates-io]\nreplace-with = \"disk\"\n[source.disk]\ndirectory = \"registry\"\n";
    std::fs::create_dir(folder.path().join(".cargo")).unwrap();
    std::fs::write(folder.path().join(".cargo/config.toml"), config).unwrap();

    let packages = dependencies(&registry.join(concat!("isasim-", env!("CARGO_PKG_VERSION"))));
    assert!(packages.iter().any(|package| package["name"] == "isasim-s390x"));
    assert!(
        packages.iter().all(|package| Path::new(package["manifest_path"].as_str().unwrap()).starts_with(&registry))
    );
    if full() {
        install_and_run(folder.path(), &["--config", ".cargo/config.toml", "isasim"]);
        install_and_run(&std::env::temp_dir(), &["--git", &format!("file://{}", root().display()), "isasim"]);
    }
}
