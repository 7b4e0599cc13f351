//! Checking a kernel against a contract, over a sweep of lengths, alignments and CPUs.
//!
//! A JIT compiler's test can hold the bytes that it has generated to a built-in contract. This `strlen` for riscv64
//! uses `s1` as its cursor, which it had to keep:
//!
//! ```
//! use isasim_sim::check::Check;
//! use isasim_sim::{FindingKind, Port, Target};
//!
//! fn generate(cursor: u32) -> Vec<u8> {
//!     let words = [
//!         0xfff5_0013 | cursor << 7,                // addi cursor, a0, -1
//!         0x0010_0013 | cursor << 7 | cursor << 15, // addi cursor, cursor, 1
//!         0x0000_4303 | cursor << 15,               // lbu  t1, 0(cursor)
//!         0xfe03_1ce3,                              // bnez t1, .-8
//!         0x40a0_0533 | cursor << 15,               // sub  a0, cursor, a0
//!         0x0000_8067,                              // ret
//!     ];
//!     words.into_iter().flat_map(u32::to_le_bytes).collect()
//! }
//! let target = |cursor| Target::Code { port: Port::Riscv64, name: "strlen".into(), bytes: generate(cursor) };
//! let (t0, s1) = (5, 9);
//! let mut check = Check::default();
//! check.quick = true;
//!
//! let verdict = check.run(&target(s1))?.remove(0);
//! assert_eq!(verdict.faults[0].kind, FindingKind::ClobberedRegister);
//! assert_eq!(verdict.faults[0].instruction.place, "strlen+0x4");
//!
//! let verdict = check.run(&target(t0))?.remove(0);
//! assert!(verdict.passed(), "{}", verdict.faults[0]);
//! assert_eq!(verdict.unreached().count(), 0);
//! # Ok::<(), isasim_sim::Error>(())
//! ```

mod arena;
mod bench;
mod binding;
mod builtin;
mod case;
mod contract;
mod coverage;
mod custom;
mod explain;
mod expression;
mod file;
mod inputs;
mod judge;
mod kernel;
mod registers;
mod sieve;
mod sweep;
mod trial;
mod verdict;
mod watch;

use std::path::PathBuf;

use bench::{Bench, Origin, Site};
pub use contract::Contract;
use isasim_core::Cpu;
use kernel::Kernel;
use trial::Trial;
pub use verdict::{Fault, Instruction, Sweep, Verdict};

use crate::{Convention, Error, Settings, Suppression, Target};

/// A kernel is swept on at most so many CPUs.
const MOST_PATHS: usize = 8;

/// What to check, and how. The default takes every kernel that has a built-in contract.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// The functions to check. With none, all that are known.
    pub symbols: Vec<String>,
    /// Unless it is given, a function's name picks it.
    pub contract: Option<Contract>,
    /// `MODEL[,+FEATURE][,-FEATURE]`. Under `max`, every other CPU on which a kernel takes another path is swept too.
    pub cpu: String,
    /// Unless it is given, the file says.
    pub convention: Option<Convention>,
    /// Where a dynamic executable's linker and libraries are.
    pub sysroot: Option<PathBuf>,
    /// The bytes that a function with no length parameter works on, unless its pointers' type says.
    pub length: Option<u64>,
    /// Whether to try only a few alignments of each length, and no long lengths.
    pub quick: bool,
    /// The findings of the strict checks that are left out.
    pub suppress: Vec<Suppression>,
    /// A case that takes more instructions counts as never returning. Unless it is given, it grows with the length.
    pub max_instructions: Option<u64>,
    /// The most sets of values that a contract file's variables may have.
    pub max_sweep: u64,
    /// How deep the parentheses of a contract file may go.
    pub max_nesting: usize,
}

impl Default for Check {
    fn default() -> Self {
        Self {
            symbols: Vec::new(),
            contract: None,
            cpu: "max".into(),
            convention: None,
            sysroot: None,
            length: None,
            quick: false,
            suppress: Vec::new(),
            max_instructions: None,
            max_sweep: 1_000_000,
            max_nesting: 64,
        }
    }
}

/// The CPUs that differ from `max`: the models from the newest down, and then `max` with each feature the other way.
fn other_cpus(max: Cpu) -> Vec<String> {
    let (isa, port) = (max.isa(), max.port());
    let models = (isa.models)(port).iter().rev().map(|model| model.names[0].to_owned());
    let toggled =
        isa.features.iter().map(|f| format!("max,{}{}", if max.supports(f.bit) { '-' } else { '+' }, f.names[0]));
    let mut known = vec![max.features()];
    let is_new = |spec: &String| {
        let features = Cpu::new(isa, port, spec).ok().map(Cpu::features).filter(|features| !known.contains(features));
        known.extend(features);
        features.is_some()
    };
    models.chain(toggled).filter(is_new).collect()
}

impl Check {
    /// Checks the kernels of a target, which can change nothing on the host. The same check gives the same verdicts.
    ///
    /// A kernel's faults are in its verdict. An error says that it could not be checked.
    pub fn run(&self, target: &Target) -> Result<Vec<Verdict>, Error> {
        self.hold_to_limits()?;
        let reference = self.contract.as_ref().and_then(|contract| contract.custom()?.reference.as_ref());
        let target = self.symbols.iter().chain(reference).fold(target.clone(), |target, symbol| target.keeping(symbol));
        let origin = Origin::new(&target)?;
        let load = |cpu: &str| {
            origin
                .load(&Settings { cpu: cpu.into(), sysroot: self.sysroot.clone(), ..Settings::default() })
                .map(Site::new)
        };
        let mut site = load(&self.cpu)?;
        let mut kernels = Kernel::all(self, &site.guest).map_err(|error| Error::Input(format!("{target}: {error}")))?;
        for kernel in &mut kernels {
            self.pick_binding(&origin, &mut site, kernel)?;
            Trial::new(Bench::new(&origin, &mut site, kernel, self)?).sweep(self.quick)?;
        }

        let cpu = site.guest.machine().cpu();
        drop(site);
        for spec in other_cpus(cpu).into_iter().filter(|_| cpu.spec() == "max") {
            // A program that does not start on a CPU is not meant for it.
            let Ok(mut site) = load(&spec) else { continue };
            let is_open = |kernel: &&mut Kernel| {
                kernel.verdict.sweeps.len() < MOST_PATHS && kernel.verdict.sweeps.iter().all(|sweep| sweep.is_complete)
            };
            for kernel in kernels.iter_mut().filter(is_open) {
                let Ok(bench) = Bench::new(&origin, &mut site, kernel, self) else { continue };
                let mut trial = Trial::new(bench);
                match trial.has_other_path() {
                    Ok(true) => trial.sweep(self.quick)?,
                    Ok(false) => {}
                    // The reference needs more than this CPU has, and has left the guest in any state.
                    Err(_) => site = load(&spec)?,
                }
            }
        }
        Ok(kernels.into_iter().map(|kernel| kernel.verdict).collect())
    }

    /// Finds out how a function without a signature takes its arguments: in the first way under which a few
    /// short cases give the right results, or else in the usual one.
    fn pick_binding(&self, origin: &Origin<'_>, site: &mut Site, kernel: &mut Kernel) -> Result<(), Error> {
        let Some(builtin) = kernel.contract.builtin().filter(|_| kernel.bindings.len() > 1) else { return Ok(()) };
        let mut best = None;
        for binding in std::mem::take(&mut kernel.bindings) {
            kernel.bindings = vec![binding.clone()];
            let fits = Trial::new(Bench::new(origin, site, kernel, self)?).sample(builtin)?;
            if best.is_none() || fits {
                best = Some(binding);
            }
            if fits {
                break;
            }
        }
        (kernel.bindings, kernel.coverage, kernel.witnesses) =
            (best.into_iter().collect(), Default::default(), Vec::new());
        Ok(())
    }

    fn hold_to_limits(&self) -> Result<(), Error> {
        if self.length.is_some_and(|length| length > crate::argument::MAX_BUFFER / 4) {
            return Err(Error::input("the length may be at most 2^28"));
        }
        let Some((name, custom)) =
            self.contract.as_ref().and_then(|contract| Some((contract.name(), contract.custom()?)))
        else {
            return Ok(());
        };
        let (points, nesting) = (custom.points(), custom.nesting());
        if points > self.max_sweep.into() {
            let limit = self.max_sweep;
            Err(Error::Input(format!(
                "{name}: its sweep has {points} points, more than {limit}; --max-sweep allows more"
            )))
        } else if nesting > self.max_nesting {
            let limit = self.max_nesting;
            Err(Error::Input(format!(
                "{name}: its parentheses go {nesting} deep, more than {limit}; --max-nesting allows more"
            )))
        } else {
            Ok(())
        }
    }
}
