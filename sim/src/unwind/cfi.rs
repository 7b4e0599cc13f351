//! DWARF's call frame information, in `.eh_frame` and `.debug_frame`.

use std::ops::Range;

use gimli::{
    BaseAddresses, CallFrameInstruction, CfaRule, CieOrFde, DebugFrame, EhFrame, EndianArcSlice, FrameDescriptionEntry,
    RegisterRule, RunTimeEndian, UnwindContext, UnwindSection, Vendor,
};
use isasim_core::{Endian, Family};
use isasim_loader::Image;

use super::Program;
use super::rule::{Place, Rule};

type Reader = EndianArcSlice<RunTimeEndian>;

/// Both tables of an image. Addresses are the file's own.
pub(super) struct FrameTables {
    exceptions: Option<Table<EhFrame<Reader>>>,
    debug: Option<Table<DebugFrame<Reader>>>,
}

impl FrameTables {
    pub fn read(image: &Image) -> Self {
        let port = image.port();
        let endian = if port.endian() == Endian::Big { RunTimeEndian::Big } else { RunTimeEndian::Little };
        let vendor = if port.family() == Family::Arm64 { Vendor::AArch64 } else { Vendor::Default };
        let exceptions = image.frame_section(".eh_frame").map(|(address, bytes)| {
            let mut section = EhFrame::from(Reader::new(bytes.into(), endian));
            section.set_address_size(port.word_size() as u8);
            section.set_vendor(vendor);
            Table::index(section, BaseAddresses::default().set_eh_frame(address))
        });
        let debug = image.frame_section(".debug_frame").map(|(_, bytes)| {
            let mut section = DebugFrame::from(Reader::new(bytes.into(), endian));
            section.set_address_size(port.word_size() as u8);
            section.set_vendor(vendor);
            Table::index(section, BaseAddresses::default())
        });
        Self { exceptions, debug }
    }

    pub fn rule(&self, program: Program<'_>, address: u64) -> Option<Rule> {
        let for_exceptions = self.exceptions.as_ref().and_then(|table| table.rule(program, address));
        for_exceptions.or_else(|| self.debug.as_ref()?.rule(program, address))
    }
}

struct Table<S> {
    section: S,
    bases: BaseAddresses,
    /// By start address.
    functions: Vec<(Range<u64>, FrameDescriptionEntry<Reader>)>,
}

impl<S: UnwindSection<Reader>> Table<S> {
    fn index(section: S, bases: BaseAddresses) -> Self {
        let mut functions = Vec::new();
        let mut entries = section.entries(&bases);
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(partial) = entry
                && let Ok(entry) = partial.parse(S::cie_from_offset)
            {
                functions.push((entry.initial_address()..entry.end_address(), entry));
            }
        }
        functions.sort_by_key(|(range, _)| range.start);
        Self { section, bases, functions }
    }

    /// `None` also where the frame's base takes an expression to find.
    fn rule(&self, program: Program<'_>, address: u64) -> Option<Rule> {
        let below = self.functions.partition_point(|(range, _)| range.start <= address);
        let (_, entry) = self.functions[..below].last().filter(|(range, _)| range.contains(&address))?;
        let mut context = UnwindContext::new();
        let row = entry.unwind_info_for_address(&self.section, &self.bases, &mut context, address).ok()?;
        let registers = program.machine.cpu().registers();
        let numbered = |number: gimli::Register| registers.iter().find(|register| register.dwarf == Some(number.0));
        let place = |rule: &RegisterRule<usize>| match *rule {
            RegisterRule::SameValue => None,
            RegisterRule::Offset(offset) => Some(Place::Memory(offset)),
            RegisterRule::ValOffset(offset) => Some(Place::Address(offset)),
            RegisterRule::Register(other) => Some(numbered(other).map_or(Place::Lost, Place::Register)),
            _ => Some(Place::Lost),
        };
        let place_of = |number| row.register(number).as_ref().and_then(place);
        let CfaRule::RegisterAndOffset { register, offset } = *row.cfa() else { return None };
        let column = entry.cie().return_address_register();
        let unsaved = match numbered(column) {
            Some(register) if program.link().is_some_and(|link| link.name != register.name) => {
                Place::Register(register)
            }
            _ => Place::Link,
        };
        let unmoved = Place::Address((program.pushed_by_call() as i64).wrapping_sub(self.base_at_entry(entry)));
        let others = row.registers().filter(|(number, _)| *number != column);
        Some(Rule {
            base: (numbered(register)?, offset),
            return_address: place_of(column).unwrap_or(unsaved),
            stack_pointer: place_of(gimli::Register(program.stack_pointer().dwarf?)).unwrap_or(unmoved),
            saved: others.filter_map(|(number, rule)| Some((numbered(*number)?, place(rule)?))).collect(),
        })
    }

    /// How far above the stack pointer the frame's base lies when a function is entered.
    fn base_at_entry(&self, entry: &FrameDescriptionEntry<Reader>) -> i64 {
        let mut instructions = entry.cie().instructions(&self.section, &self.bases);
        let offset = std::iter::from_fn(|| instructions.next().ok()?).find_map(|instruction| match instruction {
            CallFrameInstruction::DefCfa { offset, .. } => Some(offset as i64),
            _ => None,
        });
        offset.unwrap_or(0)
    }
}
