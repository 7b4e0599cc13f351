//! The System V and Go calling conventions.

use isasim_core::{Abi, ArgumentSlots, CConvention, GoConvention, NarrowIntegers, SingleLayout};

pub static ABI: Abi = Abi {
    stack_pointer: "rsp",
    link: None,
    frame_pointer: Some("rbp"),
    thread_pointer: "fs_base",
    single: SingleLayout::Low,
    c: CConvention {
        integer_args: &["rdi", "rsi", "rdx", "rcx", "r8", "r9"],
        float_args: &["xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7"],
        integer_results: &["rax", "rdx"],
        float_result: "xmm0",
        slots: ArgumentSlots::Separate,
        narrow: NarrowIntegers::Extended32,
        stack_args: 8,
        red_zone: 128,
        preserved: &["rbx", "rbp", "r12", "r13", "r14", "r15"],
        entry_address: None,
        global_pointer: None,
    },
    go: GoConvention {
        registers_since: Some(17),
        integer_args: &["rax", "rbx", "rcx", "rdi", "rsi", "r8", "r9", "r10", "r11"],
        float_args: &[
            "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
            "xmm13", "xmm14",
        ],
        stack_args: 8,
        g: "r14",
        closure: "rdx",
        zeroed: &["xmm15"],
        preserved: &["rbp"],
        static_base: None,
        red_zone: 0,
    },
};
