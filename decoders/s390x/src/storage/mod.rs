//! The instructions whose operands are fields or strings of bytes in storage.

pub mod decimal;
pub mod execute;
pub mod fields;
pub mod long;
pub mod strings;
pub mod translate;
pub mod unicode;
pub mod zoned;

use isasim_core::{Builder, Context, Fields, Mem, Reg, Trap};

use crate::operands::{Address, pair};
use crate::registers::r;

/// How many bytes an instruction that may end with condition code 3 handles before it does.
pub const CPU_DETERMINED: u64 = 4096;

/// An operand of an instruction of the SS format.
#[derive(Clone, Copy)]
pub struct Field {
    pub address: u64,
    pub len: usize,
}

impl Field {
    /// The address of a byte.
    fn at(self, index: usize) -> u64 {
        self.address.wrapping_add(index as u64)
    }

    fn read<'a>(self, cx: &mut Context<'_>, buffer: &'a mut [u8]) -> Result<&'a mut [u8], Trap> {
        cx.bus().read(self.address, &mut buffer[..self.len])?;
        Ok(&mut buffer[..self.len])
    }

    fn write(self, cx: &mut Context<'_>, bytes: &[u8]) -> Result<(), Trap> {
        Ok(cx.bus().write(self.address, bytes)?)
    }

    /// Where in this field an address lies.
    fn index_of(self, address: u64) -> Option<usize> {
        Some(address.wrapping_sub(self.address) as usize).filter(|index| *index < self.len)
    }
}

/// The meaning of an instruction of the SS format.
type FieldOperation = fn(&mut Context<'_>, Field, Field) -> Result<(), Trap>;

/// A format with one length gives it to both operands.
fn on_fields(b: &mut Builder, i: Fields, operation: FieldOperation) {
    let (first, second) = (Address::first(i), Address::second(b, i));
    let (l1, l2) = (i.get("l1"), i.get("l2"));
    let [len1, len2] = [l1.or(l2), l2.or(l1)].map(|code| code.unwrap_or(0) as usize + 1);
    b.helper(move |cx| {
        operation(cx, Field { address: first.get(cx), len: len1 }, Field { address: second.get(cx), len: len2 })
    });
}

/// An operand whose address and length are in a register pair, which follows the instruction's progress. So a fault
/// keeps what was done, and the instruction can be resumed.
#[derive(Clone, Copy)]
pub struct Stream {
    address: Reg,
    len: Reg,
    /// The bits of its register that the length has.
    len_mask: u64,
}

impl Stream {
    pub fn new(b: &mut Builder, i: Fields, name: &str) -> Self {
        Self::at(pair(b, i, name).0.index())
    }

    /// The operand in the pair that starts with an even register.
    pub fn at(even: usize) -> Self {
        Self { address: r(even), len: r(even + 1), len_mask: u64::MAX }
    }

    pub fn set_address(self, cx: &mut Context<'_>, address: u64) {
        cx.set(self.address, address);
    }

    pub fn address(self, cx: &Context<'_>) -> u64 {
        cx.get(self.address)
    }

    pub fn len(self, cx: &Context<'_>) -> u64 {
        cx.get(self.len) & self.len_mask
    }

    pub fn advance(self, cx: &mut Context<'_>, bytes: u64) {
        Self::advance_all(cx, [(self, bytes)]);
    }

    /// Advances operands that may be in the same registers.
    fn advance_all<const N: usize>(cx: &mut Context<'_>, steps: [(Self, u64); N]) {
        let after =
            steps.map(|(it, bytes)| (it, it.address(cx).wrapping_add(bytes), cx.get(it.len).wrapping_sub(bytes)));
        for (stream, address, len) in after {
            cx.set(stream.address, address);
            cx.set(stream.len, len);
        }
    }

    /// The character that lies `offset` bytes on.
    fn peek(self, cx: &mut Context<'_>, offset: u64, mem: Mem) -> Result<u64, Trap> {
        Ok(cx.load(mem, self.address(cx).wrapping_add(offset))?)
    }
}

/// Adds to an address in a register.
fn step(cx: &mut Context<'_>, reg: Reg, bytes: u64) {
    cx.set(reg, cx.get(reg).wrapping_add(bytes));
}
