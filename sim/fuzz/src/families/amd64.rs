//! The profile of amd64.

mod known;
mod llvm;

use isasim_core::{Cpu, Endian, Insn, Regs};

use crate::OracleKind::{Native, Unicorn};
use crate::{Disassembler, Draw, Profile};

pub static PROFILE: Profile = Profile {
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
    known: known::FAULTS,
    disassembler: Disassembler {
        arguments: |_| vec!["-triple=x86_64".into()],
        normalise: llvm::normalise,
        known: llvm::KNOWN,
    },
};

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
    // Unicorn's x87 keeps neither flags nor tags.
    if draw.oracle == Unicorn && name.starts_with('f') {
        return None;
    }
    let mut bytes = insn.bytes().to_vec();
    if draw.oracle != Native {
        clear_ignored_length(draw.cpu, insn, &mut bytes);
    }
    let segment = (draw.cpu.has("fsgsbase") && draw.one_in(32)).then(|| draw.pick(&[FS, GS]));
    Some(segment.into_iter().chain(bytes).collect())
}

/// The manual wants VEX.L clear in scalar instructions. Processors ignore it, and qemu does not.
fn clear_ignored_length(cpu: Cpu, insn: &Insn, bytes: &mut [u8]) {
    let fields = cpu.isa().decoder.fields(cpu, insn);
    let Some(index) = fields.iter().position(|field| field.name == "L") else { return };
    let byte = fields[..index].iter().map(|field| field.width as usize).sum::<usize>() / 8;
    bytes[byte] &= !4;
    if !cpu.decode(insn.pc, bytes).is_ok_and(|changed| changed.form == insn.form) {
        bytes[byte] = insn.bytes()[byte];
    }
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
    if !draw.one_in(8) {
        fctrl.set(regs, fctrl.get(regs) | FLAGS);
    }
    if !draw.one_in(16) {
        draw.keep(regs, "fstat", !0x7f);
    }
    if draw.oracle != Native {
        suit_emulator(draw, regs);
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

/// Keeps to the modes that the emulators get right, and leaves the others to the native oracle. They ignore unmasked
/// exceptions, apply precision control to more than arithmetic, and flush by other rules.
fn suit_emulator(draw: &mut Draw<'_>, regs: &mut Regs) {
    const MASKED_AND_EXTENDED: u64 = 0x33f;
    const FZ_AND_DAZ: u64 = 0x8040;
    let (mxcsr, fctrl) = (draw.register("mxcsr"), draw.register("fctrl"));
    fctrl.set(regs, fctrl.get(regs) | MASKED_AND_EXTENDED);
    // Unicorn raises no flag of MXCSR.
    mxcsr.set(regs, mxcsr.get(regs) & !FZ_AND_DAZ | if draw.oracle == Unicorn { 0x3f } else { 0 });
}

fn small_indices(draw: &mut Draw<'_>, regs: &mut Regs, name: &str, wide: bool) {
    let Some(register) = draw.cpu.register(name) else { return };
    let mut bytes = vec![0; register.size()];
    for index in bytes.chunks_mut(if wide { 8 } else { 4 }) {
        Endian::Little.write(index, draw.rng.i64(-8..8) as u64);
    }
    register.write(regs, &bytes);
}
