//! Data port messages that move consecutive dwords: constant loads, spills and fills.
//!
//! Dword i of a block belongs to lane i mod 16. NoMask moves the whole block.

use genlab_isa::{Message, SURFACE_SCRATCH};
use genlab_semantics::Buffer;

use super::transaction::{Transaction, merge};
use crate::Cause;
use crate::execute::enable::{first_lanes, spread};
use crate::execute::memory::Storage;
use crate::execute::registers::LEGACY_ROW;
use crate::execute::thread::Thread;
use crate::trace::{Service, Transfer};

#[derive(Clone, Copy)]
enum Start {
    /// Header dword 2, in units of `scale` bytes.
    Header { surface: u8, scale: u32 },
    /// So many GRFs into scratch.
    Scratch(u16),
    /// The header's first qword.
    Flat,
}

#[derive(Clone, Copy)]
pub(super) struct Block {
    start: Start,
    dwords: usize,
    transfer: Transfer,
    /// Whether the mask applies to each dword, or to groups of four that move if any lane is enabled.
    per_dword: bool,
}

impl Block {
    #[inline]
    pub fn of(message: Message) -> Option<Self> {
        use Message::*;
        use Transfer::{Read, Write};
        let (start, owords, transfer, per_dword) = match message {
            BlockRead { surface, owords } | ConstantBlockRead { surface, owords } => {
                (Start::Header { surface, scale: 16 }, owords, Read, false)
            }
            UnalignedBlockRead { surface, owords } | UnalignedConstantBlockRead { surface, owords } => {
                (Start::Header { surface, scale: 1 }, owords, Read, false)
            }
            BlockWrite { surface, owords } => (Start::Header { surface, scale: 16 }, owords, Write, true),
            ScratchRead { offset, grfs, dword_mode } => (Start::Scratch(offset), 2 * grfs, Read, dword_mode),
            ScratchWrite { offset, grfs, dword_mode } => (Start::Scratch(offset), 2 * grfs, Write, dword_mode),
            A64BlockRead { owords, .. } => (Start::Flat, owords, Read, false),
            A64BlockWrite { owords } => (Start::Flat, owords, Write, true),
            _ => return None,
        };
        Some(Block { start, dwords: 4 * usize::from(owords), transfer, per_dword })
    }
}

impl Transaction<'_> {
    #[inline(always)]
    pub(super) fn block(&mut self, block: Block) -> Result<(), Cause> {
        let (storage, start) = match block.start {
            Start::Header { surface, scale } => {
                let (storage, offset) = (self.open(surface)?, u64::from(self.header_field(2, !0)?) * u64::from(scale));
                if storage == Storage::Scratch && offset > u32::MAX.into() {
                    return Err(Cause::ScratchRange { offset, size: self.thread.scratch.data.bytes().len() });
                }
                (storage, offset as u32)
            }
            Start::Scratch(grfs) => (self.open(SURFACE_SCRATCH)?, u32::from(grfs) * 4 * LEGACY_ROW as u32),
            Start::Flat => self
                .memory
                .resolve(u64::from(self.header_field(1, !0)?) << 32 | u64::from(self.header_field(0, !0)?))?,
        };
        let lanes = match (self.unmasked, block.per_dword) {
            (true, _) => !0,
            (false, true) => self.lanes,
            (false, false) => spread(self.lanes, 4),
        };
        let moved = if storage == Storage::Scratch {
            self.move_scratch(block, start as usize, lanes)?
        } else {
            self.move_each(block, storage, start, lanes)?
        };
        self.thread.trace.record(storage.service(Service::Spill), block.transfer, self.lanes.count_ones(), moved);
        Ok(())
    }

    /// Moves a dword at a time, and gives the number that moved.
    #[inline(never)]
    fn move_each(&mut self, block: Block, storage: Storage, start: u32, lanes: u32) -> Result<u32, Cause> {
        let mut moved = 0;
        for dword in (0..block.dwords).filter(|dword| lanes >> (dword % 16) & 1 != 0) {
            let address = Buffer::component_address(start, dword);
            if block.transfer == Transfer::Write {
                let data = self.operand(dword);
                self.space(storage).store(address, 4, data, dword % 16)?;
            } else {
                let (value, poison) = self.space(storage).load(address, 4)?;
                self.respond(dword, value, poison);
            }
            moved += 1;
        }
        Ok(moved)
    }

    /// Likewise for scratch, with poison, in runs of 16 dwords.
    #[inline(always)]
    fn move_scratch(&mut self, block: Block, start: usize, lanes: u32) -> Result<u32, Cause> {
        let Thread { registers, scratch, trace, .. } = &mut *self.thread;
        let size = scratch.data.bytes().len();
        if start / 4 + block.dwords > size / 4 {
            return Err(Cause::ScratchRange { offset: start.max(size) as u64, size });
        }
        let mut moved = 0;
        for first in (0..block.dwords).step_by(16) {
            let count = (block.dwords - first).min(16);
            let (at, lanes) = (start / 4 + first, lanes & first_lanes(count as u32));
            let [data, poison] = [&mut scratch.data, &mut scratch.poison]
                .map(|memory| &mut memory.bytes_mut().as_chunks_mut().0[at..][..count]);
            if block.transfer == Transfer::Write {
                merge(data, &self.payload.data[self.body + first..], lanes, u32::to_le_bytes);
                merge(poison, &self.payload.poison[self.body + first..], lanes, u32::to_le_bytes);
            } else {
                merge(&mut registers.data[self.response + first..], data, lanes, u32::from_le_bytes);
                merge(&mut registers.poison[self.response + first..], poison, lanes, u32::from_le_bytes);
            }
            if lanes != 0 {
                let [low, high] = [lanes.trailing_zeros(), lanes.ilog2()]
                    .map(|lane| (4 * (at as u32 + lane)) >> self.memory.line_shift);
                (low..high + 1).for_each(|line| trace.touch(line));
            }
            moved += lanes.count_ones();
        }
        Ok(moved)
    }
}
