//! Static names for strategies and parameters that are declared while the program runs.

use std::collections::BTreeSet;
use std::sync::Mutex;

/// The text as a name or a summary. Each distinct one is kept until the process ends.
pub fn intern(text: &str) -> &'static str {
    static TEXTS: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut texts = TEXTS.lock().expect("nothing panics under the lock");
    let known = texts.get(text).copied().unwrap_or_else(|| text.to_owned().leak());
    texts.insert(known);
    known
}
