//! Where the s390x oracles depart from the Principles of Operation.

use isasim_core::{Access, Illegal, Trap};

use super::field;
use crate::OracleKind::{Qemu, Unicorn};
use crate::{Disagreement, KnownFault, Signal};

/// A field of the first of these instructions.
fn field_of(d: &Disagreement<'_>, patterns: &str, name: &str) -> Option<u64> {
    d.find(patterns).map(|insn| field(d.cpu(), insn, name))
}

fn we_fault(d: &Disagreement<'_>) -> bool {
    matches!(d.our_trap(), Some(Trap::Memory(_)))
}

fn we_refuse(d: &Disagreement<'_>) -> bool {
    matches!(d.our_trap(), Some(Trap::Illegal(Illegal::Invalid(_))))
}

fn only_they_fault(d: &Disagreement<'_>) -> bool {
    d.their_signal() == Some(Signal::Memory) && !we_fault(d)
}

const INVALID_FLAG: u64 = 0x80_0000;
const UNDERFLOW_FLAG: u64 = 0x10_0000;
const INEXACT_FLAG: u64 = 0x08_0000;

const fn emulators(rule: &'static str, applies: fn(&Disagreement<'_>) -> bool) -> KnownFault {
    KnownFault { oracles: &[Qemu, Unicorn], rule, applies }
}

/// Faults of the older QEMU within unicorn, where qemu 10 agrees with isasim.
const fn unicorn(rule: &'static str, applies: fn(&Disagreement<'_>) -> bool) -> KnownFault {
    KnownFault { oracles: &[Unicorn], rule, applies }
}

/// Whether isasim has a NaN where each register differs.
fn differs_in_nans(d: &Disagreement<'_>) -> bool {
    let has_nan = |name: &str| {
        let (ours, theirs) = (d.ours(name), d.theirs(name));
        [0, 64].into_iter().any(|half| ((ours ^ theirs) >> half) as u64 != 0 && (ours >> half >> 54) & 0x1ff == 0x1ff)
    };
    // The right half of an extended NaN is in a register of its own.
    let left_is_nan = |r1| d.ours(&format!("v{r1}")) >> 111 & 0xffff == 0xffff;
    let extended = d.is("*xb*") && d.registers().any(has_nan) || field_of(d, "*xbr", "r1").is_some_and(left_is_nan);
    d.only_in(&[("v*", u64::MAX)]) && (extended || d.registers().all(has_nan))
}

pub const KNOWN: &[KnownFault] = &[
    emulators(
        "the oracle fetches an operand that the condition leaves unused, which the manual leaves to the model",
        |d| d.is("loc locg locfh bic") && only_they_fault(d),
    ),
    emulators(
        "the oracle stops fetching at the first unequal byte; the manual lets the rest be accessed or not",
        |d| d.is("clm clmy clmh") && we_fault(d) && d.their_signal().is_none(),
    ),
    emulators("the oracle stops early with condition code 3, after an amount that the manual leaves to the CPU", |d| {
        d.is("mvst clst srst srstu mvcle mvclu clcle clclu cksm tre cu12 cu14 cu21 cu24 cu41 cu42 klmd")
            && d.theirs("cc") == 3
            && (d.ours("cc") != 3 || we_fault(d) && d.their_signal().is_none())
    }),
    emulators(
        "at an access exception the oracle has made part of the change; the manual nullifies or suppresses it all",
        |d| {
            d.is("stm stmy stmg stmh stam stamy vstm vstl vst vstbr vster icm icmy icmh stcm stcmy stcmh lm lmy lmg lmh lam \
            lamy vlm tr cvd cvdy cvdg nc oc xc mvc mvn mvz mvo mvcin mvcrl pack unpk pka pku unpka unpku mvst kimd klmd")
            && we_fault(d)
            && d.same_ending()
        },
    ),
    emulators(
        "at an access exception the oracle's registers lag; in the manual they show the units that are done",
        |d| {
            d.is("mvcl mvcle mvclu clcl clcle clclu tre troo trot trto trtt cu12 cu14 cu21 cu24 cu41 cu42")
                && we_fault(d)
                && d.same_ending()
        },
    ),
    emulators("the oracle misses a specification exception that the instruction's description names", |d| {
        d.is("ldxbra lexbra cdsg vistr clst mvclu clclu troo trot trto trtt") && we_refuse(d)
    }),
    emulators(
        "the oracle reports one operand's access exception before the other's misalignment; either may come first",
        |d| d.is("lpd lpdg") && d.our_trap().is_some() && only_they_fault(d),
    ),
    emulators("the oracle translates one character of an empty operand; the manual accesses nothing", |d| {
        field_of(d, "troo trot trto trtt", "r1").is_some_and(|r1| d.before(&format!("r{}", r1 | 1)) == 0)
    }),
    emulators("the oracle's STMH stores zeros; the manual stores bits 0-31", |d| {
        d.is("stmh") && d.same_ending() && d.registers().next().is_none()
    }),
    emulators("the oracle drops the source's leftmost character or byte; the manual converts them all", |d| {
        d.is("pka pku unpk") && d.same_ending() && d.registers().next().is_none()
    }),
    emulators("the oracle never fetches a source of one character; the manual converts it", |d| {
        field_of(d, "pka", "l2").or(field_of(d, "pku", "l2").map(|l2| l2 / 2)) == Some(0)
            && we_fault(d)
            && d.their_signal().is_none()
    }),
    emulators(
        "the oracle lets a tiny result pass if it is exact; with underflow enabled, the manual traps on any",
        |d| {
            const EXACT_UNDERFLOW: u128 = 0x10;
            matches!(d.our_trap(), Some(Trap::Float(_)))
                && d.ours("fpc") >> 8 & 0xff == EXACT_UNDERFLOW
                && d.their_signal().is_none()
        },
    ),
    emulators("the oracle takes the test character's size from the source; the manual takes it from the result", |d| {
        d.is("trot trto") && [d.ours("cc"), d.theirs("cc")].contains(&1) && d.before("r0") & 0xff00 != 0
    }),
    emulators(
        "the oracle lengthens the factors first, so a quiet NaN beats a signalling one; in the manual it loses",
        |d| d.is("mdebr mdeb mxdbr mxdb") && d.ours("fpc") as u64 & INVALID_FLAG != 0 && d.only_in(&[("v*", u64::MAX)]),
    ),
    emulators("the oracle's LOAD AND TEST passes a signalling NaN; the manual makes it quiet, and invalid", |d| {
        d.is("ltebr ltdbr ltxbr") && d.only_in(&[("fpc", INVALID_FLAG), ("v*", 1 << 54 | 1 << 51 | 1 << 47)])
    }),
    emulators("the oracle converts a NaN to an integer exactly; the manual's table of results has it inexact", |d| {
        d.is("cf*bra cg*bra clf*br clg*br vcsfp vclfp")
            && d.ours("fpc") as u64 & (INVALID_FLAG | INEXACT_FLAG) == INVALID_FLAG | INEXACT_FLAG
            && d.only_in(&[("fpc", INEXACT_FLAG)])
    }),
    emulators(
        "the oracle sets the inexact flag under a vector instruction's XxC; the manual recognises no exception",
        |d| {
            field_of(d, "vcfps vcfpl vcsfp vclfp vfi vflr", "m4").is_some_and(|m4| m4 & 4 != 0)
                && d.theirs("fpc") as u64 & INEXACT_FLAG != 0
                && d.only_in(&[("fpc", INEXACT_FLAG)])
        },
    ),
    emulators(
        "the oracle negates a fused result before a directed rounding; the manual inverts the rounded one",
        |d| {
            d.is("vfnma vfnms")
                && matches!(d.before("fpc") & 7, 2 | 3)
                && d.only_in(&[("v*", u64::MAX), ("fpc", 0x30_0000)])
        },
    ),
    emulators("the oracle drops a comparison whose code is overwritten, with its flag; a NaN is still invalid", |d| {
        d.insns().len() > 1
            && d.is("ceb cebr cdb cdbr cxbr keb kebr kdb kdbr kxbr")
            && d.ours("fpc") as u64 & INVALID_FLAG != 0
            && d.only_in(&[("fpc", INVALID_FLAG)])
    }),
    emulators(
        "the oracle's TR changes the condition code that a later instruction reads; the manual's does not",
        |d| d.insns().len() > 1 && d.is("tr"),
    ),
    emulators("the oracle fetches nothing under a mask of zero; the manual checks access to one byte", |d| {
        field_of(d, "icm icmy icmh clm clmy clmh", "m3") == Some(0) && we_fault(d)
    }),
    emulators(
        "the oracle turns an overlong four-byte form into one UTF-16 unit; the manual always makes a pair",
        |d| {
            // Without room for a pair, the manual stores nothing.
            let stores_alone = only_they_fault(d) && d.ours("cc") == 1;
            field_of(d, "cu12", "m3").is_some_and(|m3| m3 & 1 == 0)
                && (!d.same_memory() || stores_alone)
                && d.our_trap().is_none()
        },
    ),
    emulators(
        "the oracle's simulated overflow or underflow is inexact only if that is enabled; the manual reads the flag",
        |d| d.is("sfasr lfas") && d.only_in(&[("fpc", 0x0800)]),
    ),
    emulators("the oracle's DXC calls every inexact result truncated; the manual has a code for incremented", |d| {
        matches!(d.our_trap(), Some(Trap::Float(_)))
            && d.ours("fpc") & 0x0c00 == 0x0c00
            && d.only_in(&[("fpc", 0x0400)])
    }),
    emulators(
        "the oracle's code is stale when STORE ON CONDITION faults; the manual keeps the one that it tested",
        |d| d.insns().len() > 1 && d.is("stoc stocg stocfh") && we_fault(d) && d.only_in(&[("cc", 3)]),
    ),
    emulators("the oracle's KIMD of no bytes reaches the parameter block; the manual accesses nothing", |d| {
        field_of(d, "kimd", "r2").is_some_and(|r2| d.before(&format!("r{}", r2 | 1)) == 0) && only_they_fault(d)
    }),
    emulators("the oracle has no digest but SHA-512, and its query says so", |d| {
        d.is("kimd klmd") && d.before("r0") & 0x7f != 3
    }),
    unicorn("unicorn accepts a misaligned relative operand; the manual makes it a specification exception", |d| {
        d.is("*rl") && we_refuse(d)
    }),
    unicorn("unicorn finishes an instruction whose store faults; the manual stops it there", |d| {
        matches!(d.our_trap(), Some(Trap::Memory(fault)) if fault.access == Access::Write || d.is("mvst"))
            && d.their_signal() == Some(Signal::Memory)
            && !d.same_ending()
    }),
    unicorn("unicorn detects tininess after rounding; the manual does before", |d| {
        d.ours("fpc") as u64 & UNDERFLOW_FLAG != 0 && d.only_in(&[("fpc", UNDERFLOW_FLAG)])
    }),
    unicorn("unicorn lets a NaN addend hide infinity times zero; the manual has it invalid", |d| {
        d.is("maeb* madb* mseb* msdb* vfma vfms")
            && d.ours("fpc") as u64 & !d.theirs("fpc") as u64 & INVALID_FLAG != 0
            && d.only_in(&[("v*", u64::MAX), ("fpc", INVALID_FLAG)])
    }),
    unicorn("unicorn fetches a word for a relative halfword; the manual fetches two bytes", |d| {
        d.is("chrl cghrl") && only_they_fault(d)
    }),
    unicorn(
        "unicorn picks among NaNs as the x87 does, or leaves one signalling; the manual has its own order",
        differs_in_nans,
    ),
    unicorn("unicorn's invalid conversion to an integer lacks the manual's code 3, inexact flag and NaN result", |d| {
        d.is("cf*bra cg*bra clf*br clg*br vcsfp vclfp") && d.ours("fpc") as u64 & INVALID_FLAG != 0 && d.same_ending()
    }),
    unicorn("unicorn sees no overflow where an operand is the most negative number; the manual sets code 3", |d| {
        d.is("s sy sr srk sg sgr sgrk shhhr shhlr lcr lcgr a ay ar ark afi aih ag agr agrk ahhhr ahhlr laa laag")
            && d.only_in(&[("cc", 3)])
            && [d.ours("cc"), d.theirs("cc")].contains(&3)
    }),
    unicorn("unicorn takes the code from other bits than those that the manual selects or sign-extends", |d| {
        d.is("icm icmy icmh chrl cghrl") && d.only_in(&[("cc", 3)])
    }),
    unicorn("unicorn ignores the test-results bit, and so sets the code from other bits than the manual", |d| {
        field_of(d, "rnsbg rosbg rxsbg", "i3").is_some_and(|i3| i3 & 0x80 != 0) && d.only_in(&[("cc", 3)])
    }),
    unicorn("unicorn sign-extends this immediate; in the manual it is unsigned", |d| {
        field_of(d, "clfit clgit", "i2").is_some_and(|i2| i2 >= 0x8000)
    }),
    unicorn("unicorn changes other bits or registers than the manual's first operand", |d| {
        d.is("lae laey lcbb locfhr risbhg risblg lder vstl") && d.same_ending() && d.same_memory()
    }),
    unicorn("unicorn reads these operands at another size or position than the manual", |d| {
        d.is("mdeb mdebr mxdb mxdbr vcksm vistr") && d.only_in(&[("v*", u64::MAX), ("fpc", 0xf8_0000), ("cc", 3)])
    }),
];
