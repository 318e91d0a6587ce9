//! The search for the workloads of compute shaders.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::time::{Duration, UNIX_EPOCH};

use genlab_corpus::builtin;
use genlab_ir::interpret;
use genlab_workloads::{STEP_LIMIT, WorkloadCache, WorkloadError, find_workload};

use crate::{built_in, find, shader};

const GLOBAL_ID: &str = "%local = local_index; %group = workgroup_id.x; %first = shl %group, 6
    %id = iadd %first, %local; %at = shl %id, 2";

#[test]
fn the_whole_dispatch_passes_a_bounds_check_and_a_magic_number() {
    let found = find(&format!(
        "compute 64; buffer0 : [f32]; push : {{0: u32, 4: u32}}; {GLOBAL_ID}
         %count, %mode = load push 0; %inside = ult %id, %count
         if %inside {{
             %shifted = iadd %mode, 77; %magic = ieq %shifted, 0x12345678
             if %magic {{ %x = load buffer0 %at; %y = fmul %x, 3.0; store buffer0 %at, %y }}
         }}"
    ));
    assert_eq!((found.coverage, found.activity, found.workload.groups), (1.0, 1.0, [14, 1, 1]));
}

#[test]
fn a_few_invocations_that_loop_do_not_count_as_many() {
    let found = find(&format!(
        "compute 64; buffer0; {GLOBAL_ID}; %few = ult %id, 224
         if %few {{ loop (%i = 0) {{ %next = iadd %i, 1; %done = uge %i, 99; if %done {{ break }}; continue %next }} }}"
    ));
    assert_eq!(found.activity, (6.0 + 2.0 * 0.25) / 8.0);
}

#[test]
fn buffers_grow_to_hold_what_is_read() {
    let found = find(&format!("compute 64; buffer0; {GLOBAL_ID}; %far = shl %id, 9; store buffer0 %far, %at"));
    assert_eq!(found.in_bounds, 1.0);
}

#[test]
fn buffers_also_hold_what_the_workgroups_read_that_trials_skip() {
    let found = find(&format!(
        "compute 64; buffer0; {GLOBAL_ID}; %last = ieq %group, 13; %far = shl %id, 9
         %address = select %last, %at, %far; store buffer0 %address, %at"
    ));
    assert_eq!(found.in_bounds, 1.0);
}

#[test]
fn inputs_that_make_wild_addresses_are_mended() {
    // Large numbers in `x` cover a little more code, and send every access past the table.
    let tail: String = (0..40).map(|n| format!("%v{} = imul %v{n}, %v{n}\n", n + 1)).collect();
    let rare: String = (0..12).map(|n| format!("%w{} = imul %w{n}, %w{n}\n", n + 1)).collect();
    let found = find(&format!(
        "compute 64; buffer0 readonly : [u32 x 64]; push : u32; %x = load push 0; %at = shl %x, 2
         %v0 = load buffer0 %at; {tail}; %large = uge %x, 100000; %small = ult %x, 200000; %both = and %large, %small
         if %both {{ %w0 = iadd %x, 1; {rare} }}"
    ));
    assert!(found.in_bounds == 1.0 && found.coverage > 0.75, "{} and {}", found.in_bounds, found.coverage);
}

#[test]
fn workgroups_may_wait_for_earlier_ones() {
    // Each passes on a token that no input is likely to hold.
    let found = find(
        "compute 64; buffer0; %group = workgroup_id.x; %at = shl %group, 2; %later = ine %group, 0
         if %later {
             %before = iadd %at, -4
             loop { %seen = load buffer0 %before; %mixed = imul %seen, %seen; %set = ieq %mixed, 0x1df4d840; if %set { break }; continue }
         }
         store buffer0 %at, 0x12345678",
    );
    assert_eq!((found.coverage, found.workload.groups), (1.0, [14, 1, 1]));
}

#[test]
fn the_cache_drops_what_was_used_longest_ago() {
    let folder = tempfile::tempdir().unwrap();
    let shader = shader("compute 64; buffer0 : [f32]; store buffer0 0, 1");
    let files = || fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect::<BTreeSet<_>>();
    fs::write(folder.path().join("notes.txt"), vec![0; 1 << 20]).unwrap();
    let add = |cache: &WorkloadCache, seed: u64| {
        let before = files();
        cache.find(&shader, None, seed).unwrap();
        let entry = files().difference(&before).next().unwrap().clone();
        File::open(&entry).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(seed)).unwrap();
        entry
    };
    let first = add(&WorkloadCache::new(folder.path()), 1);
    let cache = WorkloadCache::new(folder.path()).bounded(first.metadata().unwrap().len() * 5 / 2);
    add(&cache, 2);
    cache.find(&shader, None, 1).unwrap();
    let third = add(&cache, 3);
    assert_eq!(files(), [first, third, folder.path().join("notes.txt")].into());
}

#[test]
fn the_dispatch_follows_the_axes_that_are_read() {
    assert_eq!(find("compute 8 8; buffer0; %z = workgroup_id.z; store buffer0 0, %z").workload.groups, [1, 1, 14]);
}

#[test]
fn heavy_workgroups_are_fewer() {
    let found = find(
        "compute 64; buffer0
         loop (%i = 0) { %done = uge %i, 10000; if %done { break }; %next = iadd %i, 1; continue %next }",
    );
    assert_eq!((found.coverage, found.workload.groups), (1.0, [4, 1, 1]));
    assert!(found.lane_steps <= 6_000_000);
}

#[test]
fn a_workgroup_that_trials_skip_cannot_hang_the_result() {
    let shader = shader(&format!(
        "compute 64; buffer0 readonly; {GLOBAL_ID}; %x = load buffer0 %at; %odd = and %x, 1; %set = ine %odd, 0
         if %set {{ %middle = ieq %group, 5; loop {{ if %middle {{ continue }}; break }} }}"
    ));
    let found = find_workload(&shader, 0).unwrap();
    assert!(interpret(&shader, &found.workload, 8, STEP_LIMIT / 4).is_ok());
}

#[test]
fn hopeless_shaders_are_refused() {
    let refusal = |text| find_workload(&shader(text), 0).unwrap_err();
    assert!(refusal("compute 1; loop { continue }").is_limit());
    assert_eq!(refusal("buffer0 : [u32 x 100000000]"), WorkloadError::MemoryLimit(400_000_000));
    // The barrier is abandoned at SIMD8 only.
    let racy = refusal("compute 16; %i = local_index; %low = ult %i, 8; if %low { barrier }");
    assert!(!racy.is_limit() && racy.to_string().contains("barrier"), "{racy}");
}

#[test]
fn a_long_run_that_only_the_last_start_ends_is_not_taken_for_endless() {
    let found = find(
        "compute 1; push : u32; %size = load push 0; %set = ine %size, 0; if %set { loop { continue } }
         loop (%i = 0) { %done = uge %i, 20000; if %done { break }; %next = iadd %i, 1; continue %next }",
    );
    assert_eq!(found.workload.push[..4], [0; 4]);
}

#[test]
fn a_workload_depends_on_the_shader_and_the_seed_alone() {
    let shader = shader(
        "buffer0 : [f32]; image0; sampler0; push : f32; %i = local_index; %at = shl %i, 2; %u = load buffer0 %at
         %v = load push 0; %r, %g, %b, %a = sample_lod image0 sampler0 %u, %v, 0; store buffer0 %at, %r",
    );
    let hash = |seed| find_workload(&shader, seed).unwrap().hash();
    // The same on every machine. It changes only with the search.
    assert_eq!(hash(0), "7495ecd9c13eae05");
    assert_ne!(hash(0), hash(1));
}

#[test]
fn real_shaders_run_widely_and_change_their_outputs() {
    let names =
        ["bilateral_filter.wgsl", "draw_leaf.wgsl", "matmul_8x8.wgsl", "nbody.wgsl", "switch_fallthrough_loop.comp"];
    for name in names {
        let shader = built_in(name);
        let found = find_workload(&shader, 0).unwrap();
        let reference = interpret(&shader, &found.workload, 16, STEP_LIMIT).unwrap();
        assert!(reference.coverage() >= 0.85, "{name}: {}", reference.coverage());
        assert_ne!(reference.resources.first_difference(&found.workload.resources), None, "{name}");
    }
}

#[test]
fn every_built_in_shader_imports() {
    for file in builtin() {
        assert_eq!(genlab_ir::verify(&crate::optimised(&file)), Ok(()), "{}", file.name);
    }
}

#[test]
fn a_shader_whose_nested_loops_run_over_a_whole_buffer_gets_a_short_one() {
    let found = find(
        "compute 64; buffer0; %size = buffer_size buffer0; %count = shr %size, 2
         loop (%i = 0) {
             %outer = uge %i, %count; if %outer { break }
             loop (%j = 0) {
                 %inner = uge %j, %count; if %inner { break }
                 %at = shl %j, 2; store buffer0 %at, %i; %on = iadd %j, 1; continue %on
             }
             %next = iadd %i, 1; continue %next
         }",
    );
    assert_eq!(found.coverage, 1.0);
}
