//! The grid on which lane values lie.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not, Sub, SubAssign};

use serde::{Deserialize, Serialize};

/// Room for one dword per lane: one GRF at SIMD8, two at SIMD16, and at SIMD32 two in each half of
/// the register file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot(pub u8);

impl Slot {
    /// No grid has more slots than this. It will rise with the first device that has more registers.
    pub const LIMIT: u32 = 128;

    /// Its number, for indexing tables.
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

/// A set of slots, with the operators `|`, `&`, `-` and `!`. It serialises as a list of them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "Vec<Slot>", try_from = "Vec<Slot>")]
pub struct SlotSet(u128);

impl SlotSet {
    /// No slot.
    pub const EMPTY: SlotSet = SlotSet(0);
    /// Every slot of the largest grid.
    pub const ALL: SlotSet = SlotSet(!0);

    /// `length` slots from `start` on, cut off at the end of the grid.
    pub fn run(start: Slot, length: usize) -> SlotSet {
        SlotSet((!u128::MAX.unbounded_shl(length as u32)).unbounded_shl(start.0.into()))
    }

    /// Whether the slot is a member.
    pub fn contains(self, slot: Slot) -> bool {
        self.0.unbounded_shr(slot.0.into()) & 1 != 0
    }

    /// Adds a slot.
    pub fn insert(&mut self, slot: Slot) {
        *self |= SlotSet::run(slot, 1);
    }

    /// Takes a slot out, if it is there.
    pub fn remove(&mut self, slot: Slot) {
        *self -= SlotSet::run(slot, 1);
    }

    /// The number of slots.
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether there is none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The lowest slot.
    pub fn first(self) -> Option<Slot> {
        (!self.is_empty()).then(|| Slot(self.0.trailing_zeros() as u8))
    }

    /// The first slot at or after `start`, wrapping round at the end of the grid.
    pub fn first_from(self, start: Slot) -> Option<Slot> {
        (self - SlotSet::run(Slot(0), start.index())).first().or(self.first())
    }

    /// The slots, in ascending order.
    pub fn iter(self) -> impl Iterator<Item = Slot> {
        let mut rest = self;
        std::iter::from_fn(move || rest.first().inspect(|&slot| rest.remove(slot)))
    }

    /// Every slot moved up by `distance`, or down if that is negative. Those that leave the grid are dropped.
    #[must_use]
    pub fn shifted(self, distance: i32) -> SlotSet {
        let by = distance.unsigned_abs();
        SlotSet(if distance < 0 { self.0.unbounded_shr(by) } else { self.0.unbounded_shl(by) })
    }

    /// The slots that start a run of `length` slots, all in this set.
    pub fn run_starts(self, length: usize) -> SlotSet {
        (1..length).fold(self, |starts, part| starts & SlotSet(self.0.unbounded_shr(part as u32)))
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

impl From<SlotSet> for Vec<Slot> {
    fn from(set: SlotSet) -> Self {
        set.iter().collect()
    }
}

impl TryFrom<Vec<Slot>> for SlotSet {
    type Error = String;

    fn try_from(slots: Vec<Slot>) -> Result<Self, String> {
        match slots.iter().find(|slot| u32::from(slot.0) >= Slot::LIMIT) {
            Some(slot) => Err(format!("{slot} is not below {}", Slot::LIMIT)),
            None => Ok(slots.into_iter().collect()),
        }
    }
}

impl fmt::Debug for SlotSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let firsts = (*self - self.shifted(1)).iter();
        let lasts = (*self - self.shifted(-1)).iter();
        f.debug_set().entries(firsts.zip(lasts).map(|(first, last)| first..=last)).finish()
    }
}

/// Serialises the set that confines nothing as null.
pub(super) mod null_if_all {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::SlotSet;

    pub fn serialize<S: Serializer>(set: &SlotSet, serializer: S) -> Result<S::Ok, S::Error> {
        (*set != SlotSet::ALL).then_some(set).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SlotSet, D::Error> {
        Ok(Option::deserialize(deserializer)?.unwrap_or(SlotSet::ALL))
    }
}
