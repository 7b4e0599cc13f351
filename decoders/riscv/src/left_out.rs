//! Instructions that isasim knows by name only.

use isasim_core::{Extension, Features, unimplemented};

const UNARY: &str = "v{u vd}, v{u vs2}";
const BINARY: &str = "v{u vd}, v{u vs2}, {source}";

/// Zvkned, Zvkg, Zvknha, Zvknhb, Zvksed and Zvksh.
#[rustfmt::skip]
pub const VECTOR_CRYPTOGRAPHY: Extension = Extension { name: "vector cryptography", needs: Features::empty(), rows: &[
    unimplemented("vaesdm.vv",  "101000 1 vs2:5 00000 010 vd:5 1110111", UNARY),
    unimplemented("vaesdf.vv",  "101000 1 vs2:5 00001 010 vd:5 1110111", UNARY),
    unimplemented("vaesem.vv",  "101000 1 vs2:5 00010 010 vd:5 1110111", UNARY),
    unimplemented("vaesef.vv",  "101000 1 vs2:5 00011 010 vd:5 1110111", UNARY),
    unimplemented("vsm4r.vv",   "101000 1 vs2:5 10000 010 vd:5 1110111", UNARY),
    unimplemented("vgmul.vv",   "101000 1 vs2:5 10001 010 vd:5 1110111", UNARY),
    unimplemented("vaesdm.vs",  "101001 1 vs2:5 00000 010 vd:5 1110111", UNARY),
    unimplemented("vaesdf.vs",  "101001 1 vs2:5 00001 010 vd:5 1110111", UNARY),
    unimplemented("vaesem.vs",  "101001 1 vs2:5 00010 010 vd:5 1110111", UNARY),
    unimplemented("vaesef.vs",  "101001 1 vs2:5 00011 010 vd:5 1110111", UNARY),
    unimplemented("vaesz.vs",   "101001 1 vs2:5 00111 010 vd:5 1110111", UNARY),
    unimplemented("vsm4r.vs",   "101001 1 vs2:5 10000 010 vd:5 1110111", UNARY),
    unimplemented("vsm4k.vi",   "100001 1 vs2:5 uimm:5 010 vd:5 1110111", BINARY),
    unimplemented("vaeskf1.vi", "100010 1 vs2:5 uimm:5 010 vd:5 1110111", BINARY),
    unimplemented("vaeskf2.vi", "101010 1 vs2:5 uimm:5 010 vd:5 1110111", BINARY),
    unimplemented("vsm3c.vi",   "101011 1 vs2:5 uimm:5 010 vd:5 1110111", BINARY),
    unimplemented("vsm3me.vv",  "100000 1 vs2:5 vs1:5 010 vd:5 1110111", BINARY),
    unimplemented("vghsh.vv",   "101100 1 vs2:5 vs1:5 010 vd:5 1110111", BINARY),
    unimplemented("vsha2ms.vv", "101101 1 vs2:5 vs1:5 010 vd:5 1110111", BINARY),
    unimplemented("vsha2ch.vv", "101110 1 vs2:5 vs1:5 010 vd:5 1110111", BINARY),
    unimplemented("vsha2cl.vv", "101111 1 vs2:5 vs1:5 010 vd:5 1110111", BINARY),
]};
