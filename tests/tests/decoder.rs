//! Every decoder against `llvm-mc`, over each form and random words: a million of them with `ISASIM_FULL=1`.

#[path = "decoder/levels.rs"]
mod levels;
#[path = "decoder/references.rs"]
mod references;

use std::ops::ControlFlow;

#[test]
fn decoders_agree_with_llvm() {
    let words = if std::env::var_os("ISASIM_FULL").is_some() { 1_000_000 } else { 20_000 };
    for port in isasim_tests::ports() {
        let cpu = isasim_decoders::cpu(port, "max").unwrap();
        let report = isasim_fuzz::check_decoder(cpu, None, words, 1, |_| ControlFlow::Continue(()));
        let report = report.unwrap_or_else(|error| panic!("{port}: {error}"));
        assert!(report.mismatches.is_empty(), "{:#?}", report.mismatches);
        assert!(20 * report.uncompared.len() <= report.implemented, "{port}: never compared {:?}", report.uncompared);
    }
}
