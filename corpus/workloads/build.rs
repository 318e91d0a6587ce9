//! Hashes the code that decides which workload is found, for the keys of the workload cache.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The optimiser counts through the IR that it leaves, which is in the key.
const LEFT_OUT: &str = "optimise";

/// Adds a Rust file, or those in a folder at any depth.
fn hash_sources(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        paths.iter().filter(|path| !path.ends_with(LEFT_OUT)).try_for_each(|path| hash_sources(path, hasher))?;
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        (path.file_name(), fs::read(path)?).hash(hasher);
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let sources = |root| PathBuf::from(env::var_os(root).expect("the crate's build script names it")).join("src");
    let mut hasher = DefaultHasher::new();
    for path in ["src".into(), sources("DEP_GENLAB_IR_ROOT"), sources("DEP_GENLAB_SEMANTICS_ROOT")] {
        println!("cargo::rerun-if-changed={}", path.display());
        hash_sources(&path, &mut hasher)?;
    }
    println!("cargo::rustc-env=GENLAB_SEARCH_CODE={:016x}", hasher.finish());
    Ok(())
}
