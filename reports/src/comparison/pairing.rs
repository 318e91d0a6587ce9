//! Pairs the rows of a run by shader and seeds, and decides which shaders are left out.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::exclusion::{Exclusion, Reason};
use super::paired::{Comparison, Control, Entry, Sample, Shader};
use crate::lists::group_by;
use crate::repeats::Repeats;
use crate::schema::{Axis, own_configurations};
use crate::{Configuration, Error, Metric, Row, Stage, Study};

/// The allocator that is a control.
const RANDOM: &str = "random";

/// The rows of one shader.
struct Cells<'a> {
    first: &'a Row,
    /// For each repeat, its row in each configuration.
    repeats: Vec<Vec<Option<&'a Row>>>,
}

/// One repeat's row in each configuration that is compared.
type Repeat<'a> = Vec<&'a Row>;

impl<'a> Comparison<'a> {
    /// Over the shaders that every configuration has. The baseline is the first configuration with an `ok` cell that
    /// fits the study's.
    pub fn new(rows: &'a [Row], study: &Study) -> Result<Self, Error> {
        let (comparison, shaders) = Self::unpaired(rows, study)?;
        Ok(comparison.paired(&shaders, |_| ""))
    }

    /// That, and the one with a sample for each setting. They have the same entries.
    pub(crate) fn common_and_by_setting(rows: &'a [Row], study: &Study) -> Result<[Self; 2], Error> {
        let (comparison, shaders) = Self::unpaired(rows, study)?;
        Ok([comparison.clone().paired(&shaders, |_| ""), comparison.paired(&shaders, |entry| &entry.setting)])
    }

    fn unpaired(rows: &'a [Row], study: &Study) -> Result<(Self, Vec<Cells<'a>>), Error> {
        let (mut comparison, shaders) =
            Self::tabulate(rows.iter().filter(|row| !row.key.configuration.is_mesa()).collect(), study);
        let candidates = study.baselines(&comparison.configurations())?;
        comparison.baseline = candidates.into_iter().find(|&index| comparison.entries[index].ok > 0);
        comparison.lay_out(study);
        for entry in &mut comparison.entries {
            let Configuration { allocator, device, .. } = entry.configuration;
            let is_free = study.free_spill_devices.iter().any(|name| **name == **device);
            let is_random = allocator.split(':').next() == Some(RANDOM);
            entry.control = is_free.then_some(Control::FreeSpills).or(is_random.then_some(Control::Random));
        }
        Ok((comparison, shaders))
    }

    /// Mesa as the baseline of the configurations that have as many registers or choose them, if any of its kernels ran.
    pub(crate) fn against_mesa(rows: &'a [Row], study: &Study) -> Option<Self> {
        let compute = rows.iter().filter(|row| row.stage == Some(Stage::Compute));
        let (mut rows, ours): (Vec<&Row>, Vec<&Row>) = compute.partition(|row| row.key.configuration.is_mesa());
        rows.iter().find(|row| row.ran())?;
        // Mesa's budget depends on the device.
        let mesas: Vec<&Configuration> = rows.iter().map(|&row| &row.key.configuration).unique().collect();
        let is_equal = |row: &&Row| {
            let own = &row.key.configuration;
            own.grf.grfs().is_none() || mesas.iter().any(|mesa| mesa.device == own.device && mesa.grf == own.grf)
        };
        rows.extend(ours.into_iter().filter(is_equal));
        let (mut comparison, shaders) = Self::tabulate(rows, study);
        comparison.baseline = comparison.entries.iter().position(|entry| entry.ok > 0);
        comparison.lay_out_against_mesa(study);
        Some(comparison.paired(&shaders, |entry| &entry.setting))
    }

    /// A comparison that has its entries but no shader yet, and the rows of each shader.
    fn tabulate(rows: Vec<&'a Row>, study: &Study) -> (Self, Vec<Cells<'a>>) {
        let mut grid = Grid::new(&rows);
        let mut shaders = group_by(rows, |&row| row.key.shader_id());
        shaders.sort_by_key(|rows| rows[0].key.shader_id());
        let shaders = shaders.into_iter().map(|rows| Cells { first: rows[0], repeats: grid.repeats(rows) }).collect();
        let comparison = Comparison {
            entries: grid.entries,
            baseline: None,
            samples: Vec::new(),
            condition: study.condition.clone(),
            setting_axes: Vec::new(),
            unranked_devices: Vec::new(),
            noun: "configuration",
        };
        (comparison, shaders)
    }

    /// Gives the entries that agree in `key` one sample.
    fn paired(mut self, shaders: &[Cells<'a>], key: for<'e> fn(&'e Entry) -> &'e str) -> Self {
        let ran = (0..self.entries.len()).filter(|&index| self.entries[index].ok > 0);
        let mut groups = group_by(ran, |&index| key(&self.entries[index]));
        groups.resize(groups.len().max(1), Vec::new());
        for members in groups {
            members.iter().for_each(|&index| self.entries[index].sample = self.samples.len());
            let sample = self.choose(&members, shaders);
            self.samples.push(sample);
        }
        self
    }

    /// Adds each shader to those over which these entries are compared, or to those excluded.
    fn choose(&mut self, members: &[usize], shaders: &[Cells<'a>]) -> Sample<'a> {
        let width = |index: usize| &self.entries[index].configuration.simd;
        let compares_widths =
            members.iter().any(|&it| self.entries[it].counterpart.is_some_and(|other| width(other) != width(it)));
        let setting = members.first().map(|&index| self.entries[index].setting.clone()).unwrap_or_default();
        let (mut sample, mut usable) = (Sample { setting, ..Sample::default() }, Vec::new());
        for cells in shaders {
            match sample.whole_repeats(members, cells) {
                Ok(_) if compares_widths && cells.first.has_one_width() => {
                    sample.excluded.push(Exclusion { row: cells.first, reason: Reason::OneWidth });
                }
                Ok(repeats) => usable.push(repeats),
                Err(exclusion) => sample.excluded.push(exclusion),
            }
        }
        for copies in group_by(usable, |repeats: &Vec<Repeat<'a>>| repeats[0][0].content()) {
            let reason = Reason::CopyOf(&copies[0][0][0].key);
            sample.excluded.extend(copies[1..].iter().map(|repeats| Exclusion { row: repeats[0][0], reason }));
            let distinct = copies.into_iter().flatten().unique_by(|repeat: &Repeat<'a>| {
                let row: &'a Row = repeat[0];
                (row.key.seeds(), &row.workload_hash)
            });
            sample.shaders.push(self.add_shader(members, &distinct.collect_vec()));
        }
        sample.suites = sample.shaders.iter().map(|shader| &shader.row.key.suite).dedup().count();
        sample
    }

    fn add_shader(&mut self, members: &[usize], whole: &[Repeat<'a>]) -> Shader<'a> {
        let start = self.entries[members[0]].paired.len();
        for (place, &index) in members.iter().enumerate() {
            let entry = &mut self.entries[index];
            entry.paired.extend(whole.iter().map(|repeat| repeat[place]));
            entry.log_cycles.push(Repeats(&entry.paired[start..]).mean_log(Metric::Cycles).expect("all of them ran"));
        }
        let is_cold = whole.iter().any(|repeat| repeat[0].is_cold());
        Shader { row: whole[0][0], is_cold, repeats: start..start + whole.len() }
    }
}

impl<'a> Sample<'a> {
    /// At least one. A repeat that some of these entries was not run with is dropped. One that failed, or ran out of
    /// bounds, takes its shader with it.
    fn whole_repeats(&mut self, members: &[usize], cells: &Cells<'a>) -> Result<Vec<Repeat<'a>>, Exclusion<'a>> {
        let compared = |repeat: &Vec<Option<&'a Row>>| members.iter().map(|&index| repeat[index]).collect_vec();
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
            sample: 0,
            control: None,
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
