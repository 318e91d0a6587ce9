//! How many EU instructions a second the simulator runs, with timing and poison on.
//!
//! The kernels are built-in shaders, compiled at SIMD16, on the workloads that experiments use.
//! The time is that of a whole call of `simulate`, decoding and set-up included.

use anyhow::{Context, Result, ensure};
use criterion::{Criterion, SamplingMode, Throughput};
use genlab_backend::strategy::Strategy;
use genlab_backend::{Config, compile, select};
use genlab_corpus::{builtin, find_workload};
use genlab_frontend::{ReadOptions, Specialization};
use genlab_ir::{OptimiseOptions, optimise};
use genlab_isa::{Device, Kernel, Simd};
use genlab_semantics::Workload;
use genlab_simulator::{Options, simulate};

/// The benchmark's name, the shader, the register budget, and whether it must spill.
const CASES: [(&str, &str, u32, bool); 3] =
    [("arithmetic", "sha256", 128, false), ("loads", "conv2d_5x5", 128, false), ("spills", "keccak", 64, true)];

fn prepare(name: &str, grf: u32, device: &Device) -> Result<(Kernel, Workload)> {
    let file = builtin().into_iter().find(|file| file.name.starts_with(name)).context("no such built-in shader")?;
    let module = file.load(&ReadOptions::default())?;
    let mut shader = module.import(&module.entry_points()[0].name, &Specialization::default())?;
    optimise(&mut shader, &OptimiseOptions::default());
    let allocator = Strategy::resolve(&genlab_allocators::builtin(), "linear-scan")?;
    let scheduler = Strategy::resolve(&genlab_schedulers::builtin(), "pressure")?;
    let post_scheduler = Strategy::resolve(&genlab_schedulers::builtin_post(), "latency")?;
    let config = Config {
        device,
        grf,
        scheduler: scheduler.instance(),
        allocator: allocator.instance(),
        post_scheduler: post_scheduler.instance(),
        seed: 0,
    };
    let compiled = compile(&select(&shader, device, Simd::X16)?, &config)?;
    Ok((compiled.kernel, find_workload(&shader, 0)?.workload))
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("simulate");
    group.sampling_mode(SamplingMode::Flat);
    let (device, options) = (Device::gen9(), Options::default());
    for (case, shader, grf, spills) in CASES {
        let (kernel, workload) = prepare(shader, grf, &device).context(shader)?;
        let run = || simulate(&kernel, &workload, &device, &options);
        let stats = run()?.stats;
        ensure!((stats.executed_fills > 0) == spills, "{shader} in {grf} registers no longer stands for `{case}`");
        group.throughput(Throughput::Elements(stats.executed_instructions));
        group.bench_function(case, |bencher| bencher.iter(run));
    }
    group.finish();
    criterion.final_summary();
    Ok(())
}
