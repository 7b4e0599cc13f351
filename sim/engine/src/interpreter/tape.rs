//! Handlers that put items on the tape.

use isasim_core::op::{Address, Partial, Side};
use isasim_core::{Endian, Val};

use super::cell::{Cell, Handler, Word, handler, specialise};
use super::translate::Translator;
use crate::tape::Item;

fn push_addressed(t: &mut Translator, handler: Handler, Address { base, offset }: Address, len: u8, aux: u32) {
    let (a, imm, aux) = (t.slot(base), Word { number: offset as u64 }, Word { number: aux.into() });
    t.push(Cell { a, imm, aux, ..Cell::new(handler) }.with_count(len.into()));
}

pub(super) fn item(t: &mut Translator, item: Item) {
    match item {
        Item::Word(value, mask) => {
            let handler = specialise!(IMM: bool = matches!(value, Val::Imm(_)) =>
                handler!(|s| s.with_reel(|s, reel, _, _| reel.words.push(s.b_or_imm(IMM) & s.aux()))));
            let cell = t.two_operands(handler, Val::Imm(0), value);
            t.push(Cell { aux: Word { number: mask }, ..cell });
        }
        Item::Computed(register) => {
            let handler = handler!(|s| s.with_reel(|s, reel, regs, _| reel.words.push(s.register().get(regs))));
            t.push(Cell { imm: Word { register }, ..Cell::new(handler) });
        }
        Item::Address(address, len) => {
            let handler =
                handler!(|s| s.with_reel(|s, reel, _, _| reel.push_address(s.a().wrapping_add(s.imm()), s.count())));
            push_addressed(t, handler, address, len, 0);
        }
        Item::Partial(address, partial, plan) => {
            let handler = specialise!(SIDE: Side = partial.side, [Side::Left, Side::Right] =>
            specialise!(ENDIAN: Endian = partial.endian, [Endian::Little, Endian::Big] =>
                handler!(|s| s.with_reel(|s, reel, _, _| {
                    let partial = Partial { size: s.count() as u8, side: SIDE, endian: ENDIAN };
                    let (first, len) = partial.extent(s.a().wrapping_add(s.imm()));
                    reel.words.push(s.aux() + len as u64 - 1);
                    reel.push_address(first, len);
                }))));
            push_addressed(t, handler, address, partial.size, plan);
        }
        Item::Data => {
            let handler = specialise!(ENDIAN: Endian = t.cpu.port().endian(), [Endian::Little, Endian::Big] =>
                handler!(|s| s.with_reel(|_, reel, _, memory| reel.push_data(memory, ENDIAN))));
            t.push(Cell::new(handler));
        }
    }
}
