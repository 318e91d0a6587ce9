//! What instructions and edits cost in time. All times are EU cycles.

use serde::{Deserialize, Serialize};

use crate::schedule::Unit;

/// What an instruction or an edit takes, with all the machine instructions behind it, when nothing competes with it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cost {
    /// Where it executes.
    pub unit: Unit,
    /// Until the thread can issue its next instruction.
    pub issue: u32,
    /// Until its unit can take another.
    pub busy: u32,
    /// From its start until its result can be read. For a message, that of a cache hit.
    pub latency: u32,
    /// What serves it, if it is a message.
    pub port: Option<Port>,
    /// For how long it holds that port, if its lanes access neighbouring addresses.
    pub port_cycles: f32,
    /// What it must keep its place among.
    pub effect: Effect,
}

/// A unit that serves the messages of all threads of a subslice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Port {
    /// Buffers, storage images and scratch memory.
    Data,
    /// The memory of a workgroup.
    SharedMemory,
    /// Textures.
    Sampler,
    /// Vertices and render targets.
    Output,
}

/// What limits the moving of an instruction, besides its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Effect {
    /// Nothing.
    #[default]
    None,
    /// It reads memory that the shader writes, and stays between the writes through its port.
    Read,
    /// It stays between the reads and writes through its port.
    Write,
    /// No instruction moves across it, and the thread waits out its latency.
    Barrier,
}

/// The subslice that runs the program, and what edits cost there at this width.
///
/// The default, which a problem from before these figures gets, is a Gen9 at SIMD16 in round numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Machine {
    /// The threads that run at once, by rising number of slots. There are several entries only on a device where
    /// the highest register that a thread uses decides that. The slots then start at 0 and have no gap.
    pub residency: Vec<Residency>,
    /// Its EUs. Each has one unit for extended math, and at most one for integers alone.
    pub eus: u32,
    /// The FPUs of all of them.
    pub fpus: u32,
    /// Whether the units for extended math and for integers stand beside the FPUs. If not, they are among them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub separate_units: bool,
    /// Of [`Edit::Spill`](super::Edit::Spill).
    pub spill: Cost,
    /// Of [`Edit::Fill`](super::Edit::Fill).
    pub fill: Cost,
    /// Of [`Edit::Move`](super::Edit::Move). A swap takes three.
    #[serde(rename = "move")]
    pub copy: Cost,
    /// Of a typical [`Edit::Remat`](super::Edit::Remat). Each has exactly the cost of the value's definition.
    pub remat: Cost,
    /// What a conflict of a [`bank_pair`](super::InstInfo::bank_pair) adds to an instruction.
    pub bank_conflict: u32,
    /// From the start of a message until its operands may be overwritten.
    pub payload_release: u32,
    /// The dwords of a register. The scoreboard tracks nothing smaller.
    pub register_dwords: u32,
    /// The caches that scratch memory goes through, nearest first.
    pub caches: Vec<Cache>,
}

/// How many threads run at once if each uses at most so many slots, from the lowest up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Residency {
    /// The slots of each thread.
    pub slots: u32,
    /// The threads of the subslice, as shared memory and barriers allow too.
    pub threads: u32,
}

/// One level of cache, measured in spill slots.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cache {
    /// The spill slots that it would hold for all threads together, if it held nothing else.
    pub spill_slots: u32,
    /// What a miss adds to the latency of a fill.
    pub miss_latency: u32,
    /// For how long a miss holds the link from the next level.
    pub miss_cycles: f32,
    /// For how long the writing back of a spill holds the link to it.
    pub write_back_cycles: f32,
}

impl Cost {
    /// Of what makes no code.
    pub const FREE: Cost = Cost::new(Unit::Alu, 0, 0, 0);

    /// Of an instruction that uses no port.
    pub const fn new(unit: Unit, issue: u32, busy: u32, latency: u32) -> Self {
        Cost { unit, issue, busy, latency, port: None, port_cycles: 0.0, effect: Effect::None }
    }

    /// The same, for a message that holds a port for so many cycles.
    #[must_use]
    pub const fn through(self, port: Port, port_cycles: f32) -> Self {
        Cost { port: Some(port), port_cycles, ..self }
    }
}

/// Simple arithmetic on the default [`Machine`].
impl Default for Cost {
    fn default() -> Self {
        Cost::new(Unit::Alu, 4, 4, 12)
    }
}

impl Port {
    pub(crate) const COUNT: usize = Port::Output as usize + 1;
}

impl Machine {
    /// The caches that a miss of the program's own loads and stores is taken to miss: all but the last of several.
    pub(crate) fn missed_caches(&self) -> &[Cache] {
        &self.caches[..self.caches.len().saturating_sub(1).max(1).min(self.caches.len())]
    }

    /// The threads that run at once if each uses so many slots.
    pub fn threads(&self, slots: usize) -> u32 {
        let fitting = self.residency.iter().find(|level| slots <= level.slots as usize);
        fitting.or(self.residency.last()).map_or(1, |level| level.threads.max(1))
    }
}

impl Default for Machine {
    fn default() -> Self {
        let message = Cost::new(Unit::Send, 2, 2, 142).through(Port::Data, 1.0);
        Machine {
            residency: vec![Residency::new(64, 56)],
            eus: 8,
            fpus: 16,
            separate_units: false,
            spill: message,
            fill: message,
            copy: Cost::default(),
            remat: Cost::default(),
            bank_conflict: 2,
            payload_release: 12,
            register_dwords: 8,
            caches: vec![Cache::new(2048, 240, 3.0, 3.0)],
        }
    }
}

impl Residency {
    /// So many threads with so many slots each.
    pub fn new(slots: u32, threads: u32) -> Self {
        Residency { slots, threads }
    }
}

impl Cache {
    /// A level with these fields.
    pub fn new(spill_slots: u32, miss_latency: u32, miss_cycles: f32, write_back_cycles: f32) -> Self {
        Cache { spill_slots, miss_latency, miss_cycles, write_back_cycles }
    }
}
