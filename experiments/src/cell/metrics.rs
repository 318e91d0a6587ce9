//! Which figure of the backend, the solver and the simulator goes into which column.

use std::time::Duration;

use genlab_ir::Reference;
use genlab_isa::{Counts, Device, Instruction, Kernel, Target, Workgroup, static_cycles};
use genlab_model::problem::{SolverReport, SolverStatus};
use genlab_reports::{Metric, Metrics, Row};
use genlab_simulator::{Stall, Stats};

use crate::Built;

pub fn milliseconds(time: Duration) -> f64 {
    1000.0 * time.as_secs_f64()
}

/// Fills in all that compiling tells.
pub fn record_build(row: &mut Row, build: &Built, device: &Device) {
    row.detail = build.chosen.as_deref().map(|flags| format!("chose {flags}").into()).unwrap_or_default();
    row.metrics.extend(built(build, device).iter());
    if let Some(solver) = &build.compiled.solver {
        record_solver(row, solver);
    }
}

/// The columns of the code and of its compile time.
pub fn built(Built { compiled, frontend_time, .. }: &Built, device: &Device) -> Metrics {
    let (code, times, mut metrics) = (&compiled.metrics, &compiled.times, Metrics::default());
    metrics.extend([
        (Metric::Instructions, code.instructions as f64),
        (Metric::CodeBytes, code.code_bytes as f64),
        (Metric::Sends, code.sends as f64),
        (Metric::Syncs, code.syncs as f64),
        (Metric::Loops, code.loops as f64),
        (Metric::Copies, code.copies as f64),
        (Metric::Remats, code.remats as f64),
        (Metric::BankConflicts, code.bank_conflicts as f64),
        (Metric::StaticCycles, code.static_cycles as f64),
        (Metric::EstimatedCycles, code.estimated_cycles),
        (Metric::Spills, code.spills as f64),
        (Metric::Fills, code.fills as f64),
        (Metric::SpillBytes, code.spill_bytes as f64),
        (Metric::FillBytes, code.fill_bytes as f64),
        (Metric::SpillCost, code.spill_cost),
        (Metric::ScratchBytes, code.scratch_bytes as f64),
        (Metric::PrivateBytes, code.private_bytes as f64),
        (Metric::MaxPressure, code.max_pressure as f64),
        (Metric::MeanPressure, code.mean_pressure),
        (Metric::GrfUsed, code.grf_used as f64),
        (Metric::FrontendMs, milliseconds(*frontend_time)),
        (Metric::SelectMs, milliseconds(times.select)),
        (Metric::ScheduleMs, milliseconds(times.schedule)),
        (Metric::AllocateMs, milliseconds(times.allocate)),
        (Metric::CompileMs, milliseconds(*frontend_time + times.select + times.total)),
    ]);
    let program = genlab_isa::decode(&compiled.kernel.code, device.target).expect("the backend has decoded it");
    metrics.extend(occupancy(&compiled.kernel, &program.instructions, device));
    metrics
}

fn record_solver(row: &mut Row, solver: &SolverReport) {
    row.solver_status = Some(match solver.status {
        SolverStatus::NotNeeded => genlab_reports::SolverStatus::NotNeeded,
        SolverStatus::Optimal => genlab_reports::SolverStatus::Optimal,
        SolverStatus::Feasible => genlab_reports::SolverStatus::Feasible,
        // A status that has no name in the rows claims the least.
        _ => genlab_reports::SolverStatus::Fallback,
    });
    row.metrics.extend(solver.cost.map(|cost| (Metric::SolverCost, cost)));
    row.metrics.extend(solver.bound.map(|bound| (Metric::SolverBound, bound)));
    row.metrics.set(Metric::RepairSpills, solver.repair_spills.into());
}

/// What another compiler's code tells by itself. Its block messages to scratch count as spills and fills.
pub fn decoded(code: &[Instruction], bytes: usize, target: &Target) -> Metrics {
    let (counts, mut metrics) = (Counts::of(code, target), Metrics::default());
    metrics.extend([
        (Metric::Instructions, counts.instructions.into()),
        (Metric::CodeBytes, bytes as f64),
        (Metric::Sends, counts.sends.into()),
        (Metric::Syncs, counts.syncs.into()),
        (Metric::Loops, counts.loops.into()),
        (Metric::BankConflicts, counts.bank_conflicts.into()),
        (Metric::StaticCycles, static_cycles(code, target) as f64),
        (Metric::Spills, counts.scratch_writes.into()),
        (Metric::Fills, counts.scratch_reads.into()),
        (Metric::GrfUsed, counts.grfs_used.into()),
    ]);
    metrics
}

/// How full a kernel, whose instructions are `code`, keeps the device.
pub fn occupancy(kernel: &Kernel, code: &[Instruction], device: &Device) -> [(Metric, f64); 3] {
    let occupancy = device.occupancy(Workgroup::of(kernel, code, device.target));
    [
        (Metric::GrfAllotted, occupancy.step.grfs.into()),
        (Metric::ThreadsPerEu, occupancy.threads_per_eu),
        (Metric::SharedBytes, occupancy.shared_bytes.into()),
    ]
}

pub fn executed(stats: &Stats, reference: &Reference) -> Metrics {
    let mut metrics = simulated(stats);
    metrics.set(Metric::Coverage, reference.coverage());
    metrics
}

pub fn simulated(stats: &Stats) -> Metrics {
    let mut metrics = Metrics::default();
    metrics.extend([
        (Metric::Cycles, stats.cycles as f64),
        (Metric::Invocations, stats.invocations as f64),
        (Metric::CyclesPerInvocation, stats.cycles as f64 / stats.invocations as f64),
        (Metric::ExecutedInstructions, stats.executed_instructions as f64),
        (Metric::ExecutedSpills, stats.executed_spills as f64),
        (Metric::ExecutedFills, stats.executed_fills as f64),
    ]);
    metrics.extend(Stall::ALL.map(|cause| (stall_column(cause), stats.stalls[cause] as f64)));
    metrics
}

fn stall_column(cause: Stall) -> Metric {
    match cause {
        Stall::Dependence => Metric::StallDependence,
        Stall::FalseDependence => Metric::StallFalseDependence,
        Stall::Pipe => Metric::StallPipe,
        Stall::BankConflict => Metric::StallBankConflict,
        Stall::Memory => Metric::StallMemory,
        Stall::Scratch => Metric::StallScratch,
        Stall::Sampler => Metric::StallSampler,
        Stall::Barrier => Metric::StallBarrier,
    }
}
