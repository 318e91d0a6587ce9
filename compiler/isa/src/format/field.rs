//! Fields of an instruction word.

/// Runs of bits `(high, low)` that together hold one value, the most significant first.
///
/// Bits from 128 on do not exist. They stand for the bits of a value that must be zero, as when a byte position is
/// stored in words. A field with no runs is one that the format lacks, and holds only zero.
#[derive(Clone, Copy)]
pub(crate) struct Field(pub &'static [(u32, u32)]);

/// `bits![55:51, 33]` is a [`Field`] of six bits.
macro_rules! bits {
    (@run $bit:literal) => { ($bit, $bit) };
    (@run $high:literal $low:literal) => { ($high, $low) };
    ($($high:literal $(: $low:literal)?),*) => { $crate::format::Field(&[$(bits!(@run $high $($low)?)),*]) };
}
pub(crate) use bits;

impl Field {
    pub fn exists(self) -> bool {
        !self.0.is_empty()
    }

    pub fn width(self) -> u32 {
        self.0.iter().map(|(high, low)| high - low + 1).sum()
    }

    /// The value with all bits set.
    pub fn max(self) -> u64 {
        ones(self.width())
    }

    #[inline]
    pub fn get(self, word: u128) -> u64 {
        self.0.iter().fold(0, |value: u64, &(high, low)| {
            let width = high - low + 1;
            value.unbounded_shl(width) | word.unbounded_shr(low) as u64 & ones(width)
        })
    }

    /// Replaces the field with the low bits of `value`, and says whether that was all of it.
    #[inline]
    pub fn set(self, word: &mut u128, mut value: u64) -> bool {
        let mut whole = true;
        for &(high, low) in self.0.iter().rev() {
            let (width, at) = (high - low + 1, |bits: u64| u128::from(bits).unbounded_shl(low));
            *word = *word & !at(ones(width)) | at(value & ones(width));
            whole &= low < u128::BITS || value & ones(width) == 0;
            value = value.unbounded_shr(width);
        }
        whole && value == 0
    }
}

fn ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

pub(crate) fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}
