//! Problems, allocations, blocks and orders as text, for programs in other languages.
//!
//! The JSON documents are described by the schemas in `docs/schema/`. Within one format version a
//! problem may gain keys and an allocation may gain optional ones, and nothing else changes.

mod allocation;
mod block;
mod graph;
mod parameters;
mod problem;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use thiserror::Error;

pub use allocation::{read_allocation, write_allocation};
pub use block::{read_order, write_block};
pub use graph::{dimacs, dot};
pub use parameters::{read_parameters, with_settings};
pub use problem::{read_problem, write_problem};

/// The `format_version` of all the JSON documents.
pub const FORMAT_VERSION: u32 = 1;

/// Why a document gives no problem or allocation.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReadError {
    /// It is not JSON, or does not follow the schema.
    #[error("{0}")]
    Malformed(String),
    /// It has another format version.
    #[error("it has format_version {0}, but this genlab reads version {FORMAT_VERSION}")]
    Version(u64),
    /// It says that the allocator found no allocation, and why.
    #[error("{0}")]
    Refusal(String),
}

/// The version is read first, so that a newer document is not called malformed.
fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, ReadError> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object")]
    struct Versioned {
        format_version: u64,
    }
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let malformed = |error: serde_json::Error| ReadError::Malformed(shortened(&error.to_string()));
    match serde_json::from_slice(json).map_err(malformed)? {
        Versioned { format_version } if format_version != u64::from(FORMAT_VERSION) => {
            Err(ReadError::Version(format_version))
        }
        _ => serde_json::from_slice(json).map_err(malformed),
    }
}

/// A message that quotes the document, without its middle if it is long.
fn shortened(text: &str) -> String {
    const END: usize = 150;
    if text.len() <= 2 * END {
        return text.to_owned();
    }
    format!("{} ... {}", &text[..text.floor_char_boundary(END)], &text[text.ceil_char_boundary(text.len() - END)..])
}

fn print(document: &impl serde::Serialize) -> String {
    serde_json::to_string(document).expect("all keys are strings") + "\n"
}
