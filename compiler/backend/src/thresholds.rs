//! The constants of the passes that all strategies share, and the parameters that set them.

use genlab_model::strategy::{Parameter, Settings};

use crate::TokenPolicy;

const TOKENS: &str = "tokens";

macro_rules! thresholds {
    ($($(#[$doc:meta])* fn $list:ident {
        $($field:ident: $type:ty = $default:literal, $kind:ident $name:literal $(up to $most:literal)?, $summary:literal;)*
    })*) => {
        /// The constants of the passes that all strategies share. A share is a fraction of the register budget.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct Thresholds {
            $($(#[doc = $summary] pub $field: $type,)*)*
            /// How scoreboard tokens are dealt, on a target that has them.
            pub tokens: TokenPolicy,
        }

        impl Default for Thresholds {
            fn default() -> Self {
                Thresholds { $($($field: $default,)*)* tokens: TokenPolicy::default() }
            }
        }

        impl Thresholds {
            $($(#[$doc])*
            pub fn $list() -> Vec<Parameter> {
                vec![$(Parameter::$kind($name, $summary, $default $(, Default::default()..=$most)?).untuned(),)*]
            })*

            /// With the values that `settings` has for those parameters.
            #[must_use]
            pub fn with(mut self, settings: &Settings) -> Self {
                for (parameter, _) in settings.iter() {
                    match parameter.name {
                        $($($name => self.$field = settings.$kind(parameter.name) as $type,)*)*
                        TOKENS => self.tokens = TokenPolicy::named(settings.text(TOKENS)).unwrap_or_default(),
                        _ => {}
                    }
                }
                self
            }
        }
    };
}

thresholds! {
    /// Those of the passes before scheduling, which every scheduler before allocation takes.
    fn of_schedulers {
        hoist_share: f64 = 0.75, real "hoist-share" up to 1.0, "With motion=hoist or all, the share of the budget that may be in use once a load is hoisted";
        hoist_slice: u32 = 8, integer "hoist-slice" up to 1024, "The most instructions that are hoisted with a load, for its address";
    }

    /// Those of the passes that make room for lane values, which every allocator takes.
    fn of_allocators {
        push_share: f64 = 0.25, real "push-share" up to 1.0, "The share of the budget that pushed data keeps under pressure, within the next two";
        push_share_max: f64 = 0.5, real "push-share-max" up to 1.0, "The most that it takes, if other values leave that much";
        payload_share: f64 = 0.75, real "payload-share" up to 1.0, "The share beyond which the payload takes no pushed data";
        scalar_share: f64 = 0.25, real "scalar-share" up to 1.0, "The share beyond which scalars become lane values";
        thread_share: f64 = 0.75, real "thread-share" up to 1.0, "The share beyond which thread values are made again near their uses";
        thread_dwords: u32 = 32, integer "thread-dwords" up to 4096, "In a full file, they are made again beyond so many dwords, or scalar-share";
        constant_reach: u32 = 16, integer "constant-reach" up to 65536, "The most instructions between uses that one copy of a constant serves";
        load_reach: u32 = 256, integer "load-reach" up to 65536, "Likewise for a block load, which costs far more to repeat";
        reach_per_grf: u32 = 2, integer "reach-per-grf" up to 65536, "The most that either reach is, for each register of the budget";
        gather_saving: f64 = 1.0, real "gather-saving" up to 16.0, "Where sends can gather, the registers of copies that one must save for each move to s0";
        least_step: bool = true, switch "least-step", "Where fewer registers buy threads, keep to the smallest step that needs no spill";
        spill_steps: u32 = 1, integer "spill-steps" up to 16, "How many steps below that `timed` and `ilp` try, where the highest register counts";
    }
}

impl Thresholds {
    /// Those of the passes after the last scheduling, which every scheduler after allocation takes.
    pub fn of_post_schedulers() -> Vec<Parameter> {
        let summary = "How scoreboard tokens are dealt, from Xe-LP on; rotation is Mesa's way";
        vec![Parameter::choice(TOKENS, summary, TokenPolicy::NAMES[0], TokenPolicy::NAMES).untuned()]
    }
}

/// A share of an amount, rounded down.
pub(crate) fn share_of(amount: u32, share: f64) -> u32 {
    (f64::from(amount) * share) as u32
}
