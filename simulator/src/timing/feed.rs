//! Where the workgroups that the subslice runs come from.

use crate::Fault;
use crate::execute::Dispatch;
use crate::trace::Trace;

/// Whether a workgroup counts towards the statistics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Measured = 0,
    /// It only keeps the subslice full before and after those that are measured.
    Filler = 1,
}

pub(super) trait Feed {
    /// Moves on to the next workgroup. `None` if there is none.
    fn advance(&mut self) -> Result<Option<Role>, Fault>;

    /// Replaces `trace`, whose memory may be used again, by that of a thread of this workgroup.
    fn load(&mut self, thread: usize, trace: &mut Trace);

    /// Whether only fillers are still to come.
    fn has_only_fillers(&self) -> bool;
}

/// Each workgroup is executed when there is room for it, so only the traces of resident ones are in memory.
impl Feed for Dispatch<'_> {
    fn advance(&mut self) -> Result<Option<Role>, Fault> {
        Ok(self.run_group()?.then_some(Role::Measured))
    }

    fn load(&mut self, thread: usize, trace: &mut Trace) {
        std::mem::swap(self.trace_mut(thread), trace);
    }

    fn has_only_fillers(&self) -> bool {
        false
    }
}
