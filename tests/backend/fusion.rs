//! A fused thread may run any arm or trip with no lane. The backend allows for it, and the checks notice if it does not.

use genlab_backend::first_problem;
use genlab_ir::Shader;
use genlab_isa::{Features, Simd, Target, XE_LP};
use genlab_model::check::{Cause, CheckError, check};
use genlab_model::strategy::Context;
use genlab_simulator::{Options, simulate};

use crate::harness::{Cell, noise, workload};

/// Each is uniform in a thread, and so right without fusion if its scalars are written in place.
const SHADERS: [(&str, &str); 3] = [
    (
        "a result of both arms",
        "%r = if %odd { %a = iadd %group, 5; yield %a } else { %b = imul %group, 7; yield %b }
        %s = iadd %r, %id; store buffer0 %at, %s",
    ),
    (
        "a result of a loop",
        "%r = loop (%i = %group) { %done = uge %i, 3; if %done { break %i }; %next = iadd %i, 2; continue %next }
        %s = iadd %r, %id; store buffer0 %at, %s",
    ),
    (
        "a `continue` that is not taken",
        "%r = loop (%i = %group, %sum = %id) {
            %done = uge %i, 9; if %done { break %sum }
            %skip = ieq %i, 4; if %skip { continue 6, %sum }
            %more = iadd %sum, %i; %next = iadd %i, 1; continue %next, %more
        }
        store buffer0 %at, %r",
    ),
];

/// Xe-LP, as a backend that knows nothing of fusion sees it.
static UNFUSED: Target = Target { features: Features { fused_eus: false, ..XE_LP.features }, ..XE_LP };

fn shader(body: &str) -> Shader {
    let start = "compute 16; buffer0
        %id = local_index; %group = workgroup_id.x; %bit = and %group, 1; %odd = ine %bit, 0
        %base = shl %group, 4; %index = iadd %base, %id; %at = shl %index, 2";
    format!("{start}\n{body}").parse().unwrap()
}

#[test]
fn idle_arms_change_no_result() {
    for ((_, body), device) in SHADERS.into_iter().flat_map(|it| [(it, "xe-lp"), (it, "xe-hpg")]) {
        let shader = shader(body);
        for allocator in ["linear-scan:order=first-fit", "spill-all"] {
            Cell::new(Simd::X16, 128, allocator, "none")
                .on(device, &shader)
                .run(&shader, &workload([noise(1, 32)]))
                .unwrap();
        }
    }
}

#[test]
fn code_that_ignores_fusion_is_caught_by_the_checker_and_the_simulator() {
    for (name, body) in SHADERS {
        let (shader, workload) = (shader(body), workload([noise(1, 32)]));
        let mut cell = Cell::new(Simd::X16, 128, "linear-scan", "none").on("xe-lp", &shader);
        let fused = cell.device.clone();
        cell.device.target = &UNFUSED;
        let (compiled, _) = cell.run(&shader, &workload).unwrap();

        // A loop whose counter is overwritten may never end.
        let options = |idle| Options::default().with_thread_limit(1000).with_idle_arms(idle);
        let run = |idle| simulate(&compiled.kernel, &workload, &fused, &options(idle)).map(|run| run.resources);
        assert_ne!(run(true), Ok(run(false).unwrap()), "{name}");

        let mut problem = first_problem(&cell.select(&shader), &cell.config()).unwrap();
        let allocation = cell.allocator.instance().allocate(&problem, &Context::default()).unwrap();
        problem.fused = true;
        let error = check(&problem, &allocation).unwrap_err();
        let is_of_fusion = matches!(
            error,
            CheckError::WrongThreadValue { cause: Cause::Idle(_), .. }
                | CheckError::WrongValue { cause: Cause::Parked(_), .. }
        );
        assert!(is_of_fusion, "{name}: {error}");
    }
}
