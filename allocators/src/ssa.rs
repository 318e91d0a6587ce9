//! Allocation in two phases, as SSA form allows: spilling brings pressure within the budget, and a tree
//! scan then assigns slots with no further search.

use genlab_model::strategy::{Allocator, Strategy};

use crate::assign::tree_scan;
use crate::compose::compose;
use crate::spill::braun_hack;

pub(crate) fn strategy() -> Strategy<dyn Allocator> {
    let summary = "Braun-Hack spilling by next use, then tree-scan assignment with repair";
    compose("ssa", summary, &braun_hack(), &tree_scan())
}
