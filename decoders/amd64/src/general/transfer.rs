//! Moves, exchanges, conversions and the stack.

use iced_x86::{Instruction, Mnemonic, Register};
use isasim_core::{Access, BinOp, Builder, Cond, Mem, UnOp, Val, Width};

use crate::Lowering;
use crate::flags::{self, Source, Update, ZF, flag};
use crate::operands::{Address, Place, Size, is_memory, pair, slot};
use crate::registers::{RAX, RBP, RBX, RCX, RDX, RSP};

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use Mnemonic::*;
    Some(match mnemonic {
        Mov | Movzx | Movnti => copy,
        Movsx | Movsxd => copy_signed,
        Movbe => |b, i| {
            let (dst, src) = pair(b, i);
            swap_bytes(b, dst, src);
        },
        Bswap => swap_register,
        Lea => load_address,
        Xlatb => |b, i| {
            let entry = Place::of(b, i, 0).unsigned(b);
            Place::register(RAX, Size::Byte).write(b, entry);
        },
        Cmovo | Cmovno | Cmovb | Cmovae | Cmove | Cmovne | Cmovbe | Cmova => copy_if,
        Cmovs | Cmovns | Cmovp | Cmovnp | Cmovl | Cmovge | Cmovle | Cmovg => copy_if,
        Seto | Setno | Setb | Setae | Sete | Setne | Setbe | Seta => set_if,
        Sets | Setns | Setp | Setnp | Setl | Setge | Setle | Setg => set_if,
        Cbw => |b, _| widen(b, Size::Byte, Size::Word),
        Cwde => |b, _| widen(b, Size::Word, Size::Dword),
        Cdqe => |b, _| widen(b, Size::Dword, Size::Qword),
        Cwd => |b, _| spread_sign(b, Size::Word),
        Cdq => |b, _| spread_sign(b, Size::Dword),
        Cqo => |b, _| spread_sign(b, Size::Qword),
        Xchg => exchange,
        Cmpxchg => compare_and_exchange,
        Cmpxchg8b => |b, i| compare_and_exchange_pair(b, i, Size::Dword),
        Cmpxchg16b => |b, i| compare_and_exchange_pair(b, i, Size::Qword),
        Push => |b, i| {
            let value = selector(i.op0_register()).unwrap_or_else(|| Place::of(b, i, 0).low_bits(b));
            push(b, stack_size(i), value);
        },
        Pop => pop,
        Enter => enter,
        Leave => leave,
        _ => return None,
    })
}

/// What a segment register holds in a Linux process.
fn selector(register: Register) -> Option<Val> {
    register.is_segment_register().then_some(Val::Imm(match register {
        Register::CS => 0x33,
        Register::SS => 0x2b,
        _ => 0,
    }))
}

fn copy(b: &mut Builder, i: &Instruction) {
    let dst = Place::of(b, i, 0);
    let value = selector(i.op1_register()).unwrap_or_else(|| {
        let src = Place::of(b, i, 1);
        let truncates = is_memory(i, 0) || dst.size == src.size && dst.size != Size::Dword;
        if truncates { src.low_bits(b) } else { src.unsigned(b) }
    });
    dst.write(b, value);
}

fn copy_signed(b: &mut Builder, i: &Instruction) {
    let (dst, src) = pair(b, i);
    let value = src.signed(b);
    dst.write_low_bits(b, value);
}

fn swap_bytes(b: &mut Builder, dst: Place, src: Place) {
    let value = src.low_bits(b);
    let swapped = b.unary(UnOp::SwapBytes, dst.size.width(), value);
    let swapped = if dst.size == Size::Word { b.shr(swapped, 48) } else { swapped };
    dst.write(b, swapped);
}

fn swap_register(b: &mut Builder, i: &Instruction) {
    let (place, register) = (Place::of(b, i, 0), slot(i.op0_register()));
    if place.size == Size::Word {
        // Undefined in the manual; processors clear it.
        b.note(move |cx| cx.undefined(register, Size::Word.mask()));
        return place.write(b, Val::Imm(0));
    }
    swap_bytes(b, place, place);
}

fn load_address(b: &mut Builder, i: &Instruction) {
    let (dst, Address { base, offset }) = (Place::of(b, i, 0), Address::effective(b, i, Val::Imm(0)));
    let address = b.binary(BinOp::Add, dst.size.width(), base, offset);
    dst.write(b, address);
}

/// The source is read, and a doubleword zero-extended, whatever the condition.
fn copy_if(b: &mut Builder, i: &Instruction) {
    let (dst, src) = pair(b, i);
    let (old, new) = (dst.low_bits(b), src.low_bits(b));
    let test = flags::condition(b, i.condition_code());
    let value = b.select(test, new, old);
    dst.write_low_bits(b, value);
}

fn set_if(b: &mut Builder, i: &Instruction) {
    let test = flags::condition(b, i.condition_code());
    let value = b.compare(test);
    Place::of(b, i, 0).write(b, value);
}

fn widen(b: &mut Builder, from: Size, to: Size) {
    let value = Place::register(RAX, from).signed(b);
    Place::register(RAX, to).write_low_bits(b, value);
}

fn spread_sign(b: &mut Builder, size: Size) {
    let sign = b.extract_signed(RAX, size.bits() - 1, 1);
    Place::register(RDX, size).write_low_bits(b, sign);
}

fn exchange(b: &mut Builder, i: &Instruction) {
    // Only the first can be in memory.
    let (first, second) = pair(b, i);
    let (x, y) = (first.unsigned(b), second.unsigned(b));
    first.write(b, y);
    second.write(b, x);
}

fn compare_and_exchange(b: &mut Builder, i: &Instruction) {
    let (dst, src) = pair(b, i);
    let (size, accumulator) = (dst.size, Place::register(RAX, dst.size));
    let (old, expected, new) = (dst.signed(b), accumulator.signed(b), src.unsigned(b));
    let (equal, update) = (Cond::Eq.of(old, expected), Update::new(b, Source::Sub, size, &[expected, old]));
    if is_memory(i, 0) {
        // Memory is written either way.
        let value = b.select(equal, new, old);
        dst.write(b, value);
    } else {
        b.when(equal, |b| dst.write(b, new));
    }
    b.when(equal.negated(), |b| accumulator.write_low_bits(b, old));
    update.commit(b);
}

fn compare_and_exchange_pair(b: &mut Builder, i: &Instruction, half: Size) {
    let address = Address::of(b, i).value(b);
    if half == Size::Qword {
        b.check_alignment(Access::Write, address, 0, 16);
    }
    b.helper(move |cx| {
        let join =
            |high, low| u128::from(cx.get(high) & half.mask()) << half.bits() | u128::from(cx.get(low) & half.mask());
        let (address, expected, new, len) = (cx.get(address), join(RDX, RAX), join(RCX, RBX), 2 * half.bytes());
        let mut bytes = [0; 16];
        cx.bus().read(address, &mut bytes[..len])?;
        let old = u128::from_le_bytes(bytes);
        cx.bus().write(address, &if old == expected { new } else { old }.to_le_bytes()[..len])?;
        if old != expected {
            cx.set(RAX, old as u64 & half.mask());
            cx.set(RDX, (old >> half.bits()) as u64);
        }
        let status = flags::rflags(cx.regs()) & !ZF | flag(old == expected, ZF);
        flags::assign(cx, status);
        Ok(())
    });
}

/// The size of what a push or a pop moves.
pub fn stack_size(i: &Instruction) -> Size {
    Size::of_bytes(i.stack_pointer_increment().unsigned_abs() as usize)
}

pub fn move_stack(b: &mut Builder, by: i64) {
    let moved = b.add(RSP, by);
    b.set(RSP, moved);
}

pub fn push(b: &mut Builder, size: Size, value: Val) {
    let step = -(size.bytes() as i64);
    b.store(size.mem(), RSP, step, value);
    move_stack(b, step);
}

fn pop(b: &mut Builder, i: &Instruction) {
    let size = stack_size(i);
    let (value, step) = (b.load(size.mem(), RSP, 0), size.bytes() as i64);
    if is_memory(i, 0) {
        // The address is worked out with the stack pointer already moved.
        let moved = if i.memory_base().full_register() == Register::RSP { step } else { 0 };
        Place::memory(Address::displaced(b, i, moved.into()), size).write(b, value);
        move_stack(b, step);
    } else if i.op0_register().full_register() == Register::RSP {
        move_stack(b, step);
        Place::of(b, i, 0).write(b, value);
    } else {
        Place::of(b, i, 0).write(b, value);
        move_stack(b, step);
    }
}

fn enter(b: &mut Builder, i: &Instruction) {
    let size = if i.code() == iced_x86::Code::Enterw_imm16_imm8 { Size::Word } else { Size::Qword };
    let (step, level) = (size.bytes() as i64, i64::from(i.immediate8_2nd() % 32));
    let pushed = step * (level + 1);
    let bottom = -pushed - i64::from(i.immediate16());
    b.probe(Access::Write, RSP, -pushed, pushed as usize);
    b.probe(Access::Write, RSP, bottom, size.bytes());
    if level > 1 {
        b.probe(Access::Read, RBP, -step * (level - 1), (step * (level - 1)) as usize);
    }
    b.store(size.mem(), RSP, -step, RBP);
    let frame = b.binary(BinOp::Add, Width::W64, RSP, -step);
    for outer in 1..=level {
        let pointer = if outer < level { b.load(size.mem(), RBP, -step * outer) } else { frame };
        b.store(size.mem(), RSP, -step * (outer + 1), pointer);
    }
    Place::register(RBP, size).write(b, frame);
    move_stack(b, bottom);
}

fn leave(b: &mut Builder, i: &Instruction) {
    let size = if i.code() == iced_x86::Code::Leavew { Size::Word } else { Size::Qword };
    let saved = b.load(Mem::unsigned(size.bytes()), RBP, 0);
    let top = b.add(RBP, size.bytes());
    b.set(RSP, top);
    Place::register(RBP, size).write(b, saved);
}
