//! The text of operands, other than those of floating point and Advanced SIMD.

use isasim_core::Fields;

use crate::address::displacement;
use crate::memory::scale;
use crate::{identification, integer, simd};

const CONDITIONS: [&str; 16] =
    ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"];
const EXTENSIONS: [&str; 8] = ["uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"];
const BARRIERS: [&str; 16] = [
    "#0", "oshld", "oshst", "osh", "#4", "nshld", "nshst", "nsh", "#8", "ishld", "ishst", "ish", "#12", "ld", "st",
    "sy",
];

pub fn operand(i: Fields, kind: &str, name: &str) -> String {
    match kind {
        "x" => general(i.u(name), true),
        "w" => general(i.u(name), false),
        "r" => general(i.u(name), i.flag("sf")),
        "xsp" => stack(i.u(name), true),
        "rsp" => stack(i.u(name), i.flag("sf")),
        // The register that a load or store transfers.
        "t" => general(i.u(name), i.get("w").map_or(scale(i) == 3, |w| w == 0)),
        "ft" => format!("{}{}", ["b", "h", "s", "d", "q"][scale(i) as usize], i.u(name)),
        "pair" => [0, 1].map(|next| general(i.u(name) + next, i.flag("sf"))).join(", "),
        "tested" => general(i.u("rt"), i.u("bit") >= 32),
        "second" => second(i),
        "address" => address(i),
        "cond" => CONDITIONS[i.index("cond")].into(),
        "inverse" => CONDITIONS[i.index("cond") ^ 1].into(),
        "page" => format!("{:#x}", integer::page(i)),
        "hw" => shift("lsl", 16 * i.u("hw")),
        "bh" => ["b", "h", "", ""][i.index("size")].into(),
        "bhw" => ["b", "h", "w"][i.index("size")].into(),
        "order" => ["", "l", "a", "al"][i.index("a") << 1 | i.index("r")].into(),
        "key" => ["a", "b"][i.index("m")].into(),
        "code" if i.u("imm16") == 0 => "#0".into(),
        "code" => format!("#{:#x}", i.u("imm16")),
        "barrier" => BARRIERS[i.index("crm")].into(),
        "prefetch" => prefetch(i.index("rt")),
        "identification" => identification::name(i),
        _ => simd::text::operand(i, kind, name),
    }
}

pub fn general(number: u32, is_64_bit: bool) -> String {
    let prefix = if is_64_bit { 'x' } else { 'w' };
    if number == 31 { format!("{prefix}zr") } else { format!("{prefix}{number}") }
}

fn stack(number: u32, is_64_bit: bool) -> String {
    match (number, is_64_bit) {
        (31, true) => "sp".into(),
        (31, false) => "wsp".into(),
        _ => general(number, is_64_bit),
    }
}

/// A left shift by zero is not shown.
pub fn shift(name: &str, amount: u32) -> String {
    if (name, amount) == ("lsl", 0) { String::new() } else { format!(", {name} #{amount}") }
}

/// The second source of an arithmetic or logical instruction.
fn second(i: Fields) -> String {
    if let Some(kind) = i.get("shift") {
        general(i.u("rm"), i.flag("sf")) + &shift(["lsl", "lsr", "asr", "ror"][kind as usize], i.u("imm6"))
    } else if let Some(imm12) = i.get("imm12") {
        format!("#{imm12}{}", shift("lsl", 12 * i.u("sh")))
    } else if let Some(amount) = i.get("imm3") {
        let (option, sets_flags) = (i.index("option"), i.word >> 29 & 1 != 0);
        let uses_stack = i.u("rn") == 31 || i.u("rd") == 31 && !sets_flags;
        let extension = match amount {
            _ if uses_stack && option == 2 + i.index("sf") => shift("lsl", amount),
            0 => format!(", {}", EXTENSIONS[option]),
            _ => shift(EXTENSIONS[option], amount),
        };
        general(i.u("rm"), i.flag("sf") && option & 3 == 3) + &extension
    } else {
        format!("#{:#x}", integer::bitmask(i).unwrap_or(0))
    }
}

fn address(i: Fields) -> String {
    let base = stack(i.u("rn"), true);
    if let Some(scaled) = i.get("s") {
        let option = i.index("option");
        let extension = match (if option == 3 { "lsl" } else { EXTENSIONS[option] }, scaled) {
            ("lsl", 0) => String::new(),
            (name, 0) => format!(", {name}"),
            (name, _) => format!(", {name} #{}", scale(i)),
        };
        return format!("[{base}, {}{extension}]", general(i.u("rm"), option & 1 != 0));
    }
    match (i.get("pre"), displacement(i, scale(i))) {
        (None, 0) => format!("[{base}]"),
        (None, offset) => format!("[{base}, #{offset}]"),
        (Some(0), offset) => format!("[{base}], #{offset}"),
        (Some(_), offset) => format!("[{base}, #{offset}]!"),
    }
}

fn prefetch(operation: usize) -> String {
    match (["pld", "pli", "pst"].get(operation >> 3), operation >> 1 & 3) {
        (Some(kind), level @ 0..3) => format!("{kind}l{}{}", level + 1, ["keep", "strm"][operation & 1]),
        _ => format!("#{operation}"),
    }
}
