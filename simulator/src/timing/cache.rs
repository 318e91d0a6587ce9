//! A set-associative cache with least-recently-used replacement. It holds no data, only which lines
//! are present and when each arrives.

#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    tag: u64,
    /// When its data is there. Until then, a hit waits for the miss that is under way.
    pub ready: u64,
    pub dirty: bool,
}

pub(super) struct Cache {
    /// Each set is in order of use, latest first. It is allocated when first used.
    sets: Vec<Vec<Line>>,
    ways: usize,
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
        let ways = ways.min(lines).max(1);
        Cache { sets: vec![Vec::new(); (lines / ways).max(1) as usize], ways: ways as usize }
    }

    /// Makes a line present and the latest of its set.
    #[inline]
    pub fn access(&mut self, line: u64) -> (Lookup, &mut Line) {
        // Hashed, as in hardware, so that strides of a power of two do not meet in one set.
        let hash = line.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let index = (hash * self.sets.len() as u64) >> 32;
        let (set, tag) = (&mut self.sets[index as usize], line);
        let (lookup, way, entry) = match set.iter().position(|way| way.tag == tag) {
            Some(way) => (Lookup::Hit, way, set[way]),
            None => {
                let victim = if set.len() == self.ways { set.pop() } else { None };
                let entry = Line { tag, ..Line::default() };
                set.push(entry);
                (Lookup::Miss { evicted: victim.filter(|way| way.dirty).map(|way| way.tag) }, set.len() - 1, entry)
            }
        };
        set.copy_within(..way, 1);
        set[0] = entry;
        (lookup, &mut set[0])
    }
}
