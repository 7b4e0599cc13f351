//! The arguments of a call, and their spelling.

use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use crate::recipe::Base;
use crate::{Error, Recipe, Type};

/// The largest buffer that an argument makes. Buffers lie within reach of the 32-bit ports.
pub(crate) const MAX_BUFFER: u64 = 1 << 30;

/// One argument of a call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Argument {
    /// Without a type it has its parameter's, or else is a machine word.
    Integer(i128, Option<Type>),
    /// Without a type it has its parameter's, or else is a double.
    Float(f64, Option<Type>),
    /// A pointer to a new buffer with these bytes.
    Buffer(Vec<u8>),
    /// A pointer `offset` bytes into a new buffer.
    Placed { bytes: Vec<u8>, offset: usize },
    /// A pointer to a new buffer with a chosen place in its pages.
    Made(Recipe),
    /// A pointer into the buffer of an earlier argument.
    Within { argument: usize, offset: i64 },
    /// A Go slice: the pointer that the inner argument is, with the rest of its buffer as length and capacity.
    Slice(Box<Argument>),
    /// A Go string: a pointer and a length.
    String(Vec<u8>),
}

/// Reads decimal, or `0x`, `0o` or `0b` digits, with a sign and underscores.
pub(crate) fn integer(text: &str) -> Option<i128> {
    let text = text.replace('_', "").to_ascii_lowercase();
    let magnitude = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((magnitude.strip_prefix(prefix)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((magnitude, 10));
    let value = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if text.starts_with('-') { -value } else { value })
}

fn number(text: &str, ty: Option<Type>) -> Option<Argument> {
    match (text.to_ascii_lowercase().as_str(), ty) {
        ("true", None | Some(Type::Bool)) => Some(Argument::Integer(1, Some(Type::Bool))),
        ("false", None | Some(Type::Bool)) => Some(Argument::Integer(0, Some(Type::Bool))),
        // Rounding by way of a double could round twice.
        (_, Some(Type::F32)) => text.parse::<f32>().ok().map(|value| Argument::Float(value.into(), ty)),
        (_, Some(Type::F64)) => text.parse().ok().map(|value| Argument::Float(value, ty)),
        _ if let Some(value) = integer(text) => Some(Argument::Integer(value, ty)),
        _ if ty.is_some() || text.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit()) => None,
        _ => text.parse().ok().map(|value| Argument::Float(value, None)),
    }
}

fn within(text: &str) -> Option<Argument> {
    let rest = text.strip_prefix("arg")?;
    let (argument, offset) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
    let offset = if offset.is_empty() { 0 } else { integer(offset)?.try_into().ok()? };
    Some(Argument::Within { argument: argument.parse().ok()?, offset })
}

/// Reads `LENGTH` or `BYTES`, and any modifiers after it.
fn buffer(kind: &str, text: &str) -> Result<Argument, String> {
    let (content, modifiers) = text.split_once(',').map_or((text, None), |(content, rest)| (content, Some(rest)));
    let length = integer(content).filter(|len| (0..=MAX_BUFFER.into()).contains(len)).map(|len| len as u64);
    let length = length.ok_or("give a length from 0 to 2^30");
    let mut recipe = match kind {
        "buf" => Recipe::new(Base::Zeros, length?),
        "seq" => Recipe::of_bytes((0..length?).map(|index| index as u8).collect()),
        "mix" => Recipe::new(Base::Mix { seed: 0 }, length?),
        _ => {
            let bytes = hex::decode(content.replace(char::is_whitespace, ""));
            Recipe::of_bytes(bytes.map_err(|_| "give two hexadecimal digits for each byte")?)
        }
    };
    let Some(modifiers) = modifiers else { return Ok(Argument::Buffer(recipe.bytes())) };
    modifiers.split(',').try_for_each(|modifier| recipe.modify(modifier))?;
    Ok(Argument::Made(recipe))
}

/// Reads up to `limit` bytes of a file, which may be a pipe or a device that never ends.
pub(crate) fn read_file(path: &Path, limit: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if std::fs::File::open(path)?.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(std::io::Error::other(format!("it has more than {limit} bytes")));
    }
    Ok(bytes)
}

impl FromStr for Argument {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let wrong = |why: &str| Error::Input(format!("cannot read the argument {text:?}: {why}"));
        let Some((kind, rest)) = text.split_once(':') else {
            let forms = "give a number of up to 64 bits, TYPE:NUMBER, buf:N, seq:N, mix:N, hex:BYTES, str:TEXT, \
                         file:PATH, argN+OFFSET, slice:BUFFER or string:TEXT";
            return within(&text.to_ascii_lowercase()).or_else(|| number(text, None)).ok_or_else(|| wrong(forms));
        };
        Ok(match kind.to_ascii_lowercase().as_str() {
            kind @ ("buf" | "seq" | "mix" | "hex") => buffer(kind, rest).map_err(|why| wrong(&why))?,
            "str" => Self::Buffer([rest.as_bytes(), &[0]].concat()),
            "file" => Self::Buffer(read_file(rest.as_ref(), MAX_BUFFER).map_err(|error| wrong(&error.to_string()))?),
            "string" => Self::String(rest.into()),
            "slice" => match Some(rest)
                .filter(|rest| !rest.to_ascii_lowercase().starts_with("slice:"))
                .map(str::parse)
                .transpose()?
            {
                Some(pointer @ (Self::Buffer(_) | Self::Made(_) | Self::Within { .. })) => {
                    Self::Slice(Box::new(pointer))
                }
                _ => return Err(wrong("a slice is made of a buffer, as in slice:seq:8")),
            },
            _ => {
                let ty = kind.parse().map_err(|error| {
                    wrong(&format!("{error}, and the buffers buf seq mix hex str file slice string"))
                })?;
                number(rest, Some(ty)).ok_or_else(|| wrong(&format!("{rest:?} is no {ty}")))?
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Argument::{self, *};
    use crate::Type;

    #[test]
    fn reads_every_form() {
        let cases = [
            ("-1", Integer(-1, None)),
            ("0xFF", Integer(255, None)),
            ("i32:-5", Integer(-5, Some(Type::I32))),
            ("1.5", Float(1.5, None)),
            ("f32:2", Float(2.0, Some(Type::F32))),
            ("seq:3", Buffer(vec![0, 1, 2])),
            ("hex:00 fF", Buffer(vec![0, 255])),
            ("str:a:b", Buffer(b"a:b\0".into())),
            ("arg1-0x10", Within { argument: 1, offset: -16 }),
            ("slice:buf:1", Slice(Box::new(Buffer(vec![0])))),
            ("string:", String(Vec::new())),
        ];
        for (text, expected) in cases {
            assert_eq!(text.parse::<Argument>().unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn refuses_what_it_would_have_to_guess() {
        for text in ["", "x", "99999999999999999999", "--1", "i32:1.5", "hex:0", "buf:-1", "slice:3", "arg", "u7:1"] {
            assert!(text.parse::<Argument>().is_err(), "{text}");
        }
    }
}
