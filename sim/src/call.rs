//! Calling one function of a guest.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use isasim_core::{Insn, Port, Register, Regs};
use isasim_engine::{Observer, PAGE_SIZE, Permissions, Step};
use isasim_loader::{PpcAbi, Symbol};

use crate::convention::{Layout, Location};
use crate::frame::{self, set};
use crate::guest::Halt;
use crate::signature::{Parts, Signature};
use crate::strict::Strict;
use crate::{Argument, Convention, Error, Finding, FindingKind, Guest, Type, Value};

/// A function to call, and with what.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    pub symbol: String,
    pub arguments: Vec<Argument>,
    /// Unless it is given, the file says.
    pub convention: Option<Convention>,
    /// Unless they are given, they come from DWARF or a known kernel's signature, or else are one word.
    pub results: Option<Vec<Type>>,
}

impl Call {
    pub fn new(symbol: impl Into<String>, arguments: impl IntoIterator<Item = Argument>) -> Self {
        Self { symbol: symbol.into(), arguments: arguments.into_iter().collect(), convention: None, results: None }
    }
}

/// What a call that returned left behind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Returned {
    /// A Go slice is three of them, and a Go string two.
    pub results: Vec<Value>,
    /// The bytes of each new buffer, by the number of its argument.
    pub buffers: BTreeMap<usize, Vec<u8>>,
    /// The address of each of them.
    pub addresses: BTreeMap<usize, u64>,
    pub instructions: u64,
    /// What the guest has written to standard output and standard error since the last call.
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// What it did that works here and may fail on hardware; see [`Settings::strict`](crate::Settings::strict).
    pub findings: Vec<Finding>,
}

/// Pauses only right after a finding, while the stack still gives its backtrace.
struct UntilFinding(Strict);

impl Observer for UntilFinding {
    fn before(&mut self, insn: &Insn, regs: &Regs) -> ControlFlow<()> {
        while self.0.before(insn, regs).is_break() {}
        ControlFlow::Continue(())
    }

    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        self.0.after(step)
    }

    fn is_alert(&self) -> bool {
        self.0.is_alert()
    }
}

/// One scalar of an argument, before it meets its parameter.
#[derive(Clone, Copy)]
enum Scalar {
    Integer(i128, Option<Type>),
    Float(f64, Option<Type>),
}

impl Scalar {
    /// Its own type wins over its parameter's.
    fn value(self, parameter: Option<Type>, port: Port) -> Result<Value, String> {
        let (ty, bits) = match self {
            Self::Integer(value, own) => match own.or(parameter).unwrap_or(Type::word(port)) {
                ty if ty.is_float() => return Self::Float(value as f64, Some(ty)).value(None, port),
                // Both readings of the bits are allowed, so that -1 and 0xff are bytes.
                ty if (-1 << (8 * ty.size(port) - 1)..1 << (8 * ty.size(port))).contains(&value) => (ty, value as u64),
                ty => return Err(format!("{value} does not fit in {ty}")),
            },
            Self::Float(value, own) => match own.or(parameter).unwrap_or(Type::F64) {
                Type::F32 => (Type::F32, (value as f32).to_bits().into()),
                Type::F64 => (Type::F64, value.to_bits()),
                ty => return Err(format!("the function takes {ty} where it is given {value}")),
            },
        };
        Ok(Value::new(ty, bits, port))
    }
}

/// The buffers of a call, by the number of their argument.
pub(crate) type Buffers = BTreeMap<usize, Range<u64>>;

/// A function, with the places of its arguments and results. It can be entered any number of times.
pub(crate) struct Callee {
    /// For an IFUNC, the address is what its resolver chose.
    pub function: Symbol,
    pub convention: Convention,
    pub layout: Layout,
    pub results: Vec<Type>,
}

/// A call that stands at its first instruction.
pub(crate) struct Prepared {
    pub callee: Callee,
    pub buffers: Buffers,
    /// The process's instruction count at entry.
    pub start: u64,
}

pub(crate) fn spell(values: &[Parts]) -> String {
    let one = |parts: &Parts| match parts[..] {
        [ty] => ty.to_string(),
        [_, _] => "string".into(),
        _ => "slice".into(),
    };
    format!("({})", values.iter().map(one).collect::<Vec<_>>().join(", "))
}

impl Guest {
    /// Calls a function. What it does to the guest's own variables stays for later calls.
    pub fn call(&mut self, call: &Call) -> Result<Returned, Error> {
        let prepared = self.prepare(call)?;
        let findings =
            if self.settings.strict { self.run_strictly(&prepared) } else { self.run_call(None).map(|_| Vec::new()) };
        let returned = findings.and_then(|findings| Ok(Returned { findings, ..self.collect(&prepared)? }));
        self.release(&prepared.buffers)?;
        returned
    }

    /// Runs a call to its return, and gives the findings of the strict checks. They may explain a fault, so its message
    /// gets them too.
    fn run_strictly(&mut self, prepared: &Prepared) -> Result<Vec<Finding>, Error> {
        let (mut strict, mut findings) =
            (UntilFinding(Strict::new(&self.process, &self.settings.suppress)), Vec::new());
        strict.0.screen(&mut self.process);
        loop {
            let halt = self.continue_call(Some(&mut strict), prepared.start);
            if matches!(halt, Ok(Halt::Arrived)) {
                strict.0.end_call(&self.result_registers(&prepared.callee));
            }
            findings.extend(strict.0.take_findings(&self.process));
            match halt {
                Ok(Halt::Paused) => {}
                Ok(Halt::Arrived) => return Ok(findings),
                Err(Error::Guest(mut fault)) => {
                    let earlier = findings.iter().filter(|finding| finding.kind != fault.kind);
                    fault.message.extend(earlier.map(|finding| format!("\nbefore that: {finding}")));
                    return Err(Error::Guest(fault));
                }
                Err(error) => return Err(error),
            }
        }
    }

    pub(crate) fn result_registers(&self, callee: &Callee) -> Vec<&'static Register> {
        let names = callee.layout.results.iter().flat_map(|location| match location {
            Location::Integer(name) | Location::Float(name) => std::slice::from_ref(name),
            Location::Pair(names) => names,
            Location::Stack { .. } => &[],
        });
        names.filter_map(|name| frame::register(self.machine(), name)).collect()
    }

    /// Finds a symbol, which must be code.
    pub(crate) fn function(&self, symbol: &str) -> Result<Symbol, Error> {
        let function = self.image().symbol(symbol).map_err(Error::input)?;
        if self.machine().memory.code(function.address, 1).is_empty() {
            return Err(Error::Input(format!("{} is not a function", function.name)));
        }
        Ok(function)
    }

    /// Makes a call's buffers, and sets the registers and stack for its first instruction.
    pub(crate) fn prepare(&mut self, call: &Call) -> Result<Prepared, Error> {
        let mut buffers = Buffers::new();
        match self.prepare_with(call, &mut buffers) {
            Ok(callee) => Ok(Prepared { callee, buffers, start: self.process.instructions() }),
            Err(error) => self.release(&buffers).and(Err(error)),
        }
    }

    fn prepare_with(&mut self, call: &Call, buffers: &mut Buffers) -> Result<Callee, Error> {
        let function = self.function(&call.symbol)?;
        let (cpu, signature) = (self.machine().cpu(), Signature::of(self.image(), &function));
        let convention = call.convention.unwrap_or_else(|| Convention::of(cpu, self.image(), &function));
        let given: Vec<_> = call
            .arguments
            .iter()
            .enumerate()
            .map(|(index, argument)| {
                let pointee =
                    signature.pointees.get(index).filter(|_| signature.pointees.len() == call.arguments.len());
                let element_size = pointee.copied().flatten().map_or(1, |pointee| pointee.size.max(1));
                self.scalars(index, argument, element_size, buffers)
            })
            .collect::<Result<_, _>>()?;
        let arguments = self.match_parameters(&function, &given, signature.parameters)?;
        let results = match &call.results {
            Some(types) => types.iter().map(|ty| vec![*ty]).collect(),
            None => signature.results.unwrap_or_else(|| vec![vec![Type::word(self.port())]]),
        };
        let parameters: Vec<Parts> =
            arguments.iter().map(|parts| parts.iter().map(|value| value.ty()).collect()).collect();
        let callee = self.callee(&function, convention, &parameters, &results)?;
        self.enter(&callee, &arguments.concat())?;
        Ok(callee)
    }

    /// What a call that has returned left behind.
    pub(crate) fn collect(&mut self, Prepared { callee, buffers, start }: &Prepared) -> Result<Returned, Error> {
        let content = |buffer: &Range<u64>| {
            self.machine().memory.slice(buffer.start, buffer.end - buffer.start).unwrap_or_default().to_vec()
        };
        Ok(Returned {
            results: self.results(callee)?,
            buffers: buffers.iter().map(|(&index, buffer)| (index, content(buffer))).collect(),
            addresses: buffers.iter().map(|(&index, buffer)| (index, buffer.start)).collect(),
            instructions: self.process.instructions() - start,
            stdout: self.process.take_stdout(),
            stderr: self.process.take_stderr(),
            findings: Vec::new(),
        })
    }

    /// Unmaps the pages of a call's buffers.
    pub(crate) fn release(&mut self, buffers: &Buffers) -> Result<(), Error> {
        buffers.values().try_for_each(|buffer| {
            // An empty buffer may stand at the very end of its page.
            let is_beyond = self.machine().memory.region_at(buffer.start).is_none();
            let page = (buffer.start - u64::from(is_beyond)) / PAGE_SIZE * PAGE_SIZE;
            self.machine_mut().memory.unmap(page, (buffer.end - page).max(1)).map_err(Error::input)
        })
    }

    /// Makes the buffer of argument number `index` if it has one, and gives its scalars. A slice's length counts
    /// elements.
    fn scalars(
        &mut self,
        index: usize,
        argument: &Argument,
        element_size: u64,
        buffers: &mut Buffers,
    ) -> Result<Vec<Scalar>, Error> {
        let (bytes, lengths) = match argument {
            Argument::Integer(value, ty) => return Ok(vec![Scalar::Integer(*value, *ty)]),
            Argument::Float(value, ty) => return Ok(vec![Scalar::Float(*value, *ty)]),
            Argument::Slice(pointer) => (self.pointee(index, pointer, buffers)?, 2),
            Argument::String(_) => (self.pointee(index, argument, buffers)?, 1),
            Argument::Buffer(_) | Argument::Placed { .. } | Argument::Made(_) | Argument::Within { .. } => {
                (self.pointee(index, argument, buffers)?, 0)
            }
        };
        let length = bytes.end.saturating_sub(bytes.start) / element_size;
        let mut scalars = vec![Scalar::Integer(length.into(), None); 1 + lengths];
        scalars[0] = Scalar::Integer(bytes.start.into(), Some(Type::Pointer));
        Ok(scalars)
    }

    /// The bytes from where an argument points to the end of its buffer.
    fn pointee(&mut self, index: usize, argument: &Argument, buffers: &mut Buffers) -> Result<Range<u64>, Error> {
        match argument {
            Argument::Buffer(bytes) | Argument::String(bytes) | Argument::Placed { bytes, .. } => {
                let address = self.allocate(bytes.len() as u64, Permissions::READ_WRITE)?;
                self.machine_mut().memory.write(address, bytes).map_err(Error::input)?;
                buffers.insert(index, address..address + bytes.len() as u64);
                let offset = if let Argument::Placed { offset, .. } = argument { *offset as u64 } else { 0 };
                Ok(address.wrapping_add(offset)..buffers[&index].end)
            }
            Argument::Made(recipe) => {
                let pages = self.allocate(recipe.room(), Permissions::READ_WRITE)?;
                recipe.lay(self.machine_mut().memory.slice_mut(pages, recipe.room()).map_err(Error::input)?);
                let start = pages + recipe.at;
                buffers.insert(index, start..start + recipe.len);
                Ok(start + recipe.skip..start + recipe.len)
            }
            Argument::Within { argument, offset } => match buffers.get(argument) {
                Some(buffer) => Ok(buffer.start.wrapping_add_signed(*offset)..buffer.end),
                None => Err(Error::Input(format!("arg{argument} is not an earlier argument that makes a buffer"))),
            },
            _ => Err(Error::Input(format!("argument {index} is a slice of something that is no buffer"))),
        }
    }

    /// Gives the scalars their types, and groups them as the parameters are, if those are known.
    fn match_parameters(
        &self,
        function: &Symbol,
        given: &[Vec<Scalar>],
        parameters: Option<Vec<Parts>>,
    ) -> Result<Vec<Vec<Value>>, Error> {
        let (scalars, name) = (given.concat(), &function.name);
        let shape: Vec<Vec<Option<Type>>> = match parameters {
            Some(known) if known.concat().len() != scalars.len() => {
                return Err(Error::Input(format!(
                    "{name} takes {}, which the {} arguments given do not make",
                    spell(&known),
                    given.len()
                )));
            }
            Some(known) => known.into_iter().map(|parts| parts.into_iter().map(Some).collect()).collect(),
            None => given.iter().map(|scalars| vec![None; scalars.len()]).collect(),
        };
        let mut scalars = scalars.into_iter();
        let typed = |parts: Vec<_>| {
            parts.into_iter().zip(&mut scalars).map(|(ty, scalar)| scalar.value(ty, self.port())).collect()
        };
        shape
            .into_iter()
            .map(typed)
            .collect::<Result<_, String>>()
            .map_err(|why| Error::Input(format!("{name}: {why}")))
    }

    /// Asks an IFUNC's resolver for the function to call.
    fn resolve(&mut self, function: &Symbol) -> Result<Symbol, Error> {
        let capabilities = Value::new(Type::Pointer, self.process.hardware_capabilities(), self.port());
        let mut resolved = function.clone();
        resolved.ifunc = false;
        let resolver = self.callee(&resolved, Convention::C, &[vec![Type::Pointer]], &[vec![Type::Pointer]])?;
        resolved.address = self.invoke(&resolver, &[capabilities])?[0].bits();
        if self.image().ppc_abi() == Some(PpcAbi::ElfV1) {
            resolved.address = frame::read(self.machine(), resolved.address, 8).map_err(Error::input)?;
        }
        Ok(resolved)
    }

    /// Lays out a function's parameters and results. An IFUNC's resolver is run.
    pub(crate) fn callee(
        &mut self,
        function: &Symbol,
        convention: Convention,
        parameters: &[Parts],
        results: &[Parts],
    ) -> Result<Callee, Error> {
        let function = if function.ifunc { self.resolve(function)? } else { function.clone() };
        let layout = Layout::new(convention, self.machine().cpu(), self.image(), parameters, results)?;
        Ok(Callee { function, convention, layout, results: results.concat() })
    }

    /// Sets the registers and stack for the function's first instruction, and gives the stack pointer.
    pub(crate) fn enter(&mut self, callee: &Callee, scalars: &[Value]) -> Result<u64, Error> {
        let (function, stack) = (&callee.function, self.open_frame(callee.layout.frame_size)?);
        let machine = self.machine_mut();
        let abi = machine.cpu().abi();
        machine.regs.pc = function.address;
        let base = match callee.convention {
            Convention::C => abi.c.global_pointer.zip(function.toc),
            _ => abi.go.static_base.zip(Some(function.address >> 32 << 32)),
        };
        for (name, value) in [abi.c.entry_address.zip(Some(function.address)), base].into_iter().flatten() {
            set(machine, name, value);
        }
        for (location, value) in callee.layout.arguments.iter().zip(scalars) {
            frame::put(machine, stack, *location, *value).map_err(Error::input)?;
        }
        Ok(stack)
    }

    /// The results of a call that has returned.
    pub(crate) fn results(&self, callee: &Callee) -> Result<Vec<Value>, Error> {
        let (stack, places) = (self.entry_stack(), callee.layout.results.iter().zip(&callee.results));
        let values = places.map(|(location, ty)| frame::take(self.machine(), stack, *location, *ty));
        values.collect::<Result<_, _>>().map_err(|fault| {
            let message = format!("the function returned with a wrong stack pointer: {fault}");
            Error::Guest(Finding { kind: FindingKind::NoReturn, message })
        })
    }

    /// Enters the function, runs it, and gives its results.
    pub(crate) fn invoke(&mut self, callee: &Callee, scalars: &[Value]) -> Result<Vec<Value>, Error> {
        self.enter(callee, scalars)?;
        self.run_call(None)?;
        self.results(callee)
    }
}
