//! The scalars that calls pass and return.

use std::fmt;
use std::str::FromStr;

use isasim_core::{Port, sign_extend};

use crate::Error;

/// The type of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    /// An address, of the port's word size.
    Pointer,
}

const NAMES: [(Type, &str); 12] = [
    (Type::Bool, "bool"),
    (Type::I8, "i8"),
    (Type::U8, "u8"),
    (Type::I16, "i16"),
    (Type::U16, "u16"),
    (Type::I32, "i32"),
    (Type::U32, "u32"),
    (Type::I64, "i64"),
    (Type::U64, "u64"),
    (Type::F32, "f32"),
    (Type::F64, "f64"),
    (Type::Pointer, "ptr"),
];

impl Type {
    pub(crate) fn integer(size: u64, signed: bool) -> Option<Self> {
        let by_size = [[Self::U8, Self::I8], [Self::U16, Self::I16], [Self::U32, Self::I32], [Self::U64, Self::I64]];
        by_size
            .get(size.checked_ilog2()? as usize)
            .filter(|_| size.is_power_of_two())
            .map(|pair| pair[usize::from(signed)])
    }

    /// A signed integer of the port's word size.
    pub(crate) fn word(port: Port) -> Self {
        if port.word_size() == 4 { Self::I32 } else { Self::I64 }
    }

    /// In bytes.
    pub(crate) fn size(self, port: Port) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
            Self::Pointer => port.word_size(),
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

impl FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let known = NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(text.trim()));
        let all = || NAMES.map(|(_, name)| name).join(" ");
        known.map(|(ty, _)| *ty).ok_or_else(|| Error::Input(format!("unknown type {text:?}; the types are {}", all())))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize].1)
    }
}

/// A scalar with its type. It displays in decimal, a boolean as 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    ty: Type,
    bits: u64,
}

impl Value {
    /// Takes the low bits that the type has.
    pub(crate) fn new(ty: Type, bits: u64, port: Port) -> Self {
        let width = 8 * ty.size(port) as u32;
        Self {
            ty,
            bits: if ty.is_signed() { sign_extend(bits, width) as u64 } else { bits & u64::MAX >> (64 - width) },
        }
    }

    pub fn ty(self) -> Type {
        self.ty
    }

    /// Its bits; those of a signed integer are sign-extended.
    pub fn bits(self) -> u64 {
        self.bits
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty {
            Type::F32 => f32::from_bits(self.bits as u32).fmt(f),
            Type::F64 => f64::from_bits(self.bits).fmt(f),
            ty if ty.is_signed() => (self.bits as i64).fmt(f),
            _ => self.bits.fmt(f),
        }
    }
}
