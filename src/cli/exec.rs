//! `genlab exec`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{process, thread};

use anyhow::{Context, ensure};
use clap::Args;
use genlab_experiments::{Bench, Execution, Registry};
use genlab_ir::{BufferKind, Interface, Stage};
use genlab_reports::{Group, Metrics};
use genlab_semantics::{Binding, Resources};
use serde_json::{Map, Value, json};

use super::flags::ShaderFlags;
use super::resources::WorkloadFlags;
use super::{Exit, print, write_file};

const STATS_FORMAT_VERSION: u32 = 1;

const EXAMPLES: &str = "\
Examples:
  genlab exec saxpy.comp --groups 16 --push a.bin --buffer 0.0=x.bin --buffer 0.1=zero:4096 --out out
  genlab exec blur.spv --groups 8,8 --image 0.0=in.raw:64x64:rgba8 --sampler 0.0=linear,clamp \\
      --image 0.1=zero:64x64:rgba8 --allocator ilp --grf 48 --out out";

/// Compile a compute shader, simulate it on your inputs, and save what it wrote
///
/// The output is written only if it equals the reference interpreter's, bit for bit. Without --simd,
/// a workgroup that is too large for SIMD16 gets the width that it needs.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Exec {
    /// Receives SET.BINDING.bin for each storage buffer and storage image, and stats.json
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    workload: WorkloadFlags,
    #[command(flatten)]
    shader: ShaderFlags,
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Exec {
    pub fn run(&self, registry: &Registry) -> anyhow::Result<()> {
        let watchdog = self.start_watchdog();
        let (interface, simd, execution) = self.shader.with_shader(registry, |subject, setup| {
            let interface = subject.shader().interface.clone();
            ensure!(matches!(interface.stage, Stage::Compute { .. }), "exec takes compute shaders; use `genlab run`");
            let bench = Bench::new(subject.shader(), self.workload.bind(&interface)?);
            let kernel = subject.compile(setup)?.compiled.kernel;
            Ok((interface, kernel.simd, bench.execute(&kernel, &setup.device)?))
        })?;
        drop(watchdog);

        let Execution { resources, metrics, .. } = execution;
        fs::create_dir_all(&self.out).with_context(|| format!("cannot create {}", self.out.display()))?;
        let stats = format!("{:#}\n", stats(&metrics, simd.lanes()));
        let outputs = storage(&interface, &resources).into_iter().map(|(at, bytes)| (format!("{at}.bin"), bytes));
        for (name, bytes) in outputs.chain([("stats.json".to_owned(), stats.as_bytes())]) {
            let path = self.out.join(name);
            write_file(&path, bytes)?;
            print(format!("{}\n", path.display()))?;
        }
        Ok(())
    }

    /// Ends the process at the timeout, unless the sender has been dropped by then.
    fn start_watchdog(&self) -> mpsc::Sender<()> {
        let (sender, receiver) = mpsc::channel();
        let (timeout, file) = (self.timeout, self.shader.file.clone());
        thread::spawn(move || {
            if receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                eprintln!("error: {}: limit: not finished after {timeout:?}; raise --timeout", file.display());
                process::exit(Exit::NotRun as i32);
            }
        });
        sender
    }
}

/// The bytes of each storage buffer and storage image.
fn storage<'a>(interface: &Interface, resources: &'a Resources) -> BTreeMap<Binding, &'a [u8]> {
    let buffers = interface.buffers.values().filter(|buffer| buffer.kind != BufferKind::Uniform);
    let images = interface.images.values().filter(|image| image.storage);
    let buffers = buffers.map(|buffer| (buffer.binding, resources.buffers[&buffer.binding].bytes()));
    buffers.chain(images.map(|image| (image.binding, resources.images[&image.binding].bytes()))).collect()
}

fn stats(metrics: &Metrics, simd: u8) -> Value {
    let number = |value: f64| if value.fract() == 0.0 { json!(value as u64) } else { json!(value) };
    let executed = metrics.iter().filter(|(metric, _)| metric.group() == Group::Executed);
    let executed = executed.map(|(metric, value)| (metric.name(), number(value)));
    let fields = [("format_version", json!(STATS_FORMAT_VERSION)), ("simd", json!(simd))].into_iter().chain(executed);
    fields.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>().into()
}
