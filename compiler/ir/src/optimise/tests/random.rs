//! Random shaders give the same bytes, and make as many volatile accesses, after every pass.

use genlab_semantics::{Resources, Workload};

use super::generator::Generator;
use super::{exact_options, optimise_checked, parse, workload};
use crate::{OptimiseOptions, Shader, interpret};

/// `GENLAB_RANDOM_SHADERS` asks for a longer run.
fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("GENLAB_RANDOM_SHADERS").map_or(default, |count| count.parse().unwrap())
}

/// What a run leaves, and how many volatile accesses its lanes make.
fn observe(shader: &Shader, workload: &Workload) -> (Resources, u64) {
    let run = interpret(shader, workload, 8, 10_000_000).unwrap_or_else(|fault| panic!("{fault}\n{shader}"));
    let counts = shader.body.instructions().into_iter().zip(run.executions);
    (run.resources, counts.filter(|(inst, _)| inst.volatile).map(|(_, count)| count).sum())
}

/// Gives the passes that changed the shader.
fn assert_passes_keep_results(seed: u64, write: fn(Generator) -> String) -> Vec<String> {
    let mut passes = Vec::new();
    let mut generator = Generator::new(seed);
    let workload = workload([generator.data(), generator.data(), generator.data()[..70].to_vec()]);
    let mut shader = parse(&write(generator));
    let (expected, volatile) = observe(&shader, &workload);
    let mut before = shader.clone();
    let options = OptimiseOptions { unroll_eagerly: seed.is_multiple_of(2), ..exact_options() };
    optimise_checked(&mut shader, &options, |pass, after| {
        let (resources, accesses) = observe(after, &workload);
        let miscount = (accesses != volatile).then(|| format!("{accesses} volatile accesses for {volatile}"));
        if let Some(difference) = expected.first_difference(&resources).or(miscount) {
            panic!("seed {seed}, {pass}: {difference}\n{before}\nbecame\n{after}");
        }
        before = after.clone();
        passes.push(pass.to_owned());
    });
    passes
}

#[test]
fn control_flow_and_memory_keep_their_results() {
    seeds(400).for_each(|seed| _ = assert_passes_keep_results(seed, Generator::shader));
}

#[test]
fn what_depends_on_the_active_lanes_keeps_its_results() {
    seeds(400).for_each(|seed| _ = assert_passes_keep_results(seed, Generator::fragment_shader));
}

#[test]
fn copies_and_updates_keep_their_results() {
    let passes = seeds(200).flat_map(|seed| assert_passes_keep_results(seed, Generator::updating_shader));
    let passes: Vec<String> = passes.collect();
    for pass in ["copies", "forward_stores", "overwritten_stores"] {
        let changes = passes.iter().filter(|&name| name == pass).count();
        assert!(changes >= 20, "{pass} changed only {changes} shaders");
    }
}

#[test]
fn arithmetic_keeps_its_results() {
    seeds(3000).for_each(|seed| _ = assert_passes_keep_results(seed, Generator::expressions));
}

#[test]
fn inexact_rewrites_leave_valid_shaders() {
    for seed in seeds(100) {
        optimise_checked(&mut parse(&Generator::new(seed).shader()), &OptimiseOptions::default(), |_, _| {});
    }
}
