//! The table of labels, which are the columns that are not metrics, and the order of all columns.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Budget, Configuration, Group, Key, Metric, Row, SolverStatus, Stage, Status, Width};

/// A column of the result files.
#[derive(Debug)]
pub struct Column {
    pub name: &'static str,
    pub group: Group,
    /// Empty for a label.
    pub unit: &'static str,
    pub meaning: &'static str,
    access: Access,
}

#[derive(Debug)]
enum Access {
    Label { text: fn(&Row) -> String, parse: fn(&mut Row, &str, &mut Interner) -> Result<(), String> },
    Metric(Metric),
}

macro_rules! labels {
    ($($group:ident { $($name:literal $($field:ident).+ $meaning:literal,)* })*) => {
        [$($(Column {
            name: $name,
            group: Group::$group,
            unit: "",
            meaning: $meaning,
            access: Access::Label {
                text: |row| Label::text(&row.$($field).+),
                parse: |row, text, texts| Label::parse(text, texts).map(|value| row.$($field).+ = value),
            },
        },)*)*]
    };
}

static COLUMNS: LazyLock<Vec<Column>> = LazyLock::new(|| {
    let labels = labels! {
        Key {
            "suite" key.suite "The name of the file's folder, with more of its path where two inputs would share a key",
            "shader" key.shader "The file's name",
            "entry" key.entry "The entry point. Empty if the file could not be read",
            "device" key.configuration.device "The name in the device description",
            "simd_requested" key.configuration.simd "`8`, `16`, `32`, or the policy that chose, such as `auto`",
            "grf_budget" key.configuration.grf "The registers that the kernel may use, its payload included, or the policy that chose, such as `auto`",
            "allocator" key.configuration.allocator "Its name, and the parameters that differ from their defaults",
            "scheduler" key.configuration.scheduler "The scheduler before allocation, likewise",
            "post_scheduler" key.configuration.post_scheduler "The scheduler after allocation, likewise",
            "seed" key.seed "Varies the strategies' arbitrary choices",
            "workload_seed" key.workload_seed "Seeds the search for the shader's inputs",
            "scheduler_seed" key.scheduler_seed "Takes the place of `seed` for both schedulers. Empty unless it was given",
        }
        Identity {
            "shader_hash" shader_hash "Identifies the file, or a `.shader_test` stage, with its includes, macros and specialization constants",
            "workload_hash" workload_hash "Identifies the dispatch and all of its inputs",
            "config_hash" config_hash "Identifies the configuration: every resolved parameter, and the device",
            "variant_of" variant_of "The program that it shares with other shaders of its suite. Empty if it stands alone",
        }
        Outcome {
            "stage" stage "`compute`, `vertex`, `fragment` or `geometry`",
            "workgroup_size" workgroup_size "The invocations of a compute shader's workgroup along each axis, as in `8x8x1`",
            "simd" simd "The width that was compiled",
            "status" status "How the cell ended",
            "detail" detail "The cause of any status but `ok`, in words; or the flags that `search` chose",
        }
        Solver {
            "solver_status" solver_status
                "`not-needed`, `optimal` (in the solver's own model), `feasible`, or `fallback` to a heuristic",
        }
    };
    let metrics = Metric::ALL.iter().map(|&metric| {
        let about = metric.description();
        let access = Access::Metric(metric);
        Column { name: about.name, group: about.group, unit: about.unit, meaning: about.meaning, access }
    });
    let mut columns: Vec<Column> = labels.into_iter().chain(metrics).collect();
    columns.sort_by_key(|column| column.group);
    columns
});

impl Column {
    /// Those of `results.csv`, then the times.
    pub fn all() -> &'static [Column] {
        &COLUMNS
    }

    /// `None` for a label.
    pub fn metric(&self) -> Option<Metric> {
        match self.access {
            Access::Label { .. } => None,
            Access::Metric(metric) => Some(metric),
        }
    }

    /// Empty where the column does not apply.
    pub fn text(&self, row: &Row) -> String {
        match self.access {
            Access::Label { text, .. } => text(row),
            Access::Metric(metric) => row.metrics.get(metric).map(|value| metric.format(value)).unwrap_or_default(),
        }
    }

    fn parse(&self, row: &mut Row, text: &str, texts: &mut Interner) -> Result<(), String> {
        match self.access {
            Access::Label { parse, .. } => parse(row, text, texts)?,
            Access::Metric(_) if text.trim_ascii().is_empty() => {}
            Access::Metric(metric) => {
                row.metrics.set(metric, number(text.trim_ascii(), metric.description().decimals == 0)?);
            }
        }
        Ok(())
    }
}

impl Row {
    /// The text of each of [`Column::all`].
    pub fn to_fields(&self) -> Vec<String> {
        Column::all().iter().map(|column| column.text(self)).collect()
    }

    /// The inverse of [`Row::to_fields`]. The error says what is wrong.
    pub fn from_fields(fields: &[String]) -> Result<Row, String> {
        if fields.len() != Column::all().len() {
            return Err(format!("{} fields, where a row has {}", fields.len(), Column::all().len()));
        }
        Row::parse(Column::all().iter().zip(fields.iter().map(String::as_str)), &mut Interner::default())
    }

    /// `fields` must include every label of the key.
    pub(crate) fn parse<'a>(
        fields: impl Iterator<Item = (&'a Column, impl AsRef<str>)>,
        texts: &mut Interner,
    ) -> Result<Row, String> {
        let configuration = Configuration {
            device: Arc::default(),
            simd: Width::Auto,
            grf: Budget::Fixed(0),
            allocator: Arc::default(),
            scheduler: Arc::default(),
            post_scheduler: Arc::default(),
        };
        let (suite, shader, entry) = Default::default();
        let key = Key { suite, shader, entry, configuration, seed: 0, scheduler_seed: None, workload_seed: 0 };
        let mut row = Row::new(key, Status::Crash);
        for (column, text) in fields {
            let text = text.as_ref();
            column.parse(&mut row, text, texts).map_err(|why| format!("`{}` is `{text}`: {why}", column.name))?;
        }
        Ok(row)
    }
}

/// A spreadsheet may have reformatted it, so whatever could mean another number is refused.
fn number(text: &str, is_count: bool) -> Result<f64, &'static str> {
    if let Ok(whole) = text.parse::<u32>() {
        return Ok(whole.into());
    }
    let value = text.parse().ok().filter(|value: &f64| value.is_finite());
    let value = value.ok_or("expected a number, without separators of thousands")?;
    if text.contains("E+") {
        Err("a spreadsheet has rounded it; format the column as plain numbers and save again")
    } else if is_count && (value.fract() != 0.0 || value < 0.0 || text.ends_with(".000")) {
        Err("expected a count, without separators of thousands")
    } else {
        Ok(value)
    }
}

/// Every column, as Markdown tables under third-level headings.
pub fn reference() -> String {
    let section = |columns: &[Column]| {
        let line = |column: &Column| format!("| `{}` | {} | {} |\n", column.name, column.unit, column.meaning);
        let lines: String = columns.iter().map(line).collect();
        format!("### {:?}\n\n| Column | Unit | Meaning |\n|---|---|---|\n{lines}", columns[0].group)
    };
    Column::all().chunk_by(|a, b| a.group == b.group).map(section).join("\n")
}

/// Keeps one copy of each text.
#[derive(Default)]
pub(crate) struct Interner(FxHashSet<Arc<str>>);

/// The type of a label.
trait Label: Sized {
    fn text(&self) -> String;
    fn parse(text: &str, texts: &mut Interner) -> Result<Self, String>;
}

impl Label for Arc<str> {
    fn text(&self) -> String {
        self.to_string()
    }

    fn parse(text: &str, Interner(texts): &mut Interner) -> Result<Self, String> {
        Ok(texts.get(text).cloned().unwrap_or_else(|| {
            let text: Arc<str> = text.into();
            texts.insert(text.clone());
            text
        }))
    }
}

impl<T: Label> Label for Option<T> {
    fn text(&self) -> String {
        self.as_ref().map(T::text).unwrap_or_default()
    }

    fn parse(text: &str, texts: &mut Interner) -> Result<Self, String> {
        (!text.trim().is_empty()).then(|| T::parse(text, texts)).transpose()
    }
}

/// A label that prints and parses by the standard traits.
trait Plain: Display + FromStr<Err: Display> {}
impl Plain for Budget {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for SolverStatus {}
impl Plain for Stage {}
impl Plain for Status {}
impl Plain for Width {}

impl<T: Plain> Label for T {
    fn text(&self) -> String {
        self.to_string()
    }

    fn parse(text: &str, _: &mut Interner) -> Result<Self, String> {
        // Data frames write whole numbers so in a column that has gaps.
        text.trim().trim_end_matches(".0").parse().map_err(|error: T::Err| error.to_string())
    }
}
