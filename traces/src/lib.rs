//! The trace formats of isasim.
