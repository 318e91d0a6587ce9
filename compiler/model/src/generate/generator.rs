//! The state of a problem under construction, and the random choices that all its statements make.

use cranelift_entity::EntitySet;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Shape;
use crate::problem::{Block, Inst, InstInfo, InstKind, Loop, Operand, Problem, Slot, SlotSet, Value, ValueInfo};

/// What is known where code is being added.
#[derive(Clone, Default)]
pub(super) struct Scope {
    /// The values that later code picks from. Their definitions dominate this point.
    pub pool: Vec<Value>,
    /// A tuple that may be read again as a whole.
    pub tuple: Option<Operand>,
    pub in_loop: Option<Loop>,
    pub guard: Option<Block>,
    pub frequency: f64,
    pub depth: usize,
}

pub(super) struct Generator<'a> {
    pub shape: &'a Shape,
    pub rng: ChaCha8Rng,
    pub problem: Problem,
    pub scope: Scope,
    /// What the next instruction reserves.
    pub reserved: SlotSet,
    /// Parameters, and the parts of tuples.
    pub unfit_for_tuples: EntitySet<Value>,
}

impl<'a> Generator<'a> {
    /// It adds code to `problem`, which has none yet.
    pub(super) fn new(shape: &'a Shape, seed: u64, problem: Problem) -> Self {
        Generator {
            shape,
            rng: ChaCha8Rng::seed_from_u64(seed),
            problem,
            scope: Scope::default(),
            reserved: SlotSet::run(Slot(0), 1),
            unfit_for_tuples: EntitySet::new(),
        }
    }

    pub(super) fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability.clamp(0.0, 1.0))
    }

    /// From 0 up to but not including `bound`.
    pub(super) fn below(&mut self, bound: usize) -> usize {
        self.rng.random_range(0..bound.max(1) as u32) as usize
    }

    pub(super) fn any_value(&mut self) -> Value {
        let index = self.below(self.scope.pool.len());
        self.scope.pool[index]
    }

    pub(super) fn block(&self) -> Block {
        self.problem.blocks.keys().next_back().expect("the entry comes first")
    }

    pub(super) fn blank(&self, kind: InstKind) -> InstInfo {
        InstInfo { reserved: self.reserved, ..InstInfo::new(kind, self.block()) }
    }

    pub(super) fn push(&mut self, info: InstInfo) -> Inst {
        self.problem.blocks[info.block].range.end += 1;
        self.problem.insts.push(info)
    }

    /// A value that the next instruction defines.
    pub(super) fn new_value(&mut self) -> Value {
        self.problem.values.push(ValueInfo { def: self.problem.insts.next_key(), remat: false })
    }

    /// Now and then reserves or frees one of the low slots, of which at most a quarter of the budget vary.
    pub(super) fn drift_reservations(&mut self) -> SlotSet {
        if self.chance(self.shape.quirks) {
            let slot = Slot(1 + self.below((self.problem.slots.len() / 4).min(6)) as u8);
            if self.reserved.contains(slot) { self.reserved.remove(slot) } else { self.reserved.insert(slot) }
        }
        self.reserved
    }
}
