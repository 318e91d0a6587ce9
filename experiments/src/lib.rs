//! Runs genlab's matrix of shaders and strategies.
