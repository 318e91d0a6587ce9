//! Two things that glslang gets wrong about specialization constants.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op};

use crate::binary::{Binary, Id, Instruction};
use crate::error::Result;

/// The first word of an `OpSpecConstantOp` that selects.
const SELECT: u32 = 7 << 16 | Op::SpecConstantOp as u32;

fn is_specialization(inst: &Instruction) -> bool {
    matches!(inst.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstantOp)
}

/// The array types whose length is a specialization constant and that are copied to or from a buffer one element
/// at a time, each with the number of elements that is copied.
///
/// That number is the constant's default, or 1 for an expression. glslang copies so below SPIR-V 1.4, and at any
/// version if the elements hold booleans, which are integers in a buffer.
pub fn copied_lengths(words: &[u32], has_logical_copies: bool) -> Result<Vec<(Id, u32)>> {
    let binary = Binary::parse(words)?;
    let (mut constants, mut with_booleans, mut arrays) =
        (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
    for inst in &binary.globals {
        let parts = match inst.op {
            Op::TypeStruct => inst.operands,
            Op::TypeArray | Op::TypeVector => inst.operands.get(..1).unwrap_or_default(),
            _ => &[],
        };
        if inst.op == Op::TypeBool || parts.iter().any(|part| with_booleans.contains(part)) {
            with_booleans.insert(inst.result);
        }
        if is_specialization(inst) {
            constants.insert(inst.result);
        } else if inst.op == Op::TypeArray && constants.contains(&inst.word(1)?) {
            let is_in_buffer = binary.is_decorated(inst.result, None, Decoration::ArrayStride);
            if !has_logical_copies || is_in_buffer || with_booleans.contains(&inst.result) {
                arrays.insert(inst.result);
            }
        }
    }
    let mut copied = BTreeMap::new();
    for inst in binary.functions.values().flat_map(|function| function.blocks()).flat_map(|block| &block.body) {
        if let (Op::CompositeExtract, &[whole, index]) = (inst.op, inst.operands)
            && arrays.contains(&binary.type_of(whole))
        {
            // A copy takes the elements in order.
            let count = copied.entry(whole).or_insert(0);
            *count += u32::from(*count == index);
        }
    }
    Ok(copied
        .into_iter()
        .filter(|&(_, count)| count > 0)
        .map(|(whole, count)| (binary.type_of(whole), count))
        .collect())
}

/// Turns each `&&` and `||` of specialization constants into a constant.
///
/// glslang gives them a branch and a phi, and then uses the phi as if it were a constant: outside any function, or in
/// another one. The branch stays, with nothing in it.
pub fn hoist_short_circuits(words: &[u32]) -> Result<Vec<u32>> {
    let binary = Binary::parse(words)?;
    // For each constant, the word after its definition.
    let constants = binary.globals.iter().filter(|inst| inst.op != Op::Variable);
    let mut ends: FxHashMap<Id, usize> = constants.map(|inst| (inst.result, inst.extent().end)).collect();
    let mut phis = Vec::new();
    for function in binary.functions.values() {
        for phi in function.blocks().flat_map(|block| &block.phis) {
            if let &[left, header, right, _] = phi.operands
                && let Instruction { op: Op::BranchConditional, operands, .. } = function.block(header)?.terminator
            {
                phis.extend(operands.first().map(|&takes_right| (phi, [takes_right, right, left])));
            }
        }
    }
    // Ids are given out in order, so operands come first.
    phis.sort_by_key(|(phi, _)| phi.result);
    let mut edits = Vec::new();
    for (phi, operands) in phis {
        let Some(after) = operands.iter().try_fold(0, |last, id| Some(last.max(*ends.get(id)?))) else { continue };
        ends.insert(phi.result, after);
        edits.push((after..after, [&[SELECT, phi.result_type, phi.result, Op::Select as u32], &operands[..]].concat()));
        edits.push((phi.extent(), Vec::new()));
    }
    edits.sort_by_key(|(replaced, _)| replaced.start);
    let (mut edited, mut kept) = (Vec::with_capacity(words.len()), 0);
    for (replaced, replacement) in edits {
        edited.extend(words[kept..replaced.start].iter().chain(&replacement));
        kept = replaced.end;
    }
    edited.extend(&words[kept..]);
    Ok(edited)
}
