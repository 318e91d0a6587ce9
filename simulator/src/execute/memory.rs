//! The memory of a dispatch, and the binding table through which messages find it.
//!
//! Buffers and images also get places in one flat address space. Only the cache model sees those.

use genlab_isa::{Device, Kernel, Rates, Resource, SURFACE_SCRATCH, SURFACE_SHARED, SURFACE_STATELESS};
use genlab_semantics::{Binding, Buffer, Format, Image, Resources, Sampler, Workload};

use super::sample_map::SampleMap;
use crate::Cause;

/// Each resource starts at a multiple of this, as it would with an allocation of its own.
const PAGE_BYTES: u64 = 4096;

pub(super) struct Placed<T> {
    pub contents: T,
    /// The flat address of its first byte.
    pub base: u64,
    /// `None` for read-only data that is no resource of the workload.
    pub binding: Option<Binding>,
}

/// What a surface index leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    Buffer(usize),
    Image(usize),
    Shared,
    Scratch,
}

pub(super) struct Memory {
    pub buffers: Vec<Placed<Buffer>>,
    pub images: Vec<Placed<Image>>,
    /// The running workgroup's shared memory.
    pub shared: Buffer,
    /// The output records of a draw.
    pub outputs: Buffer,
    /// The base-2 logarithm of a cache line's size.
    pub line_shift: u32,
    /// The device's, which say how messages are divided.
    pub rate: Rates,
    /// An entry that leads nowhere is a fault only if it is used.
    surfaces: Vec<Result<Storage, Cause>>,
    /// How each surface changes the format of its image.
    lowerings: Vec<fn(Format) -> Format>,
    /// The images that a surface shows as a buffer, each with the buffer that holds its texels meanwhile.
    raw_images: Vec<(usize, usize)>,
    samplers: Vec<Result<Sampler, Cause>>,
    /// The 64-bit addresses of the buffers that have one.
    mapped: Vec<(u64, usize)>,
    tolerates_strays: bool,
}

/// A thread's scratch space, and its poison.
#[derive(Default)]
pub(super) struct Scratch {
    pub data: Buffer,
    pub poison: Buffer,
}

impl Scratch {
    pub fn reset(&mut self, kernel: &Kernel, undefined: u32) {
        let size = kernel.scratch_bytes as usize;
        if self.data.bytes().len() != size {
            *self = Scratch { data: Buffer::zeroed(size), poison: Buffer::zeroed(size) };
        }
        self.data.bytes_mut().fill(0);
        let (private, spills) = self.poison.bytes_mut().split_at_mut(size.min(kernel.private_bytes as usize));
        private.fill(0);
        spills.fill(undefined as u8);
    }
}

fn workload_binding(binding: genlab_isa::Binding) -> Binding {
    Binding { set: binding.set, binding: binding.binding, element: binding.element }
}

fn find<T>(placed: &[Placed<T>], kind: &'static str, binding: genlab_isa::Binding) -> Result<usize, Cause> {
    let binding = workload_binding(binding);
    placed.iter().position(|item| item.binding == Some(binding)).ok_or(Cause::Unbound { kind, binding })
}

/// The format in which typed messages see an image through such a surface.
fn lowering(resource: &Resource) -> fn(Format) -> Format {
    use Format::*;
    fn lowered(format: Format) -> Format {
        match format {
            R8 | R8Snorm => R8Ui,
            Rg8 | Rg8Snorm => Rg8Ui,
            Rgba8 | Rgba8Snorm => Rgba8Ui,
            R16 | R16Snorm => R16Ui,
            Rg16 | Rg16Snorm => Rg16Ui,
            Rgba16 | Rgba16Snorm => Rgba16Ui,
            Rgb10A2 | Rgb10A2Ui | R11FG11FB10F => R32Ui,
            _ => format,
        }
    }
    match resource {
        Resource::LoweredImage(_) => lowered,
        Resource::IntegerImage(_) => |format| match format {
            R8I => R8Ui,
            Rg8I => Rg8Ui,
            Rgba8I => Rgba8Ui,
            R16I | R16F => R16Ui,
            Rg16I | Rg16F => Rg16Ui,
            Rgba16I | Rgba16F | Rg32Ui | Rg32I | Rg32F => Rgba16Ui,
            _ => lowered(format),
        },
        _ => |format| format,
    }
}

impl Memory {
    pub fn new(kernel: &Kernel, workload: &Workload, device: &Device, output_bytes: usize) -> Self {
        let resources = &workload.resources;
        let mut end = 0;
        let mut allocate = |bytes: usize| {
            let base = end;
            end = (base + bytes as u64).next_multiple_of(PAGE_BYTES);
            base
        };
        let mut images = Vec::new();
        for (&binding, image) in &resources.images {
            // A multisampled image's control surface follows its texels.
            let texels = image.bytes().len();
            let base = allocate(texels + SampleMap::surface_bytes(image.shape(), texels));
            images.push(Placed { base, contents: image.clone(), binding: Some(binding) });
        }
        let mut place =
            |contents: Buffer, binding| Placed { base: allocate(contents.bytes().len()), contents, binding };
        let mut buffers: Vec<_> =
            resources.buffers.iter().map(|(&at, buffer)| place(buffer.clone(), Some(at))).collect();

        let (mut surfaces, mut mapped, mut raw_images) = (Vec::new(), Vec::new(), Vec::new());
        for (index, surface) in kernel.surfaces.iter().enumerate() {
            let mut read_only = |contents: Buffer| {
                buffers.push(place(contents, None));
                Ok(Storage::Buffer(buffers.len() - 1))
            };
            let storage = match &surface.resource {
                Resource::Unused => Err(Cause::Surface(index as u8)),
                Resource::Buffer(binding) => find(&buffers, "buffer", *binding).map(Storage::Buffer),
                Resource::Image(binding) | Resource::LoweredImage(binding) => {
                    find(&images, "image", *binding).map(Storage::Image)
                }
                Resource::IntegerImage(binding) => find(&images, "image", *binding).map(|index| {
                    let Placed { contents: image, base, binding } = &images[index];
                    if image.shape().format.bytes() < 16 {
                        return Storage::Image(index);
                    }
                    raw_images.push((index, buffers.len()));
                    buffers.push(Placed { contents: image.bytes().to_vec().into(), base: *base, binding: *binding });
                    Storage::Buffer(buffers.len() - 1)
                }),
                Resource::ImageFormat(binding) => find(&images, "image", *binding)
                    .and_then(|image| read_only(Buffer::from_dwords([images[image].contents.shape().format as u32]))),
                Resource::WorkgroupCount => read_only(Buffer::from_dwords(workload.groups)),
                Resource::PushConstants => read_only(workload.push.clone().into()),
                Resource::Constant(bytes) => read_only(bytes.clone().into()),
            };
            if let (Some(address), Ok(Storage::Buffer(buffer))) = (surface.address, &storage) {
                mapped.push((address, *buffer));
            }
            surfaces.push(storage);
        }
        let sampler =
            |binding| resources.samplers.get(&binding).copied().ok_or(Cause::Unbound { kind: "sampler", binding });
        Memory {
            buffers,
            images,
            shared: Buffer::zeroed(kernel.shared_bytes as usize),
            outputs: Buffer::zeroed(output_bytes),
            line_shift: device.cache.line_bytes.trailing_zeros(),
            rate: device.rate.clone(),
            surfaces,
            lowerings: kernel.surfaces.iter().map(|surface| lowering(&surface.resource)).collect(),
            raw_images,
            samplers: kernel.samplers.iter().copied().map(workload_binding).map(sampler).collect(),
            tolerates_strays: kernel.tolerates_strays,
            mapped,
        }
    }

    #[inline]
    pub fn storage(&self, surface: u8) -> Result<Storage, Cause> {
        match surface {
            SURFACE_SHARED => Ok(Storage::Shared),
            // Nothing but scratch has a 32-bit stateless address.
            SURFACE_SCRATCH | SURFACE_STATELESS => Ok(Storage::Scratch),
            _ => self.surfaces.get(usize::from(surface)).cloned().unwrap_or(Err(Cause::Surface(surface))),
        }
    }

    /// The format in which typed messages see the image at a surface.
    pub fn typed_format(&self, surface: u8, format: Format) -> Format {
        self.lowerings[usize::from(surface)](format)
    }

    /// The cache line of a byte of an image.
    #[inline]
    pub fn texel_line(&self, image: usize, offset: usize) -> u32 {
        ((self.images[image].base + offset as u64) >> self.line_shift) as u32
    }

    pub fn sampler(&self, index: usize) -> Result<Sampler, Cause> {
        self.samplers.get(index).cloned().unwrap_or(Err(Cause::Sampler(index)))
    }

    /// The buffer that holds a 64-bit address, and the offset in it.
    pub fn resolve(&self, address: u64) -> Result<(Storage, u32), Cause> {
        let inside = |&(start, buffer): &(u64, usize)| {
            let offset = u32::try_from(address.checked_sub(start)?).ok()?;
            (offset < self.buffers[buffer].contents.size()).then_some((Storage::Buffer(buffer), offset))
        };
        // No buffer is so long that this offset, or a vector's length after it, lies inside.
        const OUT_OF_BOUNDS: u32 = 0xffff_0000;
        let stray = self.mapped.first().filter(|_| self.tolerates_strays);
        let stray = stray.map(|&(_, buffer)| (Storage::Buffer(buffer), OUT_OF_BOUNDS));
        self.mapped.iter().find_map(inside).or(stray).ok_or(Cause::Unmapped(address))
    }

    /// The workload's resources, with their present contents.
    pub fn into_resources(mut self, workload: &Workload) -> Resources {
        for &(image, buffer) in &self.raw_images {
            self.images[image].contents.bytes_mut().copy_from_slice(self.buffers[buffer].contents.bytes());
            self.buffers[buffer].binding = None;
        }
        Resources {
            buffers: self.buffers.into_iter().filter_map(|item| Some((item.binding?, item.contents))).collect(),
            images: self.images.into_iter().filter_map(|item| Some((item.binding?, item.contents))).collect(),
            samplers: workload.resources.samplers.clone(),
            outputs: self.outputs,
        }
    }
}
