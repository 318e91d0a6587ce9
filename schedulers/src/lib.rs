//! genlab's instruction schedulers. Each is a policy over one list-scheduling mechanism, and takes
//! O(n log n) time for a block of n instructions, however many of them are ready at once.
//! Only [`with_priority`] and [`with_scheduling`], for outside crates, are quadratic, and `exact` searches within a budget.

#![warn(missing_docs, unreachable_pub)]

mod adaptive;
mod exact;
mod hooked;
mod latency;
mod list;
mod mesa;
mod none;
mod pressure;
mod priority;
mod sethi_ullman;

use genlab_model::strategy::{Scheduler, Strategy};

pub use hooked::{picks_of, with_scheduling};
pub use priority::{ReadyNode, with_priority};

/// What schedulers are built from. The `genlab` crate exports all of it to outside schedulers too.
pub mod mechanisms {
    pub use crate::adaptive::hoisted_order;
    pub use crate::exact::{Exact, Optimum};
    pub use crate::latency::latency_order;
    pub use crate::list::*;
    pub use crate::mesa::lifo_order;
    pub use crate::pressure::LeastPressure;
    pub use crate::sethi_ullman::sethi_ullman_order;
}

/// The schedulers that run before allocation.
pub fn builtin() -> Vec<Strategy<dyn Scheduler>> {
    let own =
        [none::strategy(), latency::strategy(), pressure::strategy(), sethi_ullman::strategy(), adaptive::strategy()];
    own.into_iter().chain(mesa::strategies()).chain([exact::strategy()]).map(Strategy::with_motion).collect()
}

/// The schedulers that run after allocation.
pub fn builtin_post() -> Vec<Strategy<dyn Scheduler>> {
    vec![latency::strategy_after_allocation(), none::strategy()]
}
