//! Operations on 128 bits: the host's own instruction where it has one, else a call to the kernel.

use iced_x86::Code::{self, *};
use isasim_core::lanes::{Bound, Count, Kernel, Lane, LaneOp, Part, Rounding, Shift, Sign};
use isasim_core::{Val, Vector};

use super::asm::*;
use super::operands::home;
use super::{Emitter, SLOT_BIAS, SLOTS};
use crate::compiler::runtime::call_kernel;

/// How one host instruction does an operation.
#[derive(Clone, Copy)]
struct Recipe {
    code: Code,
    /// Which of the three vectors are its operands.
    operands: [usize; 2],
    inverted: bool,
}

impl Recipe {
    fn with(self, operands: [usize; 2]) -> Self {
        Self { operands, ..self }
    }

    fn inverted(self) -> Self {
        Self { inverted: !self.inverted, ..self }
    }
}

#[rustfmt::skip]
fn recipe(op: LaneOp, lane: Lane) -> Option<Recipe> {
    use LaneOp as L;
    use Sign::{Signed, Unsigned};
    let any = |code| Some(Recipe { code, operands: [0, 1], inverted: false });
    // The codes for lanes of bytes and up.
    let by_lane = |codes: &[Code]| any(*codes.get(lane as usize).filter(|code| **code != INVALID)?);
    match op {
        L::And => any(VEX_Vpand_xmm_xmm_xmmm128),
        L::Or => any(VEX_Vpor_xmm_xmm_xmmm128),
        L::Xor => any(VEX_Vpxor_xmm_xmm_xmmm128),
        L::AndNot => Some(any(VEX_Vpandn_xmm_xmm_xmmm128)?.with([1, 0])),
        L::OrNot => Some(any(VEX_Vpandn_xmm_xmm_xmmm128)?.inverted()),
        L::Nor => Some(recipe(L::Or, lane)?.inverted()),
        L::Nand => Some(recipe(L::And, lane)?.inverted()),
        L::Xnor => Some(recipe(L::Xor, lane)?.inverted()),
        L::Not => Some(recipe(L::Nor, lane)?.with([0, 0])),
        L::Add => by_lane(&[VEX_Vpaddb_xmm_xmm_xmmm128, VEX_Vpaddw_xmm_xmm_xmmm128, VEX_Vpaddd_xmm_xmm_xmmm128, VEX_Vpaddq_xmm_xmm_xmmm128]),
        L::Sub => by_lane(&[VEX_Vpsubb_xmm_xmm_xmmm128, VEX_Vpsubw_xmm_xmm_xmmm128, VEX_Vpsubd_xmm_xmm_xmmm128, VEX_Vpsubq_xmm_xmm_xmmm128]),
        L::Mul => by_lane(&[INVALID, VEX_Vpmullw_xmm_xmm_xmmm128, VEX_Vpmulld_xmm_xmm_xmmm128]),
        L::AddSat(Signed) => by_lane(&[VEX_Vpaddsb_xmm_xmm_xmmm128, VEX_Vpaddsw_xmm_xmm_xmmm128]),
        L::AddSat(Unsigned) => by_lane(&[VEX_Vpaddusb_xmm_xmm_xmmm128, VEX_Vpaddusw_xmm_xmm_xmmm128]),
        L::SubSat(Signed) => by_lane(&[VEX_Vpsubsb_xmm_xmm_xmmm128, VEX_Vpsubsw_xmm_xmm_xmmm128]),
        L::SubSat(Unsigned) => by_lane(&[VEX_Vpsubusb_xmm_xmm_xmmm128, VEX_Vpsubusw_xmm_xmm_xmmm128]),
        L::Average(Unsigned, Rounding::HalfUp) => by_lane(&[VEX_Vpavgb_xmm_xmm_xmmm128, VEX_Vpavgw_xmm_xmm_xmmm128]),
        L::Min(Signed) => by_lane(&[VEX_Vpminsb_xmm_xmm_xmmm128, VEX_Vpminsw_xmm_xmm_xmmm128, VEX_Vpminsd_xmm_xmm_xmmm128]),
        L::Min(Unsigned) => by_lane(&[VEX_Vpminub_xmm_xmm_xmmm128, VEX_Vpminuw_xmm_xmm_xmmm128, VEX_Vpminud_xmm_xmm_xmmm128]),
        L::Max(Signed) => by_lane(&[VEX_Vpmaxsb_xmm_xmm_xmmm128, VEX_Vpmaxsw_xmm_xmm_xmmm128, VEX_Vpmaxsd_xmm_xmm_xmmm128]),
        L::Max(Unsigned) => by_lane(&[VEX_Vpmaxub_xmm_xmm_xmmm128, VEX_Vpmaxuw_xmm_xmm_xmmm128, VEX_Vpmaxud_xmm_xmm_xmmm128]),
        L::Eq => by_lane(&[VEX_Vpcmpeqb_xmm_xmm_xmmm128, VEX_Vpcmpeqw_xmm_xmm_xmmm128, VEX_Vpcmpeqd_xmm_xmm_xmmm128, VEX_Vpcmpeqq_xmm_xmm_xmmm128]),
        L::Gt(Signed) => by_lane(&[VEX_Vpcmpgtb_xmm_xmm_xmmm128, VEX_Vpcmpgtw_xmm_xmm_xmmm128, VEX_Vpcmpgtd_xmm_xmm_xmmm128, VEX_Vpcmpgtq_xmm_xmm_xmmm128]),
        L::Ne => Some(recipe(L::Eq, lane)?.inverted()),
        L::Lt(Signed) => Some(recipe(L::Gt(Signed), lane)?.with([1, 0])),
        L::Le(Signed) => Some(recipe(L::Gt(Signed), lane)?.inverted()),
        L::Ge(Signed) => Some(recipe(L::Lt(Signed), lane)?.inverted()),
        L::Shift(Shift::Left, Count::Scalar) => by_lane(&[INVALID, VEX_Vpsllw_xmm_xmm_xmmm128, VEX_Vpslld_xmm_xmm_xmmm128, VEX_Vpsllq_xmm_xmm_xmmm128]),
        L::Shift(Shift::Right, Count::Scalar) => by_lane(&[INVALID, VEX_Vpsrlw_xmm_xmm_xmmm128, VEX_Vpsrld_xmm_xmm_xmmm128, VEX_Vpsrlq_xmm_xmm_xmmm128]),
        L::Shift(Shift::Arithmetic, Count::Scalar) => by_lane(&[INVALID, VEX_Vpsraw_xmm_xmm_xmmm128, VEX_Vpsrad_xmm_xmm_xmmm128]),
        L::Shift(Shift::Left, Count::Whole) => by_lane(&[INVALID, INVALID, VEX_Vpsllvd_xmm_xmm_xmmm128, VEX_Vpsllvq_xmm_xmm_xmmm128]),
        L::Shift(Shift::Right, Count::Whole) => by_lane(&[INVALID, INVALID, VEX_Vpsrlvd_xmm_xmm_xmmm128, VEX_Vpsrlvq_xmm_xmm_xmmm128]),
        L::Interleave(Part::Low) => by_lane(&[VEX_Vpunpcklbw_xmm_xmm_xmmm128, VEX_Vpunpcklwd_xmm_xmm_xmmm128, VEX_Vpunpckldq_xmm_xmm_xmmm128, VEX_Vpunpcklqdq_xmm_xmm_xmmm128]),
        L::Interleave(Part::High) => by_lane(&[VEX_Vpunpckhbw_xmm_xmm_xmmm128, VEX_Vpunpckhwd_xmm_xmm_xmmm128, VEX_Vpunpckhdq_xmm_xmm_xmmm128, VEX_Vpunpckhqdq_xmm_xmm_xmmm128]),
        L::Lookup(Bound::ZeroIfNegative) => Some(by_lane(&[VEX_Vpshufb_xmm_xmm_xmmm128])?.with([0, 2])),
        _ => None,
    }
}

impl Emitter<'_> {
    fn commit_vector(&mut self, dst: Vector) {
        self.a.emit(VEX_Vmovdqu_xmmm128_xmm, &[home(dst.low()), XMM0]);
    }

    fn fetch_vector(&mut self, dst: Operand, src: Vector) {
        self.a.emit(VEX_Vmovdqu_xmm_xmmm128, &[dst, home(src.low())]);
    }

    pub(super) fn copy_vector(&mut self, dst: Vector, src: Vector) {
        self.fetch_vector(XMM0, src);
        self.commit_vector(dst);
    }

    pub(super) fn splat(&mut self, lane: Lane, dst: Vector, src: Val) {
        let src = self.operand(src, 8, RAX);
        self.a.emit(VEX_Vmovq_xmm_rm64, &[XMM0, src]);
        let broadcasts = [
            VEX_Vpbroadcastb_xmm_xmmm8,
            VEX_Vpbroadcastw_xmm_xmmm16,
            VEX_Vpbroadcastd_xmm_xmmm32,
            VEX_Vpbroadcastq_xmm_xmmm64,
        ];
        if let Some(&code) = broadcasts.get(lane as usize) {
            self.a.emit(code, &[XMM0, XMM0]);
        }
        self.commit_vector(dst);
    }

    pub(super) fn lanes(&mut self, kernel: Kernel, name: Option<(LaneOp, Lane)>, dst: Vector, args: [Vector; 3]) {
        let [a, b, c] = args.map(|arg| home(arg.low()));
        match name {
            Some((op, lane)) if let Some(Recipe { code, operands: [first, second], inverted }) = recipe(op, lane) => {
                self.fetch_vector(XMM0, args[first]);
                self.a.emit(code, &[XMM0, XMM0, home(args[second].low())]);
                if inverted {
                    self.a.emit(VEX_Vpcmpeqd_xmm_xmm_xmmm128, &[XMM1, XMM1, XMM1]);
                    self.a.emit(VEX_Vpxor_xmm_xmm_xmmm128, &[XMM0, XMM0, XMM1]);
                }
            }
            Some((LaneOp::Select, _)) => {
                self.fetch_vector(XMM0, args[0]);
                self.a.emit(VEX_Vpxor_xmm_xmm_xmmm128, &[XMM0, XMM0, b]);
                self.a.emit(VEX_Vpand_xmm_xmm_xmmm128, &[XMM0, XMM0, c]);
                self.a.emit(VEX_Vpxor_xmm_xmm_xmmm128, &[XMM0, XMM0, a]);
            }
            _ => {
                let vectors = [args[2], args[1], args[0], dst]
                    .iter()
                    .fold(0, |all, vector| all << 16 | vector.low().index() as u64);
                return self.call_host(call_kernel as *const (), |e| {
                    e.a.lea(RDI, SLOTS.at(-SLOT_BIAS));
                    e.a.constant(RSI, vectors);
                    e.a.constant(RDX, kernel as *const () as u64);
                });
            }
        }
        self.commit_vector(dst);
    }
}
