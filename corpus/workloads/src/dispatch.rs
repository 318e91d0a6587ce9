//! How many workgroups run, and along which axes.
//!
//! In a draw each of the search's threads counts as a workgroup, and they lie along x.

use genlab_ir::{InstKind, Shader, Stage, SystemValue};

use crate::SEARCH_WIDTH;
use crate::given::Given;
use crate::rng::Rng;
use crate::scene::{BATCH, THREADS_PER_TRIANGLE};

/// A searched dispatch has about this many threads of this width, whatever the device. Repeats then fill that.
const THREADS: u32 = 56;
const WIDTH: u32 = 16;
/// It takes two workgroups to show which data they have in common.
const LEAST_GROUPS: u32 = 2;
/// How many threads of a draw a trial runs. Flat inputs give each triangle a path of its own, so then it runs more.
const TRIAL_THREADS: u32 = 4;
const FLAT_TRIAL_THREADS: u32 = 14;
/// A trial of a long shader runs fewer threads, so as to run about this many instructions.
const TRIAL_INSTRUCTIONS: u32 = 32_000;

pub struct Dispatch {
    /// The invocations of one workgroup.
    pub invocations: u32,
    /// How many workgroups a searched dispatch should have, or how many were given.
    pub wanted: u32,
    /// How many times larger than a searched dispatch those are, rounded up.
    pub scale: u32,
    /// The invocations along the longest axis of a given dispatch, which its bounds checks may compare with a parameter.
    pub span: Option<u32>,
    /// The shader tells instances apart.
    pub instanced: bool,
    given: Option<[u32; 3]>,
    /// The axes whose workgroup IDs the shader reads, or x if it reads none.
    axes: Vec<usize>,
    /// For a draw, how many threads a trial runs and how far apart they are.
    trial_threads: Option<(u32, u32)>,
}

impl Dispatch {
    pub fn new(shader: &Shader, given: &Given) -> Self {
        let (instructions, stage) = (shader.body.instructions(), &shader.interface.stage);
        let reads = |value| instructions.iter().any(|inst| inst.kind == InstKind::System(value));
        let axes: Vec<usize> = (0..3).filter(|&axis| reads(SystemValue::WorkgroupId(axis))).map(usize::from).collect();
        let affordable = |threads: u32| threads.min(TRIAL_INSTRUCTIONS / instructions.len().max(1) as u32).max(2);
        let (invocations, trial_threads) = match stage {
            Stage::Compute { .. } => (shader.interface.invocations(), None),
            Stage::Vertex { .. } | Stage::Geometry { .. } => (BATCH, Some((affordable(2 * TRIAL_THREADS), 1))),
            Stage::Fragment { inputs, .. } => {
                let threads = if inputs.iter().any(|input| input.flat) { FLAT_TRIAL_THREADS } else { TRIAL_THREADS };
                (SEARCH_WIDTH, Some((affordable(threads), THREADS_PER_TRIANGLE)))
            }
        };
        let spans = given.groups.into_iter().flatten().zip(shader.interface.workgroup_size());
        let span = spans.map(|(groups, size)| groups.saturating_mul(size)).max();
        let given = given.groups.or_else(|| {
            let threads = given.items.as_ref()?.draw(stage, &[]).threads(stage.draw()?, SEARCH_WIDTH).len();
            Some([threads as u32, 1, 1])
        });
        let usual = match stage {
            Stage::Compute { .. } => THREADS.div_ceil(invocations.div_ceil(WIDTH)).max(LEAST_GROUPS),
            _ => THREADS * WIDTH / invocations,
        };
        Dispatch {
            invocations,
            wanted: given.map_or(usual, count),
            scale: given.map_or(1, |groups| count(groups).div_ceil(usual).max(1)),
            span,
            instanced: reads(SystemValue::InstanceIndex),
            given,
            axes: if axes.is_empty() { vec![0] } else { axes },
            trial_threads,
        }
    }

    /// How many workgroups should run if the budget pays for this many.
    pub fn affordable(&self, in_budget: u32) -> u32 {
        if self.given.is_some() { self.wanted } else { in_budget.clamp(1, self.wanted) }
    }

    pub fn is_given(&self) -> bool {
        self.given.is_some()
    }

    /// The threads of a workload with this many workgroups, at the greatest width.
    pub fn threads(&self, groups: [u32; 3]) -> u32 {
        count(groups).saturating_mul(self.invocations.div_ceil(SEARCH_WIDTH))
    }

    /// The given shape, or else a random one of exactly `count` workgroups.
    pub fn shape(&self, count: u32, rng: &mut Rng) -> [u32; 3] {
        if let Some(groups) = self.given {
            return groups;
        }
        let (mut groups, mut rest) = ([1; 3], count);
        for factor in 2..=count {
            while rest.is_multiple_of(factor) {
                rest /= factor;
                groups[*rng.pick(&self.axes).unwrap_or(&0)] *= factor;
            }
        }
        groups
    }

    /// The workgroups that a trial runs. Of a dispatch, the last shows whether the bounds checks let all through.
    pub fn trial(&self, groups: [u32; 3]) -> Vec<[u32; 3]> {
        match self.trial_threads {
            Some((threads, step)) => (0..threads).map(|thread| [thread * step, 0, 0]).collect(),
            None => vec![[0; 3], groups.map(|count| count - 1)],
        }
    }
}

pub fn count(groups: [u32; 3]) -> u32 {
    groups.iter().product()
}
