//! Loads and stores of general registers.

use isasim_core::{
    Access, Builder, Cause, Context, Endian, Extension, Fields, Illegal, Mem, MemoryFault, Reg, Trap, Val, row,
};

use crate::features::{BASE, V3_1};
use crate::operands::*;
use crate::registers::{XER_LOW, gpr};

#[rustfmt::skip]
pub const MEMORY: Extension = Extension { name: "fixed-point loads and stores", needs: BASE, rows: &[
    row("lbz",   "100010 RT:5 RA:5 D:16", "{RT}, {D}({RA|0})", |b, i| load(b, i, Mem::U8)),
    row("lbzx",  "011111 RT:5 RA:5 RB:5 0001010111 -", "{RT}, {RA|0}, {RB}", |b, i| load(b, i, Mem::U8)),
    row("lhz",   "101000 RT:5 RA:5 D:16", "{RT}, {D}({RA|0})", |b, i| load(b, i, Mem::U16)),
    row("lhzx",  "011111 RT:5 RA:5 RB:5 0100010111 -", "{RT}, {RA|0}, {RB}", |b, i| load(b, i, Mem::U16)),
    row("lha",   "101010 RT:5 RA:5 D:16", "{RT}, {D}({RA|0})", |b, i| load(b, i, Mem::I16)),
    row("lhax",  "011111 RT:5 RA:5 RB:5 0101010111 -", "{RT}, {RA|0}, {RB}", |b, i| load(b, i, Mem::I16)),
    row("lwz",   "100000 RT:5 RA:5 D:16", "{RT}, {D}({RA|0})", |b, i| load(b, i, Mem::U32)),
    row("lwzx",  "011111 RT:5 RA:5 RB:5 0000010111 -", "{RT}, {RA|0}, {RB}", |b, i| load(b, i, Mem::U32)),
    row("lwa",   "111010 RT:5 RA:5 D[15:2] 10", "{RT}, {D}({RA|0})", |b, i| load(b, i, Mem::I32)),
    row("lwax",  "011111 RT:5 RA:5 RB:5 0101010101 -", "{RT}, {RA|0}, {RB}", |b, i| load(b, i, Mem::I32)),
    row("ld",    "111010 RT:5 RA:5 D[15:2] 00", "{RT}, {D}({RA|0})", |b, i| load(b, i, Mem::U64)),
    row("ldx",   "011111 RT:5 RA:5 RB:5 0000010101 -", "{RT}, {RA|0}, {RB}", |b, i| load(b, i, Mem::U64)),
    row("lhbrx", "011111 RT:5 RA:5 RB:5 1100010110 -", "{RT}, {RA|0}, {RB}", |b, i| load(b, i, Mem::U16.reversed())),
    row("lwbrx", "011111 RT:5 RA:5 RB:5 1000010110 -", "{RT}, {RA|0}, {RB}", |b, i| load(b, i, Mem::U32.reversed())),
    row("ldbrx", "011111 RT:5 RA:5 RB:5 1000010100 -", "{RT}, {RA|0}, {RB}", |b, i| load(b, i, Mem::U64.reversed())),
    row("lbzu",  "100011 RT:5 RA:5 D:16", "{RT}, {D}({RA})", |b, i| load_update(b, i, Mem::U8)),
    row("lbzux", "011111 RT:5 RA:5 RB:5 0001110111 -", "{RT}, {RA}, {RB}", |b, i| load_update(b, i, Mem::U8)),
    row("lhzu",  "101001 RT:5 RA:5 D:16", "{RT}, {D}({RA})", |b, i| load_update(b, i, Mem::U16)),
    row("lhzux", "011111 RT:5 RA:5 RB:5 0100110111 -", "{RT}, {RA}, {RB}", |b, i| load_update(b, i, Mem::U16)),
    row("lhau",  "101011 RT:5 RA:5 D:16", "{RT}, {D}({RA})", |b, i| load_update(b, i, Mem::I16)),
    row("lhaux", "011111 RT:5 RA:5 RB:5 0101110111 -", "{RT}, {RA}, {RB}", |b, i| load_update(b, i, Mem::I16)),
    row("lwzu",  "100001 RT:5 RA:5 D:16", "{RT}, {D}({RA})", |b, i| load_update(b, i, Mem::U32)),
    row("lwzux", "011111 RT:5 RA:5 RB:5 0000110111 -", "{RT}, {RA}, {RB}", |b, i| load_update(b, i, Mem::U32)),
    row("lwaux", "011111 RT:5 RA:5 RB:5 0101110101 -", "{RT}, {RA}, {RB}", |b, i| load_update(b, i, Mem::I32)),
    row("ldu",   "111010 RT:5 RA:5 D[15:2] 01", "{RT}, {D}({RA})", |b, i| load_update(b, i, Mem::U64)),
    row("ldux",  "011111 RT:5 RA:5 RB:5 0000110101 -", "{RT}, {RA}, {RB}", |b, i| load_update(b, i, Mem::U64)),
    row("plbz",  "000001 10 0 -- R:1 -- D:18 100010 RT:5 RA:5 D:16", "{RT}, {D}({RA|0}), {R}",
        |b, i| load(b, i, Mem::U8)).needs(V3_1),
    row("plhz",  "000001 10 0 -- R:1 -- D:18 101000 RT:5 RA:5 D:16", "{RT}, {D}({RA|0}), {R}",
        |b, i| load(b, i, Mem::U16)).needs(V3_1),
    row("plha",  "000001 10 0 -- R:1 -- D:18 101010 RT:5 RA:5 D:16", "{RT}, {D}({RA|0}), {R}",
        |b, i| load(b, i, Mem::I16)).needs(V3_1),
    row("plwz",  "000001 10 0 -- R:1 -- D:18 100000 RT:5 RA:5 D:16", "{RT}, {D}({RA|0}), {R}",
        |b, i| load(b, i, Mem::U32)).needs(V3_1),
    row("plwa",  "000001 00 0 -- R:1 -- D:18 101001 RT:5 RA:5 D:16", "{RT}, {D}({RA|0}), {R}",
        |b, i| load(b, i, Mem::I32)).needs(V3_1),
    row("pld",   "000001 00 0 -- R:1 -- D:18 111001 RT:5 RA:5 D:16", "{RT}, {D}({RA|0}), {R}",
        |b, i| load(b, i, Mem::U64)).needs(V3_1),

    row("stb",    "100110 RS:5 RA:5 D:16", "{RS}, {D}({RA|0})", |b, i| store(b, i, Mem::U8)),
    row("stbx",   "011111 RS:5 RA:5 RB:5 0011010111 -", "{RS}, {RA|0}, {RB}", |b, i| store(b, i, Mem::U8)),
    row("sth",    "101100 RS:5 RA:5 D:16", "{RS}, {D}({RA|0})", |b, i| store(b, i, Mem::U16)),
    row("sthx",   "011111 RS:5 RA:5 RB:5 0110010111 -", "{RS}, {RA|0}, {RB}", |b, i| store(b, i, Mem::U16)),
    row("stw",    "100100 RS:5 RA:5 D:16", "{RS}, {D}({RA|0})", |b, i| store(b, i, Mem::U32)),
    row("stwx",   "011111 RS:5 RA:5 RB:5 0010010111 -", "{RS}, {RA|0}, {RB}", |b, i| store(b, i, Mem::U32)),
    row("std",    "111110 RS:5 RA:5 D[15:2] 00", "{RS}, {D}({RA|0})", |b, i| store(b, i, Mem::U64)),
    row("stdx",   "011111 RS:5 RA:5 RB:5 0010010101 -", "{RS}, {RA|0}, {RB}", |b, i| store(b, i, Mem::U64)),
    row("sthbrx", "011111 RS:5 RA:5 RB:5 1110010110 -", "{RS}, {RA|0}, {RB}", |b, i| store(b, i, Mem::U16.reversed())),
    row("stwbrx", "011111 RS:5 RA:5 RB:5 1010010110 -", "{RS}, {RA|0}, {RB}", |b, i| store(b, i, Mem::U32.reversed())),
    row("stdbrx", "011111 RS:5 RA:5 RB:5 1010010100 -", "{RS}, {RA|0}, {RB}", |b, i| store(b, i, Mem::U64.reversed())),
    row("stbu",   "100111 RS:5 RA:5 D:16", "{RS}, {D}({RA})", |b, i| store_update(b, i, Mem::U8)),
    row("stbux",  "011111 RS:5 RA:5 RB:5 0011110111 -", "{RS}, {RA}, {RB}", |b, i| store_update(b, i, Mem::U8)),
    row("sthu",   "101101 RS:5 RA:5 D:16", "{RS}, {D}({RA})", |b, i| store_update(b, i, Mem::U16)),
    row("sthux",  "011111 RS:5 RA:5 RB:5 0110110111 -", "{RS}, {RA}, {RB}", |b, i| store_update(b, i, Mem::U16)),
    row("stwu",   "100101 RS:5 RA:5 D:16", "{RS}, {D}({RA})", |b, i| store_update(b, i, Mem::U32)),
    row("stwux",  "011111 RS:5 RA:5 RB:5 0010110111 -", "{RS}, {RA}, {RB}", |b, i| store_update(b, i, Mem::U32)),
    row("stdu",   "111110 RS:5 RA:5 D[15:2] 01", "{RS}, {D}({RA})", |b, i| store_update(b, i, Mem::U64)),
    row("stdux",  "011111 RS:5 RA:5 RB:5 0010110101 -", "{RS}, {RA}, {RB}", |b, i| store_update(b, i, Mem::U64)),
    row("pstb",   "000001 10 0 -- R:1 -- D:18 100110 RS:5 RA:5 D:16", "{RS}, {D}({RA|0}), {R}",
        |b, i| store(b, i, Mem::U8)).needs(V3_1),
    row("psth",   "000001 10 0 -- R:1 -- D:18 101100 RS:5 RA:5 D:16", "{RS}, {D}({RA|0}), {R}",
        |b, i| store(b, i, Mem::U16)).needs(V3_1),
    row("pstw",   "000001 10 0 -- R:1 -- D:18 100100 RS:5 RA:5 D:16", "{RS}, {D}({RA|0}), {R}",
        |b, i| store(b, i, Mem::U32)).needs(V3_1),
    row("pstd",   "000001 00 0 -- R:1 -- D:18 111101 RS:5 RA:5 D:16", "{RS}, {D}({RA|0}), {R}",
        |b, i| store(b, i, Mem::U64)).needs(V3_1),

    row("lq",    "111000 RTp:5 RA:5 D[15:4] ----", "{RTp}, {D}({RA|0})", load_quadword),
    row("plq",   "000001 00 0 -- R:1 -- D:18 111000 RTp:5 RA:5 D:16", "{RTp}, {D}({RA|0}), {R}",
        load_quadword).needs(V3_1),
    row("stq",   "111110 RSp:5 RA:5 D[15:2] 10", "{RSp}, {D}({RA|0})", store_quadword),
    row("pstq",  "000001 00 0 -- R:1 -- D:18 111100 RSp:5 RA:5 D:16", "{RSp}, {D}({RA|0}), {R}",
        store_quadword).needs(V3_1),
    row("lmw",   "101110 RT:5 RA:5 D:16", "{RT}, {D}({RA|0})", load_string),
    row("lswi",  "011111 RT:5 RA:5 NB:5 1001010101 -", "{RT}, {RA|0}, {NB}", load_string),
    row("lswx",  "011111 RT:5 RA:5 RB:5 1000010101 -", "{RT}, {RA|0}, {RB}", load_string),
    row("stmw",  "101111 RS:5 RA:5 D:16", "{RS}, {D}({RA|0})", store_string),
    row("stswi", "011111 RS:5 RA:5 NB:5 1011010101 -", "{RS}, {RA|0}, {NB}", store_string),
    row("stswx", "011111 RS:5 RA:5 RB:5 1010010101 -", "{RS}, {RA|0}, {RB}", store_string),
]};

fn load(b: &mut Builder, i: Fields, mem: Mem) {
    let (base, offset) = address(b, i);
    let value = b.load(mem, base, offset);
    b.set(rt(i), value);
}

fn load_update(b: &mut Builder, i: Fields, mem: Mem) {
    invalid_if(b, ra(i) == rt(i), "a load with update cannot have RA as its target");
    updating(b, i, |b, (base, offset)| {
        let value = b.load(mem, base, offset);
        b.set(rt(i), value);
    });
}

fn store(b: &mut Builder, i: Fields, mem: Mem) {
    let (base, offset) = address(b, i);
    b.store(mem, base, offset, rs(i));
}

fn store_update(b: &mut Builder, i: Fields, mem: Mem) {
    updating(b, i, |b, (base, offset)| b.store(mem, base, offset, rs(i)));
}

/// The registers for the low and the high half of a quadword. A prefixed form has the even one first in memory.
pub fn pair(b: &mut Builder, i: Fields) -> [Reg; 2] {
    invalid_if(b, rt(i).index() % 2 == 1, "a register pair starts at an even register");
    let (even, odd) = (rt(i), gpr(rt(i).index() | 1));
    if is_prefixed(i) && endian(b) == Endian::Little { [even, odd] } else { [odd, even] }
}

fn load_quadword(b: &mut Builder, i: Fields) {
    invalid_if(b, ra(i) == rt(i), "a quadword load cannot have RA as its target");
    let ([low, high], (base, offset)) = (pair(b, i), address(b, i));
    let value = b.load_vector(endian(b), base, offset);
    b.set(low, value.low());
    b.set(high, value.high());
}

fn store_quadword(b: &mut Builder, i: Fields) {
    let ([low, high], (base, offset)) = (pair(b, i), address(b, i));
    let value = b.vector(low, high);
    b.store_vector(value, 16, endian(b), base, offset);
}

/// The bytes that a multiple or string instruction moves, four to a register.
#[derive(Clone, Copy)]
struct Run {
    start: Val,
    len: Val,
    first: usize,
}

impl Run {
    fn new(b: &mut Builder, i: Fields) -> Self {
        let first = rt(i).index();
        match (i.get("NB"), i.get("RB")) {
            (Some(len), _) => Self { start: ra_or_zero(i).into(), len: if len == 0 { 32 } else { len }.into(), first },
            (_, Some(_)) => Self { start: indexed(b, i), len: b.and(XER_LOW, 0x7f), first },
            _ => Self { start: b.add(ra_or_zero(i), i.s("D")), len: (4 * (32 - first)).into(), first },
        }
    }

    /// The address and the length. These instructions take an alignment interrupt in little-endian mode.
    fn extent(self, cx: &Context<'_>, access: Access) -> Result<(u64, usize), Trap> {
        let address = cx.get(self.start);
        match cx.cpu().port().endian() {
            Endian::Big => Ok((address, cx.get(self.len) as usize)),
            Endian::Little => Err(MemoryFault { address, access, cause: Cause::Misaligned }.into()),
        }
    }

    fn registers(self, len: usize) -> impl Iterator<Item = Reg> {
        (0..len.div_ceil(4)).map(move |n| gpr((self.first + n) % 32))
    }
}

fn load_string(b: &mut Builder, i: Fields) {
    let (run, addressing) = (Run::new(b, i), [Some(ra(i)), i.get("RB").map(|_| rb(i))]);
    b.helper(move |cx| {
        let ((address, len), mut bytes) = (run.extent(cx, Access::Read)?, [0; 128]);
        if run.registers(len).any(|register| addressing.contains(&Some(register))) {
            return Err(Illegal::Invalid("the registers to be loaded must not include RA or RB").into());
        }
        if len == 0 {
            cx.undefined(gpr(run.first), u64::MAX);
            return Ok(());
        }
        cx.bus().read(address, &mut bytes[..len])?;
        run.registers(len).zip(bytes.chunks(4)).for_each(|(register, word)| cx.set(register, Endian::Big.read(word)));
        Ok(())
    });
}

fn store_string(b: &mut Builder, i: Fields) {
    let run = Run::new(b, i);
    b.helper(move |cx| {
        let ((address, len), mut bytes) = (run.extent(cx, Access::Write)?, [0; 128]);
        for (register, word) in run.registers(len).zip(bytes.chunks_mut(4)) {
            Endian::Big.write(word, cx.get(register));
        }
        if len != 0 {
            cx.bus().write(address, &bytes[..len])?;
        }
        Ok(())
    });
}
