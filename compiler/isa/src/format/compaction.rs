//! The tables of the 64-bit form.

use super::field::Field;

pub(crate) struct Compaction {
    /// For one or two sources.
    pub binary: Scheme,
    pub ternary: Option<Scheme>,
    /// It takes the place of the second source's region and register.
    pub immediate: Field,
    /// Whether that holds the high bits of a float and the low ones of an integer of its own size and sign. Otherwise
    /// it is a signed dword whatever the type.
    pub immediate_has_type: bool,
    /// Whether the tables have packed elements as `<1;1,0>`, and not in rows.
    pub packs_without_rows: bool,
}

pub(crate) struct Scheme {
    /// Compact field, and the full-form field that it is copied to.
    pub direct: &'static [(Field, Field)],
    pub indexed: &'static [Indexed],
}

/// A compact field that selects a table entry, and the full-form bits over which the entry is spread.
pub(crate) struct Indexed {
    pub index: Field,
    pub field: Field,
    pub table: &'static [u64],
}

impl Scheme {
    pub fn expand(&self, short: u128) -> u128 {
        let mut word = 0;
        for &(from, to) in self.direct {
            to.set(&mut word, from.get(short));
        }
        for indexed in self.indexed {
            indexed.field.set(&mut word, indexed.table[indexed.index.get(short) as usize]);
        }
        word
    }

    pub fn compact(&self, word: u128) -> Option<u128> {
        let mut short = 0;
        for indexed in self.indexed {
            let value = indexed.field.get(word);
            indexed.index.set(&mut short, indexed.table.iter().position(|&entry| entry == value)? as u64);
        }
        for &(to, from) in self.direct {
            to.set(&mut short, from.get(word));
        }
        Some(short)
    }
}
