//! Integer and floating-point operations.

use isasim_float::{Format, Rounding};

use super::Builder;
use crate::fpu::Float;
use crate::op::{Bits, Op, Pure, SumPart};
use crate::{BinOp, Cond, FloatOp, Test, UnOp, Val, Width};

macro_rules! shorthands {
    ($($name:ident => $op:ident),*) => {$(
        #[doc = concat!("[`BinOp::", stringify!($op), "`] on 64 bits.")]
        pub fn $name(&mut self, a: impl Into<Val>, b: impl Into<Val>) -> Val {
            self.fold_binary(BinOp::$op, Width::W64, a.into(), b.into())
        }
    )*};
}

fn bits(lsb: u32, len: u32) -> Bits {
    assert!(len > 0 && lsb + len <= 64, "a bit field lies within its slot");
    Bits { lsb: lsb as u8, len: len as u8 }
}

/// `args`, padded with zeros.
fn padded<const N: usize>(args: &[Val]) -> [Val; N] {
    let mut all = [Val::Imm(0); N];
    all[..args.len()].copy_from_slice(args);
    all
}

impl Builder {
    shorthands!(add => Add, sub => Sub, mul => Mul, and => And, or => Or, xor => Xor, and_not => AndNot);
    shorthands!(shl => Shl, shr => Shr, sar => Sar, rotl => Rotl, rotr => Rotr);

    pub fn not(&mut self, a: impl Into<Val>) -> Val {
        self.xor(a, u64::MAX)
    }

    pub fn binary(&mut self, op: BinOp, width: Width, a: impl Into<Val>, b: impl Into<Val>) -> Val {
        self.fold_binary(op, width, a.into(), b.into())
    }

    fn fold_binary(&mut self, op: BinOp, width: Width, a: Val, b: Val) -> Val {
        match (self.resolve(a), self.resolve(b)) {
            (Val::Imm(a), Val::Imm(b)) => Val::Imm(op.apply(width, a, b)),
            (a @ Val::Imm(_), b) if op.commutes() => self.fold_binary(op, width, b, a),
            (a, Val::Imm(b)) if op.ignores(b) => self.extend(width, a),
            (_, Val::Imm(0)) if op == BinOp::And => Val::Imm(0),
            (a, Val::Imm(b)) if op == BinOp::Sub => self.fold_binary(BinOp::Add, width, a, Val::Imm(b.wrapping_neg())),
            (a, b) => self.define(|dst| Op::Binary { op, width, dst, a, b }),
        }
    }

    pub fn unary(&mut self, op: UnOp, width: Width, a: impl Into<Val>) -> Val {
        match self.resolve(a.into()) {
            Val::Imm(a) => Val::Imm(op.apply(width, a)),
            a => self.define(|dst| Op::Unary { op, width, dst, a }),
        }
    }

    /// `a + (b << shift)`
    pub fn add_scaled(&mut self, a: impl Into<Val>, b: impl Into<Val>, shift: u32) -> Val {
        match (self.resolve(a.into()), self.resolve(b.into())) {
            (a @ Val::Reg(_), b @ Val::Reg(_)) if shift != 0 => {
                self.define(|dst| Op::AddScaled { dst, a, b, shift: (shift % 64) as u8 })
            }
            (a, b) => {
                let scaled = self.shl(b, shift);
                self.add(a, scaled)
            }
        }
    }

    /// `a + b + carry` and the carry out of the width. Both carries are zero or one.
    pub fn add_with_carry(&mut self, width: Width, a: Val, b: Val, carry: Val) -> (Val, Val) {
        let args = [a, b, carry];
        let part = |part| self.define(|dst| Op::AddWithCarry { part, width, dst, args });
        [SumPart::Sum, SumPart::Carry].map(part).into()
    }

    /// `a` as a result of that width.
    pub fn extend(&mut self, width: Width, a: impl Into<Val>) -> Val {
        self.field(a.into(), bits(0, width.bits()), width == Width::S32)
    }

    /// The `len` bits from `lsb` up, zero-extended.
    pub fn extract(&mut self, a: impl Into<Val>, lsb: u32, len: u32) -> Val {
        self.field(a.into(), bits(lsb, len), false)
    }

    /// The `len` bits from `lsb` up, sign-extended.
    pub fn extract_signed(&mut self, a: impl Into<Val>, lsb: u32, len: u32) -> Val {
        self.field(a.into(), bits(lsb, len), true)
    }

    fn field(&mut self, a: Val, bits: Bits, signed: bool) -> Val {
        match self.resolve(a) {
            Val::Imm(a) => Val::Imm(bits.extract(a, signed)),
            a if bits.len == 64 => self.copy(a),
            a => self.define(|dst| Op::Extract { dst, a, bits, signed }),
        }
    }

    /// `base` with its `len` bits from `lsb` up replaced by the low bits of `field`.
    pub fn insert(&mut self, base: impl Into<Val>, field: impl Into<Val>, lsb: u32, len: u32) -> Val {
        let bits = bits(lsb, len);
        match (self.resolve(base.into()), self.resolve(field.into())) {
            (Val::Imm(base), Val::Imm(field)) => Val::Imm(bits.insert(base, field)),
            (_, field) if len == 64 => self.copy(field),
            (base, field) => self.define(|dst| Op::Insert { dst, base, field, bits }),
        }
    }

    /// One if `test` holds, else zero.
    pub fn compare(&mut self, test: Test) -> Val {
        let test = self.resolve_test(test);
        test.constant().map_or_else(|| self.define(|dst| Op::Compare { dst, test }), Val::from)
    }

    /// A three-way comparison: one of `results`, for less, equal and greater. `less` is a [`Cond::LtS`] or
    /// [`Cond::LtU`] test.
    pub fn order(&mut self, less: Test, results: [u8; 3]) -> Val {
        assert!(matches!(less.cond, Cond::LtS | Cond::LtU));
        self.define(|dst| Op::Order { dst, less, results })
    }

    pub fn select(&mut self, test: Test, then: impl Into<Val>, otherwise: impl Into<Val>) -> Val {
        let (then, otherwise) = (then.into(), otherwise.into());
        match self.resolve_test(test) {
            Test::ALWAYS => self.copy(then),
            Test::NEVER => self.copy(otherwise),
            test => self.define(|dst| Op::Select { dst, test, then, otherwise }),
        }
    }

    /// Calls a function of up to four operands that has no other effect. It costs much less than a helper.
    pub fn pure(&mut self, function: Pure, args: &[Val]) -> Val {
        match padded(args).map(|arg| self.resolve(arg)) {
            [Val::Imm(a), Val::Imm(b), Val::Imm(c), Val::Imm(d)] => Val::Imm(function(a, b, c, d)),
            args => self.define(|dst| Op::Pure { function, dst, args }),
        }
    }

    /// A floating-point operation in the current modes, which raises its flags.
    pub fn float(&mut self, op: FloatOp, format: Format, args: &[Val]) -> Val {
        self.float_rounded(op, format, None, args)
    }

    /// The same, with `rounding` in place of the current mode if it is given.
    pub fn float_rounded(&mut self, op: FloatOp, format: Format, rounding: Option<Rounding>, args: &[Val]) -> Val {
        assert!(format.bits() <= 64, "wider formats go through a helper");
        self.define(|dst| Op::Float { float: Float { op, format, rounding }, dst, args: padded(args) })
    }
}
