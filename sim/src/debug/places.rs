//! Between addresses and the names of places: symbols, source lines and frames.

use std::collections::BTreeMap;
use std::ops::Range;

use isasim_engine::Permissions;
use isasim_loader::{Image, SourceLine, Symbol};

use super::{Debugger, Reading};
use crate::Error;
use crate::unwind::Frame;

/// What is known of an address.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// With the offset into it.
    pub symbol: Option<(Symbol, u64)>,
    pub line: Option<SourceLine>,
}

/// Whether `path` ends with the whole components of `name`.
fn is_called(path: &str, name: &str) -> bool {
    path.strip_suffix(name.trim_start_matches("./")).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

impl Debugger {
    pub fn site(&self, address: u64) -> Site {
        let mut unwinder = self.unwinder.borrow_mut();
        let image = unwinder.image_at(self.process(), address);
        image.map_or_else(Site::default, |image| Site {
            symbol: image.symbolize(address),
            line: image.source_line(address),
        })
    }

    /// The first thing that `find` finds in the program, or else in a library.
    fn in_images<T>(&self, find: impl Fn(&Image) -> Option<T>) -> Option<T> {
        let (process, mut unwinder) = (self.process(), self.unwinder.borrow_mut());
        let regions = process.machine().memory.regions();
        let mut code = regions.filter(|region| region.permissions.contains(Permissions::EXECUTE));
        find(&process.images()[0]).or_else(|| {
            process.images()[0].interpreter()?;
            code.find_map(|region| find(unwinder.image_at(process, region.range.start)?))
        })
    }

    pub fn find_symbol(&self, name: &str) -> Option<Symbol> {
        self.in_images(|image| image.find_symbol(name))
    }

    /// The same, with suggestions for a name that is not there.
    pub fn symbol(&self, name: &str) -> Result<Symbol, Error> {
        let program = &self.process().images()[0];
        let hint =
            if program.interpreter().is_some() { " (a library's symbols are known once `start` has run)" } else { "" };
        let own = || program.symbol(name).map_err(|error| Error::Input(format!("{error}{hint}")));
        self.find_symbol(name).map_or_else(own, Ok)
    }

    /// The bytes of the function that holds `address`, if it is known.
    pub fn function_around(&self, address: u64) -> Option<Range<u64>> {
        let (symbol, _) = self.site(address).symbol?;
        let mut unwinder = self.unwinder.borrow_mut();
        let image = unwinder.image_at(self.process(), address)?;
        let next = || image.symbols().map(|next| next.address).find(|&next| next > symbol.address);
        let end = if symbol.size > 0 {
            symbol.address.saturating_add(symbol.size)
        } else {
            next().unwrap_or(image.span().end)
        };
        Some(symbol.address..end)
    }

    /// In each function, the first instruction of a line, or of the next line of the file that has code.
    fn line_addresses(&self, image: &Image, file: &str, line: u32) -> Option<Vec<u64>> {
        let (mut best, mut found, cpu) = (u32::MAX, BTreeMap::new(), self.cpu());
        for segment in image.segments().filter(|segment| segment.executable) {
            for offset in (0..segment.data.len() as u64).step_by(cpu.isa().alignment as usize) {
                let address = segment.address + offset;
                let is_better = |at: &SourceLine| (line..=best).contains(&at.line) && is_called(&at.file, file);
                let Some(at) = image.source_line(address).filter(is_better) else { continue };
                if at.line < std::mem::replace(&mut best, at.line) {
                    found.clear();
                }
                let symbol = image.symbolize(address).map(|(symbol, _)| symbol);
                let entry = symbol.as_ref().map_or(0, |symbol| symbol.address + symbol.local_entry_offset);
                found.entry(symbol.map(|symbol| symbol.address)).or_insert(address.max(entry));
            }
        }
        (!found.is_empty()).then(|| found.into_values().collect())
    }

    /// The code that a function's name or `FILE:LINE` stands for.
    pub(super) fn find_named_code(&self, text: &str) -> Option<Vec<u64>> {
        if let Some(symbol) = self.find_symbol(text.trim_matches('\'')) {
            return Some(vec![symbol.address + symbol.local_entry_offset]);
        }
        let (file, line) = text.rsplit_once(':').and_then(|(file, line)| Some((file, line.trim().parse().ok()?)))?;
        self.in_images(|image| self.line_addresses(image, file.trim(), line))
    }

    /// The code that a place stands for: a function, `FILE:LINE`, a line of the current file, or an address, which may
    /// have a `*` before it.
    pub fn find_code(&self, text: &str) -> Result<Vec<u64>, Error> {
        if let (Ok(line), Some(here)) = (text.parse::<u32>(), self.site(self.regs().pc).line) {
            return self.find_code(&format!("{}:{line}", here.file));
        }
        if let Some(addresses) = self.find_named_code(text) {
            return Ok(addresses);
        }
        if let Some((file, line)) = text.rsplit_once(':') {
            return Err(Error::Input(format!("no code comes from line {line} or later of a file called {file}")));
        }
        let expression = self.parse(text.strip_prefix('*').unwrap_or(text), Reading::Addresses)?;
        Ok(vec![self.address(&expression)?])
    }

    /// Up to `limit` frames of the thread that is shown, the innermost first. A call's caller is not among them.
    pub fn frames(&self, limit: usize) -> Vec<Frame> {
        let mut frames = self.unwinder.borrow_mut().backtrace(self.process(), self.regs(), limit);
        let outside = frames.iter().skip(1).position(|frame| Some(frame.pc) == self.landing());
        frames.truncate(outside.map_or(usize::MAX, |index| index + 1));
        frames
    }

    /// A frame as `0x9a1c4 in main.mul+0x14 (mul_s390x.s:31)`, safe for a terminal.
    pub fn describe_frame(&self, frame: &Frame) -> String {
        self.unwinder.borrow_mut().describe(self.process(), frame)
    }
}
