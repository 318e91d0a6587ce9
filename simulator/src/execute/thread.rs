//! The state of one hardware thread.

use genlab_isa::Target;

use super::flow::LaneStates;
use super::memory::Scratch;
use super::registers::{HEADER, Registers};
use crate::trace::Trace;

/// How far a thread has been checked for hazards.
#[derive(Clone, Copy, Default)]
pub(super) struct Watched {
    pub state: u32,
    /// The first instruction of the stretch under way.
    pub first: u32,
    /// Whether it runs that only because its fused partner does.
    pub idle: bool,
}

pub(super) struct Thread {
    pub registers: Registers,
    pub scratch: Scratch,
    pub trace: Trace,
    /// The instruction to run next; after a stop or a fault, the one that caused it.
    pub at: usize,
    /// r0 as it was dispatched.
    pub header: [u32; HEADER],
    /// Whether it has sent a barrier message and not yet waited for the reply.
    pub signalled: bool,
    pub lanes: LaneStates,
    pub watched: Watched,
    /// The lanes that it started with.
    pub dispatched: u32,
    /// Its instructions up to its latest stop.
    pub executed: u64,
}

impl Thread {
    /// For code of so many instructions, which names none but the first `grfs` registers.
    pub fn new(instructions: usize, grfs: usize, target: &'static Target, poison: bool) -> Self {
        Thread {
            registers: Registers::new(target, grfs, poison),
            scratch: Scratch::default(),
            trace: Trace::default(),
            at: 0,
            header: [0; HEADER],
            signalled: false,
            lanes: LaneStates::new(instructions),
            watched: Watched::default(),
            dispatched: 0,
            executed: 0,
        }
    }

    /// Starts again at the first instruction, with nothing defined but r0.
    pub fn restart(&mut self, header: [u32; HEADER], lanes: u32) {
        self.registers.reset(lanes);
        self.registers.data[..HEADER].copy_from_slice(&header);
        self.registers.poison[..HEADER].fill(0);
        self.trace.clear();
        self.watched = Watched::default();
        (self.at, self.executed, self.header, self.signalled) = (0, 0, header, false);
        (self.lanes.active, self.dispatched) = (lanes, lanes);
    }
}
