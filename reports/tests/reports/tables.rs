//! The statistics, and the tables that hold them.

use genlab_reports::{Configuration, Row, Status, Width, geometric_mean};

use crate::{Report, configuration, failed, in_suite, ok, study};

/// 24 shaders in 6 suites, of which the later fare worse with `new`.
fn two_allocators() -> Vec<Row> {
    let shader = |index: u32| {
        let cells = [("old", 1000), ("new", 900 + index * 37 % 101 + 20 * (index % 6))];
        let row = |(name, cycles)| ok(&format!("s{index}"), &configuration(name, 128), f64::from(cycles), 0.0);
        cells.map(|cell| in_suite(&format!("suite{}", index % 6), row(cell)))
    };
    (0..24).flat_map(shader).collect()
}

fn numbers(report: &Report, file: &str) -> Vec<f64> {
    report.read(file).lines().nth(1).unwrap().split(',').filter_map(|field| field.parse().ok()).collect()
}

/// The values are SciPy's. With suites of one size, the interval estimates Student's over the suites' means.
#[test]
fn the_statistics_agree_with_scipy() {
    let report = Report::new("scipy", &two_allocators(), &study(None));
    let expected = [24.0, 0.995752, 0.955434, 1.037772, 0.999995, 11.0, 3.0, 10.0, 0.725741, 0.84375];
    let found = numbers(&report, "tables/cycles.csv");
    for (column, expected) in expected.into_iter().enumerate() {
        let tolerance = if matches!(column, 2 | 3) { 2e-3 } else { 1e-6 };
        assert!((found[column] - expected).abs() < tolerance, "column {column} of {found:?}");
    }
    report.has("tables/leave-one-out.csv", "new,0.995752,0.987545,suite5,1.009509,suite0,yes\n");
    report.has("tables/macros.tex", "genlab:cycles/new/ratio/change\\endcsname{\\ensuremath{-0.4}\\%}");
}

#[test]
fn one_suite_gives_only_an_interval_that_says_so() {
    let rows: Vec<Row> = two_allocators().into_iter().map(|row| in_suite("only", row)).collect();
    assert_eq!(geometric_mean(rows.iter().map(|row| (row, 1.1))).unwrap().interval, None);
    let report = Report::new("one-suite", &rows, &study(None));
    report.has("tables/cycles.csv", ",0.976672,1.015206,").has("tables/cycles.md", "say nothing of other suites");
}

#[test]
fn repeats_of_a_shader_narrow_nothing() {
    let once = two_allocators();
    let seeded = |seed| {
        once.iter().cloned().map(move |mut row| {
            row.key.seed = seed;
            row
        })
    };
    let thrice: Vec<Row> = (0..3).flat_map(seeded).collect();
    let [first, second] =
        [("once", &once), ("thrice", &thrice)].map(|(name, rows)| Report::new(name, rows, &study(None)));
    assert_eq!(first.read("tables/cycles.csv"), second.read("tables/cycles.csv"));
    second
        .has("summary.txt", "The ranking holds in every variant (3 checked)")
        .has("summary.txt", "its 3 seeded repeats");
}

#[test]
fn spills_are_counted_from_and_to_zero_and_spilling_shaders_stand_apart() {
    let cells = [("starts", 0.0, 5.0), ("stops", 2.0, 0.0), ("goes on", 1.0, 1.0), ("never", 0.0, 0.0)];
    let pair = |(shader, before, after): (&str, f64, f64)| {
        let cycles = if before + after > 0.0 { 200.0 } else { 100.0 };
        [ok(shader, &configuration("old", 128), 100.0, before), ok(shader, &configuration("new", 128), cycles, after)]
    };
    let mut rows = cells.map(pair).concat();
    // A failure under one seed takes the whole shader out.
    rows.extend(pair(("unlucky", 0.0, 900.0)));
    rows.push(failed("unlucky", &configuration("new", 128), Status::Limit, "too slow"));
    rows.last_mut().unwrap().key.seed = 1;
    let report = Report::new("spills", &rows, &study(None));
    report.has("tables/spills.csv", "new,6,12,2,1,1,").has("tables/cycles-spilling.csv", "new,3,2,");
    report.has("tables/excluded.csv", "suite/unlucky,limit,new\n").has("report.tex", "1 more excluded");
}

#[test]
fn a_ranking_that_a_device_reverses_is_told() {
    let cells = [("gen9", 90.0), ("slow", 110.0), ("fast", 80.0)];
    let pair = |(device, cycles): (&str, f64)| {
        let on = |name| Configuration { device: device.into(), ..configuration(name, 128) };
        [ok("a", &on("old"), 100.0, 0.0), ok("a", &on("new"), cycles, 0.0)]
    };
    let expected = "device gen9,0.9,new,reference\ndevice slow,1.1,old,old passes new\ndevice fast,0.8,new,holds\n";
    let report = Report::new("devices", &cells.map(pair).concat(), &study(None));
    report.has("tables/sensitivity.csv", expected).has("summary.txt", "The ranking changes in 1 of 2 variants");
}

#[test]
fn a_list_of_configurations_is_compared_with_its_baseline() {
    let variants = |grf| {
        let unscheduled = Configuration { scheduler: "none".into(), ..configuration("x", grf) };
        [
            ("no remat", configuration("x:remat=false", grf)),
            ("full", configuration("x", grf)),
            ("unscheduled", unscheduled),
        ]
    };
    let named = [variants(128), variants(64)].concat();
    let cycles = [110.0, 100.0, 150.0, 240.0, 200.0, 220.0];
    let rows: Vec<Row> = named.iter().zip(cycles).map(|((_, with), cycles)| ok("a", with, cycles, 0.0)).collect();
    let mut setting = study(Some("full"));
    setting.configurations = named.into_iter().map(|(name, with)| (name.to_owned(), with)).collect();
    let expected =
        "128 GRFs,no remat,1.1,,\n128 GRFs,unscheduled,1.5,,\n64 GRFs,no remat,1.2,,\n64 GRFs,unscheduled,1.1,,\n";
    Report::new("named", &rows, &setting).has("plots/cycles.csv", expected);
    // A name that the baseline's budgets do not cover is still compared.
    let uneven = [&rows[1..3], &rows[5..]].concat();
    Report::new("uneven", &uneven, &setting).has("plots/cycles.csv", ",\"unscheduled, 64 GRFs\",2.2,");
    // Without the names, it is still no product of allocators and schedulers.
    Report::new("unnamed", &rows, &study(Some("x"))).has("plots/cycles.csv", "64 GRFs,\"x, scheduler none\",1.1,");
}

#[test]
fn mesa_meets_only_the_budget_that_it_has_on_each_device() {
    let mut rows = Vec::new();
    for (device, own, other) in [("xe-hpg", 128, 256), ("xe3", 256, 128)] {
        for (allocator, grf) in [("alike", own), ("uneven", other)] {
            let ours = Configuration { device: device.into(), ..configuration(allocator, grf) };
            rows.push(ok("s", &ours, 100.0, 0.0));
        }
        let mut mesa = ok("s", &Configuration::mesa(device, Width::Auto, own), 200.0, 0.0);
        mesa.status = Status::External;
        rows.push(mesa);
    }
    let table = Report::new("mesa-budgets", &rows, &study(None)).read("tables/mesa.csv");
    assert!(table.contains("alike") && !table.contains("uneven"), "{table}");
}

#[test]
fn mesa_is_compared_apart_over_the_shaders_and_seeds_that_it_has() {
    let mut rows = two_allocators();
    let mut reseeded = rows.clone();
    reseeded.iter_mut().for_each(|row| row.key.seed = 1);
    let mut mesa = in_suite("suite0", ok("s0", &Configuration::mesa("gen9", Width::Auto, 128), 500.0, 0.0));
    mesa.status = Status::External;
    rows.extend(reseeded.into_iter().chain([mesa]));
    let report = Report::new("mesa", &rows, &study(None));
    report.has("tables/mesa.csv", "\nold,48,48,2,").has("plots/cycles-against-mesa.csv", ",new,suite0/s0,1,1.8\n");
    report.has("summary.txt", "n = 24 shaders: those that are ok").has("summary.txt", "n = 1 shader: those that ran");
    report
        .has("summary.txt", "leaves out 23 compute shaders")
        .has("tables/mesa.md", "Seeds that some configuration lacks");
}
