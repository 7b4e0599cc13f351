//! Checks the lane operations against scalar definitions, and the cryptography against published vectors.

mod crypto;
mod kernels;
mod model;
mod vector;
