//! A shader with a workload: it runs kernels, and accepts only those that match the interpreter.

use std::borrow::Cow;
use std::num::NonZeroU32;
use std::sync::Arc;

use genlab_backend::Rounding;
use genlab_ir::{Reference, Shader};
use genlab_isa::{Device, Kernel, Simd};
use genlab_model::cpu::Stopwatch;
use genlab_reports::{Metric, Metrics, Status};
use genlab_semantics::Workload;
use genlab_simulator::mesa::Dump;
use genlab_simulator::{Cause, Fault, Options};
use genlab_workloads::Found;
use sha2::{Digest, Sha256};

use super::difference::Difference;
use super::execution::{Execution, ForeignRun, run_foreign};
use super::guard::guarded;
use super::memo::Memo;
use super::{MAX_STEPS, metrics};
use crate::Failure;

/// No IR step becomes this many instructions, even with every operand spilled.
const INSTRUCTIONS_PER_STEP: u64 = 256;
/// Allows for the threads' prologues, which no step stands for.
const SPARE_INSTRUCTIONS: u64 = 4_000_000;

/// Runs one shader's kernels on one workload.
pub struct Executor<'a> {
    shader: Cow<'a, Shader>,
    workload: Workload,
    repeats: Option<NonZeroU32>,
    /// The columns that the search measured, if it found the workload.
    searched: Option<[(Metric, f64); 2]>,
    max_steps: u64,
    references: Memo<(Simd, Rounding), Reference>,
    /// A tuning run meets thousands of kernels, so these have a digest in place of their code.
    measurements: Memo<(Arc<Device>, Kernel), Metrics>,
}

impl<'a> Executor<'a> {
    pub fn new(shader: &'a Shader, workload: Workload) -> Self {
        Executor {
            shader: Cow::Borrowed(shader),
            workload,
            repeats: None,
            searched: None,
            max_steps: MAX_STEPS,
            references: Memo::new(),
            measurements: Memo::new(),
        }
    }

    pub(crate) fn of_found(shader: &'a Shader, found: Found) -> Self {
        let searched = Some([(Metric::Activity, found.activity), (Metric::InBounds, found.in_bounds)]);
        Executor { searched, repeats: found.repeats, ..Executor::new(shader, found.workload) }
    }

    /// Times so many repeats in a steady state, in place of one cold run.
    #[must_use]
    pub fn with_repeats(self, repeats: Option<NonZeroU32>) -> Self {
        Executor { repeats, ..self }
    }

    pub(crate) fn with_step_limit(self, steps: Option<u64>) -> Self {
        Executor { max_steps: steps.unwrap_or(self.max_steps), ..self }
    }

    pub(super) fn into_owned(self) -> Executor<'static> {
        let Executor { shader, workload, repeats, searched, max_steps, references, measurements } = self;
        let shader = Cow::Owned(shader.into_owned());
        Executor { shader, workload, repeats, searched, max_steps, references, measurements }
    }

    /// Forgets all but the latest simulations.
    pub(super) fn trim(&self, most: usize) {
        self.measurements.trim(most);
    }

    /// Devices that round the shader's operations alike share it.
    fn reference(&self, simd: Simd, device: &Device) -> Result<Arc<Reference>, Failure> {
        let rounding = Rounding::of(&self.shader, device.target);
        self.references.get((simd, rounding), || {
            Ok(genlab_ir::interpret(
                &rounding.lower(&self.shader),
                &self.workload,
                simd.lanes().into(),
                self.max_steps,
            )?)
        })
    }

    /// The columns that depend on the workload alone.
    fn workload_metrics(&self) -> Vec<(Metric, f64)> {
        let in_bounds = || genlab_workloads::in_bounds(&self.shader, &self.workload, self.max_steps);
        let mut metrics =
            self.searched.map_or_else(|| Vec::from_iter(in_bounds().map(|share| (Metric::InBounds, share))), Vec::from);
        metrics.push((Metric::Repeats, self.repeats.map_or(0, NonZeroU32::get).into()));
        metrics
    }

    pub fn execute(&self, kernel: &Kernel, device: &Device) -> Result<Execution, Failure> {
        let has_many_samples = self.workload.resources.images.iter().find(|(_, image)| image.shape().samples > 8);
        if let (Some((binding, _)), false) = (has_many_samples, device.target.features.wide_sample_maps) {
            let cause = format!("image {binding} has more than the 8 samples that {} has", device.target.name);
            return Err(Failure::new(Status::Unsupported, cause));
        }
        let reference = self.reference(kernel.simd, device)?;
        let runaway = SPARE_INSTRUCTIONS + INSTRUCTIONS_PER_STEP * reference.steps;
        let options = Options::default().with_instruction_limit(runaway.min(Options::default().instruction_limit));
        let options = options.with_repeats(self.repeats);
        let start = Stopwatch::start();
        let run = guarded(|| {
            let run = genlab_simulator::simulate(kernel, &self.workload, device, &options);
            run.map_err(|fault| judge(&fault, runaway, &reference))
        })?;
        let mut metrics = metrics::executed(&run.stats, &reference);
        metrics.set(Metric::SimulateMs, metrics::milliseconds(start.elapsed()));
        metrics.extend(self.workload_metrics());
        match run.resources.first_difference(&reference.resources) {
            None => Ok(Execution { resources: run.resources, metrics, stats: run.stats }),
            Some(difference) => Err(Failure::new(Status::Mismatch, format!("{difference} in the reference"))),
        }
    }

    /// The executed columns of another compiler's kernel, and how its output differs from the reference.
    pub(crate) fn measure_foreign(&self, dump: &Dump, device: &Device) -> Result<(Metrics, String), Failure> {
        let (kernel, interface) = (&dump.kernel_for(&self.workload), &self.shader.interface);
        let (reference, start) = (self.reference(kernel.simd, device)?, Stopwatch::start());
        let ForeignRun { execution, undefined } = run_foreign(kernel, &self.workload, self.repeats, device)?;
        let Execution { resources, mut metrics, .. } = execution;
        metrics.set(Metric::SimulateMs, metrics::milliseconds(start.elapsed()));
        metrics.extend(self.workload_metrics());
        metrics.set(Metric::Coverage, reference.coverage());
        let mut difference = Difference::between(interface, &resources, &reference.resources);
        difference.add_outputs(interface, dump, [&resources.outputs, &reference.resources.outputs]);
        let note = undefined.map(|first| format!("; undefined values were taken as zero, first {first}"));
        Ok((metrics, format!("against the reference: {difference}{}", note.unwrap_or_default())))
    }

    /// The metrics of [`Executor::execute`]. Equal kernels share one simulation.
    pub(crate) fn measure(&self, kernel: &Kernel, device: &Arc<Device>) -> Result<Arc<Metrics>, Failure> {
        let mut digested = kernel.clone();
        digested.code = Sha256::digest(&kernel.code).to_vec();
        self.measurements.get((device.clone(), digested), || Ok(self.execute(kernel, device)?.metrics))
    }
}

/// The reference ran to its end, so a fault is the kernel's unless the workload is just too long.
fn judge(fault: &Fault, runaway: u64, reference: &Reference) -> Failure {
    if fault.cause == Cause::InstructionLimit(runaway) {
        let steps = reference.steps;
        let cause = format!("the kernel had not ended after {runaway} instructions; the reference took {steps} steps");
        Failure::new(Status::Mismatch, cause)
    } else if fault.is_limit() {
        Failure::new(Status::Limit, fault)
    } else {
        Failure::new(Status::Mismatch, format!("the kernel faulted: {fault}"))
    }
}
