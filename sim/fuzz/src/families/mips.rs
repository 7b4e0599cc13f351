//! The profile of MIPS.

use crate::Profile;

pub static PROFILE: Option<Profile> = None;
