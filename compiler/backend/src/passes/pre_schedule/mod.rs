//! Scheduling before allocation: asks the scheduler for the order of each block, checks it and applies it.

mod graphs;
mod least_slots;

use cranelift_entity::EntityRef;

use self::graphs::BlockGraph;
pub(crate) use self::graphs::Graphs;
use self::least_slots::least_slots;
use crate::Error;
use crate::mir::{BlockData, Function};
use crate::schedule::{DependenceGraph, Node};
use crate::strategy::{Context, Orders, Scheduler};

/// The scheduler's orders for each block, which it may work out once for all its attempts.
pub(crate) struct BlockOrders<'a> {
    function: &'a Function,
    graphs: &'a [BlockGraph],
    /// Nothing for a block that has only one order.
    orders: Vec<Option<Orders<'a>>>,
    /// The block that ended the last attempt, and so is likely to end the next.
    worst: usize,
}

impl<'a> BlockOrders<'a> {
    pub fn new(function: &'a Function, graphs: &'a Graphs, scheduler: &'a dyn Scheduler, context: &Context) -> Self {
        let orders =
            |each: &'a BlockGraph| (each.graph.nodes.len() > 1).then(|| scheduler.orders(&each.graph, context));
        BlockOrders { function, graphs: &graphs.0, orders: graphs.0.iter().map(orders).collect(), worst: 0 }
    }

    /// The blocks that have several instructions, each with its checked order.
    pub fn of_attempt(&mut self, attempt: u32) -> Result<Vec<(DependenceGraph, Vec<Node>)>, Error> {
        let blocks = self.graphs.iter().zip(&mut self.orders);
        let orders = blocks.filter_map(|(each, orders)| Some((each.graph.clone(), orders.as_mut()?(attempt))));
        orders.map(|(graph, order)| Ok(graph.check_order(&order).map(|()| (graph, order))?)).collect()
    }
}

/// Gives up as soon as some block's order is seen to need more than `slots`.
pub(crate) fn run(blocks: &mut BlockOrders, attempt: u32, slots: Option<u32>) -> Result<Function, Error> {
    let BlockOrders { function, graphs, orders, worst } = blocks;
    let mut chosen = vec![Vec::new(); graphs.len()];
    for index in (*worst..graphs.len()).chain(0..*worst) {
        let BlockGraph { graph, resident } = &graphs[index];
        let order = orders[index].as_mut().map_or_else(|| graph.nodes.keys().collect(), |of| of(attempt));
        graph.check_order(&order)?;
        if slots.is_some_and(|slots| least_slots(graph, resident, &order) > slots) {
            *worst = index;
            return Err(Error::NoAllocation(format!("the order of block {index} needs more slots than there are")));
        }
        chosen[index] = order;
    }
    let reordered = |(data, order): (&BlockData, Vec<Node>)| {
        let body = order.into_iter().map(|node| 1 + node.index());
        let insts = [0].into_iter().chain(body).chain([data.insts.len() - 1]).map(|at| data.insts[at].clone());
        BlockData { insts: insts.collect(), info: data.info.clone(), ..*data }
    };
    Ok(function.with_blocks(function.blocks.values().zip(chosen).map(reordered)))
}
