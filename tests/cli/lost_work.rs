//! No command loses a file of the user's, or earlier results, and one that fails changes nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{Desk, ONE, scale};

/// Every file in a folder but genlab's own records.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|it| !it.ends_with(".genlab"));
    let contents =
        |path: PathBuf| if path.is_dir() { snapshot(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() };
    paths.flat_map(contents).collect()
}

/// A desk with a finished run in `results`, and its command.
fn finished() -> (Desk, String) {
    let (desk, command) = (Desk::new(), format!("run s {ONE} --allocator ssa"));
    desk.write("s/a.wgsl", scale(64, 3));
    desk.genlab(&command).exits(0);
    (desk, command)
}

/// Runs genlab where no file may pass 1 KB.
#[cfg(unix)]
fn on_full_disk(desk: &Desk, line: &str) -> crate::Reply {
    let script = format!("trap '' XFSZ; ulimit -f 2; exec \"$0\" {line}");
    desk.command("sh").args(["-c", &script, crate::GENLAB]).env("POSIXLY_CORRECT", "1").output().unwrap().into()
}

#[test]
fn a_command_that_fails_leaves_the_folder_as_it_was() {
    let (desk, command) = finished();
    desk.write("broken.wgsl", "fn (");
    desk.genlab(&format!("{command} --shard 0/1 --out part")).exits(0);
    let before = snapshot(&desk.path("results"));
    for (line, words) in [
        (format!("{command} --entry nope"), "no shader has an entry point `nope`"),
        (format!("{command} --stage vertex --shard 0/2"), "no shader is of the stages"),
        (format!("{command} --spec factor=0.5"), "cannot be 0.5"),
        (format!("run broken.wgsl {ONE}"), "the results in results stay as they were"),
        (format!("slurm s {ONE} --shards 2 --entry nope"), "`nope`"),
        ("tune s --trials 2 --grf 2".to_owned(), "no training cell is ok"),
        ("merge part --baseline nope".to_owned(), "no configuration matches"),
    ] {
        desk.genlab(&format!("{line} --out results --overwrite")).exits(2).says(words);
        assert!(snapshot(&desk.path("results")) == before, "{line}");
    }
    #[cfg(unix)]
    for line in [
        &format!("{command} --grf 64 --overwrite"),
        "report results --baseline ssa",
        "merge part --out results --overwrite",
    ] {
        on_full_disk(&desk, line).exits(2).says("cannot write");
        assert!(snapshot(&desk.path("results")) == before, "{line}");
    }
}

#[test]
fn a_report_replaces_only_its_own_unchanged_files() {
    let (desk, command) = finished();
    let log = desk.read("results/shader-db/ssa.txt");
    let edited = desk.read("results/tables/macros.tex") + "% mine\n";
    let own = [
        ("report.tex", "mine"),
        ("report.pdf", "mine"),
        ("report.log", "mine"),
        ("summary.txt", "mine"),
        ("tables/macros.tex", &edited),
        ("shader-db/before.txt", &log),
    ];
    own.iter().for_each(|(name, text)| desk.write(&format!("results/{name}"), text));
    desk.genlab("report results --baseline ssa").exits(0).says("summary.genlab.txt");
    assert!(desk.read("results/summary.genlab.txt").contains("Baseline: ssa"));
    desk.genlab(&format!("{command} --grf 64 --overwrite")).exits(0);
    own.iter().for_each(|(name, text)| assert_eq!(desk.read(&format!("results/{name}")), *text));
    assert!(!desk.path("results/shader-db/ssa.txt").exists() && !desk.path("results/previous").exists());

    fs::remove_file(desk.path("results/summary.txt")).unwrap();
    desk.genlab("report results").exits(0);
    assert!(desk.read("results/summary.txt").contains("4 ok") && !desk.path("results/summary.genlab.txt").exists());
}

#[test]
fn a_folder_with_no_record_of_its_files_is_reported_on_without_loss() {
    let (desk, _) = finished();
    fs::remove_dir_all(desk.path("results/.genlab")).unwrap();
    let summary = desk.read("results/summary.txt");
    desk.write("results/report.tex", "mine");
    let reply = desk.genlab("report results --baseline ssa").exits(0);
    assert_eq!(reply.stderr.matches("is yours").count(), 1, "{}", reply.stderr);
    assert!(desk.read("results/summary.txt").contains("Baseline: ssa"));
    assert_eq!(
        [desk.read("results/previous-report/summary.txt"), desk.read("results/report.tex")],
        [summary, "mine".into()]
    );
}

#[test]
fn every_earlier_version_of_the_results_is_kept() {
    let desk = Desk::new();
    let command = format!("run s {ONE} --shard 0/1");
    let versions = [3, 5, 7, 9].map(|factor| {
        desk.write("s/a.wgsl", scale(64, factor));
        desk.genlab(&command).exits(0);
        desk.rows("results")
    });
    assert_eq!(["previous/1", "previous/2", "previous", ""].map(|it| desk.rows(&format!("results/{it}"))), versions);

    let annotated = desk.read("results/results.csv").replace('\n', ",note\n");
    desk.write("results/results.csv", &annotated);
    desk.genlab(&format!("{command} --overwrite")).exits(0).says("kept in results/previous");
    assert_eq!(desk.read("results/previous/results.csv"), annotated);
}

#[test]
fn other_commands_keep_what_they_did_not_write() {
    let desk = Desk::new();
    desk.write("a.wgsl", scale(1, 3));
    let exec = "exec a.wgsl --buffer 0.0=out/0.1.bin --buffer 0.1=zero:4 --out out";
    desk.write("out/0.1.bin", [2, 0, 0, 0]);
    desk.genlab(exec).exits(0).says("kept in");
    assert_eq!(desk.genlab(exec).exits(0).stderr, "");
    assert_eq!([desk.read("out/previous/0.1.bin"), desk.read("out/0.1.bin")], ["\x02\0\0\0", "\x12\0\0\0"]);

    desk.write("jobs/slurm/submit.sh", "mine");
    desk.genlab(&format!("slurm a.wgsl {ONE} --shards 2 --out jobs")).exits(0).says("kept in");
    assert_eq!(desk.read("jobs/slurm/previous/submit.sh"), "mine");

    desk.genlab("explain a.wgsl").exits(0);
    desk.genlab("explain a.wgsl").exits(0);
    desk.write("explain.html", "mine");
    desk.genlab("explain a.wgsl").exits(2).says("is kept");
    assert_eq!(desk.read("explain.html"), "mine");
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_no_part_of_a_file() {
    let desk = Desk::new();
    desk.write("a.wgsl", scale(64, 3));
    for line in ["workload a.wgsl --no-cache --out new/here", "corpus generate --count 2 --out new/here"] {
        on_full_disk(&desk, line).exits(2).says("cannot write");
        assert!(!desk.path("new").exists(), "{line}");
        desk.genlab(line).exits(0);
        desk.genlab(line).exits(0);
        fs::remove_dir_all(desk.path("new")).unwrap();
    }
    for command in ["compile a.wgsl --emit problem", "explain a.wgsl --no-cache"] {
        desk.write("out/file", "earlier");
        on_full_disk(&desk, &format!("{command} -o out/file")).exits(2).says("cannot write");
        assert_eq!(snapshot(&desk.path("out")).into_values().collect::<Vec<_>>(), [b"earlier"]);
    }
    desk.genlab("compile a.wgsl -o /dev/stdout").exits(0).says("send");
}
