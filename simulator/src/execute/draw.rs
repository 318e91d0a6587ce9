//! What the fixed-function units give a vertex, geometry or fragment thread.
//!
//! Lanes that were not dispatched get poison, as hardware leaves anything there.

use genlab_isa::{Kernel, PayloadContent, Stage, Target};
use genlab_semantics::{Batch, DrawStage, DrawThread, Pixel, Quad};

use super::registers::{HEADER, MAX_ROW};
use crate::Cause;

/// The lanes that one pixel header or barycentric set covers at most.
pub(super) const HALF: usize = PayloadContent::HALF_LANES as usize;

/// A URB handle is one of these plus a lane, and for inputs plus the width times a vertex. Hardware's
/// are offsets. These are unlike any small number, so a message notices an overwritten handle.
const OUTPUT_HANDLES: u32 = 0x5b00_0000;
const INPUT_HANDLES: u32 = 0x6d00_0000;
const HANDLES_OF_A_KIND: u32 = 1 << 16;
/// More than any primitive has.
const MAX_VERTICES: u32 = 64;
/// Where handles are addresses, to which a shader adds offsets: the first of each kind, and the bytes from one to the next.
const OUTPUT_ADDRESSES: (u32, u32) = (0x80_0000, 0x8_0000);
const INPUT_ADDRESSES: (u32, u32) = (0x10_0000, 0x1000);
/// In dword 1 of a pixel header that shares its register with a thread header, for each of two pairs of quads.
const BACK_FACES: u32 = 0x0800_0800;

/// In r0.0 of a fragment thread, or in dword 1 of a pixel header.
pub(super) const BACK_FACE: u32 = 1 << 15;

/// The stage as a draw sees it, unless it is compute.
pub(super) fn stage(kernel: &Kernel, target: &Target) -> Result<Option<DrawStage>, Cause> {
    Ok(Some(match kernel.stage {
        Stage::Compute { .. } => return Ok(None),
        Stage::Fragment { targets } => DrawStage::Fragment { targets },
        _ if kernel.simd != target.vertex_width => {
            return Err(Cause::Setup(format!("vertex and geometry threads are SIMD{}", target.vertex_width)));
        }
        Stage::Vertex { output_slots } => DrawStage::Vertex { output_slots },
        Stage::Geometry { invocations, output_slots } => DrawStage::Geometry { invocations, output_slots },
    }))
}

/// The running thread of a draw.
#[derive(Clone, Copy)]
pub(super) struct Drawing<'a> {
    pub stage: DrawStage,
    pub thread: DrawThread<'a>,
    /// The dispatch width.
    pub width: usize,
    pub target: &'static Target,
}

/// The handle of the entry that an address lies in, as it would be if it were opaque, and the dword within the entry.
pub(super) fn split_address(address: u32) -> Option<(u32, u32)> {
    let within = |opaque: u32, (first, step): (u32, u32)| {
        address.checked_sub(first).map(|offset| (opaque + offset / step, offset % step / 4))
    };
    within(OUTPUT_HANDLES, OUTPUT_ADDRESSES).or_else(|| within(INPUT_HANDLES, INPUT_ADDRESSES))
}

/// Dwords for the payload. `None` is undefined.
pub(super) type Sink<'a> = dyn FnMut(&[Option<u32>]) -> Result<(), Cause> + 'a;

/// The largest GRF, with a dword for each item.
type Row = [Option<u32>; MAX_ROW];

fn row<T>(items: &[T], dword: impl Fn(usize, &T) -> u32) -> Row {
    std::array::from_fn(|lane| items.get(lane).map(|item| dword(lane, item)))
}

/// Likewise for each pixel from `first` on.
fn pixel_row(quads: &[Quad], first: usize, dword: impl Fn(&Pixel) -> u32) -> Row {
    std::array::from_fn(|lane| quads.get((first + lane) / 4).map(|quad| dword(&quad.pixels[lane % 4])))
}

impl Drawing<'_> {
    pub fn is_back_facing(&self) -> bool {
        matches!(self.thread.batch, Batch::Quads { triangle, .. } if !triangle.front_facing)
    }

    /// The positions and the coverage of the quads from lane `first` on.
    pub fn pixel_header(&self, first: usize) -> [u32; HEADER] {
        let mut header = [0; HEADER];
        if self.target.features.merged_pixel_headers && self.is_back_facing() {
            header[1] = BACK_FACES;
        } else if self.target.features.face_in_pixel_header && self.is_back_facing() {
            header[1] = BACK_FACE;
        }
        if let Batch::Quads { quads, .. } = self.thread.batch {
            for (dword, quad) in header[2..6].iter_mut().zip(quads.iter().skip(first / 4)) {
                *dword = u32::from(quad.y) << 16 | u32::from(quad.x);
            }
            header[7] = (self.thread.covered().unbounded_shr(first as u32) & 0xffff) * 0x1_0001;
        }
        header
    }

    /// Gives `sink` a part of the payload, one GRF after another.
    pub fn load(&self, content: &PayloadContent, sink: &mut Sink) -> Result<(), Cause> {
        use Batch::{Primitives, Quads, Vertices};
        use PayloadContent::*;
        let (dwords, features) = (self.target.grf_bytes / 4, &self.target.features);
        let first_lanes =
            |half: u8| (0..self.width.min(HALF)).step_by(dwords).map(move |at| usize::from(half) * HALF + at);
        let output_handle = |lane: usize| self.handle(OUTPUT_HANDLES, OUTPUT_ADDRESSES, lane as u32);
        let mut grf = |row: Row| sink(&row[..dwords]);
        match (content, self.thread.batch) {
            (UrbHandles, Vertices(vertices)) => grf(row(vertices, |lane, _| output_handle(lane))),
            (UrbHandles, Primitives { primitives, .. }) => grf(row(primitives, |lane, _| output_handle(lane))),
            (&Attribute { input }, Vertices(vertices)) => grf(row(vertices, |_, vertex| vertex.input(input))),
            (VertexIndex, Vertices(vertices)) => grf(row(vertices, |_, vertex| vertex.index)),
            (InstanceIndex, Vertices(vertices)) => grf(row(vertices, |_, vertex| vertex.instance)),
            (PrimitiveId, Primitives { primitives, .. }) => grf(row(primitives, |_, primitive| primitive.id)),
            (InvocationId, Primitives { primitives, invocation }) => grf(row(primitives, |_, _| invocation)),
            (&VertexHandles { vertex }, Primitives { primitives, .. }) if vertex < MAX_VERTICES => {
                let first = vertex * self.width as u32;
                grf(row(primitives, |lane, _| self.handle(INPUT_HANDLES, INPUT_ADDRESSES, first + lane as u32)))
            }
            (&PixelHeader { half }, Quads { .. }) => sink(&self.pixel_header(usize::from(half) * HALF).map(Some)),
            (&Barycentrics { perspective, half }, Quads { quads, .. }) => first_lanes(half).try_for_each(|first| {
                let set = |pixel: &Pixel| if perspective { pixel.perspective } else { pixel.linear };
                (0..2).try_for_each(|axis| grf(pixel_row(quads, first, |pixel| set(pixel)[axis])))
            }),
            (&Depth { half }, Quads { quads, .. }) => {
                first_lanes(half).try_for_each(|first| grf(pixel_row(quads, first, |pixel| pixel.depth)))
            }
            (&W { half }, Quads { quads, .. }) => {
                first_lanes(half).try_for_each(|first| grf(pixel_row(quads, first, |pixel| pixel.w)))
            }
            (&Planes { first_input }, Quads { triangle, .. }) if features.packed_planes => {
                let [a, b, c] = triangle.plane(first_input);
                sink(&[c, a, b].map(Some))
            }
            (&Planes { first_input }, Quads { triangle, .. }) => (0..2).try_for_each(|step| {
                let [a, b, c] = triangle.plane(first_input.saturating_add(step));
                sink(&[a, b, 0, c].map(Some))
            }),
            _ => Err(foreign(content)),
        }
    }

    /// The handle of that number among those of a kind.
    fn handle(&self, opaque: u32, (first, step): (u32, u32), number: u32) -> u32 {
        if self.target.features.lsc_urb { first + number * step } else { opaque + number }
    }

    /// The output record that a handle names.
    pub fn record(&self, handle: u32) -> Option<u32> {
        let lane = handle.wrapping_sub(OUTPUT_HANDLES) as usize;
        let has_handles = !matches!(self.thread.batch, Batch::Quads { .. });
        (has_handles && lane < self.thread.lanes()).then(|| self.thread.record(lane))
    }

    /// An input of the vertex that a handle names.
    pub fn vertex_input(&self, handle: u32, input: u32) -> Option<u32> {
        let Batch::Primitives { primitives, .. } = self.thread.batch else { return None };
        let number = Some(handle.wrapping_sub(INPUT_HANDLES)).filter(|&number| number < HANDLES_OF_A_KIND)?;
        Some(primitives.get(number as usize % self.width)?.input(number / self.width as u32, input))
    }
}

pub(super) fn foreign(content: &PayloadContent) -> Cause {
    Cause::Setup(format!("a thread of its stage cannot be given {content:?}"))
}
