//! Integer vector arithmetic and comparisons.

use isasim_core::lanes::LaneOp::*;
use isasim_core::lanes::Part::{Even, High, Low, Odd};
use isasim_core::lanes::Rounding::{Floor, HalfUp};
use isasim_core::lanes::Sign::{self, Signed, Unsigned};
use isasim_core::lanes::Signs;

use super::*;

both_widths! {
    "vadd.{t}",     "000000101 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Add);
    "vsub.{t}",     "000000110 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Sub);
    "vadd.q",       "01001011010 vk:5 vj:5 vd:5",      VD_VJ_VK, |b, i| lanewise_as(b, i, Add, Lane::Q);
    "vsub.q",       "01001011011 vk:5 vj:5 vd:5",      VD_VJ_VK, |b, i| lanewise_as(b, i, Sub, Lane::Q);
    "vaddi.{t}u",   "101000101 size:2 ui:5 vj:5 vd:5", VD_VJ_UI, |b, i| lanewise(b, i, Add);
    "vsubi.{t}u",   "101000110 size:2 ui:5 vj:5 vd:5", VD_VJ_UI, |b, i| lanewise(b, i, Sub);
    "vneg.{t}",     "10100111000011 size:2 vj:5 vd:5", VD_VJ,    |b, i| lanewise(b, i, Neg);
    "vsadd.{t}",    "000100011 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, AddSat(Signed));
    "vsadd.{t}u",   "000100101 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, AddSat(Unsigned));
    "vssub.{t}",    "000100100 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, SubSat(Signed));
    "vssub.{t}u",   "000100110 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, SubSat(Unsigned));
    "vadda.{t}",    "000101110 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, AddAbs);
    "vabsd.{t}",    "000110000 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, AbsDiff(Signed));
    "vabsd.{t}u",   "000110001 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, AbsDiff(Unsigned));
    "vavg.{t}",     "000110010 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Average(Signed, Floor));
    "vavg.{t}u",    "000110011 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Average(Unsigned, Floor));
    "vavgr.{t}",    "000110100 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Average(Signed, HalfUp));
    "vavgr.{t}u",   "000110101 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Average(Unsigned, HalfUp));
    "vsigncov.{t}", "010010111 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, apply_sign;

    "vmax.{t}",   "000111000 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Max(Signed));
    "vmax.{t}u",  "000111010 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Max(Unsigned));
    "vmin.{t}",   "000111001 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Min(Signed));
    "vmin.{t}u",  "000111011 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Min(Unsigned));
    "vmaxi.{t}",  "101001000 size:2 si:5 vj:5 vd:5", VD_VJ_SI, |b, i| lanewise(b, i, Max(Signed));
    "vmaxi.{t}u", "101001010 size:2 ui:5 vj:5 vd:5", VD_VJ_UI, |b, i| lanewise(b, i, Max(Unsigned));
    "vmini.{t}",  "101001001 size:2 si:5 vj:5 vd:5", VD_VJ_SI, |b, i| lanewise(b, i, Min(Signed));
    "vmini.{t}u", "101001011 size:2 ui:5 vj:5 vd:5", VD_VJ_UI, |b, i| lanewise(b, i, Min(Unsigned));
    "vsat.{t}",   "110010010 size_ui:7 vj:5 vd:5",   VD_VJ_UI, |b, i| saturate(b, i, Signed), if is_sized;
    "vsat.{t}u",  "110010100 size_ui:7 vj:5 vd:5",   VD_VJ_UI, |b, i| saturate(b, i, Unsigned), if is_sized;

    "vseq.{t}",   "000000000 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Eq);
    "vsle.{t}",   "000000001 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Le(Signed));
    "vsle.{t}u",  "000000010 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Le(Unsigned));
    "vslt.{t}",   "000000011 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Lt(Signed));
    "vslt.{t}u",  "000000100 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Lt(Unsigned));
    "vseqi.{t}",  "101000000 size:2 si:5 vj:5 vd:5", VD_VJ_SI, |b, i| lanewise(b, i, Eq);
    "vslei.{t}",  "101000001 size:2 si:5 vj:5 vd:5", VD_VJ_SI, |b, i| lanewise(b, i, Le(Signed));
    "vslei.{t}u", "101000010 size:2 ui:5 vj:5 vd:5", VD_VJ_UI, |b, i| lanewise(b, i, Le(Unsigned));
    "vslti.{t}",  "101000011 size:2 si:5 vj:5 vd:5", VD_VJ_SI, |b, i| lanewise(b, i, Lt(Signed));
    "vslti.{t}u", "101000100 size:2 ui:5 vj:5 vd:5", VD_VJ_UI, |b, i| lanewise(b, i, Lt(Unsigned));

    "vmul.{t}",  "001000010 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Mul);
    "vmuh.{t}",  "001000011 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, MulHigh(Signed));
    "vmuh.{t}u", "001000100 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, MulHigh(Unsigned));
    "vmadd.{t}", "001010100 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, MulAdd);
    "vmsub.{t}", "001010101 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, MulSub);
    "vdiv.{t}",  "001110000 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| divide(b, i, Div(Signed));
    "vdiv.{t}u", "001110010 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| divide(b, i, Div(Unsigned));
    "vmod.{t}",  "001110001 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| divide(b, i, Rem(Signed));
    "vmod.{t}u", "001110011 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| divide(b, i, Rem(Unsigned));

    "vhaddw.{wide}.{t}",        "000101010 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, HorizontalAdd(Signed));
    "vhaddw.{wide}u.{t}u",      "000101100 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, HorizontalAdd(Unsigned));
    "vhsubw.{wide}.{t}",        "000101011 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, HorizontalSub(Signed));
    "vhsubw.{wide}u.{t}u",      "000101101 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, HorizontalSub(Unsigned));
    "vaddwev.{wide}.{t}",       "000001111 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideAdd(Signs::Signed, Even));
    "vaddwev.{wide}.{t}u",      "000010111 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideAdd(Signs::Unsigned, Even));
    "vaddwev.{wide}.{t}u.{t}",  "000011111 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideAdd(Signs::Mixed, Even));
    "vaddwod.{wide}.{t}",       "000010001 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideAdd(Signs::Signed, Odd));
    "vaddwod.{wide}.{t}u",      "000011001 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideAdd(Signs::Unsigned, Odd));
    "vaddwod.{wide}.{t}u.{t}",  "000100000 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideAdd(Signs::Mixed, Odd));
    "vsubwev.{wide}.{t}",       "000010000 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideSub(Signed, Even));
    "vsubwev.{wide}.{t}u",      "000011000 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideSub(Unsigned, Even));
    "vsubwod.{wide}.{t}",       "000010010 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideSub(Signed, Odd));
    "vsubwod.{wide}.{t}u",      "000011010 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideSub(Unsigned, Odd));
    "vmulwev.{wide}.{t}",       "001001000 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideMul(Signs::Signed, Even));
    "vmulwev.{wide}.{t}u",      "001001100 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideMul(Signs::Unsigned, Even));
    "vmulwev.{wide}.{t}u.{t}",  "001010000 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideMul(Signs::Mixed, Even));
    "vmulwod.{wide}.{t}",       "001001001 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideMul(Signs::Signed, Odd));
    "vmulwod.{wide}.{t}u",      "001001101 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideMul(Signs::Unsigned, Odd));
    "vmulwod.{wide}.{t}u.{t}",  "001010001 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideMul(Signs::Mixed, Odd));
    "vmaddwev.{wide}.{t}",      "001010110 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideMulAdd(Signs::Signed, Even));
    "vmaddwev.{wide}.{t}u",     "001011010 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideMulAdd(Signs::Unsigned, Even));
    "vmaddwev.{wide}.{t}u.{t}", "001011110 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideMulAdd(Signs::Mixed, Even));
    "vmaddwod.{wide}.{t}",      "001010111 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideMulAdd(Signs::Signed, Odd));
    "vmaddwod.{wide}.{t}u",     "001011011 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideMulAdd(Signs::Unsigned, Odd));
    "vmaddwod.{wide}.{t}u.{t}", "001011111 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, WideMulAdd(Signs::Mixed, Odd));

    "vexth.{wide}.{t}",   "10100111101110 size:2 vj:5 vd:5", VD_VJ, |b, i| lanewise(b, i, Extend(Signed, High));
    "vexth.{wide}u.{t}u", "10100111101111 size:2 vj:5 vd:5", VD_VJ, |b, i| lanewise(b, i, Extend(Unsigned, High));
    "vextl.q.d",          "1100001001000000 vj:5 vd:5",      VD_VJ, |b, i| lanewise_as(b, i, Extend(Signed, Low), Lane::D);
    "vextl.qu.du",        "1100001101000000 vj:5 vd:5",      VD_VJ, |b, i| lanewise_as(b, i, Extend(Unsigned, Low), Lane::D);
}

/// `x` with zero in the lanes where `condition` has zero.
fn unless_zero(b: &mut Builder, lane: Lane, x: Vector, condition: Vector) -> Vector {
    let nonzero = b.lanes(TestBits, lane, &[condition, condition]);
    b.lanes(And, lane, &[x, nonzero])
}

/// A zero divisor gives zero.
fn divide(b: &mut Builder, i: Fields, op: LaneOp) {
    each_half(b, i, |b, half| {
        let result = b.lanes(op, lane(i), &[half.vj(), half.vk()]);
        unless_zero(b, lane(i), result, half.vk())
    });
}

/// `vk` times the signum of `vj`.
fn apply_sign(b: &mut Builder, i: Fields) {
    each_half(b, i, |b, half| {
        let negated = b.lanes(Neg, lane(i), &[half.vk()]);
        let signed = b.lanes(Blend, lane(i), &[half.vk(), negated, half.vj()]);
        unless_zero(b, lane(i), signed, half.vj())
    });
}

/// Clamps each lane to what one bit more than the immediate can hold.
fn saturate(b: &mut Builder, i: Fields, sign: Sign) {
    let (lane, unsigned_max) = (lane(i), u64::MAX >> (63 - unsigned_immediate(i)));
    let max = if sign == Signed { unsigned_max >> 1 } else { unsigned_max };
    let (upper, lower) = (b.splat(lane, max), b.splat(lane, !max));
    each_half(b, i, |b, half| {
        let capped = b.lanes(Min(sign), lane, &[half.vj(), upper]);
        if sign == Signed { b.lanes(Max(sign), lane, &[capped, lower]) } else { capped }
    });
}
