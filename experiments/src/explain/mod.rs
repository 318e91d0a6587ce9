//! Gathers what `genlab explain` shows, by running a cell as [`run`](crate::run) does and keeping the details.

mod against;
mod profile;
mod waits;

use std::path::Path;

use genlab_isa::Simd;
use genlab_reports::explain::{Explanation, File, Line, Profile, RegisterStep, Side};
use genlab_reports::{Status, Verdict, describe_seeds};

use crate::cell::{guarded, metrics, with_origins};
use crate::{Executor, Failure, Import, LoadedShader, Setup, WorkloadSize};
pub use against::changed;

/// Explains `loaded`, which was read from `path`, under one setup or two. Also gives the first failure of a cell.
pub fn explain(
    loaded: &LoadedShader,
    path: &Path,
    import: &Import,
    setups: &[Setup],
    workload_seed: u64,
    size: WorkloadSize,
) -> Result<(Explanation, Option<Failure>), Failure> {
    let found = loaded.workload(Some(path), workload_seed)?.filling(size.on(setups.iter().map(|it| &*it.device)));
    let timed = if found.repeats.is_some() { "in a steady state" } else { "once, with cold caches" };
    let mut notes = vec![format!("Workload {} from seed {workload_seed}, timed {timed}.", found.hash())];
    let executor = Executor::of_found(loaded.shader(), found);

    let marked = with_origins(loaded, path, import);
    if marked.is_none() {
        notes.push("Source names and lines are left out: with them the shader did not give the same code.".to_owned());
    }
    let loaded = marked.as_ref().unwrap_or(loaded);

    let mut outcomes: Vec<_> = setups.iter().map(|setup| guarded(|| measure(loaded, &executor, setup))).collect();
    if let [Ok(a), Ok(b)] = &mut outcomes[..]
        && a.simd != b.simd
    {
        a.spills
            .iter_mut()
            .chain(&mut b.spills)
            .for_each(|it| it.members.retain(|label| !label.starts_with(profile::UNNAMED)));
    }
    // A temporary has no name, so its line must say what it is.
    for spill in outcomes.iter_mut().flatten().flat_map(|profile| &mut profile.spills) {
        let line = spill.line.and_then(|line| loaded.shader().origins.lines.values().as_slice().get(line));
        if let Some(line) = line.filter(|_| spill.label.starts_with(profile::UNNAMED)) {
            spill.label += &format!(" of line {}", line.number);
        }
    }
    let simd = outcomes.first().and_then(|outcome| Simd::from_lanes(outcome.as_ref().ok()?.simd));
    let register_steps = simd.map_or(Ok(Vec::new()), |simd| register_steps(loaded, &executor, &setups[0], simd))?;
    let failure = outcomes.iter().find_map(|outcome| outcome.as_ref().err().cloned());
    let side = |(setup, outcome): (&Setup, Result<Profile, Failure>)| Side {
        label: against::label(setup, setups),
        configuration: format!("{}, {}", setup.configuration(), describe_seeds(setup.seed, setup.scheduler_seed)),
        outcome: outcome.map_err(|failure| failure.to_string()),
    };
    let origins = &loaded.shader().origins;
    let explanation = Explanation {
        shader: match loaded.entry() {
            "main" => path.display().to_string(),
            entry => format!("{}:{entry}", path.display()),
        },
        notes,
        files: origins.files.iter().map(|file| File { name: file.name.clone(), text: file.text.clone() }).collect(),
        lines: origins.lines.values().map(|line| Line { file: line.file, number: line.number }).collect(),
        sides: setups.iter().zip(outcomes).map(side).collect(),
        register_steps,
    };
    Ok((explanation, failure))
}

/// The setup in each register step at which its workgroup fits. Wrong code in any of them is a fault.
fn register_steps(
    loaded: &LoadedShader,
    executor: &Executor,
    setup: &Setup,
    simd: Simd,
) -> Result<Vec<RegisterStep>, Failure> {
    let device = &setup.device;
    let threads = loaded.shader().interface.invocations().div_ceil(simd.lanes().into());
    let measure = |grfs| {
        let built = loaded.compile_in(setup, simd, grfs)?;
        let mut metrics = metrics::built(&built, device);
        metrics.extend(executor.measure(&built.compiled.kernel, device)?.iter());
        Ok(metrics)
    };
    let step = |grfs| match guarded(|| measure(grfs)) {
        Err(failure) if failure.status.verdict() != Verdict::Refused => Err(failure),
        outcome => Ok(RegisterStep { grfs, outcome: outcome.map_err(|failure| failure.status.to_string()) }),
    };
    let budgets = device.register_steps.iter().map(|step| step.grfs);
    budgets.filter(|&grfs| threads <= device.workgroup_threads(grfs)).map(step).collect()
}

fn measure(loaded: &LoadedShader, executor: &Executor, setup: &Setup) -> Result<Profile, Failure> {
    let (built, trace) = loaded.trace(setup)?;
    let execution = executor.execute(&built.compiled.kernel, &setup.device)?;
    let profile = profile::assemble(&built, &trace, &execution, setup)?;
    let (found, expected) = (profile.thread_cycles(), execution.stats.thread_cycles);
    if found != expected {
        let cause = format!("the instructions account for {found} of the threads' {expected} cycles");
        return Err(Failure::new(Status::Crash, cause));
    }
    Ok(profile)
}
