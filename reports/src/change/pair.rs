//! A program that ran in both runs.

use itertools::Itertools;

use crate::repeats::Repeats;
use crate::schema::{Content, is_intact};
use crate::{Configuration, Metric, Row};

/// Its repeats before and after.
pub struct Pair<'a>([Vec<&'a Row>; 2]);

/// One metric of a program.
pub struct Measured<'a> {
    /// A row from before and one from after.
    pub rows: [&'a Row; 2],
    pub before: f64,
    pub after: f64,
    /// That of the geometric means of the repeats, as in a report. It is not finite if one of them is zero.
    pub log_ratio: f64,
}

impl<'a> Pair<'a> {
    /// Seeds that only one run has would pass for a change, so they are dropped, unless they are the change.
    pub fn new(mut rows: [Vec<&'a Row>; 2]) -> Self {
        let seeds = rows.each_ref().map(|rows| rows.iter().map(|row| row.key.seeds()).collect::<Vec<_>>());
        let is_shared = |row: &&Row| seeds.iter().all(|seeds| seeds.contains(&row.key.seeds()));
        if rows[0].iter().any(is_shared) {
            rows.iter_mut().for_each(|rows| rows.retain(is_shared));
        }
        Pair(rows)
    }

    /// A row from before and one from after.
    pub fn first(&self) -> [&'a Row; 2] {
        [self.0[0][0], self.0[1][0]]
    }

    /// `None` if a row lacks the metric. Cycles are comparable only on the same workload, in bounds,
    /// and per invocation.
    pub fn measure(&self, metric: Metric) -> Option<Measured<'a>> {
        let [before, after] = self.0.each_ref().map(|rows| Repeats(rows));
        let invocations = |repeats: Repeats| repeats.mean_sum(&[Metric::Invocations]);
        let scale = match metric {
            Metric::Cycles if !self.same_workload() || self.is_out_of_bounds() => return None,
            Metric::Cycles => invocations(before)? / invocations(after)?,
            _ => 1.0,
        };
        Some(Measured {
            rows: self.first(),
            before: before.mean_sum(&[metric])?,
            after: after.mean_sum(&[metric])? * scale,
            log_ratio: after.mean_log(metric)? - before.mean_log(metric)?,
        })
    }

    /// Whether a hash differs. One that a spreadsheet has turned into a number tells nothing.
    pub fn differs(&self, hash: fn(&Row) -> &str) -> bool {
        let [before, after] = self.0.each_ref().map(|rows| {
            let mut hashes: Vec<&str> = rows.iter().map(|row| hash(row)).unique().collect_vec();
            hashes.sort_unstable();
            hashes
        });
        before != after && before.iter().chain(&after).all(|hash| is_intact(hash))
    }

    pub fn is_out_of_bounds(&self) -> bool {
        self.0.iter().flatten().any(|row| row.is_out_of_bounds())
    }

    /// What it has in common with the same program of a copy of its shader.
    pub fn content(&self) -> [(Content<'a>, &'a Configuration, Vec<&'a str>); 2] {
        self.0.each_ref().map(|rows| {
            (rows[0].content(), &rows[0].key.configuration, rows.iter().map(|&row| &*row.workload_hash).collect())
        })
    }

    pub fn same_workload(&self) -> bool {
        !self.differs(|row| &row.workload_hash)
    }
}
