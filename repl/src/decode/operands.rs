//! What an instruction reads and writes, as far as its micro-ops say.

use isasim_core::op::{Flow, Op};
use isasim_core::{Cpu, Lowered, Reg, SlotSet};
use serde::Serialize;

#[derive(Serialize)]
pub struct Operands {
    /// Registers by name, and `memory`.
    pub reads: Vec<&'static str>,
    pub writes: Vec<&'static str>,
    /// Whether that is all. A part that is computed by a helper does not declare what it touches.
    pub complete: bool,
}

pub fn operands(cpu: Cpu, lowered: &Lowered) -> Operands {
    let (mut read, mut written) = (SlotSet::default(), SlotSet::default());
    let mut reads = |slot: Reg, written: &SlotSet| {
        if !written.contains(slot) {
            read.insert(slot);
        }
    };
    for op in &lowered.ops {
        op.reads(|span| span.slots().for_each(|slot| reads(slot, &written)));
        if matches!(op, Op::Float { .. }) {
            reads(Reg::FLOAT_CONTROL, &written);
            written.insert(Reg::FLOAT_CONTROL);
        }
        op.writes().into_iter().flat_map(|span| span.slots()).for_each(|slot| written.insert(slot));
    }
    let mut flow = lowered.flow;
    flow.operands_mut().filter_map(|val| val.reg()).for_each(|slot| reads(slot, &written));
    let names = |slots: SlotSet| -> Vec<_> {
        let state = cpu.registers().iter().filter(|register| !register.is_view && !register.is_zero());
        let touched = state.filter(|register| register.slots().into_iter().any(|slot| slots.contains(slot)));
        touched.map(|register| register.name.as_str()).collect()
    };
    let any = |test: fn(&Op) -> bool| lowered.ops.iter().any(test);
    let loads = any(|op| matches!(op, Op::Load { .. } | Op::LoadPartial { .. } | Op::LoadVector { .. }));
    let stores = any(|op| matches!(op, Op::Store { .. } | Op::StorePartial { .. } | Op::StoreVector { .. }));
    let (mut reads, mut writes) = (names(read), names(written));
    reads.extend(loads.then_some("memory"));
    writes.extend(stores.then_some("memory"));
    writes.extend(matches!(flow, Flow::Jump { .. }).then_some("pc"));
    Operands { reads, writes, complete: !any(|op| matches!(op, Op::Helper(_))) && !matches!(flow, Flow::Trap(_)) }
}
