//! One hardware thread, and the loop that runs it.

use super::draw::Drawing;
use super::flow::Lanes;
use super::lanewise;
use super::memory::{Memory, Scratch};
use super::message::{Payload, Send};
use super::program::{Action, Program};
use super::registers::{ROW, Registers};
use crate::trace::Trace;
use crate::{Cause, Engine};

/// Why a thread gave way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    Barrier,
    End,
}

/// What the threads of a dispatch take turns at.
pub(super) struct Machine<'a> {
    pub memory: Memory,
    /// In a draw, what the running thread works on.
    pub drawing: Option<Drawing<'a>>,
    /// A copy of the current message's payload, which its response may overwrite.
    pub payload: Payload,
    pub executed: u64,
    pub limit: u64,
    pub tagged_shared: bool,
}

pub(super) struct Thread {
    pub registers: Registers,
    pub scratch: Scratch,
    pub trace: Trace,
    /// The instruction to run next; after a stop or a fault, the one that caused it.
    pub at: usize,
    /// r0 as it was dispatched.
    pub header: [u32; ROW],
    /// Whether it has sent a barrier message and not yet waited for the reply.
    pub signalled: bool,
    lanes: Lanes,
    dispatched: u32,
}

impl Thread {
    pub fn new(program: &Program, poison: bool) -> Self {
        Thread {
            registers: Registers::new(poison),
            scratch: Scratch::default(),
            trace: Trace::default(),
            at: 0,
            header: [0; ROW],
            signalled: false,
            lanes: Lanes::new(program.steps.len()),
            dispatched: 0,
        }
    }

    /// Starts again at the first instruction, with nothing defined but r0.
    pub fn restart(&mut self, header: [u32; ROW], lanes: u32) {
        self.registers.reset(lanes);
        self.registers.data[..ROW].copy_from_slice(&header);
        self.registers.poison[..ROW].fill(0);
        self.trace.clear();
        (self.at, self.header, self.signalled) = (0, header, false);
        (self.lanes.active, self.dispatched) = (lanes, lanes);
    }

    /// Runs until the thread waits at a barrier or ends.
    pub fn run(&mut self, program: &Program, machine: &mut Machine, engine: Engine) -> Result<Stop, Cause> {
        match engine {
            #[cfg(target_arch = "x86_64")]
            Engine::Native if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") => {
                // SAFETY: the processor has the features that the function is compiled for.
                unsafe { self.run_with_avx2(program, machine) }
            }
            _ => self.run_inlined(program, machine),
        }
    }

    /// Without FMA, each lane of a `mad` is a library call.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma")]
    fn run_with_avx2(&mut self, program: &Program, machine: &mut Machine) -> Result<Stop, Cause> {
        self.run_inlined(program, machine)
    }

    #[inline(always)]
    fn run_inlined(&mut self, program: &Program, machine: &mut Machine) -> Result<Stop, Cause> {
        loop {
            let step = program.steps.get(self.at).ok_or(Cause::EndOfCode)?;
            if machine.executed == machine.limit {
                return Err(Cause::InstructionLimit(machine.limit));
            }
            machine.executed += 1;
            self.lanes.wake(self.at);
            let (enable, active) = (&step.enable, self.lanes.active);
            let mut next = self.at + 1;
            let mut ends = false;
            match &step.action {
                Action::Vector(vector) if vector.execute(enable, active, &mut self.registers) => {}
                Action::Vector(_) | Action::Lanewise => {
                    lanewise::execute(&program.instructions[self.at], enable, active, &mut self.registers)?;
                }
                Action::Branch(branch) => {
                    next = branch.execute(enable, enable.predicate(&self.registers), &mut self.lanes, next)?;
                    self.trace.jumps.push(next as u32);
                    if self.trace.is_full() {
                        return Err(Cause::TraceLimit);
                    }
                }
                Action::Send(send) => ends = send.execute(enable, active, self, machine)?,
                Action::IndirectSend => {
                    let send = Send::indirect(&program.instructions[self.at], &self.registers)?;
                    ends = send.execute(enable, active, self, machine)?;
                }
                Action::Wait if std::mem::take(&mut self.signalled) => return Ok(Stop::Barrier),
                Action::Wait => return Err(Cause::Barrier("the thread waits without having sent a barrier message")),
                Action::Nop => {}
                Action::Refuse(cause) => return Err(Cause::clone(cause)),
            }
            if ends {
                let parked = self.dispatched & !active;
                return if parked == 0 { Ok(Stop::End) } else { Err(Cause::ParkedLanes(parked)) };
            }
            self.at = next;
        }
    }
}
