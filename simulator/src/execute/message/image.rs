//! Typed messages, and the parameters that they and sampler messages have.

use genlab_semantics::{Dimension, ImageShape, Numeric};

use super::passes::{atomic_steps, passes};
use super::space::apply_atomic;
use super::transaction::{Request, Transaction};
use crate::Cause;
use crate::execute::enable::{first_lanes, lanes_of};
use crate::execute::memory::Storage;
use crate::execute::registers::LEGACY_ROW;
use crate::trace::Service;

/// One parameter, by lane.
pub(super) type Column = [u32; 32];

/// How many parameters were sent, and the lanes in each. Those left off are zero.
#[derive(Clone, Copy)]
pub(super) struct Parameters {
    pub count: usize,
    pub width: usize,
    /// The lanes in which they must be defined.
    pub lanes: u32,
}

pub(super) fn of_lane(columns: &[Column; 4], lane: usize) -> [u32; 4] {
    std::array::from_fn(|index| columns[index][lane])
}

/// The number of coordinates, with the layer. A cube's third is its face, or the last of a direction.
pub(super) fn coordinate_count(shape: &ImageShape, filtered: bool) -> usize {
    match shape.dimension {
        Dimension::Cube => 3 + usize::from(filtered && shape.arrayed),
        dimension => dimension.axes() + usize::from(shape.arrayed),
    }
}

impl Transaction<'_> {
    pub(super) fn column(&self, sent: Parameters, index: usize, what: &'static str) -> Result<Column, Cause> {
        let mut column = Column::default();
        if index < sent.count {
            for lane in lanes_of(sent.lanes) {
                column[lane] = self.defined(index * sent.width + lane, lane, what)?;
            }
        }
        Ok(column)
    }

    /// Up to four parameters, and then zeros.
    pub(super) fn columns(
        &self,
        sent: Parameters,
        indices: &[usize],
        what: &'static str,
    ) -> Result<[Column; 4], Cause> {
        let mut columns = [Column::default(); 4];
        for (column, &index) in columns.iter_mut().zip(indices) {
            *column = self.column(sent, index, what)?;
        }
        Ok(columns)
    }

    /// Finds a texel's bytes, and notes their line.
    pub(super) fn find_texel(&mut self, image: usize, coordinates: [u32; 4], plane: u32) -> Option<usize> {
        let offset = self.memory.images[image].contents.offset(coordinates, plane)?;
        self.thread.trace.touch(self.memory.texel_line(image, offset));
        Some(offset)
    }

    /// Gives a lane the enabled `channels` of a texel, packed.
    pub(super) fn respond_texel(&mut self, texel: [u32; 4], channels: u32, width: usize, lane: usize) {
        for (number, channel) in lanes_of(channels).enumerate() {
            self.respond(number * width + lane, texel[channel], 0);
        }
    }

    /// A typed message to the data port.
    pub(super) fn typed(&mut self, surface: u8, high: bool, request: Request, channels: u8) -> Result<(), Cause> {
        // The channel offset of a SIMD8 send has picked its half of the execution mask already.
        let half = if high { LEGACY_ROW } else { 0 };
        let enabled = if self.exec_size > LEGACY_ROW { self.lanes >> half } else { self.lanes };
        let lanes = enabled & self.header_lanes()? >> half & first_lanes(LEGACY_ROW as u32);
        self.access_texels(surface, lanes, LEGACY_ROW, request, channels.into())
    }

    /// Each coordinate and each channel takes `width` dwords.
    pub(super) fn access_texels(
        &mut self,
        surface: u8,
        lanes: u32,
        width: usize,
        request: Request,
        channels: u32,
    ) -> Result<(), Cause> {
        let Storage::Image(image) = self.memory.storage(surface)? else { return Err(Cause::Surface(surface)) };
        let shape = *self.memory.images[image].contents.shape();
        let format = self.memory.typed_format(surface, shape.format);
        let is_narrow = format.numeric() != Numeric::Unsigned && format.layout().1[0] < 32;
        let is_raw = self.features().reads_raw(format.is_normalised(), format.is_packed(), is_narrow);
        let format = if is_raw && request == Request::Read { format.raw() } else { format };
        let data_rows = match request {
            Request::Read => 0,
            Request::Write => channels.count_ones() as usize,
            Request::Atomic(op) => op.operands().into(),
        };
        let count = self.body_length() / width - data_rows;
        let indices = &[0, 1, 2][..coordinate_count(&shape, false)];
        let coordinates = self.columns(Parameters { count, width, lanes }, indices, "a coordinate")?;
        let mut starts = passes(lanes, channels.count_ones(), &self.memory.rate).map(u32::trailing_zeros).peekable();
        for lane in lanes_of(lanes) {
            if starts.next_if_eq(&(lane as u32)).is_some() {
                self.thread.trace.end_pass();
            }
            let (offset, data) = (self.find_texel(image, of_lane(&coordinates, lane), 0), count * width + lane);
            let mut texel =
                offset.map_or([0; 4], |offset| format.unpack(&self.memory.images[image].contents.bytes()[offset..]));
            match request {
                Request::Read => {
                    self.respond_texel(texel, channels, width, lane);
                    continue;
                }
                Request::Write => {
                    for (number, channel) in lanes_of(channels & first_lanes(format.channels() as u32)).enumerate() {
                        texel[channel] = self.defined(data + number * width, lane, "a stored texel")?;
                    }
                }
                Request::Atomic(op) => {
                    let (new, returned) = apply_atomic(op, texel[0], self.atomic_operands(op, data, width, lane)?);
                    texel[0] = new;
                    self.respond(lane, returned, 0);
                }
            }
            if let Some(offset) = offset {
                format.pack(texel, &mut self.memory.images[image].contents.bytes_mut()[offset..]);
            }
        }
        let dwords = lanes.count_ones() * channels.count_ones();
        self.thread.trace.end_pass();
        let work = if let Request::Atomic(op) = request {
            let offset = |lane| self.memory.images[image].contents.offset(of_lane(&coordinates, lane), 0);
            atomic_steps(lanes_of(lanes).map(|lane| offset(lane).map_or(!0, |at| at as u32)), op, &self.memory.rate)
        } else {
            lanes.count_ones()
        };
        self.thread.trace.record(Service::Global, request.transfer(), work, dwords);
        Ok(())
    }
}
