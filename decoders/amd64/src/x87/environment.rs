//! The instructions that move the x87's control words and whole state.

use iced_x86::Mnemonic;
use isasim_core::Endian;

use super::unit::{Done, EXCEPTIONS, F80, INITIAL_CONTROL, STACK_FAULT, Unit, control_word, status_word};
use crate::operands::is_memory;
use crate::registers::RAX;

const REGISTER_SIZE: usize = 10;
const STACK_SIZE: usize = 8 * REGISTER_SIZE;
const EMPTY: u64 = 3;

impl Unit<'_, '_> {
    pub fn load_control(&mut self) -> Done {
        self.control = control_word(self.read()? as u64);
        Ok(())
    }

    pub fn store_control(&mut self) -> Done {
        self.write(self.control.into())
    }

    pub fn store_status(&mut self) -> Done {
        let status = status_word(self.status, self.control);
        if is_memory(&self.i, 0) {
            return self.write(status.into());
        }
        self.cx.set(RAX, self.cx.get(RAX) & !0xffff | status);
        Ok(())
    }

    pub fn clear_exceptions(&mut self) -> Done {
        self.status &= !(EXCEPTIONS | STACK_FAULT);
        Ok(())
    }

    pub fn initialise(&mut self) -> Done {
        self.set_top(0);
        (self.control, self.status, self.tags) = (INITIAL_CONTROL, 0, 0);
        Ok(())
    }

    /// The length of the environment, which has seven fields of the operand size. The stack may follow it.
    fn environment_size(&self) -> usize {
        self.i.memory_size().size() % STACK_SIZE
    }

    /// Two bits for each physical register: valid, zero, special or empty.
    fn tag_word(&self) -> u64 {
        let tag = |n: usize| match self.stack[n] {
            _ if self.is_empty(n) => EMPTY,
            x if F80.is_normal(x) => 0,
            x if F80.is_zero(x) => 1,
            _ => 2,
        };
        (0..8).map(|n| tag(n) << (2 * self.tag(n).trailing_zeros())).sum()
    }

    pub fn store_environment(&mut self) -> Done {
        // Reserved halves are stored as ones. The last instruction's opcode and addresses are not kept.
        const RESERVED: u64 = 0xffff_0000;
        let words = [self.control, status_word(self.status, self.control), self.tag_word()].map(|word| word | RESERVED);
        let fields = words.into_iter().chain([0, 0, 0, RESERVED]);
        let mut image: Vec<_> =
            fields.flat_map(|field| field.to_le_bytes().into_iter().take(self.environment_size() / 7)).collect();
        if self.i.mnemonic() == Mnemonic::Fnsave {
            image.extend(self.stack.iter().flat_map(|x| x.to_le_bytes().into_iter().take(REGISTER_SIZE)));
            self.initialise()?;
        }
        self.control |= EXCEPTIONS;
        Ok(self.cx.bus().write(self.address, &image)?)
    }

    pub fn load_environment(&mut self) -> Done {
        let mut image = vec![0; self.i.memory_size().size()];
        self.cx.bus().read(self.address, &mut image)?;
        let (environment, stack) = image.split_at(self.environment_size());
        let [control, status, tags] =
            [0, 1, 2].map(|n| Endian::Little.read(&environment[n * environment.len() / 7..][..2]));
        self.set_status(status);
        self.control = control_word(control);
        for (n, bytes) in stack.chunks(REGISTER_SIZE).enumerate() {
            self.set(n, bytes.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte)));
        }
        self.tags = (0..8).map(|n| u8::from(tags >> (2 * n) & 3 != EMPTY) << n).sum();
        Ok(())
    }
}
