//! What isasim's front ends share: micro-ops, decode tables and register descriptions.
//!
//! A front end is an [`Isa`]. Its [`Decoder`], usually a [`Table`] of [`Row`]s, turns bytes into an [`Insn`] and
//! lowers that through a [`Builder`] to [`op::Op`]s. [`Context::execute`] says what those mean.

mod abi;
mod builder;
mod context;
mod cpu;
mod evaluate;
mod feature;
pub mod fpu;
mod integer;
mod isa;
pub mod op;
mod port;
mod register;
mod slots;
mod table;
mod trap;

pub use abi::{Abi, ArgumentSlots, CConvention, GoConvention, NarrowIntegers, SingleLayout};
pub use builder::Builder;
pub use context::{Bus, Context, Remark};
pub use cpu::{Cpu, CpuError};
pub use evaluate::Transfer;
pub use feature::{Feature, Features, Model};
pub use fpu::{FloatControl, FloatOp, FloatUnit};
pub use integer::{BinOp, Cond, Test, UnOp, Width, sign_extend};
pub use isa::{DecodeError, Decoder, FieldSpan, Form, Insn, Isa, MAX_INSN_LEN, Support};
pub use isasim_float as float;
pub use isasim_lanes as lanes;
pub use op::{Delay, JumpKind, Lowered, Mem, Side};
pub use port::{Endian, Family, Port, UnknownPort};
pub use register::{Register, RegisterClass};
pub use slots::{Reg, Regs, SlotSet, Val, Vector};
pub use table::{Extension, Fields, Layout, Lowering, Operand, Row, Table, privileged, row, unimplemented};
pub use trap::{Access, Cause, Illegal, MemoryFault, Trap};
