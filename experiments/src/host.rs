//! The program that genlab runs in: its own executable, or an interpreter that has loaded it as a library.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{OnceLock, RwLock};

use crate::Error;
use crate::hash::short_hash;

static HOST: RwLock<Option<Host>> = RwLock::new(None);

/// An interpreter that has loaded genlab.
#[derive(Clone, Debug)]
pub struct Host {
    library: PathBuf,
    launcher: Vec<OsString>,
    arguments: Vec<OsString>,
}

impl Host {
    /// `library` is the file that holds genlab's code, and `launcher` the words that start its command line.
    /// `arguments` are those of the command that is running, after the program's name.
    pub fn declare(library: PathBuf, launcher: Vec<OsString>, arguments: Vec<OsString>) {
        assert!(!launcher.is_empty(), "a launcher names a program");
        *HOST.write().expect("nothing panics under the lock") = Some(Host { library, launcher, arguments });
    }

    fn current() -> Option<Host> {
        HOST.read().expect("nothing panics under the lock").clone()
    }

    /// The command line's words, with the program's name first: that of its script, under an interpreter.
    pub fn arguments() -> Vec<OsString> {
        let Some(Host { mut launcher, arguments, .. }) = Host::current() else { return std::env::args_os().collect() };
        launcher.pop().into_iter().chain(arguments).collect()
    }
}

fn executable() -> Result<PathBuf, Error> {
    std::env::current_exe().map_err(Error::io("find", Path::new("the running program")))
}

/// A hash of the file that holds genlab's code.
pub(crate) fn build_hash() -> Result<String, Error> {
    static HASH: OnceLock<String> = OnceLock::new();
    if let Some(hash) = HASH.get() {
        return Ok(hash.clone());
    }
    let file = Host::current().map_or_else(executable, |host| Ok(host.library))?;
    let bytes = fs::read(&file).map_err(Error::io("read", &file))?;
    Ok(HASH.get_or_init(|| short_hash(&bytes)).clone())
}

/// The running command, to be started again.
pub(crate) fn command() -> Result<Command, Error> {
    let (arguments, host) = (Host::arguments(), Host::current());
    let mut command = Command::new(host.as_ref().map_or_else(executable, |host| Ok(host.launcher[0].clone().into()))?);
    match host {
        Some(host) => _ = command.args(&host.launcher[1..]),
        // The manifest has the command as it was typed.
        #[cfg(unix)]
        None => {
            _ = std::os::unix::process::CommandExt::arg0(&mut command, arguments.first().cloned().unwrap_or_default())
        }
        #[cfg(not(unix))]
        None => {}
    }
    command.args(arguments.iter().skip(1));
    Ok(command)
}

/// Writes an executable that is genlab: a copy of this one, or a script that starts the interpreter.
pub(crate) fn write_program(path: &Path) -> Result<(), Error> {
    let Some(host) = Host::current() else {
        return fs::copy(executable()?, path).map(drop).map_err(Error::io("write", path));
    };
    let words = host.launcher.iter().map(|word| word.to_str()).collect::<Option<Vec<_>>>();
    let line = words.and_then(|words| shlex::try_join(words).ok());
    let line = line.ok_or_else(|| std::io::Error::other("the interpreter's path is not plain text"));
    let written = line.and_then(|line| fs::write(path, format!("#!/bin/sh\nexec {line} \"$@\"\n")));
    #[cfg(unix)]
    let written = written.and_then(|()| fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)));
    written.map_err(Error::io("write", path))
}
