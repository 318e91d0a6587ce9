//! The documents that other programs read and write: samples that must stay readable, schemas, and graphs.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use genlab::analysis::{Interference, Liveness};
use genlab::check::check;
use genlab::exchange::{read_allocation, read_problem, write_allocation, write_problem};
use genlab::generate::{self, Shape};
use genlab::problem::{Slot, SlotSet};
use genlab::{Context, Registry, Strategy};
use serde_json::{Value, json};

use crate::{Desk, crowded};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Of format version 1. Never change these: add others.
const PROBLEM: &str = include_str!("../formats/1/problem.json");
const ALLOCATION: &str = include_str!("../formats/1/allocation.json");

fn value(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Whether `new` is `old`, perhaps with more keys.
fn extends(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| extends(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| extends(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn the_samples_open_and_keep_their_meaning() {
    let (problem, context) = read_problem(PROBLEM.as_bytes()).unwrap();
    let allocation = read_allocation(ALLOCATION.as_bytes()).unwrap();
    assert_eq!(check(&problem, &allocation), Ok(()));
    assert!(extends(&value(&write_problem(&problem, &context)), &value(PROBLEM)));
    assert!(extends(&value(&write_allocation(&allocation)), &value(ALLOCATION)));
    let saved_on_windows = format!("\u{feff}{}", ALLOCATION.replace('\n', "\r\n"));
    assert_eq!(read_allocation(saved_on_windows.as_bytes()), Ok(allocation));
}

#[test]
fn a_problem_of_gen9_names_no_slot_beyond_its_file() {
    let desk = Desk::new();
    desk.write("a.wgsl", crowded());
    let (problem, _) =
        read_problem(desk.genlab("compile a.wgsl --simd 8 --emit problem").exits(0).stdout.as_bytes()).unwrap();
    let confined = problem.insts.values().flat_map(|info| info.operands()).filter(|it| it.within != SlotSet::ALL);
    // A response may lie anywhere but in the last register.
    assert_eq!(confined.flat_map(|operand| operand.within.iter()).max(), Some(Slot(126)));
}

#[test]
fn real_documents_read_back_and_follow_the_schemas() {
    let desk = Desk::new();
    desk.write("a.wgsl", crowded());
    let mut problems = vec![PROBLEM.to_owned(), desk.genlab("compile a.wgsl --emit problem").exits(0).stdout];
    let mut allocations = vec![ALLOCATION.to_owned(), json!({ "format_version": 1, "refusal": "no" }).to_string()];
    let ilp = Strategy::resolve(Registry::builtin().allocators(), "ilp").unwrap();
    for seed in 0..3 {
        let mut shape = Shape::new(60, 12, 8);
        (shape.control, shape.quirks) = (0.2, 0.2);
        let (problem, context) = (generate::problem(&shape, seed), Context::new(u64::MAX - seed));
        let mut allocation = ilp.instance().allocate(&problem, &context).unwrap();
        problems.push(write_problem(&problem, &context));
        allocations.push(write_allocation(&allocation));
        let read = read_allocation(allocations.last().unwrap().as_bytes()).unwrap();
        // Its floats may come back one bit off.
        allocation.solver.clone_from(&read.solver);
        assert_eq!(read, allocation);
        let (read, read_context) = read_problem(problems.last().unwrap().as_bytes()).unwrap();
        assert_eq!((read.insts, read.values, read_context), (problem.insts, problem.values, context));
    }

    assert_valid("problem", &problems);
    assert_valid("allocation", &allocations);
    for (schema, spoilt) in [
        ("problem", PROBLEM.replace("\"args\"", "\"arguments\"")),
        ("allocation", ALLOCATION.replace("\"fill\"", "\"load\"")),
    ] {
        assert!(complaints(schema, &[spoilt]).is_none_or(|text| text.contains("ValidationError")));
    }
}

#[track_caller]
pub fn assert_valid(schema: &str, documents: &[String]) {
    assert_eq!(complaints(schema, documents).unwrap_or_default(), "");
}

/// What the validator says of some documents, unless it is missing.
fn complaints(schema: &str, documents: &[String]) -> Option<String> {
    let (desk, python) = (Desk::new(), Path::new(ROOT).join("target/python/bin/python"));
    if !python.exists() {
        genlab_test_support::skip("jsonschema is missing; tools/lint-python installs it");
        return None;
    }
    let mut command = Command::new(&python);
    command.current_dir(ROOT).arg("tests/cli/validate.py").arg(format!("docs/schema/{schema}.schema.json"));
    for (index, document) in documents.iter().enumerate() {
        desk.write(&format!("{index}.json"), document);
        command.arg(desk.path(&format!("{index}.json")));
    }
    Some(String::from_utf8(command.output().unwrap().stderr).unwrap())
}

#[test]
fn both_graph_formats_hold_the_interference_graph() {
    let desk = Desk::new();
    desk.write("a.wgsl", crowded());
    let emit = |stage: &str| desk.genlab(&format!("compile a.wgsl --emit {stage}")).exits(0).stdout;
    let (problem, _) = read_problem(emit("problem").as_bytes()).unwrap();
    let graph = Interference::new(&problem, &Liveness::new(&problem));
    let edges: BTreeSet<(u32, u32)> = graph.edges().map(|(a, b)| (a.as_u32(), b.as_u32())).collect();
    assert!(edges.len() >= 24 * 23 / 2);

    let (dimacs, dot) = (emit("dimacs"), emit("dot"));
    let mut lines = dimacs.lines().skip_while(|line| line.starts_with("c "));
    assert_eq!(lines.next().unwrap(), format!("p edge {} {}", problem.values.len(), edges.len()));
    let pair =
        |(a, b): (&str, &str), first: u32| (a.parse::<u32>().unwrap() - first, b.parse::<u32>().unwrap() - first);
    assert_eq!(edges, lines.map(|line| pair(line.strip_prefix("e ").unwrap().split_once(' ').unwrap(), 1)).collect());
    let solid = dot.lines().filter_map(|line| line.strip_prefix("  v")?.strip_suffix(';')?.split_once(" -- v"));
    assert_eq!(edges, solid.filter(|(_, rest)| !rest.contains("dashed")).map(|ends| pair(ends, 0)).collect());
    assert!([dimacs, dot].iter().all(|text| text.contains("tuple must lie in consecutive slots")));
}
