//! MSACSR: the modes that vector floating point obeys, and the exceptions of its elements.

use isasim_core::float::{Env, Flags, Format, Policy};
use isasim_core::lanes::{Lane, V128};
use isasim_core::{Builder, Vector};

use crate::fpu::control::{CAUSE_SHIFT, ENABLES_SHIFT, FLAGS_SHIFT, FLUSH, ROUNDINGS, check_cause, exceptions, field};
use crate::registers::MSACSR;

/// NX: an enabled exception marks its element instead of trapping.
const NON_TRAPPING: u64 = 1 << 18;
const CAUSE: u64 = 0x3f << CAUSE_SHIFT;

pub fn format(lane: Lane) -> Format {
    match lane {
        Lane::H => Format::Half,
        Lane::W => Format::Single,
        _ => Format::Double,
    }
}

/// MSA has the NaNs of IEEE 754-2008, whatever the FPU has.
fn modes(csr: u64) -> Env {
    let flush = csr & FLUSH != 0;
    Env {
        rounding: ROUNDINGS[csr as usize & 3],
        flush_inputs: flush,
        flush_outputs: flush,
        ..Env::new(&Policy::MIPS_2008)
    }
}

fn cause_of(flags: Flags, enabled: Flags) -> Flags {
    let mut cause = flags & Flags::IEEE;
    if flags.contains(Flags::FLUSHED_INPUT) {
        cause |= Flags::INEXACT;
    }
    if flags.contains(Flags::TINY) {
        cause |= enabled & Flags::UNDERFLOW;
    }
    cause
}

/// Sets element `n` of `dst` to `compute(modes, sources, n)`. A trap leaves `dst` and the Flags alone.
pub fn elementwise<const N: usize>(
    b: &mut Builder,
    dst: Vector,
    lane: Lane,
    sources: [Vector; N],
    compute: impl Fn(&mut Env, [V128; N], usize) -> u128 + Send + Sync + 'static,
) {
    b.helper(move |cx| {
        let (csr, sources) = (cx.get(MSACSR) & !CAUSE, sources.map(|source| cx.vector(source)));
        let (enabled, mut all) = (exceptions(csr, ENABLES_SHIFT), Flags::empty());
        let result = V128::from_fn(lane, |n| {
            let mut env = modes(csr);
            let value = compute(&mut env, sources, n);
            let cause = cause_of(env.flags, enabled);
            if csr & NON_TRAPPING != 0 && cause.intersects(enabled) {
                // A signalling NaN whose payload is the cause.
                return format(lane).infinity() as u64 | field(cause, 0);
            }
            all |= cause;
            value as u64
        });
        let csr = csr | field(all, CAUSE_SHIFT);
        cx.set(MSACSR, csr);
        check_cause(csr)?;
        cx.set(MSACSR, csr | field(all, FLAGS_SHIFT));
        cx.set_vector(dst, result);
        Ok(())
    });
}
