//! Loads the compute kernels that `mesa-compile --dump` writes, so that Mesa's code runs here too.
//!
//! A dump is `NAME.json` with the calling convention of Mesa's Vulkan driver, `NAME.bin` with the
//! code, and `NAME.const` if the shader has constant tables.

use std::path::{Path, PathBuf};
use std::{fs, io};

use genlab_isa::{Binding, GEN9, Kernel, PayloadContent, PayloadEntry, Resource, Simd, Stage, Surface};
use serde::Deserialize;
use sha2::{Digest, Sha256};

const FORMAT_VERSION: u32 = 1;
/// The push constants are this many bytes at the start of the structure that the driver pushes.
const PUSH_CONSTANT_BYTES: u32 = 128;

/// Why a dump could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DumpError {
    #[error("cannot read {}: {error}", path.display())]
    Read { path: PathBuf, error: io::Error },
    #[error("{} is not a dump from `mesa-compile --dump`: {error}", path.display())]
    Syntax { path: PathBuf, error: serde_json::Error },
    #[error("{} holds a {stage} shader, but only compute shaders can be run", path.display())]
    Stage { path: PathBuf, stage: String },
    #[error("{} has format version {version}, not {FORMAT_VERSION}; use this genlab's mesa-compile", path.display())]
    Version { path: PathBuf, version: u32 },
    #[error("{} is damaged: it is not the code that its .json names by `code_sha256`", path.display())]
    Code { path: PathBuf },
}

/// A kernel of Mesa's, and what its dump says about the shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dump {
    pub kernel: Kernel,
    pub entry: String,
    /// Of the file that was compiled, in hexadecimal.
    pub spirv_sha256: Option<String>,
    /// Whether the width was asked for, and not Mesa's choice.
    pub forced_width: bool,
    pub uses_push_constants: bool,
    /// All that the entry point refers to.
    pub descriptors: Vec<(genlab_semantics::Binding, Descriptor)>,
}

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

/// What is read first, so that a dump of another stage or version is refused as that.
#[derive(Deserialize)]
struct Heading {
    format_version: Option<u32>,
    stage: String,
}

#[derive(Deserialize)]
struct Contents {
    simd: Simd,
    entry: String,
    spirv_sha256: Option<String>,
    code_sha256: Option<String>,
    #[serde(default)]
    forced_width: bool,
    descriptors: Vec<Declared>,
    scratch_bytes_per_thread: u32,
    binding_table: Vec<Entry>,
    sampler_table: Vec<Entry>,
    pushed_ranges: Vec<PushedRange>,
    const_data_address: Option<u64>,
    local_size: [u32; 3],
    slm_bytes: u32,
    payload: PayloadLayout,
}

/// An entry of the binding table or of the sampler table.
#[derive(Deserialize)]
struct Entry {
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
    Unused,
}

#[derive(Deserialize)]
struct Declared {
    kind: Descriptor,
    set: u32,
    binding: u32,
    element: u32,
}

#[derive(Deserialize)]
struct PushedRange {
    offset: u32,
}

#[derive(Deserialize)]
struct PayloadLayout {
    cross_thread_registers: u8,
    per_thread_registers: u8,
    subgroup_id_at: u32,
}

impl Dump {
    /// Loads the dump whose `.json` file is at `path`.
    pub fn load(path: &Path) -> Result<Dump, DumpError> {
        let read = |path: PathBuf| fs::read(&path).map_err(|error| DumpError::Read { path, error });
        let syntax = |error| DumpError::Syntax { path: path.into(), error };
        let text = read(path.into())?;
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        let Heading { format_version, stage } = serde_json::from_slice(text).map_err(syntax)?;
        if let Some(version) = format_version.filter(|&version| version != FORMAT_VERSION) {
            return Err(DumpError::Version { path: path.into(), version });
        }
        if stage != "compute" {
            return Err(DumpError::Stage { path: path.into(), stage });
        }
        let dump: Contents = serde_json::from_slice(text).map_err(syntax)?;
        let code = read(path.with_extension("bin"))?;
        if dump.code_sha256.as_ref().is_some_and(|hash| *hash != hex::encode(Sha256::digest(&code))) {
            return Err(DumpError::Code { path: path.with_extension("bin") });
        }
        let mut surfaces: Vec<Surface> = dump.binding_table.iter().map(|entry| entry.resource().into()).collect();
        if let Some(address) = dump.const_data_address {
            surfaces.push(Surface {
                resource: Resource::Constant(read(path.with_extension("const"))?),
                address: Some(address),
            });
        }
        let kernel = Kernel {
            shared_bytes: dump.slm_bytes,
            scratch_bytes: dump.scratch_bytes_per_thread,
            surfaces,
            samplers: dump.sampler_table.iter().map(Entry::binding).collect(),
            payload: dump.payload(),
            ..Kernel::new(code, dump.simd, Stage::Compute { workgroup_size: dump.local_size })
        };
        let descriptor =
            |&Declared { kind, set, binding, element }| (genlab_semantics::Binding { set, binding, element }, kind);
        Ok(Dump {
            kernel,
            uses_push_constants: dump.pushed_offset() < PUSH_CONSTANT_BYTES,
            descriptors: dump.descriptors.iter().map(descriptor).collect(),
            entry: dump.entry,
            spirv_sha256: dump.spirv_sha256,
            forced_width: dump.forced_width,
        })
    }
}

impl Entry {
    fn binding(&self) -> Binding {
        Binding { set: self.set, binding: self.binding, element: self.element }
    }

    fn resource(&self) -> Resource {
        match self.kind {
            EntryKind::Buffer => Resource::Buffer(self.binding()),
            EntryKind::NumWorkgroups => Resource::WorkgroupCount,
            // Descriptor buffers are not provided, so reading one is a fault.
            EntryKind::DescriptorBuffer | EntryKind::Sampler | EntryKind::Unused => Resource::Unused,
            EntryKind::Image if self.lowered_format => Resource::LoweredImage(self.binding()),
            EntryKind::Image => Resource::Image(self.binding()),
        }
    }
}

impl Contents {
    fn pushed_offset(&self) -> u32 {
        self.pushed_ranges.first().map_or(PUSH_CONSTANT_BYTES, |range| range.offset)
    }

    /// From r1 on: a window onto the driver's structure, which is zero but for the push constants
    /// and the thread's number.
    fn payload(&self) -> Vec<PayloadEntry> {
        let layout = &self.payload;
        // The format has no word for the target: `mesa-compile` compiles for Gen9.
        let grf = GEN9.grf_bytes as u32;
        let length = (u32::from(layout.cross_thread_registers) + u32::from(layout.per_thread_registers)) * grf;
        let offset = self.pushed_offset();
        let pushed = PUSH_CONSTANT_BYTES.saturating_sub(offset).min(length);
        vec![
            PayloadEntry { at: grf, content: PayloadContent::Zeros { length } },
            PayloadEntry { at: grf, content: PayloadContent::PushConstants { offset, length: pushed } },
            PayloadEntry { at: layout.subgroup_id_at, content: PayloadContent::ThreadIndex },
        ]
    }
}
