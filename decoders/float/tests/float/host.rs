//! Bits and flags against an x86-64 host with FMA: SSE and x87 instructions, and C's software for the rest.

use std::fs::{self, File};
use std::process::Command;

use fastrand::Rng;
use isasim_float::Format::{Double, Extended, Half, Quad, Single};
use isasim_float::{Env, Flags, Format, InfTimesZeroPlusNan, Int, Negate, Operation, Policy, Quotient, Rounding};

use crate::inputs::{operands, pattern};

/// Cases for each operation and format, unless `ISASIM_FLOAT_CASES` asks for another number.
const CASES: usize = 6000;

/// IEEE 754 lets infinity times zero plus a quiet NaN signal or not. Unlike the CPU, glibc's `fmaf128` does.
const SOFTWARE: Policy = Policy { inf_times_zero_plus_nan: InfTimesZeroPlusNan::InvalidPropagate, ..Policy::X86_SSE };

/// The operations of `host.c`, in its order.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    MulAdd,
    Convert,
    ToInt,
    FromInt,
    Integral,
    Compare,
    CompareSignalling,
    Remainder,
}

/// The bits of MXCSR and of the x87's status word.
const STATUS: [(u32, Flags); 7] = [
    (0, Flags::INVALID),
    (1, Flags::DENORMAL_INPUT),
    (2, Flags::DIVIDE_BY_ZERO),
    (3, Flags::OVERFLOW),
    (4, Flags::UNDERFLOW),
    (5, Flags::INEXACT),
    (9, Flags::ROUNDED_UP),
];

#[derive(Clone, Copy, Debug)]
struct Kind {
    op: Op,
    from: Format,
    to: Format,
}

impl Kind {
    /// Whether the host uses one instruction, so that NaN payloads and x86's own modes and flags can be compared.
    fn in_hardware(self) -> bool {
        [self.from, self.to].iter().all(|f| [Single, Double, Extended].contains(f))
            && (self.from == self.to || self.op == Op::Convert)
    }

    fn compared_flags(self) -> Flags {
        match (self.in_hardware(), self.from, self.op) {
            (false, ..) => Flags::IEEE,
            (true, Extended, op) if op != Op::Convert => Flags::IEEE | Flags::DENORMAL_INPUT | Flags::ROUNDED_UP,
            _ => Flags::IEEE | Flags::DENORMAL_INPUT,
        }
    }

    fn result_bits(self) -> u32 {
        if self.op == Op::ToInt { 64 } else { self.to.bits() }
    }
}

struct Case {
    kind: Kind,
    env: Env,
    operands: [u128; 3],
}

impl Case {
    fn random(rng: &mut Rng, kind: Kind) -> Case {
        let x87 = kind.in_hardware() && (kind.from == Extended || kind.to == Extended);
        let sse = kind.in_hardware() && !x87;
        let policy = match kind.from {
            _ if x87 => &Policy::X87,
            Half | Quad => &SOFTWARE,
            _ => &Policy::X86_SSE,
        };
        let env = Env {
            rounding: Rounding::ALL[rng.usize(..4)],
            flush_inputs: sse && rng.u8(..4) == 0,
            flush_outputs: sse && rng.u8(..4) == 0,
            precision: [None, None, Some(24), Some(53)][rng.usize(..4)].filter(|_| x87),
            ..Env::new(policy)
        };
        let mut operands = operands(rng, kind.from, kind.to);
        if kind.op == Op::FromInt {
            operands[0] = pattern(rng, 64);
        } else if x87 && kind.from == Extended && rng.u8(..16) == 0 {
            // Unnormals, pseudo-denormals, pseudo-infinities and pseudo-NaNs.
            operands[rng.usize(..2)] ^= 1 << 63;
        }
        Case { kind, env, operands }
    }

    fn request(&self) -> Vec<u8> {
        let Case { kind, env, operands } = self;
        let mut bytes = vec![kind.op as u8, kind.from as u8, kind.to as u8, env.rounding as u8];
        bytes.extend([env.flush_inputs.into(), env.flush_outputs.into(), env.precision.unwrap_or(0)]);
        bytes.resize(16, 0);
        bytes.extend(operands.map(u128::to_le_bytes).as_flattened());
        bytes
    }

    fn evaluate(&self) -> (u128, Flags) {
        let Case { kind: Kind { op, from: f, to }, mut env, operands: [a, b, c] } = *self;
        use Operation::{Add, Div, Mul, MulAdd, Sqrt, Sub};
        let value = match op {
            Op::Convert => env.convert(f, to, a),
            _ if f != to => {
                let operation = [Add, Sub, Mul, Div, Sqrt, MulAdd(Negate::empty())][op as usize];
                env.narrowing(operation, f, to, self.operands)
            }
            Op::Add => env.add(f, a, b),
            Op::Sub => env.sub(f, a, b),
            Op::Mul => env.mul(f, a, b),
            Op::Div => env.div(f, a, b),
            Op::Sqrt => env.sqrt(f, a),
            Op::MulAdd => env.mul_add(f, a, b, c, Negate::empty()),
            Op::ToInt => env.to_int(f, a, Int::I64),
            Op::FromInt => env.from_int(f, a, Int::I64),
            Op::Integral => env.round_to_integral(f, a, true),
            Op::Compare | Op::CompareSignalling => env.compare(f, a, b, op == Op::CompareSignalling) as u128,
            Op::Remainder => env.remainder(f, a, b, Quotient::NearestEven).value,
        };
        (value, env.flags & self.kind.compared_flags())
    }

    /// Describes how the host's `reply` differs, if it does.
    fn difference(&self, reply: &[u8; 32]) -> Option<String> {
        let Case { kind, env, operands } = self;
        let [value, status] = [0, 1].map(|i| u128::from_le_bytes(reply.as_chunks().0[i]));
        let value = value & u128::MAX >> (128 - kind.result_bits());
        let flags: Flags = STATUS.iter().filter(|(bit, _)| status >> bit & 1 != 0).map(|&(_, flag)| flag).collect();
        let (ours, theirs) = (self.evaluate(), (value, flags & kind.compared_flags()));
        // Which NaN a library routine returns is no architecture's rule.
        let any_nan = !kind.in_hardware() && kind.to.is_nan(ours.0) && kind.to.is_nan(value);
        let modes = (env.rounding, env.flush_inputs, env.flush_outputs, env.precision);
        (ours.1 != theirs.1 || ours.0 != value && !any_nan)
            .then(|| format!("{kind:?} {modes:?} {operands:x?}: ours {ours:x?}, host {theirs:x?}"))
    }
}

fn kinds() -> Vec<Kind> {
    use Op::*;
    let mut kinds = Vec::new();
    let mut add = |ops: &[Op], from, to| kinds.extend(ops.iter().map(|&op| Kind { op, from, to }));
    let formats = [Half, Single, Double, Extended, Quad];
    for f in formats {
        add(&[Add, Sub, Mul, Div, Sqrt], f, f);
        let others: &[Op] = match f {
            Half => &[MulAdd],
            Extended => &[ToInt, FromInt, Integral, Compare, CompareSignalling, Remainder],
            Quad => &[MulAdd, FromInt, Integral, Remainder],
            _ => &[MulAdd, ToInt, FromInt, Integral, Compare, CompareSignalling],
        };
        add(others, f, f);
        formats.into_iter().filter(|&to| to != f).for_each(|to| add(&[Convert], f, to));
    }
    add(&[Add, Sub, Mul, Div, Sqrt, MulAdd], Double, Single);
    kinds
}

#[test]
fn bits_and_flags_match_the_host() {
    let directory = tempfile::tempdir().unwrap();
    let (program, requests) = (directory.path().join("host"), directory.path().join("requests"));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/float/host.c");
    let options = ["-O0", "-frounding-math", "-fsignaling-nans", "-fno-builtin", source, "-lm", "-o"];
    assert!(Command::new("cc").args(options).arg(&program).status().expect("cc must be installed").success());

    let count = std::env::var("ISASIM_FLOAT_CASES").map_or(CASES, |count| count.parse().expect("a number of cases"));
    let mut rng = Rng::with_seed(754);
    let mut report = Vec::new();
    for kind in kinds() {
        let cases: Vec<Case> = (0..count).map(|_| Case::random(&mut rng, kind)).collect();
        fs::write(&requests, cases.iter().flat_map(Case::request).collect::<Vec<u8>>()).unwrap();
        let output = Command::new(&program).stdin(File::open(&requests).unwrap()).output().unwrap();
        assert!(output.status.success(), "{kind:?}: {}", output.status);
        let replies = output.stdout.as_chunks().0;
        assert_eq!(replies.len(), count);
        report.extend(cases.iter().zip(replies).filter_map(|(case, reply)| case.difference(reply)).take(3));
    }
    assert!(report.is_empty(), "{}", report.join("\n"));
}
