//! The checks bite: each kind of damage to a correct allocation or schedule is caught.

use genlab_backend::{Config, Error, compile, first_problem};
use genlab_ir::Shader;
use genlab_isa::{GEN9, Instruction, Message, Simd, decode, encode};
use genlab_model::check::{Cause, CheckError, check};
use genlab_model::problem::{Allocation, Edit, InstInfo, InstKind, Problem, Slot, SlotSet};
use genlab_model::schedule::{DependenceGraph, Node};
use genlab_model::strategy::{Context, Scheduler};
use genlab_simulator::{Options, simulate};

use crate::harness::{Altered, Cell, builtin_shaders, noise, workload};

fn case(name: &str) -> Shader {
    builtin_shaders(name).next().unwrap().1
}

fn allocated(cell: &Cell, shader: &Shader) -> (Problem, Allocation) {
    let problem = first_problem(&cell.select(shader), &cell.config()).unwrap();
    let allocation = cell.allocator.instance().allocate(&problem, &Context::default()).unwrap();
    assert_eq!(check(&problem, &allocation), Ok(()));
    (problem, allocation)
}

#[test]
fn every_swapped_source_register_is_caught() {
    let (problem, allocation) =
        allocated(&Cell::new(Simd::X16, 48, "linear-scan", "none"), &case("loop_exit_live_after"));
    let mut swaps = 0;
    for (index, info) in problem.insts.values().enumerate().filter(|(_, info)| info.uses.len() == 2) {
        let mut damaged = allocation.clone();
        damaged.operands[index].swap(0, 1);
        if damaged != allocation && info.uses[0].values.len() == info.uses[1].values.len() {
            assert!(matches!(check(&problem, &damaged), Err(CheckError::WrongValue { .. })), "instruction {index}");
            swaps += 1;
        }
    }
    assert!(swaps > 50);
}

#[test]
fn a_dropped_fill_or_spill_is_caught() {
    let (problem, allocation) =
        allocated(&Cell::new(Simd::X16, 48, "linear-scan", "none"), &case("shared_barrier_scan"));
    let traffic: Vec<usize> =
        (0..allocation.edits.len()).filter(|&index| allocation.edits[index].1.spill_slot().is_some()).collect();
    assert!(traffic.len() > 50);
    for index in traffic {
        let mut damaged = allocation.clone();
        let (inst, edit) = damaged.edits.remove(index);
        assert!(matches!(check(&problem, &damaged), Err(CheckError::WrongValue { .. })), "`{edit}` before {inst}");
    }
}

/// `%kept` is dead in the `then` arm and in the loop, where scalars are written, yet parked lanes hold it.
const PARKED: [&str; 2] = [
    "compute 16; buffer0; buffer1 uniform
    %id = local_index; %at = shl %id, 2; %kept = load buffer0 %at; %odd = and %id, 1; %c = ine %odd, 0
    if %c { %u = load buffer1 0; %v = iadd %u, %id; store buffer0 %at, %v } else { %w = iadd %kept, 1; store buffer0 %at, %w }",
    "compute 16; buffer0; buffer1 uniform
    %id = local_index; %at = shl %id, 2
    %kept = loop (%i = %id) {
        %done = uge %i, 15
        if %done { %last = load buffer0 %at; break %last }
        %u = load buffer1 0; %step = or %u, 1; %small = and %step, 3; %next = iadd %i, %small
        continue %next
    }
    store buffer0 %at, %kept",
];

#[test]
fn a_nomask_write_over_parked_lanes_is_caught() {
    let cell = Cell::new(Simd::X16, 128, "linear-scan", "none");
    for text in PARKED {
        let (mut problem, _) = allocated(&cell, &text.parse().unwrap());
        // Forget what is reserved for parked lanes: keep only what textbook liveness would ask for.
        let load = problem
            .insts
            .values()
            .find(|info| info.block.as_u32() > 0 && info.thread_accesses.iter().any(|a| a.dwords.len() == 16));
        let load = load.unwrap().clone();
        let target = Slot((load.thread_accesses[0].dwords.start / 16) as u8);
        for info in problem.insts.values_mut().filter(|info| info.block != load.block || info.kind != InstKind::Op) {
            if info.thread_accesses.iter().all(|access| !access.dwords.contains(&(16 * u16::from(target.0)))) {
                info.reserved.remove(target);
            }
        }
        // Make the allocator choose that slot for the loaded lane value, as it now may.
        let is_load = |info: &&mut InstInfo| info.defs.first().is_some_and(|def| def.within != SlotSet::ALL);
        problem.insts.values_mut().find(is_load).unwrap().defs[0].within = SlotSet::run(target, 1);
        let allocation = cell.allocator.instance().allocate(&problem, &Context::default()).unwrap();
        let error = check(&problem, &allocation).unwrap_err();
        assert!(
            matches!(error, CheckError::WrongValue { cause: Cause::Parked(_), slot, .. } if slot == target),
            "{error}"
        );
    }
}

#[test]
fn a_lane_value_over_a_thread_value_is_caught() {
    let cell = Cell::new(Simd::X16, 32, "linear-scan:order=first-fit", "none");
    let (mut problem, _) = allocated(&cell, &case("uniform_across_divergent_loop"));
    let header = SlotSet::run(Slot(0), 1);
    let touches_threads = |info: &InstInfo| !info.thread_accesses.is_empty();
    problem.insts.values_mut().filter(|info| !touches_threads(info)).for_each(|info| info.reserved &= header);
    let allocation = cell.allocator.instance().allocate(&problem, &Context::default()).unwrap();
    let error = check(&problem, &allocation).unwrap_err();
    assert!(
        matches!(error, CheckError::WrongThreadValue { .. } | CheckError::WrongValue { cause: Cause::Parked(_), .. }),
        "{error}"
    );
}

#[test]
fn the_pipeline_refuses_malformed_allocations_without_panicking() {
    let cell = Cell::new(Simd::X16, 32, "linear-scan", "none");
    let selected = cell.select(&case("wide_load_fragmentation"));
    let damages: [fn(&mut Allocation); 7] = [
        |allocation| allocation.operands.truncate(3),
        |allocation| allocation.operands.iter_mut().for_each(|slots| slots.clear()),
        |allocation| allocation.operands.iter_mut().flatten().for_each(|slot| *slot = Slot(255)),
        |allocation| allocation.operands.iter_mut().flatten().for_each(|slot| *slot = Slot(0)),
        |allocation| allocation.edits.reverse(),
        |allocation| allocation.edits[0].1 = Edit::Move { from: Slot(200), to: Slot(30) },
        |allocation| allocation.edits.retain(|(_, edit)| !matches!(edit, Edit::Fill { .. })),
    ];
    for damage in damages {
        let allocator =
            &Altered(cell.allocator.instance(), |_: &Problem, allocation: &mut Allocation| damage(allocation));
        let result = compile(&selected, &Config { allocator, ..cell.config() });
        assert!(matches!(result, Err(Error::Check(_))), "{result:?}");
    }
}

/// Exchanges the ends of the first edge of each block.
struct BreaksADependence;

impl Scheduler for BreaksADependence {
    fn schedule(&self, graph: &DependenceGraph, _: &Context) -> Vec<Node> {
        let mut order: Vec<Node> = graph.nodes.keys().collect();
        if let Some((node, edge)) = graph.nodes.iter().find_map(|(node, info)| Some((node, info.successors.first()?))) {
            order.swap(node.as_u32() as usize, edge.node.as_u32() as usize);
        }
        order
    }
}

#[test]
fn a_broken_dependence_is_caught_before_and_after_allocation() {
    let cell = Cell::new(Simd::X16, 128, "linear-scan", "none");
    let selected = cell.select(&case("phi_swap_lost_copy"));
    for config in [
        Config { scheduler: &BreaksADependence, ..cell.config() },
        Config { post_scheduler: &BreaksADependence, ..cell.config() },
    ] {
        let Err(Error::Check(cause)) = compile(&selected, &config) else { panic!("it was accepted") };
        assert!(cause.contains("is placed before it"), "{cause}");
    }
}

/// The last line of defence: damage done after every static check still shows in the simulator.
#[test]
fn damaged_machine_code_does_not_pass_for_correct() {
    let cell = Cell::new(Simd::X16, 48, "linear-scan", "none");
    let (shader, workload) = (case("live200_divergent_branch"), workload([noise(1, 4096), noise(2, 4096)]));
    let (compiled, _) = cell.run(&shader, &workload).unwrap();
    let expected = simulate(&compiled.kernel, &workload, &cell.device, &Options::default()).unwrap().resources;
    let is_spill =
        |it: &Instruction| GEN9.envelope(it).is_some_and(|it| matches!(it.message, Message::ScratchWrite { .. }));
    let damages: [&dyn Fn(&mut Instruction); 2] = [&|spill| *spill = Instruction::nop(), &|spill| spill.no_mask = true];
    for damage in damages {
        let mut code = decode(&compiled.kernel.code, &GEN9).unwrap().instructions;
        code.iter_mut().filter(|it| is_spill(it)).for_each(damage);
        let mut kernel = compiled.kernel.clone();
        kernel.code = encode(&code, &GEN9).unwrap();
        let run = simulate(&kernel, &workload, &cell.device, &Options::default());
        assert!(!run.is_ok_and(|run| run.resources == expected));
    }
}
