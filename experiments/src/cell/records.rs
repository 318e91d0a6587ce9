//! A draw's output records as a table, with a row for each vertex or pixel.

use genlab_ir::{Interface, Outputs};
use genlab_semantics::{Buffer, Draw, DrawStage, Numeric};

/// The columns that say what a row is, and the address of its outputs.
type Row = (Vec<u32>, u32);

/// The CSV text of the `records` that a run of this draw left. `None` for a compute shader.
pub fn output_table(interface: &Interface, draw: &Draw, records: &Buffer) -> Option<String> {
    let (stage, outputs) = (interface.stage.draw()?, &interface.outputs);
    let starts = (0..).map_while(|record| stage.slot_address(record, 0));
    let (keys, rows): (&[&str], Vec<Row>) = match stage {
        DrawStage::Vertex { .. } => {
            let ids = draw.vertices.iter().map(|vertex| vec![vertex.index, vertex.instance]);
            (&["index", "instance"], ids.zip(starts).collect())
        }
        DrawStage::Geometry { invocations, output_slots } => {
            let ids = draw.primitives.iter().flat_map(|it| (0..invocations).map(|invocation| [it.id, invocation]));
            let rows = ids.zip(starts).flat_map(|(ids, start)| emitted(ids, start, output_slots, outputs, records));
            (&["primitive", "invocation", "strip", "vertex"], rows.collect())
        }
        DrawStage::Fragment { .. } => (&["triangle", "x", "y"], written_pixels(draw, starts, records)),
    };
    let names = keys.iter().map(|&key| key.to_owned()).chain(outputs.scalars.iter().map(|it| plain(&it.name)));
    let mut table = line(names);
    for (keys, start) in rows {
        let values = outputs.scalars.iter().map(|scalar| {
            let bits = records.load(start.saturating_add(scalar.dword.saturating_mul(4)), 4);
            match scalar.numeric {
                Numeric::Float => format!("{:?}", f32::from_bits(bits)),
                Numeric::Signed => bits.cast_signed().to_string(),
                Numeric::Unsigned => bits.to_string(),
            }
        });
        table += &line(keys.iter().map(u32::to_string).chain(values));
    }
    Some(table)
}

/// The vertices in the record of one invocation of a geometry shader.
fn emitted(ids: [u32; 2], start: u32, slots: u32, outputs: &Outputs, records: &Buffer) -> Vec<Row> {
    let first = &outputs.first_vertex;
    let address = |slot: u32| start + 16 * slot;
    let has_cut_bits = first.start > Outputs::CUT_BITS_SLOT;
    let ends_strip = |vertex: u32| {
        has_cut_bits && records.load(address(Outputs::CUT_BITS_SLOT) + vertex / 8, 1) >> (vertex % 8) & 1 == 1
    };
    let mut strip = 0;
    let vertices = (0..records.load(start, 4)).zip((first.start..slots).step_by(first.len().max(1)));
    let row = |(vertex, slot)| {
        let keys = vec![ids[0], ids[1], strip, vertex];
        strip += u32::from(ends_strip(vertex));
        (keys, address(slot))
    };
    vertices.map(row).collect()
}

/// Helpers and discarded pixels have a record too, but wrote no target. Each triangle's are given row by row.
fn written_pixels(draw: &Draw, starts: impl Iterator<Item = u32>, records: &Buffer) -> Vec<Row> {
    let quads = (0..).zip(&draw.triangles).flat_map(|(number, it)| it.quads.iter().map(move |quad| (number, quad)));
    let pixels = quads.flat_map(|(number, quad)| {
        (0..4).map(move |pixel| vec![number, u32::from(quad.x) + pixel % 2, u32::from(quad.y) + pixel / 2])
    });
    let mut rows: Vec<Row> = pixels.zip(starts).filter(|&(_, start)| records.load(start, 4) != 0).collect();
    rows.sort_by_key(|(keys, _)| (keys[0], keys[2], keys[1]));
    rows
}

/// SPIR-V's names may hold anything. This one needs no quotes, and no spreadsheet takes it for a formula.
fn plain(name: &str) -> String {
    name.replace(|letter: char| !letter.is_alphanumeric() && !".[]".contains(letter), "_")
}

fn line(cells: impl Iterator<Item = String>) -> String {
    cells.collect::<Vec<_>>().join(",") + "\n"
}
