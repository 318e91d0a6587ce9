//! Scheduling after allocation, on machine instructions. The edges are those of the hardware's
//! scoreboard, which tracks whole registers.

use cranelift_entity::EntityRef;
use genlab_isa::{Device, Footprint, Registers};

use crate::clock::Clock;
use crate::code::{Code, Emitted};
use crate::dependences::{History, MemoryOrder, Wait, node_costing};
use crate::schedule::{DependenceGraph, OrderError};
use crate::strategy::{Context, Scheduler};
use crate::{Config, Error};

pub(crate) fn run(mut code: Code, config: &Config, clock: &Clock) -> Result<Code, Error> {
    let context = Context::new(config.scheduler_seed);
    clock.scheduling(|| code.each_run(|run| reorder(run, config.device, config.post_scheduler, &context)))?;
    Ok(code)
}

/// Reorders code that has no branch, barrier or fence in it.
fn reorder(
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
    let mut registers = vec![History::default(); Registers::GRFS.start + device.target.grf_count() as usize];
    let mut memory = MemoryOrder::default();
    for Emitted { instruction, access, .. } in code {
        let node = graph.nodes.push(node_costing(device.cost(instruction), 1));
        let footprint = Footprint::of(instruction, device.target);
        // A message reads its payload some time after it issues.
        let hold = if instruction.send.is_some() { device.latency.payload_release } else { 0 };
        footprint.reads.indices().for_each(|index| registers[index].read(&mut graph, node, Wait::ForResult, hold));
        footprint.writes.indices().for_each(|index| registers[index].write(&mut graph, node, Wait::ForResult));
        memory.add(&mut graph, node, *access);
    }
    graph
}
