//! Guest memory and the interpreter of isasim.
