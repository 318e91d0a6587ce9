//! The keys of an experiment file, before their values are checked.

use genlab_diagnostics::document::{Integer, List, Spanned, Table, Text, Value};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub title: Option<String>,
    pub baseline: Option<Text>,
    pub paths: Option<List<String>>,
    pub mesa_dumps: Option<String>,
    pub waves: Option<Integer>,
    pub wave_threads: Option<Integer>,
    pub resume_external: Option<bool>,
    pub filter: Option<Filter>,
    pub import: Option<Import>,
    pub limits: Option<Limits>,
    pub matrix: Option<Spanned<Matrix>>,
    pub configuration: Option<List<Configuration>>,
    pub devices: Option<Table<Table<Value>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Filter {
    pub suite: Option<List<String>>,
    pub shader: Option<List<String>>,
    pub exclude: Option<List<String>>,
    pub stage: Option<List<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Import {
    pub entry: Option<String>,
    pub stage: Option<Text>,
    pub spec: Option<Table<Value>>,
    pub include: Option<List<String>>,
    pub define: Option<Table<Value>>,
    pub allow_unused: Option<bool>,
    pub profile: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Limits {
    pub instructions: Option<Integer>,
    pub steps: Option<Integer>,
    pub instructions_for: Option<Table<i64>>,
}

/// Declares a table that has the axes of a configuration among its keys. `#[serde(flatten)]` would lose their spans.
macro_rules! with_axes {
    ($name:ident { $($key:ident: $type:ty),* }) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a table")]
        pub struct $name {
            device: Option<List<String>>,
            simd: Option<List<Value>>,
            grf: Option<List<Value>>,
            allocator: Option<List<String>>,
            scheduler: Option<List<String>>,
            post_scheduler: Option<List<String>>,
            $(pub $key: Option<$type>,)*
        }

        impl $name {
            pub fn axes(&self) -> Axes<'_> {
                let $name { device, simd, grf, allocator, scheduler, post_scheduler, .. } = self;
                Axes { device, simd, grf, allocator, scheduler, post_scheduler }
            }
        }
    };
}

with_axes!(Matrix { seed: List<i64>, scheduler_seed: List<i64>, workload_seed: List<i64> });
with_axes!(Configuration { name: String });

pub struct Axes<'a> {
    pub device: &'a Option<List<String>>,
    pub simd: &'a Option<List<Value>>,
    pub grf: &'a Option<List<Value>>,
    pub allocator: &'a Option<List<String>>,
    pub scheduler: &'a Option<List<String>>,
    pub post_scheduler: &'a Option<List<String>>,
}
