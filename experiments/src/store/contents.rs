//! The record of a shard's rows, by which a merge tells whether they are all there.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use genlab_corpus::ShaderFile;
use genlab_reports::{Column, Configuration, Group, Key, Row};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::hash::short_hash;

/// What a shard is a part of, and which rows it wrote.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Contents {
    /// Every file of the whole run as `SUITE/NAME`, in order, with a hash of its bytes.
    pub corpus: Vec<(String, String)>,
    /// Each list of cells that some shader has rows for.
    layouts: Vec<Vec<Cell>>,
    pub shaders: Vec<Written>,
}

/// A configuration, its seed, the workload's, and the schedulers' if they have their own.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Cell(Configuration, u64, u64, #[serde(default, skip_serializing_if = "Option::is_none")] Option<u64>);

/// The rows of one shader.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Written {
    /// Its suite, file and entry point.
    pub names: [Arc<str>; 3],
    layout: usize,
    pub digest: String,
}

pub(crate) fn names(row: &Row) -> [Arc<str>; 3] {
    [&row.key.suite, &row.key.shader, &row.key.entry].map(Arc::clone)
}

/// A hash of the rows' columns in `results.csv`. It leaves out empty ones, so that a version with more columns agrees.
pub(crate) fn digest<'a>(rows: impl IntoIterator<Item = &'a Row>) -> String {
    let columns = || Column::all().iter().filter(|column| column.group != Group::Timing);
    let of_row = |row: &Row| {
        let fields = columns().map(|column| (column.name, column.text(row))).filter(|(_, text)| !text.is_empty());
        short_hash(json!(fields.collect::<BTreeMap<_, _>>()).to_string().as_bytes())
    };
    short_hash(rows.into_iter().map(of_row).collect::<String>().as_bytes())
}

impl Contents {
    pub fn new(files: &[ShaderFile], rows: &[Row]) -> Self {
        let listing = |file: &ShaderFile| {
            (format!("{}/{}", file.suite, file.name), file.hash(None, &BTreeMap::new()).unwrap_or_default())
        };
        let mut contents = Contents { corpus: files.iter().map(listing).collect(), layouts: vec![], shaders: vec![] };
        let mut places = HashMap::new();
        for rows in rows.chunk_by(|a, b| names(a) == names(b)) {
            let cell = |Row { key, .. }: &Row| {
                Cell(key.configuration.clone(), key.seed, key.workload_seed, key.scheduler_seed)
            };
            let layout = *places.entry(rows.iter().map(cell).collect::<Vec<_>>()).or_insert_with_key(|cells| {
                contents.layouts.push(cells.clone());
                contents.layouts.len() - 1
            });
            contents.shaders.push(Written { names: names(&rows[0]), layout, digest: digest(rows) });
        }
        contents
    }

    /// The keys of a shader's rows, in order.
    pub fn keys(&self, shader: &Written) -> impl Iterator<Item = Key> {
        self.layouts.get(shader.layout).into_iter().flatten().cloned().map(|cell| {
            let Cell(configuration, seed, workload_seed, scheduler_seed) = cell;
            let [suite, shader, entry] = shader.names.clone();
            Key { suite, shader, entry, configuration, seed, scheduler_seed, workload_seed }
        })
    }
}
