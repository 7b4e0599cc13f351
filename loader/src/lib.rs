//! ELF files as memory images with symbols and source lines, for isasim.
