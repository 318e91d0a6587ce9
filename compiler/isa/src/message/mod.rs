//! Messages to the shared functions, as typed values.
//!
//! A [`Message`] is the function-specific part of a descriptor, an [`Envelope`] adds the lengths and the header bit,
//! and [`SendFields`] is what the instruction stores. A target's [`Family`](crate::Family) turns one into the other.
//! Data is component-major: one GRF per component per 8 lanes.
//! The message sets the layout, and the execution size only supplies the mask.

mod envelope;
mod fields;
mod kinds;
mod lengths;
mod lsc;
mod operations;

pub use envelope::{Envelope, UnknownMessage};
pub use fields::{Descriptor, SendFields, Sfid};
pub(crate) use fields::{payload_length, response_length};
pub use kinds::{Message, SURFACE_SCRATCH, SURFACE_SHARED, SURFACE_STATELESS};
pub use lsc::{Lsc, LscElement, LscOp, LscPort, LscShape, LscSurface};
pub use operations::{AtomicOp, InterpolateAt, RenderTargetLayout, SamplerOp};
