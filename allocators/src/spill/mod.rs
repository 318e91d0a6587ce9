//! Spillers, which say which values have a slot when.

mod braun_hack;
mod eviction;

pub(crate) use braun_hack::Spiller;
pub(crate) use eviction::{EvictionBias, Evictions, Rank};
