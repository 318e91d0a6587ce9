//! Live ranges over the layout order, with their holes.
//!
//! Each instruction has two points: it reads at the first and writes at the second. So a definition
//! does not overlap a use that dies there. Early clobbers are left to whoever places the operands.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::reads;
use crate::problem::{Block, Inst, InstKind, Problem, Value};

/// A moment in layout order: [`read_point`] or [`write_point`] of an instruction.
pub type Point = u32;

/// When an instruction reads. The edits before it have just run.
#[inline]
pub fn read_point(inst: Inst) -> Point {
    2 * inst.as_u32()
}

/// When an instruction writes.
#[inline]
pub fn write_point(inst: Inst) -> Point {
    2 * inst.as_u32() + 1
}

/// The instruction that a point belongs to.
#[inline]
pub fn inst_at(point: Point) -> Inst {
    Inst::from_u32(point / 2)
}

/// For each value, the points from which a read of it can be reached.
pub struct LiveRanges {
    ranges: Vec<Range<Point>>,
    /// Where each value's part of `ranges` starts, and at last their number.
    range_starts: Vec<u32>,
    readers: Vec<Inst>,
    reader_starts: Vec<u32>,
}

impl LiveRanges {
    /// The ranges that the problem's own uses and jump arguments give.
    pub fn new(problem: &Problem) -> Self {
        let all = problem.insts.keys().flat_map(|inst| reads(problem, inst).map(move |value| (value, inst)));
        Self::of_reads(problem, &all.collect::<Vec<_>>())
    }

    /// The ranges if values were read only here, such as by fills. `reads` is sorted by instruction.
    pub fn of_reads(problem: &Problem, reads: &[(Value, Inst)]) -> Self {
        let mut reader_starts = vec![0; problem.values.len() + 1];
        reads.iter().for_each(|(value, _)| reader_starts[value.index()] += 1);
        (1..reader_starts.len()).for_each(|index| reader_starts[index] += reader_starts[index - 1]);
        let mut readers = vec![Inst::new(0); reads.len()];
        for &(value, inst) in reads.iter().rev() {
            reader_starts[value.index()] -= 1;
            readers[reader_starts[value.index()] as usize] = inst;
        }
        let mut this = LiveRanges { ranges: Vec::new(), range_starts: vec![0], readers, reader_starts };
        let mut walk = Walk::default();
        for value in problem.values.keys() {
            let first = this.ranges.len();
            walk.explore(problem, value, this.readers(value));
            for range in walk.found.drain(..) {
                match this.ranges[first..].last_mut() {
                    Some(last) if last.end >= range.start => last.end = last.end.max(range.end),
                    _ => this.ranges.push(range),
                }
            }
            this.range_starts.push(this.ranges.len() as u32);
        }
        this
    }

    /// A value's ranges, sorted and apart. The first covers the definition, even if nothing reads the value.
    #[inline]
    pub fn of(&self, value: Value) -> &[Range<Point>] {
        &self.ranges[self.range_starts[value.index()] as usize..self.range_starts[value.index() + 1] as usize]
    }

    /// From the definition to the end of the last range.
    #[inline]
    pub fn hull(&self, value: Value) -> Range<Point> {
        let ranges = self.of(value);
        ranges[0].start..ranges[ranges.len() - 1].end
    }

    /// The instructions that read a value, sorted, once for each time that they name it.
    #[inline]
    pub fn readers(&self, value: Value) -> &[Inst] {
        &self.readers[self.reader_starts[value.index()] as usize..self.reader_starts[value.index() + 1] as usize]
    }

    /// The first point at or after `from` at which a value is live.
    #[inline]
    pub fn next_live(&self, value: Value, from: Point) -> Option<Point> {
        let ranges = self.of(value);
        ranges.get(ranges.partition_point(|range| range.end <= from)).map(|range| range.start.max(from))
    }
}

/// Walks back from a value's reads to its definition.
#[derive(Default)]
struct Walk {
    entered_by: SecondaryMap<Block, Option<Value>>,
    pending: Vec<(Block, Point)>,
    found: Vec<Range<Point>>,
}

impl Walk {
    fn explore(&mut self, problem: &Problem, value: Value, readers: &[Inst]) {
        let def = problem.values[value].def;
        let birth = if problem.insts[def].kind == InstKind::Label { read_point(def) } else { write_point(def) };
        self.found.push(birth..write_point(def) + 1);
        self.pending.extend(readers.iter().map(|&inst| (problem.insts[inst].block, write_point(inst))));
        while let Some((block, end)) = self.pending.pop() {
            if block == problem.insts[def].block {
                self.found[0].end = self.found[0].end.max(end);
                continue;
            }
            let info = &problem.blocks[block];
            self.found.push(read_point(info.label())..end);
            if self.entered_by[block].replace(value) != Some(value) {
                let ends = info
                    .predecessors
                    .iter()
                    .map(|&before| (before, write_point(problem.blocks[before].terminator()) + 1));
                self.pending.extend(ends);
            }
        }
        self.found.sort_unstable_by_key(|range| range.start);
    }
}
