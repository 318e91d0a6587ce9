//! Runs that a signal or a full disk cuts short.

use std::fs;
use std::process::{Output, Stdio};
use std::time::Duration;

use crate::{Desk, GENLAB, Reply, crowded};

const CELLS: usize = 40;

/// A desk with a whole run in `whole`, and the arguments for it.
fn desk() -> (Desk, String) {
    let desk = Desk::new();
    desk.write("a.wgsl", crowded());
    let budgets: Vec<String> = (30..30 + CELLS).map(|budget| budget.to_string()).collect();
    // The one shard of one is a whole run that spends no time on plots.
    let line = format!("run a.wgsl --allocator ssa --scheduler none --grf {} --jobs 1 --shard 0/1", budgets.join(","));
    desk.genlab(&format!("{line} --out whole")).exits(0);
    (desk, line)
}

fn stored_rows(desk: &Desk, folder: &str) -> usize {
    let journal = fs::read(desk.path(folder).join(".genlab/journal.jsonl")).unwrap_or_default();
    journal.iter().filter(|&&byte| byte == b'\n').count().saturating_sub(1)
}

/// Sends the signal as soon as a row is stored.
fn signalled(desk: &Desk, line: &str, signal: &str) -> Output {
    let mut command = desk.command(GENLAB);
    let mut run = command.args(line.split(' ')).args(["--out", signal]).stderr(Stdio::piped()).spawn().unwrap();
    while stored_rows(desk, signal) == 0 && run.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    assert!(desk.command("sh").args(["-c", &format!("kill -s {signal} {}", run.id())]).status().unwrap().success());
    run.wait_with_output().unwrap()
}

#[track_caller]
fn assert_resumes(desk: &Desk, line: &str, folder: &str) {
    let stored = stored_rows(desk, folder);
    assert!(stored > 0 && !desk.path(folder).join("results.csv").exists(), "it stopped after {stored} rows");
    desk.genlab(&format!("merge {folder} --out merged")).exits(2).says("has not finished");
    desk.genlab(&format!("{line} --out {folder}")).exits(0).says(&format!("Resumed: {stored} of {CELLS} "));
    assert_eq!(desk.read(&format!("{folder}/results.csv")), desk.read("whole/results.csv"));
}

#[test]
fn nothing_finished_is_lost_to_a_kill_ctrl_c_or_a_full_disk() {
    let (desk, line) = desk();
    assert_eq!(signalled(&desk, &line, "KILL").status.code(), None);
    assert_resumes(&desk, &line, "KILL");

    let reply = Reply::from(signalled(&desk, &line, "INT")).exits(130);
    assert_eq!(reply.stderr, "Interrupted. The finished cells are kept in INT: to resume, run the same command.\n");
    assert_resumes(&desk, &line, "INT");

    // No file may pass 10 KB, which the journal does in the middle of a row.
    let script = format!("trap '' XFSZ; ulimit -f 20; exec \"$0\" {line} --out full");
    let reply =
        Reply::from(desk.command("sh").args(["-c", &script, GENLAB]).env("POSIXLY_CORRECT", "1").output().unwrap());
    reply.exits(2).says("cannot store a row").says("the same command resumes");
    assert_resumes(&desk, &line, "full");
}

#[test]
fn an_overwrite_that_is_cut_short_keeps_the_old_run_and_resumes() {
    let (desk, line) = desk();
    desk.genlab("run a.wgsl --allocator ssa --scheduler none --grf 99 --shard 0/1 --out full").exits(0);
    let old = desk.rows("full");
    let script = format!("trap '' XFSZ; ulimit -f 20; exec \"$0\" {line} --out full --overwrite");
    Reply::from(desk.command("sh").args(["-c", &script, GENLAB]).env("POSIXLY_CORRECT", "1").output().unwrap())
        .exits(2);
    assert_eq!(desk.rows("full"), old);
    desk.genlab(&format!("{line} --out full")).exits(0).says("Resumed");
    assert_eq!([desk.rows("full"), desk.rows("full/previous")], [desk.rows("whole"), old]);
}
