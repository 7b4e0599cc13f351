//! The commonest micro-ops, without the evaluator's calls and copies. Anything else, and any fault, is left to it.

use isasim_core::op::{Address, Flow, Op};
use isasim_core::{Access, Endian, Lowered, Mem, Reg, Regs, SlotSet, Test, Transfer, sign_extend};

use crate::Memory;
use crate::observer::AccessLog;

/// Whether [`run`] can do an instruction.
pub(super) fn suits(lowered: &Lowered) -> bool {
    let is_quick = |op: &Op| {
        use Op::*;
        matches!(op, Move { .. } | Binary { .. } | AddScaled { .. } | Extract { .. } | Compare { .. })
            || matches!(op, Load { .. } | Store { .. })
    };
    let stores = lowered.ops.iter().filter(|op| op.may_store()).count();
    lowered.ops.iter().all(is_quick)
        && stores <= 1
        && lowered.is_restartable()
        && !matches!(lowered.flow, Flow::Trap(_))
}

#[inline(always)]
fn holds(regs: &Regs, test: Test) -> bool {
    test.cond.holds(test.narrow, regs.value(test.a), regs.value(test.b))
}

#[inline(always)]
fn locate(regs: &Regs, mem: Mem, address: Address) -> Option<u64> {
    let address = regs.value(address.base).wrapping_add_signed(address.offset);
    (!mem.aligned || address & u64::from(mem.size - 1) == 0).then_some(address)
}

/// Turns a value into its bytes in memory order, read as a little-endian number, or back.
#[inline(always)]
fn ordered(value: u64, mem: Mem, endian: Endian) -> u64 {
    if endian == Endian::Big { value.swap_bytes() >> (64 - mem.bits()) } else { value }
}

#[inline(always)]
fn load<const N: usize>(memory: &Memory, address: u64) -> Option<u64> {
    let mut bytes = [0; 8];
    memory.read(address, &mut bytes[..N]).ok().map(|()| u64::from_le_bytes(bytes))
}

#[inline(always)]
fn store<const N: usize>(memory: &mut Memory, address: u64, value: u64) -> Option<()> {
    memory.write(address, &value.to_le_bytes()[..N]).ok()
}

/// Runs the micro-ops of an instruction that [`suits`]. `None` means that it has to be run again, in the general way.
#[inline(always)]
pub(super) fn run(
    lowered: &Lowered,
    regs: &mut Regs,
    memory: &mut Memory,
    written: &mut SlotSet,
    log: &mut AccessLog,
) -> Option<()> {
    for op in &lowered.ops {
        let (dst, value) = match *op {
            Op::Move { dst, src } => (dst, regs.value(src)),
            Op::Binary { op, width, dst, a, b } => (dst, op.apply(width, regs.value(a), regs.value(b))),
            Op::AddScaled { dst, a, b, shift } => (dst, regs.value(a).wrapping_add(regs.value(b) << shift)),
            Op::Extract { dst, a, bits, signed } => (dst, bits.extract(regs.value(a), signed)),
            Op::Compare { dst, test } => (dst, holds(regs, test).into()),
            Op::Load { mem, endian, dst, address } => {
                let address = locate(regs, mem, address)?;
                let bytes = match mem.size {
                    8 => load::<8>(memory, address),
                    4 => load::<4>(memory, address),
                    2 => load::<2>(memory, address),
                    _ => load::<1>(memory, address),
                }?;
                log.record_word(Access::Read, address, bytes, mem.size.into());
                let value = ordered(bytes, mem, endian);
                (dst, if mem.signed { sign_extend(value, mem.bits()) as u64 } else { value })
            }
            Op::Store { mem, endian, src, address } => {
                let (address, bytes) = (locate(regs, mem, address)?, ordered(regs.value(src), mem, endian));
                match mem.size {
                    8 => store::<8>(memory, address, bytes),
                    4 => store::<4>(memory, address, bytes),
                    2 => store::<2>(memory, address, bytes),
                    _ => store::<1>(memory, address, bytes),
                }?;
                log.record_word(Access::Write, address, bytes, mem.size.into());
                continue;
            }
            _ => return None,
        };
        if dst != Reg::ZERO {
            regs[dst] = value;
            written.insert(dst);
        }
    }
    Some(())
}

/// What the instruction that has just been [`run`] decides, if it is a branch.
#[inline(always)]
pub(super) fn transfer(lowered: &Lowered, regs: &Regs) -> Option<Transfer> {
    let Flow::Jump { test, target, kind, delay } = lowered.flow else { return None };
    Some(Transfer { target: holds(regs, test).then(|| regs.value(target)), kind, delay })
}
