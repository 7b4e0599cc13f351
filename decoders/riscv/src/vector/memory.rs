//! V: loads and stores. A fault leaves the earlier elements done, and its own index in `vstart`.

use std::ops::Range;

use isasim_core::{Access, Builder, Context, Extension, Fields, Mem, MemoryFault, Row, Trap, Val, row};

use super::forms::{V0, count, flatten};
use super::unit::{Group, MAX_GROUP, Unit, clear_vstart, lower, require};
use crate::features::{self, vlenb};
use crate::registers::{VL, VSTART};
use crate::shapes::{rs1, rs2};

const UNIT: &str = "v{u vd}, ({x rs1}){vm}";
const STRIDED: &str = "v{u vd}, ({x rs1}), {x rs2}{vm}";
const INDEXED: &str = "v{u vd}, ({x rs1}), v{u vs2}{vm}";

/// The rows that each element width has, by its bits and its `width` field. With segments, `nf` is not zero.
#[rustfmt::skip]
macro_rules! width_rows {
    ($bits:literal, $width:literal) => {&[
        row(concat!("vl{seg}e", $bits, ".v"),    concat!("nf:3 0 00 vm:1 00000 rs1:5 ", $width, " vd:5 0000111"), UNIT, elements),
        row(concat!("vl{seg}e", $bits, "ff.v"),  concat!("nf:3 0 00 vm:1 10000 rs1:5 ", $width, " vd:5 0000111"), UNIT, fault_only_first),
        row(concat!("vls{seg}e", $bits, ".v"),   concat!("nf:3 0 10 vm:1 rs2:5 rs1:5 ", $width, " vd:5 0000111"), STRIDED, elements),
        row(concat!("vlux{seg}ei", $bits, ".v"), concat!("nf:3 0 01 vm:1 vs2:5 rs1:5 ", $width, " vd:5 0000111"), INDEXED, elements),
        row(concat!("vlox{seg}ei", $bits, ".v"), concat!("nf:3 0 11 vm:1 vs2:5 rs1:5 ", $width, " vd:5 0000111"), INDEXED, elements),
        row(concat!("vs{seg}e", $bits, ".v"),    concat!("nf:3 0 00 vm:1 00000 rs1:5 ", $width, " vd:5 0100111"), UNIT, elements),
        row(concat!("vss{seg}e", $bits, ".v"),   concat!("nf:3 0 10 vm:1 rs2:5 rs1:5 ", $width, " vd:5 0100111"), STRIDED, elements),
        row(concat!("vsux{seg}ei", $bits, ".v"), concat!("nf:3 0 01 vm:1 vs2:5 rs1:5 ", $width, " vd:5 0100111"), INDEXED, elements),
        row(concat!("vsox{seg}ei", $bits, ".v"), concat!("nf:3 0 11 vm:1 vs2:5 rs1:5 ", $width, " vd:5 0100111"), INDEXED, elements),
        row(concat!("vl1re", $bits, ".v"), concat!("000 0 00 1 01000 rs1:5 ", $width, " vd[4:0] 0000111"), UNIT, whole::<0>),
        row(concat!("vl2re", $bits, ".v"), concat!("001 0 00 1 01000 rs1:5 ", $width, " vd[4:1] 0 0000111"), UNIT, whole::<1>),
        row(concat!("vl4re", $bits, ".v"), concat!("011 0 00 1 01000 rs1:5 ", $width, " vd[4:2] 00 0000111"), UNIT, whole::<2>),
        row(concat!("vl8re", $bits, ".v"), concat!("111 0 00 1 01000 rs1:5 ", $width, " vd[4:3] 000 0000111"), UNIT, whole::<3>),
    ]};
}

#[rustfmt::skip]
const ROWS: &[&[Row]] = &[width_rows!(8, "000"), width_rows!(16, "101"), width_rows!(32, "110"), width_rows!(64, "111"), &[
    row("vlm.v",  "000 0 00 1 01011 rs1:5 000 vd:5 0000111",        UNIT, mask),
    row("vsm.v",  "000 0 00 1 01011 rs1:5 000 vd:5 0100111",        UNIT, mask),
    row("vs1r.v", "000 0 00 1 01000 rs1:5 000 vd[4:0] 0100111",     UNIT, whole::<0>),
    row("vs2r.v", "001 0 00 1 01000 rs1:5 000 vd[4:1] 0 0100111",   UNIT, whole::<1>),
    row("vs4r.v", "011 0 00 1 01000 rs1:5 000 vd[4:2] 00 0100111",  UNIT, whole::<2>),
    row("vs8r.v", "111 0 00 1 01000 rs1:5 000 vd[4:3] 000 0100111", UNIT, whole::<3>),
]];

pub const V: Extension = Extension { name: "V", needs: features::V, rows: &flatten::<{ count(ROWS) }>(ROWS) };

/// What an encoding says of its accesses.
#[derive(Clone, Copy)]
struct Transfer {
    access: Access,
    base: Val,
    stride: Option<Val>,
    /// Of the indices if there are any, and else of the data.
    width: i32,
    fields: usize,
    /// A fault past element zero only shortens `vl`.
    only_first: bool,
}

impl Transfer {
    fn of(i: Fields) -> Self {
        Self {
            access: if i.word & 0x20 == 0 { Access::Read } else { Access::Write },
            base: rs1(i).into(),
            stride: i.get("rs2").map(|_| rs2(i).into()),
            width: (i.word >> 12 & 3) as i32,
            fields: i.get("nf").unwrap_or(0) as usize + 1,
            only_first: false,
        }
    }

    /// The checked groups of the fields, and of the indices.
    fn groups(self, unit: &Unit) -> Result<([Group; 8], Option<Group>), Trap> {
        let (vd, scale) = (unit.operands.vd, self.width - unit.vtype.sew);
        let indices = unit.operands.vs2.map(|first| unit.source(first, scale)).transpose()?;
        let scale = if indices.is_some() { 0 } else { scale };
        let first = if self.access == Access::Read { unit.destination(vd, scale)? } else { unit.source(vd, scale)? };
        let (mut fields, registers) = ([first; 8], self.fields * first.count());
        require(registers <= 8 && vd + registers <= 32, "the segments need over eight registers, or some past v31")?;
        for (number, field) in fields[..self.fields].iter_mut().enumerate() {
            *field = unit.group(vd + number * first.count(), scale)?;
            match (indices, self.access) {
                (None, _) => {}
                (Some(indices), Access::Write) => field.read_beside(indices)?,
                (Some(indices), _) if self.fields > 1 => field.apart_from(indices)?,
                (Some(indices), _) => field.may_overwrite(indices)?,
            }
        }
        Ok((fields, indices))
    }

    fn run(self, cx: &mut Context<'_>, unit: &Unit) -> Result<(), Trap> {
        let (fields, indices) = self.groups(unit)?;
        let (fields, masked) = (&fields[..self.fields], unit.operands.v0 == V0::Mask);
        if let ([data], None, None, false) = (fields, indices, self.stride, masked) {
            return self.contiguous(cx, *data, unit.vstart..unit.vl);
        }
        let base = cx.get(self.base);
        let stride = self.stride.map_or((self.fields as u64) << self.width, |stride| cx.get(stride));
        for index in unit.vstart..unit.vl {
            if masked && unit.mask(0).get(cx, index) == 0 {
                continue;
            }
            let offset = indices.map_or(stride.wrapping_mul(index as u64), |indices| indices.get(cx, index));
            if let Err(fault) = self.segment(cx, fields, index, base.wrapping_add(offset)) {
                return self.stop(cx, index, fault);
            }
        }
        Ok(())
    }

    /// Moves adjacent elements in one access, unless that would fault.
    fn contiguous(self, cx: &mut Context<'_>, data: Group, elements: Range<usize>) -> Result<(), Trap> {
        if elements.is_empty() {
            return Ok(());
        }
        let base = cx.get(self.base);
        let address = |index: usize| base.wrapping_add((index as u64) << data.width);
        let buffer = &mut [0; MAX_GROUP][..elements.len() << data.width];
        let at_once = if self.access == Access::Read {
            let read = cx.bus().read(address(elements.start), buffer);
            read.map(|()| data.bytes_mut(cx, elements.clone()).copy_from_slice(buffer))
        } else {
            buffer.copy_from_slice(data.bytes(cx, elements.clone()));
            cx.bus().write(address(elements.start), buffer)
        };
        if at_once.is_err() {
            for index in elements {
                if let Err(fault) = self.segment(cx, &[data], index, address(index)) {
                    return self.stop(cx, index, fault);
                }
            }
        }
        Ok(())
    }

    fn segment(self, cx: &mut Context<'_>, fields: &[Group], index: usize, start: u64) -> Result<(), MemoryFault> {
        let size = 1 << fields[0].width;
        if self.only_first && index > 0 {
            cx.bus().probe(start, (size * fields.len()) as u64, Access::Read)?;
        }
        for (number, field) in fields.iter().enumerate() {
            let (mem, address) = (Mem::unsigned(size), start.wrapping_add((number * size) as u64));
            if self.access == Access::Read {
                let value = cx.load(mem, address)?;
                field.set(cx, index, value);
            } else {
                cx.store(mem, address, field.get(cx, index))?;
            }
        }
        Ok(())
    }

    fn stop(self, cx: &mut Context<'_>, index: usize, fault: MemoryFault) -> Result<(), Trap> {
        if self.only_first && index > 0 {
            cx.set(VL, index as u64);
            return Ok(());
        }
        cx.set(VSTART, index as u64);
        Err(fault.into())
    }
}

fn elements(b: &mut Builder, i: Fields) {
    let transfer = Transfer::of(i);
    lower(b, i, move |cx, unit| transfer.run(cx, unit));
}

fn fault_only_first(b: &mut Builder, i: Fields) {
    let transfer = Transfer { only_first: true, ..Transfer::of(i) };
    lower(b, i, move |cx, unit| transfer.run(cx, unit));
}

/// A mask moves as the bytes that hold its `vl` bits.
fn mask(b: &mut Builder, i: Fields) {
    let transfer = Transfer::of(i);
    lower(b, i, move |cx, unit| {
        transfer.contiguous(cx, Group::new(unit.vlenb, unit.operands.vd, 0, 0)?, unit.vstart..unit.vl.div_ceil(8))
    });
}

/// Moves `2^EMUL` registers, whatever `vtype` and `vl` hold.
fn whole<const EMUL: i32>(b: &mut Builder, i: Fields) {
    let (transfer, vlenb, vd) = (Transfer::of(i), vlenb(i.cpu), i.index("vd"));
    b.helper(move |cx| {
        let elements = cx.get(VSTART) as usize..vlenb << EMUL >> transfer.width;
        transfer.contiguous(cx, Group::new(vlenb, vd, transfer.width, EMUL)?, elements)?;
        clear_vstart(cx);
        Ok(())
    });
}
