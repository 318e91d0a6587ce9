//! A thread's registers in one flat array, with a shadow of the same layout for poison.
//!
//! A bit of the shadow is set while its bit of data has no defined value. Architecture registers
//! follow the GRFs, so an operand anywhere is just a byte address.

use std::ops::Range;

use genlab_isa::{Arf, GrfSet, Place, Source, Target};

/// The size of register that execution is compiled for, so that its loops have fixed lengths. A target with another
/// is refused.
pub(super) const GRF_BYTES: usize = 32;
/// Dwords in a GRF.
pub(super) const ROW: usize = GRF_BYTES / 4;
/// The longest response to a message, in GRFs.
pub(super) const MAX_RESPONSE: usize = 16;

// Byte addresses. There is room for the GRFs of any target, and those that it lacks are never touched.
pub(super) const GRF_END: usize = GrfSet::CAPACITY * GRF_BYTES;
pub(super) const ACCUMULATORS: Range<usize> = GRF_END..GRF_END + 2 * GRF_BYTES;
pub(super) const ADDRESS: usize = ACCUMULATORS.end;
pub(super) const FLAGS: usize = ADDRESS + GRF_BYTES;
pub(super) const CONTROL: usize = FLAGS + GRF_BYTES;
pub(super) const STATE: usize = CONTROL + GRF_BYTES;
pub(super) const CHANNEL_ENABLE: usize = STATE + GRF_BYTES;
/// Where writes to `null` go. Nothing reads it.
pub(super) const SINK: usize = CHANNEL_ENABLE + GRF_BYTES;
pub(super) const WORDS: usize = SINK / 4 + MAX_RESPONSE * ROW;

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
    pub accumulator_high: [i32; 2 * ROW],
    /// The poison of a dword with no defined value: all ones, or zero if poison is off.
    pub undefined: u32,
    pub target: &'static Target,
}

/// The bytes from a directly named place to the end of its register file, if that is modelled.
pub(super) fn locate(place: Place, target: &Target) -> Option<Range<usize>> {
    let (start, end, byte) = match place {
        Place::Null => (SINK, 4 * WORDS, 0),
        Place::Grf { reg, byte } => (usize::from(reg) * GRF_BYTES, target.file_bytes(), byte),
        Place::Arf { reg, byte } => match reg {
            Arf::Accumulator(number @ 0..2) => (GRF_END + usize::from(number) * GRF_BYTES, ACCUMULATORS.end, byte),
            Arf::Address => (ADDRESS, FLAGS, byte),
            Arf::Flag(number @ 0..2) => (FLAGS + 4 * usize::from(number), FLAGS + 8, byte),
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
    pub fn new(target: &'static Target, poison: bool) -> Self {
        let undefined = if poison { !0 } else { 0 };
        Registers {
            data: [0; WORDS],
            poison: [0; WORDS],
            maybe_poisoned: GrfSet::EMPTY,
            accumulator_high: [0; 2 * ROW],
            undefined,
            target,
        }
    }

    /// Makes everything undefined but the control and state registers.
    pub fn reset(&mut self, dispatch_mask: u32) {
        let grfs = ..self.target.file_bytes() / 4;
        self.data[grfs].fill(0);
        self.data[GRF_END / 4..].fill(0);
        self.accumulator_high.fill(0);
        self.maybe_poisoned = GrfSet::of(0..GrfSet::CAPACITY);
        self.poison[grfs].fill(self.undefined);
        self.poison[GRF_END / 4..CONTROL / 4].fill(self.undefined);
        self.poison[CONTROL / 4..].fill(0);
        // sr0.2 and sr0.3: the dispatch and vector masks.
        self.data[STATE / 4 + 2..][..2].fill(dispatch_mask);
    }

    /// Brings [`Self::maybe_poisoned`] up to date for the GRFs among some dwords.
    #[inline(always)]
    pub fn track_poison(&mut self, dwords: Range<usize>) {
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
            self.maybe_poisoned.set(address / GRF_BYTES, true);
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
