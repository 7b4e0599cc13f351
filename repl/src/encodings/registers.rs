//! Holds the registers that a line of Go assembly names against those of its encoding.

use std::collections::BTreeMap;

use isasim_core::{Cpu, Family};

use super::source::Line;
use crate::decode::Decoded;

/// How a family's registers are spelled, beyond what its register descriptions say.
struct Spelling {
    /// The letters before the number in each of Go's banks of registers, with the bank and offset that it is part of.
    banks: &'static [(&'static str, &'static str, u32)],
    /// The same for disassembly, with the letters of Go's bank.
    listed: &'static [(&'static str, &'static str)],
    /// Registers with other names, in either syntax, in upper case.
    names: &'static [(&'static str, &'static str)],
    /// What the assembler may use unasked: its temporaries, and the zero register.
    scratch: &'static [&'static str],
    /// What `name(SB)` may be addressed from.
    globals: &'static [&'static str],
}

#[rustfmt::skip]
fn spelling(family: Family) -> Spelling {
    match family {
        Family::Mips => Spelling {
            banks: &[("R", "R", 0), ("F", "F", 0), ("W", "W", 0)],
            listed: &[], names: &[("RSB", "R28")], scratch: &["R0", "R23"], globals: &["R28"],
        },
        Family::Riscv => Spelling {
            banks: &[("X", "X", 0), ("F", "F", 0), ("V", "V", 0)],
            listed: &[], names: &[("CTXT", "X26"), ("TMP", "X31"), ("LR", "X1")], scratch: &["X0", "X31"], globals: &["X4"],
        },
        Family::Loong => Spelling {
            banks: &[("R", "R", 0), ("F", "F", 0), ("V", "V", 0), ("X", "X", 0), ("FCC", "FCC", 0)],
            listed: &[], names: &[], scratch: &["R0", "R30", "FCC0"], globals: &["R2"],
        },
        Family::Ppc => Spelling {
            banks: &[("R", "R", 0), ("VS", "VS", 0), ("F", "VS", 0), ("V", "VS", 32)],
            listed: &[], names: &[], scratch: &["R0", "R31"], globals: &["R2", "R13"],
        },
        Family::S390x => Spelling {
            banks: &[("R", "R", 0), ("V", "V", 0), ("F", "V", 0), ("AR", "AR", 0)],
            listed: &[], names: &[("LR", "R14")], scratch: &["R0", "R10", "R11"], globals: &["AR0", "AR1"],
        },
        Family::Arm64 => Spelling {
            banks: &[("R", "R", 0), ("V", "V", 0), ("F", "V", 0)],
            listed: &[("b", "V"), ("h", "V"), ("s", "V"), ("w", "R")],
            names: &[("RSP", "R32"), ("WSP", "R32"), ("ZR", "R31"), ("WZR", "R31"), ("LR", "R30"), ("R18_PLATFORM", "R18")],
            scratch: &["R31", "R27"], globals: &[],
        },
        Family::Amd64 => Spelling {
            banks: &[("R", "R", 0), ("X", "X", 0), ("Y", "Y", 0), ("Z", "Z", 0), ("K", "K", 0), ("M", "M", 0), ("F", "F", 0)],
            listed: &[("xmm", "X"), ("ymm", "Y"), ("zmm", "Z"), ("k", "K"), ("mm", "M"), ("st", "F")],
            names: &[], scratch: &["F0", "K0"], globals: &[],
        },
    }
}

/// A register, the same under all its names.
pub type Key = (&'static str, u32);

/// The number of an amd64 general register, by any name of any part of it.
fn amd64_general(name: &str) -> Option<u32> {
    let name = name.strip_prefix(['E', 'R']).unwrap_or(name);
    let parts = |[first, second]: [&str; 2]| {
        let rest = name.strip_prefix(first)?;
        let matches = if second == "X" {
            ["X", "L", "H"].contains(&rest)
        } else {
            ["", "B", "L"].contains(&rest.strip_prefix(second)?)
        };
        Some(matches)
    };
    let legacy = [["A", "X"], ["C", "X"], ["D", "X"], ["B", "X"], ["S", "P"], ["B", "P"], ["S", "I"], ["D", "I"]];
    legacy.into_iter().position(|pair| parts(pair) == Some(true)).map(|number| number as u32)
}

pub struct Registers {
    cpu: Cpu,
    spelling: Spelling,
}

fn numbered(name: &str) -> Option<(&str, u32)> {
    let (letters, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    Some((letters, digits.parse().ok().filter(|number| *number < 64)?))
}

/// The names in some operands, each with what follows it. `$` and `%` stay on a name.
fn names(operands: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_part = |c: char| c.is_alphanumeric() || "_$%·".contains(c);
    let mut rest = operands;
    std::iter::from_fn(move || {
        let (before, from) = rest.split_at(rest.find(is_part)?);
        let name;
        (name, rest) = from.split_at(from.find(|c| !is_part(c)).unwrap_or(from.len()));
        // An arrangement such as the `B8` of `V1.B8` is no name.
        Some((if before.ends_with('.') { "" } else { name }, rest))
    })
}

fn operands(instruction: &str) -> String {
    instruction.split_once(' ').map_or("", |(_, operands)| operands).replace("%st(", "%st")
}

impl Registers {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, spelling: spelling(cpu.port().family()) }
    }

    fn of_go_name(&self, name: &str) -> Option<Key> {
        if self.cpu.port().family() == Family::Amd64 {
            let numbered = name.strip_suffix(['B', 'W', 'D', 'L']).and_then(numbered).filter(|(bank, _)| *bank == "R");
            if let Some(number) = numbered.map(|(_, number)| number).or_else(|| amd64_general(name)) {
                return Some(("R", number));
            }
        }
        let name = self.spelling.names.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, name)| name);
        let (letters, number) = numbered(name)?;
        self.spelling.banks.iter().find(|bank| bank.0 == letters).map(|&(_, bank, offset)| (bank, number + offset))
    }

    fn described(&self, name: &str) -> Option<Key> {
        self.of_go_name(self.cpu.register(name)?.go_name.as_ref()?)
    }

    fn in_source(&self, name: &str) -> Option<Key> {
        // RISC-V's assembler alone also takes the ABI's names.
        let is_alias = name == "g" || self.cpu.port().family() == Family::Riscv && name.starts_with(char::is_uppercase);
        self.of_go_name(name).or_else(|| self.described(&name.to_ascii_lowercase()).filter(|_| is_alias))
    }

    fn in_listing(&self, name: &str) -> Option<Key> {
        let bare = name.trim_start_matches(['$', '%']);
        let is_number = name.starts_with(|c: char| c.is_ascii_digit());
        if is_number || self.cpu.port().family() == Family::Amd64 && name.starts_with('$') {
            return None;
        }
        let listed = || {
            let (letters, number) = numbered(bare)?;
            let (_, bank) = self.spelling.listed.iter().find(|(listed, _)| *listed == letters)?;
            self.of_go_name(&format!("{bank}{number}"))
        };
        let by_name = || numbered(bare).is_none() || self.cpu.port().family() == Family::Amd64;
        listed()
            .or_else(|| self.described(bare))
            .or_else(|| self.of_go_name(&bare.to_ascii_uppercase()).filter(|_| by_name()))
    }

    /// The registers that some instructions name.
    pub fn named(&self, encoding: &[Decoded]) -> BTreeMap<Key, String> {
        let listings: Vec<_> = encoding.iter().filter_map(|decoded| decoded.text.as_deref()).map(operands).collect();
        let all = listings.iter().flat_map(|listing| names(listing));
        all.filter_map(|(name, _)| Some((self.in_listing(name)?, name.to_owned()))).collect()
    }

    /// What is wrong with the registers of a line's instructions, if anything.
    pub fn check(&self, line: &Line, encoding: &[Decoded]) -> Option<String> {
        let (source, abi, family) = (operands(&line.instruction), self.cpu.abi(), self.cpu.port().family());
        if source.is_empty() && family == Family::Amd64 {
            // A listing spells out the fixed operands of string instructions.
            return None;
        }
        let printed = line.printed.as_deref().map(operands).unwrap_or_default();
        let (mut wanted, mut allowed) = (BTreeMap::new(), Vec::new());
        allowed.extend(self.spelling.scratch.iter().filter_map(|name| self.of_go_name(name)));
        for (name, after) in names(&source) {
            let is_symbol = after.starts_with(['+', '-', '<', '('])
                && after.split(',').next().is_some_and(|rest| rest.contains("(SB)"));
            match name {
                "SB" => allowed.extend(self.spelling.globals.iter().filter_map(|name| self.of_go_name(name))),
                "SP" | "FP" => allowed.extend(self.described(abi.stack_pointer)),
                _ if is_symbol => {}
                // MIPS lists a coprocessor's register as it does a general one.
                _ if let (Some(("FCR" | "M", number)), Family::Mips) = (numbered(name), family) => {
                    allowed.push(("R", number));
                }
                _ => wanted.extend(self.in_source(name).map(|key| (key, name))),
            }
        }
        allowed.extend(names(&printed).filter_map(|(name, _)| self.in_source(name)));

        let named = self.named(encoding);
        let effects = || encoding.iter().filter_map(Decoded::operands);
        let keys = |names: &[&str]| names.iter().filter_map(|name| self.in_listing(name)).collect::<Vec<_>>();
        let written: Vec<_> = effects().flat_map(|effect| keys(&effect.writes)).collect();
        let touched: Vec<_> = effects().flat_map(|effect| keys(&effect.reads)).chain(written.clone()).collect();
        let jumps = effects().any(|effect| effect.writes.contains(&"pc"));
        if jumps || source.is_empty() {
            // A call or return has its link register, and may pop the frame.
            allowed.extend(abi.link.iter().chain([&abi.stack_pointer]).filter_map(|name| self.described(name)));
        }

        let zero = self.spelling.scratch.first().and_then(|name| self.of_go_name(name));
        let is_missing = |key: &Key| !named.contains_key(key) && !touched.contains(key) && Some(*key) != zero;
        let missing: Vec<_> = wanted.iter().filter(|(key, _)| is_missing(key)).map(|(_, name)| *name).collect();
        let is_extra = |key: &Key| !wanted.contains_key(key) && !allowed.contains(key);
        let extra: Vec<_> = named.iter().filter(|(key, _)| is_extra(key)).map(|(_, name)| name.as_str()).collect();
        match (missing.join(", "), extra.join(", ")) {
            (missing, extra) if missing.is_empty() && extra.is_empty() => {}
            (missing, extra) if extra.is_empty() => {
                return Some(format!("the line names {missing}, and the encoding does not"));
            }
            (missing, extra) if missing.is_empty() => {
                return Some(format!("the encoding names {extra}, and the line does not"));
            }
            (missing, extra) => return Some(format!("the line names {missing}, but the encoding names {extra}")),
        }

        // Data flows from left to right, so an instruction that writes one of the line's registers writes the last.
        // Compare-and-swap alone returns its result in the first.
        let is_plain = !jumps && effects().all(|effect| effect.complete) && !line.instruction.starts_with("CAS");
        let last = source.rsplit(',').next()?.trim().split('.').next()?;
        let destination = self.in_source(last).filter(|_| is_plain)?;
        // A register is written under the name of the widest that it is part of.
        let slot = |(bank, number): Key| self.cpu.register(&format!("{bank}{number}"))?.slots().first().copied();
        let is_written =
            |key: Key| written.iter().any(|&other| other == key || slot(key).is_some() && slot(other) == slot(key));
        let (_, other) = wanted.iter().find(|(key, _)| is_written(**key) && !allowed.contains(key))?;
        (!is_written(destination)).then(|| format!("the line's result goes to {last}, but the encoding writes {other}"))
    }
}
