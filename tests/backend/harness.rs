//! Compiles, simulates and compares one shader under one configuration, and makes its inputs.

use genlab_backend::{Compiled, Config, Error, Rounding, Selected, compile, only_width, select};
use genlab_corpus::builtin;
use genlab_frontend::{Language, Module, ReadOptions, Specialization};
use genlab_ir::{InstKind, OptimiseOptions, Shader, Stage, interpret, optimise};
use genlab_isa::scoreboard::Rules;
use genlab_isa::{Device, GEN9, Simd, Target};
use genlab_model::problem::{Allocation, Problem};
use genlab_model::strategy::{AllocationError, Allocator, Configured, Context, Scheduler, Strategy};
use genlab_semantics::{Binding, Buffer, Workload};
use genlab_simulator::{Options, Stats, simulate};
use genlab_test_support::iga;
use genlab_workloads::STEP_LIMIT;

/// The built-in devices that the tests of whole shaders run on, beside Gen9.
pub const OTHER_DEVICES: &[&str] = &["gen8", "gen11", "xe-lp", "xe-hpg", "xe2", "xe3"];

pub struct Cell {
    pub device: Device,
    pub simd: Simd,
    pub grf: u32,
    pub allocator: Configured<dyn Allocator>,
    pub scheduler: Configured<dyn Scheduler>,
    pub post_scheduler: Configured<dyn Scheduler>,
}

impl Cell {
    pub fn new(simd: Simd, grf: u32, allocator: &str, scheduler: &str) -> Self {
        Cell {
            device: Device::gen9(),
            simd,
            grf,
            allocator: Strategy::resolve(&genlab_allocators::builtin(), allocator).unwrap(),
            scheduler: Strategy::resolve(&genlab_schedulers::builtin(), scheduler).unwrap(),
            post_scheduler: Strategy::resolve(&genlab_schedulers::builtin_post(), "latency").unwrap(),
        }
    }

    /// The same on a built-in device, at the nearest width that it has for the shader.
    pub fn on(self, device: &str, shader: &Shader) -> Self {
        let device = Device::builtin(device).unwrap();
        let simd = only_width(shader, &device).unwrap_or(self.simd.max(device.target.widths[0]));
        Cell { device, simd, ..self }
    }

    pub fn config(&self) -> Config<'_> {
        Config {
            device: &self.device,
            grf: self.grf,
            scheduler: self.scheduler.instance(),
            allocator: self.allocator.instance(),
            post_scheduler: self.post_scheduler.instance(),
            thresholds: Default::default(),
            seed: 0,
            scheduler_seed: 0,
        }
    }

    pub fn select(&self, shader: &Shader) -> Selected {
        select(shader, &self.device, self.simd).unwrap()
    }

    pub fn compile(&self, shader: &Shader) -> Result<Compiled, Error> {
        compile(&self.select(shader), &self.config())
    }

    /// Compiles and simulates a shader, and compares what it wrote with the reference. Fused threads run it again,
    /// through all that their partners could make them run.
    pub fn run(&self, shader: &Shader, workload: &Workload) -> Result<(Compiled, Stats), String> {
        let Cell { device, simd, grf, allocator, scheduler, .. } = self;
        let context = |cause: String| format!("{} SIMD{simd} {grf} {allocator} {scheduler}: {cause}", device.name);
        let compiled = self.compile(shader).map_err(|error| context(format!("{error:?}")))?;
        let lowered = Rounding::of(shader, device.target).lower(shader);
        let expected = interpret(&lowered, workload, self.simd.lanes().into(), STEP_LIMIT).unwrap();
        let run = |options: Options| {
            let run = simulate(&compiled.kernel, workload, device, &options).map_err(|fault| fault.to_string())?;
            run.resources.first_difference(&expected.resources).map_or(Ok(run.stats), Err)
        };
        let stats = run(Options::default()).map_err(context)?;
        if device.target.features.fused_eus {
            let idling = Options::default().with_idle_arms(true).with_hazard_rules(Rules::Strict);
            run(idling).map_err(|cause| context(format!("with idle arms: {cause}")))?;
        }
        Ok((compiled, stats))
    }
}

/// An allocator, and a change to its answers.
pub struct Altered<'a, F>(pub &'a dyn Allocator, pub F);

impl<F: Fn(&Problem, &mut Allocation) + Send + Sync> Allocator for Altered<'_, F> {
    fn allocate(&self, problem: &Problem, context: &Context) -> Result<Allocation, AllocationError> {
        let mut allocation = self.0.allocate(problem, context)?;
        self.1(problem, &mut allocation);
        Ok(allocation)
    }
}

/// Checks IR text against the reference and `iga64` at each width of its stage, also with every value spilled.
/// Each other device gets one of those cases, which varies with the text.
pub fn run_everywhere(text: &str, workload: &Workload) {
    let shader: Shader = text.parse().unwrap();
    genlab_ir::verify(&shader).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let cross_check = |compiled: &Compiled, target: &Target| {
        if iga::knows(target) && iga::available() {
            iga::cross_check(&compiled.kernel.code, target, folder.path()).unwrap_or_else(|error| panic!("{error}"));
        }
    };
    for simd in Simd::ALL.into_iter().filter(|&simd| width_for(&shader, simd) == simd) {
        let (compiled, _) = Cell::new(simd, 128, "linear-scan", "none").run(&shader, workload).unwrap();
        Cell::new(simd, 128, "spill-all", "pressure").run(&shader, workload).unwrap();
        cross_check(&compiled, &GEN9);
    }
    for (turn, device) in (text.len()..).zip(OTHER_DEVICES).filter(|(_, device)| can_run(device, &shader, workload)) {
        let (simd, allocator) = (Simd::ALL[turn % 3], ["ssa", "spill-all"][turn % 2]);
        let cell = Cell::new(simd, 128, allocator, "pressure").on(device, &shader);
        let (compiled, _) = cell.run(&shader, workload).unwrap();
        if allocator == "ssa" {
            cross_check(&compiled, cell.device.target);
        }
    }
}

fn can_run(device: &str, shader: &Shader, workload: &Workload) -> bool {
    let features = Device::builtin(device).unwrap().target.features;
    let has_doubles = shader.body.instructions().iter().any(|inst| matches!(inst.kind, InstKind::Double(_)));
    let has_many_samples = workload.resources.images.values().any(|image| image.shape().samples > 8);
    (features.doubles || !has_doubles) && (features.wide_sample_maps || !has_many_samples)
}

/// The width that is wanted, unless the shader's stage has only SIMD8.
pub fn width_for(shader: &Shader, wanted: Simd) -> Simd {
    if matches!(shader.interface.stage, Stage::Vertex { .. } | Stage::Geometry { .. }) { Simd::X8 } else { wanted }
}

pub fn import(module: &Module, optimised: bool) -> Shader {
    let mut shader = module.import(&module.entry_points()[0].name, &Specialization::default()).unwrap();
    if optimised {
        optimise(&mut shader, &OptimiseOptions::default());
    }
    shader
}

pub fn from_wgsl(source: &str, optimised: bool) -> Shader {
    import(
        &Module::from_bytes("test.wgsl", source.as_bytes(), Language::Wgsl, &ReadOptions::default()).unwrap(),
        optimised,
    )
}

/// The built-in shaders whose names start with `prefix`, optimised.
pub fn builtin_shaders(prefix: &str) -> impl Iterator<Item = (String, Shader)> {
    let files = builtin().into_iter().filter(move |file| file.name.starts_with(prefix));
    files.map(|file| (file.name.clone(), import(&file.load(&ReadOptions::default()).unwrap(), true)))
}

/// Two workgroups, with the given buffers in set 0.
pub fn workload(buffers: impl IntoIterator<Item = Buffer>) -> Workload {
    let mut workload = Workload { groups: [2, 1, 1], ..Workload::default() };
    workload.resources.buffers.extend((0..).map(|binding| Binding { set: 0, binding, element: 0 }).zip(buffers));
    workload
}

pub fn noise(seed: u32, dwords: u32) -> Buffer {
    let mix = |x: u32| (x ^ (x >> 15)).wrapping_mul(0x2c1b_3c6d);
    Buffer::from_dwords((0..dwords).map(|index| mix(mix(index.wrapping_add(mix(seed).wrapping_add(1))))))
}
