//! How large a file may be, and reading one within that.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::LoadError;

static LARGEST: AtomicU64 = AtomicU64::new(DEFAULT_SIZE_LIMIT);

pub const DEFAULT_SIZE_LIMIT: u64 = 2 << 30;

/// Sets, for the whole process, the most bytes that a file may have. The same holds for its segments' contents
/// together, for its sections once linked, and for its compressed sections once inflated.
pub fn set_size_limit(bytes: u64) {
    LARGEST.store(bytes, Ordering::Relaxed);
}

pub fn size_limit() -> u64 {
    LARGEST.load(Ordering::Relaxed)
}

pub(crate) fn check(what: &'static str, size: u64) -> Result<(), LoadError> {
    let limit = size_limit();
    if size <= limit { Ok(()) } else { Err(LoadError::TooLarge { what, size, limit }) }
}

/// The bytes of the regular file at `path`.
pub fn read_file(path: &Path) -> Result<Vec<u8>, LoadError> {
    // Reading a pipe or a device might never end.
    match std::fs::metadata(path)? {
        metadata if metadata.is_dir() => Err(LoadError::Directory),
        metadata if !metadata.is_file() => Err(LoadError::SpecialFile),
        metadata => check("the file", metadata.len()).and_then(|()| Ok(std::fs::read(path)?)),
    }
}
