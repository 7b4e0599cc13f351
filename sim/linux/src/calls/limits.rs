//! Resource limits and usage.

use super::{Answer, Syscall, call};
use crate::Process;
use crate::host::{Host, host};
use crate::options::HostAccess;
use crate::record::Record;
use libc::{RLIMIT_AS, RLIMIT_DATA, RLIMIT_NOFILE, RLIMIT_STACK};
use std::collections::BTreeMap;
use syscalls::{Errno, Sysno};

pub const CALLS: &[Syscall] = &[
    call("prlimit64", "ddxx", |p, a| prlimit(p, [a[0], a[1], a[2], a[3]], 8)),
    call("getrlimit", "dx", |p, a| prlimit(p, [0, a[0], 0, a[1]], p.word_size())),
    call("ugetrlimit", "dx", |p, a| prlimit(p, [0, a[0], 0, a[1]], p.word_size())),
    call("setrlimit", "dx", |p, a| prlimit(p, [0, a[0], a[1], 0], p.word_size())),
    call("getrusage", "dx", |p, a| Ok(p.store_usage(a[1], &usage(p, a[0] as i32)?).map(|()| 0)?)),
    call("times", "x", times),
];

/// A limit of isasim's own, past which a call fails.
#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    Memory,
    Threads,
}

/// A soft and a hard limit.
type Limit = [u64; 2];

/// The limits that must not bind isasim itself, which needs more of each than its guest.
#[derive(Clone)]
pub struct Limits(BTreeMap<u32, Limit>);

fn swap_host_limit(host: &Host, pid: i32, resource: u32, new: Option<Limit>) -> Result<Limit, Errno> {
    let (new, mut old) = (new.map(|new| Record::host_words(&new)), Record::host(16));
    host.call(Sysno::prlimit64, &mut [pid.into(), resource.into(), new.as_ref().into(), (&mut old).into()])?;
    Ok([old.word(0), old.word(1)])
}

impl Limits {
    pub fn inherit(host: &Host, access: HostAccess) -> Self {
        let current = |resource| swap_host_limit(host, 0, resource, None).unwrap_or([u64::MAX; 2]);
        let limits =
            Self([RLIMIT_AS, RLIMIT_DATA, RLIMIT_NOFILE, RLIMIT_STACK].map(|r| (r as _, current(r as _))).into());
        if access == HostAccess::Owner {
            // If the host refuses, the guest merely runs out of descriptors a little early.
            let _ = swap_host_limit(host, 0, RLIMIT_NOFILE as _, Some([limits.0[&(RLIMIT_NOFILE as _)][1]; 2]));
        }
        limits
    }

    /// One more than the highest descriptor that the guest may have.
    pub fn descriptors(&self) -> u64 {
        self.0[&(RLIMIT_NOFILE as _)][0].min(1 << 20)
    }

    pub fn stack_size(&self) -> u64 {
        self.0[&(RLIMIT_STACK as _)][0].clamp(256 << 10, 256 << 20) & !0xfff
    }

    /// Puts the guest's soft limits in force while `action` replaces isasim with a host program.
    pub fn impose<T>(&self, host: &Host, action: impl FnOnce() -> T) -> T {
        let impose_one = |(&resource, guest): (&u32, &Limit)| {
            let [_, hard] = swap_host_limit(host, 0, resource, None).ok()?;
            // isasim still has to allocate on its way to `execve`, so the limits on memory are left out.
            let applies = resource != RLIMIT_AS as _ && resource != RLIMIT_DATA as _;
            Some((resource, swap_host_limit(host, 0, resource, applies.then_some([guest[0].min(hard), hard])).ok()?))
        };
        let former: Vec<_> = self.0.iter().filter_map(impose_one).collect();
        let result = action();
        for (resource, limit) in former {
            // Raising a soft limit back to where it was cannot fail.
            let _ = swap_host_limit(host, 0, resource, Some(limit));
        }
        result
    }
}

fn prlimit(p: &mut Process, [pid, resource, new, old]: [u64; 4], width: usize) -> Answer {
    let resource = p.abi.resources.to_generic(resource as i32).ok_or(Errno::EINVAL)? as u32;
    let infinity = if width == 4 { i32::MAX as u64 } else { u64::MAX };
    let widen =
        |record: Record| [0, width].map(|at| Some(record.get(at, width)).filter(|&n| n < infinity).unwrap_or(u64::MAX));
    let new = (new != 0).then(|| p.fetch(new, 2 * width)).transpose()?.map(widen);
    let is_own = pid == 0 || pid as i32 == p.identity.pid;
    let former = match (p.limits.0.get_mut(&resource).filter(|_| is_own), new) {
        (None, _) => swap_host_limit(&p.host, p.identity.to_host(pid as i32), resource, new)?,
        (Some(_), Some([soft, hard])) if soft > hard => return Err(Errno::EINVAL.into()),
        (Some(limit), Some([_, hard])) if hard > limit[1] && p.identity.uid != 0 => return Err(Errno::EPERM.into()),
        (Some(limit), _) => std::mem::replace(limit, new.unwrap_or(*limit)),
    };
    if old != 0 {
        let mut record = p.record(0);
        former.into_iter().for_each(|limit| record.push(width, limit.min(infinity)));
        p.store(old, &record)?;
    }
    Ok(0)
}

/// The number of `long`s in a `struct rusage`.
pub const USAGE_WORDS: usize = 18;

/// The host's form of a `struct rusage`. Under the virtual clock it holds only the time.
fn usage(p: &Process, who: i32) -> Result<Record, Errno> {
    let mut usage = Record::host(8 * USAGE_WORDS);
    host!(p, getrusage, who, &mut usage)?;
    if p.clock.is_virtual() {
        usage.bytes.fill(0);
    }
    let time = match who {
        libc::RUSAGE_THREAD => p.thread_cpu_time(p.threads.current_id()),
        libc::RUSAGE_SELF if p.clock.is_virtual() => Some(p.cpu_time()),
        _ => None,
    };
    if let Some(time) = time {
        usage.put_bytes(0, &Record::host_words(&[time / 1_000_000_000, time / 1000 % 1_000_000, 0, 0]).bytes);
    }
    Ok(usage)
}

impl Process {
    /// Says, once, why calls fail.
    pub(crate) fn warn_of_limit(&mut self, bound: Bound, text: &str) {
        if !self.warned.contains(&bound) {
            self.warned.push(bound);
            self.say(&format!("isasim: warning: {text}"));
        }
    }

    /// Stores the host's `struct rusage` at `address` in the guest's form.
    pub(crate) fn store_usage(&mut self, address: u64, usage: &Record) -> Result<(), Errno> {
        let words: Vec<_> = (0..USAGE_WORDS).map(|index| usage.word(index)).collect();
        self.store(address, &self.record(0).with_words(&words))
    }
}

fn times(p: &mut Process, [address, ..]: [u64; 6]) -> Answer {
    let ticks = |usage: Record| [0, 2].map(|at| usage.word(at) * 100 + usage.word(at + 1) / 10_000);
    let words = [ticks(usage(p, libc::RUSAGE_SELF)?), ticks(usage(p, libc::RUSAGE_CHILDREN)?)];
    if address != 0 {
        p.store(address, &p.record(0).with_words(words.as_flattened()))?;
    }
    Ok(p.now() / 10_000_000)
}
