//! DWARF: loading it, source lines, and moving among its entries.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use gimli::{AttributeValue, DwAt, Reader as _, RunTimeEndian, SectionId, UnitOffset};
use isasim_core::Endian;

use crate::Image;

type Reader = gimli::EndianArcSlice<RunTimeEndian>;
type Unit = gimli::Unit<Reader>;

/// How many references are followed in a row, so that a cycle in a damaged file ends.
pub(crate) const LONGEST_CHAIN: usize = 32;

/// A place in the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceLine {
    /// The path as the compiler recorded it.
    pub file: String,
    pub line: u32,
}

impl SourceLine {
    /// The last part of the path.
    pub fn file_name(&self) -> &str {
        self.file.rsplit('/').next().unwrap_or_default()
    }
}

/// The short form, such as `memmove_riscv64.s:31`.
impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file_name(), self.line)
    }
}

pub(crate) struct DebugInfo {
    dwarf: Arc<gimli::Dwarf<Reader>>,
    units: Vec<Unit>,
    lines: OnceLock<Option<Mutex<addr2line::Context<Reader>>>>,
}

impl DebugInfo {
    fn load(image: &Image) -> Option<Self> {
        let endian = if image.port.endian() == Endian::Big { RunTimeEndian::Big } else { RunTimeEndian::Little };
        let contents = |id: SectionId| {
            // Where variables live is never asked, and is slow to inflate.
            if matches!(id, SectionId::DebugLoc | SectionId::DebugLocLists) {
                return None;
            }
            let section = image.section(id.name()).or_else(|| image.section(&id.name().replacen('.', ".z", 1)))?;
            section.contents(&image.bytes, image.port)
        };
        let section = |id| Ok::<_, gimli::Error>(Reader::new(contents(id).unwrap_or_default().into(), endian));
        let mut dwarf = gimli::Dwarf::load(section).ok()?;
        dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);
        let mut headers = dwarf.units();
        let units = std::iter::from_fn(|| headers.next().ok()?).filter_map(|header| dwarf.unit(header).ok()).collect();
        Some(Self { dwarf: Arc::new(dwarf), units, lines: OnceLock::new() })
    }

    fn source_line(&self, address: u64) -> Option<SourceLine> {
        let lines =
            self.lines.get_or_init(|| addr2line::Context::from_arc_dwarf(self.dwarf.clone()).ok().map(Mutex::new));
        let lines = lines.as_ref()?.lock().ok()?;
        let location = lines.find_location(address).ok()??;
        Some(SourceLine { file: location.file?.to_owned(), line: location.line? })
    }

    /// The root entry of each compilation unit.
    pub fn roots(&self) -> impl Iterator<Item = Entry<'_>> {
        self.units.iter().filter_map(|unit| self.entry(unit, unit.header.root_offset()))
    }

    fn entry<'a>(&'a self, unit: &'a Unit, offset: UnitOffset) -> Option<Entry<'a>> {
        Some(Entry { info: self, unit, die: unit.entry(offset).ok()? })
    }
}

/// A debugging information entry, with what it takes to follow its references.
#[derive(Clone)]
pub(crate) struct Entry<'a> {
    info: &'a DebugInfo,
    unit: &'a Unit,
    die: gimli::DebuggingInformationEntry<Reader>,
}

impl<'a> Entry<'a> {
    pub fn tag(&self) -> gimli::DwTag {
        self.die.tag()
    }

    pub fn children(&self) -> Vec<Self> {
        let mut found = Vec::new();
        if let Ok(mut tree) = self.unit.entries_tree(Some(self.die.offset()))
            && let Ok(root) = tree.root()
        {
            let mut children = root.children();
            while let Ok(Some(child)) = children.next() {
                found.push(Self { info: self.info, unit: self.unit, die: child.entry().clone() });
            }
        }
        found
    }

    /// The ranges of the entry's code, as pairs of start and end.
    pub fn ranges(&self) -> impl Iterator<Item = (u64, u64)> {
        let mut ranges = self.info.dwarf.die_ranges(self.unit, &self.die).ok();
        std::iter::from_fn(move || ranges.as_mut()?.next().ok()?).map(|range| (range.begin, range.end))
    }

    /// The entry, then the abstract instance or declaration that it completes, and so on.
    pub fn origins(&self) -> impl Iterator<Item = Self> + use<'a> {
        let origin = |entry: &Self| {
            entry
                .own_reference(gimli::DW_AT_abstract_origin)
                .or_else(|| entry.own_reference(gimli::DW_AT_specification))
        };
        std::iter::successors(Some(self.clone()), origin).take(LONGEST_CHAIN)
    }

    fn own_reference(&self, attribute: DwAt) -> Option<Self> {
        match self.die.attr_value(attribute)? {
            AttributeValue::UnitRef(offset) => self.info.entry(self.unit, offset),
            AttributeValue::DebugInfoRef(offset) => {
                self.info.units.iter().find_map(|unit| self.info.entry(unit, offset.to_unit_offset(&unit.header)?))
            }
            _ => None,
        }
    }

    pub fn type_entry(&self) -> Option<Self> {
        self.origins().find_map(|entry| entry.own_reference(gimli::DW_AT_type))
    }

    pub fn name(&self) -> Option<String> {
        self.origins().find_map(|entry| {
            let name = entry.info.dwarf.attr_string(entry.unit, entry.die.attr_value(gimli::DW_AT_name)?).ok()?;
            Some(name.to_string_lossy().ok()?.into_owned())
        })
    }

    /// A constant or a flag.
    pub fn number(&self, attribute: DwAt) -> Option<u64> {
        self.origins().find_map(|entry| match entry.die.attr(attribute)?.raw_value() {
            AttributeValue::Flag(flag) => Some(flag.into()),
            value => value.udata_value(),
        })
    }
}

impl Image {
    /// The line that the instruction at `address` came from; for inlined code, the innermost.
    pub fn source_line(&self, address: u64) -> Option<SourceLine> {
        let address = self.unbiased(address);
        // Go's table comes first because it needs no inflating.
        self.go_source_line(address).or_else(|| {
            self.data_from(address)?;
            self.debug_info()?.source_line(address)
        })
    }

    /// The address and contents of a section of call frame information: `.eh_frame` or `.debug_frame`. Addresses in
    /// it, and the one given, are the file's own.
    pub fn frame_section(&self, name: &str) -> Option<(u64, Cow<'_, [u8]>)> {
        let section = self.section(name)?;
        Some((section.header.sh_addr, section.contents(&self.bytes, self.port)?))
    }

    pub(crate) fn debug_info(&self) -> Option<&DebugInfo> {
        self.debug_info.get_or_init(|| DebugInfo::load(self)).as_ref()
    }
}
