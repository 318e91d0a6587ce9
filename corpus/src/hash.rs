//! Names for the contents of files. Result files hold them, so what goes into one must not change.

use std::collections::BTreeMap;

use genlab_frontend::{Language, source_text};
use genlab_workloads::Hasher;
use sha2::{Digest, Sha256};

/// The whole digest, as `sha256sum` prints it.
pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Source text has the same hash in any encoding and with any line ends.
pub(crate) fn shader_hash(
    bytes: &[u8],
    language: Language,
    compiled: &[u32],
    constants: &BTreeMap<String, f64>,
) -> String {
    let mut hasher = Hasher::default();
    let text = (language != Language::Spirv).then(|| source_text(bytes)).flatten();
    hasher.part(text.as_ref().map_or(bytes, String::as_bytes));
    hasher.numbers(compiled);
    for (key, value) in constants {
        hasher.part(key);
        hasher.part(value.to_le_bytes());
    }
    hasher.finish()
}
