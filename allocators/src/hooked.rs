//! Built-in allocators with one kind of decision taken over.

use genlab_model::decision::{FreeSlot, Hook, Victim};
use genlab_model::strategy::{Allocator, Strategy};

use crate::compose::ssa_with_hooks;
use crate::phase::Hooks;
use crate::timed;

/// An allocator whose decisions a hook can take over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Base {
    /// `ssa`.
    Ssa,
    /// `timed`.
    Timed,
}

impl Base {
    /// The allocator with these hooks, under their name. It has their parameters and its own.
    pub fn with(self, hooks: &Strategy<Hooks>) -> Strategy<dyn Allocator> {
        match self {
            Base::Ssa => ssa_with_hooks(hooks),
            Base::Timed => timed::strategy_with(hooks),
        }
    }
}

/// The allocator in which `hook` chooses the values that leave their registers, within blocks and on entry to them.
pub fn with_eviction(base: Base, hook: &Strategy<Hook<Victim>>) -> Strategy<dyn Allocator> {
    base.with(&hook.map(|hook| Box::new(Hooks { eviction: Some(*hook), ..Hooks::default() })))
}

/// The allocator in which `hook` chooses among the slots that need equally few moves now.
///
/// It may be asked several times for one operand, since the allocator searches where tuples get in each other's way.
pub fn with_slot_choice(base: Base, hook: &Strategy<Hook<FreeSlot>>) -> Strategy<dyn Allocator> {
    base.with(&hook.map(|hook| Box::new(Hooks { slot: Some(*hook), ..Hooks::default() })))
}
