//! The number and the classes of each instruction's operands, its flag, and its tuples.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Verified, require};
use crate::mir::{Class, Function, Inst, Lanes, Level, Op, Reg, Src};
use crate::problem::Block;

type Checked = Result<(), &'static str>;
type Tuple = SmallVec<[Reg; 4]>;

pub(super) fn verify(function: &Function) -> Verified {
    let (mut flags, mut tuples) = (Vec::new(), SecondaryMap::new());
    let reached = |level| function.level >= level;
    function.verify_each(|block, inst| {
        counts(inst, reached(Level::FlagsAssigned))?;
        if reached(Level::ClassesChosen) {
            classes(function, block, inst)?;
        }
        if reached(Level::ConstantsLoaded) {
            let fits = |(index, src): (usize, &Src)| !src.is_immediate() || inst.takes_immediate(index);
            require(inst.srcs.iter().enumerate().all(fits), "has an immediate where the hardware takes none")?;
        }
        if reached(Level::FlagsAssigned) {
            flag(function, inst, &mut flags)?;
        }
        if reached(Level::TuplesIsolated) {
            isolation(function, inst, &mut tuples)?;
        }
        Ok(())
    })
}

fn counts(inst: &Inst, has_flags: bool) -> Checked {
    let condition = usize::from(!has_flags);
    let sources = match inst.op {
        Op::Alu(alu) => alu.opcode.source_count(),
        Op::Select { .. } => 2 + condition,
        Op::Branch { .. } => condition,
        Op::Packed(alu, _) => alu.opcode.source_count(),
        Op::MulHigh | Op::MulLow | Op::Shuffle => 2,
        Op::Pack(_) => inst.srcs.len().clamp(1, 2),
        Op::ToHalf | Op::FirstLane | Op::Demote { .. } | Op::Derivative { .. } | Op::Scan(_) | Op::Ballot { .. } => 1,
        Op::Send(send) | Op::NarrowSend(send) => inst.srcs.len().max(send.split.into()),
        _ => inst.srcs.len(),
    };
    require(inst.srcs.len() == sources, "has the wrong number of sources")?;
    // What only sets a flag needs no result.
    let only_sets_flag = inst.defs.is_empty() && inst.flag.is_some() && !inst.is_predicated();
    require(!inst.is_arithmetic() || inst.defs.len() == 1 || only_sets_flag, "does not have one result")
}

fn classes(function: &Function, block: Block, inst: &Inst) -> Checked {
    const FROM_LANES: &str = "makes a scalar from a lane value, whose lane 0 may be inactive";
    match inst.op {
        Op::Label if function.level >= Level::ScalarsOutOfSsa => {
            require(inst.defs.iter().all(|&def| function.classes[def] != Class::Scalar), "has a scalar parameter")
        }
        Op::Jump => require(
            function.passed(block).all(|(param, arg)| function.is_lane(param) || !function.varies(arg)),
            FROM_LANES,
        ),
        Op::FirstLane => require(function.blocks[block].converged, FROM_LANES),
        Op::Double(_) if inst.defs.iter().all(|&def| function.is_lane(def)) => Ok(()),
        Op::Double(_) | Op::Pack(Lanes::All) | Op::Packed(_, Lanes::All) => {
            require(inst.srcs.iter().all(|&src| !function.varies(src)), FROM_LANES)
        }
        _ if inst.is_message() => {
            require(inst.defs.iter().all(|&def| function.is_lane(def)), "has a response that is no lane value")
        }
        _ if inst.is_arithmetic() && !function.runs_per_lane(inst) => {
            require(inst.srcs.iter().all(|&src| !function.varies(src)), FROM_LANES)
        }
        _ => Ok(()),
    }
}

/// `held` has the contents of each flag. They last only within a block.
fn flag(function: &Function, inst: &Inst, held: &mut Vec<Option<u32>>) -> Checked {
    if inst.op == Op::Label {
        held.clear();
        held.resize(function.target.flags.into(), None);
    }
    let Some(used) = inst.flag else { return require(!inst.is_predicated(), "has no flag") };
    let is_reserved = function.tracks_live_pixels && used.flag == Function::LIVE_PIXELS;
    let content =
        held.get_mut(usize::from(used.flag.0)).filter(|_| !is_reserved).ok_or("has a flag that it may not use")?;
    if !inst.is_predicated() {
        *content = Some(used.id);
    }
    require(*content == Some(used.id), "reads a flag that does not hold its condition")
}

/// `tuples` has the tuple of each value so far.
fn isolation(function: &Function, inst: &Inst, tuples: &mut SecondaryMap<Reg, Tuple>) -> Checked {
    let lane_values = |sources: &[Src]| {
        let regs: Option<Tuple> = sources.iter().map(|src| src.plain().filter(|&reg| function.is_lane(reg))).collect();
        regs.ok_or("passes something other than a plain lane value")
    };
    let mut bind = |parts: &Tuple| {
        parts.iter().filter(|_| parts.len() > 1).try_for_each(|&part| {
            let earlier = std::mem::replace(&mut tuples[part], parts.clone());
            let is_once = parts.iter().filter(|&&other| other == part).count() == 1;
            require(is_once && (earlier.is_empty() || earlier == *parts), "puts a value in a second place of a tuple")
        })
    };
    match inst.op {
        Op::Jump => lane_values(&inst.srcs).map(drop),
        Op::Send(send) if send.gathers => {
            let parts = &inst.srcs[send.headers.into()..];
            require(parts.iter().all(|&part| function.fills_registers(part)), "gathers less than whole registers")?;
            bind(&inst.defs)
        }
        Op::Send(send) => {
            send.payloads(inst.srcs.len()).try_for_each(|payload| bind(&lane_values(&inst.srcs[payload])?))?;
            bind(&inst.defs)
        }
        _ => Ok(()),
    }
}
