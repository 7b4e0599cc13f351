#![no_main]

#[path = "../src/code.rs"]
mod code;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| code::decode(bytes));
