//! `execve`: a guest program takes over this process, and any other program is left to the host.

use super::memory::host_path;
use super::{Answer, Dispatch, Halt, Syscall, call};
use crate::host::host;
use crate::options::HostAccess;
use crate::paths::CWD;
use crate::program::{Loaded, Purpose, StartError};
use crate::signal::{AltStack, Signal};
use crate::timers::TimerId;
use crate::{Command, Exit, Process};
use isasim_core::Port;
use isasim_loader::Image;
use std::ffi::{CString, OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use syscalls::Errno;

pub const CALLS: &[Syscall] =
    &[call("execve", "sxx", |p, a| exec(p, [CWD, a[0], a[1], a[2], 0, 0])), call("execveat", "dsxxx", exec)];

/// Linux's limits on one argument, on all together, and on scripts that name scripts.
const MAX_STRING: u64 = 128 << 10;
const MAX_STRINGS: usize = 6 << 20;
const MAX_SCRIPTS: usize = 4;

fn strings(p: &Process, mut address: u64) -> Result<Vec<CString>, Errno> {
    let (mut strings, mut size) = (Vec::new(), 0);
    while address != 0 {
        let pointer = p.fetch(address, p.word_size())?.word(0);
        if pointer == 0 {
            break;
        }
        let text = p.string(pointer, MAX_STRING, Errno::E2BIG)?;
        size += text.count_bytes() + 9;
        if size > MAX_STRINGS {
            return Err(Errno::E2BIG);
        }
        strings.push(text);
        address += p.word_size() as u64;
    }
    Ok(strings)
}

fn exec(p: &mut Process, [directory, name, arguments, environment, flags, _]: [u64; 6]) -> Answer {
    // What follows looks at the host's files behind the log's back, so no replay may pass here.
    p.machine.memory.end_journal();
    let target = p.path_at(directory, name)?;
    let path = match target.directory {
        libc::AT_FDCWD => target.path,
        fd => {
            let is_file = target.path.is_empty() && flags as i32 & libc::AT_EMPTY_PATH != 0;
            let base = host_path(p, fd).filter(|path| path.exists()).unwrap_or(format!("/proc/self/fd/{fd}").into());
            let path = if is_file { base } else { base.join(OsStr::from_bytes(target.path.as_bytes())) };
            CString::new(path.into_os_string().into_vec()).map_err(|_| Errno::EINVAL)?
        }
    };
    let (mut arguments, environment) = (strings(p, arguments)?, strings(p, environment)?);
    if arguments.is_empty() {
        arguments.push(CString::default());
    }
    let Some((path, arguments)) = find_guest(p, path.clone(), arguments.clone())? else {
        return Err(exec_host(p, &path, [&arguments, &environment]).into());
    };
    let owned = |strings: Vec<CString>| strings.into_iter().map(|text| OsString::from_vec(text.into_bytes())).collect();
    exec_guest(p, &Command { path, arguments: owned(arguments), environment: owned(environment) })?;
    Err(Halt::NoResult)
}

/// Follows `#!` lines from `path`. If they lead to a guest program, gives it and its arguments.
fn find_guest(
    p: &Process,
    mut path: CString,
    mut arguments: Vec<CString>,
) -> Result<Option<(PathBuf, Vec<CString>)>, Errno> {
    for _ in 0..=MAX_SCRIPTS {
        host!(p, faccessat, libc::AT_FDCWD, &path, libc::X_OK)?;
        let (file, mut head) = (PathBuf::from(OsStr::from_bytes(path.as_bytes())), [0; 256]);
        let opened = file.is_file().then(|| host!(p, openat, libc::AT_FDCWD, &path, libc::O_RDONLY | libc::O_CLOEXEC));
        let Some(Ok(opened)) = opened else { return Ok(None) };
        host!(p, read, &p.host.adopt(opened), &mut head[..])?;
        let Some(line) = head.strip_prefix(b"#!") else {
            return Ok(Image::sniff(&head).filter(|&port| is_guest(p, port, &file)).map(|_| (file, arguments)));
        };
        let line = line.split(|byte| matches!(byte, b'\n' | 0)).next().unwrap_or_default().trim_ascii();
        let (interpreter, option) = line.split_at(line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len()));
        if interpreter.is_empty() {
            return Err(Errno::ENOEXEC);
        }
        let words = [interpreter, option.trim_ascii(), path.as_bytes()].into_iter().filter(|word| !word.is_empty());
        arguments.splice(..1, words.flat_map(CString::new));
        path = p.resolve(CWD, interpreter)?.path;
    }
    Err(Errno::ELOOP)
}

/// A program for the host's own architecture is the host's, unless it is the very one that is being simulated.
fn is_guest(p: &Process, port: Port, path: &std::path::Path) -> bool {
    let is_native = std::env::consts::ARCH.parse().is_ok_and(|host: Port| host == port);
    !is_native || path.canonicalize().is_ok_and(|path| path == p.program.path)
}

fn exec_host(p: &mut Process, path: &CString, strings: [&[CString]; 2]) -> Errno {
    if p.options.host_access != HostAccess::Owner {
        return Errno::EPERM;
    }
    let kept = p.files.iter().filter(|(_, entry)| !entry.close_on_exec);
    let descriptors: Vec<_> = kept.map(|(fd, entry)| (entry.host.raw(), fd as i32)).collect();
    let (mask, ignored) = (p.threads.current().mask, p.signals.ignored());
    p.repay_loan();
    p.receive_host_signals();
    // The host carries pending signals over to the new program, if it knows of them.
    for signal in p.signals.pending.set().union(p.threads.current().pending.set()).iter() {
        let _ = host!(p, kill, p.identity.to_host(p.identity.pid), signal.number());
    }
    let error = p.limits.impose(&p.host, || p.host.execute(path, strings, &descriptors, mask, ignored));
    p.reset_host_actions();
    error
}

fn exec_guest(p: &mut Process, command: &Command) -> Result<(), Errno> {
    let image = Image::open(&command.path).map_err(|_| Errno::ENOEXEC)?;
    // A CPU model of one architecture means nothing to another.
    let cpu = if (p.options.find_cpu)(image.port(), &p.options.cpu).is_ok() { &p.options.cpu } else { "max" };
    let loaded =
        Loaded::new(image, Purpose::Program, command, &p.options, cpu, &p.limits).map_err(|error| match error {
            StartError::Arguments => Errno::E2BIG,
            StartError::Interpreter { .. } => Errno::ENOENT,
            StartError::Map(_) | StartError::DoesNotFit(_) | StartError::MemoryLimit(_) => Errno::ENOMEM,
            _ => Errno::ENOEXEC,
        })?;
    for id in p.threads.ids().collect::<Vec<_>>() {
        p.release_robust_locks(id);
    }
    p.repay_loan();

    let Loaded { mut machine, abi, program, space } = loaded;
    machine.set_instructions(p.instructions());
    p.dispatch = Dispatch::new(machine.cpu(), abi);
    (p.machine, p.abi, p.program, p.space, p.handled_fault) = (machine, abi, program, space, None);
    p.threads.keep_only_current(p.identity.pid);
    let thread = p.threads.current_mut();
    (thread.alt_stack, thread.clear_tid_address, thread.has_news) = (AltStack::default(), 0, true);
    p.reset_actions(p.signals.ignored());
    p.timers.retain(|id, _| !matches!(id, TimerId::Posix(_)));
    for fd in p.files.iter().filter(|(_, entry)| entry.close_on_exec).map(|(fd, _)| fd).collect::<Vec<_>>() {
        p.close(fd)?;
    }
    p.family.loan = None;
    if p.begin_program().is_err() {
        p.end(Exit::Signal(Signal::SEGV));
    }
    Ok(())
}
