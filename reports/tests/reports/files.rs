//! Writing and reading the result files.

use std::fs;

use genlab_reports::{
    Metric, Row, SolverStatus, Status, Study, read_results, read_timings, reference, write_results, write_timings,
};

use crate::{configuration, failed, ok};

fn written(rows: &[Row]) -> String {
    let folder = tempfile::tempdir().unwrap();
    write_results(rows, folder.path()).unwrap();
    fs::read_to_string(folder.path().join("results.csv")).unwrap()
}

fn read(text: impl AsRef<[u8]>) -> Result<Vec<Row>, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("results.csv"), text).unwrap();
    read_results(folder.path()).map_err(|error| error.to_string())
}

fn sample() -> Vec<Row> {
    let mut first = ok("a.comp", &configuration("ilp", 64), 1000.0, 0.0);
    first.solver_status = Some(SolverStatus::NotNeeded);
    (first.key.seed, first.key.scheduler_seed) = (u64::MAX, Some(0));
    first.metrics.extend([(Metric::MeanPressure, 100.0 / 3.0), (Metric::SolverBound, -1e-9), (Metric::Coverage, 0.5)]);
    vec![first, failed("b.comp", &configuration("ilp", 64), Status::Unsupported, "why")]
}

#[test]
fn the_headers_are_the_promised_ones() {
    let key = "suite,shader,entry,device,simd_requested,grf_budget,allocator,scheduler,post_scheduler,\
        seed,workload_seed,scheduler_seed";
    let rest = "shader_hash,workload_hash,config_hash,variant_of,stage,workgroup_size,simd,status,detail,\
        instructions,syncs,code_bytes,sends,loops,copies,remats,bank_conflicts,static_cycles,estimated_cycles,\
        spills,fills,spill_bytes,fill_bytes,spill_cost,scratch_bytes,private_bytes,\
        max_pressure,mean_pressure,grf_used,grf_allotted,threads_per_eu,shared_bytes,\
        cycles,invocations,cycles_per_invocation,executed_instructions,executed_spills,executed_fills,\
        stall_dependence,stall_false_dependence,stall_pipe,stall_bank_conflict,stall_memory,stall_scratch,\
        stall_sampler,stall_barrier,coverage,activity,in_bounds,repeats,solver_status,solver_cost,solver_bound,repair_spills";
    assert_eq!(written(&[]), format!("{key},{rest}\n"));

    let folder = tempfile::tempdir().unwrap();
    write_timings(&[], folder.path()).unwrap();
    let times = "frontend_ms,select_ms,schedule_ms,allocate_ms,compile_ms,simulate_ms";
    assert_eq!(fs::read_to_string(folder.path().join("timings.csv")).unwrap(), format!("{key},{times}\n"));
}

#[test]
fn zero_is_written_and_what_does_not_apply_is_empty() {
    let text = written(&sample());
    let lines: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
    let field = |line: usize, name| lines[line][lines[0].iter().position(|&column| column == name).unwrap()];
    let fields = ["spills", "solver_cost", "mean_pressure", "solver_bound", "coverage", "cycles"];
    assert_eq!(fields.map(|name| field(1, name)), ["0", "", "33.333", "0", "0.5", "1000"]);
    assert_eq!(fields.map(|name| field(2, name)), [""; 6]);
}

#[test]
fn rows_read_back_unchanged() {
    assert_eq!(read(written(&sample())).unwrap(), sample());
    for mut row in sample() {
        row.metrics.set(Metric::CompileMs, 1.23456);
        assert_eq!(Row::from_fields(&row.to_fields()).unwrap(), row);
    }
}

#[test]
fn odd_names_stay_text() {
    let names = ["=1+1", "'=1", "''@x", "'plain", "-x", "+x", "\tx", "a,b", "say \"hi\"", "two\nlines", " é ", ""];
    let rows = names.map(|name| failed(name, &configuration(name, 128), Status::Crash, name));
    let text = written(&rows);
    assert_eq!(read(&text).unwrap(), rows);
    for record in csv::Reader::from_reader(text.as_bytes()).records() {
        assert!(!record.unwrap().iter().any(|field| field.starts_with(['=', '+', '-', '@', '\t'])));
    }
}

#[test]
fn a_file_that_a_spreadsheet_saved_loads() {
    let resaved: String = written(&sample()).lines().map(|line| format!("{line},note\r\n")).collect();
    assert_eq!(read(format!("\u{feff}{resaved}")).unwrap(), sample());

    // Semicolons, decimal commas, the columns backwards and an empty row.
    let field = |text: &str| if text.parse::<f64>().is_ok() { text.replace('.', ",") } else { text.to_owned() };
    let line = |line: &str| line.rsplit(',').map(field).collect::<Vec<_>>().join(";") + "\r\n";
    let german: String = written(&sample()).lines().map(line).collect();
    assert!(german.contains(";33,333;"));
    assert_eq!(read(german + ";;;\r\n").unwrap(), sample());
}

#[test]
fn a_sep_line_or_spaces_after_the_commas_change_nothing() {
    let mut rows = sample();
    rows[1].detail = "one# two".into();
    let text = written(&rows).replace("one# two", "\"one# two\"");
    rows[1].detail = "one, two".into();
    for (start, separator) in
        [("sep=,\n", ","), ("\u{feff}\"SEP=;\"\r\n", ";"), ("sep=|\n", "|"), ("", ", "), ("sep=;\n", ";  ")]
    {
        let saved = start.to_owned() + &text.replace(',', separator).replace('#', ",");
        assert_eq!(read(&saved).unwrap(), rows, "{saved}");
        let line = 3 + start.lines().count();
        assert!(read(saved.replace("unsupported", "odd")).unwrap_err().contains(&format!("line {line}: `status`")));
    }
}

#[test]
fn times_find_their_rows_by_key() {
    let (folder, mut timed) = (tempfile::tempdir().unwrap(), sample());
    timed[0].metrics.set(Metric::CompileMs, 1.5);
    write_timings(&[timed[1].clone(), timed[0].clone()], folder.path()).unwrap();
    let mut rows = sample();
    read_timings(&mut rows, folder.path()).unwrap();
    assert_eq!(rows, timed);
}

#[test]
fn damage_is_named_with_its_line() {
    let text = written(&sample());
    let last = text.lines().last().unwrap();
    for (damaged, expected) in [
        (String::new(), "line 1: the file is empty"),
        (text.replace(',', "|"), "line 1: the header's names are not separated by commas"),
        (text.replace(",fills,", ",Spills,"), "line 1: there are two columns `spills`"),
        (text.replace(",1000,", ",1.000,"), "line 2: `cycles` is `1.000`: expected a count"),
        (text.replace(",1000,", ",1.23E+11,"), "line 2: `cycles` is `1.23E+11`: a spreadsheet has rounded it"),
        (text.replace("unsupported", "odd").replace('\n', "\r\n"), "line 3: `status` is `odd`"),
        (text.replace(",fills,", ",fils,"), "line 1: the column `fills` is missing"),
        (text.replace(",1000,", ",NaN,"), "line 2: `cycles` is `NaN`: expected a number"),
        (text.replace("unsupported", "odd"), "line 3: `status` is `odd`: expected one of ok,"),
        (text[..text.len() - 5].to_owned(), "line 3: the row has"),
        (format!("{text}{last}\n"), "line 4: this cell of suite/b.comp has an earlier row too"),
    ] {
        let message = read(damaged).unwrap_err();
        assert!(message.contains(&format!("results.csv, {expected}")), "{message}");
    }
    let latin1: Vec<u8> = text.replace("why", "#").bytes().map(|byte| if byte == b'#' { 0xe9 } else { byte }).collect();
    assert!(read(latin1).unwrap_err().contains("line 3: the text is not UTF-8"));
}

#[test]
fn a_newer_run_is_refused_before_its_rows_are_read() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("results.csv"), "other,columns\n").unwrap();
    fs::write(folder.path().join("manifest.json"), r#"{ "format_version": 2, "study": "in another shape" }"#).unwrap();
    for error in [read_results(folder.path()).unwrap_err(), Study::read(folder.path()).unwrap_err()] {
        let expected = "manifest.json has format version 2, but this genlab reads up to 1; use a newer genlab";
        assert!(error.to_string().ends_with(expected), "{error}");
    }
}

#[test]
fn the_docs_list_every_column() {
    const HEADING: &str = "## Columns\n\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/metrics.md");
    let page = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let expected = format!("{}{HEADING}{}", page.split_once(HEADING).unwrap().0, reference());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, &expected).unwrap();
    } else {
        assert!(page == expected, "docs/metrics.md is out of step: run `UPDATE_DOCS=1 cargo test -p genlab-reports`");
    }
}
