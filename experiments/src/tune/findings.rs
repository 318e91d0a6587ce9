//! What is measured once the winner is fixed: its gain, how much of that tie-breaks could explain, and
//! what each parameter adds.

use genlab_reports::describe_seeds;
use itertools::Itertools;

use super::objective::Change;
use super::search::Search;
use super::space::{Point, Space};
use super::trials::Trials;
use crate::Error;

pub(super) struct Findings {
    /// The optimiser's and then the control's, with how each trial did.
    pub searches: Vec<(Search, Vec<Change>)>,
    /// The number of the optimiser's best trial. The control never supplies it.
    pub best: usize,
    /// The winner with another value in one dimension.
    pub variations: Vec<(usize, Point)>,
    pub training: Assessment,
    pub held_out: Option<Assessment>,
}

impl Findings {
    pub fn new(searches: Vec<Search>, trials: &Trials) -> Result<Findings, Error> {
        let (points, ranking) = (&searches[0].points, searches[0].ranking());
        let (best, winner) = (ranking[0], &points[ranking[0]]);
        // The other value is the start's, or where the winner has that, the one of the best trial that does not.
        let variation = |at: usize| {
            let other =
                [0].iter().chain(&ranking).map(|&trial| &points[trial][at]).find(|&value| *value != winner[at])?;
            let mut point = winner.clone();
            point[at] = other.clone();
            Some((at, point))
        };
        let variations: Vec<_> = (0..winner.len()).filter_map(variation).collect();
        let training = Assessment::new(trials, winner, &variations)?;
        let scored = |search: Search| trials.changes(&search.points).map(|changes| (search, changes));
        let searches = searches.into_iter().map(scored).collect::<Result<_, _>>()?;
        Ok(Findings { searches, best, variations, training, held_out: None })
    }

    pub fn winner(&self) -> &Point {
        &self.searches[0].0.points[self.best]
    }

    /// The winner's value, and the one that a variation has in its place.
    pub fn describe(&self, space: &Space, (at, point): &(usize, Point)) -> String {
        format!("{}={}, not {}", space.dimensions[*at].name(), self.winner()[*at], point[*at])
    }

    /// Each with the name of its shaders.
    pub fn assessments(&self) -> impl Iterator<Item = (&'static str, &Assessment)> {
        [("training", &self.training)].into_iter().chain(self.held_out.as_ref().map(|it| ("held-out", it)))
    }

    pub fn is_wrong(&self) -> bool {
        self.assessments().any(|(_, assessment)| assessment.first_wrong.is_some())
    }
}

/// The winner on one set of shaders.
pub(super) struct Assessment {
    /// Against the start.
    pub gain: Change,
    /// The same under all the other tie-breaks together, which the search could not fit itself to.
    pub reshuffled_gain: Option<Change>,
    /// The start against itself, for each pair of tie-breaks.
    pub noise: Vec<Change>,
    /// The winner against each variation.
    pub effects: Vec<Change>,
    /// A cell of the start or the winner, in words.
    pub first_wrong: Option<String>,
}

impl Assessment {
    pub fn new(trials: &Trials, winner: &Point, variations: &[(usize, Point)]) -> Result<Assessment, Error> {
        let start = trials.tuner.space.start();
        let reshuffled = |point| {
            let seeds: Vec<_> = (1..=trials.tuner.tuning.noise_seeds).map(|nth| (point, nth)).collect();
            trials.rows(&seeds)
        };
        let starts = reshuffled(&start)?;
        let (tuned, winners) = match *winner == start {
            true => (trials.start.clone(), starts.concat()),
            false => (trials.rows(&[(winner, 0)])?.concat(), reshuffled(winner)?.concat()),
        };
        let varied = trials.rows(&variations.iter().map(|(_, point)| (point, 0)).collect::<Vec<_>>())?;
        let mut all = trials.start.iter().chain(&tuned).chain(starts.iter().flatten()).chain(&winners);
        let wrong = all.find(|row| row.status.verdict() == genlab_reports::Verdict::Wrong);
        let repeats = std::iter::once(&trials.start).chain(&starts);
        Ok(Assessment {
            gain: trials.change(&trials.start, &tuned),
            reshuffled_gain: (!starts.is_empty()).then(|| trials.change(&starts.concat(), &winners)),
            noise: repeats.permutations(2).map(|pair| trials.change(pair[0], pair[1])).collect(),
            effects: varied.iter().map(|rows| trials.change(rows, &tuned)).collect(),
            first_wrong: wrong.map(|row| {
                let seeds = describe_seeds(row.key.seed, row.key.scheduler_seed);
                format!("{} under {}, {seeds}: {}", row.status, row.key.configuration, row.detail)
            }),
        })
    }
}
