//! Going back restores the exact state, and going on from there repeats it.

use std::collections::BTreeMap;
use std::sync::Arc;

use isasim_engine::{PAGE_SIZE, Permissions, Region};
use isasim_linux::Options;
use isasim_sim::debug::{Debugger, Launch, Stop};
use isasim_sim::{Call, Target};
use isasim_tests::{build_go, full, ports};

/// All that a guest can see.
#[derive(PartialEq)]
struct State {
    instructions: u64,
    /// The thread whose turn it is comes first.
    registers: Vec<(i32, Vec<u8>)>,
    pending_branch: Option<u64>,
    regions: Vec<Region>,
    /// The writable pages that hold anything.
    pages: BTreeMap<u64, Vec<u8>>,
}

fn state(debugger: &Debugger) -> State {
    static ZEROS: [u8; PAGE_SIZE as usize] = [0; PAGE_SIZE as usize];
    let (process, memory) = (debugger.process(), &debugger.process().machine().memory);
    let bytes_of = |regs| {
        let each = debugger.cpu().registers().iter().filter(|register| !register.is_view).map(|register| {
            let mut bytes = vec![0; register.size()];
            register.read(regs, &mut bytes);
            bytes
        });
        each.collect::<Vec<_>>().concat()
    };
    let writable = memory.regions().filter(|region| region.permissions.contains(Permissions::WRITE));
    let pages = writable.flat_map(|region| region.range.clone().step_by(PAGE_SIZE as usize));
    let pages = pages.map(|page| (page, memory.slice(page, PAGE_SIZE).unwrap())).filter(|(_, bytes)| *bytes != ZEROS);
    State {
        instructions: process.instructions(),
        registers: process.thread_registers().map(|(thread, regs)| (thread, bytes_of(regs))).collect(),
        pending_branch: process.machine().pending_branch(),
        regions: memory.regions().cloned().collect(),
        pages: pages.map(|(page, bytes)| (page, bytes.to_vec())).collect(),
    }
}

fn launch(target: Target) -> Launch {
    let options = Options::new(|port, spec| isasim_decoders::cpu(port, spec).map_err(|error| error.to_string()));
    Launch::new(target, options, Arc::new(|| false))
}

#[test]
fn steps_and_as_many_back_restore_a_call() {
    let mut random = fastrand::Rng::with_seed(1);
    for port in ports() {
        let mut launch = launch(Target::Demo(port));
        let mut debugger = launch.open().unwrap();
        for _ in 0..2 {
            let arguments = ["seq:64".into(), format!("arg0+{}", random.u8(1..16)), random.u8(17..48).to_string()];
            launch
                .start_call(&mut debugger, &Call::new("memmove", arguments.map(|text| text.parse().unwrap())))
                .unwrap();
            let mut states = vec![state(&debugger)];
            while states.len() < 30 && debugger.step().unwrap().1 == Stop::Done {
                states.push(state(&debugger));
            }
            let start = debugger.time() - debugger.history().ticks;
            for _ in 0..10 {
                let wanted = random.u64(..states.len() as u64);
                match (start + wanted).checked_sub(debugger.time()) {
                    Some(ticks) => debugger.resume(ticks),
                    None => debugger.back(debugger.time() - start - wanted),
                }
                .unwrap();
                assert!(state(&debugger) == states[wanted as usize], "{port}, step {wanted}");
            }
        }
    }
}

#[test]
fn steps_and_as_many_back_restore_a_program_with_threads() {
    for (seed, port) in (1..).zip(ports()) {
        let (mut launch, mut random) =
            (launch(Target::File(build_go(port, "workloads"))), fastrand::Rng::with_seed(seed));
        launch.arguments = vec!["heap".into(), "100".into()];
        launch.environment = vec!["GOGC=20".into()];
        (launch.options.seed, launch.options.cpus, launch.options.quantum) =
            (seed, 4.try_into().unwrap(), 300.try_into().unwrap());
        let (mut debugger, mut states) = (launch.open().unwrap(), Vec::new());
        for round in 0..if full() { 40 } else { 4 } {
            states.push((debugger.time(), state(&debugger)));
            // By turns a long way at full speed, and a short way step by step.
            let ticks = if round % 2 == 0 { random.u64(500_000..3_000_000) } else { random.u64(1..1000) };
            if round % 2 == 0 {
                assert_eq!(debugger.resume(ticks).unwrap(), Stop::Done);
            } else {
                (0..ticks).for_each(|_| assert_eq!(debugger.step().unwrap().1, Stop::Done));
            }
            let reached = state(&debugger);
            assert_eq!(debugger.back(ticks).unwrap(), Stop::Done);
            assert!(state(&debugger) == states[round].1, "{port}: {ticks} back to {}", debugger.time());
            assert_eq!(debugger.resume(ticks).unwrap(), Stop::Done);
            assert!(state(&debugger) == reached, "{port}: {ticks} on again to {}", debugger.time());
        }
        assert!(debugger.process().statistics().thread_switches > 100, "{port}");
        for (time, expected) in states.iter().rev() {
            debugger.back(debugger.time() - time).unwrap();
            assert!(state(&debugger) == *expected, "{port}: back to {time}");
        }
    }
}
