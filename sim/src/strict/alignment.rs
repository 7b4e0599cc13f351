//! Misaligned accesses, on the ports whose hardware may trap on them.

use isasim_core::op::{Address, Op};
use isasim_core::{Access, Cause, Cpu, Endian, Family, Insn, Lowered, Trap};
use isasim_engine::Step;

use super::Offences;
use crate::FindingKind;

/// A RISC-V vector load or store that is not indexed. Its elements must be aligned, however many move at once.
struct VectorAccess {
    element: u8,
    /// The numbers of the registers that make its addresses: the base, and the stride or else zero.
    registers: [u64; 2],
}

impl VectorAccess {
    fn of(insn: &Insn) -> Option<Self> {
        let word = Endian::Little.read(insn.bytes());
        let (is_memory, width, mode) = (word & 0x5f == 0x07, word >> 12 & 7, word >> 26 & 3);
        let registers = [word >> 15 & 31, if mode == 2 { word >> 20 & 31 } else { 0 }];
        (is_memory && matches!(width, 0 | 5..) && mode & 1 == 0).then(|| Self { element: 1 << (width & 3), registers })
    }
}

/// Makes the accesses that [`check`] would object to fault. On MIPS they do already.
pub(super) fn guard(cpu: Cpu, insn: &Insn, lowered: &mut Lowered) {
    if cpu.port().family() != Family::Riscv {
        return;
    }
    for op in &mut lowered.ops {
        if let Op::Load { mem, .. } | Op::Store { mem, .. } = op {
            *mem = mem.aligned();
        }
    }
    if let Some(VectorAccess { element: alignment @ 2.., registers }) = VectorAccess::of(insn) {
        for number in registers.into_iter().filter(|&number| number != 0) {
            let address = Address { base: super::slot(cpu, &format!("x{number}")).into(), offset: 0 };
            lowered.ops.insert(0, Op::Probe { access: Access::Read, size: 0, alignment, address });
        }
    }
}

pub(super) fn check(cpu: Cpu, step: &Step<'_>, offences: &mut Offences) {
    let family = cpu.port().family();
    let verb = |access| if access == Access::Write { "writes to" } else { "reads from" };
    let mut report = |what: &dyn Fn() -> String| {
        offences.judge(step, FindingKind::Misaligned, || format!("it {}, so hardware may trap", what()));
    };
    match (family, step.trap) {
        (Family::Mips | Family::Riscv, Some(Trap::Memory(fault))) if fault.cause == Cause::Misaligned => {
            report(&|| format!("{} {:#x}, which is no multiple of its size", verb(fault.access), fault.address));
        }
        (Family::Riscv, _) => {
            for access in step.accesses() {
                let (address, len) = (access.address, access.bytes.len() as u64);
                let size = VectorAccess::of(step.insn).map_or(len, |vector| vector.element.into());
                if !address.is_multiple_of(size) {
                    report(&|| format!("{} {address:#x}, which is no multiple of {size}", verb(access.access)));
                }
            }
        }
        _ => {}
    }
}
