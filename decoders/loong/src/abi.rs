//! The LP64D and Go calling conventions.

use isasim_core::{Abi, ArgumentSlots, CConvention, GoConvention, NarrowIntegers, SingleLayout};

use crate::registers::{F_NAMES, R_NAMES};

pub static ABI: Abi = Abi {
    stack_pointer: "sp",
    link: Some("ra"),
    frame_pointer: Some("fp"),
    thread_pointer: "tp",
    single: SingleLayout::Low,
    c: CConvention {
        integer_args: run(&R_NAMES, 4, 8),
        float_args: run(&F_NAMES, 0, 8),
        integer_results: &["a0", "a1"],
        float_result: "fa0",
        slots: ArgumentSlots::FloatsSpillToIntegers,
        narrow: NarrowIntegers::SignExtended32,
        stack_args: 0,
        red_zone: 0,
        preserved: &[
            "tp", "r21", "fp", "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "fs0", "fs1", "fs2", "fs3", "fs4",
            "fs5", "fs6", "fs7",
        ],
        entry_address: None,
        global_pointer: None,
    },
    go: GoConvention {
        registers_since: Some(22),
        integer_args: run(&R_NAMES, 4, 16),
        float_args: run(&F_NAMES, 0, 16),
        stack_args: 8,
        g: "r22",
        closure: "r29",
        zeroed: &[],
        preserved: &["tp"],
        static_base: None,
        red_zone: 0,
    },
};

/// The names of `count` registers from number `first` on.
const fn run(names: &'static [&'static str], first: usize, count: usize) -> &'static [&'static str] {
    names.split_at(first).1.split_at(count).0
}
