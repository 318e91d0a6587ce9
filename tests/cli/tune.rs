//! `genlab tune`.

use std::num::NonZeroUsize;

use genlab::problem::{Allocation, Problem};
use genlab::{AllocationError, Allocator, Context, Parameter, Registry, Strategy};
use genlab_experiments::{Experiment, Matrix, Objective, Optimiser, Plan, Provenance, Tuner, Tuning};
use genlab_reports::Metric;

use crate::{Desk, crowded, scale};

const TUNE: &str =
    "tune train held --hold-out held --allocator linear-scan:hoist=true --scheduler none --grf 40 --noise-seeds 1";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("train/a.wgsl", crowded());
    desk.write("held/b.wgsl", crowded().replace("^ i", "* i"));
    desk
}

/// The fields of each line after the header.
fn fields(text: &str) -> Vec<Vec<&str>> {
    text.lines().skip(1).map(|line| line.split(',').collect()).collect()
}

#[test]
fn a_search_repeats_resumes_and_ignores_the_held_out_suites() {
    let desk = desk();
    desk.genlab(&format!("{TUNE} --trials 16 --jobs 2 --out whole"))
        .exits(0)
        .says("Held out: held")
        .says("random search: ");
    desk.genlab(&format!("{TUNE} --trials 6 --jobs 1 --out parts")).exits(0);
    desk.genlab(&format!("{TUNE} --trials 16 --jobs 1 --out parts")).exits(0).says("Resumed: ");
    for file in ["trials.csv", "control.csv", "effects.csv", "best.toml", "tuning.txt", "plots/convergence.svg"] {
        assert_eq!(desk.read(&format!("whole/{file}")), desk.read(&format!("parts/{file}")), "{file}");
    }
    let trials = desk.read("whole/trials.csv");
    assert!(
        trials.contains("allocator.stored-bias") && !trials.contains("allocator.hoist"),
        "what the name sets stays fixed"
    );
    assert_ne!(trials, desk.read("whole/control.csv"));

    // The winner's figure is what plain runs of it and of the start give.
    desk.genlab("run --experiment whole/best.toml --out held-out").exits(0).says("1 ok");
    assert_eq!(&*desk.rows("held-out")[0].key.suite, "held");
    desk.write("whole/all.toml", desk.read("whole/best.toml").replace("\"train/*\"", ""));
    desk.genlab("run --experiment whole/all.toml --out best").exits(0).says("2 ok");
    desk.genlab("run --experiment whole/all.toml --allocator linear-scan --post-scheduler latency --out start")
        .exits(0);
    let ratio = |at: usize| {
        ["best", "start"]
            .map(|run| desk.rows(run)[at].metrics.get(Metric::Cycles).unwrap())
            .into_iter()
            .reduce(|a, b| a / b)
            .unwrap()
    };
    assert_eq!(fields(&trials).len(), 16);
    assert_eq!(fields(&trials)[15][2], format!("{:.6}", ratio(1)));
    let summary = desk.read("whole/tuning.txt");
    let gain: Vec<&str> =
        summary.lines().find(|line| line.starts_with("Winner over start")).unwrap().split_whitespace().collect();
    assert_eq!(gain[3..], [format!("{:.4}", ratio(1)), format!("{:.4}", ratio(0))]);

    desk.write("held/b.wgsl", scale(64, 3));
    desk.genlab(&format!("{TUNE} --trials 16 --out parts")).exits(0).says("previous");
    assert_eq!([desk.read("parts/trials.csv"), desk.read("parts/best.toml")], [trials, desk.read("whole/best.toml")]);
    desk.genlab(&format!("{TUNE} --trials 16 --out parts --metric spills")).exits(2).says("`tune.metric` is");
}

#[test]
fn a_copy_of_a_training_shader_is_not_held_out() {
    let desk = desk();
    desk.write("held/copy.wgsl", crowded());
    let reply = desk.genlab(&format!("{TUNE} --trials 1 --out out")).exits(0).says("copy of another: 1 shader");
    let compared = reply.stdout.lines().find(|line| line.starts_with("Shaders compared")).unwrap();
    assert_eq!(compared.split_whitespace().collect::<Vec<_>>()[2..], ["1", "1"]);
    desk.genlab("run --experiment out/best.toml --out best").exits(0).says("1 ok");
    assert_eq!(desk.rows("best")[0].key.shader_name(), "held/b.wgsl");
}

/// Its best allocations are those of settings that fail on small shaders.
struct Fickle {
    mode: String,
    registry: Registry,
}

impl Allocator for Fickle {
    fn allocate(&self, problem: &Problem, context: &Context) -> Result<Allocation, AllocationError> {
        let allocate =
            |name| Strategy::resolve(self.registry.allocators(), name).unwrap().instance().allocate(problem, context);
        let is_small = allocate("ssa")?.spill_slot_count() == 0;
        match &*self.mode {
            "plain" => allocate("spill-all"),
            "refuses" if is_small => Err(AllocationError::NoAllocation("not this one".into())),
            "crashes" if is_small => panic!("not this one"),
            _ => allocate("ssa"),
        }
    }
}

#[test]
fn a_trial_that_loses_a_cell_or_gives_a_wrong_one_cannot_win() {
    let desk = desk();
    desk.write("train/small.wgsl", scale(64, 3));
    let mode = Parameter::choice("mode", "", "plain", &["plain", "refuses", "crashes", "sound"]);
    let registry =
        Registry::builtin().with_allocator(Strategy::<dyn Allocator>::new("fickle", "", vec![mode], |settings| {
            Box::new(Fickle { mode: settings.text("mode").to_owned(), registry: Registry::builtin() })
        }));
    let mut experiment = Experiment::default();
    (experiment.paths, experiment.matrix) = (vec![desk.path("train")], Matrix::single());
    (experiment.matrix.allocator, experiment.matrix.grf) = (vec!["fickle".into()], vec![40.into()]);
    let (plan, files) = (Plan::new(&experiment, &registry).unwrap(), experiment.files(|_| {}).unwrap());
    let provenance = Provenance::current(None).unwrap();
    for (modes, trials, winner) in
        [("plain/refuses/crashes", 3, "[\"fickle\"]"), ("plain/refuses/crashes/sound", 4, "mode=sound")]
    {
        let tuning = Tuning {
            trials: NonZeroUsize::new(trials).unwrap(),
            objective: Objective::default(),
            optimiser: Optimiser::Tpe,
            control: true,
            seed: 0,
            parameters: vec![format!("mode={modes}")],
            held_out: None,
            noise_seeds: 0,
        };
        let tuner = Tuner::new(&files, &plan, &registry, &tuning).unwrap();
        let tuned = tuner.run(&tuner.output(&desk.path("out"), &provenance, true).unwrap(), None, &|_, _| {}).unwrap();
        assert!(
            tuned.summary.contains("2 lost a cell") && tuned.summary.contains("Held out: nothing"),
            "{}",
            tuned.summary
        );
        assert!(desk.read("out/best.toml").contains(winner));
        assert!([",1,0,refuses", ",0,1,crashes"].iter().all(|end| desk.read("out/trials.csv").contains(end)));
    }
}

#[test]
fn bad_usage_is_explained() {
    let desk = desk();
    for (flags, message) in [
        ("--allocator ssa,ilp", "one --allocator"),
        ("--allocator spill-all --scheduler none:motion=none --post-scheduler none", "no parameter to search"),
        ("--parameter wieght", "allocator.loop-weight"),
        ("--parameter loop-weight=0..5", "within what `loop-weight` takes"),
        ("--metric compile_ms", "expected one of"),
        ("--hold-out other", "there are held, train"),
        ("--hold-out held,train", "no shader is left"),
        ("--metric spills --grf 128", "`spills` is zero"),
        ("--grf 2 --overwrite", "no training cell is ok"),
    ] {
        desk.genlab(&format!("tune train held --trials 2 --out out {flags}")).exits(2).says(message);
    }
    desk.genlab("tune --help").exits(0).says("against threads [default: 64]");
}
