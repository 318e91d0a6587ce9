//! Packs the sampler parameters that some targets want as integers in part of another.

use genlab_ir::ImageId;
use genlab_ir::semantics::Dimension;
use genlab_isa::{Condition, Opcode, SamplerOp, Type};

use super::Selector;
use crate::mir::{Alu, Op, Src};

impl Selector<'_> {
    /// The parameters of a sample as the target takes them, from those that [`SamplerOp`] lists.
    pub(super) fn pack_parameters(&mut self, op: SamplerOp, image: ImageId, mut parameters: Vec<Src>) -> Vec<Src> {
        use SamplerOp::*;
        let image = &self.shader.interface.images[image];
        let (is_cube, arrayed) = (image.dimension == Dimension::Cube, image.arrayed);
        match op {
            _ if !self.function.target.features.packed_sampler_parameters => {}
            // `Rounding` has cleared the low bits of the level.
            SampleBias | SampleLod | SampleBiasCompare | SampleLodCompare if is_cube && arrayed => {
                let cube = self.layer(parameters.remove(parameters.len() - 1), SamplerOp::CUBE_BITS);
                let level = usize::from(matches!(op, SampleBiasCompare | SampleLodCompare));
                parameters[level] = self.compute(Op::Alu(Alu::new(Opcode::Or, Type::UD)), [cube, parameters[level]]);
            }
            SampleGradientsCompare if parameters.len() == 8 => {
                parameters[7] = self.layer(parameters[7], SamplerOp::LAYER_BITS);
            }
            _ => {}
        }
        parameters
    }

    /// The nearest layer that so many bits can name.
    fn layer(&mut self, coordinate: Src, bits: u32) -> Src {
        let nearest = self.compute(Op::Alu(Alu::new(Opcode::Rnde, Type::F)), [coordinate.typed(Type::F)]);
        let whole = self.compute(Op::Alu(Alu::new(Opcode::Mov, Type::UD)), [nearest.typed(Type::F)]);
        self.compute(
            Op::Alu(Alu::new(Opcode::Sel, Type::UD).when(Condition::Lt)),
            [whole, Src::immediate((1 << bits) - 1)],
        )
    }
}
