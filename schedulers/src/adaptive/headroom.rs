//! The bytes that are free at each point of an order: a segment tree with additions to ranges.

use std::ops::Range;

pub(super) struct Headroom {
    leaves: usize,
    /// The least value under each tree node, without what was added to the nodes above it.
    least: Vec<i64>,
    /// What was added to the whole range of each tree node.
    added: Vec<i64>,
}

impl Headroom {
    pub(super) fn new(values: &[i64]) -> Self {
        let leaves = values.len().next_power_of_two();
        let mut least = vec![0; 2 * leaves];
        least[leaves..][..values.len()].copy_from_slice(values);
        for node in (1..leaves).rev() {
            least[node] = least[2 * node].min(least[2 * node + 1]);
        }
        Headroom { leaves, least, added: vec![0; 2 * leaves] }
    }

    pub(super) fn add(&mut self, range: Range<usize>, bytes: i64) {
        if bytes != 0 && !range.is_empty() {
            self.add_under(1, 0..self.leaves, &range, bytes);
        }
    }

    /// The last point of the range at which fewer than `bytes` are free.
    pub(super) fn last_short_of(&self, range: Range<usize>, bytes: i64) -> Option<usize> {
        self.search_under(1, 0..self.leaves, &range, bytes)
    }

    fn add_under(&mut self, node: usize, span: Range<usize>, range: &Range<usize>, bytes: i64) {
        if range.start <= span.start && span.end <= range.end {
            self.added[node] += bytes;
            self.least[node] += bytes;
        } else if range.start < span.end && span.start < range.end {
            let middle = span.start.midpoint(span.end);
            self.add_under(2 * node, span.start..middle, range, bytes);
            self.add_under(2 * node + 1, middle..span.end, range, bytes);
            self.least[node] = self.added[node] + self.least[2 * node].min(self.least[2 * node + 1]);
        }
    }

    fn search_under(&self, node: usize, span: Range<usize>, range: &Range<usize>, bytes: i64) -> Option<usize> {
        if self.least[node] >= bytes || range.end <= span.start || span.end <= range.start {
            return None;
        }
        if node >= self.leaves {
            return Some(span.start);
        }
        let (middle, bytes) = (span.start.midpoint(span.end), bytes - self.added[node]);
        let in_upper = self.search_under(2 * node + 1, middle..span.end, range, bytes);
        in_upper.or_else(|| self.search_under(2 * node, span.start..middle, range, bytes))
    }
}
