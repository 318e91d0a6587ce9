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
    pub const LIMIT: u32 = 256;

    /// Its number, for indexing tables.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    /// Where part `part` of a tuple that starts here lies.
    #[inline]
    pub fn offset(self, part: usize) -> Slot {
        Slot(self.0 + part as u8)
    }

    /// The slot after this one, or after the last of the largest grid, the first.
    #[must_use]
    #[inline]
    pub fn wrapping_next(self) -> Slot {
        Slot(self.0.wrapping_add(1))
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

const WORDS: usize = (Slot::LIMIT / u64::BITS) as usize;

/// A set of slots, with the operators `|`, `&`, `-` and `!`. It serialises as a list of them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "Vec<Slot>", from = "Vec<Slot>")]
pub struct SlotSet([u64; WORDS]);

// Allocators call these in their innermost loops, from other crates.
impl SlotSet {
    /// No slot.
    pub const EMPTY: SlotSet = SlotSet([0; WORDS]);
    /// Every slot of the largest grid.
    pub const ALL: SlotSet = SlotSet([!0; WORDS]);

    /// `length` slots from `start` on, cut off at the end of the grid.
    #[inline]
    pub fn run(start: Slot, length: usize) -> SlotSet {
        SlotSet::below(start.index().saturating_add(length)) - SlotSet::below(start.index())
    }

    #[inline]
    fn below(end: usize) -> SlotSet {
        let end = end.min(Slot::LIMIT as usize) as u32;
        SlotSet([0, 64, 128, 192].map(|first| !u64::MAX.unbounded_shl(end.saturating_sub(first))))
    }

    /// Whether the slot is a member.
    #[inline]
    pub fn contains(self, slot: Slot) -> bool {
        self.0[slot.index() / 64] >> (slot.0 % 64) & 1 != 0
    }

    /// Adds a slot.
    #[inline]
    pub fn insert(&mut self, slot: Slot) {
        self.0[slot.index() / 64] |= 1 << (slot.0 % 64);
    }

    /// Takes a slot out, if it is there.
    #[inline]
    pub fn remove(&mut self, slot: Slot) {
        self.0[slot.index() / 64] &= !(1 << (slot.0 % 64));
    }

    /// The number of slots.
    #[inline]
    pub fn len(self) -> usize {
        // Baseline x86-64 has no instruction that counts bits, and most grids leave most words empty.
        self.0.iter().filter(|&&word| word != 0).map(|word| word.count_ones() as usize).sum()
    }

    /// Whether there is none.
    #[inline]
    pub fn is_empty(self) -> bool {
        let [a, b, c, d] = self.0;
        a | b | c | d == 0
    }

    /// The lowest slot.
    #[inline]
    pub fn first(self) -> Option<Slot> {
        self.iter().next()
    }

    /// The first slot at or after `start`, wrapping round at the end of the grid.
    #[inline]
    pub fn first_from(self, start: Slot) -> Option<Slot> {
        (self - SlotSet::below(start.index())).first().or_else(|| self.first())
    }

    /// The slots, in ascending order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Slot> {
        let (mut word, mut bits) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while bits == 0 {
                bits = *self.0.get(word + 1)?;
                word += 1;
            }
            let lowest = bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(Slot((64 * word + lowest) as u8))
        })
    }

    /// Every slot moved up by `distance`, or down if that is negative. Those that leave the grid are dropped.
    #[must_use]
    #[inline]
    pub fn shifted(self, distance: i32) -> SlotSet {
        if distance == 0 {
            return self;
        }
        // Each word of the result is cut from two neighbouring words of the set.
        let (words, bits) = (distance.div_euclid(64), distance.rem_euclid(64) as u32);
        let word = |index: i32| self.0.get(index as usize).copied().unwrap_or(0);
        SlotSet([0, 1, 2, 3].map(|to| word(to - words) << bits | word(to - words - 1).unbounded_shr(64 - bits)))
    }

    /// The slots that start a run of `length` slots, all in this set.
    #[inline]
    pub fn run_starts(self, length: usize) -> SlotSet {
        (1..length).fold(self, |starts, _| self & starts.shifted(-1))
    }
}

macro_rules! set_operator {
    ($operator:ident $method:ident, $assign:ident $assign_method:ident, |$a:ident, $b:ident| $bits:expr) => {
        impl $operator for SlotSet {
            type Output = SlotSet;
            #[inline]
            fn $method(self, other: SlotSet) -> SlotSet {
                let word = |$a: u64, $b: u64| $bits;
                let (a, b) = (self.0, other.0);
                SlotSet([word(a[0], b[0]), word(a[1], b[1]), word(a[2], b[2]), word(a[3], b[3])])
            }
        }

        impl $assign for SlotSet {
            #[inline]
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
    #[inline]
    fn not(self) -> SlotSet {
        SlotSet::ALL - self
    }
}

impl FromIterator<Slot> for SlotSet {
    fn from_iter<I: IntoIterator<Item = Slot>>(slots: I) -> Self {
        let mut set = SlotSet::EMPTY;
        slots.into_iter().for_each(|slot| set.insert(slot));
        set
    }
}

impl From<SlotSet> for Vec<Slot> {
    fn from(set: SlotSet) -> Self {
        set.iter().collect()
    }
}

impl From<Vec<Slot>> for SlotSet {
    fn from(slots: Vec<Slot>) -> Self {
        slots.into_iter().collect()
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
