//! Makes payloads and jump arguments out of lane values, with each value in at most one tuple.
//!
//! A part of a payload is born in place if it can be. Otherwise a copy goes just before the message,
//! and it is for the allocator to coalesce it.
//!
//! Where sends can gather, a payload needs no tuple at all, at the price of listing its registers in s0. A message does so
//! if that saves at least as much in copies.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use genlab_isa::{Device, GrfList};

use crate::Thresholds;
use crate::mir::{Class, Function, Inst, Level, Op, Reg, Send, Src};
use crate::problem::Block;

pub(crate) fn run(function: &mut Function, device: &Device, thresholds: &Thresholds) {
    let mut isolator = Isolator::default();
    for block in function.blocks.keys() {
        isolator.out.reserve(function.blocks[block].insts.len() * 5 / 4);
        for mut inst in std::mem::take(&mut function.blocks[block].insts) {
            match inst.op {
                Op::Send(send) => {
                    let payloads = isolator.plan(function, block, send, &inst);
                    // A gather reads attributes where they arrive, which may be too low for the last message.
                    let may_gather = !send.ends_thread || device.first_eot_grf == 0;
                    if may_gather && gathering_pays(function, send, &inst, &payloads, thresholds.gather_saving) {
                        isolator.gather(function, send, &mut inst);
                    } else {
                        isolator.make_tuples(function, payloads, &mut inst);
                    }
                    isolator.bind(&inst.defs);
                }
                Op::Jump => {
                    for arg in &mut inst.srcs {
                        if lane_value(function, *arg).is_none() {
                            *arg = isolator.copy(function, *arg);
                        }
                    }
                }
                _ => {}
            }
            if inst.op != Op::Label {
                inst.defs.iter().for_each(|&def| isolator.home[def] = Some(block));
            }
            isolator.out.push(inst);
        }
        function.blocks[block].insts = std::mem::take(&mut isolator.out);
    }
    function.level = Level::TuplesIsolated;
}

#[derive(Default)]
struct Isolator {
    out: Vec<Inst>,
    /// The block of each value's instruction. Parameters have none.
    home: SecondaryMap<Reg, Option<Block>>,
    tuple_of: SecondaryMap<Reg, Option<usize>>,
    tuples: Vec<Vec<Reg>>,
}

/// What it takes to make some of a message's sources a tuple.
struct Payload {
    sources: Range<usize>,
    /// Those of them that need a copy.
    copies: Vec<usize>,
}

fn gathering_pays(function: &Function, send: Send, inst: &Inst, payloads: &[Payload], saving: f64) -> bool {
    if !function.target.features.gathering_sends || function.grid.pieces() > 1 {
        return false;
    }
    let (headers, parts) = inst.srcs.split_at(send.headers.into());
    let slot_grfs = usize::from(function.grid.slot_grfs());
    let header_grfs: u32 = headers.iter().filter_map(|header| header.reg()).map(|reg| function.grfs(reg)).sum();
    let grfs = header_grfs as usize + slot_grfs * parts.len();
    let is_copied = |&index: &usize| !function.fills_registers(parts[index]) && !parts[..index].contains(&parts[index]);
    let saved = payloads.iter().map(|it| it.copies.len()).sum::<usize>() - (0..parts.len()).filter(is_copied).count();
    grfs <= GrfList::CAPACITY && (saved * slot_grfs) as f64 >= saving * GrfList::moves_for(grfs) as f64
}

impl Isolator {
    fn plan(&self, function: &Function, block: Block, send: Send, inst: &Inst) -> Vec<Payload> {
        // Single values first: they can lie anywhere, so they need a copy least.
        let mut payloads: Vec<_> = send.payloads(inst.srcs.len()).collect();
        payloads.sort_by_key(Range::len);
        let mut taken = Vec::new();
        let plan = |sources: Range<usize>| {
            let parts = &inst.srcs[sources.clone()];
            let regs: Option<Vec<Reg>> = parts.iter().map(|&part| lane_value(function, part)).collect();
            // A tuple that is sent again as it stands needs no copy, unless the other payload has one of its parts.
            let known = regs.is_some_and(|regs| self.tuple_of[regs[0]].is_some_and(|tuple| self.tuples[tuple] == regs));
            let whole = known && parts.iter().all(|part| !part.reg().is_some_and(|reg| taken.contains(&reg)));
            let mut copies = Vec::new();
            for (index, &part) in sources.clone().zip(parts) {
                // A value from another block would pin its place in the tuple for all the way here.
                let unbound = |reg: Reg| self.tuple_of[reg].is_none() && self.home[reg] == Some(block);
                let fits = |reg: &Reg| !taken.contains(reg) && (parts.len() == 1 || whole || unbound(*reg));
                match lane_value(function, part).filter(fits) {
                    Some(reg) => taken.push(reg),
                    None => copies.push(index),
                }
            }
            Payload { sources, copies }
        };
        payloads.into_iter().map(plan).collect()
    }

    fn make_tuples(&mut self, function: &mut Function, payloads: Vec<Payload>, inst: &mut Inst) {
        for Payload { sources, copies } in payloads {
            copies.into_iter().for_each(|index| inst.srcs[index] = self.copy(function, inst.srcs[index]));
            self.bind(&inst.srcs[sources].iter().filter_map(|part| part.reg()).collect::<Vec<_>>());
        }
    }

    /// Equal parts share their copy, if they need one.
    fn gather(&mut self, function: &mut Function, send: Send, inst: &mut Inst) {
        let parts = &mut inst.srcs[send.headers.into()..];
        while let Some(&part) = parts.iter().find(|&&part| !function.fills_registers(part)) {
            let copy = self.copy(function, part);
            parts.iter_mut().filter(|other| **other == part).for_each(|other| *other = copy);
        }
        inst.op = Op::Send(Send { gathers: true, ..send });
    }

    fn bind(&mut self, parts: &[Reg]) {
        if parts.len() > 1 {
            parts.iter().for_each(|&part| self.tuple_of[part] = Some(self.tuples.len()));
            self.tuples.push(parts.to_vec());
        }
    }

    fn copy(&mut self, function: &mut Function, src: Src) -> Src {
        let copy = function.classes.push(Class::Lane);
        log::trace!("{:?} is copied to {copy}", src.origin);
        self.out.push(Inst::mov(copy, src));
        Src::of(copy)
    }
}

fn lane_value(function: &Function, src: Src) -> Option<Reg> {
    src.plain().filter(|&reg| function.is_lane(reg))
}
