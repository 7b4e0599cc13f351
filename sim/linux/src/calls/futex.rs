//! Futexes, and what a thread's exit does to them.

use super::{Answer, Syscall, call};
use crate::Process;
use crate::clock::ClockId;
use crate::threads::{Event, Interruption, Wait};
use syscalls::Errno;

pub const CALLS: &[Syscall] = &[
    call("futex", "xxdxxx", futex),
    call("set_tid_address", "x", |p, a| {
        p.threads.current_mut().clear_tid_address = a[0];
        Ok(p.threads.current_id() as u64)
    }),
    call("set_robust_list", "xu", |p, a| {
        if a[1] != 3 * p.word_size() as u64 {
            return Err(Errno::EINVAL.into());
        }
        p.threads.current_mut().robust_list = a[0];
        Ok(0)
    }),
    call("get_robust_list", "dxx", |p, a| {
        let thread = if a[0] == 0 { p.threads.current() } else { p.threads.get(a[0] as i32).ok_or(Errno::ESRCH)? };
        p.store_number(a[1], p.word_size(), thread.robust_list)?;
        p.store_number(a[2], p.word_size(), 3 * p.word_size() as u64)?;
        Ok(0)
    }),
];

const ANY: u32 = u32::MAX;
const WAITERS: u32 = 1 << 31;
const OWNER_DIED: u32 = 1 << 30;
const OWNER: u32 = OWNER_DIED - 1;

fn load(p: &Process, address: u64) -> Result<u32, Errno> {
    if !address.is_multiple_of(4) {
        return Err(Errno::EINVAL);
    }
    Ok(p.fetch(address, 4)?.get(0, 4) as u32)
}

fn wake(p: &mut Process, address: u64, bits: u32, most: u64) -> u64 {
    // Linux wakes one even when asked for none.
    p.threads.wake_futex(address, bits, (most as i32).max(1) as usize).len() as u64
}

fn futex(p: &mut Process, [address, operation, value, timeout, second, third]: [u64; 6]) -> Answer {
    use libc::*;
    let operation = operation as i32;
    let command = operation & !(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME);
    let clock = if operation & FUTEX_CLOCK_REALTIME != 0 || command == FUTEX_LOCK_PI {
        ClockId::Realtime
    } else {
        ClockId::Monotonic
    };
    let bits = if matches!(command, FUTEX_WAIT_BITSET | FUTEX_WAKE_BITSET) { third as u32 } else { ANY };
    if bits == 0 || !address.is_multiple_of(4) {
        return Err(Errno::EINVAL.into());
    }
    let deadline = match command {
        _ if timeout == 0 => None,
        FUTEX_WAIT => Some(p.deadline_after(p.fetch_timespec(timeout)?)),
        FUTEX_WAIT_BITSET | FUTEX_LOCK_PI | FUTEX_LOCK_PI2 => Some(p.deadline_at(clock, p.fetch_timespec(timeout)?)),
        _ => None,
    };
    // Another process's wake never reaches this one, but the change of value that goes with it does.
    let is_shared = operation & FUTEX_PRIVATE_FLAG == 0 && p.is_shared_memory(address);
    let wait = Wait {
        event: Some(Event::Futex { address, bits }),
        deadline,
        interruption: if deadline.is_some() { Interruption::Fails } else { Interruption::Restartable },
        ..if is_shared { Wait::recheck() } else { Wait::default() }
    };
    let timed_out = deadline.is_some_and(|deadline| deadline <= p.now());
    match command {
        FUTEX_WAIT | FUTEX_WAIT_BITSET | FUTEX_LOCK_PI | FUTEX_LOCK_PI2 if p.attempt.woken => Ok(0),
        FUTEX_WAIT | FUTEX_WAIT_BITSET => match load(p, address)? == value as u32 {
            false if p.attempt.resumed => Ok(0),
            false => Err(Errno::EAGAIN.into()),
            true if timed_out => Err(Errno::ETIMEDOUT.into()),
            true => Err(wait.into()),
        },
        FUTEX_WAKE | FUTEX_WAKE_BITSET => Ok(wake(p, address, bits, value)),
        FUTEX_REQUEUE | FUTEX_CMP_REQUEUE if (value as i32) < 0 || (timeout as i32) < 0 => Err(Errno::EINVAL.into()),
        FUTEX_CMP_REQUEUE if load(p, address)? != third as u32 => Err(Errno::EAGAIN.into()),
        FUTEX_REQUEUE | FUTEX_CMP_REQUEUE => {
            let woken = p.threads.wake_futex(address, ANY, value as usize).len();
            Ok((woken + p.threads.requeue_futex(address, second, timeout as u32 as usize)) as u64)
        }
        FUTEX_WAKE_OP => {
            let also = if operate(p, second, third as u32)? { wake(p, second, ANY, timeout) } else { 0 };
            Ok(also + wake(p, address, ANY, value))
        }
        FUTEX_LOCK_PI | FUTEX_LOCK_PI2 | FUTEX_TRYLOCK_PI => match try_lock(p, address)? {
            true => Ok(0),
            false if command == FUTEX_TRYLOCK_PI => Err(Errno::EAGAIN.into()),
            false if timed_out => Err(Errno::ETIMEDOUT.into()),
            false => Err(Wait { interruption: Interruption::Restarts, ..wait }.into()),
        },
        FUTEX_UNLOCK_PI if load(p, address)? & OWNER != p.threads.current_id() as u32 => Err(Errno::EPERM.into()),
        FUTEX_UNLOCK_PI => Ok(hand_over(p, address, 0).map(|()| 0)?),
        _ => Err(Errno::ENOSYS.into()),
    }
}

/// Carries out the operation that `FUTEX_WAKE_OP` encodes, and makes its comparison with the old value.
fn operate(p: &mut Process, address: u64, encoded: u32) -> Result<bool, Errno> {
    let (operand, limit) = ((encoded as i32) << 8 >> 20, (encoded as i32) << 20 >> 20);
    let operand = if encoded >> 31 != 0 { 1 << (operand & 31) } else { operand };
    let old = load(p, address)? as i32;
    let results = [operand, old.wrapping_add(operand), old | operand, old & !operand, old ^ operand];
    let comparisons = [old == limit, old != limit, old < limit, old <= limit, old > limit, old >= limit];
    p.store_number(address, 4, *results.get((encoded >> 28 & 7) as usize).ok_or(Errno::ENOSYS)? as u64)?;
    comparisons.get((encoded >> 24 & 15) as usize).copied().ok_or(Errno::ENOSYS)
}

/// Takes a priority-inheritance lock if it is free, and marks it as contended otherwise.
fn try_lock(p: &mut Process, address: u64) -> Result<bool, Errno> {
    let (word, id) = (load(p, address)?, p.threads.current_id() as u32);
    if word & OWNER == id {
        return Err(Errno::EDEADLK);
    }
    let is_free = word & OWNER == 0;
    p.store_number(address, 4, (word | if is_free { id } else { WAITERS }).into())?;
    Ok(is_free)
}

/// Gives a priority-inheritance lock to its first waiter, or frees it.
fn hand_over(p: &mut Process, address: u64, flags: u32) -> Result<(), Errno> {
    let heir = p.threads.wake_futex(address, ANY, 1).first().map_or(0, |&id| id as u32);
    let waiters = if p.threads.has_futex_waiters(address) { WAITERS } else { 0 };
    p.store_number(address, 4, (heir | waiters | flags).into())
}

impl Process {
    /// Marks the robust locks of the thread `id` as abandoned. Linux stops quietly at a bad address.
    pub(crate) fn release_robust_locks(&mut self, id: i32) {
        let list = self.threads.get_mut(id).map_or(0, |thread| std::mem::take(&mut thread.robust_list));
        let _ = self.release_robust_list(id, list);
    }

    /// Tells whoever joins the current thread that it has exited.
    pub(crate) fn announce_thread_exit(&mut self) {
        let address = self.threads.current().clear_tid_address;
        if address != 0 && self.store_number(address, 4, 0).is_ok() {
            wake(self, address, ANY, 1);
        }
    }

    fn release_robust_list(&mut self, id: i32, head: u64) -> Result<(), Errno> {
        const MAX_ENTRIES: usize = 2048;
        let word = self.word_size();
        let list = self.fetch(head, 3 * word)?;
        let (mut entries, mut next) = (Vec::new(), list.word(0));
        while next & !1 != head && entries.len() < MAX_ENTRIES {
            entries.push(next);
            next = self.fetch(next & !1, word)?.word(0);
        }
        // The lowest bit of an entry's address marks a priority-inheritance lock.
        for entry in entries.into_iter().chain([list.word(2)]).filter(|&entry| entry != 0) {
            let address = (entry & !1).wrapping_add_signed(list.signed(word, word));
            let value = load(self, address)?;
            if value & OWNER == id as u32 && entry & 1 != 0 {
                hand_over(self, address, OWNER_DIED)?;
            } else if value & OWNER == id as u32 {
                self.store_number(address, 4, (value & WAITERS | OWNER_DIED).into())?;
                wake(self, address, ANY, 1);
            }
        }
        Ok(())
    }
}
