//! Changes to a text before glslang reads it. Every line keeps its number.

use std::ops::Range;

use crate::source::tokens::{place, tokens};

/// Stands for a character that is not ASCII. Like those, it is an error anywhere but in a comment or a pragma.
const STRAY: &str = "@";

/// The versions in which `#line` gives the number of its own line, and that Vulkan's dialect has.
const EARLY_NUMBERING: [&str; 2] = ["140", "150"];

/// The `#version` directive, before which there can only be comments.
pub struct VersionDirective<'a> {
    /// The number, and the profile if there is one.
    pub words: Vec<&'a str>,
    /// From the `#` to the end of the last word.
    pub bytes: Range<usize>,
    /// The byte at which the next line starts.
    next_line: usize,
}

impl VersionDirective<'_> {
    pub fn find(text: &str) -> Option<VersionDirective<'_>> {
        let start = |token: &str| place(text, token).start;
        let mut tokens = tokens(text).skip_while(|token| token.trim().is_empty()).peekable();
        let (hash, name) = (tokens.next_if_eq(&"#")?, tokens.next_if_eq(&"version")?);
        let words: Vec<&str> = std::iter::from_fn(|| tokens.next_if(|&token| token != "\n")).collect();
        let last = words.last().unwrap_or(&name);
        let bytes = start(hash)..start(last) + last.len();
        Some(VersionDirective { words, bytes, next_line: tokens.next().map_or(text.len(), |end| start(end) + 1) })
    }
}

pub fn is_directive(line: &str, name: &str) -> bool {
    line.trim_start().strip_prefix('#').is_some_and(|rest| rest.trim_start().starts_with(name))
}

/// Puts `preamble` after the `#version` line. glslang's own preamble would end up before it.
pub fn with_preamble(text: &str, preamble: &str) -> String {
    let text = format!("{text}\n");
    let version = VersionDirective::find(&text);
    let (before, after) = text.split_at(version.as_ref().map_or(0, |version| version.next_line));
    let is_early = version.is_some_and(|version| version.words.iter().any(|word| EARLY_NUMBERING.contains(word)));
    format!("{before}{preamble}#line {}\n{after}", before.lines().count() + usize::from(!is_early))
}

/// The text in ASCII, but for the names of included files.
///
/// glslang may echo a part of a longer character, and the `glslang` crate panics on what is then not UTF-8.
pub fn ascii(text: &str) -> String {
    let lines = text.split_inclusive('\n').map(|line| {
        if is_directive(line, "include") { line.to_owned() } else { line.replace(|it: char| !it.is_ascii(), STRAY) }
    });
    lines.collect()
}
