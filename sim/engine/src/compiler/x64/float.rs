//! Floating point on the host, on the same terms as in the interpreter: wherever bits and flags must come out the same.

use iced_x86::Code::{self, *};
use isasim_core::float::{Flags, Format, Int, Negate, Rounding};
use isasim_core::fpu::Float;
use isasim_core::op::{Op, Span};
use isasim_core::{FloatControl, FloatOp, Reg, Val};

use super::Emitter;
use super::asm::*;
use super::operands::{AND, CMP, SUB, Sized, home};

/// What this block has made sure of. An operation only ever adds flags, so it undoes none of this.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Modes {
    Unknown,
    Default,
    /// And inexact is sticky.
    Inexact,
}

impl Modes {
    pub fn after(self, op: &Op) -> Self {
        let sets_them = op.writes().is_some_and(|span| span.contains(Reg::FLOAT_CONTROL));
        if sets_them || matches!(op, Op::Helper(_) | Op::EndIf) { Self::Unknown } else { self }
    }
}

fn size_of(format: Format) -> u8 {
    (format.bits() / 8) as u8
}

/// The host's instruction, and how many operands the operation has.
fn arithmetic(op: FloatOp) -> Option<(Sized, usize)> {
    Some(match op {
        FloatOp::Add => (Sized(VEX_Vaddsd_xmm_xmm_xmmm64, VEX_Vaddss_xmm_xmm_xmmm32), 2),
        FloatOp::Sub => (Sized(VEX_Vsubsd_xmm_xmm_xmmm64, VEX_Vsubss_xmm_xmm_xmmm32), 2),
        FloatOp::Mul => (Sized(VEX_Vmulsd_xmm_xmm_xmmm64, VEX_Vmulss_xmm_xmm_xmmm32), 2),
        FloatOp::Div => (Sized(VEX_Vdivsd_xmm_xmm_xmmm64, VEX_Vdivss_xmm_xmm_xmmm32), 2),
        FloatOp::Sqrt => (Sized(VEX_Vsqrtsd_xmm_xmm_xmmm64, VEX_Vsqrtss_xmm_xmm_xmmm32), 1),
        // The result is used only if it is not zero, and then negating it is negating both terms.
        FloatOp::MulAdd(negate) => {
            let negates = |part| negate.contains(part) != negate.contains(Negate::RESULT);
            let code = match (negates(Negate::PRODUCT), negates(Negate::ADDEND)) {
                (false, false) => Sized(VEX_Vfmadd213sd_xmm_xmm_xmmm64, VEX_Vfmadd213ss_xmm_xmm_xmmm32),
                (false, true) => Sized(VEX_Vfmsub213sd_xmm_xmm_xmmm64, VEX_Vfmsub213ss_xmm_xmm_xmmm32),
                (true, false) => Sized(VEX_Vfnmadd213sd_xmm_xmm_xmmm64, VEX_Vfnmadd213ss_xmm_xmm_xmmm32),
                (true, true) => Sized(VEX_Vfnmsub213sd_xmm_xmm_xmmm64, VEX_Vfnmsub213ss_xmm_xmm_xmmm32),
            };
            (code, 3)
        }
        _ => return None,
    })
}

impl Emitter<'_> {
    pub(super) fn float(&mut self, float: Float, dst: Reg, args: [Val; 3]) {
        let format = float.format;
        match (float.op, float.deferred(), arithmetic(float.op)) {
            _ if !matches!(format, Format::Single | Format::Double) => self.hand_over(true),
            (_, Some(deferred), Some((code, count))) => self.with_fallback(|e, slow| {
                e.float_arithmetic(float, code.of(size_of(format)), &args[..count], slow);
                e.defer_flags(deferred, &args[..count]);
                e.commit_float(dst, format);
            }),
            (FloatOp::Compare { results, .. }, ..) => self.with_fallback(|e, slow| {
                let [a, b, _] = e.fetch_floats(format, &args[..2], false, slow);
                e.a.emit(Sized(VEX_Vucomisd_xmm_xmmm64, VEX_Vucomiss_xmm_xmmm32).of(size_of(format)), &[a, b]);
                e.a.jump_if(Cc::PARITY, slow);
                e.commit_order(dst, Cc::BELOW, Cc::ABOVE, &results);
                e.set_last(0);
            }),
            (FloatOp::FromInt(int @ Int { bits: 32 | 64, .. }), ..) => {
                self.with_fallback(|e, slow| e.convert_integer(format, int, dst, args[0], slow));
            }
            (FloatOp::ToInt(Int { bits: bits @ (32 | 64), signed: true }), ..)
                if float.rounding == Some(Rounding::TowardZero) =>
            {
                self.with_fallback(|e, slow| e.truncate(format, bits / 8, dst, args[0], slow));
            }
            (FloatOp::Convert(Format::Double), ..) if format == Format::Single => self.with_fallback(|e, slow| {
                let [a, ..] = e.fetch_floats(format, &args[..1], false, slow);
                e.a.emit(VEX_Vucomiss_xmm_xmmm32, &[a, a]);
                e.a.jump_if(Cc::PARITY, slow);
                e.a.emit(VEX_Vcvtss2sd_xmm_xmm_xmmm32, &[XMM0, a, a]);
                e.commit_float(dst, Format::Double);
                e.set_last(0);
            }),
            (FloatOp::Convert(Format::Single), ..)
                if format == Format::Double
                    && matches!(float.rounding, None | Some(Rounding::NearestEven))
                    && !self.cpu.isa().float.shows_last =>
            {
                self.with_fallback(|e, slow| {
                    let [a, ..] = e.fetch_floats(format, &args[..1], true, slow);
                    e.a.emit(VEX_Vcvtsd2ss_xmm_xmm_xmmm64, &[XMM0, a, a]);
                    e.check_ordinary(Format::Single, slow);
                    e.commit_float(dst, Format::Single);
                });
            }
            _ => self.hand_over(true),
        }
    }

    /// Leaves the block unless the modes are the default ones and, if the operation `may_round`, inexact is sticky.
    fn check_modes(&mut self, may_round: bool) {
        let (needed, wanted) = if may_round { (Modes::Inexact, FloatControl::PLAIN) } else { (Modes::Default, 0) };
        if self.modes < needed {
            self.modes = needed;
            self.a.constant(RAX, FloatControl::PLAIN_MASK & !FloatControl::PLAIN | wanted);
            self.a.emit(And_r64_rm64, &[RAX.q(), home(Reg::FLOAT_CONTROL)]);
            CMP.with_immediate(&mut self.a, 8, RAX.q(), wanted as i32);
            let unusual = self.bail_out();
            self.a.jump_if(Cc::EQUAL.negated(), unusual);
        }
    }

    /// Checks the modes, and gives the vector registers that have the operands.
    fn fetch_floats(&mut self, format: Format, args: &[Val], may_round: bool, slow: Label) -> [Operand; 3] {
        let (size, mut registers) = (size_of(format), [XMM0, XMM1, XMM2]);
        self.check_modes(may_round);
        for (&arg, register) in args.iter().zip(&mut registers) {
            *register = self.scalar(arg, *register);
            if self.cpu.isa().float.shows_subnormal_inputs {
                // Without its sign and less one, only a subnormal or the least normal number has no exponent.
                self.fetch(RAX, arg);
                self.a.emit(Sized(Lea_r64_m, Lea_r32_m).of(size), &[RAX.sized(size), RAX.indexed(RAX, 0, -1)]);
                self.a.emit(Shr_rm64_imm8, &[RAX.q(), Imm(format.fraction_bits() as i32 + 1)]);
                self.a.jump_if(Cc::EQUAL, slow);
            }
        }
        registers
    }

    /// Goes to `unusual` unless the result neither overflowed nor can have been tiny. Its bits are left in `rdx`.
    fn check_ordinary(&mut self, format: Format, unusual: Label) {
        let (size, infinite) = (size_of(format), format.max_biased_exponent() as i32);
        self.a.emit(Sized(VEX_Vmovq_rm64_xmm, VEX_Vmovd_rm32_xmm).of(size), &[RDX.sized(size), XMM0]);
        self.a.emit(VEX_Rorx_r64_rm64_imm8, &[RAX.q(), RDX.q(), Imm(format.fraction_bits() as i32)]);
        AND.with_immediate(&mut self.a, 4, RAX.d(), infinite);
        SUB.with_immediate(&mut self.a, 4, RAX.d(), 2);
        CMP.with_immediate(&mut self.a, 4, RAX.d(), infinite - 2);
        self.a.jump_if(Cc::BELOW.negated(), unusual);
    }

    fn float_arithmetic(&mut self, float: Float, code: Code, args: &[Val], slow: Label) {
        let size = size_of(float.format);
        let registers = self.fetch_floats(float.format, args, true, slow);
        if args.len() == 3 {
            self.a.emit(VEX_Vmovaps_xmm_xmmm128, &[XMM0, registers[0]]);
        }
        self.a.emit(code, &[XMM0, registers[args.len().saturating_sub(2)], registers[args.len() - 1]]);
        let (exact, factors) = (self.a.label(), [args[0], args[args.len() - 1]]);
        let unusual = self.stub(move |e| {
            // A zero is exact if it is a sum, or a product with a zero factor.
            let double = Sized(Add_r64_rm64, Add_r32_rm32).of(size);
            e.a.emit(double, &[RDX.sized(size), RDX.sized(size)]);
            e.a.jump_if(Cc::EQUAL.negated(), slow);
            for factor in factors.into_iter().filter(|_| float.op == FloatOp::Mul) {
                e.fetch(RAX, factor);
                e.a.emit(double, &[RAX.sized(size), RAX.sized(size)]);
                e.a.jump_if(Cc::EQUAL, exact);
            }
            e.a.jump(if matches!(float.op, FloatOp::Add | FloatOp::Sub) { exact } else { slow });
        });
        self.check_ordinary(float.format, unusual);
        self.a.bind(exact);
    }

    fn set_last(&mut self, value: u64) {
        if self.cpu.isa().float.shows_last {
            self.copy(Reg::FLOAT_LAST, Val::Imm(value));
        }
    }

    fn defer_flags(&mut self, deferred: u64, args: &[Val]) {
        self.set_last(deferred);
        if self.cpu.isa().float.shows_last {
            Reg::FLOAT_LAST_OPERANDS.into_iter().zip(args).for_each(|(slot, &arg)| self.copy(slot, arg));
        }
    }

    fn commit_float(&mut self, dst: Reg, format: Format) {
        if format == Format::Single {
            self.a.emit(VEX_Vmovd_rm32_xmm, &[RAX.d(), XMM0]);
            self.commit(dst, RAX);
        } else {
            let (place, holder) = (self.operand(Val::Reg(dst), 8, RAX), self.held.spare());
            self.a.emit(VEX_Vmovq_rm64_xmm, &[place, XMM0]);
            self.a.emit(VEX_Vmovaps_xmm_xmmm128, &[holder.xmm(), XMM0]);
            self.held.hold_result(holder, Span { first: dst, len: 1 });
        }
    }

    /// Converts an integer that the format holds exactly.
    fn convert_integer(&mut self, format: Format, int: Int, dst: Reg, a: Val, slow: Label) {
        self.check_modes(false);
        self.fetch(RAX, a);
        if int.bits == 32 {
            self.a.emit(
                if int.signed { Movsxd_r64_rm32 } else { Mov_r32_rm32 },
                &[RAX.sized(if int.signed { 8 } else { 4 }), RAX.d()],
            );
        }
        self.a.constant(RCX, u64::from(int.signed) << (format.precision() - 1));
        self.a.emit(Add_r64_rm64, &[RCX.q(), RAX.q()]);
        self.a.emit(Shr_rm64_imm8, &[RCX.q(), Imm(format.precision() as i32)]);
        self.a.jump_if(Cc::EQUAL.negated(), slow);
        self.a.emit(VEX_Vpxor_xmm_xmm_xmmm128, &[XMM0, XMM0, XMM0]);
        self.a.emit(
            Sized(VEX_Vcvtsi2sd_xmm_xmm_rm64, VEX_Vcvtsi2ss_xmm_xmm_rm64).of(size_of(format)),
            &[XMM0, XMM0, RAX.q()],
        );
        self.commit_float(dst, format);
        self.set_last(0);
    }

    /// Truncates to a signed integer of `size` bytes. The host gives the least one for whatever does not fit.
    fn truncate(&mut self, format: Format, size: u8, dst: Reg, a: Val, slow: Label) {
        let by_format = |double, single| if format == Format::Double { double } else { single };
        let [a, ..] = self.fetch_floats(format, &[a], true, slow);
        let truncate = by_format(
            Sized(VEX_Vcvttsd2si_r64_xmmm64, VEX_Vcvttsd2si_r32_xmmm64),
            Sized(VEX_Vcvttss2si_r64_xmmm32, VEX_Vcvttss2si_r32_xmmm32),
        );
        self.a.emit(truncate.of(size), &[RDX.sized(size), a]);
        CMP.with_immediate(&mut self.a, size, RDX.sized(size), 1);
        self.a.jump_if(Cc::OVERFLOW, slow);
        if self.cpu.isa().float.shows_last {
            let back = by_format(
                Sized(VEX_Vcvtsi2sd_xmm_xmm_rm64, VEX_Vcvtsi2sd_xmm_xmm_rm32),
                Sized(VEX_Vcvtsi2ss_xmm_xmm_rm64, VEX_Vcvtsi2ss_xmm_xmm_rm32),
            );
            self.a.emit(back.of(size), &[XMM1, a, RDX.sized(size)]);
            self.a.emit(Sized(VEX_Vucomisd_xmm_xmmm64, VEX_Vucomiss_xmm_xmmm32).of(size_of(format)), &[a, XMM1]);
            let inexact = Flags::INEXACT.bits() as u8;
            self.commit_order(Reg::FLOAT_LAST, Cc::BELOW, Cc::ABOVE, &[inexact, 0, inexact]);
        }
        self.commit(dst, RDX);
    }
}
