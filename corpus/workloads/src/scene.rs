//! What a graphics stage is given, before it becomes a [`Draw`].
//!
//! A scene is a list of items and a block of input records, one for each vertex or corner. The
//! search treats that block like any buffer.
//!
//! Vertices come in instances of four if the shader reads the instance index, and primitives in batches of eight. Each
//! triangle touches 16 quads, which fills whole threads at every width. A quarter are back faces, and about a third of
//! the pixels lie outside the edges and run as helpers. An interpolated input changes across a triangle by an eighth of
//! its range up to all of it, so that samples go from magnification to a few levels down.

use genlab_ir::Stage;
use genlab_semantics::{Draw, Op, Primitive, Triangle, Vertex};

use crate::raster::Face;
use crate::rng::Rng;

/// The side of the screen, which is that of a texture, so that a pixel can fetch its own texel.
pub const SCREEN_SIDE: f32 = 64.0;
/// The lanes of a vertex or geometry thread, and the quads of a fragment thread in the search.
pub const BATCH: u32 = 8;
/// A triangle fills whole threads at every width, so that none is favoured.
pub const THREADS_PER_TRIANGLE: u32 = 2;
/// Instanced draws are mostly of rectangles.
const INSTANCE_VERTICES: u32 = 4;
pub const SLOT_BYTES: u32 = 16;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Items {
    /// The index and the instance of each.
    Vertices(Vec<[u32; 2]>),
    /// The ID of each.
    Primitives(Vec<u32>),
    Triangles(Vec<Face>),
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Scene {
    /// `None` for a compute shader.
    pub items: Option<Items>,
    pub inputs: Vec<u8>,
}

/// How many input records each item has.
pub fn records_per_item(stage: &Stage) -> u32 {
    match *stage {
        Stage::Compute { .. } | Stage::Vertex { .. } => 1,
        Stage::Geometry { vertices, .. } => vertices,
        Stage::Fragment { .. } => 3,
    }
}

pub fn record_bytes(stage: &Stage) -> u32 {
    SLOT_BYTES * stage.inputs().len() as u32
}

impl Items {
    /// Items for this many of the search's threads.
    pub fn arrange(stage: &Stage, threads: u32, instanced: bool, seed: u32) -> Option<Items> {
        Some(match *stage {
            Stage::Compute { .. } => return None,
            Stage::Vertex { .. } => {
                let ids = |at| if instanced { [at % INSTANCE_VERTICES, at / INSTANCE_VERTICES] } else { [at, 0] };
                Items::Vertices((0..threads * BATCH).map(ids).collect())
            }
            Stage::Geometry { invocations, .. } => {
                Items::Primitives((0..threads.div_ceil(invocations) * BATCH).collect())
            }
            Stage::Fragment { .. } => {
                let mut rng = Rng::new(seed.into());
                let face = |number| {
                    let quads = BATCH * THREADS_PER_TRIANGLE.min(threads - number * THREADS_PER_TRIANGLE);
                    random_face(quads, number % 4 != 1, &mut rng)
                };
                Items::Triangles((0..threads.div_ceil(THREADS_PER_TRIANGLE)).map(face).collect())
            }
        })
    }

    pub fn count(&self) -> u32 {
        match self {
            Items::Vertices(vertices) => vertices.len() as u32,
            Items::Primitives(primitives) => primitives.len() as u32,
            Items::Triangles(faces) => faces.len() as u32,
        }
    }

    /// The draw with these input records.
    pub fn draw(&self, stage: &Stage, inputs: &[u8]) -> Draw {
        let (dwords, length) = (inputs.as_chunks().0, 4 * stage.inputs().len());
        let record = |item: usize, corner: u32| -> Vec<u32> {
            let number = item * records_per_item(stage) as usize + corner as usize;
            dwords.iter().skip(number * length).take(length).map(|&bytes| u32::from_le_bytes(bytes)).collect()
        };
        let mut draw = Draw::default();
        match self {
            Items::Vertices(ids) => {
                let vertex = |(item, &[index, instance]): (usize, &[u32; 2])| Vertex {
                    index,
                    instance,
                    inputs: record(item, 0),
                };
                draw.vertices = ids.iter().enumerate().map(vertex).collect();
            }
            Items::Primitives(ids) => {
                let vertices = |item| (0..records_per_item(stage)).map(|corner| record(item, corner)).collect();
                draw.primitives =
                    ids.iter().enumerate().map(|(item, &id)| Primitive { id, vertices: vertices(item) }).collect();
            }
            Items::Triangles(faces) => {
                for (item, face) in faces.iter().enumerate() {
                    let corners = [0, 1, 2].map(|corner| record(item, corner));
                    let plane = |input: usize| {
                        let values = corners.each_ref().map(|record| record.get(input).copied().unwrap_or(0));
                        plane(values, stage.inputs()[input / 4].flat)
                    };
                    let planes = (0..length).map(plane).collect();
                    draw.triangles.push(Triangle { front_facing: face.front_facing, planes, quads: face.quads() });
                }
            }
        }
        draw
    }
}

/// The plane through an input's values at the corners. A flat input has that of the first.
fn plane([first, second, third]: [u32; 3], flat: bool) -> [u32; 3] {
    let slope = |towards| if flat { 0 } else { Op::FAdd.eval(towards, Op::FNeg.eval(first, 0, 0), 0) };
    [slope(second), slope(third), first]
}

/// Half of a skewed square, tilted away from the eye, that touches exactly this many quads.
fn random_face(quads: u32, front_facing: bool, rng: &mut Rng) -> Face {
    const SKEW: f32 = 2.0;
    let side = (8.0 * quads as f32).sqrt() - SKEW;
    loop {
        let origin = [(); 2].map(|()| rng.fraction() * (SCREEN_SIDE - side - SKEW));
        let (depth, w, flipped) = (0.1 + 0.8 * rng.fraction(), 1.0 + 3.0 * rng.fraction(), rng.one_in(2));
        let corners = [[0.0, 0.0], [side, 0.0], [0.0, side]].map(|corner| {
            let [x, y] = corner.map(|along| if flipped { side - along } else { along } + SKEW * rng.fraction());
            [origin[0] + x, origin[1] + y, depth + 0.05 * rng.fraction(), w + 0.25 * rng.fraction()]
        });
        let face = Face { corners, front_facing };
        if face.quads().len() == quads as usize {
            return face;
        }
    }
}
