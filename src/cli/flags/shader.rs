//! The flags of the commands that take one shader under one configuration.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use genlab_experiments::{Experiment, Import, LoadedShader, OpenShader, Plan, Registry, Setup, WidthChoice};
use genlab_isa::Device;
use genlab_reports::Width;
use genlab_semantics::Binding;

use super::axes::SetupFlags;
use super::import::{CacheFlag, ImportFlags};
use crate::cli::prepare;

#[derive(Args)]
pub struct ShaderFlags {
    /// A shader: .spv, .wgsl, GLSL as .comp, .vert, .frag, .geom or .glsl, .shader_test, IR text as .ir, or builtin:SUITE/NAME
    pub file: PathBuf,
    #[command(flatten)]
    setup: SetupFlags,
    #[command(flatten)]
    import: ImportFlags,
}

impl ShaderFlags {
    /// The device for a file that is compiled already, which no other flag can change.
    pub fn device_alone(&self, registry: &Registry) -> anyhow::Result<Device> {
        let SetupFlags { allocator, scheduler, post_scheduler, simd, grf, seed, scheduler_seed, .. } = &self.setup;
        let named = [allocator, scheduler, post_scheduler].iter().any(|strategy| strategy.is_some());
        let experiment = self.experiment();
        ensure!(
            !named
                && simd.is_none()
                && grf.is_none()
                && seed.or(*scheduler_seed).is_none()
                && experiment.import == Import::default(),
            "it is compiled already, so it takes --device but no other flag for reading or compiling"
        );
        Ok(Device::clone(&Plan::new(&experiment, registry)?.setups()[0].device))
    }

    /// Writes what was made of the shader, anywhere but over it.
    pub fn write(&self, path: &Path, bytes: impl AsRef<[u8]>) -> anyhow::Result<()> {
        let is_shader = path.canonicalize().is_ok_and(|path| self.file.canonicalize().is_ok_and(|file| file == path));
        ensure!(!is_shader, "{} is the shader itself; choose another --out", path.display());
        Ok(genlab_reports::write_file(path, bytes.as_ref())?)
    }

    /// What the flags ask for, without the file.
    pub fn experiment(&self) -> Experiment {
        let mut experiment = Experiment::default();
        experiment.matrix = self.setup.matrix();
        self.import.apply(&mut experiment.import);
        experiment
    }

    /// Reads the shader and gives it to `work`, whose errors then name the file. Without `--simd`, a
    /// workgroup that is too large for the default width gets `auto`.
    pub fn with_shader<T: Send>(
        &self,
        registry: &Registry,
        cache: Option<&CacheFlag>,
        work: impl FnOnce(&LoadedShader, &Setup) -> anyhow::Result<T> + Send,
    ) -> anyhow::Result<T> {
        self.with_bound_shader(registry, cache, Vec::new(), work)
    }

    /// The same for a dispatch whose descriptors are those in `bound`.
    pub fn with_bound_shader<T: Send>(
        &self,
        registry: &Registry,
        cache: Option<&CacheFlag>,
        bound: Vec<Binding>,
        work: impl FnOnce(&LoadedShader, &Setup) -> anyhow::Result<T> + Send,
    ) -> anyhow::Result<T> {
        let mut experiment = self.experiment();
        experiment.import.bound = bound;
        if let Some(cache) = cache {
            cache.apply(&mut experiment.import);
        }
        let mut setup = Plan::new(&experiment, registry)?.setups()[0].clone();
        prepare::one_file(&self.file, &experiment.import, cache.is_some())?;
        let outcome = genlab_experiments::on_large_stack(|| {
            let shader = OpenShader::load(&self.file, &experiment.import)?;
            let loaded = shader.loaded()?;
            prepare::note_workgroup(loaded);
            if self.setup.simd.is_none() && !loaded.fits(&setup.device, &setup.width) {
                setup.width = WidthChoice::resolve(&Width::Auto, registry)?;
            }
            work(loaded, &setup)
        });
        outcome?.with_context(|| self.file.display().to_string())
    }
}
