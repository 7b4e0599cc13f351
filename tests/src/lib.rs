//! End-to-end suites and the benchmark of isasim.
