//! The binding table, the sampler table and the layout of private memory.

use cranelift_entity::SecondaryMap;
use genlab_ir::{Inst, InstKind, Operand, Shader, Stage as IrStage, Variable};
use genlab_isa::{Binding, Denormals, Device, Kernel, Resource, Simd, Stage, Surface};

use crate::Error;

/// Higher indices name shared and stateless memory.
const MAX_SURFACES: usize = 240;
const MAX_SAMPLERS: usize = 128;
const MAX_SCRATCH_BYTES: u64 = 2 << 20;
/// The samples that one control word can map.
const NARROW_MAP_SAMPLES: u32 = 8;

pub(super) struct Resources {
    kernel: Kernel,
    /// Where each private variable starts, in dwords of one lane.
    variables: SecondaryMap<Variable, u32>,
    threads: u32,
    /// The buffers that device addresses can lead to. They take no place in the binding table.
    mapped: Vec<Surface>,
}

impl Resources {
    /// Fails if the device cannot run the shader at this width.
    pub(super) fn new(shader: &Shader, device: &Device, simd: Simd) -> Result<Self, Error> {
        let target = device.target;
        let stage = match shader.interface.stage {
            IrStage::Compute { workgroup_size } => Stage::Compute { workgroup_size },
            IrStage::Fragment { targets, .. } => Stage::Fragment { targets },
            _ if simd != target.vertex_width => {
                return Err(Error::Unsupported(format!("a {} shader at SIMD{simd}", shader.interface.stage.name())));
            }
            IrStage::Vertex { output_slots, .. } => Stage::Vertex { output_slots },
            IrStage::Geometry { invocations, output_slots, .. } => Stage::Geometry { invocations, output_slots },
        };
        let workgroup_size = shader.interface.workgroup_size();
        let invocations = workgroup_size.iter().fold(1, |product: u32, &size| product.saturating_mul(size));
        let (threads, most) = (invocations.div_ceil(simd.lanes().into()), device.max_threads_per_workgroup);
        if threads > most {
            let advice = if Some(&simd) == target.widths.last() { "" } else { ": it needs a wider SIMD width" };
            return Err(Error::Unsupported(format!(
                "a workgroup of {invocations} invocations takes {threads} threads at SIMD{simd}, \
                 but a subslice has {most}{advice}"
            )));
        }
        if !target.widths.contains(&simd) {
            let widths: Vec<String> = target.widths.iter().map(Simd::to_string).collect();
            return Err(Error::Unsupported(format!("SIMD{simd}, where {} has {}", target.name, widths.join(", "))));
        }
        let instructions = shader.body.instructions();
        if !target.features.doubles && instructions.iter().any(|inst| matches!(inst.kind, InstKind::Double(_))) {
            return Err(Error::Unsupported(format!("doubles, which {} lacks", target.name)));
        }
        let is_late_sample = |inst: &&Inst| {
            matches!(inst.kind, InstKind::Fetch(image) if shader.interface.images[image].multisampled)
                && matches!(inst.operands.last(), Some(Operand::Const(NARROW_MAP_SAMPLES..)))
        };
        if !target.features.wide_sample_maps && instructions.iter().any(is_late_sample) {
            return Err(Error::Unsupported(format!(
                "more than the {NARROW_MAP_SAMPLES} samples that {} has",
                target.name
            )));
        }
        let grid = target.grid(simd);
        let (shared_bytes, most) = (shader.interface.shared_bytes, device.shared_memory_bytes);
        if shared_bytes > most {
            return Err(Error::Limit(format!("{shared_bytes} bytes of shared memory, but the device has {most}")));
        }

        let mut variables = SecondaryMap::new();
        let mut dwords = 0;
        for (variable, info) in &shader.variables {
            variables[variable] = dwords as u32;
            dwords += u64::from(info.dwords);
        }
        let private_bytes = (dwords * 4 * u64::from(simd.lanes())).next_multiple_of(grid.grf_bytes().into());
        // Through the load/store cache, spills reach all of scratch.
        let most =
            if target.features.lsc { u64::from(target.spill_reach * grid.grf_bytes()) } else { MAX_SCRATCH_BYTES };
        if private_bytes > most {
            return Err(Error::Limit(format!(
                "private arrays take {private_bytes} bytes per thread, but scratch holds {most}"
            )));
        }
        let kernel = Kernel::new(Vec::new(), simd, stage);
        let [half, single, double] = [16, 32, 64].map(|bits| shader.interface.kept_denormals.contains(&bits));
        let denormals = Denormals { half, single, double };
        let has_addresses = instructions.iter().any(|inst| matches!(inst.kind, InstKind::Device { .. }));
        let mapped = shader.interface.windows().filter(|_| has_addresses).map(|(window, buffer)| Surface {
            resource: Resource::Buffer(descriptor(shader.interface.buffers[buffer].binding)),
            address: Some(u64::from(window) << 32),
        });
        let kernel = Kernel {
            denormals,
            shared_bytes,
            private_bytes: private_bytes as u32,
            tolerates_strays: has_addresses,
            ..kernel
        };
        Ok(Resources { kernel, variables, threads, mapped: mapped.collect() })
    }

    pub(super) fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// The threads of a workgroup.
    pub(super) fn threads(&self) -> u32 {
        self.threads
    }

    pub(super) fn variable_start(&self, variable: Variable) -> u32 {
        self.variables[variable]
    }

    pub(super) fn surface(&mut self, resource: Resource) -> u8 {
        index_in(&mut self.kernel.surfaces, Surface::from(resource))
    }

    pub(super) fn sampler(&mut self, binding: genlab_ir::semantics::Binding) -> u8 {
        index_in(&mut self.kernel.samplers, descriptor(binding))
    }

    pub(super) fn into_kernel(mut self) -> Result<Kernel, Error> {
        let (surfaces, samplers) = (self.kernel.surfaces.len(), self.kernel.samplers.len());
        if surfaces > MAX_SURFACES || samplers > MAX_SAMPLERS {
            return Err(Error::Limit(format!(
                "{surfaces} buffers and images and {samplers} samplers, where {MAX_SURFACES} and {MAX_SAMPLERS} fit"
            )));
        }
        self.kernel.surfaces.extend(self.mapped);
        Ok(self.kernel)
    }
}

pub(super) fn descriptor(binding: genlab_ir::semantics::Binding) -> Binding {
    Binding { set: binding.set, binding: binding.binding, element: binding.element }
}

/// Adds the entry if it is new. An index that does not fit is refused with the whole table.
pub(crate) fn index_in<T: PartialEq>(table: &mut Vec<T>, entry: T) -> u8 {
    table.iter().position(|known| *known == entry).unwrap_or_else(|| {
        table.push(entry);
        table.len() - 1
    }) as u8
}
