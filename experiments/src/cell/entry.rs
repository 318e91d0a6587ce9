//! The shaders of one file: one for each entry point, or one for the whole file if it cannot be read.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use genlab_corpus::ShaderFile;
use genlab_frontend::{EntryPoint, Module};
use genlab_reports::{Stage, Status};

use super::guard::guarded;
use super::loaded_shader::NO_ENTRY_POINT;
use crate::session::watched;
use crate::{Experiment, Failure, Import, LoadedShader};

/// A shader that has been parsed but not imported, with what all its rows say about it.
pub(crate) struct Entry<'a> {
    pub file: Cow<'a, ShaderFile>,
    pub suite: Arc<str>,
    pub shader: Arc<str>,
    pub name: Arc<str>,
    pub stage: Option<Stage>,
    pub hash: Arc<str>,
    module: Result<Arc<Module>, Failure>,
    include_folders: Vec<PathBuf>,
}

impl<'a> Entry<'a> {
    /// Those that the experiment asks for.
    pub fn all(file: &'a ShaderFile, experiment: &Experiment) -> Vec<Entry<'a>> {
        let import = &experiment.import;
        let module = load(file, import).map(Arc::new);
        let hash: Arc<str> = file.hash(module.as_deref().ok(), &import.spec).unwrap_or_default().into();
        let (suite, shader): (Arc<str>, Arc<str>) = (file.suite.as_str().into(), file.name.as_str().into());
        let entry = |name: &str, stage, module| {
            let (suite, shader, hash) = (suite.clone(), shader.clone(), hash.clone());
            Entry {
                file: Cow::Borrowed(file),
                suite,
                shader,
                name: name.into(),
                stage,
                hash,
                module,
                include_folders: import.include.clone(),
            }
        };
        let module = match module {
            Err(failure) => return vec![entry("", None, Err(failure))],
            Ok(module) if module.entry_points().is_empty() => {
                return vec![entry("", None, Err(Failure::new(Status::InvalidInput, NO_ENTRY_POINT)))];
            }
            Ok(module) => module,
        };
        let points = module.entry_points();
        let of_point = |(index, EntryPoint { name, stage, .. }): (usize, &EntryPoint)| {
            let stage = stage.name().parse().ok();
            if points[..index].iter().any(|earlier| earlier.name == *name) {
                let cause = "an earlier entry point has the same name; rename one of them";
                entry(&format!("{name}#{index}"), stage, Err(Failure::new(Status::Unsupported, cause)))
            } else {
                let entry = entry(name, stage, Ok(module.clone()));
                Entry {
                    hash: ShaderFile::stage_hash(&module, name, &import.spec).map_or(entry.hash, Arc::from),
                    ..entry
                }
            }
        };
        let is_named = |point: &EntryPoint| import.entry.as_ref().is_none_or(|name| *name == point.name);
        let named = points.iter().enumerate().filter(|(_, point)| is_named(point)).map(of_point);
        named.filter(|entry| experiment.filter.admits_stage(entry.stage)).collect()
    }

    pub fn into_owned(self) -> Entry<'static> {
        let Entry { file, suite, shader, name, stage, hash, module, include_folders } = self;
        Entry { file: Cow::Owned(file.into_owned()), suite, shader, name, stage, hash, module, include_folders }
    }

    /// A cause in words that do not depend on where the shader and the files that it includes lie.
    pub fn without_folders(&self, cause: &str) -> String {
        let Some(path) = &self.file.path else { return cause.to_owned() };
        let mut cause = cause.replace(&path.display().to_string(), &self.shader);
        let mut folders: Vec<_> = self.include_folders.iter().map(PathBuf::as_path).chain(path.parent()).collect();
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.as_os_str().len()));
        for folder in folders.iter().map(|folder| folder.join("").display().to_string()) {
            // Only where a place is named, since the quoted source may hold the same letters.
            cause = cause.strip_prefix(&folder).unwrap_or(&cause).replace(&format!("\n  at {folder}"), "\n  at ");
        }
        cause
    }

    /// Runs a step of its work, of which a panic or the death of the process is a failure.
    pub fn watched<T>(&self, step: &str, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        watched(&format!("{}/{}", self.suite, self.shader), &format!("{} {step}", self.name), || guarded(work))?
    }

    /// Imports and optimises it.
    pub fn load(&self, experiment: &Experiment) -> Result<LoadedShader, Failure> {
        let module = self.module.as_ref().map_err(Failure::clone)?;
        let loaded = self.watched("import", || LoadedShader::new(module, &self.name, &experiment.import))?;
        experiment.limits.admit(loaded.shader().body.instructions().len(), None)?;
        self.watched("profile", || loaded.profiled(self.file.path.as_deref(), &experiment.import))
    }
}

/// Parses a file, like a step of [`Entry::watched`].
pub(crate) fn load(file: &ShaderFile, import: &Import) -> Result<Module, Failure> {
    watched(&format!("{}/{}", file.suite, file.name), "", || guarded(|| Ok(file.load(&import.read_options())?)))?
}
