//! Gives thread values their places: a linear scan over their physical intervals, dword by dword.
//!
//! Any dword in use takes its whole slot from the allocator, so a value goes where a slot is taken
//! for its whole life anyway, and otherwise as low as it can. Among equal places it avoids the
//! register written last, since the scoreboard makes scalars in one register wait for each other.
//!
//! Under a software scoreboard a write also waits for the reads of other pipes, so a run of constants through one register
//! would stall at every step. There scalars take turns in a few registers, as far as the file has room to spare.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};
use genlab_isa::Form;

use super::select::payload_entries;
use crate::Error;
use crate::mir::{Class, Function, Inst, Interval, Intervals, Op, Reg};
use crate::placed::{Addresses, ThreadsPlaced};
use crate::register_file::RegisterFile;

/// The most registers in which scalars take turns.
const MOST_TURNS: u32 = 6;
/// A register that nothing touches within so many instructions makes nothing wait.
const REST: usize = 12;

pub(crate) fn run(mut function: Function, file: RegisterFile) -> Result<ThreadsPlaced, Error> {
    let intervals = Intervals::of(&function);
    let addresses = scan(&function, &intervals, &file)?;
    function.kernel.payload = payload_entries(&function, |reg| 4 * u32::from(addresses[reg]));
    Ok(ThreadsPlaced { function, file, addresses, intervals })
}

fn scan(function: &Function, intervals: &Intervals, file: &RegisterFile) -> Result<Addresses, Error> {
    // The hardware delivers the payload from r0 on, so that is placed first.
    let (mut fixed, mut next): (SecondaryMap<Reg, Option<usize>>, _) = (SecondaryMap::new(), 0);
    for reg in std::iter::once(function.header).chain(function.payload.iter().map(|&(reg, _)| reg)) {
        fixed[reg] = Some(next);
        next += function.dwords(reg) as usize;
    }
    for &(reg, grf) in &function.pinned {
        fixed[reg] = Some(usize::from(grf) * function.grid.grf_dwords() as usize);
    }
    let mut values: Vec<(Reg, Interval)> = intervals.iter().filter(|&(reg, _)| !function.is_lane(reg)).collect();
    values.sort_by_key(|&(reg, interval)| (fixed[reg].is_none(), interval.first, Reverse(interval.last)));

    // The result of an Align1 three-source instruction starts at a multiple of 8 bytes.
    let is_ternary = |inst: &&Inst| matches!(inst.op, Op::Alu(alu) if alu.opcode.form() == Form::Ternary);
    let ternaries = function.insts().filter(|_| function.target.features.align1_ternary).filter(is_ternary);
    let mut on_qwords = EntitySet::new();
    on_qwords.extend(ternaries.flat_map(Inst::writes));

    let mut turns = function.target.scoreboard.map(|_| Turns::new(function, intervals, file));
    let mut occupancy = Occupancy::new(function, file);
    let mut addresses = SecondaryMap::with_capacity(function.classes.len());
    for (reg, interval) in values {
        let address = match (fixed[reg], function.classes[reg]) {
            (Some(address), _) => Some(address),
            (None, Class::Grfs(count)) => occupancy.find_run(count.into(), interval),
            (None, _) => occupancy.find_dword(interval, if on_qwords.contains(reg) { 2 } else { 1 }, turns.as_ref()),
        };
        let address = address.ok_or_else(|| file.too_small("the shader's uniform values and message headers"))?;
        log::trace!("{reg} lies at dword {address} during {interval:?}");
        occupancy.take(address, function.dwords(reg) as usize, interval);
        if let Some(turns) = &mut turns {
            turns.place(reg, address / occupancy.grf_dwords);
        }
        addresses[reg] = address as u16;
    }
    Ok(addresses)
}

/// When each register is read or written, by the values so far.
struct Turns {
    /// How many registers a scalar may choose from, beside those that cost nothing.
    choices: usize,
    of_value: SecondaryMap<Reg, Vec<usize>>,
    of_grf: Vec<BTreeSet<usize>>,
}

impl Turns {
    fn new(function: &Function, intervals: &Intervals, file: &RegisterFile) -> Self {
        let peak = intervals.profile(|reg| function.dwords(reg)).into_iter().max().unwrap_or(0);
        let spare = file.grfs().saturating_sub(function.grid.grfs_for(peak));
        let mut of_value: SecondaryMap<Reg, Vec<usize>> = SecondaryMap::new();
        for (position, inst) in function.insts().enumerate() {
            let threads = inst.uses().chain(inst.writes()).filter(|&reg| !function.is_lane(reg));
            threads.for_each(|reg| of_value[reg].push(position));
        }
        let of_grf = vec![BTreeSet::new(); function.target.grf_count() as usize];
        Turns { choices: (spare / 2).clamp(1, MOST_TURNS) as usize, of_value, of_grf }
    }

    fn place(&mut self, reg: Reg, grf: usize) {
        self.of_grf[grf].extend(&self.of_value[reg]);
    }

    /// How far a position is from the nearest access to a register, as far as that matters.
    fn rest(&self, grf: usize, position: usize) -> usize {
        let near = self.of_grf[grf].range(position.saturating_sub(REST)..position + REST);
        near.map(|access| access.abs_diff(position)).min().unwrap_or(REST)
    }
}

#[derive(Clone, Copy, Default)]
struct Grf {
    /// The first position at which all of it is free.
    free_from: usize,
    /// The position of the latest write to it.
    written: usize,
}

/// What the values so far take of the register file.
struct Occupancy<'a> {
    file: &'a RegisterFile,
    grf_dwords: usize,
    /// The first position at which each dword is free.
    free_from: Vec<usize>,
    grfs: Vec<Grf>,
    /// The registers that thread values may have, slot by slot.
    usable: Vec<u8>,
    /// Only so many of those lie in slots that were ever taken.
    touched: usize,
}

impl<'a> Occupancy<'a> {
    fn new(function: &Function, file: &'a RegisterFile) -> Self {
        let (count, grf_dwords) = (function.target.grf_count() as usize, function.grid.grf_dwords() as usize);
        // The response to a block load overwrites its own header.
        let is_usable = |&grf: &u8| grf != file.last_grf() || !function.target.features.last_grf_hazard;
        let usable = file.slots().iter().flat_map(|slot| file.grfs_of(slot)).filter(is_usable).collect();
        let (free_from, grfs) = (vec![0; count * grf_dwords], vec![Grf::default(); count]);
        Occupancy { file, grf_dwords, free_from, grfs, usable, touched: 0 }
    }

    fn take(&mut self, address: usize, dwords: usize, interval: Interval) {
        for dword in address..address + dwords {
            debug_assert!(self.free_from[dword] <= interval.first, "dword {dword} is given to two live values");
            self.free_from[dword] = interval.last + 1;
            let grf = &mut self.grfs[dword / self.grf_dwords];
            *grf = Grf { free_from: grf.free_from.max(interval.last + 1), written: interval.first };
        }
        let last_slot = self.file.slot_of(((address + dwords - 1) / self.grf_dwords) as u8);
        self.touched = self.touched.max(self.usable.partition_point(|&grf| self.file.slot_of(grf) <= last_slot));
    }

    fn find_run(&self, count: usize, interval: Interval) -> Option<usize> {
        let is_free = |grf: usize| {
            self.grfs.get(grf).is_some_and(|it| it.free_from <= interval.first) && self.usable.contains(&(grf as u8))
        };
        let mut starts = self.usable.iter().copied().map(usize::from);
        starts.find(|&first| (first..first + count).all(is_free)).map(|first| first * self.grf_dwords)
    }

    fn find_dword(&self, interval: Interval, alignment: usize, turns: Option<&Turns>) -> Option<usize> {
        let free_dword = |&grf: &u8| {
            let first = usize::from(grf) * self.grf_dwords;
            (first..first + self.grf_dwords).step_by(alignment).find(|&dword| self.free_from[dword] <= interval.first)
        };
        let outlasts = |grf: u8| self.grfs[usize::from(grf)].free_from > interval.last;
        let is_taken_anyway = |&&grf: &&u8| self.file.grfs_of(self.file.slot_of(grf)).any(outlasts);
        let at_no_cost = self.usable[..self.touched].iter().filter(is_taken_anyway).filter_map(free_dword);
        if let Some(turns) = turns {
            let lowest = self.usable.iter().filter_map(free_dword).take(turns.choices);
            let rest = |address: &usize| Reverse(turns.rest(address / self.grf_dwords, interval.first));
            return at_no_cost.chain(lowest).min_by_key(rest);
        }
        at_no_cost
            .min_by_key(|address| self.grfs[address / self.grf_dwords].written)
            .or_else(|| self.usable.iter().find_map(free_dword))
    }
}
