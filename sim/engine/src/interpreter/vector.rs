//! Handlers for operations on 128 bits.

use isasim_core::lanes::{Kernel, Lane, V128};
use isasim_core::{Val, Vector};

use super::cell::{Cell, Slot, Word, handler, specialise};
use super::translate::Translator;

pub(super) fn copy(t: &mut Translator, dst: Vector, src: Vector) {
    let handler = handler!(|s| {
        s.put_vector(s.cell().d, s.get_vector(s.cell().a));
        s.next()
    });
    t.push(Cell { d: Slot::of(dst.low()), a: Slot::of(src.low()), ..Cell::new(handler) });
}

pub(super) fn splat(t: &mut Translator, lane: Lane, dst: Vector, src: Val) {
    let handler = specialise!(LANE: Lane = lane, [Lane::B, Lane::H, Lane::W, Lane::D, Lane::Q] =>
    specialise!(IMM: bool = matches!(src, Val::Imm(_)) => handler!(|s| {
        s.put_vector(s.cell().d, V128::splat(LANE, s.b_or_imm(IMM)));
        s.next()
    })));
    let cell = t.two_operands(handler, Val::Imm(0), src);
    t.push(Cell { d: Slot::of(dst.low()), ..cell });
}

pub(super) fn lanes(t: &mut Translator, kernel: Kernel, dst: Vector, args: [Vector; 3]) {
    let handler = handler!(|s| {
        s.run_kernel();
        s.next()
    });
    let [a, b, c] = args.map(|arg| Slot::of(arg.low()));
    t.push(Cell { d: Slot::of(dst.low()), a, b, c, imm: Word { kernel }, ..Cell::new(handler) });
}
