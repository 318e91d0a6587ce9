//! The thread payload: what arrives in registers, and in which order.

use std::collections::BTreeSet;

use genlab_ir::InstKind;
use genlab_isa::{PayloadContent, PayloadEntry, Stage, Target};

use super::Selector;
use crate::mir::{Class, Function, Reg, Src};

/// The size of a packed plane.
const PLANE_BYTES: u32 = 12;

fn planes_per_grf(target: &Target) -> usize {
    target.grf_bytes / PLANE_BYTES as usize
}

/// The byte of its register at which a pixel header starts.
pub(crate) fn pixel_header_byte(target: &Target) -> u16 {
    if target.features.merged_pixel_headers { target.grf_bytes as u16 / 2 } else { 0 }
}

impl Selector<'_> {
    /// Asks for a part of the payload.
    pub(super) fn payload(&mut self, content: PayloadContent) -> Reg {
        if content == (PayloadContent::PixelHeader { half: 0 }) && self.function.target.features.merged_pixel_headers {
            return self.function.header;
        }
        let known = self.function.payload.iter().find(|(_, known)| *known == content).map(|&(reg, _)| reg);
        known.unwrap_or_else(|| {
            let per_dword = self.function.grid.grf_offset(self.function.lanes().min(PayloadContent::HALF_LANES));
            let grfs = match content {
                PayloadContent::Barycentrics { .. } => 2 * per_dword,
                PayloadContent::Depth { .. } | PayloadContent::W { .. } => per_dword,
                _ => 1,
            };
            let reg = self.function.classes.push(Class::Grfs(grfs));
            self.function.payload.push((reg, content));
            self.function.entry_mut()[0].defs.push(reg);
            reg
        })
    }

    /// The part for each 16 lanes.
    pub(super) fn payload_halves(&mut self, content: impl Fn(u8) -> PayloadContent) -> Vec<Reg> {
        (0..self.function.lanes().div_ceil(PayloadContent::HALF_LANES))
            .map(|half| self.payload(content(half)))
            .collect()
    }

    /// A dword of the push constants, or of a surface. Only the GRFs that are read are pushed.
    pub(super) fn pushed(&mut self, surface: Option<u8>, address: u32) -> Src {
        let length = self.function.grid.grf_bytes();
        let byte = address % length;
        let content = match surface {
            Some(surface) => PayloadContent::SurfaceBytes { surface, offset: address - byte, length },
            None => PayloadContent::PushConstants { offset: address - byte, length },
        };
        Src::at(self.payload(content), byte as u16)
    }

    /// The plane of a fragment input. The hardware delivers those of a whole slot.
    pub(super) fn plane(&mut self, input: u32) -> Src {
        if self.function.target.features.packed_planes {
            return self.packed_plane(input);
        }
        let slot = [0, 2].map(|first| self.payload(PayloadContent::Planes { first_input: input / 4 * 4 + first }));
        Src::at(slot[input as usize % 4 / 2], input as u16 % 2 * 16)
    }

    /// Where a packed plane lies depends on all slots before it, so the first request asks for all that are read.
    fn packed_plane(&mut self, input: u32) -> Src {
        let per_grf = planes_per_grf(self.function.target);
        if self.function.planes.is_empty() {
            let slots = self.shader.body.instructions().into_iter().filter_map(|inst| match inst.kind {
                InstKind::Input(input) | InstKind::Interpolate { input, .. } => Some(input / 4),
                _ => None,
            });
            let slots: BTreeSet<u32> = slots.collect();
            self.function.planes = slots.into_iter().flat_map(|slot| 4 * slot..4 * slot + 4).collect();
            for &first_input in self.function.planes.clone().iter().step_by(per_grf) {
                self.payload(PayloadContent::Planes { first_input });
            }
        }
        let place = self.function.planes.partition_point(|&other| other < input);
        let first_input = self.function.planes[place - place % per_grf];
        Src::at(self.payload(PayloadContent::Planes { first_input }), (place % per_grf) as u16 * PLANE_BYTES as u16)
    }
}

/// What the kernel must be given, if each part's register starts at that byte.
pub(crate) fn entries(function: &Function, start: impl Fn(Reg) -> u32) -> Vec<PayloadEntry> {
    let (target, mut entries) = (function.target, Vec::new());
    let shares_r0 = target.features.merged_pixel_headers && matches!(function.kernel.stage, Stage::Fragment { .. });
    let in_r0 = shares_r0.then_some((function.header, PayloadContent::PixelHeader { half: 0 }));
    for (reg, content) in in_r0.into_iter().chain(function.payload.iter().cloned()) {
        let at = start(reg);
        match content {
            PayloadContent::PixelHeader { .. } => {
                entries.push(PayloadEntry { at: at + u32::from(pixel_header_byte(target)), content });
            }
            PayloadContent::Planes { first_input } if target.features.packed_planes => {
                let inputs =
                    function.planes.iter().skip_while(|&&input| input < first_input).take(planes_per_grf(target));
                entries.extend((0..).zip(inputs).map(|(index, &first_input)| PayloadEntry {
                    at: at + index * PLANE_BYTES,
                    content: PayloadContent::Planes { first_input },
                }));
            }
            _ => entries.push(PayloadEntry { at, content }),
        }
    }
    entries
}

/// Puts the parts in the order in which the hardware delivers them.
pub(crate) fn sort(function: &mut Function) {
    use PayloadContent::*;
    function.payload.sort_by_key(|(_, content)| match *content {
        UrbHandles => [0, 0, 0],
        PixelHeader { half } => [0, half.into(), 0],
        Barycentrics { perspective, half } => [1, half.into(), (!perspective).into()],
        Depth { half } => [1, half.into(), 2],
        W { half } => [1, half.into(), 3],
        PrimitiveId => [1, 0, 0],
        VertexHandles { vertex } => [1, 1, vertex],
        PushConstants { offset, .. } => [2, 0, offset],
        SurfaceBytes { surface, offset, .. } => [3, surface.into(), offset],
        Attribute { input } | Planes { first_input: input } => [4, 0, input],
        _ => [5, 0, 0],
    });
}
