//! One build of the function, loaded and ready to be given case after case.

use isasim_core::float::Flags;
use isasim_core::{FloatControl, Port};
use isasim_engine::Permissions;
use isasim_loader::{Image, Symbol};

use super::inputs::Case;
use super::number::{LONGEST, fit, size, spell};
use super::outcome::{Datum, Outcome};
use super::prototype::{Item, Prototype};
use super::watch::{Sightings, Watch};
use crate::call::Callee;
use crate::guest::Halt;
use crate::{Convention, Error, Guest, Settings, Target, Type, Value};

/// The elements of room behind a pointer or slice: enough for an offset and a length, and zeros after them.
const ROOM: usize = 2 * LONGEST as usize + 32;
/// The most elements of a returned slice or string that are compared.
const LONGEST_RESULT: u64 = 1 << 20;
/// What loading a guest again costs, in instructions.
const RELOAD_COST: u64 = 500_000;

/// A target's file, and the function in it.
pub(super) struct Build {
    pub target: Target,
    pub bytes: Vec<u8>,
    pub settings: Settings,
    pub symbol: String,
}

impl Build {
    pub fn load(&self) -> Result<(Guest, Symbol), Error> {
        let about = |error: &dyn std::fmt::Display| Error::Input(format!("{}: {error}", self.target));
        let image = Image::parse(self.bytes.clone()).map_err(|error| about(&error))?;
        let guest = Guest::from_image(image, &self.target, &self.settings)?;
        let function = guest.function(&self.symbol).map_err(|error| about(&error))?;
        Ok((guest, function))
    }
}

/// One call, and what may excuse a difference from another.
pub(super) struct Run {
    pub outcome: Outcome,
    pub invalid_conversion: bool,
    pub bad_division: bool,
}

struct Loaded {
    guest: Guest,
    callee: Callee,
    /// By parameter; zero for a scalar.
    buffers: Vec<u64>,
}

pub(super) struct Subject {
    build: Build,
    pub port: Port,
    pub prototype: Prototype,
    pub is_go: bool,
    /// `None` after a call that may have left the guest unsound.
    loaded: Option<Loaded>,
    watch: Watch,
    /// Whether a call has been seen to return after a panic.
    recovers: bool,
    /// The instructions run so far, with a charge for loading.
    pub work: u64,
}

fn room(item: Item) -> usize {
    size(item.ty()) * if let Item::Array(_, count) = item { count + 32 } else { ROOM }
}

impl Loaded {
    fn new(mut guest: Guest, function: &Symbol, prototype: &Prototype) -> Result<Self, Error> {
        let (port, convention) = (guest.port(), Convention::of(guest.machine().cpu(), guest.image(), function));
        let parts = |items: &[Item]| items.iter().map(|item| item.parts(port)).collect::<Vec<_>>();
        let callee = guest.callee(function, convention, &parts(&prototype.parameters), &parts(&prototype.results))?;
        let buffer = |item: &Item| match item.is_buffer() {
            true => guest.allocate(room(*item) as u64, Permissions::READ_WRITE),
            false => Ok(0),
        };
        let buffers = prototype.parameters.iter().map(buffer).collect::<Result<_, _>>()?;
        Ok(Self { guest, callee, buffers })
    }

    fn enter(&mut self, parameters: &[Item], case: &Case) -> Result<(), Error> {
        let (port, mut scalars) = (self.guest.port(), Vec::new());
        for ((item, values), &address) in parameters.iter().zip(case).zip(&self.buffers) {
            let mut bits = [values.first().copied().unwrap_or(0), values.len() as u64, values.len() as u64];
            if item.is_buffer() {
                bits[0] = address;
                let memory = &mut self.guest.machine_mut().memory;
                let bytes = memory.slice_mut(address, room(*item) as u64).map_err(Error::input)?;
                bytes.fill(0);
                for (element, value) in bytes.chunks_exact_mut(size(item.ty())).zip(values) {
                    port.endian().write(element, *value);
                }
            }
            scalars.extend(item.parts(port).into_iter().zip(bits).map(|(ty, bits)| Value::new(ty, bits, port)));
        }
        self.guest.enter(&self.callee, &scalars).map(drop)
    }

    /// The elements that some bytes hold. A `char` is a byte, whatever its sign.
    fn elements(&self, ty: Type, bytes: &[u8]) -> Vec<u64> {
        let endian = self.guest.port().endian();
        match size(ty) {
            1 => bytes.iter().map(|&byte| byte.into()).collect(),
            size => bytes.chunks_exact(size).map(|element| fit(ty, endian.read(element))).collect(),
        }
    }

    fn data(&self, prototype: &Prototype, case: &Case) -> Result<Vec<Datum>, Error> {
        let (memory, mut results) = (&self.guest.machine().memory, self.guest.results(&self.callee)?.into_iter());
        let buffers = || prototype.parameters.iter().zip(&self.buffers).enumerate().filter(|(_, (_, at))| **at != 0);
        let mut data = Vec::new();
        for item in &prototype.results {
            let (ty, count) = (item.ty(), item.parts(self.guest.port()).len());
            let parts: Vec<_> = results.by_ref().take(count).map(Value::bits).collect();
            let within = |(index, (item, at)): (usize, (&Item, &u64))| {
                let offset = parts[0].checked_sub(*at).filter(|offset| *offset <= room(*item) as u64)?;
                Some(Datum::Within(index, offset / size(item.ty()) as u64))
            };
            data.push(match item {
                Item::Scalar(..) => Datum::Number(ty, parts[0]),
                Item::Slice(_) | Item::String if parts[1] == 0 => Datum::Elements(ty, Vec::new()),
                Item::Slice(_) | Item::String => memory
                    .slice(parts[0], parts[1].min(LONGEST_RESULT) * size(ty) as u64)
                    .map_or(Datum::Elsewhere, |bytes| Datum::Elements(ty, self.elements(ty, bytes))),
                _ if parts[0] == 0 => Datum::Null,
                _ => buffers().find_map(within).unwrap_or(Datum::Elsewhere),
            });
        }
        for (index, (item, &address)) in buffers() {
            let (ty, bytes) = (item.ty(), memory.slice(address, room(*item) as u64).map_err(Error::input)?);
            let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            let now = self.elements(ty, &bytes[..used.next_multiple_of(size(ty)).max(case[index].len() * size(ty))]);
            let (given, mask) = (&case[index], u64::MAX >> (64 - 8 * size(ty)));
            let at = |values: &[u64], index| values.get(index).map_or(0, |value| value & mask);
            // Floats are always listed, so that their distance is known even if one side kept its input.
            let kept = !ty.is_float() && (0..now.len().max(given.len())).all(|n| at(&now, n) == at(given, n));
            data.push(if kept { Datum::Unchanged } else { Datum::Changed(index, ty, now) });
        }
        Ok(data)
    }
}

impl Subject {
    pub fn new(build: Build, guest: Guest, function: &Symbol, prototype: Prototype) -> Result<Self, Error> {
        let (port, watch) = (guest.port(), Watch::new(guest.image()));
        let is_go = guest.image().go_function(function.address).is_some();
        let loaded = Some(Loaded::new(guest, function, &prototype)?);
        Ok(Self { build, port, prototype, is_go, loaded, watch, recovers: false, work: 0 })
    }

    pub fn constants(&self) -> &[u64] {
        &self.watch.constants
    }

    /// A guest that stands at the function's first instruction.
    fn enter(&mut self, case: &Case, limit: u64) -> Result<Loaded, Error> {
        let mut loaded = match self.loaded.take() {
            Some(loaded) => loaded,
            None => {
                let (guest, function) = self.build.load()?;
                self.work += RELOAD_COST;
                Loaded::new(guest, &function, &self.prototype)?
            }
        };
        loaded.guest.settings.max_instructions = limit;
        loaded.enter(&self.prototype.parameters, case).map(|()| loaded)
    }

    /// Whether a call ends within `limit` instructions. Nothing watches it, so it is quick.
    pub fn ends(&mut self, case: &Case, limit: u64) -> Result<bool, Error> {
        let mut guest = self.enter(case, limit)?.guest;
        let start = guest.process.instructions();
        Ok(guest.run_call(None).is_ok() || guest.process.instructions() - start < limit)
    }

    /// Calls the function for at most `limit` instructions. With `unfused`, multiply-adds round their products.
    pub fn run(&mut self, case: &Case, limit: u64, unfused: bool) -> Result<Run, Error> {
        let mut loaded = self.enter(case, limit)?;
        let guest = &mut loaded.guest;
        let control = FloatControl { sticky: Flags::empty(), unfused, ..guest.machine().regs.float_control() };
        guest.machine_mut().regs.set_float_control(control);
        self.watch.sightings = Sightings::default();
        let start = guest.process.instructions();
        let halt = guest.run_call(Some(&mut self.watch));
        let (taken, seen) = (guest.process.instructions() - start, self.watch.sightings);
        let invalid_conversion = guest.machine().regs.float_control().sticky.contains(Flags::INVALID_CONVERT);
        // Nobody reads what it prints.
        drop((guest.process.take_stdout(), guest.process.take_stderr()));
        self.work = self.work.saturating_add(taken);
        let is_sound = halt.is_ok() || !self.is_go && (seen.trapped || taken >= limit);
        let data =
            halt.and_then(|halt| (halt == Halt::Arrived).then(|| loaded.data(&self.prototype, case)).transpose());
        let outcome = match data {
            Ok(Some(data)) => Outcome::Returned(self.normalised(data)),
            Ok(None) => Outcome::Panicked,
            Err(Error::Guest(_)) if taken >= limit => Outcome::Endless,
            Err(Error::Guest(_)) if seen.panicked => Outcome::Panicked,
            Err(Error::Guest(finding)) => Outcome::Faulted(finding),
            Err(error) => return Err(error),
        };
        if seen.panicked {
            self.recovers |= matches!(outcome, Outcome::Returned(_));
            self.watch.panics_are_fatal = !self.recovers && outcome == Outcome::Panicked;
        }
        self.loaded = is_sound.then_some(loaded);
        Ok(Run { outcome, invalid_conversion, bad_division: seen.bad_division && !self.is_go })
    }

    /// C promises only the sign of what its comparing functions return.
    fn normalised(&self, mut data: Vec<Datum>) -> Vec<Datum> {
        if let ("memcmp" | "strcmp" | "strncmp", Some(Datum::Number(_, bits))) = (&*self.build.symbol, data.first_mut())
        {
            *bits = (*bits as i64).signum() as u64;
        }
        data
    }

    /// A case as the arguments of `isasim call` for this build.
    pub fn arguments(&self, case: &Case) -> Vec<String> {
        let one = |(item, values): (&Item, &Vec<u64>)| {
            let ty = item.ty();
            let mut bytes = vec![0; values.len() * size(ty)];
            for (element, value) in bytes.chunks_exact_mut(size(ty)).zip(values) {
                self.port.endian().write(element, *value);
            }
            let buffer = if bytes.is_empty() { "buf:0".into() } else { format!("hex:{}", hex::encode(&bytes)) };
            match item {
                Item::Scalar(..) => vec![format!("{ty}:{}", spell(ty, fit(ty, values[0])))],
                Item::Pointer(_) if bytes.is_empty() => vec!["buf:16".into()],
                Item::Pointer(_) | Item::Array(..) => vec![buffer],
                Item::Slice(_) => vec![format!("slice:{buffer}")],
                Item::String if bytes.iter().all(u8::is_ascii_alphanumeric) => {
                    vec![format!("string:{}", String::from_utf8_lossy(&bytes))]
                }
                Item::String => vec![buffer, values.len().to_string()],
            }
        };
        self.prototype.parameters.iter().zip(case).flat_map(one).collect()
    }
}
