//! The types of functions and the layout of variables, from DWARF.

use gimli::{DwAt, DwAte, DwLang};

use crate::Image;
use crate::dwarf::{Entry, LONGEST_CHAIN};

/// Go's attribute that holds a type's `reflect.Kind`.
const DW_AT_GO_KIND: DwAt = DwAt(0x2900);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Go,
    /// C, or another language that is not Go.
    C,
}

/// A type, as far as passing a value of it goes. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Int {
        size: u64,
        signed: bool,
    },
    Float {
        size: u64,
    },
    /// Also Go's maps, channels and function values.
    Pointer,
    /// A Go slice: pointer, length and capacity.
    Slice {
        element_size: u64,
    },
    /// A Go string: pointer and length.
    String,
    /// A structure, array, interface, complex number or vector.
    Other {
        size: u64,
    },
}

impl Type {
    /// The size of a value on a port whose pointers have `word_size` bytes.
    pub fn size(self, word_size: u64) -> u64 {
        match self {
            Self::Bool => 1,
            Self::Int { size, .. } | Self::Float { size } | Self::Other { size } => size,
            Self::Pointer => word_size,
            Self::String => 2 * word_size,
            Self::Slice { .. } => 3 * word_size,
        }
    }
}

/// A parameter or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Empty for C's result; Go calls its unnamed results `~r0`, `~r1` and so on.
    pub name: String,
    pub ty: Type,
    /// The type's name in the source, where it has one.
    pub type_name: Option<String>,
    /// What a pointer points to, or a slice's element.
    pub pointee: Option<Pointee>,
}

/// The size and alignment of a type, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointee {
    pub size: u64,
    pub alignment: u64,
    /// The type itself, or an array's innermost element.
    pub element: Type,
    pub is_array: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub language: Language,
    pub parameters: Vec<Parameter>,
    pub results: Vec<Parameter>,
    /// Whether C's parameters end in `...`.
    pub variadic: bool,
}

impl Image {
    /// The signature of the function that holds `address`. Assembly has none.
    pub fn signature(&self, address: u64) -> Option<Signature> {
        if self.go_function(address).is_some_and(|function| function.assembly) {
            return None;
        }
        let address = self.unbiased(address);
        let holds = |entry: &Entry| entry.ranges().any(|(start, end)| (start..end).contains(&address));
        let unit = self.debug_info()?.roots().find(holds)?;
        let language = match DwLang(unit.number(gimli::DW_AT_language)? as u16) {
            gimli::DW_LANG_Go => Language::Go,
            gimli::DW_LANG_Mips_Assembler => return None,
            _ => Language::C,
        };
        let function = unit.children().into_iter().find(|e| e.tag() == gimli::DW_TAG_subprogram && holds(e))?;
        // Of a function that is also inlined, C's abstract instance lists every parameter, but Go's concrete one does.
        let mut declaration = function.clone();
        if language == Language::C {
            let has_parameters = |e: &Entry| e.children().iter().any(|c| c.tag() == gimli::DW_TAG_formal_parameter);
            declaration = function.origins().filter(has_parameters).last().unwrap_or(declaration);
        }
        let mut signature = Signature { language, parameters: Vec::new(), results: Vec::new(), variadic: false };
        for child in declaration.children() {
            signature.variadic |= child.tag() == gimli::DW_TAG_unspecified_parameters;
            if child.tag() != gimli::DW_TAG_formal_parameter {
                continue;
            }
            let parameter = self.parameter(child.name().unwrap_or_default(), &child.type_entry()?);
            if child.number(gimli::DW_AT_variable_parameter) != Some(1) {
                signature.parameters.push(parameter);
            } else if parameter.name == "_" || !signature.results.contains(&parameter) {
                // Some releases of Go list a result twice in a function that defers.
                signature.results.push(parameter);
            }
        }
        if let Some(result) = function.type_entry().filter(|ty| language == Language::C && underlying(ty).is_some()) {
            signature.results.push(self.parameter(String::new(), &result));
        }
        Some(signature)
    }

    /// The offset of `member` in the global structure `variable`, such as `HasAVX2` in `internal/cpu.X86`.
    pub fn member_offset(&self, variable: &str, member: &str) -> Option<u64> {
        let named = |entry: &Entry, tag, name| entry.tag() == tag && entry.name().as_deref() == Some(name);
        let find = |unit: &Entry| {
            let variable = unit.children().into_iter().find(|entry| named(entry, gimli::DW_TAG_variable, variable))?;
            let members = underlying(&variable.type_entry()?)?.children();
            let member = members.iter().find(|entry| named(entry, gimli::DW_TAG_member, member))?;
            member.number(gimli::DW_AT_data_member_location)
        };
        // Go names a unit after its package, so the likely ones can go first.
        let (likely, others): (Vec<_>, Vec<_>) =
            self.debug_info()?.roots().partition(|unit| unit.name().is_some_and(|name| variable.starts_with(&name)));
        likely.iter().chain(&others).find_map(find)
    }

    fn parameter(&self, name: String, ty: &Entry) -> Parameter {
        let class = self.classify(ty).unwrap_or(Type::Other { size: 0 });
        let pointer = match class {
            Type::Pointer => underlying(ty),
            Type::Slice { .. } => underlying(ty).and_then(|slice| underlying(&slice.children().first()?.type_entry()?)),
            _ => None,
        };
        let pointee = pointer.and_then(|pointer| self.pointee(&pointer.type_entry()?, 3));
        Parameter { name, ty: class, type_name: ty.name(), pointee }
    }

    /// What lies more than `depth` levels within the type is taken to need a word's alignment.
    fn pointee(&self, ty: &Entry, depth: u32) -> Option<Pointee> {
        let ty = underlying(ty)?;
        let part = |ty: Option<Entry>| self.pointee(&ty?, depth.checked_sub(1)?);
        let alignment = |part: Option<Pointee>| part.map_or(self.word_size(), |part| part.alignment);
        let (size, alignment) = match ty.tag() {
            gimli::DW_TAG_array_type => {
                let count = |range: &Entry| {
                    range.number(gimli::DW_AT_count).or_else(|| range.number(gimli::DW_AT_upper_bound)?.checked_add(1))
                };
                let element = part(ty.type_entry());
                let product = || ty.children().iter().try_fold(element?.size, |size, r| size.checked_mul(count(r)?));
                (self.size_of(&ty).or_else(product)?, alignment(element))
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_union_type => {
                let members = ty.children().into_iter().take(32);
                (self.size_of(&ty)?, members.map(|member| alignment(part(member.type_entry()))).max().unwrap_or(1))
            }
            _ => self.size_of(&ty).map(|size| (size, 16))?,
        };
        let is_array = ty.tag() == gimli::DW_TAG_array_type;
        let element = if is_array { part(ty.type_entry()).map(|part| part.element) } else { self.classify(&ty) };
        let (alignment, element) =
            (alignment.min(1 << size.trailing_zeros().min(4)), element.unwrap_or(Type::Other { size }));
        Some(Pointee { size, alignment, element, is_array })
    }

    fn classify(&self, ty: &Entry) -> Option<Type> {
        const GO_SLICE: u64 = 23;
        const GO_STRING: u64 = 24;
        let ty = underlying(ty)?;
        if is_pointer(&ty) {
            return Some(Type::Pointer);
        }
        let size = self.size_of(&ty)?;
        let encoding = ty.number(gimli::DW_AT_encoding).map(|encoding| DwAte(encoding as u8));
        Some(match (ty.number(DW_AT_GO_KIND), encoding) {
            (Some(GO_SLICE), _) => {
                let element = underlying(&ty.children().first()?.type_entry()?)?.type_entry();
                Type::Slice { element_size: element.and_then(|element| self.size_of(&element)).unwrap_or(0) }
            }
            (Some(GO_STRING), _) => Type::String,
            (_, Some(gimli::DW_ATE_boolean)) => Type::Bool,
            (_, Some(gimli::DW_ATE_float)) => Type::Float { size },
            (_, Some(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char)) => Type::Int { size, signed: true },
            (_, Some(gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF)) => {
                Type::Int { size, signed: false }
            }
            _ if ty.tag() == gimli::DW_TAG_enumeration_type => Type::Int { size, signed: true },
            _ => Type::Other { size },
        })
    }

    fn size_of(&self, ty: &Entry) -> Option<u64> {
        let ty = underlying(ty)?;
        if is_pointer(&ty) { Some(self.word_size()) } else { ty.number(gimli::DW_AT_byte_size) }
    }
}

fn is_pointer(ty: &Entry) -> bool {
    matches!(ty.tag(), gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type | gimli::DW_TAG_subroutine_type)
}

/// The type beneath any names and qualifiers; `None` for `void`.
fn underlying<'a>(ty: &Entry<'a>) -> Option<Entry<'a>> {
    let is_alias = |ty: &Entry| match ty.tag() {
        gimli::DW_TAG_typedef
        | gimli::DW_TAG_const_type
        | gimli::DW_TAG_volatile_type
        | gimli::DW_TAG_restrict_type
        | gimli::DW_TAG_atomic_type => true,
        gimli::DW_TAG_enumeration_type => ty.type_entry().is_some(),
        _ => false,
    };
    std::iter::successors(Some(ty.clone()), Entry::type_entry).take(LONGEST_CHAIN).find(|ty| !is_alias(ty))
}
