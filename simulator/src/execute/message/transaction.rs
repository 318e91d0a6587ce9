//! One message being served: reading its header and operands, and writing its response.

use genlab_isa::{AtomicOp, Envelope, Features};

use crate::Cause;
use crate::execute::draw::Drawing;
use crate::execute::enable::lanes_of;
use crate::execute::memory::Memory;
use crate::execute::registers::{LEGACY_ROW, MAX_ROW, Registers};
use crate::execute::thread::Thread;
use crate::trace::Transfer;

/// Both payloads of a split send, at their longest.
const PAYLOAD_WORDS: usize = 32 * MAX_ROW;

/// What IGC sets in addresses of shared memory.
pub(super) const SHARED_TAG: u32 = 1 << 28;

// For each kind of header, the dwords and their bits that must be as in r0.
pub(super) const SCRATCH_FIELDS: [(usize, u32); 2] = [(3, 0xf), (5, !0x3ff)];
pub(super) const END_FIELDS: [(usize, u32); 2] = [(0, !0), (5, !0)];

/// A copy of the payload, since the response may overwrite its registers.
pub(super) struct Payload {
    pub data: [u32; PAYLOAD_WORDS],
    pub poison: [u32; PAYLOAD_WORDS],
}

impl Payload {
    pub fn new() -> Self {
        Payload { data: [0; PAYLOAD_WORDS], poison: [0; PAYLOAD_WORDS] }
    }

    /// Copies in the GRFs that start at these dwords of the register file.
    #[inline(always)]
    pub fn gather(&mut self, registers: &Registers, starts: impl Iterator<Item = usize>) {
        if registers.row == MAX_ROW {
            self.gather_rows::<MAX_ROW>(registers, starts);
        } else {
            self.gather_rows::<LEGACY_ROW>(registers, starts);
        }
    }

    #[inline(always)]
    fn gather_rows<const ROW: usize>(&mut self, registers: &Registers, starts: impl Iterator<Item = usize>) {
        starts.enumerate().for_each(|(index, start)| {
            self.data[index * ROW..][..ROW].copy_from_slice(&registers.data[start..][..ROW]);
            self.poison[index * ROW..][..ROW].copy_from_slice(&registers.poison[start..][..ROW]);
        });
    }
}

pub(super) struct Transaction<'a> {
    pub envelope: &'a Envelope,
    pub payload: &'a Payload,
    /// Where the payload goes on after its header, and where the response goes, in dwords.
    pub body: usize,
    pub response: usize,
    /// Dwords in a GRF.
    pub row: usize,
    /// The enabled lanes.
    pub lanes: u32,
    pub exec_size: usize,
    pub channel_offset: usize,
    /// Whether NoMask enables a whole block, whatever the execution size.
    pub unmasked: bool,
    pub thread: &'a mut Thread,
    pub memory: &'a mut Memory,
    pub drawing: Option<&'a Drawing<'a>>,
}

impl Transaction<'_> {
    pub fn features(&self) -> &'static Features {
        &self.thread.registers.target.features
    }

    /// Some bits of a dword of the header.
    #[inline(always)]
    pub fn header_field(&self, dword: usize, bits: u32) -> Result<u32, Cause> {
        if self.payload.poison[dword] & bits != 0 {
            return Err(Cause::Header { dword, problem: "was never written" });
        }
        Ok(self.payload.data[dword] & bits)
    }

    /// Likewise, but `default` if the message has no header.
    pub fn optional_field(&self, dword: usize, bits: u32, default: u32) -> Result<u32, Cause> {
        if self.envelope.header { self.header_field(dword, bits) } else { Ok(default) }
    }

    /// The lanes that the header of an untyped or typed message allows: all, if there is none.
    pub fn header_lanes(&self) -> Result<u32, Cause> {
        self.optional_field(7, 0xffff, !0)
    }

    #[inline(always)]
    pub fn check_header(&self, fields: &[(usize, u32)]) -> Result<(), Cause> {
        for &(dword, bits) in fields {
            if self.header_field(dword, bits)? != self.thread.header[dword] & bits {
                return Err(Cause::Header { dword, problem: "is not what the thread was given in r0" });
            }
        }
        Ok(())
    }

    /// A barrier without an ID says how many threads signal it, and how many wait: all of the workgroup's.
    pub fn check_barrier_counts(&self) -> Result<(), Cause> {
        if self.header_field(2, 0xffff_0000)? >> 16 != (self.thread.header[2] >> 24) * 0x0101 {
            return Err(Cause::Header { dword: 2, problem: "does not count the workgroup's threads" });
        }
        Ok(())
    }

    /// The dwords of payload after the header.
    pub fn body_length(&self) -> usize {
        usize::from(self.envelope.payload_length + self.envelope.second_length) * self.row - self.body
    }

    /// A dword after the header, and its poison.
    #[inline]
    pub fn operand(&self, index: usize) -> (u32, u32) {
        (self.payload.data[self.body + index], self.payload.poison[self.body + index])
    }

    /// A dword after the header, which a lane needs for `what`.
    #[inline]
    pub fn defined(&self, index: usize, lane: usize, what: &'static str) -> Result<u32, Cause> {
        let (value, poison) = self.operand(index);
        Cause::forbid_poison(u32::from(poison != 0) << lane, what).map(|()| value)
    }

    /// The operands of an atomic in one lane. The first is at `index`, and the second `step` later.
    pub fn atomic_operands(&self, op: AtomicOp, index: usize, step: usize, lane: usize) -> Result<[u32; 2], Cause> {
        let mut operands = [0; 2];
        for (number, operand) in operands.iter_mut().enumerate().take(op.operands().into()) {
            *operand = self.defined(index + number * step, lane, "an atomic's operand")?;
        }
        Ok(operands)
    }

    /// Writes a dword of the response, unless the descriptor stops short of it.
    #[inline]
    pub fn respond(&mut self, index: usize, value: u32, poison: u32) {
        if index < usize::from(self.envelope.response_length) * self.row {
            self.thread.registers.data[self.response + index] = value;
            self.thread.registers.poison[self.response + index] = poison;
        }
    }
}

/// Copies the items of `lanes`.
#[inline(always)]
pub(super) fn merge<A: Copy, B>(to: &mut [B], from: &[A], lanes: u32, convert: impl Fn(A) -> B) {
    // Whole GRFs are copied in line, where a loop over items would become a call.
    match lanes {
        0xffff => to[..16].iter_mut().zip(&from[..16]).for_each(|(to, &from)| *to = convert(from)),
        0xff => to[..8].iter_mut().zip(&from[..8]).for_each(|(to, &from)| *to = convert(from)),
        u32::MAX => to[..32].iter_mut().zip(&from[..32]).for_each(|(to, &from)| *to = convert(from)),
        _ => lanes_of(lanes).for_each(|lane| to[lane] = convert(from[lane])),
    }
}

/// What each lane of a message does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Request {
    Read,
    Write,
    Atomic(AtomicOp),
}

impl Request {
    pub fn transfer(self) -> Transfer {
        match self {
            Request::Read => Transfer::Read,
            Request::Write => Transfer::Write,
            Request::Atomic(_) => Transfer::Atomic,
        }
    }
}
