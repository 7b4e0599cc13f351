//! How amd64 text and validity are compared with `llvm-mc`'s.

use isasim_core::{Insn, Support};

use crate::{KnownMismatch, Mismatch};

/// Prefixes that one side shows and the other leaves out, where they mean nothing.
const IDLE_PREFIXES: &str = "addr32 data16 rex64 bnd notrack xacquire xrelease cs ds es ss fs gs";
const REPEATS: &str = "rep repe repne";

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|each| each == word)
}

/// An operand without regard to the sign of a number, or to what has no effect in an address.
fn normal_operand(operand: &str) -> String {
    let digits = operand.rsplit(['$', ':', '*']).next().unwrap_or_default();
    let operand = match digits.parse::<i128>() {
        Ok(number) => {
            let widths = if operand.starts_with('$') { &[8, 16, 32, 64][..] } else { &[32, 64] };
            let bits = widths.iter().find(|&bits| number >> (bits - 1) == 1);
            operand.replace(digits, &bits.map_or(number, |bits| number - (1 << bits)).to_string())
        }
        Err(_) => operand.to_owned(),
    };
    let no_index =
        ["riz", "eiz"].iter().flat_map(|name| [",2", ",4", ",8", ""].map(|scale| format!(",%{name}{scale}")));
    let idle = ["%cs:", "%ds:", "%es:", "%ss:"].map(String::from).into_iter().chain(no_index).chain(["()".into()]);
    let operand = idle.fold(operand, |operand, idle| operand.replace(&idle, ""));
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
pub fn normalise(insn: &Insn, text: &str) -> String {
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
    } else if has_stem("imul") && operands.len() == 2 && operands[0].starts_with('$') {
        operands.push(operands[1].clone());
    } else if has_stem("lea")
        && let [address, _] = &mut operands[..]
    {
        *address = address.rsplit(':').next().unwrap_or_default().into();
    } else if has_stem("xchg") {
        operands.sort();
    } else if has_stem("movmsk pmovmskb pextrb pextrw pinsrb pinsrw extractps") {
        operands = operands.iter().map(|operand| doubleword(operand)).collect();
    } else if has_stem("nop") && operands.len() == 2 {
        operands.remove(0);
    } else if has_stem("xlat") || operands == ["%st(1)"] || operands == ["%st", "%st(1)"] && name.ends_with('p') {
        operands.clear();
    }
    let unsized_stems = "lkgs enter leave loopne loope loop fldenv fnstenv frstor fnsave rdfsbase rdgsbase wrfsbase wrgsbase pcmpestri pcmpestrm vpcmpestri vpcmpestrm";
    name = unsized_stems.split(' ').find(|stem| name.starts_with(stem)).unwrap_or(name);
    match (name, operands.join(", ").as_str()) {
        ("xchgw", "%ax, %ax") | ("xchgq", "%rax, %rax") => "nop".into(),
        ("fcomip" | "fucomip", operands) => format!("{} {operands}", name.replace("ip", "pi")),
        (name, operands) if name.starts_with("movabs") => format!("{} {operands}", name.replace("abs", "")),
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

pub const KNOWN: &[KnownMismatch] = &[
    KnownMismatch {
        rule: "llvm-mc overlooks a LOCK, 66, F2, F3 or REX prefix that makes the instruction undefined",
        applies: |m| {
            let before_vex = matches!(opcode(m), [0x62 | 0x8f | 0xc4 | 0xc5, ..]) && !prefixes(m).is_empty();
            let on_escape = matches!(opcode(m), [0x0f, ..]) && has_prefix(m, &[0x66, 0xf2, 0xf3]);
            m.insn.is_none() && (before_vex || on_escape || has_prefix(m, &[0xf0]))
        },
    },
    KnownMismatch {
        rule: "llvm-mc knows APX, AVX10 and newer AMX, and accepts EVEX encodings and gathers that the manual forbids",
        applies: |m| {
            m.insn.is_none()
                && (matches!(opcode(m), [0x62 | 0xd5, ..])
                    || m.theirs.as_ref().is_some_and(|text| text.contains("gather") || text.contains("%tmm")))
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
        rule: "llvm-mc loses track among several of 66, 67, F0, F2 and F3, or between one and REX",
        applies: |m| {
            let sizing = prefixes(m).iter().filter(|prefix| matches!(prefix, 0x66 | 0x67 | 0xf2 | 0xf3)).count();
            let wide = prefixes(m).last().is_some_and(|rex| rex & 0xf8 == 0x48)
                && matches!(opcode(m), [0x0f, 0x7e | 0xa0 | 0xa1 | 0xa8 | 0xa9 | 0xae | 0xd6, ..]);
            sizing > 1 && has_prefix(m, &[0xf0, 0xf2, 0xf3])
                || sizing > 0 && wide
                || prefixes(m).iter().rev().skip(1).any(|prefix| prefix >> 4 == 4)
        },
    },
    KnownMismatch {
        rule: "llvm-mc lets CS, DS, ES or SS cancel FS or GS, and REX.W cancel 67 on JECXZ; all are ignored there",
        applies: |m| {
            has_prefix(m, &[0x64, 0x65]) && has_prefix(m, &[0x26, 0x2e, 0x36, 0x3e])
                || matches!(opcode(m), [0xe3, _]) && m.theirs.as_ref().is_some_and(|text| text.contains("addr32"))
        },
    },
    KnownMismatch {
        rule: "llvm-mc accepts a move to CS, registers that do not exist, and PadLock without its prefix; it knows MOVRS",
        applies: |m| {
            m.insn.is_none()
                && matches!(
                    opcode(m),
                    [0x8c | 0x8e, ..] | [0x0f, 0x20..=0x23 | 0xa6 | 0xa7, ..] | [0x0f, 0x38, 0x8a | 0x8b, ..]
                )
        },
    },
    KnownMismatch {
        rule: "llvm-mc refuses privileged instructions with a mod field or a prefix that processors ignore",
        applies: |m| {
            m.theirs.is_none()
                && m.insn.is_some_and(|insn| m.cpu.isa().decoder.form(insn.form).support == Support::Privileged)
        },
    },
    KnownMismatch {
        rule: "llvm-mc reads MOVSXD without REX.W as another instruction, or not at all",
        applies: |m| matches!(opcode(m), [0x63, ..]) && prefixes(m).last().is_none_or(|rex| rex & 0xf8 != 0x48),
    },
];
