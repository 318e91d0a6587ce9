//! A rough lexer for both languages, good enough to measure a text.

use std::ops::Range;

/// Words and numbers, single other characters, and line ends. Comments, spaces and escaped line ends are left out.
pub fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    std::iter::from_fn(move || {
        loop {
            let word = |is_part: &dyn Fn(char) -> bool| rest.find(|letter| !is_part(letter)).unwrap_or(rest.len());
            let (length, is_token) = match rest.as_bytes() {
                [] => return None,
                [b'/', b'/', ..] => (rest.find('\n').unwrap_or(rest.len()), false),
                [b'/', b'*', ..] => (rest[2..].find("*/").map_or(rest.len(), |at| at + 4), false),
                [b'\\', b'\n', ..] => (2, false),
                [b' ' | b'\t', ..] => (1, false),
                [b'0'..=b'9', ..] => (word(&|letter| is_word(letter) || letter == '.'), true),
                _ => (word(&is_word).max(rest.ceil_char_boundary(1)), true),
            };
            let token;
            (token, rest) = rest.split_at(length);
            if is_token {
                return Some(token);
            }
        }
    })
}

/// The bytes of `text` that one of its tokens takes.
pub fn place(text: &str, token: &str) -> Range<usize> {
    let start = token.as_ptr().addr() - text.as_ptr().addr();
    start..start + token.len()
}

/// Overwrites tokens with spaces, so that all else keeps its line and column.
#[cfg(feature = "glsl")]
pub fn blank(text: &str, tokens: &[&str]) -> String {
    replace(text, tokens.iter().map(|token| (place(text, token), " ".repeat(token.len()))).collect())
}

/// The text with some of its ranges replaced, of which one inside another is left out. Line ends are kept.
pub fn replace(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut edited, mut kept) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in edits {
        if range.start < kept {
            continue;
        }
        edited.extend([&text[kept..range.start], &replacement]);
        kept = range.end;
        edited.extend(text[range].matches('\n'));
    }
    edited + &text[kept..]
}

/// The tokens without the line ends.
pub fn code(text: &str) -> Vec<&str> {
    tokens(text).filter(|&token| token != "\n").collect()
}

pub fn is_name(token: &str) -> bool {
    token.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
}
