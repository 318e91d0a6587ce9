//! The flags of the matrix. One that is given replaces its own axis and no other.

use clap::{Arg, Args};
use genlab_experiments::Matrix;
use genlab_reports::{Budget, Width};
use itertools::Itertools;

/// The help of a flag, with its default from the one place that holds it.
fn help(words: &str, default: &[impl std::fmt::Display]) -> String {
    if default.is_empty() { words.to_owned() } else { format!("{words} [default: {}]", default.iter().join(",")) }
}

/// Declares the axes once as flags that take lists, and once as flags that take one value.
macro_rules! axes {
    ($($axis:ident: $type:ty, $value:literal, $words:literal;)*) => {
        #[derive(Args)]
        #[command(next_help_heading = "Matrix (comma-separated lists, or repeated flags)")]
        pub struct MatrixFlags {$(
            #[arg(long, value_name = $value, value_delimiter = ',', help = help($words, &Matrix::default().$axis))]
            $axis: Vec<$type>,
        )*}

        #[derive(Args)]
        #[command(next_help_heading = "Configuration")]
        pub(super) struct SetupFlags {$(
            #[arg(long, value_name = $value, help = help($words, &Matrix::single().$axis))]
            pub $axis: Option<$type>,
        )*}

        impl MatrixFlags {
            /// It is empty on the axes that have no flag.
            pub fn given(&self) -> Matrix {
                let mut matrix = Matrix::empty();
                $(matrix.$axis = self.$axis.clone();)*
                matrix
            }
        }

        /// Corrects the help of a matrix flag, for a command that has other defaults than `run`.
        pub fn show_defaults(flag: Arg, defaults: &Matrix) -> Arg {
            match flag.get_id().as_str() {
                $(stringify!($axis) => flag.help(help($words, &defaults.$axis)),)*
                _ => flag,
            }
        }

        impl SetupFlags {
            pub fn matrix(&self) -> Matrix {
                Matrix::single().under(&MatrixFlags { $($axis: self.$axis.iter().cloned().collect(),)* }.given())
            }
        }
    };
}

axes! {
    allocator: String, "NAME[:KEY=VALUE...]", "Register allocator, or SPILLER+ASSIGNER; `genlab list` shows them";
    scheduler: String, "NAME[:KEY=VALUE...]", "Scheduler before allocation";
    post_scheduler: String, "NAME[:KEY=VALUE...]", "Scheduler after allocation";
    simd: Width, "WIDTH", "8, 16, 32, or a policy: auto is Mesa's rule, or what --grf auto chooses";
    grf: Budget, "N|POLICY", "Register budget, up to all that the device has, or a policy: auto weighs spills against threads";
    device: String, "NAME|FILE", "gen8, gen9, gen11, xe-lp, xe-hpg, xe2, xe3, another that `genlab list` shows, or a file";
    seed: u64, "N", "Varies the strategies' arbitrary choices";
    scheduler_seed: u64, "N", "Holds the seed of both schedulers, which otherwise follows --seed";
}
