//! Running one function of several targets on the same inputs.
