//! Oracles: child processes that answer batches of cases, and are restarted when they crash or hang.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{env, fmt};

use isasim_core::{Cpu, Endian, Port};
use tempfile::TempDir;

use crate::case::{Case, Data, Ending, Outcome, SIGNALS};
use crate::layout::{BATCH_HEADER, DATA_SIZE, GREETING, MAX_CODE, REPLY_HEADER, REQUEST_HEADER};
use crate::state::StateLayout;
use crate::{Error, Profile, Signal};

/// An oracle that is silent for this long has hung.
const PATIENCE: Duration = Duration::from_secs(10);
const PATIENCE_AT_START: Duration = Duration::from_secs(60);
/// An oracle that dies on this many cases in a row can run none.
const MAX_DEATHS: usize = 64;

/// What isasim is compared with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Oracle {
    Unicorn,
    Qemu,
    /// The host's CPU.
    Native,
    /// A shell command that runs the harness, whose path replaces `{}` or else comes last.
    Runner(String),
    /// isasim's own reference engine, against its fast ones.
    Engines,
}

/// Whose behaviour to expect of an [`Oracle`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OracleKind {
    Unicorn,
    Qemu,
    /// A real CPU, here or behind a runner.
    Native,
    Engines,
}

impl Oracle {
    pub fn kind(&self) -> OracleKind {
        match self {
            Self::Unicorn => OracleKind::Unicorn,
            Self::Qemu => OracleKind::Qemu,
            Self::Runner(command) if command.contains("qemu") => OracleKind::Qemu,
            Self::Native | Self::Runner(_) => OracleKind::Native,
            Self::Engines => OracleKind::Engines,
        }
    }
}

impl fmt::Display for OracleKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Unicorn => "unicorn",
            Self::Qemu => "qemu",
            Self::Native => "native",
            Self::Engines => "engines",
        })
    }
}

impl fmt::Display for Oracle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Runner(_) = self { f.pad("runner") } else { self.kind().fmt(f) }
    }
}

/// Held while a harness is written or a child started: a child that inherits the open file would make it busy.
static STARTING: Mutex<()> = Mutex::new(());

struct Process {
    child: Child,
    replies: io::BufReader<UnixStream>,
}

impl Drop for Process {
    fn drop(&mut self) {
        // The end of its input also stops a harness that a shell or ssh started.
        _ = self.replies.get_ref().shutdown(std::net::Shutdown::Both);
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub(crate) struct Connection {
    profile: &'static Profile,
    endian: Endian,
    words: Vec<String>,
    remedy: &'static str,
    /// What is sent before the greeting.
    upload: &'static [u8],
    process: Option<Process>,
    errors: File,
    _folder: TempDir,
}

impl Connection {
    pub fn open(oracle: &Oracle, cpu: Cpu, profile: &'static Profile) -> Result<Self, Error> {
        let (port, harness, folder) = (cpu.port(), (profile.harness)(cpu), TempDir::with_prefix("isasim-fuzz-")?);
        let path = folder.path().join("harness");
        {
            let _starting = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
            fs::write(&path, harness)?;
            fs::set_permissions(&path, fs::Permissions::from_mode(0o700))?;
        }
        let (path, mut upload) = (path.to_string_lossy().into_owned(), &[][..]);
        let features: Vec<_> = cpu.describe(cpu.features()).map(|feature| feature.names[0]).collect();
        let (words, remedy) = match oracle {
            Oracle::Qemu => (
                vec![qemu(port), "-cpu".into(), (profile.qemu_cpu)(cpu), path],
                "install qemu-user (version 10 or later)",
            ),
            Oracle::Unicorn => (
                vec![unicorn(), port.name().into(), features.join(","), path],
                "build it with `cargo install --locked --path tests/unicorn` in isasim's source, or try --oracle qemu",
            ),
            Oracle::Native if is_host(port) => (vec![path], "set TMPDIR to a folder whose files may be executed"),
            Oracle::Runner(command) => {
                let (script, argument) = if command.contains("{}") {
                    (command.replace("{}", "\"$1\""), path)
                } else if command.split_whitespace().next().is_some_and(|word| word.rsplit('/').next() == Some("ssh")) {
                    upload = harness;
                    let size = harness.len();
                    let remote = format!("f=$(mktemp) && head -c {size} >$f && chmod +x $f && $f; rm -f $f");
                    (format!("{command} \"$1\""), remote)
                } else {
                    (format!("{command} \"$1\""), path)
                };
                (vec!["sh".into(), "-c".into(), script, "sh".into(), argument], "a runner needs a shell")
            }
            Oracle::Native | Oracle::Engines => return Err(Error::Unsupported { oracle: oracle.kind(), port }),
        };
        let errors = tempfile::tempfile()?;
        Ok(Self { profile, endian: port.endian(), words, remedy, upload, process: None, errors, _folder: folder })
    }

    fn failure(&mut self, problem: &'static str) -> Error {
        let mut output = Vec::new();
        _ = self.errors.rewind().and_then(|()| (&self.errors).take(2000).read_to_end(&mut output));
        let command =
            if self.words[0] == "sh" { self.words[2].replace("\"$1\"", "HARNESS") } else { self.words.join(" ") };
        Error::Oracle { command, problem, output: String::from_utf8_lossy(&output).trim().into() }
    }

    fn start(&mut self) -> Result<Process, Error> {
        let (mut ours, theirs) = UnixStream::pair()?;
        self.errors.set_len(0)?;
        self.errors.rewind()?;
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).stderr(self.errors.try_clone()?);
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
        // Ctrl-C is for isasim alone, but a runner may need the terminal to ask for a password.
        if self.words[0] != "sh" {
            command.process_group(0).current_dir(self._folder.path());
        }
        let child = {
            let _starting = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
            command.spawn()
        };
        drop(command);
        let child =
            child.map_err(|source| Error::Spawn { program: self.words[0].clone(), source, remedy: self.remedy })?;
        ours.set_read_timeout(Some(PATIENCE_AT_START))?;
        ours.set_write_timeout(Some(PATIENCE))?;
        let mut greeting = [0; GREETING.len()];
        let greeted = ours.write_all(self.upload).and_then(|()| ours.read_exact(&mut greeting));
        ours.set_read_timeout(Some(PATIENCE))?;
        let process = Process { child, replies: io::BufReader::with_capacity(1 << 16, ours) };
        if greeted.is_ok() && greeting == GREETING {
            Ok(process)
        } else {
            Err(self.failure("did not start the harness"))
        }
    }

    /// Has a new process run the next cases.
    pub fn restart(&mut self) {
        self.process = None;
    }

    /// What the oracle makes of each case; `None` where it crashed or hung.
    pub fn run(&mut self, layout: &StateLayout, cases: &[&Case]) -> Result<Vec<Option<Outcome>>, Error> {
        let (mut outcomes, mut flush_each, mut deaths) = (Vec::with_capacity(cases.len()), false, 0);
        while outcomes.len() < cases.len() {
            let mut process = match self.process.take() {
                Some(process) => process,
                None => self.start()?,
            };
            let (done, rest) = (outcomes.len(), &cases[outcomes.len()..]);
            if process.replies.get_mut().write_all(&self.batch(layout, rest, flush_each)).is_ok() {
                outcomes.extend(rest.iter().map_while(|case| self.reply(layout, case, &mut process.replies)).map(Some));
            }
            if outcomes.len() == cases.len() {
                self.process = Some(process);
                break;
            }
            // Replies that were waiting in its buffer are lost, so only a second run shows which case is to blame.
            deaths = if outcomes.len() == done { deaths + 1 } else { 0 };
            if deaths == MAX_DEATHS {
                return Err(self.failure("dies on every case; does the machine have all that --cpu names?"));
            }
            if flush_each {
                outcomes.push(None);
            }
            flush_each = true;
        }
        Ok(outcomes)
    }

    fn batch(&self, layout: &StateLayout, cases: &[&Case], flush_each: bool) -> Vec<u8> {
        let put = |bytes: &mut [u8], numbers: &[usize]| {
            bytes.chunks_mut(4).zip(numbers).for_each(|(bytes, number)| self.endian.write(bytes, *number as u64));
        };
        let mut message = Vec::with_capacity(cases.len() * (layout.size + 4 * MAX_CODE));
        message.resize(BATCH_HEADER, 0);
        for Case { code, state, data } in cases {
            let (mut head, mut size) = ([0; REQUEST_HEADER + MAX_CODE], 0);
            for insn in code.insns() {
                head[REQUEST_HEADER + size..][..insn.bytes().len()].copy_from_slice(insn.bytes());
                size += insn.bytes().len();
            }
            put(&mut head, &[code.start() as usize, size, data.offset, data.bytes.len()]);
            message.extend_from_slice(&head);
            let block = message.len();
            message.extend_from_slice(state);
            layout.write_header(&mut message[block..], code.start());
            message.extend_from_slice(&data.bytes);
        }
        let size = message.len() - BATCH_HEADER;
        put(&mut message, &[size, cases.len(), layout.size, self.profile.filler.into(), flush_each.into()]);
        message
    }

    fn reply(&self, layout: &StateLayout, case: &Case, replies: &mut impl Read) -> Option<Outcome> {
        let mut head = [0; REPLY_HEADER];
        replies.read_exact(&mut head).ok()?;
        let [stop, offset, size] = [0, 4, 8].map(|at| self.endian.read(&head[at..at + 4]) as usize);
        if offset + size > DATA_SIZE || !(offset | size).is_multiple_of(8) {
            return None;
        }
        let (mut state, mut data) = (vec![0; layout.size], vec![0; size]);
        replies.read_exact(&mut state).and_then(|()| replies.read_exact(&mut data)).ok()?;
        let (code, pc) = (&case.code, self.endian.read(&head[16..]));
        let ending = match stop.checked_sub(1) {
            None => Ending::Next(code.end()),
            Some(index) => match *SIGNALS.get(index)? {
                signal if (code.start()..=code.end()).contains(&pc) => Ending::Signal { signal, pc },
                Signal::Illegal => Ending::Next(pc.wrapping_sub(self.profile.filler_advance)),
                _ => Ending::Next(pc),
            },
        };
        Some(Outcome { ending, state, data: Data::trimmed(offset, &data) })
    }
}

fn qemu(port: Port) -> String {
    format!("qemu-{}", if matches!(port, Port::Ppc64 | Port::Ppc64le) { port.name() } else { port.gnu_name() })
}

/// Beside this program, or else on `PATH`.
fn unicorn() -> String {
    const NAME: &str = "isasim-unicorn";
    let beside = env::current_exe().map(|exe| exe.with_file_name(NAME)).ok().filter(|path| path.is_file());
    beside.unwrap_or_else(|| PathBuf::from(NAME)).to_string_lossy().into_owned()
}

fn is_host(port: Port) -> bool {
    let host = env::consts::ARCH.parse::<Port>();
    host.is_ok_and(|host| (host.family(), host.word_size()) == (port.family(), port.word_size()))
        && port.endian() == Endian::Little
}
