//! Picks the forms to fuzz, and makes random instructions of them.

use isasim_core::{Cpu, Insn, Support};

use crate::{Draw, Error, Profile};

/// Whether `name` matches a pattern in which `*` stands for any text.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        None => pattern.eq_ignore_ascii_case(name),
        Some((head, tail)) => {
            name.get(..head.len()).is_some_and(|start| start.eq_ignore_ascii_case(head))
                && (head.len()..=name.len()).any(|at| name.get(at..).is_some_and(|rest| matches(tail, rest)))
        }
    }
}

/// The forms that a run is about.
pub(crate) struct Selection {
    /// Those that the port implements.
    pub implemented: Vec<usize>,
    /// Those of them that the CPU has.
    pub runnable: Vec<usize>,
}

impl Selection {
    /// `only` is a comma list of patterns for names or extensions. One that matches nothing is tried as a part.
    pub fn new(cpu: Cpu, only: Option<&str>) -> Result<Self, Error> {
        let decoder = cpu.isa().decoder;
        let fullest = Cpu::new(cpu.isa(), cpu.port(), "max").map_or(cpu.features(), |max| max.features());
        let mut implemented: Vec<_> = (0..decoder.form_count()).collect();
        implemented.retain(|&index| {
            let form = decoder.form(index);
            form.support == Support::Implemented && (fullest | cpu.features()).contains(form.needs)
        });
        let has = |form: &usize| cpu.supports(decoder.form(*form).needs);
        if let Some(only) = only {
            let matching = |pattern: &str| -> Vec<usize> {
                let named = |form: &usize| {
                    let name = decoder.form_name(*form);
                    [&name, name.split(' ').next().unwrap_or_default(), decoder.form(*form).extension]
                        .iter()
                        .any(|name| matches(pattern, name))
                };
                implemented.iter().copied().filter(named).collect()
            };
            let mut chosen = Vec::new();
            for pattern in only.split(',').map(str::trim) {
                let found = Some(matching(pattern)).filter(|found| !found.is_empty());
                let found = found.unwrap_or_else(|| matching(&format!("*{pattern}*")));
                if !found.iter().any(has) {
                    return Err(Error::NoMatch { cpu: format!("{cpu:?}"), pattern: pattern.into() });
                }
                chosen.extend(found);
            }
            implemented.retain(|form| chosen.contains(form));
        }
        Ok(Self { runnable: implemented.iter().copied().filter(has).collect(), implemented })
    }
}

/// A random instruction of a form, at `pc`.
pub(crate) fn instruction(draw: &mut Draw<'_>, profile: &Profile, form: usize, pc: u64) -> Option<Insn> {
    let cpu = draw.cpu;
    (0..16).find_map(|_| {
        let drawn = cpu.decode(pc, &cpu.isa().decoder.generate(cpu, form, draw.rng)?).ok()?;
        match (profile.encoding)(draw, &drawn)? {
            bytes if bytes == drawn.bytes() => Some(drawn),
            bytes => cpu.decode(pc, &bytes).ok(),
        }
    })
}
