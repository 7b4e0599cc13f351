//! Go's binaries are too large to mutate whole, so the input is a list of changes to the one that `run` builds.
#![no_main]

static PROGRAM: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| {
    std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/target/stripped-go")).expect("tests/readers/run builds it")
});

libfuzzer_sys::fuzz_target!(|changes: &[u8]| isasim_readers::go(&PROGRAM, changes));
