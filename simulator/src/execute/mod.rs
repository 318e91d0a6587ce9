//! Functional execution: what a kernel computes.
//!
//! The order is fixed, and is the reference interpreter's. Workgroups run one after another, x
//! fastest. In a group, thread 0 runs until it waits at a barrier or ends, then thread 1, and so on,
//! round after round. In a message, lanes go in ascending order.

mod arithmetic;
mod enable;
mod flow;
mod lanewise;
mod memory;
mod message;
mod number;
mod operation;
mod payload;
mod program;
mod registers;
mod thread;
mod vector;

use genlab_isa::{Device, Kernel, Opcode, Stage};
use genlab_semantics::{Resources, Workload};

pub(crate) use program::Program;

use crate::trace::Trace;
use crate::{Cause, Engine, Fault, Options};
use memory::Memory;
use message::Payload;
use thread::{Machine, Stop, Thread};

/// The most scratch that a thread can have.
const MAX_SCRATCH_BYTES: u32 = 2 << 20;

fn unsupported_opcode(opcode: Opcode) -> Cause {
    Cause::Unsupported(format!("`{}` with these operands", opcode.mnemonic()))
}

/// A dispatch in progress.
pub(crate) struct Dispatch<'a> {
    program: &'a Program,
    kernel: &'a Kernel,
    workload: &'a Workload,
    engine: Engine,
    machine: Machine,
    /// Those of one workgroup, used again for each.
    threads: Vec<Thread>,
    /// Invocations in a workgroup.
    group_size: u32,
    next_group: Option<[u32; 3]>,
}

impl<'a> Dispatch<'a> {
    pub fn new(
        program: &'a Program,
        kernel: &'a Kernel,
        workload: &'a Workload,
        device: &Device,
        options: &Options,
    ) -> Result<Self, Cause> {
        let Stage::Compute { workgroup_size } = kernel.stage else {
            return Err(Cause::Unsupported("graphics stages".into()));
        };
        let group_size = workgroup_size.into_iter().fold(1, u32::saturating_mul);
        let threads = group_size.div_ceil(kernel.simd.lanes().into());
        if threads == 0 {
            return Err(Cause::Setup("its workgroup is empty".into()));
        }
        for (what, needed, most) in [
            ("threads in a workgroup", threads, device.max_threads_per_workgroup),
            ("bytes of shared memory", kernel.shared_bytes, device.shared_memory_bytes),
            ("bytes of scratch", kernel.scratch_bytes, MAX_SCRATCH_BYTES),
        ] {
            if needed > most {
                return Err(Cause::Setup(format!("it needs {needed} {what}, and the device allows {most}")));
            }
        }
        let memory = Memory::new(kernel, workload, device);
        Ok(Dispatch {
            program,
            kernel,
            workload,
            engine: options.engine,
            machine: Machine { memory, payload: Payload::new(), executed: 0, limit: options.instruction_limit },
            threads: (0..threads).map(|_| Thread::new(program, options.poison)).collect(),
            group_size,
            next_group: (!workload.groups.contains(&0)).then_some([0; 3]),
        })
    }

    pub fn threads_per_group(&self) -> usize {
        self.threads.len()
    }

    pub fn group_size(&self) -> u32 {
        self.group_size
    }

    /// Runs the next workgroup to its end, and gives its threads' traces. `None` if all have run.
    pub fn run_group(&mut self) -> Result<Option<impl Iterator<Item = &mut Trace>>, Fault> {
        let Some(id @ [x, y, z]) = self.next_group else { return Ok(None) };
        let inside = |id: &[u32; 3]| id.iter().zip(self.workload.groups).all(|(&at, count)| at < count);
        self.next_group = [[x + 1, y, z], [0, y + 1, z], [0, 0, z + 1]].into_iter().find(inside);
        self.start_group(id)?;
        while self.run_round(id)? == Stop::Barrier {
            self.threads.iter_mut().for_each(|thread| thread.at += 1);
        }
        Ok(Some(self.threads.iter_mut().map(|thread| &mut thread.trace)))
    }

    pub fn into_resources(self) -> Resources {
        self.machine.memory.into_resources(self.workload)
    }

    fn start_group(&mut self, id: [u32; 3]) -> Result<(), Cause> {
        self.machine.memory.shared.bytes_mut().fill(0);
        let width = u32::from(self.kernel.simd.lanes());
        for (index, thread) in (0..).zip(&mut self.threads) {
            let lanes = enable::first_lanes(width.min(self.group_size - index * width));
            thread.restart(payload::header(self.kernel, id), lanes);
            thread.scratch.reset(self.kernel, thread.registers.undefined);
            payload::load(self.kernel, &self.workload.push, &self.machine.memory, index, &mut thread.registers)?;
        }
        Ok(())
    }

    /// Runs each thread to its next stop, which must be of one kind for all.
    fn run_round(&mut self, id: [u32; 3]) -> Result<Stop, Fault> {
        let (mut waiting, mut ended) = (None, false);
        for index in 0..self.threads.len() {
            match self.threads[index].run(self.program, &mut self.machine, self.engine) {
                Ok(Stop::Barrier) => waiting = waiting.or(Some(index)),
                Ok(Stop::End) => ended = true,
                Err(cause) => return Err(self.fault(cause, id, index)),
            }
        }
        match waiting {
            Some(index) if ended => {
                Err(self.fault(Cause::Barrier("another thread of the workgroup has ended"), id, index))
            }
            Some(_) => Ok(Stop::Barrier),
            None => Ok(Stop::End),
        }
    }

    fn fault(&self, cause: Cause, group: [u32; 3], thread: usize) -> Fault {
        let address = self.program.addresses.get(self.threads[thread].at).copied();
        Fault { cause, address: address.or(Some(self.kernel.code.len() as u32)), thread: Some((group, thread as u32)) }
    }
}
