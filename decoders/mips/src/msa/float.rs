//! MSA's floating-point instructions.

use isasim_core::Side::{self, Left, Right};
use isasim_core::float::Relation::{self, Equal, Greater, Less, Unordered};
use isasim_core::float::{Class, Env, Flags, Format, Int, MinMax, Negate, Policy, Rounding};
use isasim_core::lanes::{Lane, V128};
use isasim_core::{Builder, Extension, Fields, row, sign_extend};

use super::status::{elementwise, format};
use super::{NEEDS, THREE, TWO, lane, narrow, second, wd, ws};

#[rustfmt::skip]
pub const FLOAT: Extension = Extension { name: "MSA", needs: NEEDS, rows: &[
    row("fadd.{df}",   "011110 0000 df_wd:1 wt:5 ws:5 wd:5 011011", THREE, |b, i| each(b, i, |env, f, [s, t, _]| env.add(f, s, t))),
    row("fsub.{df}",   "011110 0001 df_wd:1 wt:5 ws:5 wd:5 011011", THREE, |b, i| each(b, i, |env, f, [s, t, _]| env.sub(f, s, t))),
    row("fmul.{df}",   "011110 0010 df_wd:1 wt:5 ws:5 wd:5 011011", THREE, |b, i| each(b, i, |env, f, [s, t, _]| env.mul(f, s, t))),
    row("fdiv.{df}",   "011110 0011 df_wd:1 wt:5 ws:5 wd:5 011011", THREE, |b, i| each(b, i, |env, f, [s, t, _]| env.div(f, s, t))),
    row("fmadd.{df}",  "011110 0100 df_wd:1 wt:5 ws:5 wd:5 011011", THREE, |b, i| each(b, i, |env, f, [s, t, d]| env.mul_add(f, s, t, d, Negate::empty()))),
    row("fmsub.{df}",  "011110 0101 df_wd:1 wt:5 ws:5 wd:5 011011", THREE, |b, i| each(b, i, |env, f, [s, t, d]| env.mul_add(f, s, t, d, Negate::PRODUCT))),
    row("fexp2.{df}",  "011110 0111 df_wd:1 wt:5 ws:5 wd:5 011011", THREE, |b, i| each(b, i, scale)),
    row("fexdo.{df}",  "011110 1000 df_hw:1 wt:5 ws:5 wd:5 011011", THREE, |b, i| narrowing(b, i, Env::convert)),
    row("ftq.{df}",    "011110 1010 df_hw:1 wt:5 ws:5 wd:5 011011", THREE, |b, i| narrowing(b, i, to_fixed)),
    row("fmin.{df}",   "011110 1100 df_wd:1 wt:5 ws:5 wd:5 011011", THREE, |b, i| each(b, i, |env, f, [s, t, _]| env.min_max(f, s, t, MinMax::MinNum))),
    row("fmin_a.{df}", "011110 1101 df_wd:1 wt:5 ws:5 wd:5 011011", THREE, |b, i| each(b, i, |env, f, [s, t, _]| env.min_max(f, s, t, MinMax::MinNumMag))),
    row("fmax.{df}",   "011110 1110 df_wd:1 wt:5 ws:5 wd:5 011011", THREE, |b, i| each(b, i, |env, f, [s, t, _]| env.min_max(f, s, t, MinMax::MaxNum))),
    row("fmax_a.{df}", "011110 1111 df_wd:1 wt:5 ws:5 wd:5 011011", THREE, |b, i| each(b, i, |env, f, [s, t, _]| env.min_max(f, s, t, MinMax::MaxNumMag))),

    row("fcaf.{df}",  "011110 0000 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[])),
    row("fcun.{df}",  "011110 0001 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Unordered])),
    row("fceq.{df}",  "011110 0010 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Equal])),
    row("fcueq.{df}", "011110 0011 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Unordered, Equal])),
    row("fclt.{df}",  "011110 0100 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Less])),
    row("fcult.{df}", "011110 0101 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Unordered, Less])),
    row("fcle.{df}",  "011110 0110 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Less, Equal])),
    row("fcule.{df}", "011110 0111 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Unordered, Less, Equal])),
    row("fcor.{df}",  "011110 0001 df_wd:1 wt:5 ws:5 wd:5 011100", THREE, |b, i| compare(b, i, &[Less, Equal, Greater])),
    row("fcune.{df}", "011110 0010 df_wd:1 wt:5 ws:5 wd:5 011100", THREE, |b, i| compare(b, i, &[Unordered, Less, Greater])),
    row("fcne.{df}",  "011110 0011 df_wd:1 wt:5 ws:5 wd:5 011100", THREE, |b, i| compare(b, i, &[Less, Greater])),

    row("fsaf.{df}",  "011110 1000 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[])),
    row("fsun.{df}",  "011110 1001 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Unordered])),
    row("fseq.{df}",  "011110 1010 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Equal])),
    row("fsueq.{df}", "011110 1011 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Unordered, Equal])),
    row("fslt.{df}",  "011110 1100 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Less])),
    row("fsult.{df}", "011110 1101 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Unordered, Less])),
    row("fsle.{df}",  "011110 1110 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Less, Equal])),
    row("fsule.{df}", "011110 1111 df_wd:1 wt:5 ws:5 wd:5 011010", THREE, |b, i| compare(b, i, &[Unordered, Less, Equal])),
    row("fsor.{df}",  "011110 1001 df_wd:1 wt:5 ws:5 wd:5 011100", THREE, |b, i| compare(b, i, &[Less, Equal, Greater])),
    row("fsune.{df}", "011110 1010 df_wd:1 wt:5 ws:5 wd:5 011100", THREE, |b, i| compare(b, i, &[Unordered, Less, Greater])),
    row("fsne.{df}",  "011110 1011 df_wd:1 wt:5 ws:5 wd:5 011100", THREE, |b, i| compare(b, i, &[Less, Greater])),

    row("fclass.{df}",   "011110 110010000 df_wd:1 ws:5 wd:5 011110", TWO, classify),
    row("ftrunc_s.{df}", "011110 110010001 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| each(b, i, |env, f, [s, ..]| truncate(env, f, s, signed(f)))),
    row("ftrunc_u.{df}", "011110 110010010 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| each(b, i, |env, f, [s, ..]| truncate(env, f, s, unsigned(f)))),
    row("fsqrt.{df}",    "011110 110010011 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| each(b, i, |env, f, [s, ..]| env.sqrt(f, s))),
    row("frsqrt.{df}",   "011110 110010100 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| each(b, i, reciprocal_root)),
    row("frcp.{df}",     "011110 110010101 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| each(b, i, |env, f, [s, ..]| env.div(f, f.one(), s))),
    row("frint.{df}",    "011110 110010110 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| each(b, i, |env, f, [s, ..]| env.round_to_integral(f, s, true))),
    row("flog2.{df}",    "011110 110010111 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| each(b, i, log_b)),
    row("fexupl.{df}",   "011110 110011000 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| widening(b, i, Left, Env::convert)),
    row("fexupr.{df}",   "011110 110011001 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| widening(b, i, Right, Env::convert)),
    row("ffql.{df}",     "011110 110011010 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| widening(b, i, Left, from_fixed)),
    row("ffqr.{df}",     "011110 110011011 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| widening(b, i, Right, from_fixed)),
    row("ftint_s.{df}",  "011110 110011100 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| each(b, i, |env, f, [s, ..]| env.to_int(f, s, signed(f)))),
    row("ftint_u.{df}",  "011110 110011101 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| each(b, i, |env, f, [s, ..]| env.to_int(f, s, unsigned(f)))),
    row("ffint_s.{df}",  "011110 110011110 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| each(b, i, |env, f, [s, ..]| env.from_int(f, s, signed(f)))),
    row("ffint_u.{df}",  "011110 110011111 df_wd:1 ws:5 wd:5 011110", TWO, |b, i| each(b, i, |env, f, [s, ..]| env.from_int(f, s, unsigned(f)))),
]};

/// `compute` takes the elements of `ws`, `wt` and `wd`.
fn each(b: &mut Builder, i: Fields, compute: impl Fn(&mut Env, Format, [u128; 3]) -> u128 + Send + Sync + 'static) {
    let (lane, sources) = (lane(i), [ws(i), second(b, i), wd(i)]);
    elementwise(b, wd(i), lane, sources, move |env, sources, n| {
        compute(env, format(lane), sources.map(|source| source.lane(lane, n).into()))
    });
}

/// Converts an element from one format, or the fixed-point type of its width, to another.
type Conversion = fn(&mut Env, Format, Format, u128) -> u128;

/// `ws` fills the left half of the result, and `wt` the right.
fn narrowing(b: &mut Builder, i: Fields, convert: Conversion) {
    let (to, sources) = (lane(i), [second(b, i), ws(i)]);
    let from = to.wider().unwrap_or(Lane::D);
    elementwise(b, wd(i), to, sources, move |env, sources, n| {
        // Half precision is only for storage, and is never flushed.
        env.flush_outputs &= to != Lane::H;
        convert(env, format(from), format(to), sources[n / from.count()].lane(from, n).into())
    });
}

fn widening(b: &mut Builder, i: Fields, half: Side, convert: Conversion) {
    let (from, to) = (narrow(i), lane(i));
    let first = if half == Left { to.count() } else { 0 };
    elementwise(b, wd(i), to, [ws(i)], move |env, [source], n| {
        env.flush_inputs &= from != Lane::H;
        convert(env, format(from), format(to), source.lane(from, first + n).into())
    });
}

/// The top bit of the operation makes a quiet NaN invalid too. Flushing an operand here is not inexact.
fn compare(b: &mut Builder, i: Fields, true_for: &'static [Relation]) {
    let signalling = i.word >> 25 & 1 != 0;
    each(b, i, move |env, f, [s, t, _]| {
        let relation = env.compare(f, s, t, signalling);
        env.flags -= Flags::FLUSHED_INPUT;
        if true_for.contains(&relation) { u128::MAX } else { 0 }
    });
}

fn signed(f: Format) -> Int {
    Int { bits: f.bits() as u8, signed: true }
}

fn unsigned(f: Format) -> Int {
    Int { signed: false, ..signed(f) }
}

fn truncate(env: &mut Env, f: Format, x: u128, int: Int) -> u128 {
    env.rounding = Rounding::TowardZero;
    env.to_int(f, x, int)
}

fn scale(env: &mut Env, f: Format, [x, exponent, _]: [u128; 3]) -> u128 {
    env.scale(f, x, sign_extend(exponent as u64, f.bits()).clamp(i32::MIN.into(), i32::MAX.into()) as i32)
}

fn reciprocal_root(env: &mut Env, f: Format, [x, ..]: [u128; 3]) -> u128 {
    let root = env.sqrt(f, x);
    env.div(f, f.one(), root)
}

/// IEEE 754's logB: the exponent, whatever the sign.
fn log_b(env: &mut Env, f: Format, [x, ..]: [u128; 3]) -> u128 {
    let x = env.flush_input(f, x);
    match f.unpack(x) {
        Some(finite) => env.from_int(f, finite.exponent as u128, Int::I32),
        None if f.is_nan(x) => env.pick_nan(f, &[x]),
        None if f.is_infinite(x) => f.infinity(),
        None => {
            env.flags |= Flags::DIVIDE_BY_ZERO;
            f.signed_infinity(true)
        }
    }
}

/// A number outside the Q format's range saturates and overflows; only a NaN is invalid.
fn to_fixed(env: &mut Env, from: Format, to: Format, x: u128) -> u128 {
    let fixed = env.to_fixed(from, x, signed(to), to.bits() - 1);
    if env.flags.contains(Flags::INVALID) && !from.is_nan(x) {
        env.flags = Flags::OVERFLOW | Flags::INEXACT;
    }
    fixed
}

fn from_fixed(env: &mut Env, from: Format, to: Format, x: u128) -> u128 {
    env.from_fixed(to, x, signed(from), from.bits() - 1)
}

/// It neither flushes nor touches MSACSR.
fn classify(b: &mut Builder, i: Fields) {
    let result = match lane(i) {
        Lane::W => b.kernel(|source, _, _| classes(Lane::W, source), &[ws(i)]),
        _ => b.kernel(|source, _, _| classes(Lane::D, source), &[ws(i)]),
    };
    b.set_vector(wd(i), result);
}

fn classes(lane: Lane, source: V128) -> V128 {
    V128::from_fn(lane, |n| {
        let (f, x) = (format(lane), source.lane(lane, n).into());
        let first = if f.is_negative(x) { 2 } else { 6 };
        1 << match f.classify(x, &Policy::MIPS_2008) {
            Class::SignallingNan | Class::Unsupported => 0,
            Class::QuietNan => 1,
            Class::Infinite => first,
            Class::Normal => first + 1,
            Class::Subnormal => first + 2,
            Class::Zero => first + 3,
        }
    })
}
