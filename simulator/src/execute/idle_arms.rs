//! Takes a thread through the code that it would skip, with no lane, as a fused partner could.
//!
//! It runs every arm, and each loop once more after its last lane has left. Code with a barrier is skipped as usual: the
//! threads of a pair are of one workgroup, and so agree on the way to it.

use genlab_isa::{Instruction, Opcode};

use super::thread::Thread;

pub(super) struct IdleArms<'a> {
    code: &'a [Instruction],
    /// How many barriers come before each instruction.
    barriers: Vec<u32>,
    /// For each `while`, whether the running thread is on its extra trip. No barrier can interrupt that.
    on_extra_trip: Vec<bool>,
}

impl<'a> IdleArms<'a> {
    pub fn new(code: &'a [Instruction]) -> Self {
        let mut barriers = vec![0];
        for it in code {
            barriers.push(barriers[barriers.len() - 1] + u32::from(it.opcode.awaits_barrier()));
        }
        IdleArms { code, barriers, on_extra_trip: vec![false; code.len()] }
    }

    /// Redirects a thread that has just run the instruction at `index`.
    #[cold]
    pub fn after(&mut self, index: usize, thread: &mut Thread) {
        let (it, next) = (&self.code[index], index + 1);
        let is_free = |from: usize, to: usize| self.barriers[from] == self.barriers[to];
        thread.at = match it.opcode {
            Opcode::If | Opcode::Else | Opcode::Endif | Opcode::Break | Opcode::Cont | Opcode::Halt
                if is_free(next, thread.at) =>
            {
                next
            }
            Opcode::While if thread.at == next && is_free(it.jip as usize, index) => {
                self.on_extra_trip[index] ^= true;
                if self.on_extra_trip[index] { it.jip as usize } else { next }
            }
            _ => return,
        };
        *thread.trace.jumps.last_mut().expect("a branch is traced") = thread.at as u32;
    }
}
