//! Builds Go targets with the user's `go`, whose cache makes a second build quick.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use isasim_core::Port;

const KERNELS: &str = include_str!("kernels.go");

/// Runs `go`, and gives what it printed, or else its complaint.
fn go(port: Port, arguments: impl FnOnce(&mut Command) -> &mut Command) -> Result<String, String> {
    let mut command = Command::new("go");
    command.envs([("GOOS", "linux"), ("GOARCH", port.name()), ("CGO_ENABLED", "0")]);
    let output = arguments(&mut command).output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => "there is no `go` on PATH to build it with".into(),
        _ => format!("cannot run `go`: {error}"),
    })?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(format!("`go` failed:\n{}", text(&output.stderr)))
    }
}

fn write(path: &Path, text: &str) -> Result<(), String> {
    std::fs::write(path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))
}

/// The executable for the kernels, or for a package with `keep` alive in it.
pub(super) fn build(port: Port, package: Option<&str>, keep: &[String]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    let executable = folder.path().join("guest");
    match package {
        Some(package) => build_package(port, package, keep, &executable)?,
        None => {
            write(&folder.path().join("kernels.go"), KERNELS)?;
            go(port, |go| go.current_dir(&folder).args(["build", "-o", "guest", "kernels.go"]))?;
        }
    }
    std::fs::read(executable).map_err(|error| format!("`go` made no executable: {error}"))
}

/// A source file that refers to `functions`, so that the linker keeps them whole.
fn keeper(package: &str, functions: &[String]) -> String {
    format!(
        "package {package}\n\nvar isasimKept = []interface{{}}{{{}}}\nvar isasimNever bool\n\n\
         func init() {{\n\tif isasimNever {{\n\t\tprintln(isasimKept)\n\t}}\n}}\n",
        functions.join(", ")
    )
}

fn build_package(port: Port, package: &str, keep: &[String], executable: &Path) -> Result<(), String> {
    let listing = go(port, |go| go.args(["list", "-f", "{{.Name}}\n{{.ImportPath}}\n{{.Dir}}", "--", package]))?;
    let &[name, import_path, folder] = &listing.lines().collect::<Vec<_>>()[..] else {
        return Err("that is not exactly one package".into());
    };
    let is_command = name == "main";
    let prefix = format!("{}.", if is_command { name } else { import_path });
    let own = |symbol: &String| {
        let symbol = symbol.replace('·', ".").replace('∕', "/");
        let function = symbol.strip_prefix(&prefix)?.trim_end_matches(".abi0");
        function.chars().all(|c| c.is_alphanumeric() || "_.(*)".contains(c)).then(|| function.to_owned())
    };
    let (source, overlay) = (executable.with_extension("go"), executable.with_extension("json"));
    let added = Path::new(folder).join(if is_command { "isasim_keep.go" } else { "isasim_keep_test.go" });
    let replacements = serde_json::json!({"Replace": {added.to_string_lossy(): source.to_string_lossy()}});
    write(&source, &keeper(name, &keep.iter().filter_map(own).collect::<Vec<_>>()))?;
    write(&overlay, &replacements.to_string())?;
    let attempt = |overlay: Option<&Path>| {
        go(port, |go| {
            go.args(if is_command { &["build"][..] } else { &["test", "-c", "-vet=off"] });
            go.args(overlay.into_iter().flat_map(|path| ["-overlay".as_ref(), path]))
                .arg("-o")
                .arg(executable)
                .arg(package)
        })
    };
    // Without the added file, errors are the package's own, and a mistyped symbol is met by suggestions.
    attempt(Some(&overlay)).or_else(|_| attempt(None)).map(drop)
}
