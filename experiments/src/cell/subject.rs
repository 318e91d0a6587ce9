//! One shader from import to machine code, and the choice of its SIMD width.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use genlab_backend::trace::{Trace, compile_traced};
use genlab_backend::{Compiled, Config, Listing, Pass, Selected, compile};
use genlab_corpus::{BUILTIN_PREFIX, discover};
use genlab_frontend::Module;
use genlab_ir::{OptimiseOptions, Shader, Stage};
use genlab_isa::{Device, Simd};
use genlab_model::cpu::Stopwatch;
use genlab_model::problem::{Allocation, Problem};
use genlab_reports::{Status, Verdict, Width};
use genlab_workloads::{Found, WorkloadCache, find_workload, read_workload, workload_file};

use super::guard::guarded;
use super::ir_text;
use super::memo::Memo;
use crate::{Failure, Import, Setup};

/// An optimised shader, with the instructions selected for it so far.
pub struct Subject {
    shader: Shader,
    entry: String,
    frontend_time: Duration,
    cache: Option<WorkloadCache>,
    selections: Memo<(Arc<Device>, Simd), (Selected, Duration)>,
}

/// A way to compile, which may give up and then says what the try cost.
type Backend = fn(&Selected, &Config) -> Result<Result<Compiled, genlab_backend::Times>, genlab_backend::Error>;

/// A checked kernel.
#[non_exhaustive]
pub struct Built {
    pub compiled: Compiled,
    pub(crate) times: Times,
}

/// The cost of every width that was tried, as a driver would pay it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Times {
    pub frontend: Duration,
    pub select: Duration,
    pub schedule: Duration,
    pub allocate: Duration,
    /// All that follows selection.
    pub backend: Duration,
}

impl Subject {
    /// The entry point of a file that `import` names, or else its only one. The path may be `builtin:SUITE/NAME`.
    pub fn load(path: &Path, import: &Import) -> Result<Subject, Failure> {
        if ir_text::is_ir(path) {
            return Ok(Subject::of_shader(
                guarded(|| ir_text::read(path, import))?,
                ir_text::ENTRY,
                Duration::ZERO,
                import,
            ));
        }
        let module = guarded(|| read_module(path, import))?;
        Subject::new(&module, chosen_entry(&module, import)?, import)
    }

    /// The SPIR-V that [`Subject::load`] imports.
    pub fn spirv(path: &Path, import: &Import) -> Result<Vec<u32>, Failure> {
        guarded(|| {
            let module = read_module(path, import)?;
            Ok(module.spirv(chosen_entry(&module, import)?, &import.specialization())?)
        })
    }

    pub(crate) fn new(module: &Module, entry: &str, import: &Import) -> Result<Subject, Failure> {
        guarded(|| {
            let start = Stopwatch::start();
            let mut shader = module.import(entry, &import.specialization())?;
            genlab_ir::optimise(&mut shader, &OptimiseOptions::default());
            let frontend_time = start.elapsed();
            let invalid = |error| Failure::new(Status::Crash, format!("the optimised IR is invalid: {error}"));
            genlab_ir::verify(&shader).map_err(invalid)?;
            Ok(Subject::of_shader(shader, entry, frontend_time, import))
        })
    }

    fn of_shader(shader: Shader, entry: &str, frontend_time: Duration, import: &Import) -> Subject {
        let cache = import.workload_cache.clone();
        Subject { shader, entry: entry.to_owned(), frontend_time, cache, selections: Memo::new() }
    }

    pub fn shader(&self) -> &Shader {
        &self.shader
    }

    /// The workload that the search finds, within what a workload file beside the shader's `path` fixes.
    pub fn workload(&self, path: Option<&Path>, seed: u64) -> Result<Found, Failure> {
        self.workload_from(path.and_then(|path| self.workload_file(path)).as_deref(), seed)
    }

    /// The workload file beside the shader's `path`, if there is one.
    pub fn workload_file(&self, path: &Path) -> Option<PathBuf> {
        workload_file(path, &self.entry)
    }

    /// The workload that the search finds, within what this workload file fixes.
    pub fn workload_from(&self, file: Option<&Path>, seed: u64) -> Result<Found, Failure> {
        guarded(|| match (&self.cache, file) {
            (Some(cache), file) => Ok(cache.find(&self.shader, file, seed)?),
            (None, Some(file)) => Ok(read_workload(&self.shader, file, seed)?),
            (None, None) => Ok(find_workload(&self.shader, seed)?),
        })
    }

    /// Whether one workgroup's threads fit the device at this width. `auto` takes any that does.
    pub fn fits(&self, device: &Device, width: Width) -> bool {
        self.threads(self.fixed(width).unwrap_or(Simd::X32)) <= device.max_threads_per_workgroup
    }

    /// The width, unless it is left to `auto`. Vertex and geometry shaders have only one, whatever is asked.
    fn fixed(&self, width: Width) -> Option<Simd> {
        match self.shader.interface.stage {
            Stage::Vertex { .. } | Stage::Geometry { .. } => Some(Simd::X8),
            _ => width.lanes().and_then(Simd::from_lanes),
        }
    }

    fn threads(&self, simd: Simd) -> u32 {
        self.shader.interface.invocations().div_ceil(simd.lanes().into())
    }

    /// The machine IR after selection, as text.
    pub fn mir(&self, setup: &Setup) -> Result<String, Failure> {
        Ok(self.select(setup, self.width(setup)?)?.0.to_string())
    }

    /// What the allocator is given.
    pub fn problem(&self, setup: &Setup) -> Result<Problem, Failure> {
        let selection = self.select(setup, self.width(setup)?)?;
        guarded(|| Ok(genlab_backend::first_problem(&selection.0, &setup.config())?))
    }

    /// The allocator's answer to [`Subject::problem`], checked.
    pub fn allocation(&self, setup: &Setup) -> Result<Allocation, Failure> {
        let selection = self.select(setup, self.width(setup)?)?;
        guarded(|| Ok(genlab_backend::first_allocation(&selection.0, &setup.config())?))
    }

    pub fn listing_after(&self, pass: Pass, setup: &Setup) -> Result<Listing, Failure> {
        let simd = self.width(setup)?;
        guarded(|| Ok(genlab_backend::listing_after(pass, &self.shader, simd, &setup.config())?))
    }

    /// The kernel that [`Subject::compile`] gives, with its trace and without times.
    pub(crate) fn trace(&self, setup: &Setup) -> Result<(Built, Trace), Failure> {
        let selection = self.select(setup, self.width(setup)?)?;
        let (compiled, trace) = guarded(|| Ok(compile_traced(&selection.0, &setup.config())?))?;
        Ok((Built { compiled, times: Times::default() }, trace))
    }

    pub(crate) fn entry(&self) -> &str {
        &self.entry
    }

    /// Under `auto` only compiling tells the width. A fixed one needs no allocation to succeed.
    fn width(&self, setup: &Setup) -> Result<Simd, Failure> {
        self.fixed(setup.width).map_or_else(|| Ok(self.compile(setup)?.compiled.kernel.simd), Ok)
    }

    pub fn compile(&self, setup: &Setup) -> Result<Built, Failure> {
        self.attempt(setup).1
    }

    /// Compiles, and also tells the width that the outcome is for.
    ///
    /// `auto` is Mesa's rule: only the narrowest width that holds the workgroup may spill, SIMD16
    /// is preferred to SIMD8, and SIMD32 is used only where it is needed.
    pub(crate) fn attempt(&self, setup: &Setup) -> (Simd, Result<Built, Failure>) {
        let mut times = Times { frontend: self.frontend_time, ..Times::default() };
        let fits = |&simd: &Simd| self.threads(simd) <= setup.device.max_threads_per_workgroup;
        let simd = self.fixed(setup.width).or_else(|| Simd::ALL.into_iter().find(fits)).unwrap_or(Simd::X32);
        if self.fixed(setup.width).is_none() && simd == Simd::X8 {
            match self.compile_at(setup, Simd::X16, &mut times, genlab_backend::compile_without_spills) {
                Ok(None) => {}
                Err(failure) if failure.status.verdict() == Verdict::Refused => {}
                Ok(Some(built)) => return (Simd::X16, Ok(built)),
                Err(failure) => return (Simd::X16, Err(failure)),
            }
        }
        let built = self.compile_at(setup, simd, &mut times, |selected, config| compile(selected, config).map(Ok));
        (simd, built.map(|built| built.expect("a compile that may spill does not give up")))
    }

    /// Gives nothing if the backend gave up. Its time counts in either case.
    fn compile_at(
        &self,
        setup: &Setup,
        simd: Simd,
        times: &mut Times,
        backend: Backend,
    ) -> Result<Option<Built>, Failure> {
        let (selected, select_time) = &*self.select(setup, simd)?;
        times.select += *select_time;
        let outcome = guarded(|| Ok(backend(selected, &setup.config())?))?;
        let spent = outcome.as_ref().map_or_else(|spent| spent, |compiled| &compiled.times);
        times.schedule += spent.schedule;
        times.allocate += spent.allocate;
        times.backend += spent.total;
        Ok(outcome.ok().map(|compiled| Built { compiled, times: *times }))
    }

    fn select(&self, setup: &Setup, simd: Simd) -> Result<Arc<(Selected, Duration)>, Failure> {
        let (threads, most) = (self.threads(simd), setup.device.max_threads_per_workgroup);
        if threads > most {
            let advice = if self.fits(&setup.device, Width::Auto) { "use --simd auto" } else { "no width holds it" };
            let size = self.shader.interface.invocations();
            let cause = format!(
                "a workgroup of {size} invocations needs {threads} threads at SIMD{simd}, and {} allows {most}; {advice}",
                setup.device.name
            );
            return Err(Failure::new(Status::Unsupported, cause));
        }
        self.selections.get((setup.device.clone(), simd), || {
            let start = Stopwatch::start();
            Ok((genlab_backend::select(&self.shader, &setup.device, simd)?, start.elapsed()))
        })
    }
}

fn chosen_entry<'a>(module: &'a Module, import: &'a Import) -> Result<&'a str, Failure> {
    let names: Vec<&str> = module.entry_points().iter().map(|entry| entry.name.as_str()).collect();
    match (&import.entry, &names[..]) {
        (Some(entry), _) => Ok(entry),
        (None, [only]) => Ok(only),
        (None, []) => Err(Failure::new(Status::InvalidInput, NO_ENTRY_POINT)),
        (None, _) => Err(Failure::new(Status::InvalidInput, format!("choose an --entry among {}", names.join(", ")))),
    }
}

fn read_module(path: &Path, import: &Import) -> Result<Module, Failure> {
    if !path.to_string_lossy().starts_with(BUILTIN_PREFIX) {
        return Ok(Module::load(path, &import.read_options())?);
    }
    match &discover([path]).map_err(|error| Failure::new(Status::InvalidInput, error.cause))?[..] {
        [file] => Ok(file.load(&import.read_options())?),
        files => {
            let example = files[0].source().display().to_string();
            Err(Failure::new(
                Status::InvalidInput,
                format!("this is {} shaders; name one, such as {example}", files.len()),
            ))
        }
    }
}

pub(crate) const NO_ENTRY_POINT: &str = "the file has no entry point";
