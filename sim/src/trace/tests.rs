//! Replaying a trace's effects onto the starting state gives the final state.

use std::path::Path;

use isasim_core::{Register, Regs};
use isasim_traces::{Place, Reader};

use crate::{Argument, Call, Guest, Settings, Target, TraceFilter};

fn random_call(rng: &mut fastrand::Rng, symbol: &str) -> Call {
    let len = rng.usize(..200);
    let content: Vec<_> = (0..256).map(|_| rng.u8(..)).collect();
    let offset = rng.usize(..32);
    let second = match symbol {
        "memset" => Argument::Integer(rng.i128(0..256), None),
        "memmove" => Argument::Within { argument: 0, offset: rng.i64(0..32) },
        _ => {
            let mut bytes = content.clone();
            bytes[rng.usize(..256)] ^= 1;
            Argument::Placed { bytes, offset }
        }
    };
    Call::new(symbol, [Argument::Placed { bytes: content, offset }, second, Argument::Integer(len as i128, None)])
}

fn value(register: &Register, regs: &Regs) -> Vec<u8> {
    let mut bytes = vec![0; register.size()];
    register.read(regs, &mut bytes);
    bytes
}

fn replay(guest: &mut Guest, call: &Call, path: &Path) {
    // A call that may take no instructions leaves the registers as they are at its entry.
    guest.settings.max_instructions = 0;
    guest.call(call).unwrap_err();
    let (cpu, mut regs) = (guest.machine().cpu(), guest.machine().regs.clone());
    guest.settings = Settings::default();
    guest.start_trace(path, TraceFilter::default()).unwrap();
    let returned = guest.call(call).unwrap();
    assert_eq!(guest.finish_trace().unwrap(), returned.instructions);

    let mut buffers = returned.buffers.clone();
    for (index, buffer) in &mut buffers {
        let Argument::Placed { bytes, .. } = &call.arguments[*index] else { unreachable!() };
        buffer.clone_from(bytes);
    }
    let (mut reader, mut count) = (Reader::open(path).unwrap(), 0);
    while let Some(record) = reader.read().unwrap() {
        assert_eq!(record.number, count);
        count += 1;
        for effect in record.effects.iter() {
            if let Place::Register(name) = effect.place {
                let (register, mut bytes) = (cpu.register(name).unwrap(), effect.bytes.to_vec());
                bytes.resize(register.size(), 0);
                register.write(&mut regs, &bytes);
                continue;
            }
            for (index, buffer) in &mut buffers {
                for (address, &byte) in (effect.address..).zip(effect.bytes) {
                    match buffer.get_mut(address.wrapping_sub(returned.addresses[index]) as usize) {
                        Some(held) if *effect.place == Place::Write => *held = byte,
                        Some(held) => assert_eq!(*held, byte, "{cpu:?} {record:?}"),
                        None => {}
                    }
                }
            }
        }
    }
    assert!(reader.cut().is_none());
    assert_eq!((count, buffers), (returned.instructions, returned.buffers), "{cpu:?} {call:?}");
    regs.pc = guest.landing;
    for register in cpu.registers() {
        assert_eq!(value(register, &regs), value(register, &guest.machine().regs), "{cpu:?} {}", register.name);
    }
}

#[test]
fn replaying_a_trace_gives_the_final_state() {
    let (dir, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    for port in isasim_decoders::ports() {
        let mut guest = Guest::load(&Target::Demo(port), &Settings::default()).unwrap();
        for symbol in ["memmove", "memset", "memcmp"] {
            for name in ["t.trace", "t.jsonl"].repeat(4) {
                replay(&mut guest, &random_call(&mut rng, symbol), &dir.path().join(name));
            }
        }
    }
}
