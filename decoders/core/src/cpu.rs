//! A port with a chosen set of features.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::feature::{with_requirements, without_orphans};
use crate::{Abi, DecodeError, Endian, Feature, Features, Illegal, Insn, Isa, Mem, Model, Port, Register, Regs};

/// The CPU that a guest runs on. It is cheap to copy.
#[derive(Clone, Copy)]
pub struct Cpu(&'static Configuration);

struct Configuration {
    isa: &'static Isa,
    port: Port,
    features: Features,
    spec: String,
    registers: OnceLock<(Vec<Register>, HashMap<String, usize>)>,
}

/// A `--cpu` value that names something which the port does not have.
#[derive(Debug, thiserror::Error)]
#[error("{port} has no {kind} {name:?}; it has {known}")]
pub struct CpuError {
    port: Port,
    kind: &'static str,
    name: String,
    known: String,
}

impl Cpu {
    /// Reads `MODEL[,+FEATURE][,-FEATURE]`. The model is `max` if it is left out. Adding a feature adds what it builds
    /// on, and removing one removes what builds on it.
    pub fn new(isa: &'static Isa, port: Port, spec: &str) -> Result<Self, CpuError> {
        let spec = spec.to_ascii_lowercase().replace(char::is_whitespace, "");
        let mut parts = spec.split(',').filter(|part| !part.is_empty()).peekable();
        let name = parts.next_if(|part| !part.starts_with(['+', '-']) && !part.contains('=')).unwrap_or("max");
        let unknown =
            |kind, name: &str, known: Vec<&str>| CpuError { port, kind, name: name.into(), known: known.join(" ") };
        let models = (isa.models)(port);
        let model = models.iter().find(|model| model.names.contains(&name));
        let model = model.ok_or_else(|| unknown("CPU model", name, models.iter().map(|m| m.names[0]).collect()))?;
        let mut features = with_requirements(isa.features, model.features);
        for part in parts {
            let name = part.strip_prefix(['+', '-']).unwrap_or(part);
            let possible = || isa.features.iter().filter(|feature| feature.suits(port));
            let feature = possible().find(|feature| feature.names.contains(&name));
            let feature = feature.ok_or_else(|| unknown("feature", name, possible().map(|f| f.names[0]).collect()))?;
            features = if part.starts_with('-') {
                without_orphans(isa.features, features - feature.bit)
            } else {
                with_requirements(isa.features, features | feature.bit)
            };
        }
        Ok(Self::intern(isa, port, features, if spec.is_empty() { name } else { &spec }))
    }

    fn intern(isa: &'static Isa, port: Port, features: Features, spec: &str) -> Self {
        static KNOWN: Mutex<Vec<Cpu>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let same = |cpu: &&Self| {
            std::ptr::eq(cpu.isa(), isa) && cpu.port() == port && cpu.features() == features && cpu.spec() == spec
        };
        known.iter().find(same).copied().unwrap_or_else(|| {
            let configuration = Configuration { isa, port, features, spec: spec.into(), registers: OnceLock::new() };
            known.push(Self(Box::leak(Box::new(configuration))));
            known[known.len() - 1]
        })
    }

    /// This CPU with the feature `name` on or off, for a mode that a program picks rather than the user.
    pub fn with(self, name: &str, on: bool) -> Self {
        let all = self.isa().features;
        let bit = self.feature(name).map_or(Features::empty(), |feature| feature.bit);
        let features = if on {
            with_requirements(all, self.features() | bit)
        } else {
            without_orphans(all, self.features() - bit)
        };
        Self::intern(self.isa(), self.port(), features, self.spec())
    }

    #[inline]
    pub fn isa(self) -> &'static Isa {
        self.0.isa
    }

    #[inline]
    pub fn port(self) -> Port {
        self.0.port
    }

    /// The `--cpu` value that it was made from.
    pub fn spec(self) -> &'static str {
        &self.0.spec
    }

    #[inline]
    pub fn features(self) -> Features {
        self.0.features
    }

    #[inline]
    pub fn supports(self, features: Features) -> bool {
        self.features().contains(features)
    }

    fn feature(self, name: &str) -> Option<&'static Feature> {
        self.isa().features.iter().find(|feature| feature.names.contains(&name))
    }

    /// Whether it has the feature of that name.
    pub fn has(self, name: &str) -> bool {
        self.feature(name).is_some_and(|feature| self.supports(feature.bit))
    }

    /// Every feature that a CPU of this port can have.
    pub fn possible_features(self) -> Features {
        self.isa().features.iter().filter(|feature| feature.suits(self.port())).map(|feature| feature.bit).collect()
    }

    /// The descriptions of the features in `set`.
    pub fn describe(self, set: Features) -> impl Iterator<Item = &'static Feature> {
        self.isa().features.iter().filter(move |feature| set.contains(feature.bit))
    }

    /// The port's oldest model that has all of `features`.
    pub fn oldest_model_with(self, features: Features) -> Option<&'static Model> {
        let has_all = |model: &&Model| with_requirements(self.isa().features, model.features).contains(features);
        (self.isa().models)(self.port()).iter().find(has_all)
    }

    /// Says why an instruction was refused, in a line that can stand under its text.
    pub fn explain(self, illegal: Illegal) -> String {
        match illegal {
            Illegal::Undefined => format!("it is no {} instruction that isasim knows", self.port()),
            Illegal::Unimplemented => "isasim does not implement it".into(),
            Illegal::Privileged => "it is privileged, and isasim runs user code".into(),
            Illegal::Invalid(why) => why.into(),
            Illegal::Needs(missing) => {
                let list = |show: fn(&Feature) -> String, separator| {
                    self.describe(missing).map(show).collect::<Vec<_>>().join(separator)
                };
                let remedy = match self.oldest_model_with(missing) {
                    Some(model) if model.names[0] != "max" => model.names[0].into(),
                    _ => list(|feature| format!("+{}", feature.names[0]), ","),
                };
                let what = list(|feature| feature.description.into(), ", ");
                format!("it needs {remedy} ({what}); this run is --cpu {}", self.spec())
            }
        }
    }

    fn register_file(self) -> &'static (Vec<Register>, HashMap<String, usize>) {
        self.0.registers.get_or_init(|| {
            let mut registers = (self.isa().registers)(self);
            registers.push(Register::pc(self.port().word_size() * 8));
            let mut names = HashMap::new();
            for (index, register) in registers.iter().enumerate() {
                for name in register.aliases.iter().chain(&register.go_name) {
                    names.entry(name.clone()).or_insert(index);
                }
                names.insert(register.name.clone(), index);
            }
            (registers, names)
        })
    }

    /// Every register, the program counter last.
    pub fn registers(self) -> &'static [Register] {
        &self.register_file().0
    }

    /// Finds a register by its name in the manual, the ABI or Go.
    pub fn register(self, name: &str) -> Option<&'static Register> {
        let (registers, names) = self.register_file();
        let name = name.trim_start_matches(['$', '%']);
        names.get(name).or_else(|| names.get(&name.to_ascii_lowercase())).map(|&index| &registers[index])
    }

    /// The registers as a process starts with them.
    pub fn initial_regs(self) -> Regs {
        let mut regs = Regs::default();
        (self.isa().reset)(self, &mut regs);
        regs
    }

    pub fn abi(self) -> &'static Abi {
        (self.isa().abi)(self.port())
    }

    /// Decodes the instruction at the start of `bytes`, whether or not this CPU has it.
    #[inline]
    pub fn decode(self, pc: u64, bytes: &[u8]) -> Result<Insn, DecodeError> {
        self.isa().decoder.decode(self, pc, bytes)
    }

    /// The instruction in GNU and LLVM syntax.
    pub fn text(self, insn: &Insn) -> String {
        self.isa().decoder.text(self, insn)
    }

    #[inline]
    pub(crate) fn endian_of(self, mem: Mem) -> Endian {
        if mem.reversed { self.port().endian().reversed() } else { self.port().endian() }
    }
}

impl PartialEq for Cpu {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Cpu {}

impl fmt::Debug for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} --cpu {}", self.port(), self.spec())
    }
}
