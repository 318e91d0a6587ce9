//! A set-associative cache with least-recently-used replacement. It holds no data, only which lines
//! are present and when each arrives.
//!
//! A way's age and a digest of its line are a byte each, so one word operation treats eight ways.

const WAYS_PER_WORD: usize = 8;
/// A one in each byte, and each byte's top bit.
const ONES: u64 = u64::MAX / 0xff;
const TOPS: u64 = ONES << 7;
/// The age of the bytes that fill up a set's last word. No way gets that old.
const NO_WAY: u8 = 0x7f;

#[derive(Clone, Copy, Default)]
struct Line {
    /// Its number, above a bit that says whether it is dirty.
    tag: u64,
    /// When its data is there. Until then, a hit waits for the miss that is under way.
    ready: u64,
}

/// Eight ways of a set.
#[derive(Clone, Copy)]
struct Ways {
    /// Zero in an empty way, and otherwise odd.
    digests: u64,
    /// How many ways of the set have been used more recently.
    ages: u64,
}

pub(super) struct Cache {
    /// Set after set.
    words: Vec<Ways>,
    /// Way after way, as far as any set has filled them. A short run thus touches little memory.
    lines: Vec<Line>,
    sets: usize,
    words_per_set: usize,
    /// The age of the way that a miss replaces.
    oldest: u8,
}

pub(super) enum Lookup {
    Hit,
    /// If the line took the place of a dirty one, that must be written back.
    Miss {
        evicted: Option<u64>,
    },
}

/// A bit for each way of a set in which `field` equals `byte`.
#[inline(always)]
fn find(set: &[Ways], field: impl Fn(&Ways) -> u64, byte: u8) -> u64 {
    set.iter().rev().fold(0, |found, ways| {
        let difference = field(ways) ^ (ONES * u64::from(byte));
        // The top bit of each byte that is zero.
        let equal = !(((difference & !TOPS) + !TOPS) | difference) & TOPS;
        // The product gathers the eight top bits in its highest byte.
        found << WAYS_PER_WORD | equal.wrapping_mul(0x0002_0408_1020_4081) >> 56
    })
}

/// Makes a way the latest of its set.
#[inline(always)]
fn refresh(set: &mut [Ways], way: usize) {
    let (word, shift) = (way / WAYS_PER_WORD, way % WAYS_PER_WORD * 8);
    let age = set[word].ages >> shift & 0xff;
    for ways in &mut *set {
        let younger = !((ways.ages | TOPS) - ONES * age) & TOPS;
        ways.ages += younger >> 7;
    }
    set[word].ages -= age << shift;
}

impl Cache {
    /// There are at most 64 ways.
    pub fn new(lines: u32, ways: u32) -> Self {
        let ways = ways.min(lines).max(1) as usize;
        let (sets, words_per_set) = ((lines as usize / ways).max(1), ways.div_ceil(WAYS_PER_WORD));
        let age = |way: usize| if way < ways { (ways - 1 - way) as u8 } else { NO_WAY };
        let ages = |word| u64::from_le_bytes(std::array::from_fn(|byte| age(word * WAYS_PER_WORD + byte)));
        let set: Vec<_> = (0..words_per_set).map(|word| Ways { digests: 0, ages: ages(word) }).collect();
        Cache { words: set.repeat(sets), lines: Vec::new(), sets, words_per_set, oldest: age(0) }
    }

    /// How many lines it can hold.
    pub fn capacity(&self) -> usize {
        self.sets * (usize::from(self.oldest) + 1)
    }

    /// Makes a line present and the latest of its set, and gives the time when its data is there.
    #[inline(always)]
    pub fn access(&mut self, number: u64, writes: bool) -> (Lookup, &mut u64) {
        // With the usual size as a constant, the loops over a set are unrolled.
        match self.words_per_set {
            2 => self.access_sets_of(2, number, writes),
            words => self.access_sets_of(words, number, writes),
        }
    }

    #[inline(always)]
    fn access_sets_of(&mut self, words: usize, number: u64, writes: bool) -> (Lookup, &mut u64) {
        // Hashed, so that strides of a power of two do not meet in one set.
        let hash = number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let (index, digest) = (((hash * self.sets as u64) >> 32) as usize, hash as u8 | 1);
        let set = &mut self.words[index * words..][..words];
        let mut candidates = find(set, |ways| ways.digests, digest);
        while candidates != 0 {
            let way = candidates.trailing_zeros() as usize;
            let at = way * self.sets + index;
            if self.lines[at].tag >> 1 == number {
                refresh(set, way);
                self.lines[at].tag |= u64::from(writes);
                return (Lookup::Hit, &mut self.lines[at].ready);
            }
            candidates &= candidates - 1;
        }
        let oldest = find(set, |ways| ways.ages, self.oldest).trailing_zeros() as usize;
        refresh(set, oldest);
        let (digests, shift) = (&mut set[oldest / WAYS_PER_WORD].digests, oldest % WAYS_PER_WORD * 8);
        *digests = *digests & !(0xff << shift) | u64::from(digest) << shift;
        let at = oldest * self.sets + index;
        if at >= self.lines.len() {
            self.lines.resize((oldest + 1) * self.sets, Line::default());
        }
        let victim = std::mem::replace(&mut self.lines[at], Line { tag: number << 1 | u64::from(writes), ready: 0 });
        (Lookup::Miss { evicted: (victim.tag & 1 != 0).then_some(victim.tag >> 1) }, &mut self.lines[at].ready)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn a_set_of_any_size_evicts_as_a_list_in_order_of_use_does() {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        for ways in [1, 2, 7, 8, 9, 16, 33, 64] {
            let (mut cache, mut list) = (Cache::new(ways, ways), Vec::new());
            // Enough lines that some share a digest.
            let numbers: Vec<u64> = (0..3 * ways).map(|_| random.random::<u64>() >> 1).collect();
            for _ in 0..5_000 {
                let number = numbers[random.random_range(0..numbers.len())];
                let hit = list.iter().position(|&other| other == number).map(|at| list.remove(at)).is_some();
                let expected = (list.len() == ways as usize).then(|| list.remove(0));
                list.push(number);
                match cache.access(number, true).0 {
                    Lookup::Hit => assert!(hit),
                    Lookup::Miss { evicted } => assert_eq!((hit, evicted), (false, expected)),
                }
            }
        }
    }
}
