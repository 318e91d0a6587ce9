//! One shader from import to machine code.

mod training;

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use genlab_backend::trace::{Trace, compile_traced};
use genlab_backend::{
    Config, Error, Listing, Pass, Selected, available_widths, compile, compile_by_policy, compile_by_register_policy,
    only_width,
};
use genlab_corpus::{BUILTIN_PREFIX, discover};
use genlab_frontend::Module;
use genlab_ir::{OptimiseOptions, Shader, Stage};
use genlab_isa::{Device, Simd};
use genlab_model::cpu::Stopwatch;
use genlab_model::problem::{Allocation, Problem};
use genlab_model::schedule::DependenceGraph;
use genlab_reports::Status;
use genlab_semantics::Workload;
use genlab_workloads::{Found, WorkloadCache, find_workload, read_workload, workload_file};

use self::training::Choice;
use super::MAX_STEPS;
use super::built::Built;
use super::guard::guarded;
use super::ir_text;
use super::memo::Memo;
use crate::{Failure, Import, Setup, WidthChoice};

/// An optimised shader, with the instructions selected for it so far.
pub struct LoadedShader {
    shader: Shader,
    entry: String,
    workgroup_constants: Vec<(String, u32)>,
    frontend_time: Duration,
    cache: Option<WorkloadCache>,
    own_workload_file: Option<PathBuf>,
    /// The workload that gives block frequencies.
    profile: Option<Workload>,
    selections: Memo<(Arc<Device>, Simd), Result<Arc<Selected>, Error>>,
    /// By `config_hash` and seeds.
    choices: Memo<(String, u64, Option<u64>), Choice>,
}

impl LoadedShader {
    /// The entry point of a file that `import` names, or else its only one of that stage.
    /// The path may be `builtin:SUITE/NAME`.
    pub fn load(path: &Path, import: &Import) -> Result<LoadedShader, Failure> {
        if ir_text::is_ir(path) {
            let shader = guarded(|| ir_text::read(path, import))?;
            return LoadedShader::of_shader(shader, ir_text::ENTRY, Duration::ZERO, import)
                .profiled(Some(path), import);
        }
        let module = guarded(|| read_module(path, import))?;
        LoadedShader::new(&module, chosen_entry(&module, import)?, import)?.profiled(Some(path), import)
    }

    /// The SPIR-V that [`LoadedShader::load`] imports.
    pub fn spirv(path: &Path, import: &Import) -> Result<Vec<u32>, Failure> {
        guarded(|| {
            let module = read_module(path, import)?;
            Ok(module.spirv(chosen_entry(&module, import)?, &import.specialization())?)
        })
    }

    pub(crate) fn new(module: &Module, entry: &str, import: &Import) -> Result<LoadedShader, Failure> {
        guarded(|| {
            let start = Stopwatch::start();
            let workgroup_constants = module.workgroup_constants(entry, &import.specialization())?;
            let mut shader = module.import(entry, &import.specialization().with(&workgroup_constants))?;
            genlab_ir::optimise(&mut shader, &OptimiseOptions::default());
            let frontend_time = start.elapsed();
            let invalid = |error| Failure::new(Status::Crash, format!("the optimised IR is invalid: {error}"));
            genlab_ir::verify(&shader).map_err(invalid)?;
            Ok(LoadedShader { workgroup_constants, ..LoadedShader::of_shader(shader, entry, frontend_time, import) })
        })
    }

    fn of_shader(shader: Shader, entry: &str, frontend_time: Duration, import: &Import) -> LoadedShader {
        let cache = import.workload_cache.clone();
        LoadedShader {
            shader,
            entry: entry.to_owned(),
            workgroup_constants: Vec::new(),
            frontend_time,
            cache,
            own_workload_file: None,
            profile: None,
            choices: Memo::new(),
            selections: Memo::new(),
        }
    }

    /// Notes its workload file, and finds the workload for a profile if `import` asks for one.
    pub(crate) fn profiled(mut self, path: Option<&Path>, import: &Import) -> Result<LoadedShader, Failure> {
        self.own_workload_file = path.and_then(|path| self.workload_file(path));
        if import.profile {
            self.profile = self.training_workload()?.map(|found| found.workload);
        }
        Ok(self)
    }

    pub fn shader(&self) -> &Shader {
        &self.shader
    }

    /// The size of a compute shader's workgroup, such as `8x8x1`.
    pub fn workgroup_size(&self) -> Option<String> {
        let Stage::Compute { workgroup_size: [x, y, z] } = self.shader.interface.stage else { return None };
        Some(format!("{x}x{y}x{z}"))
    }

    /// The values that genlab chose for the constants of that size, by id or name.
    pub fn workgroup_constants(&self) -> &[(String, u32)] {
        &self.workgroup_constants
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

    /// Whether one workgroup's threads fit the device at this width, or at any that a policy could choose.
    pub fn fits(&self, device: &Device, width: &WidthChoice) -> bool {
        let available = available_widths(&self.shader, device);
        match width {
            WidthChoice::Fixed(simd) => available.contains(&only_width(&self.shader, device).unwrap_or(*simd)),
            WidthChoice::Policy(_) => !available.is_empty(),
        }
    }

    /// The machine IR after selection, as text.
    pub fn mir(&self, setup: &Setup) -> Result<String, Failure> {
        Ok(self.select(setup, self.shape(setup)?.0)?.to_string())
    }

    /// What the scheduler is given, for each block.
    pub(crate) fn graphs(&self, setup: &Setup) -> Result<Vec<DependenceGraph>, Failure> {
        let (simd, config) = self.shape(setup)?;
        let selection = self.select(setup, simd)?;
        guarded(|| Ok(genlab_backend::dependence_graphs(&selection, &config)?))
    }

    /// What the allocator is given.
    pub fn problem(&self, setup: &Setup) -> Result<Problem, Failure> {
        let setup = &self.settled(setup)?;
        let (simd, config) = self.shape(setup)?;
        let selection = self.select(setup, simd)?;
        guarded(|| Ok(genlab_backend::first_problem(&selection, &config)?))
    }

    /// The allocator's answer to [`LoadedShader::problem`], checked.
    pub fn allocation(&self, setup: &Setup) -> Result<Allocation, Failure> {
        let setup = &self.settled(setup)?;
        let (simd, config) = self.shape(setup)?;
        let selection = self.select(setup, simd)?;
        guarded(|| Ok(genlab_backend::first_allocation(&selection, &config)?))
    }

    /// What the strategies answered in the attempt that [`LoadedShader::compile`] keeps.
    pub(super) fn answers(&self, setup: &Setup) -> Result<genlab_backend::Answers, Failure> {
        let setup = &self.settled(setup)?;
        let (simd, mut config) = self.shape(setup)?;
        if config.thresholds.least_step && setup.device.steps().count() > 1 {
            config = config.exactly(self.compile(setup)?.compiled.budget);
        }
        guarded(|| Ok(genlab_backend::answers(&*self.select(setup, simd)?, &config)?))
    }

    pub fn listing_after(&self, pass: Pass, setup: &Setup) -> Result<Listing, Failure> {
        let setup = &self.settled(setup)?;
        let (simd, config) = self.shape(setup)?;
        guarded(|| Ok(genlab_backend::listing_after(pass, &self.shader, simd, &config)?))
    }

    /// The kernel that [`LoadedShader::compile`] gives, with its trace.
    pub(crate) fn trace(&self, setup: &Setup) -> Result<(Built, Trace), Failure> {
        let setup = &self.settled(setup)?;
        let (simd, config) = self.shape(setup)?;
        let selection = self.select(setup, simd)?;
        let (compiled, trace) = guarded(|| Ok(compile_traced(&selection, &config)?))?;
        Ok((Built { compiled, frontend_time: self.frontend_time, chosen: None }, trace))
    }

    pub fn entry(&self) -> &str {
        &self.entry
    }

    /// Under a policy only compiling tells the width and the budget. Fixed ones need no allocation to succeed.
    fn shape<'s>(&self, setup: &'s Setup) -> Result<(Simd, Config<'s>), Failure> {
        let (config, chooses_budget) = (setup.config(), setup.grf.policy().is_some());
        if let (WidthChoice::Fixed(simd), false) = (self.choice(setup), chooses_budget) {
            return Ok((simd, config));
        }
        let compiled = self.compile(setup)?.compiled;
        Ok((compiled.kernel.simd, if chooses_budget { config.exactly(compiled.budget) } else { config }))
    }

    /// The setup's strategies at this width and in just this budget.
    pub(crate) fn compile_in(&self, setup: &Setup, simd: Simd, grf: u32) -> Result<Built, Failure> {
        let setup = &self.settled(setup)?;
        let compiled = guarded(|| Ok(compile(&*self.select(setup, simd)?, &setup.config().exactly(grf))?))?;
        Ok(Built { compiled, frontend_time: self.frontend_time, chosen: None })
    }

    /// Vertex and geometry shaders have only one width, whatever is asked.
    fn choice(&self, setup: &Setup) -> WidthChoice {
        only_width(&self.shader, &setup.device).map_or_else(|| setup.width.clone(), WidthChoice::Fixed)
    }

    pub fn compile(&self, setup: &Setup) -> Result<Built, Failure> {
        self.attempt(setup).1
    }

    /// Compiles, and also tells the width that the outcome is for, unless a policy broke before it tried any.
    pub(crate) fn attempt(&self, setup: &Setup) -> (Option<Simd>, Result<Built, Failure>) {
        let choice = match self.choice_of(setup) {
            Ok(None) => return self.attempt_settled(setup),
            Ok(Some(choice)) => choice,
            Err(failure) => return (None, Err(failure)),
        };
        let (simd, mut built) = self.attempt_settled(&setup.with_recipe(choice.recipe.clone()));
        if let Ok(Built { compiled, chosen, .. }) = &mut built {
            compiled.times.allocate += choice.time;
            compiled.times.total += choice.time;
            *chosen = Some(choice.recipe.to_string());
        }
        (simd, built)
    }

    fn attempt_settled(&self, setup: &Setup) -> (Option<Simd>, Result<Built, Failure>) {
        // A panic belongs to the width that was selected last.
        let latest = Cell::new(None);
        let select = |simd| {
            latest.set(Some(simd));
            self.select(setup, simd)
        };
        let compiled = guarded(|| {
            let (shader, config, width) = (&self.shader, &setup.config(), self.choice(setup));
            let (simd, outcome) = match (&width, setup.grf.policy()) {
                (&WidthChoice::Fixed(simd), None) => (simd, compile(&*select(simd)?, config)),
                (WidthChoice::Policy(policy), None) => compile_by_policy(policy.instance(), shader, config, &select),
                (_, Some(policy)) => {
                    compile_by_register_policy(policy.instance(), width.rule(), shader, config, &select)
                }
            };
            latest.set(Some(simd));
            Ok(outcome?)
        });
        (latest.get(), compiled.map(|compiled| Built { compiled, frontend_time: self.frontend_time, chosen: None }))
    }

    fn select(&self, setup: &Setup, simd: Simd) -> Result<Arc<Selected>, Error> {
        let (size, most) = (self.shader.interface.invocations(), setup.device.max_threads_per_workgroup);
        let threads = size.div_ceil(simd.lanes().into());
        if threads > most {
            let fits_none = available_widths(&self.shader, &setup.device).is_empty();
            let advice = if fits_none { "no width holds it" } else { "use --simd auto" };
            return Err(Error::Unsupported(format!(
                "a workgroup of {size} invocations needs {threads} threads at SIMD{simd}, and {} allows {most}; {advice}",
                setup.device.name
            )));
        }
        let select = || {
            let selected = genlab_backend::select(&self.shader, &setup.device, simd);
            Ok(selected.and_then(|selected| self.with_profile(selected, simd)).map(Arc::new))
        };
        let selected = self.selections.get((setup.device.clone(), simd), select);
        selected.map_or_else(|panic| Err(Error::Failed(panic.cause)), |selected| Result::clone(&selected))
    }

    fn with_profile(&self, selected: Selected, simd: Simd) -> Result<Selected, Error> {
        let Some(workload) = &self.profile else { return Ok(selected) };
        let frequencies = genlab_ir::block_frequencies(&self.shader, workload, simd.lanes().into(), MAX_STEPS);
        Ok(selected.with_frequencies(&frequencies.map_err(|fault| Error::Limit(format!("in its profile, {fault}")))?))
    }
}

fn chosen_entry<'a>(module: &'a Module, import: &'a Import) -> Result<&'a str, Failure> {
    let stage = import.read_options().stage;
    let points = module.entry_points().iter().filter(|entry| stage.is_none_or(|stage| stage == entry.stage));
    let names: Vec<&str> = points.map(|entry| entry.name.as_str()).collect();
    match (&import.entry, &names[..]) {
        (Some(entry), _) => Ok(entry),
        (None, [only]) => Ok(only),
        (None, []) => {
            let cause = stage.map_or(NO_ENTRY_POINT.to_owned(), |stage| format!("the file has no {stage} shader"));
            Err(Failure::new(Status::InvalidInput, cause))
        }
        (None, _) => Err(Failure::new(Status::InvalidInput, format!("choose an --entry among {}", names.join(", ")))),
    }
}

fn read_module(path: &Path, import: &Import) -> Result<Module, Failure> {
    if ir_text::is_ir(path) {
        return Err(Failure::new(Status::InvalidInput, "IR text is imported already, so it has no SPIR-V"));
    }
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
