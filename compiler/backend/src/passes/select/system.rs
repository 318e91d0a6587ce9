//! System values, and the thread values that many instructions share: lane numbers, headers and
//! blocks of constants. Also barriers and fences.

use genlab_ir::{self as ir, SystemValue};
use genlab_isa::{Opcode, PayloadContent, Resource, Type};

use super::Selector;
use crate::mir::{Alu, Class, Inst, Op, Origin, Reg, Src};

/// Where r0 holds the workgroup's ID, in bytes.
const WORKGROUP_ID: [u16; 3] = [4, 24, 28];
/// Where it holds the thread's number, if there is a load/store cache.
const THREAD_INDEX: u16 = 8;
/// One line of the constant cache.
const BLOCK_BYTES: u32 = 64;

impl Selector<'_> {
    pub(super) fn system_value(&mut self, value: SystemValue, result: ir::Value) {
        let constant =
            |this: &mut Self, bits: u32| this.compute(Op::Alu(Alu::new(Opcode::Mov, Type::UD)), [Src::immediate(bits)]);
        let per_lane = |this: &mut Self, content| Src::vector(this.payload(content), Type::UD);
        self.sources[result] = Some(match value {
            SystemValue::WorkgroupId(axis) => Src::at(self.function.header, WORKGROUP_ID[usize::from(axis)]),
            SystemValue::WorkgroupCount(axis) => self.block_loaded(Resource::WorkgroupCount, 4 * u32::from(axis)),
            SystemValue::LocalIndex if self.resources.threads() > 1 => {
                let thread = self.thread_index();
                self.interleave(thread)
            }
            SystemValue::LocalIndex | SystemValue::LaneIndex => {
                let lane = self.lane_numbers();
                self.widen(lane, result)
            }
            SystemValue::ThreadIndex if self.has_lsc() => {
                let byte = self.thread_index();
                self.widen(byte, result)
            }
            SystemValue::ThreadIndex => self.thread_index(),
            SystemValue::ThreadCount => constant(self, self.resources.threads()),
            SystemValue::SubgroupSize => constant(self, self.function.lanes().into()),
            SystemValue::VertexIndex => per_lane(self, PayloadContent::VertexIndex),
            SystemValue::InstanceIndex => per_lane(self, PayloadContent::InstanceIndex),
            SystemValue::PrimitiveId => per_lane(self, PayloadContent::PrimitiveId),
            SystemValue::InvocationId => per_lane(self, PayloadContent::InvocationId),
            SystemValue::PixelX | SystemValue::PixelY => self.pixel_coordinate(value == SystemValue::PixelY, result),
            SystemValue::Depth => self.per_pixel(|half| PayloadContent::Depth { half }),
            SystemValue::W => self.per_pixel(|half| PayloadContent::W { half }),
            SystemValue::FrontFacing => self.front_facing(),
        });
    }

    fn thread_index(&mut self) -> Src {
        if self.has_lsc() {
            Src::at(self.function.header, THREAD_INDEX).typed(Type::UB)
        } else {
            Src::of(self.payload(PayloadContent::ThreadIndex))
        }
    }

    /// A dword of the push constants. What a compute thread cannot have pushed, it loads as it starts.
    pub(super) fn push_constant(&mut self, address: u32) -> Src {
        let inline =
            self.function.target.features.inline_bytes.filter(|_| self.shader.interface.stage.draw().is_none());
        match inline {
            None => self.pushed(None, address),
            Some(length) if address < length => {
                Src::at(self.payload(PayloadContent::PushConstants { offset: 0, length }), address as u16)
            }
            Some(length) => {
                let byte = (address - length) % BLOCK_BYTES;
                let reg = self.shared.constants.get(&(address - byte)).copied().unwrap_or_else(|| {
                    let load = Op::BlockLoad {
                        surface: self.resources.surface(Resource::PushConstants),
                        offset: address - byte,
                    };
                    self.prepare(load, self.function.grid.grfs_for(BLOCK_BYTES / 4) as u8, &[])
                });
                self.shared.constants.insert(address - byte, reg);
                Src::at(reg, byte as u16)
            }
        }
    }

    /// `index` × SIMD width + lane.
    pub(super) fn interleave(&mut self, index: Src) -> Src {
        let (lane, shift) = (self.lane_numbers(), self.function.lanes().ilog2());
        let add = Op::Alu(Alu::new(Opcode::Add, Type::UD));
        if let Origin::Immediate(index) = index.origin {
            return self.compute(add, [lane, Src::immediate(index << shift)]);
        }
        let first = self.compute(Op::Alu(Alu::new(Opcode::Shl, Type::UD)), [index, Src::immediate(shift)]);
        self.compute(add, [first, lane])
    }

    /// A dword at a fixed place in a surface that nothing writes.
    pub(super) fn block_loaded(&mut self, resource: Resource, address: u32) -> Src {
        let byte = address % BLOCK_BYTES;
        let op = Op::BlockLoad { surface: self.resources.surface(resource), offset: address - byte };
        let loaded = self.shared.blocks.iter().find(|&&(load, _)| load == op).map(|&(_, reg)| reg);
        let reg = loaded.unwrap_or_else(|| {
            let reg = self.compute_grfs(op, self.function.grid.grfs_for(BLOCK_BYTES / 4) as u8, []);
            self.shared.blocks.push((op, reg));
            reg
        });
        Src::at(reg, byte as u16)
    }

    pub(super) fn scratch_header(&mut self) -> Src {
        let r0 = [Src::of(self.function.header)];
        let reg = self.shared.scratch_header.unwrap_or_else(|| self.prepare(Op::ScratchHeader, 1, &r0));
        self.shared.scratch_header = Some(reg);
        Src::of(reg)
    }

    pub(super) fn barrier(&mut self) {
        if self.resources.threads() == 1 {
            return self.fence(false);
        }
        self.push_with_temp(Inst::new(Op::Barrier, [], [Src::of(self.function.header)]), 1);
    }

    /// Shared memory takes messages in order, so a fence for it alone needs no message. On some targets that holds only
    /// for the messages of one thread.
    pub(super) fn fence(&mut self, global: bool) {
        let is_shared = self.shader.interface.shared_bytes > 0 && self.resources.threads() > 1;
        if is_shared && self.function.target.features.shared_fence {
            self.push_with_temp(Inst::new(Op::SharedFence, [], [Src::of(self.function.header)]), 1);
        }
        if global {
            self.push_with_temp(Inst::new(Op::Fence, [], [Src::of(self.function.header)]), 1);
        } else {
            self.push(Inst::new(Op::Fence, [], []));
        }
    }

    fn lane_numbers(&mut self) -> Src {
        // They are words, two to a dword.
        let grfs = self.function.grid.grfs_for(u32::from(self.function.lanes()) / 2) as u8;
        let reg = self.shared.lane_numbers.unwrap_or_else(|| self.prepare(Op::LaneNumbers, grfs, &[]));
        self.shared.lane_numbers = Some(reg);
        Src::vector(reg, Type::UW)
    }

    /// Four times the numbers of the lanes.
    pub(super) fn lane_offsets(&mut self) -> Src {
        let lanes = self.function.lanes();
        let (op, grfs) =
            (Op::LaneOffsets { ty: Type::UW, lanes, first: 0 }, self.function.grid.grfs_for(u32::from(lanes) / 2));
        let reg = self.shared.lane_offsets.unwrap_or_else(|| self.prepare(op, grfs as u8, &[]));
        self.shared.lane_offsets = Some(reg);
        Src::vector(reg, Type::UW)
    }

    fn prepare(&mut self, op: Op, grfs: u8, srcs: &[Src]) -> Reg {
        let reg = self.function.classes.push(Class::Grfs(grfs));
        self.preamble.push(Inst::new(op, [reg], srcs.iter().copied()));
        reg
    }
}
