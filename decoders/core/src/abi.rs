//! Calling conventions as data. Registers go by the names in the port's description.

/// How functions are called on a port.
#[derive(Clone, Copy, Debug)]
pub struct Abi {
    pub stack_pointer: &'static str,
    /// Where a call leaves its return address, unless it pushes it.
    pub link: Option<&'static str>,
    pub frame_pointer: Option<&'static str>,
    pub thread_pointer: &'static str,
    pub single: SingleLayout,
    pub c: CConvention,
    pub go: GoConvention,
}

/// How a 64-bit floating-point register holds a 32-bit value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SingleLayout {
    Low,
    /// In the low half, under a half of ones.
    NanBoxed,
    High,
    /// Converted to double precision.
    Double,
}

/// The System V convention for scalar arguments.
#[derive(Clone, Copy, Debug)]
pub struct CConvention {
    pub integer_args: &'static [&'static str],
    pub float_args: &'static [&'static str],
    /// The second holds the other half of a result that is two words wide.
    pub integer_results: &'static [&'static str],
    pub float_result: &'static str,
    pub slots: ArgumentSlots,
    pub narrow: NarrowIntegers,
    /// From the stack pointer at entry to the first argument slot in memory.
    pub stack_args: u64,
    /// The bytes below the stack pointer that a function may use.
    pub red_zone: u64,
    /// What a function must leave as it found it, beside the stack pointer.
    pub preserved: &'static [&'static str],
    /// Holds the function's own address at entry.
    pub entry_address: Option<&'static str>,
    /// Holds the global pointer or TOC.
    pub global_pointer: Option<&'static str>,
}

/// How arguments are dealt to registers and the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentSlots {
    /// Integers and floats each take the next register of their kind, then the next stack slot.
    Separate,
    /// The same, but floats that find no register take integer registers first.
    FloatsSpillToIntegers,
    /// The nth argument takes the nth register of its kind; the stack starts where the registers end.
    ByPosition,
    /// Every argument has a stack slot and uses up an integer register; floats take the next float register.
    Shadowed,
    /// Every argument has aligned stack words, the first of which travel in integer registers; only leading floats
    /// take float registers.
    Words,
}

/// What the upper bits of a register hold for an integer that is narrower than it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NarrowIntegers {
    /// Extended by its type.
    Extended,
    /// Extended by its type to 32 bits, then sign-extended.
    SignExtended32,
    /// Extended by its type to 32 bits, under anything.
    Extended32,
    /// Anything.
    Unspecified,
}

/// Go's ABI0 and ABIInternal.
#[derive(Clone, Copy, Debug)]
pub struct GoConvention {
    /// The minor number of the first Go 1 release whose ABIInternal uses registers on this port.
    pub registers_since: Option<u32>,
    /// For results too.
    pub integer_args: &'static [&'static str],
    pub float_args: &'static [&'static str],
    /// From the stack pointer at entry to the first argument in memory.
    pub stack_args: u64,
    pub g: &'static str,
    pub closure: &'static str,
    /// Registers that hold zero by convention.
    pub zeroed: &'static [&'static str],
    /// What a function must leave as it found it, beside the stack pointer, `g` and the zeroed ones.
    pub preserved: &'static [&'static str],
    /// Holds the program counter with its low 32 bits cleared.
    pub static_base: Option<&'static str>,
    /// The bytes below the stack pointer that a function may use.
    pub red_zone: u64,
}
