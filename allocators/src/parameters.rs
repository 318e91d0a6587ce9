//! Parameters that several allocators have, declared once so that a name means the same in each.

use genlab_model::strategy::Parameter;

/// The loop weight that block frequencies assume.
pub(crate) const ASSUMED_LOOP_WEIGHT: f64 = 10.0;

pub(crate) fn loop_weight() -> Parameter {
    Parameter::real("loop-weight", "How much more a reference counts per loop", ASSUMED_LOOP_WEIGHT, 1.0..=100.0)
}

pub(crate) fn remat_cost(default: f64) -> Parameter {
    Parameter::real("remat-cost", "The cost of computing a value again, where a fill costs 1", default, 0.0..=2.0)
}
