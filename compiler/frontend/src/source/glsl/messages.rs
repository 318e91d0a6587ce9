//! glslang's errors as messages that show the line.

use std::path::Path;

use genlab_diagnostics::excerpt;
use glslang::error::GlslangError;

use crate::error::{Fault, invalid, unsupported};
use crate::source::file;
use crate::source::tokens::tokens;

/// `name` and `text` are those of the main file.
pub fn explain(error: GlslangError, name: &str, text: &str) -> Fault {
    match error {
        GlslangError::PreprocessError(report) | GlslangError::ParseError(report) | GlslangError::LinkError(report) => {
            let errors = report.log.split_once("ERROR: ").map_or(report.log.trim(), |(_, errors)| errors);
            let first = errors.lines().next().unwrap_or_default();
            // An error of the linker has no line, and names its subject in the indented lines after it.
            let details = errors.lines().skip(1).take_while(|line| line.starts_with(' ')).map(str::trim);
            let whole = || std::iter::once(first).chain(details).collect::<Vec<_>>().join(" ");
            invalid(quote(first, name, text).unwrap_or_else(whole))
        }
        GlslangError::InvalidProfile(_, version, profile) | GlslangError::VersionUnsupported(version, profile) => {
            unsupported(format!("GLSL version {version} with profile {profile:?}"))
        }
        other => invalid(other.to_string()),
    }
}

/// Turns glslang's `file:line: 'token' : message` into the message, the line and a caret.
///
/// glslang parses preprocessed text, whose columns are not the file's, so the caret goes by the token.
fn quote(error: &str, name: &str, text: &str) -> Option<String> {
    let (place, message) = error.split_once(": ")?;
    let (file, number) = place.rsplit_once(':')?;
    let number: usize = number.parse().ok()?;
    let (file, source) = match file {
        "0" => (name, text.to_owned()),
        included => (included, file::text(&file::read_file(Path::new(included)).ok()?).ok()?),
    };
    let line = source.lines().take(number).last()?;
    // glslang's preprocessor turns a character that it does not know into the words `bad token`.
    let may_be_stray = message.contains("unexpected") || message.starts_with("'bad' ");
    let (message, token) = match stray_character(&source, line).filter(|_| may_be_stray) {
        Some(stray @ char::REPLACEMENT_CHARACTER) => ("a byte outside comments is not UTF-8".into(), stray.into()),
        Some(stray) if stray.is_ascii() => (format!("`{stray}` can only be in a comment"), stray.into()),
        Some(stray) => (format!("U+{:04X} is not ASCII, and can only be in a comment", u32::from(stray)), stray.into()),
        None => {
            let token = message.strip_prefix('\'').and_then(|rest| rest.split_once("' :")).unwrap_or_default().0;
            (message.trim_start_matches("'' :").trim().to_owned(), token.to_owned())
        }
    };
    let (start, marked) = match line.find(&token).filter(|_| !token.is_empty()) {
        Some(start) => (start, token.as_str()),
        None => (line.len() - line.trim_start().len(), line.trim()),
    };
    Some(format!("{message}\n  at {file}:{number}\n{}", excerpt(line, start..start + marked.len())))
}

/// The first character outside comments that GLSL does not have, in `line`, which is a slice of `source`.
fn stray_character(source: &str, line: &str) -> Option<char> {
    let in_line = tokens(source).filter(|token| line.as_bytes().as_ptr_range().contains(&token.as_ptr()));
    in_line.flat_map(str::chars).find(|&character| !character.is_ascii() || "@$`".contains(character))
}
