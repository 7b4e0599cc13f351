//! Backtraces through Go and C frames.
