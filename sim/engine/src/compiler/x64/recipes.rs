//! The lane-wise operations that are one instruction of the host, or its complement.

use iced_x86::Code::{self, *};
use isasim_core::lanes::{Bound, Count, Lane, LaneOp, Part, Rounding, Shift, Sign, Signs};

/// How one host instruction does an operation.
#[derive(Clone, Copy)]
pub(super) struct Recipe {
    pub code: Code,
    /// Which of the three vectors are its operands.
    pub operands: [usize; 2],
    pub inverted: bool,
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
pub(super) fn recipe(op: LaneOp, lane: Lane) -> Option<Recipe> {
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
        L::Shift(Shift::Arithmetic, Count::Whole) => by_lane(&[INVALID, INVALID, VEX_Vpsravd_xmm_xmm_xmmm128]),
        L::WideMul(Signs::Unsigned, Part::Even) => by_lane(&[INVALID, INVALID, VEX_Vpmuludq_xmm_xmm_xmmm128]),
        L::WideMul(Signs::Signed, Part::Even) => by_lane(&[INVALID, INVALID, VEX_Vpmuldq_xmm_xmm_xmmm128]),
        L::Interleave(Part::Low) => by_lane(&[VEX_Vpunpcklbw_xmm_xmm_xmmm128, VEX_Vpunpcklwd_xmm_xmm_xmmm128, VEX_Vpunpckldq_xmm_xmm_xmmm128, VEX_Vpunpcklqdq_xmm_xmm_xmmm128]),
        L::Interleave(Part::High) => by_lane(&[VEX_Vpunpckhbw_xmm_xmm_xmmm128, VEX_Vpunpckhwd_xmm_xmm_xmmm128, VEX_Vpunpckhdq_xmm_xmm_xmmm128, VEX_Vpunpckhqdq_xmm_xmm_xmmm128]),
        L::Lookup(Bound::ZeroIfNegative) => Some(by_lane(&[VEX_Vpshufb_xmm_xmm_xmmm128])?.with([0, 2])),
        _ => None,
    }
}
