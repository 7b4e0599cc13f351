//! Times the writing of traces, beside qemu-user's log in the same run, and prints Markdown tables.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use clap::Parser;
use isasim_core::Port;
use isasim_tests::{build_go, guest_dir, isasim, output, ports, qemu};

/// Times isasim's traces. ISASIM_PORTS=a,b narrows the ports.
#[derive(Parser)]
struct Args {
    /// The workloads to trace
    #[arg(long, value_delimiter = ',', default_value = "memmove,sort,heap,sha256,flate,float,bigint,text")]
    workloads: Vec<String>,
    /// How many instructions of each go in a binary trace; a text or JSON one gets a tenth
    #[arg(long, default_value_t = 30_000_000)]
    instructions: u64,
    /// For how many seconds qemu writes its log
    #[arg(long, default_value_t = 2)]
    qemu_seconds: u64,
}

struct Sample {
    /// Instructions a second.
    rate: f64,
    /// Bytes an instruction.
    size: f64,
}

/// Traces the first instructions of a workload, with the program's start and the file's end in the time.
fn trace(guest: &Path, workload: &str, file: &Path, instructions: u64) -> Sample {
    let mut command = isasim();
    command.args(["run", "--clock", "virtual", "--max-insns", &instructions.to_string(), "--trace"]);
    command.arg(file).arg(guest).args([workload, "1000"]);
    let start = Instant::now();
    let ending = output(&mut command);
    let seconds = start.elapsed().as_secs_f64();
    let said = String::from_utf8_lossy(&ending.stderr);
    assert!(said.contains("--max-insns"), "{command:?} ended before its limit: {said}");
    let size = file.metadata().expect("the trace is there").len();
    std::fs::remove_file(file).expect("the folder is writable");
    Sample { rate: instructions as f64 / seconds, size: size as f64 / instructions as f64 }
}

/// Lets qemu log for a while, and counts the register dumps, each of which starts as the first does.
fn log(port: Port, guest: &Path, workload: &str, file: &Path, duration: Duration) -> Sample {
    let mut command = qemu(port);
    command.args(["-one-insn-per-tb", "-d", "cpu", "-D"]).arg(file).arg(guest).args([workload, "1000"]);
    command.env("GOMAXPROCS", "1").stdout(Stdio::null());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    std::thread::sleep(duration);
    child.kill().and_then(|()| child.wait()).expect("it is our own child");
    let mut lines = BufReader::new(std::fs::File::open(file).expect("qemu wrote a log")).lines().map_while(Result::ok);
    let first = lines.next().expect("qemu ran an instruction");
    let count = 1.0 + lines.filter(|line| line.starts_with(&first[..3])).count() as f64;
    let size = file.metadata().expect("the log is there").len();
    std::fs::remove_file(file).expect("the folder is writable");
    Sample { rate: count / duration.as_secs_f64(), size: size as f64 / count }
}

fn print_heading(names: &[&str]) {
    println!("| port | {} |\n|{}", names.join(" | "), " --- |".repeat(names.len() + 1));
}

fn main() {
    let args = Args::parse();
    let folder = tempfile::tempdir_in(guest_dir()).expect("the target folder is writable");
    let file = |name: &str| folder.path().join(name);
    println!("Binary traces: millions of instructions a second, and in brackets bytes an instruction.\n");
    print_heading(&args.workloads.iter().map(String::as_str).collect::<Vec<_>>());
    for port in ports() {
        let guest = build_go(port, "workloads");
        let samples = args.workloads.iter().map(|name| trace(&guest, name, &file("t.trace"), args.instructions));
        let cells: Vec<_> = samples.map(|one| format!("{:.1} ({:.2})", one.rate / 1e6, one.size)).collect();
        println!("| {port} | {} |", cells.join(" | "));
    }
    let workload = &args.workloads[0];
    println!("\nSpeed on {workload} as a multiple of that of `qemu -one-insn-per-tb -d cpu`.\n");
    print_heading(&["qemu, instructions/s", "qemu, bytes each", "text", "JSON", "binary"]);
    for port in ports() {
        let guest = build_go(port, "workloads");
        let peer = log(port, &guest, workload, &file("qemu.log"), Duration::from_secs(args.qemu_seconds));
        let ratios = [("t.txt", 10), ("t.jsonl", 10), ("t.trace", 1)].map(|(name, share)| {
            format!("{:.1}", trace(&guest, workload, &file(name), args.instructions / share).rate / peer.rate)
        });
        println!("| {port} | {:.0} | {:.0} | {} |", peer.rate, peer.size, ratios.join(" | "));
    }
}
