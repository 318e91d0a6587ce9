//! The axes of an experiment, and their defaults.

use genlab_reports::{Budget, Width};
use serde::Serialize;

use super::devices::GEN9;

macro_rules! matrix {
    ($($(#[$doc:meta])* $axis:ident: $type:ty,)*) => {
        /// The values of each axis. Every combination is run.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[non_exhaustive]
        pub struct Matrix {$(
            $(#[$doc])*
            #[serde(skip_serializing_if = "Vec::is_empty")]
            pub $axis: Vec<$type>,
        )*}

        impl Matrix {
            /// It has no value on any axis, so it replaces none.
            pub fn empty() -> Self {
                Matrix { $($axis: Vec::new(),)* }
            }

            /// With the axes of `over` in place of its own, where those have values.
            #[must_use]
            pub fn under(&self, over: &Matrix) -> Self {
                Matrix { $($axis: if over.$axis.is_empty() { &self.$axis } else { &over.$axis }.clone(),)* }
            }

            /// With no values on the axes where `other` has some.
            pub(crate) fn without(&self, other: &Matrix) -> Self {
                Matrix { $($axis: if other.$axis.is_empty() { self.$axis.clone() } else { Vec::new() },)* }
            }
        }
    };
}

matrix! {
    /// A built-in device, one of the experiment's own, or the path of a device file.
    device: String,
    simd: Width,
    grf: Budget,
    /// `NAME` or `NAME:PARAMETER=VALUE:...`, like the schedulers.
    allocator: String,
    scheduler: String,
    post_scheduler: String,
    seed: u64,
    /// Where it is empty, the schedulers take `seed`.
    scheduler_seed: u64,
    workload_seed: u64,
}

fn names<const N: usize>(names: [&str; N]) -> Vec<String> {
    names.map(str::to_owned).into()
}

impl Default for Matrix {
    /// What `genlab run` does with no flags. Few shaders spill with all 128 registers, hence the
    /// smaller budgets. The first value of each axis makes the baseline.
    fn default() -> Self {
        Matrix {
            grf: [128, 64, 40].map(Budget::Fixed).into(),
            allocator: names(["coloring", "linear-scan", "ilp", "timed", "poletto"]),
            scheduler: names(["adaptive", "latency"]),
            ..Matrix::single()
        }
    }
}

impl Matrix {
    /// What the commands that take one shader do with no flags.
    pub fn single() -> Self {
        Matrix {
            device: names([GEN9]),
            simd: vec![Width::X16],
            grf: vec![Budget::Fixed(128)],
            allocator: names(["timed"]),
            scheduler: names(["adaptive"]),
            post_scheduler: names(["latency"]),
            seed: vec![0],
            scheduler_seed: Vec::new(),
            workload_seed: vec![0],
        }
    }
}
