//! The page of `genlab explain`: one shader under one or two configurations, from plain data.
//!
//! The tables are worked out here. The page's scripts draw and link them, and scale single instructions' cycles alike.

mod page;
mod register_steps;
mod split;

use std::ops::Range;

use serde::Serialize;

use crate::Metrics;
pub use split::apportion;

/// What a thread can spend a cycle on: issuing, and then each cause of a stall as the columns order them.
pub const CAUSES: [&str; 9] =
    ["issue", "dependence", "false dependence", "pipe", "bank conflict", "memory", "scratch", "sampler", "barrier"];

/// Cycles for each of [`CAUSES`].
pub type ByCause = [u64; CAUSES.len()];

#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    pub shader: String,
    /// What the reader should know about the inputs.
    pub notes: Vec<String>,
    pub files: Vec<File>,
    /// Every `line` elsewhere is an index into these.
    pub lines: Vec<Line>,
    /// The configuration to explain, and perhaps the one that it is measured against.
    pub sides: Vec<Side>,
    /// The first of those in each register step, on a device that has several.
    #[serde(skip)]
    pub register_steps: Vec<RegisterStep>,
}

/// The same shader, width and strategies in one budget.
#[derive(Clone, Debug)]
pub struct RegisterStep {
    pub grfs: u32,
    /// As in a row of the results. The error says why there is no code.
    pub outcome: Result<Metrics, String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct File {
    pub name: String,
    /// Empty if the input has only its line numbers.
    pub text: String,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Line {
    pub file: usize,
    pub number: u32,
}

#[derive(Clone, Debug, Serialize)]
pub struct Side {
    /// What tells it from the other side.
    pub label: String,
    pub configuration: String,
    /// The error says why the cell is not `ok`.
    pub outcome: Result<Profile, String>,
}

/// A cell that was compiled, checked and executed.
#[derive(Clone, Debug, Serialize)]
pub struct Profile {
    /// As in its row of the results.
    #[serde(skip)]
    pub metrics: Metrics,
    pub simd: u32,
    pub cycles: u64,
    /// Those of the budget.
    pub registers: Vec<u8>,
    pub steps: Vec<Step>,
    /// Selection makes the blocks and loops from the IR alone, so all sides have the same.
    pub blocks: Vec<Block>,
    pub loops: Vec<Loop>,
    pub values: Vec<Value>,
    pub segments: Vec<Segment>,
    pub code: Vec<Instruction>,
    pub spills: Vec<Spill>,
}

/// An instruction as the allocator saw it.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub block: usize,
    pub line: Option<usize>,
    /// The registers that lane values need if none is spilled, and those that thread values take.
    pub grfs: [u32; 2],
    /// The lane values that it reads or writes.
    pub values: Vec<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Block {
    pub steps: Range<u32>,
    pub in_loop: Option<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Loop {
    pub steps: Range<u32>,
    pub depth: u32,
}

#[derive(Clone, Debug, Serialize)]
pub struct Value {
    pub label: String,
    /// An allocator places it. Otherwise it is a thread value.
    pub lane: bool,
    /// Where it is defined.
    pub step: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spill: Option<usize>,
}

/// A value, where it lies and when: in dwords of the register file or else in scratch, and in half steps.
#[derive(Clone, Debug, Serialize)]
pub struct Segment(pub usize, pub Option<[u32; 2]>, pub [u32; 2]);

#[derive(Clone, Debug, Serialize)]
pub struct Instruction {
    pub text: String,
    pub step: usize,
    /// The one that it is charged to.
    pub line: Option<usize>,
    pub role: Role,
    /// What it moves, if the allocator added it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spill: Option<usize>,
    pub runs: u64,
    /// Summed over threads.
    pub cycles: ByCause,
    /// The parts of `cycles` in which it waited for other instructions of these spills.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waits: Vec<(usize, u64)>,
}

/// Why an instruction is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Program,
    Move,
    Remat,
    Spill,
    Fill,
}

/// A value that passes through scratch memory.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Spill {
    pub label: String,
    /// The labels of its values that mean the same on the other side.
    #[serde(skip)]
    pub members: Vec<String>,
    pub line: Option<usize>,
    /// Its part of `spill_cost`.
    pub cost: f64,
    /// Spill messages and fill messages, in the code and as executed.
    pub messages: [u64; 2],
    pub executed: [u64; 2],
}

impl Instruction {
    fn thread_cycles(&self) -> u64 {
        self.cycles.iter().sum()
    }
}

impl Profile {
    /// The sum of the threads' lifetimes.
    pub fn thread_cycles(&self) -> u64 {
        self.code.iter().map(Instruction::thread_cycles).sum()
    }
}
