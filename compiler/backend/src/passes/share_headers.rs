//! Where every texel fetch needs a header, most say nothing but how many channels are wanted. Those that are equal
//! become one, at the entry. Under pressure, `remat_thread_values` makes it again near its uses.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use crate::mir::{Function, Inst, Op, Reg};

pub(crate) fn run(function: &mut Function) {
    let mut shared: BTreeMap<u8, Inst> = BTreeMap::new();
    let mut replaced: SecondaryMap<Reg, Option<Reg>> = SecondaryMap::new();
    for block in function.blocks.values_mut() {
        block.insts.retain(|inst| {
            let Op::SamplerHeader { control: 0, state: 0, channels } = inst.op else { return true };
            replaced[inst.defs[0]] = Some(shared.entry(channels).or_insert_with(|| inst.clone()).defs[0]);
            false
        });
    }
    for src in function.insts_mut().flat_map(|inst| &mut inst.srcs) {
        if let Some(header) = src.reg().and_then(|reg| replaced[reg]) {
            src.rename(header);
        }
    }
    function.entry_mut().splice(1..1, shared.into_values());
}
