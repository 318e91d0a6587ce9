//! Registers against threads: steps, the policies of `--grf`, and what reports say of them.

use genlab::{RegisterPolicy, Registry, Strategy, Widths};
use genlab_experiments::{Experiment, Matrix, Output, Plan, Provenance};
use genlab_reports::{Metric, Row, Status};

use crate::{Desk, crowded, scale};

/// `crowded` needs its second step at SIMD16.
const STEPPED: &str = "format_version = 1
name = 'stepped'
base = 'gen9'
threads_per_eu = 14
first_eot_grf = 0
register_steps = [{ grfs = 40, threads = 14 }, { grfs = 80, threads = 10 }, { grfs = 128, threads = 7 }]";

const QUICK: &str = "--device stepped.toml --scheduler adaptive --waves 1";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("stepped.toml", STEPPED);
    desk.write("s/crowded.wgsl", crowded());
    desk.write("s/small.wgsl", scale(64, 3));
    desk
}

/// Its register step, its threads, and whether it spills.
fn shape(row: &Row) -> (u32, u32, bool) {
    let get = |metric| row.metrics.get(metric).unwrap_or_else(|| panic!("{}", row.detail));
    (get(Metric::GrfAllotted) as u32, get(Metric::ThreadsPerEu) as u32, get(Metric::Fills) > 0.0)
}

fn shapes(desk: &Desk) -> Vec<(u32, u32, bool)> {
    desk.rows("out").iter().map(shape).collect()
}

#[test]
fn every_allocator_keeps_to_the_smallest_step_that_needs_no_spill() {
    let desk = desk();
    desk.genlab(&format!("run s {QUICK} --grf 128 --allocator ssa,coloring,linear-scan --out out")).exits(0);
    assert_eq!(shapes(&desk), [[(80, 10, false); 3], [(40, 14, false); 3]].concat());
}

#[test]
fn a_budget_trades_spills_for_threads_and_the_report_marks_the_steps() {
    let desk = desk();
    let flags = "--grf 40,80,128,mesa,auto --allocator ssa:least-step=false";
    desk.genlab(&format!("run s/crowded.wgsl {QUICK} {flags} --out out")).exits(0);
    let (rows, shapes) = (desk.rows("out"), shapes(&desk));
    assert_eq!(shapes[..4], [(40, 14, true), (80, 10, false), (128, 7, false), (80, 10, false)]);
    assert_eq!(rows[4].key.configuration.grf.to_string(), "auto");
    let cycles = |index: usize| rows[index].metrics.get(Metric::Cycles).unwrap();
    assert!((0..3).any(|fixed| rows[fixed].metrics.get(Metric::Cycles) == Some(cycles(4))));

    let table = desk.read("out/tables/occupancy.csv");
    let mesa = table.lines().find(|line| line.starts_with("mesa")).unwrap();
    let ratio: f64 = mesa.split(',').nth(2).unwrap().parse().unwrap();
    assert!((ratio - cycles(3) / (0..3).map(cycles).fold(f64::INFINITY, f64::min)).abs() < 1e-5, "{table}");
    assert!(desk.read("out/plots/occupancy.svg").contains("\n14\n"));
}

#[test]
fn timed_spills_its_way_into_a_step_that_has_far_more_threads() {
    let desk = desk();
    let steep = "[{ grfs = 52, threads = 14 }, { grfs = 128, threads = 1 }]";
    desk.write("stepped.toml", format!("{}{steep}", &STEPPED[..STEPPED.find('[').unwrap()]));
    let flags = "--grf 128 --allocator timed,timed:spill-steps=0,ssa";
    desk.genlab(&format!("run s/crowded.wgsl {QUICK} {flags} --out out")).exits(0);
    assert_eq!(shapes(&desk), [(52, 14, true), (128, 1, false), (128, 1, false)]);

    // The width policy first asks for code without spills, which must not stand for the final code.
    desk.genlab(&format!("run s/crowded.wgsl {QUICK} --grf 128 --allocator timed --simd auto --out auto")).exits(0);
    assert_eq!(shape(&desk.rows("auto")[0]), (52, 14, true));
}

#[test]
fn a_workgroup_gets_no_step_that_is_too_large_for_its_threads() {
    let desk = desk();
    desk.write("stepped.toml", format!("{STEPPED}\nmax_threads_per_workgroup = 112"));
    desk.write("large.wgsl", scale(1024, 3));
    desk.genlab(&format!("run large.wgsl {QUICK} --grf 128,auto --allocator ssa:least-step=false --out out")).exits(0);
    assert!(shapes(&desk).iter().all(|&(grfs, threads, _)| grfs <= 80 && threads == 8));
}

#[test]
fn the_problem_tells_the_steps_and_explain_sets_threads_beside_spills() {
    let desk = desk();
    let problem = desk.genlab("compile s/crowded.wgsl --device stepped.toml --emit problem").exits(0).stdout;
    let problem: serde_json::Value = serde_json::from_str(&problem).unwrap();
    let level = |slots, threads| serde_json::json!({ "slots": slots, "threads": threads });
    assert_eq!(problem["machine"]["residency"], serde_json::json!([level(20, 112), level(40, 80), level(64, 56)]));

    let reply = desk.genlab(&format!("explain s/crowded.wgsl {QUICK} --grf auto -o why.html")).exits(0);
    let row = |grfs: &str| reply.stdout.lines().find(|line| line.trim_start().starts_with(grfs)).unwrap();
    let [small, large] = ["40 ", "128 "].map(|grfs| row(grfs).split_whitespace().collect::<Vec<_>>());
    assert_eq!(large[1..5], ["7.0", "7.0", "0", small[3]]);
    assert!(small[3] != "0" && desk.read("why.html").contains("Registers against threads"));
}

struct Always(u32);

impl RegisterPolicy for Always {
    fn choose(&self, widths: &mut Widths) -> (u32, u32) {
        (widths.available()[0], self.0)
    }
}

#[test]
fn a_users_policy_chooses_the_budget_and_a_bad_choice_costs_one_cell() {
    let always = |name, grf| Strategy::<dyn RegisterPolicy>::new(name, "", Vec::new(), move |_| Box::new(Always(grf)));
    let registry =
        Registry::builtin().with_register_policy(always("few", 40)).with_register_policy(always("many", 300));
    let (desk, mut experiment) = (desk(), Experiment::default());
    (experiment.paths, experiment.matrix) = (vec![desk.path("s/crowded.wgsl")], Matrix::single());
    experiment.matrix.device = vec![desk.path("stepped.toml").display().to_string()];
    experiment.matrix.grf = ["FEW", "many"].map(|name| name.parse().unwrap()).into();
    let plan = Plan::new(&experiment, &registry).unwrap();
    let output = Output::open(&desk.path("out"), &plan, &Provenance::current(None).unwrap(), false).unwrap();
    genlab_experiments::run(&experiment.files(|_| {}).unwrap(), &plan, &output, None, &|_| {}).unwrap();
    let rows = desk.rows("out");
    assert_eq!((rows[0].key.configuration.grf.to_string(), shape(&rows[0])), ("few".to_owned(), (40, 14, true)));
    assert!(rows[1].status == Status::Crash && rows[1].detail.ends_with("chose 300 registers, outside 1 to 128"));
}

#[test]
fn an_experiment_file_names_policies_and_gives_a_variant_its_steps() {
    let desk = desk();
    let file = "format_version = 1\npaths = ['s/small.wgsl']\nwaves = 1
        [matrix]\ndevice = 'halves'\ngrf = [128, 'auto']\nallocator = 'ssa'\nscheduler = 'none'
        [devices.halves]\nbase = 'gen9'\nthreads_per_eu = 14
        register_steps = [{ grfs = 64, threads = 14 }, { grfs = 128, threads = 7 }]";
    desk.write("e.toml", file);
    desk.genlab("run --experiment e.toml --out out").exits(0);
    assert_eq!(shapes(&desk), [(64, 14, false); 2]);
}

#[test]
fn what_a_device_lacks_is_refused_with_the_choices() {
    let desk = desk();
    let refuses = |flags: &str, words| _ = desk.genlab(&format!("run s {flags}")).exits(2).says(words);
    refuses("--device xe4", "choose from gen8, gen9, gen11, xe-lp, xe-hpg, xe2, xe3");
    refuses("--device xe2 --simd 8", "xe2 has no SIMD8; choose from 16, 32");
    refuses("--device xe-hpg --grf 300", "128 with 8 threads, 256 with 4 threads");
    refuses("--grf best", "choose from auto, mesa");
    for (from, to, words) in
        [("'gen9'", "'gen7'", "choose from gen8"), ("threads = 10", "threads = 15", "`threads` falls")]
    {
        desk.write("stepped.toml", STEPPED.replace(from, to));
        refuses("--device stepped.toml", words);
    }
}
