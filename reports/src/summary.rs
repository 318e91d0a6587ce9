//! What a run found: what ran, why the rest did not, and how configurations compare. Every output is made from this.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::comparison::{Contrast, Ranking, Subset};
use crate::lists::group_by;
use crate::schema::{Axis, varying};
use crate::table::{Cell, Table};
use crate::text::counted;
use crate::{Comparison, Configuration, Error, RESULTS_FILE, Row, Status, Study, Verdict};

/// The summary of a run. It displays as plain text.
pub struct Summary<'a> {
    pub(crate) rows: &'a [Row],
    pub(crate) study: &'a Study,
    pub(crate) comparison: Comparison<'a>,
    pub(crate) against_mesa: Option<Comparison<'a>>,
    pub(crate) contrasts: Vec<Contrast>,
    /// The contrasts over the shaders that spill.
    pub(crate) spilling: Vec<Contrast>,
    pub(crate) rankings: Vec<Ranking>,
    /// Wrong ones first, then by status and shader.
    pub(crate) failures: Vec<Failure<'a>>,
    /// The axes along which the configurations differ.
    pub(crate) varying: Vec<Axis>,
}

/// The cells of one shader that failed for one cause.
pub(crate) struct Failure<'a> {
    /// The first of them.
    pub row: &'a Row,
    pub cells: usize,
}

impl Failure<'_> {
    /// A detail usually opens with its file, which is left out.
    pub fn cause(&self) -> String {
        let detail = &self.row.detail;
        detail.strip_prefix(&format!("{}: ", self.row.key.shader_name())).unwrap_or(detail).to_owned()
    }
}

fn failures(rows: &[Row]) -> Vec<Failure<'_>> {
    let failed = rows.iter().filter(|row| row.status.verdict() != Verdict::Ran);
    let mut shaders = group_by(failed, |&row| (row.status, row.key.shader_id()));
    shaders.sort_by_key(|rows| (Reverse(rows[0].status.verdict() == Verdict::Wrong), rows[0].status));
    let causes = shaders.into_iter().flat_map(|rows| group_by(rows, |&row| &row.detail));
    causes.map(|rows| Failure { row: rows[0], cells: rows.len() }).collect()
}

impl<'a> Summary<'a> {
    /// Fails if no configuration fits the study's baseline.
    pub fn new(rows: &'a [Row], study: &'a Study) -> Result<Self, Error> {
        let comparison = Comparison::new(rows, study)?;
        Ok(Summary {
            rows,
            study,
            against_mesa: Comparison::against_mesa(rows, study),
            contrasts: comparison.contrasts(Subset::All),
            spilling: comparison.contrasts(Subset::Spilling),
            rankings: comparison.rankings(),
            failures: failures(rows),
            varying: varying(&comparison.configurations()),
            comparison,
        })
    }

    pub(crate) fn title(&self) -> &str {
        self.study.title.as_deref().unwrap_or("genlab report")
    }

    /// What tells a configuration from the others of the run.
    pub(crate) fn describe(&self, configuration: &Configuration) -> String {
        let entry = self
            .study
            .name(configuration)
            .and_then(|_| self.comparison.entries.iter().find(|entry| entry.configuration == configuration));
        match entry {
            Some(entry) if entry.setting.is_empty() => entry.series.clone(),
            Some(entry) => format!("{}, {}", entry.series, entry.setting),
            None if configuration.is_mesa() => configuration.label(&[Axis::Allocator, Axis::Simd, Axis::Device]),
            None if self.varying.is_empty() => configuration.label(&[Axis::Allocator]),
            None => configuration.label(&self.varying),
        }
    }

    /// Whether the ranking holds, if the run has variants.
    pub(crate) fn stability(&self) -> Option<String> {
        let verdicts: Vec<bool> =
            self.rankings.iter().filter_map(|it| Some(it.reversed.as_ref()?.is_empty())).collect();
        match (verdicts.iter().filter(|&&holds| !holds).count(), verdicts.len()) {
            (_, 0) => None,
            (0, all) => Some(format!("The ranking holds in every variant ({all} checked).")),
            (changes, all) => Some(format!("The ranking changes in {changes} of {}.", counted(all, "variant"))),
        }
    }

    /// `8 cells of 2 shaders: 7 ok, 1 limit`.
    pub(crate) fn outcome(&self) -> String {
        let mut counts = vec![0; Status::ALL.len()];
        self.rows.iter().for_each(|row| counts[row.status as usize] += 1);
        let shown = Status::ALL.iter().zip(counts).filter(|&(&status, count)| count > 0 || status == Status::Ok);
        let counts: Vec<String> = shown.map(|(status, count)| format!("{count} {status}")).collect();
        let shaders = self.rows.iter().map(|row| row.key.shader_id()).unique().count();
        format!("{} of {}: {}", counted(self.rows.len(), "cell"), counted(shaders, "shader"), counts.join(", "))
    }

    /// Why the figures may not be those that the user meant to get.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        let shard = self.study.shard.as_ref().map(|shard| format!("This is only shard {shard} of a run."));
        let edited = self.study.cells.filter(|&cells| cells != self.rows.len()).map(|cells| {
            format!("The run wrote {}, but {RESULTS_FILE} now has {}.", counted(cells, "row"), self.rows.len())
        });
        [shard, edited].into_iter().flatten().chain(self.study.warnings.clone())
    }

    /// Labelled facts about the run, for the head of a document.
    pub(crate) fn facts(&self) -> Vec<(&str, String)> {
        let baseline =
            self.comparison.baseline().map_or("has no ok cell".to_owned(), |it| it.configuration.to_string());
        let mut facts = vec![("Run", self.outcome()), ("Compared", self.comparison.scope()), ("Baseline", baseline)];
        facts.extend(self.warnings().map(|warning| ("Warning", warning)));
        facts.extend(self.stability().map(|stability| ("Sensitivity", stability)));
        facts.push(("Cycles", "Simulated by genlab's model of one subslice, not measured on hardware.".to_owned()));
        facts
    }

    /// What made the run, and what its names stand for.
    pub(crate) fn provenance(&self) -> Vec<(String, String)> {
        let mut facts: Vec<_> = self.study.provenance.clone().into_iter().collect();
        for axis in Axis::ALL {
            let values =
                self.comparison.entries.iter().map(|entry| entry.configuration.value(axis)).unique().collect_vec();
            facts.push((axis.name().to_owned(), values.join(", ")));
        }
        let unswept: Vec<Axis> =
            self.varying.iter().copied().filter(|it| !self.comparison.setting_axes.contains(it)).collect();
        let names = self.study.configurations.iter().map(|(name, it)| (name.clone(), it.label(&unswept)));
        facts.extend(names.unique().filter(|(_, meaning)| !meaning.is_empty()));
        facts
    }

    /// The table of configurations, for programs.
    pub(crate) fn data(&self) -> Table {
        let comparison = &self.comparison;
        let others = "cells ok n cycles_ratio cycles_low cycles_high setting_ratio setting_low setting_high \
            spills fills spilling name";
        let mut table = Table::new(Axis::ALL.map(Axis::column), others.split_whitespace());
        for entry in &comparison.entries {
            let mut cells = [entry.cells, entry.ok, entry.log_cycles.len()].map(Cell::count).to_vec();
            cells.extend(comparison.estimate_cells(entry, comparison.baseline()));
            cells.extend(comparison.estimate_cells(entry, comparison.counterpart(entry)));
            cells.extend(comparison.spill_cells(entry));
            cells.push(Cell::text(self.study.name(entry.configuration).unwrap_or_default()));
            table.push(Axis::ALL.map(|axis| entry.configuration.value(axis)), cells);
        }
        table
    }
}
