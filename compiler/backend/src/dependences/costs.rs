//! What a scheduler is told that an instruction costs.

use genlab_isa::{Class, Cost, Device, Opcode};

use crate::mir::{Function, Inst, Op};
use crate::schedule::{NodeInfo, Unit};

/// The machine instructions that a shuffle or a scan is taken to need. The true number depends on its kind.
const SUBGROUP_INSTRUCTIONS: u32 = 8;
/// A block load and a barrier each take two instructions for the header, and the message.
const HEADER_AND_MESSAGE: u32 = 3;

/// A node for `repeats` machine instructions of one cost.
pub(crate) fn node_costing(cost: Cost, repeats: u32) -> NodeInfo {
    let unit = match cost.unit {
        genlab_isa::Unit::Math | genlab_isa::Unit::Long => Unit::Math,
        genlab_isa::Unit::Integer => Unit::Integer,
        genlab_isa::Unit::Send => Unit::Send,
        genlab_isa::Unit::Fpu | genlab_isa::Unit::Branch => Unit::Alu,
    };
    let issue = cost.issue * repeats;
    let mut node = NodeInfo::default();
    (node.unit, node.issue, node.busy, node.latency) = (unit, issue, cost.busy * repeats, issue + cost.latency);
    node
}

/// What the machine instructions behind an instruction will cost.
pub(crate) fn estimate(function: &Function, inst: &Inst, device: &Device) -> NodeInfo {
    let per_lane = function.runs_per_lane(inst);
    let grfs = if per_lane { u32::from(function.grid.slot_grfs()) } else { 1 };
    // One instruction covers a piece of a slot, unless it is of a kind that takes only one GRF.
    let piece = u32::from(function.grid.piece_grfs());
    let wide = |class| node_costing(device.class_cost(class, grfs.min(piece)), grfs.div_ceil(piece));
    let narrow = |class, count| node_costing(device.class_cost(class, 1), count);
    match inst.op {
        Op::Alu(alu) => match alu.opcode {
            opcode if opcode.is_integer_divide() => narrow(Class::IntegerDivide, grfs),
            Opcode::MathPow => wide(Class::Pow),
            opcode if opcode.is_math() => wide(Class::Math),
            Opcode::Lrp | Opcode::Pln => wide(Class::Plane),
            Opcode::Mul if !alu.ty.is_float() && inst.srcs[1].ty.bytes() == 4 => wide(Class::IntegerMultiply),
            _ => wide(Class::giving(alu.ty)),
        },
        // A register of lanes makes two of doubles. Which moves will pack them is not known yet.
        Op::Double(_) => node_costing(device.class_cost(Class::Double, 2), grfs),
        Op::PackedCompare(_) => node_costing(device.class_cost(Class::Double, 2), inst.srcs.len() as u32 / 2),
        Op::Packed(..) => node_costing(device.class_cost(Class::Double, 2), 1),
        Op::Pack(_) => narrow(Class::Integer, function.grfs(inst.defs[0])),
        Op::Undefined => narrow(Class::Integer, 0),
        Op::JoinPayload { .. } => narrow(Class::Integer, function.grfs(inst.defs[0])),
        Op::Unpack { .. } | Op::Barycentric { .. } => narrow(Class::Integer, grfs),
        Op::MulHigh | Op::MulLow | Op::ToHalf => narrow(Class::Integer, 2 * grfs),
        Op::BlockLoad { .. } => narrow(Class::Memory, HEADER_AND_MESSAGE),
        Op::Send(send) => wide(Class::of_message(&send.message)),
        Op::NarrowSend(send) => narrow(Class::of_message(&send.message), grfs * (1 + inst.srcs.len() as u32)),
        Op::Interpolate => wide(Class::Plane),
        Op::Shuffle | Op::Scan(_) => narrow(Class::Alu, SUBGROUP_INSTRUCTIONS),
        Op::Barrier => narrow(Class::Barrier, HEADER_AND_MESSAGE),
        Op::Fence | Op::SharedFence if inst.temp.is_some() => narrow(Class::Fence, 1),
        _ => wide(Class::Integer),
    }
}
