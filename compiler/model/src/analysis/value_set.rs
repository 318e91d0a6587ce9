//! A sparse set (Briggs and Torczon, *An efficient representation for sparse sets*, 1993).

use cranelift_entity::SecondaryMap;

use crate::problem::Value;

/// A set of values that is cleared and listed in time proportional to its size.
#[derive(Clone, Default)]
pub struct ValueSet {
    members: Vec<Value>,
    positions: SecondaryMap<Value, u32>,
}

impl ValueSet {
    /// Whether the value is a member.
    #[inline]
    pub fn contains(&self, value: Value) -> bool {
        self.members.get(self.positions[value] as usize) == Some(&value)
    }

    /// Adds a value, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, value: Value) -> bool {
        let new = !self.contains(value);
        if new {
            self.positions[value] = self.members.len() as u32;
            self.members.push(value);
        }
        new
    }

    /// Takes a value out, and says whether it was there.
    #[inline]
    pub fn remove(&mut self, value: Value) -> bool {
        let present = self.contains(value);
        if present {
            let position = self.positions[value];
            self.members.swap_remove(position as usize);
            if let Some(&moved) = self.members.get(position as usize) {
                self.positions[moved] = position;
            }
        }
        present
    }

    /// Empties the set.
    pub fn clear(&mut self) {
        self.members.clear();
    }

    /// The members, in an order that depends only on the insertions and removals so far.
    #[inline]
    pub fn as_slice(&self) -> &[Value] {
        &self.members
    }
}

impl Extend<Value> for ValueSet {
    fn extend<I: IntoIterator<Item = Value>>(&mut self, values: I) {
        for value in values {
            self.insert(value);
        }
    }
}
