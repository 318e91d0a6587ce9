//! The choices that are independent of the algorithm. Every allocator that can offers the same ones,
//! or a comparison would measure these and not the algorithms.

use genlab_model::problem::{Problem, Slot, SlotSet, Value};
use genlab_model::strategy::{Context, Parameter, Settings};

/// The values of the shared parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Switches {
    /// Try to give one slot to both ends of a copy, and to a parameter and its arguments.
    pub coalesce: bool,
    /// Compute values again where that is possible, instead of storing and filling them.
    pub remat: bool,
    /// Which of several equally good slots is taken.
    pub order: SlotOrder,
    /// Prefer slots that avoid bank conflicts.
    pub banks: bool,
}

/// Which of several equally good slots is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotOrder {
    /// The next after the one taken last. Late reuse leaves the later scheduler room.
    RoundRobin,
    /// The lowest.
    FirstFit,
}

impl Switches {
    /// The declarations, to which an allocator adds its own.
    pub fn parameters() -> Vec<Parameter> {
        vec![
            Parameter::switch("coalesce", "Try to remove copies and the moves for block parameters", true),
            Parameter::switch("remat", "Compute cheap values again instead of spilling them", true),
            Parameter::choice("order", "Which free slot is taken", "round-robin", &["round-robin", "first-fit"]),
            Parameter::switch("banks", "Prefer slots that avoid bank conflicts", true),
        ]
    }

    /// Reads what [`Switches::parameters`] declared.
    pub fn new(settings: &Settings) -> Self {
        Switches {
            coalesce: settings.switch("coalesce"),
            remat: settings.switch("remat"),
            order: if settings.text("order") == "first-fit" { SlotOrder::FirstFit } else { SlotOrder::RoundRobin },
            banks: settings.switch("banks"),
        }
    }

    /// Whether a value that loses its slot is computed again rather than stored.
    pub fn remats(&self, problem: &Problem, value: Value) -> bool {
        self.remat && problem.values[value].remat
    }
}

impl SlotOrder {
    /// The `next` of the first choice. A round may as well start anywhere, so that is left to the seed.
    pub fn start(problem: &Problem, context: &Context) -> Slot {
        problem.slots.iter().min_by_key(|slot| context.tie_break(slot.index())).unwrap_or(Slot(0))
    }

    /// One of `candidates`, where `next` follows the slot that was taken last.
    pub fn choose(self, candidates: SlotSet, next: Slot) -> Option<Slot> {
        match self {
            SlotOrder::RoundRobin => candidates.first_from(next),
            SlotOrder::FirstFit => candidates.first(),
        }
    }
}
