//! Lane-wise vector operations and cryptographic rounds, for isasim.
