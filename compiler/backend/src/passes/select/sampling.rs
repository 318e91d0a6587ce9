//! Selects sampler messages.
//!
//! A fetch of a sample takes Mesa's two messages: ld_mcs for the texel's control words, and ld2dms_w, which with a
//! layer is SIMD8 only. The code departs from Mesa's in three ways:
//!
//! - It leaves off last parameters that are the constant 0, and sends no layer for a subpass input, so those fetches
//!   stay SIMD16.
//! - It splits the coordinates of ld_mcs over two payloads, as for other sampler messages.
//! - In a wider shader, each SIMD8 ld2dms_w gathers its own payload, where Mesa shares one.

use genlab_ir::semantics::Dimension;
use genlab_ir::{self as ir, BufferId, ImageId, InstKind, Operand, SampleMode, Space};
use genlab_isa::{Message, Opcode, SamplerOp, Simd, Type};

use super::Selector;
use super::messages::Payload;
use crate::mir::{Access, Alu, Class, Inst, Op, Reg, Src};

/// The most GRFs in a sampler message, with its header.
const PAYLOAD_GRFS: usize = 11;
/// A descriptor names this many samplers. The header moves on to the next ones.
const SAMPLERS_PER_TABLE: u8 = 16;
const SAMPLER_STATE_BYTES: u32 = 16;

/// What a sampler message asks for.
struct Request {
    op: SamplerOp,
    surface: u8,
    sampler: u8,
    /// The texel offsets and the gathered component, which only a header can carry.
    control: u32,
}

impl Request {
    /// One that needs no sampler.
    fn unfiltered(op: SamplerOp, surface: u8) -> Self {
        Request { op, surface, sampler: 0, control: 0 }
    }
}

impl Selector<'_> {
    pub(super) fn fetch(&mut self, image: ImageId, inst: &ir::Inst) {
        let (mut parameters, rest) = self.coordinates(image, inst);
        let has_level_zero = self.function.target.features.level_zero_sampling;
        let op = if has_level_zero && rest[0] == Operand::Const(0) {
            SamplerOp::LoadLz
        } else {
            let place = if has_level_zero { 2 } else { 1 };
            parameters.resize(parameters.len().max(place), Src::immediate(0));
            parameters.insert(place, self.raw(rest[0]));
            SamplerOp::Load
        };
        let surface = self.image_surface(image);
        self.sampler_message(Request::unfiltered(op, surface), parameters, inst);
    }

    /// As in Mesa, the fetches of a block from one texel share its control words, and the payload that holds them.
    pub(super) fn fetch_sample(&mut self, image: ImageId, inst: &ir::Inst) {
        let (&sample, coordinates) = inst.operands.split_last().expect("a fetch has operands");
        let (surface, key) = (self.image_surface(image), (self.current, image, coordinates.to_vec()));
        if self.has_lsc() {
            let texel =
                self.located_texels.get(&key).cloned().unwrap_or_else(|| self.locate_by_words(surface, coordinates));
            let parameters = [&[self.saturated_word(sample)], &texel[..]].concat();
            self.located_texels.insert(key, texel);
            let response = self.define_all(&inst.results);
            return self.request_by_words(SamplerOp::LoadMultisampleWide, surface, &parameters, response);
        }
        let texel = self.located_texels.get(&key).cloned().unwrap_or_else(|| self.locate_samples(surface, coordinates));
        let parameters = [&[self.raw(sample)], &texel[..]].concat();
        self.located_texels.insert(key, texel);
        let is_wide = self.function.target.features.wide_sample_maps;
        let op = if is_wide { SamplerOp::LoadMultisampleWide } else { SamplerOp::LoadMultisample };
        self.sampler_message(Request::unfiltered(op, surface), parameters, inst);
    }

    /// Loads the control words that say where a texel's samples are kept, and gives them with its coordinates.
    fn locate_samples(&mut self, surface: u8, coordinates: &[Operand]) -> Vec<Src> {
        let coordinates = self.raw_all(coordinates);
        let response = [(); 4].map(|()| self.function.classes.push(Class::Lane));
        self.request(Request::unfiltered(SamplerOp::LoadMcs, surface), coordinates.clone(), |_| response.into());
        let words = if self.function.target.features.wide_sample_maps { 2 } else { 1 };
        let mut parameters = [&response.map(Src::of)[..words], &coordinates[..]].concat();
        drop_trailing_zeros(&mut parameters);
        // The sample's number comes before these. A narrow message gathers its payload anew in any case.
        if self.split_sends && !self.is_too_long(1 + parameters.len(), false) {
            for parameter in &mut parameters {
                let copy = self.function.classes.push(Class::Lane);
                self.push(Inst::mov(copy, *parameter));
                *parameter = Src::of(copy);
            }
        }
        parameters
    }

    /// Likewise, where each parameter is a word.
    fn locate_by_words(&mut self, surface: u8, coordinates: &[Operand]) -> Vec<Src> {
        let coordinates: Vec<Src> = coordinates.iter().map(|&coordinate| self.saturated_word(coordinate)).collect();
        let response = [(); 2].map(|()| self.function.classes.push(Class::Lane));
        self.request_by_words(SamplerOp::LoadMcs, surface, &coordinates, response.into());
        let halves = response
            .map(Src::of)
            .map(|word| [word, self.compute(Op::Alu(Alu::new(Opcode::Shr, Type::UD)), [word, Src::immediate(16)])]);
        halves.as_flattened().iter().map(|half| half.typed(Type::UW)).chain(coordinates).collect()
    }

    /// What is out of bounds stays so.
    fn saturated_word(&mut self, operand: Operand) -> Src {
        self.at_most(operand, u16::MAX.into()).typed(Type::UW)
    }

    /// No lane value has words side by side, so the message gathers them.
    fn request_by_words(&mut self, op: SamplerOp, surface: u8, parameters: &[Src], response: Vec<Reg>) {
        let simd = Simd::from_lanes(self.function.grid.grf_lanes().into()).expect("a register holds a width");
        let payload = Payload::Narrow { header: None, data: parameters };
        self.send_into(Message::SampleWords { surface, op, simd }, Access::None, response, payload);
    }

    pub(super) fn sample(&mut self, inst: &ir::Inst) {
        let InstKind::Sample { image, sampler, mode, compare, offset } = inst.kind else {
            unreachable!("it is a sample")
        };
        let (mut coordinates, rest) = self.coordinates(image, inst);
        let is_cube = self.shader.interface.images[image].dimension == Dimension::Cube;
        if is_cube && self.function.target.features.short_cube_hazard && coordinates[2].is_immediate() {
            // Only an immediate is left off.
            coordinates[2] = self.compute(Op::Alu(Alu::new(Opcode::Mov, Type::UD)), [coordinates[2]]);
        }
        let (reference, extra) = rest.split_at(compare.into());
        let level_zero = self.function.target.features.level_zero_sampling && extra == [Operand::Const(0)];
        let (reference, extra) = (self.raw_all(reference), self.raw_all(extra));
        let either = |plain, comparing| if compare { comparing } else { plain };
        let (op, parameters) = match mode {
            SampleMode::Implicit => (either(SamplerOp::Sample, SamplerOp::SampleCompare), coordinates),
            SampleMode::Bias => {
                (either(SamplerOp::SampleBias, SamplerOp::SampleBiasCompare), [extra, coordinates].concat())
            }
            SampleMode::Lod if level_zero => (either(SamplerOp::SampleLz, SamplerOp::SampleCompareLz), coordinates),
            SampleMode::Lod => {
                (either(SamplerOp::SampleLod, SamplerOp::SampleLodCompare), [extra, coordinates].concat())
            }
            SampleMode::Gradients => {
                let (by_x, by_y) = extra.split_at(extra.len() / 2);
                let spatial = (0..by_x.len()).flat_map(|axis| [coordinates[axis], by_x[axis], by_y[axis]]);
                let parameters = spatial.chain(coordinates[by_x.len()..].iter().copied()).collect();
                (either(SamplerOp::SampleGradients, SamplerOp::SampleGradientsCompare), parameters)
            }
            SampleMode::Gather(_) => (either(SamplerOp::Gather4, SamplerOp::Gather4Compare), coordinates),
            SampleMode::GatherOffset(_) => {
                let mut parameters = coordinates;
                parameters.resize(parameters.len().max(2), Src::immediate(0));
                parameters.splice(2..2, extra);
                (either(SamplerOp::Gather4Offset, SamplerOp::Gather4OffsetCompare), parameters)
            }
            SampleMode::QueryLod => (SamplerOp::Lod, coordinates),
        };
        let control = header_control(mode, &offset);
        let sampler = self.resources.sampler(self.shader.interface.samplers[sampler].binding);
        let surface = self.image_surface(image);
        let parameters = self.pack_parameters(op, image, [reference, parameters].concat());
        self.sampler_message(Request { op, surface, sampler, control }, parameters, inst);
    }

    pub(super) fn image_size(&mut self, image: ImageId, inst: &ir::Inst) {
        let surface = self.image_surface(image);
        self.sampler_message(Request::unfiltered(SamplerOp::ResInfo, surface), self.raw_all(&inst.operands), inst);
    }

    pub(super) fn sample_count(&mut self, image: ImageId, inst: &ir::Inst) {
        let request = Request::unfiltered(SamplerOp::SampleInfo, self.image_surface(image));
        self.sampler_message(request, Vec::new(), inst);
    }

    pub(super) fn buffer_size(&mut self, buffer: BufferId, inst: &ir::Inst) {
        let surface = self.surface(Space::Buffer(buffer));
        self.sampler_message(Request::unfiltered(SamplerOp::ResInfo, surface), vec![Src::immediate(0)], inst);
    }

    fn sampler_message(&mut self, request: Request, parameters: Vec<Src>, inst: &ir::Inst) {
        self.request(request, parameters, |selector| selector.define_all(&inst.results));
    }

    /// `response` makes the registers that the answer lands in.
    fn request(&mut self, request: Request, mut parameters: Vec<Src>, response: impl FnOnce(&mut Self) -> Vec<Reg>) {
        let Request { op, surface, sampler, control } = request;
        drop_trailing_zeros(&mut parameters);
        let state = u32::from(sampler - sampler % SAMPLERS_PER_TABLE) * SAMPLER_STATE_BYTES;
        let r0 = Src::of(self.function.header);
        let mut response = response(self);
        if op.gathers() {
            response.resize_with(4, || self.function.classes.push(Class::Lane));
        }
        let channels = response.len() as u8;
        // A message cannot be empty, so one without parameters needs a header too.
        let is_fetch = matches!(op, SamplerOp::Load | SamplerOp::LoadLz);
        let needs_header = parameters.is_empty() || (is_fetch && self.function.target.features.fetch_header_hazard);
        let header = (control != 0 || state != 0 || needs_header)
            .then(|| Src::of(self.compute_grfs(Op::SamplerHeader { control, state, channels }, 1, [r0])));

        let gradients = matches!(op, SamplerOp::SampleGradients | SamplerOp::SampleGradientsCompare);
        let grid = self.function.grid;
        let narrow = (gradients && grid.slot_grfs() > 1) || self.is_too_long(parameters.len(), header.is_some());
        let simd = if narrow {
            Simd::from_lanes(grid.grf_lanes().into()).expect("a register holds a width")
        } else {
            self.message_simd()
        };
        let message = Message::Sample { surface, sampler: sampler % SAMPLERS_PER_TABLE, op, simd };
        let payload = if narrow {
            Payload::Narrow { header, data: &parameters }
        } else if header.is_some() {
            Payload::Headed { headers: header.as_slice(), data: &parameters }
        } else {
            // Two short payloads constrain the allocator less than one long one. All but a sample's number is shared.
            let split = if op == SamplerOp::LoadMultisampleWide { 1 } else { parameters.len().div_ceil(2) };
            let (first, second) = parameters.split_at(split);
            Payload::Lanes(first, second)
        };
        self.send_into(message, Access::None, response, payload);
    }

    /// Whether a message cannot hold so many parameters, unless it takes only one register of lanes.
    fn is_too_long(&self, parameters: usize, has_header: bool) -> bool {
        let grfs = usize::from(self.function.grid.piece_grfs());
        grfs > 1 && grfs * parameters + usize::from(has_header) > PAYLOAD_GRFS
    }
}

/// Parameters that are left off read as zero.
fn drop_trailing_zeros(parameters: &mut Vec<Src>) {
    while parameters.len() > 1 && parameters.last() == Some(&Src::immediate(0)) {
        parameters.pop();
    }
}

/// Dword 2 of the header: a nibble for each texel offset, and above them the component to gather.
fn header_control(mode: SampleMode, offset: &[i8]) -> u32 {
    let component =
        if let SampleMode::Gather(component) | SampleMode::GatherOffset(component) = mode { component } else { 0 };
    offset.iter().fold(0, |control, &texels| control << 4 | (texels as u32 & 15)) | u32::from(component) << 16
}
