//! A dump's descriptors, binding table and sampler table.

use genlab_isa::{Binding, Resource};
use serde::Deserialize;

/// Vulkan's types of descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Descriptor {
    UniformBuffer,
    StorageBuffer,
    SampledImage,
    StorageImage,
    CombinedImageSampler,
    Sampler,
    UniformTexelBuffer,
    StorageTexelBuffer,
}

impl Descriptor {
    pub(super) fn is_buffer(self) -> bool {
        matches!(self, Descriptor::UniformBuffer | Descriptor::StorageBuffer)
    }
}

/// What a descriptor holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Layout {
    /// Gen9 to Xe-LP: a buffer's address and size, and a storage image's depth.
    #[default]
    Addresses,
    /// Gen8: the same for a buffer, and all that finds a texel of a storage image.
    ImageParameters,
    /// From Xe-HPG on.
    SurfaceStates,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Declared {
    pub kind: Descriptor,
    pub set: u32,
    binding: u32,
    element: u32,
    /// In the memory of its set.
    #[serde(default)]
    pub descriptor_offset: u32,
}

impl Declared {
    pub fn binding(&self) -> Binding {
        Binding { set: self.set, binding: self.binding, element: self.element }
    }

    pub fn workload_binding(&self) -> genlab_semantics::Binding {
        genlab_semantics::Binding { set: self.set, binding: self.binding, element: self.element }
    }

    /// What its surface state shows, if it has one.
    pub fn resource(&self) -> Option<Resource> {
        match self.kind {
            Descriptor::Sampler => None,
            kind if kind.is_buffer() => Some(Resource::Buffer(self.binding())),
            _ => Some(Resource::Image(self.binding())),
        }
    }
}

/// An entry of the binding table or of the sampler table.
#[derive(Deserialize)]
pub(super) struct Entry {
    kind: EntryKind,
    #[serde(default)]
    set: u32,
    #[serde(default)]
    binding: u32,
    #[serde(default)]
    element: u32,
    #[serde(default)]
    lowered_format: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum EntryKind {
    #[serde(rename = "storage_buffer", alias = "uniform_buffer")]
    Buffer,
    #[serde(rename = "sampled_image", alias = "storage_image", alias = "combined_image_sampler")]
    #[serde(alias = "uniform_texel_buffer", alias = "storage_texel_buffer")]
    Image,
    Sampler,
    NumWorkgroups,
    DescriptorBuffer,
    ColorTarget,
    Unused,
}

impl Entry {
    pub fn binding(&self) -> Binding {
        Binding { set: self.set, binding: self.binding, element: self.element }
    }

    /// The set, if this is the memory of one.
    pub fn descriptor_set(&self) -> Option<u32> {
        matches!(self.kind, EntryKind::DescriptorBuffer).then_some(self.set)
    }

    pub fn resource(&self, layout: Layout) -> Resource {
        match self.kind {
            EntryKind::Buffer => Resource::Buffer(self.binding()),
            EntryKind::NumWorkgroups => Resource::WorkgroupCount,
            // A descriptor buffer is made when the workload is known. Render targets are no surfaces here.
            EntryKind::DescriptorBuffer | EntryKind::ColorTarget | EntryKind::Sampler | EntryKind::Unused => {
                Resource::Unused
            }
            EntryKind::Image if self.lowered_format && layout == Layout::ImageParameters => {
                Resource::IntegerImage(self.binding())
            }
            EntryKind::Image if self.lowered_format => Resource::LoweredImage(self.binding()),
            EntryKind::Image => Resource::Image(self.binding()),
        }
    }
}
