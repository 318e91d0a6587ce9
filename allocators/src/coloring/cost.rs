//! Which live range is the best to spill: the one with the lowest figure.

use super::spill::Spill;

/// Far below infinity, which stands for what cannot be spilled, since last resorts are scaled up further.
const HIGHEST_GIVEN: f64 = 1e200;

/// A live range that `coloring` could spill. Weights are block frequencies, corrected by `loop-weight`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SpillCandidate {
    /// The weighted spills, fills and rematerialisations that spilling it adds.
    pub cost: f64,
    /// Its weighted definitions and uses.
    pub references: f64,
    /// Its neighbours in the interference graph, plus one.
    pub degree: f64,
    /// The instructions that it spans, and at least 1.
    pub length: f64,
    /// The instructions, among those that lack slots, at which spilling it frees one. It can be 0.
    pub area: f64,
}

pub(super) enum SpillCost {
    /// The spill code that it needs, over its degree (Chaitin, 1982).
    Chaitin,
    /// The same over the crowded instructions that it frees, after Bernstein et al., *Spill code
    /// minimization techniques for optimizing compilers*, 1989.
    Area,
    /// Its references, over its degree and the logarithm of its length, as in Mesa 22.3.
    Mesa,
    /// The square of its references, over the root of its degree, as in IGC 1.0.12504.
    Igc,
    /// An outside crate's.
    Given(Box<dyn Fn(&SpillCandidate) -> f64 + Send + Sync>),
}

impl SpillCost {
    pub(super) const NAMES: &[&str] = &["chaitin", "area", "mesa", "igc"];

    pub(super) fn named(name: &str) -> Self {
        match name {
            "area" => SpillCost::Area,
            "mesa" => SpillCost::Mesa,
            "igc" => SpillCost::Igc,
            _ => SpillCost::Chaitin,
        }
    }

    /// For spilling these pieces together, with `extra` spill code. It is positive.
    pub(super) fn of<'a>(&self, spills: impl Iterator<Item = &'a Spill>, extra: f64, degree: usize) -> f64 {
        let (mut cost, mut references, mut length, mut area) = (extra, extra, 0, 0);
        for spill in spills {
            (cost, references) = (cost + spill.cost, references + spill.references);
            (length, area) = (length + spill.length, area + spill.area);
        }
        let degree = degree as f64 + 1.0;
        let figure = match self {
            SpillCost::Chaitin => cost / degree,
            SpillCost::Area => cost / (f64::from(area) + 1.0),
            SpillCost::Mesa => mesa_cost(references, length) / degree,
            SpillCost::Igc => references * references / degree.sqrt(),
            SpillCost::Given(figure) => {
                let (length, area) = (f64::from(length).max(1.0), area.into());
                let candidate = SpillCandidate { cost, references, degree, length, area };
                let figure = figure(&candidate);
                assert!(!figure.is_nan(), "the spill-cost function gave NaN for {candidate:?}");
                figure.min(HIGHEST_GIVEN)
            }
        };
        figure.max(f64::MIN_POSITIVE)
    }
}

/// Mesa's cost for a live range with these weighted references, across this many instructions.
pub(super) fn mesa_cost(references: f64, length: u32) -> f64 {
    references / libm::log(f64::from(length.max(2)))
}
