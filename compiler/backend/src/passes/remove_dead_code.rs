//! Removes the instructions that selection folded into their users, and unread ends of responses.

use cranelift_entity::EntitySet;
use genlab_isa::{Message, SamplerOp};

use crate::mir::{Access, Function, Inst, Op, Reg};

/// Block parameters count as read, so one backward pass sees every use before its definition.
pub(crate) fn run(function: &mut Function) {
    let mut read: EntitySet<Reg> = EntitySet::with_capacity(function.classes.len());
    for block in function.blocks.values_mut().rev() {
        let mut kept = Vec::with_capacity(block.insts.len());
        for mut inst in block.insts.drain(..).rev() {
            if has_effect(&inst) || inst.defs.iter().any(|&def| read.contains(def)) {
                if matches!(inst.op, Op::Send(send) if may_stop_short(send.message)) {
                    while inst.defs.last().is_some_and(|&def| !read.contains(def)) {
                        inst.defs.pop();
                    }
                }
                read.extend(inst.uses());
                kept.push(inst);
            }
        }
        kept.reverse();
        block.insts = kept;
    }
}

fn may_stop_short(message: Message) -> bool {
    match message {
        // Mesa takes all four channels of it, though only two hold anything.
        Message::Sample { op: SamplerOp::LoadMcs, .. } => false,
        Message::Sample { .. } | Message::UrbRead { .. } => true,
        _ => false,
    }
}

fn has_effect(inst: &Inst) -> bool {
    matches!(inst.op, Op::Label | Op::Jump | Op::Branch { .. } | Op::End)
        || matches!(inst.access(), Access::Write(_) | Access::Fence)
}
