//! The timing sections of a device file, in EU cycles.

use serde::{Deserialize, Serialize};

/// The cost of one class of arithmetic, for operands of n GRFs: `issue + n * issue_per_grf`, and `busy` likewise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pipe {
    pub issue: i32,
    pub issue_per_grf: u32,
    pub busy: u32,
    pub busy_per_grf: u32,
    pub latency: u32,
}

/// The arithmetic units of an EU. Threads issue to different units at the same time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Alus {
    /// Two FPUs, of which one also does extended math and 64-bit types.
    #[default]
    TwoFpus,
    /// Likewise, and only the other does integers.
    OneIntegerFpu,
    /// One for floats and integers, and one for extended math.
    Single,
    /// One each for floats, integers, doubles and extended math.
    ByType,
}

impl Alus {
    /// How many of them take floats.
    pub fn fpus(self) -> u32 {
        if matches!(self, Alus::TwoFpus | Alus::OneIntegerFpu) { 2 } else { 1 }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Costs inside an EU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Execution {
    pub alu: Pipe,
    /// 32 x 32-bit multiplies.
    pub integer_multiply: Pipe,
    /// 64-bit types.
    pub double: Pipe,
    pub plane: Pipe,
    pub math: Pipe,
    pub pow: Pipe,
    pub integer_divide: Pipe,
    pub flag_extra_latency: u32,
    pub bank_conflict_per_grf: u32,
    pub branch: u32,
    pub send_issue: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub alus: Alus,
    /// Whether EUs are timed in pairs, on which two threads follow one instruction stream.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fused: bool,
}

/// Message latencies with nothing else in flight. Each is a total, not an increment over a nearer cache.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Latencies {
    pub l3: u32,
    pub shared: u32,
    pub llc: u32,
    pub dram: u32,
    pub sampler: u32,
    pub sampler_miss: u32,
    pub atomic: u32,
    pub urb: u32,
    pub render_target: u32,
    pub fence: u32,
    pub barrier: u32,
    pub payload_release: u32,
    pub message_queue: u32,
    pub instruction_miss: u32,
    /// Counts only with [`Caches::l1_bytes`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub l1: Option<u32>,
}

/// Peak rates of one subslice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Rates {
    pub data_port_bytes_per_cycle: u32,
    pub shared_bytes_per_cycle: u32,
    pub samples_per_cycle: u32,
    pub atomics_per_cycle: u32,
    pub urb_bytes_per_cycle: u32,
    pub pixels_per_cycle: u32,
    pub llc_bytes_per_cycle: u32,
    pub dram_bytes_per_cycle: u32,
    /// Without it, the lanes of a whole message share cache lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data_port_pass_dwords: Option<u32>,
    /// Without it, the sampler has no quads and no banks, and every format costs the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub texel_bank_row_bytes: Option<u32>,
    /// Without it, a texel buffer costs what an image does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples_per_buffer_texel: Option<f64>,
    /// Without it, each lane of an atomic takes a step, whatever its address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub atomic_dwords_per_step: Option<u32>,
    /// Without it, a barrier takes the same time for any number of threads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gateway_messages_per_cycle: Option<f64>,
    /// Without it, write-backs share `llc_bytes_per_cycle` with reads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub llc_write_bytes_per_cycle: Option<u32>,
    /// Without it, L3 is as fast as the data port and the sampler.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub l3_bytes_per_cycle: Option<u32>,
}

/// Cache sizes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Caches {
    pub line_bytes: u32,
    pub l3_bytes: u32,
    pub llc_bytes: u32,
    pub sampler_bytes: u32,
    pub instruction_bytes: u32,
    pub instruction_block_bytes: u32,
    pub ways: u32,
    pub subslices: u32,
    /// The subslice's own cache of buffers, storage images and scratch. 0 if it has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub l1_bytes: u32,
    /// Whether the shared memory of resident workgroups is taken out of those bytes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub l1_holds_shared: bool,
    /// Whether each write goes on to L3 at once.
    #[serde(default, skip_serializing_if = "is_default")]
    pub l1_writes_through: bool,
}
