//! What undefined symbols resolve to: support code for those that compilers assume, and unmapped stubs for the rest.

use std::collections::HashMap;

use goblin::elf::Sym;
use goblin::elf::sym::STB_WEAK;
use isasim_core::Port;

use super::IrelativeSlot;
use super::library::Library;
use crate::image::PAGE_SIZE;
use crate::reloc::{Rules, Target};

// Offsets in the support code. The jumps for IFUNCs follow the library.
const TLS_GET_ADDR: u64 = 0;
const TLS_RESOLVER: u64 = 32;
const STACK_GUARD: u64 = 48;
const LIBRARY: u64 = 64;

/// The size of the library's indirect jump, and where in it the address to jump to lies.
const JUMP_SIZE: u64 = 40;
const JUMP_SLOT: u64 = 32;

/// Room for each import, so that a fault near the start of an undefined variable still tells which it is.
pub(super) const STUB_SIZE: u64 = 64;

/// A function or variable that the file uses and does not define.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Import {
    pub name: String,
    /// An address of its own, in no segment. A call arrives here as it would at the function's first instruction.
    /// A thread-local variable lies this far into the thread's block.
    pub address: u64,
}

pub(super) struct Imports {
    library: &'static Library,
    support: u64,
    stubs: u64,
    pub list: Vec<Import>,
    index: HashMap<String, usize>,
    pub slots: Vec<IrelativeSlot>,
    /// The jump for each IFUNC, by its resolver.
    jumps: HashMap<u64, u64>,
}

impl Imports {
    /// The whole pages that `count` stubs take.
    pub fn area_size(count: usize) -> u64 {
        (count as u64 * STUB_SIZE).next_multiple_of(PAGE_SIZE)
    }

    pub fn new(port: Port, support: u64, stubs: u64) -> Self {
        let (list, index, slots, jumps) = Default::default();
        Self { library: Library::of(port), support, stubs, list, index, slots, jumps }
    }

    /// The support code, with jumps for this many IFUNCs.
    pub fn support_code(port: Port, ifuncs: usize) -> Vec<u8> {
        let (mut code, rules, library) = (Vec::new(), Rules::of(port), Library::of(port));
        for (offset, bytes) in [
            (TLS_GET_ADDR, &(rules.tls_get_addr)(port)[..]),
            (TLS_RESOLVER, &(rules.tls_resolver)(port)),
            (STACK_GUARD, b"\0isasim\xff"),
            (LIBRARY, library.code),
        ] {
            code.resize(offset as usize, 0);
            code.extend(bytes);
        }
        code.resize(code.len().next_multiple_of(8), 0);
        let jump = library.offset_of("__isasim_indirect").unwrap_or(0) as usize;
        code.extend(library.code[jump..][..JUMP_SIZE as usize].repeat(ifuncs));
        code
    }

    /// Where the library's code starts.
    pub fn library_address(&self) -> u64 {
        self.support.wrapping_add(LIBRARY)
    }

    pub fn tls_resolver(&self) -> u64 {
        self.support.wrapping_add(TLS_RESOLVER)
    }

    /// What a reference to an undefined symbol means.
    pub fn resolve(&mut self, name: &str, symbol: &Sym) -> Target {
        match name {
            "__tls_get_addr" | "__tls_get_addr_opt" | "__tls_get_offset" => {
                Target::at(self.support.wrapping_add(TLS_GET_ADDR))
            }
            "__stack_chk_guard" => Target::at(self.support.wrapping_add(STACK_GUARD)),
            _ if let Some(offset) = self.library.offset_of(name) => {
                Target::at(self.library_address().wrapping_add(offset))
            }
            _ if symbol.st_bind() == STB_WEAK => Target { address: 0, ..Target::at(self.stub(name)) },
            _ => Target::at(self.stub(name)),
        }
    }

    pub fn stub(&mut self, name: &str) -> u64 {
        let index = *self.index.entry(name.to_owned()).or_insert(self.list.len());
        let address = self.stubs.wrapping_add(index as u64 * STUB_SIZE);
        if index == self.list.len() {
            self.list.push(Import { name: name.to_owned(), address });
        }
        address
    }

    /// The address of a jump to the function that `resolver` will return.
    pub fn indirect(&mut self, resolver: u64) -> u64 {
        let first = (self.library_address() + self.library.code.len() as u64).next_multiple_of(8);
        *self.jumps.entry(resolver).or_insert_with(|| {
            let jump = first + self.slots.len() as u64 * JUMP_SIZE;
            self.slots.push(IrelativeSlot { address: jump + JUMP_SLOT, resolver, filling: super::Filling::Entry });
            jump
        })
    }
}
