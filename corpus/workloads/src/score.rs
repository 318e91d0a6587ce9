//! How good a run was: a weighted sum of terms from 0 to 1, in which coverage counts most.

use genlab_ir::Reference;
use genlab_semantics::{Buffer, DrawStage, Resources};

use crate::analysis::Analysis;
use crate::block::Storage;
use crate::candidate::Candidate;
use crate::dispatch;
use crate::trace::Trace;

/// What a whole dispatch should cost at most, in lane-steps, since every cell of an experiment simulates it.
pub const COST_BUDGET: u64 = 6_000_000;
/// A step costs the simulator as much as this many lanes, however few are active.
const NARROWEST_THREAD: u64 = 8;
/// More runs of an instruction by each invocation than this earn nothing.
const ENOUGH_ITERATIONS: f64 = 8.0;

const ACTIVITY_WEIGHT: f64 = 0.5;
const ITERATION_WEIGHT: f64 = 0.1;
const BOUNDS_WEIGHT: f64 = 0.2;
const ORDINARY_WEIGHT: f64 = 0.1;
const OUTPUT_WEIGHT: f64 = 0.2;
/// The interpreter runs discarded pixels to the end, so without this they would seem to cover code.
const WRITTEN_WEIGHT: f64 = 0.3;
/// Cheap runs leave the search more trials, and experiments more time.
const THRIFT_WEIGHT: f64 = 0.04;
const AFFORDABLE_WEIGHT: f64 = 0.15;
const FILL_WEIGHT: f64 = 0.1;
const WITHIN_BUDGET_WEIGHT: f64 = 0.3;

/// Infinities, and the NaNs that arithmetic and negation give. Other NaNs are more likely integers.
const NOT_FINITE: [u32; 4] = [0x7f80_0000, 0xff80_0000, 0x7fc0_0000, 0xffc0_0000];

/// Shares of a draw's output records, each within the one before. A dispatch counts as having them all.
#[derive(Clone, Copy)]
pub struct Outputs {
    pub written: f64,
    pub finite: f64,
    /// Unlike the record before.
    pub varied: f64,
}

impl Outputs {
    const ALL: Outputs = Outputs { written: 1.0, finite: 1.0, varied: 1.0 };

    fn of_draw(stage: DrawStage, outputs: &Buffer, records: &[u32]) -> Self {
        // A pixel's header holds its depth, which says little.
        let skipped = if matches!(stage, DrawStage::Fragment { .. }) { 4 } else { 0 };
        let (dwords, length) = (outputs.bytes().as_chunks::<4>().0, 4 * stage.record_slots() as usize);
        let (mut counts, mut previous) = ([0u32; 3], &dwords[..0]);
        for record in records.iter().map(|&number| &dwords[number as usize * length..][..length]) {
            let written = record.iter().any(|&dword| dword != [0; 4]);
            let finite = written && !record.iter().any(|&dword| NOT_FINITE.contains(&u32::from_le_bytes(dword)));
            let varied = finite && record[skipped..] != *previous;
            counts.iter_mut().zip([written, finite, varied]).for_each(|(count, holds)| *count += u32::from(holds));
            previous = if finite { &record[skipped..] } else { previous };
        }
        let [written, finite, varied] = counts.map(|count| f64::from(count) / records.len().max(1) as f64);
        Outputs { written, finite, varied }
    }
}

/// A finished run of some or all of a candidate's workgroups.
#[derive(Clone)]
pub struct Outcome {
    pub score: f64,
    pub coverage: f64,
    pub activity: f64,
    pub outputs: Outputs,
    /// The share of the wanted workgroups that the dispatch has.
    pub fill: f64,
    pub lane_steps: u64,
    pub steps: u64,
    /// How many such workgroups the budget pays for, from one to those that are wanted.
    pub affordable: u32,
    pub trace: Trace,
}

impl Outcome {
    pub fn new(analysis: &Analysis, candidate: &Candidate, reference: &Reference, trace: Trace) -> Self {
        let (coverage, lane_steps, steps) = (reference.coverage(), reference.lane_steps(), reference.steps);
        let invocations = f64::from(trace.groups) * f64::from(analysis.dispatch.invocations);
        // The mean of a term, given the share of invocations that ran an instruction and how often those did.
        let mean = |term: fn(f64, f64) -> f64| {
            let ran = trace.visitors.iter().zip(&reference.executions).filter(|&(&visitors, _)| visitors > 0);
            let terms =
                ran.map(|(&visitors, &runs)| term(visitors as f64 / invocations, runs as f64 / visitors as f64));
            terms.fold(0.0, |sum, term| sum + term) / trace.visitors.len().max(1) as f64
        };
        let activity = mean(|share, _| share);
        let (outputs, useful) = match analysis.stage.draw() {
            Some(stage) => {
                let outputs = Outputs::of_draw(stage, &reference.resources.outputs, &trace.records);
                (outputs, (outputs.finite + outputs.varied.sqrt()) / 2.0)
            }
            None => {
                let dwords = useful_outputs(analysis, &candidate.workload.resources, &reference.resources);
                (Outputs::ALL, (dwords as f64 / invocations).min(1.0).sqrt())
            }
        };
        let cost = lane_steps.max(steps * NARROWEST_THREAD);
        let groups_in_budget = COST_BUDGET as f64 * f64::from(trace.groups) / cost as f64;
        let wanted = analysis.dispatch.wanted;
        let affordable = analysis.dispatch.affordable(groups_in_budget as u32);
        let fill = f64::from(dispatch::count(candidate.workload.groups).min(affordable)) / f64::from(wanted);

        // Square roots reward the first steps away from zero, which are the hardest to find.
        let score = coverage
            + ACTIVITY_WEIGHT * mean(|share, _| share.sqrt())
            + ITERATION_WEIGHT * mean(|share, runs| share * ((runs - 1.0) / (ENOUGH_ITERATIONS - 1.0)).min(1.0).sqrt())
            + coverage * (BOUNDS_WEIGHT * trace.in_bounds.share() + ORDINARY_WEIGHT * trace.ordinary.share())
            + OUTPUT_WEIGHT * useful
            - WRITTEN_WEIGHT * (1.0 - outputs.written)
            + THRIFT_WEIGHT * (1.0 - f64::from(wanted) / groups_in_budget).max(0.0)
            + FILL_WEIGHT * fill
            + AFFORDABLE_WEIGHT * (groups_in_budget / f64::from(wanted)).min(1.0)
            + WITHIN_BUDGET_WEIGHT * groups_in_budget.min(1.0);
        Outcome { score, coverage, activity, outputs, fill, lane_steps, steps, affordable, trace }
    }
}

/// How many dwords changed to something other than zero, an infinity or a computed NaN.
fn useful_outputs(analysis: &Analysis, before: &Resources, after: &Resources) -> usize {
    const STRETCH: usize = 512;
    let layout = &analysis.layout;
    let buffers = layout.blocks.iter().filter(|block| block.writable).filter_map(|block| match block.storage {
        Storage::Buffer(binding) => Some(binding),
        _ => None,
    });
    let buffers = buffers.map(|at| (before.buffers[&at].bytes(), after.buffers[&at].bytes()));
    let images = layout.images.iter().map(|texture| &texture.info).filter(|info| info.storage);
    let images = images.map(|info| (before.images[&info.binding].bytes(), after.images[&info.binding].bytes()));
    let stretches = buffers.chain(images).flat_map(|(old, new)| old.chunks(STRETCH).zip(new.chunks(STRETCH)));
    let dwords = stretches
        .filter(|(old, new)| old != new)
        .flat_map(|(old, new)| old.as_chunks().0.iter().zip(new.as_chunks().0));
    let is_dull = |dword: u32| dword << 1 == 0 || NOT_FINITE.contains(&dword);
    dwords.filter(|(old, new)| old != new && !is_dull(u32::from_le_bytes(**new))).count()
}
