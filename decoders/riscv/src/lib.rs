//! The RISC-V front end of isasim.
