//! Where two traces first part.

use std::collections::VecDeque;

use crate::moves::Moves;
use crate::text::push_effect;
use crate::{Effect, Error, EventKind, Reader, Record};

/// What must agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Which instructions run, and whether they fault.
    Path,
    /// That, and the registers written and the memory accessed, but for addresses that have moved between builds.
    Effects,
    /// The same with no exception.
    Exact,
}

/// What [`compare`] found.
pub struct Comparison {
    /// How many records agree.
    pub agreed: u64,
    pub divergence: Option<Divergence>,
}

/// The first records that disagree.
pub struct Divergence {
    /// The records just before, from the first trace.
    pub context: Vec<Record>,
    /// Each trace's record, unless it has ended.
    pub records: [Option<Record>; 2],
    pub reason: String,
}

/// Reads both traces up to their first difference, and keeps `context` records from before it.
pub fn compare(first: &mut Reader, second: &mut Reader, scope: Scope, context: usize) -> Result<Comparison, Error> {
    let (mut judge, mut before) =
        (Judge { scope, moves: Moves::new([first.header(), second.header()]) }, VecDeque::new());
    let mut agreed = 0;
    loop {
        let records = [first.read()?, second.read()?];
        let reason = match records {
            [None, None] => return Ok(Comparison { agreed, divergence: None }),
            [None, _] => Some("the first trace ends".into()),
            [_, None] => Some("the second trace ends".into()),
            [Some(a), Some(b)] => judge.difference(a, b),
        };
        if let Some(reason) = reason {
            let divergence =
                Divergence { context: before.into(), records: records.map(|record| record.cloned()), reason };
            return Ok(Comparison { agreed, divergence: Some(divergence) });
        }
        before.extend(records[0].cloned());
        if before.len() > context {
            before.pop_front();
        }
        agreed += 1;
    }
}

struct Judge {
    scope: Scope,
    moves: Moves,
}

impl Judge {
    fn difference(&mut self, a: &Record, b: &Record) -> Option<String> {
        let faults = |record: &Record| record.events.iter().any(|event| event.kind == EventKind::Fault);
        if a.site.symbol != b.site.symbol || a.site.symbol.is_none() && a.site.pc != b.site.pc {
            return Some(format!("the paths part, to {} and to {}", a.site.label(), b.site.label()));
        } else if faults(a) != faults(b) {
            return Some(format!("only the {} trace faults", if faults(a) { "first" } else { "second" }));
        } else if self.scope == Scope::Path {
            return None;
        }
        let sites = [&*a.site, &*b.site];
        let (mut left, mut right) = (a.effects.iter(), b.effects.iter());
        loop {
            match [left.next(), right.next()] {
                [None, None] => return None,
                [Some(a), Some(b)] if a == b || self.scope == Scope::Effects && self.moves.explains(sites, [a, b]) => {}
                [a, b] => return Some(format!("{} against {}", show(a), show(b))),
            }
        }
    }
}

fn show(effect: Option<Effect<'_>>) -> String {
    let Some(effect) = effect else { return "nothing".into() };
    let mut text = Vec::new();
    push_effect(&mut text, effect);
    String::from_utf8_lossy(&text).escape_debug().to_string()
}
