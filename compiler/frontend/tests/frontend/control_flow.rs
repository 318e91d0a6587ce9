//! Seeded programs of nested branches, loops, switches and jumps, each also evaluated on the host.

use std::process::Command;

use genlab_frontend::{Language, Module};
use genlab_ir::{Node, Region};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{bytes, glsl, import, read, run, run_tool};

const LANES: u32 = 32;

/// All statements work on one hash, `x`, which so records the path taken.
enum Statement {
    Mix(u32),
    If(u32, Vec<Statement>, Vec<Statement>),
    For(Vec<Statement>),
    DoWhile(Vec<Statement>),
    /// Each case's literal, or `None` for the default.
    Switch(Vec<(Option<u32>, Vec<Statement>)>),
    Jump(Jump),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Jump {
    Return,
    Break,
    Continue,
}

fn generate(rng: &mut ChaCha8Rng, depth: u32, jumps: &[Jump]) -> Vec<Statement> {
    let mut statements = vec![Statement::Mix(rng.random())];
    let all = [Jump::Return, Jump::Break, Jump::Continue];
    for _ in 0..rng.random_range(0..=depth.min(2)) {
        statements.push(match rng.random_range(0..6) {
            0 => Statement::For(generate(rng, depth - 1, &all)),
            1 => Statement::DoWhile(generate(rng, depth - 1, &all)),
            2 => {
                let (default, jumps) = (rng.random_range(0..6), &all[..jumps.len().max(2)]);
                let label = |case: u32| (case != default).then_some(case * 3 % 5);
                Statement::Switch((0..4).map(|case| (label(case), generate(rng, depth / 2, jumps))).collect())
            }
            _ => {
                Statement::If(rng.random_range(8..30), generate(rng, depth - 1, jumps), generate(rng, depth / 2, jumps))
            }
        });
        statements.push(Statement::Mix(rng.random()));
    }
    if rng.random_ratio(1, 3) {
        statements.push(Statement::Jump(jumps[rng.random_range(0..jumps.len())]));
    }
    statements
}

fn print(statements: &[Statement], level: u32) -> String {
    let inner = |body| print(body, level + 1);
    let lines = statements.iter().map(|statement| match statement {
        Statement::Mix(key) => format!("x = (x ^ {key}u) * 747796405u;"),
        Statement::If(bit, yes, no) => {
            format!("if ((x >> {bit} & 1u) != 0) {{ {} }} else {{ {} }}", inner(yes), inner(no))
        }
        Statement::For(body) => format!("for (uint i = 0; i < 3; i++, x += i) {{ {} }}", inner(body)),
        Statement::DoWhile(body) => {
            format!("{{ uint n{level} = 0; do {{ {} }} while (++n{level} < 3 && x >> 30 != 0); }}", inner(body))
        }
        Statement::Switch(cases) => {
            let label = |literal: &Option<u32>| literal.map_or("default".into(), |literal| format!("case {literal}u"));
            let cases: String =
                cases.iter().map(|(literal, body)| format!("{}: {}", label(literal), inner(body))).collect();
            format!("switch ((x >> 16) % 6u) {{ {cases} }}")
        }
        Statement::Jump(Jump::Return) => format!("return x + {level}u;"),
        Statement::Jump(jump) => format!("{jump:?};").to_lowercase(),
    });
    lines.map(|line| line + "\n").collect()
}

fn evaluate(statements: &[Statement], level: u32, x: &mut u32) -> Result<(), Jump> {
    let inner = |body, x: &mut u32| evaluate(body, level + 1, x);
    for statement in statements {
        match statement {
            Statement::Mix(key) => *x = (*x ^ key).wrapping_mul(747_796_405),
            Statement::If(bit, yes, no) => inner(if *x >> bit & 1 != 0 { yes } else { no }, x)?,
            Statement::For(body) | Statement::DoWhile(body) => {
                for trip in 1..=3 {
                    match (inner(body, x), statement) {
                        (Err(Jump::Return), _) => return Err(Jump::Return),
                        (Err(Jump::Break), _) => break,
                        (_, Statement::For(_)) => *x = x.wrapping_add(trip),
                        _ if *x >> 30 == 0 => break,
                        _ => {}
                    }
                }
            }
            Statement::Switch(cases) => {
                let find = |wanted| cases.iter().position(|(literal, _)| *literal == wanted);
                let first = find(Some((*x >> 16) % 6)).or(find(None)).unwrap_or(cases.len());
                match cases[first..].iter().try_for_each(|(_, body)| inner(body, x)) {
                    Err(Jump::Break) => {}
                    other => other?,
                }
            }
            Statement::Jump(jump) => {
                *x = x.wrapping_add(if *jump == Jump::Return { level } else { 0 });
                return Err(*jump);
            }
        }
    }
    Ok(())
}

/// A shader that calls the program twice from a loop, and its output.
fn program(seed: u64) -> (Module, Vec<u32>) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let body = std::iter::repeat_with(|| generate(&mut rng, 5, &[Jump::Return])).find(|body| body.len() > 4).unwrap();
    let call = |mut x| evaluate(&body, 0, &mut x).map_or(x, |()| !x);
    (calling(&format!("{} return ~x;", print(&body, 0))), (0..LANES).map(|lane| call(call(lane))).collect())
}

fn calling(body: &str) -> Module {
    glsl(&format!(
        "layout(local_size_x = {LANES}) in;
        uint program(uint x) {{ {body} }}
        void main() {{
            uint x = gl_LocalInvocationIndex;
            for (int call = 0; call < 2; call++) x = program(x);
            dst[gl_LocalInvocationIndex] = x;
        }}"
    ))
}

#[test]
fn generated_programs() {
    for seed in 0..120 {
        let (module, expected) = program(seed);
        assert_eq!(run(&module, &[], expected.len()), expected, "seed {seed}");
    }
}

/// spirv-opt brings phis, values that outlive their construct, and returns wrapped in switches.
#[test]
fn generated_programs_after_spirv_opt() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("program.spv");
    for seed in 0..40 {
        let (module, expected) = program(seed);
        std::fs::write(&path, bytes(&module.spirv("main", &Default::default()).unwrap())).unwrap();
        let Some(optimised) = run_tool(Command::new("spirv-opt").arg("-O").arg(&path).args(["-o", "-"])) else {
            return;
        };
        assert_eq!(run(&read(Language::Spirv, &optimised).unwrap(), &[], expected.len()), expected, "seed {seed}");
    }
}

#[test]
fn long_rows_of_returns_and_cases_stay_shallow() {
    let returns: String = (0..600).map(|n| format!("if (x == {n}u) return {}u;\n", (n * 37 + 5) % 600)).collect();
    let cases: String = (0..600).map(|n| format!("case {n}u: x = {}u; break;\n", (n * 37 + 5) % 600)).collect();
    let expected: Vec<u32> = (0..LANES).map(|lane| ((lane * 37 + 5) * 37 + 5) % 600).collect();
    for body in [format!("{returns} return x;"), format!("switch (x) {{ {cases} }} return x;")] {
        assert_eq!(run(&calling(&body), &[], expected.len()), expected);
    }
}

/// The wish of each loop, and the number of `if`s.
fn census(region: &Region, found: &mut (Vec<Option<bool>>, usize)) {
    for node in &region.nodes {
        match node {
            Node::Inst(_) => {}
            Node::If(branch) => {
                found.1 += 1;
                [&branch.then, &branch.otherwise].into_iter().for_each(|arm| census(arm, found));
            }
            Node::Loop(repeat) => {
                found.0.push(repeat.unroll);
                census(&repeat.body, found);
            }
        }
    }
}

#[test]
fn direct_jumps_cost_no_branch_and_loops_keep_their_wishes() {
    let module = glsl(
        "#extension GL_EXT_control_flow_attributes : require
        void main() {
            if (dst[0] == 0) return;
            switch (dst[1]) { case 1: case 2: dst[2] = 1; break; case 3: dst[3] = 1; break; default: dst[4] = 1; }
            [[unroll]] for (int i = 0; i < 4; i++) { if (dst[i] == 1) continue; dst[i]++; }
            [[dont_unroll]] for (int i = 0; i < 4; i++) dst[i]++;
            while (dst[5] < 9) dst[5]++;
        }",
    );
    let mut found = Default::default();
    census(&import(&module).body, &mut found);
    assert_eq!(found, (vec![Some(true), Some(false), None], 1 + 2 + 2 + 1 + 1));
}

#[test]
fn a_switch_that_falls_through_grows_linearly() {
    // Labels are out of order, a few cases break, and the default is in the middle.
    let label = |case: u32| case * 37 % 1009;
    let breaks = |case: u32| case % 97 == 96;
    let module = |cases: u32| {
        let case = |case| {
            let default = if case == cases / 2 { "default:" } else { "" };
            let end = if breaks(case) { "if ((x & 1u) != 0u) break;" } else { "" };
            format!("{default} case {}u: x = x * 3u + {case}u; {end}\n", label(case))
        };
        let cases: String = (0..cases).map(case).collect();
        crate::support::glsl(&format!(
            "layout(binding = 0) buffer Input {{ uint picked; }};
            void main() {{ uint x = 1u; switch (picked) {{ {cases} }} dst[0] = x; }}"
        ))
    };
    let [small, large] = [200, 400].map(|cases| crate::support::import(&module(cases)));
    assert!(large.body.instructions().len() * 10 < small.body.instructions().len() * 21);
    for picked in (0..1100).step_by(7).chain([label(199), label(200), label(201), label(399)]) {
        let mut x = 1_u32;
        for case in (0..400).find(|&case| label(case) == picked).unwrap_or(200)..400 {
            x = x.wrapping_mul(3).wrapping_add(case);
            if breaks(case) && x & 1 != 0 {
                break;
            }
        }
        let resources = crate::support::execute(&large, &crate::support::workload(&[picked], 1));
        assert_eq!(crate::support::output(&resources), [x], "{picked}");
    }
}

#[test]
fn the_cases_of_a_long_chain_share_no_test_with_its_start() {
    let cases: String =
        (0..60).map(|case| format!("case {0}: case {0} + 1: x = x * 3u + {case}u;", case * 5 - 99)).collect();
    let module = crate::support::glsl(&format!(
        "layout(binding = 0) buffer Input {{ int picked; }};
        void main() {{ uint x = 1u; switch (picked) {{ {cases} }} dst[0] = x; }}"
    ));
    let shader = crate::support::optimised(crate::support::import(&module));
    for picked in -102..200 {
        let first = if picked >= -99 && (picked + 99) % 5 < 2 { (picked + 99) / 5 } else { 60 };
        let expected = (first as u32..60).fold(1_u32, |x, case| x.wrapping_mul(3).wrapping_add(case));
        let resources = crate::support::execute(&shader, &crate::support::workload(&[picked as u32], 1));
        assert_eq!(crate::support::output(&resources), [expected], "{picked}");
    }
    // What the chain's `if` uses from before it stays alive meanwhile.
    let text = shader.to_string();
    let (before, inside) = text.split_once(" if ").unwrap();
    let used: Vec<&str> = inside.split([' ', ',', '\n']).collect();
    let live =
        before.lines().filter_map(|line| line.split_once(" = ")).filter(|(value, _)| used.contains(value)).count();
    assert!(live <= 3, "{text}");
}
