//! Measures runs of programs.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

/// One run of a program. Times are in seconds.
pub struct Sample {
    pub wall: f64,
    pub cpu: f64,
    pub resident_mib: f64,
    pub output: String,
}

#[allow(unsafe_code, clippy::zombie_processes, reason = "only wait4 tells what a child used")]
pub fn sample(command: &mut Command) -> Sample {
    let (start, mut output, mut status) = (Instant::now(), String::new(), 0);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    child.stdout.take().expect("it is piped").read_to_string(&mut output).expect("the guests print text");
    // SAFETY: zeros are a `rusage`, and both pointers are to live values.
    let usage = unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        libc::wait4(child.id() as i32, &raw mut status, 0, &raw mut usage);
        usage
    };
    assert_eq!(status, 0, "{command:?} failed:\n{output}");
    let cpu = [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum();
    Sample { wall: start.elapsed().as_secs_f64(), cpu, resident_mib: usage.ru_maxrss as f64 / 1024.0, output }
}

/// The quickest run of each command. They take turns.
pub fn quickest(commands: &mut [Command], runs: u32) -> Vec<Sample> {
    let mut best: Vec<_> = commands.iter_mut().map(sample).collect();
    for _ in 1..runs {
        for (best, next) in best.iter_mut().zip(commands.iter_mut().map(sample)) {
            if next.wall < best.wall {
                *best = next;
            }
        }
    }
    best
}
