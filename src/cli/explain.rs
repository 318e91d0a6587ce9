//! `genlab explain`.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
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
    /// The page to write [default: explain.html]
    #[arg(short, long, value_name = "PAGE.html")]
    out: Option<PathBuf>,
    #[command(flatten)]
    cache: CacheFlag,
    #[command(flatten)]
    shader: ShaderFlags,
}

impl Explain {
    pub fn run(&self, registry: &Registry) -> anyhow::Result<()> {
        let out = self.out.as_deref().map_or_else(default_page, Ok)?;
        self.shader.with_shader(registry, Some(&self.cache), |loaded, setup| {
            let (mut experiment, mut setups) = (self.shader.experiment(), vec![setup.clone()]);
            self.cache.apply(&mut experiment.import);
            if let Some(spec) = &self.against {
                let context = || format!("--against {spec}");
                experiment.matrix.simd = vec![setup.width.name()];
                experiment.matrix =
                    changed(&experiment.matrix, spec, registry).map_err(|why| anyhow!(why)).with_context(context)?;
                setups.push(Plan::new(&experiment, registry).with_context(context)?.setups()[0].clone());
            }
            let size = self.size.over(experiment.size);
            let (explanation, failure) =
                explain(loaded, &self.shader.file, &experiment.import, &setups, self.workload_seed, size)?;
            self.shader.write(out, explanation.to_html())?;
            print(format!("{explanation}Wrote {}\n", out.display()))?;
            let failed = explanation.sides.iter().find(|side| side.outcome.is_err());
            failure.zip(failed).map_or(Ok(()), |(failure, side)| Err(failure).context(side.configuration.clone()))
        })
    }
}

/// The user has not named it, so only an earlier page may be there.
fn default_page<'a>() -> anyhow::Result<&'a Path> {
    let path = Path::new("explain.html");
    let is_page = || std::fs::read_to_string(path).is_ok_and(|text| text.contains("genlab explain</title>"));
    ensure!(
        !path.exists() || is_page(),
        "{} is not a page of genlab's, and is kept; choose another --out",
        path.display()
    );
    Ok(path)
}
