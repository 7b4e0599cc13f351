//! Vector integer arithmetic and comparisons.

use isasim_core::lanes::Lane::{self, B, D, H, Q, W};
use isasim_core::lanes::LaneOp::{self, *};
use isasim_core::lanes::Part::{Even, Odd};
use isasim_core::lanes::Rounding::{Floor, HalfUp};
use isasim_core::lanes::Sign::{self, Signed, Unsigned};
use isasim_core::lanes::{Signs, V128};
use isasim_core::{Builder, Extension, Fields, row};

use super::shapes::*;
use crate::features::{V3_0, V3_1, VMX};
use crate::operands::*;
use crate::registers::{self, SATURATED, VSCR_SLOTS};

#[rustfmt::skip]
pub const INTEGER: Extension = Extension { name: "VMX integer", needs: VMX, rows: &[
    row("vaddubm",  "000100 VRT:5 VRA:5 VRB:5 00000000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Add, B)),
    row("vadduhm",  "000100 VRT:5 VRA:5 VRB:5 00001000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Add, H)),
    row("vadduwm",  "000100 VRT:5 VRA:5 VRB:5 00010000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Add, W)),
    row("vaddudm",  "000100 VRT:5 VRA:5 VRB:5 00011000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Add, D)),
    row("vadduqm",  "000100 VRT:5 VRA:5 VRB:5 00100000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Add, Q)),
    row("vsububm",  "000100 VRT:5 VRA:5 VRB:5 10000000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Sub, B)),
    row("vsubuhm",  "000100 VRT:5 VRA:5 VRB:5 10001000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Sub, H)),
    row("vsubuwm",  "000100 VRT:5 VRA:5 VRB:5 10010000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Sub, W)),
    row("vsubudm",  "000100 VRT:5 VRA:5 VRB:5 10011000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Sub, D)),
    row("vsubuqm",  "000100 VRT:5 VRA:5 VRB:5 10100000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Sub, Q)),
    row("vaddcuw",  "000100 VRT:5 VRA:5 VRB:5 00110000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Carry, W)),
    row("vaddcuq",  "000100 VRT:5 VRA:5 VRB:5 00101000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Carry, Q)),
    row("vsubcuw",  "000100 VRT:5 VRA:5 VRB:5 10110000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, NoBorrow, W)),
    row("vsubcuq",  "000100 VRT:5 VRA:5 VRB:5 10101000000", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, NoBorrow, Q)),
    row("vnegw",    "000100 VRT:5 00110 VRB:5 11000000010", "{VRT}, {VRB}", |b, i| lanes(b, i, Neg, W)).needs(V3_0),
    row("vnegd",    "000100 VRT:5 00111 VRB:5 11000000010", "{VRT}, {VRB}", |b, i| lanes(b, i, Neg, D)).needs(V3_0),
    row("vaddeuqm", "000100 VRT:5 VRA:5 VRB:5 VRC:5 111100", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| lanes(b, i, AddExtended, Q)),
    row("vaddecuq", "000100 VRT:5 VRA:5 VRB:5 VRC:5 111101", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| lanes(b, i, AddExtendedCarry, Q)),
    row("vsubeuqm", "000100 VRT:5 VRA:5 VRB:5 VRC:5 111110", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| lanes(b, i, SubExtended, Q)),
    row("vsubecuq", "000100 VRT:5 VRA:5 VRB:5 VRC:5 111111", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| lanes(b, i, SubExtendedCarry, Q)),
    row("vaddsbs",  "000100 VRT:5 VRA:5 VRB:5 01100000000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, AddSat(Signed), B)),
    row("vaddshs",  "000100 VRT:5 VRA:5 VRB:5 01101000000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, AddSat(Signed), H)),
    row("vaddsws",  "000100 VRT:5 VRA:5 VRB:5 01110000000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, AddSat(Signed), W)),
    row("vaddubs",  "000100 VRT:5 VRA:5 VRB:5 01000000000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, AddSat(Unsigned), B)),
    row("vadduhs",  "000100 VRT:5 VRA:5 VRB:5 01001000000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, AddSat(Unsigned), H)),
    row("vadduws",  "000100 VRT:5 VRA:5 VRB:5 01010000000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, AddSat(Unsigned), W)),
    row("vsubsbs",  "000100 VRT:5 VRA:5 VRB:5 11100000000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, SubSat(Signed), B)),
    row("vsubshs",  "000100 VRT:5 VRA:5 VRB:5 11101000000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, SubSat(Signed), H)),
    row("vsubsws",  "000100 VRT:5 VRA:5 VRB:5 11110000000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, SubSat(Signed), W)),
    row("vsububs",  "000100 VRT:5 VRA:5 VRB:5 11000000000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, SubSat(Unsigned), B)),
    row("vsubuhs",  "000100 VRT:5 VRA:5 VRB:5 11001000000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, SubSat(Unsigned), H)),
    row("vsubuws",  "000100 VRT:5 VRA:5 VRB:5 11010000000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, SubSat(Unsigned), W)),

    row("vavgsb",   "000100 VRT:5 VRA:5 VRB:5 10100000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Average(Signed, HalfUp), B)),
    row("vavgsh",   "000100 VRT:5 VRA:5 VRB:5 10101000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Average(Signed, HalfUp), H)),
    row("vavgsw",   "000100 VRT:5 VRA:5 VRB:5 10110000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Average(Signed, HalfUp), W)),
    row("vavgub",   "000100 VRT:5 VRA:5 VRB:5 10000000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Average(Unsigned, HalfUp), B)),
    row("vavguh",   "000100 VRT:5 VRA:5 VRB:5 10001000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Average(Unsigned, HalfUp), H)),
    row("vavguw",   "000100 VRT:5 VRA:5 VRB:5 10010000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Average(Unsigned, HalfUp), W)),
    row("vabsdub",  "000100 VRT:5 VRA:5 VRB:5 10000000011", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, AbsDiff(Unsigned), B)).needs(V3_0),
    row("vabsduh",  "000100 VRT:5 VRA:5 VRB:5 10001000011", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, AbsDiff(Unsigned), H)).needs(V3_0),
    row("vabsduw",  "000100 VRT:5 VRA:5 VRB:5 10010000011", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, AbsDiff(Unsigned), W)).needs(V3_0),
    row("vmaxsb",   "000100 VRT:5 VRA:5 VRB:5 00100000010", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Max(Signed), B)),
    row("vmaxsh",   "000100 VRT:5 VRA:5 VRB:5 00101000010", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Max(Signed), H)),
    row("vmaxsw",   "000100 VRT:5 VRA:5 VRB:5 00110000010", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Max(Signed), W)),
    row("vmaxsd",   "000100 VRT:5 VRA:5 VRB:5 00111000010", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Max(Signed), D)),
    row("vmaxub",   "000100 VRT:5 VRA:5 VRB:5 00000000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Max(Unsigned), B)),
    row("vmaxuh",   "000100 VRT:5 VRA:5 VRB:5 00001000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Max(Unsigned), H)),
    row("vmaxuw",   "000100 VRT:5 VRA:5 VRB:5 00010000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Max(Unsigned), W)),
    row("vmaxud",   "000100 VRT:5 VRA:5 VRB:5 00011000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Max(Unsigned), D)),
    row("vminsb",   "000100 VRT:5 VRA:5 VRB:5 01100000010", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Min(Signed), B)),
    row("vminsh",   "000100 VRT:5 VRA:5 VRB:5 01101000010", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Min(Signed), H)),
    row("vminsw",   "000100 VRT:5 VRA:5 VRB:5 01110000010", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Min(Signed), W)),
    row("vminsd",   "000100 VRT:5 VRA:5 VRB:5 01111000010", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Min(Signed), D)),
    row("vminub",   "000100 VRT:5 VRA:5 VRB:5 01000000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Min(Unsigned), B)),
    row("vminuh",   "000100 VRT:5 VRA:5 VRB:5 01001000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Min(Unsigned), H)),
    row("vminuw",   "000100 VRT:5 VRA:5 VRB:5 01010000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Min(Unsigned), W)),
    row("vminud",   "000100 VRT:5 VRA:5 VRB:5 01011000010", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Min(Unsigned), D)),
    row("vextsb2w", "000100 VRT:5 10000 VRB:5 11000000010", "{VRT}, {VRB}", |b, i| extend_sign(b, i, B, W)).needs(V3_0),
    row("vextsh2w", "000100 VRT:5 10001 VRB:5 11000000010", "{VRT}, {VRB}", |b, i| extend_sign(b, i, H, W)).needs(V3_0),
    row("vextsb2d", "000100 VRT:5 11000 VRB:5 11000000010", "{VRT}, {VRB}", |b, i| extend_sign(b, i, B, D)).needs(V3_0),
    row("vextsh2d", "000100 VRT:5 11001 VRB:5 11000000010", "{VRT}, {VRB}", |b, i| extend_sign(b, i, H, D)).needs(V3_0),
    row("vextsw2d", "000100 VRT:5 11010 VRB:5 11000000010", "{VRT}, {VRB}", |b, i| extend_sign(b, i, W, D)).needs(V3_0),
    row("vextsd2q", "000100 VRT:5 11011 VRB:5 11000000010", "{VRT}, {VRB}", |b, i| extend_sign(b, i, D, Q)).needs(V3_1),

    row("vmulesb",    "000100 VRT:5 VRA:5 VRB:5 01100001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Signed, Odd), B)),
    row("vmulesh",    "000100 VRT:5 VRA:5 VRB:5 01101001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Signed, Odd), H)),
    row("vmulesw",    "000100 VRT:5 VRA:5 VRB:5 01110001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Signed, Odd), W)),
    row("vmulesd",    "000100 VRT:5 VRA:5 VRB:5 01111001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Signed, Odd), D)).needs(V3_1),
    row("vmuleub",    "000100 VRT:5 VRA:5 VRB:5 01000001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Unsigned, Odd), B)),
    row("vmuleuh",    "000100 VRT:5 VRA:5 VRB:5 01001001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Unsigned, Odd), H)),
    row("vmuleuw",    "000100 VRT:5 VRA:5 VRB:5 01010001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Unsigned, Odd), W)),
    row("vmuleud",    "000100 VRT:5 VRA:5 VRB:5 01011001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Unsigned, Odd), D)).needs(V3_1),
    row("vmulosb",    "000100 VRT:5 VRA:5 VRB:5 00100001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Signed, Even), B)),
    row("vmulosh",    "000100 VRT:5 VRA:5 VRB:5 00101001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Signed, Even), H)),
    row("vmulosw",    "000100 VRT:5 VRA:5 VRB:5 00110001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Signed, Even), W)),
    row("vmulosd",    "000100 VRT:5 VRA:5 VRB:5 00111001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Signed, Even), D)).needs(V3_1),
    row("vmuloub",    "000100 VRT:5 VRA:5 VRB:5 00000001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Unsigned, Even), B)),
    row("vmulouh",    "000100 VRT:5 VRA:5 VRB:5 00001001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Unsigned, Even), H)),
    row("vmulouw",    "000100 VRT:5 VRA:5 VRB:5 00010001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Unsigned, Even), W)),
    row("vmuloud",    "000100 VRT:5 VRA:5 VRB:5 00011001000", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, WideMul(Signs::Unsigned, Even), D)).needs(V3_1),
    row("vmuluwm",    "000100 VRT:5 VRA:5 VRB:5 00010001001", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Mul, W)),
    row("vmulld",     "000100 VRT:5 VRA:5 VRB:5 00111001001", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Mul, D)).needs(V3_1),
    row("vmulhsw",    "000100 VRT:5 VRA:5 VRB:5 01110001001", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, MulHigh(Signed), W)).needs(V3_1),
    row("vmulhsd",    "000100 VRT:5 VRA:5 VRB:5 01111001001", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, MulHigh(Signed), D)).needs(V3_1),
    row("vmulhuw",    "000100 VRT:5 VRA:5 VRB:5 01010001001", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, MulHigh(Unsigned), W)).needs(V3_1),
    row("vmulhud",    "000100 VRT:5 VRA:5 VRB:5 01011001001", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, MulHigh(Unsigned), D)).needs(V3_1),
    row("vmladduhm",  "000100 VRT:5 VRA:5 VRB:5 VRC:5 100010", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| lanes(b, i, MulAdd, H)),
    row("vmhaddshs",  "000100 VRT:5 VRA:5 VRB:5 VRC:5 100000", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| lanes(b, i, MulQAdd(Floor), H)),
    row("vmhraddshs", "000100 VRT:5 VRA:5 VRB:5 VRC:5 100001", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| lanes(b, i, MulQAdd(HalfUp), H)),

    row("vmsumubm", "000100 VRT:5 VRA:5 VRB:5 VRC:5 100100", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| multiply_sum(b, i, B, [Unsigned; 2], None)),
    row("vmsummbm", "000100 VRT:5 VRA:5 VRB:5 VRC:5 100101", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| multiply_sum(b, i, B, [Signed, Unsigned], None)),
    row("vmsumuhm", "000100 VRT:5 VRA:5 VRB:5 VRC:5 100110", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| multiply_sum(b, i, H, [Unsigned; 2], None)),
    row("vmsumshm", "000100 VRT:5 VRA:5 VRB:5 VRC:5 101000", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| multiply_sum(b, i, H, [Signed; 2], None)),
    row("vmsumuhs", "000100 VRT:5 VRA:5 VRB:5 VRC:5 100111", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| multiply_sum(b, i, H, [Unsigned; 2], Some(Unsigned))),
    row("vmsumshs", "000100 VRT:5 VRA:5 VRB:5 VRC:5 101001", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| multiply_sum(b, i, H, [Signed; 2], Some(Signed))),
    row("vmsumudm", "000100 VRT:5 VRA:5 VRB:5 VRC:5 100011", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| lanes(b, i, DotAdd(Unsigned), D)).needs(V3_0),
    row("vmsumcud", "000100 VRT:5 VRA:5 VRB:5 VRC:5 010111", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| whole(b, i, multiply_sum_carry)).needs(V3_1),
    row("vsum4ubs", "000100 VRT:5 VRA:5 VRB:5 11000001000", "{VRT}, {VRA}, {VRB}",
        |b, i| sum_across(b, i, B, W, Unsigned)),
    row("vsum4sbs", "000100 VRT:5 VRA:5 VRB:5 11100001000", "{VRT}, {VRA}, {VRB}",
        |b, i| sum_across(b, i, B, W, Signed)),
    row("vsum4shs", "000100 VRT:5 VRA:5 VRB:5 11001001000", "{VRT}, {VRA}, {VRB}",
        |b, i| sum_across(b, i, H, W, Signed)),
    row("vsum2sws", "000100 VRT:5 VRA:5 VRB:5 11010001000", "{VRT}, {VRA}, {VRB}",
        |b, i| sum_across(b, i, W, D, Signed)),
    row("vsumsws",  "000100 VRT:5 VRA:5 VRB:5 11110001000", "{VRT}, {VRA}, {VRB}",
        |b, i| sum_across(b, i, W, Q, Signed)),

    row("vdivsw",  "000100 VRT:5 VRA:5 VRB:5 00110001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Quotient, Signed, W)).needs(V3_1),
    row("vdivsd",  "000100 VRT:5 VRA:5 VRB:5 00111001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Quotient, Signed, D)).needs(V3_1),
    row("vdivsq",  "000100 VRT:5 VRA:5 VRB:5 00100001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Quotient, Signed, Q)).needs(V3_1),
    row("vdivuw",  "000100 VRT:5 VRA:5 VRB:5 00010001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Quotient, Unsigned, W)).needs(V3_1),
    row("vdivud",  "000100 VRT:5 VRA:5 VRB:5 00011001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Quotient, Unsigned, D)).needs(V3_1),
    row("vdivuq",  "000100 VRT:5 VRA:5 VRB:5 00000001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Quotient, Unsigned, Q)).needs(V3_1),
    row("vmodsw",  "000100 VRT:5 VRA:5 VRB:5 11110001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Remainder, Signed, W)).needs(V3_1),
    row("vmodsd",  "000100 VRT:5 VRA:5 VRB:5 11111001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Remainder, Signed, D)).needs(V3_1),
    row("vmodsq",  "000100 VRT:5 VRA:5 VRB:5 11100001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Remainder, Signed, Q)).needs(V3_1),
    row("vmoduw",  "000100 VRT:5 VRA:5 VRB:5 11010001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Remainder, Unsigned, W)).needs(V3_1),
    row("vmodud",  "000100 VRT:5 VRA:5 VRB:5 11011001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Remainder, Unsigned, D)).needs(V3_1),
    row("vmoduq",  "000100 VRT:5 VRA:5 VRB:5 11000001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Remainder, Unsigned, Q)).needs(V3_1),
    row("vdivesw", "000100 VRT:5 VRA:5 VRB:5 01110001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Extended, Signed, W)).needs(V3_1),
    row("vdivesd", "000100 VRT:5 VRA:5 VRB:5 01111001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Extended, Signed, D)).needs(V3_1),
    row("vdivesq", "000100 VRT:5 VRA:5 VRB:5 01100001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Extended, Signed, Q)).needs(V3_1),
    row("vdiveuw", "000100 VRT:5 VRA:5 VRB:5 01010001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Extended, Unsigned, W)).needs(V3_1),
    row("vdiveud", "000100 VRT:5 VRA:5 VRB:5 01011001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Extended, Unsigned, D)).needs(V3_1),
    row("vdiveuq", "000100 VRT:5 VRA:5 VRB:5 01000001011", "{VRT}, {VRA}, {VRB}",
        |b, i| divide(b, i, Division::Extended, Unsigned, Q)).needs(V3_1),

    row("vcmpequb{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 0000000110", "{VRT}, {VRA}, {VRB}", |b, i| compare(b, i, Eq, B)),
    row("vcmpequh{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 0001000110", "{VRT}, {VRA}, {VRB}", |b, i| compare(b, i, Eq, H)),
    row("vcmpequw{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 0010000110", "{VRT}, {VRA}, {VRB}", |b, i| compare(b, i, Eq, W)),
    row("vcmpequd{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 0011000111", "{VRT}, {VRA}, {VRB}", |b, i| compare(b, i, Eq, D)),
    row("vcmpequq{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 0111000111", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Eq, Q)).needs(V3_1),
    row("vcmpneb{Rc}",  "000100 VRT:5 VRA:5 VRB:5 Rc:1 0000000111", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Ne, B)).needs(V3_0),
    row("vcmpneh{Rc}",  "000100 VRT:5 VRA:5 VRB:5 Rc:1 0001000111", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Ne, H)).needs(V3_0),
    row("vcmpnew{Rc}",  "000100 VRT:5 VRA:5 VRB:5 Rc:1 0010000111", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Ne, W)).needs(V3_0),
    row("vcmpgtsb{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 1100000110", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Gt(Signed), B)),
    row("vcmpgtsh{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 1101000110", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Gt(Signed), H)),
    row("vcmpgtsw{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 1110000110", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Gt(Signed), W)),
    row("vcmpgtsd{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 1111000111", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Gt(Signed), D)),
    row("vcmpgtsq{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 1110000111", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Gt(Signed), Q)).needs(V3_1),
    row("vcmpgtub{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 1000000110", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Gt(Unsigned), B)),
    row("vcmpgtuh{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 1001000110", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Gt(Unsigned), H)),
    row("vcmpgtuw{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 1010000110", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Gt(Unsigned), W)),
    row("vcmpgtud{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 1011000111", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Gt(Unsigned), D)),
    row("vcmpgtuq{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 1010000111", "{VRT}, {VRA}, {VRB}",
        |b, i| compare(b, i, Gt(Unsigned), Q)).needs(V3_1),
    row("vcmpnezb{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 0100000111", "{VRT}, {VRA}, {VRB}",
        |b, i| compare_unequal_or_zero(b, i, B)).needs(V3_0),
    row("vcmpnezh{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 0101000111", "{VRT}, {VRA}, {VRB}",
        |b, i| compare_unequal_or_zero(b, i, H)).needs(V3_0),
    row("vcmpnezw{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 0110000111", "{VRT}, {VRA}, {VRB}",
        |b, i| compare_unequal_or_zero(b, i, W)).needs(V3_0),
    row("vcmpuq",       "000100 BF:3 -- VRA:5 VRB:5 00100000001", "{BF}, {VRA}, {VRB}",
        |b, i| compare_quadwords(b, i, order)).needs(V3_1),
    row("vcmpsq",       "000100 BF:3 -- VRA:5 VRB:5 00101000001", "{BF}, {VRA}, {VRB}",
        |b, i| compare_quadwords(b, i, |x, y| order(x as i128, y as i128))).needs(V3_1),

    row("mfvscr", "000100 VRT:5 ---------- 11000000100", "{VRT}", move_from_vscr),
    row("mtvscr", "000100 ---------- VRB:5 11001000100", "{VRB}", move_to_vscr),
]};

fn extend_sign(b: &mut Builder, i: Fields, from: Lane, to: Lane) {
    each(b, i, to, move |x, _, _| number(x, from, Signed) as u128);
}

/// Makes each word `sum(operands, n)`, saturated if `saturation` says how.
fn word_sums(
    b: &mut Builder,
    i: Fields,
    saturation: Option<Sign>,
    sum: impl Fn([u128; 3], usize) -> i128 + Send + Sync + 'static,
) {
    let operands = Operands::of(i);
    b.helper(move |cx| {
        let (values, mut saturated) = (operands.read(cx), false);
        let result = from_elements(W, |n| {
            let exact = sum(values, n);
            let fitted = match saturation {
                None => exact,
                Some(Signed) => exact.clamp(i32::MIN.into(), i32::MAX.into()),
                Some(Unsigned) => exact.min(u32::MAX.into()),
            };
            saturated |= fitted != exact;
            fitted as u128
        });
        operands.write(cx, result);
        if saturated {
            cx.set(SATURATED.low(), 1);
        }
        Ok(())
    });
}

fn value(vector: u128, lane: Lane, n: usize, sign: Sign) -> i128 {
    number(element(vector, lane, n), lane, sign)
}

/// Adds the products within each word to that word of C.
fn multiply_sum(b: &mut Builder, i: Fields, lane: Lane, signs: [Sign; 2], saturation: Option<Sign>) {
    let count = 4 / lane.bytes();
    word_sums(b, i, saturation, move |[x, y, z], word| {
        let product = |n| value(x, lane, n, signs[0]) * value(y, lane, n, signs[1]);
        (word * count..(word + 1) * count).map(product).sum::<i128>() + value(z, W, word, signs[0])
    });
}

fn multiply_sum_carry(x: u128, y: u128, z: u128) -> u128 {
    let [first, second] = [0, 1].map(|n| element(x, D, n) * element(y, D, n));
    let (sum, carry) = first.overflowing_add(second);
    u128::from(carry) + u128::from(sum.overflowing_add(z).1)
}

/// Adds the elements of A within each `group` to the group's last word of B, and clears the other words.
fn sum_across(b: &mut Builder, i: Fields, lane: Lane, group: Lane, sign: Sign) {
    word_sums(b, i, Some(sign), move |[x, y, _], word| {
        let end = 4 * (word + 1);
        if !end.is_multiple_of(group.bytes()) {
            return 0;
        }
        let elements = (end - group.bytes()) / lane.bytes()..end / lane.bytes();
        elements.map(|n| value(x, lane, n, sign)).sum::<i128>() + value(y, W, word, sign)
    });
}

#[derive(Clone, Copy)]
enum Division {
    Quotient,
    Remainder,
    /// The quotient of the dividend shifted left by its width.
    Extended,
}

impl Division {
    /// `None` if the divisor is zero or the quotient does not fit.
    fn apply(self, sign: Sign, lane: Lane, operands: [u128; 2]) -> Option<u128> {
        let negative = operands.map(|x| sign == Signed && number(x, lane, sign) < 0);
        let with_sign = |negative, x: u128| if negative { x.wrapping_neg() & lane.mask() } else { x };
        let [x, y] = [0, 1].map(|n| with_sign(negative[n], operands[n]));
        let quotient = match self {
            Self::Extended => (x < y).then(|| fraction(x, y, lane.bits()))?,
            _ => x.checked_div(y)?,
        };
        let differ = negative[0] != negative[1];
        let fits = sign == Unsigned || quotient <= lane.mask() / 2 + u128::from(differ);
        fits.then(|| {
            if matches!(self, Self::Remainder) { with_sign(negative[0], x % y) } else { with_sign(differ, quotient) }
        })
    }
}

/// The first `bits` binary places of `x / y`, which is less than one.
fn fraction(mut x: u128, y: u128, bits: u32) -> u128 {
    (0..bits).fold(0, |quotient, _| {
        let fits = x >= y - x;
        x = if fits { x - (y - x) } else { x + x };
        quotient << 1 | u128::from(fits)
    })
}

fn divide(b: &mut Builder, i: Fields, division: Division, sign: Sign, lane: Lane) {
    let operands = Operands::of(i);
    b.helper(move |cx| {
        let [x, y, _] = operands.read(cx);
        let result = |n| division.apply(sign, lane, [element(x, lane, n), element(y, lane, n)]);
        operands.undefined(cx, from_elements(lane, |n| result(n).map_or(u128::MAX, |_| 0)));
        operands.write(cx, from_elements(lane, |n| result(n).unwrap_or(0)));
        Ok(())
    });
}

fn compare(b: &mut Builder, i: Fields, op: LaneOp, lane: Lane) {
    lanes(b, i, op, lane);
    record_comparison(b, i);
}

fn compare_unequal_or_zero(b: &mut Builder, i: Fields, lane: Lane) {
    let ([x, y, _], zero) = (three_sources(i), b.vector(0, 0));
    let tests = [b.lanes(Ne, lane, &[x, y]), b.lanes(Eq, lane, &[x, zero])];
    lanes_of(b, i, Or, D, &tests);
    record_comparison(b, i);
}

fn compare_quadwords(b: &mut Builder, i: Fields, order: fn(u128, u128) -> u64) {
    let ([x, y, _], field) = (three_sources(i), bf(i));
    b.helper(move |cx| {
        cx.set(field, order(cx.vector(x).into(), cx.vector(y).into()));
        Ok(())
    });
}

fn move_from_vscr(b: &mut Builder, i: Fields) {
    let target = xt(i);
    b.helper(move |cx| {
        cx.set_vector(target, V128([registers::vscr(cx.regs()), 0]));
        Ok(())
    });
}

fn move_to_vscr(b: &mut Builder, i: Fields) {
    let source = sources(i)[0].low();
    b.helper(move |cx| {
        let value = cx.get(source);
        // A reserved bit that was set may read as anything.
        cx.undefined_bits("vscr", value & 0xfffe_fffe);
        registers::set_vscr(cx.regs_mut(VSCR_SLOTS), value);
        Ok(())
    });
}
