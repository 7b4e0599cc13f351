//! The operand forms of the OP-V major opcode, and the tables that list an operation once for all of its forms.

use isasim_core::{Fields, Reg, Row, Val};

use crate::registers::f;
use crate::shapes::rs1;

pub const BINARY: &str = "v{u vd}, v{u vs2}, {source}{vm}";
pub const UNARY: &str = "v{u vd}, v{u vs2}{vm}";
pub const MULTIPLY_ADD: &str = "v{u vd}, {source}, v{u vs2}{vm}";

/// The row for one form. Its first letter is that of OPI, OPM or OPF, and its second the kind of source: a vector, `x`
/// or `f` register, or a signed (`i`) or unsigned (`u`) immediate. With `m`, `v0` is an operand; with `1`, `vm` is one.
/// `red` and `mask` are the forms of reductions and of mask logic.
#[rustfmt::skip]
macro_rules! form {
    (iv $($rest:tt)*)   => { form!("v" "vm:1 vs2:5 vs1:5 000" $($rest)*) };
    (ix $($rest:tt)*)   => { form!("x" "vm:1 vs2:5 rs1:5 100" $($rest)*) };
    (ii $($rest:tt)*)   => { form!("i" "vm:1 vs2:5 simm:5 011" $($rest)*) };
    (iu $($rest:tt)*)   => { form!("i" "vm:1 vs2:5 uimm:5 011" $($rest)*) };
    (mv $($rest:tt)*)   => { form!("v" "vm:1 vs2:5 vs1:5 010" $($rest)*) };
    (mx $($rest:tt)*)   => { form!("x" "vm:1 vs2:5 rs1:5 110" $($rest)*) };
    (fv $($rest:tt)*)   => { form!("v" "vm:1 vs2:5 vs1:5 001" $($rest)*) };
    (ff $($rest:tt)*)   => { form!("f" "vm:1 vs2:5 fs1:5 101" $($rest)*) };
    (ivm $($rest:tt)*)  => { form!("vm" "0 vs2:5 vs1:5 000" $($rest)*) };
    (ixm $($rest:tt)*)  => { form!("xm" "0 vs2:5 rs1:5 100" $($rest)*) };
    (iim $($rest:tt)*)  => { form!("im" "0 vs2:5 simm:5 011" $($rest)*) };
    (ffm $($rest:tt)*)  => { form!("fm" "0 vs2:5 fs1:5 101" $($rest)*) };
    (iv1 $($rest:tt)*)  => { form!("v" "1 vs2:5 vs1:5 000" $($rest)*) };
    (ix1 $($rest:tt)*)  => { form!("x" "1 vs2:5 rs1:5 100" $($rest)*) };
    (ii1 $($rest:tt)*)  => { form!("i" "1 vs2:5 simm:5 011" $($rest)*) };
    (ired $($rest:tt)*) => { form!("s" "vm:1 vs2:5 vs1:5 000" $($rest)*) };
    (mred $($rest:tt)*) => { form!("s" "vm:1 vs2:5 vs1:5 010" $($rest)*) };
    (fred $($rest:tt)*) => { form!("s" "vm:1 vs2:5 vs1:5 001" $($rest)*) };
    (mask $($rest:tt)*) => { form!("m" "1 vs2:5 vs1:5 010" $($rest)*) };
    ($suffix:literal $middle:literal $stem:literal $funct6:literal $operands:ident $lowering:ident) => {
        isasim_core::row(concat!($stem, $suffix), concat!($funct6, " ", $middle, " vd:5 1010111"), $operands, $lowering)
    };
}

/// Lines of `STEM FUNCT6 [FORMS] OPERANDS LOWERING;`, and after `..` a list of ordinary rows.
macro_rules! rows {
    ($($stem:literal $funct6:literal [$($form:ident)+] $operands:ident $lowering:expr;)* $(.. $more:expr)?) => {{
        use $crate::vector::forms::{count, flatten, form};
        const LINES: &[&[isasim_core::Row]] = &[
            $({
                const LOWERING: isasim_core::Lowering = $lowering;
                &[$(form!($form $stem $funct6 $operands LOWERING)),+]
            },)*
            $(&$more)?
        ];
        &flatten::<{ count(LINES) }>(LINES)
    }};
}
pub(super) use {form, rows};

pub const fn count(lines: &[&[Row]]) -> usize {
    match lines {
        [] => 0,
        [first, rest @ ..] => first.len() + count(rest),
    }
}

pub const fn flatten<const N: usize>(lines: &[&[Row]]) -> [Row; N] {
    let (mut rows, mut filled, mut line) = ([lines[0][0]; N], 0, 0);
    while line < lines.len() {
        rows.split_at_mut(filled).1.split_at_mut(lines[line].len()).0.copy_from_slice(lines[line]);
        filled += lines[line].len();
        line += 1;
    }
    rows
}

/// The operand that stands where `vs1` does.
#[derive(Clone, Copy)]
pub enum Source {
    Vector(usize),
    Integer(Val),
    Float(Reg),
    None,
}

/// What an instruction does with `v0`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum V0 {
    Unused,
    Mask,
    /// Each element's bit is an operand: a carry, a borrow, or a merge's choice.
    Operand,
}

/// The vector operands that an encoding has. A store's `vs3` is its `vd`.
#[derive(Clone, Copy)]
pub struct Operands {
    pub vd: usize,
    pub vs2: Option<usize>,
    pub source: Source,
    pub v0: V0,
}

impl Operands {
    pub fn of(i: Fields) -> Self {
        let source = if let Some(vs1) = i.get("vs1") {
            Source::Vector(vs1 as usize)
        } else if let Some(fs1) = i.get("fs1") {
            Source::Float(f(fs1 as usize))
        } else if i.get("rs1").is_some() {
            Source::Integer(rs1(i).into())
        } else if i.get("simm").is_some() {
            Source::Integer(i.s("simm").into())
        } else {
            i.get("uimm").map_or(Source::None, |uimm| Source::Integer(uimm.into()))
        };
        let v0 = match (i.word >> 25 & 1, i.get("vm")) {
            (1, _) => V0::Unused,
            (_, Some(_)) => V0::Mask,
            (_, None) => V0::Operand,
        };
        Self { vd: (i.word >> 7 & 31) as usize, vs2: i.get("vs2").map(|vs2| vs2 as usize), source, v0 }
    }
}
