//! File tests. Each `NAME.problem` here has the answers of the allocators that it names in `NAME.snap`.
//!
//! `INSTA_UPDATE=always cargo test --workspace` refreshes those. They pass the checker first, so none is wrong.

mod text;

use std::fs;
use std::path::Path;

use crate::allocate;
use text::Case;

#[test]
fn answers_are_as_recorded() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/allocators/files");
    let mut inputs: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    inputs.retain(|path| path.extension().is_some_and(|extension| extension == "problem"));
    assert!(!inputs.is_empty());
    for input in inputs {
        let (name, source) = (input.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&input).unwrap());
        let case = Case::parse(&source);
        let answer = |spec: &&str| format!("== {spec}\n{}", case.listing(&allocate(spec, &case.problem, 0).unwrap()));
        let answers: Vec<String> = case.allocators.iter().map(answer).collect();
        insta::with_settings!({
            snapshot_path => &folder,
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!(name, answers.join("\n"));
        });
    }
}
