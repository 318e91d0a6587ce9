//! The dwords that loads and stores touch, and which of them can be the same memory.

use smallvec::SmallVec;

use crate::optimise::simplify::Findings;
use crate::{Inst, InstKind, Interface, Operand, Space, Width};

/// One dword for each lane. Two with equal places are the same in every lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub space: Space,
    pub base: Operand,
    pub offset: u32,
}

/// A place, and what is known of its address.
#[derive(Clone, Copy)]
pub struct Cell {
    pub place: Place,
    /// The first and the last dword of its space that it can be.
    first: u32,
    last: u32,
    /// Its addresses in two lanes differ by a multiple of this.
    spacing: u32,
}

/// The cells of a load or store of dwords that is not volatile, and none for any other instruction.
pub fn cells(inst: &Inst, findings: &Findings) -> SmallVec<[Cell; 4]> {
    let (space, count) = match inst.kind {
        InstKind::Load { space, width: Width::Dword } if !inst.volatile => (space, inst.results.len()),
        InstKind::Store { space, width: Width::Dword } if !inst.volatile => (space, inst.operands.len() - 1),
        _ => return SmallVec::new(),
    };
    let address = inst.operands[0];
    let (facts, (base, offset)) = (findings.facts(address), findings.split(address));
    let spacing = findings.spacing.get(&address).copied().unwrap_or(1);
    let cell = |bytes: u32| {
        let (first, last) = facts.max.checked_add(bytes).map_or((0, !0), |max| (facts.min + bytes, max));
        let place = Place { space, base, offset: offset.wrapping_add(bytes) };
        Cell { place, first: first / 4, last: last / 4, spacing }
    };
    (0..count as u32).map(|component| cell(4 * component)).collect()
}

impl Cell {
    pub fn is_in_bounds(self, interface: &Interface) -> bool {
        self.place.space == Space::Shared && self.last < interface.shared_bytes / 4
    }

    /// Whether this in one lane can be the other in any lane.
    pub fn may_meet(self, other: Cell, interface: &Interface) -> bool {
        match (self.place.space, other.place.space) {
            (Space::Buffer(ours), Space::Buffer(theirs)) => {
                let (ours, theirs) = (&interface.buffers[ours], &interface.buffers[theirs]);
                if ours.binding != theirs.binding {
                    return !ours.restrict && !theirs.restrict;
                }
            }
            (ours, theirs) if ours != theirs => return false,
            _ => {}
        }
        // Such are two members of one element of an array.
        let distance = self.place.offset.wrapping_sub(other.place.offset).cast_signed().unsigned_abs();
        let interleaved = self.place.base == other.place.base
            && distance.is_multiple_of(4)
            && self.spacing.is_multiple_of(4)
            && !distance.is_multiple_of(self.spacing);
        !interleaved && self.first <= other.last && other.first <= self.last
    }
}
