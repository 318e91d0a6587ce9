//! The table of numeric columns.
//!
//! A value is rounded to its column's decimals when it is stored, so a row that was read back
//! equals the row that was written, and a report is the same from either.

use std::fmt;

use super::Group;

macro_rules! metrics {
    ($($group:ident { $($variant:ident $name:literal $unit:literal $decimals:literal $meaning:literal,)* })*) => {
        /// A numeric column.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Metric { $($(#[doc = $meaning] $variant,)*)* }

        impl Metric {
            pub const ALL: &[Metric] = &[$($(Metric::$variant,)*)*];
        }

        const TABLE: &[Description] = &[$($(
            Description { name: $name, group: Group::$group, unit: $unit, decimals: $decimals, meaning: $meaning },
        )*)*];
    };
}

pub(crate) struct Description {
    pub name: &'static str,
    pub group: Group,
    pub unit: &'static str,
    pub decimals: usize,
    pub meaning: &'static str,
}

metrics! {
    Code {
        Instructions "instructions" "instructions" 0 "Native instructions, with spill code and `sync`, and without `nop`",
        Syncs "syncs" "instructions" 0 "The `sync` instructions among them, on a device with a software scoreboard",
        CodeBytes "code_bytes" "bytes" 0 "The size of the encoded kernel",
        Sends "sends" "messages" 0 "Send instructions, without spills and fills",
        Loops "loops" "loops" 0 "Loops left after unrolling",
        Copies "copies" "instructions" 0 "Register moves that allocation added or failed to remove",
        Remats "remats" "instructions" 0 "Instructions that compute a value again in place of a fill",
        BankConflicts "bank_conflicts" "instructions" 0 "Instructions whose sources collide in a register bank",
        StaticCycles "static_cycles" "cycles" 0
            "An estimate for one thread by Mesa's method, to compare with Mesa. It is no run time",
        EstimatedCycles "estimated_cycles" "cycles" 1
            "What the strategies' own cost model expects for 1,024 lanes, with no simulation",
    }
    Spills {
        Spills "spills" "messages" 0 "Scratch writes that allocation added, counted in the code",
        Fills "fills" "messages" 0 "Scratch reads that allocation added, counted in the code",
        SpillBytes "spill_bytes" "bytes" 0 "What those writes store for a thread. Divide by `simd` to compare widths",
        FillBytes "fill_bytes" "bytes" 0 "What those reads load",
        SpillCost "spill_cost" "cost" 3
            "Spills and fills weighted by block frequency, computed the same way for every allocator",
        ScratchBytes "scratch_bytes" "bytes" 0 "Scratch memory per thread, private arrays included",
        PrivateBytes "private_bytes" "bytes" 0 "The part of that for private arrays, which are not spills",
    }
    Pressure {
        MaxPressure "max_pressure" "GRFs" 0 "The most registers live at once, after scheduling and before spilling",
        MeanPressure "mean_pressure" "GRFs" 3 "Registers live, averaged over the instructions at the same stage",
        GrfUsed "grf_used" "GRFs" 0 "Registers that the final code uses",
        GrfAllotted "grf_allotted" "GRFs" 0 "The register step that holds the highest of those, which decides the threads",
        ThreadsPerEu "threads_per_eu" "threads" 3
            "Resident threads on an EU, on average, as registers, shared memory and barriers allow",
        SharedBytes "shared_bytes" "bytes" 0 "Shared memory of a workgroup, as the hardware allots it",
    }
    Executed {
        Cycles "cycles" "cycles" 0 "The simulated time of the workload on one subslice: in a steady state, if it has repeats",
        Invocations "invocations" "invocations" 0 "Invocations in the workload, over all its repeats",
        CyclesPerInvocation "cycles_per_invocation" "cycles" 6 "`cycles` over `invocations`",
        ExecutedInstructions "executed_instructions" "instructions" 0 "Instructions issued, summed over threads",
        ExecutedSpills "executed_spills" "messages" 0 "Spills issued, summed over threads",
        ExecutedFills "executed_fills" "messages" 0 "Fills issued, summed over threads",
        StallDependence "stall_dependence" "thread cycles" 0 "Waiting for an arithmetic result",
        StallFalseDependence "stall_false_dependence" "thread cycles" 0
            "Waiting to overwrite a register that an earlier instruction still reads or writes",
        StallPipe "stall_pipe" "thread cycles" 0 "Waiting for a busy execution unit",
        StallBankConflict "stall_bank_conflict" "thread cycles" 0 "Lost to register bank conflicts",
        StallMemory "stall_memory" "thread cycles" 0 "Waiting for buffers, storage images, shared or private memory",
        StallScratch "stall_scratch" "thread cycles" 0 "Waiting for spills and fills",
        StallSampler "stall_sampler" "thread cycles" 0 "Waiting for the sampler",
        StallBarrier "stall_barrier" "thread cycles" 0 "Waiting for other threads at a barrier",
        Coverage "coverage" "0 to 1" 4 "The share of the shader's IR instructions that ran",
        Activity "activity" "0 to 1" 4 "The share of the invocations that ran each IR instruction, on average",
        InBounds "in_bounds" "0 to 1" 4
            "The share of a sample of the memory accesses that were in bounds. The others cost almost no cycles",
        Repeats "repeats" "repeats" 0 "How often the workload was timed in a steady state. 0 if it ran once, with cold caches",
    }
    Solver {
        SolverCost "solver_cost" "cost" 3 "The cost of the solver's answer, in its own model",
        SolverBound "solver_bound" "cost" 3 "A proven lower bound on any allocator's `spill_cost` for the same schedule",
        RepairSpills "repair_spills" "edits" 0 "Spills and fills that assignment added after the solve",
    }
    Timing {
        FrontendMs "frontend_ms" "ms" 3 "Importing and optimising, done once per shader",
        SelectMs "select_ms" "ms" 3 "Instruction selection, done once per shader, device and width",
        ScheduleMs "schedule_ms" "ms" 3 "Scheduling, before and after allocation",
        AllocateMs "allocate_ms" "ms" 3 "Placing thread values and flags, and the allocator",
        CompileMs "compile_ms" "ms" 3 "All of SPIR-V to binary: shared stages included, checks excluded",
        SimulateMs "simulate_ms" "ms" 3 "Simulation. Cells that share one simulation repeat its time",
    }
}

impl Metric {
    /// The column's name.
    pub fn name(self) -> &'static str {
        self.description().name
    }

    pub fn group(self) -> Group {
        self.description().group
    }

    pub(crate) fn description(self) -> &'static Description {
        &TABLE[self as usize]
    }

    /// Rust prints floats exactly and without the platform's help, so this is the same everywhere.
    pub(crate) fn format(self, value: f64) -> String {
        let text = format!("{value:.*}", self.description().decimals);
        let text = if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
        if text == "-0" { "0" } else { text }.to_owned()
    }
}

/// A value for each metric that applies.
#[derive(Clone)]
pub struct Metrics([f64; TABLE.len()]);

/// Marks a metric that does not apply, in half the room of an `Option`.
const ABSENT: f64 = f64::NAN;

impl Default for Metrics {
    fn default() -> Self {
        Metrics([ABSENT; TABLE.len()])
    }
}

impl Metrics {
    pub fn get(&self, metric: Metric) -> Option<f64> {
        Some(self.0[metric as usize]).filter(|value| value.is_finite())
    }

    /// Stores the value as the files will show it. One that is not finite does not apply.
    pub fn set(&mut self, metric: Metric, value: f64) {
        // Values that were read are rounded already, and printing them all would take seconds.
        let unit = 10f64.powi(metric.description().decimals as i32);
        let rounded = value.fract() == 0.0 || value.abs() < 1e9 && (value * unit).round() / unit == value;
        self.0[metric as usize] = if rounded { value } else { metric.format(value).parse().unwrap_or(ABSENT) };
    }

    /// The metrics that apply, in the order of the columns.
    pub fn iter(&self) -> impl Iterator<Item = (Metric, f64)> {
        Metric::ALL.iter().filter_map(|&metric| Some((metric, self.get(metric)?)))
    }
}

impl Extend<(Metric, f64)> for Metrics {
    fn extend<T: IntoIterator<Item = (Metric, f64)>>(&mut self, values: T) {
        values.into_iter().for_each(|(metric, value)| self.set(metric, value));
    }
}

impl PartialEq for Metrics {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl fmt::Debug for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
