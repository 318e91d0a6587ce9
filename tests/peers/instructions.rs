//! Each instruction of the table, through our whole compiler and simulator, against lavapipe.
//! Mesa's binary of the same shader runs too, which tests the simulator apart from our compiler.
//!
//! A table becomes one shader, in SPIR-V assembly, and each invocation computes one random case of
//! every instruction. Scalar N of case C is word N x `CASES` + C of its buffer.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use spirv::GlslStd450Op;

use crate::instruction_table::{FLOATS, Family, INTEGERS, TESTS, VECTORS, Values};
use crate::tools::{Folder, bytes, random};

const CASES: usize = 256;
const EDGES: [u32; 10] = [0, 1, 2, 31, 0xffff, 0x1_0000, 0x7fff_ffff, 0x8000_0000, 0xffff_fff9, !0];

const PREAMBLE: &str = r#"
OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %global_id
OpExecutionMode %main LocalSize 32 1 1
OpDecorate %global_id BuiltIn GlobalInvocationId
OpDecorate %words ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %input DescriptorSet 0
OpDecorate %input Binding 0
OpDecorate %output DescriptorSet 0
OpDecorate %output Binding 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 0
%float = OpTypeFloat 32
%bvec3 = OpTypeVector %bool 3
%ivec3 = OpTypeVector %int 3
%vec2 = OpTypeVector %float 2
%vec3 = OpTypeVector %float 3
%vec4 = OpTypeVector %float 4
%mat2 = OpTypeMatrix %vec2 2
%mat3 = OpTypeMatrix %vec3 3
%mat4 = OpTypeMatrix %vec4 4
%int_int = OpTypeStruct %int %int
%float_int = OpTypeStruct %float %int
%float_float = OpTypeStruct %float %float
%words = OpTypeRuntimeArray %int
%block = OpTypeStruct %words
%block_pointer = OpTypePointer StorageBuffer %block
%word_pointer = OpTypePointer StorageBuffer %int
%id_pointer = OpTypePointer Input %ivec3
%int_pointer = OpTypePointer Private %int
%float_pointer = OpTypePointer Private %float
%input = OpVariable %block_pointer StorageBuffer
%output = OpVariable %block_pointer StorageBuffer
%global_id = OpVariable %id_pointer Input
%int_variable = OpVariable %int_pointer Private
%float_variable = OpVariable %float_pointer Private
%zero = OpConstant %int 0
%one = OpConstant %int 1
"#;

const ENTRY: &str = "
%main = OpFunction %void None %signature
%start = OpLabel
%ids = OpLoad %ivec3 %global_id
%case = OpCompositeExtract %int %ids 0
";

/// The members of a composite type. A scalar has none.
fn members(ty: &'static str) -> Vec<&'static str> {
    match ty {
        "bvec3" => vec!["bool"; 3],
        "vec2" => vec!["float"; 2],
        "vec3" => vec!["float"; 3],
        "vec4" => vec!["float"; 4],
        "mat2" => vec!["vec2"; 2],
        "mat3" => vec!["vec3"; 3],
        "mat4" => vec!["vec4"; 4],
        _ => ty.split_once('_').map_or(Vec::new(), |(first, second)| vec![first, second]),
    }
}

/// Scalar number `index` of an operand.
fn draw(values: Values, index: usize, random: &mut impl Rng) -> u32 {
    match values {
        Values::Bits if random.random_bool(0.3) => *EDGES.choose(random).unwrap(),
        Values::Bits => random.next_u32(),
        Values::Whole(low, high) => random.random_range(low..=high).cast_unsigned(),
        Values::Real(low, high) => random.random_range(low..high).to_bits(),
        Values::Quarters => (f32::from(random.random_range(-12..=12_i8)) / 4.0).to_bits(),
        Values::Among(floats) => floats.choose(random).unwrap().to_bits(),
        Values::Invertible(size) => {
            (random.random_range(-1.0..1.0) + if index.is_multiple_of(size + 1) { 4.0 } else { 0.0_f32 }).to_bits()
        }
    }
}

/// One scalar of a result.
struct Output {
    instruction: &'static str,
    /// Only floats have one.
    tolerance: Option<f32>,
    /// The scalars of its operands.
    inputs: std::ops::Range<usize>,
}

impl Output {
    fn accepts(&self, ours: u32, theirs: u32) -> bool {
        let [a, b] = [ours, theirs].map(f32::from_bits);
        let close = |tolerance| a.is_nan() && b.is_nan() || (a - b).abs() <= tolerance * b.abs().clamp(1.0, f32::MAX);
        ours == theirs || self.tolerance.is_some_and(close)
    }
}

#[derive(Default)]
struct Shader {
    constants: Vec<String>,
    code: Vec<String>,
    /// For each scalar read: its values, and its number within its operand.
    inputs: Vec<(Values, usize)>,
    outputs: Vec<Output>,
}

impl Shader {
    fn value(&mut self, instruction: String) -> String {
        let id = format!("%v{}", self.code.len());
        self.code.push(format!("{id} = {instruction}"));
        id
    }

    fn word(&mut self, buffer: &str, scalar: usize) -> String {
        self.constants.push(format!("%{buffer}{scalar} = OpConstant %int {}", scalar * CASES));
        let index = self.value(format!("OpIAdd %int %case %{buffer}{scalar}"));
        self.value(format!("OpAccessChain %word_pointer %{buffer} %zero {index}"))
    }

    /// Reads part of the operand that starts at scalar `first`.
    fn load(&mut self, ty: &'static str, values: Values, first: usize) -> String {
        let parts: Vec<String> = members(ty).into_iter().map(|member| self.load(member, values, first)).collect();
        if !parts.is_empty() {
            return self.value(format!("OpCompositeConstruct %{ty} {}", parts.join(" ")));
        }
        let pointer = self.word("input", self.inputs.len());
        self.inputs.push((values, self.inputs.len() - first));
        let word = self.value(format!("OpLoad %int {pointer}"));
        match ty {
            "bool" => self.value(format!("OpINotEqual %bool {word} %zero")),
            "float" => self.value(format!("OpBitcast %float {word}")),
            _ => word,
        }
    }

    /// Each scalar of a value, with its type.
    fn scalars(&mut self, ty: &'static str, value: String) -> Vec<(&'static str, String)> {
        if members(ty).is_empty() {
            return vec![(ty, value)];
        }
        let of_member = |(index, member)| {
            let part = self.value(format!("OpCompositeExtract %{member} {value} {index}"));
            self.scalars(member, part)
        };
        members(ty).into_iter().enumerate().flat_map(of_member).collect()
    }

    fn add(&mut self, instruction: &'static str, family: &Family) {
        let (first, ty) = (self.inputs.len(), family.result);
        let operands = family.operands.iter().map(|&(ty, values)| self.load(ty, values, self.inputs.len()));
        let operands = operands.collect::<Vec<_>>().join(" ");
        let result = if instruction.starts_with("Op") {
            self.value(format!("{instruction} %{ty} {operands}"))
        } else if matches!(instruction, "Modf" | "Frexp") {
            let stored = members(ty)[1];
            let first = self.value(format!("OpExtInst %float %glsl {instruction} {operands} %{stored}_variable"));
            let second = self.value(format!("OpLoad %{stored} %{stored}_variable"));
            self.value(format!("OpCompositeConstruct %{ty} {first} {second}"))
        } else {
            self.value(format!("OpExtInst %{ty} %glsl {instruction} {operands}"))
        };
        for (ty, scalar) in self.scalars(ty, result) {
            let word = match ty {
                "bool" => self.value(format!("OpSelect %int {scalar} %one %zero")),
                "float" => self.value(format!("OpBitcast %int {scalar}")),
                _ => scalar,
            };
            let pointer = self.word("output", self.outputs.len());
            self.code.push(format!("OpStore {pointer} {word}"));
            let tolerance = (ty == "float").then_some(family.tolerance);
            self.outputs.push(Output { instruction, tolerance, inputs: first..self.inputs.len() });
        }
    }

    fn text(&self) -> String {
        format!("{PREAMBLE}{}{ENTRY}{}\nOpReturn\nOpFunctionEnd\n", self.constants.join("\n"), self.code.join("\n"))
    }

    /// The first bad case of each scalar, in words.
    fn differences(&self, input: &[u32], ours: &[u32], theirs: &[u32]) -> Vec<String> {
        let show = |bits: u32| format!("{bits:#x} ({:e})", f32::from_bits(bits));
        let first = |(scalar, output): (usize, &Output)| {
            let at = (scalar * CASES..).take(CASES).find(|&at| !output.accepts(ours[at], theirs[at]))?;
            let operands: Vec<_> = output.inputs.clone().map(|each| show(input[each * CASES + at % CASES])).collect();
            Some(format!("{} of {operands:?} is {}, not {}", output.instruction, show(ours[at]), show(theirs[at])))
        };
        self.outputs.iter().enumerate().filter_map(first).collect()
    }
}

fn check(table: &[Family]) {
    let Some(folder) = Folder::with_mesa() else { return };
    let (mut shader, mut random) = (Shader::default(), random(1));
    for family in table {
        family.names.split(' ').for_each(|instruction| shader.add(instruction, family));
    }
    let scalars = shader.inputs.iter().flat_map(|&scalar| [scalar; CASES]);
    let input: Vec<u32> = scalars.map(|(values, index)| draw(values, index, &mut random)).collect();
    folder.write("input.bin", bytes(&input));
    folder.write("table.spvasm", shader.text());
    folder.run("spirv-as", "--target-env vulkan1.1 table.spvasm -o table.spv");
    folder.run("spirv-val", "--target-env vulkan1.1 table.spv");

    let (groups, size) = (CASES / 32, 4 * CASES * shader.outputs.len());
    let flags = format!("--groups {groups} --buffer 0.0=input.bin --buffer 0.1=zero:{size}");
    let theirs = folder.lavapipe(&format!("table.spv {flags}"));
    for (output, results) in shader.outputs.iter().zip(theirs.chunks(CASES)) {
        assert!(results.iter().any(|&result| result != results[0]), "{} is hardly tested", output.instruction);
    }
    folder.mesa_compile("table.spv --simd 16");
    for program in ["table.spv --simd 8", "table.spv --simd 16", "dumps/table.simd16.json"] {
        let differences = shader.differences(&input, &folder.exec(&format!("{program} {flags}")), &theirs);
        assert!(differences.is_empty(), "{program}:\n{}", differences.join("\n"));
    }
}

#[test]
fn integers() {
    check(INTEGERS);
}

#[test]
fn comparisons_and_logic() {
    check(TESTS);
}

#[test]
fn floats() {
    check(FLOATS);
}

#[test]
fn vectors_and_matrices() {
    check(VECTORS);
}

#[test]
fn the_table_has_every_32_bit_function_of_a_compute_shader() {
    let families = [INTEGERS, TESTS, FLOATS, VECTORS].into_iter().flatten();
    let tested: Vec<&str> = families.flat_map(|family| family.names.split(' ')).collect();
    let functions = (1..100).filter_map(GlslStd450Op::from_u32).map(|function| format!("{function:?}"));
    // `IMix` is reserved.
    let applies = |name: &String| !(name.contains("Double") || name.starts_with("Interpolate") || name == "IMix");
    let missing: Vec<String> = functions.filter(applies).filter(|name| !tested.contains(&name.as_str())).collect();
    assert_eq!(missing, [""; 0]);
}
