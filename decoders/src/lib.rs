//! Every front end of isasim, by port.
