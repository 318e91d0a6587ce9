//! The problem as JSON: lists in which an item's position is its number. A key that came later is left out at its default.

use serde::{Deserialize, Serialize};

use super::{FORMAT_VERSION, ReadError, parse, print};
use crate::analysis::Liveness;
use crate::problem::{BlockInfo, InstInfo, LoopInfo, Machine, Problem, SlotSet, Value, ValueInfo};
use crate::strategy::Context;

#[derive(Serialize, Deserialize)]
struct Document {
    format_version: u32,
    seed: u64,
    simd: u32,
    slots: SlotSet,
    banks: Vec<u8>,
    blocks: Vec<BlockEntry>,
    insts: Vec<InstInfo>,
    values: Vec<ValueInfo>,
    loops: Vec<LoopInfo>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    fused: bool,
    #[serde(default)]
    machine: Machine,
}

#[derive(Serialize, Deserialize)]
struct BlockEntry {
    #[serde(flatten)]
    info: BlockInfo,
    /// Every allocator needs it, so it need not be written again in each language.
    live_in: Vec<Value>,
}

/// What an external allocator reads, and `genlab compile --emit problem` prints.
pub fn write_problem(problem: &Problem, context: &Context) -> String {
    let liveness = Liveness::new(problem);
    let entry =
        |(block, info): (_, &BlockInfo)| BlockEntry { info: info.clone(), live_in: liveness.live_in(block).into() };
    print(&Document {
        format_version: FORMAT_VERSION,
        seed: context.seed,
        simd: problem.simd,
        slots: problem.slots,
        banks: problem.banks.clone(),
        blocks: problem.blocks.iter().map(entry).collect(),
        insts: problem.insts.values().cloned().collect(),
        values: problem.values.values().cloned().collect(),
        loops: problem.loops.values().cloned().collect(),
        fused: problem.fused,
        machine: problem.machine.clone(),
    })
}

/// Reads a problem that genlab wrote, such as one kept for a test. The invariants of [`Problem`] are
/// taken on trust.
pub fn read_problem(json: &[u8]) -> Result<(Problem, Context), ReadError> {
    let Document { seed, simd, slots, banks, blocks, insts, values, loops, fused, machine, .. } = parse(json)?;
    let blocks = blocks.into_iter().map(|entry| entry.info).collect();
    let (insts, values, loops) = (insts.into(), values.into(), loops.into());
    Ok((Problem { simd, slots, banks, blocks, insts, values, loops, fused, machine }, Context::new(seed)))
}
