//! Pairs the rows of a run by shader and seeds, and decides which shaders are left out.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::exclusion::{Exclusion, Reason};
use super::paired::{Comparison, Entry, Shader};
use crate::lists::group_by;
use crate::repeats::Repeats;
use crate::schema::{Axis, own_configurations};
use crate::{Configuration, Error, Metric, Row, Stage, Study};

/// The rows of one shader.
struct Cells<'a> {
    first: &'a Row,
    /// For each repeat, its row in each configuration.
    repeats: Vec<Vec<Option<&'a Row>>>,
}

/// One repeat's row in each configuration that is compared.
type Repeat<'a> = Vec<&'a Row>;

impl<'a> Comparison<'a> {
    /// The baseline is the first configuration with an `ok` cell that fits the study's.
    pub fn new(rows: &'a [Row], study: &Study) -> Result<Self, Error> {
        let (mut comparison, shaders) =
            Self::tabulate(rows.iter().filter(|row| !row.key.configuration.is_mesa()).collect());
        let candidates = study.baselines(&comparison.configurations())?;
        comparison.baseline = candidates.into_iter().find(|&index| comparison.entries[index].ok > 0);
        comparison.lay_out(study);
        comparison.choose(shaders);
        Ok(comparison)
    }

    /// Mesa as the baseline of the configurations that have as many registers, if any of its kernels ran.
    pub(crate) fn against_mesa(rows: &'a [Row], study: &Study) -> Option<Self> {
        let compute = rows.iter().filter(|row| row.stage == Some(Stage::Compute));
        let (mut rows, ours): (Vec<&Row>, Vec<&Row>) = compute.partition(|row| row.key.configuration.is_mesa());
        let grf = rows.iter().find(|row| row.ran())?.key.configuration.grf;
        rows.extend(ours.into_iter().filter(|row| row.key.configuration.grf == grf));
        let (mut comparison, shaders) = Self::tabulate(rows);
        comparison.baseline = comparison.entries.iter().position(|entry| entry.ok > 0);
        comparison.lay_out_against_mesa(study);
        comparison.choose(shaders);
        Some(comparison)
    }

    /// A comparison that has its entries but no shader yet, and the rows of each shader.
    fn tabulate(rows: Vec<&'a Row>) -> (Self, Vec<Cells<'a>>) {
        let mut grid = Grid::new(&rows);
        let mut shaders = group_by(rows, |&row| row.key.shader_id());
        shaders.sort_by_key(|rows| rows[0].key.shader_id());
        let shaders = shaders.into_iter().map(|rows| Cells { first: rows[0], repeats: grid.repeats(rows) }).collect();
        let comparison = Comparison {
            entries: grid.entries,
            baseline: None,
            shaders: Vec::new(),
            suites: Vec::new(),
            excluded: Vec::new(),
            drops_repeats: false,
            setting_axes: Vec::new(),
            noun: "configuration",
        };
        (comparison, shaders)
    }

    /// Adds each shader to those compared, or to those excluded.
    fn choose(&mut self, shaders: Vec<Cells<'a>>) {
        let width = |index: usize| &self.entries[index].configuration.simd;
        let mut ran = self.entries.iter().filter(|entry| entry.ok > 0);
        let compares_widths = ran.any(|it| it.counterpart.is_some_and(|other| *width(other) != it.configuration.simd));
        let mut usable = Vec::new();
        for cells in &shaders {
            match self.whole_repeats(cells) {
                Ok(_) if compares_widths && cells.first.has_one_width() => {
                    self.excluded.push(Exclusion { row: cells.first, reason: Reason::OneWidth });
                }
                Ok(repeats) => usable.push(repeats),
                Err(exclusion) => self.excluded.push(exclusion),
            }
        }
        for copies in group_by(usable, |repeats: &Vec<Repeat<'a>>| repeats[0][0].content()) {
            let reason = Reason::CopyOf(&copies[0][0][0].key);
            self.excluded.extend(copies[1..].iter().map(|repeats| Exclusion { row: repeats[0][0], reason }));
            let distinct = copies.into_iter().flatten().unique_by(|repeat: &Repeat<'a>| {
                let row: &'a Row = repeat[0];
                (row.key.seeds(), &row.workload_hash)
            });
            self.add_shader(&distinct.collect_vec());
        }
        self.excluded.sort_by_key(|exclusion| exclusion.row.key.shader_id());
    }

    /// At least one. A repeat that some configuration was not run with is dropped. One that failed, or ran out of
    /// bounds, takes its shader with it.
    fn whole_repeats(&mut self, cells: &Cells<'a>) -> Result<Vec<Repeat<'a>>, Exclusion<'a>> {
        let compared = |repeat: &Vec<Option<&'a Row>>| -> Vec<Option<&'a Row>> {
            repeat.iter().zip(&self.entries).filter(|(_, entry)| entry.ok > 0).map(|(&cell, _)| cell).collect()
        };
        let repeats: Vec<_> = cells.repeats.iter().map(compared).collect();
        let failed = repeats.iter().flatten().flatten().copied().find(|row| !row.ran());
        let run = repeats.iter().filter(|repeat| repeat.iter().any(Option::is_some)).count();
        let whole: Vec<Repeat> = repeats.into_iter().filter_map(|repeat| repeat.into_iter().collect()).collect();
        if failed.is_some() || whole.first().is_none_or(Vec::is_empty) {
            return Err(Exclusion { row: failed.unwrap_or(cells.first), reason: Reason::Incomplete });
        }
        if let Some(row) = whole.iter().flatten().find(|row| row.is_out_of_bounds()) {
            return Err(Exclusion { row, reason: Reason::OutOfBounds });
        }
        self.drops_repeats |= whole.len() < run;
        Ok(whole)
    }

    fn add_shader(&mut self, whole: &[Repeat<'a>]) {
        let first = whole[0][0];
        let start = self.shaders.last().map_or(0, |shader| shader.repeats.end);
        for (index, entry) in self.entries.iter_mut().filter(|entry| entry.ok > 0).enumerate() {
            entry.paired.extend(whole.iter().map(|repeat| repeat[index]));
            entry.log_cycles.push(Repeats(&entry.paired[start..]).mean_log(Metric::Cycles).expect("all of them ran"));
        }
        if self.suites.last() != Some(&&*first.key.suite) {
            self.suites.push(&first.key.suite);
        }
        let (suite, repeats) = (self.suites.len() - 1, start..start + whole.len());
        self.shaders.push(Shader { key: &first.key, suite, has_one_width: first.has_one_width(), repeats });
    }
}

/// Sorts rows into their configurations, and counts them on the way.
struct Grid<'a> {
    entries: Vec<Entry<'a>>,
    /// The entries that a row counts for, by its configuration and whether it stands for every width.
    served: FxHashMap<(&'a Configuration, bool), Vec<usize>>,
}

impl<'a> Grid<'a> {
    fn new(rows: &[&'a Row]) -> Self {
        let entry = |configuration| Entry {
            configuration,
            series: String::new(),
            setting: String::new(),
            counterpart: None,
            cells: 0,
            ok: 0,
            paired: Vec::new(),
            log_cycles: Vec::new(),
        };
        let entries = own_configurations(rows.iter().copied()).into_iter().map(entry).collect();
        Grid { entries, served: FxHashMap::default() }
    }

    /// For each repeat of one shader, its row in each configuration.
    fn repeats(&mut self, rows: Vec<&'a Row>) -> Vec<Vec<Option<&'a Row>>> {
        let place = |rows: Vec<&'a Row>| {
            let mut cells = vec![None; self.entries.len()];
            for row in rows {
                let (own, any_width) = (&row.key.configuration, row.has_one_width());
                let serves = |other: &Configuration| own == other || any_width && own.equal_but_for(other, Axis::Simd);
                let find = || (0..cells.len()).filter(|&index| serves(self.entries[index].configuration)).collect();
                for &index in self.served.entry((own, any_width)).or_insert_with(find).iter() {
                    if cells[index].replace(row).is_none() {
                        self.entries[index].cells += 1;
                        self.entries[index].ok += usize::from(row.ran());
                    }
                }
            }
            cells
        };
        group_by(rows, |row| row.key.seeds()).into_iter().map(place).collect()
    }
}
