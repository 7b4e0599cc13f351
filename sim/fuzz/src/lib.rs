//! The differential fuzzer of isasim and its oracle protocol.
