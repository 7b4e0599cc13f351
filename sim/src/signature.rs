//! The types of a function's parameters and results, as scalars.

use isasim_core::Port;
use isasim_loader::{self as loader, Image, Pointee, Symbol};

use crate::Type;

/// The scalars that one parameter or result is made of.
pub(crate) type Parts = Vec<Type>;

/// Either list is `None` if it is unknown, or has something that is not made of scalars that isasim knows.
#[derive(Clone, Default)]
pub(crate) struct Signature {
    pub parameters: Option<Vec<Parts>>,
    pub results: Option<Vec<Parts>>,
    /// What each parameter points to, as far as DWARF says.
    pub pointees: Vec<Option<Pointee>>,
}

fn parts(ty: loader::Type, port: Port) -> Option<Parts> {
    Some(match ty {
        loader::Type::Bool => vec![Type::Bool],
        loader::Type::Int { size, signed } => vec![Type::integer(size, signed)?],
        loader::Type::Float { size: 4 } => vec![Type::F32],
        loader::Type::Float { size: 8 } => vec![Type::F64],
        loader::Type::Pointer => vec![Type::Pointer],
        loader::Type::String => vec![Type::Pointer, Type::word(port)],
        loader::Type::Slice { .. } => vec![Type::Pointer, Type::word(port), Type::word(port)],
        _ => return None,
    })
}

/// The signature of a kernel that is usually written in assembly, and so has none in DWARF.
fn of_kernel(name: &str, port: Port) -> Option<(Vec<loader::Type>, Option<loader::Type>)> {
    use loader::Type::{Bool, Int, Pointer, String};
    let word = port.word_size() as u64;
    let (size, int) = (Int { size: word, signed: false }, Int { size: word, signed: true });
    let (byte, c_int) = (Int { size: 1, signed: false }, Int { size: 4, signed: true });
    let bytes = loader::Type::Slice { element_size: 1 };
    let name = name.strip_suffix(".abi0").unwrap_or(name);
    Some(match name.strip_prefix("internal/bytealg").unwrap_or(name) {
        "memmove" | "memcpy" => (vec![Pointer, Pointer, size], Some(Pointer)),
        "memset" | "memchr" => (vec![Pointer, c_int, size], Some(Pointer)),
        "memcmp" => (vec![Pointer, Pointer, size], Some(c_int)),
        "strlen" => (vec![Pointer], Some(size)),
        "runtime.memmove" => (vec![Pointer, Pointer, size], None),
        "runtime.memclrNoHeapPointers" => (vec![Pointer, size], None),
        "runtime.memequal" => (vec![Pointer, Pointer, size], Some(Bool)),
        "runtime.cmpstring" | ".IndexString" => (vec![String, String], Some(int)),
        ".Compare" | ".Index" => (vec![bytes, bytes], Some(int)),
        ".IndexByte" | ".Count" => (vec![bytes, byte], Some(int)),
        ".IndexByteString" | ".CountString" => (vec![String, byte], Some(int)),
        _ => return None,
    })
}

impl Signature {
    pub fn of(image: &Image, function: &Symbol) -> Self {
        let port = image.port();
        let all =
            |types: &mut dyn Iterator<Item = loader::Type>| types.map(|ty| parts(ty, port)).collect::<Option<_>>();
        match (image.signature(function.address).filter(|_| !function.ifunc), of_kernel(&function.name, port)) {
            (Some(declared), _) => Self {
                parameters: all(&mut declared.parameters.iter().map(|parameter| parameter.ty))
                    .filter(|_| !declared.variadic),
                results: all(&mut declared.results.iter().map(|result| result.ty)),
                pointees: declared.parameters.iter().map(|parameter| parameter.pointee).collect(),
            },
            (None, Some((parameters, result))) => Self {
                parameters: all(&mut parameters.into_iter()),
                results: all(&mut result.into_iter()),
                pointees: Vec::new(),
            },
            (None, None) => Self::default(),
        }
    }
}
