//! Makes a report of a fault: who is to blame, which junk it takes, and how to get there in the REPL.

use std::ops::Range;

use super::bench::{Bench, LONGEST_REVIEW};
use super::binding::Role;
use super::case::Case;
use super::custom::name_point;
use super::trial::Smallest;
use super::watch::{Event, Holder, bytes};
use super::{Fault, Instruction};
use crate::signature::Signature;
use crate::{Convention, Error, FindingKind, Recipe, Type, Value};

impl Bench<'_> {
    /// A case's arguments as `call` reads them.
    pub fn spell(&self, case: &Case) -> Vec<String> {
        let (binding, port) = (&self.kernel.bindings[0], self.guest().port());
        // For each buffer, the argument that makes it.
        let (mut words, mut makers) = (Vec::new(), vec![None; case.buffers.len()]);
        for role in &binding.roles {
            let length = |span: usize| (case.spans[span].len / binding.grains[span].unit).to_string();
            let Some(index) = role.span() else {
                words.push(match *role {
                    Role::Number(index) => {
                        let value = Value::new(binding.number_types[index], case.numbers[index], port);
                        match value.ty() {
                            Type::F32 => format!("f32:{:?}", f32::from_bits(value.bits() as u32)),
                            Type::F64 => format!("f64:{:?}", f64::from_bits(value.bits())),
                            ty => format!("{ty}:{value}"),
                        }
                    }
                    _ => length(0),
                });
                continue;
            };
            let (span, buffer) = (case.spans[index], &case.buffers[case.spans[index].buffer]);
            let pointer = match makers[span.buffer].replace(words.len()) {
                Some(maker) => format!("arg{maker}+{}", span.offset),
                None => Recipe { skip: span.offset, ..buffer.clone() }.to_string(),
            };
            match role {
                Role::Slice(_) if span.offset + span.len == buffer.len && binding.grains[index].unit == 1 => {
                    words.push(format!("slice:{pointer}"))
                }
                Role::Slice(_) => words.extend([pointer, length(index), length(index)]),
                Role::String(_) => words.extend([pointer, length(index)]),
                _ => words.push(pointer),
            }
        }
        words
    }

    /// A case in words.
    fn summarize(&self, case: &Case) -> String {
        let binding = &self.kernel.bindings[0];
        let mut parts = vec![match self.kernel.contract.custom() {
            Some(contract) => name_point(contract, &case.variables),
            None => format!("length {}", case.length),
        }];
        for (argument, role) in binding.roles.iter().enumerate() {
            let Some(span) = role.span().map(|index| &case.spans[index]) else {
                let is_drawn = matches!(role, Role::Number(_)) && case.variables.is_empty();
                parts.extend(is_drawn.then(|| format!("arg{argument} = {}", self.spell_number(case, *role))));
                continue;
            };
            let (start, room) = (case.start(span), case.buffers[span.buffer].room());
            let size = if span.len == case.length { String::new() } else { format!(" of {}", bytes(span.len)) };
            let edge = match room - start - span.len {
                0 => " (at a page's end)",
                _ if start == 0 => " (at a page's start)",
                _ => "",
            };
            parts.push(format!("arg{argument}{size} at alignment {}{edge}", start % 16));
        }
        if let [first, second] = case.spans[..]
            && first.buffer == second.buffer
        {
            parts.push(format!("arg0 = arg1{:+}", first.offset as i64 - second.offset as i64));
        }
        parts.retain(|part| !part.is_empty());
        parts.join(", ")
    }

    fn spell_number(&self, case: &Case, role: Role) -> String {
        let Role::Number(index) = role else { return String::new() };
        Value::new(self.kernel.bindings[0].number_types[index], case.numbers[index], self.guest().port()).to_string()
    }

    /// Runs a case again, and gives the event that is like `like`, if there is one.
    fn repeat(
        &mut self,
        case: &Case,
        like: &Event,
        junk: Range<usize>,
        holder: Option<&Holder>,
    ) -> Result<Option<Event>, Error> {
        self.attempt(case, junk, holder, like.moment.step <= LONGEST_REVIEW || holder.is_some())?;
        Ok(self.seen.events.iter().find(|event| event.key == like.key).cloned())
    }

    /// As little of the junk as still shows a fault.
    fn needed_junk(&mut self, case: &Case, event: &Event) -> Result<Range<usize>, Error> {
        let mut junk = 0..self.junk.len();
        if self.repeat(case, event, 0..0, None)?.is_some() {
            return Ok(0..0);
        }
        'halving: while junk.len() > 1 {
            let middle = junk.start.midpoint(junk.end);
            for half in [junk.start..middle, middle..junk.end] {
                if self.repeat(case, event, half.clone(), None)?.is_some() {
                    junk = half;
                    continue 'halving;
                }
            }
            break;
        }
        Ok(junk)
    }

    pub fn explain(&mut self, Smallest { case, mut event, count, .. }: Smallest) -> Result<Fault, Error> {
        let mut junk = self.needed_junk(&case, &event)?;
        let holder = event.holder.clone();
        match self.repeat(&case, &event, junk.clone(), holder.as_ref())? {
            Some(again) => {
                event = Event { moment: self.seen.blamed.unwrap_or(again.moment), ..again };
                if holder.is_some() && self.seen.blamed.is_none() {
                    event.text += "; no instruction has written that";
                }
            }
            // It depends on what earlier cases have left behind.
            None => junk = 0..0,
        }

        let (guest, function) = (self.guest(), &self.callee.function);
        let mut start = vec!["start".to_owned()];
        if self.kernel.convention != Convention::of(guest.machine().cpu(), guest.image(), function) {
            start.push(format!("--abi {}", self.kernel.convention.name()));
        }
        if Signature::of(guest.image(), function).results.is_none() {
            let types: Vec<_> = self.callee.results.iter().map(Type::to_string).collect();
            start.push(format!("--ret {}", if types.is_empty() { "void".into() } else { types.join(",") }));
        }
        let arguments = self.spell(&case);
        let mut commands = vec![[start, vec![self.kernel.symbol.clone()], arguments.clone()].concat().join(" ")];
        match self.junk[junk] {
            [] => {}
            [junk] => {
                let name = &junk.register.name;
                if event.key.kind != FindingKind::ClobberedRegister {
                    let place = if junk.is_partial() { "the bits above the argument in " } else { "" };
                    event.text += &format!("; it relies on {place}{name}, where the ABI allows anything");
                }
                commands.extend(junk.command());
            }
            _ => event.text += "; it relies on what several registers hold at entry, where the ABI allows anything",
        }
        Ok(Fault {
            kind: event.key.kind,
            message: event.text,
            cpu: self.guest().machine().cpu().spec().into(),
            instruction: Instruction::at(self.guest(), event.moment.pc),
            step: event.moment.step,
            length: case.length,
            case: self.summarize(&case),
            arguments,
            commands,
            cases: count,
        })
    }
}
