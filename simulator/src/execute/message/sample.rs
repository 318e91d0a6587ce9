//! Sampler messages. The image decides which parameters matter; the rest may be poison.
//!
//! Implicit derivatives are coarse, and zero where a lane involved is disabled. Hardware would read whatever that lane
//! holds. Multisampled images are not compressed: the control words from ld_mcs put sample n in plane n, and ld2dms_w
//! goes by the words that it is sent. ld_mcs reads 1, 4 or 8 bytes a texel through the sampler's cache.

use std::array::from_fn;

use genlab_isa::SamplerOp;
use genlab_semantics::{Dimension, Filter, ImageShape, LevelSource, Numeric, SampleKind, SampleRequest, Sampler};

use super::image::{Column, Parameters, coordinate_count, of_lane};
use super::quads::Quads;
use super::transaction::Transaction;
use crate::Cause;
use crate::execute::enable::{first_lanes, lanes_of};
use crate::execute::memory::Storage;
use crate::execute::sample_map::SampleMap;
use crate::trace::{Service, Transfer};

/// The bits of header dword 3 that point at the samplers' states, and the size of one.
const STATE_POINTER: u32 = !0x1f;
const STATE_BYTES: u32 = 16;
/// How far from 1 a number times its reciprocal may be.
const DIVISION_ERROR: f32 = 1e-5;

/// How a message that uses a sampler finds its level, and what it gives.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Implicit,
    Bias,
    Lod,
    LevelZero,
    Gradients,
    Gather,
    GatherOffset,
    Query,
}

impl Mode {
    /// The mode of an operation, and whether a reference precedes its other parameters.
    fn of(op: SamplerOp) -> Option<(Self, bool)> {
        use SamplerOp::*;
        Some(match op {
            Sample | SampleCompare => (Mode::Implicit, op == SampleCompare),
            SampleBias | SampleBiasCompare => (Mode::Bias, op == SampleBiasCompare),
            SampleLod | SampleLodCompare => (Mode::Lod, op == SampleLodCompare),
            SampleLz | SampleCompareLz => (Mode::LevelZero, op == SampleCompareLz),
            SampleGradients | SampleGradientsCompare => (Mode::Gradients, op == SampleGradientsCompare),
            Gather4 | Gather4Compare => (Mode::Gather, op == Gather4Compare),
            Gather4Offset | Gather4OffsetCompare => (Mode::GatherOffset, op == Gather4OffsetCompare),
            Lod => (Mode::Query, false),
            _ => return None,
        })
    }

    /// Which parameters after the reference are the coordinates.
    fn coordinates(self) -> [usize; 4] {
        match self {
            Mode::Bias | Mode::Lod => [1, 2, 3, 4],
            Mode::Gradients => [0, 3, 6, 9],
            Mode::GatherOffset => [0, 1, 4, 5],
            _ => [0, 1, 2, 3],
        }
    }
}

/// Header dword 2, or zero without a header.
#[derive(Clone, Copy)]
struct Control(u32);

impl Control {
    const BITS: u32 = 0x3_ffff;

    /// A signed nibble for each of u, v and r, highest first.
    fn offset(self) -> [i32; 3] {
        from_fn(|axis| (self.0 << (20 + 4 * axis)).cast_signed() >> 28)
    }

    fn channels(self) -> u32 {
        !self.0 >> 12 & 15
    }

    fn gathered_component(self) -> u8 {
        (self.0 >> 16 & 3) as u8
    }
}

/// The sampler does not divide, so it would read the wrong texels for what this refuses.
fn check_cube(mode: Mode, coordinates: &[Column; 4], lanes: u32) -> Result<(), Cause> {
    if mode == Mode::Gradients {
        return Err(Cause::Illegal("a cube cannot be sampled with gradients".into()));
    }
    let is_undivided = |&lane: &usize| {
        let [x, y, z, _] = of_lane(coordinates, lane).map(|bits| f32::from_bits(bits).abs());
        // Dividing a direction of no length, or of no end, gives no numbers.
        (x + y + z).is_finite() && (x.max(y).max(z) - 1.0).abs() > DIVISION_ERROR
    };
    lanes_of(lanes).find(is_undivided).map_or(Ok(()), |lane| {
        Err(Cause::Illegal(format!("the direction into a cube in lane {lane} is not divided by its largest component")))
    })
}

impl Transaction<'_> {
    pub(super) fn sample(&mut self, surface: u8, sampler: u8, op: SamplerOp, width: usize) -> Result<(), Cause> {
        let lanes = self.lanes & first_lanes(width as u32);
        let parameters = Parameters { count: self.body_length() / width, width, lanes };
        let control = Control(self.optional_field(2, Control::BITS, 0)?);
        let returned = (usize::from(self.envelope.response_length) * self.row / width) as u32;
        if self.envelope.header && self.features().header_picks_channels && control.channels().count_ones() != returned
        {
            return Err(Cause::Header { dword: 2, problem: "does not enable as many channels as the response has" });
        }
        if self.features().sampler_header_flags && self.optional_field(3, !STATE_POINTER, 0)? != 0 {
            return Err(Cause::Header { dword: 3, problem: "has flags set below the pointer to the samplers' states" });
        }
        let mut samples = lanes.count_ones();
        match (self.memory.storage(surface)?, op, Mode::of(op)) {
            (Storage::Image(image), _, Some(form)) => {
                samples = self.filter(image, sampler, form, control, parameters)?
            }
            (Storage::Image(image), SamplerOp::Load, _) => {
                let (level, v) = if self.features().level_zero_sampling { (2, 1) } else { (1, 2) };
                let levels = self.column(parameters, level, "a level")?;
                samples = self.load_texels(image, [0, v, 3], levels, control, parameters)?;
            }
            (Storage::Image(image), SamplerOp::LoadLz, _) => {
                samples = self.load_texels(image, [0, 1, 2], Column::default(), control, parameters)?;
            }
            (Storage::Image(image), SamplerOp::LoadMcs, _) => self.load_sample_maps(image, control, parameters)?,
            (Storage::Image(image), SamplerOp::LoadMultisample | SamplerOp::LoadMultisampleWide, _) => {
                let words = if op == SamplerOp::LoadMultisample { 1 } else { 2 };
                let planes = self.planes_of_samples(image, words, parameters)?;
                samples = self.load_texels(image, [1, 2, 3].map(|index| words + index), planes, control, parameters)?;
            }
            (Storage::Image(image), SamplerOp::SampleInfo, _) => {
                let count = [self.memory.images[image].contents.shape().samples, 0, 0, 0];
                lanes_of(lanes).for_each(|lane| self.respond_texel(count, control.channels(), width, lane));
            }
            (Storage::Image(image), SamplerOp::ResInfo, _) => {
                let levels = self.column(parameters, 0, "a level")?;
                for lane in lanes_of(lanes) {
                    let sizes = self.memory.images[image].contents.query(levels[lane]);
                    self.respond_texel(sizes, control.channels(), width, lane);
                }
            }
            (storage @ Storage::Buffer(_), SamplerOp::Load | SamplerOp::LoadLz, _) => {
                samples = self.load_dwords(storage, control, parameters)?;
            }
            (Storage::Buffer(buffer), SamplerOp::ResInfo, _) => {
                let size = [self.memory.buffers[buffer].contents.size(), 0, 0, 0];
                lanes_of(lanes).for_each(|lane| self.respond_texel(size, control.channels(), width, lane));
            }
            (Storage::Image(_), ..) => return Err(Cause::Unsupported(format!("the sampler operation {op:?}"))),
            _ => return Err(Cause::Surface(surface)),
        }
        self.thread.trace.record(Service::Sampler, Transfer::Read, samples, lanes.count_ones() * returned);
        Ok(())
    }

    /// `ld` on a buffer gives four dwords from a byte offset. Returns its cost in bilinear samples.
    fn load_dwords(&mut self, storage: Storage, control: Control, parameters: Parameters) -> Result<u32, Cause> {
        let addresses = self.column(parameters, 0, "a coordinate")?;
        let mut quads = Quads::of_buffer(&self.memory.rate);
        for lane in lanes_of(parameters.lanes) {
            quads.start_lane(lane);
            quads.read(addresses[lane] as usize, [addresses[lane] / 16, 0]);
            let mut dwords = [0; 4];
            self.space(storage).load_vector(addresses[lane], 15, &mut dwords)?;
            self.respond_texel(dwords, control.channels(), parameters.width, lane);
        }
        Ok(quads.samples())
    }

    /// The integer coordinates in the parameters at `indices`, moved by the header's offset.
    fn texel_coordinates(
        &self,
        shape: &ImageShape,
        indices: [usize; 3],
        control: Control,
        sent: Parameters,
    ) -> Result<[Column; 4], Cause> {
        let mut columns = self.columns(sent, &indices[..coordinate_count(shape, false)], "a coordinate")?;
        for (column, offset) in columns.iter_mut().zip(control.offset()).take(shape.dimension.axes()) {
            *column = column.map(|coordinate| coordinate.wrapping_add_signed(offset));
        }
        Ok(columns)
    }

    /// `indices` are the parameters that hold the coordinates. Returns the cost in bilinear samples.
    fn load_texels(
        &mut self,
        image: usize,
        indices: [usize; 3],
        planes: Column,
        control: Control,
        sent: Parameters,
    ) -> Result<u32, Cause> {
        let shape = *self.memory.images[image].contents.shape();
        let coordinates = self.texel_coordinates(&shape, indices, control, sent)?;
        let mut quads = Quads::of_image(&shape, false, &self.memory.rate);
        for lane in lanes_of(sent.lanes) {
            let offset = self.find_texel(image, of_lane(&coordinates, lane), planes[lane]);
            quads.start_lane(lane);
            if let Some(offset) = offset {
                quads.read(offset, [coordinates[0][lane], coordinates[1][lane]]);
            }
            let bytes = self.memory.images[image].contents.bytes();
            let texel = offset.map_or([0; 4], |offset| shape.format.unpack(&bytes[offset..]));
            self.respond_texel(texel, control.channels(), sent.width, lane);
        }
        Ok(quads.samples())
    }

    /// A texel that does not exist, or has one sample, has a map of zeros.
    fn load_sample_maps(&mut self, image: usize, control: Control, sent: Parameters) -> Result<(), Cause> {
        let shape = *self.memory.images[image].contents.shape();
        let coordinates = self.texel_coordinates(&shape, [0, 1, 2], control, sent)?;
        let map = SampleMap::uncompressed(shape.samples).words();
        for lane in lanes_of(sent.lanes) {
            let contents = &self.memory.images[image].contents;
            let texel = contents.offset(of_lane(&coordinates, lane), 0).filter(|_| shape.samples > 1);
            if let Some(texel) = texel {
                let offset = contents.bytes().len() + SampleMap::offset(&shape, texel);
                self.thread.trace.touch(self.memory.texel_line(image, offset));
            }
            let [low, high] = if texel.is_some() { map } else { [0; 2] };
            self.respond_texel([low, high, 0, 0], control.channels(), sent.width, lane);
        }
        Ok(())
    }

    /// Looks up each lane's sample in the map that was sent with it.
    fn planes_of_samples(&self, image: usize, words: usize, sent: Parameters) -> Result<Column, Cause> {
        let count = self.memory.images[image].contents.shape().samples;
        if count as usize > 8 * words {
            return Err(Cause::Unsupported(format!("{count} samples with one control word")));
        }
        let samples = self.column(sent, 0, "a sample's number")?;
        let [low, high, ..] = self.columns(sent, &[1, 2][..words], "a multisample control word")?;
        Ok(from_fn(|lane| SampleMap::from_words(low[lane], high[lane]).plane(samples[lane], count)))
    }

    /// Samplers beyond the sixteenth are reached by moving the header's pointer.
    fn sampler(&self, index: u8) -> Result<Sampler, Cause> {
        let first = self.thread.header[3] & STATE_POINTER;
        let moved = self.optional_field(3, STATE_POINTER, first)?.checked_sub(first);
        let moved = moved.ok_or(Cause::Header { dword: 3, problem: "does not point at the samplers' states" })?;
        self.memory.sampler((moved / STATE_BYTES) as usize + usize::from(index))
    }

    /// The coordinates and the level of a message whose layer is packed. It has `needed` coordinates.
    fn unpack(
        &self,
        sent: Parameters,
        (mode, compares): (Mode, bool),
        needed: usize,
    ) -> Result<Option<[[Column; 4]; 2]>, Cause> {
        let first = usize::from(compares);
        // Where the plain coordinates and the packed parameter are, and the bits that the layer has at its low end.
        let (plain, at, layer_bits): (&[usize], _, _) = match (mode, compares, needed) {
            _ if !self.features().packed_sampler_parameters => return Ok(None),
            (Mode::Bias | Mode::Lod, _, 4) => (&[first + 1, first + 2, first + 3], first, SamplerOp::CUBE_BITS),
            (Mode::Gradients, true, 3) => (&[1, 4], 7, SamplerOp::LAYER_BITS),
            _ => return Ok(None),
        };
        let (mut coordinates, packed) =
            (self.columns(sent, plain, "a coordinate")?, self.column(sent, at, "a packed parameter")?);
        coordinates[plain.len()] = packed.map(|bits| ((bits & first_lanes(layer_bits)) as f32).to_bits());
        let mut level = [Column::default(); 4];
        level[0] = packed.map(|bits| bits & !first_lanes(layer_bits));
        Ok(Some([coordinates, level]))
    }

    /// Serves a message that uses a sampler, and gives the number of bilinear samples that it took.
    fn filter(
        &mut self,
        image: usize,
        sampler: u8,
        (mode, compares): (Mode, bool),
        control: Control,
        sent: Parameters,
    ) -> Result<u32, Cause> {
        if mode == Mode::Gradients && sent.width != self.row {
            return Err(Cause::Illegal(format!("a sample with gradients must be SIMD{}", self.row)));
        }
        let (sampler, shape) = (self.sampler(sampler)?, *self.memory.images[image].contents.shape());
        let axes = shape.dimension.axes() + usize::from(shape.dimension == Dimension::Cube);
        if mode == Mode::Gradients && axes == 3 && self.features().planar_gradients {
            return Err(Cause::Illegal("the sampler takes gradients along two axes only".into()));
        }
        let needed = if mode == Mode::Query { axes } else { coordinate_count(&shape, true) };
        let first = usize::from(compares);
        let indices = mode.coordinates().map(|index| first + index);
        let packed = self.unpack(sent, (mode, compares), needed)?;
        let coordinates = match packed {
            Some([coordinates, _]) => coordinates,
            None => self.columns(sent, &indices[..needed], "a coordinate")?,
        };
        if shape.dimension == Dimension::Cube && self.features().divided_cube_directions {
            check_cube(mode, &coordinates, sent.lanes)?;
        }
        let references = compares.then(|| self.column(sent, 0, "a reference")).transpose()?;
        let gradient = |step| self.columns(sent, &indices.map(|index| index + step)[..axes], "a gradient");
        // What the mode has besides: a level or a bias, two offsets, or two gradients.
        let (own, dy) = match (mode, packed) {
            (Mode::Gradients, _) => (gradient(1)?, gradient(2)?),
            (_, Some([_, level])) => (level, Default::default()),
            (Mode::Bias | Mode::Lod, _) => (self.columns(sent, &[first], "a level")?, Default::default()),
            (Mode::GatherOffset, _) => (self.columns(sent, &[first + 2, first + 3], "an offset")?, Default::default()),
            _ => Default::default(),
        };
        let kind = match mode {
            Mode::Gather | Mode::GatherOffset => SampleKind::Gather(control.gathered_component()),
            Mode::Query => SampleKind::QueryLod,
            _ => SampleKind::Filter,
        };
        let blends =
            kind == SampleKind::Filter && sampler.filter == Filter::Linear && shape.format.numeric() == Numeric::Float;
        let mut quads = Quads::of_image(&shape, blends, &self.memory.rate);
        for lane in lanes_of(sent.lanes) {
            let ([x, y, z, _], corner) = (of_lane(&own, lane), lane & !3);
            let level = match mode {
                Mode::Implicit | Mode::Bias | Mode::Query => {
                    let quad = from_fn(|pixel| of_lane(&coordinates, corner + pixel));
                    LevelSource::implicit(quad, sent.lanes >> corner, x)
                }
                Mode::Gradients => {
                    LevelSource::Gradients { dx: [x, y, z], dy: from_fn(|axis| dy[axis][lane]), bias: 0 }
                }
                Mode::Lod => LevelSource::Explicit(x),
                Mode::LevelZero | Mode::Gather | Mode::GatherOffset => LevelSource::Explicit(0),
            };
            let added = if mode == Mode::GatherOffset { SampleRequest::gather_offset(x, y) } else { [0; 3] };
            let request = SampleRequest {
                coordinates: of_lane(&coordinates, lane),
                level,
                reference: references.map(|references| references[lane]),
                offset: from_fn(|axis| control.offset()[axis] + added[axis]),
                kind,
            };
            quads.start_lane(lane);
            let texel = self.memory.images[image].contents.sample_observed(&sampler, &request, &mut |offset, at| {
                quads.read(offset, at);
                self.thread.trace.touch(self.memory.texel_line(image, offset));
            });
            self.respond_texel(texel, control.channels(), sent.width, lane);
        }
        Ok(quads.samples())
    }
}
