//! The arm64 front end of isasim.
