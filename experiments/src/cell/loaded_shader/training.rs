//! What a compile learns from running the shader: on a workload of its own, never on one that is measured.

use std::sync::Arc;
use std::time::Duration;

use genlab_ir::{InstKind, Space};
use genlab_model::cpu::Stopwatch;
use genlab_reports::{Metric, Verdict};
use genlab_semantics::Workload;
use genlab_workloads::Found;

use super::LoadedShader;
use crate::cell::executor::Executor;
use crate::cell::guard::guarded;
use crate::search::{self, Recipe};
use crate::{Failure, Setup, WorkloadSize};

/// It lies beyond the seeds that an experiment file can hold.
const TRAINING_SEED: u64 = (1 << 63) + 0x7072_6f66;

/// What `search` chose, and the CPU time that this took.
pub(super) struct Choice {
    pub recipe: Recipe,
    pub time: Duration,
}

impl LoadedShader {
    /// There is none where a workload file fixes all that the shader reads, since it would be the very run that is measured.
    pub(super) fn training_workload(&self) -> Result<Option<Found>, Failure> {
        let file = self.own_workload_file.as_deref();
        let found = self.workload_from(file, TRAINING_SEED)?;
        let is_fixed =
            file.is_some() && self.inputs(&self.workload_from(file, TRAINING_SEED + 1)?) == self.inputs(&found);
        Ok((!is_fixed).then_some(found))
    }

    /// Without the buffers and images that are only written. The seed fills those too, to no effect on the run.
    fn inputs(&self, found: &Found) -> Workload {
        let (interface, mut read) = (&self.shader.interface, Vec::new());
        for inst in self.shader.body.instructions() {
            match inst.kind {
                InstKind::Load { space: Space::Buffer(buffer), .. }
                | InstKind::Atomic { space: Space::Buffer(buffer), .. } => read.push(interface.buffers[buffer].binding),
                InstKind::Fetch(image)
                | InstKind::ImageLoad(image)
                | InstKind::Sample { image, .. }
                | InstKind::ImageAtomic { image, .. } => read.push(interface.images[image].binding),
                _ => {}
            }
        }
        let mut workload = found.workload.clone();
        workload.resources.buffers.retain(|binding, _| read.contains(binding));
        workload.resources.images.retain(|binding, _| read.contains(binding));
        workload
    }

    /// The setup itself, or for `search` the one that it chooses.
    pub(super) fn settled(&self, setup: &Setup) -> Result<Setup, Failure> {
        Ok(self.choice_of(setup)?.map_or_else(|| setup.clone(), |choice| setup.with_recipe(choice.recipe.clone())))
    }

    pub(super) fn choice_of(&self, setup: &Setup) -> Result<Option<Arc<Choice>>, Failure> {
        let key = || (setup.hash(), setup.seed, setup.scheduler_seed);
        // An opaque scheduler may have changed since its choice was remembered.
        let choice = || match setup.is_opaque() {
            true => guarded(|| self.search(setup)).map(Arc::new),
            false => self.choices.get(key(), || self.search(setup)),
        };
        search::is_search(&setup.allocator).then(choice).transpose()
    }

    fn search(&self, setup: &Setup) -> Result<Choice, Failure> {
        let found = self.training_workload()?.map_or_else(|| self.workload_from(None, TRAINING_SEED), Ok)?;
        let executor = Executor::of_found(&self.shader, found.filling(WorkloadSize::default().on([&*setup.device])));
        let start = Stopwatch::start();
        let recipe = search::best(setup.allocator.settings(), &setup.recipe(), |recipe| {
            let in_trial = |it: Failure| Failure::new(it.status, format!("in the trial {recipe}: {}", it.cause));
            let built = match self.compile(&setup.with_recipe(recipe.clone())) {
                Err(failure) if failure.status.verdict() == Verdict::Refused => return Ok(None),
                built => built.map_err(in_trial)?,
            };
            let cycles = executor.measure(&built.compiled.kernel, &setup.device).map_err(in_trial)?.get(Metric::Cycles);
            log::debug!("{cycles:?} cycles with {recipe}");
            Ok(cycles)
        })?;
        Ok(Choice { recipe, time: start.elapsed() })
    }
}
