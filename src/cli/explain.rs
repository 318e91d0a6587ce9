//! `genlab explain`.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use clap::Args;
use genlab_experiments::explain::{changed, explain};
use genlab_experiments::{Plan, Registry};

use super::flags::{CacheFlag, ShaderFlags, SizeFlags};
use super::print;

const EXAMPLES: &str = "\
Examples:
  genlab explain blur.comp --grf 48 -o blur.html
  genlab explain builtin:kernels/matmul_8x8.wgsl --allocator linear-scan --against ilp -o why.html
  genlab explain blur.comp --against scheduler=latency,grf=64 -o why.html";

/// Write a page that shows where one shader's registers and cycles went
///
/// With --against it splits the difference in cycles by stall cause, purpose, loop, block and spilled value.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Explain {
    /// A second configuration, such as `ilp` or `ilp,scheduler=pressure,grf=64`; axes left out stay the same
    #[arg(long, value_name = "SPEC")]
    against: Option<String>,
    /// Picks the inputs, as for `run`
    #[arg(long, value_name = "N", default_value_t = 0)]
    workload_seed: u64,
    #[command(flatten)]
    size: SizeFlags,
    /// The page to write
    #[arg(short, long, value_name = "PAGE.html", default_value = "explain.html")]
    out: PathBuf,
    #[command(flatten)]
    cache: CacheFlag,
    #[command(flatten)]
    shader: ShaderFlags,
}

impl Explain {
    pub fn run(&self, registry: &Registry) -> anyhow::Result<()> {
        self.shader.with_shader(registry, Some(&self.cache), |subject, setup| {
            let (mut experiment, mut setups) = (self.shader.experiment(), vec![setup.clone()]);
            self.cache.apply(&mut experiment.import);
            if let Some(spec) = &self.against {
                let context = || format!("--against {spec}");
                experiment.matrix.simd = vec![setup.width];
                experiment.matrix =
                    changed(&experiment.matrix, spec, registry).map_err(|why| anyhow!(why)).with_context(context)?;
                setups.push(Plan::new(&experiment, registry).with_context(context)?.setups()[0].clone());
            }
            let size = self.size.over(experiment.size);
            let (explanation, failure) =
                explain(subject, &self.shader.file, &experiment.import, &setups, self.workload_seed, size)?;
            self.shader.write(&self.out, explanation.to_html())?;
            print(format!("{explanation}Wrote {}\n", self.out.display()))?;
            let failed = explanation.sides.iter().find(|side| side.outcome.is_err());
            failure.zip(failed).map_or(Ok(()), |(failure, side)| Err(failure).context(side.configuration.clone()))
        })
    }
}
