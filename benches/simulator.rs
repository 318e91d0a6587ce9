//! How many EU instructions a second the simulator runs, with timing and poison on.
//!
//! The kernels are built-in shaders, compiled at SIMD16, on the workloads that experiments use.
//! The time is that of a whole call of `simulate`, decoding and set-up included.
//! Where lavapipe is installed, it ends by timing one kernel on both.

use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use criterion::{Criterion, SamplingMode, Throughput};
use genlab_backend::{Config, compile, select};
use genlab_corpus::builtin;
use genlab_frontend::{ReadOptions, Specialization};
use genlab_ir::{OptimiseOptions, optimise};
use genlab_isa::{Device, Kernel, Simd};
use genlab_model::strategy::Strategy;
use genlab_semantics::Workload;
use genlab_simulator::{Options, simulate};
use genlab_workloads::find_workload;

/// The benchmark's name, the shader, the register budget, and whether it must spill.
const CASES: [(&str, &str, u32, bool); 3] =
    [("arithmetic", "sha256", 128, false), ("loads", "conv2d_5x5", 128, false), ("spills", "keccak", 64, true)];

fn prepare(name: &str, grf: u32, device: &Device) -> Result<(Kernel, Workload, Vec<u32>)> {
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
        thresholds: Default::default(),
        seed: 0,
        scheduler_seed: 0,
    };
    let compiled = compile(&select(&shader, device, Simd::X16)?, &config)?;
    let spirv = module.spirv(&module.entry_points()[0].name, &Specialization::default())?.to_vec();
    Ok((compiled.kernel, find_workload(&shader, 0)?.workload, spirv))
}

/// The seconds that one workgroup takes in the simulator, and in lavapipe on one core.
///
/// The shader wraps its indices, so the same buffers serve any dispatch. lavapipe needs a far larger
/// one to be measurable, and what it takes for a single workgroup is its start-up.
fn beside_lavapipe(device: &Device) -> Result<(f64, f64)> {
    const SIMULATED: u32 = 1_000;
    const NATIVE: u32 = 60_000;
    let (kernel, mut workload, spirv) = prepare("loop_exit_live_after", 128, device)?;
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("shader.spv"), spirv.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?;
    let mut arguments = vec!["shader.spv".to_owned(), "--out=out".to_owned()];
    for (binding, buffer) in &workload.resources.buffers {
        fs::write(folder.path().join(binding.to_string()), buffer.bytes())?;
        arguments.push(format!("--buffer={binding}={binding}"));
    }
    let lavapipe = |groups: u32| {
        fastest(|| {
            let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tools/peers/lavapipe-run"));
            let output = command.args(&arguments).arg(format!("--groups={groups}")).current_dir(&folder).output()?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            Ok(())
        })
    };
    let native = (lavapipe(NATIVE)? - lavapipe(1)?) / f64::from(NATIVE - 1);
    workload.groups = [SIMULATED, 1, 1];
    let simulated = fastest(|| Ok(simulate(&kernel, &workload, device, &Options::default()).map(drop)?))?;
    Ok((simulated / f64::from(SIMULATED), native))
}

/// The least of three times, in seconds.
fn fastest(work: impl Fn() -> Result<()>) -> Result<f64> {
    (0..3).try_fold(f64::INFINITY, |least, _| {
        let start = Instant::now();
        work().map(|()| least.min(start.elapsed().as_secs_f64()))
    })
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("simulate");
    group.sampling_mode(SamplingMode::Flat);
    let (device, options) = (Device::gen9(), Options::default());
    for (case, shader, grf, spills) in CASES {
        let (kernel, workload, _) = prepare(shader, grf, &device).context(shader)?;
        let run = || simulate(&kernel, &workload, &device, &options);
        let stats = run()?.stats;
        ensure!((stats.executed_fills > 0) == spills, "{shader} in {grf} registers no longer stands for `{case}`");
        group.throughput(Throughput::Elements(stats.executed_instructions));
        group.bench_function(case, |bencher| bencher.iter(run));
    }
    group.finish();
    criterion.final_summary();
    match beside_lavapipe(&device) {
        Ok((ours, theirs)) => {
            println!(
                "a workgroup takes {:.1} µs, and {:.1} µs in lavapipe: {:.0} times",
                ours * 1e6,
                theirs * 1e6,
                ours / theirs
            );
        }
        Err(cause) => println!("skipped the comparison with lavapipe: {cause}"),
    }
    Ok(())
}
