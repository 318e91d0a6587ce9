//! The story of one compilation: what each machine instruction is for, and where each value lies when.
//!
//! It is worked out afterwards from what the passes leave behind, so tracing cannot change the code.
//! Time is counted in the problem's instructions: the order that the allocator saw.

mod segments;

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_ir::LineTag;
use rustc_hash::FxHashMap;

use crate::attempts::Spilling;
use crate::clock::Clock;
use crate::code::Provenance;
use crate::compile::Products;
use crate::mir::{self, Class, Function, Intervals, Op, Reg};
use crate::observer::Observer;
use crate::placed::{Allocated, Placed};
use crate::problem::{Allocation, Inst, Location, Problem};
use crate::{Compiled, Config, Error, Selected};
use segments::Occupancy;

/// What became of each instruction and value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trace {
    /// The problem whose allocation was kept.
    pub problem: Problem,
    /// That allocation.
    pub allocation: Allocation,
    /// One for each of the problem's instructions.
    pub steps: Vec<Step>,
    /// The problem's values, and then the thread values.
    pub values: Vec<TracedValue>,
    /// For each edit, the value that it moves. `None` if nothing reads what it writes.
    pub edit_values: Vec<Option<usize>>,
    /// Where the values lie when.
    pub segments: Vec<Segment>,
    /// One for each machine instruction.
    pub purposes: Vec<Purpose>,
    /// The registers that the budget leaves, in order.
    pub registers: Vec<u8>,
}

/// One instruction of the problem.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The source line that it serves.
    pub line: LineTag,
    /// The GRFs that lane values would take if none were spilled.
    pub lane_grfs: u32,
    /// The GRFs that thread values take.
    pub thread_grfs: u32,
}

/// A lane value or a thread value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TracedValue {
    /// The source's name for it, for what it copies, or for the parameter that it is passed to.
    pub name: Option<Arc<str>>,
    /// Its register in the machine IR after selection, unless a later pass made it.
    pub selected_as: Option<u32>,
    /// The first instruction that writes it.
    pub def: Inst,
    /// What kind of value it is.
    pub class: ValueClass,
    /// The first of the values that pass through one spill slot under several names, as around a loop.
    pub spilled_as: usize,
}

/// A lane value, or one of the kinds of thread value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueClass {
    /// A dword for each lane, placed by the allocator.
    Lane,
    /// One dword for all lanes.
    Scalar,
    /// Part of the thread payload.
    Payload,
    /// A header, a block of constants or a temporary.
    Block,
}

/// A segment of a live range: a value lies somewhere from a write until the last read of that write.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Segment {
    /// An index into [`Trace::values`].
    pub value: usize,
    /// Dwords of the register file; `None` for scratch memory.
    pub dwords: Option<Range<u32>>,
    /// In half steps: `2i` is before instruction `i`, where its edits run, and `2i + 1` is the instruction.
    pub during: Range<u32>,
}

/// What a machine instruction is for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Purpose {
    /// The instruction that it carries out, or before which its edit stands.
    pub step: Inst,
    /// An index into [`Allocation::edits`].
    pub edit: Option<usize>,
}

/// Like [`compile`](crate::compile()), which gives the same kernel.
pub fn compile_traced(selected: &Selected, config: &Config) -> Result<(Compiled, Trace), Error> {
    let Products { compiled, allocated: Allocated { placed, allocation }, provenance } =
        crate::register_steps::run(selected, config, Spilling::Allowed, &Clock::start(), &Observer::default())?;
    let purpose = |made_for| match made_for {
        Provenance::Inst(step) => Purpose { step, edit: None },
        Provenance::Edit(index) => Purpose { step: allocation.edits[index as usize].0, edit: Some(index as usize) },
    };
    let purposes = provenance.into_iter().map(purpose).collect();
    let occupancy = Occupancy::follow(&placed.problem, &allocation);
    let (values, segments) = values_and_segments(selected, &placed, &occupancy);
    let mut registers: Vec<u8> = placed.file.slots().iter().flat_map(|slot| placed.file.grfs_of(slot)).collect();
    registers.sort_unstable();
    let edit_values = occupancy.edits.iter().map(|value| value.map(EntityRef::index)).collect();
    let steps = steps(&placed);
    Ok((
        compiled,
        Trace { problem: placed.problem, allocation, steps, values, edit_values, segments, purposes, registers },
    ))
}

fn steps(placed: &Placed) -> Vec<Step> {
    let grfs = placed.lane_grfs().into_iter().zip(&placed.thread_grfs);
    let step = |(line, (lane_grfs, &thread_grfs))| Step { line, lane_grfs, thread_grfs };
    lines(&placed.function).into_iter().zip(grfs).map(step).collect()
}

/// Each instruction's line. One that a pass made up has that of its next user, and a branch that of its condition.
fn lines(function: &Function) -> Vec<LineTag> {
    let insts: Vec<&mir::Inst> = function.insts().collect();
    let mut lines: Vec<LineTag> = insts.iter().map(|inst| inst.line).collect();
    let mut of_user: SecondaryMap<Reg, LineTag> = SecondaryMap::new();
    for (inst, line) in insts.iter().zip(&mut lines).rev().filter(|(inst, _)| inst.op != Op::Label) {
        *line = line.expand().or_else(|| inst.defs.iter().find_map(|&def| of_user[def].expand())).into();
        inst.uses().filter(|_| line.is_some()).for_each(|reg| of_user[reg] = *line);
    }
    let mut of_flag = FxHashMap::default();
    for (inst, line) in insts.iter().zip(&mut lines) {
        match inst.flag {
            Some(flag) if !inst.is_predicated() => drop(of_flag.insert(flag.id, *line)),
            Some(flag) if line.is_none() => *line = of_flag.get(&flag.id).copied().unwrap_or_default(),
            _ => {}
        }
    }
    lines
}

fn names(function: &Function) -> SecondaryMap<Reg, Option<Arc<str>>> {
    let mut names = SecondaryMap::clone(&function.names);
    let mut inherit = |to: Reg, from: Option<Reg>| {
        if let Some(name) = from.and_then(|from| names[from].clone()) {
            names[to].get_or_insert(name);
        }
    };
    for inst in function.insts().filter(|inst| inst.defs.len() == 1) {
        inherit(inst.defs[0], inst.copied());
    }
    for (param, arg) in function.blocks.keys().flat_map(|block| function.passed(block)) {
        inherit(param, arg.plain());
        arg.plain().into_iter().for_each(|arg| inherit(arg, Some(param)));
    }
    names
}

fn values_and_segments(
    selected: &Selected,
    placed: &Placed,
    occupancy: &Occupancy,
) -> (Vec<TracedValue>, Vec<Segment>) {
    let Placed { function, problem, file, addresses, .. } = placed;
    let names = names(function);
    let lane_value = |(value, def): (_, Inst)| TracedValue {
        name: None,
        selected_as: None,
        def,
        class: ValueClass::Lane,
        spilled_as: occupancy.spilled_as(value).index(),
    };
    let mut values: Vec<_> = problem.values.iter().map(|(value, info)| (value, info.def)).map(lane_value).collect();

    let mut segments = Vec::new();
    for (location, value, during) in &occupancy.segments {
        let segment = |dwords| Segment { value: value.index(), dwords, during: during.clone() };
        match *location {
            Location::Spill(_) => segments.push(segment(None)),
            Location::Slot(slot) => {
                let (grid, piece) = (function.grid, function.grid.piece().lanes());
                let starts =
                    (0..grid.pieces()).map(|index| grid.grf_dwords() * u32::from(file.grf(slot, index * piece)));
                segments.extend(starts.map(|start| segment(Some(start..start + u32::from(piece)))));
            }
        }
    }
    for (reg, interval) in Intervals::of(function).iter() {
        let name = names[reg].clone();
        let selected_as = selected.function.classes.is_valid(reg).then(|| reg.as_u32());
        if let Some(value) = placed.values[reg] {
            let value = &mut values[value.index()];
            (value.name, value.selected_as) = (name, selected_as);
            continue;
        }
        let class = match function.classes[reg] {
            _ if reg == function.header || function.payload.iter().any(|&(part, _)| part == reg) => ValueClass::Payload,
            Class::Scalar => ValueClass::Scalar,
            _ => ValueClass::Block,
        };
        let (value, start) = (values.len(), u32::from(addresses[reg]));
        let during = 2 * interval.first as u32 + 1..2 * interval.last as u32 + 2;
        segments.push(Segment { value, dwords: Some(start..start + function.dwords(reg)), during });
        values.push(TracedValue { name, selected_as, def: Inst::new(interval.first), class, spilled_as: value });
    }
    (values, segments)
}
