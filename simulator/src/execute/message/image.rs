//! Typed and sampler messages. The image decides which parameters matter; the rest may be poison.

use genlab_isa::SamplerOp;
use genlab_semantics::{Buffer, Dimension, ImageShape, SampleRequest};

use super::space::apply_atomic;
use super::{Exchange, Request};
use crate::Cause;
use crate::execute::enable::{first_lanes, lanes_of};
use crate::execute::memory::Target;
use crate::execute::registers::ROW;
use crate::trace::{Service, Transfer};

/// Which of a message's parameters are the coordinates and the level.
#[derive(Clone, Copy)]
struct Parameters {
    coordinates: &'static [usize],
    level: Option<usize>,
    /// How many parameters were sent, and the lanes in each. Those left off are zero.
    count: usize,
    width: usize,
}

/// The number of coordinates, with the layer. A cube's third is its face, or the last of a direction.
fn coordinate_count(shape: &ImageShape, filtered: bool) -> usize {
    match shape.dimension {
        Dimension::Cube => 3 + usize::from(filtered && shape.arrayed),
        dimension => dimension.axes() + usize::from(shape.arrayed),
    }
}

impl Exchange<'_> {
    /// One lane's coordinates, of which `needed` count, and its level.
    fn position(&self, parameters: &Parameters, needed: usize, lane: usize) -> Result<([u32; 4], u32), Cause> {
        let parameter = |index: usize| {
            if index < parameters.count {
                self.defined(index * parameters.width + lane, lane, "a coordinate")
            } else {
                Ok(0)
            }
        };
        let mut coordinates = [0; 4];
        for (coordinate, &index) in coordinates.iter_mut().zip(parameters.coordinates).take(needed) {
            *coordinate = parameter(index)?;
        }
        Ok((coordinates, parameters.level.map_or(Ok(0), parameter)?))
    }

    /// Finds a texel's bytes, and notes their line.
    fn find_texel(&mut self, image: usize, coordinates: [u32; 4], level: u32) -> Option<usize> {
        let image = &self.memory.images[image];
        let offset = image.contents.offset(coordinates, level)?;
        self.thread.trace.touch(((image.base + offset as u64) >> self.memory.line_shift) as u32);
        Some(offset)
    }

    /// Gives a lane the enabled `channels` of a texel, packed.
    fn respond_texel(&mut self, texel: [u32; 4], channels: u32, width: usize, lane: usize) {
        for (number, channel) in lanes_of(channels).enumerate() {
            self.respond(number * width + lane, texel[channel], 0);
        }
    }

    pub(super) fn typed(&mut self, surface: u8, high: bool, request: Request, channels: u8) -> Result<(), Cause> {
        let Target::Image(image) = self.memory.target(surface)? else { return Err(Cause::Surface(surface)) };
        let (shape, channels) = (*self.memory.images[image].contents.shape(), u32::from(channels));
        let format = self.memory.typed_format(surface, shape.format);
        // The channel offset of a SIMD8 send has picked its half of the execution mask already.
        let half = if high { ROW } else { 0 };
        let enabled = if self.exec_size > ROW { self.lanes >> half } else { self.lanes };
        let lanes = enabled & self.optional_field(7, 0xffff, !0)? >> half & first_lanes(ROW as u32);
        let data_rows = match request {
            Request::Read => 0,
            Request::Write => channels.count_ones() as usize,
            Request::Atomic(op) => op.operands().into(),
        };
        let count = self.body_length() / ROW - data_rows;
        let parameters = Parameters { coordinates: &[0, 1, 2], level: None, count, width: ROW };
        for lane in lanes_of(lanes) {
            let (coordinates, _) = self.position(&parameters, coordinate_count(&shape, false), lane)?;
            let (offset, data) = (self.find_texel(image, coordinates, 0), count * ROW + lane);
            let mut texel =
                offset.map_or([0; 4], |offset| format.unpack(&self.memory.images[image].contents.bytes()[offset..]));
            match request {
                Request::Read => {
                    self.respond_texel(texel, channels, ROW, lane);
                    continue;
                }
                Request::Write => {
                    for (number, channel) in lanes_of(channels & first_lanes(format.channels() as u32)).enumerate() {
                        texel[channel] = self.defined(data + number * ROW, lane, "a stored texel")?;
                    }
                }
                Request::Atomic(op) => {
                    let (new, returned) = apply_atomic(op, texel[0], self.atomic_operands(op, data, ROW, lane)?);
                    texel[0] = new;
                    self.respond(lane, returned, 0);
                }
            }
            if let Some(offset) = offset {
                format.pack(texel, &mut self.memory.images[image].contents.bytes_mut()[offset..]);
            }
        }
        let dwords = lanes.count_ones() * channels.count_ones();
        self.thread.trace.record(Service::Global, request.transfer(), lanes.count_ones(), dwords);
        Ok(())
    }

    pub(super) fn sample(&mut self, surface: u8, sampler: u8, op: SamplerOp, width: usize) -> Result<(), Cause> {
        let (coordinates, level): (&[usize], _) = match op {
            SamplerOp::Load => (&[0, 1, 3], Some(2)),
            SamplerOp::LoadLz => (&[0, 1, 2], None),
            SamplerOp::SampleLod => (&[1, 2, 3, 4], Some(0)),
            SamplerOp::SampleLz => (&[0, 1, 2, 3], None),
            SamplerOp::ResInfo => (&[], Some(0)),
            _ => return Err(Cause::Unsupported(format!("the sampler operation {op:?}"))),
        };
        let parameters = Parameters { coordinates, level, count: self.body_length() / width, width };
        let filtered = matches!(op, SamplerOp::SampleLod | SamplerOp::SampleLz);
        let control = self.optional_field(2, 0xffff, 0)?;
        let (offsets, channels) = (control & 0xfff, !control >> 12 & 15);
        if filtered && offsets != 0 {
            return Err(Cause::Unsupported("texel offsets on a filtered sample".into()));
        }
        let target = self.memory.target(surface)?;
        let lanes = self.lanes & first_lanes(width as u32);
        for lane in lanes_of(lanes) {
            let texel = match (target, op) {
                (Target::Buffer(buffer), SamplerOp::ResInfo) => [self.memory.buffers[buffer].contents.size(), 0, 0, 0],
                (Target::Buffer(_), _) if !filtered => self.load_dwords(target, &parameters, lane)?,
                (Target::Image(image), SamplerOp::ResInfo) => {
                    self.memory.images[image].contents.query(self.position(&parameters, 0, lane)?.1)
                }
                (Target::Image(image), _) if filtered => self.filter(image, sampler, &parameters, lane)?,
                (Target::Image(image), _) => self.load_texel(image, offsets, &parameters, lane)?,
                _ => return Err(Cause::Surface(surface)),
            };
            self.respond_texel(texel, channels, width, lane);
        }
        let returned = (usize::from(self.envelope.response_length) * ROW / width) as u32;
        self.thread.trace.record(Service::Sampler, Transfer::Read, lanes.count_ones(), lanes.count_ones() * returned);
        Ok(())
    }

    /// `ld` on a buffer gives four dwords from a byte offset.
    fn load_dwords(&mut self, target: Target, parameters: &Parameters, lane: usize) -> Result<[u32; 4], Cause> {
        let ([address, ..], _) = self.position(parameters, 1, lane)?;
        let mut dwords = [0; 4];
        for (component, dword) in dwords.iter_mut().enumerate() {
            *dword = self.space(target).load(Buffer::component_address(address, component), 4)?.0;
        }
        Ok(dwords)
    }

    /// `offsets` has a signed nibble for each of u, v and r, highest first.
    fn load_texel(
        &mut self,
        image: usize,
        offsets: u32,
        parameters: &Parameters,
        lane: usize,
    ) -> Result<[u32; 4], Cause> {
        let shape = self.memory.images[image].contents.shape();
        let (mut coordinates, level) = self.position(parameters, coordinate_count(shape, false), lane)?;
        for (axis, coordinate) in coordinates.iter_mut().enumerate().take(shape.dimension.axes()) {
            *coordinate = coordinate.wrapping_add_signed((offsets << (20 + 4 * axis)) as i32 >> 28);
        }
        self.find_texel(image, coordinates, level);
        Ok(self.memory.images[image].contents.fetch(coordinates, level))
    }

    fn filter(&mut self, image: usize, sampler: u8, parameters: &Parameters, lane: usize) -> Result<[u32; 4], Cause> {
        // Samplers beyond the sixteenth are reached by moving the header's pointer to their 16-byte states.
        let skipped = self.optional_field(3, !0x1f, 0)? as usize / 16;
        let sampler = self.memory.sampler(skipped + usize::from(sampler))?;
        let image = &self.memory.images[image];
        let (coordinates, lod) = self.position(parameters, coordinate_count(image.contents.shape(), true), lane)?;
        let mut touch =
            |offset| self.thread.trace.touch(((image.base + offset as u64) >> self.memory.line_shift) as u32);
        Ok(image.contents.sample_observed(&sampler, &SampleRequest::at_lod(coordinates, lod), &mut touch))
    }
}
