//! `genlab exec`.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{process, thread};

use anyhow::{Context, ensure};
use clap::Args;
use genlab_experiments::{Execution, Executor, ForeignRun, LoadedShader, Registry, output_table, run_foreign};
use genlab_ir::{BufferKind, Interface};
use genlab_isa::{Simd, Stage};
use genlab_reports::{Group, Metrics, PREVIOUS_FOLDER, Update};
use genlab_semantics::{Binding, Buffer, Resources, Workload};
use genlab_simulator::mesa::{Descriptor, Dump};
use serde_json::{Map, Value, json};

use super::flags::{CacheFlag, ShaderFlags, WorkloadFlags};
use super::{Exit, note_set_aside, print};

const STATS_FORMAT_VERSION: u32 = 1;

const EXAMPLES: &str = "\
Examples:
  genlab exec saxpy.comp --groups 16 --push a.bin --buffer 0.0=x.bin --buffer 0.1=zero:4096 --out out
  genlab exec blur.spv --groups 8,8 --image 0.0=in.raw:64x64:rgba8 --sampler 0.0=linear,clamp \\
      --image 0.1=zero:64x64:rgba8 --allocator ilp --grf 48 --out out
  genlab exec blur.frag --out out
  genlab exec dumps/scan.comp.simd16.json --buffer 0.0=x.bin --out out";

/// Compile a shader, simulate it on your inputs, and save what it wrote
///
/// A vertex, geometry or fragment shader runs the draw of its workload file, NAME.EXT.workload.toml. What that
/// leaves out is searched for, as by `genlab run`. The flags for inputs replace single resources of it.
///
/// The output is written only if it equals the reference interpreter's, bit for bit. Without --simd,
/// a workgroup that is too large for SIMD16 gets the width that it needs.
///
/// FILE may also be the .json of a compute shader from `mesa-compile --dump`. Mesa's code then runs, with no reference.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Exec {
    /// Receives SET.BINDING.bin for each storage buffer and storage image, outputs.csv for a draw, and stats.json
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    timeout: Duration,
    /// Take the inputs from this workload file, whatever the stage
    #[arg(long = "workload", value_name = "FILE")]
    workload_file: Option<PathBuf>,
    /// The seed of the search for what a workload file leaves out
    #[arg(long, value_name = "N", default_value_t = 0)]
    workload_seed: u64,
    #[command(flatten)]
    cache: CacheFlag,
    #[command(flatten)]
    workload: WorkloadFlags,
    #[command(flatten)]
    shader: ShaderFlags,
}

struct Outcome {
    simd: Simd,
    /// The bindings to save.
    storage: BTreeSet<Binding>,
    /// The outputs of a draw, as CSV.
    table: Option<String>,
    execution: Execution,
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Exec {
    pub fn run(&self, registry: &Registry) -> anyhow::Result<()> {
        let watchdog = self.start_watchdog();
        let file = &self.shader.file;
        let Outcome { simd, storage, table, execution } =
            if file.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")) {
                let dump = Dump::load(file)?;
                self.run_dump(&dump, registry).with_context(|| file.display().to_string())?
            } else {
                self.run_shader(registry)?
            };
        drop(watchdog);

        let Execution { resources, metrics, .. } = execution;
        let (update, mut listing) = (Update::begin(&self.out, "exec")?, String::new());
        let stats = format!("{:#}\n", stats(&metrics, simd.lanes()));
        let outputs = storage.iter().map(|at| (format!("{at}.bin"), contents(&resources, at)));
        let table = table.as_ref().map(|table| ("outputs.csv".to_owned(), table.as_bytes()));
        for (name, bytes) in outputs.chain(table).chain([("stats.json".to_owned(), stats.as_bytes())]) {
            update.write(&name, bytes)?;
            listing += &format!("{}\n", self.out.join(name).display());
        }
        note_set_aside(&update.commit(PREVIOUS_FOLDER)?);
        print(listing)
    }

    fn run_shader(&self, registry: &Registry) -> anyhow::Result<Outcome> {
        let bound = if self.workload_file.is_none() { self.workload.bindings() } else { Vec::new() };
        self.shader.with_bound_shader(registry, Some(&self.cache), bound, |loaded, setup| {
            let interface = &loaded.shader().interface;
            let (from_file, repeats) = self.file_workload(loaded)?;
            let workload = self.workload.bind(interface, from_file)?;
            let draw = workload.draw.clone();
            let kernel = loaded.compile(setup)?.compiled.kernel;
            let executor = Executor::new(loaded.shader(), workload).with_repeats(repeats);
            let execution = executor.execute(&kernel, &setup.device)?;
            let table = output_table(interface, &draw, &execution.resources.outputs);
            Ok(Outcome { simd: kernel.simd, storage: storage(interface), table, execution })
        })
    }

    /// With the file's repeats. A compute shader without --workload has all its inputs from flags, and so neither.
    fn file_workload(&self, loaded: &LoadedShader) -> anyhow::Result<(Option<Workload>, Option<NonZeroU32>)> {
        if self.workload_file.is_none() && loaded.shader().interface.stage.draw().is_none() {
            return Ok((None, None));
        }
        let file = self.workload_file.clone().or_else(|| loaded.workload_file(&self.shader.file));
        if file.is_none() {
            eprintln!("note: the shader has no workload file, so its draw is searched for; `genlab workload` shows it");
        }
        let found = loaded.workload_from(file.as_deref(), self.workload_seed)?;
        Ok((Some(found.workload), found.repeats))
    }

    fn run_dump(&self, dump: &Dump, registry: &Registry) -> anyhow::Result<Outcome> {
        ensure!(self.workload_file.is_none(), "a dump takes its inputs from flags, not from --workload");
        ensure!(
            matches!(dump.kernel.stage, Stage::Compute { .. }),
            "a vertex or fragment dump needs its shader's draw; use `genlab run SHADER --mesa-dumps DIR`"
        );
        let device = self.shader.device_alone(registry)?;
        dump.check_target(device.target)?;
        let workload = self.workload.bind_dump(dump)?;
        let ForeignRun { execution, undefined, .. } =
            run_foreign(&dump.kernel_for(&workload), &workload, None, &device)?;
        if let Some(first) = undefined {
            eprintln!("note: undefined values were taken as zero, first {first}");
        }
        let is_storage = |kind| matches!(kind, Descriptor::StorageBuffer | Descriptor::StorageImage);
        let storage = dump.descriptors.iter().filter(|&&(_, kind)| is_storage(kind)).map(|&(at, _)| at).collect();
        Ok(Outcome { simd: dump.kernel.simd, storage, table: None, execution })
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

/// The bindings of the storage buffers and storage images.
fn storage(interface: &Interface) -> BTreeSet<Binding> {
    let buffers = interface.buffers.values().filter(|buffer| buffer.kind != BufferKind::Uniform);
    let images = interface.images.values().filter(|image| image.storage);
    buffers.map(|buffer| buffer.binding).chain(images.map(|image| image.binding)).collect()
}

fn contents<'a>(resources: &'a Resources, at: &Binding) -> &'a [u8] {
    resources.buffers.get(at).map_or_else(|| resources.images[at].bytes(), Buffer::bytes)
}

fn stats(metrics: &Metrics, simd: u8) -> Value {
    let number = |value: f64| if value.fract() == 0.0 { json!(value as u64) } else { json!(value) };
    let executed = metrics.iter().filter(|(metric, _)| metric.group() == Group::Executed);
    let executed = executed.map(|(metric, value)| (metric.name(), number(value)));
    let fields = [("format_version", json!(STATS_FORMAT_VERSION)), ("simd", json!(simd))].into_iter().chain(executed);
    fields.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>().into()
}
