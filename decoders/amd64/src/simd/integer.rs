//! Packed integer arithmetic, logic, comparisons and shifts.

use iced_x86::{Instruction, Mnemonic};
use isasim_core::lanes::Lane::{self, B, D, H, W};
use isasim_core::lanes::{Count, LaneOp, Part, Rounding, Shift, Sign, Signs, V128};
use isasim_core::{Builder, Cond, Vector};

use super::shapes::*;
use crate::Lowering;
use crate::flags::{self, CF, ZF};

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use LaneOp::{Abs, AddSat, AndNot, Average, Dot, Gt, Max, Min, MulHigh, SubSat, WideMul};
    use Mnemonic::*;
    use Sign::{Signed, Unsigned};
    Some(match mnemonic {
        Pand | Vpand | Andps | Vandps | Andpd | Vandpd => |b, i| lanewise(b, i, LaneOp::And, D),
        Por | Vpor | Orps | Vorps | Orpd | Vorpd => |b, i| lanewise(b, i, LaneOp::Or, D),
        Pxor | Vpxor | Xorps | Vxorps | Xorpd | Vxorpd => |b, i| lanewise(b, i, LaneOp::Xor, D),
        Pandn | Vpandn | Andnps | Vandnps | Andnpd | Vandnpd => {
            |b, i| by_halves(b, i, |b, [x, y], _| b.lanes(AndNot, D, &[y, x]))
        }
        Ptest | Vptest => |b, i| test(b, i, u64::MAX),
        Vtestps => |b, i| test(b, i, 1 << 63 | 1 << 31),
        Vtestpd => |b, i| test(b, i, 1 << 63),

        Paddb | Vpaddb => |b, i| lanewise(b, i, LaneOp::Add, B),
        Paddw | Vpaddw => |b, i| lanewise(b, i, LaneOp::Add, H),
        Paddd | Vpaddd => |b, i| lanewise(b, i, LaneOp::Add, W),
        Paddq | Vpaddq => |b, i| lanewise(b, i, LaneOp::Add, D),
        Psubb | Vpsubb => |b, i| lanewise(b, i, LaneOp::Sub, B),
        Psubw | Vpsubw => |b, i| lanewise(b, i, LaneOp::Sub, H),
        Psubd | Vpsubd => |b, i| lanewise(b, i, LaneOp::Sub, W),
        Psubq | Vpsubq => |b, i| lanewise(b, i, LaneOp::Sub, D),
        Paddsb | Vpaddsb => |b, i| lanewise(b, i, AddSat(Signed), B),
        Paddsw | Vpaddsw => |b, i| lanewise(b, i, AddSat(Signed), H),
        Paddusb | Vpaddusb => |b, i| lanewise(b, i, AddSat(Unsigned), B),
        Paddusw | Vpaddusw => |b, i| lanewise(b, i, AddSat(Unsigned), H),
        Psubsb | Vpsubsb => |b, i| lanewise(b, i, SubSat(Signed), B),
        Psubsw | Vpsubsw => |b, i| lanewise(b, i, SubSat(Signed), H),
        Psubusb | Vpsubusb => |b, i| lanewise(b, i, SubSat(Unsigned), B),
        Psubusw | Vpsubusw => |b, i| lanewise(b, i, SubSat(Unsigned), H),
        Pavgb | Vpavgb => |b, i| lanewise(b, i, Average(Unsigned, Rounding::HalfUp), B),
        Pavgw | Vpavgw => |b, i| lanewise(b, i, Average(Unsigned, Rounding::HalfUp), H),
        Pabsb | Vpabsb => |b, i| unary(b, i, |b, x| b.lanes(Abs, B, &[x])),
        Pabsw | Vpabsw => |b, i| unary(b, i, |b, x| b.lanes(Abs, H, &[x])),
        Pabsd | Vpabsd => |b, i| unary(b, i, |b, x| b.lanes(Abs, W, &[x])),
        Psignb | Vpsignb => |b, i| with_kernel(b, i, |x, y, _| x.zip(y, |x: i8, y| x.wrapping_mul(y.signum()))),
        Psignw | Vpsignw => |b, i| with_kernel(b, i, |x, y, _| x.zip(y, |x: i16, y| x.wrapping_mul(y.signum()))),
        Psignd | Vpsignd => |b, i| with_kernel(b, i, |x, y, _| x.zip(y, |x: i32, y| x.wrapping_mul(y.signum()))),
        Phaddw | Vphaddw => |b, i| horizontal(b, i, LaneOp::Add, H),
        Phaddd | Vphaddd => |b, i| horizontal(b, i, LaneOp::Add, W),
        Phsubw | Vphsubw => |b, i| horizontal(b, i, LaneOp::Sub, H),
        Phsubd | Vphsubd => |b, i| horizontal(b, i, LaneOp::Sub, W),
        Phaddsw | Vphaddsw => |b, i| horizontal(b, i, AddSat(Signed), H),
        Phsubsw | Vphsubsw => |b, i| horizontal(b, i, SubSat(Signed), H),
        Psadbw | Vpsadbw => |b, i| with_kernel(b, i, sum_of_differences),
        Mpsadbw | Vmpsadbw => sliding_differences,

        Pminsb | Vpminsb => |b, i| lanewise(b, i, Min(Signed), B),
        Pminsw | Vpminsw => |b, i| lanewise(b, i, Min(Signed), H),
        Pminsd | Vpminsd => |b, i| lanewise(b, i, Min(Signed), W),
        Pminub | Vpminub => |b, i| lanewise(b, i, Min(Unsigned), B),
        Pminuw | Vpminuw => |b, i| lanewise(b, i, Min(Unsigned), H),
        Pminud | Vpminud => |b, i| lanewise(b, i, Min(Unsigned), W),
        Pmaxsb | Vpmaxsb => |b, i| lanewise(b, i, Max(Signed), B),
        Pmaxsw | Vpmaxsw => |b, i| lanewise(b, i, Max(Signed), H),
        Pmaxsd | Vpmaxsd => |b, i| lanewise(b, i, Max(Signed), W),
        Pmaxub | Vpmaxub => |b, i| lanewise(b, i, Max(Unsigned), B),
        Pmaxuw | Vpmaxuw => |b, i| lanewise(b, i, Max(Unsigned), H),
        Pmaxud | Vpmaxud => |b, i| lanewise(b, i, Max(Unsigned), W),
        Phminposuw | Vphminposuw => |b, i| unary(b, i, |b, x| b.kernel(least_word, &[x])),
        Pcmpeqb | Vpcmpeqb => |b, i| lanewise(b, i, LaneOp::Eq, B),
        Pcmpeqw | Vpcmpeqw => |b, i| lanewise(b, i, LaneOp::Eq, H),
        Pcmpeqd | Vpcmpeqd => |b, i| lanewise(b, i, LaneOp::Eq, W),
        Pcmpeqq | Vpcmpeqq => |b, i| lanewise(b, i, LaneOp::Eq, D),
        Pcmpgtb | Vpcmpgtb => |b, i| lanewise(b, i, Gt(Signed), B),
        Pcmpgtw | Vpcmpgtw => |b, i| lanewise(b, i, Gt(Signed), H),
        Pcmpgtd | Vpcmpgtd => |b, i| lanewise(b, i, Gt(Signed), W),
        Pcmpgtq | Vpcmpgtq => |b, i| lanewise(b, i, Gt(Signed), D),

        Pmullw | Vpmullw => |b, i| lanewise(b, i, LaneOp::Mul, H),
        Pmulld | Vpmulld => |b, i| lanewise(b, i, LaneOp::Mul, W),
        Pmulhw | Vpmulhw => |b, i| lanewise(b, i, MulHigh(Signed), H),
        Pmulhuw | Vpmulhuw => |b, i| lanewise(b, i, MulHigh(Unsigned), H),
        Pmuldq | Vpmuldq => |b, i| lanewise(b, i, WideMul(Signs::Signed, Part::Even), W),
        Pmuludq | Vpmuludq => |b, i| lanewise(b, i, WideMul(Signs::Unsigned, Part::Even), W),
        Pmaddwd | Vpmaddwd => |b, i| lanewise(b, i, Dot(Signed), H),
        Pmaddubsw | Vpmaddubsw => |b, i| with_kernel(b, i, saturated_dot),
        Pmulhrsw | Vpmulhrsw => |b, i| with_kernel(b, i, rounded_product),

        Psllw | Vpsllw => |b, i| shift(b, i, Shift::Left, H),
        Pslld | Vpslld => |b, i| shift(b, i, Shift::Left, W),
        Psllq | Vpsllq => |b, i| shift(b, i, Shift::Left, D),
        Psrlw | Vpsrlw => |b, i| shift(b, i, Shift::Right, H),
        Psrld | Vpsrld => |b, i| shift(b, i, Shift::Right, W),
        Psrlq | Vpsrlq => |b, i| shift(b, i, Shift::Right, D),
        Psraw | Vpsraw => |b, i| shift(b, i, Shift::Arithmetic, H),
        Psrad | Vpsrad => |b, i| shift(b, i, Shift::Arithmetic, W),
        Vpsllvd => |b, i| lanewise(b, i, LaneOp::Shift(Shift::Left, Count::Whole), W),
        Vpsllvq => |b, i| lanewise(b, i, LaneOp::Shift(Shift::Left, Count::Whole), D),
        Vpsrlvd => |b, i| lanewise(b, i, LaneOp::Shift(Shift::Right, Count::Whole), W),
        Vpsrlvq => |b, i| lanewise(b, i, LaneOp::Shift(Shift::Right, Count::Whole), D),
        Vpsravd => |b, i| lanewise(b, i, LaneOp::Shift(Shift::Arithmetic, Count::Whole), W),
        _ => return None,
    })
}

/// ZF says that the sources have none of the `mask` bits in common, and CF that the second has none to itself.
fn test(b: &mut Builder, i: &Instruction, mask: u64) {
    let (x, y) = sources(b, i);
    let [zero, carry] = [(LaneOp::And, ZF), (LaneOp::AndNot, CF)].map(|(op, flag)| {
        let mut found = b.lanes(op, D, &[y, x]);
        if is_wide(i, 0) {
            let upper = b.lanes(op, D, &[y.next(), x.next()]);
            found = b.lanes(LaneOp::Or, D, &[found, upper]);
        }
        let found = b.or(found.low(), found.high());
        b.select(Cond::NoBits.of(found, mask), flag, 0)
    });
    let status = b.or(zero, carry);
    flags::set_bits(b, status);
}

/// Combines each even element with the next.
fn horizontal(b: &mut Builder, i: &Instruction, op: LaneOp, lane: Lane) {
    by_halves(b, i, |b, sources, _| {
        let parts = [Part::Even, Part::Odd].map(|part| b.lanes(LaneOp::Pick(part), lane, &sources));
        b.lanes(op, lane, &parts)
    });
}

/// Every element of both halves has the one count, from an immediate or a quadword.
fn shift(b: &mut Builder, i: &Instruction, shift: Shift, lane: Lane) {
    let (x, count): (Vector, Vector) =
        if has_immediate(i) { (register(i, last(i)), b.splat(D, i.immediate8())) } else { sources(b, i) };
    write(b, i, |b, index| b.lanes(LaneOp::Shift(shift, Count::Scalar), lane, &[half(x, index), count]));
}

fn distance(x: &[u8], y: &[u8]) -> u16 {
    x.iter().zip(y).map(|(x, &y)| u16::from(x.abs_diff(y))).sum()
}

fn sum_of_differences(x: V128, y: V128, _: V128) -> V128 {
    V128([0, 1].map(|index| distance(&x.0[index].to_le_bytes(), &y.0[index].to_le_bytes()).into()))
}

fn sliding_differences(b: &mut Builder, i: &Instruction) {
    fn kernel(x: V128, y: V128, control: V128) -> V128 {
        let [window, block] = [control.0[0] & 4, (control.0[0] & 3) * 4].map(|offset| offset as usize);
        V128::build(|index| distance(&x.to_bytes()[window + index..], &y.to_bytes()[block..block + 4]))
    }
    by_halves(b, i, |b, [x, y], index| {
        let control = b.splat(D, i.immediate8() >> (3 * index));
        b.kernel(kernel, &[x, y, control])
    });
}

/// The least word, and above it its first position.
fn least_word(x: V128, _: V128, _: V128) -> V128 {
    let (word, position) = x.to_array::<u16>().into_iter().zip(0..).fold((u16::MAX, 7u64), Ord::min);
    V128([position << 16 | u64::from(word), 0])
}

fn saturated_dot(x: V128, y: V128, _: V128) -> V128 {
    let (x, y) = (x.to_array::<u8>(), y.to_array::<i8>());
    let product = |index: usize| i16::from(x[index]) * i16::from(y[index]);
    V128::build(|index| product(2 * index).saturating_add(product(2 * index + 1)))
}

/// Unlike other architectures' Q15 products, it wraps.
fn rounded_product(x: V128, y: V128, _: V128) -> V128 {
    x.zip(y, |x: i16, y| ((i32::from(x) * i32::from(y) + (1 << 14)) >> 15) as i16)
}
