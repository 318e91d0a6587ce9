//! What is measured on a compiled shader, the same way for every strategy.

use cranelift_entity::EntityRef;
use genlab_isa::{Counts, Device, Instruction, Kernel, Workgroup, static_cycles};
use genlab_model::estimate::estimate;

use crate::code::EditCounts;
use crate::placed::Allocated;
use crate::problem::InstKind;

/// The static columns of a result row. `docs/metrics.md` defines each.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the table of metrics defines each")]
pub struct Metrics {
    pub instructions: u64,
    pub syncs: u64,
    pub code_bytes: u64,
    pub sends: u64,
    pub loops: u64,
    pub copies: u64,
    pub remats: u64,
    pub bank_conflicts: u64,
    pub static_cycles: u64,
    pub estimated_cycles: f64,
    pub spills: u64,
    pub fills: u64,
    pub spill_bytes: u64,
    pub fill_bytes: u64,
    pub spill_cost: f64,
    pub scratch_bytes: u64,
    pub private_bytes: u64,
    pub max_pressure: u64,
    pub mean_pressure: f64,
    pub grf_used: u64,
    pub threads_per_eu: f64,
}

impl Metrics {
    /// `code` is what was decoded from the kernel's bytes.
    pub(crate) fn measure(
        Allocated { placed, allocation }: &Allocated,
        edits: EditCounts,
        kernel: &Kernel,
        code: &[Instruction],
        device: &Device,
    ) -> Self {
        let (problem, target) = (&placed.problem, placed.function.target);
        let counts = Counts::of(code, target);
        let message_bytes = 4 * u64::from(placed.function.grid.piece().lanes());
        // Labels and jumps become no code.
        let real =
            problem.insts.iter().filter(|(_, info)| !matches!(info.kind, InstKind::Label | InstKind::Jump { .. }));
        let (lanes, threads) = (placed.lane_grfs(), &placed.thread_grfs);
        let pressure: Vec<u64> = real.map(|(inst, _)| (lanes[inst.index()] + threads[inst.index()]).into()).collect();
        let estimate = estimate(problem, allocation);
        log::debug!("{:.1} cycles from {estimate:.1?}", estimate.cycles());
        Metrics {
            instructions: counts.instructions.into(),
            syncs: counts.syncs.into(),
            code_bytes: kernel.code.len() as u64,
            sends: counts.sends.into(),
            loops: counts.loops.into(),
            copies: edits.copies.into(),
            remats: edits.remats.into(),
            bank_conflicts: counts.bank_conflicts.into(),
            static_cycles: static_cycles(code, target),
            estimated_cycles: estimate.cycles(),
            spills: edits.spills.into(),
            fills: edits.fills.into(),
            spill_bytes: u64::from(edits.spills) * message_bytes,
            fill_bytes: u64::from(edits.fills) * message_bytes,
            spill_cost: allocation.spill_cost(problem),
            scratch_bytes: kernel.scratch_bytes.into(),
            private_bytes: kernel.private_bytes.into(),
            max_pressure: pressure.iter().copied().max().unwrap_or(0),
            mean_pressure: pressure.iter().sum::<u64>() as f64 / pressure.len() as f64,
            grf_used: counts.grfs_used.into(),
            threads_per_eu: device.occupancy(Workgroup::of(kernel, code, target)).threads_per_eu,
        }
    }
}
