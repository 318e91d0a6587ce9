//! Found workloads, kept on disk because the search costs more than most compiling.
//!
//! An entry is named by all that the search depends on: the optimised IR, the seed, what a workload
//! file fixes, and the code of the search, the interpreter and the semantics. So the cache changes no
//! result, and it outlasts a rebuild with another allocator. Entries appear by a rename and carry
//! their key and a checksum: one that is torn, damaged or misplaced counts as absent. The entries that were
//! used longest ago make way for new ones.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use genlab_ir::Shader;
use genlab_semantics::Op;
use itertools::Itertools;
use serde::Serialize;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::file::read_given;
use crate::search::complete;
use crate::{Found, Given, WorkloadError};

/// The most that the entries take together: those of several thousand shaders.
const MAX_BYTES: u64 = 512 << 20;
/// Uses of an entry that are closer together are not told apart, so that most hits write nothing.
const USE_RESOLUTION: Duration = Duration::from_secs(3600);
/// The hexadecimal digits of a key.
const KEY_DIGITS: usize = 64;

/// A folder of found workloads, which any number of processes may share, and anyone may empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkloadCache {
    folder: PathBuf,
    max_bytes: u64,
}

impl WorkloadCache {
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        WorkloadCache { folder: folder.into(), max_bytes: MAX_BYTES }
    }

    /// With another bound on the size of its entries.
    #[must_use]
    pub fn bounded(self, max_bytes: u64) -> Self {
        WorkloadCache { max_bytes, ..self }
    }

    /// What [`read_workload`](super::read_workload) gives, or without a file [`find_workload`](super::find_workload).
    pub fn find(&self, shader: &Shader, file: Option<&Path>, seed: u64) -> Result<Found, WorkloadError> {
        let given = file.map_or_else(|| Ok(Given::default()), |file| read_given(shader, file))?;
        let inputs = encode(&(env!("GENLAB_SEARCH_CODE"), library_sample(), shader.to_string(), &given, seed));
        let key = hex::encode(Sha256::digest(inputs));
        if let Some(found) = self.load(&key) {
            return Ok(found);
        }
        let found = complete(shader, given, seed)?;
        // A cache that cannot be written costs only time.
        _ = self.store(&key, &found).and_then(|()| self.evict());
        Ok(found)
    }

    fn load(&self, key: &str) -> Option<Found> {
        let (file, mut bytes) = (File::open(self.folder.join(key)).ok()?, Vec::new());
        // The time of the last change stands for that of the last use, which many file systems do not keep.
        if file.metadata().ok()?.modified().ok()?.elapsed().is_ok_and(|age| age > USE_RESOLUTION) {
            _ = file.set_modified(SystemTime::now());
        }
        GzDecoder::new(file).read_to_end(&mut bytes).ok()?;
        let (stored_key, found): (&str, Found) = postcard::from_bytes(&bytes).ok()?;
        (stored_key == key).then_some(found)
    }

    fn store(&self, key: &str, found: &Found) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut encoder = GzEncoder::new(NamedTempFile::new_in(&self.folder)?, Compression::fast());
        encoder.write_all(&encode(&(key, found)))?;
        encoder.finish()?.persist(self.folder.join(key))?;
        Ok(())
    }

    /// Removes the entries beyond the bound. Files that are not named like entries are the user's, and stay.
    fn evict(&self) -> io::Result<()> {
        let is_key = |name: &str| name.len() == KEY_DIGITS && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        // Another process may be removing them too.
        let entries = fs::read_dir(&self.folder)?.flatten().filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(|_| entry.file_name().to_str().is_some_and(is_key))?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        });
        let mut total = 0;
        for (_, bytes, path) in entries.sorted().rev() {
            total += bytes;
            if total > self.max_bytes {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, Vec::new()).expect("workloads are plain data")
}

/// Results of the functions that come from `libm`, whose next version may round them otherwise.
fn library_sample() -> Vec<u32> {
    let arguments = (1..1024u16).map(|step| (f32::from(step) / 97.0).to_bits());
    let functions = [Op::Exp2, Op::Log2, Op::Sin, Op::Cos, Op::Pow];
    arguments.flat_map(|x| functions.map(|function| function.eval(x, x, 0))).collect()
}
