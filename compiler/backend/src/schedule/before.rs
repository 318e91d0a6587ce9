//! Scheduling before allocation, on machine IR in SSA form, where only true dependences and memory
//! order constrain it.

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_isa::{Class, Device, GRF_BYTES, Opcode};
use rustc_hash::FxHashMap;

use super::hazards::MemoryOrder;
use super::{DependenceGraph, Node, NodeInfo, OrderError, Register, RegisterInfo, checked_order, node_costing};
use crate::mir::{Function, Inst, Op, Reg};
use crate::problem::Block;
use crate::strategy::{Context, Scheduler};

/// Machine IR in the order in which it will be allocated.
pub(crate) struct Scheduled(pub Function);

/// The dependence graph of each block.
pub(crate) struct Graphs(Vec<DependenceGraph>);

impl Graphs {
    /// `grfs` is the register budget, of which r0 takes one throughout.
    pub fn of(function: &Function, device: &Device, grfs: u32) -> Self {
        let live_in = live_in(function);
        let graph = |block: Block| {
            let mut graph = graph_of(function, block, &live_in, device);
            graph.budget_bytes = grfs.saturating_sub(1) * GRF_BYTES as u32;
            graph
        };
        Graphs(function.blocks.keys().map(graph).collect())
    }

    pub fn schedule(
        &self,
        function: &Function,
        scheduler: &dyn Scheduler,
        context: &Context,
    ) -> Result<Scheduled, OrderError> {
        let mut scheduled = function.clone();
        for ((block, data), graph) in function.blocks.iter().zip(&self.0) {
            let order = checked_order(scheduler, graph, context)?;
            for (place, node) in scheduled.blocks[block].insts[1..].iter_mut().zip(order) {
                place.clone_from(&data.insts[1 + node.index()]);
            }
        }
        Ok(Scheduled(scheduled))
    }
}

/// The registers that are live on entry to each block, sorted, without its parameters.
fn live_in(function: &Function) -> SecondaryMap<Block, Vec<Reg>> {
    let mut home: SecondaryMap<Reg, Option<Block>> = SecondaryMap::with_capacity(function.classes.len());
    let mut uses = Vec::new();
    for (block, data) in &function.blocks {
        for inst in &data.insts {
            uses.extend(inst.uses().filter(|&reg| home[reg] != Some(block)).map(|reg| (reg, block)));
            inst.defs.iter().for_each(|&def| home[def] = Some(block));
        }
    }
    uses.sort_unstable();
    let mut live_in: SecondaryMap<Block, Vec<Reg>> = SecondaryMap::with_capacity(function.blocks.len());
    // Popping keeps each register's blocks together, so the lists come out in descending order.
    while let Some((reg, block)) = uses.pop() {
        if home[reg] != Some(block) && live_in[block].last() != Some(&reg) {
            live_in[block].push(reg);
            uses.extend(function.blocks[block].info.predecessors.iter().map(|&predecessor| (reg, predecessor)));
        }
    }
    live_in.values_mut().for_each(|regs| regs.reverse());
    live_in
}

fn graph_of(
    function: &Function,
    block: Block,
    live_in: &SecondaryMap<Block, Vec<Reg>>,
    device: &Device,
) -> DependenceGraph {
    let data = &function.blocks[block];
    let (label, terminator) = (&data.insts[0], &data.insts[data.insts.len() - 1]);
    let bytes = |reg: Reg| if reg == function.header { 0 } else { 4 * function.dwords(reg) };
    let mut graph = DependenceGraph {
        live_in_bytes: live_in[block].iter().chain(&label.defs).map(|&reg| bytes(reg)).sum(),
        ..DependenceGraph::default()
    };
    let mut registers: FxHashMap<Reg, (Register, Option<Node>)> = FxHashMap::default();
    let mut memory = MemoryOrder::default();
    for inst in &data.insts[1..data.insts.len() - 1] {
        let node = graph.nodes.push(cost(function, inst, device));
        let mut enter = |graph: &mut DependenceGraph, reg: Reg, def: Option<Node>| {
            *registers.entry(reg).or_insert_with(|| {
                let live_out = data.info.successors.iter().any(|&next| live_in[next].binary_search(&reg).is_ok());
                (graph.registers.push(RegisterInfo { bytes: bytes(reg), live_out }), def)
            })
        };
        for reg in inst.uses() {
            let (register, def) = enter(&mut graph, reg, None);
            if !graph.nodes[node].uses.contains(&register) {
                graph.nodes[node].uses.push(register);
            }
            if let Some(def) = def {
                graph.add_edge(def, node, graph.nodes[def].latency);
            }
        }
        for &reg in &inst.defs {
            let (register, _) = enter(&mut graph, reg, Some(node));
            graph.nodes[node].defs.push(register);
        }
        memory.add(&mut graph, node, inst.access());
    }
    for &(register, _) in terminator.uses().filter_map(|reg| registers.get(&reg)) {
        graph.registers[register].live_out = true;
    }
    graph
}

/// What the machine instructions behind an instruction will cost.
fn cost(function: &Function, inst: &Inst, device: &Device) -> NodeInfo {
    let per_lane = inst.defs.first().is_none_or(|&def| function.is_lane(def));
    let eighths = if per_lane { u32::from(function.lanes()) / 8 } else { 1 };
    let wide = |class| node_costing(device.class_cost(class, eighths.min(2)), eighths.div_ceil(2));
    let narrow = |class, count| node_costing(device.class_cost(class, 1), count);
    match inst.op {
        Op::Alu(alu) => match alu.opcode {
            opcode if opcode.is_integer_divide() => narrow(Class::IntegerDivide, eighths),
            Opcode::MathPow => wide(Class::Pow),
            opcode if opcode.is_math() => wide(Class::Math),
            Opcode::Lrp | Opcode::Pln => wide(Class::Plane),
            Opcode::Mul if !alu.ty.is_float() && inst.srcs[1].ty.bytes() == 4 => wide(Class::IntegerMultiply),
            _ => wide(Class::Alu),
        },
        Op::MulHigh | Op::ToHalf => narrow(Class::Alu, 2 * eighths),
        Op::BlockLoad { .. } => narrow(Class::Memory, 3),
        Op::Send(send) => wide(Class::of_message(&send.message)),
        Op::NarrowSend(send) => narrow(Class::of_message(&send.message), eighths * (1 + inst.srcs.len() as u32)),
        Op::Interpolate => wide(Class::Plane),
        Op::Shuffle | Op::Scan(_) => narrow(Class::Alu, 8),
        Op::Barrier => narrow(Class::Barrier, 3),
        Op::Fence if inst.temp.is_some() => narrow(Class::Fence, 1),
        _ => wide(Class::Alu),
    }
}
