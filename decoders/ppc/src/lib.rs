//! The POWER front end of isasim.
