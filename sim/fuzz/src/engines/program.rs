//! Writes random programs with loops, calls and faults, and the states that they start from.

use fastrand::Rng;
use isasim_core::float::Flags;
use isasim_core::op::{Flow, Op, Span};
use isasim_core::{Builder, Cpu, FloatControl, Insn, Lowered, Register, RegisterClass, Regs, SlotSet, Trap, Val};
use isasim_engine::{Machine, Stop};

use super::{MAX_INSTRUCTIONS, PROGRAM_SPACE};
use crate::case::{Case, Code, Data};
use crate::forms::instruction;
use crate::layout::{CODE, DATA, DATA_SIZE};
use crate::state::StateLayout;
use crate::steer::aim;
use crate::values::{Values, float_format};
use crate::{Draw, OracleKind, Profile, families};

/// Compiling a program costs more than running it.
const STATES: usize = 8;
/// The part of the data page that pointers point to, and that has values.
const HOT: std::ops::Range<usize> = 0x700..0x900;

pub(super) struct Author<'a> {
    cpu: Cpu,
    profile: &'static Profile,
    forms: &'a [usize],
    /// Forms that were seen to be jumps.
    jumps: Vec<usize>,
    /// Those of `forms` that were seen to need no vector, floating point or helper.
    scalars: Vec<usize>,
    builder: Builder,
    rng: Rng,
}

impl<'a> Author<'a> {
    pub fn new(cpu: Cpu, forms: &'a [usize], all_forms: &[usize], rng: Rng) -> Self {
        let profile = families::profile(cpu.port());
        let mut author =
            Self { cpu, profile, forms, jumps: Vec::new(), scalars: Vec::new(), builder: Builder::new(cpu), rng };
        for _ in 0..400 {
            let form = all_forms[author.rng.usize(..all_forms.len())];
            if author.instruction(form, CODE).is_some_and(|insn| matches!(author.flow(&insn), Flow::Jump { .. })) {
                author.jumps.push(form);
            }
        }
        for _ in 0..600 {
            let form = forms[author.rng.usize(..forms.len())];
            let Some(insn) = author.instruction(form, CODE) else { continue };
            let is_scalar = |op: &Op| {
                !matches!(op, Op::Helper(_) | Op::Float { .. } | Op::StoreVector { .. })
                    && op.writes().is_none_or(|span| span.len == 1)
            };
            let lowered = author.lower(&insn);
            if lowered.flow == Flow::Next && lowered.ops.iter().all(is_scalar) {
                author.scalars.push(form);
            }
        }
        author
    }

    fn instruction(&mut self, form: usize, pc: u64) -> Option<Insn> {
        instruction(
            &mut Draw { cpu: self.cpu, oracle: OracleKind::Engines, rng: &mut self.rng },
            self.profile,
            form,
            pc,
        )
    }

    fn lower(&mut self, insn: &Insn) -> &Lowered {
        self.builder.start_block();
        self.builder.lower(insn)
    }

    fn flow(&mut self, insn: &Insn) -> Flow {
        self.lower(insn).flow
    }

    /// The guest's slots that an instruction's micro-ops name.
    fn slots(&mut self, insn: &Insn) -> SlotSet {
        let mut slots = SlotSet::default();
        let mut add = |span: Span| span.slots().filter(|slot| !slot.is_temporary()).for_each(|slot| slots.insert(slot));
        for op in &self.lower(insn).ops {
            op.reads(&mut add);
            op.writes().into_iter().for_each(&mut add);
        }
        slots
    }

    fn target(&mut self, insn: &Insn) -> Option<u64> {
        if let Flow::Jump { target: Val::Imm(target), .. } = self.flow(insn) { Some(target) } else { None }
    }

    /// One program with an instruction of `form`, from several states. `machine` is for trying instructions out.
    pub fn cases(&mut self, layout: &StateLayout, machine: &mut Machine, form: usize) -> Vec<Case> {
        let alignment = self.cpu.isa().alignment;
        let start = CODE + PROGRAM_SPACE / 2 - self.rng.u64(..400) / alignment * alignment;
        let Some(first) = self.instruction(form, start) else { return Vec::new() };
        let len = match self.rng.u32(..4) {
            0 | 1 => 1,
            2 => self.rng.usize(2..8),
            _ => self.rng.usize(8..MAX_INSTRUCTIONS),
        };
        let ops = &self.lower(&first).ops;
        let hint = float_format(ops);
        let accesses = ops.iter().any(|op| op.may_trap() && !matches!(op, Op::Float { .. } | Op::TrapIf { .. }));
        let pointers = if len > 1 || accesses { self.pointers(layout, start) } else { Vec::new() };

        let mut insns = vec![first];
        let state = |author: &mut Self, insns: &[Insn]| {
            let values = Values::new(author.cpu, hint, &mut author.rng);
            let mut data = Data::default();
            data.cover(HOT, || values.word(&mut author.rng).to_le_bytes());
            (author.registers(layout, insns, &values, &pointers), data)
        };
        if len > 1 {
            machine.regs = state(self, &insns).0;
            self.extend(machine, &mut insns, len);
        }
        self.aim_jumps(&mut insns);
        let Some(code) = Code::of(&insns) else { return Vec::new() };
        let case = |_| {
            let (regs, data) = state(self, &insns);
            Case { code: code.clone(), state: layout.pack(&regs), data }
        };
        (0..STATES).map(case).collect()
    }

    /// Addresses for about half of the integer registers: mostly data, now and then its very end, or the code.
    fn pointers(&mut self, layout: &StateLayout, start: u64) -> Vec<(&'static Register, u64)> {
        let registers = layout.cells.iter().map(|cell| cell.register);
        let pointer = |register| {
            let value = match self.rng.u32(..32) {
                0..12 => DATA + self.rng.usize(HOT) as u64 / 16 * 16,
                12 => DATA + self.rng.usize(HOT) as u64,
                13 => DATA + DATA_SIZE as u64 - self.rng.u64(..32),
                14 | 15 => start + self.rng.u64(..8) * self.cpu.isa().alignment,
                16..20 => self.rng.u64(..5) * 8,
                _ => return None,
            };
            Some((register, value))
        };
        registers.filter(|register| register.class == RegisterClass::Integer).filter_map(pointer).collect()
    }

    fn registers(
        &mut self,
        layout: &StateLayout,
        insns: &[Insn],
        values: &Values,
        pointers: &[(&Register, u64)],
    ) -> Box<Regs> {
        let mut regs = layout.initial.clone();
        for register in layout.cells.iter().map(|cell| cell.register) {
            values.fill(register, &mut regs, &mut self.rng);
        }
        (self.profile.adjust)(
            &mut Draw { cpu: self.cpu, oracle: OracleKind::Engines, rng: &mut self.rng },
            insns,
            &mut regs,
        );
        pointers.iter().for_each(|(register, value)| register.set(&mut regs, *value));
        let usual = layout.initial.float_control();
        if self.rng.bool() {
            // The state in which the engines use the host's floating point. Registers show it only if it is set in them.
            let controls = layout.cells.iter().map(|cell| cell.register);
            for register in controls.filter(|register| register.slots().contains(&isasim_core::Reg::FLOAT_CONTROL)) {
                register.set(&mut regs, register.get(&layout.initial));
            }
            regs.set_float_control(FloatControl { sticky: Flags::INEXACT, ..usual });
        }
        regs
    }

    /// Adds instructions, most of which do not fault when they run straight on from the machine's registers.
    fn extend(&mut self, machine: &mut Machine, insns: &mut Vec<Insn>, len: usize) {
        // The compiled tier's savings show only where instructions share registers, and mostly among scalar ones.
        const FEW_SLOTS: usize = 14;
        let (is_dense, mut used) = (self.rng.bool(), SlotSet::default());
        let draws = if is_dense { 8 } else { 1 };
        for _ in 0..4 * len {
            let is_last = insns.len() + 2 == len;
            let wants_jump = !self.jumps.is_empty() && (is_last || self.rng.u32(..8) == 0);
            let forms = match (wants_jump, is_dense && !self.scalars.is_empty()) {
                (true, _) => &self.jumps,
                (_, true) => &self.scalars,
                _ => self.forms,
            };
            let (form, pc) = (forms[self.rng.usize(..forms.len())], insns[insns.len() - 1].next_pc());
            let drawn: Vec<_> = (0..draws).filter_map(|_| self.instruction(form, pc)).collect();
            let strangers = |insn: &Insn| self.slots(insn).iter().filter(|slot| !used.contains(*slot)).count();
            let Some(insn) = drawn.into_iter().min_by_key(strangers) else { continue };
            if used.iter().count() < FEW_SLOTS {
                used.extend(&self.slots(&insn));
            }
            if wants_jump || !faults(machine, &insn) || self.rng.u32(..16) == 0 {
                insns.push(insn);
            }
            if insns.len() == len {
                break;
            }
        }
    }

    /// Points most direct jumps at instructions of the program.
    fn aim_jumps(&mut self, insns: &mut [Insn]) {
        for index in 0..insns.len() {
            let Some(target) = self.target(&insns[index]).filter(|_| self.rng.u32(..16) != 0) else { continue };
            let goal = insns[self.rng.usize(..insns.len())].pc;
            if let Some(aimed) = aim(self.cpu, &insns[index], target, goal, |insn| self.target(insn)) {
                insns[index] = aimed;
            }
        }
    }
}

fn faults(machine: &mut Machine, insn: &Insn) -> bool {
    struct Nobody;
    impl isasim_engine::Observer for Nobody {}

    machine.memory.write(insn.pc, insn.bytes()).expect("the code is mapped");
    machine.regs.pc = insn.pc;
    machine.forget_branch();
    matches!(machine.run_observed(1, &mut Nobody), Stop::Trap(Trap::Memory(_) | Trap::Illegal(_)))
}
