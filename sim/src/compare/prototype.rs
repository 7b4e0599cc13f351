//! What a compared function takes and gives on one port, from DWARF or from the user's text.

use std::fmt;

use isasim_core::Port;
use isasim_loader::{self as loader, Image, Symbol};

use super::number::size;
use crate::signature::{Parts, Signature};
use crate::{Argument, Type};

/// The most elements that an array may have.
const LONGEST_ARRAY: u64 = 1 << 16;

/// The values that a scalar parameter is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Domain {
    Any,
    /// A count of elements, or an index, that stays within the buffers.
    Length,
    Integers(i128, i128),
    Floats(f64, f64),
}

/// A parameter or result. The type in all but a scalar is that of the elements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Item {
    Scalar(Type, Domain),
    Pointer(Type),
    /// A pointer to exactly this many.
    Array(Type, usize),
    Slice(Type),
    String,
}

impl Item {
    pub fn ty(self) -> Type {
        match self {
            Self::Scalar(ty, _) | Self::Pointer(ty) | Self::Array(ty, _) | Self::Slice(ty) => ty,
            Self::String => Type::U8,
        }
    }

    pub fn is_buffer(self) -> bool {
        !matches!(self, Self::Scalar(..))
    }

    pub fn parts(self, port: Port) -> Parts {
        match self {
            Self::Scalar(ty, _) => vec![ty],
            Self::Pointer(_) | Self::Array(..) => vec![Type::Pointer],
            Self::String => vec![Type::Pointer, Type::word(port)],
            Self::Slice(_) => vec![Type::Pointer, Type::word(port), Type::word(port)],
        }
    }

    fn parse(text: &str, port: Port) -> Result<Self, String> {
        let word = port.word_size() as u64;
        let scalar = |name: &str| match name {
            "int" | "long" | "isize" => Ok(Type::word(port)),
            "uint" | "ulong" | "usize" | "uintptr" => Ok(Type::integer(word, false).unwrap_or(Type::U64)),
            "byte" => Ok(Type::U8),
            _ => name.parse().ok().filter(|ty| *ty != Type::Pointer).ok_or_else(|| {
                format!(
                    "unknown type {name:?}; the types are bool i8 u8 i16 u16 i32 u32 i64 u64 f32 f64 int uint, \
                     and buf buf:N len slice string *TYPE *TYPE:N []TYPE"
                )
            }),
        };
        let (name, detail) = text.split_once(':').map_or((text, None), |(name, detail)| (name, Some(detail)));
        let pointee = match name {
            "buf" | "ptr" | "str" => Some("u8"),
            _ => name.strip_prefix('*'),
        };
        Ok(match (name, pointee, detail) {
            (_, Some(element), None) => Self::Pointer(scalar(element)?),
            (_, Some(element), Some(count)) => {
                let count = count.parse().ok().filter(|count| *count as u64 <= LONGEST_ARRAY);
                Self::Array(scalar(element)?, count.ok_or(format!("{text} needs a count of up to {LONGEST_ARRAY}"))?)
            }
            ("slice" | "bytes", _, None) => Self::Slice(Type::U8),
            ("string", _, None) => Self::String,
            ("len", _, None) => Self::Scalar(scalar("uint")?, Domain::Length),
            (_, _, None) if let Some(element) = name.strip_prefix("[]") => Self::Slice(scalar(element)?),
            (_, _, None) => Self::Scalar(scalar(name)?, Domain::Any),
            (_, _, Some(range)) => {
                let ty = scalar(name)?;
                let wrong = || format!("{text} needs a range of {ty} values, both included, as in {name}:0..31");
                Self::Scalar(ty, parse_range(range, ty, port).ok_or_else(wrong)?)
            }
        })
    }

    fn declared(parameter: &loader::Parameter) -> Option<Self> {
        let scalar = |ty| match ty {
            loader::Type::Bool => Some(Type::Bool),
            loader::Type::Int { size, signed } => Type::integer(size, signed),
            loader::Type::Float { size: 4 } => Some(Type::F32),
            loader::Type::Float { size: 8 } => Some(Type::F64),
            _ => None,
        };
        Some(match (parameter.ty, parameter.pointee) {
            (loader::Type::String, _) => Self::String,
            (loader::Type::Slice { .. }, Some(pointee)) if !pointee.is_array => Self::Slice(scalar(pointee.element)?),
            (loader::Type::Pointer, None) => Self::Pointer(Type::U8),
            (loader::Type::Pointer, Some(pointee)) if pointee.is_array => {
                let ty = scalar(pointee.element)?;
                let count = Some(pointee.size / size(ty) as u64).filter(|count| *count <= LONGEST_ARRAY)?;
                Self::Array(ty, count as usize)
            }
            (loader::Type::Pointer, Some(pointee)) => Self::Pointer(scalar(pointee.element)?),
            (ty, _) => Self::Scalar(scalar(ty)?, Domain::Any),
        })
    }
}

fn parse_range(text: &str, ty: Type, port: Port) -> Option<Domain> {
    let (low, high) = text.split_once("..")?;
    let bound = |text: &str| format!("{ty}:{}", text.trim_start_matches('=')).parse().ok();
    let bits = 8 * ty.size(port);
    let least = if is_signed(ty) { -1 << (bits - 1) } else { 0 };
    match (bound(low)?, bound(high)?) {
        (Argument::Integer(low, _), Argument::Integer(high, _)) if least <= low && high < least + (1 << bits) => {
            (low <= high).then_some(Domain::Integers(low, high))
        }
        (Argument::Float(low, _), Argument::Float(high, _)) if low <= high => Some(Domain::Floats(low, high)),
        _ => None,
    }
}

pub(super) fn is_signed(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64)
}

/// Whether an integer that stands beside a pointer counts or indexes its elements.
fn is_length(parameter: &loader::Parameter) -> bool {
    const NAMES: [&str; 12] =
        ["n", "i", "len", "length", "size", "sz", "count", "num", "idx", "index", "off", "offset"];
    let name = parameter.name.to_ascii_lowercase();
    matches!(parameter.ty, loader::Type::Int { size: 2.., .. })
        && (matches!(parameter.type_name.as_deref(), Some("size_t" | "ssize_t"))
            || NAMES.contains(&name.as_str())
            || ["len", "size", "count", "bytes"].iter().any(|end| name.ends_with(end)))
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Prototype {
    pub parameters: Vec<Item>,
    pub results: Vec<Item>,
}

impl Prototype {
    /// Reads `PARAMETERS->RESULTS`, two comma lists.
    pub fn parse(text: &str, port: Port) -> Result<Self, String> {
        let text = text.to_ascii_lowercase().replace(|c: char| c.is_whitespace() || "()".contains(c), "");
        let (parameters, results) =
            text.split_once("->").ok_or("write it as PARAMETERS->RESULTS, as in u64,i32->u64")?;
        let list = |list: &str| {
            let names = list.split(',').filter(|name| !matches!(*name, "" | "void"));
            names.map(|name| Item::parse(name, port)).collect::<Result<_, _>>()
        };
        Ok(Self { parameters: list(parameters)?, results: list(results)? })
    }

    /// From DWARF or a known kernel's signature, if there is either.
    pub fn of(image: &Image, function: &Symbol) -> Result<Option<Self>, String> {
        let Some(declared) = image.signature(function.address).filter(|_| !function.ifunc) else {
            return Ok(Self::of_kernel(&Signature::of(image, function), image.port()));
        };
        if declared.variadic {
            return Err("it takes any number of arguments".into());
        }
        let item = |parameter: &loader::Parameter| {
            Item::declared(parameter).ok_or_else(|| {
                let name = if parameter.name.is_empty() { "the result" } else { &parameter.name };
                format!("{} is not a number, or a pointer to or slice of numbers", name.escape_debug())
            })
        };
        let mut parameters: Vec<_> = declared.parameters.iter().map(item).collect::<Result<_, _>>()?;
        if parameters.iter().any(|item| matches!(item, Item::Pointer(_))) {
            for (item, _) in parameters.iter_mut().zip(&declared.parameters).filter(|(_, source)| is_length(source)) {
                *item = Item::Scalar(item.ty(), Domain::Length);
            }
        }
        Ok(Some(Self { parameters, results: declared.results.iter().map(item).collect::<Result<_, _>>()? }))
    }

    fn of_kernel(signature: &Signature, port: Port) -> Option<Self> {
        let item = |parts: &Parts| match parts[..] {
            [Type::Pointer] => Item::Pointer(Type::U8),
            [ty] if !is_signed(ty) && ty.size(port) == port.word_size() => Item::Scalar(ty, Domain::Length),
            [ty] => Item::Scalar(ty, Domain::Any),
            [_, _] => Item::String,
            _ => Item::Slice(Type::U8),
        };
        let list = |list: &Option<Vec<Parts>>| Some(list.as_ref()?.iter().map(item).collect());
        Some(Self { parameters: list(&signature.parameters)?, results: list(&signature.results)? })
    }

    pub fn items(&self) -> impl Iterator<Item = Item> {
        self.parameters.iter().chain(&self.results).copied()
    }

    /// Whether one source could give both: they differ at most in the size of a word and the sign of a `char`.
    pub fn is_like(&self, other: &Self, same_word_size: bool) -> bool {
        use Type::*;
        let alike = |(a, b): (Item, Item)| {
            let types = match (a.ty(), b.ty()) {
                (I32, I64) | (I64, I32) | (U32, U64) | (U64, U32) => !same_word_size,
                (I8, U8) | (U8, I8) => true,
                (a, b) => a == b,
            };
            let count = |item| if let Item::Array(_, count) = item { count } else { 0 };
            types && std::mem::discriminant(&a) == std::mem::discriminant(&b) && count(a) == count(b)
        };
        (self.parameters.len(), self.results.len()) == (other.parameters.len(), other.results.len())
            && self.items().zip(other.items()).all(alike)
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Scalar(ty, Domain::Any) => ty.fmt(f),
            Self::Scalar(_, Domain::Length) => f.write_str("len"),
            Self::Scalar(ty, Domain::Integers(low, high)) => write!(f, "{ty}:{low}..{high}"),
            Self::Scalar(ty, Domain::Floats(low, high)) => write!(f, "{ty}:{low:?}..{high:?}"),
            Self::Pointer(ty) => write!(f, "*{ty}"),
            Self::Array(ty, count) => write!(f, "*{ty}:{count}"),
            Self::Slice(ty) => write!(f, "[]{ty}"),
            Self::String => f.write_str("string"),
        }
    }
}

impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |items: &[Item]| items.iter().map(Item::to_string).collect::<Vec<_>>().join(",");
        write!(f, "{}->{}", list(&self.parameters), list(&self.results))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form() {
        let read = |text, port| Prototype::parse(text, port).map(|prototype| prototype.to_string());
        assert_eq!(read(" (U64, i32) -> u64", Port::Mips).unwrap(), "u64,i32->u64");
        assert_eq!(read("buf,len,int->void", Port::Mips).unwrap(), "*u8,len,i32->");
        assert_eq!(read("*f32:4,[]uint,slice->string", Port::S390x).unwrap(), "*f32:4,[]u64,[]u8->string");
        assert_eq!(read("i8:-128..=0x7f,f64:-1..1.5->", Port::Amd64).unwrap(), "i8:-128..127,f64:-1.0..1.5->");
        for text in ["u64", "u7->", "u8:0..256->", "u8:2..1->", "f64:nan..1->", "buf:x->", "buf:9999999->", "**u8->"] {
            assert!(read(text, Port::Amd64).is_err(), "{text}");
        }
    }
}
