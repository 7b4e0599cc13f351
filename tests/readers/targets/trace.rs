#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| isasim_readers::trace(bytes));
