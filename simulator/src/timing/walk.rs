//! A thread's way through its trace.
//!
//! The two threads of a fused pair follow one instruction stream. After a branch it goes on at the earlier of their
//! next instructions, and the other thread idles until the stream reaches its own. So the pair issues what either
//! would, while each sends only its own messages.

use super::feed::Role;
use crate::trace::{Access, StaticAccess, Trace};

/// Where a thread resumes if it has ended, or never started.
const NEVER: usize = usize::MAX;

pub(super) struct Walk {
    /// Where its last branch led. It has run straight on from there if the stream has.
    resume: usize,
    /// The next index in each list of the trace.
    jump: usize,
    message: usize,
    access: usize,
    line: usize,
    pub trace: Trace,
    /// `None` for the idle half of a pair.
    pub role: Option<Role>,
    /// How often it has signalled a barrier.
    pub barriers: u64,
}

impl Default for Walk {
    fn default() -> Self {
        Walk::new(Trace::default(), None)
    }
}

impl Walk {
    pub fn new(trace: Trace, role: Option<Role>) -> Self {
        let resume = if role.is_some() { 0 } else { NEVER };
        Walk { resume, jump: 0, message: 0, access: 0, line: 0, trace, role, barriers: 0 }
    }

    /// Whether the instruction that the stream has reached is on this thread's own path.
    #[inline(always)]
    pub fn takes_part_in(&self, instruction: usize) -> bool {
        self.resume <= instruction
    }

    /// What its next message touched.
    #[inline(always)]
    pub fn next_message<'a>(&'a mut self, static_access: &'a Option<StaticAccess>) -> (Access, &'a [u32]) {
        let (access, lines) = match static_access {
            Some(static_access) if self.trace.is_static[self.message] => {
                (static_access.access, &static_access.lines[..])
            }
            _ => {
                let recorded = (self.trace.accesses[self.access], &self.trace.lines[self.line..]);
                self.access += 1;
                self.line += usize::from(recorded.0.lines);
                recorded
            }
        };
        self.message += 1;
        (access, &lines[..access.lines.into()])
    }
}

/// Takes the threads of a stream past the branch at `instruction`, and says where it goes on.
#[inline(always)]
pub(super) fn branch(walks: &mut [Walk], instruction: usize) -> usize {
    walks.iter_mut().fold(NEVER, |next, walk| {
        if walk.takes_part_in(instruction) {
            walk.resume = walk.trace.jumps[walk.jump] as usize;
            walk.jump += 1;
        }
        next.min(walk.resume)
    })
}

/// Likewise past a message that ends those that send it. `None` if no thread is left.
pub(super) fn end(walks: &mut [Walk], instruction: usize) -> Option<usize> {
    walks.iter_mut().filter(|walk| walk.takes_part_in(instruction)).for_each(|walk| walk.resume = NEVER);
    walks.iter().map(|walk| walk.resume).min().filter(|&next| next != NEVER)
}
