//! How a run is computed, and when it is given up.

use std::num::NonZeroU32;

use genlab_isa::scoreboard::Rules;

/// How a run is computed on the host. Every engine gives the same [`Run`](crate::Run).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Whole registers at once, with AVX2 and FMA where the processor has them.
    #[default]
    Native,
    /// Whole registers at once, with the instructions that the build targets.
    Portable,
    /// One lane at a time, and with no shortcut in loads, spills or timing. It is slow, and the
    /// definition that the others are tested against.
    Lanewise,
}

impl Engine {
    pub(crate) fn takes_shortcuts(self) -> bool {
        self != Engine::Lanewise
    }

    #[cfg(target_arch = "x86_64")]
    pub(crate) fn uses_avx2(self) -> bool {
        self == Engine::Native && is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The most EU instructions that the whole dispatch may execute.
    pub instruction_limit: u64,
    /// The most that any one thread may execute, which ends an endless loop sooner. By default there is none.
    pub thread_limit: u64,
    /// Whether using a byte that was never written is a fault. If not, such bytes are zero.
    pub poison: bool,
    pub engine: Engine,
    /// Whether bit 28 of a lane's address in shared memory is ignored, which IGC's code needs. If not,
    /// such an address is out of bounds, as it is for the reference interpreter.
    pub tagged_shared: bool,
    /// What counts as a hazard on a target with a software scoreboard. By default, what Mesa and IGC agree on.
    pub hazard_rules: Rules,
    /// For testing code on a target with fused EUs: each thread also runs the code that it would skip, with no lane, as
    /// its partner could make it. Right code gives the same results. The statistics mean nothing.
    pub idle_arms: bool,
    /// If set, the statistics are those of so many repeats of the dispatch in a steady state. If not, they are those of
    /// one run, from an empty subslice with cold caches to the last write. Either way it is executed once.
    pub repeats: Option<NonZeroU32>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            instruction_limit: 200_000_000,
            thread_limit: u64::MAX,
            poison: true,
            engine: Engine::default(),
            tagged_shared: false,
            hazard_rules: Rules::Common,
            idle_arms: false,
            repeats: None,
        }
    }
}

impl Options {
    pub fn with_instruction_limit(self, instruction_limit: u64) -> Self {
        Options { instruction_limit, ..self }
    }

    pub fn with_thread_limit(self, thread_limit: u64) -> Self {
        Options { thread_limit, ..self }
    }

    pub fn with_poison(self, poison: bool) -> Self {
        Options { poison, ..self }
    }

    pub fn with_engine(self, engine: Engine) -> Self {
        Options { engine, ..self }
    }

    pub fn with_tagged_shared(self, tagged_shared: bool) -> Self {
        Options { tagged_shared, ..self }
    }

    pub fn with_hazard_rules(self, hazard_rules: Rules) -> Self {
        Options { hazard_rules, ..self }
    }

    pub fn with_idle_arms(self, idle_arms: bool) -> Self {
        Options { idle_arms, ..self }
    }

    pub fn with_repeats(self, repeats: Option<NonZeroU32>) -> Self {
        Options { repeats, ..self }
    }
}
