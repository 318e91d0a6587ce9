//! The simulator against published measurements of real GPUs.

mod benchmark;
mod published;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use genlab_reports::{PREVIOUS_FOLDER, Plot, Update, in_columns};
use itertools::Itertools;

use self::benchmark::Benchmark;
use self::published::{Basis, Point};
use crate::{Error, Setup, threads};

/// A ratio this near to 1 counts as close.
const CLOSE: f64 = 0.1;

/// The published figures that bear on a device, each beside the simulator's.
pub struct Correlation {
    device: String,
    pairs: Vec<Pair>,
}

struct Pair {
    published: Point,
    simulated: f64,
}

impl Pair {
    fn ratio(&self) -> f64 {
        self.simulated / self.published.cycles
    }

    /// Its family, and why that is kept apart if it is.
    fn label(&self) -> String {
        match self.published.basis {
            Basis::Measured => self.published.family.to_owned(),
            basis => format!("{} ({})", self.published.family, basis_name(basis)),
        }
    }
}

fn basis_name(basis: Basis) -> &'static str {
    match basis {
        Basis::Measured => "measured",
        Basis::Neighbour => "next generation",
        Basis::Specified => "specified",
    }
}

/// The mean absolute error, in percent.
fn error(pairs: &[&Pair]) -> f64 {
    100.0 * pairs.iter().map(|pair| (pair.ratio() - 1.0).abs()).sum::<f64>() / pairs.len() as f64
}

impl Correlation {
    /// Runs the benchmarks with a setup's device and strategies. The figures are those of `generation`, or else of the
    /// generation that the device's target is named for.
    pub fn run(setup: &Setup, generation: Option<u32>, jobs: Option<NonZeroUsize>) -> Result<Self, Error> {
        let target = setup.device.target.name;
        let generation = generation.or_else(|| target.strip_prefix("gen")?.parse().ok());
        let points = generation.map_or_else(Vec::new, |it| published::points(it, setup.device.eus_per_subslice));
        if points.is_empty() {
            let wanted = generation.map_or_else(|| target.to_owned(), |number| format!("generation {number}"));
            return Err(Error::Selection(format!(
                "there are no published measurements of {wanted}; try --device gen9 or gen11, or --generation 9"
            )));
        }
        let distinct = points.iter().map(|point| &point.benchmark).unique().collect_vec();
        let sharing = |program| distinct.iter().copied().filter(|it| it.program() == program).collect_vec();
        let programs = distinct.iter().map(|it| it.program()).unique().map(sharing).collect_vec();
        let time = |benchmarks: &Vec<&Benchmark>| {
            Benchmark::time_all(benchmarks, setup).map_err(|cause| {
                let point = points.iter().find(|point| point.benchmark == *benchmarks[0]);
                Error::Benchmark { test: point.map_or_else(String::new, |point| point.test.clone()), cause }
            })
        };
        let times = threads::pool(jobs)?.install(|| threads::each(&programs, time))?.concat();
        let simulated = |point: &Point| {
            let at = programs.iter().flatten().position(|benchmark| **benchmark == point.benchmark);
            times[at.expect("every benchmark has run")] / point.units
        };
        let simulated = points.iter().map(simulated).collect_vec();
        let pairs = points.into_iter().zip(simulated).map(|(published, simulated)| Pair { published, simulated });
        let pairs = pairs.sorted_by_key(|pair| (pair.published.basis, pair.published.family)).collect();
        Ok(Correlation { device: setup.device.name.clone(), pairs })
    }

    fn measured(&self) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().filter(|pair| pair.published.basis == Basis::Measured)
    }

    /// The mean absolute error over the measurements of the device's own generation, in percent.
    pub fn error(&self) -> f64 {
        error(&self.measured().collect_vec())
    }

    fn families(&self) -> Vec<(String, Vec<&Pair>)> {
        let families = self.pairs.chunk_by(|a, b| a.label() == b.label());
        families.map(|pairs| (pairs[0].label(), pairs.iter().collect())).collect()
    }

    /// A header, and a row for each point.
    fn points(&self) -> Vec<Vec<String>> {
        let header = "family test measured_on basis split published simulated ratio cycles_for repository measured_by";
        let row = |pair: &Pair| {
            let Point { family, test, basis, held, unit, cycles, origin, .. } = &pair.published;
            let [published, simulated, ratio] = [*cycles, pair.simulated, pair.ratio()].map(|it| format!("{it:.3}"));
            let (basis, split) = (basis_name(*basis), if *held { "hold" } else { "fit" });
            let (device, repository, author) = (&origin.device, &origin.repository, &origin.measured_by);
            let fields: [&str; _] =
                [family, test, device, basis, split, &published, &simulated, &ratio, unit, repository, author];
            fields.map(String::from).to_vec()
        };
        [header.split(' ').map(String::from).collect()].into_iter().chain(self.pairs.iter().map(row)).collect()
    }

    /// A header, and a row for each measured family, for those together, and for each family that is kept apart.
    fn summary(&self) -> Vec<Vec<String>> {
        let (mut groups, apart): (Vec<_>, Vec<_>) =
            self.families().into_iter().partition(|(_, pairs)| pairs[0].published.basis == Basis::Measured);
        let (hold, fit) = self.measured().partition(|pair| pair.published.held);
        let totals = [("fit", fit), ("hold", hold), ("all measured", self.measured().collect())];
        groups.extend(totals.map(|(name, pairs)| (name.to_owned(), pairs)).into_iter().chain(apart));
        let row = |(name, pairs): (String, Vec<&Pair>)| {
            let close = pairs.iter().filter(|pair| (pair.ratio() - 1.0).abs() <= CLOSE).count();
            let mean = (pairs.iter().map(|pair| pair.ratio().ln()).sum::<f64>() / pairs.len() as f64).exp();
            let (error, mean) = (format!("{:.1}", error(&pairs)), format!("{mean:.2}"));
            vec![name, pairs.len().to_string(), close.to_string(), error, mean]
        };
        let header = ["group", "points", "within_10_percent", "error_percent", "mean_ratio"].map(String::from);
        [header.to_vec()].into_iter().chain(groups.into_iter().filter(|it| !it.1.is_empty()).map(row)).collect()
    }

    /// The points and the summary, for a reader.
    pub fn text(&self) -> String {
        let points = self.points().into_iter().map(|row| row[..8].to_vec()).collect_vec();
        format!("{}\n{}", in_columns(&points, |column| column < 5), in_columns(&self.summary(), |column| column == 0))
    }

    /// Writes `points.csv`, `summary.csv` and the plot. Returns the folder that a user's files were moved to, if any.
    pub fn write(&self, folder: &Path) -> Result<Option<PathBuf>, Error> {
        let update = Update::begin(folder, "correlate")?;
        for (name, table) in [("points.csv", self.points()), ("summary.csv", self.summary())] {
            let write = || {
                let mut writer = csv::Writer::from_path(update.staging().join(name))?;
                table.iter().try_for_each(|row| writer.write_record(row))?;
                writer.flush()
            };
            write().map_err(Error::io("write", &folder.join(name)))?;
        }
        let dot = |pair: &Pair| (pair.published.test.clone(), pair.published.cycles, pair.ratio());
        let series = |(name, pairs): (String, Vec<&Pair>)| (name, pairs.into_iter().map(dot).collect());
        let title = format!("{} against published figures", self.device);
        let series = self.families().into_iter().map(series).collect();
        Plot::dots(&title, "Published cycles", "Simulated over published", series)
            .write(update.staging(), "correlation")?;
        Ok(update.commit(PREVIOUS_FOLDER)?)
    }
}
