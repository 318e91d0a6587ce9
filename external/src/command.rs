//! The command of an external strategy: finding its program, and hashing the files that it names.
//!
//! Nothing is started here, so naming a command is harmless until a cell runs.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use sha2::{Digest, Sha256};

/// An interpreter's first argument is taken for its script if it ends so.
const SCRIPT_EXTENSIONS: [&str; 11] = ["py", "sh", "js", "mjs", "ts", "rb", "pl", "jl", "lua", "r", "jar"];

pub(crate) struct CommandLine {
    program: PathBuf,
    arguments: Vec<String>,
    /// The program and its script, with the time at which each was last written, and its hash.
    code: Vec<(PathBuf, Option<SystemTime>, String)>,
}

impl CommandLine {
    /// Splits the words as a shell would, with no expansion, and makes sure that the program can be started.
    pub(crate) fn find(text: &str) -> Result<Self, String> {
        let unclosed = "the command has an unclosed quote; if a comma cut it short, write the comma as %2C";
        let mut words = shlex::split(text).ok_or(unclosed)?.into_iter();
        let name = words.next().ok_or("name the program, as in external:command=./allocator.py")?;
        let arguments: Vec<String> = words.collect();
        let hint = if arguments.is_empty() { "" } else { "; a path with spaces needs quotes within the command" };
        let program = locate(&name).map_err(|fault| fault + hint)?;
        check_interpreter(&program).map_err(|fault| format!("{name} cannot be started: {fault}"))?;

        let first = arguments.iter().find(|argument| !argument.starts_with('-')).map(PathBuf::from);
        let is_script = |path: &PathBuf| {
            path.extension().is_some_and(|end| SCRIPT_EXTENSIONS.iter().any(|known| end.eq_ignore_ascii_case(known)))
        };
        let stamp = |path: PathBuf| {
            let (time, hash) = (modified(&path), hash(&path)?);
            Ok((path, time, hash))
        };
        let code = [program.clone()].into_iter().chain(first.filter(is_script)).map(stamp);
        Ok(CommandLine { code: code.collect::<Result<_, String>>()?, program, arguments })
    }

    pub(crate) fn to_command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    /// The hashes of the program, and of each file that an argument names, alone or after `=`.
    pub(crate) fn fingerprint(&self) -> Result<String, String> {
        let names =
            self.arguments.iter().flat_map(|word| [Some(&**word), word.split_once('=').map(|(_, value)| value)]);
        let files = names.flatten().map(Path::new).filter(|path| path.is_file());
        let hashes = [Ok(self.code[0].2.clone())].into_iter().chain(files.map(hash));
        Ok(hashes.collect::<Result<Vec<_>, _>>()?.join(" "))
    }

    /// The program or its script, if that is no longer what was hashed. Its answers would be filed under the old hash.
    pub(crate) fn edited(&self) -> Option<&Path> {
        let edited =
            self.code.iter().find(|(path, time, old)| modified(path) != *time && hash(path).as_ref() != Ok(old));
        edited.map(|(path, ..)| &**path)
    }
}

fn locate(name: &str) -> Result<PathBuf, String> {
    let path = Path::new(name);
    if name.contains(std::path::is_separator) {
        return match path.is_file() {
            true if is_executable(path) => Ok(path.to_owned()),
            true => Err(format!("{name} is not executable; use chmod +x, or name its interpreter before it")),
            false => Err(format!("there is no file {name}")),
        };
    }
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates =
        std::env::split_paths(&folders).map(|folder| folder.join(format!("{name}{}", std::env::consts::EXE_SUFFIX)));
    candidates.find(|path| path.is_file() && is_executable(path)).ok_or_else(|| match path.is_file() {
        true => format!("there is no program `{name}` on the PATH; write ./{name} for the file here"),
        false => format!("there is no program `{name}` on the PATH"),
    })
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    fs::metadata(path).is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_executable(_: &Path) -> bool {
    true
}

/// A script must start with a `#!` line that names a program.
fn check_interpreter(program: &Path) -> Result<(), String> {
    let mut head = Vec::new();
    File::open(program).and_then(|file| file.take(256).read_to_end(&mut head)).map_err(|cause| cause.to_string())?;
    if head.contains(&0) {
        return Ok(());
    }
    let head = String::from_utf8_lossy(&head);
    let line = head.split('\n').next().and_then(|line| line.strip_prefix("#!"));
    let line = line.ok_or("its very first bytes are not #!; name its interpreter before it")?;
    if line.ends_with('\r') {
        return Err("its #! line ends in a carriage return; name its interpreter before it, or save it with LF".into());
    }
    let interpreter = match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["/usr/bin/env", name] | [name, ..] => name,
        [] => return Err("its #! line is empty".into()),
    };
    locate(interpreter).map(drop).map_err(|fault| format!("for its #! line, {fault}"))
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

/// The first 64 bits of a file's SHA-256, in hexadecimal.
fn hash(path: &Path) -> Result<String, String> {
    let read = || -> io::Result<String> {
        let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
        while let count @ 1.. = file.read(&mut buffer)? {
            hasher.update(&buffer[..count]);
        }
        Ok(hex::encode(&hasher.finalize()[..8]))
    };
    read().map_err(|cause| format!("cannot read {}: {cause}", path.display()))
}
