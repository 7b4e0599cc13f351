//! Zfa: additional floating-point instructions.

use isasim_core::float::{Env, Flags, Format, Int, MinMax, Policy, Rounding};
use isasim_core::{Builder, Extension, Fields, FloatOp, Illegal, row};

use crate::features;
use crate::float::{COMPARE, THREE, arithmetic, compare, format, rounded, write};
use crate::registers::f;
use crate::shapes::rd;

/// The rows that every format has, by its suffix and its `fmt` bits; then those of that format alone.
#[rustfmt::skip]
macro_rules! format_rows {
    ($s:literal, $fmt:literal, $($more:expr),*) => {&[
        row(concat!("fminm.", $s), concat!("00101 ", $fmt, " rs2:5 rs1:5 010 rd:5 1010011"), THREE, |b, i| arithmetic(b, i, FloatOp::MinMax(MinMax::Minimum))),
        row(concat!("fmaxm.", $s), concat!("00101 ", $fmt, " rs2:5 rs1:5 011 rd:5 1010011"), THREE, |b, i| arithmetic(b, i, FloatOp::MinMax(MinMax::Maximum))),
        row(concat!("fleq.", $s),  concat!("10100 ", $fmt, " rs2:5 rs1:5 100 rd:5 1010011"), COMPARE, |b, i| compare(b, i, false, [1, 1, 0, 0])),
        row(concat!("fltq.", $s),  concat!("10100 ", $fmt, " rs2:5 rs1:5 101 rd:5 1010011"), COMPARE, |b, i| compare(b, i, false, [1, 0, 0, 0])),
        rounded(row(concat!("fround.", $s),   concat!("01000 ", $fmt, " 00100 rs1:5 rm:3 rd:5 1010011"), "{f rd}, {f rs1}{rm}", round::<false>)),
        rounded(row(concat!("froundnx.", $s), concat!("01000 ", $fmt, " 00101 rs1:5 rm:3 rd:5 1010011"), "{f rd}, {f rs1}{rm}", round::<true>)),
        $($more),*
    ]};
}

#[rustfmt::skip]
pub const CONSTANT_LOADS: Extension = Extension { name: "Zfa", needs: features::ZFA, rows: &[
    row("fli.s", "11110 00 00001 index:5 000 rd:5 1010011", "{f rd}, {constant index}", load_constant),
    row("fli.d", "11110 01 00001 index:5 000 rd:5 1010011", "{f rd}, {constant index}", load_constant).needs(features::D),
    row("fli.h", "11110 10 00001 index:5 000 rd:5 1010011", "{f rd}, {constant index}", load_half_constant),
]};

pub const SINGLE: Extension = Extension { name: "Zfa", needs: features::ZFA, rows: format_rows!("s", "00",) };

pub const HALF: Extension =
    Extension { name: "Zfa", needs: features::ZFA.union(features::ZFH), rows: format_rows!("h", "10",) };

#[rustfmt::skip]
pub const DOUBLE: Extension = Extension { name: "Zfa", needs: features::ZFA.union(features::D), rows: format_rows!("d", "01",
    row("fcvtmod.w.d", "11000 01 01000 rs1:5 001 rd:5 1010011", "{x rd}, {f rs1}, rtz", to_word_modular)
)};

/// What `fli` loads, as assemblers write it. `min` is the least normal number.
#[rustfmt::skip]
pub const CONSTANTS: [&str; 32] = [
    "-1.0", "min", "1.52587890625e-05", "3.0517578125e-05", "0.00390625", "0.0078125", "0.0625", "0.125",
    "0.25", "0.3125", "0.375", "0.4375", "0.5", "0.625", "0.75", "0.875",
    "1.0", "1.25", "1.5", "1.75", "2.0", "2.5", "3.0", "4.0",
    "8.0", "16.0", "128.0", "256.0", "32768.0", "65536.0", "inf", "nan",
];

fn load_constant(b: &mut Builder, i: Fields) {
    let format = format(i);
    let value = match CONSTANTS[i.index("index")].parse::<f64>() {
        Ok(value) => Env::new(&Policy::RISCV).convert(Format::Double, format, value.to_bits().into()),
        Err(_) => format.pack(false, 1, 0),
    };
    write(b, i, format, (value as u64).into());
}

/// Either Zfh or Zvfh brings it.
fn load_half_constant(b: &mut Builder, i: Fields) {
    if !b.cpu().features().intersects(features::ZFH | features::ZVFH) {
        return b.trap(Illegal::Needs(features::ZFH));
    }
    load_constant(b, i);
}

fn round<const SIGNAL_INEXACT: bool>(b: &mut Builder, i: Fields) {
    arithmetic(b, i, FloatOp::RoundToIntegral { signal_inexact: SIGNAL_INEXACT });
}

/// The low word of the truncated value, with the flags of `fcvt.w.d`.
fn to_word_modular(b: &mut Builder, i: Fields) {
    let (rd, source) = (rd(i), f(i.index("rs1")));
    b.helper(move |cx| {
        let (value, mut env) = (cx.get(source), Env { rounding: Rounding::TowardZero, ..cx.float_env() });
        env.to_int(Format::Double, value.into(), Int::I32);
        // The remainder is exact, and is a NaN, which casts to zero, for infinities and NaNs.
        let low = (f64::from_bits(value) % (1_u64 << 32) as f64) as i64 as i32;
        cx.set(rd, i64::from(low) as u64);
        cx.raise(env.flags & Flags::IEEE)
    });
}
