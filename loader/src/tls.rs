//! Where each port puts a program's thread-local variables, relative to the thread pointer.

use isasim_core::{Family, Port};

use crate::Image;

pub(crate) struct TlsLayout {
    /// The template's address.
    pub address: u64,
    /// The offset of the first variable from the thread pointer.
    block: i128,
    /// How far into the block a module's dynamic offsets count from.
    dtp_bias: i128,
}

impl TlsLayout {
    pub fn new(port: Port, address: u64, size: u64, alignment: u64) -> Self {
        let aligned = |size: u64| u128::from(size).next_multiple_of(alignment.max(1).into()) as i128;
        let (block, dtp_bias) = match port.family() {
            Family::Mips | Family::Ppc => (-0x7000, 0x8000),
            Family::Riscv => (0, 0x800),
            Family::Loong => (0, 0),
            Family::Arm64 => (aligned(16), 0),
            Family::S390x | Family::Amd64 => (-aligned(size), 0),
        };
        Self { address, block, dtp_bias }
    }

    pub fn tprel(&self, offset: i128) -> i128 {
        offset + self.block
    }

    pub fn dtprel(&self, offset: i128) -> i128 {
        offset - self.dtp_bias
    }

    /// What stands in for the module's number. Only `__tls_get_addr` reads it, so it can be the very amount that turns
    /// a dynamic offset into one from the thread pointer.
    pub fn module(&self) -> i128 {
        self.block + self.dtp_bias
    }
}

impl Image {
    /// Where a copy of the [TLS template](Self::tls) must start, as an offset from the thread pointer. On amd64 the
    /// word at the thread pointer must also point to itself.
    pub fn tls_block_offset(&self) -> i64 {
        self.tls_layout().block as i64
    }

    pub(crate) fn tls_layout(&self) -> TlsLayout {
        let (address, size, alignment) = self.tls().map_or((0, 0, 1), |t| (t.address, t.memory_size, t.alignment));
        TlsLayout::new(self.port, address, size, alignment)
    }
}
