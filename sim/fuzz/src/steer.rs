//! Brings a case's accesses into the data page and its jumps onto landings, with no knowledge of addressing modes:
//! it runs the case, finds what moves the address that strays, and moves it.

use fastrand::Rng;
use isasim_core::{Access, Cause, Cpu, Insn, Register, RegisterClass, Regs, Trap};

use crate::case::{Case, Code, Data, Ending};
use crate::layout::{DATA, DATA_SIZE, SLOT_SIZE};
use crate::subject::{Expected, Subject, Trace, Unfit};
use crate::values::Values;

const MAX_ROUNDS: usize = 14;
/// How far a register is moved to see whether the address follows. It keeps any alignment.
const NUDGE: u64 = 256;
/// How many bytes on each side of an access are filled too, so that one of the wrong width shows.
const MARGIN: usize = 16;

/// A case in the making.
pub(crate) struct Draft<'a> {
    subject: &'a mut Subject,
    rng: &'a mut Rng,
    values: &'a Values,
    code: Code,
    regs: &'a mut Regs,
    data: Data,
    /// Accesses gather here, so that they overlap.
    focus: u64,
}

/// The address at which a run left its code or faulted.
fn last_address(trace: &Trace) -> Option<u64> {
    match trace.ending? {
        Ending::Next(address) => Some(address),
        Ending::Trap { trap: Trap::Memory(fault), .. } => Some(fault.address),
        _ => None,
    }
}

impl<'a> Draft<'a> {
    pub fn new(subject: &'a mut Subject, rng: &'a mut Rng, values: &'a Values, code: Code, regs: &'a mut Regs) -> Self {
        let focus = DATA + 256 * rng.u64(2..10);
        Self { subject, rng, values, code, regs, data: Data::default(), focus }
    }

    fn trace(&mut self) -> Trace {
        self.subject.trace(&self.code, self.regs, &self.data)
    }

    /// Steers the case until it is fit for an oracle. The encodings change only if `may_recode`.
    pub fn settle(&mut self, may_recode: bool) -> Option<(Case, Expected)> {
        let (mut fills, keep_faults) = (0, self.rng.u32(..8) == 0);
        for _ in 0..MAX_ROUNDS {
            let trace = self.trace();
            if fills < 4 && self.fill_data(&trace) {
                fills += 1;
                continue;
            }
            let (address, access) = match trace.fitness(self.subject.cpu, &self.code) {
                Err(Unfit::Hopeless) => return None,
                Err(Unfit::Stray { address, access }) => (address, access),
                Ok(Ending::Trap { trap: Trap::Memory(fault), .. }) if !keep_faults => (fault.address, fault.access),
                Ok(_) => {
                    let expected = self.subject.conclude(&self.code, self.regs, &self.data, &trace)?;
                    let state = self.subject.layout.pack(self.regs);
                    return Some((Case { code: self.code.clone(), state, data: self.data.clone() }, expected));
                }
            };
            let goal = if access == Access::Execute { self.landing() } else { self.place(&trace, keep_faults) };
            let moved = self.move_loaded(&trace, address, goal)
                || self.move_register(&trace, address, goal)
                || may_recode && access != Access::Execute && self.move_displacement(&trace, address, goal);
            if !moved {
                return None;
            }
        }
        None
    }

    /// Gives values to the memory that a run reached. False if it all had some.
    fn fill_data(&mut self, trace: &Trace) -> bool {
        let held = self.data.range();
        let Some(touched) = trace.touched.clone().filter(|range| range.start < held.start || range.end > held.end)
        else {
            return false;
        };
        let endian = self.subject.cpu.port().endian();
        self.data.cover(touched.start.saturating_sub(MARGIN)..touched.end + MARGIN, || {
            let mut bytes = [0; 8];
            endian.write(&mut bytes, self.values.word(self.rng));
            bytes
        });
        true
    }

    fn landing(&mut self) -> u64 {
        let alignment = self.subject.cpu.isa().alignment;
        let filler = self.code.start() / SLOT_SIZE * SLOT_SIZE + SLOT_SIZE / 2;
        // The odd targets are for jumps that ignore the low bits.
        filler + self.rng.u64(..16) * alignment + if self.rng.u32(..4) == 0 { self.rng.u64(..alignment) } else { 0 }
    }

    fn place(&mut self, trace: &Trace, may_fault: bool) -> u64 {
        let misaligned = matches!(
            trace.ending,
            Some(Ending::Trap { trap: Trap::Memory(fault), .. }) if fault.cause == Cause::Misaligned
        );
        match self.rng.u32(..8) {
            0 | 1 if may_fault => DATA + DATA_SIZE as u64 - self.rng.u64(..16),
            0..3 => self.focus,
            3 | 4 if may_fault || !misaligned => self.focus + self.rng.u64(..64),
            _ => self.focus + (self.rng.u64(..8) << self.rng.u32(2..6)),
        }
    }

    /// For an address that was the last thing read from memory, as a return's is.
    fn move_loaded(&mut self, trace: &Trace, address: u64, goal: u64) -> bool {
        let endian = self.subject.cpu.port().endian();
        let place = trace.last_read.clone().filter(|read| (4..=8).contains(&read.len()));
        let place = place.and_then(|read| Some(read.start.checked_sub(self.data.offset)?..read.end - self.data.offset));
        match place.and_then(|place| self.data.bytes.get_mut(place)) {
            Some(bytes) if address != 0 && endian.read(bytes) == address => endian.write(bytes, goal),
            _ => return false,
        }
        true
    }

    /// The registers that may be a part of the address, the likely ones first.
    fn suspects(&mut self, trace: &Trace) -> Vec<&'static Register> {
        let integers = self.subject.layout.cells.iter().map(|cell| cell.register);
        let (mut named, mut others): (Vec<_>, Vec<_>) = integers
            .filter(|register| register.class == RegisterClass::Integer)
            .partition(|register| register.slots().iter().any(|slot| trace.operands.contains(*slot)));
        self.rng.shuffle(&mut named);
        if trace.used_helper {
            self.rng.shuffle(&mut others);
            named.append(&mut others);
        }
        named
    }

    fn move_register(&mut self, trace: &Trace, address: u64, goal: u64) -> bool {
        for register in self.suspects(trace) {
            let old = register.get(self.regs);
            register.set(self.regs, old.wrapping_add(NUDGE));
            let nudged = self.trace();
            let moved = last_address(&nudged).filter(|_| nudged.steps == trace.steps);
            let scale = moved.map_or(0, |moved| moved.wrapping_sub(address) as i64 / NUDGE as i64);
            if (1..=32).contains(&scale.abs()) {
                let distance = (goal.wrapping_sub(address) as i64).wrapping_div(scale);
                register.set(self.regs, old.wrapping_add_signed(distance));
                return true;
            }
            register.set(self.regs, old);
        }
        false
    }

    /// For an address that is absolute, or relative to the instruction.
    fn move_displacement(&mut self, trace: &Trace, address: u64, goal: u64) -> bool {
        let (cpu, original) = (self.subject.cpu, self.code.clone());
        let with = |insn: Insn| {
            let mut insns = original.insns().to_vec();
            insns[trace.last] = insn;
            Code::of(&insns)
        };
        let aimed = aim(cpu, &original.insns()[trace.last], address, goal, |insn| {
            let probe = self.subject.trace(&with(*insn)?, self.regs, &self.data);
            last_address(&probe).filter(|_| probe.steps == trace.steps)
        });
        match aimed.and_then(with).filter(|code| *code != original && self.subject.is_safe(code)) {
            Some(code) => self.code = code,
            None => return false,
        }
        true
    }
}

/// Changes the displacement in `insn`, which reaches `address`, to reach `goal` or just below it. The displacement's
/// bits are those that move what `reach` gives by a power of two.
pub(crate) fn aim(
    cpu: Cpu,
    insn: &Insn,
    address: u64,
    goal: u64,
    mut reach: impl FnMut(&Insn) -> Option<u64>,
) -> Option<Insn> {
    let flipped = |insn: &Insn, bit: usize| {
        let mut bytes = insn.bytes().to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        cpu.decode(insn.pc, &bytes).ok().filter(|new| new.form == insn.form && new.bytes().len() == bytes.len())
    };
    let mut weights: Vec<(usize, i64)> = (0..insn.bytes().len() * 8)
        .filter_map(|bit| Some((bit, reach(&flipped(insn, bit)?)?.wrapping_sub(address) as i64)))
        .filter(|(_, weight)| weight.unsigned_abs().is_power_of_two())
        .collect();
    weights.sort_by_key(|(_, weight)| weight.unsigned_abs());
    let (mut aimed, mut distance) = (*insn, goal.wrapping_sub(address));
    for (bit, weight) in weights {
        if distance & weight.unsigned_abs() != 0 {
            (aimed, distance) = (flipped(&aimed, bit)?, distance.wrapping_sub(weight as u64));
        }
    }
    (distance < 16).then_some(aimed)
}
