//! Takes scalars out of SSA form: a scalar parameter becomes a register that each jump writes.
//!
//! Where the argument can be computed straight into that register, as a loop counter usually can,
//! there is no copy.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::mir::{Class, Function, Inst, Intervals, Level, Op, Reg, Src};
use crate::problem::Block;

pub(crate) fn run(function: &mut Function) {
    let renamed = coalesce(function);
    for inst in function.insts_mut() {
        inst.defs.iter_mut().for_each(|def| *def = renamed[*def].unwrap_or(*def));
        for src in &mut inst.srcs {
            if let Some(param) = src.reg().and_then(|reg| renamed[reg]) {
                src.rename(param);
            }
        }
    }
    for block in function.blocks.keys() {
        let (lanes, scalars): (Vec<_>, Vec<_>) =
            function.passed(block).partition(|&(param, _)| function.is_lane(param));
        if !scalars.is_empty() {
            let mut code = copies(function, scalars);
            code.push(Inst::new(Op::Jump, [], lanes.into_iter().map(|(_, arg)| arg)));
            let insts = &mut function.blocks[block].insts;
            insts.pop();
            insts.append(&mut code);
        }
    }
    let Function { blocks, classes, .. } = function;
    for block in blocks.values_mut() {
        block.insts[0].defs.retain(|param| classes[*param] != Class::Scalar);
    }
    function.level = Level::ScalarsOutOfSsa;
}

/// The parameter whose register each argument can have.
fn coalesce(function: &Function) -> SecondaryMap<Reg, Option<Reg>> {
    let intervals = Intervals::of(function);
    let mut computed = EntitySet::new();
    let mut last_read: SecondaryMap<Reg, usize> = SecondaryMap::new();
    for (position, inst) in function.insts().enumerate() {
        inst.uses().for_each(|reg| last_read[reg] = position);
        if inst.op != Op::Label {
            computed.extend(inst.defs.iter().copied().filter(|&def| function.classes[def] == Class::Scalar));
        }
    }
    let mut renamed: SecondaryMap<Reg, Option<Reg>> = SecondaryMap::new();
    for (block, data) in &function.blocks {
        let jump = intervals.start(block) + data.insts.len() - 1;
        for (param, arg) in function.passed(block).filter(|&(param, _)| !function.is_lane(param)) {
            let Some(arg) = arg.plain().filter(|&arg| computed.contains(arg) && renamed[arg].is_none()) else {
                continue;
            };
            let (target, born) = (data.info.successors[0], intervals[arg].first);
            let back_edge = target <= block;
            // Writing the parameter early is safe only if no other jump to the target can follow. That holds within this
            // block, and within the whole loop if this is its only back edge.
            let earliest = if back_edge && is_only_back_edge(function, target) { target } else { block };
            // Round a loop, the parameter's old value must be dead by then.
            let free = !back_edge || last_read[param] <= born;
            if born > intervals.start(earliest) && intervals[arg].last <= jump && free {
                log::trace!("{arg} is computed straight into the parameter {param}");
                renamed[arg] = Some(param);
            }
        }
    }
    renamed
}

fn is_only_back_edge(function: &Function, header: Block) -> bool {
    function.blocks[header].info.predecessors.len() == 2
}

/// A parallel copy. An argument that is itself overwritten goes through a scalar of its own.
fn copies(function: &mut Function, mut moves: Vec<(Reg, Src)>) -> Vec<Inst> {
    moves.retain(|&(param, arg)| arg.plain() != Some(param));
    let mut code = Vec::new();
    for index in 0..moves.len() {
        let arg = moves[index].1;
        if moves[..index].iter().any(|&(param, _)| arg.reg() == Some(param)) {
            let saved = function.classes.push(Class::Scalar);
            code.push(Inst::mov(saved, arg));
            moves[index].1 = Src::of(saved);
        }
    }
    code.extend(moves.into_iter().map(|(param, arg)| Inst::mov(param, arg)));
    code
}
