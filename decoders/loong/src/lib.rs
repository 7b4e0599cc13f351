//! The LoongArch front end of isasim.
