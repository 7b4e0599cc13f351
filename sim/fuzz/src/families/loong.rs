//! The profile of LoongArch.

use crate::Profile;

pub static PROFILE: Option<Profile> = None;
