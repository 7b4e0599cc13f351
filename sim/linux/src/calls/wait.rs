//! Waiting for child processes.

use super::limits::USAGE_WORDS;
use super::{Answer, Syscall, call};
use crate::Process;
use crate::descriptors::Reach;
use crate::host::host;
use crate::record::Record;
use crate::signal::{Detail, Signal, SignalInfo};
use crate::threads::{Event, Wait};
use libc::*;
use syscalls::Errno;

pub const CALLS: &[Syscall] =
    &[call("wait4", "dxxx", wait4), call("waitpid", "dxx", wait4), call("waitid", "ddxxx", waitid)];

/// A change in a child's state.
struct Change {
    pid: i32,
    uid: u32,
    /// `CLD_EXITED` or one of its kin.
    code: i32,
    /// The exit status, or the generic signal.
    status: i32,
}

/// The next change among the children that `kind` and `id` select, if there is one or `options` say not to wait.
fn next_change(
    p: &mut Process,
    kind: u32,
    id: i32,
    options: i32,
    usage_address: u64,
) -> Result<Option<Change>, super::Halt> {
    // To the host every child is a plain fork.
    let options = options & !(__WCLONE | __WNOTHREAD);
    let (mut info, mut usage) = (Record::host(128), Record::host(8 * USAGE_WORDS));
    let result = host!(p, waitid, kind, id, &mut info, options | WNOHANG, &mut usage);
    if result == Err(Errno::ECHILD) && kind == P_ALL {
        p.family.children.clear();
    }
    result?;
    let change = Change { pid: info.int(16), uid: info.int(20) as u32, code: info.int(8), status: info.int(24) };
    if change.pid == 0 && options & WNOHANG != 0 {
        return Ok(None);
    }
    if change.pid == 0 {
        let action = p.signals.action(Signal::CHLD);
        let signalled =
            p.host.signal_fd().is_some() && action.handler != SIG_IGN as u64 && action.flags & SA_NOCLDSTOP == 0;
        return Err(
            Wait { event: Some(Event::Child), rechecks: !signalled, reach: Reach::Outside, ..Wait::default() }.into()
        );
    }
    if options & WNOWAIT == 0 && matches!(change.code, CLD_EXITED | CLD_KILLED | CLD_DUMPED) {
        p.family.children.remove(&change.pid);
    }
    // The child's SIGCHLD came before this result.
    p.receive_host_signals();
    if usage_address != 0 {
        p.store_usage(usage_address, &usage)?;
    }
    Ok(Some(change))
}

fn wait4(p: &mut Process, [pid, address, options, usage, ..]: [u64; 6]) -> Answer {
    let (kind, id) = match p.identity.to_host(pid as i32) {
        -1 => (P_ALL, 0),
        group @ ..=0 => (P_PGID, group.wrapping_neg()),
        pid => (P_PID, pid),
    };
    if options as i32 & (WEXITED | WNOWAIT) != 0 {
        return Err(Errno::EINVAL.into());
    }
    let Some(change) = next_change(p, kind, id, options as i32 | WEXITED, usage)? else { return Ok(0) };
    let signal = p.abi.signals.to_guest(change.status);
    let status = match change.code {
        CLD_EXITED => change.status << 8,
        CLD_KILLED => signal,
        CLD_DUMPED => signal | 0x80,
        CLD_CONTINUED => 0xffff,
        _ => signal << 8 | 0x7f,
    };
    if address != 0 {
        p.store_number(address, 4, status as u64)?;
    }
    Ok(change.pid as u64)
}

fn waitid(p: &mut Process, [kind, id, address, options, usage, _]: [u64; 6]) -> Answer {
    let pidfd = (kind as u32 == P_PIDFD).then(|| p.files.get(id)).transpose()?;
    let id = pidfd.map_or(p.identity.to_host(id as i32), |pidfd| pidfd.host);
    let info = match next_change(p, kind as u32, id, options as i32, usage) {
        Ok(Some(Change { pid, uid, code, status })) => {
            p.encode_info(&SignalInfo { signal: Signal::CHLD, code, detail: Detail::Child { pid, uid, status } })
        }
        Ok(None) => p.record(128),
        Err(super::Halt::Block(_)) if pidfd.is_some_and(|pidfd| p.is_nonblocking(pidfd)) => {
            return Err(Errno::EAGAIN.into());
        }
        Err(halt) => return Err(halt),
    };
    if address != 0 {
        p.store_bytes(address, &info.bytes[..p.detail_offset() + 12])?;
    }
    Ok(0)
}
