//! File tests. Each `files/NAME.ir` is compiled with the flags of each of its `# RUN:` lines, and must print what
//! `files/NAME.snap` holds. `INSTA_UPDATE=always cargo test --workspace` refreshes the expected text.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use genlab_backend::Pass;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn inputs() -> Vec<PathBuf> {
    let files = fs::read_dir(root().join("tests/backend/files")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "ir")).collect()
}

fn runs(path: &Path) -> Vec<String> {
    fs::read_to_string(path).unwrap().lines().filter_map(|line| line.strip_prefix("# RUN: ")).map(Into::into).collect()
}

#[test]
fn each_file_compiles_to_the_code_beside_it() {
    for path in inputs() {
        let compile = |flags: String| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_genlab"));
            let output = command.arg("compile").arg(&path).args(flags.split_whitespace()).output().unwrap();
            let (printed, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
            assert!(output.status.success() && errors.is_empty(), "{} {flags}: {errors}", path.display());
            format!("# {flags}\n{printed}")
        };
        let printed: Vec<String> = runs(&path).into_iter().map(compile).collect();
        assert!(!printed.is_empty(), "{} has no RUN line", path.display());
        insta::with_settings!({ snapshot_path => "files", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), printed.join("\n"));
        });
    }
}

#[test]
fn every_pass_has_a_file_test() {
    let words: Vec<String> = inputs().iter().flat_map(|path| runs(path)).collect();
    for pass in Pass::all() {
        assert!(words.iter().any(|flags| flags.ends_with(&format!("after:{pass}"))), "no file shows {pass}");
    }
}

#[test]
fn the_docs_list_the_passes_in_their_order_with_their_files() {
    let docs = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let files =
        docs.lines().filter_map(|line| line.strip_prefix("| [`")?.split_once("`](../compiler/backend/src/passes/"));
    let listed: Vec<(&str, &str)> = files.map(|(name, rest)| (name, rest.split_once(')').unwrap().0)).collect();
    assert!(listed.iter().map(|&(name, _)| name.parse().ok()).eq(Pass::all().map(Some)), "{listed:?}");
    for (name, file) in listed {
        assert!(file.starts_with(name) && root().join("compiler/backend/src/passes").join(file).exists(), "{file}");
    }
}
