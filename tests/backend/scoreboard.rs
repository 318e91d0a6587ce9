//! The software scoreboard: the pass says no more than is needed, and both checkers miss none of it.

use genlab_backend::{Compiled, Config, TokenPolicy, compile};
use genlab_corpus::Shape;
use genlab_ir::Shader;
use genlab_isa::scoreboard::{Rules, check};
use genlab_isa::{Instruction, Kernel, Opcode, Simd, Swsb, TokenMode, decode, encode};
use genlab_simulator::{Cause, Options, simulate};

use crate::harness::{Cell, from_wgsl, noise, workload};

const DEVICES: [&str; 4] = ["xe-lp", "xe-hpg", "xe2", "xe3"];

/// Loads, math, two pipes, a shuffle, a barrier, and a loop that carries a dependence. Every thread takes every edge.
const VARIED: &str = "compute 32; buffer0; buffer1
    %id = local_index; %at = shl %id, 2; %x = load buffer0 %at; %y = load buffer1 %at; %both = xor %x, %y
    %f = utof %both; %root = sqrt %f; %other = xor %id, 3; %moved = shuffle %root, %other
    barrier
    %sum = loop (%i = 0, %partial = %moved) {
        %offset = shl %i, 2; %from = iadd %offset, %at; %z = load buffer1 %from; %g = utof %z; %more = fadd %partial, %g
        %next = iadd %i, 1; %done = uge %next, 3; if %done { break %more }
        continue %next, %more
    }
    store buffer0 %at, %sum";

fn cell(device: &str, shader: &Shader, allocator: &str) -> Cell {
    Cell::new(Simd::X16, 64, allocator, "latency").on(device, shader)
}

fn code_of(compiled: &Compiled, cell: &Cell) -> Vec<Instruction> {
    decode(&compiled.kernel.code, cell.device.target).unwrap().instructions
}

/// The code without one distance, one token or the mask of one `sync`, in every way.
fn damaged(code: &[Instruction]) -> impl Iterator<Item = (usize, Vec<Instruction>)> {
    code.iter().enumerate().flat_map(move |(index, &it)| {
        let without = [Swsb { distance: None, ..it.swsb }, Swsb { token: None, ..it.swsb }];
        let is_mask = matches!(it.opcode, Opcode::SyncAllRd | Opcode::SyncAllWr);
        let unmasked = is_mask.then(|| Instruction { swsb: it.swsb, ..Instruction::sync(Opcode::SyncNop, None) });
        let changed = without.map(|swsb| Instruction { swsb, ..it }).into_iter().chain(unmasked);
        changed.filter(move |&changed| changed != it).map(move |changed| {
            let mut code = code.to_vec();
            code[index] = changed;
            (index, code)
        })
    })
}

#[test]
fn both_checkers_catch_the_removal_of_any_annotation() {
    let (shader, workload) = (VARIED.parse().unwrap(), workload([noise(1, 64), noise(2, 64)]));
    for device in DEVICES {
        let cell = cell(device, &shader, "linear-scan");
        let (compiled, _) = cell.run(&shader, &workload).unwrap();
        let (code, target) = (code_of(&compiled, &cell), cell.device.target);
        assert!(code.iter().any(|it| it.opcode == Opcode::SyncBar), "{device}");
        let (mut all, mut by_default) = (0, 0);
        for (index, code) in damaged(&code) {
            let what = format!("{device}: instruction {index} as `{}`", code[index]);
            assert!(check(&code, target, Rules::Strict).is_err(), "{what}");
            let kernel = Kernel { code: encode(&code, target).unwrap(), ..compiled.kernel.clone() };
            let faults = |options: Options| {
                simulate(&kernel, &workload, &cell.device, &options)
                    .is_err_and(|it| matches!(it.cause, Cause::Hazard(_)))
            };
            assert!(faults(Options::default().with_hazard_rules(Rules::Strict)), "{what}");
            // Only a run tells which registers an indirect operand reaches.
            let is_caught = faults(Options::default());
            assert!(is_caught || check(&code, target, Rules::Common).is_ok(), "{what}");
            (all, by_default) = (all + 1, by_default + u32::from(is_caught));
        }
        assert!(all > 20 && by_default > all / 2, "{device}: {by_default} of {all}");
    }
}

#[test]
fn either_policy_is_safe_in_generated_code_and_the_default_needs_fewer_syncs() {
    let workload = workload([noise(1, 1024), noise(2, 1280), noise(3, 64)]);
    let mut syncs = [0, 0];
    for (seed, device) in (0..8).zip(DEVICES.into_iter().cycle()) {
        let mut shape = Shape::default();
        (shape.seed, shape.size, shape.pressure, shape.divergence) = (seed, 40, 12, 0.5);
        let shader = from_wgsl(&shape.generate(), true);
        let cell = cell(device, &shader, "spill-all");
        syncs[0] += cell.run(&shader, &workload).unwrap().0.metrics.syncs;

        let mut config: Config = cell.config();
        config.thresholds.tokens = TokenPolicy::Rotation;
        let rotated = compile(&cell.select(&shader), &config).unwrap();
        simulate(&rotated.kernel, &workload, &cell.device, &Options::default()).unwrap();
        syncs[1] += rotated.metrics.syncs;
        let code = code_of(&rotated, &cell);
        let taken = code.iter().filter_map(|it| it.swsb.token).filter(|token| token.mode == TokenMode::Take);
        let count = if device == "xe3" { 32 } else { 16 };
        assert!(taken.zip((0..count).cycle()).all(|(token, turn)| token.id == turn), "{device}");
    }
    assert!(syncs[0] < syncs[1], "{syncs:?}");
}
