//! Expressions over registers, flags, lanes, symbols, memory and `argN`, and what they are worth.

mod parse;

use isasim_core::{Cpu, Endian, Register, RegisterClass, sign_extend};
use isasim_engine::Watch;

use super::{Debugger, Trigger};
use crate::{Error, Type, Value};

/// What the name of a variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// Its content, if it has the size of an integer.
    Values,
    Addresses,
}

/// An expression whose names have been looked up.
#[derive(Clone, Debug)]
pub struct Expression {
    text: String,
    root: Node,
}

#[derive(Clone, Debug)]
enum Node {
    Constant(Datum),
    Symbol {
        address: u64,
        size: u64,
    },
    Argument(usize),
    Register(&'static Register),
    /// A flag, field or scalar within a register: its lowest bit and width. Without a type it is unsigned.
    Bits(&'static Register, usize, usize, Option<Type>),
    Lanes(&'static Register, Type),
    Lane(&'static Register, Type, Box<Node>),
    Memory(Type, Box<Node>),
    Cast(Type, Box<Node>),
    Unary(char, Box<Node>),
    Binary(&'static str, Box<Node>, Box<Node>),
}

/// The value of an expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    /// `size` is in bytes, and zero for a number that has none of its own.
    Integer {
        value: i64,
        size: usize,
    },
    Float(f64),
    /// More than 64 bits, the least significant byte first.
    Wide(Vec<u8>),
    /// With the size of each.
    Lanes(Vec<Value>, usize),
}

/// Something that can be assigned to.
enum Place {
    Bits(&'static Register, usize, usize, Option<Type>),
    Memory(Type, u64),
}

impl Datum {
    fn number(value: i64) -> Self {
        Self::Integer { value, size: 0 }
    }

    fn of(value: Value, size: usize) -> Self {
        match value.ty() {
            Type::F32 => Self::Float(f32::from_bits(value.bits() as u32).into()),
            Type::F64 => Self::Float(f64::from_bits(value.bits())),
            _ => Self::Integer { value: value.bits() as i64, size },
        }
    }

    fn integer(&self) -> Result<i64, Error> {
        match self {
            Self::Integer { value, .. } => Ok(*value),
            Self::Float(_) => Err(Error::input("a float stands where an integer must; convert it, as in (i64)f0")),
            _ => Err(Error::input("a vector stands where a number must; pick a lane, as in v0.u32[1]")),
        }
    }

    fn float(&self) -> Result<f64, Error> {
        if let Self::Float(value) = self { Ok(*value) } else { Ok(self.integer()? as f64) }
    }

    /// Its bits as a `ty`, or else as an integer.
    fn bits(&self, ty: Option<Type>) -> Result<u64, Error> {
        Ok(match (ty, self) {
            (Some(Type::F32), _) => (self.float()? as f32).to_bits().into(),
            (Some(Type::F64), _) => self.float()?.to_bits(),
            (Some(_), Self::Float(value)) => *value as i64 as u64,
            _ => self.integer()? as u64,
        })
    }

    /// What a register holds: a float if it is a floating-point register, and a word as a signed number.
    pub fn in_register(cpu: Cpu, register: &Register, bytes: &[u8]) -> Self {
        let low = Endian::Little.read(&bytes[..bytes.len().min(8)]);
        match (register.class, register.bits) {
            (RegisterClass::Float, 32) => Self::Float(f32::from_bits(low as u32).into()),
            (RegisterClass::Float, 64)
                if cpu.abi().single == isasim_core::SingleLayout::NanBoxed && low >> 32 == 0xffff_ffff =>
            {
                Self::Float(f32::from_bits(low as u32).into())
            }
            (RegisterClass::Float, 64) => Self::Float(f64::from_bits(low)),
            (RegisterClass::Float, 80) => Self::Float(extended(low, u16::from_le_bytes([bytes[8], bytes[9]]))),
            (_, 65..) => Self::Wide(bytes.into()),
            (RegisterClass::Integer, 32) => Self::Integer { value: sign_extend(low, 32), size: 4 },
            _ => Self::Integer { value: low as i64, size: bytes.len() },
        }
    }
}

/// About what an 80-bit float is worth.
fn extended(significand: u64, top: u16) -> f64 {
    let magnitude = match i32::from(top & 0x7fff) - 0x3fff {
        0x4000 if significand << 1 == 0 => f64::INFINITY,
        0x4000 => f64::NAN,
        _ if significand == 0 => 0.0,
        exponent => significand as f64 / 2f64.powi(63) * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2),
    };
    if top >> 15 == 0 { magnitude } else { -magnitude }
}

fn compare<T: PartialOrd>(operator: &str, a: T, b: T) -> Option<Datum> {
    let holds = match operator {
        "==" => a == b,
        "!=" => a != b,
        "<" => a < b,
        "<=" => a <= b,
        ">" => a > b,
        ">=" => a >= b,
        _ => return None,
    };
    Some(Datum::number(holds.into()))
}

fn apply(operator: &str, left: &Datum, right: &Datum) -> Result<Datum, Error> {
    if let (&Datum::Integer { value: a, size: first }, &Datum::Integer { value: b, size: second }) = (left, right) {
        let size = first.max(second);
        // Both readings of the bits are equal to a narrow value, so that a byte can be -1 or 0xff.
        let fits = |value: i64| (-1 << (8 * size - 1)..1 << (8 * size)).contains(&value);
        let is_narrow = matches!(operator, "==" | "!=") && (1..8).contains(&size) && fits(a) && fits(b);
        let mask = if is_narrow { (1 << (8 * size)) - 1 } else { -1 };
        let value = match operator {
            _ if let Some(truth) = compare(operator, a & mask, b & mask) => return Ok(truth),
            "/" | "%" if b == 0 => return Err(Error::input("division by zero")),
            "+" => a.wrapping_add(b),
            "-" => a.wrapping_sub(b),
            "*" => a.wrapping_mul(b),
            "/" => a.wrapping_div(b),
            "%" => a.wrapping_rem(b),
            "&" => a & b,
            "|" => a | b,
            "^" => a ^ b,
            _ if !(0..64).contains(&b) => 0,
            "<<" => a << b,
            _ if first == 4 && a < 0 => (a as u32 as u64 >> b) as i64,
            _ => (a as u64 >> b) as i64,
        };
        return Ok(Datum::number(value));
    }
    if let (Datum::Wide(a), Datum::Wide(b), "==" | "!=") = (left, right, operator) {
        let byte = |bytes: &[u8], index| bytes.get(index).copied().unwrap_or(0);
        let is_same = (0..a.len().max(b.len())).all(|index| byte(a, index) == byte(b, index));
        return Ok(Datum::number((is_same == (operator == "==")).into()));
    }
    let (a, b) = (left.float()?, right.float()?);
    Ok(Datum::Float(match operator {
        _ if let Some(truth) = compare(operator, a, b) => return Ok(truth),
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        _ => return Err(Error::Input(format!("{operator} takes integers"))),
    }))
}

/// Whether lane 0 is a vector's most significant. It is on the big-endian ports that keep their scalar floats there.
fn leads_high(cpu: Cpu) -> bool {
    let first =
        |class| cpu.registers().iter().find(|register| register.class == class).map(|register| register.slots());
    let (float, vector) = (first(RegisterClass::Float), first(RegisterClass::Vector));
    cpu.port().endian() == Endian::Big
        && float.zip(vector).is_some_and(|(float, vector)| float.first() == vector.last())
}

impl Expression {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The register that it is, if it is no more.
    pub fn register(&self) -> Option<&'static Register> {
        if let Node::Register(register) = self.root { Some(register) } else { None }
    }
}

impl Debugger {
    pub fn evaluate(&self, expression: &Expression) -> Result<Datum, Error> {
        self.value(&expression.root)
    }

    pub fn address(&self, expression: &Expression) -> Result<u64, Error> {
        self.pointer(&expression.root)
    }

    pub(super) fn test(&self, expression: &Expression) -> Result<bool, Error> {
        self.truth(&expression.root)
    }

    fn truth(&self, node: &Node) -> Result<bool, Error> {
        Ok(self.value(node)?.float()? != 0.0)
    }

    fn pointer(&self, node: &Node) -> Result<u64, Error> {
        let address = self.value(node)?.integer()? as u64;
        Ok(if self.cpu().port().word_size() == 4 && address >> 31 == u64::MAX >> 31 {
            address as u32 as u64
        } else {
            address
        })
    }

    fn value(&self, node: &Node) -> Result<Datum, Error> {
        let (cpu, port) = (self.cpu(), self.cpu().port());
        Ok(match node {
            Node::Constant(datum) => datum.clone(),
            Node::Symbol { address, .. } => Datum::number(*address as i64),
            Node::Argument(index) => Datum::number(self.argument(*index)? as i64),
            Node::Register(register) => Datum::in_register(cpu, register, &self.read_register(register)),
            Node::Lanes(register, ty) => {
                let bytes = self.read_register(register);
                let lanes =
                    bytes.chunks_exact(ty.size(port)).map(|lane| Value::new(*ty, Endian::Little.read(lane), port));
                Datum::Lanes(if leads_high(cpu) { lanes.rev().collect() } else { lanes.collect() }, ty.size(port))
            }
            Node::Bits(..) | Node::Lane(..) | Node::Memory(..) => match self.place(node)? {
                Place::Memory(ty, address) => {
                    let bits = port.endian().read(&self.read_memory(address, ty.size(port))?);
                    Datum::of(Value::new(ty, bits, port), ty.size(port))
                }
                Place::Bits(register, low, width, ty) => {
                    let bytes = self.read_register(register);
                    let bit = |index: usize| u64::from(bytes[(low + index) / 8] >> ((low + index) % 8) & 1) << index;
                    let value = Value::new(ty.unwrap_or(Type::U64), (0..width).map(bit).sum(), port);
                    Datum::of(value, width.div_ceil(8))
                }
            },
            Node::Cast(ty, inner) => {
                Datum::of(Value::new(*ty, self.value(inner)?.bits(Some(*ty))?, port), ty.size(port))
            }
            Node::Unary('!', inner) => Datum::number((!self.truth(inner)?).into()),
            Node::Unary('~', inner) => Datum::number(!self.value(inner)?.integer()?),
            Node::Unary(_, inner) => match self.value(inner)? {
                Datum::Float(value) => Datum::Float(-value),
                datum => Datum::number(datum.integer()?.wrapping_neg()),
            },
            Node::Binary("&&", a, b) => Datum::number((self.truth(a)? && self.truth(b)?).into()),
            Node::Binary("||", a, b) => Datum::number((self.truth(a)? || self.truth(b)?).into()),
            Node::Binary(operator, a, b) => apply(operator, &self.value(a)?, &self.value(b)?)?,
        })
    }

    fn place(&self, node: &Node) -> Result<Place, Error> {
        Ok(match *node {
            Node::Register(register) => Place::Bits(register, 0, register.bits, None),
            Node::Bits(register, low, width, ty) => Place::Bits(register, low, width, ty),
            Node::Lane(register, ty, ref index) => {
                let width = 8 * ty.size(self.cpu().port());
                let (count, index) = (register.bits / width, self.value(index)?.integer()? as usize);
                if index >= count {
                    return Err(Error::Input(format!("{}.{ty} has lanes 0 to {}", register.name, count - 1)));
                }
                Place::Bits(
                    register,
                    width * if leads_high(self.cpu()) { count - 1 - index } else { index },
                    width,
                    Some(ty),
                )
            }
            Node::Memory(ty, ref address) => Place::Memory(ty, self.pointer(address)?),
            _ => return Err(Error::input("give a register, flag, lane, variable or memory, such as *(u8*)arg0")),
        })
    }

    /// Assigns a value to a register, flag, lane, variable or memory.
    pub fn assign(&mut self, target: &Expression, value: &Expression) -> Result<(), Error> {
        let (datum, port) = (self.evaluate(value)?, self.cpu().port());
        let fitting = |bits: u64, width: usize, ty: Option<Type>| {
            let fits = width >= 64 || bits >> width == 0 || sign_extend(bits, width as u32) as u64 == bits;
            let refusal = || Error::Input(format!("{} does not fit in {width} bits", value.text));
            (fits || ty.is_some_and(Type::is_float)).then_some(bits).ok_or_else(refusal)
        };
        let (register, low, width, ty) = match self.place(&target.root)? {
            Place::Bits(register, low, width, ty) => (register, low, width, ty),
            Place::Memory(ty, address) => {
                let mut bytes = vec![0; ty.size(port)];
                port.endian().write(&mut bytes, fitting(datum.bits(Some(ty))?, 8 * ty.size(port), Some(ty))?);
                return self.write_memory(address, bytes);
            }
        };
        let ty = ty.or(match (register.class, width, &datum) {
            (RegisterClass::Float, 32, _) => Some(Type::F32),
            (RegisterClass::Float, 64, _) => Some(Type::F64),
            _ => None,
        });
        let source = match &datum {
            Datum::Wide(wide) if wide.iter().skip(width / 8).all(|&byte| byte == 0) => wide.clone(),
            Datum::Wide(_) => return Err(Error::Input(format!("{} does not fit in {width} bits", value.text))),
            _ => fitting(datum.bits(ty)?, width, ty)?.to_le_bytes().into(),
        };
        let mut bytes = self.read_register(register);
        for index in 0..width {
            let (bit, at) = (source.get(index / 8).map_or(0, |byte| byte >> (index % 8) & 1), low + index);
            bytes[at / 8] = bytes[at / 8] & !(1 << (at % 8)) | bit << (at % 8);
        }
        self.write_register(self.thread(), register, bytes)
    }

    /// What to watch for an expression: the register or memory that it names, or else the bytes that it points to.
    /// Without a `length` those are a whole variable or buffer, or else one byte.
    pub fn trigger(&self, expression: &Expression, length: Option<u64>) -> Result<Trigger, Error> {
        let (start, size) = match &expression.root {
            Node::Register(register)
            | Node::Bits(register, ..)
            | Node::Lanes(register, _)
            | Node::Lane(register, ..)
                if length.is_none() =>
            {
                return Ok(Trigger::Register(self.thread(), register));
            }
            Node::Memory(ty, address) => (self.pointer(address)?, ty.size(self.cpu().port()) as u64),
            Node::Symbol { address, size } => (*address, *size),
            Node::Argument(index) => {
                let buffer = self.buffers().find(|(number, _)| number == index);
                (self.argument(*index)?, buffer.map_or(1, |(_, buffer)| buffer.end - buffer.start))
            }
            node => (self.pointer(node)?, 1),
        };
        let range = start..start.saturating_add(length.unwrap_or(size.max(1)));
        if range.is_empty() {
            return Err(Error::input("there are no bytes in that"));
        }
        Ok(Trigger::Memory(Watch { range, reads: false, writes: true }))
    }
}
