//! `vtype`, and the instructions that set it.

use isasim_core::{BinOp, Builder, Extension, Fields, Reg, Val, Width, row};

use crate::features::{self, vlenb};
use crate::registers::{VL, VSTART, VTYPE};
use crate::shapes::{rd, rs1, rs2};

#[rustfmt::skip]
pub const V: Extension = Extension { name: "V", needs: features::V, rows: &[
    row("vsetvli",  "0 vtype:11 rs1:5 111 rd:5 1010111",    "{x rd}, {x rs1}, {vtype}", configure),
    row("vsetivli", "11 vtype:10 uimm:5 111 rd:5 1010111",  "{x rd}, {u uimm}, {vtype}", configure),
    row("vsetvl",   "1000000 rs2:5 rs1:5 111 rd:5 1010111", "{x rd}, {x rs1}, {x rs2}", configure),
]};

pub const VILL: u64 = 1 << 63;

/// A supported setting of `vtype`. Agnostic elements are left undisturbed, so the policies play no part.
#[derive(Clone, Copy)]
pub struct Vtype {
    /// The base-two logarithm of SEW in bytes.
    pub sew: i32,
    /// The base-two logarithm of LMUL.
    pub lmul: i32,
}

impl Vtype {
    /// Any setting that has a name, supported or not.
    fn named(bits: u64) -> Option<Self> {
        let (sew, lmul) = ((bits >> 3 & 7) as i32, (bits as i32) << 29 >> 29);
        (bits >> 8 == 0 && sew <= 3 && lmul != -4).then_some(Self { sew, lmul })
    }

    /// SEW may be at most LMUL * ELEN.
    pub fn new(bits: u64) -> Option<Self> {
        Self::named(bits).filter(|vtype| vtype.sew <= 3 + vtype.lmul)
    }

    pub fn vlmax(self, vlenb: usize) -> usize {
        vlenb << 3 >> (3 + self.sew - self.lmul)
    }
}

pub fn text(bits: u64) -> String {
    let Some(Vtype { sew, lmul }) = Vtype::named(bits) else { return bits.to_string() };
    let policy = |bit: u32| if bits >> bit & 1 == 0 { 'u' } else { 'a' };
    format!("e{}, m{}{}, t{}, m{}", 8 << sew, if lmul < 0 { "f" } else { "" }, 1 << lmul.abs(), policy(6), policy(7))
}

fn vlmax(vtype: u64, vlenb: u64) -> u64 {
    Vtype::new(vtype).map_or(0, |vtype| vtype.vlmax(vlenb as usize) as u64)
}

fn supported(vtype: u64) -> u64 {
    Vtype::new(vtype).map_or(VILL, |_| vtype)
}

fn configure(b: &mut Builder, i: Fields) {
    let vlenb = vlenb(i.cpu) as u64;
    let (vtype, most) = match i.get("vtype").map(u64::from) {
        Some(vtype) => (supported(vtype).into(), vlmax(vtype, vlenb).into()),
        None => (
            b.pure(|vtype, _, _, _| supported(vtype), &[rs2(i).into()]),
            b.pure(|vtype, vlenb, _, _| vlmax(vtype, vlenb), &[rs2(i).into(), vlenb.into()]),
        ),
    };
    let wanted: Val = match i.get("uimm") {
        Some(avl) => avl.into(),
        None if rs1(i) != Reg::ZERO => rs1(i).into(),
        None if rd(i) != Reg::ZERO => u64::MAX.into(),
        None => {
            b.note(move |cx| {
                if cx.get(vtype) != VILL && cx.get(most) != vlmax(cx.get(VTYPE), vlenb) {
                    cx.unpredictable("keeping vl is reserved when VLMAX changes, or vill was set");
                }
            });
            VL.into()
        }
    };
    let vl = b.binary(BinOp::MinU, Width::W64, wanted, most);
    b.set(VL, vl);
    b.set(VTYPE, vtype);
    b.set(VSTART, 0);
    b.set(rd(i), VL);
}
