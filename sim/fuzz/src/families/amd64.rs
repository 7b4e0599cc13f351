//! The profile of amd64.

use std::ops::Range;

use isasim_core::{Cause, Cpu, Endian, Insn, Regs, Trap};

use crate::OracleKind::{Native, Qemu, Unicorn};
use crate::{Disagreement, Disassembler, Draw, KnownFault, KnownMismatch, Mismatch, Profile};

pub static PROFILE: Option<Profile> = Some(Profile {
    cpus: |_, oracle| if oracle == Unicorn { &["v2,+aes,+pclmul,+bmi1,+bmi2,+adx,+lzcnt"] } else { &["max"] },
    qemu_cpu: |_| "max".into(),
    harness: |_| include_bytes!("../../harness/amd64.elf"),
    mode: |cpu| u32::from(cpu.has("avx")) | u32::from(cpu.has("fsgsbase")) << 1,
    state,
    wide_order: |_| Endian::Little,
    spare: &[],
    filler: 0x06,
    filler_advance: 0,
    encoding,
    adjust,
    known: KNOWN,
    disassembler: Disassembler { arguments: |_| vec!["-triple=x86_64".into()], normalise, known: KNOWN_MISMATCHES },
});

fn state(cpu: Cpu) -> Vec<String> {
    let general = cpu.registers()[..16].iter().map(|register| register.name.clone());
    let words = ["rflags", "fs_base", "gs_base", "fctrl", "fstat", "ftw", "mxcsr"].map(String::from);
    let vectors = (0..16).map(|n| format!("{}mm{n}", if cpu.has("avx") { 'y' } else { 'x' }));
    general.chain(words).chain((0..8).map(|n| format!("st{n}"))).chain(vectors).collect()
}

fn encoding(draw: &mut Draw<'_>, insn: &Insn) -> Option<Vec<u8>> {
    const FS: u8 = 0x64;
    const GS: u8 = 0x65;
    let name = draw.name(insn);
    // Other vectors are the kernel's own, one of them for system calls.
    if name == "int imm8" {
        return Some(vec![0xcd, 3]);
    }
    // RAX picks the components, and the oracle may have more of them, so it must not be steered as an address.
    if is_xsave(&name) && draw.cpu.text(insn).contains("ax") {
        return None;
    }
    let segment = (draw.cpu.has("fsgsbase") && draw.one_in(32)).then(|| draw.pick(&[FS, GS]));
    Some(segment.into_iter().chain(insn.bytes().iter().copied()).collect())
}

fn is_xsave(name: &str) -> bool {
    name.starts_with("xsave") || name.starts_with("xrstor")
}

fn adjust(draw: &mut Draw<'_>, insns: &[Insn], regs: &mut Regs) {
    const FLAGS: u64 = 0x3f;
    let (mxcsr, fctrl) = (draw.register("mxcsr"), draw.register("fctrl"));
    let modes = if draw.one_in(2) { FLAGS } else { u64::MAX };
    let sticky = draw.pick(&[0, 0, 0x20, FLAGS]);
    mxcsr.set(regs, mxcsr.get(regs) & modes & (!FLAGS | sticky) | FLAGS << 7);
    // Emulators do not act on unmasked exceptions.
    if draw.oracle != Native || !draw.one_in(8) {
        fctrl.set(regs, fctrl.get(regs) | FLAGS);
    }
    if !draw.one_in(16) {
        draw.keep(regs, "fstat", !0x7f);
    }
    if !draw.one_in(8) {
        // The stack is full but for the register that a push would take.
        let top = draw.register("fstat").get(regs) >> 11 & 7;
        draw.register("ftw").set(regs, !(1 << ((top + 7) % 8)));
    }
    if draw.cpu.has("fsgsbase") {
        for name in ["fs_base", "gs_base"] {
            draw.register(name).set(regs, draw.rng.u64(..4) * 64);
        }
    }
    for insn in insns {
        let (name, text) = (draw.name(insn), draw.cpu.text(insn));
        if text.contains("rep") {
            draw.keep(regs, "rcx", 0x1f);
        } else if is_xsave(&name) {
            draw.keep(regs, "rax", 7);
            draw.keep(regs, "rdx", 0);
        } else if name == "xgetbv" {
            // Whether there is a register 1 is the oracle's own affair.
            draw.keep(regs, "rcx", !0 << 32 | 2);
        } else if name.contains("pcmpestr") && !draw.one_in(4) {
            for length in ["rax", "rdx"] {
                draw.register(length).set(regs, draw.rng.i64(-18..=18) as u64);
            }
        } else if let Some(index) = text.split([',', ')']).nth(2).filter(|_| name.contains("gather")) {
            small_indices(draw, regs, index.trim(), name.contains("gatherq"));
        }
    }
}

fn small_indices(draw: &mut Draw<'_>, regs: &mut Regs, name: &str, wide: bool) {
    let Some(register) = draw.cpu.register(name) else { return };
    let mut bytes = vec![0; register.size()];
    for index in bytes.chunks_mut(if wide { 8 } else { 4 }) {
        Endian::Little.write(index, draw.rng.i64(-8..8) as u64);
    }
    register.write(regs, &bytes);
}

const STATUS_FLAGS: u64 = 0x8d5;

fn is_misaligned(d: &Disagreement<'_>) -> bool {
    matches!(d.our_trap(), Some(Trap::Memory(fault)) if fault.cause == Cause::Misaligned)
}

/// Whether an instruction has this text in it, prefixes included.
fn mentions(d: &Disagreement<'_>, text: &str) -> bool {
    d.insns().iter().any(|insn| d.cpu().text(insn).contains(text))
}

/// Whether nothing differs but these bytes of an image that starts at a multiple of 16.
fn only_in_image(d: &Disagreement<'_>, fields: &[Range<usize>]) -> bool {
    let (ours, theirs) = (d.ours.data.page(), d.theirs.data.page());
    let differing: Vec<_> = (0..ours.len()).filter(|&at| ours[at] != theirs[at]).collect();
    let explains =
        |start: usize| differing.iter().all(|at| fields.iter().any(|field| field.contains(&at.wrapping_sub(start))));
    d.same_ending() && d.registers().next().is_none() && (0..ours.len()).any(explains)
}

/// The opcode and addresses of the last x87 instruction, and the upper half of MXCSR_MASK.
const SAVED_POINTERS_AND_MASK: &[Range<usize>] = &[6..24, 30..32];

const KNOWN: &[KnownFault] = &[
    KnownFault {
        oracles: &[Native, Qemu, Unicorn],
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
        oracles: &[Native, Qemu, Unicorn],
        rule: "Intel restores the flags when REPE or REPNE faults part of the way; AMD does not",
        applies: |d| mentions(d, "rep") && d.our_trap().is_some() && d.only_in(&[("rflags", STATUS_FLAGS)]),
    },
    KnownFault {
        oracles: &[Native, Qemu],
        rule: "the oracle lets a SHA operand be misaligned; Intel's manual gives these exception type 4",
        applies: |d| d.is("sha1* sha256*") && is_misaligned(d),
    },
    KnownFault {
        oracles: &[Native, Qemu, Unicorn],
        rule: "F3 90 with REX.B is PAUSE on Intel, and XCHG R8 on AMD",
        applies: |d| d.find("pause").is_some_and(|insn| matches!(insn.bytes(), [.., rex, 0x90] if rex & 0xf1 == 0x41)),
    },
];

/// Prefixes that one side shows and the other leaves out, where they mean nothing.
const IDLE_PREFIXES: &str = "addr32 data16 rex64 bnd notrack xacquire xrelease cs ds es ss fs gs";
const REPEATS: &str = "rep repe repne";

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|each| each == word)
}

/// An immediate without regard to its sign, or an address without what has no effect in it.
fn normal_operand(operand: &str) -> String {
    if let Some(Ok(number)) = operand.strip_prefix('$').map(str::parse::<i128>) {
        let bits = [8, 16, 32, 64].into_iter().find(|bits| number >> (bits - 1) == 1);
        return format!("${}", bits.map_or(number, |bits| number - (1 << bits)));
    }
    let no_index =
        ["riz", "eiz"].iter().flat_map(|name| [",2", ",4", ",8", ""].map(|scale| format!(",%{name}{scale}")));
    let idle = ["%cs:", "%ds:", "%es:", "%ss:"].map(String::from).into_iter().chain(no_index).chain(["()".into()]);
    let operand = idle.fold(operand.to_owned(), |operand, idle| operand.replace(&idle, ""));
    if operand.is_empty() { "0".into() } else { operand }
}

/// The 32-bit name of a 64-bit register.
fn doubleword(operand: &str) -> String {
    match operand.strip_prefix("%r") {
        Some(number) if number.parse::<u8>().is_ok() => format!("{operand}d"),
        Some(name) if name.starts_with(char::is_alphabetic) => format!("%e{name}"),
        _ => operand.into(),
    }
}

/// Brings the two sides' spellings of one instruction together.
fn normalise(insn: &Insn, text: &str) -> String {
    let mut words: Vec<_> = text.split_whitespace().map(|word| word.trim_end_matches(',')).collect();
    let is_string = words.iter().any(|word| {
        ["movs", "stos", "lods", "cmps", "scas", "ins", "outs"]
            .iter()
            .any(|stem| word.strip_prefix(stem).is_some_and(|size| is_among(size, "b w l q")))
    });
    let is_locked = words.contains(&"lock");
    words.retain(|word| *word != "lock" && !is_among(word, IDLE_PREFIXES) && (is_string || !is_among(word, REPEATS)));
    let repeat = words
        .iter()
        .rfind(|word| is_among(word, REPEATS))
        .map_or("", |word| if *word == "repne" { "repne" } else { "rep" });
    words.retain(|word| !is_among(word, REPEATS));
    let Some((first, operands)) = words.split_first() else { return text.into() };
    let mut operands: Vec<_> = operands.iter().map(|operand| normal_operand(operand)).collect();
    // iced adds a branch hint after a comma.
    let mut name = first.split(',').next().unwrap_or_default();
    let has_stem = |stems: &str| stems.split(' ').any(|stem| name.trim_start_matches('v').starts_with(stem));
    if has_stem("j call loop")
        && let [target] = &mut operands[..]
        && let Ok(offset) = target.parse::<i64>()
    {
        *target = (offset + insn.bytes().len() as i64).to_string();
    } else if has_stem("rol ror rcl rcr shl shr sar") && operands.len() == 1 {
        operands.insert(0, "$1".into());
    } else if has_stem("xchg") {
        operands.sort();
    } else if has_stem("movmsk pmovmskb pextrb pextrw pinsrb pinsrw extractps") {
        operands = operands.iter().map(|operand| doubleword(operand)).collect();
    } else if has_stem("nop") && operands.len() == 2 {
        operands.remove(0);
    } else if has_stem("xlat") || operands == ["%st(1)"] || operands == ["%st", "%st(1)"] && name.ends_with('p') {
        operands.clear();
    }
    let unsized_stems = "enter leave loopne loope loop fldenv fnstenv frstor fnsave rdfsbase rdgsbase wrfsbase wrgsbase pcmpestri pcmpestrm vpcmpestri vpcmpestrm";
    name = unsized_stems.split(' ').find(|stem| name.starts_with(stem)).unwrap_or(name);
    match (name, operands.join(", ").as_str()) {
        ("xchgw", "%ax, %ax") => "nop".into(),
        ("fwait", _) => "wait".into(),
        ("movzxw", operands) => format!("movzww {operands}"),
        ("movsxw", operands) => format!("movsww {operands}"),
        (name, operands) => format!("{} {repeat} {name} {operands}", if is_locked { "lock" } else { "" }),
    }
}

/// The legacy and REX prefixes.
fn prefixes(m: &Mismatch) -> &[u8] {
    let is_prefix =
        |byte: &&u8| matches!(byte, 0x26 | 0x2e | 0x36 | 0x3e | 0x40..=0x4f | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3);
    &m.bytes[..m.bytes.iter().take_while(is_prefix).count()]
}

/// What follows them.
fn opcode(m: &Mismatch) -> &[u8] {
    &m.bytes[prefixes(m).len()..]
}

fn has_prefix(m: &Mismatch, any: &[u8]) -> bool {
    prefixes(m).iter().any(|prefix| any.contains(prefix))
}

/// Whether the opcode extension of the byte after a one-byte opcode is `digit`.
fn is_group(m: &Mismatch, opcodes: &[u8], digit: u8) -> bool {
    matches!(opcode(m), [first, modrm, ..] if opcodes.contains(first) && modrm >> 3 & 7 == digit)
}

const KNOWN_MISMATCHES: &[KnownMismatch] = &[
    KnownMismatch {
        rule: "llvm-mc overlooks a LOCK, 66, F2, F3 or REX prefix that makes the instruction undefined",
        applies: |m| {
            let before_vex = matches!(opcode(m), [0x62 | 0xc4 | 0xc5, ..]) && !prefixes(m).is_empty();
            let on_escape = matches!(opcode(m), [0x0f, ..]) && has_prefix(m, &[0x66, 0xf2, 0xf3]);
            m.insn.is_none() && (before_vex || on_escape || has_prefix(m, &[0xf0]))
        },
    },
    KnownMismatch {
        rule: "llvm-mc knows APX and AVX10, and accepts EVEX encodings and gathers that the manual forbids",
        applies: |m| {
            m.insn.is_none()
                && (matches!(opcode(m), [0x62 | 0xd5, ..])
                    || m.theirs.as_ref().is_some_and(|text| text.contains("gather")))
        },
    },
    KnownMismatch {
        rule: "llvm-mc lacks aliases that processors have: SAL, TEST /1, INT1, UD0, hints, and some of the x87's",
        applies: |m| {
            let alias = is_group(m, &[0xc0, 0xc1, 0xd0, 0xd1, 0xd2, 0xd3], 6) || is_group(m, &[0xf6, 0xf7], 1);
            let other = matches!(
                opcode(m),
                [0xf1] | [0x0f, 0xff | 0x0d | 0x18..=0x1f, ..] | [0x0f, 0xae, 0xe8..=0xff] | [0xd9..=0xdf, 0xc0..=0xff]
            );
            m.theirs.is_none() && (alias || other)
        },
    },
    KnownMismatch {
        rule: "llvm-mc names hints of extensions that no model has, which are NOPs without them",
        applies: |m| {
            matches!(opcode(m), [0x0f, 0x18..=0x1e, ..]) && m.ours.as_ref().is_some_and(|text| text.contains("nop"))
        },
    },
    KnownMismatch {
        rule: "llvm-mc reads 66 on a near branch, and REX.B on PAUSE, as AMD does, and isasim as Intel does",
        applies: |m| {
            let branch = matches!(opcode(m), [0xc2 | 0xc3 | 0xe8 | 0xe9, ..] | [0x0f, 0x80..=0x8f, ..])
                || is_group(m, &[0xff], 2)
                || is_group(m, &[0xff], 4);
            branch && has_prefix(m, &[0x66]) || m.ours_is("pause")
        },
    },
    KnownMismatch {
        rule: "llvm-mc loses track among several of 66, 67, F2 and F3, or of a REX that another prefix follows",
        applies: |m| {
            let sizing = prefixes(m).iter().filter(|prefix| matches!(prefix, 0x66 | 0x67 | 0xf2 | 0xf3)).count();
            sizing > 1 && has_prefix(m, &[0xf2, 0xf3])
                || prefixes(m).iter().rev().skip(1).any(|prefix| prefix >> 4 == 4)
        },
    },
    KnownMismatch {
        rule: "llvm-mc reads MOVSXD without REX.W as another instruction, or not at all",
        applies: |m| matches!(opcode(m), [0x63, ..]) && prefixes(m).last().is_none_or(|rex| rex & 0xf8 != 0x48),
    },
];
