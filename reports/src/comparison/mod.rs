//! Rows arranged so that configurations can be compared fairly.
//!
//! Every figure of a report is taken over one set of shaders: those that are `ok` in every configuration compared,
//! under every seed. So a configuration cannot look better by failing on the hard shaders. One that has no `ok`
//! cell at all is not compared, or it would leave nothing for the others. The seeds of a shader are *repeats*:
//! they are averaged, and the shader counts once, however many copies of its file there are. Mesa's rows have a
//! comparison of their own, so that a missing dump changes no figure among genlab's strategies.

mod cells;
mod contrast;
mod exclusion;
mod layout;
mod paired;
mod pairing;
mod sensitivity;

pub(crate) use self::contrast::{Contrast, Subset, TIE_PERCENT};
pub(crate) use self::exclusion::{Exclusion, Reason, by_reason};
pub use self::paired::Comparison;
pub(crate) use self::paired::{Entry, SPILL_CODE};
pub(crate) use self::sensitivity::Ranking;
