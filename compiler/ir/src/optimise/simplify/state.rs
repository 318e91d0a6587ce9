//! What the simplifier knows at one point of its walk, and the questions that rules ask of it.

use cranelift_entity::SecondaryMap;
use genlab_semantics::Op;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::accesses::Accesses;
use super::facts::Facts;
use crate::Operand::{self, Const};
use crate::optimise::edit::Substitution;
use crate::{FloatMode, LineTag, Node, OptimiseOptions, Shader, Value};

/// An operation with its operands; those beyond its arity are [`UNUSED`].
pub type Expression = (Op, [Operand; 3]);

pub const UNUSED: Operand = Const(0);

#[derive(Clone, Copy, Default)]
pub struct ValueInfo {
    pub definition: Option<Expression>,
    pub float_mode: FloatMode,
    pub facts: Facts,
    /// The region that defines it.
    pub scope: u32,
}

pub struct Simplifier<'a> {
    pub shader: &'a mut Shader,
    pub allow_inexact: bool,
    /// That of the instruction being rewritten.
    pub float_mode: FloatMode,
    pub line: LineTag,
    pub rule_depth: u32,
    /// The current region so far.
    pub nodes: Vec<Node>,
    pub replaced: Substitution,
    pub values: SecondaryMap<Value, ValueInfo>,
    /// The value of each expression built so far, by its mode.
    pub expressions: FxHashMap<(Expression, FloatMode), Value>,
    pub accesses: Accesses,
    /// For each region entered so far, whether the walk is still inside it.
    pub open: Vec<bool>,
    /// The current region, as an index into `open`.
    pub scope: u32,
    /// How many `break`s and `continue`s the walk has passed, without those of loops that have ended.
    pub departures: u32,
    /// Facts that conditions have narrowed, as they were before.
    pub assumptions: Vec<(Value, Facts)>,
    /// These two are only kept for later passes, as [`Findings`](super::Findings).
    pub compared: FxHashMap<Value, [Facts; 2]>,
    pub spacing: FxHashMap<Operand, u32>,
}

impl<'a> Simplifier<'a> {
    /// `size` is about how many instructions are to come.
    pub(super) fn new(shader: &'a mut Shader, options: &OptimiseOptions, size: usize) -> Self {
        Simplifier {
            values: SecondaryMap::with_capacity(shader.value_count as usize),
            shader,
            allow_inexact: options.inexact,
            float_mode: FloatMode::Fast,
            line: LineTag::default(),
            rule_depth: 0,
            nodes: Vec::new(),
            replaced: Substitution::default(),
            expressions: FxHashMap::with_capacity_and_hasher(size, FxBuildHasher),
            accesses: Accesses::default(),
            open: Vec::new(),
            scope: 0,
            departures: 0,
            assumptions: Vec::new(),
            compared: FxHashMap::default(),
            spacing: FxHashMap::default(),
        }
    }

    /// Records a value that no arithmetic instruction defines.
    pub(super) fn define(&mut self, value: Value, facts: Facts) {
        self.values[value] = ValueInfo { facts, scope: self.scope, ..ValueInfo::default() };
    }

    /// What an operand of the input has become.
    pub(super) fn resolve(&self, operand: Operand) -> Operand {
        let operand = self.replaced.resolve(operand);
        self.facts(operand).constant().map_or(operand, Const)
    }

    pub(super) fn is_visible(&self, operand: Operand) -> bool {
        match operand {
            Operand::Value(value) => self.open[self.values[value].scope as usize],
            Const(_) => true,
        }
    }

    pub(super) fn definition(&self, operand: Operand) -> Option<Expression> {
        match operand {
            Operand::Value(value) => self.values[value].definition,
            Const(_) => None,
        }
    }

    /// The first operand of `operand`'s definition, if that is an `op`.
    pub(super) fn operand_of(&self, op: Op, operand: Operand) -> Option<Operand> {
        self.definition(operand).filter(|&(found, _)| found == op).map(|(_, [a, ..])| a)
    }

    /// `(x, k)` if `operand` is `op(x, k)` for a constant `k`.
    pub(super) fn with_constant(&self, op: Op, operand: Operand) -> Option<(Operand, u32)> {
        match self.definition(operand)? {
            (found, [x, Const(k), _]) if found == op => Some((x, k)),
            _ => None,
        }
    }

    pub(super) fn facts(&self, operand: Operand) -> Facts {
        match operand {
            Operand::Value(value) => self.values[value].facts,
            Const(bits) => Facts::exactly(bits),
        }
    }
}
