//! What the loader leaves to a guest that has no start-up code: running IFUNC resolvers, and naming what is undefined.

use isasim_loader::{Filling, Import, IrelativeSlot, PpcAbi};

use crate::frame::{get, read};
use crate::signature::Parts;
use crate::{Convention, Error, Guest, Type, Value};

impl Guest {
    /// Fills each IFUNC's slot. One whose resolver cannot run here stays null, so that only its callers fault.
    pub(crate) fn bind_ifuncs(&mut self) {
        const LONGEST_RESOLVER: u64 = 100_000;
        let limit = std::mem::replace(&mut self.settings.max_instructions, LONGEST_RESOLVER);
        for slot in self.image().irelative_slots().to_vec() {
            drop(self.bind(slot));
        }
        self.settings.max_instructions = limit;
    }

    fn bind(&mut self, slot: IrelativeSlot) -> Result<(), Error> {
        let (port, word): (_, [Parts; 1]) = (self.port(), [vec![Type::Pointer]]);
        let mut resolver = isasim_loader::Symbol::function_at(slot.resolver);
        resolver.toc = self.image().global_pointer().filter(|_| self.image().ppc_abi() == Some(PpcAbi::ElfV1));
        let callee = self.callee(&resolver, Convention::C, &word, &word)?;
        let capabilities = Value::new(Type::Pointer, self.process.hardware_capabilities(), port);
        let pointer = self.invoke(&callee, &[capabilities])?[0].bits();
        let field = |index: u64| read(self.machine(), pointer.wrapping_add(8 * index), 8).map_err(Error::input);
        let words = match slot.filling {
            Filling::Descriptor => vec![field(0)?, field(1)?, field(2)?],
            Filling::Entry if resolver.toc.is_some() => vec![field(0)?],
            _ => vec![pointer],
        };
        let mut bytes = vec![0; words.len() * port.word_size()];
        bytes.chunks_exact_mut(port.word_size()).zip(words).for_each(|(bytes, word)| port.endian().write(bytes, word));
        self.machine_mut().memory.poke(slot.address, &bytes).map_err(Error::input)
    }

    /// The undefined function or variable that an access to `address` was meant for.
    pub(crate) fn import_at(&self, address: u64) -> Option<&Import> {
        let thread = get(self.machine(), self.machine().cpu().abi().thread_pointer);
        let in_block = address.wrapping_sub(thread.wrapping_add_signed(self.image().tls_block_offset()));
        let in_block = in_block & u64::MAX >> (64 - 8 * self.port().word_size());
        self.image().import_at(address).or_else(|| self.image().import_at(in_block))
    }
}
