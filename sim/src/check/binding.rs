//! Fits a contract's arguments to a function's parameters.

use isasim_core::Port;
use isasim_loader::Pointee;

use super::builtin::Builtin;
use super::case::Case;
use super::expression::Expression;
use super::file::{Custom, Form, Operand};
use crate::call::spell;
use crate::signature::{Parts, Signature};
use crate::{Convention, Type, Value};

/// What an argument is made from: a span of the case, or one of its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Pointer(usize),
    Slice(usize),
    String(usize),
    Length(usize),
    Number(usize),
}

/// What the types of a function demand of a span.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grain {
    /// The bytes that one unit of its length stands for.
    pub unit: u64,
    pub alignment: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Binding {
    pub roles: Vec<Role>,
    pub parameters: Vec<Parts>,
    pub results: Vec<Parts>,
    /// By span.
    pub grains: Vec<Grain>,
    /// The only length there is, if the function takes none.
    pub fixed_length: Option<u64>,
    /// The type of each number.
    pub number_types: Vec<Type>,
    /// Whether the function's file says nothing of its parameters.
    pub is_guess: bool,
}

impl Role {
    fn parts(self, number: Type, port: Port) -> Parts {
        match self {
            Self::Pointer(_) => vec![Type::Pointer],
            Self::Slice(_) => vec![Type::Pointer, Type::word(port), Type::word(port)],
            Self::String(_) => vec![Type::Pointer, Type::word(port)],
            Self::Length(_) => vec![Type::word(port)],
            Self::Number(_) => vec![number],
        }
    }

    pub fn span(self) -> Option<usize> {
        match self {
            Self::Pointer(span) | Self::Slice(span) | Self::String(span) => Some(span),
            Self::Length(_) | Self::Number(_) => None,
        }
    }
}

/// Whether the scalars of `wanted` can be passed as those of `declared`. An address may be declared as an integer.
fn fits(wanted: &[Parts], declared: &[Parts], port: Port) -> bool {
    let (wanted, declared) = (wanted.concat(), declared.concat());
    let fit = |(wanted, declared): (&Type, &Type)| match wanted {
        Type::Pointer => !declared.is_float() && declared.size(port) == port.word_size(),
        _ => *declared != Type::Pointer && (declared.is_float() || !wanted.is_float()),
    };
    wanted.len() == declared.len() && wanted.iter().zip(&declared).all(fit)
}

impl Binding {
    /// `wanted` has the types of each role, which give way to those that are declared.
    fn new(roles: &[Role], wanted: Vec<Parts>, signature: &Signature, port: Port) -> Option<Self> {
        let parameters = signature.parameters.clone().unwrap_or_else(|| wanted.clone());
        if !fits(&wanted, &parameters, port) {
            return None;
        }
        // Each scalar, with the pointee and the number of scalars of the parameter that it is part of.
        let mut scalars = parameters.iter().enumerate().flat_map(|(index, parts)| {
            let pointee = signature.pointees.get(index).copied().flatten();
            parts.iter().map(move |ty| (*ty, pointee, parts.len()))
        });
        let (mut grains, mut number_types, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        for (role, parts) in roles.iter().zip(&wanted) {
            let (ty, pointee, width) = scalars.next()?;
            scalars.by_ref().take(parts.len() - 1).for_each(drop);
            let (size, alignment) = pointee.map_or((0, 1), |Pointee { size, alignment, .. }| (size, alignment));
            match role {
                Role::Number(_) => number_types.push(ty),
                Role::Length(_) => {}
                _ => {
                    grains.push(Grain { unit: if width > 1 { size.max(1) } else { 1 }, alignment });
                    sizes.push(size);
                }
            }
        }
        let has_length = roles.iter().any(|role| matches!(role, Role::Slice(_) | Role::String(_) | Role::Length(_)));
        Some(Self {
            roles: roles.to_vec(),
            results: signature.results.clone().unwrap_or_default(),
            grains,
            fixed_length: sizes.first().copied().filter(|_| !has_length),
            number_types,
            is_guess: signature.parameters.is_none(),
            parameters: parameters.clone(),
        })
    }

    /// The ways in which a function may take a built-in contract's arguments, the likeliest first. `length` is for one
    /// that takes no length.
    pub fn of_builtin(
        builtin: Builtin,
        signature: &Signature,
        convention: Convention,
        length: Option<u64>,
        port: Port,
    ) -> Result<Vec<Self>, String> {
        let byte = if matches!(builtin, Builtin::Memset | Builtin::Memchr) { Type::I32 } else { Type::U8 };
        let result = match builtin {
            Builtin::GoMemmove | Builtin::GoMemclr => None,
            Builtin::Memmove | Builtin::Memcpy | Builtin::Memset if convention != Convention::C || length.is_some() => {
                None
            }
            Builtin::Memmove | Builtin::Memcpy | Builtin::Memset | Builtin::Memchr => Some(Type::Pointer),
            Builtin::GoMemequal => Some(Type::Bool),
            // An `int` and a `long` agree in these bits.
            _ if convention == Convention::C && builtin != Builtin::Strlen => Some(Type::I32),
            _ => Some(Type::word(port)),
        };
        let types = |roles: &[Role]| roles.iter().map(|role| role.parts(byte, port)).collect::<Vec<_>>();
        let shapes = builtin.shapes();
        let mut bindings: Vec<_> =
            shapes.iter().filter_map(|roles| Self::new(roles, types(roles), signature, port)).collect();
        let takes = || spell(signature.parameters.as_deref().unwrap_or_default());
        if bindings.is_empty() {
            return Err(format!("it takes {}, and {} passes {}", takes(), builtin.name(), spell(&types(shapes[0]))));
        }
        for binding in &mut bindings {
            binding.fixed_length =
                binding.fixed_length.filter(|_| builtin != Builtin::Strlen).map(|size| length.unwrap_or(size));
            binding.results =
                signature.results.clone().unwrap_or_else(|| result.map(|ty| vec![ty]).into_iter().collect());
        }
        if length.is_some() {
            bindings.retain(|binding| binding.fixed_length.is_some());
        } else {
            // A pointer to a byte is one to any number of them.
            bindings.retain(|binding| binding.fixed_length.is_none_or(|size| size > 1));
        }
        match bindings.first().map(|binding| binding.results.concat()) {
            None if length.is_some() => Err("--length is for a function that takes none".into()),
            None => Err(format!("it takes {} and no length; give that with --length", takes())),
            Some(results) if !builtin.writes() && !matches!(results[..], [ty] if !ty.is_float()) => {
                Err(format!("it gives {}, and {} wants one answer", spell(&bindings[0].results), builtin.name()))
            }
            Some(_) => Ok(bindings),
        }
    }

    pub fn of_custom(custom: &Custom, signature: &Signature, port: Port) -> Result<Self, String> {
        let (mut roles, mut wanted, mut buffers, mut own_types) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for operand in &custom.arguments {
            let (role, ty) = match operand {
                Operand::Buffer { form, element, count, .. } => {
                    let role = match form {
                        Form::Pointer => Role::Pointer,
                        Form::Slice => Role::Slice,
                        Form::String => Role::String,
                    };
                    buffers.push((*element, count));
                    (role(buffers.len() - 1), None)
                }
                Operand::Integer(ty, _) | Operand::Range { ty, is_whole: true, .. } => {
                    (Role::Number(own_types.len()), *ty)
                }
                Operand::Range { ty, .. } => (Role::Number(own_types.len()), ty.or(Some(Type::F64))),
            };
            own_types.extend(role.span().is_none().then_some(ty));
            wanted.push(role.parts(ty.unwrap_or(Type::word(port)), port));
            roles.push(role);
        }
        let mut binding = Self::new(&roles, wanted.clone(), signature, port).ok_or_else(|| {
            let takes = spell(signature.parameters.as_deref().unwrap_or_default());
            format!("it takes {takes}, and the contract passes {}", spell(&wanted))
        })?;
        for (grain, (element, count)) in binding.grains.iter_mut().zip(buffers) {
            if let Some(size) = element.map(|ty| ty.size(port) as u64) {
                *grain = Grain { unit: size, alignment: size };
            } else if binding.is_guess {
                grain.alignment = implied_alignment(count, custom.variables.len());
            }
        }
        binding.fixed_length = None;
        let writes = custom.arguments.iter().any(|operand| matches!(operand, Operand::Buffer { writable: true, .. }));
        if let Some(types) = &custom.results {
            binding.results = types.iter().map(|ty| vec![*ty]).collect();
        } else if signature.results.is_none() && !writes {
            let float = binding.number_types.iter().copied().find(|ty| ty.is_float());
            binding.results = vec![vec![float.unwrap_or(Type::word(port))]];
        }
        Ok(binding)
    }

    /// Whether the function's types allow a case.
    pub fn admits(&self, case: &Case) -> bool {
        case.spans.iter().zip(&self.grains).all(|(span, Grain { unit, alignment })| {
            case.start(span).is_multiple_of(*alignment)
                && span.len.is_multiple_of(*unit)
                && self.fixed_length.is_none_or(|length| span.len == length)
        })
    }

    /// Adds the scalars of a case. `address` says where a span starts.
    pub fn scalars(&self, case: &Case, address: impl Fn(usize) -> u64, port: Port, scalars: &mut Vec<Value>) {
        let mut types = self.parameters.iter().flatten();
        let mut push =
            |bits: &[u64]| scalars.extend(bits.iter().zip(&mut types).map(|(bits, ty)| Value::new(*ty, *bits, port)));
        let length = |span: usize| case.spans[span].len / self.grains[span].unit;
        for role in &self.roles {
            match *role {
                Role::Pointer(span) => push(&[address(span)]),
                Role::Slice(span) => push(&[address(span), length(span), length(span)]),
                Role::String(span) => push(&[address(span), length(span)]),
                Role::Length(span) => push(&[length(span)]),
                Role::Number(index) => push(&[case.numbers[index]]),
            }
        }
    }
}

/// A length such as `8*n` speaks of elements of that size, which a function may take to be aligned.
fn implied_alignment(count: &Expression, variables: usize) -> u64 {
    let [even, odd] = [2, 3].map(|value| count.value(&vec![value; variables]).unwrap_or(1));
    let alignment = 1 << (even | odd).trailing_zeros().min(3);
    if alignment >= 4 && even != odd { alignment } else { 1 }
}
