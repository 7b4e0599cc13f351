//! Entering generated code, and what it calls when it cannot do something itself.
#![allow(unsafe_code)]

use std::rc::Rc;

use isasim_core::lanes::{Kernel, V128};
use isasim_core::op::{Op, Pure};
use isasim_core::{Context, Cpu, Reg, Regs, Test, Width};

use super::allocation::{PinSet, Pins};
use super::arena::Data;
use crate::Memory;
use crate::block::{Action, Block, Exit, Site};
use crate::bus::MemoryBus;

/// A place where generated code hands a node to the core's evaluator.
pub(super) struct Handover {
    pub block: Rc<Block>,
    pub pins: Pins,
    /// The slots that hold words without their sign extensions.
    pub unextended: Box<[Reg]>,
    /// The earlier nodes that generated code has left to its ways out.
    pub deferred: Box<[u16]>,
    pub node: u16,
    pub dirty: PinSet,
    /// How many of the block's instructions have been taken from the fuel. Below zero, earlier blocks' are still owed.
    pub charged: i32,
    /// Whether generated code can go on after the node. Else the evaluator runs the rest of the block.
    pub resumes: bool,
}

pub(super) struct Runtime<'a> {
    pub cpu: Cpu,
    pub regs: *mut Regs,
    pub memory: &'a mut Memory,
    pub data: *mut Data,
    pub handovers: &'a [Handover],
    /// The instruction count at which the fuel is zero.
    pub empty_at: u64,
    pub exit: Exit,
}

/// Takes the registers, the window, the fuel and the code; returns the fuel.
type Enter = unsafe extern "C" fn(*mut Regs, *mut u8, i64, u64) -> i64;

impl Runtime<'_> {
    /// Runs `code` by way of the routine at `enter`, and returns the fuel that is left.
    pub fn run(&mut self, enter: u64, code: u64, fuel: i64) -> i64 {
        let (regs, window, data) = (self.regs, self.memory.base(), self.data);
        // SAFETY: both addresses are those of code that the compiler generated for this arena and CPU. That code keeps
        // to the register file, to the arena's data, and to the pages that the window's flags allow.
        unsafe {
            (*data).runtime = std::ptr::from_mut(self) as u64;
            std::mem::transmute::<usize, Enter>(enter as usize)(regs, window, fuel, code)
        }
    }

    /// Evaluates from a handover's node on. Returns where the block is left, unless generated code can go on.
    fn evaluate(&mut self, regs: &mut Regs, handover: &Handover, block_start: u64) -> Option<Site> {
        let (mut skipping, nodes) = (0, &handover.block.nodes);
        for index in handover.deferred.iter().map(|&index| index.into()).chain(handover.node.into()..nodes.len()) {
            let node = &nodes[index];
            let holds = |test: Test| test.cond.holds(test.narrow, regs.value(test.a), regs.value(test.b));
            match node.action {
                Action::Op(Op::If(test)) if skipping > 0 || !holds(test) => skipping += 1,
                Action::Op(Op::EndIf) if skipping > 0 => skipping -= 1,
                Action::Op(_) if skipping > 0 => {}
                Action::Op(ref op) => {
                    let instructions = block_start + u64::from(node.site.retired);
                    let mut bus = MemoryBus { memory: self.memory, instructions, record: None };
                    if let Err(trap) = Context::new(self.cpu, regs, &mut bus, None).evaluate(op) {
                        self.exit = Exit::Trap(trap);
                        return Some(node.site);
                    }
                    if handover.resumes && index == usize::from(handover.node) && !self.memory.has_stale_code() {
                        return None;
                    }
                }
                Action::Jump { test, target, .. } if holds(test) => {
                    return Some(Site { pc: regs.value(target), ..node.site });
                }
                Action::Checkpoint if self.memory.has_stale_code() => return Some(node.site),
                Action::Jump { .. } | Action::Checkpoint | Action::Tape(_) => {}
                Action::Trap(trap) => {
                    self.exit = Exit::Trap(trap);
                    return Some(node.site);
                }
                Action::Step => {
                    self.exit = Exit::Step;
                    return Some(node.site);
                }
            }
        }
        unreachable!("a block's last node leaves it")
    }
}

/// Serves handover number `index`, and says whether generated code goes on.
pub(super) extern "C" fn hand_over(runtime: *mut Runtime<'_>, index: usize) -> bool {
    // SAFETY: generated code passes the runtime that entered it, and is itself suspended.
    let (runtime, regs, data) = unsafe { (&mut *runtime, &mut *(*runtime).regs, &mut *(*runtime).data) };
    let handover = &runtime.handovers[index];
    let pins = || handover.pins.iter().enumerate().filter_map(|(position, pin)| Some((position, (*pin)?)));
    pins()
        .filter(|(position, _)| handover.dirty >> position & 1 != 0)
        .for_each(|(position, reg)| regs[reg] = data.pins[position]);
    handover.unextended.iter().for_each(|&reg| regs[reg] = Width::S32.extend(regs[reg]));
    let block_start = runtime.empty_at.wrapping_sub_signed(data.fuel + i64::from(handover.charged));
    let Some(site) = runtime.evaluate(regs, handover, block_start) else {
        pins().for_each(|(position, reg)| data.pins[position] = regs[reg]);
        return true;
    };
    regs.pc = site.pc;
    data.fuel -= i64::from(site.retired) - i64::from(handover.charged);
    false
}

/// Calls the [`Pure`] function at an address, whose own calling convention is Rust's business.
pub(super) extern "C" fn call_pure(a: u64, b: u64, c: u64, d: u64, function: usize) -> u64 {
    // SAFETY: the compiler took the address from a `Pure`.
    unsafe { std::mem::transmute::<usize, Pure>(function)(a, b, c, d) }
}

/// A vector as C returns it, in two registers.
#[repr(C)]
pub(super) struct Halves(u64, u64);

/// Likewise for a [`Kernel`].
pub(super) extern "C" fn call_kernel(a: &V128, b: &V128, c: &V128, kernel: usize) -> Halves {
    // SAFETY: the compiler took the address from a `Kernel`.
    let V128([low, high]) = unsafe { std::mem::transmute::<usize, Kernel>(kernel)(*a, *b, *c) };
    Halves(low, high)
}
