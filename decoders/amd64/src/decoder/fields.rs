//! Splits an encoding into the fields that the manual names.

use iced_x86::{ConstantOffsets, EncodingKind, Instruction};
use isasim_core::{Endian, FieldSpan};

const OPCODE: &str = FieldSpan::OPCODE;

/// The fields of some bytes, the most significant bit of each byte first.
type Layout = &'static [(&'static str, u32)];

const REX: Layout = &[("REX", 4), ("REX.W", 1), ("REX.R", 1), ("REX.X", 1), ("REX.B", 1)];
const VEX2: Layout = &[("VEX", 8), ("~R", 1), ("~vvvv", 4), ("L", 1), ("pp", 2)];
const VEX3: Layout =
    &[("VEX", 8), ("~R", 1), ("~X", 1), ("~B", 1), ("map", 5), ("W", 1), ("~vvvv", 4), ("L", 1), ("pp", 2)];
#[rustfmt::skip]
const EVEX: Layout = &[
    ("EVEX", 8), ("~R", 1), ("~X", 1), ("~B", 1), ("~R'", 1), (FieldSpan::RESERVED, 1), ("map", 3),
    ("W", 1), ("~vvvv", 4), (OPCODE, 1), ("pp", 2), ("z", 1), ("L'L", 2), ("b", 1), ("~V'", 1), ("aaa", 3),
];
const MODRM: Layout = &[("mod", 2), ("reg", 3), ("r/m", 3)];
const SIB: Layout = &[("scale", 2), ("index", 3), ("base", 3)];

struct Splitter<'a> {
    rest: &'a [u8],
    fields: Vec<FieldSpan>,
}

impl Splitter<'_> {
    fn take(&mut self, len: usize, endian: Endian) -> u64 {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        endian.read(taken)
    }

    fn bits(&mut self, layout: Layout) {
        let mut left: u32 = layout.iter().map(|(_, width)| width).sum();
        let word = self.take(left as usize / 8, Endian::Big);
        for &(name, width) in layout {
            left -= width;
            self.fields.push(FieldSpan { name, width, value: word >> left & ((1 << width) - 1) });
        }
    }

    fn number(&mut self, name: &'static str, len: usize) {
        if len > 0 {
            let value = self.take(len, Endian::Little);
            self.fields.push(FieldSpan { name, width: 8 * len as u32, value });
        }
    }
}

pub fn split(bytes: &[u8], i: &Instruction, offsets: ConstantOffsets) -> Vec<FieldSpan> {
    let mut s = Splitter { rest: bytes, fields: Vec::new() };
    loop {
        match s.rest[0] {
            0x26 | 0x2e | 0x36 | 0x3e | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3 => s.number("prefix", 1),
            0x40..=0x4f => s.bits(REX),
            _ => break,
        }
    }
    match (i.encoding(), s.rest) {
        (EncodingKind::EVEX, _) => s.bits(EVEX),
        (EncodingKind::VEX, [0xc5, ..]) => s.bits(VEX2),
        (EncodingKind::VEX | EncodingKind::XOP, _) => s.bits(VEX3),
        (_, [0x0f, 0x38 | 0x3a, ..]) => s.bits(&[("escape", 16)]),
        (_, [0x0f, ..]) => s.bits(&[("escape", 8)]),
        _ => {}
    }
    s.number(OPCODE, 1);
    let constants = offsets.displacement_size() + offsets.immediate_size() + offsets.immediate_size2();
    if s.rest.len() > constants {
        let has_sib = s.rest[0] >> 6 != 3 && s.rest[0] & 7 == 4 && s.rest.len() > constants + 1;
        s.bits(MODRM);
        if has_sib {
            s.bits(SIB);
        }
    }
    s.number("disp", offsets.displacement_size());
    s.number("imm", offsets.immediate_size());
    // ENTER's level, a fourth register, or the opcode of 3DNow!.
    s.number("imm", s.rest.len());
    s.fields
}
