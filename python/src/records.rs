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

/// A record for each candidate, with eight little-endian bytes for each feature. A flag is the first of its eight.
pub fn records<C: Features>(candidates: &[C]) -> Vec<u8> {
    let fields = fields(candidates, candidates.len(), |index, value| match C::FEATURES[index].kind.as_bytes() {
        b"f64" => value.to_le_bytes(),
        _ => (value as i64).to_le_bytes(),
    });
    fields.into_flattened()
}

/// The features of each candidate in turn, and then zeros up to `rows`. `encode` gets a feature's index and value.
pub fn fields<C: Features, const N: usize>(
    candidates: &[C],
    rows: usize,
    encode: impl Fn(usize, f64) -> [u8; N],
) -> Vec<[u8; N]> {
    let mut fields = vec![[0; N]; rows * C::FEATURES.len()];
    for (candidate, row) in candidates.iter().zip(fields.chunks_exact_mut(C::FEATURES.len())) {
        candidate.values().enumerate().for_each(|(index, value)| row[index] = encode(index, value));
    }
    fields
}
