//! Loads the kernels that `mesa-compile --dump` writes, so that Mesa's code runs here too.
//!
//! A dump is `NAME.json` with the calling convention of Mesa's Vulkan driver, `NAME.bin` with the
//! code, and `NAME.const` if the shader has constant tables. Format 1 is that of Mesa 22.3, and 2 that of Mesa 26.1.

mod descriptors;
mod driver;
mod payload;
mod surfaces;
mod tables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use genlab_isa::{GEN9, Kernel, PayloadContent, Resource, Simd, Stage, Surface, Target};
use genlab_semantics::{Binding, Workload};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use self::driver::Driver;
use self::payload::{Part, Window};
use self::surfaces::Filled;
pub use self::tables::Descriptor;
use self::tables::Entry;

const FORMAT_VERSION: u32 = 2;

/// Why a dump could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DumpError {
    #[error("cannot read {}: {error}", path.display())]
    Read { path: PathBuf, error: io::Error },
    #[error("{} is not a dump from `mesa-compile --dump`: {error}", path.display())]
    Syntax { path: PathBuf, error: serde_json::Error },
    #[error("{} holds a {stage} shader of Mesa 22.3, of which only compute shaders run; see get-mesa", path.display())]
    Stage { path: PathBuf, stage: String },
    #[error("{} has format version {version}, not {FORMAT_VERSION}; use this genlab's mesa-compile", path.display())]
    Version { path: PathBuf, version: u32 },
    #[error("{} is damaged: it is not the code that its .json names by `code_sha256`", path.display())]
    Code { path: PathBuf },
    #[error("{} needs {what}, which the simulator does not model", path.display())]
    Payload { path: PathBuf, what: String },
    #[error("the dump is code for {dump}, not for {device}; give mesa-compile and genlab the same --device")]
    Target { dump: String, device: &'static str },
}

/// A kernel of Mesa's, and what its dump says about the shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dump {
    /// Its input slots count through `inputs`, until [`Dump::link_inputs`]. To run it, take [`Dump::kernel_for`].
    pub kernel: Kernel,
    pub entry: String,
    /// Of the file that was compiled, in hexadecimal.
    pub spirv_sha256: Option<String>,
    /// Whether the width was asked for, and not Mesa's choice.
    pub forced_width: bool,
    /// Mesa keeps several widths of a fragment shader. The hardware takes the widest that it has pixels for.
    pub is_widest: bool,
    pub uses_push_constants: bool,
    /// All that the entry point refers to.
    pub descriptors: Vec<(Binding, Descriptor)>,
    /// The slot of each location in an output record. Built-in outputs lie where genlab's kernels have them.
    pub outputs: BTreeMap<u32, u32>,
    inputs: Vec<Input>,
    target: String,
    driver: Driver,
    filled: Vec<(usize, Filled)>,
}

/// Four dwords that a vertex or fragment shader reads.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Input {
    /// As SPIR-V names it.
    pub built_in: Option<String>,
    /// Or which four scalars of the built-in variable.
    pub location: u32,
}

/// What is read first, so that a dump of another stage or version is refused as that.
#[derive(Deserialize)]
struct Heading {
    format_version: Option<u32>,
    stage: String,
}

#[derive(Deserialize)]
#[serde(tag = "stage", rename_all = "snake_case")]
enum StageState {
    Compute { local_size: [u32; 3], slm_bytes: u32 },
    Vertex { output_slots: u32 },
    Fragment { output_slots: u32 },
}

#[derive(Deserialize)]
struct Contents {
    simd: Simd,
    #[serde(default)]
    widths: Vec<Simd>,
    target: Option<String>,
    entry: String,
    spirv_sha256: Option<String>,
    code_sha256: Option<String>,
    #[serde(default)]
    forced_width: bool,
    #[serde(default)]
    registers: u32,
    scratch_bytes_per_thread: u32,
    binding_table: Vec<Entry>,
    sampler_table: Vec<Entry>,
    const_data_address: Option<u64>,
    #[serde(default)]
    inputs: Vec<Input>,
    #[serde(default)]
    outputs: BTreeMap<u32, u32>,
}

#[derive(Deserialize)]
struct Payload {
    payload: Vec<Part>,
    uses_push_constants: bool,
}

impl From<Window> for Payload {
    fn from(window: Window) -> Self {
        Payload { payload: window.parts(), uses_push_constants: window.has_push_constants() }
    }
}

impl Dump {
    /// Loads the dump whose `.json` file is at `path`.
    pub fn load(path: &Path) -> Result<Dump, DumpError> {
        let read = |path: PathBuf| fs::read(&path).map_err(|error| DumpError::Read { path, error });
        let syntax = |error| DumpError::Syntax { path: path.into(), error };
        let text = read(path.into())?;
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        let Heading { format_version, stage } = serde_json::from_slice(text).map_err(syntax)?;
        let Payload { payload, uses_push_constants } = match format_version.unwrap_or(1) {
            1 if stage != "compute" => return Err(DumpError::Stage { path: path.into(), stage }),
            1 => serde_json::from_slice::<Window>(text).map(Payload::from),
            FORMAT_VERSION => serde_json::from_slice(text),
            version => return Err(DumpError::Version { path: path.into(), version }),
        }
        .map_err(syntax)?;
        let dump: Contents = serde_json::from_slice(text).map_err(syntax)?;
        let (stage, shared_bytes) = match serde_json::from_slice(text).map_err(syntax)? {
            StageState::Compute { local_size, slm_bytes } => (Stage::Compute { workgroup_size: local_size }, slm_bytes),
            StageState::Vertex { output_slots } => (Stage::Vertex { output_slots }, 0),
            // A pixel's first slot is no render target.
            StageState::Fragment { output_slots } => (Stage::Fragment { targets: output_slots.saturating_sub(1) }, 0),
        };
        let code = read(path.with_extension("bin"))?;
        if dump.code_sha256.as_ref().is_some_and(|hash| *hash != hex::encode(Sha256::digest(&code))) {
            return Err(DumpError::Code { path: path.with_extension("bin") });
        }
        let driver: Driver = serde_json::from_slice(text).map_err(syntax)?;
        let lacking = |what| DumpError::Payload { path: path.into(), what };
        let mut surfaces = driver.surfaces(&dump.binding_table).map_err(lacking)?;
        if let Some(address) = dump.const_data_address {
            surfaces.list.push(Surface {
                resource: Resource::Constant(read(path.with_extension("const"))?),
                address: Some(address),
            });
        }
        let payload = payload::entries(payload, &mut surfaces).map_err(lacking)?;
        driver.map_buffers(&mut surfaces);
        let kernel = Kernel {
            shared_bytes,
            scratch_bytes: dump.scratch_bytes_per_thread,
            least_grfs: dump.registers,
            surfaces: surfaces.list,
            samplers: dump.sampler_table.iter().map(Entry::binding).collect(),
            payload,
            ..Kernel::new(code, dump.simd, stage)
        };
        Ok(Dump {
            kernel,
            uses_push_constants,
            descriptors: driver.descriptors.iter().map(|it| (it.workload_binding(), it.kind)).collect(),
            entry: dump.entry,
            spirv_sha256: dump.spirv_sha256,
            forced_width: dump.forced_width,
            is_widest: dump.widths.iter().all(|width| width.lanes() <= dump.simd.lanes()),
            outputs: dump.outputs,
            inputs: dump.inputs,
            target: dump.target.unwrap_or_else(|| GEN9.name.into()),
            driver,
            filled: surfaces.filled,
        })
    }

    /// The kernel, with the descriptors and constants that the driver would write to memory for this workload.
    pub fn kernel_for(&self, workload: &Workload) -> Kernel {
        let mut kernel = self.kernel.clone();
        for &(index, filled) in &self.filled {
            if let Some(surface) = kernel.surfaces.get_mut(index) {
                surface.resource = Resource::Constant(self.driver.bytes(filled, workload));
            }
        }
        kernel
    }

    /// Fails unless the code is in this instruction set.
    pub fn check_target(&self, target: &Target) -> Result<(), DumpError> {
        if self.target.eq_ignore_ascii_case(target.name) {
            return Ok(());
        }
        Err(DumpError::Target { dump: self.target.clone(), device: target.name })
    }

    /// Makes the kernel read each input from its slot in a draw. One that has no slot there reads as zero.
    #[must_use]
    pub fn link_inputs(mut self, slot_of: impl Fn(&Input) -> Option<u32>) -> Self {
        let inputs = std::mem::take(&mut self.inputs);
        for entry in &mut self.kernel.payload {
            if let PayloadContent::Attribute { input } | PayloadContent::Planes { first_input: input } =
                &mut entry.content
            {
                let slot = inputs.get(*input as usize / 4).and_then(&slot_of);
                *input = slot.map_or(u32::MAX, |slot| 4 * slot + *input % 4);
            }
        }
        self
    }
}
