//! Jumps, traps, the flags as a register, hints, and questions to the processor.

use iced_x86::{Code, ConditionCode, Instruction, Mnemonic, OpKind};
use isasim_core::{Access, BinOp, Builder, Cond, Illegal, JumpKind, Mem, Reg, Trap, Val, Width};

use super::transfer::{move_stack, push, stack_size};
use crate::flags::{self, AC, CONTROL, Chain, DF, TF};
use crate::operands::{Address, Place, Size};
use crate::registers::{FS_BASE, GS_BASE, R11, RAX, RBX, RCX, RDX, RSP};
use crate::{GENERAL_PROTECTION, Lowering, cpuid};

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use Mnemonic::*;
    Some(match mnemonic {
        Jo | Jno | Jb | Jae | Je | Jne | Jbe | Ja | Js | Jns | Jp | Jnp | Jl | Jge | Jle | Jg => |b, i| {
            let test = flags::condition(b, i.condition_code());
            b.branch(test, i.near_branch64());
        },
        Jmp => |b, i| {
            let target = target(b, i);
            b.jump(target, JumpKind::Plain);
        },
        Call => call,
        Ret => ret,
        Jrcxz => |b, i| b.branch(Cond::Eq.of(RCX, 0), i.near_branch64()),
        Jecxz => |b, i| b.branch(Cond::Eq.of32(RCX, 0), i.near_branch64()),
        Loop | Loope | Loopne => count_down,

        Syscall => system_call,
        Int3 => |b, _| b.trap(Trap::Breakpoint { code: 3 }),
        Int1 => |b, _| b.trap(Trap::Breakpoint { code: 1 }),
        Int => interrupt,
        Ud0 | Ud1 | Ud2 => |b, _| b.trap(Illegal::Invalid("it is defined to be invalid")),

        Clc => |b, _| change_carry(b, BinOp::AndNot),
        Stc => |b, _| change_carry(b, BinOp::Or),
        Cmc => |b, _| change_carry(b, BinOp::Xor),
        Cld => |b, _| change(b, CONTROL, BinOp::AndNot, DF),
        Std => |b, _| change(b, CONTROL, BinOp::Or, DF),
        Lahf => |b, _| {
            let all = flags::read(b);
            Place::high_byte(RAX).write(b, all);
        },
        Sahf => |b, _| {
            let (all, low) = (flags::read(b), b.shr(RAX, 8));
            let merged = b.insert(all, low, 0, 8);
            flags::set_bits(b, merged);
        },
        Pushf | Pushfq => |b, i| {
            let all = flags::read(b);
            push(b, stack_size(i), all);
        },
        Popf | Popfq => pop_flags,

        Nop | Reservednop | Pause | Lfence | Sfence | Mfence | Cldemote => |_, _| {},
        Prefetch | Prefetchw | Prefetchwt1 | Prefetchnta | Prefetcht0 | Prefetcht1 | Prefetcht2 => |_, _| {},
        // Control-flow enforcement is off, which makes these NOPs.
        Prefetchit0 | Prefetchit1 | Endbr32 | Endbr64 | Rdsspd | Rdsspq => |_, _| {},
        Clflush | Clflushopt => |b, i| {
            let Address { base, offset } = Address::of(b, i);
            b.probe(Access::Read, base, offset, 1);
        },

        Cpuid => identify,
        Rdtsc => |b, _| read_time(b),
        Rdtscp => |b, _| {
            read_time(b);
            b.set(RCX, 0);
            b.note(|cx| cx.undefined(RCX, u32::MAX.into()));
        },
        Rdfsbase => |b, i| Place::of(b, i, 0).write_low_bits(b, FS_BASE.into()),
        Rdgsbase => |b, i| Place::of(b, i, 0).write_low_bits(b, GS_BASE.into()),
        Wrfsbase => |b, i| write_base(b, i, FS_BASE),
        Wrgsbase => |b, i| write_base(b, i, GS_BASE),
        _ => return None,
    })
}

fn target(b: &mut Builder, i: &Instruction) -> Val {
    if i.op0_kind() == OpKind::NearBranch64 { i.near_branch64().into() } else { Place::of(b, i, 0).unsigned(b) }
}

fn call(b: &mut Builder, i: &Instruction) {
    let target = target(b, i);
    push(b, Size::Qword, i.next_ip().into());
    b.jump(target, JumpKind::Call);
}

fn ret(b: &mut Builder, i: &Instruction) {
    let target = b.load(Mem::U64, RSP, 0);
    move_stack(b, i.stack_pointer_increment().into());
    b.jump(target, JumpKind::Return);
}

fn count_down(b: &mut Builder, i: &Instruction) {
    let short = matches!(i.code(), Code::Loop_rel8_64_ECX | Code::Loope_rel8_64_ECX | Code::Loopne_rel8_64_ECX);
    let mut left = b.binary(BinOp::Sub, if short { Width::U32 } else { Width::W64 }, RCX, 1);
    b.set(RCX, left);
    if i.condition_code() != ConditionCode::None {
        let test = flags::condition(b, i.condition_code());
        left = b.select(test, left, 0);
    }
    b.branch(Cond::Ne.of(left, 0), i.near_branch64());
}

fn system_call(b: &mut Builder, i: &Instruction) {
    let all = flags::read(b);
    b.set(R11, all);
    b.set(RCX, i.next_ip());
    b.trap(Trap::Syscall);
}

/// Linux opens three gates to user code.
fn interrupt(b: &mut Builder, i: &Instruction) {
    b.trap(match i.immediate8() {
        3 => Trap::Breakpoint { code: 3 },
        4 => Trap::Architectural { name: "overflow trap", code: 4 },
        0x80 => Illegal::Invalid("isasim lacks the system calls of 32-bit programs").into(),
        _ => GENERAL_PROTECTION,
    });
}

fn change(b: &mut Builder, slot: Reg, op: BinOp, bit: u64) {
    let changed = b.binary(op, Width::W64, slot, bit);
    b.set(slot, changed);
}

fn change_carry(b: &mut Builder, op: BinOp) {
    let carry = flags::split(b, Chain::Carry);
    change(b, carry, op, 1);
}

fn pop_flags(b: &mut Builder, i: &Instruction) {
    let size = stack_size(i);
    let value = b.load(size.mem(), RSP, 0);
    b.note(move |cx| {
        if cx.get(value) & (TF | AC) != 0 {
            cx.unpredictable("isasim has neither the single-step trap nor the alignment check");
        }
    });
    b.trap_if(Cond::AnyBits.of(value, TF | AC), Illegal::Unimplemented);
    let merged = b.insert(CONTROL, value, 0, size.bits());
    flags::write(b, merged);
    move_stack(b, size.bytes() as i64);
}

fn identify(b: &mut Builder, _: &Instruction) {
    b.helper(|cx| {
        let answer = cpuid::leaf(cx.cpu(), cx.get(RAX) as u32, cx.get(RCX) as u32);
        for (register, value) in [RAX, RBX, RCX, RDX].into_iter().zip(answer) {
            cx.set(register, value.into());
            cx.undefined(register, u32::MAX.into());
        }
        Ok(())
    });
}

fn read_time(b: &mut Builder) {
    b.helper(|cx| {
        for (register, shift) in [(RAX, 0), (RDX, 32)] {
            cx.set(register, Width::U32.extend(cx.ticks() >> shift));
            cx.undefined(register, u32::MAX.into());
        }
        Ok(())
    });
}

fn write_base(b: &mut Builder, i: &Instruction, base: Reg) {
    let address = Place::of(b, i, 0).unsigned(b);
    let canonical = b.extract_signed(address, 0, 48);
    b.trap_if(Cond::Ne.of(address, canonical), GENERAL_PROTECTION);
    b.set(base, address);
}
