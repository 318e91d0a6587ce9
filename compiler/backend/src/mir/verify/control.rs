//! The shape of blocks and of the edges between them.

use super::{Verified, require};
use crate::mir::{Flow, Function, Inst, Op};
use crate::problem::Block;

pub(super) fn verify(function: &Function) -> Verified {
    let mut in_tree = Vec::new();
    flatten(&function.flow, &mut in_tree);
    if !in_tree.into_iter().eq(function.blocks.keys()) {
        return Err("the tree of regions does not have each block once, in layout order".to_owned());
    }
    // Edges are judged by the labels and terminators at their ends, so those come first.
    [shape, edges].into_iter().try_for_each(|check| {
        function.blocks.keys().try_for_each(|block| check(function, block).map_err(|fault| format!("{block} {fault}")))
    })
}

fn flatten(flow: &[Flow], blocks: &mut Vec<Block>) {
    for part in flow {
        match part {
            Flow::Block(block) => blocks.push(*block),
            Flow::If(then, otherwise) => [then, otherwise].into_iter().for_each(|arm| flatten(arm, blocks)),
            Flow::Loop(body) => flatten(body, blocks),
        }
    }
}

/// How many successors an instruction has, if it is a terminator.
fn successors(inst: &Inst) -> Option<usize> {
    match inst.op {
        Op::Jump => Some(1),
        Op::Branch { .. } => Some(2),
        _ => inst.ends_thread().then_some(0),
    }
}

fn shape(function: &Function, block: Block) -> Result<(), &'static str> {
    let data = &function.blocks[block];
    let [label, body @ .., terminator] = &data.insts[..] else { return Err("lacks a label or a terminator") };
    require(label.op == Op::Label, "does not start with a label")?;
    require(
        body.iter().all(|inst| inst.op != Op::Label && successors(inst).is_none()),
        "has a label or a terminator inside",
    )?;
    require(successors(terminator) == Some(data.info.successors.len()), "has no terminator that suits its successors")?;
    let is_entry = block.as_u32() == Function::ENTRY;
    require(data.dominator.map_or(is_entry, |dominator| dominator < block), "does not follow its dominator")
}

fn edges(function: &Function, block: Block) -> Result<(), &'static str> {
    let data = &function.blocks[block];
    let terminator = &data.insts[data.insts.len() - 1];
    for &predecessor in &data.info.predecessors {
        let leads_here = function.blocks.get(predecessor).is_some_and(|from| from.info.successors.contains(&block));
        require(leads_here, "has a predecessor that does not lead to it")?;
    }
    for &successor in &data.info.successors {
        let next = function.blocks.get(successor).filter(|next| next.info.predecessors.contains(&block));
        let next = next.ok_or("has a successor that does not know of it")?;
        let params = next.insts[0].defs.len();
        if terminator.op == Op::Jump {
            require(terminator.srcs.len() == params, "does not pass one argument for each parameter")?;
        } else {
            // An allocator's edits need a home on each edge.
            require(next.info.predecessors.len() == 1 && params == 0, "branches along a critical edge")?;
        }
    }
    Ok(())
}
