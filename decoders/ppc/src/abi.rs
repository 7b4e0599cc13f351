//! The ELF and Go calling conventions.

use isasim_core::{Abi, ArgumentSlots, CConvention, GoConvention, NarrowIntegers, SingleLayout};

/// ELFv2. Under ELFv1 the arguments in memory start two doublewords further up.
pub static ABI: Abi = Abi {
    stack_pointer: "r1",
    link: Some("lr"),
    frame_pointer: None,
    thread_pointer: "r13",
    single: SingleLayout::Double,
    c: CConvention {
        integer_args: &["r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10"],
        float_args: &["f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8", "f9", "f10", "f11", "f12", "f13"],
        integer_results: &["r3", "r4"],
        float_result: "f1",
        slots: ArgumentSlots::Shadowed,
        narrow: NarrowIntegers::Extended,
        stack_args: 32,
        red_zone: 288,
        preserved: &[
            "r13", "r14", "r15", "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26", "r27",
            "r28", "r29", "r30", "r31", "f14", "f15", "f16", "f17", "f18", "f19", "f20", "f21", "f22", "f23", "f24",
            "f25", "f26", "f27", "f28", "f29", "f30", "f31", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27",
            "v28", "v29", "v30", "v31", "cr2", "cr3", "cr4",
        ],
        entry_address: Some("r12"),
        global_pointer: Some("r2"),
    },
    go: GoConvention {
        registers_since: Some(18),
        integer_args: &["r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r14", "r15", "r16", "r17"],
        float_args: &["f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8", "f9", "f10", "f11", "f12"],
        stack_args: 32,
        g: "r30",
        closure: "r11",
        zeroed: &["r0"],
        preserved: &["r2", "r13"],
        static_base: None,
        red_zone: 0,
    },
};
