//! Waiting for several descriptors: poll, select and epoll.

use super::{Answer, Syscall, call};
use crate::Process;
use crate::descriptors::{Descriptor, Kind, Reach};
use crate::host::host;
use crate::record::Record;
use crate::threads::{Interruption, Wait};
use libc::{POLLERR, POLLHUP, POLLIN, POLLNVAL, POLLOUT, POLLPRI};
use syscalls::Errno;

pub const CALLS: &[Syscall] = &[
    call("poll", "xud", |p, a| poll(p, a[0], a[1], Timeout::Milliseconds(a[2] as i32))),
    call("ppoll", "xuxxu", |p, a| {
        p.wait_with_mask(a[3], a[4])?;
        poll(p, a[0], a[1], Timeout::Timespec(a[2]))
    }),
    call("select", "dxxxx", |p, a| select(p, a, Timeout::Timeval(a[4]))),
    call("_newselect", "dxxxx", |p, a| select(p, a, Timeout::Timeval(a[4]))),
    call("pselect6", "dxxxxx", |p, a| {
        if a[5] != 0 {
            let mask = p.fetch(a[5], 2 * p.word_size())?;
            p.wait_with_mask(mask.word(0), mask.word(1))?;
        }
        select(p, a, Timeout::Timespec(a[4]))
    }),
    call("epoll_create", "d", |p, a| if a[0] as i32 > 0 { epoll_create(p, 0) } else { Err(Errno::EINVAL.into()) }),
    call("epoll_create1", "x", |p, a| epoll_create(p, p.open_flags(a[0]))),
    call("epoll_ctl", "dddx", epoll_ctl),
    call("epoll_wait", "dxdd", |p, a| epoll_wait(p, a, Timeout::Milliseconds(a[3] as i32))),
    call("epoll_pwait", "dxddxu", |p, a| epoll_wait(p, a, Timeout::Milliseconds(a[3] as i32))),
    call("epoll_pwait2", "dxdxxu", |p, a| {
        p.attempt.time64 = true;
        epoll_wait(p, a, Timeout::Timespec(a[3]))
    }),
];

/// A timeout as the call gives it. A negative number or a null address means none.
#[derive(Clone, Copy)]
enum Timeout {
    Milliseconds(i32),
    Timespec(u64),
    Timeval(u64),
}

impl Timeout {
    fn deadline(self, p: &mut Process) -> Result<Option<u64>, Errno> {
        let duration = match self {
            Self::Milliseconds(..0) | Self::Timespec(0) | Self::Timeval(0) => return Ok(None),
            Self::Milliseconds(count) => count as u64 * 1_000_000,
            Self::Timespec(address) => p.fetch_timespec(address)?,
            Self::Timeval(address) => p.fetch_timeval(address)?,
        };
        Ok(Some(p.deadline_after(duration)))
    }

    /// Tells the guest how much time is left. Linux overlooks a timeout in read-only memory.
    fn update(self, p: &mut Process) {
        let left = p.time_left();
        let _ = match self {
            Self::Timespec(address @ 1..) => p.store_timespec(address, left),
            Self::Timeval(address @ 1..) => p.store_timeval(address, left),
            _ => Ok(()),
        };
    }
}

/// With nothing ready: passes once `deadline` has come, and parks the thread until then.
fn await_any(p: &Process, descriptors: Vec<(i32, i16)>, reach: Reach, deadline: Option<u64>) -> Answer {
    if deadline.is_some_and(|deadline| deadline <= p.now()) {
        return Ok(0);
    }
    Err(Wait { descriptors, reach, deadline, interruption: Interruption::Fails, ..Wait::default() }.into())
}

fn poll(p: &mut Process, address: u64, count: u64, timeout: Timeout) -> Answer {
    let count = count as u32 as usize;
    if count as u64 > p.limits.descriptors() {
        return Err(Errno::EINVAL.into());
    }
    let (deadline, mut list) = (timeout.deadline(p)?, p.fetch(address, 8 * count)?);
    let files: Vec<_> = (0..count).map(|i| (list.int(8 * i) >= 0).then(|| p.files.get(list.get(8 * i, 4)))).collect();
    let wanted: Vec<_> = (files.iter().enumerate())
        .map(|(i, file)| match file {
            Some(Ok(file)) => (file.host, p.abi.poll_events.to_generic(list.get(8 * i + 4, 2) as u32) as i16),
            _ => (-1, 0),
        })
        .collect();
    let mut ready = 0;
    for (i, events) in p.host.poll(&wanted, Some(0))?.into_iter().enumerate() {
        let events = if matches!(files[i], Some(Err(_))) { POLLNVAL } else { events };
        list.put(8 * i + 6, 2, p.abi.poll_events.to_guest(events as u16 as u32).into());
        ready += u64::from(events != 0);
    }
    p.store(address, &list)?;
    let reach = files.iter().flatten().flatten().map(|file| file.reach).max().unwrap_or_default();
    let answer = if ready > 0 { Ok(ready) } else { await_any(p, wanted, reach, deadline) };
    if answer.is_ok() || p.is_interrupted() {
        timeout.update(p);
    }
    answer
}

fn select(p: &mut Process, a: [u64; 6], timeout: Timeout) -> Answer {
    // For each of the three sets: what to ask for, and what counts as ready.
    const EVENTS: [(i16, i16); 3] =
        [(POLLIN, POLLIN | POLLHUP | POLLERR), (POLLOUT, POLLOUT | POLLERR), (POLLPRI, POLLPRI)];
    // Linux looks no further than its table goes, so a program may give its limit as the count.
    let count =
        usize::try_from(a[0] as i32).map_err(|_| Errno::EINVAL)?.min((p.files.bound() + 1).next_multiple_of(64));
    let (deadline, bits) = (timeout.deadline(p)?, 8 * p.word_size());
    let size = count.div_ceil(bits) * p.word_size();
    let (mut members, mut wanted, mut reach) = (Vec::new(), Vec::new(), Reach::Inside);
    for set in (0..3).filter(|set| a[1 + set] != 0) {
        let words = p.fetch(a[1 + set], size)?;
        for fd in (0..count).filter(|fd| words.word(fd / bits) >> (fd % bits) & 1 != 0) {
            let file = p.files.get(fd as u64)?;
            members.push((set, fd));
            wanted.push((file.host, EVENTS[set].0));
            reach = reach.max(file.reach);
        }
    }
    let events = p.host.poll(&wanted, Some(0))?;
    let (mut sets, mut ready) = ([(); 3].map(|()| p.record(size)), 0);
    for (index, &(set, fd)) in members.iter().enumerate() {
        if events[index] & EVENTS[set].1 != 0 {
            sets[set].put_word(fd / bits, sets[set].word(fd / bits) | 1 << (fd % bits));
            ready += 1;
        } else if events[index] != 0 {
            // A hang-up that this set does not report would wake the thread over and over.
            wanted[index].0 = -1;
        }
    }
    let answer = if ready > 0 { Ok(ready) } else { await_any(p, wanted, reach, deadline) };
    if answer.is_ok() || p.is_interrupted() {
        timeout.update(p);
    }
    for set in (0..3).filter(|set| answer.is_ok() && a[1 + set] != 0) {
        p.store(a[1 + set], &sets[set])?;
    }
    answer
}

fn epoll_create(p: &mut Process, flags: i32) -> Answer {
    let epoll = p.host.adopt(host!(p, epoll_create1, flags | libc::O_CLOEXEC)?);
    Ok(p.install(Descriptor::new(epoll, Kind::Stream, Reach::Inside, flags))?)
}

/// In a `struct epoll_event` of any size, the events are the first four bytes and the user's data the last eight.
const HOST_EVENT_SIZE: usize = size_of::<libc::epoll_event>();

fn epoll_ctl(p: &mut Process, [fd, operation, member, address, ..]: [u64; 6]) -> Answer {
    let mut event = Record::host(HOST_EVENT_SIZE);
    if operation as i32 != libc::EPOLL_CTL_DEL {
        let guest = p.fetch(address, p.abi.epoll_event_size)?;
        event.put(0, 4, guest.get(0, 4));
        event.put(HOST_EVENT_SIZE - 8, 8, guest.get(p.abi.epoll_event_size - 8, 8));
    }
    let member = p.files.get(member)?;
    host!(p, epoll_ctl, p.files.host(fd)?, operation, member.host, &event)?;
    let epoll = p.files.entry_mut(fd)?;
    if member.reach > epoll.reach {
        epoll.reach = member.reach;
        // Whoever waits already must learn that time may no longer be skipped.
        let host = epoll.host.raw();
        p.threads.wake_all(|wait| wait.descriptors.iter().any(|&(fd, _)| fd == host));
    }
    Ok(0)
}

fn epoll_wait(p: &mut Process, [fd, address, most, _, mask, mask_size]: [u64; 6], timeout: Timeout) -> Answer {
    if most as i32 <= 0 {
        return Err(Errno::EINVAL.into());
    }
    let (epoll, most, size) = (p.files.get(fd)?, most.min(1024) as usize, p.abi.epoll_event_size);
    p.wait_with_mask(mask, mask_size)?;
    let deadline = timeout.deadline(p)?;
    let mut events = Record::host(most * HOST_EVENT_SIZE);
    let count = host!(p, epoll_pwait, epoll.host, &mut events, most, 0)? as usize;
    if count == 0 {
        return await_any(p, vec![(epoll.host, POLLIN)], epoll.reach, deadline);
    }
    let mut guest = p.record(count * size);
    for i in 0..count {
        guest.put(i * size, 4, events.get(i * HOST_EVENT_SIZE, 4));
        guest.put((i + 1) * size - 8, 8, events.get((i + 1) * HOST_EVENT_SIZE - 8, 8));
    }
    p.store(address, &guest)?;
    Ok(count as u64)
}
