//! The tutorial's commands, as they stand in its page.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::{Desk, GENLAB, Reply};

const PAGE: &str = include_str!("../../docs/tutorial.md");

fn blocks(language: &str) -> String {
    PAGE.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_page_shows_the_example_as_it_is() {
    assert!(!blocks("rust").is_empty() && include_str!("../../examples/tutorial.rs").ends_with(&blocks("rust")));
}

#[test]
fn the_commands_run_and_lead_to_the_shader_that_the_page_names() {
    let example = Path::new(GENLAB).with_file_name("examples").join("tutorial");
    if !example.exists() {
        return genlab_test_support::skip("cargo builds the examples only for a test run with no --test filter");
    }
    let desk = Desk::new();
    // In place of a second, release build, `cargo run` starts the example that the tests have built.
    desk.write("bin/cargo", "#!/bin/sh\nwhile [ \"$1\" != -- ]; do shift; done\nshift\nexec \"$EXAMPLE\" \"$@\"\n");
    fs::set_permissions(desk.path("bin/cargo"), fs::Permissions::from_mode(0o755)).unwrap();
    let script = format!("set -euo pipefail; PATH=$PWD/bin:$PATH\n{}", blocks("sh"));
    let output = desk.command("bash").args(["-c", &script]).env("EXAMPLE", example).output().unwrap();
    let reply = Reply::from(output).exits(0).says("38 ok");

    let worst = reply.stdout.split("genlab explain ").nth(1).unwrap().split(' ').next().unwrap();
    assert!(PAGE.contains(&format!("mine explain {worst} ")), "the worst shader is {worst}");
    assert!(desk.read("why.html").contains("longest"));
    let held_out = desk.rows("best");
    assert!(held_out.len() == 9 && held_out.iter().all(|row| &*row.key.suite == "graphics"));
}
