//! Calls that handle, block, send and wait for signals.

use super::{Answer, Syscall, call};
use crate::Process;
use crate::abi::Sigaction;
use crate::access::Buffers;
use crate::descriptors::{Kind, Open, Reach};
use crate::host::host;
use crate::record::Record;
use crate::signal::{Action, Detail, Signal, SignalInfo, SignalSet, Target, code};
use crate::threads::{Event, Interruption, Wait};
use syscalls::Errno;

pub const CALLS: &[Syscall] = &[
    call("rt_sigaction", "dxxu", sigaction),
    call("rt_sigprocmask", "dxxu", sigprocmask),
    call("rt_sigpending", "xu", sigpending),
    call("sigaltstack", "xx", sigaltstack),
    call("pause", "", |_, _| Err(Wait::until(None).into())),
    call("rt_sigsuspend", "xu", |p, a| {
        p.fetch_set(a[0], a[1])?;
        p.wait_with_mask(a[0], a[1])?;
        Err(Wait::until(None).into())
    }),
    call("rt_sigtimedwait", "xxxu", sigtimedwait),
    call("signalfd", "dxu", signalfd),
    call("signalfd4", "dxux", signalfd),
    call("kill", "dd", |p, a| kill(p, a[0] as i32, a[1], None)),
    call("rt_sigqueueinfo", "ddx", |p, a| kill(p, a[0] as i32, a[1], Some(a[2]))),
    call("tkill", "dd", |p, a| kill_thread(p, p.identity.pid, a[0] as i32, a[1], None)),
    call("tgkill", "ddd", |p, a| kill_thread(p, a[0] as i32, a[1] as i32, a[2], None)),
    call("rt_tgsigqueueinfo", "dddx", |p, a| kill_thread(p, a[0] as i32, a[1] as i32, a[2], Some(a[3]))),
    call("pidfd_send_signal", "ddxx", pidfd_send_signal),
];

fn sigaction(p: &mut Process, [number, new, old, set_size, ..]: [u64; 6]) -> Answer {
    let (signal, layout) = (p.signal_from_guest(number)?, p.abi.sigaction);
    if set_size != p.abi.sigset_size as u64 || new != 0 && matches!(signal, Signal::KILL | Signal::STOP) {
        return Err(Errno::EINVAL.into());
    }
    let former = p.signals.action(signal);
    if new != 0 {
        let record = p.fetch(new, layout.size() + p.abi.sigset_size)?;
        let action = Action {
            handler: layout.get(&record, Sigaction::Handler),
            flags: p.abi.sigaction_flags.to_generic(layout.get(&record, Sigaction::Flags) as u32) as i32,
            restorer: layout.get(&record, Sigaction::Restorer),
            mask: p.decode_set(&record, layout.size()).blockable(),
        };
        p.set_action(signal, action);
    }
    if old != 0 {
        let mut record = layout.encode(p.port(), |field| match field {
            Sigaction::Handler => former.handler,
            Sigaction::Flags => p.abi.sigaction_flags.to_guest(former.flags as u32).into(),
            Sigaction::Restorer => former.restorer,
            Sigaction::Pad => 0,
        });
        record.bytes.extend(p.encode_set(former.mask).bytes);
        p.store(old, &record)?;
    }
    Ok(0)
}

fn sigprocmask(p: &mut Process, [how, new, old, set_size, ..]: [u64; 6]) -> Answer {
    let former = p.threads.current().mask;
    if set_size != p.abi.sigset_size as u64 {
        return Err(Errno::EINVAL.into());
    }
    if new != 0 {
        let set = p.fetch_set(new, set_size)?;
        p.set_mask(match p.abi.mask_operations.to_generic(how as i32) {
            Some(libc::SIG_BLOCK) => former.union(set),
            Some(libc::SIG_UNBLOCK) => former.without(set),
            Some(libc::SIG_SETMASK) => set,
            _ => return Err(Errno::EINVAL.into()),
        });
        p.mirror_terminal_stops(former);
    }
    if old != 0 {
        p.store(old, &p.encode_set(former))?;
    }
    Ok(0)
}

fn sigpending(p: &mut Process, a: [u64; 6]) -> Answer {
    p.receive_host_signals();
    let thread = p.threads.current();
    let pending = thread.pending.set().union(p.signals.pending.set());
    let set = p.encode_set(pending.without(SignalSet::ALL.without(thread.mask)));
    p.store_bytes(a[0], set.bytes.get(..a[1] as usize).ok_or(Errno::EINVAL)?)?;
    Ok(0)
}

fn sigaltstack(p: &mut Process, [new, old, ..]: [u64; 6]) -> Answer {
    let former = p.encode_alt_stack();
    if new != 0 {
        p.set_alt_stack(&p.fetch(new, p.abi.stack.size())?)?;
    }
    if old != 0 {
        p.store(old, &former)?;
    }
    Ok(0)
}

fn sigtimedwait(p: &mut Process, [set, address, timeout, set_size, ..]: [u64; 6]) -> Answer {
    let set = p.fetch_set(set, set_size)?.blockable();
    let deadline = if timeout == 0 { None } else { Some(p.deadline_after(p.fetch_timespec(timeout)?)) };
    p.receive_host_signals();
    match p.take_signal(set) {
        Some(info) => {
            if address != 0 {
                p.store(address, &p.encode_info(&info))?;
            }
            Ok(p.signal_for_guest(info.signal))
        }
        None if deadline.is_some_and(|deadline| deadline <= p.now()) => Err(Errno::EAGAIN.into()),
        None => Err(Wait { event: Some(Event::Signals(set)), ..Wait::until(deadline) }.into()),
    }
}

fn signalfd(p: &mut Process, [fd, set, set_size, flags, ..]: [u64; 6]) -> Answer {
    let kind = Kind::Signals(p.fetch_set(set, set_size)?.blockable());
    let fd = if fd as i32 == -1 { p.install_counter(kind, p.open_flags(flags))? } else { fd };
    let entry = p.files.entry_mut(fd)?;
    if !matches!(entry.kind, Kind::Signals(_)) {
        return Err(Errno::EINVAL.into());
    }
    (entry.kind, entry.reach) = (kind, Reach::Outside);
    p.signals.has_descriptors = true;
    p.refresh_signal_descriptors();
    Ok(fd)
}

/// Reads one `struct signalfd_siginfo`.
pub fn read_signalfd(p: &mut Process, file: Open, set: SignalSet, buffers: &Buffers) -> Answer {
    let mut record = p.record(128);
    if p.writable_length(buffers)? < record.bytes.len() {
        return Err(Errno::EINVAL.into());
    }
    let Some(info) = p.take_signal(set) else {
        let wait =
            Wait { event: Some(Event::Signals(set)), interruption: Interruption::Restartable, ..Wait::default() };
        return Err(if p.is_nonblocking(file) { Errno::EAGAIN.into() } else { wait.into() });
    };
    let fields = match info.detail {
        Detail::Sender { pid, uid, value } => [(12, 4, pid as u64), (16, 4, uid.into()), (48, 8, value)],
        Detail::Child { pid, uid, status } => [(12, 4, pid as u64), (16, 4, uid.into()), (40, 4, status as u64)],
        Detail::Timer { id, overrun, value } => [(24, 4, id as u64), (32, 4, overrun as u64), (48, 8, value)],
        Detail::Fault { address } => [(72, 8, address); 3],
    };
    record.put(0, 4, p.signal_for_guest(info.signal));
    record.put(8, 4, p.abi.signal_codes.to_guest(info.code) as u64);
    fields.into_iter().for_each(|(offset, width, value)| record.put(offset, width, value));
    // `ssi_int` is the start of the value's word.
    record.put(44, 4, p.record(0).with_words(&[record.get(48, 8)]).get(0, 4));
    p.scatter(buffers, 0, &record.bytes)?;
    Ok(record.bytes.len() as u64)
}

/// What the guest wants to send, from its own `siginfo_t` if it gives one. Signal 0 only checks the target.
fn outgoing(p: &Process, number: u64, code: i32, address: Option<u64>) -> Result<Option<SignalInfo>, Errno> {
    if number == 0 {
        return Ok(None);
    }
    let signal = p.signal_from_guest(number)?;
    let Some(address) = address else { return Ok(Some(p.own_signal(signal, code))) };
    let (record, at) = (p.fetch(address, 32)?, p.detail_offset());
    let code = p.abi.signal_codes.to_generic(record.int(p.abi.si_code_offset)).ok_or(Errno::EINVAL)?;
    let value = record.get(at + 8, p.word_size());
    Ok(Some(SignalInfo {
        signal,
        code,
        detail: Detail::Sender { pid: record.int(at), uid: record.int(at + 4) as u32, value },
    }))
}

/// The signal's number and the `siginfo_t` for the host.
fn for_host(p: &Process, info: Option<SignalInfo>) -> (i32, Record) {
    let mut record = Record::host(128);
    if let Some(SignalInfo { signal, code, detail: Detail::Sender { pid, uid, value } }) = info {
        let fields = [(0, signal.number()), (8, code), (16, p.identity.to_host(pid)), (20, uid as i32)];
        fields.into_iter().for_each(|(offset, field)| record.put(offset, 4, field as u64));
        record.put(24, 8, value);
    }
    (record.int(0), record)
}

fn raise(p: &mut Process, target: Target, info: Option<SignalInfo>) -> Answer {
    info.map_or(Ok(()), |info| p.raise(target, info))?;
    Ok(0)
}

fn kill(p: &mut Process, pid: i32, number: u64, address: Option<u64>) -> Answer {
    let info = outgoing(p, number, code::SI_USER, address)?;
    if pid == p.identity.pid || p.threads.get(pid).is_some() {
        return raise(p, Target::Process { prefer: pid }, info);
    }
    let (pid, (signal, record)) = (p.identity.to_host(pid), for_host(p, info));
    let result =
        if address.is_some() { host!(p, rt_sigqueueinfo, pid, signal, &record) } else { host!(p, kill, pid, signal) };
    // A process group may include this process.
    p.receive_host_signals();
    Ok(result?)
}

fn kill_thread(p: &mut Process, pid: i32, tid: i32, number: u64, address: Option<u64>) -> Answer {
    let info = outgoing(p, number, code::SI_TKILL, address)?;
    if pid <= 0 || tid <= 0 {
        return Err(Errno::EINVAL.into());
    }
    if pid == p.identity.pid {
        p.threads.get(tid).ok_or(Errno::ESRCH)?;
        return raise(p, Target::Thread(tid), info);
    }
    Ok(host!(p, tgkill, p.identity.to_host(pid), p.identity.to_host(tid), for_host(p, info).0)?)
}

fn pidfd_send_signal(p: &mut Process, [fd, number, address, flags, ..]: [u64; 6]) -> Answer {
    let (signal, record) = for_host(p, outgoing(p, number, code::SI_USER, (address != 0).then_some(address))?);
    let result = host!(p, pidfd_send_signal, p.files.host(fd)?, signal, (address != 0).then_some(&record), flags);
    p.receive_host_signals();
    Ok(result?)
}
