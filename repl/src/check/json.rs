//! The verdicts for scripts.

use isasim_sim::check::{Fault, Instruction, Verdict};
use serde_json::{Value, json};

use super::Checked;

const VERSION: u32 = 1;

fn instruction(instruction: &Instruction) -> Value {
    let (file, line) = instruction.source.clone().unzip();
    json!({
        "pc": format!("{:#x}", instruction.address),
        "place": instruction.place,
        "bytes": hex::encode(&instruction.bytes),
        "text": instruction.text,
        "file": file,
        "line": line,
    })
}

fn fault(checked: &Checked, fault: &Fault) -> Value {
    json!({
        "kind": fault.kind.name(),
        "port": checked.verdict.port.name(),
        "symbol": checked.verdict.symbol,
        "cpu": fault.cpu,
        "message": fault.message,
        "instruction": instruction(&fault.instruction),
        "source": fault.instruction.line(),
        "step": fault.step,
        "case": {"length": fault.length, "summary": fault.case, "args": fault.arguments},
        "cases": fault.cases,
        "repl": checked.command(fault),
    })
}

fn kernel(verdict: &Verdict) -> Value {
    let sweeps = verdict
        .sweeps
        .iter()
        .map(|sweep| json!({"cpu": sweep.cpu, "cases": sweep.cases, "complete": sweep.is_complete}));
    let unreached: Vec<_> = verdict.unreached().map(instruction).collect();
    let total = verdict.instructions.len();
    json!({
        "port": verdict.port.name(),
        "symbol": verdict.symbol,
        "contract": verdict.contract,
        "passed": verdict.passed(),
        "cases": verdict.cases(),
        "sweeps": sweeps.collect::<Vec<_>>(),
        "coverage": {"instructions": total, "reached": total - unreached.len(), "unreached": unreached},
    })
}

pub fn report(all: &[Checked]) -> Value {
    let list = |pick: fn(&Verdict) -> &[Fault]| -> Vec<_> {
        all.iter().flat_map(|checked| pick(&checked.verdict).iter().map(|each| fault(checked, each))).collect()
    };
    json!({
        "version": VERSION,
        "kernels": all.iter().map(|checked| kernel(&checked.verdict)).collect::<Vec<_>>(),
        "findings": list(|verdict| &verdict.faults),
        "notes": list(|verdict| &verdict.notes),
    })
}
