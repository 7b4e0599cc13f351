//! Where amd64's oracles depart from Intel's manual, or from a choice that isasim makes.

use std::ops::Range;

use isasim_core::float::Format;
use isasim_core::{Access, Cause, Endian, Trap};

use crate::OracleKind::{self, Native, Qemu, Unicorn};
use crate::{Disagreement, KnownFault, Signal};

const ALL: &[OracleKind] = &[Native, Qemu, Unicorn];
const EMULATORS: &[OracleKind] = &[Qemu, Unicorn];

const STATUS_FLAGS: u64 = 0x8d5;
const EXCEPTIONS: u64 = 0x3f;
const UNDERFLOW_MASK: u128 = 1 << 4;
const ERROR_SUMMARY: u128 = 1 << 7;
const C2: u128 = 1 << 10;
/// SF and IE.
const STACK_FAULT: u128 = 0x41;
const DENORMAL: (&str, u64) = ("mxcsr", 2);
const C1_AND_DENORMAL: (&str, u64) = ("fstat", 0x202);

/// Whether each quadword that differs in a vector register differs only where both sides have a NaN.
fn differs_only_in_nans(d: &Disagreement<'_>) -> bool {
    let [ours, theirs] = [d.ours, d.theirs]
        .map(|outcome| outcome.state.as_chunks::<8>().0.iter().map(|bytes| u64::from_le_bytes(*bytes)));
    let explained = |(x, y): (u64, u64)| {
        let single = |shift: u32| [x, y].map(|bits| (bits >> shift) as u32);
        let same_or_nans =
            |pair: [u32; 2]| pair[0] == pair[1] || pair.iter().all(|&bits| f32::from_bits(bits).is_nan());
        [x, y].iter().all(|&bits| f64::from_bits(bits).is_nan()) || same_or_nans(single(0)) && same_or_nans(single(32))
    };
    let first = d.layout.cells.iter().find(|cell| cell.register.bits > 80).map_or(0, |cell| cell.range.start / 8);
    ours.zip(theirs).skip(first).all(explained)
}

fn has_one_register(text: &str) -> bool {
    text.split_once(", ").is_some_and(|(first, second)| first.ends_with(second))
}

fn is_misaligned(d: &Disagreement<'_>) -> bool {
    matches!(d.our_trap(), Some(Trap::Memory(fault)) if fault.cause == Cause::Misaligned)
}

/// Whether an instruction has this text in it, prefixes included.
fn mentions(d: &Disagreement<'_>, text: &str) -> bool {
    d.insns().iter().any(|insn| d.cpu().text(insn).contains(text))
}

/// Whether nothing differs but these bytes of an image.
fn only_in_image(d: &Disagreement<'_>, fields: &[Range<usize>]) -> bool {
    d.same_ending() && d.registers().next().is_none() && memory_only_in(d, fields)
}

/// The same of memory alone, which has an image for each instruction that saves one.
fn memory_only_in(d: &Disagreement<'_>, fields: &[Range<usize>]) -> bool {
    fn lie_in(places: &[usize], fields: &[Range<usize>], images: usize) -> bool {
        let Some(first) = places.first() else { return true };
        let explains = |offset: usize| {
            let is_outside = |at: &usize| !fields.iter().any(|field| field.contains(&(at - first + offset)));
            lie_in(&places.iter().copied().filter(is_outside).collect::<Vec<_>>(), fields, images - 1)
        };
        images > 0 && fields.iter().cloned().flatten().any(explains)
    }
    let (ours, theirs) = (d.ours.data.page(), d.theirs.data.page());
    let differing: Vec<_> = (0..ours.len()).filter(|&at| ours[at] != theirs[at]).collect();
    let texts = d.insns().iter().map(|insn| d.cpu().text(insn));
    lie_in(&differing, fields, texts.filter(|text| text.contains("save") || text.contains("stenv")).count())
}

/// Whether a gather's registers differ only outside the elements of its destination and the signs of its mask.
fn gather_differs_only_in_unused_bits(d: &Disagreement<'_>) -> Option<bool> {
    let text = d.cpu().text(d.find("*gather*")?);
    let (mnemonic, _) = text.split_once(' ')?;
    let operands = text.split('%').filter(|operand| operand.get(1..3) == Some("mm"));
    let operands: Vec<_> = operands.filter_map(|operand| operand.split([',', ')']).next()).collect();
    let &[mask, indices, destination] = &operands[..] else { return None };
    let size = |name: &str| if name.starts_with('y') { 32 } else { 16 };
    let width = if mnemonic.ends_with('q') || mnemonic.ends_with("pd") { 8 } else { 4 };
    let count = (size(destination) / width).min(size(indices) / if mnemonic.contains("gatherq") { 8 } else { 4 });
    let is_unused = |name: &str| {
        let Some(cell) = d.layout.cell(name).filter(|_| name.starts_with("ymm")) else { return false };
        let [ours, theirs] = [d.ours, d.theirs].map(|outcome| d.layout.value(&outcome.state, cell));
        let mut elements = ours.chunks(width).zip(theirs.chunks(width)).take(count);
        if name[1..] == mask[1..] {
            elements.all(|(ours, theirs)| (ours[width - 1] ^ theirs[width - 1]) & 0x80 == 0)
        } else {
            name[1..] == destination[1..] && elements.all(|(ours, theirs)| ours == theirs)
        }
    };
    Some(d.same_ending() && d.same_memory() && d.registers().all(is_unused))
}

fn store_faults(d: &Disagreement<'_>) -> bool {
    matches!(d.our_trap(), Some(Trap::Memory(fault)) if fault.access == Access::Write)
}

/// The opcode and addresses of the last x87 instruction, and the upper half of MXCSR_MASK.
const SAVED_POINTERS_AND_MASK: &[Range<usize>] = &[6..24, 30..32];

pub const FAULTS: &[KnownFault] = &[
    KnownFault {
        oracles: ALL,
        rule: "isasim saves the last x87 opcode and addresses as zeros, and MXCSR_MASK differs between processors",
        applies: |d| {
            d.is("fxsave* xsave*") && only_in_image(d, SAVED_POINTERS_AND_MASK)
                || d.is("fnstenv* fnsave*")
                    && (only_in_image(d, &[12..20, 20..26]) || only_in_image(d, &[6..10, 10..14]))
        },
    },
    KnownFault {
        oracles: &[Native, Qemu],
        rule: "the oracle has state components beyond AVX, and RAX asks for them",
        applies: |d| d.is("xsave* xrstor*") && (d.before("rax") | d.ours("rax")) as u32 > 7,
    },
    KnownFault {
        oracles: ALL,
        rule: "Intel restores the flags when REPE or REPNE faults part of the way; AMD does not",
        applies: |d| mentions(d, "rep") && d.our_trap().is_some() && d.only_in(&[("rflags", STATUS_FLAGS)]),
    },
    KnownFault {
        oracles: &[Native, Qemu],
        rule: "the oracle has XGETBV with ECX of 1; isasim's CPUID does not report it, so the manual makes it fault",
        applies: |d| {
            d.is("xgetbv") && d.ours("rcx") as u32 == 1 && d.our_trap().is_some() && d.their_signal().is_none()
        },
    },
    KnownFault {
        oracles: &[Native, Qemu],
        rule: "the oracle lets a SHA operand be misaligned; Intel's manual gives these exception type 4",
        applies: |d| d.is("sha1* sha256*") && is_misaligned(d),
    },
    KnownFault {
        oracles: ALL,
        rule: "F3 90 with REX.B is PAUSE on Intel, and XCHG R8 on AMD",
        applies: |d| d.find("pause").is_some_and(|insn| matches!(insn.bytes(), [.., rex, 0x90] if rex & 0xf1 == 0x41)),
    },
    KnownFault {
        oracles: ALL,
        rule: "a later instruction reads the x87 opcode and addresses that isasim saved as zeros",
        applies: |d| {
            let is_followed = |names| d.find(names).is_some_and(|saving| Some(saving) != d.insns().last());
            !d.same_memory()
                && (is_followed("fnstenv* fnsave*")
                    || is_followed("fxsave* xsave*") && memory_only_in(d, SAVED_POINTERS_AND_MASK))
        },
    },
    KnownFault {
        oracles: &[Native],
        rule: "this CPU's sine of the least normal number is tiny, and traps; the manual allows a unit in the last place",
        applies: |d| {
            const LEAST_NORMAL: u128 = 0x0001_8000_0000_0000_0000;
            d.is("fsin fsincos")
                && Format::Extended.abs(d.before("st0")) == LEAST_NORMAL
                && d.before("fctrl") & UNDERFLOW_MASK == 0
                && d.only_in(&[("st0", u64::MAX), ("st1", u64::MAX), ("fstat", 0x8290)])
        },
    },
    KnownFault {
        oracles: ALL,
        rule: "the oracle makes some of an instruction's stores before it finds that another faults; isasim makes none",
        applies: |d| {
            let stores =
                matches!(d.our_trap(), Some(Trap::Memory(_))) && d.same_ending() && d.registers().next().is_none();
            stores && d.is("enter* fxsave* xsave* fnsave* fnstenv* fstpt fbstp")
        },
    },
    KnownFault {
        oracles: &[Native],
        rule: "AMD has bit 17 of MXCSR, which Intel reserves",
        applies: |d| {
            d.is("*ldmxcsr *rstor*")
                && d.layout.cell("mxcsr").is_some_and(|cell| d.theirs.state[cell.range.start + 2] == 2)
        },
    },
    KnownFault {
        oracles: ALL,
        rule: "the oracle reads four bytes for a 16-bit MOVSXD; Intel's manual reads two",
        applies: |d| d.is("movsxd*r16,*") && d.our_trap().is_none() && d.their_signal().is_some(),
    },
    KnownFault {
        oracles: &[Native],
        rule: "isasim stops at the first element with an unmasked exception; processors add the other elements' flags",
        applies: |d| matches!(d.our_trap(), Some(Trap::Float(_))) && d.only_in(&[("mxcsr", EXCEPTIONS)]),
    },
    KnownFault {
        oracles: &[Native, Qemu],
        rule: "after a gather's fault, the oracle departs from the manual's steps in bits that neither hold nor pick an element",
        applies: |d| d.our_trap().is_some() && gather_differs_only_in_unused_bits(d) == Some(true),
    },
    KnownFault {
        oracles: &[Native],
        rule: "this CPU gives another of a dot product's NaNs; the manual leaves the choice to the processor",
        applies: |d| d.is("*dpps *dppd") && d.only_in(&[("*mm*", u64::MAX)]) && differs_only_in_nans(d),
    },
    KnownFault {
        oracles: &[Native],
        rule: "this CPU zero-extends the 32-bit registers of REP MOVS or STOS before the first element; the manual does not",
        applies: |d| {
            let did_nothing = d.ours("rcx") == d.before("rcx");
            d.is("movs* stos*")
                && mentions(d, "rep")
                && mentions(d, "(%edi)")
                && did_nothing
                && d.only_in(&[("rcx", !0 << 32), ("rsi", !0 << 32), ("rdi", !0 << 32)])
                && d.registers().all(|name| d.theirs(name) >> 32 == 0)
        },
    },
    KnownFault {
        oracles: &[Native],
        rule: "this CPU finds an x87 store's unmasked exception before its page fault; the manual leaves the order open",
        applies: |d| {
            d.is("fst* fist* fbstp")
                && store_faults(d)
                && d.theirs("fstat") & ERROR_SUMMARY != 0
                && d.same_memory()
                && d.registers().eq(["fstat"])
        },
    },
    KnownFault {
        oracles: &[Native],
        rule: "this CPU keeps the flags of a VCVTPS2PH whose store faults; in the manual a fault changes nothing",
        applies: |d| d.is("vcvtps2ph") && store_faults(d) && d.only_in(&[("mxcsr", EXCEPTIONS)]),
    },
    KnownFault {
        oracles: &[Native],
        rule: "this CPU passes a denormal unchanged through FSCALE or FPREM; the manual's unmasked underflow takes any tiny result",
        applies: |d| {
            d.is("fscale fprem*")
                && Format::Extended.is_subnormal(d.before("st0"))
                && d.theirs("st0") == d.before("st0")
                && d.before("fctrl") & UNDERFLOW_MASK == 0
                && d.only_in(&[("st0", u64::MAX), ("fstat", 0x8090)])
        },
    },
    KnownFault {
        oracles: &[Native],
        rule: "this CPU has state components beyond AVX, and XRSTOR's header names them; without them the manual faults",
        applies: |d| {
            let names_more = |header: &[u8]| (8..1 << 19).contains(&Endian::Little.read(&header[..8]));
            d.is("xrstor*")
                && matches!(d.our_trap(), Some(Trap::Architectural { .. }))
                && d.their_signal().is_none()
                && d.case.data.page().chunks(64).any(names_more)
        },
    },
    KnownFault {
        oracles: &[Native],
        rule: "this CPU loads the x87's state before XRSTOR faults; in the manual a fault changes nothing",
        applies: |d| {
            d.is("xrstor*")
                && d.our_trap().is_some()
                && d.only_in(&[("st*", u64::MAX), ("fctrl", 0xffff), ("fstat", 0xffff), ("ftw", 0xff)])
        },
    },
    // The rest are faults of the emulators, where processors agree with the manual.
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle does not trap on an exception that MXCSR unmasks",
        applies: |d| matches!(d.our_trap(), Some(Trap::Float(_))) && d.ours("mxcsr") & 0x1f80 != 0x1f80,
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle never raises the denormal exception of SSE",
        applies: |d| d.only_in(&[DENORMAL]) && d.ours("mxcsr") & 2 != 0,
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle does not keep the x87's C1, and misses most of its denormal exceptions",
        applies: |d| d.is("f*") && d.only_in(&[C1_AND_DENORMAL, DENORMAL]),
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle does not detect overflow and underflow of the x87's stack",
        applies: |d| d.is("f*") && d.ours("fstat") & STACK_FAULT == STACK_FAULT,
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle loads the reserved bits of the x87's control word, and ES and B, as they are in memory",
        applies: |d| {
            d.is("fldcw fldenv* frstor* fxrstor* xrstor*") && d.only_in(&[("fctrl", 0xe0c0), ("fstat", 0x8280)])
        },
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle's FINCSTP, FDECSTP, FPREM and FSQRT change condition codes that processors leave",
        applies: |d| d.is("fincstp fdecstp fprem* fsqrt") && d.only_in(&[("fstat", 0x4702)]),
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle's FCOMI leaves OF, SF and AF, which the manual clears",
        applies: |d| d.is("fcomi* fucomi*") && d.only_in(&[("rflags", 0x890), C1_AND_DENORMAL]),
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle works out circular functions in double precision, and the flags of transcendentals loosely",
        applies: |d| {
            d.is("fsin fcos fsincos fptan fpatan f2xm1 fyl2x*")
                && d.only_in(&[("st*", u64::MAX), ("fstat", 0x7f00 | EXCEPTIONS), ("ftw", 0xff)])
        },
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle lays out saved state in its own way: reserved bytes, unasked components and their header",
        applies: |d| d.is("fnstenv* fnsave* fxsave* xsave*") && d.same_ending() && !d.same_memory(),
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle runs XSAVEC, which it lacks, as another instruction",
        applies: |d| d.is("xsavec*"),
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle omits #GP for reserved bits of MXCSR and for a segment base that is not canonical",
        applies: |d| {
            d.is("*ldmxcsr *rstor* wrfsbase wrgsbase") && matches!(d.our_trap(), Some(Trap::Architectural { .. }))
        },
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle omits the alignment check of some SSE instructions",
        applies: |d| is_misaligned(d) && !d.same_ending(),
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle faults on the masked elements of a load, and not on those of MASKMOVDQU nor on CLFLUSH",
        applies: |d| d.is("*maskmov* clflush*") && !d.same_ending(),
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle stores a part of a vector or of an x87 operand that faults",
        applies: |d| {
            store_faults(d)
                && d.is("*mov* vextract* vcvtps2ph f*")
                && d.same_ending()
                && d.registers().all(|name| name == "mxcsr" || name == "fstat")
        },
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle picks between two NaNs as the x87 does, and SSE takes the first",
        applies: |d| d.only_in(&[("*mm*", u64::MAX), DENORMAL]) && differs_only_in_nans(d),
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle zero-extends the destination of a 32-bit BSF or BSR of zero",
        applies: |d| d.is("bsfl bsrl") && d.only_in(&[("r*", !0 << 32)]),
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle mishandles a short RCL or RCR whose count is a multiple of the width with CF",
        applies: |d| d.is("rclb rclw rcrb rcrw") && d.same_ending(),
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle sign-extends RET's operand",
        applies: |d| d.is("retq") && d.only_in(&[("rsp", !0xffff)]),
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle ignores REX.W on PCMPESTRI and PCMPESTRM",
        applies: |d| d.is("*pcmpestr*q") && d.same_ending(),
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle's segment selectors are not Linux's",
        applies: |d| d.is("*sreg") && d.same_ending(),
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle reads eight bytes for a 16-bit PUSH from memory",
        applies: |d| d.is("pushw") && d.our_trap().is_none() && d.their_signal().is_some(),
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle swaps 32 bits for a 16-bit BSWAP, which the manual leaves undefined",
        applies: |d| d.is("bswapw") && d.only_in(&[("r*", u64::MAX)]),
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle's estimates take and give subnormals, which the manual flushes",
        applies: |d| d.is("*rcp* *rsqrt*") && d.only_in(&[("*mm*", u64::MAX), ("mxcsr", EXCEPTIONS)]),
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle does not mark the destination of FST, FSTP or FXCH as in use, and its FSTP stores an empty register",
        applies: |d| {
            d.is("fst fstp fxch")
                && (d.only_in(&[("ftw", 0xff), C1_AND_DENORMAL]) || d.is("fstpnce*") && d.same_ending())
        },
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle reduces the operands of FPREM by another number of binades, as the manual allows",
        applies: |d| d.is("fprem*") && d.ours("fstat") & C2 != 0 && d.only_in(&[("st*", u64::MAX), ("fstat", 0x4702)]),
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle's FSCALE of two NaNs gives the second; the manual gives the larger significand",
        applies: |d| {
            d.is("fscale")
                && [d.before("st0"), d.before("st1")].iter().all(|&x| Format::Extended.is_nan(x))
                && d.only_in(&[("st0", u64::MAX), C1_AND_DENORMAL])
        },
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle quiets a signalling NaN from memory before the x87 picks between two NaNs",
        applies: |d| {
            d.is("fadd* fmul* fsub* fdiv*")
                && d.only_in(&[("st0", u64::MAX), C1_AND_DENORMAL])
                && [d.ours("st0"), d.theirs("st0")].iter().all(|&x| Format::Extended.is_nan(x))
        },
    },
    KnownFault {
        oracles: EMULATORS,
        rule: "the oracle reads 16 bytes for a scalar FMA or rounding, or a conversion that widens",
        applies: |d| {
            d.is("vf*ss vf*sd *rounds* *cvtps2pd *cvtdq2pd") && d.our_trap().is_none() && d.their_signal().is_some()
        },
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle reads 32 bytes for the count of a 256-bit shift; the manual reads 16",
        applies: |d| d.is("vps*ymm,*xmm/m128") && d.our_trap().is_none() && d.their_signal() == Some(Signal::Memory),
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle does not wrap the 32-bit addresses of a gather",
        applies: |d| {
            d.find("*gather*").is_some_and(|insn| insn.bytes()[..2].contains(&0x67)) && d.their_signal().is_some()
        },
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle takes more than one bit as the carry into RCL or RCR after a shift",
        applies: |d| d.is("rcl* rcr*") && d.is("sh* sa*"),
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "the oracle ignores the x87's unmasked exceptions",
        applies: |d| d.is("f*") && d.ours("fstat") & ERROR_SUMMARY != 0,
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn refuses REX.R on MOV of an immediate, spare bits of a comparison's predicate, and some hints",
        applies: |d| d.is("mov*imm* cmpp* cmps*imm8 reservednop*") && d.their_signal() == Some(Signal::Illegal),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn gets BLSI's carry wrong, and BZHI, BEXTR and PDEP with a large index, length or mask",
        applies: |d| d.is("blsi* bzhi* bextr* pdep*") && d.same_ending() && d.same_memory(),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn counts a RIP-relative address from before the immediate of SHLD, SHRD and RORX",
        applies: |d| d.is("shld*imm8 shrd*imm8 rorx*") && (mentions(d, "(%rip)") || mentions(d, "(%eip)")),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn adds the products of DPPS and DPPD to zero in turn; the manual adds them in pairs",
        applies: |d| d.is("dpps dppd") && d.only_in(&[("xmm*", u64::MAX)]),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn takes SPL for AH in LAHF and SAHF with REX",
        applies: |d| d.find("lahf sahf").is_some_and(|insn| insn.bytes().iter().any(|byte| byte >> 4 == 4)),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn writes more of the register than a 16-bit ENTER or a failed CMPXCHG does",
        applies: |d| d.is("enter* cmpxchgl") && d.only_in(&[("r*", !0xffff)]),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn omits ENTER's check of the new top of the stack",
        applies: |d| d.is("enter*") && d.our_trap().is_some() && d.their_signal().is_none(),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn loses the flags of an instruction before a REP or a CMPXCHG of a pair",
        applies: |d| d.insns().len() > 1 && (mentions(d, "rep") || d.is("cmpxchg8b* cmpxchg16b*")),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn's flags are stale after a fault, and wrong after LOCK NEG",
        applies: |d| (d.our_trap().is_some() || mentions(d, "lock neg")) && d.only_in(&[("rflags", STATUS_FLAGS)]),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn runs in kernel mode, where POPF changes IF and IOPL",
        applies: |d| d.is("popf*") && d.only_in(&[("rflags", 0x3200)]),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn overwrites the source of a horizontal operation on one register",
        applies: |d| d.find("phadd* phsub* hadd* hsub*").is_some_and(|insn| has_one_register(&d.cpu().text(insn))),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn mishandles the end of a string in a search for a substring",
        applies: |d| {
            d.find("pcmp*str*").is_some_and(|insn| insn.bytes().last().is_some_and(|control| control & 0xc == 0xc))
        },
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn loads a part of a vector that faults",
        applies: |d| {
            matches!(d.our_trap(), Some(Trap::Memory(_))) && d.only_in(&[("xmm*", u64::MAX), ("rflags", STATUS_FLAGS)])
        },
    },
];
