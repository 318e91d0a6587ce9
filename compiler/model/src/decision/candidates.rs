//! What a hook is told of each candidate.

use super::{Feature, Features};

macro_rules! number {
    (bool, $value:expr) => {
        f64::from($value)
    };
    (i64, $value:expr) => {
        $value as f64
    };
    (f64, $value:expr) => {
        $value
    };
}

macro_rules! candidates {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $kind:ident $meaning:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub struct $name {$(
            #[doc = $meaning]
            pub $field: $kind,
        )*}

        impl Features for $name {
            const FEATURES: &'static [Feature] =
                &[$(Feature { name: stringify!($field), kind: stringify!($kind), meaning: $meaning },)*];

            fn values(&self) -> impl Iterator<Item = f64> {
                [$(number!($kind, self.$field),)*].into_iter()
            }
        }
    )*};
}

candidates! {
    /// A value that could leave its register.
    Victim {
        value: i64 "Its number in the problem",
        score: f64 "The built-in rank: `next_use`, times any `stored-bias` or `remat-bias`, and at least the next candidate's",
        next_use: i64 "Instructions until it is read, on the shortest path. Leaving a loop counts as `loop-exit`",
        idle: i64 "Instructions since it was read or written, or since the block began",
        uses_left: i64 "The instructions further down that read it",
        frequency: f64 "How often the block of its next use runs",
        loop_depth: i64 "The loops around its next use",
        use_frequency: f64 "How often it is read in all",
        def_frequency: f64 "How often it is defined",
        latency: i64 "The cycles that the instruction which defines it takes",
        stored: bool "It has been evicted before, so it probably needs no further store",
        remat: bool "It can be computed again, with no store and no fill",
        in_tuple: bool "It is part of a message's payload or response",
        used_in_block: bool "This block reads it again",
        instruction: i64 "The instruction that needs the room. This and the rest are the same for all candidates",
        at_entry: bool "The choice is which values enter a block without a register",
        block_frequency: f64 "How often this block runs",
        excess: i64 "By how many slots the pressure here exceeds the room, before any spilling",
    }

    /// A slot that a value, or the first part of a tuple, could take.
    FreeSlot {
        slot: i64 "Its number",
        bank: i64 "Its register bank",
        saves_move: bool "The value's copies, block parameters or tuple want it here",
        free_for: i64 "Instructions until it is reserved or wanted by another value, or else until the end",
        conflicts: f64 "The bank conflicts to expect here, weighted by frequency",
        recent: bool "It was given out lately, so reusing it may tie the hands of the post-scheduler",
        value: i64 "The value's number in the problem. This and the rest are the same for all candidates",
        parts: i64 "The slots that are needed in a row",
        lifetime: i64 "Instructions for which the value will keep the slot",
        instruction: i64 "The instruction that needs it",
    }

    /// An instruction that could come next in its block.
    ReadyInstruction {
        node: i64 "Its position in the block before scheduling",
        delay: i64 "How many places after the first candidate the built-in scheduler has it",
        height: i64 "The cycles on the longest path from its start to the end of the block",
        stall: i64 "The cycles that the thread would wait before it could start",
        latency: i64 "The cycles until its result can be read",
        growth: i64 "The bytes that it makes live, less those that it frees. After allocation it is 0",
        successors: i64 "The instructions that wait for it",
        waited: i64 "The instructions that were placed since it became ready",
        is_send: bool "It is a message",
        is_math: bool "It is extended math",
        live: i64 "The bytes that are live now. This and the rest are the same for all candidates",
        budget: i64 "The bytes that may be live without spilling",
        remaining: i64 "The instructions of the block that are still to be placed",
        attempt: i64 "Which of the built-in scheduler's orders this is, from 0",
    }

    /// The code for one SIMD width and one register count.
    CompiledWidth {
        simd: i64 "Its width",
        grf: i64 "Its register budget",
        threads: i64 "The threads that an EU holds with so many registers",
        score: f64 "The built-in cost: `estimated_cycles`, weighted by threads, spilled bytes and empty lanes",
        estimated_cycles: f64 "As in the results, like the next five",
        instructions: i64 "Its instructions",
        sends: i64 "Its messages, without spills and fills",
        spills: i64 "Its spills",
        fills: i64 "Its fills",
        max_pressure: i64 "The most registers that are live at once",
        workgroup_size: i64 "The invocations of a workgroup, or 0 outside compute shaders",
    }
}
