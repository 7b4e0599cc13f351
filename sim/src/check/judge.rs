//! Holds what a case has left behind against what it should have.

use isasim_core::Register;

use super::bench::Bench;
use super::builtin::{Answer, Builtin};
use super::case::Case;
use super::file::Operand;
use super::watch::{Event, Holder, Key, Laid};
use crate::convention::Location;
use crate::{Error, FindingKind, Guest, Type, Value};

/// What a case must give.
#[derive(Default)]
pub(super) struct Expected {
    answer: Option<Answer>,
    /// Those of a reference.
    results: Vec<Value>,
    /// By span. One that is not judged is empty.
    contents: Vec<Vec<u8>>,
}

fn content<'a>(guest: &'a Guest, span: &Laid) -> &'a [u8] {
    guest.machine().memory.slice(span.range.start, span.range.end - span.range.start).unwrap_or_default()
}

impl Expected {
    /// Takes it from a contract's model, when the buffers are as at entry.
    pub fn model(&mut self, builtin: Builtin, case: &Case, spans: &[Laid], guest: &Guest) {
        let [a, b] = [0, 1].map(|index| spans.get(index).map_or(&[][..], |span| content(guest, span)));
        self.contents.resize(1, Vec::new());
        self.answer =
            Some(builtin.answer(a, b, case.numbers.first().map_or(0, |byte| *byte as u8), &mut self.contents[0]));
    }

    /// Takes it from a reference that has just returned.
    pub fn copy(&mut self, results: Vec<Value>, spans: &[Laid], guest: &Guest) {
        self.results = results;
        self.contents =
            spans.iter().map(|span| if span.writable { content(guest, span).into() } else { Vec::new() }).collect();
    }
}

/// How many representable numbers apart two floats of `size` bytes are. All NaNs are alike, and far from any number.
fn ulps(a: u64, b: u64, size: usize) -> u64 {
    let (sign, infinity) = if size == 4 { (1 << 31, 0xff << 23) } else { (1 << 63, 0x7ff << 52) };
    let rank = |bits: u64| if bits & sign == 0 { sign + bits } else { sign - 1 - (bits - sign) };
    match [a, b].map(|bits| bits & !sign > infinity) {
        [true, true] => 0,
        [false, false] => rank(a).abs_diff(rank(b)),
        _ => u64::MAX,
    }
}

impl Bench<'_> {
    fn blame(&mut self, kind: FindingKind, which: usize, holder: Holder, text: String) {
        let (key, moment) =
            (Key { is_note: false, kind, which: which as u64 }, self.seen.last_jump.unwrap_or(self.seen.last));
        self.seen.events.push(Event { key, moment, holder: Some(holder), text });
    }

    /// Judges a case that has returned. `stack` is where the stack pointer was at entry. Only a goroutine that has
    /// stayed on its stack and thread can be asked to have kept its registers.
    pub fn judge(&mut self, stack: u64, is_undisturbed: bool) -> Result<(), Error> {
        let slots = |register: &Register| Holder::Slots(register.slots());
        let off = self.guest().entry_stack().wrapping_sub(stack) as i64;
        if off != 0 {
            let text = format!("it returns with the stack pointer {off:+} from where it belongs");
            self.blame(FindingKind::ClobberedRegister, 0, slots(self.stack_pointer), text);
            return Ok(());
        }
        let regs = &self.site.guest.machine().regs;
        let mut values =
            self.kept.iter().zip(&self.entry_values).map(|(kept, old)| (kept, *old, kept.value(regs))).enumerate();
        if let Some((index, (kept, old, new))) = values.find(|(_, (_, old, new))| old != new && is_undisturbed) {
            let name =
                kept.field.map_or(kept.register.name.clone(), |field| format!("{field} in {}", kept.register.name));
            let text = format!("it must keep {name}, which was {old:#x} and comes back as {new:#x}");
            self.blame(FindingKind::ClobberedRegister, 1 + index, slots(kept.register), text);
        }
        let results = self.guest().results(&self.callee)?;
        if let Some((holder, text)) = self.wrong_content().or_else(|| self.wrong_result(&results, stack)) {
            self.blame(FindingKind::WrongResult, 0, holder, text);
        }
        Ok(())
    }

    /// Why two values differ by more than the contract allows, if they do.
    fn differ(&self, got: Value, wanted: Value) -> Option<String> {
        if got == wanted {
            return None;
        } else if !got.ty().is_float() {
            return Some(format!("{}, and the reference gives {}", self.show(got), self.show(wanted)));
        }
        let allowed = self.kernel.contract.custom().map_or(0, |custom| custom.ulps);
        let apart = ulps(got.bits(), wanted.bits(), got.ty().size(self.guest().port()));
        let distance =
            if apart == u64::MAX { String::new() } else { format!(": {apart} ULPs apart, of {allowed} allowed") };
        (apart > allowed).then(|| format!("{got}, and the reference gives {wanted}{distance}"))
    }

    fn wrong_content(&self) -> Option<(Holder, String)> {
        let port = self.guest().port();
        self.spans.iter().zip(&self.expected.contents).find_map(|(span, wanted)| {
            let got = content(self.guest(), span);
            if wanted.is_empty() || got == wanted {
                return None;
            }
            let (index, text) = match self.kernel.contract.custom().map(|custom| &custom.arguments[span.argument]) {
                Some(&Operand::Buffer { element: Some(ty), .. }) if ty.is_float() => {
                    let value = |bytes| Value::new(ty, port.endian().read(bytes), port);
                    let mut pairs = got.chunks(ty.size(port)).zip(wanted.chunks(ty.size(port))).enumerate();
                    pairs.find_map(|(index, (a, b))| Some((index * a.len(), self.differ(value(a), value(b))?)))?
                }
                _ => {
                    let mut wrong = got.iter().zip(wanted).enumerate().filter(|(_, (got, wanted))| got != wanted);
                    let (index, (got, wanted)) = wrong.next()?;
                    let more = match wrong.count() {
                        0 => String::new(),
                        count => {
                            format!("; {} of its {} bytes are wrong", count + 1, span.range.end - span.range.start)
                        }
                    };
                    (index, format!("{got:#04x}, where {wanted:#04x} is right{more}"))
                }
            };
            Some((
                Holder::Byte(span.range.start + index as u64),
                format!("it leaves arg{}+{index} as {text}", span.argument),
            ))
        })
    }

    /// A value, or a pointer by its argument.
    fn show(&self, value: Value) -> String {
        let is_near = |span: &&Laid| {
            value.bits().wrapping_sub(span.range.start).wrapping_add(256) <= span.range.end - span.range.start + 512
        };
        match (value.ty(), self.spans.iter().find(is_near)) {
            (Type::Pointer, Some(span)) => {
                format!("arg{}{:+}", span.argument, value.bits().wrapping_sub(span.range.start) as i64)
            }
            (Type::Pointer, None) => format!("{:#x}", value.bits()),
            _ => value.to_string(),
        }
    }

    fn wrong_result(&self, results: &[Value], stack: u64) -> Option<(Holder, String)> {
        let (index, text) = match self.expected.answer {
            None => {
                let mut pairs = results.iter().zip(&self.expected.results).enumerate();
                pairs.find_map(|(index, (got, wanted))| Some((index, self.differ(*got, *wanted)?)))?
            }
            Some(answer) => {
                let got = *results.first()?;
                let of_type = |bits| Value::new(got.ty(), bits, self.guest().port());
                let unless = |wanted: Value| (got != wanted).then(|| self.show(wanted));
                let wanted = match answer {
                    Answer::Nothing => None,
                    // A function that only moves or fills need not give its first argument back, but if it gives a
                    // pointer it must be that one.
                    Answer::Pointer(_) if got.ty() != Type::Pointer && self.spans[0].writable => None,
                    Answer::Pointer(offset) => {
                        unless(of_type(offset.map_or(0, |offset| self.spans[0].range.start + offset)))
                    }
                    Answer::Number(number) => unless(of_type(number as u64)),
                    Answer::Sign(sign) => ((got.bits() as i64).cmp(&0) != sign)
                        .then(|| ["a negative number", "0", "a positive number"][(sign as i8 + 1) as usize].into()),
                };
                (0, wanted.map(|wanted| format!("{}, where {wanted} is right", self.show(got)))?)
            }
        };
        let slots = |names: &[&str]| {
            let registers = names.iter().filter_map(|name| self.guest().machine().cpu().register(name));
            Holder::Slots(registers.flat_map(Register::slots).collect())
        };
        let holder = match self.callee.layout.results[index] {
            Location::Integer(name) | Location::Float(name) => slots(&[name]),
            Location::Pair(names) => slots(&names),
            Location::Stack { offset, .. } => Holder::Byte(stack + offset),
        };
        Some((
            holder,
            if results.len() == 1 { format!("it returns {text}") } else { format!("result {index} is {text}") },
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::ulps;

    #[test]
    fn counts_the_floats_between_two() {
        let doubles = |a: f64, b: f64| ulps(a.to_bits(), b.to_bits(), 8);
        assert_eq!(doubles(1.0, 1.0 + 2.0 * f64::EPSILON), 2);
        assert_eq!(doubles(-1.0, (-1.0f64).next_up()), 1);
        assert_eq!((doubles(0.0, -0.0), doubles(f64::MAX, f64::INFINITY)), (1, 1));
        assert_eq!((doubles(f64::NAN, -f64::NAN), doubles(f64::NAN, 1.0)), (0, u64::MAX));
        assert_eq!(ulps(1f32.to_bits().into(), 2f32.to_bits().into(), 4), 1 << 23);
    }
}
