//! The operands and checks that many instructions share.

use isasim_core::{BinOp, Builder, Cpu, Fields, Reg, Val, Width};

use crate::registers::r;

pub const RD_RS_RT: &str = "{r rd}, {r rs}, {r rt}";
pub const RS_RT: &str = "{r rs}, {r rt}";

pub fn rd(i: Fields) -> Reg {
    r(i.index("rd"))
}

pub fn rs(i: Fields) -> Reg {
    r(i.index("rs"))
}

pub fn rt(i: Fields) -> Reg {
    r(i.index("rt"))
}

pub fn base(i: Fields) -> Reg {
    r(i.index("base"))
}

/// The width of an address, and of a general register.
pub fn native(cpu: Cpu) -> Width {
    if cpu.port().word_size() == 8 { Width::W64 } else { Width::S32 }
}

/// `base + index`, which wraps at the width of an address.
pub fn indexed(b: &mut Builder, i: Fields) -> Val {
    b.binary(BinOp::Add, native(i.cpu), base(i), r(i.index("index")))
}

/// The manual's NotWordValue: a word operation is defined only on sign-extended words.
pub fn expect_words(b: &mut Builder, width: Width, operands: [Val; 2]) {
    if width != native(b.cpu()) {
        b.note(move |cx| {
            if operands.iter().any(|&operand| cx.get(operand) != Width::S32.extend(cx.get(operand))) {
                cx.unpredictable("a 32-bit operation has an operand that is not a sign-extended word");
            }
        });
    }
}

pub fn unpredictable_if(b: &mut Builder, condition: bool, why: &'static str) {
    if condition {
        b.note(move |cx| cx.unpredictable(why));
    }
}

/// `template`, as the text of a row for which `condition` holds.
pub fn alias_if(condition: bool, template: &str) -> Option<String> {
    condition.then(|| template.into())
}

/// For barriers and hints: accesses already happen in program order, and there are no caches or hazards.
pub fn no_effect(_: &mut Builder, _: Fields) {}
