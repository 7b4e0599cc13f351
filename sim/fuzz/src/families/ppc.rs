//! The profile of POWER.

use crate::Profile;

pub static PROFILE: Option<Profile> = None;
