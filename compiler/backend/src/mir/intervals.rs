//! Physical liveness: one interval per register over the layout order.
//!
//! The thread runs both arms of a branch in that order and repeats whole loops, so an interval that
//! is stretched over the loops that it enters covers every moment at which a thread value matters.

use std::ops::Index;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Function, Reg};
use crate::problem::Block;

/// From the first instruction that writes a register to the last that needs it, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub first: usize,
    pub last: usize,
}

pub(crate) struct Intervals {
    intervals: SecondaryMap<Reg, Option<Interval>>,
    /// The position of each block's label, and then the number of instructions.
    starts: Vec<usize>,
}

impl Intervals {
    pub fn of(function: &Function) -> Self {
        let mut starts = vec![0];
        for block in function.blocks.values() {
            starts.push(starts[starts.len() - 1] + block.insts.len());
        }
        let mut intervals: SecondaryMap<Reg, Option<Interval>> = SecondaryMap::with_capacity(function.classes.len());
        for (block, data) in &function.blocks {
            let bounds =
                function.loops_around(block).map(|it| (starts[it.header.index()], starts[it.last.index() + 1] - 1));
            let loops: Vec<(usize, usize)> = bounds.collect();
            for (position, inst) in (starts[block.index()]..).zip(&data.insts) {
                for reg in inst.uses().chain(inst.writes()) {
                    let interval = intervals[reg].get_or_insert(Interval { first: position, last: position });
                    // A value from outside a loop is needed again in the next iteration, so it lives to the end of the
                    // outermost loop that it enters.
                    let entered = loops.iter().take_while(|&&(start, _)| start > interval.first).last();
                    interval.last = interval.last.max(entered.map_or(position, |&(_, end)| end));
                }
            }
        }
        for reg in function.ever_live() {
            let first = intervals[reg].map_or(0, |interval| interval.first);
            intervals[reg] = Some(Interval { first, last: starts[starts.len() - 1] - 1 });
        }
        Intervals { intervals, starts }
    }

    /// The number of instructions.
    pub fn positions(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// The position of a block's label.
    pub fn start(&self, block: Block) -> usize {
        self.starts[block.index()]
    }

    /// The registers that some instruction names.
    pub fn iter(&self) -> impl Iterator<Item = (Reg, Interval)> {
        self.intervals.iter().filter_map(|(reg, interval)| Some((reg, (*interval)?)))
    }

    /// The total weight of the registers that are live at each position.
    pub fn profile(&self, weight: impl Fn(Reg) -> u32) -> Vec<u32> {
        let mut steps = vec![0i64; self.positions() + 1];
        for (reg, interval) in self.iter() {
            steps[interval.first] += i64::from(weight(reg));
            steps[interval.last + 1] -= i64::from(weight(reg));
        }
        let mut total = 0;
        let totals = steps[..self.positions()].iter().map(|step| {
            total += step;
            total as u32
        });
        totals.collect()
    }

    /// Where more is live than `grfs` registers hold.
    pub fn overflow(&self, function: &Function, grfs: u32) -> PositionSet {
        PositionSet::new(
            self.profile(|reg| function.dwords(reg))
                .into_iter()
                .map(|dwords| dwords > function.grid.grf_dwords() * grfs),
        )
    }
}

impl Index<Reg> for Intervals {
    type Output = Interval;

    fn index(&self, reg: Reg) -> &Interval {
        self.intervals[reg].as_ref().expect("the register occurs in the function")
    }
}

impl Interval {
    pub fn positions(self) -> std::ops::RangeInclusive<usize> {
        self.first..=self.last
    }
}

/// The positions at which something holds.
pub(crate) struct PositionSet {
    /// How many of them lie before each position.
    before: Vec<u32>,
}

impl PositionSet {
    pub fn new(holds: impl Iterator<Item = bool>) -> Self {
        let mut before = vec![0];
        holds.for_each(|holds| before.push(before[before.len() - 1] + u32::from(holds)));
        PositionSet { before }
    }

    pub fn is_empty(&self) -> bool {
        self.before.last() == Some(&0)
    }

    pub fn meets(&self, interval: Interval) -> bool {
        self.before[interval.last + 1] > self.before[interval.first]
    }
}
