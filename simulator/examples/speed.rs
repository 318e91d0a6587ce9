//! Prints how fast the simulator runs Mesa's SIMD16 kernels, with timing and poison on.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;

use genlab_isa::Device;
use genlab_semantics::{Binding, Buffer, Workload};
use genlab_simulator::{Engine, Options, mesa, simulate};

/// The best of these is reported, which leaves out other programs' turns on the core.
const REPEATS: usize = 15;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mesa");
    let mut dumps = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<PathBuf>>>()?;
    dumps.retain(|path| path.to_string_lossy().ends_with(".simd16.json"));
    dumps.sort();

    let mut workload = Workload { groups: [64, 1, 1], ..Workload::default() };
    let scrambled = Buffer::from_dwords((0..4096u32).map(|index| index.wrapping_mul(0x9e37_79b9).rotate_left(11)));
    workload.resources.buffers = [(Binding::new(0, 0), scrambled), (Binding::new(0, 1), Buffer::zeroed(16384))].into();
    let device = Device::gen9();
    println!("Millions of EU instructions per second:\n{:>8} {:>8}", "native", "portable");
    for path in dumps {
        let kernel = mesa::load(&path)?;
        for engine in [Engine::Native, Engine::Portable] {
            let mut best = 0f64;
            for _ in 0..REPEATS {
                let start = Instant::now();
                let run = simulate(&kernel, &workload, &device, &Options::default().with_engine(engine))?;
                best = best.max(run.stats.executed_instructions as f64 / start.elapsed().as_secs_f64());
            }
            print!("{:8.1} ", best / 1e6);
        }
        println!("{}", path.file_stem().unwrap_or_default().display());
    }
    Ok(())
}
