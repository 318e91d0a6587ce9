//! The optimiser: from a front end's naive code to what a driver would hand to its backend.
//!
//! Each pass takes valid IR to valid IR, in time close to linear. With
//! [`inexact`](OptimiseOptions::inexact) off, a shader that ends and has no races computes the same
//! bits afterwards.

mod control;
mod cost;
mod dead_code;
mod edit;
mod fences;
mod fuse;
mod hoist;
mod merge_accesses;
mod promote;
mod renumber;
mod select_elements;
mod simplify;
#[cfg(test)]
mod tests;
mod trim_samples;
mod unroll;

use crate::Shader;

/// What the optimiser may do. Costs are roughly machine instructions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct OptimiseOptions {
    /// Allows float rewrites that change rounding, NaNs or the sign of zero, except on `exact` instructions.
    pub inexact: bool,
    /// The most iterations of a loop that is unrolled without a hint.
    pub unroll_iterations: u32,
    /// The most that such a loop may cost once unrolled.
    pub unroll_cost: u32,
    /// The same for a loop with a hint, or one whose unrolling makes indices of private arrays constant.
    pub forced_unroll_cost: u32,
    /// Also unrolls loops that hold other loops or whose counter doubles or halves. Mesa 22.3 keeps
    /// those even with a hint; without this they go only where that makes an array index constant.
    pub unroll_eagerly: bool,
    /// The most that unrolling may add to one shader.
    pub unroll_growth: u32,
    /// The most that the arms of an `if` may cost together if it is to become selects.
    pub select_cost: u32,
    /// The largest dynamically indexed array that is kept in registers.
    pub register_array_dwords: u32,
    /// The most values that hoisting may keep alive across one loop.
    pub hoisted_values: u32,
}

impl Default for OptimiseOptions {
    /// The limits that Mesa also has are Mesa's.
    fn default() -> Self {
        OptimiseOptions {
            inexact: true,
            unroll_iterations: 32,
            unroll_cost: 32 * 26,
            forced_unroll_cost: 32_768,
            unroll_eagerly: false,
            unroll_growth: 131_072,
            select_cost: 8,
            register_array_dwords: 16,
            hoisted_values: 4,
        }
    }
}

/// Optimises a valid shader. Afterwards its values are numbered densely in program order, and all
/// its variables are used.
pub fn optimise(shader: &mut Shader, options: &OptimiseOptions) {
    Pipeline { shader, options, after_pass: &mut |_, _| {} }.run();
}

/// How often passes that feed each other are repeated. Stopping early costs quality, not correctness.
const MAX_ROUNDS: usize = 8;

struct Pipeline<'a> {
    shader: &'a mut Shader,
    options: &'a OptimiseOptions,
    after_pass: &'a mut dyn FnMut(&str, &Shader),
}

/// Runs the pass of that name, and gives what it returns.
macro_rules! pass {
    ($pipeline:ident, $pass:ident $(, $argument:expr)*) => {{
        let outcome = $pass::run($pipeline.shader $(, $argument)*);
        ($pipeline.after_pass)(stringify!($pass), $pipeline.shader);
        outcome
    }};
}

impl Pipeline<'_> {
    fn run(&mut self) {
        pass!(self, promote);
        self.settle();
        let mut growth = self.options.unroll_growth;
        for _ in 0..MAX_ROUNDS {
            if !pass!(self, unroll, self.options, &mut growth) {
                break;
            }
            self.settle();
        }
        if pass!(self, select_elements, self.options) {
            self.settle();
        }
        pass!(self, fences);
        pass!(self, merge_accesses);
        pass!(self, fuse, self.options);
        pass!(self, hoist, self.options);
        self.clean();
        pass!(self, trim_samples);
        pass!(self, renumber);
    }

    /// Repeats the passes that make a shader smaller until they have nothing left to do.
    fn settle(&mut self) {
        for _ in 0..MAX_ROUNDS {
            self.clean();
            if !(pass!(self, promote) || pass!(self, control, self.options)) {
                break;
            }
        }
    }

    fn clean(&mut self) {
        pass!(self, simplify, self.options);
        pass!(self, dead_code);
    }
}
