//! How much of a kernel is resident on a subslice at once.

use serde::{Deserialize, Serialize};

use super::Device;
use crate::{Footprint, GrfSet, Instruction, Kernel, PayloadContent, PayloadEntry, Stage, Target};

/// A size of a thread's register file, and the threads that an EU holds if each has that many registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RegisterStep {
    pub grfs: u32,
    pub threads: u32,
}

/// What one workgroup holds while it runs. A thread of a draw is a workgroup by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workgroup {
    pub threads: u32,
    /// As the shader declares them.
    pub shared_bytes: u32,
    pub uses_barrier: bool,
    /// The registers of each thread, up to the highest that it uses.
    pub grfs: u32,
}

/// A full subslice.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The registers that each thread is given, and the thread slots that an EU then has.
    pub step: RegisterStep,
    /// Resident workgroups: 0 if even one does not fit.
    pub workgroups: u32,
    /// How many shared memory and barriers alone allow. A workgroup holds those until its last thread ends.
    pub workgroup_limit: u32,
    /// The threads of `workgroups`, on average over the EUs.
    pub threads_per_eu: f64,
    /// The shared memory that each workgroup is allotted.
    pub shared_bytes: u32,
}

impl Workgroup {
    /// That of a kernel, whose decoded instructions are `code`.
    pub fn of(kernel: &Kernel, code: &[Instruction], target: &Target) -> Self {
        let invocations = match kernel.stage {
            Stage::Compute { workgroup_size } => workgroup_size.into_iter().fold(1, u32::saturating_mul),
            _ => 1,
        };
        Workgroup {
            threads: invocations.div_ceil(kernel.simd.lanes().into()),
            shared_bytes: kernel.shared_bytes,
            uses_barrier: code.iter().any(|instruction| instruction.opcode.awaits_barrier()),
            grfs: payload_end(kernel, target).max(grf_extent(code, target)).max(kernel.least_grfs),
        }
    }
}

/// The payload arrives whether or not the code reads it.
fn payload_end(kernel: &Kernel, target: &Target) -> u32 {
    let bytes = |entry: &PayloadEntry| match entry.content {
        PayloadContent::PushConstants { length, .. } | PayloadContent::SurfaceBytes { length, .. } => length,
        _ => 1,
    };
    let end = kernel.payload.iter().map(|entry| entry.at.saturating_add(bytes(entry))).max();
    end.unwrap_or(0).div_ceil(target.grf_bytes as u32)
}

/// One more than the highest register that the code names.
pub(crate) fn grf_extent(code: &[Instruction], target: &Target) -> u32 {
    let named = code.iter().map(|instruction| Footprint::named(instruction, target));
    let all = named.fold(GrfSet::EMPTY, |all, it| all | it.reads.grfs | it.writes.grfs);
    all.iter().last().map_or(0, |last| last as u32 + 1)
}

impl Device {
    /// The sizes that a thread's register file can have, smallest first. There is at least one.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = RegisterStep> + Clone {
        let only = RegisterStep { grfs: self.grf_count, threads: self.threads_per_eu };
        self.register_steps.iter().copied().chain(self.register_steps.is_empty().then_some(only))
    }

    /// The smallest step that has so many registers, or else the largest.
    pub fn step(&self, grfs: u32) -> RegisterStep {
        self.steps().find(|step| grfs <= step.grfs).or(self.steps().next_back()).expect("there is a step")
    }

    /// Whether a thread is given the step of the highest register that it uses, with nothing tied to the top of its file.
    /// Otherwise a step is a mode that the whole kernel is compiled for.
    pub fn has_variable_registers(&self) -> bool {
        self.first_eot_grf == 0 && self.register_steps.len() > 1
    }

    /// The registers that Mesa allocates from.
    pub fn mesa_grfs(&self) -> u32 {
        if self.has_variable_registers() { self.grf_count } else { self.grf_count.min(128) }
    }

    /// The most threads of a workgroup, if each has so many registers.
    pub fn workgroup_threads(&self, grfs: u32) -> u32 {
        self.max_threads_per_workgroup.min(self.eus_per_subslice * self.step(grfs).threads)
    }

    /// The first register from which a thread with so many may send its last message.
    pub fn first_eot_grf_of(&self, grfs: u32) -> u32 {
        self.step(grfs).grfs.saturating_sub(self.grf_count - self.first_eot_grf)
    }

    /// How many such workgroups run at once, as registers, shared memory and barriers allow.
    pub fn occupancy(&self, workgroup: Workgroup) -> Occupancy {
        let step = self.step(workgroup.grfs);
        let slots = self.eus_per_subslice * step.threads;
        let shared_bytes = self.allotted_shared_bytes(workgroup.shared_bytes);
        let by_shared_memory = self.shared_memory_bytes.checked_div(shared_bytes).unwrap_or(slots);
        let by_barriers = if workgroup.uses_barrier { self.barriers } else { slots };
        let workgroup_limit = slots.min(by_shared_memory).min(by_barriers);
        // Threads are fused within a workgroup, unless it has only one.
        let is_odd = self.execution.fused && workgroup.threads > 1 && !workgroup.threads.is_multiple_of(2);
        let workgroups = workgroup_limit.min(slots / workgroup.threads.max(1).saturating_add(is_odd.into()));
        let threads_per_eu = f64::from(workgroups * workgroup.threads) / f64::from(self.eus_per_subslice);
        Occupancy { step, workgroups, workgroup_limit, threads_per_eu, shared_bytes }
    }

    /// The time of a hit in L1, if there is one.
    pub fn l1_latency(&self) -> Option<u32> {
        self.latency.l1.filter(|_| self.cache.l1_bytes > 0)
    }

    /// What is left of L1 for caching.
    pub fn l1_bytes(&self, occupancy: &Occupancy) -> u32 {
        let shared = if self.cache.l1_holds_shared { occupancy.workgroups * occupancy.shared_bytes } else { 0 };
        self.cache.l1_bytes.saturating_sub(shared)
    }

    fn allotted_shared_bytes(&self, declared: u32) -> u32 {
        match self.least_shared_bytes {
            // Where the total is no power of two, what fits must still run.
            Some(least) if (1..=self.shared_memory_bytes).contains(&declared) => {
                declared.max(least).next_power_of_two().min(self.shared_memory_bytes)
            }
            _ => declared,
        }
    }
}
