//! Puts a call's scalars in registers and on the stack, and takes its results back.

use isasim_core::{Endian, MemoryFault, NarrowIntegers, Register, SingleLayout, sign_extend};
use isasim_engine::Machine;

use crate::convention::Location;
use crate::{Type, Value};

/// A register that the port's ABI names.
pub(crate) fn register(machine: &Machine, name: &str) -> Option<&'static Register> {
    machine.cpu().register(name)
}

pub(crate) fn get(machine: &Machine, name: &str) -> u64 {
    register(machine, name).map_or(0, |register| register.get(&machine.regs))
}

/// A CPU without the register, such as one with no floating point, cannot read it either.
pub(crate) fn set(machine: &mut Machine, name: &str, value: u64) {
    if let Some(register) = register(machine, name) {
        register.set(&mut machine.regs, value);
    }
}

pub(crate) fn read(machine: &Machine, address: u64, size: usize) -> Result<u64, MemoryFault> {
    Ok(machine.cpu().port().endian().read(machine.memory.slice(address, size as u64)?))
}

pub(crate) fn write(machine: &mut Machine, address: u64, size: usize, value: u64) -> Result<(), MemoryFault> {
    let endian = machine.cpu().port().endian();
    machine.memory.slice_mut(address, size as u64).map(|bytes| endian.write(bytes, value))
}

/// How far up the halves of a pair lie, in the pair's order.
fn pair_shifts(machine: &Machine) -> [u32; 2] {
    if machine.cpu().port().endian() == Endian::Big { [32, 0] } else { [0, 32] }
}

/// `stack` is the stack pointer at entry.
pub(crate) fn put(machine: &mut Machine, stack: u64, location: Location, value: Value) -> Result<(), MemoryFault> {
    let (abi, bits) = (machine.cpu().abi(), value.bits());
    let keeps_sign = abi.c.narrow == NarrowIntegers::SignExtended32 && value.ty() == Type::U32;
    let widened = if keeps_sign { sign_extend(bits, 32) as u64 } else { bits };
    match location {
        Location::Integer(name) => set(machine, name, widened),
        Location::Float(name) if value.ty() == Type::F32 => {
            let held = match abi.single {
                SingleLayout::Low => bits,
                SingleLayout::NanBoxed => bits | u64::MAX << 32,
                SingleLayout::High => bits << 32,
                SingleLayout::Double => f64::from(f32::from_bits(bits as u32)).to_bits(),
            };
            set(machine, name, held);
        }
        Location::Float(name) => set(machine, name, bits),
        Location::Pair(names) => {
            names.into_iter().zip(pair_shifts(machine)).for_each(|(name, shift)| set(machine, name, bits >> shift))
        }
        Location::Stack { offset, size } => write(machine, stack + offset, size, widened)?,
    }
    Ok(())
}

pub(crate) fn take(machine: &Machine, stack: u64, location: Location, ty: Type) -> Result<Value, MemoryFault> {
    let bits = match location {
        Location::Float(name) if ty == Type::F32 => match machine.cpu().abi().single {
            SingleLayout::Low | SingleLayout::NanBoxed => get(machine, name),
            SingleLayout::High => get(machine, name) >> 32,
            SingleLayout::Double => (f64::from_bits(get(machine, name)) as f32).to_bits().into(),
        },
        Location::Integer(name) | Location::Float(name) => get(machine, name),
        Location::Pair(names) => {
            names.into_iter().zip(pair_shifts(machine)).map(|(name, shift)| get(machine, name) << shift).sum()
        }
        Location::Stack { offset, size } => read(machine, stack.wrapping_add(offset), size)?,
    };
    Ok(Value::new(ty, bits, machine.cpu().port()))
}
