//! Aggressive coalescing: values that would like one location are grouped, most frequent copy first, as
//! long as no two members of a group are live at once.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::{LiveRanges, Point};
use crate::problem::{InstKind, Problem, Value};

/// Two values between which something is copied unless they share a location.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affinity {
    /// The source of the copy.
    pub from: Value,
    /// Its destination.
    pub to: Value,
    /// How often the copy would run.
    pub frequency: f64,
}

impl Affinity {
    /// Each jump argument with its parameter.
    pub fn of_params(problem: &Problem) -> impl Iterator<Item = Affinity> + '_ {
        problem.blocks.iter().flat_map(move |(block, info)| {
            let params = info.successors.iter().flat_map(|&next| &problem.blocks[next].params);
            let pairs = problem.jump_args(block).iter().zip(params);
            pairs.map(|(&from, &to)| Affinity { from, to, frequency: info.frequency })
        })
    }

    /// Each copy's source with its result.
    pub fn of_copies(problem: &Problem) -> impl Iterator<Item = Affinity> + '_ {
        problem.insts.iter().filter(|(_, info)| info.kind == InstKind::Copy).map(|(inst, info)| Affinity {
            from: info.uses[0].values[0],
            to: info.defs[0].values[0],
            frequency: problem.frequency(inst),
        })
    }
}

/// A partition of the values in which the members of a group never overlap.
pub struct Groups(Vec<u32>);

impl Groups {
    /// Joins the two ends of each affinity unless their groups overlap.
    pub fn coalesce(problem: &Problem, ranges: &LiveRanges, affinities: impl Iterator<Item = Affinity>) -> Self {
        let mut affinities: Vec<Affinity> = affinities.collect();
        affinities.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
        let mut sets = UnionFind::<u32>::new(problem.values.len());
        let mut covered: FxHashMap<u32, BTreeMap<Point, Point>> = FxHashMap::default();
        for Affinity { from, to, .. } in affinities {
            let roots = [from, to].map(|value| sets.find_mut(value.as_u32()));
            if roots[0] == roots[1] {
                continue;
            }
            let mut sides = roots.map(|root| {
                let own = || ranges.of(Value::from_u32(root)).iter().map(|range| (range.start, range.end)).collect();
                (root, covered.remove(&root).unwrap_or_else(own))
            });
            sides.sort_by_key(|(_, spans)| spans.len());
            let [(_, small), (_, large)] = &mut sides;
            let overlaps =
                |(&start, &end): (&Point, &Point)| large.range(..end).next_back().is_some_and(|(_, &e)| e > start);
            if small.iter().any(overlaps) {
                covered.extend(sides);
            } else {
                large.extend(small.iter());
                sets.union(roots[0], roots[1]);
                covered.insert(sets.find_mut(roots[0]), std::mem::take(large));
            }
        }
        Groups(sets.into_labeling())
    }

    /// The member that stands for a value's group.
    #[inline]
    pub fn leader(&self, value: Value) -> Value {
        Value::from_u32(self.0[value.index()])
    }
}
