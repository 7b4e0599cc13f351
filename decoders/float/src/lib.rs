//! IEEE 754 arithmetic with each architecture's policy, for isasim.
