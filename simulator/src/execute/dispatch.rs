//! The order in which threads run, which is fixed, and is the reference interpreter's.
//!
//! Workgroups run one after another, x fastest. In a group, thread 0 runs until it waits at a barrier or
//! ends, then thread 1, and so on, round after round. A draw's threads each run to their end, like
//! workgroups of one.

use genlab_isa::{Device, Kernel, Stage};
use genlab_semantics::{DrawStage, DrawThread, Resources, Workload};

use super::draw::{self, Drawing};
use super::enable::first_lanes;
use super::memory::Memory;
use super::message::SharedFunctions;
use super::payload;
use super::program::Program;
use super::run::{Machine, Stop};
use super::thread::Thread;
use super::watch::Watch;
use crate::trace::Trace;
use crate::{Cause, Fault, Options};

/// The most scratch that a thread can have.
const MAX_SCRATCH_BYTES: u32 = 2 << 20;
/// The most that the output records of a draw may take.
const MAX_OUTPUT_BYTES: u32 = 1 << 30;

/// What is still to run.
enum Work<'a> {
    /// `size` counts the invocations of one.
    Groups {
        size: u32,
        next: Option<[u32; 3]>,
    },
    Draw {
        stage: DrawStage,
        threads: std::vec::IntoIter<DrawThread<'a>>,
    },
}

/// A dispatch or draw in progress.
pub(crate) struct Dispatch<'a> {
    program: &'a Program,
    kernel: &'a Kernel,
    workload: &'a Workload,
    machine: Machine<'a>,
    /// Those of one workgroup, used again for each.
    threads: Vec<Thread>,
    work: Work<'a>,
    /// The ID of the running workgroup, unless this is a draw.
    group: Option<[u32; 3]>,
    /// How many workgroups or threads of a draw have started, and their invocations.
    started: u64,
    invocations: u64,
}

impl<'a> Dispatch<'a> {
    pub fn new(
        program: &'a Program,
        kernel: &'a Kernel,
        workload: &'a Workload,
        device: &Device,
        options: &Options,
    ) -> Result<Self, Cause> {
        let width = u32::from(kernel.simd.lanes());
        let stage = draw::stage(kernel, device.target)?;
        let size = match kernel.stage {
            Stage::Compute { workgroup_size } => workgroup_size.into_iter().fold(1, u32::saturating_mul),
            _ => width,
        };
        let threads = size.div_ceil(width);
        let output_bytes = stage.map_or(0, |stage| workload.draw.output_bytes(stage)).try_into().unwrap_or(u32::MAX);
        if threads == 0 {
            return Err(Cause::Setup("its workgroup is empty".into()));
        }
        for (what, needed, most) in [
            ("threads in a workgroup", threads, device.max_threads_per_workgroup),
            ("bytes of shared memory", kernel.shared_bytes, device.shared_memory_bytes),
            ("bytes of scratch", kernel.scratch_bytes, MAX_SCRATCH_BYTES),
            ("bytes of output", output_bytes, MAX_OUTPUT_BYTES),
        ] {
            if needed > most {
                return Err(Cause::Setup(format!("it needs {needed} {what}, and the device allows {most}")));
            }
        }
        let grfs = program.grfs();
        let memory = Memory::new(kernel, workload, device, output_bytes as usize);
        let work = match stage {
            Some(stage) => Work::Draw { stage, threads: workload.draw.threads(stage, width).into_iter() },
            None => Work::Groups { size, next: (!workload.groups.contains(&0)).then_some([0; 3]) },
        };
        Ok(Dispatch {
            program,
            kernel,
            workload,
            machine: Machine::new(SharedFunctions::new(memory, options), program, device.target, options),
            threads: (0..threads)
                .map(|_| Thread::new(program.steps.len(), grfs, device.target, options.poison))
                .collect(),
            work,
            group: None,
            started: 0,
            invocations: 0,
        })
    }

    pub fn threads_per_group(&self) -> usize {
        self.threads.len()
    }

    /// Those that have run so far.
    pub fn invocations(&self) -> u64 {
        self.invocations
    }

    /// The instructions that those have executed.
    pub fn executed(&self) -> u64 {
        self.machine.executed()
    }

    pub fn is_draw(&self) -> bool {
        matches!(self.work, Work::Draw { .. })
    }

    /// Runs the next workgroup to its end. False if all have run.
    pub fn run_group(&mut self) -> Result<bool, Fault> {
        let Some(size) = self.next_group() else { return Ok(false) };
        self.started += 1;
        self.invocations += u64::from(size);
        self.start_group(size)?;
        while self.run_round()? == Stop::Barrier {
            self.threads.iter_mut().for_each(|thread| thread.at += 1);
        }
        Ok(true)
    }

    /// The trace of a thread of the workgroup that ran last.
    pub fn trace_mut(&mut self, thread: usize) -> &mut Trace {
        &mut self.threads[thread].trace
    }

    pub fn into_resources(self) -> Resources {
        self.machine.functions.memory.into_resources(self.workload)
    }

    /// Moves on to the next workgroup or thread of a draw, and gives its number of invocations.
    fn next_group(&mut self) -> Option<u32> {
        match &mut self.work {
            Work::Groups { size, next } => {
                let id @ [x, y, z] = (*next)?;
                let inside = |id: &[u32; 3]| id.iter().zip(self.workload.groups).all(|(&at, count)| at < count);
                *next = [[x + 1, y, z], [0, y + 1, z], [0, 0, z + 1]].into_iter().find(inside);
                self.group = Some(id);
                Some(*size)
            }
            Work::Draw { stage, threads } => {
                let thread = threads.next()?;
                self.machine.functions.drawing = Some(Drawing {
                    stage: *stage,
                    thread,
                    width: self.kernel.simd.lanes().into(),
                    target: self.threads[0].registers.target,
                });
                Some(thread.lanes() as u32)
            }
        }
    }

    fn start_group(&mut self, size: u32) -> Result<(), Cause> {
        self.machine.functions.memory.shared.bytes_mut().fill(0);
        self.machine.watch.iter_mut().for_each(Watch::tidy);
        let SharedFunctions { memory, drawing, .. } = &self.machine.functions;
        let header = payload::header(
            self.kernel,
            self.group.unwrap_or_default(),
            drawing.as_ref(),
            &self.threads[0].registers.target.features,
        );
        let width = u32::from(self.kernel.simd.lanes());
        for (index, thread) in (0..).zip(&mut self.threads) {
            let lanes = first_lanes(width.min(size - index * width));
            thread.restart(payload::thread_header(header, index, size.div_ceil(width), thread.registers.target), lanes);
            thread.scratch.reset(self.kernel, thread.registers.undefined);
            payload::load(self.kernel, &self.workload.push, memory, index, drawing.as_ref(), &mut thread.registers)?;
            thread.registers.track_all_poison();
        }
        Ok(())
    }

    /// Runs each thread to its next stop, which must be of one kind for all.
    fn run_round(&mut self) -> Result<Stop, Fault> {
        let (mut waiting, mut ended) = (None, false);
        for index in 0..self.threads.len() {
            match self.threads[index].run(self.program, &mut self.machine) {
                Ok(Stop::Barrier) => waiting = waiting.or(Some(index)),
                Ok(Stop::End) => ended = true,
                Err(cause) => return Err(self.fault(cause, index)),
            }
        }
        match waiting {
            Some(index) if ended => Err(self.fault(Cause::Barrier("another thread of the workgroup has ended"), index)),
            Some(_) => Ok(Stop::Barrier),
            None => Ok(Stop::End),
        }
    }

    fn fault(&self, cause: Cause, thread: usize) -> Fault {
        let address = self.program.addresses.get(self.threads[thread].at).copied();
        let address = address.or(Some(self.kernel.code.len() as u32));
        let number = if self.group.is_some() { thread as u64 } else { self.started - 1 };
        Fault { cause, address, thread: Some(number), workgroup: self.group }
    }
}
