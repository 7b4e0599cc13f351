//! The loader against files that clang, gcc, ld.lld and Go make, with qemu-user to run what it links.

mod damage;
mod go;
mod linking;
mod tools;
