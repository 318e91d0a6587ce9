//! What the graphics stages read and write, and how their invocations are dealt into threads.
//!
//! Each stage runs alone: its inputs are given as the fixed-function units would deliver them, and
//! each invocation fills one output record of four-dword slots. An input is a dword index, four
//! times its slot plus its component, and one that is missing reads as zero.

use crate::{Buffer, float};

const SLOT_BYTES: u64 = 16;

/// The work of the graphics stages. Each reads one of the lists.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Draw {
    pub vertices: Vec<Vertex>,
    pub primitives: Vec<Primitive>,
    pub triangles: Vec<Triangle>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Vertex {
    pub index: u32,
    pub instance: u32,
    pub inputs: Vec<u32>,
}

/// What a geometry shader is given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Primitive {
    pub id: u32,
    /// The inputs of each vertex.
    pub vertices: Vec<Vec<u32>>,
}

/// A rasterised triangle.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Triangle {
    pub front_facing: bool,
    /// For each input, the `a`, `b` and `c` of [`float::plane`]. A flat input is `c`.
    pub planes: Vec<[u32; 3]>,
    pub quads: Vec<Quad>,
}

/// Two by two pixels. Those that are not covered run as helpers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Quad {
    /// Of the top left pixel.
    pub x: u16,
    pub y: u16,
    /// A bit for each pixel.
    pub covered: u8,
    /// Top left, top right, bottom left, bottom right.
    pub pixels: [Pixel; 4],
}

/// The bits of floats, taken at the pixel's centre.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Pixel {
    /// The barycentric coordinates `u` and `v`, corrected for perspective.
    pub perspective: [u32; 2],
    pub linear: [u32; 2],
    pub depth: u32,
    /// Clip-space w.
    pub w: u32,
}

impl Vertex {
    pub fn input(&self, input: u32) -> u32 {
        self.inputs.get(input as usize).copied().unwrap_or(0)
    }
}

impl Primitive {
    pub fn input(&self, vertex: u32, input: u32) -> u32 {
        self.vertices.get(vertex as usize).and_then(|inputs| inputs.get(input as usize)).copied().unwrap_or(0)
    }
}

impl Triangle {
    pub fn plane(&self, input: u32) -> [u32; 3] {
        self.planes.get(input as usize).copied().unwrap_or_default()
    }

    /// An input's value at barycentric coordinates.
    pub fn interpolate(&self, input: u32, at: [u32; 2]) -> u32 {
        let ([a, b, c], [u, v]) = (self.plane(input).map(f32::from_bits), at.map(f32::from_bits));
        float::bits(float::plane(a, b, c, u, v))
    }
}

/// A graphics stage, with what decides its threads and records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrawStage {
    Vertex { output_slots: u32 },
    Geometry { invocations: u32, output_slots: u32 },
    Fragment { targets: u32 },
}

impl DrawStage {
    /// The lanes of a thread when a width is asked for. No GPU runs 32 vertices or primitives together: that gives 8.
    pub fn lanes(self, simd_width: u32) -> u32 {
        if simd_width == 32 && !matches!(self, DrawStage::Fragment { .. }) { 8 } else { simd_width }
    }

    /// The slots of an output record. A fragment's first holds the mask of the targets written and the depth.
    pub fn record_slots(self) -> u32 {
        match self {
            DrawStage::Vertex { output_slots } | DrawStage::Geometry { output_slots, .. } => output_slots,
            DrawStage::Fragment { targets } => targets.saturating_add(1),
        }
    }

    /// Where a slot of a record lies in the outputs, if records have that slot.
    pub fn slot_address(self, record: u32, slot: u32) -> Option<u32> {
        let slots = u64::from(record) * u64::from(self.record_slots()) + u64::from(slot);
        u32::try_from(slots.saturating_mul(SLOT_BYTES)).ok().filter(|_| slot < self.record_slots())
    }

    /// Writes a slot, unless it is beyond the record.
    pub fn write_slot(self, outputs: &mut Buffer, record: u32, slot: u32, dwords: [u32; 4]) {
        let Some(address) = self.slot_address(record, slot) else { return };
        for (component, dword) in dwords.into_iter().enumerate() {
            outputs.store(Buffer::component_address(address, component), 4, dword);
        }
    }

    /// Writes a live pixel's colour for one target, and its depth if there is one.
    pub fn write_target(self, outputs: &mut Buffer, record: u32, target: u32, colour: [u32; 4], depth: Option<u32>) {
        let Some(header) = self.slot_address(record, 0) else { return };
        outputs.store(header, 4, outputs.load(header, 4) | 1u32.wrapping_shl(target));
        if let Some(depth) = depth {
            outputs.store(header + 4, 4, depth);
        }
        self.write_slot(outputs, record, target.saturating_add(1), colour);
    }
}

/// What the lanes of one thread work on, from lane 0 up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Batch<'a> {
    Vertices(&'a [Vertex]),
    Primitives { primitives: &'a [Primitive], invocation: u32 },
    Quads { triangle: &'a Triangle, quads: &'a [Quad] },
}

/// One thread of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrawThread<'a> {
    pub batch: Batch<'a>,
    first_record: u32,
    record_step: u32,
}

impl DrawThread<'_> {
    /// How many lanes start enabled, helpers included.
    pub fn lanes(&self) -> usize {
        match self.batch {
            Batch::Vertices(vertices) => vertices.len(),
            Batch::Primitives { primitives, .. } => primitives.len(),
            Batch::Quads { quads, .. } => 4 * quads.len(),
        }
    }

    /// A bit for each lane that starts enabled.
    pub fn enabled(&self) -> u32 {
        u32::MAX >> (32 - self.lanes())
    }

    /// A bit for each enabled lane that is no helper.
    pub fn covered(&self) -> u32 {
        match self.batch {
            Batch::Quads { quads, .. } => quads.iter().rfold(0, |mask, quad| mask << 4 | u32::from(quad.covered & 0xf)),
            Batch::Vertices(_) | Batch::Primitives { .. } => self.enabled(),
        }
    }

    /// The number of an enabled lane's output record.
    pub fn record(&self, lane: usize) -> u32 {
        self.first_record + lane as u32 * self.record_step
    }
}

impl Draw {
    /// How many invocations a stage runs, helpers included. Each has a record.
    pub fn invocations(&self, stage: DrawStage) -> u64 {
        match stage {
            DrawStage::Vertex { .. } => self.vertices.len() as u64,
            DrawStage::Geometry { invocations, .. } => self.primitives.len() as u64 * u64::from(invocations),
            DrawStage::Fragment { .. } => self.triangles.iter().map(|triangle| 4 * triangle.quads.len() as u64).sum(),
        }
    }

    /// The size of all the output records.
    pub fn output_bytes(&self, stage: DrawStage) -> u64 {
        self.invocations(stage).saturating_mul(u64::from(stage.record_slots()) * SLOT_BYTES)
    }

    /// The threads in the order in which they run. `simd_width` is 8, 16 or 32; see [`DrawStage::lanes`].
    pub fn threads(&self, stage: DrawStage, simd_width: u32) -> Vec<DrawThread<'_>> {
        let (mut threads, lanes) = (Vec::new(), stage.lanes(simd_width) as usize);
        let mut next_record = 0;
        let mut deal = |batch, invocation, invocations| {
            let thread = DrawThread { batch, first_record: next_record + invocation, record_step: invocations };
            if invocation + 1 == invocations {
                next_record += thread.lanes() as u32 * invocations;
            }
            threads.push(thread);
        };
        match stage {
            DrawStage::Vertex { .. } => {
                self.vertices.chunks(lanes).for_each(|vertices| deal(Batch::Vertices(vertices), 0, 1));
            }
            DrawStage::Geometry { invocations, .. } => {
                for primitives in self.primitives.chunks(lanes) {
                    for invocation in 0..invocations {
                        deal(Batch::Primitives { primitives, invocation }, invocation, invocations);
                    }
                }
            }
            DrawStage::Fragment { .. } => {
                for triangle in &self.triangles {
                    for quads in triangle.quads.chunks(lanes / 4) {
                        deal(Batch::Quads { triangle, quads }, 0, 1);
                    }
                }
            }
        }
        threads
    }
}
