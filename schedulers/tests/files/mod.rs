//! File tests. Each `NAME.block` here has the orders of the schedulers that it names in `NAME.snap`.
//!
//! `INSTA_UPDATE=always cargo test --workspace` refreshes those. Spaces separate words, and `#` starts a comment.
//!
//! ```text
//! run latency adaptive:margin=0   # the schedulers
//! budget 4                        # in registers; each value takes one
//! a b = load                      # takes 200 cycles
//! c = alu a b                     # takes 10, as `math` does on its own unit
//! store c                         # stores keep their order
//! ```

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use cranelift_entity::EntityRef;
use genlab_model::schedule::Unit;

use crate::{Builder, cycles, order, peak};

#[test]
fn orders_are_as_recorded() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let mut inputs: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    inputs.retain(|path| path.extension().is_some_and(|extension| extension == "block"));
    assert!(!inputs.is_empty());
    for input in inputs {
        let (name, source) = (input.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&input).unwrap());
        insta::with_settings!({
            snapshot_path => &folder,
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!(name, listings(&source));
        });
    }
}

fn listings(source: &str) -> String {
    let lines: Vec<&str> =
        source.lines().map(|line| line.split('#').next().unwrap().trim()).filter(|line| !line.is_empty()).collect();
    let [run, budget, code @ ..] = &lines[..] else { panic!("`run` and `budget` come first") };
    let (mut builder, mut registers) = (Builder::default(), HashMap::new());
    for line in code {
        let (defs, rest) = line.split_once('=').unwrap_or(("", line));
        let mut words = rest.split_whitespace();
        let unit = match words.next() {
            Some("load" | "store") => Unit::Send,
            Some("math") => Unit::Math,
            Some("alu") => Unit::Alu,
            _ => panic!("`{line}` is no instruction"),
        };
        let uses: Vec<_> = words.map(|name| registers[name]).collect();
        registers.extend(defs.split_whitespace().zip(builder.node(unit, &uses, defs.split_whitespace().count())));
    }
    let graph = builder.finish(budget.strip_prefix("budget ").unwrap().parse().unwrap());
    let listing = |spec: &str| {
        let lines: String = order(spec, &graph).iter().map(|node| format!("  {}\n", code[node.index()])).collect();
        format!("== {spec}: {} registers, {} cycles\n{lines}", peak(spec, &graph), cycles(spec, &graph))
    };
    run.strip_prefix("run ").unwrap().split_whitespace().map(listing).collect::<Vec<_>>().join("\n")
}
