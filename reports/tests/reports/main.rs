//! Results, statistics and reports, on rows that are made up.

mod change;
mod documents;
mod files;
mod findings;
mod plots;
mod samples;
mod summary;
mod tables;

use std::fs;
use std::path::{Path, PathBuf};

use genlab_reports::{
    Configuration, Key, Metric, Row, SolverStatus, Stage, Status, Study, Summary, Width, write_report,
};

fn configuration(allocator: &str, grf: u32) -> Configuration {
    Configuration {
        device: "gen9".into(),
        simd: Width::X16,
        grf: grf.into(),
        allocator: allocator.into(),
        scheduler: "pressure".into(),
        post_scheduler: "latency".into(),
    }
}

fn study(baseline: Option<&str>) -> Study {
    let mut study = Study::default();
    study.baseline = baseline.map(str::to_owned);
    study
}

fn failed(shader: &str, configuration: &Configuration, status: Status, detail: &str) -> Row {
    let (suite, shader, entry) = ("suite".into(), shader.into(), "main".into());
    let key = Key {
        suite,
        shader,
        entry,
        configuration: configuration.clone(),
        seed: 0,
        scheduler_seed: None,
        workload_seed: 0,
    };
    let mut row = Row::new(key, status);
    row.detail = detail.into();
    row
}

fn ok(shader: &str, configuration: &Configuration, cycles: f64, spills: f64) -> Row {
    let mut row = failed(shader, configuration, Status::Ok, "");
    row.stage = Some(Stage::Compute);
    row.simd = configuration.simd.lanes();
    row.metrics.extend([
        (Metric::Cycles, cycles),
        (Metric::Invocations, 64.0),
        (Metric::Spills, spills),
        (Metric::Fills, 2.0 * spills),
    ]);
    row
}

fn in_suite(suite: &str, mut row: Row) -> Row {
    row.key.suite = suite.into();
    row
}

/// Shaders of rising size and pressure in three suites. Later allocators handle them worse, and the first is a solver.
fn matrix(shaders: u32, allocators: &[&str], schedulers: &[&str], budgets: &[u32]) -> Vec<Row> {
    let mut rows = Vec::new();
    for shader in 0..shaders {
        for &grf in budgets {
            for (rank, &scheduler) in (1..).zip(schedulers) {
                for (waste, &allocator) in (1..).zip(allocators) {
                    let pressure =
                        10.0 + (300.0 * (f64::from(shader) / f64::from(shaders)).powi(2) / f64::from(rank)).floor();
                    let spills = (pressure - f64::from(grf)).max(0.0) * f64::from(waste);
                    let with = Configuration { scheduler: scheduler.into(), ..configuration(allocator, grf) };
                    let mut row = ok(&format!("=s{shader}"), &with, 1000.0 + 10.0 * spills, spills);
                    row.metrics.extend([
                        (Metric::MaxPressure, pressure),
                        (Metric::Instructions, 10.0 * pressure + 3.0 * spills),
                        (Metric::SpillCost, 3.0 * spills),
                        (Metric::CompileMs, pressure / f64::from(waste)),
                        (Metric::StaticCycles, 77.0),
                        (Metric::Loops, 1.0),
                        (Metric::Sends, 4.0),
                    ]);
                    let stalls = Metric::ALL.iter().filter(|metric| metric.name().starts_with("stall_"));
                    row.metrics.extend(stalls.map(|&metric| (metric, 10.0)));
                    row.metrics.set(Metric::StallScratch, spills);
                    if waste == 1 && spills > 0.0 {
                        row.solver_status = Some(SolverStatus::Feasible);
                        row.metrics.extend([(Metric::SolverCost, 4.0 * spills), (Metric::SolverBound, 2.25 * spills)]);
                    }
                    rows.push(in_suite(["a", "b", "c"][shader as usize % 3], row));
                }
            }
        }
    }
    rows
}

/// A report, written where a person can look at it too.
struct Report(PathBuf);

impl Report {
    fn new(name: &str, rows: &[Row], study: &Study) -> Report {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("reports").join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder).unwrap();
        }
        fs::create_dir_all(&folder).unwrap();
        write_report(&Summary::new(rows, study).unwrap(), &folder, false).unwrap();
        Report(folder)
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.join(file)).unwrap()
    }

    /// The fields under one heading of a CSV file.
    fn column(&self, file: &str, heading: &str) -> Vec<String> {
        let mut reader = csv::Reader::from_path(self.0.join(file)).unwrap();
        let place = reader.headers().unwrap().iter().position(|it| it == heading).unwrap();
        reader.records().map(|record| record.unwrap()[place].to_owned()).collect()
    }

    fn numbers(&self, file: &str, heading: &str) -> Vec<f64> {
        self.column(file, heading).iter().map(|field| field.parse().unwrap()).collect()
    }

    #[track_caller]
    fn has(&self, file: &str, expected: &str) -> &Self {
        assert!(self.read(file).contains(expected), "no `{expected}` in {file}:\n{}", self.read(file));
        self
    }
}
