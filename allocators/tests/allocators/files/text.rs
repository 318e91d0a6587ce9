//! Allocation problems as text. Words are separated by spaces, and `#` starts a comment.
//!
//! ```text
//! run ssa coloring:remat=false   # the allocators
//! slots 4
//! entry:                         # a block
//!   a = const                    # can be computed again
//!   b,c = op a@0                 # a tuple of two results; `a` must be in slot 0
//!   d = copy b !3                # slot 3 is reserved here
//!   jump head d
//! head*10: x                     # its frequency, and a parameter
//!   branch body exit
//! ```
//!
//! `end` ends the thread. A jump backwards closes a loop. Loops do not nest, and an arm is one block.

use std::collections::HashMap;

use cranelift_entity::EntityRef;
use genlab_model::problem::{
    Allocation, Block, BlockInfo, InstInfo, InstKind, LoopInfo, Operand, Problem, Slot, SlotSet, Value, ValueInfo,
};

pub struct Case<'a> {
    pub allocators: Vec<&'a str>,
    pub problem: Problem,
    /// The words of each instruction.
    lines: Vec<Vec<&'a str>>,
    /// The name of each value.
    names: Vec<&'a str>,
}

impl<'a> Case<'a> {
    pub fn parse(source: &'a str) -> Self {
        let words = |line: &'a str| line.split('#').next().unwrap().split_whitespace().collect::<Vec<_>>();
        let mut lines: Vec<_> = source.lines().map(words).filter(|words| !words.is_empty()).collect();
        let [run, slots] = [lines.remove(0), lines.remove(0)];
        assert_eq!([run[0], slots[0]], ["run", "slots"]);
        let problem = Problem::new(16, SlotSet::run(Slot(0), slots[1].parse().unwrap()));
        let labels =
            lines.iter().filter(|words| is_label(words)).map(|words| words[0].split(['*', ':']).next().unwrap());
        let blocks: HashMap<&str, Block> = labels.zip((0..).map(Block::new)).collect();
        let mut case = Case { allocators: run[1..].to_vec(), problem, lines: lines.clone(), names: Vec::new() };
        for words in lines {
            let info = if is_label(&words) { case.label(&words) } else { case.instruction(&words, &blocks) };
            case.problem.blocks[info.block].range.end += 1;
            case.problem.insts.push(info);
        }
        case.link();
        case
    }

    /// The problem's text with the edits put in, and the slots of each line's results and uses beside it.
    pub fn listing(&self, allocation: &Allocation) -> String {
        let mut lines = Vec::new();
        for ((inst, info), words) in self.problem.insts.iter().zip(&self.lines) {
            lines.extend(allocation.edits_before(inst).map(|edit| format!("    + {edit}")));
            let slots: Vec<String> = allocation.operands[inst.index()].iter().map(Slot::to_string).collect();
            let (uses, defs) = slots.split_at(info.uses.len());
            let text = format!("{}{}", if is_label(words) { "" } else { "  " }, words.join(" "));
            let arrow = if defs.is_empty() { "" } else { " <- " };
            lines.push(format!("{text:32}{}{arrow}{}", defs.join(" "), uses.join(" ")));
        }
        lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
    }

    fn label(&mut self, words: &[&'a str]) -> InstInfo {
        let (mut info, start) = (BlockInfo::default(), self.problem.insts.len() as u32);
        info.range = start..start;
        info.frequency =
            words[0].trim_end_matches(':').split_once('*').map_or(1.0, |(_, times)| times.parse().unwrap());
        info.params = words[1..].iter().map(|name| self.define(name)).collect();
        InstInfo::new(InstKind::Label, self.problem.blocks.push(info))
    }

    fn instruction(&mut self, words: &[&'a str], blocks: &HashMap<&str, Block>) -> InstInfo {
        let (reserved, words): (Vec<&str>, Vec<&str>) = words.iter().partition(|word| word.starts_with('!'));
        let (defs, rest) = words
            .iter()
            .position(|&word| word == "=")
            .map_or((&[][..], &words[..]), |at| (&words[..at], &words[at + 1..]));
        let block = self.problem.blocks.keys().next_back().expect("a label comes first");
        let (kind, targets, uses) = match rest {
            ["op" | "const", uses @ ..] => (InstKind::Op, &[][..], uses),
            ["copy", uses @ ..] => (InstKind::Copy, &[][..], uses),
            ["end", uses @ ..] => (InstKind::End, &[][..], uses),
            ["branch", arms @ ..] => (InstKind::Branch { divergent: true }, arms, &[][..]),
            ["jump", _, args @ ..] => {
                (InstKind::Jump { args: args.iter().map(|name| self.value(name)).collect() }, &rest[1..2], &[][..])
            }
            _ => panic!("{words:?} is no instruction"),
        };
        self.problem.blocks[block].successors = targets.iter().map(|name| blocks[name]).collect();
        let mut info = InstInfo::new(kind, block);
        info.reserved = reserved.iter().map(|word| Slot(word[1..].parse().unwrap())).collect();
        info.uses = uses.iter().map(|word| operand(word, |name| self.value(name))).collect();
        info.defs = defs.iter().map(|word| operand(word, |name| self.define(name))).collect();
        info.defined().for_each(|value| self.problem.values[value].remat = rest[0] == "const");
        info
    }

    /// Fills in what follows from the successors.
    fn link(&mut self) {
        let Problem { blocks, loops, .. } = &mut self.problem;
        for block in blocks.keys() {
            let successors = blocks[block].successors.clone();
            for &next in &successors {
                blocks[next].predecessors.push(block);
                if successors.len() > 1 {
                    blocks[next].guard = Some(block);
                } else if next <= block {
                    let id = loops.push(LoopInfo::new(next, None, 1));
                    loops[id].last = block;
                    (next.index()..=block.index()).for_each(|inside| blocks[Block::new(inside)].in_loop = Some(id));
                }
            }
        }
    }

    fn define(&mut self, name: &'a str) -> Value {
        assert!(!self.names.contains(&name), "`{name}` is defined twice");
        self.names.push(name);
        self.problem.values.push(ValueInfo::new(self.problem.insts.next_key()))
    }

    fn value(&self, name: &str) -> Value {
        Value::new(self.names.iter().position(|&known| known == name).unwrap_or_else(|| panic!("`{name}` is unknown")))
    }
}

fn is_label(words: &[&str]) -> bool {
    words[0].ends_with(':')
}

fn operand<'a>(word: &'a str, value: impl FnMut(&'a str) -> Value) -> Operand {
    let (names, start) = word.split_once('@').map_or((word, None), |(names, start)| (names, Some(start)));
    let mut operand = Operand::new(names.split(',').map(value));
    if let Some(start) = start {
        operand.within = SlotSet::run(Slot(start.parse().unwrap()), operand.values.len());
    }
    operand
}
