//! The reference interpreter, which says what a shader computes.
//!
//! It fixes one order of execution, the simulator's, so that the two agree bit for bit even on
//! races. Workgroups run one after another, x fastest, each with zeroed shared memory. A thread is
//! a SIMD width of consecutive local indices in lockstep. Thread 0 runs until a barrier or its end,
//! then thread 1, and so on, round after round. No instruction runs without an active lane.
//!
//! A draw's threads run one after another, as `Draw::threads` deals them.

mod access;
mod across_lanes;
mod arithmetic;
mod flatten;
mod frequencies;
mod graphics;
mod machine;
mod memory;
mod observer;
mod outcome;
mod registers;
mod sample;

use genlab_semantics::Workload;

use self::flatten::Code;
pub use self::frequencies::block_frequencies;
use self::machine::Machine;
use self::memory::Memory;
pub use self::observer::{Event, Observer};
use self::outcome::MAX_BYTES;
pub use self::outcome::{Fault, Reference};
use crate::{Interface, Shader};

/// Runs a shader that passes [`verify`](crate::verify) once. See [`Program::run`].
pub fn interpret(shader: &Shader, workload: &Workload, simd_width: u32, max_steps: u64) -> Result<Reference, Fault> {
    Program::new(shader).run(workload, simd_width, max_steps)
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
    /// Vertex and geometry threads have 8 or 16, and 8 in place of 32.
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
        if bytes > MAX_BYTES {
            return Err(Fault::MemoryLimit(bytes));
        }
        let outputs = self.interface.stage.draw().map_or(0, |stage| workload.draw.output_bytes(stage));
        if outputs > MAX_BYTES {
            return Err(Fault::OutputLimit(outputs));
        }
        let (code, interface) = (&self.code, &self.interface);
        let memory = Memory::bind(interface, &self.constants, workload, outputs as usize)?;
        let width = interface.stage.draw().map_or(simd_width, |stage| stage.lanes(simd_width));
        match width {
            8 => Machine::<8>::new(code, interface, workload, memory, max_steps).dispatch(observer),
            16 => Machine::<16>::new(code, interface, workload, memory, max_steps).dispatch(observer),
            32 => Machine::<32>::new(code, interface, workload, memory, max_steps).dispatch(observer),
            _ => Err(Fault::Width(simd_width)),
        }
    }
}
