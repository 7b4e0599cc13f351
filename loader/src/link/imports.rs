//! What undefined symbols resolve to: a page of support code for a few, and unmapped stubs for the rest.

use std::collections::HashMap;

use goblin::elf::Sym;
use goblin::elf::sym::STB_WEAK;
use isasim_core::Port;

use crate::image::PAGE_SIZE;
use crate::reloc::{Rules, Target};

// Offsets in the support page.
const TLS_GET_ADDR: u64 = 0;
const TLS_RESOLVER: u64 = 32;
const STACK_GUARD: u64 = 48;

/// Room for each import, so that a fault near the start of an undefined variable still tells which it is.
pub(super) const STUB_SIZE: u64 = 64;

/// A function or variable that the file uses and does not define.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Import {
    pub name: String,
    /// An address of its own, in no segment. A call arrives here as it would at the function's first instruction.
    pub address: u64,
    /// If an object defines the symbol as an IFUNC, the function that returns its address.
    pub resolver: Option<u64>,
}

pub(super) struct Imports {
    support: u64,
    stubs: u64,
    pub list: Vec<Import>,
    index: HashMap<String, usize>,
}

impl Imports {
    /// The whole pages that `count` stubs take.
    pub fn area_size(count: usize) -> u64 {
        (count as u64 * STUB_SIZE).next_multiple_of(PAGE_SIZE)
    }

    pub fn new(support: u64, stubs: u64) -> Self {
        Self { support, stubs, list: Vec::new(), index: HashMap::new() }
    }

    pub fn support_page(port: Port) -> Vec<u8> {
        let mut page = Vec::new();
        let rules = Rules::of(port);
        for (offset, bytes) in [
            (TLS_GET_ADDR, (rules.tls_get_addr)(port)),
            (TLS_RESOLVER, (rules.tls_resolver)(port)),
            (STACK_GUARD, b"\0isasim\xff".to_vec()),
        ] {
            page.resize(offset as usize, 0);
            page.extend(bytes);
        }
        page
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
            _ if symbol.st_bind() == STB_WEAK => Target { address: 0, ..self.stub(name, None) },
            _ => self.stub(name, None),
        }
    }

    pub fn stub(&mut self, name: &str, resolver: Option<u64>) -> Target {
        let index = *self.index.entry(name.to_owned()).or_insert(self.list.len());
        let address = self.stubs.wrapping_add(index as u64 * STUB_SIZE);
        if index == self.list.len() {
            self.list.push(Import { name: name.to_owned(), address, resolver });
        }
        Target::at(address)
    }
}
