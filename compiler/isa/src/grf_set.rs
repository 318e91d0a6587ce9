//! Sets and lists of general registers.

use std::fmt;
use std::ops::{BitOr, BitOrAssign, Range};

const WORDS: usize = GrfSet::CAPACITY / 64;

/// A set of general registers, by their numbers.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct GrfSet([u64; WORDS]);

impl GrfSet {
    /// No target has more registers than this.
    pub const CAPACITY: usize = 256;
    pub const EMPTY: Self = Self([0; WORDS]);

    /// The registers of a range, cut off at the capacity.
    pub fn of(range: Range<usize>) -> Self {
        let below = |end: usize, word: usize| !u64::MAX.unbounded_shl(end.saturating_sub(64 * word).min(64) as u32);
        Self(std::array::from_fn(|word| below(range.end, word) & !below(range.start, word)))
    }

    /// Puts a register in, or takes it out.
    #[inline(always)]
    pub fn set(&mut self, grf: usize, is_member: bool) {
        let (word, bit) = (&mut self.0[grf / 64], grf % 64);
        *word = *word & !(1 << bit) | u64::from(is_member) << bit;
    }

    /// Whether the two have a register in common.
    #[inline(always)]
    pub fn meets(&self, other: &Self) -> bool {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        a & e | b & f | c & g | d & h != 0
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The numbers of the registers, ascending.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> + use<> {
        let (mut rest, mut word) = (self.0, 0);
        std::iter::from_fn(move || {
            while *rest.get(word)? == 0 {
                word += 1;
            }
            let bit = rest[word].trailing_zeros() as usize;
            rest[word] &= rest[word] - 1;
            Some(64 * word + bit)
        })
    }
}

impl BitOr for GrfSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitOrAssign for GrfSet {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl fmt::Debug for GrfSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// The registers of a gathered payload, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct GrfList {
    length: u8,
    grfs: [u8; Self::CAPACITY],
}

impl GrfList {
    /// The longest payload that a descriptor can ask for.
    pub const CAPACITY: usize = 15;

    /// `None` if there are too many.
    pub fn new(registers: &[u8]) -> Option<Self> {
        let mut grfs = [0; Self::CAPACITY];
        grfs.get_mut(..registers.len())?.copy_from_slice(registers);
        Some(Self { length: registers.len() as u8, grfs })
    }

    pub fn as_slice(&self) -> &[u8] {
        &self.grfs[..self.length.into()]
    }
}
