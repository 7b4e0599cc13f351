//! Loads, stores and reservations.

use super::Builder;
use crate::op::{Address, Op, Partial};
use crate::{Access, Cond, Endian, Mem, Reg, Side, Val, Vector};

impl Builder {
    fn address(&self, base: Val, offset: i64) -> Address {
        match self.resolve(base) {
            Val::Imm(base) => Address { base: Val::Imm(0), offset: offset.wrapping_add_unsigned(base) },
            base => Address { base, offset },
        }
    }

    pub fn load(&mut self, mem: Mem, base: impl Into<Val>, offset: i64) -> Val {
        let (endian, address) = (self.cpu.endian_of(mem), self.address(base.into(), offset));
        self.define(|dst| Op::Load { mem, endian, dst, address })
    }

    pub fn store(&mut self, mem: Mem, base: impl Into<Val>, offset: i64, src: impl Into<Val>) {
        let (endian, address) = (self.cpu.endian_of(mem), self.address(base.into(), offset));
        self.push(Op::Store { mem, endian, src: src.into(), address });
    }

    /// Faults as an access of `size` bytes would, without making one.
    pub fn probe(&mut self, access: Access, base: impl Into<Val>, offset: i64, size: usize) {
        let address = self.address(base.into(), offset);
        self.push(Op::Probe { access, size: size as u16, alignment: 1, address });
    }

    /// Faults unless the address is a multiple of `alignment`.
    pub fn check_alignment(&mut self, access: Access, base: impl Into<Val>, offset: i64, alignment: u8) {
        let address = self.address(base.into(), offset);
        self.push(Op::Probe { access, size: 0, alignment, address });
    }

    fn partial(&self, size: u8, side: Side) -> Partial {
        assert!(matches!(size, 4 | 8));
        Partial { size, side, endian: self.cpu.port().endian() }
    }

    /// `old` with one side replaced by a part of the aligned word of `size` bytes around the address.
    pub fn load_partial(
        &mut self,
        size: u8,
        side: Side,
        base: impl Into<Val>,
        offset: i64,
        old: impl Into<Val>,
    ) -> Val {
        let (partial, address) = (self.partial(size, side), self.address(base.into(), offset));
        self.define(|dst| Op::LoadPartial { partial, dst, old: old.into(), address })
    }

    /// Stores one side of `src` to a part of the aligned word of `size` bytes around the address.
    pub fn store_partial(&mut self, size: u8, side: Side, base: impl Into<Val>, offset: i64, src: impl Into<Val>) {
        let (partial, address) = (self.partial(size, side), self.address(base.into(), offset));
        self.push(Op::StorePartial { partial, src: src.into(), address });
    }

    /// Loads 16 bytes as one number.
    pub fn load_vector(&mut self, endian: Endian, base: impl Into<Val>, offset: i64) -> Vector {
        let dst = self.temporary_vector();
        self.load_vector_into(dst, 16, endian, base, offset);
        dst
    }

    /// Loads 16 or 32 bytes as one number into the slots from `dst` on.
    pub fn load_vector_into(&mut self, dst: Vector, size: u8, endian: Endian, base: impl Into<Val>, offset: i64) {
        assert!(matches!(size, 16 | 32));
        let address = self.address(base.into(), offset);
        self.push(Op::LoadVector { size, endian, dst, address });
    }

    /// Stores the 16 or 32 bytes from `src` on as one number.
    pub fn store_vector(&mut self, src: Vector, size: u8, endian: Endian, base: impl Into<Val>, offset: i64) {
        assert!(matches!(size, 16 | 32));
        let address = self.address(base.into(), offset);
        self.push(Op::StoreVector { size, endian, src, address });
    }

    /// Replaces an aligned value in memory with `update` of it, and returns the old one. It faults as a write.
    ///
    /// Every instruction is atomic, since threads switch only between instructions.
    pub fn read_modify_write(&mut self, mem: Mem, address: Val, update: impl FnOnce(&mut Self, Val) -> Val) -> Val {
        self.probe_aligned_store(mem, address);
        let old = self.load(mem, address, 0);
        let new = update(self, old);
        self.store(mem, address, 0, new);
        old
    }

    fn probe_aligned_store(&mut self, mem: Mem, address: Val) {
        let address = self.address(address, 0);
        self.push(Op::Probe { access: Access::Write, size: mem.size.into(), alignment: mem.size, address });
    }

    /// Loads an aligned value, and reserves its address for [`store_conditional`](Self::store_conditional).
    pub fn load_linked(&mut self, mem: Mem, address: impl Into<Val>) -> Val {
        let address = address.into();
        let value = self.load(mem.aligned(), address, 0);
        self.reserve(address, value);
        value
    }

    /// Reserves `address`, which holds `value`.
    pub fn reserve(&mut self, address: Val, value: Val) {
        let tag = self.add(address, 1);
        self.set(Reg::RESERVED_ADDRESS, tag);
        self.set(Reg::RESERVED_VALUE, value);
    }

    /// Stores `src` if the address is reserved and still holds what was loaded from it, and ends the reservation.
    /// Returns one if it stored, else zero.
    ///
    /// A reservation outlives a thread switch, so that a loop makes progress however short the quantum is.
    pub fn store_conditional(&mut self, mem: Mem, address: impl Into<Val>, src: impl Into<Val>) -> Val {
        let (address, src, stored) = (address.into(), src.into(), self.temporary());
        self.check_alignment(Access::Write, address, 0, mem.size);
        self.set(stored, 0);
        let tag = self.add(address, 1);
        self.when(Cond::Eq.of(tag, Reg::RESERVED_ADDRESS), |b| {
            let now = b.load(mem, address, 0);
            let changes = b.xor(now, Reg::RESERVED_VALUE);
            b.when(Cond::NoBits.of(changes, u64::MAX >> (64 - mem.bits())), |b| {
                b.store(mem, address, 0, src);
                b.set(stored, 1);
            });
        });
        self.clear_reservation();
        stored.into()
    }

    pub fn clear_reservation(&mut self) {
        self.set(Reg::RESERVED_ADDRESS, 0);
    }
}
