//! Operations on 128 bits. A wider register takes one for each part.

use isasim_lanes::{Kernel, Lane, LaneOp};

use super::Builder;
use crate::op::Op;
use crate::{Val, Vector};

impl Builder {
    /// 128 bits for this instruction alone. Two in a row are adjacent.
    pub fn temporary_vector(&mut self) -> Vector {
        Vector::at(self.temporaries(2))
    }

    pub fn set_vector(&mut self, dst: Vector, src: Vector) {
        self.push(Op::MoveVector { dst, src });
    }

    /// A vector made of two halves.
    pub fn vector(&mut self, low: impl Into<Val>, high: impl Into<Val>) -> Vector {
        let dst = self.temporary_vector();
        self.set(dst.low(), low);
        self.set(dst.high(), high);
        dst
    }

    /// A vector with the low bits of `src` in every lane.
    pub fn splat(&mut self, lane: Lane, src: impl Into<Val>) -> Vector {
        let dst = self.temporary_vector();
        self.push(Op::Splat { lane, dst, src: src.into() });
        dst
    }

    /// A shared lane-wise operation on one to three vectors.
    pub fn lanes(&mut self, op: LaneOp, lane: Lane, args: &[Vector]) -> Vector {
        let kernel = isasim_lanes::kernel(op, lane).unwrap_or_else(|| panic!("{op:?} has no {lane:?} lanes"));
        self.call_kernel(kernel, Some((op, lane)), args)
    }

    /// A front end's own function of one to three vectors, which has no other effect.
    pub fn kernel(&mut self, kernel: Kernel, args: &[Vector]) -> Vector {
        self.call_kernel(kernel, None, args)
    }

    fn call_kernel(&mut self, kernel: Kernel, name: Option<(LaneOp, Lane)>, args: &[Vector]) -> Vector {
        let (dst, mut all) = (self.temporary_vector(), [args[0]; 3]);
        all[..args.len()].copy_from_slice(args);
        self.push(Op::Lanes { kernel, name, dst, args: all });
        dst
    }

    /// Lane `index` of `src`, zero-extended. Lane zero is the least significant.
    pub fn lane(&mut self, src: Vector, lane: Lane, index: usize) -> Val {
        let (len, position) = (8 << lane as u32, (index as u32) << (3 + lane as u32));
        self.extract(src.low().plus(position as usize / 64), position % 64, len)
    }

    /// Replaces lane `index` of `dst` with the low bits of `src`.
    pub fn set_lane(&mut self, dst: Vector, lane: Lane, index: usize, src: impl Into<Val>) {
        let (len, position) = (8 << lane as u32, (index as u32) << (3 + lane as u32));
        let slot = dst.low().plus(position as usize / 64);
        let merged = self.insert(slot, src, position % 64, len);
        self.set(slot, merged);
    }
}
