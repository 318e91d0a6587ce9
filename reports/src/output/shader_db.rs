//! Logs that shader-db's `report.py` reads: one for each configuration and seed, with a line for each shader that ran.

use std::io::{BufWriter, Write};
use std::path::Path;

use itertools::Itertools;

use crate::files::{create_folder, replace_with};
use crate::lists::group_by;
use crate::schema::Axis;
use crate::text::{UniqueNames, slug};
use crate::{Configuration, Error, Metric, Row, Stage, Summary};

pub(super) const FOLDER: &str = "shader-db";
/// Opens each log.
pub(super) const MARK: &str = "# genlab";
const MOST_NAME_BYTES: usize = 120;

pub(super) fn write_all(summary: &Summary, folder: &Path) -> Result<(), Error> {
    create_folder(folder)?;
    // The row of a stage with one width goes into the log of every width, unless the run has no other rows.
    let (one_width, others): (Vec<&Row>, Vec<&Row>) = summary.rows.iter().partition(|row| row.has_one_width());
    let (shared, own) = if others.is_empty() { (others, one_width) } else { (one_width, others) };
    let [shared, own] = [shared, own].map(|rows| group_by(rows, |&row| (&row.key.configuration, row.key.seeds())));
    let several_seeds = own.iter().map(|rows| rows[0].key.seeds()).unique().count() > 1;
    let mut names = UniqueNames::default();
    for rows in &own {
        let (configuration, (seed, scheduler_seed, workload_seed)) = (&rows[0].key.configuration, rows[0].key.seeds());
        let serves = |other: &Row| {
            other.key.seeds() == rows[0].key.seeds() && other.key.configuration.equal_but_for(configuration, Axis::Simd)
        };
        let rows = rows.iter().chain(shared.iter().filter(|rows| serves(rows[0])).flatten());
        let mut name = slug(&summary.describe(configuration));
        name.truncate(MOST_NAME_BYTES);
        if several_seeds {
            let held = scheduler_seed.map(|seed| format!("-scheduler-{seed}")).unwrap_or_default();
            name += &format!("-seed-{seed}{held}-workload-{workload_seed}");
        }
        let name = names.claim(if name.is_empty() { "configuration" } else { &name });
        replace_with(&folder.join(name + ".txt"), |file| {
            let mut file = BufWriter::new(file);
            writeln!(file, "{}", heading(configuration))?;
            rows.filter(|row| row.ran()).filter_map(|row| line(row)).try_for_each(|line| writeln!(file, "{line}"))?;
            file.flush()
        })?;
    }
    Ok(())
}

fn heading(configuration: &Configuration) -> String {
    let values = Axis::ALL.map(|axis| without_spaces(&configuration.assignment(axis)));
    format!("{MARK} {}; cycles are static_cycles", values.join(" "))
}

/// Encoded as in a URL, so that names which differ still do.
fn without_spaces(text: &str) -> String {
    let mut encoded = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_whitespace() || character.is_control() || character == '%' {
            encoded.extend(character.to_string().bytes().map(|byte| format!("%{byte:02X}")));
        } else {
            encoded.push(character);
        }
    }
    encoded
}

/// Its cycles are the static estimate, as in Mesa's own logs.
fn line(row: &Row) -> Option<String> {
    let stage = match row.stage? {
        Stage::Compute => "CS",
        Stage::Vertex => "VS",
        Stage::Fragment => "FS",
        Stage::Geometry => "GS",
    };
    let count = |metric| row.metrics.get(metric).map(|value| value as u64);
    Some(format!(
        "{} - {stage} SIMD{} shader: {} inst, {} loops, {} cycles, {}:{} spills:fills, {} sends",
        without_spaces(&row.key.shader_name()),
        row.simd?,
        count(Metric::Instructions)?,
        count(Metric::Loops)?,
        count(Metric::StaticCycles)?,
        count(Metric::Spills)?,
        count(Metric::Fills)?,
        count(Metric::Sends)?,
    ))
}
