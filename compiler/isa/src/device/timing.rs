//! The timing sections of a device file, in EU cycles, and their ranges.

use serde::{Deserialize, Serialize};

use super::{Device, DeviceError, in_range};

/// The cost of one class of arithmetic, for operands of n GRFs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pipe {
    pub issue: i32,
    pub issue_per_grf: u32,
    pub busy: u32,
    pub busy_per_grf: u32,
    pub latency: u32,
}

/// Costs inside an EU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Execution {
    pub alu: Pipe,
    pub wide: Pipe,
    pub double: Pipe,
    pub plane: Pipe,
    pub math: Pipe,
    pub pow: Pipe,
    pub integer_divide: Pipe,
    pub flag_extra_latency: u32,
    pub bank_conflict_per_grf: u32,
    pub branch: u32,
    pub send_issue: u32,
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
    pub interpolator: u32,
    pub fence: u32,
    pub barrier: u32,
    pub payload_release: u32,
    pub message_queue: u32,
    pub instruction_miss: u32,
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
}

/// Checks that the named fields of one section are within the same bounds.
macro_rules! check {
    ($device:ident . $section:ident: $($field:ident)+, $least:expr, $most:expr) => {
        $(in_range(concat!(stringify!($section), ".", stringify!($field)), $device.$section.$field, $least, $most)?;)+
    };
}

impl Pipe {
    fn validate(&self, name: &str) -> Result<(), DeviceError> {
        let key = |field| format!("execution.{name}.{field}");
        in_range(&key("issue_per_grf"), self.issue_per_grf, 0, 1000)?;
        in_range(&key("issue"), self.issue, 1 - i64::from(self.issue_per_grf), 1000)?;
        in_range(&key("busy_per_grf"), self.busy_per_grf, 0, 1000)?;
        in_range(&key("busy"), self.busy, 0, 1000)?;
        in_range(&key("latency"), self.latency, 0, 1000)
    }
}

impl Device {
    pub(super) fn validate_timing(&self) -> Result<(), DeviceError> {
        let execution = &self.execution;
        execution.alu.validate("alu")?;
        execution.wide.validate("wide")?;
        execution.double.validate("double")?;
        execution.plane.validate("plane")?;
        execution.math.validate("math")?;
        execution.pow.validate("pow")?;
        execution.integer_divide.validate("integer_divide")?;
        check!(self.execution: flag_extra_latency bank_conflict_per_grf, 0, 1000);
        check!(self.execution: branch send_issue, 1, 1000);
        check!(self.latency: l3 shared llc dram sampler sampler_miss atomic urb render_target, 1, 100_000);
        check!(self.latency: interpolator fence barrier payload_release message_queue instruction_miss, 0, 100_000);
        check!(self.rate: data_port_bytes_per_cycle shared_bytes_per_cycle samples_per_cycle, 1, 4096);
        check!(self.rate: atomics_per_cycle llc_bytes_per_cycle dram_bytes_per_cycle, 1, 4096);
        check!(self.rate: urb_bytes_per_cycle pixels_per_cycle, 1, 4096);
        check!(self.cache: ways subslices, 1, 64);
        check!(self.cache: line_bytes, 16, 4096);
        if !self.cache.line_bytes.is_power_of_two() {
            return Err(DeviceError::Value { key: "cache.line_bytes", expected: "a power of two" });
        }
        check!(self.cache: l3_bytes llc_bytes sampler_bytes, self.cache.line_bytes.into(), 1 << 30);
        check!(self.cache: instruction_block_bytes, 16, 4096);
        check!(self.cache: instruction_bytes, (2 * self.cache.instruction_block_bytes).into(), 1 << 30);
        Ok(())
    }
}
