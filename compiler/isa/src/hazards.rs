//! Sequences that the hardware gets wrong. A family keeps them out of the code, and the legality rules look for them.

use crate::{Arf, Destination, Flag, Footprint, Instruction, Opcode, Place, Source, Target, Type};

/// Whether two instructions must not be neighbours, by [`Rule::PowHazard`](crate::legality::Rule::PowHazard).
pub fn needs_nop_between(first: &Instruction, second: &Instruction, target: &Target) -> bool {
    target.features.pow_hazard
        && matches!(first.opcode, Opcode::MathPow | Opcode::MathFdiv)
        && second.opcode.is_arithmetic()
        && second.writes_two_grfs(target)
}

/// The `mov` that must part two neighbours, if the second is a product that would take the first one's factor for its own.
pub(crate) fn move_between(first: &Instruction, second: &Instruction, target: &Target) -> Option<Instruction> {
    let factor = second.src[1].place.grf().filter(|_| target.features.repeated_factor_hazard)?;
    let starts = |it: &Instruction| matches!(it.opcode, Opcode::Mul | Opcode::Mac);
    let finishes = |it: &Instruction| matches!(it.opcode, Opcode::Mach | Opcode::Macl);
    let is_packed = |it: &Instruction| it.exec_size > 1 && it.src[1].region.element(1) == 1;
    let goes_wrong = if starts(first) {
        starts(second) && !is_packed(first)
    } else {
        finishes(second) && !(finishes(first) && is_packed(first))
    };
    let share_a_pipe = first.opcode.is_arithmetic() && first.dst.ty.is_float() == second.dst.ty.is_float();
    (goes_wrong && share_a_pipe && is_packed(second) && first.src[1].place.grf() == Some(factor))
        .then(|| Instruction::mov(8, Destination::NULL, Source::ud(0)).no_mask())
}

/// Whether the instruction at `index` is a `break`, `cont` or `halt` whose lanes resume beyond `end`.
fn leaves(code: &[Instruction], index: usize, end: usize) -> bool {
    matches!(code[index].opcode, Opcode::Break | Opcode::Cont | Opcode::Halt) && code[index].uip as usize > end
}

/// Whether the `if` at `index` has a plain `else`, after an arm that all lanes may leave.
pub(crate) fn else_may_run_on(code: &[Instruction], index: usize, target: &Target) -> bool {
    let middle = (code[index].jip as usize).saturating_sub(1);
    target.features.else_hazard
        && code[index].opcode == Opcode::If
        && code.get(middle).is_some_and(|it| it.opcode == Opcode::Else && !it.branch_control)
        && (index..middle).any(|inner| leaves(code, inner, middle))
}

/// For each instruction that ends the thread, its index and a read of each flag register that it leaves unread.
pub(crate) fn flag_reads_before_ends(code: &[Instruction], target: &Target) -> Vec<(usize, Instruction)> {
    if !target.features.unread_flag_hazard || !code.iter().any(may_touch_flags) {
        return Vec::new();
    }
    let unread = unread_flags(code, target);
    let ends = (0..code.len()).filter(|&index| code[index].ends_thread());
    let read = |first| Instruction::mov(1, Destination::NULL, Source::flag(Flag(first), Type::UD)).no_mask();
    ends.flat_map(|end| {
        let halves = unread[end];
        (0..target.flags).step_by(2).filter(move |first| halves >> first & 3 != 0).map(move |first| (end, read(first)))
    })
    .collect()
}

/// Whether the instruction at `index` ends a thread that may have left something other than zeros in the accumulator.
pub(crate) fn leaves_accumulator(code: &[Instruction], index: usize, target: &Target) -> bool {
    let mut writes = code[..index].iter().rev().filter(|it| Footprint::of(it, target).writes.accumulators != 0);
    let clears = |it: &Instruction| it.opcode == Opcode::Mov && it.no_mask && it.src[0].place == Place::Immediate(0);
    target.features.accumulator_hazard && code[index].ends_thread() && writes.next().is_some_and(|last| !clears(last))
}

fn may_touch_flags(it: &Instruction) -> bool {
    let is_flag = |place| matches!(place, Place::Arf { reg: Arf::Flag(_), .. });
    it.names_flag() || is_flag(it.dst.place) || it.src.iter().any(|source| is_flag(source.place))
}

/// The flags that, on some path to just after each instruction, were written and not read since.
fn unread_flags(code: &[Instruction], target: &Target) -> Vec<u8> {
    let (mut arriving, mut after) = (vec![0u8; code.len()], vec![0; code.len()]);
    // Sets only grow, and only a loop makes another sweep necessary.
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut unread = 0;
        for (index, it) in code.iter().enumerate() {
            unread |= arriving[index];
            if may_touch_flags(it) {
                let Footprint { reads, writes, .. } = Footprint::of(it, target);
                unread = unread & !reads.flags | writes.flags;
            }
            after[index] = unread;
            for to in it.targets().map(|to| to as usize).filter(|&to| to < code.len()) {
                changed |= to <= index && unread & !arriving[to] != 0;
                arriving[to] |= unread;
            }
            if it.ends_thread() || (it.opcode == Opcode::Jmpi && it.predicate.is_none()) {
                unread = 0;
            }
        }
    }
    after
}

/// What must come before the first instruction, if that may have no lane. Every thread has its first lanes.
pub(crate) fn move_before_start(instructions: &[Instruction], target: &Target) -> Option<Instruction> {
    let may_idle = instructions.first().is_some_and(|first| !first.no_mask && first.channel_offset != 0);
    (may_idle && target.features.idle_start_hazard)
        .then(|| Instruction::mov(1, Destination::NULL, Source::ud(0)).no_mask())
}
