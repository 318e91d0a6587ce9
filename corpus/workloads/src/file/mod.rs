//! Workload files: TOML beside a shader that fixes some or all of its workload.
//!
//! Reading gives what the search must keep. A dump names everything, so it reads back identical.

mod data;
mod names;
mod read;
mod read_draw;
mod read_image;
mod schema;
mod values;
mod write;

use std::path::{Path, PathBuf};

use genlab_diagnostics::document::read_document;
use genlab_ir::Shader;

use super::search::complete;
use super::{Found, Given, WorkloadError};

const FORMAT_VERSION: u32 = 1;

/// What the names of a shader's workload file and of its data start with.
fn stem(shader_name: &str, entry: Option<&str>) -> String {
    let plain = |entry: &str| entry.replace(|letter: char| !letter.is_alphanumeric(), "_");
    entry.map_or_else(|| format!("{shader_name}.workload"), |entry| format!("{shader_name}.{}.workload", plain(entry)))
}

/// The workload file beside a shader, if there is one: `a.comp.ENTRY.workload.toml`, or else
/// `a.comp.workload.toml`. Those of `a.comp` also serve `a.comp.spv`.
pub fn workload_file(shader: &Path, entry: &str) -> Option<PathBuf> {
    let is_binary = shader.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv"));
    let names = [shader.file_name(), shader.file_stem().filter(|_| is_binary)].into_iter().flatten();
    let stems = names.flat_map(|name| [Some(entry), None].map(|entry| stem(&name.to_string_lossy(), entry)));
    // A broken link counts, so that it is reported and not passed over.
    stems.map(|stem| shader.with_file_name(stem + ".toml")).find(|path| path.symlink_metadata().is_ok())
}

/// The workload that a file describes. What it leaves out is searched for, as by [`find_workload`](super::find_workload).
pub fn read_workload(shader: &Shader, path: &Path, seed: u64) -> Result<Found, WorkloadError> {
    complete(shader, read_given(shader, path)?, seed)
}

pub(super) fn read_given(shader: &Shader, path: &Path) -> Result<Given, WorkloadError> {
    let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let text = std::fs::read_to_string(path);
    let text = text.map_err(|error| WorkloadError::Unreadable { file: file.clone(), cause: error.to_string() })?;
    let folder = path.parent().unwrap_or(Path::new(""));
    read_document(&text, FORMAT_VERSION, |file| read::given(shader, &file, folder))
        .map_err(|complaint| WorkloadError::File { file, complaint })
}

impl Found {
    /// The relative paths and the contents of files that give this workload if they lie beside the
    /// shader's file. The TOML comes first. With `entry` it is for that entry point alone.
    pub fn dump(&self, shader: &Shader, shader_name: &str, entry: Option<&str>) -> Vec<(PathBuf, Vec<u8>)> {
        write::files(&shader.interface, self, &stem(shader_name, entry))
    }
}
