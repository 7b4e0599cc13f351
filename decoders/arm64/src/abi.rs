//! The AAPCS64 and Go calling conventions.

use isasim_core::{Abi, ArgumentSlots, CConvention, GoConvention, NarrowIntegers, SingleLayout};

pub static ABI: Abi = Abi {
    stack_pointer: "sp",
    link: Some("x30"),
    frame_pointer: Some("x29"),
    thread_pointer: "tpidr_el0",
    single: SingleLayout::Low,
    c: CConvention {
        integer_args: &["x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7"],
        float_args: &["d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7"],
        integer_results: &["x0", "x1"],
        float_result: "d0",
        slots: ArgumentSlots::Separate,
        narrow: NarrowIntegers::Unspecified,
        stack_args: 0,
        red_zone: 0,
        preserved: &[
            "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "d8", "d9", "d10", "d11",
            "d12", "d13", "d14", "d15",
        ],
        entry_address: None,
        global_pointer: None,
    },
    go: GoConvention {
        registers_since: Some(18),
        integer_args: &[
            "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15",
        ],
        float_args: &[
            "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "d8", "d9", "d10", "d11", "d12", "d13", "d14", "d15",
        ],
        stack_args: 8,
        g: "x28",
        closure: "x26",
        zeroed: &[],
        preserved: &["x18", "x29"],
        static_base: None,
        // The frame pointer is saved just below the stack pointer.
        red_zone: 8,
    },
};
