//! The constants of the passes that all strategies share.

macro_rules! thresholds {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $default:literal,)*) => {
        /// The constants of the passes that all strategies share. A share is a fraction of the register budget.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct Thresholds { $($(#[$doc])* pub $field: $type,)* }

        impl Default for Thresholds {
            fn default() -> Self {
                Thresholds { $($field: $default,)* }
            }
        }
    };
}

thresholds! {
    /// The share that may be in use once a load is hoisted.
    hoist_share: f64 = 0.75,
    /// The most instructions that are hoisted with a load, to make its address.
    hoist_slice: u32 = 8,
    /// The share that pushed data may take whatever the pressure.
    push_share: f64 = 0.25,
    /// The share that pushed data may take if lane values leave that much.
    push_share_max: f64 = 0.5,
    /// The share beyond which the whole payload takes no pushed data.
    payload_share: f64 = 0.75,
    /// The share beyond which scalars become lane values.
    scalar_share: f64 = 0.25,
    /// The share beyond which thread values are rematerialised, even if the file is not full.
    thread_share: f64 = 0.75,
    /// The dwords of thread values that are left alone in a full file.
    thread_dwords: u32 = 32,
    /// The most instructions between uses that one copy of a constant serves.
    constant_reach: u32 = 16,
    /// Likewise for a block load, which costs far more to repeat.
    load_reach: u32 = 256,
    /// The most that either reach is, for each register of the budget.
    reach_per_grf: u32 = 2,
}

/// A share of an amount, rounded down.
pub(crate) fn share_of(amount: u32, share: f64) -> u32 {
    (f64::from(amount) * share) as u32
}
