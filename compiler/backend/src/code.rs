//! The forms of machine code: structured, then in a line, then as bytes.

use std::fmt::{self, Display, Formatter};

use genlab_isa::{Flag, Instruction, Target, assembly, decode};

use crate::mir::Access;
use crate::observer::Form;
use crate::problem::Inst;

/// A machine instruction, with what it does to memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Emitted {
    pub instruction: Instruction,
    pub access: Access,
    pub provenance: Provenance,
}

/// What a machine instruction was emitted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provenance {
    Inst(Inst),
    /// An index into the allocation's edits.
    Edit(u32),
}

/// The lanes whose bit of a flag is set, or clear.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Guard {
    pub flag: Flag,
    pub invert: bool,
    /// The branch whose condition it is.
    pub branch: Inst,
}

impl Guard {
    pub fn opposite(self) -> Guard {
        Guard { invert: !self.invert, ..self }
    }
}

#[derive(Debug)]
pub(crate) enum Item {
    /// What the scheduler may reorder.
    Straight(Vec<Emitted>),
    /// What nothing may move across, even if it is empty.
    Pinned(Vec<Instruction>, Provenance),
    If(Guard, Vec<Item>, Vec<Item>),
    /// Repeats for the lanes that reach its end and pass the guard.
    Loop(Vec<Item>, Option<Guard>, Provenance),
    Break(Option<Guard>, Provenance),
    Continue(Option<Guard>, Provenance),
    /// Sends the quads with no live pixel to the end.
    Halt(Provenance),
    /// The last messages, of which the very last ends the thread.
    End(Vec<Instruction>, Provenance),
}

/// Machine instructions, by the reason for which they were added.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct EditCounts {
    pub copies: u32,
    pub remats: u32,
    pub spills: u32,
    pub fills: u32,
}

/// Machine code whose branches have no targets yet.
pub(crate) struct Code {
    pub items: Vec<Item>,
    pub lanes: u8,
    pub edits: EditCounts,
}

/// Machine code in a line, with instruction indices as branch targets.
pub(crate) struct Program {
    pub target: &'static Target,
    pub instructions: Vec<Instruction>,
    /// One for each instruction.
    pub provenance: Vec<Provenance>,
    pub edits: EditCounts,
}

/// An encoded [`Program`].
pub(crate) struct Binary {
    pub target: &'static Target,
    pub bytes: Vec<u8>,
    pub provenance: Vec<Provenance>,
    pub edits: EditCounts,
}

impl Code {
    /// Visits each run of instructions that may be reordered.
    pub fn each_run<E>(&mut self, mut visit: impl FnMut(&mut Vec<Emitted>) -> Result<(), E>) -> Result<(), E> {
        let mut pending: Vec<&mut Item> = self.items.iter_mut().collect();
        while let Some(item) = pending.pop() {
            match item {
                Item::Straight(code) => visit(code)?,
                Item::If(_, then, otherwise) => pending.extend(then.iter_mut().chain(otherwise)),
                Item::Loop(body, ..) => pending.extend(body),
                _ => {}
            }
        }
        Ok(())
    }
}

impl Program {
    /// Replaces the instructions, and moves branch targets to suit. Each new one has the index of the old one that it is,
    /// or stands before.
    pub fn expand(&mut self, code: &[(usize, Instruction)]) {
        debug_assert!(code.is_sorted_by_key(|&(index, _)| index), "nothing is reordered");
        // A branch must not skip what protects its target, so it goes to the first instruction with that index.
        let moved = |target: u32| code.partition_point(|&(index, _)| index < target as usize) as u32;
        self.provenance = code.iter().map(|&(index, _)| self.provenance[index]).collect();
        self.instructions = code.iter().map(|&(_, instruction)| instruction).collect();
        for branch in self.instructions.iter_mut().filter(|instruction| instruction.opcode.is_branch()) {
            branch.jip = moved(branch.jip);
            if branch.opcode.form() == genlab_isa::Form::Fork {
                branch.uip = moved(branch.uip);
            }
        }
    }
}

impl Form for Code {}
impl Form for Program {}
impl Form for Binary {}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_items(f, &self.items, 0)
    }
}

fn write_items(f: &mut Formatter<'_>, items: &[Item], indent: usize) -> fmt::Result {
    let line = |f: &mut Formatter<'_>, text: &dyn Display| writeln!(f, "{:indent$}{text}", "");
    let guarded = |word: &str, guard: Option<Guard>| match guard {
        Some(Guard { flag, invert, .. }) => format!("{word} ({}{flag})", if invert { "~" } else { "" }),
        None => word.to_owned(),
    };
    items.iter().try_for_each(|item| match item {
        Item::Straight(code) => code.iter().try_for_each(|emitted| line(f, &emitted.instruction)),
        Item::Pinned(code, _) | Item::End(code, _) => code.iter().try_for_each(|instruction| line(f, instruction)),
        Item::If(guard, then, otherwise) => {
            line(f, &guarded("if", Some(*guard)))?;
            write_items(f, then, indent + 4)?;
            if !otherwise.is_empty() {
                line(f, &"else")?;
                write_items(f, otherwise, indent + 4)?;
            }
            line(f, &"endif")
        }
        Item::Loop(body, guard, _) => {
            line(f, &"do")?;
            write_items(f, body, indent + 4)?;
            line(f, &guarded("while", *guard))
        }
        Item::Break(guard, _) => line(f, &guarded("break", *guard)),
        Item::Continue(guard, _) => line(f, &guarded("cont", *guard)),
        Item::Halt(_) => line(f, &"halt"),
    })
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&assembly(&self.instructions, self.target))
    }
}

/// Each instruction after its index and its byte address, which shows what was compacted.
impl Display for Binary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match decode(&self.bytes, self.target) {
            Ok(code) => (code.instructions.iter().zip(code.offsets).enumerate()).try_for_each(
                |(index, (instruction, offset))| {
                    writeln!(f, "L{index:<4} {offset:#06x} {:#}", instruction.text(self.target))
                },
            ),
            Err(error) => writeln!(f, "{error}"),
        }
    }
}
