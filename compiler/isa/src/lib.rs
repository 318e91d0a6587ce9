//! What Intel Gen is: instructions, messages, assembly text, the rules that code must obey, device descriptions, and
//! the kernel container. A [`Target`] holds what differs between generations, and each family of encodings and messages
//! has a folder. `docs/gen9.md` says how sure each hardware fact is.

mod banks;
mod binary;
mod counts;
mod device;
mod encoding;
mod footprint;
mod format;
mod gather;
mod gen9;
mod grf_set;
mod hazards;
mod instruction;
mod kernel;
pub mod legality;
mod message;
mod opcode;
mod operand;
pub mod scoreboard;
mod simd;
mod static_cycles;
mod swsb;
mod target;
mod text;
mod xe;

pub use binary::{DecodeError, DecodeProblem, EncodeError, Program};
pub use counts::Counts;
pub use device::{
    Alus, Caches, Class, Cost, Device, DeviceError, Execution, Fills, Latencies, Occupancy, Pipe, Rates, RegisterStep,
    Unit, Workgroup,
};
pub use encoding::{decode, encode, encode_uncompacted, ready_to_compact};
pub use footprint::{Footprint, Registers};
pub use format::Format;
pub use gen9::{GEN8, GEN9, GEN11};
pub use grf_set::{GrfList, GrfSet};
pub use instruction::{Condition, Instruction, Options, Predicate, PredicateMode};
pub use kernel::{Binding, Denormals, Kernel, PayloadContent, PayloadEntry, Resource, Stage, Surface};
pub use message::{
    AtomicOp, Descriptor, Envelope, InterpolateAt, Lsc, LscElement, LscOp, LscPort, LscShape, LscSurface, Message,
    RenderTargetLayout, SURFACE_SCRATCH, SURFACE_SHARED, SURFACE_STATELESS, SamplerOp, SendFields, Sfid,
    UnknownMessage,
};
pub use opcode::{Form, Opcode};
pub use operand::{Arf, Destination, Flag, Place, Region, Source, Type};
pub use scoreboard::{TokenWaits, Tracking};
pub use simd::Simd;
pub use static_cycles::static_cycles;
pub use swsb::{Distance, DistancePipe, Swsb, Token, TokenMode};
pub use target::{Family, Features, PushLimits, Restrictions, Scoreboard, SlotGrid, Target};
pub use text::assembly;
pub use xe::{XE_HPG, XE_LP, XE2, XE3};
