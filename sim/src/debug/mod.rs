//! A session that runs forwards and backwards.
