//! `--allocator external`: a right program is measured like any allocator, and a faulty one costs its own cell.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::{Duration, Instant};

use genlab_reports::{Metric, Status};
use genlab_test_support::tool_available;
use serde_json::{Value, json};

use crate::{Desk, crowded};

const RUN: &str = "run s --scheduler none --grf 128 --out out";
const EXAMPLE: &str = include_str!("../../examples/allocator.py");

/// A desk with one shader, its problem, and a right answer in `right.json`.
fn desk() -> Option<(Desk, Value, Value)> {
    let desk = tool_available("python3").then(Desk::new)?;
    desk.write("s/a.wgsl", crowded());
    desk.write("allocator.py", EXAMPLE);
    desk.genlab("compile s/a.wgsl --scheduler none --grf 128 --emit problem -o problem.json").exits(0);
    let problem = fs::File::open(desk.path("problem.json")).unwrap();
    desk.write(
        "right.json",
        Command::new("python3").arg(desk.path("allocator.py")).stdin(problem).output().unwrap().stdout,
    );
    let [problem, right] = ["problem.json", "right.json"].map(|name| serde_json::from_str(&desk.read(name)).unwrap());
    Some((desk, problem, right))
}

fn executable(desk: &Desk, name: &str, text: &str) {
    desk.write(name, text);
    fs::set_permissions(desk.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

/// Runs each shell script as an allocator, beside a built-in one, and compares its status and detail.
#[track_caller]
fn expect(desk: &Desk, parameters: &str, cases: &[(impl AsRef<str>, Status, impl AsRef<str>)]) {
    let mut line = format!("{RUN} --overwrite --allocator ssa");
    for (index, (script, ..)) in cases.iter().enumerate() {
        desk.write(&format!("{index}.sh"), script.as_ref());
        line += &format!(",external:command=sh~{index}.sh{parameters}");
    }
    let reply = desk.genlab(&line);
    let rows = desk.rows("out");
    assert_eq!((rows.len(), rows[0].status), (cases.len() + 1, Status::Ok), "{}", reply.stderr);
    for (row, (script, status, words)) in rows[1..].iter().zip(cases) {
        let (script, detail) = (script.as_ref(), &row.detail);
        assert!(row.status == *status && detail.contains(words.as_ref()), "{script}: {}: {detail}", row.status);
        assert!(detail.len() < 1500 && !detail.contains("panic") && !detail.contains(char::is_control), "{detail}");
    }
}

#[test]
fn the_python_example_passes_on_a_slice_of_the_corpus() {
    let Some((desk, ..)) = desk() else { return };
    let shaders = "builtin:cases/phi_swap_lost_copy.comp builtin:kernels/histogram.wgsl builtin:kernels/nbody.wgsl";
    let shaders = if cfg!(feature = "glsl") { shaders } else { shaders.split_once(' ').unwrap().1 };
    let allocator = "--allocator external:command=python3~allocator.py";
    desk.genlab(&format!("run s {shaders} {allocator} --scheduler pressure --grf 32 --strict --out out")).exits(0);
    assert!(desk.rows("out").len() >= 3);
}

#[test]
fn a_malformed_or_huge_answer_costs_its_own_cell() {
    let Some((desk, _, right)) = desk() else { return };
    let with = |key: &str, value: Value| {
        let mut answer = right.clone();
        answer[key] = value;
        answer.to_string()
    };
    let edit = |before: u64, kind: &str, src: u64, dst: u64| {
        with("edits", json!([{ "before": before, "kind": kind, "src": src, "dst": dst }]))
    };
    let solver = |cost: &str| with("solver", json!({ "status": "optimal", "cost": "?" })).replace("\"?\"", cost);
    let (wrong, most) = (Status::CheckerFail, u64::from(u32::MAX));
    let answers = [
        (right.to_string(), Status::Ok, ""),
        (String::new(), wrong, "wrote no answer"),
        (format!("debugging\n{right}"), wrong, "expected value at line 1 column 1"),
        (right.to_string()[..99].to_owned(), wrong, "EOF while parsing"),
        (format!("{right}{right}"), wrong, "trailing characters"),
        ("{}".to_owned(), wrong, "missing field `format_version`"),
        (with("format_version", json!(2)), wrong, "has format_version 2, but this genlab reads version 1"),
        (with("edit", json!([])), wrong, "unknown field `edit`"),
        (with(&"é".repeat(50_000), json!(1)), wrong, "expected one of `format_version`"),
        (with("operands", json!(null)), wrong, "either `operands` or `refusal`"),
        (with("operands", json!([[]])), wrong, "places the operands of 1 instructions"),
        (with("operands", json!([[-1]])), wrong, "integer `-1`"),
        (with("operands", json!("?")).replace("\"?\"", &"[".repeat(200_000)), wrong, "no allocation"),
        (solver("NaN"), wrong, "expected value"),
        (solver("1e999"), wrong, "number out of range"),
        (edit(most - 1, "move", 20, 21), wrong, "stands before no instruction"),
        (edit(most, "move", 20, 21), wrong, "too large"),
        (edit(5, "move", 20, 256), wrong, "in edits[0], there is no slot 256"),
        (edit(5, "swap", 20, 255), wrong, "outside the budget"),
        (edit(5, "remat", most - 1, 20), wrong, "cannot be rematerialised"),
        (edit(5, "spill", 20, most - 1), Status::Limit, "uses spill slot 4294967294"),
        (edit(5, "fill", u64::MAX, 20), wrong, "expected u32"),
        (
            json!({ "format_version": 1, "refusal": "it\u{1b}[2J needs a spill" }).to_string(),
            Status::NoAllocation,
            "needs a spill",
        ),
    ];
    let cases = answers.iter().enumerate().map(|(index, (answer, status, words))| {
        desk.write(&format!("{index}.json"), answer);
        (format!("cat {index}.json"), *status, words)
    });
    expect(&desk, "", &cases.collect::<Vec<_>>());
}

#[test]
fn a_wrong_answer_names_the_instruction_the_value_and_the_write() {
    let Some((desk, problem, right)) = desk() else { return };
    // A stray spill lands on what a fill is about to read.
    let mut wrong = right.clone();
    let edits = wrong["edits"].as_array_mut().unwrap();
    let feeds_an_op = |edit: &&Value| problem["insts"][edit["before"].as_u64().unwrap() as usize]["kind"] == "op";
    let fill = edits.iter().filter(feeds_an_op).find(|edit| edit["kind"] == "fill").unwrap().clone();
    let (before, slot, home) = (&fill["before"], &fill["dst"], &fill["src"]);
    edits.insert(0, json!({ "before": before, "kind": "spill", "src": slot, "dst": home }));
    desk.write("wrong.json", wrong.to_string());

    let script = "echo 'my own note' >&2; cat wrong.json";
    let blame = format!("but `spill s{slot} to m{home}` before i{before} overwrote it; `fill ");
    expect(&desk, "", &[(script, Status::CheckerFail, blame)]);
    let detail = desk.rows("out")[1].detail.to_string();
    assert!(detail.ends_with("its standard error ends: my own note"), "{detail}");
    let words: Vec<&str> = detail.split_once("wrong allocation: i").unwrap().1.split(' ').collect();
    let (inst, value): (usize, u64) = (words[0].parse().unwrap(), words[2][1..].parse().unwrap());
    let uses = problem["insts"][inst]["uses"].as_array().unwrap();
    assert!(words[1] == "expects" && uses.iter().any(|used| used["values"] == json!([value])), "{detail}");
}

#[test]
fn a_crash_a_flood_or_a_hang_costs_its_own_cell_and_leaves_no_process() {
    let Some((desk, ..)) = desk() else { return };
    let started = Instant::now();
    let cases = [
        ("cat right.json; seq 9999 >&2; exit 3", Status::Crash, "9998 9999"),
        ("printf 'bad \\377 byte' >&2; kill -KILL $$", Status::Crash, "signal: 9"),
        ("yes", Status::Limit, "passed output-limit=1"),
        ("yes >&2", Status::Limit, "passed output-limit=1"),
        ("(sleep 1; touch survivor) & sleep 300 & cat right.json", Status::Ok, ""),
    ];
    expect(&desk, ":output-limit=1", &cases);
    let hangs = "(sleep 1; touch survivor) & sleep 300";
    expect(&desk, ":time-limit=0.2", &[(hangs, Status::Limit, "passed time-limit=0.2")]);
    std::thread::sleep(Duration::from_millis(1200));
    assert!(!desk.path("survivor").exists() && started.elapsed() < Duration::from_secs(250));
}

#[test]
fn no_process_outlives_a_genlab_that_is_terminated() {
    let desk = Desk::new();
    desk.write("s/a.wgsl", crowded());
    desk.write("slow.sh", "(sleep 1; touch survivor) & kill -s TERM $PPID; sleep 2");
    let arguments = ["compile", "s/a.wgsl", "--allocator", "external:command=sh slow.sh"];
    assert_eq!(desk.command(crate::GENLAB).args(arguments).output().unwrap().status.code(), None);
    std::thread::sleep(Duration::from_millis(1200));
    assert!(!desk.path("survivor").exists());
}

#[test]
fn arguments_and_the_seed_arrive_untouched_by_any_shell() {
    let Some((desk, ..)) = desk() else { return };
    executable(&desk, "my dir/a,b:c.sh", "#!/bin/sh\ncat > got.json; printf '%s|' \"$@\" > got.txt; cat right.json");
    let command = "'my~dir/a%2Cb:c.sh'~$HOME~*~;~'x~y'~k:'v'=1";
    desk.genlab(&format!("{RUN} --seed 41 --strict --allocator external:command={command}:time-limit=99")).exits(0);
    assert_eq!(desk.read("got.txt"), "$HOME|*|;|x y|k:v=1|");
    assert!(desk.read("got.json").starts_with("{\"format_version\":1,\"seed\":41,"));
    let name = format!("external:command={}:time-limit=99", command.replace('~', " "));
    assert_eq!(*desk.rows("out")[0].key.configuration.allocator, name);
}

#[test]
fn a_program_that_cannot_start_stops_the_run_at_once() {
    let desk = Desk::new();
    desk.write("s/a.wgsl", crowded());
    desk.write("plain.py", "#!/bin/sh\n");
    executable(&desk, "bare", "echo\n");
    executable(&desk, "crlf", "#!/bin/sh\r\n");
    executable(&desk, "orphan", "#!/usr/bin/env no-such-language\n");
    for (command, words) in [
        ("", "name the program"),
        ("no-such-program", "no program `no-such-program` on the PATH"),
        ("bare", "write ./bare"),
        ("./my~dir/a", "needs quotes"),
        ("./plain.py", "not executable"),
        ("./bare", "are not #!"),
        ("./crlf", "carriage return"),
        ("./orphan", "no program `no-such-language`"),
        ("sh~missing.sh", "cannot read missing.sh"),
        ("cat~'1,2'", "%2C"),
        ("cat~1,2", "%2C"),
        ("cat:time-limt=1", "did you mean `time-limit`"),
    ] {
        let reply = desk.genlab(&format!("{RUN} --allocator ssa,external:command={command}")).exits(2).says(words);
        assert!(reply.stderr.lines().count() == 1 && !desk.path("out").exists(), "{}", reply.stderr);
    }
}

#[test]
fn a_changed_module_is_never_answered_from_old_rows() {
    let Some((desk, ..)) = desk() else { return };
    desk.write("main.sh", ". ./elsewhere/module.sh");
    let line = "run s --scheduler none --grf 128 --shard 0/1 --allocator ssa,external:command=sh~main.sh";
    desk.write("elsewhere/module.sh", "cat right.json");
    desk.genlab(line).exits(0);
    desk.write("elsewhere/module.sh", "echo {}");
    desk.genlab(line).exits(1).says("Resumed: 1 of 2");
    assert_eq!(desk.statuses("results"), [Status::Ok, Status::CheckerFail]);
    desk.genlab(&format!("{line} --resume-external")).exits(1).says("Resumed: 2 of 2");
}

#[test]
fn a_changed_program_or_file_is_never_answered_from_old_rows() {
    let Some((desk, _, right)) = desk() else { return };
    let script = "#!/bin/sh\necho >> calls; cat \"${1#*=}\"\n";
    executable(&desk, "program", script);
    let calls_after_run = |status: i32| {
        desk.genlab(&format!("{RUN} --resume-external --allocator external:command=./program~--answer=right.json"))
            .exits(status);
        desk.read("calls").len()
    };
    assert_eq!([calls_after_run(0), calls_after_run(0)], [1, 1]);
    desk.write("right.json", "{}");
    assert_eq!(calls_after_run(1), 2);
    desk.write("right.json", right.to_string());
    assert_eq!(calls_after_run(0), 3);
    executable(&desk, "program", &format!("{script}exit 1"));
    assert_eq!(calls_after_run(1), 4);
    expect(&desk, "", &[("echo '#' >> 0.sh; cat right.json\n", Status::Crash, "0.sh was changed during the run")]);
}

#[test]
fn a_program_is_charged_for_its_cpu_time_and_not_for_waiting() {
    let Some((desk, ..)) = desk() else { return };
    desk.write("busy.py", "import time\nwhile time.process_time() < 0.2: pass");
    let scripts = ["python3 busy.py; cat right.json", "sleep 0.4; cat right.json"];
    expect(&desk, "", &scripts.map(|script| (script, Status::Ok, "")));
    let mut rows = desk.rows("out");
    genlab_reports::read_timings(&mut rows, &desk.path("out")).unwrap();
    for metric in [Metric::AllocateMs, Metric::CompileMs] {
        let [busy, asleep] = [1, 2].map(|row| rows[row].metrics.get(metric).unwrap());
        assert!(busy >= 200.0 && asleep < 200.0, "{busy} {asleep}");
    }
}

/// A desk with the example of a scheduler, which notes each of its starts, and its specification.
fn scheduler_desk() -> Option<(Desk, &'static str)> {
    let desk = tool_available("python3").then(Desk::new)?;
    desk.write("s/a.wgsl", crowded());
    desk.write("my/scheduler.py", include_str!("../../examples/scheduler.py"));
    desk.write("my/scheduler.json", include_str!("../../examples/scheduler.json"));
    desk.write("my/start.sh", "echo >> starts; tee -a asked | python3 -S my/scheduler.py");
    Some((desk, "external:command=sh~my/start.sh:parameters=my/scheduler.json"))
}

#[test]
fn a_scheduler_that_stays_alive_gives_the_same_code_from_one_process() {
    let Some((desk, spec)) = scheduler_desk() else { return };
    let compile = |flags: String| desk.genlab(&format!("compile s/a.wgsl --grf 48 {flags}")).exits(0).stdout;
    let alive = compile(format!("--scheduler {spec}:keep-alive=true:thrift=2.5"));
    assert!(desk.read("starts").len() == 1 && desk.read("asked").matches("{\"thrift\":2.5}}\n").count() > 1);
    assert_eq!(alive, compile(format!("--scheduler {spec}:thrift=2.5")));
    assert!(desk.read("starts").len() > 2);
    assert_ne!(compile(format!("--post-scheduler {spec}:keep-alive=true")), compile(String::new()));
    crate::exchange::assert_valid("block", &desk.read("asked").lines().take(1).map(str::to_owned).collect::<Vec<_>>());
    crate::exchange::assert_valid("parameters", &[desk.read("my/scheduler.json")]);
    crate::exchange::assert_valid("order", &[json!({ "format_version": 1, "order": [1, 0] }).to_string()]);
}

#[test]
fn declared_parameters_are_checked_and_tuned() {
    let Some((desk, spec)) = scheduler_desk() else { return };
    let tune = "tune s --allocator ssa --grf 40 --waves 1 --trials 3 --noise-seeds 0 --no-control --jobs 1 --out tuned";
    desk.genlab(&format!("{tune} --parameter thrift --scheduler {spec}:keep-alive=true")).exits(0);
    assert!(desk.read("tuned/trials.csv").contains("scheduler.thrift") && desk.read("starts").len() == 1);
    desk.genlab("run --experiment tuned/best.toml --dry-run").exits(2).says("--allow-external");
    desk.genlab("run --experiment tuned/best.toml --dry-run --allow-external").exits(0);
    desk.write(
        "my/e.toml",
        "format_version = 1\nmatrix.post_scheduler = 'external:command=cat:parameters=scheduler.json'",
    );
    desk.genlab("run s --experiment my/e.toml --dry-run").exits(2).says("--allow-external");
    desk.genlab("run s --experiment my/e.toml --dry-run --allow-external").exits(0);

    let refused = |more: &str, words: &str| {
        desk.genlab(&format!("compile s/a.wgsl --scheduler {spec}{more}")).exits(2).says(words)
    };
    refused(":thrift=21", "a number from 0 to 20");
    refused(":thrif=1", "did you mean `thrift`");
    for (declaration, words) in [
        (json!({ "name": "a b", "type": "switch", "default": true }), "cannot name a parameter"),
        (json!({ "name": "a", "type": "real", "default": 3, "low": 0, "high": 1 }), "its default is `3`"),
        (json!({ "name": "a", "type": "real", "default": 3 }), "missing field `low`"),
        (json!({ "name": "command", "type": "switch", "default": true }), "two parameters named"),
    ] {
        desk.write("my/scheduler.json", json!({ "format_version": 1, "parameters": [declaration] }).to_string());
        refused("", words);
    }
}

#[test]
fn a_faulty_scheduler_costs_its_own_cell_and_is_asked_again() {
    let desk = Desk::new();
    desk.write("s/a.wgsl", crowded());
    let cases = [
        ("read -r _; echo '{\"format_version\": 1, \"order\": [0]}'", Status::CheckerFail, "the order has 1 nodes"),
        ("read -r _; echo '{\"format_version\": 1, \"order\": [4294967295]}'", Status::CheckerFail, "too large"),
        ("read -r _; echo why >&2; exit 3", Status::Crash, "ends: why"),
        ("yes | tr -d '\\n'", Status::Limit, "output-limit=1"),
        ("cat > /dev/null", Status::Limit, "must answer each line"),
    ];
    let specs = cases.iter().enumerate().map(|(index, (script, ..))| {
        desk.write(&format!("{index}.sh"), script);
        let seconds = if script.starts_with("cat") { 0.2 } else { 60.0 };
        format!(",external:command=sh~{index}.sh:keep-alive=true:output-limit=1:time-limit={seconds}")
    });
    let line = format!("run s --allocator ssa --grf 128 --shard 0/1 --scheduler none{}", specs.collect::<String>());
    desk.genlab(&line).exits(1);
    for (row, (script, status, words)) in desk.rows("results")[1..].iter().zip(cases) {
        assert!(row.status == status && row.detail.contains(words), "{script}: {}: {}", row.status, row.detail);
    }
    desk.genlab(&line).exits(1).says("Resumed: 1 of 6");
}

#[test]
fn an_allocator_that_stays_alive_answers_every_cell() {
    let Some((desk, ..)) = desk() else { return };
    desk.write("start.sh", "echo >> starts; exec python3 allocator.py");
    let allocator = "--allocator external:command=sh~start.sh:keep-alive=true";
    desk.genlab(&format!("run s {allocator} --scheduler none --grf 128,64,48 --jobs 1 --shard 0/1 --strict")).exits(0);
    assert_eq!((desk.rows("results").len(), desk.read("starts").len()), (3, 1));
}
