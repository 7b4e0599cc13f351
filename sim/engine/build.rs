//! Tells the interpreter whether its handlers' tail calls become jumps, and whether to do without the longest handlers.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(optimised, quick_build)");
    println!("cargo::rerun-if-env-changed=ISASIM_QUICK_BUILD");
    if std::env::var_os("ISASIM_QUICK_BUILD").is_some() {
        println!("cargo::rustc-cfg=quick_build");
    }
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level != "0") {
        println!("cargo::rustc-cfg=optimised");
    }
}
