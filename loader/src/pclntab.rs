//! Go's own table of functions and lines (1.18 and later), which stripping leaves in place.

use std::collections::HashMap;

use isasim_core::{Endian, Family};

use crate::bytes::{number, string, tail, uleb128};
use crate::symbols::ABI0_SUFFIX;
use crate::{Image, SourceLine, Symbol, SymbolKind};

const MAGIC_GO_1_18: u64 = 0xffff_fff0;
const MAGIC_GO_1_20: u64 = 0xffff_fff1;

// Offsets in the runtime's `_func`.
const NAME: u64 = 4;
const ARGS: u64 = 8;
const PCSP: u64 = 16;
const PCFILE: u64 = 20;
const PCLN: u64 = 24;
const CU_OFFSET: u64 = 32;

// The bits of its `flag`.
const TOP_FRAME: u64 = 1;
const SP_WRITE: u64 = 2;
const ASSEMBLY: u64 = 4;

/// What Go's runtime knows about a function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GoFunction {
    /// The name, never with `.abi0`.
    pub name: String,
    pub address: u64,
    pub size: u64,
    /// Whether it is written in assembly.
    pub assembly: bool,
    /// The bytes of arguments, results and spill space in the caller's frame; `None` if its `TEXT` line does not say.
    pub argument_size: Option<u64>,
    /// Whether it is the outermost frame of its stack.
    pub top_frame: bool,
    /// Whether it sets the stack pointer in a way that the table of frame sizes cannot follow.
    pub switches_stack: bool,
}

/// Where the parts of the table lie in the file.
pub(crate) struct Pclntab {
    /// The address that function entries count from.
    text: u64,
    /// The unit of steps in the program counter.
    quantum: u64,
    count: u64,
    /// The offset in a `_func` of its last four bytes: `funcID`, `flag`, padding and `nfuncdata`.
    trailer: u64,
    names: u64,
    units: u64,
    files: u64,
    values: u64,
    functions: u64,
}

impl Pclntab {
    fn locate(image: &Image) -> Option<Self> {
        let section = image.section(".gopclntab").or_else(|| image.section(".data.rel.ro.gopclntab"))?;
        let (data, endian, size) = (section.data(&image.bytes)?, image.port.endian(), image.word_size());
        let trailer = match number(data, 0, 4, endian)? {
            MAGIC_GO_1_18 => 36,
            MAGIC_GO_1_20 => 40,
            _ => return None,
        };
        let word = |index: u64| number(data, 8 + index * size, size, endian);
        let part = |index| word(index).filter(|&at| at <= data.len() as u64).map(|at| section.header.sh_offset + at);
        // Go 1.26 moved the start of the text from this header to the module data.
        const MODULEDATA_TEXT: u64 = 22;
        let text = [
            image.section(".go.module").and_then(|module| image.word(module.header.sh_addr, MODULEDATA_TEXT)),
            word(2),
            image.section(".text").map(|text| text.header.sh_addr),
        ];
        Some(Self {
            text: text.into_iter().flatten().find(|&address| address != 0 && address < 1 << 63)?,
            quantum: number(data, 6, 1, endian).filter(|&quantum| quantum > 0)?,
            count: word(0).filter(|&count| count < data.len() as u64 / trailer)?,
            trailer,
            names: part(3)?,
            units: part(4)?,
            files: part(5)?,
            values: part(6)?,
            functions: part(7)?,
        })
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    table: &'a Pclntab,
    bytes: &'a [u8],
    endian: Endian,
}

struct Function {
    entry: u64,
    end: u64,
    /// The file offset of its `_func`.
    record: u64,
}

impl<'a> Reader<'a> {
    fn u32(self, offset: u64) -> Option<u64> {
        number(self.bytes, offset, 4, self.endian)
    }

    fn function(self, index: u64) -> Option<Function> {
        let row = self.table.functions + 8 * index;
        Some(Function {
            entry: self.table.text + self.u32(row)?,
            end: self.table.text + self.u32(row + 8)?,
            record: self.table.functions + self.u32(row + 4)?,
        })
    }

    fn function_at(self, address: u64) -> Option<Function> {
        let (mut low, mut high) = (0, self.table.count);
        while low < high {
            let middle = low.midpoint(high);
            match self.function(middle)? {
                function if address < function.entry => high = middle,
                function if address >= function.end => low = middle + 1,
                function => return Some(function),
            }
        }
        None
    }

    fn name(self, function: &Function) -> Option<&'a str> {
        string(self.bytes, self.table.names + self.u32(function.record + NAME)?)
    }

    fn has_flag(self, function: &Function, flag: u64) -> bool {
        number(self.bytes, function.record + self.table.trailer + 1, 1, self.endian)
            .is_some_and(|flags| flags & flag != 0)
    }

    /// The assembler attaches `FUNCDATA_ArgInfo` to a package's ABI0 functions, and to no others.
    fn is_abi0_assembly(self, function: &Function) -> bool {
        const FUNCDATA_ARG_INFO: u64 = 5;
        let count = number(self.bytes, function.record + self.table.trailer + 3, 1, self.endian);
        self.has_flag(function, ASSEMBLY) && count > Some(FUNCDATA_ARG_INFO)
    }

    /// The value at `address` in one of a function's tables: pairs of a zigzag change and the distance that it lasts.
    fn value(self, function: &Function, field: u64, address: u64) -> Option<u32> {
        let offset = self.u32(function.record + field).filter(|&offset| offset != 0)?;
        let mut steps = tail(self.bytes, self.table.values + offset)?;
        let (mut value, mut pc) = (u32::MAX, function.entry);
        while pc <= address {
            let change = uleb128(&mut steps).filter(|&change| change != 0 || pc == function.entry)? as u32;
            value = value.wrapping_add(change >> 1 ^ (change & 1).wrapping_neg());
            pc = pc.checked_add(uleb128(&mut steps)?.checked_mul(self.table.quantum)?)?;
        }
        Some(value)
    }

    fn file(self, function: &Function, address: u64) -> Option<&'a str> {
        let index = self.u32(function.record + CU_OFFSET)? + u64::from(self.value(function, PCFILE, address)?);
        string(self.bytes, self.table.files + self.u32(self.table.units + 4 * index)?)
    }
}

impl Image {
    /// The Go function that holds `address`.
    pub fn go_function(&self, address: u64) -> Option<GoFunction> {
        let reader = self.go_reader()?;
        let function = reader.function_at(self.unbiased(address))?;
        Some(GoFunction {
            name: reader.name(&function)?.to_owned(),
            address: self.biased(function.entry),
            size: function.end - function.entry,
            assembly: reader.has_flag(&function, ASSEMBLY),
            argument_size: reader.u32(function.record + ARGS).filter(|&size| size < 1 << 31),
            top_frame: reader.has_flag(&function, TOP_FRAME),
            switches_stack: reader.has_flag(&function, SP_WRITE),
        })
    }

    /// How far a Go function has lowered the stack pointer when it is about to run the instruction at `address`.
    pub fn go_frame_size(&self, address: u64) -> Option<u64> {
        let (reader, address) = (self.go_reader()?, self.unbiased(address));
        reader.value(&reader.function_at(address)?, PCSP, address).filter(|&size| size < 1 << 31).map(u64::from)
    }

    pub(crate) fn go_source_line(&self, address: u64) -> Option<SourceLine> {
        let reader = self.go_reader()?;
        let function = reader.function_at(address)?;
        let line = reader.value(&function, PCLN, address)?;
        Some(SourceLine { file: reader.file(&function, address)?.to_owned(), line })
    }

    /// The functions, named as the symbol table would have named them.
    pub(crate) fn go_symbols(&self) -> Vec<Symbol> {
        let Some(reader) = self.go_reader() else { return Vec::new() };
        let functions: Vec<_> = (0..reader.table.count)
            .map_while(|index| reader.function(index).filter(|function| function.entry <= function.end))
            .filter_map(|function| Some((reader.name(&function)?, function)))
            .collect();
        // A function and its ABI wrapper share a name here. The wrapper is the ABI0 one unless the function is.
        let is_wrapper = |function: &Function| reader.file(function, function.entry) == Some("<autogenerated>");
        let mut namesakes: HashMap<&str, (usize, bool)> = HashMap::new();
        for (name, function) in &functions {
            let (count, has_abi0) = namesakes.entry(name).or_default();
            *count += 1;
            *has_abi0 |= reader.is_abi0_assembly(function);
        }
        let symbol = |(name, function): &(&str, Function)| {
            let abi0 = reader.is_abi0_assembly(function) || namesakes[name] == (2, false) && is_wrapper(function);
            let suffix = if abi0 && self.port.family() != Family::Mips { ABI0_SUFFIX } else { "" };
            Symbol::new(format!("{name}{suffix}"), function.entry, function.end - function.entry, SymbolKind::Function)
        };
        functions.iter().map(symbol).collect()
    }

    fn go_reader(&self) -> Option<Reader<'_>> {
        let table = self.pclntab.get_or_init(|| Pclntab::locate(self)).as_ref()?;
        Some(Reader { table, bytes: &self.bytes, endian: self.port.endian() })
    }
}
