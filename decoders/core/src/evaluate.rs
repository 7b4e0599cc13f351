//! The plain meaning of micro-ops, which every faster engine must match.

use isasim_lanes::V128;

use crate::op::{Address, Flow, Op};
use crate::{Cond, Context, Delay, Endian, Illegal, JumpKind, Lowered, MemoryFault, Test, Trap};

/// What a branch decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// Where it goes, if it is taken.
    pub target: Option<u64>,
    pub kind: JumpKind,
    pub delay: Delay,
}

impl Context<'_> {
    /// Runs one instruction, and leaves the program counter to the caller.
    pub fn execute(&mut self, lowered: &Lowered) -> Result<Option<Transfer>, Trap> {
        let mut skipping = 0;
        for op in &lowered.ops {
            match op {
                Op::If(test) if skipping > 0 || !self.holds(*test) => skipping += 1,
                Op::EndIf if skipping > 0 => skipping -= 1,
                _ if skipping > 0 => {}
                _ => self.evaluate(op)?,
            }
        }
        match lowered.flow {
            Flow::Next => Ok(None),
            Flow::Jump { test, target, kind, delay } => {
                Ok(Some(Transfer { target: self.holds(test).then(|| self.get(target)), kind, delay }))
            }
            Flow::Trap(trap) => Err(trap),
        }
    }

    #[inline]
    fn holds(&self, test: Test) -> bool {
        test.cond.holds(test.narrow, self.get(test.a), self.get(test.b))
    }

    #[inline]
    fn address(&self, address: Address) -> u64 {
        self.get(address.base).wrapping_add_signed(address.offset)
    }

    /// Runs one micro-op other than `If` and `EndIf`.
    pub fn evaluate(&mut self, op: &Op) -> Result<(), Trap> {
        match *op {
            Op::Move { dst, src } => self.set(dst, self.get(src)),
            Op::Unary { op, width, dst, a } => self.set(dst, op.apply(width, self.get(a))),
            Op::Binary { op, width, dst, a, b } => self.set(dst, op.apply(width, self.get(a), self.get(b))),
            Op::AddScaled { dst, a, b, shift } => self.set(dst, self.get(a).wrapping_add(self.get(b) << shift)),
            Op::AddWithCarry { part, width, dst, args } => {
                self.set(dst, part.apply(width, args.map(|arg| self.get(arg))))
            }
            Op::Extract { dst, a, bits, signed } => self.set(dst, bits.extract(self.get(a), signed)),
            Op::Insert { dst, base, field, bits } => self.set(dst, bits.insert(self.get(base), self.get(field))),
            Op::Compare { dst, test } => self.set(dst, self.holds(test).into()),
            Op::Order { dst, less, results } => {
                let unequal = self.holds(Test { cond: Cond::Ne, ..less });
                self.set(dst, results[if self.holds(less) { 0 } else { 1 + usize::from(unequal) }].into());
            }
            Op::Select { dst, test, then, otherwise } => {
                self.set(dst, self.get(if self.holds(test) { then } else { otherwise }));
            }
            Op::Pure { function, dst, args } => {
                let [a, b, c, d] = args.map(|arg| self.get(arg));
                self.set(dst, function(a, b, c, d));
            }
            Op::Load { mem, dst, address, .. } => {
                let value = self.load(mem, self.address(address))?;
                self.set(dst, value);
            }
            Op::Store { mem, src, address, .. } => self.store(mem, self.address(address), self.get(src))?,
            Op::LoadPartial { partial, dst, old, address } => {
                let address = self.address(address);
                let (first, len) = partial.extent(address);
                let bytes = &mut [0; 8][..len];
                self.bus().read(first, bytes).map_err(|fault| MemoryFault { address, ..fault })?;
                self.set(dst, partial.merge(self.get(old), partial.endian.read(bytes), len));
            }
            Op::StorePartial { partial, src, address } => {
                let address = self.address(address);
                let (first, len) = partial.extent(address);
                let bytes = &mut [0; 8][..len];
                partial.endian.write(bytes, self.get(src) >> partial.shift(len));
                self.bus().write(first, bytes).map_err(|fault| MemoryFault { address, ..fault })?;
            }
            Op::LoadVector { size, endian, dst, address } => {
                let (address, bytes) = (self.address(address), &mut [0; 32][..size.into()]);
                self.bus().read(address, bytes)?;
                if endian == Endian::Big {
                    bytes.reverse();
                }
                self.bytes_mut(dst.low(), size.into()).copy_from_slice(bytes);
            }
            Op::StoreVector { size, endian, src, address } => {
                let (address, bytes) = (self.address(address), &mut [0; 32][..size.into()]);
                bytes.copy_from_slice(self.regs().bytes(src.low(), size.into()));
                if endian == Endian::Big {
                    bytes.reverse();
                }
                self.bus().write(address, bytes)?;
            }
            Op::Probe { access, size, alignment, address } => {
                let address = self.address(address);
                MemoryFault::check_alignment(address, alignment.into(), access)?;
                self.bus().probe(address, size.into(), access)?;
            }
            Op::Float { float, dst, args } => {
                if float.rounding.is_none() && self.regs().float_control().reserved_rounding {
                    return Err(Illegal::Invalid("the current rounding mode is a reserved one").into());
                }
                let args = args.map(|arg| self.get(arg));
                let value = self.float(|env| float.compute(env, args))?;
                self.set(dst, value);
            }
            Op::MoveVector { dst, src } => self.set_vector(dst, self.vector(src)),
            Op::Splat { lane, dst, src } => self.set_vector(dst, V128::splat(lane, self.get(src))),
            Op::Lanes { kernel, dst, args: [a, b, c], .. } => {
                self.set_vector(dst, kernel(self.vector(a), self.vector(b), self.vector(c)));
            }
            Op::Helper(ref helper) => helper(self)?,
            Op::TrapIf { test, trap } if self.holds(test) => return Err(trap),
            Op::TrapIf { .. } | Op::If(_) | Op::EndIf => {}
        }
        Ok(())
    }
}
