//! 64-bit integers, doubles and device addresses: from source to simulated machine code, against the host's arithmetic.

use genlab_frontend::{Language, Module, ReadOptions, Specialization, Stage};
use genlab_ir::{Shader, interpret};
use genlab_isa::Simd;
use genlab_semantics::{Binding, Buffer, DoubleOp, Workload};
use genlab_test_support::iga;
use genlab_workloads::{Rng, STEP_LIMIT, find_workload, read_workload};

use crate::harness::{Cell, from_wgsl, import, noise, run_everywhere, workload};

const EXTENSIONS: [&str; 6] = [
    "EXT_shader_explicit_arithmetic_types",
    "EXT_shader_atomic_int64",
    "EXT_shader_subgroup_extended_types_int64",
    "EXT_buffer_reference2",
    "EXT_buffer_reference_uvec2",
    "KHR_shader_subgroup_clustered",
];

fn module(text: &str) -> Module {
    let extensions: String = EXTENSIONS.iter().map(|name| format!("#extension GL_{name} : require\n")).collect();
    let text = format!("#version 450\n{extensions}#extension GL_KHR_shader_subgroup_arithmetic : require\n{text}");
    let module =
        Module::from_bytes("test.comp", text.as_bytes(), Language::Glsl(Stage::Compute), &ReadOptions::default());
    module.unwrap_or_else(|error| panic!("{error}"))
}

fn qwords(buffer: &Buffer) -> Vec<u64> {
    buffer.bytes().as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect()
}

fn buffer(qwords: impl IntoIterator<Item = u64>) -> Buffer {
    qwords.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>().into()
}

/// What the reference leaves in a buffer, at SIMD16.
fn result(shader: &Shader, workload: &Workload, binding: Binding) -> Vec<u64> {
    qwords(&interpret(shader, workload, 16, STEP_LIMIT).unwrap().resources.buffers[&binding])
}

/// At each width, with registers to spare and without, machine code must do what the reference does.
fn simulate(shader: &Shader, workload: &Workload) {
    let folder = tempfile::tempdir().unwrap();
    for (simd, grf, allocator) in [(Simd::X8, 24, "linear-scan"), (Simd::X16, 128, "ssa"), (Simd::X32, 64, "coloring")]
    {
        let (compiled, _) = Cell::new(simd, grf, allocator, "pressure").run(shader, workload).unwrap();
        if simd == Simd::X16 && iga::available() {
            iga::cross_check(&compiled.kernel.code, &genlab_isa::GEN9, folder.path())
                .unwrap_or_else(|error| panic!("{error}"));
        }
    }
}

/// GLSL that gives a `uint64_t`, and what it must be. `None` is where that is undefined.
type Case = (&'static str, fn(u64, u64) -> Option<u64>);

/// Runs each case on every pair of edge values, and on random ones. They are `a` and `b`, or signed `i` and `j`, or as
/// doubles `x` and `y`.
fn check(cases: &[Case], edges: &[u64], random: impl Fn(&mut Rng) -> u64) {
    const PAIRS: usize = 8192;
    let mut rng = Rng::new(17);
    let mut pairs: Vec<[u64; 2]> = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])).collect();
    pairs.resize_with(PAIRS, || [random(&mut rng), random(&mut rng)]);
    let stores: String = cases.iter().map(|(glsl, _)| format!("results[at++] = uint64_t({glsl});\n")).collect();
    let text = format!(
        "layout(local_size_x = 64) in;
        layout(binding = 0) buffer In {{ u64vec2 pairs[]; }}; layout(binding = 1) buffer Out {{ uint64_t results[]; }};
        uint64_t bits(double x) {{ return isnan(x) ? 0x7ff8000000000000ul : doubleBitsToUint64(x); }}
        void main() {{
            uint at = gl_GlobalInvocationID.x * {}; uint64_t a = pairs[gl_GlobalInvocationID.x].x, b = pairs[gl_GlobalInvocationID.x].y;
            int64_t i = int64_t(a), j = int64_t(b); double x = uint64BitsToDouble(a), y = uint64BitsToDouble(b), whole; int power;
            {stores}
        }}",
        cases.len()
    );
    let mut workload = workload([buffer(pairs.concat()), Buffer::zeroed(8 * PAIRS * cases.len())]);
    workload.groups[0] = PAIRS as u32 / 64;
    let shader = import(&module(&text), true);
    for (results, [a, b]) in result(&shader, &workload, Binding::new(0, 1)).chunks(cases.len()).zip(pairs) {
        for (&found, (glsl, host)) in results.iter().zip(cases) {
            let expected = host(a, b).unwrap_or(found);
            assert!(found == expected, "{glsl} of {a:#x} and {b:#x} is {found:#x}, not {expected:#x}");
        }
    }
    workload.groups[0] = 4;
    simulate(&shader, &workload);
}

fn any_bits(rng: &mut Rng) -> u64 {
    u64::from(rng.bits()) << 32 | u64::from(rng.bits())
}

#[test]
fn integers_are_the_hosts() {
    let cases: &[Case] = &[
        ("a + b", |a, b| Some(a.wrapping_add(b))),
        ("a - b", |a, b| Some(a.wrapping_sub(b))),
        ("-i", |a, _| Some(a.wrapping_neg())),
        ("a * b", |a, b| Some(a.wrapping_mul(b))),
        ("a / b", |a, b| Some(a.checked_div(b).unwrap_or(!0))),
        ("a % b", |a, b| Some(a.checked_rem(b).unwrap_or(!0))),
        ("a / 10ul ^ a % 0xffffffff00000001ul ^ a / 64ul", |a, _| {
            Some((a / 10) ^ (a % 0xffff_ffff_0000_0001) ^ (a / 64))
        }),
        ("i / j", |a, b| Some((a as i64).checked_div(b as i64)? as u64)),
        ("i / -7l", |a, _| Some((a as i64 / -7) as u64)),
        ("i % j", |a, b| {
            let (rest, j) = ((a as i64).checked_rem(b as i64)?, b as i64);
            Some(if rest != 0 && (rest < 0) != (j < 0) { rest + j } else { rest } as u64)
        }),
        ("a << (b & 63)", |a, b| Some(a << (b & 63))),
        ("a >> uint(b & 63)", |a, b| Some(a >> (b & 63))),
        ("i >> (b & 63)", |a, b| Some((a as i64 >> (b & 63)) as u64)),
        ("a << 13 ^ a >> 32 ^ uint64_t(i >> 45)", |a, _| Some(a << 13 ^ a >> 32 ^ (a as i64 >> 45) as u64)),
        ("~a & b | a ^ 5ul", |a, b| Some(!a & b | a ^ 5)),
        ("int(a < b) + 2 * int(a <= b) + 4 * int(a == b)", |a, b| {
            Some(u64::from(a < b) + 2 * u64::from(a <= b) + 4 * u64::from(a == b))
        }),
        ("int(i > j) + 2 * int(i >= j)", |a, b| {
            Some(u64::from(a as i64 > b as i64) + 2 * u64::from(a as i64 >= b as i64))
        }),
        ("min(a, b) ^ uint64_t(max(i, j))", |a, b| Some(a.min(b) ^ (a as i64).max(b as i64) as u64)),
        ("abs(i) + sign(j)", |a, b| Some((a as i64).unsigned_abs().wrapping_add((b as i64).signum() as u64))),
        ("findMSB(a)", |a, _| Some(a.checked_ilog2().map_or(!0, u64::from))),
        ("findLSB(a)", |a, _| Some(if a == 0 { !0 } else { a.trailing_zeros().into() })),
        ("bitCount(a)", |a, _| Some(a.count_ones().into())),
        ("int64_t(int16_t(i)) + int64_t(uint8_t(b))", |a, b| Some((i64::from(a as i16) + i64::from(b as u8)) as u64)),
        ("pack64(unpack16(a).wzyx)", |a, _| Some((0..4).fold(0, |all, word| all << 16 | (a >> (16 * word)) & 0xffff))),
        ("u64vec3(a, b, 7)[uint(b) % 3]", |a, b| Some([a, b, 7][b as u32 as usize % 3])),
        ("floatBitsToUint(float(a))", |a, _| Some((a as f32).to_bits().into())),
        ("floatBitsToUint(float(i))", |a, _| Some((a as i64 as f32).to_bits().into())),
        ("bits(double(a))", |a, _| Some((a as f64).to_bits())),
        ("bits(double(i))", |a, _| Some((a as i64 as f64).to_bits())),
        ("float(a >> 1)", |a, _| Some((a >> 1) as f32 as u64)),
        ("int64_t(float(i >> 1))", |a, _| Some((a as i64 >> 1) as f32 as i64 as u64)),
    ];
    let edges = [0, 1, 3, 32, 63, 0xffff_ffff, 1 << 32, (1 << 32) + 1, (1 << 40) + (1 << 16), !0 >> 1, 1 << 63, !1, !0];
    check(cases, &edges, |rng| any_bits(rng) >> rng.below(64));
}

#[test]
fn doubles_are_the_hosts() {
    fn d(bits: u64) -> f64 {
        f64::from_bits(bits)
    }
    fn bits(x: f64) -> Option<u64> {
        Some(if x.is_nan() { 0x7ff8 << 48 } else { x.to_bits() })
    }
    let cases: &[Case] = &[
        ("bits(x - abs(y))", |a, b| bits(d(a) - d(b).abs())),
        ("bits(-x * y)", |a, b| bits(-d(a) * d(b))),
        ("bits(fma(x, y, 0.1lf))", |a, b| bits(d(a).mul_add(d(b), 0.1))),
        ("bits(x / y)", |a, b| {
            bits(d(a) / d(b)).filter(|_| !(f64::from_bits(1)..2f64.powi(-968)).contains(&(d(a) / d(b)).abs()))
        }),
        ("bits(y / 4.0lf)", |_, b| bits(d(b) / 4.0)),
        ("bits(sqrt(x))", |a, _| bits(d(a).sqrt())),
        ("bits(inversesqrt(x))", |a, _| bits(1.0 / d(a).sqrt())),
        ("bits(floor(x))", |a, _| bits(d(a).floor())),
        ("bits(ceil(x))", |a, _| bits(d(a).ceil())),
        ("bits(trunc(x))", |a, _| bits(d(a).trunc())),
        ("bits(roundEven(x))", |a, _| bits(d(a).round_ties_even())),
        ("bits(fract(x))", |a, _| bits(d(a) - d(a).floor())),
        ("bits(modf(x, whole))", |a, _| bits(d(a).fract().copysign(d(a))).filter(|_| d(a).is_finite())),
        ("bits(frexp(x, power))", |a, _| d(a).is_normal().then_some(a & !(0x7ff << 52) | 0x3fe << 52)),
        ("bits(ldexp(x, -power))", |a, _| d(a).is_normal().then_some(a & !(0x7ff << 52) | 0x3fe << 52)),
        ("bits(sign(x))", |a, _| bits(if d(a) == 0.0 { d(a) } else { d(a).signum() }).filter(|_| !d(a).is_nan())),
        ("bits(clamp(x, -1.5lf, 3.0lf))", |a, _| bits(d(a).clamp(-1.5, 3.0)).filter(|_| !d(a).is_nan())),
        ("int(x < y) + 2 * int(x >= y) + 4 * int(x != y) + 8 * int(isinf(x))", |a, b| {
            let (x, y) = (d(a), d(b));
            Some(u64::from(x < y) + 2 * u64::from(x >= y) + 4 * u64::from(x != y) + 8 * u64::from(x.is_infinite()))
        }),
        ("bits(double(float(x)))", |a, _| bits((d(a) as f32).into())),
        ("bits(double(int(x)) - double(uint(y)))", |a, b| bits(f64::from(d(a) as i32) - f64::from(d(b) as u32))),
        ("int64_t(x)", |a, _| (d(a).abs() < 9e18).then_some(d(a) as i64 as u64)),
        ("x", |a, _| (0.0..1.8e19).contains(&d(a)).then_some(d(a) as u64)),
        ("bits(packDouble2x32(unpackDouble2x32(x).yx))", |a, _| bits(d(a.rotate_left(32)))),
        ("bits(determinant(dmat2(1, 0, y, x) * dmat2(2)))", |a, b| {
            bits(4.0 * d(a)).filter(|_| d(a).is_normal() && d(b).abs() < 1e300 && d(a).abs() < 1e300)
        }),
    ];
    let edges =
        [0.0, -0.0, 1.0, -0.5, 2.5, 3.0, 1.0f64.next_down(), 1.0f64.next_up(), 4503599627370495.5, 5e-324, -3e-310];
    let edges = [&edges[..], &[f64::MIN_POSITIVE, f64::MAX, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]].concat();
    check(cases, &edges.into_iter().map(f64::to_bits).collect::<Vec<_>>(), |rng| {
        let exponent = if rng.one_in(4) { rng.below(2047) } else { 1000 + rng.below(90) };
        any_bits(rng) & !(0x7ff << 52) | u64::from(exponent) << 52
    });
}

#[test]
fn every_operation_on_doubles_that_are_lane_values_scalars_and_constants() {
    let mut text = "compute 50; buffer0 readonly; buffer1; push : [u32]
        %id = local_index; %at = shl %id, 3; %a, %b, %c, %d = load buffer0 %at; %s, %t = load push 8
        %n, %m = dneg %a, %b; %lane = and %id, 3; %some = ine %lane, 0
        if %some {\n"
        .to_owned();
    let kinds = [
        ["%a", "%b", "%c", "%d", "%n", "%m"],
        ["%s", "%t", "0", "2.0", "%s", "%t"],
        ["7", "1.0", "%n", "%m", "%s", "%d"],
    ];
    let all = DoubleOp::NAMES.iter().flat_map(|op| kinds.map(|operands| (op, operands)));
    for (index, ((name, op), operands)) in all.enumerate() {
        let results = [format!("%low{index}"), format!("%high{index}")][..op.results()].join(", ");
        text += &format!("{results} = {name} {}\n", operands[..op.operands()].join(", "));
        text += &format!("%to{index} = iadd %at, {}; store buffer1 %to{index}, {results}\n", 400 * index);
    }
    let mut workload = workload([noise(1, 104), noise(2, 6000)]);
    workload.push = noise(3, 4).bytes().to_vec();
    run_everywhere(&(text + "}\nstore buffer1 %at, %a, %b"), &workload);
}

/// Many 64-bit values stay live across divergent branches and loops, whose parked lanes packing must not touch.
fn random_program(rng: &mut Rng) -> String {
    const VALUES: u32 = 10;
    fn statements(rng: &mut Rng, depth: u32) -> String {
        let statement = |_| {
            let [a, b, c, d] = [0; 4].map(|_| rng.below(VALUES));
            match rng.below(if depth < 2 { 10 } else { 7 }) {
                0 | 1 => format!("x{a} = x{b} * 0.37lf - x{c} * x{d} * scale;"),
                2 => format!("x{a} = x{b} < x{c} ? -x{d} : min(x{a}, scale + 1.0lf);"),
                3 => format!("x{a} = double(int(u{b})) * 1e-9lf + float(x{c});"),
                4 => format!("u{a} = u{b} * u{c} + (u{d} >> (u{a} & 63));"),
                5 => format!("u{a} ^= doubleBitsToUint64(x{b} + x{c});"),
                6 => format!("table[uint(u{a}) & 3] = x{b}; x{c} += table[id & 3];"),
                7 => format!(
                    "if (x{a} < x{b}) {{ {} }} else {{ {} }}",
                    statements(rng, depth + 1),
                    statements(rng, depth + 1)
                ),
                8 => format!("if (u{a} < u{b}) {{ {} }}", statements(rng, depth + 1)),
                _ => format!(
                    "for (uint n = 0; n < (id & 3); n++) {{ {} if (x{a} > 0.5lf) break; }}",
                    statements(rng, depth + 1)
                ),
            }
        };
        (0..if depth == 0 { 12 } else { 3 }).map(statement).collect()
    }
    let each = |text: &str| (0..VALUES).map(|at| text.replace('#', &at.to_string())).collect::<String>();
    format!(
        "layout(local_size_x = 40) in; layout(push_constant) uniform P {{ double scale; }};
        layout(binding = 0) buffer X {{ double xs[]; }}; layout(binding = 1) buffer U {{ uint64_t us[]; }};
        void main() {{ uint id = gl_GlobalInvocationID.x; double table[4]; {} {} {} }}",
        each("double x# = xs[id * 10 + #]; uint64_t u# = us[id * 10 + #];"),
        statements(rng, 0),
        each("xs[id * 10 + #] = x#; us[id * 10 + #] = u#;"),
    )
}

#[test]
fn random_programs_survive_every_allocator() {
    let allocators = ["ssa", "coloring", "linear-scan", "brw", "spill-all"];
    for seed in 0..15 {
        let mut rng = Rng::new(seed as u64);
        let text = random_program(&mut rng);
        let doubles = (0..800).map(|_| (f64::from(rng.fraction()) - 0.5).to_bits());
        let mut workload = workload([buffer(doubles), noise(seed as u32, 1600)]);
        workload.push = 0.75f64.to_le_bytes().to_vec();
        let (simd, grf) = [(Simd::X8, 40), (Simd::X16, 64), (Simd::X32, 128)][seed % 3];
        let cell = Cell::new(simd, grf, allocators[seed % 5], ["latency", "pressure"][seed % 2]);
        cell.run(&import(&module(&text), true), &workload).unwrap_or_else(|error| panic!("{error}\n{text}"));
    }
}

#[test]
fn a_chain_of_doubles_is_packed_once() {
    let shader = from_wgsl(
        "enable wgpu_f64; @group(0) @binding(0) var<storage, read_write> xs: array<f64>;
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
            let x = xs[i]; var y = x;
            for (var n = 0; n < 6; n++) { y = y * y - x; }
            xs[i] = y;
        }",
        true,
    );
    let (compiled, _) =
        Cell::new(Simd::X8, 128, "ssa", "none").run(&shader, &workload([buffer([0.3f64.to_bits(); 8])])).unwrap();
    let listing = genlab_isa::assembly(
        &genlab_isa::decode(&compiled.kernel.code, &genlab_isa::GEN9).unwrap().instructions,
        &genlab_isa::GEN9,
    );
    let count = |word| listing.lines().filter(|line| line.contains(word)).count();
    assert_eq!((count("mad"), count("<2>:ud"), count("<8;4,2>:ud")), (6, 2, 2), "{listing}");
}

#[test]
fn subgroups_atomics_shared_memory_and_constants() {
    let module = module(
        "layout(local_size_x = 16) in; layout(constant_id = 0) const int64_t BIAS = 1l; layout(constant_id = 1) const double GAIN = 1.0lf;
        layout(binding = 0) buffer In { uint64_t values[]; };
        layout(binding = 1) buffer Out { uint64_t sum, most, swapped, unused, results[][8]; };
        shared dvec2 neighbours[16];
        void main() {
            uint id = gl_LocalInvocationIndex; uint64_t a = values[id];
            neighbours[id] = dvec2(id, GAIN); barrier();
            if (id % 3 == 0) return;
            atomicAdd(sum, a); atomicMax(most, a);
            results[id] = uint64_t[](
                subgroupAdd(a), subgroupExclusiveAdd(a), subgroupMin(int64_t(a)), subgroupInclusiveMax(a), subgroupClusteredMul(a, 4),
                uint64_t(subgroupExclusiveAdd(neighbours[15 - id].x * neighbours[0].y)), a + BIAS, atomicCompSwap(swapped, id - 1, id));
        }",
    );
    let constants: Specialization = [("0", -5e12), ("1", 1e15)].into_iter().collect();
    let mut shader = module.import("main", &constants).unwrap();
    genlab_ir::optimise(&mut shader, &Default::default());
    let workload = Workload { groups: [1; 3], ..workload([noise(1, 32), Buffer::zeroed(8 * (4 + 16 * 8))]) };
    let (values, found) = (qwords(&noise(1, 32)), result(&shader, &workload, Binding::new(0, 1)));
    let active = |lanes: std::ops::Range<usize>| lanes.filter(|lane| lane % 3 != 0);
    let among = |lanes| active(lanes).map(|lane| values[lane]);
    let sum = |lanes| among(lanes).fold(0, u64::wrapping_add);
    assert_eq!(found[..3], [sum(0..16), among(0..16).max().unwrap(), 2]);
    for id in active(0..16) {
        let expected = [
            sum(0..16),
            sum(0..id),
            among(0..16).min_by_key(|&value| value as i64).unwrap(),
            among(0..id + 1).max().unwrap(),
            among(id / 4 * 4..id / 4 * 4 + 4).fold(1, u64::wrapping_mul),
            active(0..id).map(|lane| (15 - lane as u64) * 10u64.pow(15)).sum(),
            values[id].wrapping_sub(5_000_000_000_000),
            (id as u64 - 1).min(2),
        ];
        assert_eq!(found[4 + 8 * id..][..8], expected, "lane {id}");
    }
    simulate(&shader, &workload);
}

#[test]
fn four_doubles_of_a_stage_take_two_locations() {
    let text = "#version 450
        layout(location = 0) in dvec4 p; layout(location = 2) in double w; layout(location = 0) flat out dvec4 o;
        void main() { o = p.wzyx * w; }";
    let module =
        Module::from_bytes("test.vert", text.as_bytes(), Language::Glsl(Stage::Vertex), &ReadOptions::default());
    let shader = import(&module.unwrap(), true);
    assert_eq!((shader.interface.stage.inputs().len(), shader.interface.outputs.scalars.len()), (3, 8));
    Cell::new(Simd::X8, 128, "ssa", "pressure").run(&shader, &find_workload(&shader, 0).unwrap().workload).unwrap();
}

const LISTS: &str = "layout(local_size_x = 32) in;
    layout(buffer_reference) buffer Node;
    layout(buffer_reference, buffer_reference_align = 16) buffer Node { Node next; uint weight; uint16_t bonus; };
    layout(buffer_reference) buffer Sums { uint64_t sums[]; };
    layout(buffer_reference, buffer_reference_align = 4) buffer Count { uint count; };
    layout(buffer_reference) buffer Table { Sums sums; };
    layout(push_constant) uniform P { Node nodes; uint64_t sums; uvec2 count; Table table; };
    void main() {
        uint id = gl_GlobalInvocationID.x; uint64_t sum = 0;
        for (Node node = nodes + id; uint64_t(node) != 0; node = node.next) { sum += node.weight + uint(node.bonus); }
        Sums(sums + 8).sums[id] = sum;
        atomicAdd(Sums(sums).sums[0], sum); atomicAdd(Count(count).count, 1); table.sums.sums[0] += 1;
    }";

#[test]
fn the_search_gives_addresses_valid_memory() {
    let shader = import(&module(LISTS), true);
    let found = find_workload(&shader, 0).unwrap();
    assert_eq!((found.in_bounds, found.coverage), (1.0, 1.0));
    simulate(&shader, &found.workload);
    let folder = tempfile::tempdir().unwrap();
    for (path, bytes) in found.dump(&shader, "lists.comp", None) {
        std::fs::create_dir_all(folder.path().join(&path).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(path), bytes).unwrap();
    }
    assert!(
        read_workload(&shader, &folder.path().join("lists.comp.workload.toml"), 1).unwrap().workload == found.workload
    );
}

#[test]
fn a_workload_file_states_addresses() {
    let (shader, folder) = (import(&module(LISTS), true), tempfile::tempdir().unwrap());
    let read = |next: &str| {
        let text = format!(
            "format_version = 1\ngroups = [1]\nuniforms = {{ nodes = '&Node', sums = '&Sums + 16', count = '&Count', table = 0 }}
            buffers.Sums.zeros = 64
            buffers.Node = {{ zeros = 48, fields = [{{ next = '{next}', weight = 1 }}, {{ weight = 10 }}, {{ weight = 100, bonus = 5 }}] }}"
        );
        std::fs::write(folder.path().join("file"), text).unwrap();
        read_workload(&shader, &folder.path().join("file"), 0)
    };
    let workload = read("&Node+32").unwrap().workload;
    let sums = shader.interface.buffers.values().find(|info| info.name == "Sums").unwrap().binding;
    // The other lanes are out of bounds, where they read zeros and write nothing.
    assert_eq!(result(&shader, &workload, sums), [0, 0, 221, 106, 10, 105, 0, 0]);
    simulate(&shader, &workload);
    assert!(read("&Nodes").unwrap_err().to_string().contains("`Node`"));
}
