//! The LP64D and Go calling conventions.

use isasim_core::{Abi, ArgumentSlots, CConvention, GoConvention, NarrowIntegers, SingleLayout};

pub static ABI: Abi = Abi {
    stack_pointer: "sp",
    link: Some("ra"),
    frame_pointer: Some("s0"),
    thread_pointer: "tp",
    single: SingleLayout::NanBoxed,
    c: CConvention {
        integer_args: &["a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7"],
        float_args: &["fa0", "fa1", "fa2", "fa3", "fa4", "fa5", "fa6", "fa7"],
        integer_results: &["a0", "a1"],
        float_result: "fa0",
        slots: ArgumentSlots::FloatsSpillToIntegers,
        narrow: NarrowIntegers::SignExtended32,
        stack_args: 0,
        red_zone: 0,
        preserved: &[
            "gp", "tp", "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "fs0", "fs1", "fs2",
            "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11",
        ],
        entry_address: None,
        global_pointer: Some("gp"),
    },
    go: GoConvention {
        registers_since: Some(19),
        integer_args: &["a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7"],
        float_args: &[
            "fa0", "fa1", "fa2", "fa3", "fa4", "fa5", "fa6", "fa7", "fs0", "fs1", "fs2", "fs3", "fs4", "fs5", "fs6",
            "fs7",
        ],
        stack_args: 8,
        g: "s11",
        closure: "s10",
        zeroed: &[],
        preserved: &["gp", "tp"],
        static_base: None,
        red_zone: 0,
    },
};
