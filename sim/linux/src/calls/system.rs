//! Calls about the process's identity, its scheduling and the machine.

use super::{Answer, Syscall, call};
use crate::Process;
use crate::access::Buffers;
use crate::clock::SECOND;
use crate::host::host;
use crate::record::{Record, reorder_all};
use syscalls::{Errno, Sysno};

pub const CALLS: &[Syscall] = &[
    call("getpid", "", |p, _| Ok(p.identity.pid as u64)),
    call("gettid", "", |p, _| Ok(p.threads.current_id() as u64)),
    call("getppid", "", |p, _| Ok(p.identity.to_guest(host!(p, getppid)? as i32) as u64)),
    call("getpgrp", "", |p, _| group(p, Sysno::getpgid, 0)),
    call("getpgid", "d", |p, a| group(p, Sysno::getpgid, a[0])),
    call("getsid", "d", |p, a| group(p, Sysno::getsid, a[0])),
    call("setsid", "", |p, _| group(p, Sysno::setsid, 0)),
    call("setpgid", "dd", |p, a| {
        Ok(host!(p, setpgid, p.identity.to_host(a[0] as i32), p.identity.to_host(a[1] as i32))?)
    }),
    call("getuid", "", |p, _| Ok(host!(p, getuid)?)),
    call("geteuid", "", |p, _| Ok(host!(p, geteuid)?)),
    call("getgid", "", |p, _| Ok(host!(p, getgid)?)),
    call("getegid", "", |p, _| Ok(host!(p, getegid)?)),
    call("setuid", "d", |p, a| Ok(host!(p, setuid, a[0])?)),
    call("setgid", "d", |p, a| Ok(host!(p, setgid, a[0])?)),
    call("setfsuid", "d", |p, a| Ok(host!(p, setfsuid, a[0])?)),
    call("setfsgid", "d", |p, a| Ok(host!(p, setfsgid, a[0])?)),
    call("setreuid", "dd", |p, a| Ok(host!(p, setreuid, a[0], a[1])?)),
    call("setregid", "dd", |p, a| Ok(host!(p, setregid, a[0], a[1])?)),
    call("setresuid", "ddd", |p, a| Ok(host!(p, setresuid, a[0], a[1], a[2])?)),
    call("setresgid", "ddd", |p, a| Ok(host!(p, setresgid, a[0], a[1], a[2])?)),
    call("getresuid", "xxx", |p, a| three_ids(p, Sysno::getresuid, a)),
    call("getresgid", "xxx", |p, a| three_ids(p, Sysno::getresgid, a)),
    call("getgroups", "dx", getgroups),
    call("setgroups", "dx", setgroups),
    call("getpriority", "dd", |p, a| Ok(host!(p, getpriority, a[0], own_as_zero(p, a[1]))?)),
    call("setpriority", "ddd", |p, a| Ok(host!(p, setpriority, a[0], own_as_zero(p, a[1]), a[2])?)),
    call("sched_yield", "", |p, _| {
        p.end_turn();
        Ok(0)
    }),
    call("sched_getaffinity", "dux", sched_getaffinity),
    // All guest threads have one policy and share one host thread, whatever they ask for.
    call("sched_setaffinity", "dux", |p, a| Ok(p.fetch(a[2], a[1].min(128) as usize).map(|_| 0)?)),
    call("sched_getscheduler", "d", |_, _| Ok(libc::SCHED_OTHER as u64)),
    call(
        "sched_setscheduler",
        "ddx",
        |_, a| if a[1] == libc::SCHED_OTHER as u64 { Ok(0) } else { Err(Errno::EPERM.into()) },
    ),
    call("sched_getparam", "dx", |p, a| Ok(p.store_number(a[1], 4, 0).map(|()| 0)?)),
    call("sched_setparam", "dx", |p, a| if p.fetch(a[1], 4)?.int(0) == 0 { Ok(0) } else { Err(Errno::EINVAL.into()) }),
    call("sched_get_priority_max", "d", |p, a| Ok(host!(p, sched_get_priority_max, a[0])?)),
    call("sched_get_priority_min", "d", |p, a| Ok(host!(p, sched_get_priority_min, a[0])?)),
    call("sched_rr_get_interval", "dx", |p, a| Ok(p.store_timespec(a[1], p.options.quantum.get()).map(|()| 0)?)),
    call("getcpu", "xx", |p, a| {
        a[..2].iter().filter(|&&address| address != 0).try_for_each(|&address| p.store_number(address, 4, 0))?;
        Ok(0)
    }),
    // Memory is sequentially consistent here, so each barrier is in place already. Command 0 asks which there are.
    call("membarrier", "dx", |_, a| Ok(if a[0] == 0 { 0x7f } else { 0 })),
    // Runtimes try these and manage without, so they draw no warning.
    call("rseq", "xuxx", |_, _| Err(Errno::ENOSYS.into())),
    call("openat2", "dsxu", |_, _| Err(Errno::ENOSYS.into())),
    call("get_mempolicy", "xxuxx", |_, _| Err(Errno::ENOSYS.into())),
    call("personality", "x", |_, a| if matches!(a[0] as i32, 0 | -1) { Ok(0) } else { Err(Errno::EINVAL.into()) }),
    call("prctl", "dxxxx", prctl),
    call("uname", "x", uname),
    call("sysinfo", "x", sysinfo),
    call("getrandom", "xux", getrandom),
];

fn group(p: &mut Process, name: Sysno, pid: u64) -> Answer {
    Ok(p.identity.to_guest(p.host.call(name, &mut [own_as_zero(p, pid).into()])? as i32) as u64)
}

/// The host's name for a process or thread.
fn own_as_zero(p: &Process, id: u64) -> i32 {
    if p.threads.get(id as i32).is_some() { 0 } else { p.identity.to_host(id as i32) }
}

fn three_ids(p: &mut Process, name: Sysno, addresses: [u64; 6]) -> Answer {
    let mut ids = [(); 3].map(|()| Record::host(4));
    p.host.call(name, &mut ids.each_mut().map(Into::into))?;
    ids.iter().zip(addresses).try_for_each(|(id, address)| p.store_number(address, 4, id.get(0, 4)))?;
    Ok(0)
}

const MAX_GROUPS: u64 = 65536;

fn getgroups(p: &mut Process, [room, address, ..]: [u64; 6]) -> Answer {
    let room = u64::try_from(room as i32).map_err(|_| Errno::EINVAL)?.min(MAX_GROUPS);
    let mut groups = Record::host(4 * room as usize);
    let count = host!(p, getgroups, room, &mut groups)?;
    groups.bytes.truncate(4 * count as usize);
    reorder_all(p.port().endian(), &mut groups.bytes, 4);
    p.store(address, &groups)?;
    Ok(count)
}

fn setgroups(p: &mut Process, [count, address, ..]: [u64; 6]) -> Answer {
    if count > MAX_GROUPS {
        return Err(Errno::EINVAL.into());
    }
    let mut groups = p.fetch(address, 4 * count as usize)?;
    reorder_all(p.port().endian(), &mut groups.bytes, 4);
    Ok(host!(p, setgroups, count, &groups)?)
}

fn sched_getaffinity(p: &mut Process, [_, room, address, ..]: [u64; 6]) -> Answer {
    let (cpus, word) = (p.options.cpus.get(), p.word_size());
    let mut mask = p.record(0);
    for first in (0..cpus).step_by(8 * word) {
        mask.push(word, u64::MAX >> 64usize.saturating_sub(cpus - first));
    }
    if (room as u32 as usize) < mask.bytes.len() || !room.is_multiple_of(word as u64) {
        return Err(Errno::EINVAL.into());
    }
    p.store(address, &mask)?;
    Ok(mask.bytes.len() as u64)
}

pub fn prctl(p: &mut Process, [option, argument, ..]: [u64; 6]) -> Answer {
    use libc::*;
    match option as i32 {
        PR_SET_NAME => {
            let name = p.string(argument, 16, Errno::ENAMETOOLONG).map(|name| name.into_bytes());
            p.threads.current_mut().name = name.or_else(|_| p.fetch(argument, 15).map(|name| name.bytes))?;
        }
        PR_GET_NAME => {
            let mut name = p.threads.current().name.clone();
            name.resize(16, 0);
            p.store_bytes(argument, &name)?;
        }
        PR_SET_PDEATHSIG => {
            host!(p, prctl, option, if argument == 0 { 0 } else { p.signal_from_guest(argument)?.number() })?;
        }
        PR_GET_PDEATHSIG | PR_GET_CHILD_SUBREAPER => {
            let mut value = Record::host(4);
            host!(p, prctl, option, &mut value)?;
            p.store_number(argument, 4, p.abi.signals.to_guest(value.int(0)) as u64)?;
        }
        PR_GET_DUMPABLE
        | PR_SET_DUMPABLE
        | PR_GET_KEEPCAPS
        | PR_SET_KEEPCAPS
        | PR_CAPBSET_READ
        | PR_GET_TIMERSLACK
        | PR_SET_TIMERSLACK
        | PR_SET_CHILD_SUBREAPER
        | PR_GET_NO_NEW_PRIVS
        | PR_SET_NO_NEW_PRIVS => {
            return Ok(host!(p, prctl, option, argument)?);
        }
        _ => return Err(Errno::EINVAL.into()),
    }
    Ok(0)
}

fn uname(p: &mut Process, [address, ..]: [u64; 6]) -> Answer {
    const FIELD: usize = 65;
    let mut names = Record::host(6 * FIELD);
    host!(p, uname, &mut names)?;
    names.bytes[4 * FIELD..5 * FIELD].fill(0);
    names.put_bytes(4 * FIELD, p.abi.machine.as_bytes());
    p.store(address, &names)?;
    Ok(0)
}

fn sysinfo(p: &mut Process, [address, ..]: [u64; 6]) -> Answer {
    let mut host = Record::host(size_of::<libc::sysinfo>());
    host!(p, sysinfo, &mut host)?;
    // The uptime, three load averages and six amounts of memory. What varies is left out of a virtual run.
    let mut words: [u64; 10] = std::array::from_fn(|index| host.word(index));
    if p.clock.is_virtual() {
        words = [p.now() / SECOND, 0, 0, 0, words[4], words[4], 0, 0, 0, 0];
    }
    let unit = if p.word_size() == 4 { 4096 } else { 1 };
    words[4..].iter_mut().for_each(|amount| *amount = *amount * host.get(104, 4) / unit);
    let mut info = p.record(0).with_words(&words);
    info.push(2, if p.clock.is_virtual() { 1 } else { host.get(80, 2) });
    info.align(p.word_size());
    info = info.with_words(&[0, 0]);
    info.push(4, unit);
    info.bytes.resize(if p.word_size() == 4 { 64 } else { 112 }, 0);
    p.store(address, &info)?;
    Ok(0)
}

fn getrandom(p: &mut Process, [address, length, ..]: [u64; 6]) -> Answer {
    let mut bytes = vec![0; p.writable_length(&Buffers::one(address, length))?.min(super::io::CHUNK)];
    p.fill_random(&mut bytes)?;
    p.store_bytes(address, &bytes)?;
    Ok(bytes.len() as u64)
}

impl Process {
    /// The host's random bytes, or under the virtual clock the seed's.
    pub(crate) fn fill_random(&mut self, mut bytes: &mut [u8]) -> Result<(), Errno> {
        if self.clock.is_virtual() {
            self.random.fill(bytes);
            return Ok(());
        }
        while !bytes.is_empty() {
            let count = host!(self, getrandom, &mut *bytes, 0)?;
            bytes = &mut bytes[count as usize..];
        }
        Ok(())
    }
}
