//! The kernels of `kernels.cl`, compiled by Intel's IGC, against the same computations on the host.

use genlab_isa::legality::{self, Rule};
use genlab_isa::scoreboard::{self, Rules};
use genlab_isa::{Device, Opcode, Workgroup, decode};
use genlab_semantics::{Binding, Buffer, Resources, Workload};
use genlab_simulator::{Engine, Options, simulate};
use genlab_test_support::tool_available;
use rand::Rng;

use crate::igc_binary::{PRIVATE, kernels};
use crate::tools::{Folder, bytes, random, words};

const WORDS: usize = 4096;
const GROUP: usize = 64;
const ITEMS: usize = 2 * GROUP;
/// The simulator's threads all have the hardware ID 0. They share this, but run one after another.
const PRIVATE_BYTES: usize = 32 * 1024;

/// What one work-item does to the output, given its ID and the input.
type Host = fn(usize, &[u32], &mut [u32]);

const KERNELS: [(&str, Host); 12] = [
    ("collatz", collatz),
    ("nested_exits", nested_exits),
    ("scan", scan),
    ("atomics", atomics),
    ("spilling", spilling),
    ("array_in_registers", private_array::<8>),
    ("array_in_memory", private_array::<200>),
    ("longs", longs),
    ("integers", integers),
    ("narrow", narrow),
    ("floats", floats),
    ("doubles", doubles),
];

fn collatz(id: usize, input: &[u32], out: &mut [u32]) {
    let next = |&n: &u32| (n != 1).then(|| if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
    out[id] = std::iter::successors(Some(input[id] % 1000 + 1), next).count() as u32 - 1;
}

fn nested_exits(id: usize, input: &[u32], out: &mut [u32]) {
    let mut sum = 0_u32;
    for &x in input[128 + id..].iter().take(input[id] as usize % 13).filter(|&x| x % 4 != 0) {
        for &y in input[(x as usize >> 8) % 4000..].iter().take(x as usize % 7).take_while(|&y| y % 4 != 1) {
            if y % 32 == 0 {
                out[128 + id] = sum;
                return;
            }
            sum = sum.wrapping_mul(3).wrapping_add(y);
        }
    }
    out[id] = sum;
}

fn scan(id: usize, input: &[u32], out: &mut [u32]) {
    out[id] = input[id - id % GROUP..=id].iter().fold(0, |sum, &x| x.wrapping_add(sum));
}

fn atomics(id: usize, input: &[u32], out: &mut [u32]) {
    let x = input[id];
    out[x as usize % 64] += 1;
    out[64] = out[64].max(x);
    out[65] = out[65].cast_signed().min(x.cast_signed()).cast_unsigned();
    out[66 + x as usize % 4] ^= x;
    out[128 + id] = if x & 1 == 0 { x } else { 0 };
}

fn spilling(id: usize, input: &[u32], out: &mut [u32]) {
    let mut state: [u32; 140] = std::array::from_fn(|i| input[id + 16 * i]);
    for i in (0..=input[id] % 3).flat_map(|_| 0..140) {
        state[i] = state[i].wrapping_add(state[(i + 37) % 140] >> 3);
    }
    out[id] = state.iter().fold(0, |hash, &x| hash.wrapping_mul(31).wrapping_add(x));
}

fn private_array<const LENGTH: usize>(id: usize, input: &[u32], out: &mut [u32]) {
    let mut array: [u32; LENGTH] = std::array::from_fn(|i| i as u32);
    for &x in input[id..].iter().step_by(128).take(input[id] as usize % 32) {
        let [to, from] = [x, x >> 8].map(|index| index as usize % LENGTH);
        array[to] = array[to].wrapping_add(array[from] ^ x);
    }
    (0..8).for_each(|i| out[8 * id + i] = array[input[id + i] as usize % LENGTH]);
}

/// Stores a work-item's block of results.
fn put(id: usize, out: &mut [u32], results: &[u32]) {
    out[results.len() * id..][..results.len()].copy_from_slice(results);
}

fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

fn longs(id: usize, input: &[u32], out: &mut [u32]) {
    let [a, b] = [id, 256 + id].map(|at| u64::from(input[at]) << 32 | u64::from(input[at + 128]));
    let results = [
        a.wrapping_add(b),
        a.wrapping_mul(b),
        ((u128::from(a) * u128::from(b)) >> 64) as u64,
        (a.cast_signed() >> (b & 63)).cast_unsigned(),
        if a.cast_signed() < b.cast_signed() { a.wrapping_sub(b) } else { a << (b & 63) },
        a / (b >> 20 | 1),
    ];
    put(id, out, results.map(halves).as_flattened());
}

fn integers(id: usize, input: &[u32], out: &mut [u32]) {
    let (a, b) = (input[id], input[128 + id]);
    let [signed_a, signed_b] = [a, b].map(u32::cast_signed);
    let results = [
        a / (b >> 12 | 1),
        signed_a.wrapping_rem(signed_b >> 20 | 2).cast_unsigned(),
        ((i64::from(signed_a) * i64::from(signed_b)) >> 32) as u32,
        a.rotate_left(b),
        a.wrapping_shr(b).leading_zeros() + 64 * b.count_ones(),
        a.saturating_add(b),
        signed_a.saturating_sub(signed_b).cast_unsigned(),
        a.midpoint(b),
    ];
    put(id, out, &results);
}

fn narrow(id: usize, input: &[u32], out: &mut [u32]) {
    let (input, mut output) = (bytes(input), bytes(out));
    let (a, b) = (input[3 * id], i16::from_le_bytes(input.as_chunks().0[500 + id]));
    output[id] = a.saturating_add(b as u8);
    output.as_chunks_mut().0[64 + id] = b.wrapping_mul(a.cast_signed().into()).to_le_bytes();
    output[384 + id] = (b >> 7).clamp(-128, 127) as u8;
    out.copy_from_slice(&words(&output));
}

fn two_floats(id: usize, input: &[u32]) -> (f32, f32) {
    (input[id].cast_signed() as f32 / (1 << 24) as f32, input[128 + id] as f32 / (1 << 30) as f32)
}

fn floats(id: usize, input: &[u32], out: &mut [u32]) {
    let (a, b) = two_floats(id, input);
    let [fused, largest, rounded] = [a.mul_add(b, a), a.floor().max(b), a.round_ties_even()].map(f32::to_bits);
    put(id, out, &[fused, largest, (a * b) as i32 as u32, rounded]);
}

fn doubles(id: usize, input: &[u32], out: &mut [u32]) {
    let (a, b) = two_floats(id, input);
    put(id, out, &halves(f64::from(a).mul_add(b.into(), 0.1).to_bits()));
}

/// `part` is ocloc's name for the device. The kernels must use each of `exercised`.
fn check(device: &str, part: &str, lanes: u8, grfs: u32, exercised: &[Opcode]) {
    if !tool_available("ocloc") {
        return;
    }
    let (folder, device, mut random) = (Folder::new(), Device::builtin(device).unwrap(), random(lanes.into()));
    let target = device.target;
    folder.write("kernels.cl", format!("#define WIDTH {lanes}\n{}", include_str!("kernels.cl")));
    let options = if grfs == 256 { "-options -cl-intel-256-GRF-per-thread" } else { "" };
    folder.run("ocloc", &format!("compile -file kernels.cl -device {part} -output binary -output_no_suffix {options}"));
    let kernels = kernels(&folder.read("binary"), target);
    let wanted: Vec<_> = KERNELS.into_iter().filter(|it| it.0 != "doubles" || target.features.doubles).collect();
    assert_eq!(kernels.len(), wanted.len());

    let (mut opcodes, mut failures) = (Vec::new(), Vec::new());
    for (name, host) in wanted {
        let kernel = &kernels[name];
        assert_eq!(kernel.simd.lanes(), lanes);
        let code = decode(&kernel.code, target).unwrap().instructions;
        // Mesa and genlab keep these rules, and this release of IGC does not.
        let is_kept = |rule| !matches!(rule, Rule::HalvesOverlap | Rule::UnclearedAccumulator);
        let broken = legality::violations(&code, &device).filter(|violation| is_kept(violation.rule));
        failures.extend(broken.map(|violation| format!("{name}: {violation}")));
        failures.extend(scoreboard::check(&code, target, Rules::Common).err().map(|it| format!("{name}: {it}")));
        if name == "spilling" {
            assert_eq!(device.step(Workgroup::of(kernel, &code, target).grfs).grfs, grfs);
        }
        opcodes.extend(code.iter().map(|instruction| instruction.opcode));

        let input: Vec<u32> = (0..WORDS).map(|_| random.next_u32()).collect();
        let mut output = vec![0; WORDS];
        let workload = workload(&input, &output);
        (0..ITEMS).for_each(|id| host(id, &input, &mut output));
        let expected = self::workload(&input, &output).resources;
        for engine in [Engine::Native, Engine::Lanewise] {
            let options = Options::default().with_engine(engine).with_tagged_shared(true);
            let failure = match simulate(kernel, &workload, &device, &options) {
                Ok(run) if name == "spilling" && run.stats.executed_spills == 0 => Some("it does not spill".into()),
                Ok(run) => run.resources.first_difference(&with_private_of(&run.resources, &expected)),
                Err(fault) => Some(fault.to_string()),
            };
            failures.extend(failure.map(|failure| format!("{name}, {engine:?}: {failure}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    for opcode in [Opcode::Goto, Opcode::Join].iter().chain(exercised) {
        assert!(opcodes.contains(opcode), "the kernels no longer exercise {opcode:?}");
    }
}

fn workload(input: &[u32], output: &[u32]) -> Workload {
    let mut workload = Workload { groups: [(ITEMS / GROUP) as u32, 1, 1], ..Workload::default() };
    let buffers = [input, output].map(|words| Buffer::from(bytes(words)));
    workload.resources.buffers.extend((0..).map(|binding| Binding::new(0, binding)).zip(buffers));
    workload.resources.buffers.insert(Binding::new(PRIVATE.set, PRIVATE.binding), Buffer::zeroed(PRIVATE_BYTES));
    workload
}

/// The host leaves nothing in private memory.
fn with_private_of(run: &Resources, expected: &Resources) -> Resources {
    let (mut all, private) = (expected.clone(), Binding::new(PRIVATE.set, PRIVATE.binding));
    all.buffers.insert(private, run.buffers[&private].clone());
    all
}

macro_rules! checks {
    ($($name:ident: $device:literal $part:literal $lanes:literal $grfs:literal [$($opcode:ident)*])*) => {$(
        #[test]
        fn $name() {
            check($device, $part, $lanes, $grfs, &[$(Opcode::$opcode),*]);
        }
    )*};
}

checks! {
    gen8: "gen8" "bdw" 16 128 [Wait]
    gen9_simd8: "gen9" "skl" 8 128 [Smov Wait]
    gen9_simd16: "gen9" "skl" 16 128 [Smov Wait]
    gen9_simd32: "gen9" "skl" 32 128 [Smov Wait]
    gen11: "gen11" "icllp" 16 128 [Rol]
    xe_lp: "xe-lp" "tgllp" 16 128 [Rol SyncBar]
    xe_hpg: "xe-hpg" "dg2" 8 128 [Add3 SyncBar]
    xe_hpg_with_256_registers: "xe-hpg" "dg2" 32 256 [Add3 SyncBar]
}
