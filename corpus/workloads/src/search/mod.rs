//! The hill climber.
//!
//! A trial runs only a few workgroups or threads. After each round the candidate runs in full, and
//! only candidates that did so can be chosen. Once such a run has failed, every step does so.
//! Where workgroups turn out to wait for earlier ones, as in a look-back scan, trials run them all.
//!
//! The start is the best of a few plain inputs: ordinary floats, one size in every integer parameter, and integer data
//! below one limit. Each trial makes up to three changes. The search ends when it stops gaining or has used its steps.
//! If over 5% of the accesses are then out of bounds, it goes on with changes aimed at their addresses, and gives up at
//! most a quarter of the coverage for that.

mod bounds;

use std::num::NonZeroU32;

use genlab_ir::{Fault, InstKind, Shader};

use super::analysis::Analysis;
use super::candidate::Candidate;
use super::given::Given;
use super::mutate::Mutator;
use super::probe::Probe;
use super::score::Outcome;
use super::trace::{Trace, Tracer};
use super::{Found, SEARCH_WIDTH, VERIFIED_STEPS, WorkloadError, dispatch};
use crate::rng::Rng;

/// The work of one round, in interpreter steps; copying and filling memory is charged too.
const ROUND_STEPS: u64 = 2_000_000;
const ROUND_TRIALS: u32 = 400;
const MAX_ROUNDS: u32 = 8;
const FINALISTS: usize = 4;
/// With little left to gain, a round ends after this many trials without gain.
const SETTLED_TRIALS: u32 = 50;
/// What a run is charged for the memory that it copies, and for each lane that samples.
const BYTES_PER_STEP: u64 = 128;
const STEPS_PER_SAMPLE: u64 = 2;
/// The bounds of a trial's step limit.
const MIN_TRIAL_STEPS: u64 = 12_000;
const MAX_TRIAL_STEPS: u64 = VERIFIED_STEPS / 4;
/// A candidate this close to the best score is taken, so that the climber can cross plateaus.
const TOLERANCE: f64 = 0.001;
/// A round that gains less than this was idle.
const PROGRESS: f64 = 0.01;

/// How many trials that did not end are tried again in full, to see whether they waited for a workgroup that they skipped.
const WAIT_CHECKS: u32 = 24;

/// The starting points: the value of every integer parameter, and the limit of integer data.
const STARTS: [(u32, u32); 9] =
    [(32, u32::MAX), (16, 256), MODEST_START, (64, 64), (256, 16), (1024, 4), (8, 2), (1, 1), (0, 1)];
const MODEST_START: (u32, u32) = (4, 16);

/// How long the arrays without a length start.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Buffers {
    Whole,
    Short,
}

#[derive(Clone)]
struct Scored {
    candidate: Candidate,
    outcome: Outcome,
}

impl Scored {
    /// Whether little is left to gain.
    fn is_settled(&self) -> bool {
        let Outcome { coverage, activity, fill, outputs, trace, .. } = &self.outcome;
        *coverage >= 0.95 && *activity >= 0.7 && *fill >= 0.5 && outputs.finite >= 0.7 && trace.in_bounds.share() >= 0.9
    }
}

struct Search<'a> {
    analysis: &'a Analysis,
    rng: Rng,
    /// A candidate has passed its trial and failed in full.
    fragile: bool,
    /// Trials run every workgroup.
    whole_trials: bool,
    wait_checks_left: u32,
    /// Set while accesses are brought in bounds: the coverage that this must keep.
    mending: Option<f64>,
    /// The first candidate that ran in full, then the best few others in rising order, with the outcomes of those runs.
    finalists: Vec<Scored>,
    last_fault: Option<Fault>,
    trials: u32,
    /// The work so far, in steps.
    spent: u64,
    /// The steps spent on longer runs that came to nothing.
    wasted: u64,
}

/// Searches for whatever is not given.
pub fn complete(shader: &Shader, given: Given, seed: u64) -> Result<Found, WorkloadError> {
    let (analysis, rng) = (&Analysis::new(shader, given)?, Rng::new(seed));
    let wait_checks_left = if analysis.may_wait() { WAIT_CHECKS } else { 0 };
    let mut search = Search {
        analysis,
        rng,
        fragile: false,
        whole_trials: false,
        wait_checks_left,
        mending: None,
        finalists: vec![],
        last_fault: None,
        trials: 0,
        spent: 0,
        wasted: 0,
    };
    match search.start(shader) {
        Some(start) => {
            let roomy = analysis.dispatch.is_given().then(|| search.make_room()).flatten();
            let roomy = roomy.and_then(|roomy| search.trial(roomy, MAX_TRIAL_STEPS, usize::MAX));
            search.climb(roomy.unwrap_or(start));
        }
        None if analysis.dispatch.is_given() => search.run_as_given(),
        None => {}
    }
    search.make_room();
    search.mend_bounds();
    search.choose()
}

/// The starting points, after one that lets all of a given dispatch through a bounds check.
fn starts(analysis: &Analysis) -> impl Iterator<Item = (u32, u32)> + use<> {
    analysis.dispatch.span.map(|span| (span, u32::MAX)).into_iter().chain(STARTS)
}

/// A few times the steps of the run before, and enough for every thread to run every instruction once.
fn trial_limit(analysis: &Analysis, before: &Outcome) -> u64 {
    let threads = u64::from(before.trace.groups) * u64::from(analysis.dispatch.invocations.div_ceil(SEARCH_WIDTH));
    (3 * before.steps).max(threads * analysis.slicer.kinds.len() as u64).clamp(MIN_TRIAL_STEPS, MAX_TRIAL_STEPS)
}

impl Search<'_> {
    /// The best starting point that runs in full. Long runs are tried only if no short one ends, and
    /// short buffers after that, for a shader whose loops run over all of one.
    fn start(&mut self, shader: &Shader) -> Option<Scored> {
        if let Some(start) = self.start_within(MIN_TRIAL_STEPS, Buffers::Whole) {
            return Some(start);
        }
        let sees_lengths = self.analysis.slicer.kinds.iter().any(|kind| matches!(kind, InstKind::BufferSize(_)));
        if !sees_lengths && self.long_runs_are_hopeless(shader) {
            self.last_fault = Some(Fault::StepLimit(MAX_TRIAL_STEPS));
            return None;
        }
        self.start_within(MAX_TRIAL_STEPS, Buffers::Whole)
            .or_else(|| sees_lengths.then(|| self.start_within(MAX_TRIAL_STEPS, Buffers::Short))?)
    }

    /// Whether a probe shows that every long run which `start_within` would try next passes its limit. It draws the
    /// same candidates from a copy of the generator, so it changes no workload, and only refuses an endless loop sooner.
    fn long_runs_are_hopeless(&self, shader: &Shader) -> bool {
        let Some(probe) = Probe::new(shader, self.analysis) else { return false };
        let (mut rng, mut too_large) = (self.rng.clone(), u32::MAX);
        starts(self.analysis).all(|(size, data)| {
            let mut candidate = Candidate::plain(self.analysis, size, data, &mut rng);
            if size > too_large {
                return true;
            }
            too_large = size;
            candidate.assemble(self.analysis);
            probe.outlasts(candidate.workload, MAX_TRIAL_STEPS)
        })
    }

    /// Runs a given dispatch or draw with all the steps that it may take. The limits of the search are guessed from
    /// the few workgroups of a trial, and must not refuse a user's workload whose work lies in the others.
    fn run_as_given(&mut self) {
        let (size, data) = MODEST_START;
        let mut candidate = Candidate::plain(self.analysis, size, data, &mut self.rng);
        candidate.assemble(self.analysis);
        if let Ok(outcome) = self.run(&candidate, None, VERIFIED_STEPS) {
            self.add_finalist(Scored { candidate, outcome });
        }
    }

    /// The best starting point whose trial ends within `limit` steps.
    fn start_within(&mut self, limit: u64, buffers: Buffers) -> Option<Scored> {
        let (points, mut starts) = (starts(self.analysis), Vec::<Scored>::new());
        // Long runs are dear, so once one has failed, those with larger parameters are not tried.
        let mut too_large = u32::MAX;
        for (size, data) in points {
            let mut candidate = Candidate::plain(self.analysis, size, data, &mut self.rng);
            if size > too_large {
                continue;
            }
            if buffers == Buffers::Short {
                candidate.shorten(self.analysis, &mut self.rng);
            }
            let breadth = starts.iter().map(|start| start.outcome.trace.breadth()).max().unwrap_or(0);
            match self.trial(candidate, limit, breadth) {
                Some(start) => starts.push(self.within_bounds(&start, limit).unwrap_or(start)),
                None if limit == MAX_TRIAL_STEPS => too_large = size,
                None => {}
            }
            if !starts.is_empty() && self.spent > ROUND_STEPS {
                break;
            }
        }
        starts.sort_by(|a, b| b.outcome.score.total_cmp(&a.outcome.score));
        starts.into_iter().find(|start| self.qualify(start))
    }

    fn climb(&mut self, mut current: Scored) {
        let mut idle_rounds = 0;
        for _ in 0..MAX_ROUNDS {
            let next = self.round(current.clone());
            let gain = next.outcome.score - current.outcome.score;
            if self.fragile || self.qualify(&next) {
                current = next;
            }
            idle_rounds = if gain < PROGRESS { idle_rounds + 1 } else { 0 };
            let patience = if current.is_settled() { 1 } else { 3 };
            if idle_rounds >= patience || self.spent > u64::from(MAX_ROUNDS) * ROUND_STEPS {
                break;
            }
        }
    }

    fn round(&mut self, mut current: Scored) -> Scored {
        let (end, mut best) = (self.spent + ROUND_STEPS, current.outcome.score);
        let mut last_gain = 0;
        for trial in 0..ROUND_TRIALS {
            if self.spent > end || (current.is_settled() && trial > last_gain + SETTLED_TRIALS) {
                break;
            }
            let Scored { candidate, outcome } = &current;
            let mutator = Mutator {
                analysis: self.analysis,
                outcome,
                candidate: candidate.clone(),
                mends_bounds: self.mending.is_some(),
                rng: &mut self.rng,
            };
            let (mutant, limit) = (mutator.mutate(), trial_limit(self.analysis, outcome));
            let bar = if self.fragile { best + TOLERANCE } else { best - TOLERANCE };
            let good = |next: &Scored| next.outcome.score >= bar;
            let next = self.trial(mutant, limit, outcome.trace.breadth()).filter(good);
            let next = next.and_then(|next| self.refit(next)).filter(good);
            if let Some(next) = next.filter(|next| !self.fragile || self.qualify(next)) {
                if next.outcome.score > best + TOLERANCE {
                    last_gain = trial;
                }
                best = best.max(next.outcome.score);
                current = next;
            }
        }
        current
    }

    /// Gives a candidate the number of workgroups that it can afford, if it is far from that.
    fn refit(&mut self, scored: Scored) -> Option<Scored> {
        let (count, affordable) = (dispatch::count(scored.candidate.workload.groups), scored.outcome.affordable);
        let can_fill = affordable == self.analysis.dispatch.wanted && count < affordable;
        if !can_fill && (count..count + count.div_ceil(2)).contains(&affordable) {
            return Some(scored);
        }
        let mut candidate = scored.candidate.clone();
        candidate.workload.groups = self.analysis.dispatch.shape(affordable, &mut self.rng);
        let refitted = self.trial(candidate, trial_limit(self.analysis, &scored.outcome), usize::MAX);
        if affordable < count {
            return refitted;
        }
        // More workgroups may all fail a bounds check, until a later change raises the bound.
        refitted.filter(|refitted| refitted.outcome.score > scored.outcome.score).or(Some(scored))
    }

    /// Runs a few workgroups. A run that is cut off beyond `breadth` gets more steps while they take it further.
    fn trial(&mut self, mut candidate: Candidate, mut limit: u64, mut breadth: usize) -> Option<Scored> {
        self.trials += 1;
        let groups = (!self.whole_trials).then(|| self.analysis.dispatch.trial(candidate.workload.groups));
        candidate.assemble(self.analysis);
        let start = self.spent + limit;
        loop {
            match self.run(&candidate, groups.as_deref(), limit) {
                Ok(outcome) => return Some(Scored { candidate, outcome }),
                Err(trace) if trace.breadth() > breadth && limit < MAX_TRIAL_STEPS && self.wasted < 2 * ROUND_STEPS => {
                    (limit, breadth) = ((6 * limit).min(MAX_TRIAL_STEPS), trace.breadth());
                }
                Err(trace) => {
                    let outcome = self.check_for_waiting(&candidate, &trace, limit);
                    self.wasted += self.spent.saturating_sub(start);
                    return outcome.map(|outcome| Scored { candidate, outcome });
                }
            }
        }
    }

    /// Runs in full a candidate whose trial hung after its first workgroup. If it then ends, trials skip none from now on.
    fn check_for_waiting(&mut self, candidate: &Candidate, trial: &Trace, limit: u64) -> Option<Outcome> {
        let hung = trial.groups > 1 && matches!(self.last_fault, Some(Fault::StepLimit(_)));
        self.wait_checks_left = self.wait_checks_left.checked_sub(1).filter(|_| hung && !self.whole_trials)?;
        let count = u64::from(dispatch::count(candidate.workload.groups));
        let outcome = self.run(candidate, None, (limit * count / u64::from(trial.groups)).min(MAX_TRIAL_STEPS)).ok()?;
        self.whole_trials = true;
        Some(outcome)
    }

    /// Runs a candidate in full, with fewer workgroups if it is over budget, and makes it a finalist if it ends.
    fn qualify(&mut self, scored: &Scored) -> bool {
        let mut candidate = scored.candidate.clone();
        let (mut affordable, group_steps) =
            (scored.outcome.affordable, scored.outcome.steps / u64::from(scored.outcome.trace.groups));
        loop {
            if affordable < dispatch::count(candidate.workload.groups) {
                candidate.workload.groups = self.analysis.dispatch.shape(affordable, &mut self.rng);
                candidate.assemble(self.analysis);
            }
            let count = dispatch::count(candidate.workload.groups);
            let most = if self.analysis.dispatch.is_given() { VERIFIED_STEPS } else { MAX_TRIAL_STEPS };
            let limit = (4 * u64::from(count) * group_steps).clamp(16 * MIN_TRIAL_STEPS, most);
            match self.run(&candidate, None, limit) {
                Ok(outcome) if outcome.affordable < count => affordable = outcome.affordable,
                Ok(outcome) => {
                    self.add_finalist(Scored { candidate, outcome });
                    return true;
                }
                Err(_) => {
                    self.fragile = true;
                    return false;
                }
            }
        }
    }

    fn add_finalist(&mut self, finalist: Scored) {
        self.finalists.push(finalist);
        self.finalists[1..].sort_by(|a, b| a.outcome.score.total_cmp(&b.outcome.score));
        if self.finalists.len() > FINALISTS {
            self.finalists.remove(1);
        }
    }

    fn run(&mut self, candidate: &Candidate, only: Option<&[[u32; 3]]>, limit: u64) -> Result<Outcome, Box<Trace>> {
        let mut tracer = Tracer::new(self.analysis, candidate, only);
        let result = self.analysis.program.observe(&candidate.workload, SEARCH_WIDTH, limit, &mut tracer);
        self.spent += candidate.total_bytes() / BYTES_PER_STEP + self.analysis.slicer.kinds.len() as u64;
        self.spent +=
            result.as_ref().map_or(limit, |reference| reference.steps) + STEPS_PER_SAMPLE * tracer.trace.filtered;
        match result {
            Ok(reference) => Ok(self.judged(Outcome::new(self.analysis, candidate, &reference, tracer.trace))),
            Err(fault) => {
                self.last_fault = Some(fault);
                Err(Box::new(tracer.trace))
            }
        }
    }

    /// The best finalist that also runs at the other widths, where races can go differently.
    fn choose(mut self) -> Result<Found, WorkloadError> {
        self.finalists.sort_by(|a, b| b.outcome.score.total_cmp(&a.outcome.score));
        for Scored { candidate: Candidate { mut workload, scene, .. }, outcome } in self.finalists {
            let runs = |width| self.analysis.program.run(&workload, width, VERIFIED_STEPS).map(drop);
            if let Err(fault) = [8, 16].into_iter().try_for_each(runs) {
                self.last_fault = Some(fault);
                continue;
            }
            let Outcome { coverage, activity, outputs, lane_steps, trace, .. } = outcome;
            let finite_outputs = self.analysis.stage.draw().map(|_| outputs.finite);
            let Analysis { dispatch, given, .. } = self.analysis;
            let searched_threads = NonZeroU32::new(dispatch.threads(workload.groups)).filter(|_| !dispatch.is_given());
            if finite_outputs.is_some() {
                workload.groups = [0; 3];
            }
            return Ok(Found {
                workload,
                repeats: given.repeats,
                coverage,
                activity,
                in_bounds: trace.in_bounds.share(),
                finite_outputs,
                lane_steps,
                trials: self.trials,
                scene,
                searched_threads,
            });
        }
        Err(self.last_fault.expect("a candidate is lost only to a fault").into())
    }
}
