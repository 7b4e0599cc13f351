//! Where a function has put its caller's registers, at one of its instructions.

use isasim_core::Register;

use super::{Cursor, Program};

/// Where a value of the caller's is. Offsets are from the frame's base.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Memory(i64),
    /// The value is that address itself.
    Address(i64),
    Register(&'static Register),
    /// Still in the link register, which only a frame that has made no call can say.
    Link,
    Lost,
}

pub(super) struct Rule {
    /// The frame's base is this register plus this offset.
    pub base: (&'static Register, i64),
    pub return_address: Place,
    pub stack_pointer: Place,
    pub saved: Vec<(&'static Register, Place)>,
}

impl Rule {
    pub fn step(&self, program: Program<'_>, cursor: &mut Cursor) -> Option<()> {
        let base = self.base.0.get(&cursor.regs).wrapping_add_signed(self.base.1);
        let value = |place| match place {
            Place::Memory(offset) => program.word(base.wrapping_add_signed(offset)),
            Place::Address(offset) => Some(base.wrapping_add_signed(offset)),
            Place::Register(register) => Some(register.get(&cursor.regs)),
            Place::Link => cursor.link(program),
            Place::Lost => None,
        };
        let (pc, sp) = (value(self.return_address)?, value(self.stack_pointer)?);
        let saved: Vec<_> =
            self.saved.iter().filter_map(|&(register, place)| Some((register, value(place)?))).collect();
        for (register, value) in saved {
            register.set(&mut cursor.regs, value);
        }
        cursor.return_to(program, pc, sp);
        Some(())
    }
}
