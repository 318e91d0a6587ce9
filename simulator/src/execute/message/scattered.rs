//! Data port messages in which each lane has an address: untyped, byte and dword scattered, and A64.

use std::convert::identity;

use genlab_isa::{AtomicOp, Message, Simd};
use genlab_semantics::Buffer;

use super::passes::{atomic_steps, passes};
use super::space::{apply_atomic, apply_wide_atomic};
use super::transaction::{Request, Transaction, merge};
use crate::execute::enable::{first_lanes, lanes_of};
use crate::execute::memory::Storage;
use crate::trace::Service;
use crate::{Cause, Engine};

/// How a lane's address is read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Addressing {
    /// In bytes. A header holds a lane mask.
    Untyped(u8),
    /// In units of `scale` bytes. A header holds an offset in the same units.
    Scaled { surface: u8, scale: u32 },
    /// 64 bits.
    Flat,
}

/// What each lane moves.
#[derive(Clone, Copy)]
enum Items {
    /// For each set bit k, the aligned dword at 4k. Each has a run of lanes to itself.
    Dwords(u32),
    /// So many qwords, each with a run of lanes.
    Qwords(u32),
    /// 1, 2 or 4 bytes at any alignment, in one dword whose other bytes are undefined.
    Bytes(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Scatter {
    addressing: Addressing,
    width: usize,
    items: Items,
    request: Request,
}

impl Scatter {
    #[inline]
    pub fn of(message: Message) -> Option<Self> {
        use Addressing::{Flat, Scaled, Untyped};
        use Items::{Bytes, Dwords, Qwords};
        use Message::*;
        use Request::{Atomic, Read, Write};
        let elements = |element_bytes: u8, count: u8| match (element_bytes, u32::from(count)) {
            (1, 8) => Qwords(1),
            (1, count) => Bytes(count),
            (4, count) => Dwords(first_lanes(count)),
            (_, count) => Qwords(count),
        };
        let (addressing, simd, items, request) = match message {
            UntypedRead { surface, simd, components } => (Untyped(surface), simd, Dwords(components.into()), Read),
            UntypedWrite { surface, simd, components } => (Untyped(surface), simd, Dwords(components.into()), Write),
            UntypedAtomic { surface, simd, op, .. } => (Untyped(surface), simd, Dwords(1), Atomic(op)),
            ByteScatteredRead { surface, simd, bytes } => {
                (Scaled { surface, scale: 1 }, simd, Bytes(bytes.into()), Read)
            }
            ByteScatteredWrite { surface, simd, bytes } => {
                (Scaled { surface, scale: 1 }, simd, Bytes(bytes.into()), Write)
            }
            DwordScatteredRead { surface, simd } => (Scaled { surface, scale: 4 }, simd, Dwords(1), Read),
            DwordScatteredWrite { surface, simd } => (Scaled { surface, scale: 4 }, simd, Dwords(1), Write),
            A64UntypedRead { simd, components } => (Flat, simd, Dwords(components.into()), Read),
            A64UntypedWrite { simd, components } => (Flat, simd, Dwords(components.into()), Write),
            A64ScatteredRead { simd, element_bytes, count } => (Flat, simd, elements(element_bytes, count), Read),
            A64ScatteredWrite { simd, element_bytes, count } => (Flat, simd, elements(element_bytes, count), Write),
            A64Atomic { op, wide: false, .. } => (Flat, Simd::X8, Dwords(1), Atomic(op)),
            A64Atomic { op, wide: true, .. } => (Flat, Simd::X8, Qwords(1), Atomic(op)),
            _ => return None,
        };
        Some(Scatter { addressing, width: simd.lanes().into(), items, request })
    }

    /// A bit for each dword that a lane moves.
    fn dwords(&self) -> u32 {
        match self.items {
            Items::Dwords(components) => components,
            Items::Qwords(count) => first_lanes(2 * count),
            Items::Bytes(_) => 1,
        }
    }

    /// Where a lane's `number`th dword lies in the data or the response.
    #[inline]
    fn slot(&self, number: usize, lane: usize) -> usize {
        match self.items {
            Items::Qwords(_) => (number / 2 * self.width + lane) * 2 + number % 2,
            _ => number * self.width + lane,
        }
    }

    /// Where the data starts, after the addresses.
    fn data(&self) -> usize {
        if self.addressing == Addressing::Flat { 2 * self.width } else { self.width }
    }
}

impl Transaction<'_> {
    #[inline(never)]
    pub(super) fn scatter(&mut self, scatter: Scatter, engine: Engine) -> Result<(), Cause> {
        let mut lanes = self.lanes & first_lanes(scatter.width as u32);
        let (surface, offset, scale) = match scatter.addressing {
            Addressing::Untyped(surface) => {
                lanes &= self.header_lanes()?;
                (Some(self.open(surface)?), 0, 1)
            }
            Addressing::Scaled { surface, scale } => (Some(self.open(surface)?), self.optional_field(2, !0, 0)?, scale),
            Addressing::Flat => (None, 0, 1),
        };
        let is_untyped_read = matches!((scatter.addressing, scatter.request), (Addressing::Untyped(_), Request::Read));
        let mut rest = lanes;
        if let Some(storage @ (Storage::Buffer(_) | Storage::Shared)) = surface
            && is_untyped_read
            && engine.takes_shortcuts()
        {
            self.gather(&scatter, storage, std::mem::take(&mut rest))?;
        }
        for pass in passes(rest, scatter.dwords().count_ones(), &self.memory.rate) {
            for lane in lanes_of(pass) {
                let part = |index| self.defined(index, lane, "an address");
                let (storage, address) = match surface {
                    Some(storage) => (
                        storage,
                        part(lane)?.wrapping_add(offset).wrapping_mul(scale).wrapping_sub(self.origin(storage)),
                    ),
                    None => self.memory.resolve(u64::from(part(2 * lane + 1)?) << 32 | u64::from(part(2 * lane)?))?,
                };
                match (scatter.items, scatter.request) {
                    (Items::Bytes(count), _) => self.move_bytes(&scatter, storage, address, count, lane)?,
                    (Items::Qwords(_), Request::Atomic(op)) => {
                        self.update_qword(&scatter, storage, address, op, lane)?
                    }
                    _ => self.move_dwords(&scatter, storage, address, lane)?,
                }
            }
            self.thread.trace.end_pass();
        }
        let service = surface.map_or(Service::Global, |storage| storage.service(Service::Private));
        let dwords = lanes.count_ones() * scatter.dwords().count_ones();
        let work = match scatter.request {
            Request::Atomic(op) if service != Service::Shared => {
                let addresses = lanes_of(lanes).map(|lane| self.operand(lane * scatter.data() / scatter.width).0 / 4);
                atomic_steps(addresses, op, &self.memory.rate)
            }
            _ => lanes.count_ones(),
        };
        self.thread.trace.record(service, scatter.request.transfer(), work, dwords);
        Ok(())
    }

    /// The fast path for the commonest message: an untyped read of memory that holds no poison.
    #[inline(never)]
    fn gather(&mut self, scatter: &Scatter, storage: Storage, lanes: u32) -> Result<(), Cause> {
        let poison = &self.payload.poison[self.body..][..scatter.width];
        if poison.iter().fold(0, |any, bits| any | bits) != 0 {
            lanes_of(lanes).try_for_each(|lane| self.defined(lane, lane, "an address").map(drop))?;
        }
        let addresses = &self.payload.data[self.body..][..scatter.width];
        let passes = passes(lanes, scatter.dwords().count_ones(), &self.memory.rate);
        let (components, mut space) = (scatter.dwords(), self.space(storage));
        let (mut vector, mut columns) = ([0; 4], [[0; 32]; 4]);
        for pass in passes {
            let mut previous = None;
            for lane in lanes_of(pass) {
                if previous.replace(addresses[lane]) != Some(addresses[lane]) {
                    space.load_vector(addresses[lane], components, &mut vector)?;
                }
                columns.iter_mut().zip(vector).for_each(|(column, dword)| column[lane % 32] = dword);
            }
            space.end_pass();
        }
        for (number, component) in lanes_of(components).enumerate() {
            let (first, registers) = (self.response + number * scatter.width, &mut self.thread.registers);
            merge(&mut registers.data[first..][..scatter.width], &columns[component % 4], lanes, identity);
            merge(&mut registers.poison[first..][..scatter.width], &[0; 32], lanes, identity);
        }
        Ok(())
    }

    #[inline(always)]
    fn move_dwords(&mut self, scatter: &Scatter, storage: Storage, address: u32, lane: usize) -> Result<(), Cause> {
        for (number, component) in lanes_of(scatter.dwords()).enumerate() {
            let (address, slot) = (Buffer::component_address(address, component), scatter.slot(number, lane));
            match scatter.request {
                Request::Read => {
                    let (value, poison) = self.space(storage).load(address, 4)?;
                    self.respond(slot, value, poison);
                }
                Request::Write => {
                    let data = self.operand(scatter.data() + slot);
                    self.space(storage).store(address, 4, data, lane)?;
                }
                Request::Atomic(op) => {
                    let operands = self.atomic_operands(op, scatter.data() + slot, scatter.width, lane)?;
                    let mut space = self.space(storage);
                    let (old, poison) = space.load(address, 4)?;
                    let (new, returned) = apply_atomic(op, old, operands);
                    space.store(address, 4, (new, poison), lane)?;
                    self.respond(slot, returned, poison);
                }
            }
        }
        Ok(())
    }

    fn update_qword(
        &mut self,
        scatter: &Scatter,
        storage: Storage,
        address: u32,
        op: AtomicOp,
        lane: usize,
    ) -> Result<(), Cause> {
        let (mut operands, mut old) = ([0; 2], 0);
        for half in 0..2 {
            let dwords =
                self.atomic_operands(op, scatter.data() + scatter.slot(half, lane), 2 * scatter.width, lane)?;
            operands.iter_mut().zip(dwords).for_each(|(operand, dword)| *operand |= u64::from(dword) << (32 * half));
            old |= u64::from(self.space(storage).load(Buffer::component_address(address, half), 4)?.0) << (32 * half);
        }
        let (new, returned) = apply_wide_atomic(op, old, operands)
            .ok_or_else(|| Cause::Unsupported("64-bit atomics on floats".into()))?;
        for half in 0..2 {
            let dword = |qword: u64| (qword >> (32 * half)) as u32;
            self.space(storage).store(Buffer::component_address(address, half), 4, (dword(new), 0), lane)?;
            self.respond(scatter.slot(half, lane), dword(returned), 0);
        }
        Ok(())
    }

    fn move_bytes(
        &mut self,
        scatter: &Scatter,
        storage: Storage,
        address: u32,
        count: u32,
        lane: usize,
    ) -> Result<(), Cause> {
        // An aligned item is in or out of bounds as a whole. Any other goes byte by byte.
        let size = if address.is_multiple_of(count) { count } else { 1 };
        let pieces = (0..count).step_by(size as usize).map(|byte| (address.wrapping_add(byte), 8 * byte));
        if scatter.request == Request::Read {
            let (mut value, mut poison) = (0, self.thread.registers.undefined & !first_lanes(8 * count));
            for (address, shift) in pieces {
                let piece = self.space(storage).load(address, size)?;
                (value, poison) = (value | piece.0 << shift, poison | piece.1 << shift);
            }
            self.respond(lane, value, poison);
        } else {
            let (value, poison) = self.operand(scatter.data() + lane);
            for (address, shift) in pieces {
                self.space(storage).store(address, size, (value >> shift, poison >> shift), lane)?;
            }
        }
        Ok(())
    }
}
