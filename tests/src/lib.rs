//! What the end-to-end suites and the benchmark share: the programs to run, and guests built on demand.
//!
//! Tools come from `PATH`, where `tests/run` puts them. One that is missing is a panic, never a skip.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, OnceLock};

use isasim_core::{Family, Port};

/// The repository's root.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests are a folder of the repository")
}

/// The folder of the profile that this program was built in, such as `target/debug`.
fn profile_dir() -> PathBuf {
    let exe = std::env::current_exe().expect("a program has a path");
    exe.ancestors().skip(1).find(|dir| !dir.ends_with("deps")).expect("it lies in a target folder").to_owned()
}

/// Where built guests are kept.
pub fn guest_dir() -> PathBuf {
    let dir = profile_dir().with_file_name("guests");
    std::fs::create_dir_all(&dir).expect("the target folder is writable");
    dir
}

/// The ports to test: all, or those in `ISASIM_PORTS`, a comma list.
pub fn ports() -> Vec<Port> {
    match std::env::var("ISASIM_PORTS") {
        Ok(list) => list.split(',').map(|name| name.parse().unwrap_or_else(|error| panic!("{error}"))).collect(),
        Err(_) => isasim_decoders::ports().collect(),
    }
}

/// The `isasim` under test: the one that `ISASIM` names, or else one built now in this program's profile.
pub fn isasim_path() -> &'static Path {
    static PATH: OnceLock<PathBuf> = OnceLock::new();
    PATH.get_or_init(|| {
        std::env::var_os("ISASIM").map(PathBuf::from).unwrap_or_else(|| {
            let profile = if profile_dir().ends_with("release") { "release" } else { "dev" };
            succeed(Command::new(env!("CARGO")).current_dir(root()).args([
                "build",
                "-q",
                "-p",
                "isasim",
                "--profile",
                profile,
            ]));
            profile_dir().join("isasim")
        })
    })
}

pub fn isasim() -> Command {
    Command::new(isasim_path())
}

/// qemu-user for a port, with the CPU that has the most of what isasim's `max` has and that runs Go's programs.
pub fn qemu(port: Port) -> Command {
    let name = match port {
        Port::Ppc64 | Port::Ppc64le => port.name(),
        _ => port.gnu_name(),
    };
    let mut command = Command::new(format!("qemu-{name}"));
    match port {
        Port::Mips | Port::Mipsle => &mut command,
        Port::Mips64 | Port::Mips64le => command.args(["-cpu", "Loongson-3A4000"]),
        Port::Ppc64 | Port::Ppc64le => command.args(["-cpu", "power10"]),
        _ => command.args(["-cpu", "max"]),
    };
    command
}

/// The GNU target triple.
pub fn triple(port: Port) -> String {
    let n64 = port.family() == Family::Mips && port.word_size() == 8;
    format!("{}-linux-gnu{}", port.gnu_name(), if n64 { "abi64" } else { "" })
}

/// Debian's cross gcc with glibc, which every port but loong64 has.
pub fn gcc(port: Port) -> Option<Command> {
    (port != Port::Loong64).then(|| Command::new(format!("{}-gcc", triple(port))))
}

/// clang for a port, linking with lld.
pub fn clang(port: Port) -> Command {
    let mut command = Command::new("clang");
    command.arg(format!("--target={}", triple(port))).args(["-fuse-ld=lld", "-Wno-unused-command-line-argument"]);
    command
}

/// The `go` command, set to build for a port.
pub fn go(port: Port) -> Command {
    let mut command = Command::new("go");
    command.envs([("GOOS", "linux"), ("GOARCH", port.name()), ("CGO_ENABLED", "0"), ("GOTOOLCHAIN", "local")]);
    command
}

/// The folder with the `go` of an older release, such as "1.18.5". It is installed on first use.
pub fn go_release(version: &str) -> PathBuf {
    static INSTALLING: Mutex<()> = Mutex::new(());
    let _alone = INSTALLING.lock();
    let script = r#". tests/tools.sh && provide_go_release "$0""#;
    succeed(Command::new("bash").current_dir(root()).args(["-c", script, version])).trim().into()
}

/// Builds the Go program in a folder, given from `tests/guests`.
pub fn build_go(port: Port, folder: &str) -> PathBuf {
    let source = root().join("tests/guests").join(folder);
    build(
        &format!("{}-{port}", folder.replace('/', "-")),
        go(port).current_dir(source).args(["build", "-buildvcs=false"]),
    )
}

/// Runs a compiler with `-o` added, and gives the path of the guest. Tests that build the same one do not collide.
pub fn build(name: &str, compiler: &mut Command) -> PathBuf {
    let scratch = tempfile::tempdir_in(guest_dir()).expect("the target folder is writable");
    let (made, kept) = (scratch.path().join(name), guest_dir().join(name));
    succeed(compiler.arg("-o").arg(&made));
    std::fs::rename(made, &kept).expect("both lie in one folder");
    kept
}

/// Runs a command to its end.
pub fn output(command: &mut Command) -> Output {
    command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}; tests/run installs what the tests need"))
}

/// Runs a command that must succeed, and gives its standard output.
pub fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = output(command);
    let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
    assert!(status.success(), "{command:?}: {status}\n{stdout}{stderr}");
    stdout.into_owned()
}

/// Whether the long suites are wanted.
pub fn full() -> bool {
    std::env::var_os("ISASIM_FULL").is_some()
}

/// The options of a strict run of a correct Go program. They leave out the true finding in Go's poller, which has a test
/// of its own.
pub fn strict_options(port: Port) -> &'static [&'static str] {
    match port {
        Port::Riscv64 => &["--strict", "--suppress", "misaligned:runtime.netpoll"],
        _ => &["--strict"],
    }
}

/// The root of the Go distribution.
pub fn goroot() -> PathBuf {
    succeed(Command::new("go").args(["env", "GOROOT"])).trim().into()
}
