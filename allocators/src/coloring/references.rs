//! Each value's references, as a tree that is rooted at its definition.
//!
//! A reference's parent is the nearest one that dominates it and is not in a loop that it is outside
//! of. The stretch between the two is its *gap*. Every loop that reads a value from outside adds a
//! reference at its entry, so that the gap up to the loop and the gaps inside it are distinct.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use genlab_model::analysis::Dominators;
use genlab_model::problem::{Block, Inst, InstKind, Loop, Problem, Value};

/// Reference `i` is the definition of value `i`. A parent is numbered before its children.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reference(u32);
entity_impl!(Reference);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Definition,
    /// All the operands of one instruction that read the value.
    Use,
    /// A jump passes the value to this parameter. It has no children.
    Argument(Value),
    /// At the jump into a loop.
    LoopEntry(Loop),
}

pub(super) struct ReferenceInfo {
    pub(super) value: Value,
    pub(super) inst: Inst,
    pub(super) kind: Kind,
    /// A definition is its own parent.
    pub(super) parent: Reference,
    /// The instructions that the value outlasts for the sake of this reference, in layout order.
    pub(super) gap: Range<usize>,
}

pub(super) fn definition(value: Value) -> Reference {
    Reference(value.as_u32())
}

pub(super) fn is_param(problem: &Problem, value: Value) -> bool {
    problem.insts[problem.values[value].def].kind == InstKind::Label
}

pub(super) fn find(problem: &Problem) -> PrimaryMap<Reference, ReferenceInfo> {
    let definitions = problem.values.iter().map(|(value, info)| ReferenceInfo {
        value,
        inst: info.def,
        kind: Kind::Definition,
        parent: definition(value),
        gap: 0..0,
    });
    let mut tree = Tree {
        problem,
        dominators: DominatedSpans::new(problem),
        references: definitions.collect(),
        latest: problem.values.keys().map(definition).collect(),
    };
    for (inst, info) in &problem.insts {
        info.used().for_each(|value| tree.add(value, inst, Kind::Use));
        if let InstKind::Jump { args } = &info.kind {
            let params = &problem.blocks[problem.blocks[info.block].successors[0]].params;
            args.iter().zip(params).for_each(|(&arg, &param)| tree.add(arg, inst, Kind::Argument(param)));
        }
    }
    tree.references
}

struct Tree<'a> {
    problem: &'a Problem,
    dominators: DominatedSpans,
    references: PrimaryMap<Reference, ReferenceInfo>,
    /// Each value's last reference that can have children.
    latest: PrimaryMap<Value, Reference>,
}

impl Tree<'_> {
    fn add(&mut self, value: Value, inst: Inst, kind: Kind) {
        let (problem, mut parent) = (self.problem, self.latest[value]);
        if self.references[parent].inst == inst {
            return;
        }
        let block = problem.insts[inst].block;
        while parent != definition(value) && !self.reaches(parent, block) {
            parent = self.references[parent].parent;
        }
        let loops = std::iter::successors(problem.blocks[block].in_loop, |&id| problem.loops[id].parent);
        let is_new = |&id: &Loop| {
            self.references[parent].kind != Kind::LoopEntry(id) && !problem.loops[id].contains(self.block(parent))
        };
        for id in loops.take_while(is_new).collect::<Vec<_>>().into_iter().rev() {
            let header = problem.loops[id].header;
            let mut entries = problem.blocks[header].predecessors.iter().filter(|&&before| before < header);
            if let (Some(&entry), None) = (entries.next(), entries.next()) {
                parent = self.push(parent, problem.blocks[entry].terminator(), Kind::LoopEntry(id));
            }
        }
        let added = self.push(parent, inst, kind);
        self.latest[value] = if kind == Kind::Use { added } else { parent };
    }

    fn push(&mut self, parent: Reference, inst: Inst, kind: Kind) -> Reference {
        let (problem, from) = (self.problem, &self.references[parent]);
        let start = from.inst.index() + usize::from(problem.insts[from.inst].kind != InstKind::Label);
        let innermost = problem.blocks[problem.insts[inst].block].in_loop;
        let loops = std::iter::successors(innermost, |&id| problem.loops[id].parent).map(|id| &problem.loops[id]);
        let entered = loops.take_while(|around| !around.contains(self.block(parent))).last();
        let own_end = inst.index() + usize::from(matches!(kind, Kind::Argument(_)));
        let end = entered.map_or(own_end, |around| problem.blocks[around.last].range.end as usize);
        self.references.push(ReferenceInfo { value: from.value, inst, kind, parent, gap: start..end.max(start) })
    }

    fn block(&self, reference: Reference) -> Block {
        self.problem.insts[self.references[reference].inst].block
    }

    fn reaches(&self, reference: Reference, block: Block) -> bool {
        let home = self.block(reference);
        let stays_in_loop = self.problem.blocks[home].in_loop.is_none_or(|id| self.problem.loops[id].contains(block));
        stays_in_loop && self.dominators.dominates(home, block)
    }
}

/// For each block, the preorder numbers of the blocks that it dominates.
struct DominatedSpans(SecondaryMap<Block, Range<u32>>);

impl DominatedSpans {
    fn new(problem: &Problem) -> Self {
        let tree = Dominators::new(problem);
        let parent = |block| tree.chain(block).nth(1);
        let mut sizes = SecondaryMap::with_default(1);
        for block in problem.blocks.keys().rev() {
            if let Some(parent) = parent(block) {
                sizes[parent] += sizes[block];
            }
        }
        // A span grows by each child's size as that is placed, so its end is where the next child starts.
        let mut spans: SecondaryMap<Block, Range<u32>> = SecondaryMap::new();
        for block in problem.blocks.keys() {
            let start = parent(block).map_or(0, |parent| spans[parent].end);
            spans[block] = start..start + 1;
            if let Some(parent) = parent(block) {
                spans[parent].end += sizes[block];
            }
        }
        DominatedSpans(spans)
    }

    fn dominates(&self, a: Block, b: Block) -> bool {
        self.0[a].contains(&self.0[b].start)
    }
}
