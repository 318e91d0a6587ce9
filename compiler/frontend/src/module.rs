//! A shader file that has been read, and the ways into it.

use std::path::Path;

use genlab_ir::{Shader, SourceFile};

use crate::binary::{self, Binary};
use crate::error::{invalid, within};
use crate::lines::Lines;
use crate::notes::SourceNotes;
use crate::source::{self, Wgsl, glsl};
use crate::stack::on_large_stack;
use crate::{EntryPoint, Error, Language, ReadOptions, Specialization, UNKNOWN_LANGUAGE, limits};

/// One file, with any number of entry points.
#[derive(Debug)]
pub struct Module {
    name: String,
    entry_points: Vec<EntryPoint>,
    language: Language,
    code: Code,
    notes: SourceNotes,
    /// If origins are kept: the files that were read, whose text the SPIR-V need not hold.
    sources: Option<Vec<SourceFile>>,
}

#[derive(Debug)]
enum Code {
    Spirv(Vec<u32>),
    /// Not SPIR-V yet, as naga needs the values of the overrides for that.
    Wgsl(Box<Wgsl>),
}

impl Module {
    /// Reads a file in the language that [its name says](Language::from_path).
    pub fn load(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Module, Error> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let language = Language::from_path(path).ok_or_else(|| invalid(UNKNOWN_LANGUAGE).in_file(&name))?;
        let bytes = source::read_file(path).map_err(|fault| fault.in_file(&name))?;
        Module::from_bytes(&name, &bytes, language, options)
    }

    /// Reads a module from memory. `name` is the file that errors name and `#include` starts from.
    pub fn from_bytes(name: &str, bytes: &[u8], language: Language, options: &ReadOptions) -> Result<Module, Error> {
        on_large_stack(name, || {
            within(bytes.len(), limits::FILE_BYTES, "bytes in the file")?;
            let (mut sources, mut notes) = (Vec::new(), SourceNotes::default());
            let code = match language {
                Language::Spirv => Code::Spirv(binary::words(bytes)?),
                Language::Wgsl => Code::Wgsl(Box::new(Wgsl::parse(name, source::text(bytes)?, options.origins)?)),
                Language::Glsl(stage) => {
                    let words;
                    (words, notes) = glsl::compile(name, &source::text(bytes)?, stage, options, &mut sources)?;
                    Code::Spirv(words)
                }
            };
            let entry_points = match &code {
                Code::Spirv(words) => Binary::parse(words)?.entries.into_iter().map(|entry| entry.point).collect(),
                Code::Wgsl(wgsl) => wgsl.entry_points(),
            };
            Ok(Module {
                name: name.to_owned(),
                entry_points,
                language,
                code,
                notes,
                sources: options.origins.then_some(sources),
            })
        })
    }

    /// In the order of the file. A library of functions has none.
    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.entry_points
    }

    /// Whether this id or name in a [`Specialization`] would set anything.
    pub fn has_constant(&self, key: &str) -> bool {
        match &self.code {
            Code::Wgsl(wgsl) => wgsl.has_constant(key),
            Code::Spirv(words) => Binary::parse(words).is_ok_and(|binary| {
                binary.globals.iter().filter_map(|inst| binary.constant(inst.result)).any(|it| it.is_called(key))
            }),
        }
    }

    /// The bits that loose GLSL uniforms are initialised to, which [`spirv`](Module::spirv) does not hold.
    pub fn uniform_initialisers(&self) -> impl Iterator<Item = u32> {
        self.notes.initialisers.values().flatten().copied()
    }

    /// The unoptimised IR of an entry point.
    pub fn import(&self, entry: &str, specialization: &Specialization) -> Result<Shader, Error> {
        let words = self.spirv(entry, specialization)?;
        on_large_stack(&self.name, || {
            let binary = Binary::parse(&words)?;
            let lines = self.sources.as_ref().map(|sources| Lines::read(&words, &binary, sources)).transpose()?;
            crate::import::import(&binary, &self.notes, entry, specialization, lines.as_ref()).map_err(|fault| {
                match self.language {
                    Language::Spirv => fault,
                    Language::Wgsl => fault.generated_by("naga"),
                    Language::Glsl(_) => fault.generated_by("glslang"),
                }
            })
        })
    }

    /// The SPIR-V that [`import`](Module::import) reads. WGSL overrides are folded into it, whereas
    /// specialization constants are still to be given to whoever runs it.
    pub fn spirv(&self, entry: &str, specialization: &Specialization) -> Result<Vec<u32>, Error> {
        if !self.entry_points.iter().any(|point| point.name == entry) {
            let names: Vec<&str> = self.entry_points.iter().map(|point| point.name.as_str()).collect();
            let reason = format!("there is no entry point `{entry}`; the file has [{}]", names.join(", "));
            return Err(invalid(reason).in_file(&self.name));
        }
        match &self.code {
            Code::Spirv(words) => Ok(words.clone()),
            Code::Wgsl(wgsl) => on_large_stack(&self.name, || wgsl.spirv(entry, specialization)),
        }
    }
}
