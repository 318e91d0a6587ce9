//! The backend from IR to simulated machine code, against the reference interpreter.

mod attempts;
mod blame;
mod corruption;
mod endless;
mod files;
mod fusion;
mod generated;
mod hardware_rules;
mod harness;
mod lowering;
mod lsc;
mod machine_code;
mod metrics;
mod motion;
mod multisampling;
mod operations;
mod parameters;
mod scoreboard;
mod stages;
mod time;
mod trace;
mod unmasked_fills;
#[cfg(feature = "glsl")]
mod wide;
