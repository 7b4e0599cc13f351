//! Symbols by name and by address.

use goblin::elf::Sym;
use goblin::elf::section_header::{SHF_ALLOC, SHF_EXECINSTR, SHT_DYNSYM, SHT_SYMTAB};
use goblin::elf::sym::{STB_LOCAL, STT_FUNC, STT_GNU_IFUNC, STT_NOTYPE, STT_OBJECT};

use crate::bytes::number;
use crate::elf::{self, Section};
use crate::{Image, PpcAbi, SymbolError};

pub(crate) const ABI0_SUFFIX: &str = ".abi0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// Code, including an assembly label with no type.
    Function,
    Object,
}

/// A named function or variable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// The name as the file has it, with any `.abi0`.
    pub name: String,
    /// For a function, its first instruction, even where the file's symbol names a descriptor.
    pub address: u64,
    /// Zero when the file does not say.
    pub size: u64,
    pub kind: SymbolKind,
    /// Whether other files can refer to it.
    pub global: bool,
    /// Whether this is the `.abi0` form of a Go function. Ports with no register ABI do not mark theirs.
    pub abi0: bool,
    /// Whether the address is that of a resolver, which returns the function to use.
    pub ifunc: bool,
    /// Under ppc64's ELFv1, the TOC pointer in the function's descriptor.
    pub toc: Option<u64>,
    /// Under ppc64's ELFv2, the distance in bytes from the global entry to the local one.
    pub local_entry_offset: u64,
}

impl Symbol {
    pub(crate) fn new(name: String, address: u64, size: u64, kind: SymbolKind) -> Self {
        let abi0 = name.ends_with(ABI0_SUFFIX);
        Self { name, address, size, kind, global: true, abi0, ifunc: false, toc: None, local_entry_offset: 0 }
    }

    /// A function with no name or size.
    pub fn function_at(address: u64) -> Self {
        Self::new(String::new(), address, 0, SymbolKind::Function)
    }

    pub fn is_function(&self) -> bool {
        self.kind == SymbolKind::Function
    }
}

/// The offset of a ppc64 function's local entry, from its symbol's `st_other`.
pub(crate) fn local_entry_offset(st_other: u8) -> u64 {
    (1 << (st_other >> 5)) & !3
}

/// Symbols at unbiased addresses, in order of address; of several at one address, the best name comes last.
pub(crate) struct SymbolTable {
    symbols: Vec<Symbol>,
    /// Indices into `symbols`, in order of name, with global symbols first.
    by_name: Vec<usize>,
}

impl SymbolTable {
    pub fn new(mut symbols: Vec<Symbol>) -> Self {
        let rank = |symbol: &Symbol| {
            let underscores = symbol.name.bytes().take_while(|&byte| byte == b'_').count();
            (symbol.size > 0, symbol.global, std::cmp::Reverse(underscores))
        };
        symbols.sort_by(|a, b| {
            a.address.cmp(&b.address).then_with(|| rank(a).cmp(&rank(b))).then_with(|| b.name.cmp(&a.name))
        });
        symbols.dedup();
        let mut by_name: Vec<usize> = (0..symbols.len()).collect();
        by_name.sort_by_key(|&index| (&symbols[index].name, !symbols[index].global));
        Self { symbols, by_name }
    }

    fn exactly(&self, name: &str) -> Option<&Symbol> {
        let position = self.by_name.partition_point(|&index| self.symbols[index].name.as_str() < name);
        self.by_name.get(position).map(|&index| &self.symbols[index]).filter(|symbol| symbol.name == name)
    }

    fn find(&self, name: &str) -> Option<&Symbol> {
        self.exactly(name).or_else(|| {
            let name = linker_spelling(name);
            self.exactly(&name).or_else(|| match name.strip_suffix(ABI0_SUFFIX) {
                Some(bare) => self.exactly(bare),
                None => self.exactly(&format!("{name}{ABI0_SUFFIX}")),
            })
        })
    }

    /// The few names nearest to `name`, which may lack its Go package or the start of the package's path.
    fn suggestions(&self, name: &str) -> Vec<String> {
        let wanted = linker_spelling(name).to_lowercase();
        let wanted = wanted.trim_end_matches(ABI0_SUFFIX).trim_start_matches('.');
        let tolerance = (wanted.len() / 3).clamp(1, 3);
        let distance = |candidate: &str| {
            let candidate = candidate.trim_end_matches(ABI0_SUFFIX).to_lowercase();
            let tails = candidate.match_indices(['.', '/']).map(|(at, _)| &candidate[at + 1..]);
            let typo = tails
                .chain([candidate.as_str()])
                .filter(|tail| tail.len().abs_diff(wanted.len()) <= tolerance)
                .map(|tail| strsim::osa_distance(tail, wanted))
                .filter(|&distance| distance <= tolerance);
            typo.min().or_else(|| (wanted.len() > 2 && candidate.contains(wanted)).then_some(tolerance + 1))
        };
        let mut near: Vec<_> =
            self.symbols.iter().filter_map(|s| Some((distance(&s.name)?, s.name.len(), &s.name))).collect();
        near.sort();
        near.dedup();
        near.into_iter().take(4).map(|(.., name)| name.clone()).collect()
    }
}

/// A name from Go assembly as the linker spells it.
fn linker_spelling(name: &str) -> String {
    name.replace('·', ".").replace('∕', "/").trim_end_matches("(SB)").trim_end_matches("<>").to_owned()
}

/// Whether a name is one of the assembler's own: a mapping symbol such as `$x`, or a local label.
fn is_marker(name: &str) -> bool {
    name.is_empty() || name.starts_with(".L") || name.starts_with('$') && !name.starts_with("$f")
}

impl Image {
    /// The symbol called `name`. Failing that, Go's spellings count: `·` for `.`, `∕` for `/`, with or without `.abi0`.
    pub fn symbol(&self, name: &str) -> Result<Symbol, SymbolError> {
        let table = self.symbol_table();
        self.find_symbol(name).ok_or_else(|| match table.symbols.is_empty() {
            true => SymbolError::Stripped { name: name.to_owned() },
            false => SymbolError::NotFound { name: name.to_owned(), suggestions: table.suggestions(name) },
        })
    }

    /// As [`symbol`](Self::symbol), without the cost of finding suggestions.
    pub fn find_symbol(&self, name: &str) -> Option<Symbol> {
        self.symbol_table().find(name).map(|symbol| self.biased_symbol(symbol))
    }

    /// Every function and variable, in order of address.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.symbol_table().symbols.iter().map(|symbol| self.biased_symbol(symbol))
    }

    /// The symbol that holds `address`, and the offset into it. A label with no size reaches to the next symbol or the
    /// end of its section, but yields to a function that encloses it.
    pub fn symbolize(&self, address: u64) -> Option<(Symbol, u64)> {
        if let Some(supplied) = self.supplied_function(address) {
            return Some((supplied.clone(), address - supplied.address));
        }
        let address = self.unbiased(address);
        let symbols = &self.symbol_table().symbols;
        let below = &symbols[..symbols.partition_point(|symbol| symbol.address <= address)];
        let enclosing = below.iter().rev().find(|s| s.size > 0).filter(|s| address - s.address < s.size);
        let symbol = enclosing.or_else(|| {
            let label = below.last().filter(|symbol| symbol.size == 0)?;
            let holds_both = |s: &Section| s.has(SHF_ALLOC) && s.contains(label.address) && s.contains(address);
            self.sections.iter().any(holds_both).then_some(label)
        })?;
        Some((self.biased_symbol(symbol), address - symbol.address))
    }

    fn biased_symbol(&self, symbol: &Symbol) -> Symbol {
        Symbol { address: self.biased(symbol.address), toc: symbol.toc.map(|toc| self.biased(toc)), ..symbol.clone() }
    }

    /// The unbiased value of any entry of the symbol table, even an absolute one.
    pub(crate) fn symbol_value(&self, name: &str) -> Option<u64> {
        let table = self.sections.iter().find(|section| section.header.sh_type == SHT_SYMTAB)?;
        let entries = elf::symbols(&self.bytes, self.port, &self.sections, table)?;
        entries.iter().find(|(found, entry)| *found == name && entry.st_value != 0).map(|(_, entry)| entry.st_value)
    }

    pub(crate) fn symbol_table(&self) -> &SymbolTable {
        self.symbols.get_or_init(|| {
            let mut symbols = self.elf_symbols(SHT_SYMTAB).unwrap_or_default();
            if symbols.is_empty() {
                symbols = self.go_symbols();
            }
            symbols.extend(self.elf_symbols(SHT_DYNSYM).unwrap_or_default());
            SymbolTable::new(symbols)
        })
    }

    fn elf_symbols(&self, table_type: u32) -> Option<Vec<Symbol>> {
        const VERSYM_HIDDEN: u64 = 0x8000;
        let table = self.sections.iter().find(|section| section.header.sh_type == table_type)?;
        let versions = self.section_data(".gnu.version").filter(|_| table_type == SHT_DYNSYM).unwrap_or_default();
        let entries = elf::symbols(&self.bytes, self.port, &self.sections, table)?;
        let symbols = entries.iter().zip(0..).filter_map(|((name, entry), index)| {
            let mut symbol = self.convert_symbol(name, entry, self.sections.get(entry.st_shndx)?)?;
            // Of a name's versions, only the default one can be linked against.
            symbol.global &= number(versions, 2 * index, 2, self.port.endian()).unwrap_or(0) & VERSYM_HIDDEN == 0;
            Some(symbol)
        });
        Some(symbols.collect())
    }

    /// The symbol for an entry whose value is an address in `section`, unless it names no function or variable.
    pub(crate) fn convert_symbol(&self, name: &str, entry: &Sym, section: &Section) -> Option<Symbol> {
        let kind = match entry.st_type() {
            _ if is_marker(name) || !section.has(SHF_ALLOC) => return None,
            STT_FUNC | STT_GNU_IFUNC => SymbolKind::Function,
            STT_NOTYPE if section.has(SHF_EXECINSTR) || section.name == ".opd" => SymbolKind::Function,
            STT_NOTYPE | STT_OBJECT => SymbolKind::Object,
            _ => return None,
        };
        let mut symbol = Symbol::new(name.to_owned(), entry.st_value, entry.st_size, kind);
        symbol.global = entry.st_bind() != STB_LOCAL;
        symbol.ifunc = entry.st_type() == STT_GNU_IFUNC;
        match self.ppc_abi() {
            Some(PpcAbi::ElfV1) if section.name == ".opd" => {
                symbol.address = self.word(entry.st_value, 0)?;
                symbol.toc = self.word(entry.st_value, 1);
            }
            Some(PpcAbi::ElfV2) => symbol.local_entry_offset = local_entry_offset(entry.st_other),
            _ => {}
        }
        Some(symbol)
    }
}
