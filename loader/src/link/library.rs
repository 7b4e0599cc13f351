//! The functions that compilers call unasked, such as `memcpy` and `__divti3`, built from `loader/support`.

use std::sync::OnceLock;

use goblin::elf::sym::STT_FUNC;
use isasim_core::Port;

use super::input::Object;

/// Code that runs at any address.
pub(super) struct Library {
    pub code: &'static [u8],
    /// Each function's name, offset and size, in order of offset.
    functions: Vec<(&'static str, u64, u64)>,
}

fn file(port: Port) -> &'static [u8] {
    match port {
        Port::Mips => include_bytes!("../../support/mips.elf"),
        Port::Mipsle => include_bytes!("../../support/mipsle.elf"),
        Port::Mips64 => include_bytes!("../../support/mips64.elf"),
        Port::Mips64le => include_bytes!("../../support/mips64le.elf"),
        Port::Riscv64 => include_bytes!("../../support/riscv64.elf"),
        Port::Loong64 => include_bytes!("../../support/loong64.elf"),
        Port::Ppc64 => include_bytes!("../../support/ppc64.elf"),
        Port::Ppc64le => include_bytes!("../../support/ppc64le.elf"),
        Port::S390x => include_bytes!("../../support/s390x.elf"),
        Port::Arm64 => include_bytes!("../../support/arm64.elf"),
        Port::Amd64 => include_bytes!("../../support/amd64.elf"),
        _ => &[],
    }
}

/// The function that does the work of `name`. Those that check a buffer's size take it last, and here ignore it.
fn serving(name: &str) -> &str {
    match name {
        "memcpy" | "__memcpy_chk" | "__memmove_chk" => "memmove",
        "__memset_chk" => "memset",
        "bcmp" | "__memcmpeq" => "memcmp",
        _ if name.starts_with("__aarch64_") => {
            let orders = ["_relax", "_acq_rel", "_acq", "_rel", "_sync"];
            orders.into_iter().find_map(|order| name.strip_suffix(order)).unwrap_or(name)
        }
        _ => name,
    }
}

impl Library {
    pub fn of(port: Port) -> &'static Self {
        static ALL: [OnceLock<Library>; Port::ALL.len()] = [const { OnceLock::new() }; Port::ALL.len()];
        ALL[port as usize].get_or_init(|| Self::read(port).expect("every port has its library"))
    }

    fn read(port: Port) -> Option<Self> {
        let object = Object::read_all(file(port)).ok()?.pop()?;
        let code = object.sections.iter().find(|section| section.name == ".text")?.data(object.bytes)?;
        let functions = object.symbols.iter().filter(|(_, symbol)| symbol.st_type() == STT_FUNC);
        let mut functions: Vec<_> = functions.map(|(name, symbol)| (*name, symbol.st_value, symbol.st_size)).collect();
        functions.sort_by_key(|&(_, offset, _)| offset);
        Some(Self { code, functions })
    }

    pub fn offset_of(&self, name: &str) -> Option<u64> {
        let name = serving(name);
        self.functions.iter().find(|function| function.0 == name).map(|function| function.1)
    }

    /// The name, offset and size of the function that holds `offset`.
    pub fn function_at(&self, offset: u64) -> Option<(&'static str, u64, u64)> {
        self.functions.iter().rfind(|function| function.1 <= offset && offset < self.code.len() as u64).copied()
    }
}
