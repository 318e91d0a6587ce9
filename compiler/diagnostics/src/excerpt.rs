//! The line of a text that a message is about, with carets under the place.

use std::ops::Range;

/// Letters that are shown on each side of the place, since a generated file may be one long line.
const CONTEXT: usize = 100;

/// Two lines: that of `text` in which the bytes `marked` start, and carets under those.
///
/// ```
/// assert_eq!(genlab_diagnostics::excerpt("a = 1\nb = two\n", 10..13), "  | b = two\n  |     ^^^");
/// ```
pub fn excerpt(text: &str, marked: Range<usize>) -> String {
    let (before, after) = text.split_at(text.floor_char_boundary(marked.start));
    let before = before.rsplit('\n').next().unwrap_or_default();
    let before = &before[before.char_indices().nth_back(CONTEXT).map_or(0, |(at, _)| at)..];
    let after: String = after.lines().next().unwrap_or_default().chars().take(CONTEXT).collect();
    let carets = after.char_indices().take_while(|&(at, _)| at < marked.len()).count().max(1);
    let line = format!("{before}{after}").replace(char::is_control, " ");
    format!("  | {line}\n  | {}{}", " ".repeat(before.chars().count()), "^".repeat(carets))
}
