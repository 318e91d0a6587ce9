//! The arithmetic of lanes, slots and registers.

use crate::Simd;

/// Lanes that a flag has a bit for.
const FLAG_BITS: u8 = 16;

/// Where each lane of a value lies in the register file, at one width.
///
/// A *slot* holds a dword for each lane. It is made of *pieces*: adjacent registers with as many lanes as one
/// instruction takes. Where a slot has several, the file is divided evenly and each piece lies in its own part. So
/// consecutive slots give consecutive pieces, which is the layout that a message needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotGrid {
    simd: Simd,
    piece: Simd,
    grf_lanes: u8,
    /// The registers from one piece of a slot to the next.
    pitch: u32,
}

impl SlotGrid {
    pub(super) fn new(simd: Simd, widest: Simd, grf_bytes: usize, grf_count: u32) -> Self {
        let (piece, grf_lanes) = (simd.min(widest), (grf_bytes / 4) as u8);
        assert!(piece.lanes() >= grf_lanes, "at SIMD{simd} a slot would be less than a register");
        SlotGrid { simd, piece, grf_lanes, pitch: grf_count / u32::from(simd.lanes() / piece.lanes()) }
    }

    /// The same grid in a file of so many registers.
    #[must_use]
    pub fn within(self, grf_count: u32) -> Self {
        SlotGrid { pitch: grf_count / u32::from(self.pieces()), ..self }
    }

    pub fn simd(self) -> Simd {
        self.simd
    }

    pub fn lanes(self) -> u8 {
        self.simd.lanes()
    }

    /// The lanes whose dwords fill one register.
    pub fn grf_lanes(self) -> u8 {
        self.grf_lanes
    }

    pub fn grf_dwords(self) -> u32 {
        self.grf_lanes.into()
    }

    pub fn grf_bytes(self) -> u32 {
        4 * self.grf_dwords()
    }

    /// The registers that so many dwords need.
    pub fn grfs_for(self, dwords: u32) -> u32 {
        dwords.div_ceil(self.grf_dwords())
    }

    /// The registers of one slot.
    pub fn slot_grfs(self) -> u8 {
        self.grf_offset(self.lanes())
    }

    /// The width of one piece, and so of a message.
    pub fn piece(self) -> Simd {
        self.piece
    }

    /// How many pieces a slot has.
    pub fn pieces(self) -> u8 {
        self.lanes() / self.piece.lanes()
    }

    pub fn piece_grfs(self) -> u8 {
        self.grf_offset(self.piece.lanes())
    }

    /// The adjacent flags that hold a bit for each lane.
    pub fn flags(self) -> u8 {
        self.lanes().div_ceil(FLAG_BITS)
    }

    /// Which register holds a lane, where the lanes' dwords lie side by side.
    pub fn grf_offset(self, lane: u8) -> u8 {
        lane / self.grf_lanes
    }

    /// Which dword of its register a lane has.
    pub fn dword_in_grf(self, lane: u8) -> u8 {
        lane % self.grf_lanes
    }

    /// The register of a slot that holds a lane.
    pub fn grf(self, slot: u8, lane: u8) -> u8 {
        let (piece, lane) = (lane / self.piece.lanes(), lane % self.piece.lanes());
        (u32::from(piece) * self.pitch) as u8 + slot * self.piece_grfs() + self.grf_offset(lane)
    }

    /// The registers of a slot, in the order of their lanes.
    pub fn grfs_of(self, slot: u8) -> impl Iterator<Item = u8> {
        (0..self.lanes()).step_by(self.grf_lanes.into()).map(move |lane| self.grf(slot, lane))
    }

    /// The slot that a register belongs to.
    pub fn slot_of(self, grf: u8) -> u8 {
        (u32::from(grf) % self.pitch) as u8 / self.piece_grfs()
    }
}
