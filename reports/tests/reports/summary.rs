//! Which rows are compared, and the text that a run ends with.

use genlab_reports::{Comparison, Configuration, Metric, Row, Stage, Status, Summary, Width};

use crate::{configuration, failed, in_suite, ok, study};

fn assert_ratio(comparison: &Comparison, configuration: &Configuration, expected: f64) {
    let ratio = comparison.cycles_ratio(configuration).unwrap();
    assert!((ratio - expected).abs() < 1e-12, "{ratio} against {expected}");
}

/// The summary with single spaces between words.
fn text(rows: &[Row]) -> String {
    let text = Summary::new(rows, &study(None)).unwrap().to_string();
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[test]
fn failing_on_the_hard_shader_gains_nothing() {
    let (old, new) = (configuration("old", 128), configuration("new", 128));
    let rows = [
        ok("a", &old, 100.0, 0.0),
        ok("a", &new, 800.0, 3.0),
        ok("b", &old, 1000.0, 0.0),
        ok("b", &new, 500.0, 0.0),
        ok("hard", &old, 1e6, 500.0),
        failed("hard", &new, Status::NoAllocation, "suite/hard: too tight"),
    ];
    assert_ratio(&Comparison::new(&rows, &study(None)).unwrap(), &new, 2.0);
    assert_ratio(&Comparison::new(&rows, &study(Some("new"))).unwrap(), &old, 0.5);
    let text = text(&rows);
    for expected in [
        "6 cells of 3 shaders: 5 ok, 1 no-allocation\n",
        "no-allocation: suite/hard (1 cell): too tight\n",
        "old 3/3 1.000 - - 0 0 0\n",
        "new 2/3 2.000 ",
        " 3 6 1\n",
        "n = 2 shaders",
        "Excluded for not running in every configuration, 1 shader: suite/hard\n",
    ] {
        assert!(text.contains(expected), "no `{expected}` in:\n{text}");
    }
}

#[test]
fn a_wrong_answer_is_never_compared_even_with_cycles() {
    let (old, new) = (configuration("old", 128), configuration("new", 128));
    let mut rows = [("a", &old), ("a", &new), ("b", &old), ("b", &new)].map(|(name, with)| ok(name, with, 100.0, 0.0));
    rows[3].metrics.set(Metric::Cycles, 1.0);
    rows[3].status = Status::Mismatch;
    assert_ratio(&Comparison::new(&rows, &study(None)).unwrap(), &new, 1.0);
    assert!(text(&rows).contains("Wrong:\nmismatch: suite/b (1 cell, first with new)"));
}

#[test]
fn a_configuration_that_never_works_leaves_the_others_comparable() {
    let tiny = configuration("x", 2);
    let mut rows = vec![failed("a", &tiny, Status::NoAllocation, "no room")];
    rows.extend([ok("a", &configuration("x", 128), 100.0, 0.0), ok("a", &configuration("x", 64), 150.0, 1.0)]);
    let comparison = Comparison::new(&rows, &study(None)).unwrap();
    assert_eq!(comparison.cycles_ratio(&tiny), None);
    assert_ratio(&comparison, &configuration("x", 64), 1.5);
    assert!(text(&rows).contains("2 GRFs 0/1 - - - - - -\n") && text(&rows).contains("Not compared: 1 configuration"));
}

#[test]
fn widths_compare_per_invocation_and_without_shaders_that_have_only_one() {
    let rows_of = |allocator, cycles| {
        let [narrow, wide, auto] =
            [Width::X8, Width::X16, Width::Auto].map(|simd| Configuration { simd, ..configuration(allocator, 128) });
        let mut rows = [ok("v", &narrow, cycles, 0.0), ok("a", &wide, 100.0, 0.0), ok("a", &auto, 100.0, 0.0)];
        rows[0].stage = Some(Stage::Vertex);
        rows[2].metrics.set(Metric::Invocations, 256.0);
        rows
    };
    let rows = [rows_of("x", 70.0), rows_of("y", 280.0)].concat();
    let widths = Comparison::new(&rows[..3], &study(None)).unwrap();
    assert_eq!(widths.n(), 1);
    assert_ratio(&widths, &rows[2].key.configuration, 0.25);
    assert!(text(&rows[..3]).contains("Excluded for having only SIMD8, 1 shader: suite/v\n"));

    // Where allocators are compared at each width, the vertex shader counts within a width.
    let allocators = Comparison::new(&rows, &study(None)).unwrap();
    assert_ratio(&allocators, &rows[4].key.configuration, 2.0);
    assert_ratio(&allocators, &rows[5].key.configuration, 0.25);
}

#[test]
fn copies_of_a_shader_count_once() {
    let (old, new) = (configuration("old", 128), configuration("new", 128));
    let shader = |suite, name, hash: u64, workload: u64, cycles| {
        [(&old, 100.0), (&new, cycles)].map(|(with, cycles)| {
            let mut row = in_suite(suite, ok(name, with, cycles, 0.0));
            (row.shader_hash, row.workload_hash) = (format!("{hash:016x}").into(), format!("{workload:016x}").into());
            row
        })
    };
    let mut rows =
        [shader("s", "a", 1, 1, 400.0), shader("s", "b", 2, 2, 100.0), shader("t", "a", 1, 1, 400.0)].concat();
    assert_ratio(&Comparison::new(&rows, &study(None)).unwrap(), &new, 2.0);
    assert!(text(&rows).contains("Excluded for being a copy of another, 1 shader: t/a\n"));
    // A copy with its own inputs is a repeat.
    rows.extend(shader("t", "c", 1, 3, 25.0));
    let comparison = Comparison::new(&rows, &study(None)).unwrap();
    assert_eq!(comparison.n(), 2);
    assert_ratio(&comparison, &new, 1.0);
}

#[test]
fn each_allocator_is_also_compared_at_its_own_budget() {
    let cells = [("old", 128, 100.0), ("new", 128, 90.0), ("old", 64, 200.0), ("new", 64, 300.0)];
    let rows = cells.map(|(allocator, grf, cycles)| ok("a", &configuration(allocator, grf), cycles, 0.0));
    assert!(text(&rows).contains("new 64 1/1 3.000 1.500 - - 0 0 0\n"));
    assert_ratio(&Comparison::new(&rows, &study(Some("new, grf=64"))).unwrap(), &configuration("new", 128), 0.3);
    let message = Comparison::new(&rows, &study(Some("nwe"))).err().unwrap().to_string();
    assert!(message.contains("`nwe`; choose from allocator=old, allocator=new,"), "{message}");
}

#[test]
fn a_cause_is_given_once() {
    let rows = [128, 64, 40].map(|grf| failed("a", &configuration("x", grf), Status::InvalidInput, "bad magic"));
    assert_eq!(text(&rows).matches("bad magic").count(), 1);
    assert!(text(&rows).contains("0 ok, 3 invalid-input"));
}

#[test]
fn the_table_against_mesa_says_why_it_leaves_shaders_out() {
    let (ours, mesa) = (configuration("x", 128), Configuration::mesa("gen9", Width::Auto, 128));
    let mut rows = vec![ok("undumped", &ours, 100.0, 0.0)];
    for (shader, in_bounds) in [("a", 1.0), ("wild", 0.5)] {
        for (with, status) in [(&ours, Status::Ok), (&mesa, Status::External)] {
            let mut row = ok(shader, with, 100.0, 0.0);
            row.status = status;
            row.metrics.set(Metric::InBounds, in_bounds);
            rows.push(row);
        }
    }
    let text = text(&rows);
    assert!(text.contains("leaves out 1 compute shader for not running in every configuration."), "{text}");
    assert!(text.contains("leaves out 1 compute shader for running out of bounds"), "{text}");
}
