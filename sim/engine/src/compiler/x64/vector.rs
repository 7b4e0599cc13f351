//! Operations on 128 bits: a few of the host's instructions where they will do, else a call to the kernel.

use iced_x86::Code::*;
use isasim_core::lanes::{
    self, Bound, Count, Fold, Kernel, Lane, LaneOp, Narrowing, Part, Sha256Step, Shift, Sign, V128,
};
use isasim_core::{Val, Vector};

use super::Emitter;
use super::asm::*;
use super::operands::home;
use super::recipes::{Recipe, recipe};
use crate::compiler::runtime::call_kernel;

/// For each byte of a result, the byte of the first operand (1 to 16) or the second (17 to 32) that it is, or zero.
#[derive(Clone, Copy)]
struct Shuffle(V128);

impl Shuffle {
    const OPERANDS: [V128; 2] = [Self::counting(1), Self::counting(17)];

    const fn counting(from: u64) -> V128 {
        const EACH: u64 = 0x0101_0101_0101_0101;
        V128([0x0706_0504_0302_0100 + from * EACH, 0x0f0e_0d0c_0b0a_0908 + from * EACH])
    }

    /// What an operation does, if it only moves bytes once the operands that are `known` are given. Its kernel tells.
    fn of(op: LaneOp, lane: Lane, known: [Option<V128>; 3]) -> Option<Self> {
        use LaneOp::*;
        let [a, b] = Self::OPERANDS;
        let (b, c) = match op {
            ReverseLanes | ReverseBytes | Interleave(_) | Pick(_) => (b, b),
            Pack(Narrowing::Truncate) | Extend(Sign::Unsigned, _) => (b, b),
            Broadcast => (known[1]?, b),
            Lookup(_) | Lookup2(_) | FunnelLeft | FunnelRight => (b, known[2]?),
            _ => return None,
        };
        Some(Self(lanes::kernel(op, lane)?(a, b, c)))
    }

    /// The indexes with which the host takes the bytes of one operand, unless it takes none.
    fn indexes(self, operand: u8) -> Option<V128> {
        let indexes =
            self.0.map(|byte: u8| Some(byte.wrapping_sub(1 + 16 * operand)).filter(|at| *at < 16).unwrap_or(!0));
        Some(indexes).filter(|indexes| *indexes != V128::ONES)
    }
}

/// The count of a shift or rotation, if it is the same in every lane.
fn uniform_count(counts: V128, count: Count, lane: Lane) -> Option<u64> {
    let first = counts.lane(lane, 0);
    match count {
        Count::Scalar => Some(counts.0[0]),
        _ if counts != V128::splat(lane, first) => None,
        Count::Whole => Some(first),
        Count::Modulo => Some(first % u64::from(lane.bits())),
    }
}

impl Emitter<'_> {
    pub(super) fn copy_vector(&mut self, dst: Vector, src: Vector) {
        let (src, out) = (self.vector(src), self.held.spare());
        self.a.emit(VEX_Vmovdqa_xmm_xmmm128, &[out.xmm(), src]);
        self.commit_vector(dst, out);
    }

    pub(super) fn splat(&mut self, lane: Lane, dst: Vector, src: Val) {
        let out = self.held.spare();
        if let Val::Imm(value) = src {
            let value = self.constant(V128::splat(lane, value));
            self.a.emit(VEX_Vmovdqu_xmm_xmmm128, &[out.xmm(), value]);
        } else {
            let code = match lane {
                Lane::B => VEX_Vpbroadcastb_xmm_xmmm8,
                Lane::H => VEX_Vpbroadcastw_xmm_xmmm16,
                Lane::W => VEX_Vpbroadcastd_xmm_xmmm32,
                Lane::D => VEX_Vpbroadcastq_xmm_xmmm64,
                Lane::Q => VEX_Vmovq_xmm_xmmm64,
            };
            let src = self.scalar(src, XMM0);
            self.a.emit(code, &[out.xmm(), src]);
        }
        self.commit_vector(dst, out);
    }

    pub(super) fn lanes(&mut self, kernel: Kernel, name: Option<(LaneOp, Lane)>, dst: Vector, args: [Vector; 3]) {
        let out = self.held.spare();
        if name.and_then(|(op, lane)| self.inline(op, lane, out.xmm(), args)).is_some() {
            return self.commit_vector(dst, out);
        }
        args.into_iter().for_each(|arg| self.store_whole(arg));
        self.call_host(call_kernel as *const (), |e| {
            [RDI, RSI, RDX].into_iter().zip(args).for_each(|(gpr, arg)| e.a.lea(gpr, home(arg.low())));
            e.a.constant(RCX, kernel as *const () as u64);
        });
        let out = self.held.spare();
        self.a.emit(VEX_Vmovq_xmm_rm64, &[XMM0, RAX.q()]);
        self.a.emit(VEX_Vmovq_xmm_rm64, &[XMM1, RDX.q()]);
        self.a.emit(VEX_Vpunpcklqdq_xmm_xmm_xmmm128, &[out.xmm(), XMM0, XMM1]);
        self.commit_vector(dst, out);
    }

    /// Leaves the result in `out`. If it gives `None`, it has changed only scratch registers.
    fn inline(&mut self, op: LaneOp, lane: Lane, out: Operand, args: [Vector; 3]) -> Option<()> {
        use LaneOp as L;
        let known = args.map(|arg| self.held.constant(arg));
        let count = |count| uniform_count(known[1]?, count, lane).filter(|_| lane != Lane::Q);
        let (bits, [a, b, c]) = (u64::from(lane.bits()), args);
        match op {
            L::Shift(shift, by) if let Some(count) = count(by) => {
                let a = self.vector(a);
                self.shift_lanes(shift, lane, out, a, count)?;
            }
            L::RotateLeft | L::RotateRight if let Some(count) = count(Count::Modulo) => {
                let (a, left) = (self.vector(a), if op == L::RotateLeft { count } else { bits - count });
                self.shift_lanes(Shift::Left, lane, XMM0, a, left)?;
                self.shift_lanes(Shift::Right, lane, out, a, bits - left)?;
                self.apply(L::Or, lane, out, [out, XMM0])?;
            }
            L::Sha256(step) if super::host_has_sha() => {
                let ([a, b], code) = (
                    [a, b].map(|arg| self.vector(arg)),
                    match step {
                        Sha256Step::TwoRounds => Sha256rnds2_xmm_xmmm128,
                        Sha256Step::StartSchedule => Sha256msg1_xmm_xmmm128,
                        Sha256Step::FinishSchedule => Sha256msg2_xmm_xmmm128,
                    },
                );
                if step == Sha256Step::TwoRounds {
                    let c = self.vector(c);
                    self.a.emit(VEX_Vmovdqa_xmm_xmmm128, &[XMM0, c]);
                }
                self.a.emit(VEX_Vmovdqa_xmm_xmmm128, &[out, a]);
                self.a.emit(code, &[out, b]);
            }
            L::Sigma(sigma) => {
                let (a, counts) = (self.vector(a), sigma.counts(lane.bits()).map(u64::from));
                let rotated = &counts[..if sigma.shifts_last() { 2 } else { 3 }];
                self.shift_lanes(Shift::Right, lane, out, a, counts[0])?;
                let right = counts[1..].iter().map(|&count| (Shift::Right, count));
                for (shift, count) in right.chain(rotated.iter().map(|count| (Shift::Left, bits - count))) {
                    self.shift_lanes(shift, lane, XMM0, a, count)?;
                    self.apply(L::Xor, lane, out, [out, XMM0])?;
                }
            }
            _ if let Some(recipe) = recipe(op, lane) => {
                let operands = recipe.operands.map(|index| self.vector(args[index]));
                self.follow(recipe, out, operands);
            }
            _ if let Some(shuffle) = Shuffle::of(op, lane, known) => self.shuffle(shuffle, out, [a, b]),
            L::Pairwise(fold) => {
                let op = match fold {
                    Fold::Add => L::Add,
                    Fold::Min(sign) => L::Min(sign),
                    Fold::Max(sign) => L::Max(sign),
                };
                for (part, to) in [(Part::Even, XMM1), (Part::Odd, out)] {
                    self.shuffle(Shuffle::of(L::Pick(part), lane, known)?, to, [a, b]);
                }
                self.apply(op, lane, out, [out, XMM1])?;
            }
            L::Lookup(bound) | L::Lookup2(bound) if lane == Lane::B && bound != Bound::ZeroIfNegative => {
                self.look_up_bytes(bound, out, &args[..if op == L::Lookup(bound) { 1 } else { 2 }], c)?
            }
            L::Select | L::Xor3 => {
                let [a, b, c] = args.map(|arg| self.vector(arg));
                self.apply(L::Xor, lane, out, [a, b])?;
                if op == L::Select {
                    self.apply(L::And, lane, out, [out, c])?;
                }
                self.apply(L::Xor, lane, out, [out, if op == L::Select { a } else { c }])?;
            }
            L::ClmulSum if lane == Lane::D => {
                let [a, b, c] = args.map(|arg| self.vector(arg));
                for (halves, sum) in [(0x00, c), (0x11, out)] {
                    self.a.emit(VEX_Vpclmulqdq_xmm_xmm_xmmm128_imm8, &[XMM0, a, b, Imm(halves)]);
                    self.apply(L::Xor, lane, out, [sum, XMM0])?;
                }
            }
            _ => self.inline_binary(op, lane, out, [a, b])?,
        }
        Some(())
    }

    fn inline_binary(&mut self, op: LaneOp, lane: Lane, out: Operand, args: [Vector; 2]) -> Option<()> {
        use LaneOp as L;
        use Sign::{Signed, Unsigned};
        let modulus = V128::splat(lane, u64::from(lane.bits() - 1));
        match op {
            L::WideClmul(part) if lane == Lane::D => {
                let [a, b] = args.map(|arg| self.vector(arg));
                let halves = if matches!(part, Part::Low | Part::Even) { 0x00 } else { 0x11 };
                self.a.emit(VEX_Vpclmulqdq_xmm_xmm_xmmm128_imm8, &[out, a, b, Imm(halves)]);
                Some(())
            }
            L::Shift(shift, Count::Modulo) => {
                let ([a, b], modulus) = (args.map(|arg| self.vector(arg)), self.constant(modulus));
                self.apply(L::And, lane, XMM0, [b, modulus])?;
                self.apply(L::Shift(shift, Count::Whole), lane, out, [a, XMM0])
            }
            L::RotateLeft | L::RotateRight if matches!(lane, Lane::W | Lane::D) => {
                let ([a, b], modulus) = (args.map(|arg| self.vector(arg)), self.constant(modulus));
                let [forth, back] =
                    if op == L::RotateLeft { [Shift::Left, Shift::Right] } else { [Shift::Right, Shift::Left] };
                self.apply(L::Xor, lane, XMM1, [a, a])?;
                self.apply(L::Sub, lane, XMM1, [XMM1, b])?;
                for (shift, count, to) in [(forth, b, out), (back, XMM1, XMM0)] {
                    self.apply(L::And, lane, XMM0, [count, modulus])?;
                    self.apply(L::Shift(shift, Count::Whole), lane, to, [a, XMM0])?;
                }
                self.apply(L::Or, lane, out, [out, XMM0])
            }
            L::Lt(Unsigned) | L::Le(Unsigned) | L::Gt(Unsigned) | L::Ge(Unsigned) if lane != Lane::Q => {
                let signed =
                    [L::Lt, L::Le, L::Gt, L::Ge].into_iter().find(|relation| relation(Unsigned) == op)?(Signed);
                let signs = self.constant(V128::splat(lane, 1 << (lane.bits() - 1)));
                for (arg, biased) in args.into_iter().zip([XMM0, XMM1]) {
                    let arg = self.vector(arg);
                    self.apply(L::Xor, lane, biased, [arg, signs])?;
                }
                self.apply(signed, lane, out, [XMM0, XMM1])
            }
            _ => None,
        }
    }

    fn follow(&mut self, Recipe { code, inverted, .. }: Recipe, out: Operand, [a, b]: [Operand; 2]) {
        self.a.emit(code, &[out, a, b]);
        if inverted {
            let ones = self.constant(V128::ONES);
            self.a.emit(VEX_Vpxor_xmm_xmm_xmmm128, &[out, out, ones]);
        }
    }

    /// An operation on two of the host's operands, if it has a recipe.
    fn apply(&mut self, op: LaneOp, lane: Lane, out: Operand, operands: [Operand; 2]) -> Option<()> {
        let recipe = recipe(op, lane)?;
        self.follow(recipe, out, recipe.operands.map(|index| operands[index]));
        Some(())
    }

    fn shift_lanes(&mut self, shift: Shift, lane: Lane, out: Operand, a: Operand, count: u64) -> Option<()> {
        let codes: &[_] = match shift {
            Shift::Left => &[VEX_Vpsllw_xmm_xmm_imm8, VEX_Vpslld_xmm_xmm_imm8, VEX_Vpsllq_xmm_xmm_imm8],
            Shift::Right => &[VEX_Vpsrlw_xmm_xmm_imm8, VEX_Vpsrld_xmm_xmm_imm8, VEX_Vpsrlq_xmm_xmm_imm8],
            Shift::Arithmetic if lane == Lane::B => &[],
            Shift::Arithmetic => &[VEX_Vpsraw_xmm_xmm_imm8, VEX_Vpsrad_xmm_xmm_imm8],
        };
        self.a.emit(*codes.get((lane as usize).saturating_sub(1))?, &[out, a, Imm(count.min(64) as i32)]);
        // Bytes are shifted in pairs, and lose what came from their neighbour.
        if lane == Lane::B {
            let kernel = lanes::kernel(LaneOp::Shift(shift, Count::Scalar), lane)?;
            let kept = self.constant(kernel(V128::ONES, V128([count, 0]), V128::ZERO));
            self.apply(LaneOp::And, lane, out, [out, kept])?;
        }
        Some(())
    }

    /// It may use `xmm0`.
    fn shuffle(&mut self, mut shuffle: Shuffle, out: Operand, [a, b]: [Vector; 2]) {
        if a == b {
            shuffle.0 = shuffle.0.map(|byte: u8| if byte > 16 { byte - 16 } else { byte });
        }
        let parts = match [shuffle.indexes(0), shuffle.indexes(1)] {
            [None, Some(second)] => vec![(b, second, out)],
            [Some(first), Some(second)] => vec![(a, first, out), (b, second, XMM0)],
            [first, None] => vec![(a, first.unwrap_or(V128::ONES), out)],
        };
        for &(table, indexes, to) in &parts {
            let (table, indexes) = (self.vector(table), self.constant(indexes));
            self.a.emit(VEX_Vpshufb_xmm_xmm_xmmm128, &[to, table, indexes]);
        }
        if parts.len() == 2 {
            self.a.emit(VEX_Vpor_xmm_xmm_xmmm128, &[out, out, XMM0]);
        }
    }

    /// Looks bytes up in one or two vectors.
    fn look_up_bytes(&mut self, bound: Bound, out: Operand, tables: &[Vector], indexes: Vector) -> Option<()> {
        let mut indexes = self.vector(indexes);
        if bound == Bound::Modulo {
            let modulus = self.constant(V128::splat(Lane::B, 16 * tables.len() as u64 - 1));
            self.apply(LaneOp::And, Lane::B, XMM1, [std::mem::replace(&mut indexes, XMM1), modulus])?;
        }
        let [sixteen, beyond] = [16, 0x70].map(|byte| self.constant(V128::splat(Lane::B, byte)));
        for (&table, is_second) in tables.iter().zip([false, true]) {
            if is_second {
                self.apply(LaneOp::Sub, Lane::B, XMM1, [std::mem::replace(&mut indexes, XMM1), sixteen])?;
            }
            // An index past the table gets its top bit set, which gives zero.
            self.apply(LaneOp::AddSat(Sign::Unsigned), Lane::B, XMM0, [indexes, beyond])?;
            let table = self.vector(table);
            self.a.emit(VEX_Vpshufb_xmm_xmm_xmmm128, &[if is_second { XMM0 } else { out }, table, XMM0]);
            if is_second {
                self.apply(LaneOp::Or, Lane::B, out, [out, XMM0])?;
            }
        }
        Some(())
    }
}
