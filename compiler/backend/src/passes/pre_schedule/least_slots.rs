//! A lower bound on the slots that an order needs if nothing is spilled.
//!
//! It needs only one block's graph, so a hopeless order is dropped before the other blocks are scheduled and before
//! anything is placed. It knows nothing of reservations: an order that passes may still have to spill.

use cranelift_entity::{EntityRef, EntitySet};
use genlab_isa::Opcode;

use crate::mir::{Alu, Function, Op, Reg};
use crate::schedule::{DependenceGraph, Node, Register};

/// The [`resident_values`] of one block.
pub(super) struct Resident {
    /// Those that its graph names.
    pub registers: EntitySet<Register>,
    /// How many are live on entry, named or not.
    pub on_entry: u32,
}

/// The lane values that need slots of their own under any allocator that does not spill. Copies may share
/// one, what reads no lane value may be computed again, and a condition may live in a flag.
pub(super) fn resident_values(function: &Function) -> EntitySet<Reg> {
    let mut resident = EntitySet::with_capacity(function.classes.len());
    for inst in function.insts() {
        let is_cheap = |alu: Alu| alu.opcode == Opcode::Mov || !inst.uses().any(|reg| function.is_lane(reg));
        if !matches!(inst.op, Op::Alu(alu) if is_cheap(alu)) {
            resident.extend(inst.defs.iter().copied().filter(|&def| function.is_lane(def)));
        }
        if let Some(condition) = inst.srcs.last().filter(|_| inst.is_predicated()).and_then(|src| src.reg()) {
            resident.remove(condition);
        }
    }
    resident
}

/// The most resident values that are live at once under an order.
pub(super) fn least_slots(graph: &DependenceGraph, resident: &Resident, order: &[Node]) -> u32 {
    let mut unread = vec![0u32; graph.registers.len()];
    graph.nodes.values().flat_map(|info| &info.uses).for_each(|register| unread[register.index()] += 1);
    let (mut live, mut most) = (resident.on_entry, resident.on_entry);
    for info in order.iter().map(|&node| &graph.nodes[node]) {
        for &register in info.uses.iter().filter(|&&register| resident.registers.contains(register)) {
            unread[register.index()] -= 1;
            debug_assert!(live > 0, "a value is read that is not live");
            live -= u32::from(unread[register.index()] == 0 && !graph.registers[register].live_out);
        }
        let defs = info.defs.iter().filter(|&&register| resident.registers.contains(register));
        live += defs.filter(|&&def| unread[def.index()] > 0 || graph.registers[def].live_out).count() as u32;
        most = most.max(live);
    }
    most
}
