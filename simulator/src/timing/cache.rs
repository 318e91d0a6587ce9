//! A set-associative cache with least-recently-used replacement. It holds no data, only which lines
//! are present and when each arrives.

#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    /// When its data is there. Until then, a hit waits for the miss that is under way.
    pub ready: u64,
    pub dirty: bool,
}

/// Three parallel lists, set after set.
pub(super) struct Cache {
    /// The line's number plus one; 0 in an empty way.
    tags: Vec<u64>,
    /// The value of `accesses` at its last use.
    used: Vec<u64>,
    lines: Vec<Line>,
    /// By hash: the way in which a line with it was last seen. Most hits need no search.
    hints: Vec<u8>,
    sets: u64,
    ways: usize,
    accesses: u64,
}

pub(super) enum Lookup {
    Hit,
    /// The line has taken the place of this one, which must be written back.
    Miss {
        evicted: Option<u64>,
    },
}

impl Cache {
    pub fn new(lines: u32, ways: u32) -> Self {
        let ways = ways.min(lines).max(1) as usize;
        let sets = (lines as usize / ways).max(1);
        let zeros = || vec![0; sets * ways];
        Cache {
            tags: zeros(),
            used: zeros(),
            lines: vec![Line::default(); sets * ways],
            hints: vec![0; (2 * sets * ways).next_power_of_two()],
            sets: sets as u64,
            ways,
            accesses: 0,
        }
    }

    /// Makes a line present and the latest of its set.
    #[inline(always)]
    pub fn access(&mut self, line: u64) -> (Lookup, &mut Line) {
        // Hashed, so that strides of a power of two do not meet in one set.
        let hash = line.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let first = ((hash * self.sets) >> 32) as usize * self.ways;
        let (tags, used) = (&mut self.tags[first..][..self.ways], &mut self.used[first..][..self.ways]);
        let hint = hash as usize & (self.hints.len() - 1);
        let hint = &mut self.hints[hint];
        self.accesses += 1;
        if tags[usize::from(*hint)] == line + 1 {
            used[usize::from(*hint)] = self.accesses;
            return (Lookup::Hit, &mut self.lines[first + usize::from(*hint)]);
        }
        // Looking at every way is faster than a branch that cannot be predicted.
        let hits = tags.iter().rev().fold(0u64, |hits, &tag| hits << 1 | u64::from(tag == line + 1));
        let (lookup, way) = if hits != 0 {
            (Lookup::Hit, hits.trailing_zeros() as usize)
        } else {
            let oldest = used.iter().zip(0..).fold(u64::MAX, |oldest, (&used, way)| oldest.min(used * 64 + way));
            let way = oldest as usize % 64;
            let (tag, victim) =
                (std::mem::replace(&mut tags[way], line + 1), std::mem::take(&mut self.lines[first + way]));
            (Lookup::Miss { evicted: victim.dirty.then(|| tag - 1) }, way)
        };
        (used[way], *hint) = (self.accesses, way as u8);
        (lookup, &mut self.lines[first + way])
    }
}
