//! Extensions that isasim knows by name only.

use isasim_core::{Extension, Features, privileged, unimplemented};

#[rustfmt::skip]
pub const PAUTH: Extension = Extension { name: "PAuth", needs: Features::empty(), rows: &[
    unimplemented("pacia",       "1 10 11010110 00001 000000 rn:5 rd:5", "{x rd}, {xsp rn}"),
    unimplemented("pacib",       "1 10 11010110 00001 000001 rn:5 rd:5", "{x rd}, {xsp rn}"),
    unimplemented("pacda",       "1 10 11010110 00001 000010 rn:5 rd:5", "{x rd}, {xsp rn}"),
    unimplemented("pacdb",       "1 10 11010110 00001 000011 rn:5 rd:5", "{x rd}, {xsp rn}"),
    unimplemented("autia",       "1 10 11010110 00001 000100 rn:5 rd:5", "{x rd}, {xsp rn}"),
    unimplemented("autib",       "1 10 11010110 00001 000101 rn:5 rd:5", "{x rd}, {xsp rn}"),
    unimplemented("autda",       "1 10 11010110 00001 000110 rn:5 rd:5", "{x rd}, {xsp rn}"),
    unimplemented("autdb",       "1 10 11010110 00001 000111 rn:5 rd:5", "{x rd}, {xsp rn}"),
    unimplemented("paciza",      "1 10 11010110 00001 001000 11111 rd:5", "{x rd}"),
    unimplemented("pacizb",      "1 10 11010110 00001 001001 11111 rd:5", "{x rd}"),
    unimplemented("pacdza",      "1 10 11010110 00001 001010 11111 rd:5", "{x rd}"),
    unimplemented("pacdzb",      "1 10 11010110 00001 001011 11111 rd:5", "{x rd}"),
    unimplemented("autiza",      "1 10 11010110 00001 001100 11111 rd:5", "{x rd}"),
    unimplemented("autizb",      "1 10 11010110 00001 001101 11111 rd:5", "{x rd}"),
    unimplemented("autdza",      "1 10 11010110 00001 001110 11111 rd:5", "{x rd}"),
    unimplemented("autdzb",      "1 10 11010110 00001 001111 11111 rd:5", "{x rd}"),
    unimplemented("xpaci",       "1 10 11010110 00001 010000 11111 rd:5", "{x rd}"),
    unimplemented("xpacd",       "1 10 11010110 00001 010001 11111 rd:5", "{x rd}"),
    unimplemented("pacga",       "1 00 11010110 rm:5 001100 rn:5 rd:5", "{x rd}, {x rn}, {xsp rm}"),
    unimplemented("bra{key}",    "1101011 1000 11111 00001 m:1 rn:5 rm:5", "{x rn}, {xsp rm}"),
    unimplemented("blra{key}",   "1101011 1001 11111 00001 m:1 rn:5 rm:5", "{x rn}, {xsp rm}"),
    unimplemented("bra{key}z",   "1101011 0000 11111 00001 m:1 rn:5 11111", "{x rn}"),
    unimplemented("blra{key}z",  "1101011 0001 11111 00001 m:1 rn:5 11111", "{x rn}"),
    unimplemented("reta{key}",   "1101011 0010 11111 00001 m:1 11111 11111", ""),
    privileged("ereta{key}",  "1101011 0100 11111 00001 m:1 11111 11111", ""),
    unimplemented("ldra{key}",   "11 111000 m:1 imm[12] 1 imm[11:3] 01 rn:5 rt:5", "{x rt}, [{xsp rn}, #{s imm}]"),
    unimplemented("ldra{key}",  "11 111000 m:1 imm[12] 1 imm[11:3] 11 rn:5 rt:5", "{x rt}, [{xsp rn}, #{s imm}]!"),
]};

#[rustfmt::skip]
pub const MTE: Extension = Extension { name: "MTE", needs: Features::empty(), rows: &[
    unimplemented("addg",  "1 00 100011 0 offset[9:4] -- tag:4 rn:5 rd:5", "{xsp rd}, {xsp rn}, #{u offset}, #{u tag}"),
    unimplemented("subg",  "1 10 100011 0 offset[9:4] -- tag:4 rn:5 rd:5", "{xsp rd}, {xsp rn}, #{u offset}, #{u tag}"),
    unimplemented("subp",  "1 00 11010110 rm:5 000000 rn:5 rd:5", "{x rd}, {xsp rn}, {xsp rm}"),
    unimplemented("subps", "1 01 11010110 rm:5 000000 rn:5 rd:5", "{x rd}, {xsp rn}, {xsp rm}"),
    unimplemented("irg",   "1 00 11010110 rm:5 000100 rn:5 rd:5", "{xsp rd}, {xsp rn}, {x rm}"),
    unimplemented("gmi",   "1 00 11010110 rm:5 000101 rn:5 rd:5", "{x rd}, {xsp rn}, {x rm}"),
    unimplemented("ldg",   "11011001 01 1 imm[12:4] 00 rn:5 rt:5", "{x rt}, [{xsp rn}, #{s imm}]"),
    privileged("stzgm",    "11011001 00 1 000000000 00 rn:5 rt:5", "{x rt}, [{xsp rn}]"),
    privileged("stgm",     "11011001 10 1 000000000 00 rn:5 rt:5", "{x rt}, [{xsp rn}]"),
    privileged("ldgm",     "11011001 11 1 000000000 00 rn:5 rt:5", "{x rt}, [{xsp rn}]"),
    unimplemented("stgp",  "01 101 0 001 0 imm[10:4] rt2:5 rn:5 rt:5", "{x rt}, {x rt2}, [{xsp rn}], #{s imm}"),
    unimplemented("stgp",  "01 101 0 010 0 imm[10:4] rt2:5 rn:5 rt:5", "{x rt}, {x rt2}, [{xsp rn}, #{s imm}]"),
    unimplemented("stgp",  "01 101 0 011 0 imm[10:4] rt2:5 rn:5 rt:5", "{x rt}, {x rt2}, [{xsp rn}, #{s imm}]!"),
    unimplemented("stg",   "11011001 00 1 imm[12:4] 01 rn:5 rt:5", "{xsp rt}, [{xsp rn}], #{s imm}"),
    unimplemented("stg",   "11011001 00 1 imm[12:4] 10 rn:5 rt:5", "{xsp rt}, [{xsp rn}, #{s imm}]"),
    unimplemented("stg",   "11011001 00 1 imm[12:4] 11 rn:5 rt:5", "{xsp rt}, [{xsp rn}, #{s imm}]!"),
    unimplemented("stzg",  "11011001 01 1 imm[12:4] 01 rn:5 rt:5", "{xsp rt}, [{xsp rn}], #{s imm}"),
    unimplemented("stzg",  "11011001 01 1 imm[12:4] 10 rn:5 rt:5", "{xsp rt}, [{xsp rn}, #{s imm}]"),
    unimplemented("stzg",  "11011001 01 1 imm[12:4] 11 rn:5 rt:5", "{xsp rt}, [{xsp rn}, #{s imm}]!"),
    unimplemented("st2g",  "11011001 10 1 imm[12:4] 01 rn:5 rt:5", "{xsp rt}, [{xsp rn}], #{s imm}"),
    unimplemented("st2g",  "11011001 10 1 imm[12:4] 10 rn:5 rt:5", "{xsp rt}, [{xsp rn}, #{s imm}]"),
    unimplemented("st2g",  "11011001 10 1 imm[12:4] 11 rn:5 rt:5", "{xsp rt}, [{xsp rn}, #{s imm}]!"),
    unimplemented("stz2g", "11011001 11 1 imm[12:4] 01 rn:5 rt:5", "{xsp rt}, [{xsp rn}], #{s imm}"),
    unimplemented("stz2g", "11011001 11 1 imm[12:4] 10 rn:5 rt:5", "{xsp rt}, [{xsp rn}, #{s imm}]"),
    unimplemented("stz2g", "11011001 11 1 imm[12:4] 11 rn:5 rt:5", "{xsp rt}, [{xsp rn}, #{s imm}]!"),
]};

#[rustfmt::skip]
pub const SHANGMI: Extension = Extension { name: "SM3 and SM4", needs: Features::empty(), rows: &[
    unimplemented("sm3ss1",    "11001110 010 rm:5 0 ra:5 rn:5 rd:5", "v{u rd}.4s, v{u rn}.4s, v{u rm}.4s, v{u ra}.4s"),
    unimplemented("sm3tt1a",   "11001110 010 rm:5 10 imm2:2 00 rn:5 rd:5", "v{u rd}.4s, v{u rn}.4s, v{u rm}.s[{u imm2}]"),
    unimplemented("sm3tt1b",   "11001110 010 rm:5 10 imm2:2 01 rn:5 rd:5", "v{u rd}.4s, v{u rn}.4s, v{u rm}.s[{u imm2}]"),
    unimplemented("sm3tt2a",   "11001110 010 rm:5 10 imm2:2 10 rn:5 rd:5", "v{u rd}.4s, v{u rn}.4s, v{u rm}.s[{u imm2}]"),
    unimplemented("sm3tt2b",   "11001110 010 rm:5 10 imm2:2 11 rn:5 rd:5", "v{u rd}.4s, v{u rn}.4s, v{u rm}.s[{u imm2}]"),
    unimplemented("sm3partw1", "11001110 011 rm:5 1100 00 rn:5 rd:5", "v{u rd}.4s, v{u rn}.4s, v{u rm}.4s"),
    unimplemented("sm3partw2", "11001110 011 rm:5 1100 01 rn:5 rd:5", "v{u rd}.4s, v{u rn}.4s, v{u rm}.4s"),
    unimplemented("sm4ekey",   "11001110 011 rm:5 1100 10 rn:5 rd:5", "v{u rd}.4s, v{u rn}.4s, v{u rm}.4s"),
    unimplemented("sm4e",      "11001110 110 00000 1000 01 rn:5 rd:5", "v{u rd}.4s, v{u rn}.4s"),
]};

#[rustfmt::skip]
pub const SCALABLE: Extension = Extension { name: "SVE", needs: Features::empty(), rows: &[
    unimplemented("sve", "group:3 0010 operands:25", ""),
]};
