//! The values that each key may have. Within them, neither the compiler nor the simulator overflows or runs out of memory.

use super::error::DeviceError;
use super::timing::{Pipe, Rates};
use super::{Device, FORMAT_VERSION};

const MAX_EXECUTION_CYCLES: i64 = 1000;
const MAX_LATENCY: i64 = 100_000;
const MAX_RATE: i64 = 4096;
const MAX_CACHE_BYTES: i64 = 1 << 30;
/// The simulator keeps a record for each line of a cache.
const MAX_CACHE_LINES: i64 = 1 << 22;

type Checked = Result<(), DeviceError>;

fn in_range(key: &str, value: impl Into<i64>, least: i64, most: i64) -> Checked {
    let value = value.into();
    if (least..=most).contains(&value) {
        Ok(())
    } else {
        Err(DeviceError::Range { key: key.into(), value, least, most })
    }
}

fn require(holds: bool, key: &'static str, expected: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(DeviceError::Value { key, expected }) }
}

/// For a key that may be left out.
fn power_of_two_in_range(key: &'static str, value: Option<u32>, least: i64, most: i64) -> Checked {
    value.map_or(Ok(()), |value| {
        in_range(key, value, least, most)?;
        require(value.is_power_of_two(), key, "a power of two")
    })
}

/// Likewise.
fn real_in_range(key: &'static str, value: Option<f64>) -> Checked {
    require(value.is_none_or(|value| (0.02..=64.0).contains(&value)), key, "from 0.02 to 64")
}

/// Checks that the named keys of one section are within the same bounds.
macro_rules! all_in_range {
    ($device:ident . $section:ident: $($field:ident)+, $least:expr, $most:expr) => {
        $(in_range(concat!(stringify!($section), ".", stringify!($field)), $device.$section.$field, $least, $most)?;)+
    };
}

pub(super) fn check(device: &Device) -> Checked {
    in_range("format_version", device.format_version, 1, FORMAT_VERSION.into())?;
    require(!device.name.trim().is_empty(), "name", "some text, since it labels results")?;
    check_limits(device)?;
    check_execution(device)?;
    check_memory(device)?;
    check_l1(device)?;
    check_mechanisms(&device.rate)
}

fn check_limits(device: &Device) -> Checked {
    in_range("grf_count", device.grf_count, 16, device.target.grf_count().into())?;
    require(!device.split_sends || device.target.features.split_sends, "split_sends", "false, as the target has none")?;
    require(
        device.split_sends || !device.target.features.lsc,
        "split_sends",
        "true, as the target's messages need them",
    )?;
    require(device.grf_count.is_multiple_of(2), "grf_count", "even, since SIMD16 uses registers in pairs")?;
    in_range("eus_per_subslice", device.eus_per_subslice, 1, 64)?;
    in_range("threads_per_eu", device.threads_per_eu, 1, 16)?;
    check_steps(device)?;
    let threads = device.eus_per_subslice * device.threads_per_eu;
    in_range("max_threads_per_workgroup", device.max_threads_per_workgroup, 1, threads.into())?;
    in_range("shared_memory_bytes", device.shared_memory_bytes, 0, 1 << 20)?;
    power_of_two_in_range("least_shared_bytes", device.least_shared_bytes, 1, 1 << 20)?;
    in_range("barriers", device.barriers, 1, 1024)?;
    in_range("first_eot_grf", device.first_eot_grf, 0, i64::from(device.grf_count) - 1)
}

fn check_steps(device: &Device) -> Checked {
    const KEY: &str = "register_steps";
    let steps = &device.register_steps;
    let (Some(first), Some(last)) = (steps.first(), steps.last()) else { return Ok(()) };
    let trades = steps.is_sorted_by(|fewer, more| fewer.grfs < more.grfs && fewer.threads > more.threads);
    require(trades, KEY, "a list in which `grfs` rises and `threads` falls")?;
    require(first.threads == device.threads_per_eu, KEY, "a list that starts with `threads_per_eu` threads")?;
    require(last.grfs == device.grf_count, KEY, "a list that ends with `grf_count` registers")?;
    let usable = first.grfs >= 16 && last.threads >= 1 && steps.iter().all(|step| step.grfs.is_multiple_of(2));
    require(usable, KEY, "a list of even numbers of registers from 16 on, each with a thread at least")
}

fn check_execution(device: &Device) -> Checked {
    let execution = &device.execution;
    check_pipe("alu", execution.alu)?;
    check_pipe("integer_multiply", execution.integer_multiply)?;
    check_pipe("double", execution.double)?;
    check_pipe("plane", execution.plane)?;
    check_pipe("math", execution.math)?;
    check_pipe("pow", execution.pow)?;
    check_pipe("integer_divide", execution.integer_divide)?;
    all_in_range!(device.execution: flag_extra_latency bank_conflict_per_grf, 0, MAX_EXECUTION_CYCLES);
    all_in_range!(device.execution: branch send_issue, 1, MAX_EXECUTION_CYCLES);
    let pairs_up = !execution.fused || device.eus_per_subslice.is_multiple_of(2);
    require(pairs_up, "eus_per_subslice", "even, since `execution.fused` pairs them")
}

fn check_pipe(name: &str, pipe: Pipe) -> Checked {
    let at_least =
        |field, value: i64, least| in_range(&format!("execution.{name}.{field}"), value, least, MAX_EXECUTION_CYCLES);
    at_least("issue_per_grf", pipe.issue_per_grf.into(), 0)?;
    // Even the smallest instruction takes a cycle to issue.
    at_least("issue", pipe.issue.into(), 1 - i64::from(pipe.issue_per_grf))?;
    at_least("busy_per_grf", pipe.busy_per_grf.into(), 0)?;
    at_least("busy", pipe.busy.into(), 0)?;
    at_least("latency", pipe.latency.into(), 0)
}

fn check_mechanisms(rate: &Rates) -> Checked {
    power_of_two_in_range("rate.data_port_pass_dwords", rate.data_port_pass_dwords, 1, 256)?;
    power_of_two_in_range("rate.texel_bank_row_bytes", rate.texel_bank_row_bytes, 16, 64)?;
    power_of_two_in_range("rate.atomic_dwords_per_step", rate.atomic_dwords_per_step, 1, 256)?;
    real_in_range("rate.samples_per_buffer_texel", rate.samples_per_buffer_texel)?;
    real_in_range("rate.gateway_messages_per_cycle", rate.gateway_messages_per_cycle)?;
    in_range("rate.l3_bytes_per_cycle", rate.l3_bytes_per_cycle.unwrap_or(1), 1, MAX_RATE)?;
    in_range("rate.llc_write_bytes_per_cycle", rate.llc_write_bytes_per_cycle.unwrap_or(1), 1, MAX_RATE)
}

fn check_memory(device: &Device) -> Checked {
    all_in_range!(device.latency: l3 shared llc dram sampler sampler_miss atomic urb render_target, 1, MAX_LATENCY);
    all_in_range!(device.latency: fence barrier payload_release, 0, MAX_LATENCY);
    all_in_range!(device.latency: message_queue instruction_miss, 0, MAX_LATENCY);
    all_in_range!(device.rate: data_port_bytes_per_cycle shared_bytes_per_cycle samples_per_cycle, 1, MAX_RATE);
    all_in_range!(device.rate: atomics_per_cycle llc_bytes_per_cycle dram_bytes_per_cycle, 1, MAX_RATE);
    all_in_range!(device.rate: urb_bytes_per_cycle pixels_per_cycle, 1, MAX_RATE);
    all_in_range!(device.cache: ways subslices, 1, 64);
    all_in_range!(device.cache: line_bytes instruction_block_bytes, 16, 4096);
    require(device.cache.line_bytes.is_power_of_two(), "cache.line_bytes", "a power of two")?;
    let (line, block) = (i64::from(device.cache.line_bytes), i64::from(device.cache.instruction_block_bytes));
    all_in_range!(device.cache: l3_bytes llc_bytes sampler_bytes, line, MAX_CACHE_BYTES.min(MAX_CACHE_LINES * line));
    // It holds the block that runs, and the one that is fetched ahead.
    all_in_range!(device.cache: instruction_bytes, 2 * block, MAX_CACHE_BYTES);
    Ok(())
}

fn check_l1(device: &Device) -> Checked {
    let (cache, line) = (&device.cache, i64::from(device.cache.line_bytes));
    if cache.l1_bytes == 0 {
        return Ok(());
    }
    require(device.latency.l1.is_some(), "latency.l1", "given, since `cache.l1_bytes` is")?;
    in_range("latency.l1", device.latency.l1.unwrap_or(1), 1, device.latency.l3.into())?;
    let shared = if cache.l1_holds_shared { device.shared_memory_bytes.into() } else { 0 };
    in_range("cache.l1_bytes", cache.l1_bytes, shared + line, MAX_CACHE_BYTES.min(MAX_CACHE_LINES * line))
}
