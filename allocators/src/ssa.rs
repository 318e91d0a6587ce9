//! Allocation in two phases, as SSA form allows: spilling brings pressure within the budget, and a tree
//! scan then assigns slots with no further search.
//!
//! Spilling follows Braun and Hack, *Register Spilling and Live-Range Splitting for SSA-Form Programs*
//! (CC 2009). Assignment is the [`tree_scan`](crate::assign::tree_scan()).

use genlab_model::strategy::{Allocator, Strategy};

use crate::phase;
use crate::spill::Spiller;
use crate::switches::Switches;

pub(crate) fn strategy() -> Strategy<dyn Allocator> {
    let summary = "Braun-Hack spilling by next use, then tree-scan assignment with repair";
    Strategy::<dyn Allocator>::new("ssa", summary, Spiller::parameters(), |settings| {
        let spiller = Spiller::new(settings);
        phase::allocator(Switches::new(settings), move |phase| phase.assign(&spiller.plan(phase)))
    })
}
