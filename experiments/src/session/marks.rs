//! The file of steps under way. `THREAD ID SHADER` is a step's start, and `THREAD` the end of that thread's latest.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};

/// Marks a step as under way until it is dropped.
pub(super) struct Mark<'a>(&'a File);

impl<'a> Mark<'a> {
    pub fn new(file: &'a File, id: &str, shader: &str) -> Self {
        append(file, &format!(" {id} {}", shader.replace(char::is_control, " ")));
        Mark(file)
    }
}

impl Drop for Mark<'_> {
    fn drop(&mut self) {
        append(self.0, "");
    }
}

/// One write, so that the lines of threads do not mix. If the disk is full, the journal will say so.
fn append(mut file: &File, rest: &str) {
    _ = file.write_all(format!("{:?}{rest}\n", std::thread::current().id()).as_bytes());
}

/// The step that each thread was in, as its id and its shader. It empties the file.
pub(super) fn take_unfinished(file: &File) -> BTreeMap<String, String> {
    let mut threads: HashMap<String, Vec<(String, String)>> = HashMap::new();
    for line in BufReader::new(file).lines().map_while(Result::ok) {
        let mut words = line.splitn(3, ' ').map(str::to_owned);
        let steps = threads.entry(words.next().unwrap_or_default()).or_default();
        match words.next().zip(words.next()) {
            Some(step) => steps.push(step),
            None => _ = steps.pop(),
        }
    }
    _ = file.set_len(0);
    threads.into_values().filter_map(|mut steps| steps.pop()).collect()
}
