//! Cells that kill the process. The allocator is a child of genlab, and does that with a signal.

use std::fs;

use genlab_reports::Status;

use crate::{Desk, GENLAB, Reply, scale};

const RUN: &str = "run s --scheduler none --grf 128 --shard 0/1 --allocator ssa,external:command=sh~mine.sh";
const REFUSE: &str = r#"echo '{"format_version": 1, "refusal": "no"}'"#;

fn desk(script: &str) -> Desk {
    let desk = Desk::new();
    desk.write("s/a.wgsl", scale(64, 3));
    desk.write("mine.sh", format!("{script}\n{REFUSE}"));
    desk
}

#[track_caller]
fn dies(desk: &Desk, line: &str) {
    let words = line.split(' ').map(|word| word.replace('~', " "));
    assert_eq!(desk.command(GENLAB).args(words).output().unwrap().status.code(), None);
}

#[test]
fn killers_cost_only_themselves_on_the_next_try() {
    // The cells of seed 0 are innocent, and slow enough to be under way when others kill.
    let desk = desk(
        r#"case $(cat) in *'"seed":1'*) kill -s KILL $PPID;; *'"seed":2'*) kill -s ABRT $PPID; sleep 60;; *) sleep 0.2;; esac"#,
    );
    let line = format!("{RUN} --seed 0,1,2 --jobs 6 --overwrite");
    dies(&desk, &line);
    desk.genlab(&line).exits(1).says("s/a.wgsl kills the process");
    let (rows, results) = (desk.rows("results"), desk.read("results/results.csv"));
    for row in &rows {
        let (status, words) = match (&*row.key.configuration.allocator, row.key.seed) {
            ("ssa", _) => (Status::Ok, ""),
            (_, 0) => (Status::NoAllocation, "refused"),
            (_, 1) => (Status::Crash, "s/a.wgsl: it killed the process, even when run alone: signal: 9"),
            _ => (Status::Crash, "signal: 6"),
        };
        assert!(row.status == status && row.detail.contains(words), "{}: {}", row.status, row.detail);
    }
    assert_eq!(rows.len(), 6);
    desk.genlab(&line.replace("6 --overwrite", "1")).exits(1);
    assert_eq!(desk.read("results/results.csv"), results);
}

#[test]
fn a_cell_that_was_killed_from_outside_is_not_blamed() {
    let desk = desk("if rm first 2> /dev/null || rm second 2> /dev/null; then kill -s KILL $PPID; fi");
    desk.genlab(&format!("{RUN} --out whole")).exits(0);
    ["first", "second"].iter().for_each(|name| desk.write(name, ""));
    dies(&desk, RUN);
    desk.genlab(RUN).exits(0);
    assert_eq!(desk.read("results/results.csv"), desk.read("whole/results.csv"));
    assert!(!desk.path("results/.genlab/suspects.json").exists());
}

#[test]
fn a_signal_to_the_supervisor_ends_its_worker() {
    let desk = desk("if [ -e signal ]; then kill -s $(cat signal) $(cat pid); sleep 60; fi");
    let script = format!("echo $$ > pid; exec \"$0\" {}", RUN.replace('~', "\\ "));
    // It ends only when the worker has closed its streams too.
    let run = |signal: &str| {
        desk.write("signal", signal);
        desk.command("sh").args(["-c", &script, GENLAB]).output().unwrap()
    };
    assert_eq!([run("KILL"), run("KILL")].map(|output| output.status.code()), [None; 2]);
    Reply::from(run("INT")).exits(130).says("Interrupted");
    fs::remove_file(desk.path("signal")).unwrap();
    desk.genlab(RUN).exits(0);
    assert_eq!(desk.statuses("results"), [Status::Ok, Status::NoAllocation]);
}
