//! What is known of the addresses in slots, so that one check of a page serves many accesses.

use isasim_core::op::Op;
use isasim_core::{Access, BinOp, Reg, Val, Width};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Knowledge {
    /// A page's worth of bytes from the slot's value plus `offset` passed check number `check`.
    Checked {
        access: Access,
        offset: i64,
        check: usize,
    },
    Aligned(u8),
}

#[derive(Clone, Default)]
pub(super) struct Facts(Vec<(Reg, Knowledge)>);

impl Facts {
    fn of(&self, reg: Reg) -> impl Iterator<Item = Knowledge> {
        self.0.iter().filter(move |(known, _)| *known == reg).map(|(_, knowledge)| *knowledge)
    }

    /// The number of a check that covers an access, and how far past the checked address that access starts.
    pub fn covering(&self, base: Reg, at: i64, size: u64, wanted: Access) -> Option<(usize, u64)> {
        self.of(base).find_map(|knowledge| match knowledge {
            Knowledge::Checked { access, offset, check } if access == wanted || access == Access::Write => {
                Some((check, at.wrapping_sub(offset) as u64)).filter(|(_, past)| *past <= crate::PAGE_SIZE - size)
            }
            _ => None,
        })
    }

    pub fn add_checked(&mut self, base: Reg, offset: i64, access: Access, check: usize) {
        self.0.push((base, Knowledge::Checked { access, offset, check }));
    }

    pub fn is_aligned(&self, reg: Reg, size: u8) -> bool {
        self.of(reg).any(|knowledge| matches!(knowledge, Knowledge::Aligned(known) if known >= size))
    }

    pub fn add_aligned(&mut self, reg: Reg, size: u8) {
        self.0.push((reg, Knowledge::Aligned(size)));
    }

    /// Keeps what `other` knows too.
    pub fn meet(&mut self, other: &Self) {
        self.0.retain(|fact| other.0.contains(fact));
    }

    /// Brings the facts past a micro-op. Adding a constant moves them along.
    pub fn pass(&mut self, op: &Op) {
        let moved: Vec<_> = match *op {
            Op::Helper(_) => return self.0.clear(),
            Op::Move { src: Val::Reg(src), .. } => self.of(src).collect(),
            Op::Binary { op: BinOp::Add, width: Width::W64, a: Val::Reg(src), b: Val::Imm(step), .. } => {
                let shift = |knowledge| match knowledge {
                    Knowledge::Checked { access, offset, check } => {
                        Some(Knowledge::Checked { access, offset: offset.wrapping_sub_unsigned(step), check })
                    }
                    Knowledge::Aligned(size) => step.is_multiple_of(size.into()).then_some(knowledge),
                };
                self.of(src).filter_map(shift).collect()
            }
            _ => Vec::new(),
        };
        if let Some(span) = op.writes() {
            self.0.retain(|(reg, _)| !span.contains(*reg));
            self.0.extend(moved.into_iter().map(|knowledge| (span.first, knowledge)));
        }
    }
}
