//! The inputs and outputs of a draw's thread.

use std::array::from_fn;

use genlab_semantics::{Batch, Buffer, DrawStage, DrawThread, truth};

use super::access::{Access, lanes, true_lanes};
use crate::{InstKind, SystemValue};

pub struct Graphics<'a> {
    stage: DrawStage,
    thread: DrawThread<'a>,
    /// The lanes that are covered and not demoted.
    live: u32,
}

impl<'a> Graphics<'a> {
    pub fn new(stage: DrawStage, thread: DrawThread<'a>) -> Self {
        Graphics { stage, thread, live: thread.covered() }
    }

    pub fn system_value<const W: usize>(&self, value: SystemValue) -> [u32; W] {
        let of_lane = |lane: usize| match (value, self.thread.batch) {
            (SystemValue::VertexIndex, Batch::Vertices(vertices)) => vertices[lane].index,
            (SystemValue::InstanceIndex, Batch::Vertices(vertices)) => vertices[lane].instance,
            (SystemValue::PrimitiveId, Batch::Primitives { primitives, .. }) => primitives[lane].id,
            (SystemValue::InvocationId, Batch::Primitives { invocation, .. }) => invocation,
            (SystemValue::PixelX, Batch::Quads { quads, .. }) => quads[lane / 4].x.wrapping_add(lane as u16 & 1).into(),
            (SystemValue::PixelY, Batch::Quads { quads, .. }) => {
                quads[lane / 4].y.wrapping_add(lane as u16 >> 1 & 1).into()
            }
            (SystemValue::Depth, Batch::Quads { quads, .. }) => quads[lane / 4].pixels[lane % 4].depth,
            (SystemValue::W, Batch::Quads { quads, .. }) => quads[lane / 4].pixels[lane % 4].w,
            (SystemValue::FrontFacing, Batch::Quads { triangle, .. }) => truth(triangle.front_facing),
            _ => unreachable!("{value:?} belongs to another stage"),
        };
        from_fn(|lane| if lane < self.thread.lanes() { of_lane(lane) } else { 0 })
    }

    pub fn run<const W: usize>(&mut self, kind: InstKind, mut access: Access<W>, outputs: &mut Buffer) {
        let operands = access.operands;
        match kind {
            InstKind::Demote => self.live &= !(access.mask & true_lanes(&access.file[operands[0] as usize])),
            InstKind::Stranded => {
                let alone = truth(access.mask & self.live == 0);
                access.file[access.results[0] as usize] = access.file[operands[0] as usize].map(|bits| bits & alone);
            }
            InstKind::WriteOutput => {
                for lane in lanes(access.mask) {
                    let [first] = access.read(operands, lane);
                    for (step, dwords) in (0..).zip(operands[1..].chunks(4)) {
                        let (record, slot) = (self.thread.record(lane), first.saturating_add(step));
                        self.stage.write_slot(outputs, record, slot, access.read(dwords, lane));
                    }
                }
            }
            InstKind::WriteTarget(target) => {
                for lane in lanes(access.mask & self.live) {
                    let depth = operands.get(4).map(|&register| access.file[register as usize][lane]);
                    let colour = access.read(operands, lane);
                    self.stage.write_target(outputs, self.thread.record(lane), target, colour, depth);
                }
            }
            _ => lanes(access.mask).for_each(|lane| access.write(lane, self.read(kind, lane))),
        }
    }

    fn read(&self, kind: InstKind, lane: usize) -> [u32; 4] {
        match (kind, self.thread.batch) {
            (InstKind::Input(input), Batch::Vertices(vertices)) => [vertices[lane].input(input); 4],
            (InstKind::Input(input), Batch::Quads { triangle, .. }) => [triangle.plane(input)[2]; 4],
            (InstKind::Interpolate { input, perspective }, Batch::Quads { triangle, quads }) => {
                let pixel = &quads[lane / 4].pixels[lane % 4];
                [triangle.interpolate(input, if perspective { pixel.perspective } else { pixel.linear }); 4]
            }
            (InstKind::VertexInput { vertex, slot }, Batch::Primitives { primitives, .. }) => {
                from_fn(|component| primitives[lane].input(vertex, 4 * slot + component as u32))
            }
            (InstKind::IsHelper, _) => [truth(self.live >> lane & 1 == 0); 4],
            _ => unreachable!("`{kind}` belongs to another stage"),
        }
    }
}
