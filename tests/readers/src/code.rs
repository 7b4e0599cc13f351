//! Puts any bytes through a front end. It is apart from the readers, which build in a fraction of the time.

use isasim_core::{Builder, Port};

/// A byte that picks the port, and then code.
pub fn decode(bytes: &[u8]) {
    let Some((choice, mut code)) = bytes.split_first() else { return };
    let cpu = isasim_decoders::cpu(Port::ALL[usize::from(*choice) % Port::ALL.len()], "max").expect("each has one");
    let mut builder = if choice & 0x80 == 0 { Builder::new(cpu) } else { Builder::observed(cpu) };
    let mut pc = if choice & 0x40 == 0 { 0 } else { 8u64.wrapping_neg() };
    while let Ok(insn) = cpu.decode(pc, code) {
        let width: u32 = cpu.isa().decoder.fields(cpu, &insn).iter().map(|field| field.width).sum();
        assert!(width as usize == 8 * insn.bytes().len() && !cpu.text(&insn).is_empty(), "{cpu:?} {insn:x?}");
        builder.lower(&insn);
        (pc, code) = (insn.next_pc(), &code[insn.bytes().len()..]);
    }
}
