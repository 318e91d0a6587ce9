//! Makes payloads and jump arguments out of lane values, with each value in at most one tuple.
//!
//! A part of a payload is born in place if it can be. Otherwise a copy goes just before the message,
//! and it is for the allocator to coalesce it.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use crate::mir::{Class, Function, Inst, Level, Op, Reg, Send, Src};
use crate::problem::Block;

pub(crate) fn run(function: &mut Function) {
    let mut isolator = Isolator::default();
    for block in function.blocks.keys() {
        isolator.out.reserve(function.blocks[block].insts.len() * 5 / 4);
        for mut inst in std::mem::take(&mut function.blocks[block].insts) {
            match inst.op {
                Op::Send(send) => isolator.message(function, block, send, &mut inst),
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

impl Isolator {
    fn message(&mut self, function: &mut Function, block: Block, send: Send, inst: &mut Inst) {
        // Single values first: they can lie anywhere, so they need a copy least.
        let mut payloads: Vec<_> = send.payloads(inst.srcs.len()).collect();
        payloads.sort_by_key(Range::len);
        let mut taken = Vec::new();
        for payload in payloads {
            let parts = &mut inst.srcs[payload];
            let regs: Option<Vec<Reg>> = parts.iter().map(|&part| lane_value(function, part)).collect();
            // A tuple that is sent again as it stands needs no copy, unless the other payload has one of its parts.
            let known = regs.is_some_and(|regs| self.tuple_of[regs[0]].is_some_and(|tuple| self.tuples[tuple] == regs));
            let whole = known && parts.iter().all(|part| !part.reg().is_some_and(|reg| taken.contains(&reg)));
            let (alone, first) = (parts.len() == 1, taken.len());
            for part in parts {
                // A value from another block would pin its place in the tuple for all the way here.
                let unbound = |reg: Reg| self.tuple_of[reg].is_none() && self.home[reg] == Some(block);
                let fits = |reg: &Reg| !taken.contains(reg) && (alone || whole || unbound(*reg));
                if lane_value(function, *part).filter(fits).is_none() {
                    *part = self.copy(function, *part);
                }
                taken.extend(part.reg());
            }
            if !whole {
                self.bind(&taken[first..]);
            }
        }
        self.bind(&inst.defs);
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
