//! The ELF and Go calling conventions.

use isasim_core::{Abi, ArgumentSlots, CConvention, GoConvention, NarrowIntegers, SingleLayout};

pub static ABI: Abi = Abi {
    stack_pointer: "r15",
    link: Some("r14"),
    frame_pointer: None,
    thread_pointer: "tp",
    single: SingleLayout::High,
    c: CConvention {
        integer_args: &["r2", "r3", "r4", "r5", "r6"],
        float_args: &["f0", "f2", "f4", "f6"],
        integer_results: &["r2", "r3"],
        float_result: "f0",
        slots: ArgumentSlots::Separate,
        narrow: NarrowIntegers::Extended,
        // The caller provides a save area for the callee's registers.
        stack_args: 160,
        red_zone: 0,
        preserved: &[
            "r6", "r7", "r8", "r9", "r10", "r11", "r12", "r13", "f8", "f9", "f10", "f11", "f12", "f13", "f14", "f15",
            "a0", "a1",
        ],
        entry_address: None,
        global_pointer: None,
    },
    go: GoConvention {
        registers_since: Some(26),
        integer_args: &["r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9"],
        float_args: &[
            "f0", "f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8", "f9", "f10", "f11", "f12", "f13", "f14", "f15",
        ],
        stack_args: 8,
        g: "r13",
        closure: "r12",
        zeroed: &[],
        preserved: &["a0", "a1"],
        static_base: None,
        red_zone: 0,
    },
};
