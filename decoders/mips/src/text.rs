//! The text of operands.

use isasim_core::Fields;

use crate::{arithmetic, branch, msa};

const CONDITIONS: [&str; 16] =
    ["f", "un", "eq", "ueq", "olt", "ult", "ole", "ule", "sf", "ngle", "seq", "ngl", "lt", "nge", "le", "ngt"];

pub fn operand(i: Fields, kind: &str, name: &str) -> String {
    match kind {
        "r" => match i.index(name) {
            0 => "$zero".into(),
            number @ 28.. => ["$gp", "$sp", "$fp", "$ra"][number - 28].into(),
            number => format!("${number}"),
        },
        "f" => format!("$f{}", i.u(name)),
        "target" => format!("{:#x}", branch::target(i)),
        "w" => format!("$w{}", i.u(name)),
        "df" => ["b", "h", "w", "d"][msa::lane(i) as usize].into(),
        "m" => msa::bit_number(i).map_or(0, |(_, m)| m).to_string(),
        "n" => msa::element(i).map_or(0, |(_, n)| n).to_string(),
        "scaled" => msa::moves::offset(i).to_string(),
        "plus_one" => (i.u(name) + 1).to_string(),
        "bit_field" => {
            let (position, size) = arithmetic::bit_field(i);
            format!("{position}, {size}")
        }
        "fmt" => ["s", "d"][i.index("fmt")].into(),
        "cond" => CONDITIONS[i.index("cond")].into(),
        // These are left out when they are zero.
        "cc" if i.flag("cc") => format!("$fcc{}, ", i.u("cc")),
        "optional" if i.flag(name) => i.u(name).to_string(),
        "more" if i.flag(name) => format!(", {}", i.u(name)),
        "cc" | "optional" | "more" => String::new(),
        // Assemblers split the code in two.
        "break" => match (i.u(name) >> 10, i.u(name) & 0x3ff) {
            (0, 0) => String::new(),
            (high, 0) => high.to_string(),
            (high, low) => format!("{high}, {low}"),
        },
        _ => unreachable!("no operand is of kind {kind}"),
    }
}
