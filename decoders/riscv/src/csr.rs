//! Zicsr, and the control and status registers that user code can reach.

use isasim_core::float::{Flags, Rounding};
use isasim_core::op::Bits;
use isasim_core::{Builder, Context, Extension, Features, Fields, FloatControl, Illegal, Reg, Regs, Val, row};

use crate::features::{self, vlenb};
use crate::registers::{FRM, VCSR, VL, VSTART, VTYPE};
use crate::shapes::{rd, rs1};

const REGISTER: &str = "{x rd}, {csr}, {x rs1}";
const IMMEDIATE: &str = "{x rd}, {csr}, {u uimm}";

#[rustfmt::skip]
pub const ZICSR: Extension = Extension { name: "Zicsr", needs: Features::empty(), rows: &[
    row("csrrw",  "csr:12 rs1:5 001 rd:5 1110011",  REGISTER,  |b, i| access(b, i, Change::Write)),
    row("csrrs",  "csr:12 rs1:5 010 rd:5 1110011",  REGISTER,  |b, i| access(b, i, Change::Set)),
    row("csrrc",  "csr:12 rs1:5 011 rd:5 1110011",  REGISTER,  |b, i| access(b, i, Change::Clear)),
    row("csrrwi", "csr:12 uimm:5 101 rd:5 1110011", IMMEDIATE, |b, i| access(b, i, Change::Write)),
    row("csrrsi", "csr:12 uimm:5 110 rd:5 1110011", IMMEDIATE, |b, i| access(b, i, Change::Set)),
    row("csrrci", "csr:12 uimm:5 111 rd:5 1110011", IMMEDIATE, |b, i| access(b, i, Change::Clear)),
]};

struct Csr {
    number: u32,
    name: &'static str,
    needs: Features,
    read: fn(&Context<'_>) -> u64,
    /// None for a register that is read-only.
    write: Option<fn(&mut Context<'_>, u64)>,
}

const fn counter(number: u32, name: &'static str) -> Csr {
    Csr { number, name, needs: Features::empty(), read: |cx| cx.ticks(), write: None }
}

/// A view of the `LEN` bits of `fcsr` from `LSB` up.
const fn float_csr<const LSB: u8, const LEN: u8>(number: u32, name: &'static str) -> Csr {
    Csr {
        number,
        name,
        needs: features::F,
        read: |cx| Bits { lsb: LSB, len: LEN }.extract(fcsr(cx.regs()), false),
        write: Some(|cx, value| {
            let whole = Bits { lsb: LSB, len: LEN }.insert(fcsr(cx.regs()), value);
            set_fcsr(cx.regs_mut(FCSR_SLOTS), whole);
        }),
    }
}

/// The same of `vcsr`.
const fn fixed_point_csr<const LSB: u8, const LEN: u8>(number: u32, name: &'static str) -> Csr {
    Csr {
        write: Some(|cx, value| cx.set(VCSR, Bits { lsb: LSB, len: LEN }.insert(cx.get(VCSR), value))),
        ..vector_csr(number, name, |cx| Bits { lsb: LSB, len: LEN }.extract(cx.get(VCSR), false))
    }
}

const fn vector_csr(number: u32, name: &'static str, read: fn(&Context<'_>) -> u64) -> Csr {
    Csr { number, name, needs: features::V, read, write: None }
}

static CSRS: &[Csr] = &[
    float_csr::<0, 5>(0x001, "fflags"),
    float_csr::<5, 3>(0x002, "frm"),
    float_csr::<0, 8>(0x003, "fcsr"),
    // It has just the bits for the greatest index of an element.
    Csr {
        write: Some(|cx, value| cx.set(VSTART, value % (8 * vlenb(cx.cpu()) as u64))),
        ..vector_csr(0x008, "vstart", |cx| cx.get(VSTART))
    },
    fixed_point_csr::<0, 1>(0x009, "vxsat"),
    fixed_point_csr::<1, 2>(0x00a, "vxrm"),
    fixed_point_csr::<0, 3>(0x00f, "vcsr"),
    counter(0xc00, "cycle"),
    counter(0xc01, "time"),
    counter(0xc02, "instret"),
    vector_csr(0xc20, "vl", |cx| cx.get(VL)),
    vector_csr(0xc21, "vtype", |cx| cx.get(VTYPE)),
    vector_csr(0xc22, "vlenb", |cx| vlenb(cx.cpu()) as u64),
];

fn find(number: u32) -> Option<&'static Csr> {
    CSRS.iter().find(|csr| csr.number == number)
}

pub fn name(number: u32) -> String {
    find(number).map_or_else(|| number.to_string(), |csr| csr.name.into())
}

pub const FCSR_SLOTS: &[Reg] = &[Reg::FLOAT_CONTROL, FRM];

/// The modes that `rm` and `frm` number.
pub const ROUNDINGS: [Rounding; 5] =
    [Rounding::NearestEven, Rounding::TowardZero, Rounding::Down, Rounding::Up, Rounding::NearestAway];

/// The core's five IEEE flags lie as they do in `fflags`.
pub fn fcsr(regs: &Regs) -> u64 {
    regs[FRM] << 5 | u64::from((regs.float_control().sticky & Flags::IEEE).bits())
}

pub fn set_fcsr(regs: &mut Regs, value: u64) {
    regs[FRM] = value >> 5 & 7;
    let rounding = ROUNDINGS.get(regs[FRM] as usize).copied();
    regs.set_float_control(FloatControl {
        sticky: Flags::from_bits_retain(value as u32) & Flags::IEEE,
        rounding: rounding.unwrap_or(Rounding::NearestEven),
        reserved_rounding: rounding.is_none(),
        ..regs.float_control()
    });
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Write,
    Set,
    Clear,
}

fn access(b: &mut Builder, i: Fields, change: Change) {
    let Some(csr) = find(i.u("csr")) else { return b.trap(Illegal::Invalid("user code has no such CSR")) };
    if !b.cpu().supports(csr.needs) {
        return b.trap(Illegal::Needs(csr.needs));
    }
    let (dst, source) = (rd(i), i.get("uimm").map_or_else(|| rs1(i).into(), Val::from));
    // Setting or clearing with `x0` or an immediate zero is no write at all.
    let write = match csr.write {
        _ if change != Change::Write && source == Val::Imm(0) => None,
        None => return b.trap(Illegal::Invalid("the CSR is read-only")),
        write => write,
    };
    b.helper(move |cx| {
        let (old, source) = ((csr.read)(cx), cx.get(source));
        match (write, change) {
            (None, _) => {}
            (Some(write), Change::Write) => write(cx, source),
            (Some(write), Change::Set) => write(cx, old | source),
            (Some(write), Change::Clear) => write(cx, old & !source),
        }
        cx.set(dst, old);
        Ok(())
    });
    if (0xc00..=0xc02).contains(&csr.number) {
        b.note(move |cx| cx.undefined(dst, u64::MAX));
    }
}
