//! The reference interpreter, which says what a shader computes.
//!
//! It fixes one order of execution, the simulator's, so that the two agree bit for bit even on
//! races. Workgroups run one after another, x fastest, each with zeroed shared memory. A thread is
//! a SIMD width of consecutive local indices in lockstep. Thread 0 runs until a barrier or its end,
//! then thread 1, and so on, round after round. No instruction runs without an active lane.
//!
//! A draw's threads run one after another, as `Draw::threads` deals them.

mod across_lanes;
mod arithmetic;
mod flatten;
mod graphics;
mod machine;
mod memory;
mod registers;
mod sample;

use genlab_semantics::{Binding, FALSE, Resources, Workload};

use self::flatten::Code;
use self::machine::Machine;
use crate::{InstKind, Interface, Shader};

/// A workgroup's registers, private variables and shared memory must fit in this many bytes.
const MAX_WORKGROUP_BYTES: u64 = 1 << 30;

/// Runs a shader that passes [`verify`](crate::verify) once. See [`Program::run`].
pub fn interpret(shader: &Shader, workload: &Workload, simd_width: u32, max_steps: u64) -> Result<Reference, Fault> {
    Program::new(shader).run(workload, simd_width, max_steps)
}

/// Why a run has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    #[error("the shader had not ended after {0} steps")]
    StepLimit(u64),
    #[error("a thread of workgroup {0:?} ended while others waited at a barrier")]
    AbandonedBarrier([u32; 3]),
    #[error("the shader uses a {kind} at binding {binding}, but the workload has none there")]
    MissingBinding { kind: &'static str, binding: Binding },
    #[error("SIMD width {0} does not exist: use 8, 16 or 32")]
    Width(u32),
    #[error("one workgroup needs {0} bytes of private and shared memory, above the limit of {MAX_WORKGROUP_BYTES}")]
    MemoryLimit(u64),
    #[error("the draw has {0} bytes of outputs, above the limit of {MAX_WORKGROUP_BYTES}")]
    OutputLimit(u64),
}

/// What a run did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reference {
    /// The buffers, images and outputs afterwards.
    pub resources: Resources,
    /// How many instructions, copies and branches the threads took.
    pub steps: u64,
    /// For each instruction, in the order of the text, how many times any lane ran it.
    pub executions: Vec<u64>,
}

impl Reference {
    /// The share of the shader's instructions that ran, from 0 to 1.
    pub fn coverage(&self) -> f64 {
        let ran = self.executions.iter().filter(|&&lanes| lanes > 0).count();
        if self.executions.is_empty() { 1.0 } else { ran as f64 / self.executions.len() as f64 }
    }

    /// The instructions that all invocations ran, together.
    pub fn lane_steps(&self) -> u64 {
        self.executions.iter().sum()
    }
}

/// Watches a run.
pub trait Observer {
    /// Called before a thread runs an instruction.
    fn before(&mut self, event: &Event);

    /// Called before a workgroup starts, or a draw's thread with its number as x. It is left out if the answer is no.
    fn admits(&mut self, _group: [u32; 3]) -> bool {
        true
    }
}

impl Observer for () {
    #[inline(always)]
    fn before(&mut self, _: &Event) {}
}

/// An instruction that a thread is about to run.
pub struct Event<'a> {
    /// Its place in [`Reference::executions`].
    pub index: usize,
    pub kind: InstKind,
    /// The number of the thread in its workgroup.
    pub thread: usize,
    /// A bit for each active lane.
    pub mask: u32,
    operands: &'a [u32],
    file: &'a [u32],
    width: usize,
}

impl Event<'_> {
    pub fn operand_count(&self) -> usize {
        self.operands.len()
    }

    /// An operand in every lane. What inactive lanes hold means nothing.
    #[inline]
    pub fn operand(&self, index: usize) -> &[u32] {
        &self.file[self.operands[index] as usize * self.width..][..self.width]
    }

    /// The active lanes, in ascending order.
    #[inline]
    pub fn lanes(&self) -> impl Iterator<Item = usize> + use<> {
        lanes(self.mask)
    }
}

#[inline(always)]
fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// A bit for each lane, active or not, where a condition holds.
fn true_lanes(conditions: &[u32]) -> u32 {
    conditions.iter().enumerate().fold(0, |mask, (lane, &bits)| mask | u32::from(bits != FALSE) << lane)
}

/// A shader prepared for any number of runs.
#[derive(Clone, Debug)]
pub struct Program {
    interface: Interface,
    constants: Vec<u32>,
    code: Code,
}

impl Program {
    /// Prepares a shader that passes [`verify`](crate::verify).
    pub fn new(shader: &Shader) -> Self {
        Program { interface: shader.interface.clone(), constants: shader.constants.clone(), code: Code::new(shader) }
    }

    /// Runs the dispatch in threads of 8, 16 or 32 lanes, for at most `max_steps` [steps](Reference::steps).
    /// Vertex and geometry threads always have 8.
    pub fn run(&self, workload: &Workload, simd_width: u32, max_steps: u64) -> Result<Reference, Fault> {
        self.observe(workload, simd_width, max_steps, &mut ())
    }

    /// As [`run`](Self::run), showing each instruction to an observer.
    pub fn observe(
        &self,
        workload: &Workload,
        simd_width: u32,
        max_steps: u64,
        observer: &mut impl Observer,
    ) -> Result<Reference, Fault> {
        let lanes = u64::from(self.interface.invocations()).next_multiple_of(32);
        let lane_bytes = 4 * (self.code.private_dwords + self.code.registers as u64 + 1);
        let bytes = lanes.saturating_mul(lane_bytes).saturating_add(self.interface.shared_bytes.into());
        if bytes > MAX_WORKGROUP_BYTES {
            return Err(Fault::MemoryLimit(bytes));
        }
        let outputs = self.interface.stage.draw().map_or(0, |stage| workload.draw.output_bytes(stage));
        if outputs > MAX_WORKGROUP_BYTES {
            return Err(Fault::OutputLimit(outputs));
        }
        match simd_width {
            16 | 32 if self.interface.stage.is_always_simd8() => self.observe(workload, 8, max_steps, observer),
            8 => Machine::<8>::new(self, workload, max_steps)?.dispatch(observer),
            16 => Machine::<16>::new(self, workload, max_steps)?.dispatch(observer),
            32 => Machine::<32>::new(self, workload, max_steps)?.dispatch(observer),
            _ => Err(Fault::Width(simd_width)),
        }
    }
}
