//! The o32, n64 and Go calling conventions.

use isasim_core::{Abi, ArgumentSlots, CConvention, GoConvention, NarrowIntegers, SingleLayout};

pub static O32: Abi = Abi {
    stack_pointer: "sp",
    link: Some("ra"),
    frame_pointer: Some("fp"),
    thread_pointer: "userlocal",
    single: SingleLayout::Low,
    c: CConvention {
        integer_args: &["a0", "a1", "a2", "a3"],
        float_args: &["f12", "f14"],
        integer_results: &["v0", "v1"],
        float_result: "f0",
        slots: ArgumentSlots::Words,
        narrow: NarrowIntegers::SignExtended32,
        stack_args: 0,
        red_zone: 0,
        preserved: &["s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "fp", "f20", "f22", "f24", "f26", "f28", "f30"],
        entry_address: Some("t9"),
        global_pointer: Some("gp"),
    },
    go: GoConvention {
        registers_since: None,
        integer_args: &[],
        float_args: &[],
        stack_args: 4,
        g: "r30",
        closure: "r22",
        zeroed: &[],
        preserved: &[],
        static_base: None,
        red_zone: 0,
    },
};

pub static N64: Abi = Abi {
    c: CConvention {
        integer_args: &["a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7"],
        float_args: &["f12", "f13", "f14", "f15", "f16", "f17", "f18", "f19"],
        slots: ArgumentSlots::ByPosition,
        preserved: &[
            "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "gp", "fp", "f24", "f25", "f26", "f27", "f28", "f29",
            "f30", "f31",
        ],
        ..O32.c
    },
    go: GoConvention { stack_args: 8, preserved: &["r28"], static_base: Some("r28"), ..O32.go },
    ..O32
};
