//! The text of operands.

use isasim_core::Fields;

use crate::registers::{F_NAMES, X_NAMES};
use crate::{csr, vector, zfa};

pub fn operand(i: Fields, kind: &str, name: &str) -> String {
    match kind {
        "x" => X_NAMES[i.index(name)].into(),
        "f" => F_NAMES[i.index(name)].into(),
        // The three-bit register fields of compressed instructions.
        "x'" => X_NAMES[8 + i.index(name)].into(),
        "f'" => F_NAMES[8 + i.index(name)].into(),
        "upper" => format!("{:#x}", i.s(name) >> 12 & 0xfffff),
        "csr" => csr::name(i.u("csr")),
        "aqrl" => ["", ".rl", ".aq", ".aqrl"][i.index("aq") << 1 | i.index("rl")].into(),
        "rm" => [", rne", ", rtz", ", rdn", ", rup", ", rmm", "", "", ""][i.index("rm")].into(),
        // Assemblers give a conversion that never rounds the mode 0.
        "exact_rm" => ["", ", rtz", ", rdn", ", rup", ", rmm", "", "", ", dyn"][i.index("rm")].into(),
        "iorw" if i.u(name) == 0 => "0".into(),
        "iorw" => "iorw".chars().zip([8, 4, 2, 1]).filter(|(_, bit)| i.u(name) & bit != 0).map(|(c, _)| c).collect(),
        "constant" => zfa::CONSTANTS[i.index(name)].into(),
        "vtype" => vector::config::text(i.u64("vtype")),
        "seg" if i.flag("nf") => format!("seg{}", i.u("nf") + 1),
        "seg" => String::new(),
        "vm" if i.word >> 25 & 1 == 1 => String::new(),
        "vm" => if i.get("vm").is_some() { ", v0.t" } else { ", v0" }.into(),
        // Whichever operand stands where `vs1` does.
        "source" if i.get("vs1").is_some() => format!("v{}", i.u("vs1")),
        "source" if i.get("rs1").is_some() => operand(i, "x", "rs1"),
        "source" if i.get("fs1").is_some() => operand(i, "f", "fs1"),
        "source" => i.get("uimm").map_or_else(|| i.s("simm"), i64::from).to_string(),
        _ => unreachable!("no operand is of kind {kind}"),
    }
}
