//! A shader as a tree of regions.
//!
//! Every value is 32 untyped bits per lane. A value is visible from its definition to the end of
//! the region that holds it, nested regions included, and nowhere else: whatever leaves an `if` or
//! a loop does so as one of its results. That keeps rewrites local, and it gives a value that is
//! uniform inside a loop but differs per lane after it two names.

use cranelift_entity::PrimaryMap;

use crate::{Inst, Interface, Operand, Origins, Value, Variable};

/// A private variable. It starts as zeros. Those left after optimisation live in scratch memory.
#[derive(Clone, Debug, PartialEq)]
pub struct VariableInfo {
    pub dwords: u32,
}

/// One entry point, with every call inlined.
#[derive(Clone, Debug, PartialEq)]
pub struct Shader {
    pub interface: Interface,
    pub variables: PrimaryMap<Variable, VariableInfo>,
    /// Read-only tables, which loads from [`Space::Constant`](crate::Space::Constant) read.
    pub constants: Vec<u32>,
    /// Yields nothing.
    pub body: Region,
    /// Every value's index is below this.
    pub value_count: u32,
    pub origins: Origins,
}

impl Shader {
    /// A value that nothing defines yet.
    pub fn new_value(&mut self) -> Value {
        self.value_count += 1;
        Value::from_u32(self.value_count - 1)
    }
}

/// Nodes that run in order, and where the lanes that get through them go.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Region {
    pub nodes: Vec<Node>,
    pub exit: Exit,
}

impl Region {
    /// Its instructions and those of nested regions, in the order of the text.
    pub fn instructions(&self) -> Vec<&Inst> {
        let mut all = Vec::new();
        for node in &self.nodes {
            match node {
                Node::Inst(inst) => all.push(inst),
                Node::If(branch) => {
                    all.extend([&branch.then, &branch.otherwise].into_iter().flat_map(Self::instructions))
                }
                Node::Loop(repeat) => all.extend(repeat.body.instructions()),
            }
        }
        all
    }

    /// Whether it ends in, or holds, a `break` or a `continue` of the loop around it.
    pub fn has_exit(&self, kind: ExitKind) -> bool {
        self.exit.kind == kind || self.nodes.iter().any(|node| node.has_exit(kind))
    }
}

/// The end of a region.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exit {
    pub kind: ExitKind,
    /// One for each result or parameter that the exit defines.
    pub operands: Vec<Operand>,
}

/// As on the hardware, `break` and `continue` reach the innermost loop only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ExitKind {
    /// Ends an arm of an `if` and defines its results, or ends the shader. Never ends a loop's body.
    #[default]
    Yield,
    /// Leaves the loop and defines its results.
    Break,
    /// Starts the next iteration and defines the loop's parameters.
    Continue,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Inst(Inst),
    If(Box<If>),
    Loop(Box<Loop>),
}

impl Node {
    /// Whether it holds a `break` or a `continue` of the loop around it.
    pub(crate) fn has_exit(&self, kind: ExitKind) -> bool {
        matches!(self, Node::If(branch) if branch.then.has_exit(kind) || branch.otherwise.has_exit(kind))
    }
}

/// The lanes whose condition holds run `then`; after that the others run `otherwise`.
#[derive(Clone, Debug, PartialEq)]
pub struct If {
    pub condition: Operand,
    pub then: Region,
    pub otherwise: Region,
    pub results: Vec<Value>,
}

/// Repeats its body until every lane has left by `break`. Lanes that `continue` wait for the rest
/// to finish the iteration.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    /// Visible in the body.
    pub params: Vec<Value>,
    /// The parameters in the first iteration.
    pub initial: Vec<Operand>,
    pub body: Region,
    pub results: Vec<Value>,
    /// The source's wish: `Some(true)` to unroll, `Some(false)` not to.
    pub unroll: Option<bool>,
}

impl Loop {
    /// Whether it has no `break`, so that a thread which enters it never ends.
    pub(crate) fn is_endless(&self) -> bool {
        !self.body.has_exit(ExitKind::Break)
    }
}
