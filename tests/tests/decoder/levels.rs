//! Each CPU model, and each feature, has the instructions that an outside reference gives it.

use std::collections::{BTreeMap, BTreeSet};

use isasim_core::Family::{Amd64, Arm64, Mips, Ppc, Riscv, S390x};
use isasim_core::op::Flow;
use isasim_core::{Builder, Cpu, Family, Illegal, Insn, Port, Support, Trap};

use crate::references;

const SAMPLES: usize = 6;

/// Every model, and `max` without each feature in turn.
fn levels(max: Cpu) -> Vec<Cpu> {
    let port = max.port();
    // The references know these only as parts of a level, or together with another feature.
    let inseparable: &[&str] = match port.family() {
        Mips => &["gp64", "condmove", "cop1x", "r1", "r2", "fr1"],
        S390x => &["msa"],
        Arm64 => &["pmull", "sha512"],
        _ => &[],
    };
    let models = (max.isa().models)(port).iter().map(|model| model.names[0].to_owned());
    let features = max.describe(max.features()).map(|feature| feature.names[0]);
    let reduced = features.filter(|name| !inseparable.contains(name)).map(|name| format!("max,-{name}"));
    models.chain(reduced).map(|spec| isasim_decoders::cpu(port, &spec).unwrap()).collect()
}

fn refusal(cpu: Cpu, insn: &Insn) -> Option<Illegal> {
    if let Flow::Trap(Trap::Illegal(why)) = Builder::new(cpu).lower(insn).flow { Some(why) } else { None }
}

/// Encodings of each form that both sides accept on the fullest CPU, with the reference's reading of them there.
/// Those with other mnemonics come first, since a field can decide the level.
fn samples(max: Cpu) -> (Vec<Insn>, Vec<String>) {
    let (decoder, mut rng, mut drawn) = (max.isa().decoder, fastrand::Rng::with_seed(1), Vec::new());
    let is_runnable =
        |form: &usize| decoder.form(*form).support == Support::Implemented && max.supports(decoder.form(*form).needs);
    let forms: Vec<_> = (0..decoder.form_count()).filter(is_runnable).collect();
    for &form in &forms {
        let encodings = (0..4000).filter_map(|_| decoder.generate(max, form, &mut rng));
        let insns = encodings.map(|bytes| max.decode(0, &bytes).unwrap());
        drawn.extend(insns.filter(|insn| refusal(max, insn).is_none()).take(8 * SAMPLES));
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (insn, reading) in drawn.iter().zip(references::read(max, &drawn)) {
        let Some(reading) = reading else { continue };
        let mnemonic = reading.split_whitespace().next().unwrap().to_owned();
        groups.entry((insn.form, mnemonic)).or_default().push((*insn, reading));
    }
    let covered: BTreeSet<_> = groups.keys().map(|(form, _)| form).collect();
    let missing: Vec<_> = forms.iter().filter(|form| !covered.contains(form)).map(|f| decoder.form_name(*f)).collect();
    assert!(20 * missing.len() <= forms.len(), "{max:?}: the reference never accepts {missing:?}");
    groups.into_values().flat_map(|group| group.into_iter().take(SAMPLES)).unzip()
}

/// Forms that isasim is right to run, or to refuse, where the reference says otherwise.
struct Exception {
    family: Family,
    /// It holds only on CPUs without this feature.
    without: &'static str,
    forms: &'static str,
    runs: bool,
}

const fn runs(family: Family, without: &'static str, forms: &'static str) -> Exception {
    Exception { family, without, forms, runs: true }
}

const fn refuses(family: Family, without: &'static str, forms: &'static str) -> Exception {
    Exception { family, without, forms, runs: false }
}

const EXCEPTIONS: &[Exception] = &[
    // A hint, or a field that older processors ignore.
    runs(Mips, "r2", "pause jr.hb"),
    runs(Riscv, "zicbop", "prefetch.i prefetch.r prefetch.w"),
    runs(Ppc, "isa3.1", "dcbf sync wait paste"),
    runs(S390x, "mie3", "popcnt"),
    // LLVM does not check these operands: condition codes above 0, FCSR's parts, CSRs, or a target's alignment.
    refuses(Mips, "condmove", "bc1f bc1fl bc1t bc1tl c"),
    refuses(Mips, "r1", "cfc1 ctc1"),
    refuses(Riscv, "v", "csrrw csrrs csrrc csrrwi csrrsi csrrci"),
    refuses(Riscv, "c", "jal"),
    // PREF came with MIPS IV, and LLVM has it in MIPS III.
    refuses(Mips, "condmove", "pref"),
    // These came with version 3.0, and GNU has them from the e6500.
    refuses(Ppc, "isa3.0", "vabsdub vabsduh vabsduw"),
    // LLVM has one feature for SHA-1 and SHA-256, and one for SHA-512 and SHA-3.
    runs(Arm64, "sha2", "sha1c sha1h sha1m sha1p sha1su0 sha1su1"),
    runs(Arm64, "sha3", "sha512h sha512h2 sha512su0 sha512su1"),
    // GNU as has no feature for LAHF, takes POPCNT for a part of SSE4.2, and picks SSE2's encoding of this PEXTRW.
    refuses(Amd64, "lahf", "lahf sahf"),
    refuses(Amd64, "popcnt", "popcnt"),
    refuses(Amd64, "sse4.1", "pextrw"),
];

/// Whether the reference reads the instruction as on the fullest CPU, or `None` if its reading does not tell.
fn verdict(cpu: Cpu, form: &str, fullest: &str, reading: Option<&str>) -> Option<bool> {
    let Some(reading) = reading else { return Some(false) };
    match cpu.port().family() {
        // LLVM reads any value of a vector instruction's masks, and has an extended mnemonic for those that are valid.
        S390x if !cpu.has("vxe") && (form == "vpopct" || form.starts_with("vf") && is_generic(form, fullest)) => None,
        // The names of ID registers and the alias BFC come with versions, and not with features.
        Arm64 if form == "bfm" || fullest.contains("ID_") || reading.contains("ID_") => None,
        _ => Some(reading == fullest),
    }
}

fn is_generic(form: &str, reading: &str) -> bool {
    [form, "vlde", "vled"].contains(&reading.split_whitespace().next().unwrap())
}

#[test]
fn every_form_needs_what_a_reference_says() {
    let mut problems = BTreeMap::<_, BTreeSet<_>>::new();
    for port in isasim_tests::ports() {
        if matches!(port, Port::Mipsle | Port::Mips64le | Port::Ppc64le) {
            continue;
        }
        let max = isasim_decoders::cpu(port, "max").unwrap();
        let (insns, fullest) = samples(max);
        for cpu in levels(max) {
            for ((insn, fullest), reading) in insns.iter().zip(&fullest).zip(references::read(cpu, &insns)) {
                let runs = !matches!(refusal(cpu, insn), Some(Illegal::Needs(_)));
                let name = cpu.isa().decoder.form_name(insn.form);
                let form = name.split(' ').next().unwrap();
                let excepts = |each: &Exception| {
                    (each.family, each.runs) == (port.family(), runs)
                        && !cpu.has(each.without)
                        && each.forms.split(' ').any(|name| name == form)
                };
                if verdict(cpu, form, fullest, reading.as_deref()) == Some(!runs) && !EXCEPTIONS.iter().any(excepts) {
                    let verb = if runs { "runs" } else { "refuses" };
                    problems.entry(format!("{cpu:?} {verb}")).or_default().insert(name);
                }
            }
        }
    }
    let lines: Vec<_> = problems.iter().map(|(what, names)| format!("{what} {names:?}")).collect();
    assert!(problems.is_empty(), "unlike the reference,\n{}", lines.join("\n"));
}
