//! The fuzzer can fail: each fault here is planted in RISC-V's semantics, and must be found.

use std::ops::ControlFlow;

use isasim_core::float::Flags;
use isasim_core::{
    Builder, Context, Cpu, DecodeError, Decoder, FieldSpan, FloatControl, Form, Insn, Isa, Mem, Port, Reg, Trap,
};
use isasim_fuzz::{Campaign, Oracle, Report};

enum Fault {
    /// Runs as if these bits of the encoding were flipped.
    Flip(u32),
    /// Runs as if they were clear.
    Clear(u32),
    /// Spoils the right result.
    After(fn(&mut Context<'_>, &Operands) -> Result<(), Trap>),
}

/// The registers that a 32-bit encoding names, with the values that the sources had.
struct Operands {
    word: u32,
    rd: Reg,
    rs1: u64,
    rs2: u64,
}

fn set_if(cx: &mut Context<'_>, condition: bool, slot: Reg, value: u64) -> Result<(), Trap> {
    if condition {
        cx.set(slot, value);
    }
    Ok(())
}

fn clear_flag(cx: &mut Context<'_>, flag: Flags) -> Result<(), Trap> {
    let control = cx.regs().float_control();
    cx.regs_mut(&[Reg::FLOAT_CONTROL]).set_float_control(FloatControl { sticky: control.sticky - flag, ..control });
    Ok(())
}

const MIN: u64 = 1 << 63;
const INFINITY: u64 = 0x7ff << 52;

#[rustfmt::skip]
const FAULTS: &[(&str, &str, Fault)] = &[
    ("sraw", "shifts in zeros", Fault::Flip(1 << 30)),
    ("lh", "zero-extends", Fault::Flip(1 << 14)),
    ("sw", "stores eight bytes", Fault::Flip(1 << 12)),
    ("blt", "compares without signs", Fault::Flip(1 << 13)),
    ("jal", "drops bit 11 of its offset", Fault::Clear(1 << 20)),
    ("c.lwsp", "drops bit 5 of its offset", Fault::Clear(1 << 12)),
    ("amomax.w", "compares without signs", Fault::Flip(1 << 30)),
    ("fmul.d", "ignores its rounding mode", Fault::Clear(7 << 12)),
    ("fle.s", "is false for equals", Fault::Flip(1 << 12)),
    ("addw", "zero-extends", Fault::After(|cx, o| set_if(cx, true, o.rd, cx.get(o.rd) & 0xffff_ffff))),
    ("div", "gives zero on overflow", Fault::After(|cx, o| set_if(cx, (o.rs1, o.rs2) == (MIN, u64::MAX), o.rd, 0))),
    ("remu", "gives zero for a zero divisor", Fault::After(|cx, o| set_if(cx, o.rs2 == 0, o.rd, 0))),
    ("sll", "gives zero for a count of 64", Fault::After(|cx, o| set_if(cx, o.rs2 == 64, o.rd, 0))),
    ("clz", "gives 63 for zero", Fault::After(|cx, o| set_if(cx, o.rs1 == 0, o.rd, 63))),
    ("sub", "reads its result when rd is rs2", Fault::After(|cx, o| set_if(cx, (o.word >> 7 ^ o.word >> 20) & 31 == 0, o.rd, 0))),
    ("divuw", "traps on a zero divisor", Fault::After(|_, o| if o.rs2 as u32 == 0 { Err(Trap::IntegerDivide) } else { Ok(()) })),
    ("amoor.d", "clears the next byte", Fault::After(|cx, o| Ok(cx.store(Mem::U8, o.rs1 + 8, 0)?))),
    ("fadd.d", "keeps a NaN's payload", Fault::After(|cx, o| set_if(cx, o.rs1 & !MIN > INFINITY, o.rd, o.rs1 | 1 << 51))),
    ("fmin.d", "takes its first of two zeros", Fault::After(|cx, o| set_if(cx, (o.rs1 | o.rs2) & !MIN == 0, o.rd, o.rs1))),
    ("fcvt.s.d", "never signals underflow", Fault::After(|cx, _| clear_flag(cx, Flags::UNDERFLOW))),
    ("fsqrt.s", "does not box its result", Fault::After(|cx, o| set_if(cx, true, o.rd, cx.get(o.rd) & 0xffff_ffff))),
];

/// The real decoder, but for the lowering of the instructions in [`FAULTS`].
struct Planted {
    real: Cpu,
    /// For each form.
    faults: Vec<Option<&'static Fault>>,
}

impl Decoder for Planted {
    fn lower(&'static self, b: &mut Builder, insn: &Insn) {
        let (decoder, word) = (self.real.isa().decoder, self.real.port().endian().read(insn.bytes()) as u32);
        let lower_as = |b: &mut Builder, word: u32| {
            decoder.lower(b, &self.real.decode(insn.pc, &word.to_le_bytes()).unwrap_or(*insn));
        };
        match self.faults[insn.form] {
            None => decoder.lower(b, insn),
            Some(Fault::Flip(bits)) => lower_as(b, word ^ bits),
            Some(Fault::Clear(bits)) => lower_as(b, word & !bits),
            Some(&Fault::After(spoil)) => {
                let file = if word & 0x7f == 0x53 { 'f' } else { 'x' };
                let slot = |lsb: u32| self.real.register(&format!("{file}{}", word >> lsb & 31)).unwrap().slots()[0];
                let (rd, rs1, rs2) = (slot(7), b.copy(slot(15)), b.copy(slot(20)));
                decoder.lower(b, insn);
                b.helper(move |cx| spoil(cx, &Operands { word, rd, rs1: cx.get(rs1), rs2: cx.get(rs2) }));
            }
        }
    }

    fn decode(&'static self, cpu: Cpu, pc: u64, bytes: &[u8]) -> Result<Insn, DecodeError> {
        self.real.isa().decoder.decode(cpu, pc, bytes)
    }

    fn text(&'static self, cpu: Cpu, insn: &Insn) -> String {
        self.real.isa().decoder.text(cpu, insn)
    }

    fn fields(&'static self, cpu: Cpu, insn: &Insn) -> Vec<FieldSpan> {
        self.real.isa().decoder.fields(cpu, insn)
    }

    fn form_count(&'static self) -> usize {
        self.faults.len()
    }

    fn form(&'static self, index: usize) -> Form {
        self.real.isa().decoder.form(index)
    }

    fn form_name(&'static self, index: usize) -> String {
        self.real.isa().decoder.form_name(index)
    }

    fn generate(&'static self, cpu: Cpu, form: usize, rng: &mut fastrand::Rng) -> Option<Vec<u8>> {
        self.real.isa().decoder.generate(cpu, form, rng)
    }
}

/// The planted faults that no finding is about.
fn missed(report: &Report) -> Vec<String> {
    let is_found = |name: &str| {
        let mnemonics = report.findings.iter().filter_map(|finding| finding.instruction.split(' ').next());
        mnemonics
            .map(|found| found.trim_end_matches("rl").trim_end_matches("aq").trim_end_matches('.'))
            .any(|found| found == name)
    };
    FAULTS.iter().filter(|(name, ..)| !is_found(name)).map(|(name, what, _)| format!("{name} {what}")).collect()
}

/// The run is over whole extensions, and does not know where the faults are.
#[test]
fn every_planted_fault_is_found_shrunk_and_replayed() {
    const SPEC: &str = "rv64gc,+zbb";
    let real = isasim_decoders::cpu(Port::Riscv64, SPEC).unwrap();
    let decoder = real.isa().decoder;
    let fault_in = |form| FAULTS.iter().find(|(name, ..)| *name == decoder.form_name(form)).map(|(.., fault)| fault);
    let planted = Box::leak(Box::new(Planted { real, faults: (0..decoder.form_count()).map(fault_in).collect() }));
    let faulty = Cpu::new(Box::leak(Box::new(Isa { decoder: planted, ..*real.isa() })), Port::Riscv64, SPEC).unwrap();

    let campaign =
        Campaign { only: Some("I,M,F,D,C,Zbb,amo*".into()), ..Campaign::new(faulty, Oracle::Qemu, 500_000, 1) };
    let until_all =
        |report: &Report| if missed(report).is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let report = campaign.run(until_all).unwrap();
    println!("it took {} cases", report.cases);
    assert_eq!(missed(&report), [""; 0]);
    assert_eq!(report.findings.len(), FAULTS.len(), "{:#?}", report.findings);
    for finding in &report.findings {
        let registers = finding.description.lines().filter(|line| line.contains("given") && !line.contains('['));
        assert!(registers.count() <= 5, "{}", finding.description);
        assert!(finding.case.check(faulty).unwrap().is_some(), "{}", finding.description);
        assert_eq!(finding.case.check(real).unwrap(), None);
    }
    assert_eq!(campaign.replay(&report.findings[0].case).unwrap().findings.len(), 1);
}
