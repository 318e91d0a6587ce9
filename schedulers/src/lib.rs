//! genlab's instruction schedulers.
