//! What the user gave for some shaders and none of them will use. It is most likely mistyped.

use genlab_corpus::{ShaderFile, stray_workload_files};

use crate::cell::load;
use crate::session::watched;
use crate::{Error, Import, on_large_stack};

/// Fails if a required constant is unused, or a workload file where `has_workloads`, unless `import` allows that.
/// Gives a warning for whatever else is unused.
pub fn unused_inputs(files: &[ShaderFile], import: &Import, has_workloads: bool) -> Result<Vec<String>, Error> {
    let (constants, strays) = on_large_stack(|| {
        let find = || stray_workload_files(files, &import.read_options());
        // It parses shaders. If one of them kills the process, that one's rows will say so.
        let strays = has_workloads.then(|| watched("the check of workload files", "", find).ok());
        (unknown_constants(files, import), strays.flatten().unwrap_or_default())
    })?;
    let is_fault = !strays.is_empty() || constants.iter().any(|(key, _)| import.required.contains(*key));
    let naming = "name it NAME.EXT.workload.toml or NAME.EXT.ENTRY.workload.toml";
    let strays = strays.iter().map(|path| format!("{} serves no shader; {naming}", path.display()));
    let unused = constants.into_iter().map(|(_, complaint)| complaint).chain(strays).collect();
    if is_fault && !import.allow_unused { Err(Error::Unused(unused)) } else { Ok(unused) }
}

/// Each with a complaint.
fn unknown_constants<'a>(files: &[ShaderFile], import: &'a Import) -> Vec<(&'a String, String)> {
    let (mut unknown, mut unreadable): (Vec<&String>, _) = (import.spec.keys().collect(), Vec::new());
    for file in files {
        if unknown.is_empty() {
            break;
        }
        match load(file, import) {
            Ok(module) => unknown.retain(|key| !module.has_constant(key)),
            Err(_) => unreadable.push(file.source()),
        }
    }
    let proviso = match &unreadable[..] {
        [] => String::new(),
        // Their own errors say more.
        all if all.len() == files.len() => return Vec::new(),
        [first, ..] => format!(", unless it is one that cannot be read, such as {}", first.display()),
    };
    unknown.into_iter().map(|key| (key, format!("no shader has a specialization constant `{key}`{proviso}"))).collect()
}
