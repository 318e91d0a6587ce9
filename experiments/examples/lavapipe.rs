//! Runs each compute shader's workload on lavapipe and on the reference interpreter, and prints how
//! the outputs differ.
//!
//!     cargo run -p genlab-experiments --example lavapipe -- FOLDER_OF_SPV...

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

use genlab_corpus::discover;
use genlab_experiments::{Difference, Import, LoadedShader, on_large_stack};
use genlab_frontend::{Module, ReadOptions, Specialization};
use genlab_ir::Stage;
use genlab_semantics::{Binding, ImageShape, Resources, Workload};
use genlab_workloads::{STEP_LIMIT, find_workload};

const LAVAPIPE_RUN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tools/peers/lavapipe-run");
/// The lanes of lavapipe's subgroups.
const LANES: u32 = 8;
/// For floats, as [`Difference`] measures them.
const TOLERANCE: f64 = 1e-3;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> Result<()> {
    for file in discover(std::env::args_os().skip(1))? {
        let Some(path) = file.path.as_deref().filter(|_| file.name.ends_with(".spv")) else { continue };
        let outcome = on_large_stack(|| compare(path))?.unwrap_or_else(|error| Some(("not run", error.to_string())));
        if let Some((verdict, words)) = outcome {
            println!("{verdict:8}{}/{}: {}", file.suite, file.name, words.trim());
        }
    }
    Ok(())
}

/// The verdict and its grounds. `None` for other stages.
fn compare(path: &Path) -> Result<Option<(&'static str, String)>> {
    let loaded = LoadedShader::load(path, &Import::default())?;
    let shader = loaded.shader();
    if !matches!(shader.interface.stage, Stage::Compute { .. }) {
        return Ok(None);
    }
    let workload = find_workload(shader, 0)?.workload;
    let interpret = |shader, lanes| genlab_ir::interpret(shader, &workload, lanes, STEP_LIMIT).map(|run| run.resources);
    let reference = interpret(shader, LANES)?;
    let difference = |other: Resources| Difference::between(&shader.interface, &other, &reference);
    let apart = difference(lavapipe(path, &workload)?);
    let mut words = apart.to_string();
    if apart.is_within(TOLERANCE) {
        return Ok(Some(("agrees", words)));
    }
    // An output that changes under another legal execution of ours need not equal anyone else's.
    let module = Module::load(path, &ReadOptions::default())?;
    let unoptimised = module.import(&module.entry_points()[0].name, &Specialization::default())?;
    for (change, shader, lanes) in [("at SIMD32", shader, 32), ("without the optimiser", &unoptimised, LANES)] {
        if let Some(own) = interpret(shader, lanes).ok().map(difference).filter(|own| !own.is_within(TOLERANCE)) {
            words += &format!("\n{:8}the reference itself changes {change}: {own}", "");
        }
    }
    Ok(Some(("differs", words)))
}

fn lavapipe(shader: &Path, workload: &Workload) -> Result<Resources> {
    let folder = tempfile::tempdir()?;
    let save = |name: String, bytes: &[u8]| fs::write(folder.path().join(&name), bytes).map(|()| name);
    let ([x, y, z], mut resources) = (workload.groups, workload.resources.clone());
    let mut flags = vec![format!("--groups={x},{y},{z}"), format!("--push={}", save("push".into(), &workload.push)?)];
    for (at, buffer) in &resources.buffers {
        flags.push(format!("--buffer={at}={}", save(at.to_string(), buffer.bytes())?));
    }
    for (at, image) in &resources.images {
        let ImageShape { extent: [width, height, _], format, .. } = *image.shape();
        if *image.shape() != ImageShape::plain(width, height, format) {
            return Err(format!("image {at} is not plain 2D with one level").into());
        }
        flags.push(format!("--image={at}={}:{width}x{height}:{}", save(at.to_string(), image.bytes())?, format.name()));
    }
    for (at, sampler) in &resources.samplers {
        flags.push(format!("--sampler={at}={:?},{:?}", sampler.filter, sampler.wrap).to_lowercase());
    }
    let mut command = Command::new(LAVAPIPE_RUN);
    command.arg(shader.canonicalize()?).args(flags).args(["--out=out", "--timeout=60"]);
    let output = command.current_dir(&folder).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or("lavapipe-run failed").into());
    }
    // Only what the shader may write has a file.
    let update = |at: &Binding, bytes: &mut [u8]| {
        if let Ok(written) = fs::read(folder.path().join(format!("out/{at}.bin"))) {
            bytes.copy_from_slice(&written);
        }
    };
    resources.buffers.iter_mut().for_each(|(at, buffer)| update(at, buffer.bytes_mut()));
    resources.images.iter_mut().for_each(|(at, image)| update(at, image.bytes_mut()));
    Ok(resources)
}
