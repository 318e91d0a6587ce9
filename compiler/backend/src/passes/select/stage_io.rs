//! Selects the inputs and outputs of the graphics stages, and what a fragment shader does to pixels.

use genlab_ir::{self as ir, Operand, Stage};
use genlab_isa::{
    Condition, Lsc, LscOp, LscPort, LscShape, LscSurface, Message, Opcode, PayloadContent, RenderTargetLayout, Type,
};

use super::Selector;
use super::messages::Payload;
use super::payload::pixel_header_byte;
use crate::mir::{Access, Alu, Class, Inst, Memory, Op, Send, Src};

/// An URB message has eleven bits for its offset.
const URB_OFFSETS: u32 = 1 << 11;
/// Where a plane has the factors of u and v and its constant term, in bytes.
const PLANE_TERMS: [u16; 3] = [0, 4, 12];
const PACKED_PLANE_TERMS: [u16; 3] = [4, 8, 0];
/// The byte of the first pixel header at which some targets have the word that marks a back face.
const FACE_WORD: u16 = 4;
/// The bit of that word, where the header is part of r0. Elsewhere it is the sign.
const BACK_FACE: u32 = 1 << 11;
const SLOT_BYTES: u32 = 16;

impl Selector<'_> {
    pub(super) fn input(&mut self, input: u32, result: ir::Value) {
        self.sources[result] = Some(match self.shader.interface.stage {
            Stage::Fragment { .. } => self.plane_terms(input)[2].typed(Type::UD),
            _ => Src::vector(self.payload(PayloadContent::Attribute { input }), Type::UD),
        });
    }

    fn plane_terms(&mut self, input: u32) -> [Src; 3] {
        let plane = self.plane(input);
        let terms = if self.function.target.features.packed_planes { PACKED_PLANE_TERMS } else { PLANE_TERMS };
        terms.map(|byte| plane.part(Type::F, byte))
    }

    /// A set has u and v by turns, which only `pln` can read so. They become lane values at the start.
    fn barycentrics(&mut self, perspective: bool) -> [Src; 2] {
        let known = self.shared.barycentrics[usize::from(perspective)];
        let found = known.unwrap_or_else(|| {
            let sets = self.payload_halves(|half| PayloadContent::Barycentrics { perspective, half });
            let grid = self.function.grid;
            [false, true].map(|v| {
                if grid.slot_grfs() == 1 {
                    return Src::vector(sets[0], Type::F).part(Type::F, u16::from(v) * grid.grf_bytes() as u16);
                }
                let reg = self.function.classes.push(Class::Lane);
                self.preamble.push(Inst::new(Op::Barycentric { v }, [reg], sets.iter().copied().map(Src::of)));
                Src::of(reg).typed(Type::F)
            })
        });
        *self.shared.barycentrics[usize::from(perspective)].insert(found)
    }

    pub(super) fn interpolate(&mut self, input: u32, perspective: bool, result: ir::Value) {
        if !self.function.target.features.planes {
            // These are the steps of `pln` itself.
            let ([a, b, c], [u, v]) = (self.plane_terms(input), self.barycentrics(perspective));
            let mad = Op::Alu(Alu::new(Opcode::Mad, Type::F));
            let (partial, def) = (self.compute(mad, [c, a, u]), self.define(result));
            return self.push(Inst::new(mad, [def], [partial.typed(Type::F), b, v]));
        }
        let plane = self.plane(input).typed(Type::F);
        let sets = self.payload_halves(|half| PayloadContent::Barycentrics { perspective, half });
        let def = self.define(result);
        self.push(Inst::new(Op::Interpolate, [def], [plane].into_iter().chain(sets.into_iter().map(Src::of))));
    }

    pub(super) fn vertex_input(&mut self, vertex: u32, slot: u32, inst: &ir::Inst) {
        if let Stage::Geometry { vertices, .. } = self.shader.interface.stage
            && self.function.target.features.all_vertex_handles
        {
            (0..vertices).for_each(|vertex| _ = self.payload(PayloadContent::VertexHandles { vertex }));
        }
        let handles = Src::of(self.payload(PayloadContent::VertexHandles { vertex }));
        if self.function.target.features.lsc_urb {
            // A load moves up to four dwords, or eight.
            let (mut response, count) = (self.define_all(&inst.results), inst.results.len());
            response.resize_with(if count > 4 { 8 } else { count }, || self.function.classes.push(Class::Lane));
            let message = self.urb_access(LscOp::Load, response.len(), slot);
            return self.send_into(message, Access::None, response, Payload::Headed { headers: &[handles], data: &[] });
        }
        let message = Message::UrbRead { offset: slot as u16, per_lane_offsets: false };
        self.send(message, Access::None, &inst.results, Payload::Headed { headers: &[handles], data: &[] });
    }

    pub(super) fn write_output(&mut self, inst: &ir::Inst) {
        let (handles, mut data) = (self.payload(PayloadContent::UrbHandles), self.raw_all(&inst.operands));
        let offset = match inst.operands[0] {
            Operand::Const(slot) if slot < URB_OFFSETS => Some(slot as u16),
            _ => None,
        };
        data.drain(..usize::from(offset.is_some()));
        let (offset, per_lane_offsets) = (offset.unwrap_or(0), offset.is_none());
        let (mut message, access) =
            (Message::UrbWrite { offset, per_lane_offsets, channel_masks: false }, Access::Write(Memory::Outputs));
        if self.function.target.features.lsc_urb {
            message = self.urb_access(LscOp::Store, inst.operands.len() - 1, offset.into());
            if per_lane_offsets {
                let bytes = [data[0], Src::immediate(SLOT_BYTES.ilog2())];
                let bytes = self.compute(Op::Alu(Alu::new(Opcode::Shl, Type::UD)), bytes);
                let addresses =
                    self.compute(Op::Alu(Alu::new(Opcode::Add, Type::UD)), [Src::vector(handles, Type::UD), bytes]);
                return self.send(message, access, &[], Payload::Lanes(&[addresses], &data[1..]));
            }
        }
        if self.is_last(inst) && !self.ends_anywhere {
            // The last message must come from the top of the file, so the handles are copied there.
            self.send(message, access, &[], Payload::Lanes(&[Src::vector(handles, Type::UD)], &data));
        } else {
            self.send(message, access, &[], Payload::Headed { headers: &[Src::of(handles)], data: &data });
        }
    }

    /// So many dwords for each vertex, from a slot on.
    fn urb_access(&self, op: LscOp, dwords: usize, slot: u32) -> Message {
        let plain = Lsc::new(LscPort::Urb, op, LscSurface::Flat, LscShape::Vector(dwords as u8), self.function.lanes());
        Message::Lsc(Lsc { offset: (slot * SLOT_BYTES).cast_signed(), cache: Lsc::UNCACHED, ..plain })
    }

    pub(super) fn write_target(&mut self, target: u32, inst: &ir::Inst) {
        let layout = RenderTargetLayout::of(self.message_simd());
        let message =
            Message::RenderTargetWrite { surface: target as u8, layout, upper: false, last: self.is_last(inst) };
        let (access, data) = (Access::Write(Memory::Coverage), self.raw_all(&inst.operands));
        // Only a split send can take its extended descriptor from a0.
        let features = self.function.target.features;
        if target == 0 || (features.headerless_targets && (features.wide_extended_descriptor || self.split_sends)) {
            // With that in a0, the code would not show the length of a second payload.
            let (first, second) =
                data.split_at(if target == 0 || features.wide_extended_descriptor { 2 } else { data.len() });
            return self.send(message, access, &[], Payload::Lanes(first, second));
        }
        let r0 = self.function.header;
        let pixels = self.payload_halves(|half| PayloadContent::PixelHeader { half });
        // Where the header alone decides, it must also leave out the lanes that are parked.
        let needs_mask = self.function.target.features.header_picks_pixels && !self.block().converged;
        let mask = needs_mask.then(|| self.live_lanes());
        let header = |(half, pixels)| {
            self.compute_grfs(Op::TargetHeader { target, half }, 2, [r0, pixels].map(Src::of).into_iter().chain(mask))
        };
        let headers: Vec<Src> = (0..).zip(pixels).map(header).map(Src::of).collect();
        self.send(message, access, &[], Payload::Headed { headers: &headers, data: &data });
    }

    /// Makes the shader's last message end the thread.
    pub(super) fn end_graphics_thread(&mut self) {
        if let Some(Inst { op: Op::Send(Send { ends_thread, .. }), .. }) = self.block().insts.last_mut() {
            *ends_thread = true;
        }
    }

    fn is_last(&self, inst: &ir::Inst) -> bool {
        matches!(self.shader.body.nodes.last(), Some(ir::Node::Inst(last)) if std::ptr::eq(last, inst))
    }

    pub(super) fn demote(&mut self, condition: Operand) {
        self.track_live_pixels();
        let (condition, invert) = self.condition(condition);
        self.push(Inst::new(Op::Demote { invert }, [], [condition]));
        self.may_halt = !self.crosses_quads && !self.needs_final_fence;
        self.halt_dead_quads();
    }

    /// A quad halts only where all its lanes are active, or the rest would go on to read from
    /// neighbours that have stopped.
    pub(super) fn halt_dead_quads(&mut self) {
        if self.may_halt && self.block().converged {
            self.may_halt = false;
            self.push(Inst::new(Op::Halt, [], []));
        }
    }

    pub(super) fn is_helper(&mut self, result: ir::Value) {
        self.track_live_pixels();
        let def = self.define(result);
        self.push(Inst::new(Op::IsHelper, [def], []));
    }

    /// A bit for each lane that is active and live.
    fn live_lanes(&mut self) -> Src {
        self.track_live_pixels();
        let helpers = self.function.classes.push(Class::Lane);
        self.push(Inst::new(Op::IsHelper, [helpers], []));
        self.compute(Op::Ballot { invert: true }, [Src::of(helpers)])
    }

    /// Only live lanes count in the ballot, so quads that have halted are not missed.
    pub(super) fn stranded(&mut self, inst: &ir::Inst) {
        let live = self.live_lanes();
        let none = Op::Alu(Alu::new(Opcode::Cmp, Type::UD).when(Condition::Eq));
        let alone = self.compute(none, [live, Src::immediate(0)]);
        let (both, def) = (Op::Alu(Alu::new(Opcode::And, Type::UD)), self.define(inst.results[0]));
        self.push(Inst::new(both, [def], [alone, self.raw(inst.operands[0])]));
    }

    fn track_live_pixels(&mut self) {
        if !std::mem::replace(&mut self.function.tracks_live_pixels, true) {
            let pixels = self.payload_halves(|half| PayloadContent::PixelHeader { half });
            self.preamble.push(Inst::new(Op::LoadCoverage, [], pixels.into_iter().map(Src::of)));
        }
    }

    pub(super) fn pixel_coordinate(&mut self, y: bool, result: ir::Value) -> Src {
        let pixels = self.payload_halves(|half| PayloadContent::PixelHeader { half });
        let grfs = self.function.grid.grfs_for(u32::from(self.function.lanes()) / 2) as u8;
        let words = self.compute_grfs(Op::PixelCoordinate { y }, grfs, pixels.into_iter().map(Src::of));
        self.widen(Src::vector(words, Type::UW), result)
    }

    /// A float per lane that the payload has in one piece for each 16 lanes.
    pub(super) fn per_pixel(&mut self, content: impl Fn(u8) -> PayloadContent) -> Src {
        match self.payload_halves(content)[..] {
            [whole] => Src::vector(whole, Type::UD),
            ref halves => {
                let joined = self.function.classes.push(Class::Lane);
                self.push(Inst::new(Op::Join, [joined], halves.iter().copied().map(Src::of)));
                Src::of(joined)
            }
        }
    }

    pub(super) fn front_facing(&mut self) -> Src {
        if self.function.target.features.merged_pixel_headers {
            let word = Src::at(self.function.header, pixel_header_byte(self.function.target) + FACE_WORD);
            let back = self.compute(Op::Alu(Alu::new(Opcode::And, Type::UD)), [word, Src::immediate(BACK_FACE)]);
            return self
                .compute(Op::Alu(Alu::new(Opcode::Cmp, Type::UD).when(Condition::Eq)), [back, Src::immediate(0)]);
        }
        let word = if self.function.target.features.face_in_pixel_header {
            Src::at(self.payload(PayloadContent::PixelHeader { half: 0 }), FACE_WORD).typed(Type::W)
        } else {
            Src::of(self.function.header).typed(Type::W)
        };
        let back = self.compute(Op::Alu(Alu::new(Opcode::Asr, Type::D)), [word, Src::immediate(15).typed(Type::D)]);
        self.compute(Op::Alu(Alu::new(Opcode::Not, Type::UD)), [back])
    }
}
