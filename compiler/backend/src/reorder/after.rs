//! Scheduling after allocation, on machine instructions. The edges are those of the hardware's
//! scoreboard, which tracks whole registers.

use cranelift_entity::EntityRef;
use genlab_isa::{Device, Footprint, GRF_COUNT, Registers};

use super::costs::node_costing;
use super::hazards::{History, MemoryOrder, Wait};
use crate::emit::Emitted;
use crate::mir::FLAG_COUNT;
use crate::schedule::{DependenceGraph, OrderError};
use crate::strategy::{Context, Scheduler};

const ACCUMULATORS: usize = 3;

/// Reorders code that has no branch, barrier or fence in it.
pub(crate) fn schedule_machine_code(
    code: &mut Vec<Emitted>,
    device: &Device,
    scheduler: &dyn Scheduler,
    context: &Context,
) -> Result<(), OrderError> {
    if code.len() < 2 {
        return Ok(());
    }
    let graph = graph_of(code, device);
    let order = scheduler.schedule(&graph, context);
    graph.check_order(&order)?;
    *code = order.into_iter().map(|node| code[node.index()]).collect();
    Ok(())
}

fn graph_of(code: &[Emitted], device: &Device) -> DependenceGraph {
    let mut graph = DependenceGraph::default();
    graph.nodes.reserve(code.len());
    let mut registers = vec![History::default(); GRF_COUNT + FLAG_COUNT + ACCUMULATORS + 1];
    let mut memory = MemoryOrder::default();
    for Emitted { instruction, access, .. } in code {
        let node = graph.nodes.push(node_costing(device.cost(instruction), 1));
        let footprint = Footprint::of(instruction);
        let hold = if instruction.send.is_some() { device.latency.payload_release } else { 0 };
        indices(&footprint.reads).for_each(|index| registers[index].read(&mut graph, node, Wait::ForResult, hold));
        indices(&footprint.writes).for_each(|index| registers[index].write(&mut graph, node, Wait::ForResult));
        memory.add(&mut graph, node, *access);
    }
    graph
}

/// Numbers the GRFs, then the flags, the accumulators and a0.
fn indices(registers: &Registers) -> impl Iterator<Item = usize> + use<> {
    let others = u32::from(registers.flags)
        | u32::from(registers.accumulators) << FLAG_COUNT
        | u32::from(registers.address) << (FLAG_COUNT + ACCUMULATORS);
    let others = (0..u32::BITS - others.leading_zeros()).filter(move |bit| others >> bit & 1 != 0);
    registers.grf_numbers().chain(others.map(|bit| GRF_COUNT + bit as usize))
}
