//! Positions in the linear order, corrected for loops.

use std::ops::Range;

use genlab_model::analysis::{Point, inst_at, read_point, write_point};
use genlab_model::problem::{Inst, Problem};

/// The points of each loop around a point, innermost first.
fn loops_around(problem: &Problem, point: Point) -> impl Iterator<Item = Range<Point>> + '_ {
    let innermost = problem.blocks[problem.insts[inst_at(point)].block].in_loop;
    std::iter::successors(innermost, |&id| problem.loops[id].parent).map(|id| {
        let repeat = &problem.loops[id];
        read_point(problem.blocks[repeat.header].label())..write_point(problem.blocks[repeat.last].terminator()) + 1
    })
}

/// The best point after `now` for a fill or move that must have happened by `latest`: ahead of the loops between.
pub(super) fn before_loops(problem: &Problem, now: Point, latest: Point) -> Point {
    loops_around(problem, latest).take_while(|span| span.start > now).last().map_or(latest, |span| span.start)
}

/// The best point for a value to give up its slot between `earliest` and `now`: behind the loops between.
pub(super) fn after_loops(problem: &Problem, earliest: Point, now: Point) -> Point {
    loops_around(problem, earliest).take_while(|span| span.end <= now).last().map_or(earliest, |span| span.end)
}

/// How many instructions after `now` a value is next read. A read earlier in a loop comes round again.
/// An instruction has two points, hence the halving.
pub(super) fn distance(problem: &Problem, def: Inst, readers: &[Inst], now: Point) -> u32 {
    let first_from = |point: Point| {
        let next = readers.get(readers.partition_point(|&reader| read_point(reader) < point));
        next.map_or(Point::MAX, |&reader| read_point(reader))
    };
    let (next, mut skipped) = (first_from(now), 0);
    for span in loops_around(problem, now).take_while(|span| span.end <= next) {
        let again = first_from(span.start);
        if span.start > read_point(def) && again < span.end {
            return (span.end - now + again - span.start + skipped).div_ceil(2);
        }
        // Whatever this loop reads is nearer than that.
        skipped = span.end - span.start;
    }
    (next - now).saturating_add(skipped).div_ceil(2)
}
