//! The published figures, each turned into cycles of one subslice and paired with the benchmark that rebuilds it.
//!
//! `silicon/README.md` describes the tests and the files, which are built in.

use genlab_isa::Simd;
use genlab_semantics::{Dimension, Filter, Format, ImageShape};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::benchmark::{self, Benchmark, Input, Trips};

/// What a figure can say about a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Basis {
    /// On its own generation. Only these make up the error.
    Measured,
    /// On another generation, for a test that nobody ran on its own.
    Neighbour,
    /// By the manual.
    Specified,
}

/// The columns that every file has.
#[derive(Clone, Deserialize)]
pub(super) struct Origin {
    pub device: String,
    generation: u32,
    eus: f64,
    subslices: f64,
    clock_mhz: Option<f64>,
    pub repository: String,
    pub measured_by: String,
}

impl Origin {
    fn clock_mhz(&self) -> f64 {
        self.clock_mhz.expect("a measurement has a clock")
    }
}

pub(super) struct Point {
    pub family: &'static str,
    pub test: String,
    pub basis: Basis,
    /// Whether it was held out when the constants of its generation's device were fitted.
    pub held: bool,
    /// The work that the cycles are for.
    pub unit: &'static str,
    pub cycles: f64,
    pub origin: Origin,
    pub benchmark: Benchmark,
    /// How many such units one trip of the benchmark does.
    pub units: f64,
}

fn rows<T: DeserializeOwned>(text: &str) -> Vec<(T, Origin)> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().cloned();
    let row = |record: csv::Result<csv::StringRecord>| -> csv::Result<_> {
        let (record, header) = (record?, header.as_ref().ok());
        Ok((record.deserialize(header)?, record.deserialize(header)?))
    };
    reader.records().map(row).collect::<Result<_, _>>().expect("the built-in files are valid")
}

/// All that bear on a device of this generation, whose subslice has so many EUs.
pub(super) fn points(generation: u32, eus: u32) -> Vec<Point> {
    let eus = f64::from(eus);
    let loads = rows(include_str!("../../silicon/perftest.csv")).into_iter().filter_map(load);
    let rounds = rows(include_str!("../../silicon/transpose.csv")).into_iter().map(round);
    let peaks = rows(include_str!("../../silicon/peaks.csv")).into_iter().filter_map(|row| peak(row, eus));
    let rates = rows(include_str!("../../silicon/manual.csv")).into_iter().flat_map(specified);
    let (own, others): (Vec<_>, Vec<_>) =
        loads.chain(rounds).chain(peaks).chain(rates).partition(|point| point.origin.generation == generation);
    // Of the successor, only the sampler's filter is taken: its fetches cost the same as this generation's.
    let lacks_filters = !own.is_empty() && own.iter().all(|point| point.family != FILTER);
    let borrowed = others
        .into_iter()
        .filter(|point| lacks_filters && point.family == FILTER && point.origin.generation == successor(generation));
    own.into_iter().chain(borrowed.map(|point| Point { basis: Basis::Neighbour, ..point })).collect()
}

/// There was no Gen10.
fn successor(generation: u32) -> u32 {
    if generation == 9 { 11 } else { generation.saturating_add(1) }
}

const FILTER: &str = "filter";

#[derive(Deserialize)]
struct Load {
    test: String,
    kind: String,
    format: String,
    width: u32,
    pattern: String,
    unaligned: u32,
    ms: f64,
    dispatches: f64,
}

/// A row of perftest: each of 2^20 invocations makes 256 loads.
fn load((row, origin): (Load, Origin)) -> Option<Point> {
    let Load { width, unaligned, .. } = row;
    let pattern = ["uniform", "linear", "random"].iter().position(|name| *name == row.pattern)?;
    let (kind, format) = (row.kind.as_str(), row.format.parse::<Format>().ok());
    let is_sampled = matches!(kind, "nearest" | "bilinear");
    // Intel's compiler rewrites loops of uniform loads, so those say nothing of the hardware.
    if pattern == 0 && !is_sampled {
        return None;
    }
    let buffer = |source: u32, input| {
        let defines = format!("WIDTH={width} PATTERN={pattern} SKEW={unaligned} SOURCE={source}");
        (Benchmark::new(benchmark::BUFFER_LOAD, defines, 2, input, Trips::Steady(32)), 8)
    };
    let texture = |format, filter| {
        let defines = format!("CHANNELS={width} PATTERN={pattern} SAMPLE={}", u32::from(is_sampled));
        let input = Input::Image(ImageShape::plain(32, 32, format), filter);
        (Benchmark::new(benchmark::TEXTURE_LOAD, defines, 2, input, Trips::Steady(64)), 4)
    };
    let texels = |format| ImageShape { dimension: Dimension::Buffer, ..ImageShape::plain(1024, 1, format) };
    let (family, (benchmark, loads_per_trip)) = match kind {
        "raw" | "structured" => ("buffer", buffer(0, Input::Buffer(16384))),
        "constant" => ("typed", buffer(1, Input::Buffer(16384))),
        "typed" => ("typed", buffer(2, Input::Image(texels(format?), Filter::Nearest))),
        "fetch" => ("texture", texture(format?, Filter::Nearest)),
        "nearest" => (FILTER, texture(format?, Filter::Nearest)),
        _ => (FILTER, texture(format?, Filter::Linear)),
    };
    Some(Point {
        family,
        // The source labels one row wrongly.
        test: if kind == "nearest" { row.test.replace("bilinear", "nearest") } else { row.test.clone() },
        basis: Basis::Measured,
        held: matches!(width, 2 | 3) || unaligned == 1 || kind == "structured",
        unit: "load of 16 lanes",
        cycles: row.ms * 1e3 * origin.clock_mhz() * origin.subslices / row.dispatches / f64::from(1 << 24),
        origin,
        units: f64::from(benchmark.groups * 16 * loads_per_trip),
        benchmark,
    })
}

#[derive(Deserialize)]
struct Transposition {
    rounds: u32,
    group: u32,
    matrices: u32,
    million_per_s: f64,
    simd_inferred: u32,
}

/// A row of the transposition: the time of one round, for a small dispatch as a whole and for each workgroup of a large.
fn round((row, origin): (Transposition, Origin)) -> Point {
    let Transposition { rounds, group, matrices, simd_inferred: lanes, .. } = row;
    let (groups, threads) = (matrices * 32 / group, group / lanes);
    let whole = origin.clock_mhz() / row.million_per_s * f64::from(matrices) / f64::from(rounds);
    let (is_large, busiest) = (matrices > 128, groups.div_ceil(origin.subslices as u32));
    let (unit, cycles, simulated, units) = if is_large {
        // Whole waves of Gen9's 56 threads and 32 barriers.
        let wave = (56 / threads).min(32);
        ("round of a workgroup", whole * origin.subslices / f64::from(groups), wave, wave * rounds)
    } else {
        ("round of the dispatch", whole, busiest, rounds)
    };
    let defines = format!("GROUP={group} ROUNDS={rounds}");
    let benchmark = Benchmark::new(benchmark::EXCHANGE, defines, simulated, Input::None, Trips::Between(3, 9));
    Point {
        family: "barrier",
        test: format!("{rounds} rounds, groups of {group}, {matrices} matrices"),
        basis: Basis::Measured,
        held: origin.device != "HD 520" || rounds != 5 || !(is_large || groups == 1),
        unit,
        cycles,
        origin,
        benchmark: Benchmark { simd: if lanes == 32 { Simd::X32 } else { Simd::X16 }, ..benchmark },
        units: units.into(),
    }
}

#[derive(Deserialize)]
struct Rate {
    test: String,
    value: f64,
}

/// With the operations on 16 lanes that one trip does.
fn arithmetic(operation: u32) -> (Benchmark, f64) {
    (Benchmark::new(benchmark::ARITHMETIC, format!("OP={operation}"), 7, Input::None, Trips::Between(4, 12)), 56. * 32.)
}

/// A row of clpeak or of OpenCL-Benchmark. genlab has no arithmetic on halves or doubles.
fn peak((Rate { test, value }, origin): (Rate, Origin), eus: f64) -> Option<Point> {
    let per_cycle = value * 1e3 / origin.clock_mhz();
    let multiply_add = |operation| {
        let (benchmark, operations) = arithmetic(operation);
        ("arithmetic", "multiply-add of 16 lanes on one EU", 32.0 * origin.eus / per_cycle, benchmark, operations / eus)
    };
    // Each of two workgroups has 4,096 items to itself, and so has each of their repeats.
    let stream = |item_bytes: usize, defines: &str| {
        let bytes = 2 * 4096 * item_bytes;
        let benchmark = Benchmark::new(benchmark::STREAM, defines.into(), 2, Input::Buffer(bytes), Trips::Steady(1));
        ("dram", "64 bytes", 64.0 * origin.subslices / per_cycle, benchmark, bytes as f64 / 64.0)
    };
    let (family, unit, cycles, benchmark, units) = match test.as_str() {
        "float_mad" => multiply_add(0),
        "int_mad" => multiply_add(1),
        "read_float" => stream(4, "T=float WRITE=0 LAYOUT=0 SUMS=1"),
        "read_vec4" => stream(16, "T=vec4 WRITE=0 LAYOUT=0 SUMS=1"),
        "coalesced_read" => stream(4, "T=float WRITE=0 LAYOUT=1 SUMS=0"),
        "coalesced_write" => stream(4, "T=float WRITE=1 LAYOUT=1 SUMS=0"),
        "misaligned_read" => stream(4, "T=float WRITE=0 LAYOUT=2 SUMS=0"),
        "misaligned_write" => stream(4, "T=float WRITE=1 LAYOUT=2 SUMS=0"),
        _ => return None,
    };
    let held = !origin.repository.ends_with("clpeak");
    Some(Point { family, test, basis: Basis::Measured, held, unit, cycles, origin, benchmark, units })
}

/// A rate in the manual. Its sizes have no benchmark.
fn specified((Rate { test, value }, origin): (Rate, Origin)) -> Vec<Point> {
    let lanes = |(benchmark, units)| ("16 lanes", 16.0 / value, benchmark, units);
    let atomic = |defines: &str| {
        lanes((Benchmark::new(benchmark::ATOMIC, defines.into(), 7, Input::None, Trips::Between(4, 12)), 56. * 8.))
    };
    let filter = |format, lod: f32| {
        let input = Input::Image(ImageShape { levels: 2, ..ImageShape::plain(32, 32, format) }, Filter::Linear);
        lanes((Benchmark::new(benchmark::FILTER, format!("LOD={lod:?}"), 3, input, Trips::Between(8, 16)), 48. * 4.))
    };
    // The first run goes round more than once, which fills the caches.
    let sweep = |bytes: usize, defines: &str, sharers: f64| {
        let (defines, input) = (format!("BYTES={bytes} {defines}"), Input::Buffer(bytes));
        let benchmark = Benchmark::new(benchmark::SWEEP, defines, 3, input, Trips::Between(16, 32));
        ("64 bytes", 64.0 * sharers / value, benchmark, 48. * 4. * 4.)
    };
    let rebuilt = match test.as_str() {
        "atomic_distinct" => vec![atomic("SAME=0 EXCHANGE=0")],
        "atomic_same" => vec![atomic("SAME=1 EXCHANGE=0")],
        "compare_exchange_distinct" => vec![atomic("SAME=0 EXCHANGE=1")],
        "rsqrt" => vec![lanes(arithmetic(2))],
        "pow" => vec![lanes(arithmetic(3))],
        "bilinear_32_or_64_bit" => vec![filter(Format::Rgba8, 0.0), filter(Format::Rgba16F, 0.0)],
        "bilinear_128_bit" => vec![filter(Format::Rgba32F, 0.0)],
        "trilinear_32_bit" => vec![filter(Format::Rgba8, 0.5)],
        "trilinear_64_bit" => vec![filter(Format::Rgba16F, 0.5)],
        "l3_port" => vec![sweep(16 << 10, "SHARED=0 WRITE=0", 1.0)],
        "shared_port" => vec![sweep(16 << 10, "SHARED=1 WRITE=0", 1.0)],
        "llc_read" => vec![sweep(512 << 10, "SHARED=0 WRITE=0", origin.subslices)],
        "llc_write" => vec![sweep(512 << 10, "SHARED=0 WRITE=1", origin.subslices)],
        _ => vec![],
    };
    let point = |(unit, cycles, benchmark, units): (_, _, Benchmark, _)| {
        let test = match benchmark.input {
            Input::Image(shape, _) => format!("{test} {}", shape.format.name()),
            _ => test.clone(),
        };
        let (family, basis, origin) = ("manual", Basis::Specified, origin.clone());
        Point { family, test, basis, held: false, unit, cycles, origin, benchmark, units }
    };
    rebuilt.into_iter().map(point).collect()
}
