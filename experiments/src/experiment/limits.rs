//! What an experiment refuses as too large.

use std::collections::BTreeMap;

use genlab_reports::Status;
use serde::Serialize;

use crate::Failure;

/// These count and never look at a clock, so every machine gives the same rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Limits {
    /// The most instructions in a shader's optimised IR.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<u64>,
    /// The most steps of a reference run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<u64>,
    /// Like `instructions`, for the cells of one allocator, by its name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub instructions_for: BTreeMap<String, u64>,
}

impl Limits {
    /// Whether a shader of this size may run at all, or with an allocator.
    pub(crate) fn admit(&self, instructions: usize, allocator: Option<&str>) -> Result<(), Failure> {
        // An allocator that serves as a spiller runs to its end, so its limit holds there too.
        let of_spiller = |name: &str| self.instructions_for.get(name.rsplit_once('+')?.0);
        let limit =
            allocator.map_or(self.instructions, |name| self.instructions_for.get(name).or(of_spiller(name)).copied());
        let Some(limit) = limit.filter(|&limit| instructions as u64 > limit) else { return Ok(()) };
        let scope = allocator.map(|name| format!(" for {name}")).unwrap_or_default();
        let cause = format!("its IR has {instructions} instructions, and the experiment's limit{scope} is {limit}");
        Err(Failure::new(Status::Limit, cause))
    }
}
