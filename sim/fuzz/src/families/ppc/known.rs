//! Where qemu and unicorn depart from the Power ISA.

use isasim_core::float::Flags;
use isasim_core::{Cause, Illegal, Insn, Trap};

use crate::OracleKind::{Qemu, Unicorn};
use crate::{Disagreement, KnownFault, Signal};

// Bits of FPSCR.
pub const DRN: u64 = 7 << 32;
const FX: u64 = 1 << 31;
const VX: u64 = 1 << 29;
const OX: u64 = 1 << 28;
const UX: u64 = 1 << 27;
const ZX: u64 = 1 << 26;
const XX: u64 = 1 << 25;
const EXCEPTIONS: u64 = 0x1ff8_0700;
const VXSNAN: u64 = 1 << 24;
const VXIMZ: u64 = 1 << 20;
const VXVC: u64 = 1 << 19;
pub const FR: u64 = 1 << 18;
pub const FI: u64 = 1 << 17;
pub const FPRF: u64 = 31 << 12;
const CLASS: u64 = 1 << 16;
const VXCVI: u64 = 1 << 8;
const XE: u64 = 8;
const NI: u64 = 4;
pub const RN: u64 = 3;

const FLOAT: &str = "f* xs* xv*";
const ESTIMATES: &str = "fre fres frsqrte* xsredp xsresp xsrsqrte* xvredp xvresp xvrsqrte*";
const TO_INTEGER: &str = "fcti* x*cv*pux* x*cv*psx* xscvqp*z";
const ALL: u64 = u64::MAX;
const CR1_FX: u64 = 8 << 24;

/// The bits of FPSCR that one of the oracle's faults can account for. Several often show in one case.
type Excuse = fn(&Disagreement<'_>) -> u64;

fn bits_if(condition: bool, bits: u64) -> u64 {
    if condition { bits } else { 0 }
}

const NO_FR: Excuse = |d| bits_if(d.is(FLOAT), FR);
const EAGER_FX: Excuse =
    |d| bits_if(d.is(FLOAT) && d.ours("fpscr") as u64 & FX == 0 && d.ours("fpscr") as u64 & EXCEPTIONS != 0, FX);
const LOST_FI: Excuse = |d| bits_if(d.is("fcmp* xv* xscmp* xsmax* xsmin*"), FI);
const UNSET_CLASS: Excuse = |d| bits_if(d.is("fcfidu fcfids fcfidus"), FPRF | FI | XX | FX);
const SINGLE_CLASS: Excuse = |d| {
    let subnormal = matches!(d.ours("fpscr") >> 12 & 31, 0x14 | 0x18);
    bits_if(subnormal && d.is("f*s frsp xs*sp"), CLASS)
};
const ONE_RANGE_ERROR: Excuse = |d| bits_if(d.is("xv*") && d.ours("fpscr") as u64 & OX != 0, UX | FX);
const ESTIMATE_FLAGS: Excuse = |d| bits_if(d.is(ESTIMATES), FX | ZX | XX);
const SOFTWARE_FX: Excuse = |d| bits_if(d.is("mtfsb1"), FX);
const LOST_DRN: Excuse = |d| bits_if(d.their_signal().is_some() || d.is("b*"), DRN);
const COMPARE_CLASS: Excuse = |d| bits_if(d.is("fcmpo") && d.ours("fpscr") as u64 & VXVC != 0, CLASS);
const ONE_CAUSE: Excuse = |d| bits_if(d.is("*madd* *msub*") && d.ours("fpscr") as u64 & VXIMZ != 0, VXSNAN | FX);
const UNDEFINED_CLASS: Excuse = |d| bits_if(d.insns().len() > 1 && d.is(TO_INTEGER), FPRF);
const NO_NI: Excuse = |d| bits_if(d.is("mtfsb0 mtfsb1"), NI);

#[rustfmt::skip]
const EXCUSES: &[Excuse] = &[
    NO_FR, EAGER_FX, LOST_FI, UNSET_CLASS, SINGLE_CLASS, ONE_RANGE_ERROR, ESTIMATE_FLAGS, SOFTWARE_FX, LOST_DRN,
    COMPARE_CLASS, ONE_CAUSE, UNDEFINED_CLASS, NO_NI,
];

/// Whether nothing differs but `others`, and the status that the oracle is known to get wrong.
fn only_in_or_status(d: &Disagreement<'_>, others: &[(&str, u64)]) -> bool {
    let bits = EXCUSES.iter().fold(0, |bits, excuse| bits | excuse(d));
    let mut allowed = vec![("fpscr", bits), ("cr", bits_if(bits & FX != 0, CR1_FX))];
    // A later instruction may copy the bits elsewhere.
    if d.insns().len() > 1 {
        allowed.extend([("vs*", bits_if(d.is("mffs*"), bits)), ("cr", bits_if(bits != 0 && d.is("mcrfs"), ALL))]);
    }
    d.only_in(&[&allowed, others].concat())
}

fn excused(d: &Disagreement<'_>, excuse: Excuse) -> bool {
    let shows = d.insns().len() > 1 || (d.ours("fpscr") ^ d.theirs("fpscr")) as u64 & excuse(d) != 0;
    excuse(d) != 0 && shows && only_in_or_status(d, &[])
}

/// Whether nothing differs but a floating-point result, and the status that follows from it.
fn only_in_result(d: &Disagreement<'_>) -> bool {
    only_in_or_status(d, &[("v*", ALL), ("fpscr", FPRF | OX | UX | FX), ("cr", 9 << 24)])
}

fn word_of(d: &Disagreement<'_>, insn: &Insn) -> u64 {
    d.cpu().port().endian().read(insn.bytes())
}

/// FC of the atomic memory operation that `patterns` match.
fn function_code(d: &Disagreement<'_>, patterns: &str) -> Option<u64> {
    d.find(patterns).map(|insn| word_of(d, insn) >> 11 & 31)
}

fn both_trap_on_float(d: &Disagreement<'_>) -> bool {
    matches!(d.our_trap(), Some(Trap::Float(_))) && d.same_ending()
}

fn crosses_into_missing_page(d: &Disagreement<'_>) -> bool {
    matches!(d.our_trap(), Some(Trap::Memory(fault)) if fault.address % 4096 == 0) && d.same_ending()
}

fn is_misaligned(d: &Disagreement<'_>) -> bool {
    matches!(d.our_trap(), Some(Trap::Memory(fault)) if fault.cause == Cause::Misaligned)
}

const fn qemu(rule: &'static str, applies: fn(&Disagreement<'_>) -> bool) -> KnownFault {
    KnownFault { oracles: &[Qemu, Unicorn], rule, applies }
}

/// Unicorn descends from an older QEMU.
const fn unicorn(rule: &'static str, applies: fn(&Disagreement<'_>) -> bool) -> KnownFault {
    KnownFault { oracles: &[Unicorn], rule, applies }
}

pub const KNOWN: &[KnownFault] = &[
    qemu("the oracle does not keep FR, which says that rounding increased the fraction", |d| excused(d, NO_FR)),
    qemu("the oracle sets FX for any exception; the manual only when an exception bit changes to 1", |d| {
        excused(d, EAGER_FX)
    }),
    qemu("the oracle changes FI, which comparisons and vector instructions leave alone", |d| excused(d, LOST_FI)),
    qemu("the oracle's fcfidu, fcfids and fcfidus do not set FPRF, as they should", |d| excused(d, UNSET_CLASS)),
    qemu("the oracle's FPRF calls a subnormal single-precision result normal", |d| excused(d, SINGLE_CLASS)),
    qemu("the oracle drops one element's underflow when another overflows", |d| excused(d, ONE_RANGE_ERROR)),
    qemu("the oracle's estimates raise XX, which they need not, and miss ZX for zero, which they must raise", |d| {
        excused(d, ESTIMATE_FLAGS)
    }),
    qemu("the oracle's mtfsb1 does not set FX when it raises an exception", |d| excused(d, SOFTWARE_FX)),
    qemu("the oracle's sigreturn restores only the low word of FPSCR", |d| excused(d, LOST_DRN)),
    qemu("the oracle's fre of zero is a half; the manual's table has infinity", |d| {
        d.is("fre fres") && d.ours("fpscr") as u64 & ZX != 0 && only_in_result(d)
    }),
    qemu("the oracle negates a fused result and then rounds it; the manual rounds first", |d| {
        d.is("fnm* xsnm* xvnm*") && (d.before("fpscr") as u64 & RN >= 2 || d.is("mtfs* mffscrn*")) && only_in_result(d)
    }),
    qemu("the oracle's xsnmsubqpo does not round to odd", |d| d.is("xsnmsubqpo") && only_in_result(d)),
    qemu("the oracle's xststdcsp matches a subnormal single whatever DCMX asks for", |d| {
        d.is("xststdcsp") && only_in_or_status(d, &[("cr", 0x2222_2222), ("fpscr", 2 << 12)])
    }),
    qemu("vexptefp and vlogefp are estimates, and the oracle's series diverges for large operands", |d| {
        d.is("vexptefp vlogefp") && only_in_or_status(d, &[("v*", ALL)])
    }),
    qemu("the oracle keeps doubleword 1 in an indexed scalar load; version 3.1 clears it", |d| {
        d.is("lxsdx lxsi* lxsspx")
            && d.registers().all(|name| d.insns().len() > 1 || d.ours(name) == d.theirs(name) >> 64 << 64)
            && only_in_or_status(d, &[("v*", ALL)])
    }),
    qemu("the oracle's vrldmi clears the bits outside the mask, which the manual keeps", |d| {
        d.is("vrldmi") && only_in_or_status(d, &[("v*", ALL)])
    }),
    qemu("the oracle compares a shifted or truncated decimal result with zero; the manual compares the source", |d| {
        d.is("bcds bcdsr bcdus bcdtrunc bcdutrunc") && only_in_or_status(d, &[("cr", 0xe0)])
    }),
    qemu("the oracle's bcdus overflows when it shifts zero far left, though no digit is lost", |d| {
        d.is("bcdus") && d.ours("cr") & 0xf0 == 0x20 && only_in_or_status(d, &[("cr", 0x10)])
    }),
    qemu("the oracle's bcdtrunc takes a length of 65535 for minus one; in the manual it is unsigned", |d| {
        let length = |insn: &Insn| d.before(&format!("v{}", word_of(d, insn) >> 16 & 31)) >> 64 & 0xffff;
        d.find("bcdtrunc").is_some_and(|insn| length(insn) == 0xffff)
            && only_in_or_status(d, &[("v*", ALL), ("cr", 0xf0)])
    }),
    qemu("the oracle's bcdctn checks only the seven digits that it converts; the manual all 31", |d| {
        d.is("bcdctn")
            && d.ours("cr") & 0xf0 == 0x10
            && d.theirs("cr") & 0x10 != 0
            && only_in_or_status(d, &[("cr", 0xe0)])
    }),
    qemu("the oracle's bcdctsq loses the carry into the high doubleword when it adds the last digit", |d| {
        let is_carry = |name| d.ours(name).abs_diff(d.theirs(name)) == 1 << 64;
        d.is("bcdctsq") && d.registers().all(is_carry) && d.only_in(&[("v*", ALL)])
    }),
    qemu("the oracle misses that a signed quotient of 2^63 or more overflows", |d| {
        d.is("divdeo*") && d.ours("xer") >> 30 & 1 != 0 && d.only_in(&[("xer", 0xc008_0000), ("cr", 1 << 28)])
    }),
    qemu("the oracle reports a bound as a sign-extended word; the manual sets only the operand's top bit", |d| {
        d.is("lwat ldat") && d.only_in(&[("r*", !0 << 31)])
    }),
    qemu("the oracle's atomic signed minimum and maximum take a word in memory or RS as 64 bits", |d| {
        matches!(function_code(d, "lwat stwat"), Some(5 | 7)) && d.same_ending()
    }),
    qemu("the oracle's bounded decrement finds its bound above the operand; the manual below", |d| {
        function_code(d, "lwat ldat") == Some(28)
    }),
    qemu("the oracle lets an atomic operation's two operands cross 32 bytes, which is an alignment interrupt", |d| {
        matches!(function_code(d, "lwat ldat stwat stdat"), Some(24 | 25)) && is_misaligned(d)
    }),
    qemu("the oracle rounds a single-precision VSX result twice, through double precision", |d| {
        let single = |register: u128| (f64::from_bits((register >> 64) as u64) as f32).to_bits();
        let steps = |name| single(d.ours(name)).abs_diff(single(d.theirs(name)));
        d.is("xsaddsp xssubsp xsmulsp xsdivsp xssqrtsp xs*madd*sp xs*msub*sp xscv*xdsp")
            && d.registers().filter(|name| name.starts_with('v')).all(|name| steps(name) <= 1)
            && only_in_result(d)
    }),
    qemu("the oracle's C-style maximum and minimum of two zeros is the first; the manual's the second", |d| {
        d.is("xsmaxc* xsminc*") && only_in_or_status(d, &[("v*", 1 << 63)])
    }),
    qemu("in non-Java mode the oracle flushes what is tiny after rounding; the manual what is tiny before", |d| {
        d.is("vmaddfp vnmsubfp") && only_in_or_status(d, &[("v*", 0x0080_0000_0080_0000)])
    }),
    qemu("the oracle does part of an access that crosses into a missing page, as the manual allows", |d| {
        let wide = "lfdp* stfdp* lq stq plq pstq lxv* stxv* plxv* pstxv* lmw stmw lsw* stsw*";
        crosses_into_missing_page(d) && d.is(wide)
    }),
    qemu("the oracle's fcmpo sets FPRF's class bit for a NaN; comparisons set only FPCC", |d| {
        excused(d, COMPARE_CLASS)
    }),
    qemu("the oracle raises one cause for infinity times zero plus a signalling NaN; the manual both", |d| {
        excused(d, ONE_CAUSE)
    }),
    qemu("the oracle's Java maximum and minimum miss a signalling NaN after a quiet one; the manual tests both", |d| {
        d.is("xsmaxjdp xsminjdp")
            && d.ours("fpscr") as u64 & VXSNAN != 0
            && only_in_or_status(d, &[("fpscr", FX | VX | VXSNAN)])
    }),
    qemu("the oracle writes a vector's elements before an enabled exception; the manual writes none", |d| {
        d.is("xv*") && both_trap_on_float(d) && only_in_or_status(d, &[("v*", ALL)])
    }),
    qemu("isasim keeps a scalar target at an enabled OX, UX or XX; the manual delivers the result first", |d| {
        let early = Flags::INVALID | Flags::DIVIDE_BY_ZERO;
        let late = matches!(d.our_trap(), Some(Trap::Float(flags)) if !flags.intersects(early));
        d.is("f* xs*")
            && late
            && both_trap_on_float(d)
            && only_in_or_status(d, &[("v*", ALL), ("fpscr", FPRF), ("cr", 15 << 24)])
    }),
    qemu("the oracle's estimate of zero does not trap on ZE, as it misses the ZX that the manual raises", |d| {
        let traps = matches!(d.our_trap(), Some(Trap::Float(flags)) if flags.contains(Flags::DIVIDE_BY_ZERO));
        d.is(ESTIMATES) && traps && d.their_signal().is_none()
    }),
    qemu("the oracle's estimates trap on XE, as they raise the XX that they need not", |d| {
        let was_raised = (d.theirs("fpscr") & !d.ours("fpscr")) as u64 & XX != 0;
        let traps = d.our_trap().is_none() && d.their_signal() == Some(Signal::Arithmetic);
        d.is(ESTIMATES) && d.before("fpscr") as u64 & XE != 0 && was_raised && traps
    }),
    qemu("the oracle's vector comparisons raise VXVC for a quiet NaN, but do not trap on VE as the manual does", |d| {
        let traps = matches!(d.our_trap(), Some(Trap::Float(flags)) if flags.contains(Flags::INVALID));
        d.is("xvcmpg*")
            && traps
            && d.their_signal().is_none()
            && (d.ours("fpscr") & d.theirs("fpscr")) as u64 & VXVC != 0
    }),
    qemu("the oracle fails a store conditional of another size than its load; the manual allows either outcome", |d| {
        let size = |patterns, at| d.find(patterns).map(|insn| d.cpu().text(insn).as_bytes()[at]);
        size("l*arx", 1).zip(size("st*cx", 2)).is_some_and(|(load, store)| load != store) && d.same_ending()
    }),
    qemu("FPRF is undefined after a conversion to an integer", |d| excused(d, UNDEFINED_CLASS)),
    qemu("the oracle's mtfsb0 and mtfsb1 cannot reach NI", |d| excused(d, NO_NI)),
    qemu("the oracle keeps the reserved bits of XER and VSCR, as the manual allows", |d| {
        let (xer, vscr) = (bits_if(d.is("mtxer"), 0xffff_ffff_1ffc_0000), bits_if(d.is("mtvscr"), 0xfffe_fffe));
        let copies = ["r*", "ctr", "lr", "tar"].map(|name| (name, bits_if(d.is("mfxer"), xer)));
        let others = [("xer", xer), ("vscr", vscr), ("v*", bits_if(d.is("mfvscr"), vscr))];
        xer | vscr != 0 && only_in_or_status(d, &[&copies[..], &others].concat())
    }),
    qemu("the oracle's xsrqpi and xsrqpxp confuse the current mode's truncation with rounding down", |d| {
        d.is("xsrqpi xsrqpxp") && d.before("fpscr") & 1 != 0 && only_in_result(d)
    }),
    qemu(
        "the oracle's CR6 or sign is wrong for zeros, for invalid decimal operands, or when the source is the target",
        |d| {
            let sign = bits_if(d.is("bcdcpsgn"), 15);
            d.is("bcdadd bcdsub bcdsetsgn bcdctsq bcdcpsgn") && only_in_or_status(d, &[("cr", 0xf0), ("v*", sign)])
        },
    ),
    qemu("the oracle refuses DCBF with L=3, which the manual defines as dcbflp", |d| {
        d.is("dcbflp") && d.their_signal() == Some(Signal::Illegal)
    }),
    unicorn("the oracle keeps 64 bits in VRSAVE; in the manual it has 32", |d| {
        let moves =
            |name| d.find(name).is_some_and(|insn| d.cpu().text(insn).split([' ', ',']).any(|word| word == "256"));
        moves("mtspr") && moves("mfspr") && d.only_in(&[("r*", u64::MAX << 32)])
    }),
    qemu("the oracle refuses some of the data-stream hints, dcbfps and dcbstps", |d| {
        d.is("dst* dcbfps dcbstps") && d.their_signal().is_some()
    }),
    qemu("the oracle fails a misaligned store conditional, which takes an alignment interrupt", |d| {
        d.is("st*cx") && is_misaligned(d)
    }),
    qemu("the oracle runs an invalid form, which the manual allows to be illegal", |d| {
        matches!(d.our_trap(), Some(Trap::Illegal(Illegal::Invalid(_))))
    }),
    unicorn("unicorn's FPSCR misses exceptions and their causes, and has FI and FPRF wrong", |d| {
        d.is("f* xs* xv* mtfs* mffs* mcrfs") && d.only_in(&[("fpscr", !(DRN | RN)), ("cr", 15 << 24)])
    }),
    unicorn("unicorn gives the wrong limit for an invalid conversion to an integer", |d| {
        d.is(TO_INTEGER)
            && d.ours("fpscr") as u64 & VXCVI != 0
            && d.only_in(&[("v*", ALL), ("fpscr", ALL), ("cr", 15 << 24)])
    }),
    unicorn("unicorn finds a NaN both unordered and greater or less", |d| {
        d.is("xscmpu* xscmpo*") && d.ours("fpscr") >> 12 & 1 != 0 && d.only_in(&[("cr", 0xcccc_cccc), ("fpscr", ALL)])
    }),
    unicorn("unicorn has these wrong: it takes the wrong registers, mask or rounding, or quiets a NaN", |d| {
        d.is("xsiexpdp xsmaxcdp xsmincdp xsmaxjdp xsminjdp xscvqpdp xscvspdpn xststdcsp vrlwnm vrlwmi vmsumudm")
            && d.only_in(&[("v*", ALL), ("fpscr", ALL), ("cr", ALL)])
    }),
    unicorn("unicorn negates a fused result before rounding, and misreports it too", |d| {
        d.is("fnm* xsnm* xvnm*")
            && d.before("fpscr") as u64 & RN >= 2
            && d.only_in(&[("v*", ALL), ("fpscr", ALL), ("cr", 15 << 24)])
    }),
    unicorn("unicorn ignores VSCR's NJ", |d| {
        (d.is("mtvscr") || d.before("vscr") >> 16 != 0)
            && d.is("v*fp vrfi* vct*xs")
            && d.only_in(&[("v*", ALL), ("cr", 0xf0)])
    }),
    qemu("the oracle gives the sum of two negative zeros a minus sign; the manual a plus", |d| {
        d.is("bcdadd bcdsub") && d.ours("cr") & 0xf0 == 0x20 && d.only_in(&[("v*", 15), ("cr", 0xf0)])
    }),
    unicorn("the harness cannot set unicorn's FI", |d| {
        // Unicorn may have kept the first bytes of a store too.
        let stores_part = d.is("st*") && crosses_into_missing_page(d);
        let allowed = [("fpscr", FI)];
        d.before("fpscr") as u64 & FI != 0 && (d.only_in(&allowed) || stores_part && d.registers_only_in(&allowed))
    }),
    unicorn("unicorn's mtfsb0 of FX clears DRN too; the manual alters one bit", |d| {
        d.find("mtfsb0").is_some_and(|insn| word_of(d, insn) >> 21 & 31 == 0) && d.only_in(&[("fpscr", DRN | FI)])
    }),
    unicorn("unicorn goes on after a fault in these, and after an enabled floating-point exception", |d| {
        match d.our_trap() {
            Some(Trap::Memory(_)) => {
                d.is("stve* lve* stmw lmw stsw* lsw* stxvl* lxvl* dcbz") && d.their_signal().is_some()
            }
            trap => matches!(trap, Some(Trap::Float(_))) && d.their_signal().is_none(),
        }
    }),
    unicorn("unicorn refuses the variants that came with version 3.1, whose bits older processors ignore", |d| {
        d.is("sync dcbf") && d.our_trap().is_none() && d.their_signal() == Some(Signal::Illegal)
    }),
    unicorn("unicorn's extended divisions do not set OV32", |d| {
        d.is("divde* divwe*") && d.only_in(&[("xer", 1 << 19)])
    }),
];
