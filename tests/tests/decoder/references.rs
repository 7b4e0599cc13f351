//! Outside references that know which CPU has an instruction.

use std::collections::{HashMap, HashSet};
use std::process::Command;

use isasim_core::{Cpu, Family, Insn};
use isasim_tests::{output, succeed, triple};

/// What a reference makes of each instruction on one CPU, or `None` where it refuses it.
pub type Readings = Vec<Option<String>>;

/// `llvm-mc` does not enforce the levels of POWER, amd64 or LoongArch.
pub fn read(cpu: Cpu, insns: &[Insn]) -> Readings {
    match cpu.port().family() {
        Family::Mips => llvm_mc(cpu, insns, &mips_arguments(cpu)),
        Family::Riscv => llvm_mc(cpu, insns, &riscv_arguments(cpu)),
        Family::S390x => llvm_mc(cpu, insns, &s390x_arguments(cpu)),
        Family::Arm64 => llvm_mc(cpu, insns, &arm64_arguments(cpu)),
        Family::Amd64 => gnu_as(cpu, insns),
        Family::Ppc => by_rule(cpu, insns, power_unit, gnu_objdump(cpu, insns)),
        Family::Loong => by_rule(cpu, insns, loong_features, insns.iter().map(|insn| Some(cpu.text(insn))).collect()),
    }
}

fn feature_names(cpu: Cpu) -> impl Iterator<Item = &'static str> {
    cpu.describe(cpu.features()).map(|feature| feature.names[0])
}

fn is_model(cpu: Cpu) -> bool {
    cpu.spec() != "max" && !cpu.spec().contains(',')
}

/// The reference's name for each of the CPU's features, each after a `+`.
fn attributes(cpu: Cpu, renamed: &[(&str, &'static str)]) -> Vec<String> {
    let rename = |name: &'static str| renamed.iter().find(|(ours, _)| *ours == name).map_or(name, |(_, theirs)| theirs);
    feature_names(cpu).map(rename).filter(|name| !name.is_empty()).map(|name| format!("+{name}")).collect()
}

fn mips_arguments(cpu: Cpu) -> String {
    let level = if is_model(cpu) { cpu.spec().into() } else { format!("mips{}r2", 8 * cpu.port().word_size()) };
    format!("-mcpu={level} -mattr={}msa", if cpu.has("msa") { "+fp64,+" } else { "-" })
}

fn riscv_arguments(cpu: Cpu) -> String {
    let features = if is_model(cpu) { format!("+{}", cpu.spec()) } else { attributes(cpu, &[]).join(",") };
    format!("-M no-aliases -mattr=+zicsr,+zifencei,{features}")
}

fn s390x_arguments(cpu: Cpu) -> String {
    const FACILITIES: &[(&str, &str)] = &[
        ("vx", "vector"),
        ("vxe", "vector-enhancements-1"),
        ("vxe2", "vector-enhancements-2"),
        ("vxd", "vector-packed-decimal"),
        ("mie2", "miscellaneous-extensions-2"),
        ("mie3", "miscellaneous-extensions-3"),
        ("msa8", "message-security-assist-extension8"),
        ("msa9", "message-security-assist-extension9"),
    ];
    let absent = FACILITIES.iter().filter(|(ours, _)| !cpu.has(ours)).map(|(_, theirs)| format!(" -mattr=-{theirs}"));
    if is_model(cpu) { format!("-mcpu={}", cpu.spec()) } else { format!("-mcpu=z15{}", absent.collect::<String>()) }
}

fn arm64_arguments(cpu: Cpu) -> String {
    #[rustfmt::skip]
    const RENAMED: &[(&str, &str)] = &[
        ("pmull", ""), ("sha1", ""), ("sha512", ""), ("fp16", "fullfp16"), ("fhm", "fp16fml"), ("dpb", "ccpp"),
        ("dpb2", "ccdp"), ("jscvt", "jsconv"), ("fcma", "complxnum"), ("rcpc2", "rcpc-immo"), ("flagm2", "altnzcv"),
        ("frintts", "fptoint"),
    ];
    match cpu.spec() {
        "v8.0" => "-mattr=+v8a".into(),
        version if is_model(cpu) && version.starts_with('v') => format!("-mattr=+{version}a"),
        core if is_model(cpu) => format!("-mcpu={core}"),
        _ => format!("-mattr={}", attributes(cpu, RENAMED).join(",")),
    }
}

fn file_of(content: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    file
}

/// The indices of the lines that have a complaint with `word` in it.
fn refused_lines(complaints: &[u8], word: &str) -> HashSet<usize> {
    let index = |line: &str| line.split(':').nth(1)?.parse::<usize>().ok().map(|number| number - 1);
    String::from_utf8_lossy(complaints).lines().filter(|line| line.contains(word)).filter_map(index).collect()
}

fn llvm_mc(cpu: Cpu, insns: &[Insn], arguments: &str) -> Readings {
    let line = |insn: &Insn| format!("[{}]\n", insn.bytes().iter().map(|byte| format!("{byte} ")).collect::<String>());
    let input = file_of(insns.iter().map(line).collect::<String>());
    let mut command = Command::new("llvm-mc");
    command.args(["--disassemble", &format!("-triple={}", triple(cpu.port()))]).args(arguments.split(' '));
    let result = output(command.arg(input.path()));
    assert!(!String::from_utf8_lossy(&result.stderr).contains("not a recognized"), "llvm-mc lacks {arguments}");
    let (refused, listing) = (refused_lines(&result.stderr, "invalid"), String::from_utf8_lossy(&result.stdout));
    let mut texts = listing.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['.', '/']));
    let readings = (0..insns.len()).map(|index| (!refused.contains(&index)).then(|| texts.next().unwrap().into()));
    let readings = readings.collect();
    assert_eq!(texts.next(), None, "llvm-mc {arguments} read more instructions than it was given");
    readings
}

fn gnu_as(cpu: Cpu, insns: &[Insn]) -> Readings {
    const RENAMED: &[(&str, &str)] = &[("bmi1", "bmi"), ("lahf", ""), ("erms", ""), ("fsrm", "")];
    let texts: Vec<_> = insns.iter().map(|insn| cpu.text(insn)).collect();
    let (input, object) = (file_of(texts.join("\n") + "\n"), file_of(""));
    let mut command = Command::new("x86_64-linux-gnu-as");
    command.arg(format!("-march=generic64{}", attributes(cpu, RENAMED).concat()));
    let refused = refused_lines(&output(command.arg(input.path()).arg("-o").arg(object.path())).stderr, "Error");
    texts.into_iter().enumerate().map(|(index, text)| (!refused.contains(&index)).then_some(text)).collect()
}

fn gnu_objdump(cpu: Cpu, insns: &[Insn]) -> Readings {
    let generation = 8 + u32::from(cpu.has("isa3.0")) + u32::from(cpu.has("isa3.1"));
    let input = file_of(insns.iter().map(Insn::bytes).collect::<Vec<_>>().concat());
    let mut command = Command::new("powerpc64-linux-gnu-objdump");
    command.args(["-Dz", "-bbinary", "-mpowerpc:common64", "-EB", "--no-show-raw-insn"]);
    let listing = succeed(command.arg(format!("-Mraw,power{generation}")).arg(input.path()));
    let entry = |(offset, text): (&str, _)| Some((usize::from_str_radix(offset.trim(), 16).ok()?, text));
    let texts: HashMap<_, &str> = listing.lines().filter_map(|line| entry(line.split_once(":\t")?)).collect();
    let offsets = insns.iter().scan(0, |end, insn| Some(std::mem::replace(end, *end + insn.bytes().len())));
    let mnemonic = |offset| texts.get(&offset)?.split(' ').next().filter(|name| *name != ".long").map(str::to_owned);
    offsets.map(mnemonic).collect()
}

/// Keeps the readings for which the CPU has the features that `rule` gives for a mnemonic.
fn by_rule(cpu: Cpu, insns: &[Insn], rule: fn(&str) -> Vec<&'static str>, readings: Readings) -> Readings {
    let has = |insn: &Insn| rule(&cpu.isa().decoder.form_name(insn.form)).iter().all(|feature| cpu.has(feature));
    readings.into_iter().zip(insns).map(|(reading, insn)| reading.filter(|_| has(insn))).collect()
}

fn by_prefix(mnemonic: &str, table: &[(&'static str, &str)]) -> Vec<&'static str> {
    let applies = |prefixes: &str| prefixes.split(' ').any(|prefix| mnemonic.starts_with(prefix));
    table.iter().filter(|(_, prefixes)| applies(prefixes)).map(|(feature, _)| *feature).collect()
}

/// The Power ISA's mnemonics show their chapter, and its category Vector.Crypto has the AES and SHA-2 instructions.
fn power_unit(mnemonic: &str) -> Vec<&'static str> {
    const UNITS: &[(&str, &str)] = &[
        ("vmx", "v lv stv bcd mfvscr mtvscr mtvsrbm mtvsrhm mtvsrwm mtvsrdm mtvsrqm dst dss"),
        ("crypto", "vcipher vncipher vsbox vshasigma"),
        ("vsx", "xs xv xx lx stx plx pstx mfvsr mtvsr fmrg"),
    ];
    let is_mask_move = mnemonic.starts_with("mtvsr") && mnemonic.trim_end_matches('i').ends_with('m');
    by_prefix(mnemonic, if is_mask_move { &UNITS[..1] } else { UNITS })
}

/// The instructions that each bit of CPUCFG stands for in the LoongArch manual.
fn loong_features(mnemonic: &str) -> Vec<&'static str> {
    const FEATURES: &[(&str, &str)] = &[
        ("crc", "crc"),
        ("lsx", "v"),
        ("lasx", "xv vext2xv"),
        ("frecipe", "frecipe vfrecipe xvfrecipe frsqrte vfrsqrte xvfrsqrte"),
        ("lam-bh", "amswap.b amswap.h amswap_db.b amswap_db.h amadd.b amadd.h amadd_db.b amadd_db.h"),
        ("lamcas", "amcas"),
        ("llacq-screl", "llacq screl"),
        ("scq", "sc.q"),
    ];
    by_prefix(mnemonic, FEATURES)
}
