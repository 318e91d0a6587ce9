//! Why a run ended early.

use std::fmt;

use genlab_isa::scoreboard::Hazard;
use genlab_isa::{DecodeError, DecodeProblem, Opcode, UnknownMessage};
use genlab_semantics::Binding;

/// What stopped a run, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    pub cause: Cause,
    /// The byte offset of the instruction in the kernel's code, unless the run could not start.
    pub address: Option<u32>,
    /// The number of the thread that was running, in its workgroup or in the draw.
    pub thread: Option<u64>,
    /// The ID of that thread's workgroup.
    pub workgroup: Option<[u32; 3]>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    #[error("the limit of {0} instructions was reached: the kernel loops endlessly or needs a smaller workload")]
    InstructionLimit(u64),
    #[error("one thread passed {0} instructions: the kernel loops endlessly or needs a smaller workload")]
    ThreadLimit(u64),
    #[error("one thread ran too long to be timed: the kernel loops endlessly or needs a smaller workload")]
    TraceLimit,
    #[error("the workload is too long to be repeated {0} times: it needs fewer waves or repeats")]
    RepeatLimit(u64),
    #[error("the kernel cannot be dispatched: {0}")]
    Setup(String),
    #[error("illegal instruction: {0}")]
    Illegal(String),
    #[error("the simulator does not model {0}")]
    Unsupported(String),
    #[error(transparent)]
    UnknownMessage(#[from] UnknownMessage),
    #[error("{what} in lane {lane} comes from bytes that were never written")]
    Poison { what: &'static str, lane: u32 },
    #[error("dword {dword} of the message's header {problem}")]
    Header { dword: usize, problem: &'static str },
    #[error("the URB handle in lane {lane} is not one that the thread was given for this use")]
    Handle { lane: u32 },
    #[error("scratch byte {offset} is beyond the {size} bytes that the thread has")]
    ScratchRange { offset: u64, size: usize },
    #[error("surface {0} is not of a kind that this message can use")]
    Surface(u8),
    #[error("sampler {0} is not in the kernel's table")]
    Sampler(usize),
    #[error("the workload has no {kind} at binding {binding}")]
    Unbound { kind: &'static str, binding: Binding },
    #[error("no buffer lies at address {0:#x}")]
    Unmapped(u64),
    #[error("the barrier never fills: {0}")]
    Barrier(&'static str),
    #[error("the thread ended while lanes {0:#x} were waiting to resume")]
    ParkedLanes(u32),
    #[error("scoreboard hazard: {0}")]
    Hazard(Box<Hazard>),
    #[error("the thread ran past the end of the code")]
    EndOfCode,
}

impl Fault {
    /// Whether the run was only too long, and not shown to be wrong.
    pub fn is_limit(&self) -> bool {
        use Cause::{InstructionLimit, RepeatLimit, ThreadLimit, TraceLimit};
        matches!(self.cause, InstructionLimit(_) | ThreadLimit(_) | TraceLimit | RepeatLimit(_))
    }

    /// Whether hardware might have gone on, with something that is not modelled here: an instruction, a message,
    /// a descriptor buffer, or the memory beyond a buffer or scratch.
    pub fn is_unsupported(&self) -> bool {
        use Cause::{ScratchRange, Surface, UnknownMessage, Unmapped, Unsupported};
        matches!(self.cause, Unsupported(_) | UnknownMessage(_) | Surface(_) | Unmapped(_) | ScratchRange { .. })
    }
}

impl Cause {
    pub(crate) fn unsupported_opcode(opcode: Opcode) -> Cause {
        Cause::Unsupported(format!("`{}` with these operands", opcode.mnemonic()))
    }

    /// Fails if any of `lanes` is set, naming the first.
    #[inline]
    pub(crate) fn forbid_poison(lanes: u32, what: &'static str) -> Result<(), Cause> {
        if lanes == 0 { Ok(()) } else { Err(Cause::Poison { what, lane: lanes.trailing_zeros() }) }
    }
}

impl From<Cause> for Fault {
    fn from(cause: Cause) -> Self {
        Fault { cause, address: None, thread: None, workgroup: None }
    }
}

impl From<DecodeError> for Fault {
    fn from(error: DecodeError) -> Self {
        let cause = match error.problem {
            DecodeProblem::Unsupported(what) => Cause::Unsupported(what.into()),
            problem => Cause::Illegal(format!("it {problem}")),
        };
        Fault { address: Some(error.address as u32), ..cause.into() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(address) = self.address {
            write!(f, "at code byte {address}")?;
            if let Some(thread) = self.thread {
                write!(f, ", thread {thread}")?;
            }
            if let Some([x, y, z]) = self.workgroup {
                write!(f, " of workgroup {x},{y},{z}")?;
            }
            f.write_str(": ")?;
        }
        self.cause.fmt(f)
    }
}

impl std::error::Error for Fault {}
