//! What a run found: what ran, why the rest did not, and how configurations compare. Every output is made from this.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::comparison::{Contrast, ControlEffect, Predictions, Ranking, Subset};
use crate::lists::group_by;
use crate::schema::{Axis, varying};
use crate::table::{Cell, Table};
use crate::text::counted;
use crate::{Comparison, Configuration, Error, Estimate, Metric, Row, Status, Study, Verdict};

/// The summary of a run. It displays as plain text.
pub struct Summary<'a> {
    pub(crate) rows: &'a [Row],
    pub(crate) study: &'a Study,
    /// Within each setting.
    pub(crate) comparison: Comparison<'a>,
    /// Over the shaders that all settings have, for figures that span them.
    pub(crate) common: Comparison<'a>,
    pub(crate) against_mesa: Option<Comparison<'a>>,
    pub(crate) contrasts: Vec<Contrast<'a>>,
    /// The contrasts over the shaders that spill.
    pub(crate) spilling: Vec<Contrast<'a>>,
    pub(crate) controls: Vec<ControlEffect>,
    pub(crate) predictions: Vec<Predictions>,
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
        let [common, comparison] = Comparison::common_and_by_setting(rows, study)?;
        let mut summary = Summary {
            rows,
            study,
            against_mesa: Comparison::against_mesa(rows, study),
            contrasts: comparison.contrasts(Subset::All),
            spilling: comparison.contrasts(Subset::Spilling),
            controls: comparison.control_effects(&common),
            predictions: comparison.predictions(),
            rankings: Vec::new(),
            failures: failures(rows),
            varying: varying(&comparison.configurations()),
            comparison,
            common,
        };
        summary.rankings = summary.ranked().rankings();
        Ok(summary)
    }

    /// What the rankings are taken over. One that is checked on another device spans settings.
    pub(crate) fn ranked(&self) -> &Comparison<'a> {
        if self.comparison.setting_axes.contains(&Axis::Device) { &self.common } else { &self.comparison }
    }

    /// The contrasts over the shaders that spill, unless every shader does and they would only repeat the others.
    pub(crate) fn spilling_apart(&self) -> &[Contrast<'a>] {
        let sizes = |contrasts: &[Contrast]| contrasts.iter().map(|it| it.estimate.shaders).collect_vec();
        if sizes(&self.spilling) == sizes(&self.contrasts) { &[] } else { &self.spilling }
    }

    /// All of the baseline's configuration.
    pub(crate) fn baseline(&self) -> Option<String> {
        self.comparison.baseline().map(|entry| self.study.describe(entry.configuration))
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
        let chosen = self.study.condition.as_ref().map(|it| format!(" whose baseline has {it}")).unwrap_or_default();
        format!("{} of {}{chosen}: {}", counted(self.rows.len(), "cell"), counted(shaders, "shader"), counts.join(", "))
    }

    /// Why the figures may not be those that the user meant to get.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        let shard = self.study.shard.as_ref().map(|shard| format!("This is only shard {shard} of a run."));
        [shard, self.study.edit_warning(self.rows.len())].into_iter().flatten().chain(self.study.warnings.clone())
    }

    /// Labelled facts about the run, for the head of a document.
    pub(crate) fn facts(&self) -> Vec<(&str, String)> {
        let baseline = self.baseline().unwrap_or_else(|| "has no ok cell".to_owned());
        let mut facts = vec![("Run", self.outcome()), ("Compared", self.comparison.scope()), ("Baseline", baseline)];
        facts.extend(self.warnings().map(|warning| ("Warning", warning)));
        facts.extend(self.findings());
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
        let Summary { comparison, common, .. } = self;
        let others = "cells ok n cycles_ratio cycles_low cycles_high setting_ratio setting_low setting_high \
            spills fills spilling name n_common n_cold detectable_percent verdict \
            spilling_n spilling_ratio spilling_low spilling_high spilling_detectable_percent spilling_verdict";
        let mut table = Table::new(Axis::ALL.map(Axis::column), others.split_whitespace());
        for (index, (entry, in_common)) in comparison.entries.iter().zip(&common.entries).enumerate() {
            let mut cells = [entry.cells, entry.ok, entry.log_cycles.len()].map(Cell::count).to_vec();
            cells.extend(common.estimate_cells(in_common, common.baseline_for(in_common)));
            cells.extend(comparison.estimate_cells(entry, comparison.counterpart(entry)));
            cells.extend(comparison.spill_cells(entry));
            cells.push(Cell::text(self.study.name(entry.configuration).unwrap_or_default()));
            cells.push(Cell::count(in_common.log_cycles.len()));
            let is_known = comparison.total(entry, &[Metric::Repeats]).is_some();
            let cold = comparison.sample(entry).shaders.iter().filter(|shader| shader.is_cold).count();
            cells.push(if is_known { Cell::count(cold) } else { Cell::Empty });
            let [all, spilling] = self.estimates(index);
            cells.extend(all.map_or([Cell::Empty, Cell::Empty], |it| it.verdict_cells()));
            cells.extend(spilling.map_or(vec![Cell::Empty; 6], |it| {
                [Cell::count(it.shaders)].into_iter().chain(it.cells()).chain(it.verdict_cells()).collect()
            }));
            table.push(Axis::ALL.map(|axis| entry.configuration.value(axis)), cells);
        }
        table
    }

    /// Of an entry against its counterpart: over all shaders, and over those that spill.
    pub(crate) fn estimates(&self, entry: usize) -> [Option<Estimate>; 2] {
        [&self.contrasts, &self.spilling].map(|all| all.iter().find(|it| it.entry == entry).map(|it| it.estimate))
    }
}
