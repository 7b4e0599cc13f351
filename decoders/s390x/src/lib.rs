//! The s390x front end of isasim.
