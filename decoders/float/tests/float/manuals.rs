//! Cases worked by hand from the standard and from each architecture's manual.

use isasim_float::Format::{Double, Extended, Half, Single};
use isasim_float::{Class, Env, Flags, Int, MinMax, Negate, Policy, Quotient, Remainder, Rounding};

const ONE: u128 = 0x3f80_0000;
const TWO: u128 = 0x4000_0000;
const INFINITY: u128 = 0x7f80_0000;
const MINUS: u128 = 0x8000_0000;
const MAX: u128 = 0x7f7f_ffff;
const MIN_NORMAL: u128 = 0x0080_0000;
const QUIET: u128 = 0x7fc0_0000;
const SIGNALLING: u128 = 0x7f80_0000;
const LEGACY_DEFAULT: u128 = 0x7fbf_ffff;

fn run<T>(mut env: Env, operation: impl FnOnce(&mut Env) -> T) -> (T, Flags) {
    (operation(&mut env), env.flags)
}

#[test]
fn two_nans() {
    for (policy, expected) in [
        (&Policy::RISCV, QUIET),
        (&Policy::MIPS_LEGACY, LEGACY_DEFAULT),
        (&Policy::MIPS_2008, QUIET | 2),
        (&Policy::LOONGARCH, QUIET | 2),
        (&Policy::POWER, QUIET | 1),
        (&Policy::S390X, QUIET | 2),
        (&Policy::ARM, QUIET | 2),
        (&Policy::X86_SSE, QUIET | 1),
        (&Policy::X87, QUIET | 1),
    ] {
        let outcome = run(Env::new(policy), |env| env.sub(Single, QUIET | 1, SIGNALLING | 2));
        assert_eq!(outcome, (expected, Flags::INVALID | Flags::INVALID_SNAN), "{policy:?}");
    }
    assert_eq!(Env { default_nan: true, ..Env::new(&Policy::ARM) }.add(Single, ONE, MINUS | QUIET | 1), QUIET);
}

#[test]
fn three_nans_keep_their_signs() {
    for (policy, of_all, of_last_two) in [
        (&Policy::MIPS_2008, 3, 3),
        (&Policy::LOONGARCH, 3, 3),
        (&Policy::POWER, 1, 3),
        (&Policy::S390X, 1, 2),
        (&Policy::ARM, 3, 3),
        (&Policy::X86_SSE, 1, 2),
    ] {
        let fused = |a| Env::new(policy).mul_add(Single, a, QUIET | 2, QUIET | 3, Negate::all());
        assert_eq!([fused(QUIET | 1), fused(ONE)], [QUIET | of_all, QUIET | of_last_two], "{policy:?}");
    }
}

#[test]
fn infinity_times_zero_plus_a_nan() {
    let invalid = Flags::INVALID | Flags::INVALID_INF_TIMES_ZERO;
    for (policy, with_quiet, flags, with_signalling) in [
        (&Policy::RISCV, QUIET, invalid, QUIET),
        (&Policy::MIPS_2008, QUIET | 1, invalid, QUIET | 1),
        (&Policy::POWER, QUIET | 1, invalid, QUIET | 1),
        (&Policy::S390X, QUIET, invalid, QUIET),
        (&Policy::ARM, QUIET, invalid, QUIET | 1),
        (&Policy::X86_SSE, QUIET | 1, Flags::empty(), QUIET | 1),
    ] {
        let fused = |c| run(Env::new(policy), |env| env.mul_add(Single, INFINITY, 0, c, Negate::RESULT));
        assert_eq!(fused(QUIET | 1), (with_quiet, flags), "{policy:?}");
        assert_eq!(fused(SIGNALLING | 1).0, with_signalling, "{policy:?}");
    }
}

#[test]
fn legacy_mips_nans() {
    let mut env = Env::new(&Policy::MIPS_LEGACY);
    assert_eq!(Single.classify(0x7fc0_0000, env.policy), Class::SignallingNan);
    assert_eq!(env.add(Single, ONE, 0x7f80_0001), 0x7f80_0001);
    assert_eq!(env.convert(Single, Double, LEGACY_DEFAULT), 0x7ff7_ffff_e000_0000);
    assert_eq!(env.convert(Double, Single, 0x7ff0_0000_0000_0001), LEGACY_DEFAULT);
    assert_eq!(env.flags, Flags::empty());
    assert_eq!(env.convert(Single, Double, 0x7fc0_0000), 0x7ff7_ffff_ffff_ffff);
    assert_eq!(env.div(Double, 0, 0), 0x7ff7_ffff_ffff_ffff);
}

#[test]
fn invalid_conversions() {
    let (min, max, all) = (0x8000_0000, 0x7fff_ffff, 0xffff_ffff);
    for (policy, int, expected) in [
        (&Policy::RISCV, Int::I32, [max, max, min]),
        (&Policy::RISCV, Int::U32, [all, all, 0]),
        (&Policy::MIPS_LEGACY, Int::I32, [max, max, max]),
        (&Policy::MIPS_2008, Int::I32, [0, max, min]),
        (&Policy::LOONGARCH, Int::I32, [0, max, min]),
        (&Policy::POWER, Int::I32, [min, max, min]),
        (&Policy::POWER, Int::U32, [0, all, 0]),
        (&Policy::S390X, Int::I32, [min, max, min]),
        (&Policy::S390X, Int::U32, [0, all, 0]),
        (&Policy::ARM, Int::U32, [0, all, 0]),
        (&Policy::X86_SSE, Int::I32, [min, min, min]),
        (&Policy::X86_SSE, Int::U32, [all, all, all]),
    ] {
        let mut env = Env::new(policy);
        assert_eq!([MINUS | QUIET, MAX, MINUS | MAX].map(|a| env.to_int(Single, a, int)), expected, "{policy:?}");
        assert_eq!(env.flags - Flags::INVALID_SNAN, Flags::INVALID | Flags::INVALID_CONVERT);
    }
    // -0.5 rounds into the unsigned range.
    assert_eq!(run(Env::new(&Policy::RISCV), |env| env.to_int(Single, 0xbf00_0000, Int::U32)), (0, Flags::INEXACT));
}

#[test]
fn invalid_operations_name_their_cause() {
    let cause = |operation: fn(&mut Env) -> u128| run(Env::new(&Policy::POWER), operation).1 ^ Flags::INVALID;
    assert_eq!(cause(|env| env.sub(Single, INFINITY, INFINITY)), Flags::INVALID_INF_MINUS_INF);
    assert_eq!(cause(|env| env.div(Single, INFINITY, INFINITY)), Flags::INVALID_INF_DIV_INF);
    assert_eq!(cause(|env| env.div(Single, 0, 0)), Flags::INVALID_ZERO_DIV_ZERO);
    assert_eq!(cause(|env| env.mul(Single, 0, INFINITY)), Flags::INVALID_INF_TIMES_ZERO);
    assert_eq!(cause(|env| env.sqrt(Single, MINUS | ONE)), Flags::INVALID_SQRT);
    assert_eq!(cause(|env| env.compare(Single, QUIET, 0, true) as u128), Flags::INVALID_COMPARE);
}

#[test]
fn tininess_and_flushing() {
    // (1 - 2^-23) * (1 + 2^-23) * 2^-126 is tiny only before rounding.
    let product = |env| run(env, |env| env.mul(Single, 0x3f7f_fffe, MIN_NORMAL | 1));
    let rounded = Flags::INEXACT | Flags::ROUNDED_UP;
    for policy in [&Policy::RISCV, &Policy::MIPS_LEGACY, &Policy::LOONGARCH, &Policy::X86_SSE] {
        assert_eq!(product(Env { flush_outputs: true, ..Env::new(policy) }), (MIN_NORMAL, rounded));
    }
    for policy in [&Policy::POWER, &Policy::S390X, &Policy::ARM] {
        assert_eq!(product(Env::new(policy)), (MIN_NORMAL, rounded | Flags::UNDERFLOW | Flags::TINY));
    }
    let flushing = Env { flush_inputs: true, flush_outputs: true, ..Env::new(&Policy::ARM) };
    assert_eq!(product(flushing), (0, Flags::UNDERFLOW | Flags::TINY | Flags::FLUSHED_OUTPUT));
    assert_eq!(run(flushing, |env| env.mul(Single, MINUS | 1, ONE)), (MINUS, Flags::FLUSHED_INPUT));
    assert_eq!(run(Env::new(&Policy::ARM), |env| env.div(Single, MIN_NORMAL, TWO)), (MIN_NORMAL / 2, Flags::TINY));
}

#[test]
fn trapped_results_are_scaled() {
    let env = Env { scaled: Flags::OVERFLOW | Flags::UNDERFLOW, ..Env::new(&Policy::POWER) };
    assert_eq!(run(env, |env| env.mul(Single, MAX, TWO)), (MAX - (191 << 23), Flags::OVERFLOW));
    assert_eq!(run(env, |env| env.div(Single, MIN_NORMAL, TWO)), (192 << 23, Flags::UNDERFLOW | Flags::TINY));
}

#[test]
fn ties_and_overflow_in_every_mode() {
    // 2049 lies halfway between the halves 2048 (0x6800) and 2050.
    let ties = [0x6800, 0x6800, 0x6800, 0x6801, 0x6801, 0x6801];
    let overflows = [INFINITY, MAX, MAX, INFINITY, INFINITY, MAX];
    let smallest_halved = [0, 0, 0, 1, 1, 1];
    for rounding in Rounding::ALL {
        let mut env = Env { rounding, ..Env::new(&Policy::RISCV) };
        assert_eq!(env.from_int(Half, 2049, Int::U16), ties[rounding as usize]);
        assert_eq!(env.scale(Single, ONE, i32::MAX), overflows[rounding as usize]);
        assert_eq!(env.round_pack(Single, false, -150, 1), smallest_halved[rounding as usize]);
    }
}

#[test]
fn minima_and_maxima() {
    let minus_two = MINUS | TWO;
    let pairs = [(ONE, minus_two), (0, MINUS), (QUIET, ONE), (ONE, SIGNALLING | 1)];
    for (kind, expected) in [
        (MinMax::MinNum, [minus_two, MINUS, ONE, QUIET | 1]),
        (MinMax::MaxNum, [ONE, 0, ONE, QUIET | 1]),
        (MinMax::MinNumMag, [ONE, MINUS, ONE, QUIET | 1]),
        (MinMax::MaxNumMag, [minus_two, 0, ONE, QUIET | 1]),
        (MinMax::Minimum, [minus_two, MINUS, QUIET, QUIET | 1]),
        (MinMax::Maximum, [ONE, 0, QUIET, QUIET | 1]),
        (MinMax::MinimumNumber, [minus_two, MINUS, ONE, ONE]),
        (MinMax::MaximumNumber, [ONE, 0, ONE, ONE]),
    ] {
        let outcome = run(Env::new(&Policy::ARM), |env| pairs.map(|(a, b)| env.min_max(Single, a, b, kind)));
        assert_eq!(outcome, (expected, Flags::INVALID | Flags::INVALID_SNAN), "{kind:?}");
    }
}

#[test]
fn remainders_give_their_quotients() {
    let mut env = Env::new(&Policy::X87);
    let (seven, two, one) = (0x4001_e000 << 48, 0x4000_8000 << 48, Extended.one());
    assert_eq!(env.remainder(Extended, seven, two, Quotient::Truncated), Remainder { value: one, quotient: 3 });
    let nearest = Remainder { value: Extended.sign_bit() | one, quotient: 4 };
    assert_eq!(env.remainder(Extended, seven, two, Quotient::NearestEven), nearest);
}
