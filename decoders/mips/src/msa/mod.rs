//! The MIPS SIMD Architecture, and how its formats encode a width and operands.

pub mod float;
pub mod integer;
pub mod moves;
mod status;

use isasim_core::lanes::Lane;
use isasim_core::{Builder, Features, Fields, Vector};

use crate::features::{FR1, MSA};
use crate::registers::w;

const NEEDS: Features = MSA.union(FR1);

const TWO: &str = "{w wd}, {w ws}";
const THREE: &str = "{w wd}, {w ws}, {w wt}";

fn wd(i: Fields) -> Vector {
    w(i.index("wd"))
}

fn ws(i: Fields) -> Vector {
    w(i.index("ws"))
}

fn wt(i: Fields) -> Vector {
    w(i.index("wt"))
}

/// The BIT format's `df/m`: each leading one halves the width, and the bits after the zero are a bit number.
pub fn bit_number(i: Fields) -> Option<(Lane, u32)> {
    let field = i.u("dfm");
    let lane = Lane::from_log2(3u32.checked_sub((field << 25).leading_ones())?)?;
    Some((lane, field % lane.bits()))
}

/// The ELM format's `df/n`: each leading one doubles the width, and the bits after the two zeros are an index.
pub fn element(i: Fields) -> Option<(Lane, usize)> {
    let field = (i.word >> 16 & 0x3f) as u32;
    let lane = Lane::from_log2((field << 26).leading_ones()).filter(|&lane| lane != Lane::Q)?;
    (field as usize & lane.count() == 0).then_some((lane, field as usize % lane.count()))
}

/// The width that the mnemonic names. `df` picks from all four, `df_wd` from W and D, and `df_hw` from H and W.
pub fn lane(i: Fields) -> Lane {
    let log2 = i.get("df").or_else(|| Some(i.get("df_wd")? + 2)).or_else(|| Some(i.get("df_hw")? + 1));
    let lane = match log2 {
        Some(log2) => Lane::from_log2(log2),
        None if i.get("dfm").is_some() => bit_number(i).map(|(lane, _)| lane),
        None if i.get("dfn").is_some() => element(i).map(|(lane, _)| lane),
        None => None,
    };
    lane.unwrap_or(Lane::B)
}

/// Half the width that the mnemonic names.
fn narrow(i: Fields) -> Lane {
    lane(i).narrower().unwrap_or(Lane::B)
}

/// The second source: `wt`, or an immediate in every element. An instruction with neither repeats `ws`.
fn second(b: &mut Builder, i: Fields) -> Vector {
    if i.get("wt").is_some() {
        return wt(i);
    }
    let unsigned = i.get("u5").or_else(|| i.get("i8")).or_else(|| i.get("dfm").and_then(|_| Some(bit_number(i)?.1)));
    let immediate = unsigned.map(i64::from).or_else(|| i.get("s5").map(|_| i.s("s5")));
    immediate.map_or(ws(i), |immediate| b.splat(lane(i), immediate))
}
