//! The MIPS front end of isasim.
