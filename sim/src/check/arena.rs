//! The pages that the buffers of a sweep lie in.

use std::ops::Range;

use isasim_engine::Permissions;

use crate::{Error, Guest};

/// The inaccessible bytes before and after a buffer's pages. They are real, as a load that stops at a fault can tell.
const GUARD: u64 = 1 << 16;

/// Room for one buffer after another. Only the pages of the current one are accessible.
#[derive(Default)]
pub(super) struct Arena {
    /// With the guards.
    pub reserved: Range<u64>,
    pub open: Range<u64>,
}

impl Arena {
    /// Makes exactly `room` bytes accessible.
    pub fn open(&mut self, guest: &mut Guest, room: u64) -> Result<(), Error> {
        if self.reserved.end - self.reserved.start < room + 2 * GUARD {
            let old = std::mem::take(self).reserved;
            guest.machine_mut().memory.unmap(old.start, old.end - old.start).map_err(Error::input)?;
            let size = room + room / 8 / GUARD * GUARD + 4 * GUARD;
            let start = guest.allocate(size, Permissions::empty())?;
            *self = Self { reserved: start..start + size, open: start + GUARD..start + GUARD };
        }
        let (memory, end) = (&mut guest.machine_mut().memory, self.open.start + room);
        if end != self.open.end {
            let permissions = if end > self.open.end { Permissions::READ_WRITE } else { Permissions::empty() };
            memory.protect(end.min(self.open.end), end.abs_diff(self.open.end), permissions).map_err(Error::input)?;
            self.open.end = end;
        }
        Ok(())
    }
}
