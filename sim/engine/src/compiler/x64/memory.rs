//! Loads and stores, and the checks that let them through.

use iced_x86::Code::*;
use isasim_core::lanes::V128;
use isasim_core::op::{Address, Op, Partial};
use isasim_core::{Access, Endian, Mem, Reg, Side, Val, Vector};

use super::asm::*;
use super::operands::{AND, CMP, Sized, XOR, home, immediate};
use super::{Emitter, WINDOW};
use crate::PAGE_SIZE;
use crate::block::{Action, Node};
use crate::compiler::facts::Facts;
use crate::memory::{PAGES, Page};

/// The offsets for which the base itself is checked.
const NEAR: std::ops::Range<i32> = 0..2048;

/// A larger probe is left to the evaluator.
const LARGEST_PROBE: u16 = 1024;

/// A guest address as a host register and a displacement.
#[derive(Clone, Copy)]
struct Located {
    base: Gpr,
    offset: i32,
    /// The slot whose value `base` holds.
    slot: Option<Reg>,
}

impl Located {
    fn guest(self) -> Operand {
        self.base.at(self.offset)
    }

    fn host(self, further: i32) -> Operand {
        WINDOW.indexed(self.base, 0, self.offset + further)
    }
}

fn is_displacement(offset: i64) -> bool {
    offset.unsigned_abs() < 1 << 30
}

/// Where the check of an access starts: early enough for its neighbours.
fn check_start(offset: i32) -> i32 {
    if NEAR.contains(&offset) { 0 } else { offset - 256 }
}

/// For each node of a block that starts with `facts`, whether its code is sure to go on to the next: a checkpoint, or
/// an access that an earlier check covers. It makes the checks that the emitter will.
pub(super) fn sure_nodes(nodes: &[Node], mut facts: Facts) -> Vec<bool> {
    // Facts are not followed through a conditional region.
    let mut is_lost = false;
    let alignment_of = |mem: Mem| if mem.aligned { mem.size } else { 1 };
    let is_sure = |node: &Node| {
        let Action::Op(op) = &node.action else { return matches!(node.action, Action::Checkpoint) };
        let access = match *op {
            Op::If(_) => {
                is_lost = true;
                None
            }
            Op::Probe { access, size: size @ 1..=LARGEST_PROBE, alignment, address } if access != Access::Execute => {
                Some((address, size.into(), access, alignment))
            }
            Op::LoadPartial { address, .. } => Some((address, 1, Access::Read, 1)),
            Op::StorePartial { address, .. } => Some((address, 1, Access::Write, 1)),
            Op::Load { mem, address, .. } => Some((address, mem.size.into(), Access::Read, alignment_of(mem))),
            Op::Store { mem, address, .. } => Some((address, mem.size.into(), Access::Write, alignment_of(mem))),
            Op::LoadVector { size, address, .. } => Some((address, size.into(), Access::Read, 1)),
            Op::StoreVector { size, address, .. } => Some((address, size.into(), Access::Write, 1)),
            _ => None,
        };
        let mut is_covered = false;
        if let Some((Address { base: Val::Reg(base), offset }, size, access, alignment)) = access
            && is_displacement(offset)
        {
            is_covered = facts.covering(base, offset, size, access).is_some();
            if !is_covered {
                facts.add_checked(base, check_start(offset as i32).into(), access, 0);
            }
            let base_decides = offset % i64::from(alignment) == 0;
            if alignment > 1 && !(base_decides && facts.is_aligned(base, alignment)) {
                is_covered = false;
                if base_decides {
                    facts.add_aligned(base, alignment);
                }
            }
        }
        facts.pass(op);
        is_covered && !is_lost
    };
    nodes.iter().map(is_sure).collect()
}

impl Emitter<'_> {
    /// It may leave the base in `rax`.
    fn locate(&mut self, Address { base, offset }: Address) -> Located {
        match base {
            Val::Reg(slot) if is_displacement(offset) => {
                Located { base: self.register(base, RAX), offset: offset as i32, slot: Some(slot) }
            }
            _ => {
                self.a.constant(RAX, offset as u64);
                if base != Val::Imm(0) {
                    self.alu(super::operands::ADD, 8, RAX, base);
                }
                Located { base: RAX, offset: 0, slot: None }
            }
        }
    }

    /// Says whether it has also made sure that the base lies in the window, which can cost nothing more.
    fn check_alignment(&mut self, at: Located, alignment: u8) -> bool {
        let base_decides = at.offset % i32::from(alignment) == 0;
        let slot = at.slot.filter(|_| base_decides);
        if alignment == 1 || slot.is_some_and(|slot| self.facts.is_aligned(slot, alignment)) {
            return false;
        }
        if !base_decides {
            self.a.lea(RCX, at.guest());
        }
        let bounds = base_decides && alignment <= 8 && NEAR.contains(&at.offset);
        if bounds {
            let stray_bits = absolute(self.routines.stray_bits + 8 * u64::from(alignment.trailing_zeros() - 1));
            self.a.emit(Test_rm64_r64, &[stray_bits, at.base.q()]);
        } else {
            self.a.emit(
                Test_rm8_imm8,
                &[if base_decides { at.base } else { RCX }.sized(1), Imm(i32::from(alignment) - 1)],
            );
        }
        let misaligned = self.bail_out();
        self.a.jump_if(Cc::EQUAL.negated(), misaligned);
        slot.into_iter().for_each(|slot| self.facts.add_aligned(slot, alignment));
        bounds
    }

    /// Makes sure of an access, unless an earlier check covers it. It may use `rcx` and `rdx`.
    ///
    /// A check looks at the quick flag of one page, and so vouches for a page's worth of bytes. Where that fails, its
    /// stub looks at just the bytes that came to rely on it.
    fn check_access(&mut self, at: Located, size: u64, access: Access, is_bounded: bool) {
        if let Some((check, past)) = at.slot.and_then(|slot| self.facts.covering(slot, at.offset.into(), size, access))
        {
            let relied_on = &mut self.checks[check];
            *relied_on = relied_on.start.min(past)..relied_on.end.max(past + size);
            return;
        }
        let start = check_start(at.offset);
        let (check, past) = (self.checks.len(), (at.offset - start) as u64);
        self.checks.push(past..past + size);
        at.slot.into_iter().for_each(|slot| self.facts.add_checked(slot, start.into(), access, check));

        let allowed = self.a.label();
        let exact = self.stub(move |e| {
            let relied_on = e.checks[check].clone();
            e.a.lea(RCX, at.base.at(start + relied_on.start as i32));
            e.a.lea(RDX, at.base.at(start + relied_on.end as i32 - 1));
            e.a.call(if access == Access::Write { e.routines.check_write } else { e.routines.check_read });
            e.a.jump_if(Cc::EQUAL, allowed);
            e.hand_over(false);
        });
        if start == 0 {
            self.a.load(RCX, at.base.q())
        } else {
            self.a.lea(RCX, at.base.at(start))
        }
        self.a.emit(Shr_rm64_imm8, &[RCX.q(), Imm(PAGE_SIZE.trailing_zeros() as i32)]);
        if !is_bounded {
            CMP.with_immediate(&mut self.a, 8, RCX.q(), PAGES as i32);
            self.a.jump_if(Cc::BELOW.negated(), exact);
        }
        let flag = if access == Access::Write { Page::QUICK_WRITE } else { Page::QUICK_READ };
        self.a.emit(Test_rm8_imm8, &[WINDOW.indexed(RCX, 0, -(PAGES as i32)), Imm(flag.bits().into())]);
        self.a.jump_if(Cc::EQUAL, exact);
        self.a.bind(allowed);
    }

    fn checked(&mut self, address: Address, size: u8, aligned: bool, access: Access) -> Located {
        let (constant, page) = (address.offset as u64, address.offset as u64 / PAGE_SIZE);
        if address.base == Val::Imm(0)
            && page < PAGES as u64
            && constant.is_multiple_of(size.into())
            && access == Access::Read
        {
            // An aligned access lies on one page, which is known.
            self.a.emit(Test_rm8_imm8, &[WINDOW.at(page as i32 - PAGES as i32), Imm(Page::READ.bits().into())]);
            let refused = self.bail_out();
            self.a.jump_if(Cc::EQUAL, refused);
            return self.locate(address);
        }
        let at = self.locate(address);
        let is_bounded = self.check_alignment(at, if aligned { size } else { 1 });
        self.check_access(at, size.into(), access, is_bounded);
        at
    }

    pub(super) fn probe(&mut self, access: Access, size: u16, alignment: u8, address: Address) {
        if access == Access::Execute || size > LARGEST_PROBE {
            return self.hand_over(true);
        }
        let at = self.locate(address);
        let is_bounded = self.check_alignment(at, alignment);
        if size > 0 {
            self.check_access(at, size.into(), access, is_bounded);
        }
    }

    fn load_from(&mut self, dst: Gpr, mem: Mem, endian: Endian, src: Operand) {
        let mut src = src;
        if endian == Endian::Big && mem.size > 1 {
            let swapped = if mem.size == 2 { RCX } else { dst };
            if mem.size == 2 {
                self.a.emit(Movzx_r32_rm16, &[RCX.d(), src]);
                self.a.emit(Rol_rm16_imm8, &[RCX.sized(2), Imm(8)]);
            } else {
                self.a.emit(Sized(Movbe_r64_m64, Movbe_r32_m32).of(mem.size), &[dst.sized(mem.size), src]);
            }
            if swapped == dst && !mem.signed && mem.size > 2 {
                return;
            }
            src = swapped.sized(mem.size);
        }
        let (code, size) = match (mem.size, mem.signed) {
            (1, false) => (Movzx_r32_rm8, 4),
            (2, false) => (Movzx_r32_rm16, 4),
            (4, false) => (Mov_r32_rm32, 4),
            (1, true) => (Movsx_r64_rm8, 8),
            (2, true) => (Movsx_r64_rm16, 8),
            (4, true) => (Movsxd_r64_rm32, 8),
            _ => (Mov_r64_rm64, 8),
        };
        self.a.emit(code, &[dst.sized(size), src]);
    }

    pub(super) fn load(&mut self, mem: Mem, endian: Endian, dst: Reg, address: Address) {
        let (at, target) = (self.checked(address, mem.size, mem.aligned, Access::Read), self.target(dst, &[]));
        self.load_from(target, mem, endian, at.host(0));
        self.commit(dst, target);
    }

    pub(super) fn store(&mut self, mem: Mem, endian: Endian, src: Val, address: Address) {
        let dst = self.checked(address, mem.size, mem.aligned, Access::Write).host(0);
        let swaps = endian == Endian::Big && mem.size > 1;
        let by_size = |codes: [iced_x86::Code; 4]| codes[mem.size.trailing_zeros() as usize];
        if let Val::Imm(value) = src {
            let value = if swaps { value.swap_bytes() >> (64 - mem.bits()) } else { value };
            if let Some(value) = immediate(isasim_core::sign_extend(value, mem.bits()) as u64, 8) {
                return self
                    .a
                    .emit(by_size([Mov_rm8_imm8, Mov_rm16_imm16, Mov_rm32_imm32, Mov_rm64_imm32]), &[dst, Imm(value)]);
            }
        }
        let src = self.register(src, RCX).sized(mem.size);
        let plain = [Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64];
        self.a.emit(
            by_size(if swaps { [Mov_rm8_r8, Movbe_m16_r16, Movbe_m32_r32, Movbe_m64_r64] } else { plain }),
            &[dst, src],
        );
    }

    /// Leaves the aligned word's address in `rax`, and in `rcx` how many of its bits do not move.
    fn locate_partial(&mut self, partial: Partial, address: Address, access: Access) -> Operand {
        // The word lies on the page of the address.
        let at = self.checked(address, 1, false, access);
        self.a.lea(RAX, at.guest());
        self.a.load(RCX, RAX.q());
        AND.with_immediate(&mut self.a, 8, RAX.q(), -i32::from(partial.size));
        if (partial.side == Side::Left) != (partial.endian == Endian::Big) {
            self.a.emit(Not_rm32, &[RCX.d()]);
        }
        // Shifts take the count modulo the word's width.
        self.a.emit(Shl_rm32_imm8, &[RCX.d(), Imm(3)]);
        WINDOW.indexed(RAX, 0, 0)
    }

    /// Shifts `rdx` by `rcx`.
    fn shift_rdx(&mut self, size: u8, left: bool) {
        let code = if left {
            Sized(VEX_Shlx_r64_rm64_r64, VEX_Shlx_r32_rm32_r32)
        } else {
            Sized(VEX_Shrx_r64_rm64_r64, VEX_Shrx_r32_rm32_r32)
        };
        self.a.emit(code.of(size), &[RDX.sized(size), RDX.sized(size), RCX.sized(size)]);
    }

    /// Both directions find the bits that must change: those in which the two differ where they overlap.
    pub(super) fn load_partial(&mut self, partial: Partial, dst: Reg, old: Val, address: Address) {
        let (size, left) = (partial.size, partial.side == Side::Left);
        let word = self.locate_partial(partial, address, Access::Read);
        self.load_from(RAX, Mem::unsigned(size.into()), partial.endian, word);
        self.fetch(RDX, old);
        self.shift_rdx(size, !left);
        self.a.emit(Xor_r64_rm64, &[RDX.q(), RAX.q()]);
        self.shift_rdx(size, left);
        self.alu(XOR, 8, RDX, old);
        if size == 4 {
            self.a.emit(Movsxd_r64_rm32, &[RDX.q(), RDX.d()]);
        }
        self.commit(dst, RDX);
    }

    pub(super) fn store_partial(&mut self, partial: Partial, src: Val, address: Address) {
        let (size, left) = (partial.size, partial.side == Side::Left);
        let src = match src {
            Val::Imm(0) => home(Reg::ZERO),
            Val::Imm(_) => {
                self.copy(Reg::SCRATCH[0], src);
                home(Reg::SCRATCH[0])
            }
            Val::Reg(_) => self.operand(src, size, RDX),
        };
        let word = self.locate_partial(partial, address, Access::Write);
        self.load_from(RDX, Mem::unsigned(size.into()), partial.endian, word);
        self.shift_rdx(size, left);
        self.a.emit(XOR.register.of(size), &[RDX.sized(size), src]);
        self.shift_rdx(size, !left);
        if partial.endian == Endian::Big {
            self.a.emit(Sized(Bswap_r64, Bswap_r32).of(size), &[RDX.sized(size)]);
        }
        self.a.emit(Sized(Xor_rm64_r64, Xor_rm32_r32).of(size), &[word, RDX.sized(size)]);
    }

    /// The 16-byte parts of a checked access, with the vectors from `first` on that they belong to.
    fn parts(
        &mut self,
        size: u8,
        endian: Endian,
        first: Vector,
        address: Address,
        access: Access,
    ) -> Vec<(Operand, Vector)> {
        let (at, parts) = (self.checked(address, size, false, access), usize::from(size / 16));
        let place = |part| if endian == Endian::Big { parts - 1 - part } else { part };
        (0..parts).map(|part| (at.host(16 * place(part) as i32), Vector::at(first.low().plus(2 * part)))).collect()
    }

    fn reverse(&mut self, dst: Operand, src: Operand) {
        let reversal = self.constant(V128::build(|index| 15 - index as u8));
        self.a.emit(VEX_Vpshufb_xmm_xmm_xmmm128, &[dst, src, reversal]);
    }

    pub(super) fn load_vector(&mut self, size: u8, endian: Endian, dst: Vector, address: Address) {
        for (memory, part) in self.parts(size, endian, dst, address, Access::Read) {
            let holder = self.held.spare();
            self.a.emit(VEX_Vmovdqu_xmm_xmmm128, &[holder.xmm(), memory]);
            if endian == Endian::Big {
                self.reverse(holder.xmm(), holder.xmm());
            }
            self.commit_vector(part, holder);
        }
    }

    pub(super) fn store_vector(&mut self, size: u8, endian: Endian, src: Vector, address: Address) {
        for (memory, part) in self.parts(size, endian, src, address, Access::Write) {
            let mut value = self.vector(part);
            if endian == Endian::Big {
                self.reverse(XMM0, std::mem::replace(&mut value, XMM0));
            }
            self.a.emit(VEX_Vmovdqu_xmmm128_xmm, &[memory, value]);
        }
    }
}
