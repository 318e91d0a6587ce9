//! The shaders that a comparison leaves out, and why.

use std::mem::discriminant;

use itertools::Itertools;

use crate::lists::group_by;
use crate::{Key, Row};

pub(crate) struct Exclusion<'a> {
    /// The row that shows the reason.
    pub row: &'a Row,
    pub reason: Reason<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Reason<'a> {
    /// Some cell failed, or is missing.
    Incomplete,
    OutOfBounds,
    /// Widths are compared, and it would count as a tie between them.
    OneWidth,
    /// It is no further evidence. Workloads that it alone has are repeats of the original.
    CopyOf(&'a Key),
}

impl Reason<'_> {
    /// It follows a number of shaders.
    fn phrase(self) -> &'static str {
        match self {
            Reason::Incomplete => "for not running in every configuration",
            Reason::OutOfBounds => "for running out of bounds in over a tenth of the accesses",
            Reason::OneWidth => "for having only SIMD8",
            Reason::CopyOf(_) => "for being a copy of another",
        }
    }
}

/// Each reason in words, with the shaders that it holds for.
pub(crate) fn by_reason<'a>(excluded: &[Exclusion<'a>]) -> Vec<(&'static str, Vec<&'a Key>)> {
    let same_reasons = group_by(excluded, |it| discriminant(&it.reason)).into_iter();
    same_reasons.map(|same| (same[0].reason.phrase(), same.iter().map(|it| &it.row.key).collect())).collect()
}

/// `3 more excluded for ..., 1 for ...`.
pub(super) fn in_words(excluded: &[Exclusion]) -> String {
    let count = |(index, (phrase, shaders)): (usize, (&str, Vec<&Key>))| {
        format!("{} {}{phrase}", shaders.len(), if index == 0 { "more excluded " } else { "" })
    };
    match excluded {
        [] => "none excluded.".to_owned(),
        _ => by_reason(excluded).into_iter().enumerate().map(count).join(", ") + ".",
    }
}
