//! States the allocation problem of a function whose thread values and flags are placed.

mod banks;
mod costs;
mod reservations;

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use genlab_isa::Device;

use crate::Error;
use crate::analysis::place_alone;
use crate::mir::{self, Function, Intervals, Op, Reg};
use crate::placed::{Addresses, Placed, ThreadsPlaced};
use crate::problem::{
    Block, Inst, InstInfo, InstKind, Operand, Problem, Slot, SlotSet, ThreadAccess, Value, ValueInfo,
};
use crate::register_file::RegisterFile;

pub(crate) fn run(threads: ThreadsPlaced, device: &Device) -> Result<Placed, Error> {
    let ThreadsPlaced { function, file, addresses, intervals } = threads;
    let (mut problem, values) = state(&function, &intervals, &addresses, &file)?;
    problem.machine = costs::machine(&function, device, &file);
    for (info, inst) in problem.insts.values_mut().zip(function.insts()) {
        info.cost = costs::of_inst(&function, inst, device);
    }
    let thread_dwords = intervals.profile(|reg| if function.is_lane(reg) { 0 } else { function.dwords(reg) });
    let thread_grfs = thread_dwords.into_iter().map(|dwords| function.grid.grfs_for(dwords)).collect();
    Ok(Placed { function, file, addresses, values, thread_grfs, problem })
}

fn state(
    function: &Function,
    intervals: &Intervals,
    addresses: &Addresses,
    file: &RegisterFile,
) -> Result<(Problem, SecondaryMap<Reg, Option<Value>>), Error> {
    let mut problem = Problem::new(function.lanes().into(), file.slots());
    problem.banks = banks::of_slots(function, file);
    problem.fused = function.target.features.fused_eus;
    problem.loops = function.loops.clone();
    problem.insts.reserve(intervals.positions());
    problem.values.reserve(function.classes.len());
    let mut writes = SecondaryMap::with_capacity(function.classes.len());
    function.insts().flat_map(mir::Inst::writes).for_each(|reg| writes[reg] += 1);
    let values = SecondaryMap::with_capacity(function.classes.len());
    let mut builder = Builder { function, intervals, addresses, file, writes, problem, values };
    function.blocks.keys().for_each(|block| builder.block(block));
    reservations::add(&mut builder.problem, function, intervals, addresses, file);
    builder.check_room()?;
    Ok((builder.problem, builder.values))
}

struct Builder<'a> {
    function: &'a Function,
    intervals: &'a Intervals,
    addresses: &'a Addresses,
    file: &'a RegisterFile,
    /// How many instructions write each register.
    writes: SecondaryMap<Reg, u32>,
    problem: Problem,
    values: SecondaryMap<Reg, Option<Value>>,
}

impl Builder<'_> {
    fn block(&mut self, block: Block) {
        let data = &self.function.blocks[block];
        let start = self.problem.insts.len() as u32;
        for inst in &data.insts {
            let def = self.problem.insts.next_key();
            for &reg in inst.defs.iter().filter(|&&reg| self.function.is_lane(reg)) {
                let mut value = ValueInfo::new(def);
                value.remat = self.can_rematerialise(inst);
                self.values[reg] = Some(self.problem.values.push(value));
            }
            let info = self.inst(inst, block);
            self.problem.insts.push(info);
        }
        let mut info = data.info.clone();
        info.range = start..self.problem.insts.len() as u32;
        info.params = self.lane_values(data.insts[0].defs.iter().copied()).collect();
        self.problem.blocks.push(info);
    }

    fn inst(&self, inst: &mir::Inst, block: Block) -> InstInfo {
        let between_lane_values = |from| self.function.is_lane(from) && self.function.is_lane(inst.defs[0]);
        let kind = match inst.op {
            Op::Label => InstKind::Label,
            Op::Jump => InstKind::Jump { args: self.lane_values(inst.uses()).collect() },
            Op::Branch { divergent, .. } => InstKind::Branch { divergent },
            _ if inst.ends_thread() => InstKind::End,
            _ if inst.copied().is_some_and(between_lane_values) => InstKind::Copy,
            _ => InstKind::Op,
        };
        let mut info = InstInfo::new(kind, block);
        info.thread_accesses = self.thread_accesses(inst);
        let defs = self.lane_values(inst.defs.iter().copied());
        match inst.op {
            Op::Label | Op::Jump => {}
            Op::Send(send) => {
                let payload = |range: Range<usize>| {
                    Operand::new(self.lane_values(inst.srcs[range].iter().filter_map(|src| src.reg())))
                };
                if send.gathers {
                    info.uses = self.single_uses(inst).collect();
                } else {
                    info.uses = send.payloads(inst.srcs.len()).map(payload).collect();
                    info.separate_uses = info.uses.len() > 1;
                }
                if send.ends_thread {
                    info.uses.iter_mut().for_each(|operand| operand.within = self.file.final_slots());
                }
                // A response may overwrite its payload only if it stays out of the last register.
                let excluded = usize::from(self.function.target.features.last_grf_hazard);
                let within = SlotSet::run(Slot(0), self.file.last_slot().index() + 1 - excluded);
                info.defs.extend((!inst.defs.is_empty()).then(|| Operand::new(defs)));
                info.defs.iter_mut().for_each(|response| response.within = within);
            }
            _ => {
                info.uses = self.single_uses(inst).collect();
                info.defs = defs.map(|value| Operand::new([value])).collect();
                info.bank_pair = self.bank_pair(inst, &info);
            }
        }
        info
    }

    /// An operand for each lane value that it reads, however often.
    fn single_uses(&self, inst: &mir::Inst) -> impl Iterator<Item = Operand> {
        let values = self.lane_values(inst.uses()).enumerate();
        let firsts = values.filter(|&(index, value)| !self.lane_values(inst.uses()).take(index).any(|it| it == value));
        firsts.map(|(_, value)| Operand::new([value]))
    }

    fn lane_values(&self, regs: impl Iterator<Item = Reg>) -> impl Iterator<Item = Value> {
        regs.filter_map(|reg| self.values[reg])
    }

    fn bank_pair(&self, inst: &mir::Inst, info: &InstInfo) -> Option<(u8, u8)> {
        let index = |reg| info.used().position(|used| Some(used) == self.values[reg]).map(|index| index as u8);
        let (first, second) = banks::pair(self.function, inst)?;
        index(first).zip(index(second))
    }

    /// One cheap instruction gives the value, from thread values that outlive it unchanged.
    fn can_rematerialise(&self, inst: &mir::Inst) -> bool {
        let lasts = |reg: Reg| {
            let outlives = self.intervals[reg].last >= self.intervals[inst.defs[0]].last;
            !self.function.is_lane(reg) && self.writes[reg] == 1 && outlives
        };
        inst.op == Op::Undefined || (inst.is_cheap() && inst.flag.is_none() && inst.uses().all(lasts))
    }

    fn thread_accesses(&self, inst: &mir::Inst) -> Vec<ThreadAccess> {
        let reads = inst.uses().chain(self.function.ever_live().filter(|_| inst.ends_thread()));
        let regs = reads.map(|reg| (reg, false)).chain(inst.writes().map(|reg| (reg, true)));
        let threads = regs.filter(|&(reg, _)| !self.function.is_lane(reg)).map(|(reg, write)| {
            let start = self.addresses[reg];
            ThreadAccess::new(reg.as_u32(), start..start + self.function.dwords(reg) as u16, write)
        });
        let flag = inst.flag.map(|flag| {
            let start = self.problem.file_dwords() as u16 + u16::from(flag.flag.0);
            let halves = u16::from(self.function.grid.flags());
            let id = self.function.classes.len() as u32 + flag.id;
            ThreadAccess::new(id, start..start + halves, !inst.is_predicated())
        });
        threads.chain(flag).collect()
    }

    /// Refuses a budget under which even spilling everything would fail.
    fn check_room(&self) -> Result<(), Error> {
        for ((inst, info), source) in self.problem.insts.iter().zip(self.function.insts()) {
            let fits = match &info.kind {
                InstKind::Jump { args } => args.is_empty() || !self.problem.free_at(inst).is_empty(),
                _ => has_room_to_spare(&self.problem, inst) || place_alone(&self.problem, inst).is_ok(),
            };
            if !fits {
                return Err(self.file.too_small(&format!("the operands of `{}`", self.function.describe(source))));
            }
        }
        Ok(())
    }
}

/// Whether its operands are single values that may lie anywhere, with a free slot for each.
fn has_room_to_spare(problem: &Problem, inst: Inst) -> bool {
    let info = &problem.insts[inst];
    info.operands().all(|operand| operand.values.len() == 1 && operand.within == SlotSet::ALL)
        && info.uses.len() + info.defs.len() <= problem.free_at(inst).len()
}
