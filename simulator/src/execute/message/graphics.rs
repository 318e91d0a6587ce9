//! The messages of the graphics stages: URB reads and writes, and render target writes.
//!
//! A URB handle is an opaque number, not hardware's offset. Slots beyond a record are dropped, and missing inputs are
//! zero. A render target write stores the covered lanes that are enabled and pass the predicate or, with a header, are
//! in its pixel mask. The others may hold poison. The last message ends the thread even if no lane is stored.

use genlab_isa::{Envelope, Lsc, LscOp, LscPort, LscShape, Message, RenderTargetLayout, SendFields, Target};
use genlab_semantics::{Buffer, DrawStage};

use super::transaction::{END_FIELDS, Transaction};
use crate::Cause;
use crate::execute::draw::{Drawing, HALF, split_address};
use crate::execute::enable::{first_lanes, lanes_of};
use crate::execute::registers::LEGACY_ROW;
use crate::trace::{Service, Transfer};

/// The bits of header dword 2 that hold a render target's index.
const TARGET_INDEX: u32 = 7;

/// Whether a thread of a graphics stage may send a message, with or without ending.
pub(super) fn check_stage(stage: DrawStage, message: Message, ends_thread: bool) -> Result<(), Cause> {
    let problem = match (message, stage, ends_thread) {
        (Message::Barrier | Message::EndOfThread, ..) => "only a compute thread can send this message",
        (_, _, false) | (Message::RenderTargetWrite { last: true, .. }, DrawStage::Fragment { .. }, _) => return Ok(()),
        (_, DrawStage::Fragment { .. }, _) => "a fragment thread ends with a render target write that is marked last",
        (Message::UrbWrite { .. } | Message::Lsc(Lsc { port: LscPort::Urb, op: LscOp::Store, .. }), ..) => {
            return Ok(());
        }
        _ => "a vertex or geometry thread ends with a URB write",
    };
    Err(Cause::Illegal(problem.into()))
}

/// A render target write with no header names its target a second time in the extended descriptor, if the target can.
pub(super) fn check_target_index(envelope: &Envelope, fields: SendFields, target: &Target) -> Result<(), Cause> {
    let Message::RenderTargetWrite { surface, .. } = envelope.message else { return Ok(()) };
    let named = fields.extended.immediate().map(|bits| bits >> 12 & TARGET_INDEX);
    // Where it is wide, reading the message has checked that.
    if target.features.headerless_targets
        && !target.features.wide_graphics
        && !envelope.header
        && named != Some(u32::from(surface) & TARGET_INDEX)
    {
        return Err(Cause::Illegal("the extended descriptor must hold the render target's index".into()));
    }
    Ok(())
}

impl<'a> Transaction<'a> {
    fn drawing(&self) -> Result<&'a Drawing<'a>, Cause> {
        self.drawing.ok_or_else(|| Cause::Illegal("a compute thread has no URB entry or render target".into()))
    }

    /// A lane's handle, and the slot at which its data starts.
    fn urb_place(&self, offset: u16, per_lane_offsets: bool, lane: usize) -> Result<(u32, u32), Cause> {
        Cause::forbid_poison(u32::from(self.payload.poison[lane] != 0) << lane, "a URB handle")?;
        let own = if per_lane_offsets { self.defined(lane, lane, "a URB offset")? } else { 0 };
        Ok((self.payload.data[lane], own.saturating_add(offset.into())))
    }

    pub(super) fn read_urb(&mut self, offset: u16, per_lane_offsets: bool) -> Result<(), Cause> {
        let (drawing, lanes) = (self.drawing()?, self.lanes & first_lanes(LEGACY_ROW as u32));
        let dwords = u32::from(self.envelope.response_length);
        for lane in lanes_of(lanes) {
            let (handle, slot) = self.urb_place(offset, per_lane_offsets, lane)?;
            for dword in 0..dwords {
                let value = drawing.vertex_input(handle, slot.saturating_mul(4).saturating_add(dword));
                self.respond(dword as usize * LEGACY_ROW + lane, value.ok_or(Cause::Handle { lane: lane as u32 })?, 0);
            }
        }
        self.thread.trace.record(Service::Urb, Transfer::Read, lanes.count_ones(), lanes.count_ones() * dwords);
        Ok(())
    }

    /// Slots beyond the record are dropped, and their data may be poison.
    pub(super) fn write_urb(&mut self, offset: u16, per_lane_offsets: bool, channel_masks: bool) -> Result<(), Cause> {
        let (drawing, lanes) = (self.drawing()?, self.lanes & first_lanes(LEGACY_ROW as u32));
        let masks = usize::from(per_lane_offsets) * LEGACY_ROW;
        let data = masks + usize::from(channel_masks) * LEGACY_ROW;
        let dwords = ((self.body_length() - data) / LEGACY_ROW) as u32;
        for lane in lanes_of(lanes) {
            let (handle, first) = self.urb_place(offset, per_lane_offsets, lane)?;
            let record = drawing.record(handle).ok_or(Cause::Handle { lane: lane as u32 })?;
            let mask = if channel_masks { self.defined(masks + lane, lane, "a channel mask")? >> 16 } else { !0 };
            for dword in lanes_of(mask & first_lanes(dwords)) {
                if let Some(slot) = drawing.stage.slot_address(record, first.saturating_add(dword as u32 / 4)) {
                    let value = self.defined(data + dword * LEGACY_ROW + lane, lane, "an output")?;
                    self.memory.outputs.store(Buffer::component_address(slot, dword % 4), 4, value);
                }
            }
        }
        self.thread.trace.record(Service::Urb, Transfer::Write, lanes.count_ones(), lanes.count_ones() * dwords);
        Ok(())
    }

    /// A load or store in the load/store cache's form, whose addresses are handles plus bytes.
    pub(super) fn access_urb(&mut self, message: &Lsc) -> Result<(), Cause> {
        let (drawing, lanes) = (self.drawing()?, self.lanes & first_lanes(message.lanes.into()));
        let dwords = match message.shape {
            LscShape::Channels(channels) => channels.into(),
            shape => first_lanes(shape.count().into()),
        };
        let transfer = if message.op == LscOp::Load { Transfer::Read } else { Transfer::Write };
        for lane in lanes_of(lanes) {
            let address = self.defined(lane, lane, "a URB handle")?.wrapping_add_signed(message.offset);
            let stray = || Cause::Handle { lane: lane as u32 };
            let (handle, first) = split_address(address).ok_or_else(stray)?;
            for (number, dword) in lanes_of(dwords).map(|dword| first + dword as u32).enumerate() {
                if transfer == Transfer::Read {
                    self.respond(number * self.row + lane, drawing.vertex_input(handle, dword).ok_or_else(stray)?, 0);
                } else if let Some(slot) =
                    drawing.stage.slot_address(drawing.record(handle).ok_or_else(stray)?, dword / 4)
                {
                    let value = self.defined((1 + number) * self.row + lane, lane, "an output")?;
                    self.memory.outputs.store(Buffer::component_address(slot, dword as usize % 4), 4, value);
                }
            }
        }
        self.thread.trace.record(Service::Urb, transfer, lanes.count_ones(), lanes.count_ones() * dwords.count_ones());
        Ok(())
    }

    /// Stores the lanes that are enabled and covered. The others may hold poison.
    pub(super) fn write_target(&mut self, target: u8, layout: RenderTargetLayout, upper: bool) -> Result<(), Cause> {
        let drawing = self.drawing()?;
        if !matches!(drawing.stage, DrawStage::Fragment { targets } if u32::from(target) < targets) {
            return Err(Cause::Surface(target));
        }
        let width = match layout {
            RenderTargetLayout::Simd8 | RenderTargetLayout::Simd16 | RenderTargetLayout::Simd32 => {
                usize::from(layout.simd().lanes())
            }
            _ => return Err(Cause::Unsupported(format!("the render target layout {layout:?}"))),
        };
        let has_depth = self.body_length() == 5 * width;
        if !has_depth && self.body_length() != 4 * width {
            return Err(Cause::Unsupported("a render target write of more than colour and depth".into()));
        }
        let first = usize::from(upper) * HALF;
        if self.channel_offset != first || width < drawing.width.min(HALF) || first + width > drawing.width {
            return Err(Cause::Illegal("the render target write is for other pixels than its lanes".into()));
        }
        let enabled = if self.envelope.header && self.features().header_picks_pixels { !0 } else { self.lanes };
        let lanes = enabled & self.pixel_mask(drawing, target, first)? & first_lanes(width as u32);
        for lane in lanes_of(lanes) {
            let mut colour = [0; 4];
            for (channel, value) in colour.iter_mut().enumerate() {
                *value = self.defined(channel * width + lane, lane, "a colour")?;
            }
            let depth = has_depth.then(|| self.defined(4 * width + lane, lane, "a depth")).transpose()?;
            let record = drawing.thread.record(first + lane);
            drawing.stage.write_target(&mut self.memory.outputs, record, target.into(), colour, depth);
        }
        self.thread.trace.record(Service::RenderTarget, Transfer::Write, lanes.count_ones(), 0);
        Ok(())
    }

    /// The covered pixels from lane `first` on, less those that a header clears. Checks the header.
    fn pixel_mask(&self, drawing: &Drawing, target: u8, first: usize) -> Result<u32, Cause> {
        let index = u32::from(target) & TARGET_INDEX;
        if self.optional_field(2, TARGET_INDEX, if self.features().headerless_targets { index } else { 0 })? != index {
            return Err(Cause::Header { dword: 2, problem: "must hold the render target's index" });
        }
        let covered = drawing.thread.covered() >> first;
        if !self.envelope.header {
            return Ok(covered);
        }
        self.check_header(&END_FIELDS)?;
        let given = drawing.pixel_header(first);
        for dword in LEGACY_ROW + 2..LEGACY_ROW + 6 {
            if self.header_field(dword, !0)? != given[dword - LEGACY_ROW] {
                return Err(Cause::Header { dword, problem: "is not the position that the quad was given" });
            }
        }
        Ok(covered & self.header_field(LEGACY_ROW + 7, 0xffff)?)
    }
}
