//! Instructions that trap by name: the privileged ones, coprocessor 2, paired singles and other ISA modes.

use isasim_core::{Extension, Features, privileged, unimplemented};

use crate::features::{GP64, R1, R2};

const COPROCESSOR: &str = "{r rt}, ${u rd}, {u sel}";
const ACCESS: &str = "${u rt}, {s offset}({r base})";
const TWO: &str = "{f fd}, {f fs}";
const THREE: &str = "{f fd}, {f fs}, {f ft}";
const FOUR: &str = "{f fd}, {f fr}, {f fs}, {f ft}";

#[rustfmt::skip]
pub const PRIVILEGED: Extension = Extension { name: "privileged", needs: Features::empty(), rows: &[
    privileged("mfc0",   "010000 00000 rt:5 rd:5 00000000 sel:3", COPROCESSOR),
    privileged("dmfc0",  "010000 00001 rt:5 rd:5 00000000 sel:3", COPROCESSOR).needs(GP64),
    privileged("mtc0",   "010000 00100 rt:5 rd:5 00000000 sel:3", COPROCESSOR),
    privileged("dmtc0",  "010000 00101 rt:5 rd:5 00000000 sel:3", COPROCESSOR).needs(GP64),
    privileged("rdpgpr", "010000 01010 rt:5 rd:5 00000000000", "{r rd}, {r rt}").needs(R2),
    privileged("wrpgpr", "010000 01110 rt:5 rd:5 00000000000", "{r rd}, {r rt}").needs(R2),
    privileged("di",     "010000 01011 rt:5 01100 00000 0 00000", "{r rt}").needs(R2).alias(|i| (!i.flag("rt")).then(|| "di".into())),
    privileged("ei",     "010000 01011 rt:5 01100 00000 1 00000", "{r rt}").needs(R2).alias(|i| (!i.flag("rt")).then(|| "ei".into())),
    privileged("tlbr",   "010000 1 0000000000000000000 000001", ""),
    privileged("tlbwi",  "010000 1 0000000000000000000 000010", ""),
    privileged("tlbwr",  "010000 1 0000000000000000000 000110", ""),
    privileged("tlbp",   "010000 1 0000000000000000000 001000", ""),
    privileged("eret",   "010000 1 0000000000000000000 011000", ""),
    privileged("deret",  "010000 1 0000000000000000000 011111", "").needs(R1),
    privileged("wait",   "010000 1 ------------------- 100000", ""),
    privileged("cache",  "101111 base:5 op:5 offset:16", "{u op}, {s offset}({r base})"),
    privileged("sdbbp",  "011100 code:20 111111", "{optional code}").needs(R1),
]};

#[rustfmt::skip]
pub const UNIMPLEMENTED: Extension = Extension { name: "left out", needs: Features::empty(), rows: &[
    unimplemented("jalx",  "011101 index[27:2]", "{target}"),

    unimplemented("mfc2",  "010010 00000 rt:5 rd:5 00000000 sel:3", COPROCESSOR),
    unimplemented("dmfc2", "010010 00001 rt:5 rd:5 00000000 sel:3", COPROCESSOR).needs(GP64),
    unimplemented("mtc2",  "010010 00100 rt:5 rd:5 00000000 sel:3", COPROCESSOR),
    unimplemented("dmtc2", "010010 00101 rt:5 rd:5 00000000 sel:3", COPROCESSOR).needs(GP64),
    unimplemented("lwc2",  "110010 base:5 rt:5 offset:16", ACCESS),
    unimplemented("ldc2",  "110110 base:5 rt:5 offset:16", ACCESS),
    unimplemented("swc2",  "111010 base:5 rt:5 offset:16", ACCESS),
    unimplemented("sdc2",  "111110 base:5 rt:5 offset:16", ACCESS),

    unimplemented("add.ps",   "010001 10110 ft:5 fs:5 fd:5 000000", THREE),
    unimplemented("sub.ps",   "010001 10110 ft:5 fs:5 fd:5 000001", THREE),
    unimplemented("mul.ps",   "010001 10110 ft:5 fs:5 fd:5 000010", THREE),
    unimplemented("abs.ps",   "010001 10110 00000 fs:5 fd:5 000101", TWO),
    unimplemented("mov.ps",   "010001 10110 00000 fs:5 fd:5 000110", TWO),
    unimplemented("neg.ps",   "010001 10110 00000 fs:5 fd:5 000111", TWO),
    unimplemented("cvt.s.pu", "010001 10110 00000 fs:5 fd:5 100000", TWO),
    unimplemented("cvt.s.pl", "010001 10110 00000 fs:5 fd:5 101000", TWO),
    unimplemented("cvt.ps.s", "010001 10000 ft:5 fs:5 fd:5 100110", THREE),
    unimplemented("pll.ps",   "010001 10110 ft:5 fs:5 fd:5 101100", THREE),
    unimplemented("plu.ps",   "010001 10110 ft:5 fs:5 fd:5 101101", THREE),
    unimplemented("pul.ps",   "010001 10110 ft:5 fs:5 fd:5 101110", THREE),
    unimplemented("puu.ps",   "010001 10110 ft:5 fs:5 fd:5 101111", THREE),
    unimplemented("c.{cond}.ps", "010001 10110 ft:5 fs:5 cc:3 00 11 cond:4", "{cc}{f fs}, {f ft}"),
    unimplemented("alnv.ps",  "010011 rs:5 ft:5 fs:5 fd:5 011110", "{f fd}, {f fs}, {f ft}, {r rs}"),
    unimplemented("madd.ps",  "010011 fr:5 ft:5 fs:5 fd:5 100110", FOUR),
    unimplemented("msub.ps",  "010011 fr:5 ft:5 fs:5 fd:5 101110", FOUR),
    unimplemented("nmadd.ps", "010011 fr:5 ft:5 fs:5 fd:5 110110", FOUR),
    unimplemented("nmsub.ps", "010011 fr:5 ft:5 fs:5 fd:5 111110", FOUR),
]};
