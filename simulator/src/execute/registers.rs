//! A thread's registers in one flat array, with a shadow of the same layout for poison.
//!
//! A bit of the shadow is set while its bit of data has no defined value. Architecture registers
//! follow the GRFs, so an operand anywhere is just a byte address.

use std::ops::Range;

use genlab_isa::{Arf, GrfSet, Place, Source, Target};

/// Dwords in the largest GRF of any target. [`Registers::row`] has those of this one's.
pub(super) const MAX_ROW: usize = 16;
/// Dwords in a GRF of the targets that have `pln` and the data port's messages.
pub(super) const LEGACY_ROW: usize = 8;
/// The dwords of r0, and of a message's header, that have a meaning in every stage.
pub(super) const HEADER: usize = 8;
/// The longest response to a message, in GRFs.
pub(super) const MAX_RESPONSE: usize = 16;
const MAX_ACCUMULATORS: usize = 8;
/// The room of each small architecture register.
const ARF_BYTES: usize = 32;

// Byte addresses. There is room for the registers of any target, and those that it lacks are never touched.
pub(super) const GRF_END: usize = GrfSet::CAPACITY * 4 * MAX_ROW;
pub(super) const ACCUMULATORS: Range<usize> = GRF_END..GRF_END + MAX_ACCUMULATORS * 4 * MAX_ROW;
pub(super) const SCALAR: usize = ACCUMULATORS.end;
pub(super) const ADDRESS: usize = SCALAR + 4 * MAX_ROW;
pub(super) const FLAGS: usize = ADDRESS + ARF_BYTES;
pub(super) const CONTROL: usize = FLAGS + ARF_BYTES;
pub(super) const STATE: usize = CONTROL + ARF_BYTES;
pub(super) const CHANNEL_ENABLE: usize = STATE + ARF_BYTES;
/// Where writes to `null` go. Nothing reads it.
pub(super) const SINK: usize = CHANNEL_ENABLE + 2 * ARF_BYTES;
pub(super) const WORDS: usize = SINK / 4 + MAX_RESPONSE * MAX_ROW;

/// Bits, and which of them are undefined.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Element {
    pub bits: u64,
    pub poison: u64,
}

#[repr(C, align(64))]
pub(super) struct Registers {
    pub data: [u32; WORDS],
    pub poison: [u32; WORDS],
    /// The GRFs that may hold poison. Whoever puts poison there without [`Self::write`] calls [`Self::track_poison`].
    maybe_poisoned: GrfSet,
    /// The hidden upper half of each dword of an integer accumulator.
    pub accumulator_high: [i32; MAX_ACCUMULATORS * MAX_ROW],
    /// The poison of a dword with no defined value: all ones, or zero if poison is off.
    pub undefined: u32,
    pub target: &'static Target,
    /// Dwords in a GRF.
    pub row: usize,
    /// The dwords of the GRFs that the code can reach. A thread starts sooner if only those are reset.
    reach: usize,
}

/// The bytes of the accumulators that a target has.
pub(super) fn accumulators(target: &Target) -> Range<usize> {
    GRF_END..GRF_END + usize::from(target.accumulators) * target.grf_bytes
}

/// The bytes from a directly named place to the end of its register file, if that is modelled.
pub(super) fn locate(place: Place, target: &Target) -> Option<Range<usize>> {
    let (start, end, byte) = match place {
        Place::Null => (SINK, 4 * WORDS, 0),
        Place::Grf { reg, byte } => (usize::from(reg) * target.grf_bytes, target.file_bytes(), byte),
        Place::Arf { reg, byte } => match reg {
            Arf::Accumulator(number) if number < target.accumulators => {
                (GRF_END + usize::from(number) * target.grf_bytes, accumulators(target).end, byte)
            }
            Arf::Scalar if target.features.gathering_sends => (SCALAR, ADDRESS, byte),
            Arf::Address => (ADDRESS, FLAGS, byte),
            Arf::Flag(number) if number < target.flags / 2 => {
                (FLAGS + 4 * usize::from(number), FLAGS + 2 * usize::from(target.flags), byte)
            }
            Arf::Control => (CONTROL, CONTROL + 12, byte),
            Arf::State => (STATE, STATE + 16, byte),
            Arf::ChannelEnable => (CHANNEL_ENABLE, CHANNEL_ENABLE + 4, byte),
            _ => return None,
        },
        Place::Indirect { .. } | Place::Immediate(_) => return None,
    };
    Some(start + usize::from(byte)..end)
}

/// The bytes from each lane's element to the next one's, if the region alone shows them evenly spaced.
pub(super) fn stride(source: &Source) -> Option<usize> {
    let [vertical, width, horizontal] =
        [source.region.vertical, source.region.width, source.region.horizontal].map(usize::from);
    let even = source.swizzle == Source::XYZW && width != 0 && vertical == width * horizontal;
    even.then(|| horizontal * source.ty.bytes())
}

/// A mask of the low `size` bytes, for a size from 1 to 8.
#[inline]
pub(super) fn low_bytes(size: usize) -> u64 {
    u64::MAX >> (64 - 8 * size)
}

impl Registers {
    /// For code that names none but the first `grfs` registers.
    pub fn new(target: &'static Target, grfs: usize, poison: bool) -> Self {
        let undefined = if poison { !0 } else { 0 };
        Registers {
            data: [0; WORDS],
            poison: [0; WORDS],
            maybe_poisoned: GrfSet::EMPTY,
            accumulator_high: [0; _],
            undefined,
            target,
            row: target.grf_bytes / 4,
            reach: grfs * target.grf_bytes / 4,
        }
    }

    /// Makes everything undefined but the control and state registers.
    pub fn reset(&mut self, dispatch_mask: u32) {
        let accumulators = accumulators(self.target).len() / 4;
        for dwords in [0..self.reach, GRF_END / 4..GRF_END / 4 + accumulators, SCALAR / 4..CONTROL / 4] {
            self.data[dwords.clone()].fill(0);
            self.poison[dwords].fill(self.undefined);
        }
        self.data[CONTROL / 4..SINK / 4].fill(0);
        self.poison[CONTROL / 4..SINK / 4].fill(0);
        self.accumulator_high[..accumulators].fill(0);
        self.maybe_poisoned = GrfSet::of(0..GrfSet::CAPACITY);
        // sr0.2 and sr0.3: the dispatch and vector masks.
        self.data[STATE / 4 + 2..][..2].fill(dispatch_mask);
    }

    /// Brings [`Self::maybe_poisoned`] up to date for the GRFs among some dwords.
    #[inline(always)]
    pub fn track_poison(&mut self, dwords: Range<usize>) {
        if self.row == MAX_ROW { self.track_rows::<MAX_ROW>(dwords) } else { self.track_rows::<LEGACY_ROW>(dwords) }
    }

    /// Likewise for all the GRFs in reach.
    pub fn track_all_poison(&mut self) {
        self.track_poison(0..self.reach);
    }

    #[inline(always)]
    fn track_rows<const ROW: usize>(&mut self, dwords: Range<usize>) {
        for grf in dwords.start / ROW..dwords.end.div_ceil(ROW).min(GrfSet::CAPACITY) {
            let has_poison = self.poison[grf * ROW..][..ROW].iter().fold(0, |any, bits| any | bits) != 0;
            self.maybe_poisoned.set(grf, has_poison);
        }
    }

    /// Whether all the GRFs of a set are sure to hold no poison.
    #[inline(always)]
    pub fn are_defined(&self, grfs: &GrfSet) -> bool {
        !self.maybe_poisoned.meets(grfs)
    }

    /// The element of `size` bytes at an address that is aligned to it.
    #[inline]
    pub fn read(&self, address: usize, size: usize) -> Element {
        let read = |file: &[u32; WORDS]| {
            let high = if size == 8 { file[address / 4 + 1] } else { 0 };
            (u64::from(high) << 32 | u64::from(file[address / 4] >> (8 * (address % 4)))) & low_bytes(size)
        };
        Element { bits: read(&self.data), poison: read(&self.poison) }
    }

    #[inline]
    pub fn write(&mut self, address: usize, size: usize, element: Element) {
        if element.poison != 0 && address < GRF_END {
            self.maybe_poisoned.set(address >> (4 * self.row).trailing_zeros(), true);
        }
        let shift = 8 * (address % 4);
        let mask = (low_bytes(size) as u32) << shift;
        for (file, bits) in [(&mut self.data, element.bits), (&mut self.poison, element.poison)] {
            file[address / 4] = file[address / 4] & !mask | (bits as u32) << shift & mask;
            if size == 8 {
                file[address / 4 + 1] = (bits >> 32) as u32;
            }
        }
    }
}
