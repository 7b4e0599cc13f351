//! Entries, jumps, calls and returns, and the fuel that they count.

use iced_x86::Code::*;
use isasim_core::{JumpKind, Test, Val};

use super::asm::*;
use super::{Emitter, FUEL};
use crate::block::Node;
use crate::compiler::allocation::PinSet;

impl<'a> Emitter<'a> {
    /// Leaves for `pc`, storing the `dirty` pins, if the fuel has run out.
    pub(super) fn check_fuel(&mut self, pc: u64, dirty: PinSet) {
        let empty = self.stub(move |e| {
            e.store_pins(dirty);
            e.a.constant(RAX, pc);
            e.a.jump_to(e.routines.leave);
        });
        self.a.emit(Test_rm64_r64, &[FUEL.q(), FUEL.q()]);
        self.a.jump_if(Cc::SIGN, empty);
    }

    /// The way into a block from outside. With `falls_through`, the block comes next.
    pub(super) fn entry(&mut self, block: usize, falls_through: bool) {
        self.entries[block].get_or_insert(self.a.here());
        if !self.region.is_loop_head[block] {
            self.check_fuel(self.region.blocks[block].code.start, 0);
        }
        self.load_pins(self.allocation.needed[block]);
        if !falls_through {
            self.a.jump(self.starts[block].label);
        }
    }

    /// Takes the block's instructions up to `retired` from the fuel, and leaves the flags alone.
    fn charge(&mut self, retired: i32) {
        if retired != self.at.charged {
            self.a.lea(FUEL, FUEL.at(self.at.charged - retired));
            self.at.charged = retired;
        }
    }

    pub(super) fn jump(&mut self, node: &'a Node, test: Test, target: Val, kind: JumpKind) {
        if let Some(block) = self.region.edge(node) {
            let taken = (test != Test::ALWAYS).then(|| self.test_by_leftover(test));
            let (start, retired) = (&mut self.starts[block], node.site.retired as i32);
            start.facts.get_or_insert_with(|| self.facts.clone()).meet(&self.facts);
            let (label, owed) = (start.label, *start.owed.get_or_insert(retired - self.at.charged));
            self.charge(retired - owed);
            if let Some(known) = taken {
                let taken = known.unwrap_or_else(|| self.test(test));
                self.a.jump_if(taken, label);
            } else if block != self.at.block + 1 {
                self.a.jump(label);
            }
        } else if test == Test::ALWAYS {
            self.leave_region(node, target, kind, true);
        } else {
            let taken = self.test(test);
            let stub = self.stub(move |e| {
                e.emit_deferred();
                e.leave_region(node, target, kind, false);
            });
            self.a.jump_if(taken, stub);
        }
    }

    /// With `ends_block`, the next block comes after this code.
    fn leave_region(&mut self, node: &Node, target: Val, kind: JumpKind, ends_block: bool) {
        self.charge(node.site.retired as i32);
        self.store_pins(self.at.dirty);
        self.fetch(RAX, target);
        let unwind = self.a.label_at(self.routines.unwind);
        match kind {
            JumpKind::Plain => self.go(Jmp_rm64, target),
            JumpKind::Return => {
                self.a.emit(Cmp_r64_rm64, &[RAX.q(), RSP.at(8)]);
                self.a.jump_if(Cc::EQUAL.negated(), unwind);
                self.a.emit(Retnq_imm16, &[Imm(8)]);
            }
            JumpKind::Call => {
                self.a.emit(Cmp_r64_rm64, &[RSP.q(), absolute(self.routines.stack_limit)]);
                self.a.jump_if(Cc::BELOW, unwind);
                self.a.constant(RCX, node.site.pc);
                self.a.push(RCX);
                self.go(Call_rm64, target);
                match self.region.index_of(node.site.pc) {
                    Some(block) => self.entry(block, ends_block && block == self.at.block + 1),
                    None => self.go(Jmp_rm64, Val::Imm(node.site.pc)),
                }
            }
        }
    }

    /// Jumps to or calls the code for `target`, which is in `rax` too.
    fn go(&mut self, how: iced_x86::Code, target: Val) {
        let code = match target {
            Val::Imm(pc) => absolute(self.links.address(pc)),
            Val::Reg(_) => {
                self.routines.look_up(&mut self.a);
                RCX.q()
            }
        };
        self.a.emit(how, &[code]);
    }
}
