//! The reader is a part of the command, which has no library.
#![no_main]

#[path = "../../../repl/src/encodings/source.rs"]
mod source;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = source::normalise(bytes);
    assert!(source::lines(&text).iter().all(|line| (1..=text.lines().count()).contains(&line.number)));
});
