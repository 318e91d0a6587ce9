//! Messages to the load/store cache (LSC). They have no header: the addresses come first, and then the data.
//!
//! Unlike the data port's, they take their width from the instruction.

use std::ops::RangeInclusive;

use super::operations::AtomicOp;

/// A load, a store or an atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lsc {
    pub port: LscPort,
    pub op: LscOp,
    pub surface: LscSurface,
    /// 2, 4 or 8.
    pub address_bytes: u8,
    pub element: LscElement,
    pub shape: LscShape,
    /// The execution size.
    pub lanes: u8,
    /// Bytes that are added to every address, on targets with `address_offsets`.
    pub offset: i32,
    /// The cache policy. 0 leaves it to the surface.
    pub cache: u8,
}

/// The shared function that serves a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LscPort {
    /// Buffers and scratch.
    Global,
    Shared,
    /// Storage images. An address is up to four coordinates: u, v, r, lod.
    Typed,
    /// Vertices, where [`Features::lsc_urb`](crate::Features::lsc_urb) holds. An address is a handle, plus bytes.
    Urb,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LscOp {
    Load,
    Store,
    Atomic { op: AtomicOp, returns: bool },
}

/// What the addresses count from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LscSurface {
    /// The start of all memory, or of shared memory.
    Flat,
    /// This entry of the binding table.
    Table(u8),
    /// The entry in the top byte of this dword of a0.
    IndirectTable(u8),
    /// The state in the bindless heap whose offset is in this dword of a0.
    Bindless(u8),
    /// Likewise in the heap of surface states, where scratch has one.
    State(u8),
}

/// An item in memory, and in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LscElement {
    D8,
    D16,
    D32,
    D64,
    /// A byte in memory, zero-extended to a dword.
    D8U32,
    /// A word in memory, zero-extended to a dword.
    D16U32,
}

/// The elements that an address leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LscShape {
    /// So many consecutive ones for each lane. Each has whole registers to itself.
    Vector(u8),
    /// Likewise, those of the first four that have a bit.
    Channels(u8),
    /// So many consecutive ones from one address, side by side in the registers.
    Transposed(u8),
}

impl LscSurface {
    /// Scratch, as spills and fills reach it. Nothing else tells them from accesses to private arrays, so the dwords of
    /// a0 are those that Mesa takes for each.
    pub const SPILLS: Self = Self::State(2);
    pub const PRIVATE: Self = Self::State(1);

    /// The dword of a0 that names it.
    pub const fn address_dword(self) -> Option<u8> {
        match self {
            Self::Flat | Self::Table(_) => None,
            Self::IndirectTable(dword) | Self::Bindless(dword) | Self::State(dword) => Some(dword),
        }
    }

    /// The bits of a signed [`Lsc::offset`].
    pub(crate) const fn offset_bits(self) -> u32 {
        match self {
            Self::Flat => 20,
            Self::Table(_) => 12,
            Self::IndirectTable(_) => 1,
            Self::Bindless(_) | Self::State(_) => 17,
        }
    }

    /// Whether a message to it has room for this [`Lsc::offset`].
    pub const fn takes_offset(self, offset: i32) -> bool {
        matches!(offset >> (self.offset_bits() - 1), 0 | -1)
    }
}

impl LscElement {
    pub const fn memory_bytes(self) -> u8 {
        match self {
            Self::D8 | Self::D8U32 => 1,
            Self::D16 | Self::D16U32 => 2,
            Self::D32 => 4,
            Self::D64 => 8,
        }
    }

    pub const fn register_bytes(self) -> u8 {
        if matches!(self, Self::D8U32 | Self::D16U32) { 4 } else { self.memory_bytes() }
    }
}

impl LscShape {
    /// The elements that move for each address.
    pub const fn count(self) -> u8 {
        match self {
            Self::Vector(count) | Self::Transposed(count) => count,
            Self::Channels(channels) => channels.count_ones() as u8,
        }
    }
}

impl Lsc {
    /// The cache policy that passes the L1 by, and uses L3.
    pub const COHERENT: u8 = 2;

    /// The one that passes L3 by too.
    pub const UNCACHED: u8 = 1;

    /// A message on dwords, with 32-bit addresses.
    pub const fn new(port: LscPort, op: LscOp, surface: LscSurface, shape: LscShape, lanes: u8) -> Self {
        Self { port, op, surface, address_bytes: 4, element: LscElement::D32, shape, lanes, offset: 0, cache: 0 }
    }

    /// Whether it is served by L3 or memory, whatever the L1 holds.
    pub const fn bypasses_l1(&self) -> bool {
        matches!(self.op, LscOp::Atomic { .. }) || matches!(self.cache, Self::UNCACHED | Self::COHERENT)
    }

    /// The GRFs of addresses, of data and of response, if the registers are laid out for `lanes`.
    pub(super) fn grfs(&self, lanes: u8, grf_bytes: usize) -> (u8, u8, u8) {
        let grfs = |count: u8, bytes: u8| (usize::from(count) * usize::from(bytes)).div_ceil(grf_bytes) as u8;
        let bytes = self.element.register_bytes();
        let elements = match self.shape {
            LscShape::Transposed(count) => grfs(count, bytes),
            shape => shape.count().saturating_mul(grfs(lanes, bytes)),
        };
        let (data, response) = match self.op {
            LscOp::Load => (0, elements),
            LscOp::Store => (elements, 0),
            LscOp::Atomic { op, returns } => (elements.saturating_mul(op.operands()), elements * u8::from(returns)),
        };
        (grfs(lanes, self.address_bytes), data, response)
    }

    /// The GRFs of both payloads together, and of the response. Fewer lanes than fill a register may be padded to one.
    pub(super) fn lengths(&self, grf_bytes: usize) -> (RangeInclusive<u8>, RangeInclusive<u8>) {
        let (addresses, data, response) = self.grfs(self.lanes, grf_bytes);
        let padded = self.grfs(self.lanes.max((grf_bytes / 4) as u8), grf_bytes);
        let coordinates = if self.port == LscPort::Typed { 4 } else { 1 };
        (addresses.saturating_add(data)..=(coordinates * padded.0).saturating_add(padded.1), response..=padded.2)
    }
}
