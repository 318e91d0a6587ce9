//! Takes a shader through the stages of the pass list, and checks and measures the kernel.

use std::fmt;
use std::time::Duration;

use genlab_ir::Shader;
use genlab_isa::{Device, Instruction, Kernel, Simd, legality, scoreboard};

use crate::attempts::{Attempts, Spilling};
use crate::clock::{Clock, Times};
use crate::code::{Binary, Provenance};
use crate::metrics::Metrics;
use crate::mir::Function;
use crate::observer::Observer;
use crate::passes::pre_schedule::{BlockOrders, Graphs};
use crate::placed::Allocated;
use crate::problem::{Allocation, Problem, SolverReport};
use crate::register_file::RegisterFile;
use crate::schedule::{DependenceGraph, Node};
use crate::strategy::{Context, Motion};
use crate::{Config, Error, pipeline};

/// A shader whose instructions are selected: in SSA form, with messages lowered and register
/// classes chosen. It serves any budget and any strategy, and displays as machine IR.
#[derive(Clone, Debug)]
pub struct Selected {
    pub(crate) function: Function,
    /// What selecting took.
    pub(crate) time: Duration,
}

impl Selected {
    /// Replaces the static estimates of how often blocks run, as with [`genlab_ir::block_frequencies`] of the shader.
    #[must_use]
    pub fn with_frequencies(mut self, frequencies: &[f64]) -> Self {
        // A block that the profile never reached may still run, so its spills are cheap and not free.
        const LEAST: f64 = 1.0 / 1024.0;
        let blocks = &mut self.function.blocks;
        let given = blocks.values().filter(|data| !data.is_added).count();
        assert_eq!(frequencies.len(), given, "the profile is of other code");
        // An added block changes by the same factor as the one that it was made from.
        let (mut frequencies, mut factor) = (frequencies.iter(), 1.0);
        for data in blocks.values_mut() {
            match if data.is_added { None } else { frequencies.next() } {
                Some(&measured) => {
                    factor = measured.max(LEAST) / data.info.frequency;
                    data.info.frequency = measured.max(LEAST);
                }
                None => data.info.frequency *= factor,
            }
        }
        self
    }
}

impl fmt::Display for Selected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.function.fmt(f)
    }
}

/// A kernel whose allocation, schedules and machine code have passed their checks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The machine code, and what it needs to run.
    pub kernel: Kernel,
    /// The budget that it was compiled in: the configuration's, or a smaller register step.
    pub budget: u32,
    /// What can be measured without running it.
    pub metrics: Metrics,
    /// From an allocator that uses a solver.
    pub solver: Option<SolverReport>,
    /// What compiling took.
    pub times: Times,
}

/// A kernel, and what it was made from.
pub(crate) struct Products {
    pub compiled: Compiled,
    pub allocated: Allocated,
    /// One for each machine instruction.
    pub provenance: Vec<Provenance>,
}

/// Selects instructions for a verified shader.
pub fn select(shader: &Shader, device: &Device, simd: Simd) -> Result<Selected, Error> {
    let clock = Clock::start();
    let function = pipeline::selection(shader, device, simd, &Observer::default())?;
    Ok(Selected { function, time: clock.times().total })
}

/// Each block as the scheduler gets it where nothing moves between blocks.
pub fn dependence_graphs(selected: &Selected, config: &Config) -> Result<Vec<DependenceGraph>, Error> {
    let file = RegisterFile::new(config.device, selected.function.grid, config.grf)?;
    Ok(Graphs::of(&selected.function, config.device, file.grfs()).into_graphs())
}

/// The first problem that the allocator gets under this configuration.
pub fn first_problem(selected: &Selected, config: &Config) -> Result<Problem, Error> {
    let (clock, observer) = (Clock::start(), Observer::default());
    with_attempts(selected, config, Spilling::Allowed, &clock, &observer, |attempts| Ok(attempts.first()?.problem))
}

/// The allocator's checked answer to [`first_problem`], in the context of attempt 0.
pub fn first_allocation(selected: &Selected, config: &Config) -> Result<Allocation, Error> {
    let (clock, observer) = (Clock::start(), Observer::default());
    let placed = with_attempts(selected, config, Spilling::Allowed, &clock, &observer, |attempts| attempts.first())?;
    Ok(pipeline::allocation(placed, config, 0, &clock, &observer)?.allocation)
}

/// What the scheduler and the allocator were asked and answered, in the attempt that is kept.
#[non_exhaustive]
pub struct Answers {
    /// Its number.
    pub attempt: u32,
    /// The blocks that have several instructions, each with its order.
    pub orders: Vec<(DependenceGraph, Vec<Node>)>,
    /// What the allocator was given.
    pub problem: Problem,
    /// Its checked answer.
    pub allocation: Allocation,
}

/// Compiles as far as allocation, with the whole budget.
pub fn answers(selected: &Selected, config: &Config) -> Result<Answers, Error> {
    with_attempts(selected, config, Spilling::Allowed, &Clock::start(), &Observer::default(), |attempts| {
        let Allocated { placed, allocation } = attempts.best()?;
        let orders = attempts.orders.of_attempt(attempts.kept)?;
        Ok(Answers { attempt: attempts.kept, orders, problem: placed.problem, allocation })
    })
}

/// All the passes after selection, with the whole budget.
pub(crate) fn within_budget(
    selected: &Selected,
    config: &Config,
    spilling: Spilling,
    clock: &Clock,
    observer: &Observer,
) -> Result<Products, Error> {
    let allocated = with_attempts(selected, config, spilling, clock, observer, |attempts| attempts.best())?;
    let Binary { bytes, provenance, edits, .. } = pipeline::emission(&allocated, config, clock, observer)?;
    let Allocated { placed, allocation } = &allocated;
    let scratch_bytes = placed.scratch_grfs(allocation.spill_slot_count()) * placed.function.grid.grf_bytes();
    let kernel = Kernel { code: bytes, scratch_bytes, ..placed.function.kernel.clone() };
    let times = Times { select: selected.time, ..clock.times() };

    // The checks and the metrics see the bytes, and so what would run.
    let metrics = clock.checking(|| {
        let decoded = decode_legal(&kernel, config.device)?;
        Ok::<_, Error>(Metrics::measure(&allocated, edits, &kernel, &decoded, config.device))
    })?;
    check_budget(&metrics, config.grf)?;
    let compiled = Compiled { kernel, budget: config.grf, metrics, solver: allocation.solver.clone(), times };
    Ok(Products { compiled, allocated, provenance })
}

/// Does what all of the scheduler's attempts share, and lets `work` make them.
fn with_attempts<T>(
    selected: &Selected,
    config: &Config,
    spilling: Spilling,
    clock: &Clock,
    observer: &Observer,
    work: impl FnOnce(&mut Attempts) -> Result<T, Error>,
) -> Result<T, Error> {
    let (file, motion) =
        (RegisterFile::new(config.device, selected.function.grid, config.grf)?, config.scheduler.motion());
    // Most compiles move nothing, and are spared the copy.
    let may_move = motion != Motion::None && selected.function.blocks.len() > 1;
    let move_code =
        || pipeline::code_motion(selected.function.clone(), motion, file.grfs(), &config.thresholds, observer);
    let moved = (may_move || observer.wants_listing()).then(|| clock.scheduling(move_code)).transpose()?;
    let function = moved.as_ref().unwrap_or(&selected.function);
    let graphs = clock.scheduling(|| Graphs::of(function, config.device, file.grfs()));
    let orders = clock
        .scheduling(|| BlockOrders::new(function, &graphs, config.scheduler, &Context::new(config.scheduler_seed)));
    work(&mut Attempts { orders, file, config, spilling, clock, observer, kept: 0 })
}

fn decode_legal(kernel: &Kernel, device: &Device) -> Result<Vec<Instruction>, Error> {
    let decoded = genlab_isa::decode(&kernel.code, device.target)
        .map_err(|error| Error::Check(format!("the code cannot be decoded: {error}")))?;
    legality::check(&decoded.instructions, device).map_err(|violation| Error::Check(violation.to_string()))?;
    legality::check_kernel(kernel, &decoded.instructions, device.target)
        .map_err(|rule| Error::Check(format!("the kernel is illegal: {rule}")))?;
    scoreboard::check(&decoded.instructions, device.target, scoreboard::Rules::Strict)
        .map_err(|hazard| Error::Check(hazard.to_string()))?;
    Ok(decoded.instructions)
}

fn check_budget(&Metrics { grf_used, .. }: &Metrics, budget: u32) -> Result<(), Error> {
    if grf_used > budget.into() {
        return Err(Error::Check(format!("the code uses {grf_used} registers of a budget of {budget}")));
    }
    Ok(())
}
