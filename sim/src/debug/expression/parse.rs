//! Reading an expression, with C's operators and their precedence.

use isasim_core::{Register, RegisterClass, SingleLayout};

use super::{Datum, Expression, Node, Reading};
use crate::debug::Debugger;
use crate::{Error, Type};

/// With their precedence. Of two that start alike, the longer comes first.
#[rustfmt::skip]
const OPERATORS: [(&str, u8); 18] = [
    ("||", 1), ("&&", 2), ("|", 3), ("^", 4), ("&", 5), ("==", 6), ("!=", 6), ("<<", 8), (">>", 8),
    ("<=", 7), (">=", 7), ("<", 7), (">", 7), ("+", 9), ("-", 9), ("*", 10), ("/", 10), ("%", 10),
];

/// No symbol that a user would type is longer.
const LONGEST_NAME: usize = 512;

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// isasim's name for a type, or C's or Go's.
fn type_named(name: &str) -> Option<Type> {
    let name = name.trim().to_ascii_lowercase();
    let own = match name.strip_suffix("_t").unwrap_or(&name) {
        "char" | "unsigned char" | "byte" => "u8".into(),
        "short" => "i16".into(),
        "unsigned short" => "u16".into(),
        "int" => "i32".into(),
        "unsigned" | "unsigned int" => "u32".into(),
        "long long" => "i64".into(),
        "long" | "unsigned long" | "uintptr" | "void" => "ptr".into(),
        "float" => "f32".into(),
        "double" => "f64".into(),
        other => other.replace("uint", "u").replace("int", "i").replace("float", "f"),
    };
    own.parse().ok()
}

fn number(text: &str) -> Option<Datum> {
    let text = text.replace('_', "").to_ascii_lowercase();
    let radixes = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)];
    let (digits, radix) = radixes.into_iter().find_map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, radix)))?;
    match u64::from_str_radix(digits, radix) {
        Ok(value) => Some(Datum::number(value as i64)),
        Err(_) if radix == 16 && digits.len() > 16 => {
            let bytes = hex::decode(format!("{}{digits}", "0".repeat(digits.len() % 2))).ok()?;
            Some(Datum::Wide(bytes.into_iter().rev().collect()))
        }
        Err(_) => text.parse().ok().filter(|_| text.contains(['.', 'e'])).map(Datum::Float),
    }
}

struct Parser<'a> {
    debugger: &'a Debugger,
    reading: Reading,
    rest: &'a str,
    /// How many more operators and brackets there may be. That bounds the depth of every recursion.
    room: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn wanted(&self, what: &str) -> Error {
        let found: String = self.rest.trim().chars().take(24).collect();
        Error::Input(if found.is_empty() {
            format!("{what} is missing")
        } else {
            format!("{what} should stand at {found:?}")
        })
    }

    fn expect(&mut self, token: &str) -> Result<(), Error> {
        if self.eat(token) { Ok(()) } else { Err(self.wanted(&format!("a {token}"))) }
    }

    fn spend(&mut self) -> Result<(), Error> {
        let most = self.debugger.max_expression_size;
        let refusal = || {
            Error::Input(format!("an expression may have {most} operators and brackets; --max-expression allows more"))
        };
        self.room = self.room.checked_sub(1).ok_or_else(refusal)?;
        Ok(())
    }

    fn binary(&mut self, weakest: u8) -> Result<Node, Error> {
        let mut left = self.unary()?;
        loop {
            let next = OPERATORS.into_iter().find(|(operator, _)| self.rest.trim_start().starts_with(operator));
            let Some((operator, precedence)) = next.filter(|(_, precedence)| *precedence >= weakest) else {
                return Ok(left);
            };
            self.eat(operator);
            self.spend()?;
            left = Node::Binary(operator, left.into(), self.binary(precedence + 1)?.into());
        }
    }

    /// Takes `open`, a type and `close`, if that is what comes.
    fn bracketed_type(&mut self, open: char, close: &str) -> Option<Type> {
        let inside = self.rest.trim_start().strip_prefix(open)?;
        let (name, after) = inside.split_at(inside.find(|c| !is_in_word(c) && c != ' ')?);
        let after = after.strip_prefix(close)?;
        // A register such as f32 or s8 in brackets is no cast.
        let ty = type_named(name).filter(|_| self.debugger.cpu().register(name.trim()).is_none())?;
        self.rest = after;
        Some(ty)
    }

    fn operand(&mut self) -> Result<Box<Node>, Error> {
        self.spend()?;
        self.unary().map(Box::new)
    }

    fn unary(&mut self) -> Result<Node, Error> {
        if let Some(operator) = ['-', '~', '!'].into_iter().find(|operator| self.eat(&operator.to_string())) {
            return Ok(Node::Unary(operator, self.operand()?));
        } else if self.eat("*") {
            let ty = self.bracketed_type('(', "*)").unwrap_or(Type::Pointer);
            return Ok(Node::Memory(ty, self.operand()?));
        } else if let Some(ty) = self.bracketed_type('{', "}") {
            return Ok(Node::Memory(ty, self.operand()?));
        } else if let Some(ty) = self.bracketed_type('(', ")") {
            return Ok(Node::Cast(ty, self.operand()?));
        } else if self.bracketed_type('(', "*)").is_some() {
            return Ok(*self.operand()?);
        } else if self.eat("&") {
            return match *self.operand()? {
                Node::Memory(_, address) => Ok(*address),
                symbol @ Node::Symbol { .. } => Ok(symbol),
                _ => Err(Error::input("only a symbol or memory has an address")),
            };
        }
        let mut node = self.primary()?;
        while self.eat("[") {
            self.spend()?;
            let index = self.binary(0)?.into();
            self.expect("]")?;
            node = match node {
                Node::Lanes(register, ty) => Node::Lane(register, ty, index),
                node => Node::Memory(Type::U8, Node::Binary("+", node.into(), index).into()),
            };
        }
        Ok(node)
    }

    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        taken
    }

    fn primary(&mut self) -> Result<Node, Error> {
        if self.eat("(") {
            self.spend()?;
            let inner = self.binary(0)?;
            return self.expect(")").map(|()| inner);
        }
        if self.eat("'") {
            let name = self.take(self.rest.find('\'').ok_or_else(|| Error::input("a closing ' is missing"))?);
            self.eat("'");
            return match name.as_bytes() {
                _ if let Some(node) = self.symbol(name) => Ok(node),
                [byte] => Ok(Node::Constant(Datum::number((*byte).into()))),
                _ => Err(self.unknown(name)),
            };
        }
        if !self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            return self.name();
        }
        let is_hex = self.rest.starts_with("0x") || self.rest.starts_with("0X");
        let is_in_number = |&(at, c): &(usize, char)| {
            is_in_word(c) || c == '.' || !is_hex && matches!(c, '+' | '-') && self.rest[..at].ends_with(['e', 'E'])
        };
        let end = self.rest.char_indices().find(|pair| !is_in_number(pair)).map_or(self.rest.len(), |(at, _)| at);
        let text = self.take(end);
        number(text).map(Node::Constant).ok_or_else(|| Error::Input(format!("{text} is no number of up to 64 bits")))
    }

    /// Takes the longest name that means something. Go's may hold `/`, `-` and `(*T)`, which are operators too.
    fn name(&mut self) -> Result<Node, Error> {
        let (mut ends, text) = (Vec::new(), self.rest);
        for (at, c) in text.char_indices().chain([(text.len(), ' ')]).take(LONGEST_NAME) {
            if !is_in_word(c) && text[..at].ends_with(is_in_word) {
                ends.push(at);
            }
            if !is_in_word(c) && !"$%.·∕/-(*)@".contains(c) {
                break;
            }
        }
        let is_whole = |end: &&usize| !text[**end..].starts_with(['.', '·']);
        if let Some((end, node)) =
            ends.iter().rev().filter(is_whole).find_map(|&end| Some((end, self.meaning(&text[..end])?)))
        {
            self.take(end);
            return Ok(node);
        }
        let is_last = |end: &&usize| is_whole(end) && !text[**end..].starts_with('/');
        Err(ends.iter().find(is_last).map_or_else(|| self.wanted("a value"), |&end| self.unknown(&text[..end])))
    }

    fn unknown(&self, name: &str) -> Error {
        let cpu = self.debugger.cpu();
        if let Some(register) = name.split_once('.').and_then(|(register, _)| cpu.register(register)) {
            let fields = register.fields.iter().map(|field| format!("{} ", field.0)).collect::<String>();
            return Error::Input(format!(
                "{name}: after {}. can stand {fields}u8 i8 u16 ... u64 i64 f32 f64",
                register.name
            ));
        }
        match self.debugger.symbol(name) {
            Err(error) if !name.starts_with(['$', '%']) => {
                Error::Input(format!("{name} is no register or flag, and: {error}"))
            }
            _ => Error::Input(format!("{} has no register or flag {name}; `regs all` lists them", cpu.port())),
        }
    }

    fn meaning(&self, name: &str) -> Option<Node> {
        let (cpu, bare) = (self.debugger.cpu(), name.trim_start_matches(['$', '%']));
        let abi = cpu.abi();
        let role = || match bare {
            "sp" => Some(abi.stack_pointer),
            "fp" => abi.frame_pointer,
            "lr" | "ra" => abi.link,
            _ => None,
        };
        let argument = bare.to_ascii_lowercase().strip_prefix("arg").and_then(|index| index.parse().ok());
        let in_register = || bare.split_once('.').and_then(|(register, part)| self.part(cpu.register(register)?, part));
        (argument.map(Node::Argument))
            .or_else(|| cpu.register(bare).or_else(|| cpu.register(role()?)).map(Node::Register))
            .or_else(|| self.symbol(name))
            .or_else(in_register)
            .or_else(|| {
                let flags = cpu.registers().iter().filter(|register| register.class == RegisterClass::Flags);
                flags.chain(cpu.registers()).find_map(|register| field(register, bare))
            })
    }

    fn symbol(&self, name: &str) -> Option<Node> {
        let symbol = self.debugger.find_symbol(name)?;
        let node = Node::Symbol { address: symbol.address, size: symbol.size };
        let ty = Type::integer(symbol.size, symbol.size > 1);
        Some(match ty.filter(|_| self.reading == Reading::Values && !symbol.is_function()) {
            Some(ty) => Node::Memory(ty, node.into()),
            None => node,
        })
    }

    /// A register's field, its lanes of a type, or the scalar of a type that it holds.
    fn part(&self, register: &'static Register, name: &str) -> Option<Node> {
        let cpu = self.debugger.cpu();
        let Some(ty) = type_named(name) else { return field(register, name) };
        let width = Some(8 * ty.size(cpu.port())).filter(|&width| width <= register.bits)?;
        Some(match (register.class, ty, cpu.abi().single) {
            (RegisterClass::Vector, ..) => Node::Lanes(register, ty),
            (RegisterClass::Float, Type::F32, SingleLayout::High) => Node::Bits(register, 32, 32, Some(ty)),
            (RegisterClass::Float, Type::F32, SingleLayout::Double) => Node::Register(register),
            _ => Node::Bits(register, 0, width, Some(ty)),
        })
    }
}

fn field(register: &'static Register, name: &str) -> Option<Node> {
    let &(_, low, width) = register.fields.iter().find(|field| field.0.eq_ignore_ascii_case(name))?;
    Some(Node::Bits(register, low.into(), width.into(), None))
}

impl Debugger {
    /// Reads an expression at the start of `text`, and gives what is left.
    pub fn parse_start<'a>(&self, text: &'a str, reading: Reading) -> Result<(Expression, &'a str), Error> {
        let mut parser = Parser { debugger: self, reading, rest: text, room: self.max_expression_size };
        let root = parser.binary(0)?;
        let (own, rest) = text.split_at(text.len() - parser.rest.len());
        Ok((Expression { text: own.trim().into(), root }, rest.trim()))
    }

    pub fn parse(&self, text: &str, reading: Reading) -> Result<Expression, Error> {
        match self.parse_start(text, reading)? {
            (expression, "") => Ok(expression),
            (_, rest) => Err(Parser { debugger: self, reading, rest, room: 0 }.wanted("an operator")),
        }
    }
}
