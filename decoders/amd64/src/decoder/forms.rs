//! The forms: those of iced's codes that 64-bit mode has, each with its features and meaning.

use std::sync::LazyLock;

use iced_x86::{Code, CpuidFeature, DecoderOptions, EncodingKind, Mnemonic, OpCodeInfo, OpCodeOperandKind as Kind};
use isasim_core::{Features, Form, Support};

use crate::{Lowering, features, general, simd, x87, xsave};

pub struct Entry {
    pub code: Code,
    pub form: Form,
    pub lowering: Option<Lowering>,
}

struct Forms {
    entries: Vec<Entry>,
    /// For each code.
    numbers: Vec<Option<u16>>,
}

static FORMS: LazyLock<Forms> = LazyLock::new(|| {
    let entries: Vec<_> = Code::values().map(Code::op_code).filter(|info| is_decoded(info)).map(entry).collect();
    let mut numbers = vec![None; Code::values().len()];
    for (number, entry) in entries.iter().enumerate() {
        numbers[entry.code as usize] = Some(number as u16);
    }
    Forms { entries, numbers }
});

pub fn all() -> &'static [Entry] {
    &FORMS.entries
}

pub fn number(code: Code) -> Option<usize> {
    FORMS.numbers[code as usize].map(usize::from)
}

fn is_decoded(info: &OpCodeInfo) -> bool {
    // FSTCW and its kin are two instructions, of which the first is FWAIT.
    info.is_instruction()
        && info.mode64()
        && info.intel_decoder64()
        && info.decoder_option() == DecoderOptions::NONE
        && !info.fwait()
        // PadLock takes only 32-bit addresses here.
        && info.code() != Code::Montmul_64
}

/// The name of an extension that shares its mnemonics with those that isasim has.
fn left_out(info: &OpCodeInfo) -> Option<&'static str> {
    let is_mmx = |kind: &Kind| matches!(kind, Kind::mm_reg | Kind::mm_rm | Kind::mm_or_mem);
    match info.mnemonic() {
        _ if info.encoding() == EncodingKind::EVEX => Some("AVX-512"),
        Mnemonic::Cvtpi2ps | Mnemonic::Cvtpi2pd | Mnemonic::Emms => Some("MMX"),
        _ => info.op_kinds().iter().any(is_mmx).then_some("MMX"),
    }
}

/// Whether it loads a segment register.
fn changes_segments(info: &OpCodeInfo) -> bool {
    let code = info.code();
    code.is_call_far_indirect()
        || code.is_jmp_far_indirect()
        || info.op0_kind() == Kind::seg_reg
        || info.mnemonic() == Mnemonic::Pop && matches!(info.op0_kind(), Kind::fs | Kind::gs)
}

fn entry(info: &OpCodeInfo) -> Entry {
    let code = info.code();
    let without_meaning = |extension, support| Entry {
        code,
        form: Form { extension, needs: Features::empty(), support },
        lowering: None,
    };
    if let Some(extension) = left_out(info) {
        return without_meaning(extension, Support::Unimplemented);
    }
    // RDPMC needs a permission that Linux does not give unasked.
    if info.is_privileged() && !code.cpuid_features().contains(&CpuidFeature::VMX)
        || info.must_be_cpl0()
        || code == Code::Rdpmc
    {
        return without_meaning("system", Support::Privileged);
    }
    let (mut extension, mut needs) = (None, Features::empty());
    for &feature in code.cpuid_features() {
        let Some((name, bit)) = features::extension(feature) else {
            return without_meaning("other", Support::Unimplemented);
        };
        (extension, needs) = (extension.or(Some(name)), needs | bit);
    }
    if matches!(code, Code::Lahf | Code::Sahf) {
        needs |= features::LAHF;
    }
    let extension = extension.unwrap_or("base");
    match lowering(code).filter(|_| !changes_segments(info)) {
        // All that is left of the base set loads, tests or returns through segment descriptors.
        None if extension == "base" => without_meaning("segments", Support::Unimplemented),
        None => without_meaning(extension, Support::Unimplemented),
        lowering => Entry { code, form: Form { extension, needs, support: Support::Implemented }, lowering },
    }
}

fn lowering(code: Code) -> Option<Lowering> {
    // MOVSD and CMPSD each name a string instruction and one of SSE2.
    if code.is_string_instruction() {
        return general::string::rows(code.mnemonic());
    }
    [general::CHAPTERS, simd::CHAPTERS, &[x87::rows, xsave::rows]]
        .into_iter()
        .flatten()
        .find_map(|rows| rows(code.mnemonic()))
}
