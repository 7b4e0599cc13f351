//! Go's own tests, through `go test -exec 'isasim run'`. With `ISASIM_STRICT` set, they run under `--strict`.

use std::process::Command;

use isasim_core::{Family, Port};
use isasim_tests::{full, go, goroot, isasim_path, output, ports, strict_options};

const PACKAGES: &[&str] = &[
    "bytes",
    "strings",
    "math",
    "math/bits",
    "math/big",
    "reflect",
    "sync/atomic",
    "hash/crc32",
    "crypto/sha256",
    "crypto/cipher",
    "crypto/ed25519",
];
/// Packages with assembly for vector units.
const CRYPTO: &[&str] = &["crypto/aes", "crypto/sha512", "crypto/ecdsa", "crypto/rsa"];
const SYSTEM: &[&str] = &["os/signal", "os/exec", "time"];
/// These have the host's `nohup` start the test binary, which takes binfmt_misc.
const NEED_BINFMT: &str = "^(TestNohup|TestDetectNohup)$";
const RUNTIME_TESTS: &str = "Memmove|Memclr|StackGrowth|Preemption$";

/// A way to build and run the tests.
#[derive(Clone, Copy, Debug)]
struct Setup {
    port: Port,
    /// A Go variable that picks the instruction level, with its value.
    level: Option<(&'static str, &'static str)>,
    cpu: &'static str,
    /// The guest's `GODEBUG`.
    debug: &'static str,
    engine: &'static str,
}

impl Setup {
    fn new(port: Port) -> Self {
        Self { port, level: None, cpu: "max", debug: "", engine: "auto" }
    }

    fn command(self) -> Command {
        let mut command = go(self.port);
        let strict = std::env::var_os("ISASIM_STRICT").map(|_| strict_options(self.port).join(" ")).unwrap_or_default();
        let (Self { cpu, debug, engine, .. }, isasim) = (self, isasim_path());
        let runner = format!("env GODEBUG={debug} '{}' run --cpu {cpu} --engine {engine} {strict}", isasim.display());
        command.envs(self.level).args(["test", "-short", "-count=1", "-vet=off", "-exec", &runner]);
        command
    }

    /// What went wrong, unless every one of `count` packages ran tests and passed.
    fn verdict(self, command: &mut Command, count: usize) -> Option<String> {
        let result = output(command);
        let text = String::from_utf8_lossy(&[result.stdout, result.stderr].concat()).into_owned();
        let passed = text.lines().filter(|line| line.starts_with("ok ") && !line.contains("no tests to run")).count();
        eprint!("{self:?}\n{text}");
        (!result.status.success() || passed != count).then(|| format!("{self:?}\n{text}"))
    }

    fn packages(self, packages: &[&str]) -> Option<String> {
        self.verdict(self.command().args(["-skip", NEED_BINFMT]).args(packages), packages.len())
    }

    /// Everything that exercises the instruction set.
    fn instruction_suites(self) -> Vec<String> {
        let folder = goroot().join("src/cmd/compile/internal/test/testdata");
        let names = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        let files = names.filter(|name| name.to_string_lossy().ends_with("_test.go"));
        let verdicts = [
            self.packages(&[PACKAGES, CRYPTO].concat()),
            self.verdict(self.command().current_dir(&folder).args(files), 1),
            self.verdict(self.command().args(["-run", RUNTIME_TESTS, "runtime"]), 1),
        ];
        verdicts.into_iter().flatten().collect()
    }

    /// The port's other instruction levels, and its vector unit switched off.
    fn variants(self) -> Vec<Self> {
        let level = |name, value, cpu| Self { level: Some((name, value)), cpu, ..self };
        let cpu = |cpu| Self { cpu, ..self };
        match self.port.family() {
            Family::Mips if self.port.word_size() == 8 => vec![cpu("max,-msa")],
            Family::Mips => Vec::new(),
            Family::Riscv => {
                vec![
                    cpu("rva20u64"),
                    level("GORISCV64", "rva22u64", "rva22u64"),
                    level("GORISCV64", "rva23u64", "rva23u64"),
                ]
            }
            Family::Loong => vec![cpu("max,-lasx"), cpu("max,-lsx")],
            Family::Ppc => {
                vec![cpu("power8"), level("GOPPC64", "power9", "power9"), level("GOPPC64", "power10", "power10")]
            }
            // Go refuses to start on a CPU without the vector facility, but can be told to leave it alone.
            Family::S390x => vec![cpu("z13"), Self { debug: "cpu.vx=off,cpu.vxe=off", ..self }],
            Family::Arm64 => vec![cpu("v8.0")],
            Family::Amd64 => vec![cpu("v1"), level("GOAMD64", "v3", "v3")],
        }
    }
}

fn assert_none(failures: impl IntoIterator<Item = String>) {
    let failures: Vec<_> = failures.into_iter().collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// The quick suite takes two packages; the full one takes every list, at every level and under both engines.
#[test]
fn go_tests_pass() {
    let suites = |port| {
        let setup = Setup::new(port);
        if !full() {
            return Vec::from_iter(setup.packages(&["math", "hash/crc32"]));
        }
        let others = setup.variants().into_iter().chain([Setup { engine: "interp", ..setup }]);
        std::iter::once(setup).chain(others).flat_map(Setup::instruction_suites).chain(setup.packages(SYSTEM)).collect()
    };
    assert_none(ports().into_iter().flat_map(suites));
}
