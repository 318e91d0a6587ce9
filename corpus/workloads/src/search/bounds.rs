//! Brings a workload's accesses in bounds: by larger resources if that will do, and else by other inputs.
//!
//! Accesses beyond a resource cost almost no cycles, so they would flatter the shader.

use super::{MAX_TRIAL_STEPS, Scored, Search};
use crate::VERIFIED_STEPS;
use crate::candidate::Candidate;
use crate::score::Outcome;

/// A workload with a smaller share of its accesses in bounds is mended. Borders of images account for a few.
const ENOUGH_IN_BOUNDS: f64 = 0.95;
/// What straying costs meanwhile. It outweighs the coverage that wild addresses buy.
const STRAY_WEIGHT: f64 = 2.0;
/// A shader that leaves at once is in bounds too, so this much of the coverage must stay.
const KEPT_COVERAGE: f64 = 0.75;

impl Search<'_> {
    /// A start that overran its resources in a given dispatch or draw, with room enough, so that it is judged fairly.
    pub(super) fn within_bounds(&mut self, start: &Scored, limit: u64) -> Option<Scored> {
        let trace = &start.outcome.trace;
        let overran = self.analysis.dispatch.is_given() && trace.in_bounds.share() < 1.0;
        let mut candidate = overran.then(|| start.candidate.clone())?;
        candidate.enlarge(self.analysis, &trace.reach, &mut self.rng).then_some(())?;
        self.trial(candidate, limit, trace.breadth()).filter(|roomy| roomy.outcome.score > start.outcome.score)
    }

    /// Enlarges the best finalist's resources while the whole dispatch or draw does more within them. Trials are too
    /// few workgroups to show that. An enlarged candidate is returned, and becomes the only finalist.
    pub(super) fn make_room(&mut self) -> Option<Candidate> {
        let (mut best, is_given) = (self.best_finalist()?.clone(), self.analysis.dispatch.is_given());
        // A searched dispatch was chosen for its activity with the resources as they are.
        let work = |outcome: &Outcome| outcome.trace.in_bounds.share() * if is_given { outcome.activity } else { 1.0 };
        let is_affordable = |outcome: &Outcome| is_given || outcome.affordable >= outcome.trace.groups;
        let mut enlarged = None;
        while work(&best.outcome) < 1.0 {
            let mut candidate = best.candidate.clone();
            if !candidate.enlarge(self.analysis, &best.outcome.trace.reach, &mut self.rng) {
                break;
            }
            match self.run(&candidate, None, VERIFIED_STEPS) {
                Ok(outcome) if work(&outcome) > work(&best.outcome) && is_affordable(&outcome) => {
                    best = Scored { candidate, outcome }
                }
                _ => break,
            }
            (self.finalists, enlarged) = (vec![best.clone()], Some(best.candidate.clone()));
        }
        enlarged
    }

    /// Climbs on from a best finalist that still strays, with changes and a score that are aimed at that.
    pub(super) fn mend_bounds(&mut self) {
        let strays = |scored: &Scored| scored.outcome.trace.in_bounds.share() < ENOUGH_IN_BOUNDS;
        let Some(best) = self.best_finalist().filter(|&best| strays(best)).cloned() else { return };
        (self.mending, self.spent, self.wasted) = (Some(KEPT_COVERAGE * best.outcome.coverage), 0, 0);
        let rejudged = |Scored { candidate, outcome }| Scored { candidate, outcome: self.judged(outcome) };
        self.finalists = self.finalists.iter().cloned().map(rejudged).collect();
        // The few workgroups of a trial will do only if they show the fault, and cover what must be kept.
        let trial = self.trial(best.candidate.clone(), MAX_TRIAL_STEPS, usize::MAX);
        let trial = trial.filter(|trial| strays(trial) && Some(trial.outcome.coverage) >= self.mending);
        self.whole_trials |= trial.is_none();
        let whole = Scored { outcome: self.judged(best.outcome), ..best };
        self.climb(trial.unwrap_or(whole));
        self.make_room();
    }

    /// The outcome with the score that it has at this stage of the search.
    pub(super) fn judged(&self, mut outcome: Outcome) -> Outcome {
        match self.mending {
            Some(least) if outcome.coverage < least => outcome.score = f64::NEG_INFINITY,
            Some(_) => outcome.score -= STRAY_WEIGHT * (ENOUGH_IN_BOUNDS - outcome.trace.in_bounds.share()).max(0.0),
            None => {}
        }
        outcome
    }

    fn best_finalist(&self) -> Option<&Scored> {
        self.finalists.iter().max_by(|a, b| a.outcome.score.total_cmp(&b.outcome.score))
    }
}
