//! What a report concludes: verdicts, power, variants, controls and predictors.

use genlab_reports::{Configuration, Metric, Row, Summary};

use crate::{Report, configuration, in_suite, ok, study};

/// 24 shaders in 8 suites. Each allocator has a function from a shader's number to its cycles, and `ssa` has 1000.
fn contest(allocators: &[(&str, &dyn Fn(f64) -> f64)]) -> Vec<Row> {
    let mut rows = Vec::new();
    for shader in 0..24 {
        let others = allocators.iter().map(|(name, cycles)| (*name, cycles(f64::from(shader))));
        for (allocator, cycles) in [("ssa", 1000.0)].into_iter().chain(others) {
            let row = ok(&format!("s{shader}"), &configuration(allocator, 128), cycles, 1.0);
            rows.push(in_suite(&format!("suite{}", shader / 3), row));
        }
    }
    rows
}

/// Between -1 and 1.
fn scatter(shader: f64) -> f64 {
    (shader * 7.0 % 11.0 - 5.0) / 5.0
}

#[test]
fn each_difference_is_real_nil_or_undecided() {
    let rows = contest(&[
        ("slow", &|shader| 1100.0 + 40.0 * scatter(shader)),
        ("slight", &|shader| 1004.0 + 2.0 * scatter(shader)),
        ("same", &|_| 1000.0),
        ("wild", &|shader| 1000.0 + 200.0 * scatter(shader)),
    ]);
    let report = Report::new("verdicts", &rows, &study(None));
    assert_eq!(report.column("summary.csv", "verdict"), ["", "real", "nil", "nil", "undecided"]);
    let detectable = report.column("summary.csv", "detectable_percent");
    // Equal cycles say nothing of what scatter would hide.
    assert_eq!(detectable[3], "");
    // The interval reaches 2 to 2.4 standard errors, and four times in five takes about 0.87 more.
    let [ratio, high] =
        ["setting_ratio", "setting_high"].map(|name| report.column("summary.csv", name)[4].parse::<f64>().unwrap());
    let factor = (detectable[4].parse::<f64>().unwrap() / 100.0).ln_1p() / (high / ratio).ln();
    assert!((1.37..1.42).contains(&factor), "{factor}");
    for file in ["summary.txt", "report.html", "report.tex"] {
        report.has(file, "4 differences in cycles from ssa: 1 real, 2 nil, 1 undecided. Real: slow (");
        report.has(file, "This run could have detected a difference of 0.1");
    }
    // Every shader spills.
    assert!(["tables/cycles-spilling.csv", "plots/cycles-spilling.csv"].iter().all(|it| !report.0.join(it).exists()));
}

#[test]
fn a_lead_that_one_shader_gives_is_told() {
    let rows = contest(&[("lucky", &|shader| if shader == 4.0 { 300.0 } else { 1001.0 }), ("good", &|_| 950.0)]);
    let text = Summary::new(&rows, &study(None)).unwrap().to_string();
    assert!(text.contains("\nlucky takes 4.8% fewer cycles, but 0.1% more without suite1/s4.\n"), "{text}");
}

#[test]
fn variants_are_no_further_evidence() {
    // Eight programs with three equal variants each, in one suite.
    let mut rows = contest(&[("new", &|shader| 970.0 + 60.0 * scatter((shader / 3.0).floor()))]);
    for row in &mut rows {
        row.variant_of = std::mem::replace(&mut row.key.suite, "only".into());
    }
    let programs: Vec<Row> = rows.chunks(6).flat_map(|same| same[..2].to_vec()).collect();
    let (all, one_each) =
        (Report::new("variants", &rows, &study(None)), Report::new("programs", &programs, &study(None)));
    for column in ["ratio", "low", "high", "p shaders", "detectable", "verdict"] {
        assert_eq!(all.column("tables/cycles.csv", column), one_each.column("tables/cycles.csv", column), "{column}");
    }
    all.has("summary.txt", "The 24 shaders are variants of 8 programs")
        .has("summary.txt", "0 real, 0 nil, 1 undecided");
    rows.iter_mut().for_each(|row| row.variant_of = "".into());
    assert!(Summary::new(&rows, &study(None)).unwrap().to_string().contains("1 real"));
}

#[test]
fn controls_give_the_scale_and_do_not_compete() {
    let mut rows = contest(&[("new", &|_| 950.0), ("random", &|shader| 1200.0 + scatter(shader))]);
    let free = |row: &Row| {
        let mut row = row.clone();
        row.key.configuration = Configuration { device: "free".into(), ..row.key.configuration };
        row.metrics.set(Metric::Cycles, 600.0);
        row
    };
    rows.extend(rows.iter().map(free).collect::<Vec<_>>());
    let mut setting = study(Some("new"));
    setting.free_spill_devices.push("free".to_owned());
    let report = Report::new("controls", &rows, &setting);
    report.has("summary.txt", "Evicting at random takes 20.0% more cycles than ssa at gen9 (real).");
    report.has("summary.txt", "With free spills and fills, new at gen9 takes 36.8% fewer cycles (real).");
    assert_eq!(report.column("tables/controls.csv", "against"), ["ssa", "new at gen9"]);
    assert!(!report.read("plots/profile.csv").contains("free") && !report.read("summary.txt").contains("ranking"));
}

#[test]
fn a_device_that_is_not_calibrated_is_never_ranked() {
    let on = |device: &str, cycles| {
        let configuration = Configuration { device: device.into(), ..crate::configuration("ssa", 128) };
        (0..20).map(move |shader| crate::ok(&format!("s{shader}"), &configuration, cycles, 0.0))
    };
    let rows: Vec<Row> = on("gen9", 1000.0).chain(on("xe2", 500.0)).collect();
    Report::new("calibrated", &rows, &study(None)).has("summary.txt", "xe2 (50.0% fewer)");
    let mut setting = study(None);
    setting.unranked_devices.push("xe2".to_owned());
    let report = Report::new("uncalibrated", &rows, &setting);
    let summary = report.has("summary.txt", "timing is not calibrated for xe2").read("summary.txt");
    assert!(!summary.contains("50.0%") && !summary.contains("0.500"), "{summary}");
    assert_eq!(report.numbers("summary.csv", "cycles_ratio"), [1.0, 1.0]);
    assert_eq!(report.numbers("tables/totals.csv", "ratio"), [1.0, 1.0]);
}

#[test]
fn predictors_are_ranked_on_the_shaders_that_spill() {
    let mut rows = contest(&[("new", &|shader| 900.0 + 10.0 * shader), ("spill-all", &|shader| 1500.0 + shader)]);
    for (index, row) in rows.iter_mut().enumerate() {
        let cycles = row.metrics.get(Metric::Cycles).unwrap();
        row.metrics.extend([(Metric::StaticCycles, cycles * cycles), (Metric::SpillCost, 2000.0 - cycles)]);
        if index < 12 {
            row.metrics.extend([Metric::Spills, Metric::Fills, Metric::StaticCycles].map(|metric| (metric, 0.0)));
        }
    }
    let report = Report::new("predictors", &rows, &study(None));
    report.has(
        "tables/predictors.csv",
        "allocator,n,spill_cost,static_cycles\nnew,20,-1,1\nspill-all,20,-1,1\nall,20,-1,1\n",
    );
    report.has("summary.txt", "in spill_cost is -1.00, in static_cycles is 1.00, over 20 pairs");
}

#[test]
fn shaders_that_are_timed_cold_are_named() {
    let mut rows = contest(&[("new", &|_| 900.0)]);
    assert!(!Summary::new(&rows, &study(None)).unwrap().to_string().contains("cold"), "old results do not tell");
    rows.iter_mut().for_each(|row| row.metrics.set(Metric::Repeats, if &*row.key.shader == "s5" { 0.0 } else { 9.0 }));
    let report = Report::new("cold", &rows, &study(None));
    report.has("summary.txt", "have no repeats: suite1/s5\n").has("tables/cold.csv", "\nsuite1/s5,64\n");
    report
        .has("tables/benchmarks.csv", "suite1/s5,15.625,0.9,cold\n")
        .has("tables/cycles.md", "steady state: 1 shader");
    assert_eq!(report.column("summary.csv", "n_cold"), ["1", "1"]);
}
