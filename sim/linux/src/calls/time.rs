//! Calls that read clocks, sleep and set timers.

use super::{Answer, Syscall, call};
use crate::Process;
use crate::clock::{ClockId, SECOND};
use crate::descriptors::Kind;
use crate::signal::Signal;
use crate::threads::Wait;
use crate::timers::{Notice, Timer, TimerId};
use syscalls::Errno;

pub const CALLS: &[Syscall] = &[
    call("clock_gettime", "dx", |p, a| Ok(p.store_timespec(a[1], p.time(p.clock_id(a[0])?)).map(|()| 0)?)),
    call("clock_getres", "dx", |p, a| {
        p.clock_id(a[0])?;
        Ok(if a[1] == 0 { 0 } else { p.store_timespec(a[1], 1).map(|()| 0)? })
    }),
    call("gettimeofday", "xx", gettimeofday),
    call("time", "x", |p, a| {
        let seconds = p.time(ClockId::Realtime) / SECOND;
        Ok(if a[0] == 0 { seconds } else { p.store_number(a[0], p.word_size(), seconds).map(|()| seconds)? })
    }),
    call("clock_settime", "dx", |_, _| Err(Errno::EPERM.into())),
    call("settimeofday", "xx", |_, _| Err(Errno::EPERM.into())),
    call("nanosleep", "xx", |p, a| sleep(p, [libc::CLOCK_MONOTONIC as u64, 0, a[0], a[1], 0, 0])),
    call("clock_nanosleep", "dxxx", sleep),
    call("alarm", "u", alarm),
    call("getitimer", "dx", |p, a| {
        let id = interval_timer(p, a[0])?;
        report(p, id, a[1], MICROSECONDS)
    }),
    call("setitimer", "dxx", |p, a| {
        let id = interval_timer(p, a[0])?;
        set(p, id, [0, a[1], a[2]], MICROSECONDS)
    }),
    call("timer_create", "dxx", timer_create),
    call("timer_settime", "dxxx", |p, a| set(p, TimerId::Posix(a[0] as i32), [a[1], a[2], a[3]], NANOSECONDS)),
    call("timer_gettime", "dx", |p, a| report(p, TimerId::Posix(a[0] as i32), a[1], NANOSECONDS)),
    call("timer_getoverrun", "d", |p, a| Ok(timer(p, TimerId::Posix(a[0] as i32))?.overrun as u64)),
    call("timer_delete", "d", |p, a| {
        Ok(p.timers.remove(&TimerId::Posix(a[0] as i32)).map(|_| 0).ok_or(Errno::EINVAL)?)
    }),
    call("timerfd_create", "dx", timerfd_create),
    call("timerfd_settime", "dxxx", |p, a| {
        let id = descriptor_timer(p, a[0])?;
        p.clear_counter(p.files.host(a[0])?);
        set(p, id, [a[1], a[2], a[3]], NANOSECONDS)
    }),
    call("timerfd_gettime", "dx", |p, a| report(p, descriptor_timer(p, a[0])?, a[1], NANOSECONDS)),
];

/// The units of a `timespec`'s and a `timeval`'s fraction.
const NANOSECONDS: u64 = 1;
const MICROSECONDS: u64 = 1000;

const MAX_TIMERS: usize = 1 << 16;

fn gettimeofday(p: &mut Process, [time, zone, ..]: [u64; 6]) -> Answer {
    if time != 0 {
        p.store_timeval(time, p.time(ClockId::Realtime))?;
    }
    if zone != 0 {
        p.store_number(zone, 8, 0)?;
    }
    Ok(0)
}

fn sleep(p: &mut Process, [clock, flags, request, remainder, ..]: [u64; 6]) -> Answer {
    let (clock, time) = (p.clock_id(clock)?, p.fetch_timespec(request)?);
    if clock.base() != ClockId::Monotonic {
        return Err(Errno::EOPNOTSUPP.into());
    }
    let absolute = flags as i32 & libc::TIMER_ABSTIME != 0;
    let deadline = if absolute { p.deadline_at(clock, time) } else { p.deadline_after(time) };
    if deadline <= p.now() {
        // However short, a sleep lets the others run.
        if !p.attempt.resumed {
            p.end_turn();
        }
        return Ok(0);
    }
    if remainder != 0 && !absolute && p.is_interrupted() {
        p.store_timespec(remainder, p.time_left())?;
    }
    Err(Wait::until(Some(deadline)).into())
}

fn timer(p: &Process, id: TimerId) -> Result<Timer, Errno> {
    p.timers.get(&id).copied().ok_or(Errno::EINVAL)
}

fn interval_timer(p: &mut Process, which: u64) -> Result<TimerId, Errno> {
    let (signal, clock) = match which as i32 {
        libc::ITIMER_REAL => (Signal::ALRM, ClockId::Monotonic),
        libc::ITIMER_VIRTUAL => (Signal::VTALRM, ClockId::ProcessCpu),
        libc::ITIMER_PROF => (Signal::PROF, ClockId::ProcessCpu),
        _ => return Err(Errno::EINVAL),
    };
    p.timers.entry(TimerId::Interval(signal)).or_insert(Timer::new(clock, None));
    Ok(TimerId::Interval(signal))
}

fn descriptor_timer(p: &Process, fd: u64) -> Result<TimerId, Errno> {
    if let Kind::Timer(id) = p.files.get(fd)?.kind { Ok(id) } else { Err(Errno::EINVAL) }
}

/// The time until `timer` expires: zero if it is not set, and otherwise at least one `unit`.
fn time_to_expiry(p: &Process, timer: &Timer, unit: u64) -> u64 {
    timer.expiry.map_or(0, |expiry| expiry.saturating_sub(p.time(timer.clock.base())).max(unit))
}

fn report(p: &mut Process, id: TimerId, address: u64, unit: u64) -> Answer {
    p.expire_timers();
    let timer = timer(p, id)?;
    p.store(address, &p.encode_times(&[timer.interval, time_to_expiry(p, &timer, unit)], unit))?;
    Ok(0)
}

/// Makes the timer expire after `delay`, if there is one.
fn arm(p: &mut Process, id: TimerId, timer: Timer, delay: Option<u64>, interval: u64) {
    let expiry = delay.map(|delay| p.time(timer.clock.base()).saturating_add(delay));
    p.timers.insert(id, Timer { expiry, interval, overrun: 0, ..timer });
    p.scheduler.next_look = 0;
}

fn set(p: &mut Process, id: TimerId, [flags, new, old]: [u64; 3], unit: u64) -> Answer {
    let timer = timer(p, id)?;
    let fetch = |address| if unit == NANOSECONDS { p.fetch_timespec(address) } else { p.fetch_timeval(address) };
    let (interval, value) = match (new, id) {
        (0, TimerId::Interval(_)) => (0, 0),
        _ => (fetch(new)?, fetch(new + 2 * p.time_width() as u64)?),
    };
    if old != 0 {
        report(p, id, old, unit)?;
    }
    let delay = if flags as i32 & libc::TIMER_ABSTIME != 0 { value.saturating_sub(p.time(timer.clock)) } else { value };
    arm(p, id, timer, (value != 0).then_some(delay), interval);
    Ok(0)
}

fn alarm(p: &mut Process, a: [u64; 6]) -> Answer {
    let (id, seconds) = (interval_timer(p, libc::ITIMER_REAL as u64)?, u64::from(a[0] as u32));
    let timer = timer(p, id)?;
    let left = time_to_expiry(p, &timer, SECOND);
    arm(p, id, timer, (seconds != 0).then_some(seconds * SECOND), 0);
    Ok((left + SECOND / 2) / SECOND)
}

fn next_timer_number(p: &mut Process) -> Result<i32, Errno> {
    let number = p.timers_created;
    p.timers_created = number.checked_add(1).filter(|_| p.timers.len() < MAX_TIMERS).ok_or(Errno::EAGAIN)?;
    Ok(number)
}

fn timer_create(p: &mut Process, [clock, event, result, ..]: [u64; 6]) -> Answer {
    let (clock, number, word) = (p.clock_id(clock)?, next_timer_number(p)?, p.word_size());
    let notice = if event == 0 {
        let mut value = p.record(word);
        value.put(0, 4, number as u64);
        Some(Notice { signal: Signal::ALRM, value: value.word(0), thread: None })
    } else {
        let event = p.fetch(event, word + 12)?;
        let notice =
            |thread| Ok(Notice { signal: p.signal_from_guest(event.get(word, 4))?, value: event.word(0), thread });
        match (event.int(word + 4), event.int(word + 8)) {
            (libc::SIGEV_NONE, _) => None,
            (libc::SIGEV_SIGNAL | libc::SIGEV_THREAD, _) => Some(notice(None)),
            (libc::SIGEV_THREAD_ID, id) if p.threads.get(id).is_some() => Some(notice(Some(id))),
            _ => Some(Err(Errno::EINVAL)),
        }
        .transpose()?
    };
    p.store_number(result, 4, number as u64)?;
    p.timers.insert(TimerId::Posix(number), Timer::new(clock, notice));
    Ok(0)
}

fn timerfd_create(p: &mut Process, [clock, flags, ..]: [u64; 6]) -> Answer {
    let clock = Some(p.clock_id(clock)?).filter(|clock| clock.base() == ClockId::Monotonic).ok_or(Errno::EINVAL)?;
    let id = TimerId::Descriptor(next_timer_number(p)?);
    let fd = p.install_counter(Kind::Timer(id), p.open_flags(flags))?;
    p.timers.insert(id, Timer::new(clock, None));
    Ok(fd)
}
