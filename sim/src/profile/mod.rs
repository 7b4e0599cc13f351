//! Instruction counts by call stack.
