//! The commands for breakpoints and watchpoints.

use isasim_sim::debug::{Expression, Point, Reading, Trigger};

use super::screen::clean;
use super::session::{Failure, Outcome, Session};
use super::show::counted;
use crate::output::table;

impl Session {
    /// Parts a place from the condition after it.
    fn conditional<'a>(&self, text: &'a str) -> Result<(&'a str, Option<Expression>), Failure> {
        let lower = format!(" {} ", text.to_ascii_lowercase().replace('\t', " "));
        let Some(at) = lower.find(" if ").or_else(|| lower.find(" if(")) else { return Ok((text, None)) };
        Ok((text[..at].trim(), Some(self.debugger.parse(&text[at + 2..], Reading::Values)?)))
    }

    /// Reads `WHAT[, LENGTH]`.
    pub fn trigger(&self, text: &str) -> Result<Trigger, Failure> {
        let (expression, rest) = self.debugger.parse_start(text, Reading::Addresses)?;
        let length = Some(rest.trim_start_matches([',', '@']).trim()).filter(|length| !length.is_empty());
        Ok(self.debugger.trigger(&expression, length.map(|length| self.count(length, 1)).transpose()?)?)
    }

    fn describe_point(&self, point: &Point) -> [String; 2] {
        let (kind, place) = match &point.trigger {
            Trigger::Code(addresses) => {
                let line = self.debugger.site(addresses[0]).line.map(|line| format!(", {line}")).unwrap_or_default();
                let more = if addresses.len() > 1 {
                    format!(", and {}", counted(addresses.len() as u64 - 1, "more place"))
                } else {
                    String::new()
                };
                ("breakpoint", format!("at {}{line}{more}", self.address(addresses[0])))
            }
            Trigger::Memory(watch) => {
                let deeds = [(watch.reads, "reads"), (watch.writes, "writes")];
                let deeds: Vec<_> = deeds.into_iter().filter_map(|(wanted, name)| wanted.then_some(name)).collect();
                let size = counted(watch.range.end - watch.range.start, "byte");
                ("watchpoint", format!("on {} of {size} at {}", deeds.join(" and "), self.address(watch.range.start)))
            }
            Trigger::Register(_, register) => ("watchpoint", format!("on writes of {}", register.name)),
        };
        let condition = point.condition.as_ref().map(|condition| format!(" if {}", condition.text()));
        [kind.into(), place + &condition.unwrap_or_default()]
    }

    fn add_point(&mut self, point: Point) -> Outcome {
        let [kind, place] = self.describe_point(&point);
        let number = self.debugger.add_point(point);
        self.screen.say(clean(format!("{kind} {number} {place}")))
    }

    pub fn break_at(&mut self, text: &str, is_temporary: bool) -> Outcome {
        let (place, condition) = self.conditional(text)?;
        let place = if place.is_empty() { "pc" } else { place };
        let addresses = self.debugger.find_code(place)?;
        let machine = self.debugger.process().machine();
        let is_data =
            machine.memory.region_at(addresses[0]).is_some() && machine.memory.code(addresses[0], 1).is_empty();
        if is_data || !addresses[0].is_multiple_of(self.debugger.cpu().isa().alignment) {
            return Err(format!("no instruction starts at {}", self.address(addresses[0])).into());
        }
        self.add_point(Point { condition, is_temporary, ..Point::new(Trigger::Code(addresses), place) })
    }

    pub fn watch(&mut self, text: &str, reads: bool, writes: bool) -> Outcome {
        let (what, condition) = self.conditional(text)?;
        let mut trigger = self.trigger(what)?;
        match &mut trigger {
            Trigger::Memory(watch) => (watch.reads, watch.writes) = (reads, writes),
            _ if reads => {
                return Err(format!("only memory can be watched for reads; for what it points to, give *{what}").into());
            }
            _ => {}
        }
        self.add_point(Point { condition, ..Point::new(trigger, what) })
    }

    /// The numbers in a list, or else all.
    fn numbers(&self, text: &str) -> Result<Vec<u32>, Failure> {
        let known = |word: &str| word.parse().ok().filter(|number| self.debugger.points.contains_key(number));
        let unknown =
            |word| format!("there is no breakpoint or watchpoint {word}; `info breakpoints` lists them").into();
        if text.is_empty() {
            return Ok(self.debugger.points.keys().copied().collect());
        }
        text.split_whitespace().map(|word| known(word).ok_or_else(|| unknown(word))).collect()
    }

    pub fn delete(&mut self, text: &str) -> Outcome {
        let numbers = self.numbers(text)?;
        self.debugger.points.retain(|number, _| !numbers.contains(number));
        Ok(())
    }

    pub fn enable(&mut self, text: &str, is_enabled: bool) -> Outcome {
        for number in self.numbers(text)? {
            self.debugger.points.entry(number).and_modify(|point| point.is_enabled = is_enabled);
        }
        Ok(())
    }

    pub fn condition(&mut self, text: &str) -> Outcome {
        let (number, condition) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        if number.is_empty() {
            return Err("give the number of a breakpoint or watchpoint".into());
        }
        let condition = (!condition.is_empty()).then(|| self.debugger.parse(condition, Reading::Values)).transpose()?;
        let number = self.numbers(number)?[0];
        self.debugger.points.entry(number).and_modify(|point| point.condition = condition);
        Ok(())
    }

    pub fn list_points(&mut self, _: &str) -> Outcome {
        let row = |(number, point): (&u32, &Point)| {
            let [kind, place] = self.describe_point(point);
            let state = if !point.is_enabled {
                "off"
            } else if point.is_temporary {
                "once"
            } else {
                "on"
            };
            vec![number.to_string(), kind, state.into(), counted(point.hits, "hit"), place]
        };
        let rows: Vec<_> = self.debugger.points.iter().map(row).collect();
        self.screen.say(if rows.is_empty() {
            "there are no breakpoints or watchpoints".into()
        } else {
            clean(table(&rows).trim_end())
        })
    }
}
