//! The amd64 front end of isasim.
