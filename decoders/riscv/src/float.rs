//! F, D, Zfhmin and Zfh: floating point.

use isasim_core::float::{Class, Format, Int, MinMax, Negate, Policy, Rounding};
use isasim_core::{BinOp, Builder, Cond, Extension, Fields, FloatOp, Mem, Row, Val, Width, row};

use crate::csr::ROUNDINGS;
use crate::features;
use crate::registers::f;
use crate::shapes::{rd, rs1};

pub const THREE: &str = "{f rd}, {f rs1}, {f rs2}";
const THREE_RM: &str = "{f rd}, {f rs1}, {f rs2}{rm}";
const FOUR_RM: &str = "{f rd}, {f rs1}, {f rs2}, {f rs3}{rm}";
pub const COMPARE: &str = "{x rd}, {f rs1}, {f rs2}";
const TO_INTEGER: &str = "{x rd}, {f rs1}{rm}";

/// A row with an `rm` field, of which 5 and 6 are reserved.
pub const fn rounded(row: Row) -> Row {
    row.when(|i| !matches!(i.u("rm"), 5 | 6))
}

/// The arithmetic of a format, by its suffix, its `fmt` bits, and the kind of `rm` operand in its conversions from words.
macro_rules! arithmetic_rows {
    ($s:literal, $fmt:literal, $word_rm:literal) => {
        &[
            rounded(row(
                concat!("fmadd.", $s),
                concat!("rs3:5 ", $fmt, " rs2:5 rs1:5 rm:3 rd:5 1000011"),
                FOUR_RM,
                fused,
            )),
            rounded(row(
                concat!("fmsub.", $s),
                concat!("rs3:5 ", $fmt, " rs2:5 rs1:5 rm:3 rd:5 1000111"),
                FOUR_RM,
                fused,
            )),
            rounded(row(
                concat!("fnmsub.", $s),
                concat!("rs3:5 ", $fmt, " rs2:5 rs1:5 rm:3 rd:5 1001011"),
                FOUR_RM,
                fused,
            )),
            rounded(row(
                concat!("fnmadd.", $s),
                concat!("rs3:5 ", $fmt, " rs2:5 rs1:5 rm:3 rd:5 1001111"),
                FOUR_RM,
                fused,
            )),
            rounded(row(
                concat!("fadd.", $s),
                concat!("00000 ", $fmt, " rs2:5 rs1:5 rm:3 rd:5 1010011"),
                THREE_RM,
                |b, i| arithmetic(b, i, FloatOp::Add),
            )),
            rounded(row(
                concat!("fsub.", $s),
                concat!("00001 ", $fmt, " rs2:5 rs1:5 rm:3 rd:5 1010011"),
                THREE_RM,
                |b, i| arithmetic(b, i, FloatOp::Sub),
            )),
            rounded(row(
                concat!("fmul.", $s),
                concat!("00010 ", $fmt, " rs2:5 rs1:5 rm:3 rd:5 1010011"),
                THREE_RM,
                |b, i| arithmetic(b, i, FloatOp::Mul),
            )),
            rounded(row(
                concat!("fdiv.", $s),
                concat!("00011 ", $fmt, " rs2:5 rs1:5 rm:3 rd:5 1010011"),
                THREE_RM,
                |b, i| arithmetic(b, i, FloatOp::Div),
            )),
            rounded(row(
                concat!("fsqrt.", $s),
                concat!("01011 ", $fmt, " 00000 rs1:5 rm:3 rd:5 1010011"),
                "{f rd}, {f rs1}{rm}",
                |b, i| arithmetic(b, i, FloatOp::Sqrt),
            )),
            row(concat!("fsgnj.", $s), concat!("00100 ", $fmt, " rs2:5 rs1:5 000 rd:5 1010011"), THREE, |b, i| {
                inject_sign(b, i, |b, x, y| b.xor(x, y))
            }),
            row(concat!("fsgnjn.", $s), concat!("00100 ", $fmt, " rs2:5 rs1:5 001 rd:5 1010011"), THREE, |b, i| {
                inject_sign(b, i, |b, x, y| b.binary(BinOp::Xnor, Width::W64, x, y))
            }),
            row(concat!("fsgnjx.", $s), concat!("00100 ", $fmt, " rs2:5 rs1:5 010 rd:5 1010011"), THREE, |b, i| {
                inject_sign(b, i, |_, _, y| y)
            }),
            row(concat!("fmin.", $s), concat!("00101 ", $fmt, " rs2:5 rs1:5 000 rd:5 1010011"), THREE, |b, i| {
                arithmetic(b, i, FloatOp::MinMax(MinMax::MinimumNumber))
            }),
            row(concat!("fmax.", $s), concat!("00101 ", $fmt, " rs2:5 rs1:5 001 rd:5 1010011"), THREE, |b, i| {
                arithmetic(b, i, FloatOp::MinMax(MinMax::MaximumNumber))
            }),
            row(concat!("fle.", $s), concat!("10100 ", $fmt, " rs2:5 rs1:5 000 rd:5 1010011"), COMPARE, |b, i| {
                compare(b, i, true, [1, 1, 0, 0])
            }),
            row(concat!("flt.", $s), concat!("10100 ", $fmt, " rs2:5 rs1:5 001 rd:5 1010011"), COMPARE, |b, i| {
                compare(b, i, true, [1, 0, 0, 0])
            }),
            row(concat!("feq.", $s), concat!("10100 ", $fmt, " rs2:5 rs1:5 010 rd:5 1010011"), COMPARE, |b, i| {
                compare(b, i, false, [0, 1, 0, 0])
            }),
            rounded(row(
                concat!("fcvt.w.", $s),
                concat!("11000 ", $fmt, " 00000 rs1:5 rm:3 rd:5 1010011"),
                TO_INTEGER,
                |b, i| to_integer(b, i, Int::I32),
            )),
            rounded(row(
                concat!("fcvt.wu.", $s),
                concat!("11000 ", $fmt, " 00001 rs1:5 rm:3 rd:5 1010011"),
                TO_INTEGER,
                |b, i| to_integer(b, i, Int::U32),
            )),
            rounded(row(
                concat!("fcvt.l.", $s),
                concat!("11000 ", $fmt, " 00010 rs1:5 rm:3 rd:5 1010011"),
                TO_INTEGER,
                |b, i| to_integer(b, i, Int::I64),
            )),
            rounded(row(
                concat!("fcvt.lu.", $s),
                concat!("11000 ", $fmt, " 00011 rs1:5 rm:3 rd:5 1010011"),
                TO_INTEGER,
                |b, i| to_integer(b, i, Int::U64),
            )),
            rounded(row(
                concat!("fcvt.", $s, ".w"),
                concat!("11010 ", $fmt, " 00000 rs1:5 rm:3 rd:5 1010011"),
                concat!("{f rd}, {x rs1}", $word_rm),
                |b, i| from_integer(b, i, Int::I32),
            )),
            rounded(row(
                concat!("fcvt.", $s, ".wu"),
                concat!("11010 ", $fmt, " 00001 rs1:5 rm:3 rd:5 1010011"),
                concat!("{f rd}, {x rs1}", $word_rm),
                |b, i| from_integer(b, i, Int::U32),
            )),
            rounded(row(
                concat!("fcvt.", $s, ".l"),
                concat!("11010 ", $fmt, " 00010 rs1:5 rm:3 rd:5 1010011"),
                "{f rd}, {x rs1}{rm}",
                |b, i| from_integer(b, i, Int::I64),
            )),
            rounded(row(
                concat!("fcvt.", $s, ".lu"),
                concat!("11010 ", $fmt, " 00011 rs1:5 rm:3 rd:5 1010011"),
                "{f rd}, {x rs1}{rm}",
                |b, i| from_integer(b, i, Int::U64),
            )),
            row(
                concat!("fclass.", $s),
                concat!("11100 ", $fmt, " 00000 rs1:5 001 rd:5 1010011"),
                "{x rd}, {f rs1}",
                classify,
            ),
        ]
    };
}

/// The loads, stores and moves of a format, by their suffix, its `fmt` bits and its width bits; then its conversions.
macro_rules! move_rows {
    ($w:literal, $fmt:literal, $width:literal, $($more:expr),*) => {&[
        row(concat!("fl", $w), concat!("imm:12 rs1:5 ", $width, " rd:5 0000111"), "{f rd}, {s imm}({x rs1})", load),
        row(concat!("fs", $w), concat!("imm:7 rs2:5 rs1:5 ", $width, " imm:5 0100111"), "{f rs2}, {s imm}({x rs1})", store),
        row(concat!("fmv.x.", $w),       concat!("11100 ", $fmt, " 00000 rs1:5 000 rd:5 1010011"), "{x rd}, {f rs1}", move_to_integer),
        row(concat!("fmv.", $w, ".x"),   concat!("11110 ", $fmt, " 00000 rs1:5 000 rd:5 1010011"), "{f rd}, {x rs1}", |b, i| write(b, i, format(i), rs1(i).into())),
        $($more),*
    ]};
}

pub const F: Extension = Extension { name: "F", needs: features::F, rows: arithmetic_rows!("s", "00", "{rm}") };
pub const D: Extension = Extension { name: "D", needs: features::D, rows: arithmetic_rows!("d", "01", "{exact_rm}") };
pub const ZFH: Extension = Extension { name: "Zfh", needs: features::ZFH, rows: arithmetic_rows!("h", "10", "{rm}") };

pub const F_MOVES: Extension = Extension { rows: move_rows!("w", "00", "010",), ..F };

#[rustfmt::skip]
pub const D_MOVES: Extension = Extension { name: "D", needs: features::D, rows: move_rows!("d", "01", "011",
    rounded(row("fcvt.s.d", "01000 00 00001 rs1:5 rm:3 rd:5 1010011", "{f rd}, {f rs1}{rm}", convert)),
    rounded(row("fcvt.d.s", "01000 01 00000 rs1:5 rm:3 rd:5 1010011", "{f rd}, {f rs1}{exact_rm}", convert))
)};

#[rustfmt::skip]
pub const ZFHMIN: Extension = Extension { name: "Zfhmin", needs: features::ZFHMIN, rows: move_rows!("h", "10", "001",
    rounded(row("fcvt.h.s", "01000 10 00000 rs1:5 rm:3 rd:5 1010011", "{f rd}, {f rs1}{rm}", convert)),
    rounded(row("fcvt.s.h", "01000 00 00010 rs1:5 rm:3 rd:5 1010011", "{f rd}, {f rs1}{exact_rm}", convert)),
    rounded(row("fcvt.h.d", "01000 10 00001 rs1:5 rm:3 rd:5 1010011", "{f rd}, {f rs1}{rm}", convert)).needs(features::D),
    rounded(row("fcvt.d.h", "01000 01 00010 rs1:5 rm:3 rd:5 1010011", "{f rd}, {f rs1}{exact_rm}", convert)).needs(features::D)
)};

/// The formats that a `fmt` field numbers.
const FORMATS: [Format; 3] = [Format::Single, Format::Double, Format::Half];

pub fn format(i: Fields) -> Format {
    FORMATS[(i.word >> 25 & 3) as usize]
}

/// The format that a load or store moves.
fn memory_format(i: Fields) -> (Format, Mem) {
    let format = [Format::Half, Format::Single, Format::Double][(i.word >> 12 & 3) as usize - 1];
    (format, Mem::unsigned(format.bits() as usize / 8))
}

/// The ones that stand above a narrower value in a register.
pub fn nan_box(format: Format) -> u64 {
    !(u64::MAX >> (64 - format.bits()))
}

/// A source register. One that is not properly boxed counts as the canonical NaN.
fn read(b: &mut Builder, i: Fields, name: &str, format: Format) -> Val {
    let (reg, boxing) = (f(i.index(name)), nan_box(format));
    if boxing == 0 {
        return reg.into();
    }
    b.select(Cond::GeU.of(reg, boxing), reg, Policy::RISCV.default_nan(format) as u64)
}

pub fn write(b: &mut Builder, i: Fields, format: Format, value: Val) {
    let boxed = b.or(value, nan_box(format));
    b.set(f(i.index("rd")), boxed);
}

/// An instruction with no `rm` field works whatever `frm` holds.
fn rounding(i: Fields) -> Option<Rounding> {
    ROUNDINGS.get(i.get("rm").unwrap_or(0) as usize).copied()
}

/// Applies `op` to the source registers that the encoding has.
fn operate(b: &mut Builder, i: Fields, op: FloatOp, format: Format) -> Val {
    let sources = ["rs1", "rs2", "rs3"].map(|name| i.get(name).map_or(Val::Imm(0), |_| read(b, i, name, format)));
    b.float_rounded(op, format, rounding(i), &sources)
}

pub fn arithmetic(b: &mut Builder, i: Fields, op: FloatOp) {
    let result = operate(b, i, op, format(i));
    write(b, i, format(i), result);
}

/// Bit 2 of the opcode negates the addend, and bit 3 the product.
fn fused(b: &mut Builder, i: Fields) {
    let mut negate = Negate::empty();
    negate.set(Negate::ADDEND, i.word & 4 != 0);
    negate.set(Negate::PRODUCT, i.word & 8 != 0);
    arithmetic(b, i, FloatOp::MulAdd(negate));
}

/// `flip` has its sign bit set where the sign of `rs1` is to change.
fn inject_sign(b: &mut Builder, i: Fields, flip: fn(&mut Builder, Val, Val) -> Val) {
    let format = format(i);
    let (x, y) = (read(b, i, "rs1", format), read(b, i, "rs2", format));
    // With both sources the same it is a move, negation or absolute value, which the constant cases make cheap.
    let same = i.u("rs1") == i.u("rs2") && i.word >> 13 & 1 == 0;
    let flips = if same { flip(b, Val::Imm(0), Val::Imm(0)) } else { flip(b, x, y) };
    let sign = b.and(flips, format.sign_bit() as u64);
    let result = b.xor(x, sign);
    write(b, i, format, result);
}

pub fn compare(b: &mut Builder, i: Fields, signalling: bool, results: [u8; 4]) {
    let result = operate(b, i, FloatOp::Compare { signalling, results }, format(i));
    b.set(rd(i), result);
}

/// A 32-bit result is sign-extended, even an unsigned one.
fn to_integer(b: &mut Builder, i: Fields, int: Int) {
    let integer = operate(b, i, FloatOp::ToInt(int), format(i));
    let extended = b.extract_signed(integer, 0, int.bits.into());
    b.set(rd(i), extended);
}

fn from_integer(b: &mut Builder, i: Fields, int: Int) {
    let result = b.float_rounded(FloatOp::FromInt(int), format(i), rounding(i), &[rs1(i).into()]);
    write(b, i, format(i), result);
}

/// The source's format stands where `rs2` would.
fn convert(b: &mut Builder, i: Fields) {
    let result = operate(b, i, FloatOp::Convert(format(i)), FORMATS[(i.word >> 20 & 3) as usize]);
    write(b, i, format(i), result);
}

/// The bit of `fclass` for a value.
pub fn class_mask(format: Format, value: u64) -> u64 {
    let value = u128::from(value & !nan_box(format));
    let from_zero = match format.classify(value, &Policy::RISCV) {
        Class::Zero => 0,
        Class::Subnormal => 1,
        Class::Normal => 2,
        Class::Infinite => 3,
        Class::QuietNan => return 1 << 9,
        _ => return 1 << 8,
    };
    if value & format.sign_bit() == 0 { 1 << (4 + from_zero) } else { 1 << (3 - from_zero) }
}

fn classify(b: &mut Builder, i: Fields) {
    let value = read(b, i, "rs1", format(i));
    let mask =
        b.pure(|value, fmt, _, _| class_mask(FORMATS[fmt as usize], value), &[value, Val::Imm(i.word >> 25 & 3)]);
    b.set(rd(i), mask);
}

fn move_to_integer(b: &mut Builder, i: Fields) {
    let bits = b.extract_signed(f(i.index("rs1")), 0, format(i).bits());
    b.set(rd(i), bits);
}

fn load(b: &mut Builder, i: Fields) {
    let (format, mem) = memory_format(i);
    let value = b.load(mem, rs1(i), i.s("imm"));
    write(b, i, format, value);
}

fn store(b: &mut Builder, i: Fields) {
    b.store(memory_format(i).1, rs1(i), i.s("imm"), f(i.index("rs2")));
}
