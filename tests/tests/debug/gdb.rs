//! `isasim run --gdb`, against gdb-multiarch and against the bare protocol.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use isasim_core::Port;
use isasim_tests::{build_go, isasim, output, ports};
use tempfile::TempDir;

use crate::{assert_in_order, build_c, sysroot};

/// An isasim that waits for GDB.
struct Server {
    child: Child,
    address: String,
    folder: TempDir,
}

impl Server {
    fn start(address: &str, options: &[&str], program: &Path, argument: &str) -> Self {
        let (folder, mut command) = (tempfile::tempdir().unwrap(), isasim());
        std::fs::write(folder.path().join("journal"), "balance\n").unwrap();
        command.args(["run", "--gdb", address]).args(options).arg(program).arg(argument).current_dir(&folder);
        let (mut child, mut line) =
            (command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address =
            line.split_once("target remote ").unwrap_or_else(|| panic!("{line}")).1.trim_end_matches(['\'', '\n']);
        Self { address: address.into(), child, folder }
    }

    /// What GDB says to commands that are parted by semicolons.
    fn gdb(&self, program: &Path, commands: &str) -> String {
        let mut gdb = Command::new("timeout");
        gdb.args(["300", "gdb-multiarch", "-nx", "-batch"]).arg(program).current_dir(&self.folder);
        let commands = commands.replace("CONNECT", &format!("target remote {}", self.address));
        let said = output(gdb.args(commands.split("; ").flat_map(|command| ["-ex", command])));
        String::from_utf8_lossy(&[said.stdout, said.stderr].concat()).into_owned()
    }

    fn ending(mut self) -> (ExitStatus, String) {
        let mut printed = String::new();
        self.child.stdout.take().unwrap().read_to_string(&mut printed).unwrap();
        (self.child.wait().unwrap(), printed)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn gdb_debugs_c_in_both_directions_on_every_port_that_it_knows() {
    let commands = "CONNECT; break deposit; continue; bt 2; info threads; delete; watch total; continue; continue; \
        reverse-continue; delete; stepi; print total; reverse-stepi; print total; break interest; continue; finish; \
        continue; reverse-continue; set var rate = 2; continue; continue";
    let expected = [
        "Thread 2 hit Breakpoint 1, deposit (amount=",
        "10) at",
        " in worker (",
        "waits in futex",
        "Old value = 0\nNew value = 10",
        "Old value = 10\nNew value = 30",
        "Old value = 30\nNew value = 10",
        "$1 = 30",
        "$2 = 10",
        "interest (amount=",
        "received signal SIGSEGV",
        "interest (amount=",
        "received signal SIGSEGV",
        "terminated with signal SIGSEGV",
    ];
    for port in ports() {
        let Some(program) = build_c(port, "ledger", "-static") else { continue };
        let server = Server::start("./gdb.sock", &[], &program, "fault");
        // GDB takes o32's FPXX for soft float, and so looks for a result in the wrong registers.
        let (finish, result) =
            if port.word_size() == 4 { ("finish; info registers f0", "dbl: 90") } else { ("finish", "$3 = 90") };
        let said = server.gdb(&program, &commands.replace("finish", finish));
        assert!(said.contains(result), "{port}\n{said}");
        assert!(!said.contains("description"), "{port}\n{said}");
        assert_in_order(&format!("{said}({port})"), &expected);
        let (status, printed) = server.ending();
        assert_eq!(status.signal(), Some(libc::SIGSEGV), "{port}");
        assert_eq!(printed, "total 60, with interest 90\ntotal 60, with interest 120\n", "{port}");
    }
}

#[test]
fn gdb_finds_a_dynamic_program_and_its_libraries() {
    let Some((port, program)) = ports().into_iter().find_map(|port| Some((port, build_c(port, "ledger", "-pie")?)))
    else {
        return;
    };
    let sysroot = sysroot(port);
    let server = Server::start("0", &["--sysroot", &sysroot], &program, "fault");
    let said = server.gdb(
        &program,
        &format!("set sysroot {sysroot}; CONNECT; break main; continue; break fflush; continue; bt; kill"),
    );
    assert_in_order(&said, &["main (argc=2", "fflush ()", "libc.so.6", " in main ("]);
    assert_eq!(server.ending().0.signal(), Some(libc::SIGKILL));
}

#[test]
fn a_go_program_that_gdb_leaves_in_its_past_does_nothing_twice() {
    let Some(port) = ports().into_iter().find(|&port| port != Port::Loong64) else { return };
    let program = build_go(port, "go/ledger");
    let server = Server::start("0", &["--cpus", "4", "--quantum", "1000"], &program, "journal");
    assert!(server.address.starts_with("127.0.0.1:"));
    let commands = "CONNECT; break main.audit; continue; print 'main.total'; break main.deposit; reverse-continue; \
        print 'main.total' < 150; detach";
    assert_in_order(
        &server.gdb(&program, commands),
        &["main.audit ()", "$1 = 150", "main.deposit (", "$2 = true", "detached"],
    );
    let journal = std::fs::read_to_string(server.folder.path().join("journal")).unwrap();
    let (status, printed) = server.ending();
    assert_eq!((status.code(), printed.as_str()), (Some(0), "total 150 5050\nopening \"balance\\n\"\n"));
    assert_eq!(journal, "balance\nround 0\nround 1\nround 2\nchild\n");
}

fn send(stream: &mut TcpStream, packet: &str) {
    write!(stream, "${packet}#{:02x}", packet.bytes().fold(0, u8::wrapping_add)).unwrap();
}

/// The next packet, with its runs written out.
fn receive(stream: &mut TcpStream) -> String {
    let mut next = || {
        let mut byte = [0];
        stream.read_exact(&mut byte).map(|()| byte[0]).unwrap()
    };
    while next() != b'$' {}
    let mut packet = Vec::new();
    loop {
        match next() {
            b'#' => break,
            b'*' => packet.extend(vec![packet[packet.len() - 1]; usize::from(next() - 29)]),
            byte => packet.push(byte),
        }
    }
    let _checksum = (next(), next());
    String::from_utf8(packet).unwrap()
}

/// Debian's gdb-multiarch does not know loong64.
#[test]
fn loong64_steps_both_ways_and_is_interrupted() {
    if !ports().contains(&Port::Loong64) {
        return;
    }
    let program = build_go(Port::Loong64, "workloads");
    let entry = isasim_loader::Image::open(&program).unwrap().entry();
    let server = Server::start("0", &[], &program, "sort");
    let mut stream = TcpStream::connect(&server.address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    let mut ask = |packet: &str| {
        send(&mut stream, packet);
        receive(&mut stream)
    };
    let thread = ask("?").split_once("thread:").unwrap().1.split(';').next().unwrap().to_owned();
    assert_in_order(
        &ask("qXfer:features:read:target.xml:0,fff"),
        &["org.gnu.gdb.loongarch.base", "\"r31\"", "\"orig_a0\"", "\"pc\""],
    );
    let registers = ask("g");
    assert_eq!(registers[33 * 16..][..16], hex::encode(entry.to_le_bytes()));
    assert!(ask(&format!("vCont;s:{thread}")).starts_with("T05") && ask("g") != registers);
    assert!(ask("bs").starts_with("T05") && ask("g") == registers);
    assert!(ask("bc").contains("replaylog:begin"));
    assert!(ask("mffffffffffffff00,200").starts_with('E') && ask("pffff").starts_with('E'));
    stream.write_all(b"$vCont;c#a8\x03").unwrap();
    assert!(receive(&mut stream).starts_with("T02"));
    drop(stream);
    assert_eq!(server.ending().0.code(), Some(125));
}
