//! Calling conventions: where each argument and result goes.

use std::ops::Range;
use std::str::FromStr;

use isasim_core::{ArgumentSlots, Cpu, Endian, Port};
use isasim_loader::{Image, PpcAbi, Symbol};

use crate::signature::Parts;
use crate::{Error, Type};

/// How a function takes its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Convention {
    /// The port's System V convention.
    C,
    /// Go's ABIInternal, which is ABI0 on a port with no register arguments.
    Go,
    /// Go's ABI0: everything on the stack.
    Go0,
}

impl FromStr for Convention {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.to_ascii_lowercase().as_str() {
            "c" => Ok(Self::C),
            "go" => Ok(Self::Go),
            "go0" => Ok(Self::Go0),
            _ => Err(Error::Input(format!("unknown ABI {text:?}; the ABIs are c go go0"))),
        }
    }
}

impl Convention {
    /// Its name for `--abi`.
    pub fn name(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Go => "go",
            Self::Go0 => "go0",
        }
    }

    /// The registers that a function must leave as it found them, beside the stack pointer.
    pub(crate) fn preserved(self, cpu: Cpu) -> Vec<&'static str> {
        let abi = cpu.abi();
        match self {
            Self::C => [abi.c.preserved, &[abi.thread_pointer]].concat(),
            // There the wrapper that calls ABI0 code sets `g` and the zero register again.
            Self::Go0 if cpu.port() == Port::Amd64 => abi.go.preserved.to_vec(),
            Self::Go | Self::Go0 => [abi.go.preserved, abi.go.zeroed, &[abi.go.g]].concat(),
        }
    }

    /// The convention of a function, by what its file says.
    pub(crate) fn of(cpu: Cpu, image: &Image, function: &Symbol) -> Self {
        let (Some(version), Some(go)) = (image.go_version(), image.go_function(function.address)) else {
            return Self::C;
        };
        let has_registers = cpu.abi().go.registers_since.is_some_and(|minor| version.minor >= minor)
            && !image.go_build_setting("GOEXPERIMENT").is_some_and(|list| list.contains("noregabi"));
        // A stripped binary does not mark ABI0. Only the runtime and its close kin have assembly that is anything else.
        let is_stripped = !image.find_symbol("runtime.goexit").is_some_and(|goexit| goexit.abi0);
        let is_internal = match (go.name.strip_prefix("internal/bytealg."), cpu.port()) {
            (Some(kernel), Port::Amd64) => kernel == "Compare",
            (Some(kernel), Port::S390x) => kernel == "Compare" || kernel.starts_with("IndexByte"),
            (Some(_), _) => true,
            (None, _) => go.name.starts_with("runtime."),
        };
        if function.abi0 || !has_registers || is_stripped && go.assembly && !is_internal { Self::Go0 } else { Self::Go }
    }
}

/// Where one scalar goes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Location {
    Integer(&'static str),
    Float(&'static str),
    /// Two registers, the one for the half that comes first in memory first.
    Pair([&'static str; 2]),
    /// `size` bytes at this offset from the stack pointer at entry.
    Stack {
        offset: u64,
        size: usize,
    },
}

/// The locations of a call's scalars, in order.
pub(crate) struct Layout {
    pub arguments: Vec<Location>,
    pub results: Vec<Location>,
    /// The bytes from the stack pointer at entry up that are set aside for the call.
    pub frame_size: u64,
    /// Those of them that the function may write.
    pub owned: Range<u64>,
}

impl Layout {
    pub fn new(
        convention: Convention,
        cpu: Cpu,
        image: &Image,
        arguments: &[Parts],
        results: &[Parts],
    ) -> Result<Self, Error> {
        match convention {
            Convention::C => c(cpu, image, &arguments.concat(), &results.concat()),
            Convention::Go | Convention::Go0 => Ok(go(cpu, convention == Convention::Go, arguments, results)),
        }
    }
}

/// Go's rule: a value goes wholly in registers if enough are left, and else wholly on the stack.
fn go(cpu: Cpu, uses_registers: bool, arguments: &[Parts], results: &[Parts]) -> Layout {
    let (abi, port, mut used, mut spill) = (cpu.abi().go, cpu.port(), 0u64, 0);
    let word = port.word_size();
    let mut assign = |values: &[Parts]| {
        let (mut integers, mut floats) =
            if uses_registers { (abi.integer_args, abi.float_args) } else { (&[][..], &[][..]) };
        let mut locations = Vec::new();
        for parts in values {
            let is_float = parts.iter().any(|part| part.is_float());
            match if is_float { &mut floats } else { &mut integers }.split_off(..parts.len()) {
                Some(names) => {
                    locations.extend(
                        names.iter().map(|name| if is_float { Location::Float(name) } else { Location::Integer(name) }),
                    );
                    spill += 8 * names.len() as u64;
                }
                None => locations.extend(parts.iter().map(|part| {
                    let size = part.size(port);
                    used = used.next_multiple_of(size.min(word) as u64) + size as u64;
                    Location::Stack { offset: abi.stack_args + used - size as u64, size }
                })),
            }
        }
        used = used.next_multiple_of(word as u64);
        locations
    };
    let (arguments, results) = (assign(arguments), assign(results));
    let frame_size = abi.stack_args + used + spill;
    // Where there is a link register, the caller keeps its own return address at the stack pointer.
    let first = if cpu.abi().link.is_some() { word as u64 } else { 0 };
    Layout { arguments, results, frame_size, owned: first..frame_size }
}

fn c(cpu: Cpu, image: &Image, arguments: &[Type], results: &[Type]) -> Result<Layout, Error> {
    use ArgumentSlots::*;
    let (abi, port) = (cpu.abi().c, cpu.port());
    let word = port.word_size();
    // ELFv1's frame header has two more words.
    let start = abi.stack_args + if image.ppc_abi() == Some(PpcAbi::ElfV1) { 16 } else { 0 };
    let (mut integers, mut floats, mut spilled) = (0usize, 0, 0);
    let mut locations = Vec::new();
    for (position, ty) in arguments.iter().enumerate() {
        let words = ty.size(port).div_ceil(word);
        integers = integers.next_multiple_of(words);
        let float = match abi.slots {
            _ if !ty.is_float() => None,
            ByPosition => abi.float_args.get(position),
            Words if floats != position => None,
            _ => abi.float_args.get(floats),
        };
        let takes_integers = match abi.slots {
            Separate => !ty.is_float(),
            FloatsSpillToIntegers => float.is_none(),
            ByPosition | Shadowed | Words => true,
        };
        locations.push(match (float, abi.integer_args.get(integers..integers + words).filter(|_| takes_integers)) {
            (Some(name), _) => Location::Float(name),
            (None, Some(&[name])) => Location::Integer(name),
            (None, Some(&[first, second])) => Location::Pair([first, second]),
            _ => {
                let slot = if matches!(abi.slots, Shadowed | Words) { integers } else { spilled };
                spilled += words;
                // An integer is widened to its slot. A single stands at the slot's low-order end, but for MIPS.
                let size = if ty.is_float() { ty.size(port) } else { words * word };
                let padding =
                    if port.endian() == Endian::Big && abi.slots != ByPosition { words * word - size } else { 0 };
                Location::Stack { offset: start + (slot * word + padding) as u64, size }
            }
        });
        floats += usize::from(float.is_some());
        integers += if takes_integers { words } else { 0 };
    }
    let results = match (results, abi.integer_results) {
        ([], _) => Vec::new(),
        ([ty], _) if ty.is_float() => vec![Location::Float(abi.float_result)],
        ([ty], &[first, second, ..]) if ty.size(port) > word => vec![Location::Pair([first, second])],
        ([_], [name, ..]) => vec![Location::Integer(name)],
        _ => return Err(Error::input("a C function has at most one result")),
    };
    // Some ABIs give the arguments in registers a home in memory too.
    let slots = match abi.slots {
        Shadowed if spilled == 0 && image.ppc_abi() == Some(PpcAbi::ElfV2) => 0,
        Shadowed | Words => integers.max(abi.integer_args.len()),
        _ => spilled,
    };
    let back_chain = if image.ppc_abi().is_some() { 8 } else { 0 };
    let owned = back_chain..start + (slots * word) as u64;
    Ok(Layout { arguments: locations, results, frame_size: start + 8 * (2 * arguments.len() as u64 + 8), owned })
}
