//! A user's own policy for the SIMD width.

use genlab::{Parameter, Registry, Strategy, WidthPolicy, Widths};
use genlab_experiments::{Experiment, Matrix, Output, Plan, Provenance};
use genlab_reports::{Row, Status};

use crate::{Desk, crowded, scale};

/// The widest that has at most so many spills.
struct Widest(u64);

impl WidthPolicy for Widest {
    fn choose(&self, widths: &mut Widths) -> u32 {
        let all = widths.available();
        let is_good = |&lanes: &u32| widths.compile(lanes).is_some_and(|code| code.spills <= self.0);
        all.iter().copied().rfind(is_good).unwrap_or(all[0])
    }
}

struct Always(u32);

impl WidthPolicy for Always {
    fn choose(&self, _: &mut Widths) -> u32 {
        self.0
    }
}

/// The rows as they are read back, for a shader that fits 64 registers up to SIMD16 and one that needs SIMD32.
fn rows(widths: &[&str]) -> Vec<Row> {
    let spills = vec![Parameter::integer("spills", "", 0, 0..=1000)];
    let widest = Strategy::<dyn WidthPolicy>::new("widest", "", spills, |settings| {
        Box::new(Widest(settings.integer("spills") as u64))
    });
    let eight = Strategy::<dyn WidthPolicy>::new("eight", "", Vec::new(), |_| Box::new(Always(8)));
    let registry = Registry::builtin().with_width_policy(widest).with_width_policy(eight);

    let desk = Desk::new();
    desk.write("s/a.wgsl", crowded());
    desk.write("s/b.wgsl", scale(1024, 3));
    let mut experiment = Experiment::default();
    (experiment.paths, experiment.matrix) = (vec![desk.path("s")], Matrix::single());
    experiment.matrix.grf = vec![64.into()];
    experiment.matrix.simd = widths.iter().map(|width| width.parse().unwrap()).collect();
    let plan = Plan::new(&experiment, &registry).unwrap();
    let output = Output::open(&desk.path("out"), &plan, &Provenance::current(None).unwrap(), false).unwrap();
    genlab_experiments::run(&experiment.files(|_| {}).unwrap(), &plan, &output, None, &|_| {}).unwrap();
    // A genlab that lacks the policy can still report on its rows.
    desk.genlab("report out").exits(0).says(widths[0]);
    desk.rows("out")
}

#[test]
fn a_policy_chooses_the_width_and_is_named_in_the_rows() {
    let rows = rows(&["widest", "WIDEST:spills=0", "widest:spills=1000", "32"]);
    let chosen: Vec<_> = rows.iter().map(|row| (row.key.configuration.simd.name(), row.simd.unwrap())).collect();
    assert_eq!(chosen[..3], [("widest", 16), ("widest:spills=1000", 32), ("32", 32)]);
    assert_eq!(chosen[3..], [("widest", 32), ("widest:spills=1000", 32), ("32", 32)]);
    assert!(rows.iter().all(|row| row.status == Status::Ok));
    assert!(rows[1].metrics == rows[2].metrics && rows[0].config_hash != rows[1].config_hash);
}

#[test]
fn a_width_that_is_not_available_costs_one_cell() {
    let rows = rows(&["eight", "auto"]);
    let statuses: Vec<_> = rows.iter().map(|row| row.status).collect();
    assert_eq!(statuses, [Status::Ok, Status::Ok, Status::Crash, Status::Ok]);
    assert!(rows[2].detail.ends_with("the width policy chose 8, which is not among [32]"), "{}", rows[2].detail);
}

#[test]
fn an_unknown_policy_is_refused_before_the_run() {
    let desk = Desk::new();
    desk.write("a.wgsl", scale(64, 3));
    desk.genlab("run a.wgsl --simd widest").exits(2).says("there is no width `widest`; choose from 8, 16, 32, auto");
    desk.genlab("list").exits(0).says("auto: Mesa's rule");
}
