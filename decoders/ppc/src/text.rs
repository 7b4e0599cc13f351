//! The text of operands. A placeholder is the name of a field.

use isasim_core::Fields;

use crate::branch;

pub fn operand(i: Fields, name: &str, _: &str) -> String {
    let suffix = |text: &str| if i.flag(name) { text.into() } else { String::new() };
    match name {
        "Rc" => suffix("."),
        "OE" | "RO" => suffix("o"),
        "LK" => suffix("l"),
        "AA" => suffix("a"),
        "EX" => suffix("x"),
        "T" => suffix("t"),
        "EH" => suffix(", 1"),
        "RA|0" if i.u("RA") == 0 => "0".into(),
        "RA|0" => format!("r{}", i.u("RA")),
        "RT" | "RS" | "RA" | "RB" | "RC" | "RTp" | "RSp" => format!("r{}", i.u(name)),
        "BF" | "BFA" => format!("cr{}", i.u(name)),
        "D" | "SI" | "SIM" => i.s(name).to_string(),
        "offset" => (i64::from(i.u("D")) - 512).to_string(),
        "target" => format!("{:#x}", branch::target(i)),
        _ if name.starts_with("FR") => format!("f{}", i.u(name)),
        _ if name.starts_with("VR") => format!("v{}", i.u(name)),
        _ if name.starts_with('X') && name != "XMSK" => format!("vs{}", i.u(name)),
        _ => i.u(name).to_string(),
    }
}
