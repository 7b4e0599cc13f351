//! The profile of s390x.

use crate::Profile;

pub static PROFILE: Option<Profile> = None;
