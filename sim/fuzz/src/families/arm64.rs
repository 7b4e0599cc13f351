//! The profile of arm64.

use crate::Profile;

pub static PROFILE: Option<Profile> = None;
