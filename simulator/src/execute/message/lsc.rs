//! Loads, stores and atomics through the load/store cache.
//!
//! An element that is aligned to its size is in or out of bounds as a whole. Any other goes byte by byte.

use std::convert::identity;

use genlab_isa::{Lsc, LscElement, LscOp, LscPort, LscShape, LscSurface, SURFACE_SCRATCH, SURFACE_STATELESS};
use genlab_semantics::Buffer;

use super::passes::{atomic_steps, passes};
use super::space::{apply_atomic, apply_wide_atomic};
use super::transaction::{Request, SHARED_TAG, Transaction, merge};
use crate::execute::enable::{first_lanes, lanes_of};
use crate::execute::memory::Storage;
use crate::execute::payload::SCRATCH_BASE;
use crate::execute::registers::ADDRESS;
use crate::execute::thread::Thread;
use crate::trace::Service;
use crate::{Cause, Engine};

/// The size of a surface's state. The states of the binding table's entries lie in their order from the heap's start.
const STATE_BYTES: u32 = 64;
/// Where the state of scratch lies.
const SCRATCH_STATE: u32 = SCRATCH_BASE >> 4;

/// Where a message has its elements in its data and its response, in dwords.
#[derive(Clone, Copy)]
struct Layout {
    /// Where the data starts in the payload.
    data: usize,
    /// From one element of a lane to its next.
    pitch: usize,
    /// Of one element.
    dwords: usize,
    /// A bit for each element that moves.
    elements: u64,
}

impl Layout {
    /// For each dword of a lane: which it is in memory, counted from the lane's address, and where in the registers.
    #[inline(always)]
    fn of_lane(self, lane: usize) -> impl Iterator<Item = (usize, usize)> {
        let elements = (0..=self.elements.ilog2() as usize).filter(move |element| self.elements >> element & 1 != 0);
        elements.enumerate().flat_map(move |(number, element)| {
            let (in_memory, in_registers) = (element * self.dwords, number * self.pitch + lane * self.dwords);
            (0..self.dwords).map(move |half| (in_memory + half, in_registers + half))
        })
    }
}

impl Transaction<'_> {
    #[inline(never)]
    pub(super) fn lsc(&mut self, message: &Lsc, engine: Engine, tagged_shared: bool) -> Result<(), Cause> {
        let request = match message.op {
            LscOp::Load => Request::Read,
            LscOp::Store => Request::Write,
            LscOp::Atomic { op, .. } => Request::Atomic(op),
        };
        let (lanes, layout) = (self.lanes & first_lanes(message.lanes.into()), self.layout(message));
        if message.port == LscPort::Typed {
            let (Some(surface), 4, LscElement::D32) = (self.index(message)?, message.address_bytes, message.element)
            else {
                return Err(Cause::Unsupported(format!("the message {message:?}")));
            };
            return self.access_texels(surface, lanes, layout.pitch, request, layout.elements as u32);
        }
        let storage = self.storage(message)?;
        let untag = if tagged_shared && storage == Some(Storage::Shared) { !SHARED_TAG } else { !0 };
        let is_dwords = message.element == LscElement::D32 && message.address_bytes == 4 && untag == !0;
        let is_done = match (storage, request, message.shape) {
            _ if !is_dwords || !engine.takes_shortcuts() => false,
            (Some(Storage::Scratch), Request::Read | Request::Write, LscShape::Vector(1)) => {
                self.move_run(message, lanes, layout)
            }
            (Some(storage @ (Storage::Buffer(_) | Storage::Shared)), Request::Read, LscShape::Vector(..=4)) => {
                self.gather_vectors(message, storage, lanes, layout)?
            }
            _ => false,
        };
        let dwords = layout.elements.count_ones() * layout.dwords as u32;
        for pass in passes(if is_done { 0 } else { lanes }, dwords, &self.memory.rate) {
            for lane in lanes_of(pass) {
                let address = self.address(message, lane)?;
                let (storage, address) = match storage {
                    Some(storage) => (storage, address as u32 & untag),
                    None => self.memory.resolve(address)?,
                };
                self.serve_lane(message, request, layout, storage, address, lane)?;
            }
            self.thread.trace.end_pass();
        }
        let in_scratch = if message.surface == LscSurface::SPILLS { Service::Spill } else { Service::Private };
        let service = storage.map_or(Service::Global, |storage| storage.service(in_scratch));
        let work = match request {
            Request::Atomic(op) if service != Service::Shared => {
                let addresses = lanes_of(lanes).map(|lane| self.address(message, lane).unwrap_or(0) as u32 / 4);
                atomic_steps(addresses, op, &self.memory.rate)
            }
            _ => lanes.count_ones(),
        };
        self.thread.trace.record(service, request.transfer(), work, lanes.count_ones() * dwords);
        Ok(())
    }

    #[inline(always)]
    fn layout(&self, message: &Lsc) -> Layout {
        let (dwords, lanes) = (usize::from(message.element.register_bytes()) / 4, usize::from(message.lanes));
        let (pitch, elements) = match message.shape {
            LscShape::Vector(count) => (lanes.max(self.row) * dwords, u64::MAX >> (64 - count)),
            LscShape::Channels(channels) => (lanes.max(self.row), channels.into()),
            LscShape::Transposed(count) => (dwords, u64::MAX >> (64 - count)),
        };
        // The addresses of a few lanes may be padded. Otherwise the two payloads count as one, wherever they are split.
        let data = if lanes < self.row && self.envelope.second_length > 0 {
            usize::from(self.envelope.payload_length) * self.row
        } else {
            (lanes * usize::from(message.address_bytes) / 4).max(1).next_multiple_of(self.row)
        };
        Layout { data, pitch, dwords, elements }
    }

    #[inline(always)]
    fn address_dword(&self, dword: u8) -> Result<u32, Cause> {
        let element = self.thread.registers.read(ADDRESS + usize::from(dword % 8) * 4, 4);
        Cause::forbid_poison((element.poison != 0).into(), "a descriptor").map(|()| element.bits as u32)
    }

    /// The entry of the binding table that the message names, if it is not flat.
    #[inline(always)]
    fn index(&self, message: &Lsc) -> Result<Option<u8>, Cause> {
        Ok(Some(match message.surface {
            LscSurface::Flat => return Ok(None),
            LscSurface::Table(index) => index,
            LscSurface::IndirectTable(dword) => (self.address_dword(dword)? >> 24) as u8,
            LscSurface::Bindless(dword) | LscSurface::State(dword) => {
                let offset = self.address_dword(dword)?;
                let index = u8::try_from(offset / STATE_BYTES).ok().filter(|&index| index < SURFACE_SCRATCH);
                index.ok_or_else(|| Cause::Illegal(format!("no surface has its state at {offset:#x}")))?
            }
        }))
    }

    /// What the addresses count from, unless they are flat.
    #[inline(always)]
    fn storage(&self, message: &Lsc) -> Result<Option<Storage>, Cause> {
        if let LscSurface::State(dword) = message.surface
            && self.address_dword(dword)? == SCRATCH_STATE
        {
            return Ok(Some(Storage::Scratch));
        }
        match self.index(message)? {
            None if message.port == LscPort::Shared => Ok(Some(Storage::Shared)),
            None | Some(SURFACE_STATELESS) => Ok(None),
            Some(index) => match self.memory.storage(index)? {
                buffer @ Storage::Buffer(_) => Ok(Some(buffer)),
                _ => Err(Cause::Surface(index)),
            },
        }
    }

    #[inline(always)]
    fn address(&self, message: &Lsc, lane: usize) -> Result<u64, Cause> {
        let part = |index| self.defined(index, lane, "an address");
        let narrow = match message.address_bytes {
            8 => {
                let whole = u64::from(part(2 * lane + 1)?) << 32 | u64::from(part(2 * lane)?);
                return Ok(whole.wrapping_add_signed(message.offset.into()));
            }
            2 => {
                let (word, poison) = self.word(0, lane);
                Cause::forbid_poison(u32::from(poison != 0) << lane, "an address").map(|()| word)?
            }
            _ => part(lane)?,
        };
        Ok(narrow.wrapping_add_signed(message.offset).into())
    }

    #[inline(always)]
    fn serve_lane(
        &mut self,
        message: &Lsc,
        request: Request,
        layout: Layout,
        storage: Storage,
        address: u32,
        lane: usize,
    ) -> Result<(), Cause> {
        if let Request::Atomic(op) = request {
            return self.update(message, op, layout, storage, address, lane);
        }
        let bytes = u32::from(message.element.memory_bytes().min(4));
        let size = if address.is_multiple_of(bytes) { bytes } else { 1 };
        for (dword, slot) in layout.of_lane(lane) {
            let first = Buffer::component_address(address, dword);
            let pieces = (0..bytes).step_by(size as usize).map(|byte| (first.wrapping_add(byte), 8 * byte));
            if request == Request::Read {
                let (mut value, mut poison) = (0, 0);
                for (address, shift) in pieces {
                    let piece = self.space(storage).load(address, size)?;
                    (value, poison) = (value | piece.0 << shift, poison | piece.1 << shift);
                }
                self.respond(slot, value, poison);
            } else {
                let (value, poison) = self.operand(layout.data + slot);
                for (address, shift) in pieces {
                    self.space(storage).store(address, size, (value >> shift, poison >> shift), lane)?;
                }
            }
        }
        Ok(())
    }

    fn update(
        &mut self,
        message: &Lsc,
        op: genlab_isa::AtomicOp,
        layout: Layout,
        storage: Storage,
        address: u32,
        lane: usize,
    ) -> Result<(), Cause> {
        let (mut operands, mut old) = ([0; 2], 0);
        for (half, slot) in layout.of_lane(lane) {
            let dwords = self.atomic_operands(op, layout.data + slot, layout.pitch, lane)?;
            operands.iter_mut().zip(dwords).for_each(|(operand, dword)| *operand |= u64::from(dword) << (32 * half));
            let (value, poison) = self.space(storage).load(Buffer::component_address(address, half), 4)?;
            Cause::forbid_poison(u32::from(poison != 0) << lane, "an atomic's operand")?;
            old |= u64::from(value) << (32 * half);
        }
        let outcome = match message.element {
            LscElement::D32 => {
                let (new, returned) = apply_atomic(op, old as u32, operands.map(|operand| operand as u32));
                Some((new.into(), returned.into()))
            }
            LscElement::D64 => apply_wide_atomic(op, old, operands),
            _ => None,
        };
        let (new, returned) = outcome.ok_or_else(|| Cause::Unsupported(format!("the message {message:?}")))?;
        for (half, slot) in layout.of_lane(lane) {
            let dword = |qword: u64| (qword >> (32 * half)) as u32;
            self.space(storage).store(Buffer::component_address(address, half), 4, (dword(new), 0), lane)?;
            self.respond(slot, dword(returned), 0);
        }
        Ok(())
    }

    /// The fast path for spills and fills: consecutive dwords of scratch. Otherwise it changes nothing and returns false.
    #[inline(always)]
    fn move_run(&mut self, message: &Lsc, lanes: u32, layout: Layout) -> bool {
        let (payload, width) = (self.payload, usize::from(message.lanes));
        let Some(first) = lanes_of(lanes).next() else { return false };
        let origin = payload.data[first].wrapping_sub(4 * first as u32);
        let stray = (0..width).fold(0, |stray, lane| {
            let wrong = payload.data[lane] ^ origin.wrapping_add(4 * lane as u32) | payload.poison[lane];
            stray | u32::from(wrong != 0) << lane
        });
        let start = origin.wrapping_add_signed(message.offset) as usize;
        let Thread { registers, scratch, trace, .. } = &mut *self.thread;
        if stray & lanes != 0 || !start.is_multiple_of(4) || start + 4 * width > scratch.data.bytes().len() {
            return false;
        }
        let [data, poison] = [&mut scratch.data, &mut scratch.poison]
            .map(|memory| &mut memory.bytes_mut().as_chunks_mut().0[start / 4..][..width]);
        if message.op == LscOp::Store {
            merge(data, &payload.data[layout.data..], lanes, u32::to_le_bytes);
            merge(poison, &payload.poison[layout.data..], lanes, u32::to_le_bytes);
        } else {
            merge(&mut registers.data[self.response..], data, lanes, u32::from_le_bytes);
            merge(&mut registers.poison[self.response..], poison, lanes, u32::from_le_bytes);
        }
        let line = |lane: usize| ((start + 4 * lane) >> self.memory.line_shift) as u32;
        for pass in passes(lanes, 1, &self.memory.rate) {
            let (low, high) = (line(pass.trailing_zeros() as usize), line(pass.ilog2() as usize));
            if high - low < 2 {
                (low..=high).for_each(|line| trace.touch(line));
            } else {
                lanes_of(pass).for_each(|lane| trace.touch(line(lane)));
            }
            trace.end_pass();
        }
        true
    }

    /// The fast path for the commonest message: a load of aligned dwords from memory that holds no poison.
    #[inline(always)]
    fn gather_vectors(&mut self, message: &Lsc, storage: Storage, lanes: u32, layout: Layout) -> Result<bool, Cause> {
        let (payload, components) = (self.payload, layout.elements as u32);
        let address = |lane: usize| payload.data[lane].wrapping_add_signed(message.offset);
        if lanes_of(lanes).any(|lane| address(lane) & 3 | payload.poison[lane] != 0) {
            return Ok(false);
        }
        let passes = passes(lanes, components.count_ones(), &self.memory.rate);
        let (mut space, mut vector, mut columns) = (self.space(storage), [0; 4], [[0; 32]; 4]);
        for pass in passes {
            let mut previous = None;
            for lane in lanes_of(pass) {
                if previous.replace(address(lane)) != Some(address(lane)) {
                    space.load_vector(address(lane), components, &mut vector)?;
                }
                columns.iter_mut().zip(vector).for_each(|(column, dword)| column[lane % 32] = dword);
            }
            space.end_pass();
        }
        for component in lanes_of(components) {
            let (first, registers) = (self.response + component * layout.pitch, &mut self.thread.registers);
            merge(&mut registers.data[first..], &columns[component % 4], lanes, identity);
            merge(&mut registers.poison[first..], &[0; 32], lanes, identity);
        }
        Ok(true)
    }
}
