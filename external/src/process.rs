//! Runs a program within limits on time and output.
//!
//! Its three streams are unnamed temporary files. Unlike pipes, those cannot block genlab when the
//! program never reads, or leaves a child behind that holds them open. The program runs in a [`Group`].

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use crate::group::Group;

/// The first and the longest pause between looks at the program and at the size of its output.
const FIRST_PAUSE: Duration = Duration::from_micros(500);
pub(crate) const LONGEST_PAUSE: Duration = Duration::from_millis(10);
const STDERR_TAIL_BYTES: u64 = 600;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub time: Duration,
    /// For standard output and standard error together.
    pub bytes: u64,
}

pub(crate) enum Ending {
    /// It succeeded, and this is its output.
    Answered(Vec<u8>),
    Failed(ExitStatus),
    TooSlow,
    TooMuch,
}

/// How the program ended, and the end of its standard error.
pub(crate) fn run(mut command: Command, input: &str, limits: Limits) -> io::Result<(Ending, String)> {
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut group = Group::start(command)?;
    let (deadline, mut pause) = (Instant::now() + limits.time, FIRST_PAUSE);
    let failure = loop {
        std::thread::sleep(pause);
        match group.poll()? {
            _ if stdout.metadata()?.len() + stderr.metadata()?.len() > limits.bytes => break Some(Ending::TooMuch),
            Some(status) => break (!status.success()).then_some(Ending::Failed(status)),
            None if Instant::now() >= deadline => break Some(Ending::TooSlow),
            None => pause = LONGEST_PAUSE.min(pause * 3 / 2),
        }
    };
    drop(group);
    let ending = failure.map_or_else(|| tail(&stdout, limits.bytes).map(Ending::Answered), Ok)?;
    Ok((ending, last_words(&stderr)?))
}

pub(crate) fn last_words(stderr: &File) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&tail(stderr, STDERR_TAIL_BYTES)?).trim().to_owned())
}

fn tail(mut file: &File, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(most)))?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}
