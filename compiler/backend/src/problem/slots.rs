//! The grid on which lane values lie.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not, Sub, SubAssign};

use serde::{Deserialize, Serialize};

/// Room for one dword per lane: one GRF at SIMD8, two at SIMD16, and at SIMD32 two in each half of
/// the register file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot(pub u8);

impl Slot {
    /// No grid has more slots than this.
    pub const LIMIT: u32 = 128;

    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    /// Where part `part` of a tuple that starts here lies.
    pub fn offset(self, part: usize) -> Slot {
        Slot(self.0 + part as u8)
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "s{}", self.0)
    }
}

impl fmt::Debug for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A set of slots. It serialises as a list of `[first, last]` runs.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "Vec<[u8; 2]>", try_from = "Vec<[u8; 2]>")]
pub struct SlotSet(pub u128);

impl SlotSet {
    pub const EMPTY: SlotSet = SlotSet(0);
    pub const ALL: SlotSet = SlotSet(!0);

    /// `length` slots from `start` on, cut off at the end of the grid.
    pub fn run(start: Slot, length: usize) -> SlotSet {
        SlotSet((!u128::MAX.unbounded_shl(length as u32)).unbounded_shl(start.0.into()))
    }

    pub fn contains(self, slot: Slot) -> bool {
        self.0.unbounded_shr(slot.0.into()) & 1 != 0
    }

    pub fn insert(&mut self, slot: Slot) {
        *self |= SlotSet::run(slot, 1);
    }

    pub fn remove(&mut self, slot: Slot) {
        *self -= SlotSet::run(slot, 1);
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn first(self) -> Option<Slot> {
        (!self.is_empty()).then(|| Slot(self.0.trailing_zeros() as u8))
    }

    /// The first slot at or after `start`, wrapping round at the end of the grid.
    pub fn first_from(self, start: Slot) -> Option<Slot> {
        (self - SlotSet::run(Slot(0), start.index())).first().or(self.first())
    }

    /// In ascending order.
    pub fn iter(self) -> impl Iterator<Item = Slot> {
        let mut rest = self;
        std::iter::from_fn(move || rest.first().inspect(|&slot| rest.remove(slot)))
    }

    /// The slots that start a run of `length` slots, all in this set.
    pub fn run_starts(self, length: usize) -> SlotSet {
        (1..length).fold(self, |starts, part| starts & SlotSet(self.0.unbounded_shr(part as u32)))
    }

    pub(super) fn all() -> SlotSet {
        SlotSet::ALL
    }

    pub(super) fn is_all(&self) -> bool {
        *self == SlotSet::ALL
    }
}

macro_rules! set_operator {
    ($operator:ident $method:ident, $assign:ident $assign_method:ident, |$a:ident, $b:ident| $bits:expr) => {
        impl $operator for SlotSet {
            type Output = SlotSet;
            fn $method(self, other: SlotSet) -> SlotSet {
                let ($a, $b) = (self.0, other.0);
                SlotSet($bits)
            }
        }

        impl $assign for SlotSet {
            fn $assign_method(&mut self, other: SlotSet) {
                *self = self.$method(other);
            }
        }
    };
}

set_operator!(BitOr bitor, BitOrAssign bitor_assign, |a, b| a | b);
set_operator!(BitAnd bitand, BitAndAssign bitand_assign, |a, b| a & b);
set_operator!(Sub sub, SubAssign sub_assign, |a, b| a & !b);

impl Not for SlotSet {
    type Output = SlotSet;
    fn not(self) -> SlotSet {
        SlotSet(!self.0)
    }
}

impl FromIterator<Slot> for SlotSet {
    fn from_iter<I: IntoIterator<Item = Slot>>(slots: I) -> Self {
        slots.into_iter().fold(SlotSet::EMPTY, |set, slot| set | SlotSet::run(slot, 1))
    }
}

impl From<SlotSet> for Vec<[u8; 2]> {
    fn from(set: SlotSet) -> Self {
        let firsts = SlotSet(set.0 & !(set.0 << 1)).iter();
        let lasts = SlotSet(set.0 & !(set.0 >> 1)).iter();
        firsts.zip(lasts).map(|(first, last)| [first.0, last.0]).collect()
    }
}

impl TryFrom<Vec<[u8; 2]>> for SlotSet {
    type Error = String;

    fn try_from(runs: Vec<[u8; 2]>) -> Result<Self, String> {
        runs.into_iter().try_fold(SlotSet::EMPTY, |set, [first, last]| {
            if first > last || u32::from(last) >= Slot::LIMIT {
                return Err(format!("[{first}, {last}] is not a run of slots below {}", Slot::LIMIT));
            }
            Ok(set | SlotSet::run(Slot(first), usize::from(last - first) + 1))
        })
    }
}

impl fmt::Debug for SlotSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = Vec::from(*self);
        f.debug_set().entries(runs.iter().map(|&[first, last]| Slot(first)..=Slot(last))).finish()
    }
}
