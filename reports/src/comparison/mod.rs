//! Rows arranged so that configurations can be compared fairly.
//!
//! A figure is taken over a *sample*: the shaders that are `ok` under every seed in every configuration that it
//! compares. So a configuration cannot look better by failing on the hard shaders. Each setting has its own sample, so
//! that a shader which does not fit the least budget still counts at the others, and figures that span settings have a
//! common one. A configuration with no `ok` cell at all is not compared, or it would leave nothing for the others.
//!
//! The seeds of a shader are *repeats*: they are averaged, and the shader counts once, however many copies of its file
//! there are. Mesa's rows have a comparison of their own, so that a missing dump changes no figure among genlab's
//! strategies.

mod benchmarks;
mod cells;
mod contrast;
mod control;
mod exclusion;
mod hindsight;
mod layout;
mod paired;
mod pairing;
mod prediction;
mod scope;
mod sensitivity;

pub(crate) use self::benchmarks::{Benchmarks, MOST_NAMED};
pub(crate) use self::contrast::{Contrast, Subset};
pub(crate) use self::control::ControlEffect;
pub(crate) use self::exclusion::{Exclusion, Reason};
pub use self::paired::Comparison;
pub(crate) use self::paired::{Control, Entry, SPILL_CODE};
pub(crate) use self::prediction::{PREDICTORS, Predictions};
pub(crate) use self::sensitivity::Ranking;
