//! Runs points on one set of shaders.
//!
//! Each shader is imported, selected and given a workload and a reference once for all trials, and
//! trials that make the same kernel share its simulation.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Mutex;

use genlab_reports::{Row, Verdict};
use itertools::Itertools;

use super::Tuner;
use super::objective::Change;
use super::space::Point;
use crate::cell::Entry;
use crate::cell::{Cell, CellRunner, Setups};
use crate::store::Journal;

use crate::threads::each;
use crate::{Error, Output, Setup};

pub(super) struct Trials<'a> {
    pub tuner: &'a Tuner<'a>,
    cell_runners: &'a [CellRunner<'a>],
    journal: &'a Journal,
    /// The rows of the start.
    pub start: Vec<Row>,
    known: Mutex<HashMap<Point, Change>>,
}

impl Trials<'_> {
    /// Prepares the shaders, and keeps them in memory while `work` lasts.
    pub fn with<T>(
        tuner: &Tuner,
        entries: &[Entry],
        output: &Output,
        work: impl FnOnce(&Trials) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (experiment, seeds) = (tuner.plan.experiment(), tuner.plan.workload_seeds());
        let loaded_shaders = each(entries, |entry| Ok((entry, entry.load(experiment))))?;
        let wanted: Vec<_> =
            loaded_shaders.iter().flat_map(|loaded| seeds.iter().map(move |&seed| (loaded, seed))).collect();
        let cell_runners =
            each(&wanted, |&((entry, loaded), seed)| Ok(CellRunner::new(entry, loaded, tuner.plan, seed)))?;
        let mut trials = Trials {
            tuner,
            cell_runners: &cell_runners,
            journal: &output.journal,
            start: Vec::new(),
            known: Mutex::default(),
        };
        let start = tuner.space.start();
        trials.start = trials.rows(&[(&start, 0)])?.concat();
        trials.known = Mutex::new([(start, trials.change(&trials.start, &trials.start))].into());
        work(&trials)
    }

    /// A start that is wrong could not be told from a trial that is, and one with no figure leaves nothing to improve.
    pub fn check_start(&self) -> Result<(), Error> {
        if let Some(row) = self.start.iter().find(|row| row.status.verdict() == Verdict::Wrong) {
            let cause = format!("{}; mend that before tuning, or --exclude the shader", row.detail);
            return Err(Error::WrongStart(crate::Failure::new(row.status, cause)));
        }
        let (change, objective) = (self.change(&self.start, &self.start), &self.tuner.tuning.objective);
        match self.start.first().filter(|_| change.ratio.is_none()) {
            None => Ok(()),
            Some(_) if change.shaders == 0 && self.start.iter().any(Row::is_out_of_bounds) => Err(Error::Tuning(
                "every training shader that runs is largely out of bounds; see `in_bounds`".to_owned(),
            )),
            Some(row) if change.shaders == 0 => {
                Err(Error::Tuning(format!("no training cell is ok; first {}", row.detail)))
            }
            Some(_) => Err(Error::Tuning(format!("`{objective}` is zero on every training shader; try a lower --grf"))),
        }
    }

    pub fn change(&self, before: &[Row], after: &[Row]) -> Change {
        self.tuner.tuning.objective.change(before, after)
    }

    /// Of each point against the start. No point runs twice.
    pub fn changes(&self, points: &[Point]) -> Result<Vec<Change>, Error> {
        let known = || self.known.lock().expect("no work is done under the lock");
        let new = points.iter().filter(|&point| !known().contains_key(point));
        let new: Vec<_> = new.unique().map(|point| (point, 0)).collect();
        for ((point, _), rows) in new.iter().zip(self.rows(&new)?) {
            let change = self.change(&self.start, &rows);
            known().insert(Point::clone(point), change);
        }
        Ok(points.iter().map(|point| known()[point]).collect())
    }

    /// The rows of each point under the nth reshuffling of the tie-breaks, where 0 is the plan's own seeds.
    pub fn rows(&self, points: &[(&Point, u64)]) -> Result<Vec<Vec<Row>>, Error> {
        let setups = points.iter().map(|&(point, nth)| self.setups(point, nth)).collect::<Result<Vec<_>, _>>()?;
        let mut cells = Vec::new();
        for (point, setups) in setups.iter().enumerate() {
            for cell_runner in self.cell_runners {
                for setup in setups.of(cell_runner.entry.stage) {
                    cells.push((cells.len(), point, cell_runner, setup));
                }
            }
        }
        // The threads then end a batch on small shaders, and so at about the same time.
        cells.sort_by_key(|(_, _, cell_runner, _)| Reverse(cell_runner.instructions));
        let mut made = each(&cells, |&(place, point, cell_runner, setup)| {
            Ok((place, point, cell_runner.row(&Cell::Compiled(setup), self.journal)?))
        })?;
        made.sort_by_key(|&(place, ..)| place);
        let mut rows = vec![Vec::new(); points.len()];
        made.into_iter().for_each(|(_, point, row)| rows[point].push(row));
        Ok(rows)
    }

    fn setups(&self, point: &Point, nth: u64) -> Result<Setups, Error> {
        let (plan, tuned) = (self.tuner.plan, self.tuner.setup_at(point)?);
        let stride = plan.seeds().map(|(seed, _)| seed).max().map_or(1, |highest| highest.wrapping_add(1).max(1));
        let setup = |&Setup { ref device, ref width, ref grf, seed, scheduler_seed, .. }: &Setup| Setup {
            device: device.clone(),
            width: width.clone(),
            grf: if self.tuner.space.varies_budget() { &tuned.grf } else { grf }.clone(),
            seed: seed.wrapping_add(nth.wrapping_mul(stride)),
            scheduler_seed,
            ..tuned.clone()
        };
        Ok(Setups::new(&plan.setups().iter().map(setup).collect::<Vec<_>>()))
    }
}
