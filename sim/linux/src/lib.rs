//! The Linux process that isasim gives its guests.
