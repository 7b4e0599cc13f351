//! The profile of amd64.

use crate::Profile;

pub static PROFILE: Option<Profile> = None;
