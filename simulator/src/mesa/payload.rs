//! What a dump says that the registers hold when a thread starts. `tools/peers/src/anv_26_payload.py` has the kinds.

use genlab_isa::{Binding, GEN9, PayloadContent, PayloadEntry, Resource};
use genlab_semantics::Workload;
use serde::Deserialize;

use super::surfaces::{Filled, Surfaces};

/// The bytes of the planes of two components.
const PLANE_PAIR_BYTES: u32 = 32;
/// The driver's constants take less than this.
const CONSTANTS_BYTES: usize = 4096;

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Part {
    at: u32,
    #[serde(flatten)]
    kind: Kind,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Kind {
    Zeros { length: u32 },
    PushConstants { offset: u32, length: u32 },
    Buffer { set: u32, binding: u32, element: u32, offset: u32, length: u32 },
    DescriptorBuffer { set: u32, offset: u32, length: u32 },
    WorkgroupCount { offset: Option<u32>, length: Option<u32> },
    Dword { value: u32 },
    ThreadIndex,
    LocalIds { axis: u8, tiled: bool },
    UrbHandles,
    VertexIndex,
    InstanceIndex,
    Attribute { input: u8, component: u8 },
    PixelHeader { half: u8 },
    Barycentrics { perspective: bool, half: u8 },
    Depth { half: u8 },
    W { half: u8 },
    Planes { input: u8 },
    Plane { input: u8, component: u8 },
    Unknown { what: String },
}

/// Adds a surface for each part that is copied from memory. Fails with the name of a part that cannot be provided.
pub(super) fn entries(parts: Vec<Part>, surfaces: &mut Surfaces) -> Result<Vec<PayloadEntry>, String> {
    let copy_of = |index: usize, offset, length| {
        let surface = u8::try_from(index).map_err(|_| "more than 256 surfaces".to_owned())?;
        Ok::<_, String>(PayloadContent::SurfaceBytes { surface, offset, length })
    };
    let mut entries = Vec::new();
    for Part { at, kind } in parts {
        let content = match kind {
            Kind::Zeros { length } => PayloadContent::Zeros { length },
            Kind::PushConstants { offset, length } => PayloadContent::PushConstants { offset, length },
            Kind::Buffer { set, binding, element, offset, length } => {
                copy_of(surfaces.of_resource(Resource::Buffer(Binding { set, binding, element })), offset, length)?
            }
            Kind::DescriptorBuffer { set, offset, length } => {
                copy_of(surfaces.of_filled(Filled::Set(set)), offset, length)?
            }
            Kind::WorkgroupCount { offset, length } => {
                copy_of(surfaces.of_resource(Resource::WorkgroupCount), offset.unwrap_or(0), length.unwrap_or(12))?
            }
            Kind::Dword { value } => PayloadContent::Bytes(value.to_le_bytes().into()),
            Kind::LocalIds { axis, tiled: false } => PayloadContent::LocalIds { axis },
            Kind::LocalIds { axis, tiled: true } => PayloadContent::TiledLocalIds { axis },
            Kind::ThreadIndex => PayloadContent::ThreadIndex,
            Kind::UrbHandles => PayloadContent::UrbHandles,
            Kind::VertexIndex => PayloadContent::VertexIndex,
            Kind::InstanceIndex => PayloadContent::InstanceIndex,
            Kind::Attribute { input, component } => {
                PayloadContent::Attribute { input: 4 * u32::from(input) + u32::from(component) }
            }
            Kind::PixelHeader { half } => PayloadContent::PixelHeader { half },
            Kind::Barycentrics { perspective, half } => PayloadContent::Barycentrics { perspective, half },
            Kind::Depth { half } => PayloadContent::Depth { half },
            Kind::W { half } => PayloadContent::W { half },
            Kind::Planes { input } => {
                let first_input = 4 * u32::from(input);
                let second_pair = PayloadContent::Planes { first_input: first_input + 2 };
                entries.push(PayloadEntry { at: at.saturating_add(PLANE_PAIR_BYTES), content: second_pair });
                PayloadContent::Planes { first_input }
            }
            Kind::Plane { input, component } => {
                PayloadContent::Planes { first_input: 4 * u32::from(input) + u32::from(component) }
            }
            Kind::Unknown { what } => return Err(what),
        };
        entries.push(PayloadEntry { at, content });
    }
    Ok(entries)
}

/// The driver's constants, where they lie in memory and not in the payload.
pub(super) fn in_memory<'a>(parts: impl Iterator<Item = &'a Part>, workload: &Workload) -> Vec<u8> {
    let (mut memory, groups) = (vec![0; CONSTANTS_BYTES], workload.groups.map(u32::to_le_bytes));
    for part in parts {
        let (source, offset, length): (&[u8], _, _) = match part.kind {
            Kind::PushConstants { offset, length } => (&workload.push, offset, length),
            Kind::WorkgroupCount { offset, length } => {
                (groups.as_flattened(), offset.unwrap_or(0), length.unwrap_or(12))
            }
            Kind::Dword { value } => (&value.to_le_bytes(), 0, 4),
            _ => continue,
        };
        let source = source.iter().skip(offset as usize).take(length as usize);
        memory.iter_mut().skip(part.at as usize).zip(source).for_each(|(byte, new)| *byte = *new);
    }
    memory
}

/// The payload of format 1, which is Mesa 22.3's for compute shaders on Gen9. From r1 on it is a window onto the
/// driver's structure, which is zero but for the push constants and the thread's number.
#[derive(Deserialize)]
pub(super) struct Window {
    pushed_ranges: Vec<PushedRange>,
    payload: WindowLayout,
}

#[derive(Deserialize)]
struct PushedRange {
    offset: u32,
}

#[derive(Deserialize)]
struct WindowLayout {
    cross_thread_registers: u8,
    per_thread_registers: u8,
    subgroup_id_at: u32,
}

impl Window {
    /// The push constants are this many bytes at the start of the structure.
    const PUSH_CONSTANT_BYTES: u32 = 128;

    fn offset(&self) -> u32 {
        self.pushed_ranges.first().map_or(Self::PUSH_CONSTANT_BYTES, |range| range.offset)
    }

    pub fn has_push_constants(&self) -> bool {
        self.offset() < Self::PUSH_CONSTANT_BYTES
    }

    pub fn parts(&self) -> Vec<Part> {
        let (layout, offset, grf) = (&self.payload, self.offset(), GEN9.grf_bytes as u32);
        let length = (u32::from(layout.cross_thread_registers) + u32::from(layout.per_thread_registers)) * grf;
        let pushed = Self::PUSH_CONSTANT_BYTES.saturating_sub(offset).min(length);
        vec![
            Part { at: grf, kind: Kind::Zeros { length } },
            Part { at: grf, kind: Kind::PushConstants { offset, length: pushed } },
            Part { at: layout.subgroup_id_at, kind: Kind::ThreadIndex },
        ]
    }
}
