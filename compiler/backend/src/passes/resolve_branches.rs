//! Lays structured machine code out in a line, and gives each branch its targets.
//!
//! A branch has two: `jip`, where the thread goes when no lane is left, and `uip`, where its lanes resume.

use genlab_isa::{Features, Instruction, Opcode, PredicateMode, Target};

use crate::Error;
use crate::code::{Code, Guard, Item, Program, Provenance};
use crate::mir::Function;

pub(crate) fn run(Code { items, lanes, edits }: Code, target: &'static Target) -> Result<Program, Error> {
    let mut layout =
        Layout { program: Vec::new(), provenance: Vec::new(), lanes, features: target.features, halts: Vec::new() };
    let mut exits = Vec::new();
    layout.region(&items, &mut exits);
    assert!(exits.is_empty(), "a `break` or a `continue` is outside all loops");
    Ok(Program { target, instructions: layout.program, provenance: layout.provenance, edits })
}

struct Layout {
    program: Vec<Instruction>,
    provenance: Vec<Provenance>,
    lanes: u8,
    features: Features,
    /// The indices of the `halt` instructions so far.
    halts: Vec<usize>,
}

impl Layout {
    /// Gives the branches that go to the region's end when no lane is left. Adds those that name
    /// the loop's `while` to `exits`.
    fn region(&mut self, items: &[Item], exits: &mut Vec<usize>) -> Vec<usize> {
        let mut skips = Vec::new();
        for item in items {
            match item {
                Item::Straight(code) => {
                    code.iter().for_each(|emitted| self.push(emitted.instruction, emitted.provenance))
                }
                Item::Pinned(code, provenance) => {
                    code.iter().for_each(|&instruction| self.push(instruction, *provenance))
                }
                // No lane comes out of the first arm, so the second can follow the `endif` and needs no `else`.
                Item::If(guard, then, otherwise)
                    if matches!(then.last(), Some(Item::Break(None, _) | Item::Continue(None, _))) =>
                {
                    skips.push(self.conditional(*guard, then, &[], exits));
                    skips.extend(self.region(otherwise, exits));
                }
                Item::If(guard, then, otherwise) => skips.push(self.conditional(*guard, then, otherwise, exits)),
                Item::Loop(body, guard, provenance) => self.repeat(body, *guard, *provenance),
                Item::Halt(provenance) => {
                    let halt = self.branch(Opcode::Halt, None, *provenance);
                    // A lane must run on while its quad has a live pixel. Failing a test of that, the thread halts as one.
                    let group = if self.features.group_predicates { 4 } else { self.lanes };
                    self.program[halt] =
                        self.program[halt].predicated_by(Function::LIVE_PIXELS, PredicateMode::Any(group), true);
                    self.halts.push(halt);
                    skips.push(halt);
                }
                Item::End(messages, provenance) => self.end(messages, &skips, *provenance),
                Item::Break(guard, provenance) | Item::Continue(guard, provenance) => {
                    let opcode = if matches!(item, Item::Break(..)) { Opcode::Break } else { Opcode::Cont };
                    let exit = self.branch(opcode, *guard, *provenance);
                    skips.push(exit);
                    exits.push(exit);
                }
            }
        }
        skips
    }

    /// Outside all constructs, no lane is left only if all have halted.
    fn end(&mut self, messages: &[Instruction], skips: &[usize], provenance: Provenance) {
        if self.halts.is_empty() {
            skips.iter().for_each(|&skip| self.program[skip].jip = skip as u32 + 1);
        } else {
            // If any lane halts to a place, all must.
            let last = self.branch(Opcode::Halt, None, provenance);
            for &skip in skips.iter().chain([&last]) {
                self.program[skip].jip = last as u32 + 1;
            }
            for &halt in self.halts.iter().chain([&last]) {
                self.program[halt].uip = last as u32 + 1;
            }
        }
        for (index, &message) in messages.iter().enumerate() {
            self.push(if index + 1 == messages.len() { message.end_of_thread() } else { message }, provenance);
        }
    }

    /// Gives the index of the `endif`.
    fn conditional(&mut self, guard: Guard, then: &[Item], otherwise: &[Item], exits: &mut Vec<usize>) -> usize {
        let provenance = Provenance::Inst(guard.branch);
        let start = self.branch(Opcode::If, Some(guard), provenance);
        let ways_out = exits.len() + self.halts.len();
        let mut skips = self.region(then, exits);
        let all_may_leave = exits.len() + self.halts.len() > ways_out;
        let middle = (!otherwise.is_empty()).then(|| {
            let middle = self.close(Opcode::Else, None, &skips, provenance);
            skips = self.region(otherwise, exits);
            if self.features.else_hazard && all_may_leave {
                // Only with a place to join of its own does the `else` reach the `endif`, which tests for no lanes.
                (self.program[middle].jip, self.program[middle].branch_control) = (self.program.len() as u32, true);
                self.push(Instruction::nop(), provenance);
            } else {
                skips.push(middle);
            }
            middle
        });
        let end = self.close(Opcode::Endif, None, &skips, provenance);
        self.program[start].jip = middle.map_or(end, |middle| middle + 1) as u32;
        middle.into_iter().chain([start]).for_each(|index| self.program[index].uip = end as u32);
        end
    }

    fn repeat(&mut self, body: &[Item], guard: Option<Guard>, provenance: Provenance) {
        let (start, mut exits) = (self.program.len(), Vec::new());
        let skips = self.region(body, &mut exits);
        // A `while` must go back by at least one instruction.
        let last = self.program[start..].last();
        if last.is_none_or(|last| self.features.while_hazard && last.opcode.is_branch()) {
            self.push(Instruction::nop(), provenance);
        }
        let end = self.close(Opcode::While, guard, &skips, provenance);
        self.program[end].jip = start as u32;
        exits.into_iter().for_each(|exit| self.program[exit].uip = end as u32);
    }

    /// Ends a region with a branch, to which its skips lead.
    fn close(&mut self, opcode: Opcode, guard: Option<Guard>, skips: &[usize], provenance: Provenance) -> usize {
        let end = self.branch(opcode, guard, provenance);
        skips.iter().for_each(|&skip| self.program[skip].jip = end as u32);
        end
    }

    fn branch(&mut self, opcode: Opcode, guard: Option<Guard>, provenance: Provenance) -> usize {
        let branch = Instruction::branch(opcode, self.lanes, 0, 0);
        self.push(guard.map_or(branch, |guard| branch.predicated(guard.flag, guard.invert)), provenance);
        self.program.len() - 1
    }

    fn push(&mut self, instruction: Instruction, provenance: Provenance) {
        self.program.push(instruction);
        self.provenance.push(provenance);
    }
}
