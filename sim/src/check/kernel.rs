//! Finds the functions to check, and keeps what is learnt of each from one CPU to the next.

use isasim_loader::{Image, Symbol};

use super::binding::Binding;
use super::builtin::{BUILTINS, Builtin};
use super::case::Case;
use super::contract::Terms;
use super::coverage::Coverage;
use super::watch::Key;
use super::{Check, Contract, Verdict};
use crate::signature::Signature;
use crate::{Convention, Error, Guest, frame};

/// Go's longest needle for `Index`, which the runtime sets for the CPU. Zero means that it never calls the kernel.
const NEEDLE_LIMIT: &str = "internal/bytealg.MaxLen";
/// What every port's `Index` takes.
const USUAL_NEEDLE_LIMIT: u64 = 31;

pub(super) struct Kernel {
    /// As the file spells it.
    pub symbol: String,
    pub contract: Contract,
    pub convention: Convention,
    /// The first is in use. There are more only until it is known how a function without DWARF takes its arguments.
    pub bindings: Vec<Binding>,
    /// Whether it is one of Go's own, which must work on every CPU that the runtime starts on.
    pub is_runtime: bool,
    /// Whether it is only the entry for strings to the code of the kernel before it.
    pub is_twin: bool,
    pub coverage: Coverage,
    /// The cases that first went some way on the first CPU. On another CPU, they show whether it takes another path.
    pub witnesses: Vec<Case>,
    pub reported: Vec<Key>,
    pub verdict: Verdict,
}

/// Of a Go function's two symbols, the one that is no wrapper, and then the other if there is one.
fn unwrapped(image: &Image, function: Symbol) -> (Symbol, Option<Symbol>) {
    let is_assembly = |symbol: &Symbol| image.go_function(symbol.address).is_some_and(|go| go.assembly);
    let twin = image.find_symbol(
        &function.name.strip_suffix(".abi0").map_or_else(|| format!("{}.abi0", function.name), Into::into),
    );
    match twin.filter(|twin| twin.address != function.address) {
        Some(twin) if is_assembly(&twin) && !is_assembly(&function) => (twin, Some(function)),
        twin => (function, twin),
    }
}

/// The longest needle that `Index` may be given on the guest's CPU.
pub(super) fn needle_limit(guest: &Guest, symbol: &str) -> u64 {
    let variable = guest.image().find_symbol(NEEDLE_LIMIT);
    let limit = variable.and_then(|limit| frame::read(guest.machine(), limit.address, guest.port().word_size()).ok());
    let is_go_own = symbol.starts_with("internal/bytealg.");
    match limit {
        Some(limit) if is_go_own => limit.min(256),
        // A stripped binary names no variables, and where Go has no kernel its `Index` only panics.
        None if is_go_own
            && guest
                .image()
                .find_symbol(symbol)
                .and_then(|index| guest.image().go_function(index.address))
                .is_some_and(|go| !go.assembly) =>
        {
            0
        }
        _ => USUAL_NEEDLE_LIMIT,
    }
}

/// The functions that a built-in contract is for; failing that, those whose names suggest one.
fn known(guest: &Guest, wanted: Option<Builtin>) -> Vec<(Symbol, Builtin)> {
    let image = guest.image();
    let names = BUILTINS.iter().flat_map(|(builtin, _, names)| names.iter().map(move |name| (name, *builtin)));
    let mut found: Vec<_> = names
        .filter_map(|(name, builtin)| Some((guest.function(image.find_symbol(name)?.name.as_str()).ok()?, builtin)))
        .collect();
    found.retain(|(symbol, builtin)| *builtin != Builtin::GoIndex || needle_limit(guest, &symbol.name) > 0);
    if found.is_empty() && image.go_version().is_none() {
        let functions =
            image.symbols().filter(|symbol| symbol.is_function() && symbol.global && !symbol.name.ends_with("_chk"));
        found.extend(functions.filter_map(|symbol| {
            Some((Builtin::suggested_by(&symbol.name, false)?, symbol)).map(|(builtin, symbol)| (symbol, builtin))
        }));
    }
    // Go's contracts are for C's functions of the same name too.
    let family = |builtin: Builtin| builtin.name().trim_start_matches("go-");
    found.retain(|(_, builtin)| wanted.is_none_or(|wanted| family(wanted) == family(*builtin)));
    found
}

impl Kernel {
    /// The kernels that `check` asks for.
    pub fn all(check: &Check, guest: &Guest) -> Result<Vec<Self>, Error> {
        let contract_for = |builtin| check.contract.clone().unwrap_or_else(|| Contract::of(builtin));
        if !check.symbols.is_empty() {
            let named = |symbol: &String| {
                let function = guest.function(symbol)?;
                let is_go = guest.image().go_function(function.address).is_some();
                let contract =
                    check.contract.clone().or_else(|| Builtin::suggested_by(&function.name, is_go).map(Contract::of));
                let contract = contract.ok_or_else(|| {
                    let (name, names) = (function.name.escape_debug(), Contract::names().collect::<Vec<_>>().join(" "));
                    Error::Input(format!(
                        "no contract is known for {name}; give --contract a .toml file, or one of {names}"
                    ))
                })?;
                Self::new(check, guest, function, contract)
            };
            return check.symbols.iter().map(named).collect();
        }
        let found = match check.contract.as_ref().map(Contract::builtin) {
            Some(None) => return Err(Error::input("name the function that the contract is for")),
            wanted => known(guest, wanted.flatten()),
        };
        if found.is_empty() {
            return Err(Error::input("it has no kernel that isasim knows; name a function, and give it a --contract"));
        }
        let mut kernels: Vec<Self> = Vec::new();
        for (function, builtin) in found {
            let kernel = Self::new(check, guest, function, contract_for(builtin))?;
            let is_twin = kernel.is_runtime && kernels.last().is_some_and(|last| last.contract == kernel.contract);
            kernels.push(Self { is_twin, ..kernel });
        }
        Ok(kernels)
    }

    fn new(check: &Check, guest: &Guest, function: Symbol, contract: Contract) -> Result<Self, Error> {
        let (image, port) = (guest.image(), guest.port());
        let (function, wrapper) = unwrapped(image, function);
        let name = function.name.strip_suffix(".abi0").unwrap_or(&function.name);
        let about = |why: String| Error::Input(format!("{}: {why}", name.escape_debug()));
        let convention = check.convention.unwrap_or_else(|| Convention::of(guest.machine().cpu(), image, &function));
        let reference = contract
            .custom()
            .and_then(|custom| custom.reference.as_ref())
            .map(|name| guest.function(name))
            .transpose()?;
        // Assembly has no signature, but its wrapper or its reference may.
        let mut signatures = [Some(&function), wrapper.as_ref(), reference.as_ref()]
            .into_iter()
            .flatten()
            .map(|symbol| Signature::of(image, symbol));
        let says_something =
            |signature: &Signature| signature.parameters.iter().chain(&signature.results).any(|list| !list.is_empty());
        let signature = signatures.find(says_something).unwrap_or_default();
        let mut bindings = match &contract.terms {
            Terms::Builtin(builtin) => Binding::of_builtin(*builtin, &signature, convention, check.length, port),
            Terms::Custom(custom) => Binding::of_custom(custom, &signature, port).map(|binding| vec![binding]),
        }
        .map_err(about)?;
        if !bindings[0].is_guess {
            bindings.truncate(1);
        }
        if contract.builtin() == Some(Builtin::GoIndex) && needle_limit(guest, &function.name) == 0 {
            return Err(about("Go does not use it on this CPU".into()));
        }
        Ok(Self {
            verdict: Verdict::new(port, name, contract.name()),
            is_runtime: convention != Convention::C && BUILTINS.iter().any(|(.., names)| names.contains(&name)),
            symbol: function.name.clone(),
            contract,
            convention,
            bindings,
            is_twin: false,
            coverage: Coverage::default(),
            witnesses: Vec::new(),
            reported: Vec::new(),
        })
    }
}
