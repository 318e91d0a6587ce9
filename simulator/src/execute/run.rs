//! The loop that runs a thread: the fast paths in line, and all else through a call.

use genlab_isa::Target;

use super::idle_arms::IdleArms;
use super::lanewise;
use super::message::{Send, SharedFunctions};
use super::program::{Action, Program, Step};
use super::thread::Thread;
use super::vector::Workspace;
use super::watch::Watch;
use crate::{Cause, Options};

/// Why a thread gave way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    Barrier,
    End,
}

/// What the threads of a dispatch take turns at.
pub(super) struct Machine<'a> {
    pub functions: SharedFunctions<'a>,
    pub watch: Option<Watch<'a>>,
    idle_arms: Option<IdleArms<'a>>,
    workspace: Workspace,
    options: Options,
    /// The instructions of all threads so far, and the count at which the running one passes a limit.
    executed: u64,
    limit: u64,
}

impl<'a> Machine<'a> {
    pub fn new(functions: SharedFunctions<'a>, program: &'a Program, target: &'a Target, options: &Options) -> Self {
        let idles = options.idle_arms && target.features.fused_eus;
        Machine {
            functions,
            watch: Watch::new(program, target, options.hazard_rules),
            idle_arms: idles.then(|| IdleArms::new(&program.instructions)),
            workspace: Workspace::default(),
            options: options.clone(),
            executed: 0,
            limit: 0,
        }
    }

    pub fn executed(&self) -> u64 {
        self.executed
    }

    #[cold]
    fn limit_reached(&self) -> Cause {
        let Options { instruction_limit, thread_limit, .. } = self.options;
        if self.executed == instruction_limit {
            Cause::InstructionLimit(instruction_limit)
        } else {
            Cause::ThreadLimit(thread_limit)
        }
    }
}

impl Thread {
    /// Runs until the thread waits at a barrier or ends.
    pub fn run(&mut self, program: &Program, machine: &mut Machine) -> Result<Stop, Cause> {
        let (before, allowance) = (machine.executed, machine.options.thread_limit - self.executed);
        machine.limit = machine.options.instruction_limit.min(before.saturating_add(allowance));
        let stop = match machine.options.engine {
            // SAFETY: the processor has the features that the function is compiled for.
            #[cfg(target_arch = "x86_64")]
            engine if engine.uses_avx2() => unsafe { self.run_with_avx2(program, machine) },
            _ => self.run_inlined(program, machine),
        };
        self.executed += machine.executed - before;
        stop
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma")]
    fn run_with_avx2(&mut self, program: &Program, machine: &mut Machine) -> Result<Stop, Cause> {
        self.run_inlined(program, machine)
    }

    #[inline(always)]
    fn run_inlined(&mut self, program: &Program, machine: &mut Machine) -> Result<Stop, Cause> {
        let steps = &program.steps[..];
        loop {
            let at = self.at;
            let step = steps.get(at).ok_or(Cause::EndOfCode)?;
            if machine.executed == machine.limit {
                return Err(machine.limit_reached());
            }
            machine.executed += 1;
            if self.lanes.active != self.dispatched {
                self.lanes.wake(at);
            }
            let (enable, active) = (&step.enable, self.lanes.active);
            let done = match &step.action {
                Action::Vector(vector) => vector.execute(enable, active, &mut self.registers, &mut machine.workspace),
                Action::Halves(halves) => {
                    halves.execute(active, &mut self.registers, &mut machine.workspace)?;
                    true
                }
                Action::Spill(spill, _) => spill.execute(enable, active, self),
                _ => false,
            };
            if done {
                self.at = at + 1;
                continue;
            }
            let stop = self.step(step, program, &mut machine.functions)?;
            if let Some(watch) = &mut machine.watch {
                if let Some(idle_arms) = &mut machine.idle_arms {
                    idle_arms.after(at, self);
                }
                watch.after(at, self)?;
            }
            if let Some(stop) = stop {
                return Ok(stop);
            }
        }
    }

    /// Runs an instruction that the fast paths do not, and moves on unless that stops the thread.
    #[inline(never)]
    fn step(&mut self, step: &Step, program: &Program, functions: &mut SharedFunctions) -> Result<Option<Stop>, Cause> {
        let (enable, active) = (&step.enable, self.lanes.active);
        let mut next = self.at + 1;
        let mut ends = false;
        match &step.action {
            Action::Product(product) if product.execute(enable, active, &mut self.registers) => {}
            Action::Vector(_) | Action::Halves(_) | Action::Product(_) | Action::Lanewise => {
                lanewise::execute(&program.instructions[self.at], enable, active, &mut self.registers)?;
            }
            Action::Branch(branch) => {
                next = branch.execute(enable, enable.predicate(&self.registers), &mut self.lanes, next)?;
                self.trace.jumps.push(next as u32);
                if self.trace.is_full() {
                    return Err(Cause::TraceLimit);
                }
            }
            Action::Send(send) | Action::Spill(_, send) => ends = send.execute(enable, active, self, functions)?,
            Action::IndirectSend => {
                let send = Send::indirect(&program.instructions[self.at], &self.registers)?;
                ends = send.execute(enable, active, self, functions)?;
            }
            Action::Wait if std::mem::take(&mut self.signalled) => return Ok(Some(Stop::Barrier)),
            Action::Wait => return Err(Cause::Barrier("the thread waits without having sent a barrier message")),
            Action::Nop => {}
            Action::Refuse(cause) => return Err(Cause::clone(cause)),
        }
        if ends {
            let parked = self.dispatched & !active;
            return if parked == 0 { Ok(Some(Stop::End)) } else { Err(Cause::ParkedLanes(parked)) };
        }
        self.at = next;
        Ok(None)
    }
}
