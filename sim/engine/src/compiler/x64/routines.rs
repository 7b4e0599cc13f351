//! The code that all regions share.

use std::mem::offset_of;

use iced_x86::Code::*;
use isasim_core::Regs;

use super::asm::*;
use super::held::{FIRST_HELD, HELD};
use super::{FUEL, PINNED, SLOT_BIAS, SLOTS, WINDOW};
use crate::compiler::arena::{Data, JUMPS};
use crate::compiler::runtime::hand_over;
use crate::memory::{PAGES, Page};
use crate::{ADDRESS_LIMIT, PAGE_SIZE};

/// How much of the host's stack predicted guest calls may take, at 16 bytes each.
const CALL_STACK: i32 = 32 << 10;
const CALLEE_SAVED: [Gpr; 6] = [Gpr(3), RBP, Gpr(12), Gpr(13), Gpr(14), Gpr(15)];

/// Host addresses.
pub(in crate::compiler) struct Routines {
    pub enter: u64,
    /// Returns to the dispatcher, for the guest address in `rax`.
    pub leave: u64,
    /// Forgets the predicted calls, and goes on at the guest address in `rax`.
    pub(super) unwind: u64,
    /// Called with a handover's number in `rax`. It returns only if generated code can go on.
    pub(super) hand_over: u64,
    pub(super) hand_over_keeping_vectors: u64,
    /// Called with the first and last address of an access in `rcx` and `rdx`; "equal" if it is allowed.
    pub(super) check_read: u64,
    pub(super) check_write: u64,
    /// For 2, 4 and 8 bytes, the bits that an aligned address within the window has clear.
    pub(super) stray_bits: u64,
    pub(super) stack_limit: u64,
    jumps: u64,
}

impl Routines {
    pub fn generate(origin: u64, data: u64) -> (Self, Vec<u8>) {
        let field = |offset: usize| absolute(data + offset as u64);
        let stack_base = field(offset_of!(Data, stack_base));
        let a = &mut Assembler::new(origin);
        let stray_bits = a.here();
        [1, 3, 7].into_iter().for_each(|low: u64| a.bytes(&(ADDRESS_LIMIT.wrapping_neg() | low).to_le_bytes()));

        let leave = a.here();
        a.store(SLOTS.at(offset_of!(Regs, pc) as i32 - SLOT_BIAS), RAX);
        let finish = a.label_at(a.here());
        a.load(RAX, FUEL.q());
        a.load(RSP, stack_base);
        a.pop(RCX);
        CALLEE_SAVED.into_iter().rev().for_each(|gpr| a.pop(gpr));
        a.emit(Retnq, &[]);

        let (check_read, check_write) =
            (check(a, Page::READ, Page::READ), check(a, Page::WRITE | Page::CODE, Page::WRITE));
        let hand_over = hand_over_routine(a, data, finish);
        let hand_over_keeping_vectors = keeping_vectors(a, hand_over);
        let (jumps, stack_limit) = (data + offset_of!(Data, jumps) as u64, data + offset_of!(Data, stack_limit) as u64);
        let mut routines = Self {
            enter: 0,
            leave,
            unwind: a.here(),
            hand_over,
            hand_over_keeping_vectors,
            check_read,
            check_write,
            stray_bits,
            stack_limit,
            jumps,
        };

        // The bottom frame predicts a return that, if it ever comes, leads back here.
        let bottom_frame = |a: &mut Assembler| {
            a.emit(Pushq_imm8, &[Imm(-1)]);
            a.lea(RDX, absolute(routines.unwind));
            a.push(RDX);
        };
        a.load(RSP, stack_base);
        bottom_frame(a);
        routines.look_up(a);
        a.emit(Jmp_rm64, &[RCX.q()]);

        let enter = a.here();
        CALLEE_SAVED.into_iter().for_each(|gpr| a.push(gpr));
        // Keeps the stack aligned for calls.
        a.push(RCX);
        a.store(stack_base, RSP);
        a.lea(RAX, RSP.at(-CALL_STACK));
        a.store(absolute(stack_limit), RAX);
        a.lea(SLOTS, RDI.at(SLOT_BIAS));
        a.load(WINDOW, RSI.q());
        a.load(FUEL, RDX.q());
        a.load(RAX, RDI.at(offset_of!(Regs, pc) as i32));
        bottom_frame(a);
        a.emit(Jmp_rm64, &[RCX.q()]);
        routines.enter = enter;
        (routines, std::mem::replace(a, Assembler::new(0)).finish())
    }

    /// Puts the code for the guest address in `rax` in `rcx`, or leaves.
    pub(super) fn look_up(&self, a: &mut Assembler) {
        a.emit(Mov_r32_rm32, &[RCX.d(), RAX.d()]);
        a.emit(And_rm32_imm32, &[RCX.d(), Imm((JUMPS as i32 - 1) << 2)]);
        a.lea(RDX, absolute(self.jumps));
        a.emit(Cmp_r64_rm64, &[RAX.q(), RDX.indexed(RCX, 2, 0)]);
        let leave = a.label_at(self.leave);
        a.jump_if(Cc::EQUAL.negated(), leave);
        a.load(RCX, RDX.indexed(RCX, 2, 8));
    }
}

/// Tests that the flags under `mask` are `wanted` on both pages.
fn check(a: &mut Assembler, mask: Page, wanted: Page) -> u64 {
    let (start, done) = (a.here(), a.label());
    for address in [RCX, RDX] {
        a.emit(Shr_rm64_imm8, &[address.q(), Imm(PAGE_SIZE.trailing_zeros() as i32)]);
        a.emit(Test_rm64_imm32, &[address.q(), Imm(-(PAGES as i32))]);
        a.jump_if(Cc::EQUAL.negated(), done);
        a.emit(Movzx_r32_rm8, &[address.d(), WINDOW.indexed(address, 0, -(PAGES as i32))]);
        a.emit(And_rm32_imm8, &[address.d(), Imm(mask.bits().into())]);
        a.emit(Cmp_rm32_imm8, &[address.d(), Imm(wanted.bits().into())]);
        a.jump_if(Cc::EQUAL.negated(), done);
    }
    a.bind(done);
    a.emit(Retnq, &[]);
    start
}

fn hand_over_routine(a: &mut Assembler, data: u64, finish: Label) -> u64 {
    let (start, field) = (a.here(), |offset: usize| absolute(data + offset as u64));
    let saved =
        || PINNED.into_iter().zip((offset_of!(Data, pins)..).step_by(8)).chain([(FUEL, offset_of!(Data, fuel))]);
    saved().for_each(|(gpr, offset)| a.store(field(offset), gpr));
    a.load(RDI, field(offset_of!(Data, runtime)));
    a.load(RSI, RAX.q());
    a.push(RCX);
    a.constant(RAX, hand_over as *const () as u64);
    a.emit(Call_rm64, &[RAX.q()]);
    a.pop(RCX);
    saved().for_each(|(gpr, offset)| a.load(gpr, field(offset)));
    a.emit(Test_rm8_r8, &[RAX.sized(1), RAX.sized(1)]);
    a.jump_if(Cc::EQUAL, finish);
    a.emit(Retnq, &[]);
    start
}

/// Calls `routine`, and preserves the vector registers that hold slots.
fn keeping_vectors(a: &mut Assembler, routine: u64) -> u64 {
    // With the return address, the frame is a multiple of 16 bytes.
    let (start, frame) = (a.here(), 16 * HELD as i32 + 8);
    let saved = || (0..HELD).map(|index| (xmm(FIRST_HELD + index as u32), RSP.at(16 * index as i32)));
    a.lea(RSP, RSP.at(-frame));
    saved().for_each(|(register, place)| a.emit(VEX_Vmovdqu_xmmm128_xmm, &[place, register]));
    a.call(routine);
    saved().for_each(|(register, place)| a.emit(VEX_Vmovdqu_xmm_xmmm128, &[register, place]));
    a.lea(RSP, RSP.at(frame));
    a.emit(Retnq, &[]);
    start
}
