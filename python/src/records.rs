//! Candidates and rows, as Python reads them.

use genlab::decision::{CompiledWidth, Feature, Features, FreeSlot, ReadyInstruction, Victim};
use genlab::lab::{Column, Group, Metrics};
use pyo3::prelude::*;

/// Each kind of decision with its features, as their names, types and meanings.
#[pyfunction]
pub fn features() -> Vec<(&'static str, Vec<[&'static str; 3]>)> {
    let describe = |features: &[Feature]| features.iter().map(|it| [it.name, it.kind, it.meaning]).collect();
    vec![
        ("eviction", describe(Victim::FEATURES)),
        ("slot", describe(FreeSlot::FEATURES)),
        ("scheduling", describe(ReadyInstruction::FEATURES)),
        ("width", describe(CompiledWidth::FEATURES)),
    ]
}

/// Each column's name, whether it is a metric, and whether it is a time.
#[pyfunction]
pub fn columns() -> Vec<(&'static str, bool, bool)> {
    Column::all().iter().map(|it| (it.name, it.metric().is_some(), it.group == Group::Timing)).collect()
}

pub type Named = Vec<(&'static str, f64)>;

pub fn named(metrics: &Metrics) -> Named {
    metrics.iter().map(|(metric, value)| (metric.name(), value)).collect()
}

/// Writes a record for each candidate, with eight little-endian bytes for each feature. A flag is the first of its eight.
pub fn write_records<C: Features>(candidates: &[C], bytes: &mut Vec<u8>) {
    let is_real: Vec<bool> = C::FEATURES.iter().map(|feature| feature.kind == "f64").collect();
    bytes.reserve(8 * is_real.len() * candidates.len());
    for candidate in candidates {
        for (value, &is_real) in candidate.values().zip(&is_real) {
            bytes.extend_from_slice(&if is_real { value.to_le_bytes() } else { (value as i64).to_le_bytes() });
        }
    }
}
