//! Tells each instruction what to wait for, where the hardware keeps no scoreboard.
//!
//! First a [`TokenPolicy`] deals the tokens. Any deal is safe, since taking a token waits for its last holder. Then sweeps
//! over the code carry a [`Board`] of unfinished instructions along every edge. Each instruction waits for those that it
//! conflicts with, which takes them off the board. What arrives at a loop's head by its back edge is kept for the next
//! sweep, and the first sweep that adds nothing there is right for every path. That is nearly always the second or third.
//!
//! A fused thread may run a block with no lane. Its masked instructions are then dropped with their waits, and its NoMask
//! ones run. So a second board follows that case, and only NoMask instructions wait for it or change it.

mod annotate;
mod board;
mod edges;
mod tokens;
mod usage;

use genlab_isa::{Device, Instruction, Opcode, Scoreboard};
use rustc_hash::FxHashMap;

use self::annotate::Annotator;
use self::board::Boards;
use self::edges::Edges;
use self::usage::Usage;
use crate::TokenPolicy;
use crate::code::Program;

pub(crate) fn run(program: &mut Program, device: &Device, policy: TokenPolicy) {
    let target = device.target;
    let Some(scoreboard) = target.scoreboard else { return };
    let code = &mut program.instructions;
    for wait in code.iter_mut().filter(|it| it.opcode == Opcode::Wait) {
        *wait = Instruction::sync(Opcode::SyncBar, None);
    }
    let mut usages: Vec<Usage> = code.iter().map(|it| Usage::of(it, &scoreboard, target)).collect();
    tokens::deal(policy, code, &mut usages, scoreboard.tokens_for(code, target), device);
    let annotated = annotate_all(code, &usages, scoreboard, device);
    program.expand(&annotated);
}

fn annotate_all(
    code: &[Instruction],
    usages: &[Usage],
    scoreboard: Scoreboard,
    device: &Device,
) -> Vec<(usize, Instruction)> {
    let edges = Edges::new(code, device.target.features.fused_eus);
    let mut by_back_edges: FxHashMap<usize, Boards> = FxHashMap::default();
    loop {
        let mut annotator = Annotator::new(scoreboard, device.target, code.len());
        let mut by_jumps: FxHashMap<usize, Boards> = FxHashMap::default();
        let (mut boards, mut settled) = (Boards::default(), true);
        for (index, (it, usage)) in code.iter().zip(usages).enumerate() {
            if edges.is_target(index) {
                for arriving in [by_jumps.remove(&index).as_ref(), by_back_edges.get(&index)].into_iter().flatten() {
                    boards.merge(arriving);
                }
                annotator.start_block();
            }
            annotator.push(index, *it, usage, &mut boards);
            if it.opcode.is_branch() || it.ends_thread() {
                let leaving = std::mem::take(&mut boards);
                for edge in edges.from(index) {
                    let arriving = leaving.along(edge);
                    if edge.to <= index {
                        settled &= !by_back_edges.entry(edge.to).or_default().merge(&arriving);
                    } else if edge.to == index + 1 {
                        boards.merge(&arriving);
                    } else {
                        by_jumps.entry(edge.to).or_default().merge(&arriving);
                    }
                }
            }
        }
        if settled {
            return annotator.finish();
        }
        log::trace!("a loop carries new dependences, so the code is swept again");
    }
}
