//! What Mesa's drivers write into a descriptor set's memory, where its code finds the addresses and sizes of resources.

use genlab_isa::{Resource, Surface};
use genlab_semantics::{ImageShape, Resources};

use super::tables::{Declared, Descriptor, Layout};

/// The size of the hardware's surface state, of which a handle is a multiple.
pub(super) const SURFACE_STATE_BYTES: u32 = 64;
/// Buffers lie 4 GiB apart from here on, below the driver's own data.
const FIRST_ADDRESS: u64 = 0x4000_0000_0000;
/// A dump with a descriptor beyond this is damaged.
pub(super) const MAX_OFFSET: u32 = 1 << 24;

/// The address of the buffer of the dump's descriptor of that number.
fn address(number: usize) -> u64 {
    FIRST_ADDRESS + ((number as u64) << 32)
}

/// Lets A64 messages reach each buffer.
pub(super) fn map_buffers(declared: &[Declared], surfaces: &mut Vec<Surface>) {
    for (number, descriptor) in declared.iter().enumerate().filter(|(_, it)| it.kind.is_buffer()) {
        let (resource, address) = (Resource::Buffer(descriptor.binding()), Some(address(number)));
        match surfaces.iter_mut().find(|surface| surface.resource == resource) {
            Some(surface) => surface.address = address,
            None => surfaces.push(Surface { resource, address }),
        }
    }
}

impl Layout {
    /// Memory with the descriptors of each set for which `start_of` gives a place.
    pub fn memory(
        self,
        declared: &[Declared],
        start_of: impl Fn(u32) -> Option<u32>,
        resources: &Resources,
    ) -> Vec<u8> {
        let mut memory = Vec::new();
        for (number, descriptor) in declared.iter().enumerate() {
            let Some(start) = start_of(descriptor.set) else { continue };
            let binding = descriptor.workload_binding();
            let dwords = match descriptor.kind {
                kind if kind.is_buffer() => {
                    resources.buffers.get(&binding).map(|it| self.buffer(address(number), it.size()))
                }
                Descriptor::StorageImage | Descriptor::StorageTexelBuffer => {
                    resources.images.get(&binding).map(|image| self.storage_image(image.shape()))
                }
                _ => None,
            };
            let bytes: Vec<u8> = dwords.into_iter().flatten().flat_map(u32::to_le_bytes).collect();
            let at = (start + descriptor.descriptor_offset) as usize;
            memory.resize(memory.len().max(at + bytes.len()), 0);
            memory[at..at + bytes.len()].copy_from_slice(&bytes);
        }
        memory
    }

    fn buffer(self, address: u64, size: u32) -> Vec<u32> {
        let [low, high] = [address as u32, (address >> 32) as u32];
        if self != Layout::SurfaceStates {
            return vec![low, high, size, 0];
        }
        const NULL_SURFACE: u32 = 7 << 29;
        // The last byte's offset is spread over the width, the height and the depth. Mesa also keeps the size in dword 11.
        let (kind, last) = size.checked_sub(1).map_or((NULL_SURFACE, 0), |last| (0, last));
        vec![kind, 0, last & 0x7f | (last >> 7 & 0x3fff) << 16, last >> 21 << 21, 0, 0, 0, 0, low, high, 0, size]
    }

    fn storage_image(self, shape: &ImageShape) -> Vec<u32> {
        let [width, height, depth] = shape.extent;
        match self {
            Layout::Addresses => vec![0, depth],
            Layout::SurfaceStates => vec![0, 0, 0, 0, (depth - 1) << 7],
            Layout::ImageParameters => {
                // A layer is the coordinate after the last axis.
                let mut size = [width, height, depth, 0];
                size[shape.dimension.axes()] = shape.layers;
                // An origin, the size, and the strides of untiled texels.
                [[0; 4], size, [shape.format.bytes() as u32, width, 0, height]].concat()
            }
        }
    }
}
