//! Finding what works here and may fail on hardware.
