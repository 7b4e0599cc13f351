//! The text, symbol and source line of each instruction that a trace meets, worked out once.

use std::sync::Arc;

use isasim_core::Insn;
use isasim_linux::Process;
use isasim_loader::Image;
use isasim_traces::Site;
use rustc_hash::FxHashMap;

/// All are forgotten when there are this many, which bounds their memory.
const MAX_KNOWN: usize = 1 << 18;
/// The size of the direct-mapped table that spares most look-ups.
const RECENT: usize = 1 << 15;

pub(super) struct Known {
    pub site: Arc<Site>,
    /// Whether it lies in one of the functions to record.
    pub chosen: bool,
    insn: Insn,
}

pub(super) struct Sites {
    known: Vec<Known>,
    by_address: FxHashMap<u64, usize>,
    recent: Vec<u32>,
    current: usize,
    libraries: Vec<Image>,
    names: Vec<String>,
    /// The addresses of the functions of those names.
    chosen: Vec<u64>,
}

impl Sites {
    pub fn new(process: &Process, names: &[String]) -> Self {
        let (known, by_address, libraries, chosen) = Default::default();
        let mut sites =
            Self { known, by_address, recent: vec![0; RECENT], current: 0, libraries, names: names.into(), chosen };
        process.images().iter().for_each(|image| sites.choose_in(image));
        sites
    }

    fn choose_in(&mut self, image: &Image) {
        self.chosen.extend(self.names.iter().filter_map(|name| Some(image.find_symbol(name)?.address)));
    }

    /// Makes `insn` the current one, if it is known.
    #[inline]
    pub fn select(&mut self, insn: &Insn) -> bool {
        let holds = |index: usize| self.known.get(index).is_some_and(|known| known.insn == *insn);
        let recent = &mut self.recent[(insn.pc ^ insn.pc >> 15) as usize % RECENT];
        if !holds(*recent as usize) {
            let Some(&index) = self.by_address.get(&insn.pc).filter(|&&index| holds(index)) else { return false };
            *recent = index as u32;
        }
        self.current = *recent as usize;
        true
    }

    #[inline]
    pub fn current(&self) -> &Known {
        &self.known[self.current]
    }

    /// Makes `insn` known, and the current one.
    pub fn learn(&mut self, process: &Process, insn: &Insn) {
        let (pc, holds) = (insn.pc, |image: &&Image| image.span().contains(&insn.pc));
        if process.images().iter().chain(&self.libraries).find(holds).is_none()
            && let Some(library) = process.library_at(pc)
        {
            self.choose_in(&library);
            self.libraries.push(library);
        }
        let image = process.images().iter().chain(&self.libraries).find(holds);
        let symbol = image.and_then(|image| image.symbolize(pc));
        let chosen =
            self.names.is_empty() || symbol.as_ref().is_some_and(|(symbol, _)| self.chosen.contains(&symbol.address));
        let site = Site {
            pc,
            bytes: insn.bytes().into(),
            text: process.machine().cpu().text(insn),
            symbol: symbol.map(|(symbol, offset)| (symbol.name, offset)),
            line: image.and_then(|image| image.source_line(pc)).map(|line| (line.file_name().into(), line.line)),
        };
        if self.known.len() >= MAX_KNOWN {
            self.known.clear();
            self.by_address.clear();
        }
        self.current = self.known.len();
        self.by_address.insert(pc, self.current);
        self.known.push(Known { site: Arc::new(site), chosen, insn: *insn });
    }
}
