//! Origins reach the machine code without changing it, and a trace agrees with the code that it describes.

use genlab_backend::trace::{Trace, ValueClass, compile_traced};
use genlab_frontend::{Module, ReadOptions};
use genlab_ir::Shader;
use genlab_isa::{Footprint, GEN9, Instruction, Simd, decode};
use genlab_model::problem::Edit;

use crate::harness::{Cell, import};

fn with_origins() -> ReadOptions {
    let mut options = ReadOptions::default();
    options.origins = true;
    options
}

fn traced(cell: &Cell, shader: &Shader) -> (Vec<Instruction>, Trace) {
    let (compiled, trace) = compile_traced(&cell.select(shader), &cell.config()).unwrap();
    (decode(&compiled.kernel.code, &GEN9).unwrap().instructions, trace)
}

/// Built-in shaders of each language and stage, without and with origins.
fn samples() -> impl Iterator<Item = (String, Shader, Shader)> {
    let names = ["phi_swap", "switch_fall", "gbuffer", "skinning", "point_sprites", "matmul_4x4", "path_count."];
    let files = genlab_corpus::builtin().into_iter();
    let files = files.filter(move |file| names.iter().any(|name| file.name.starts_with(name)));
    files.filter(|file| cfg!(feature = "glsl") || file.name.ends_with(".wgsl")).map(|file| {
        let [plain, marked] = [ReadOptions::default(), with_origins()].map(|it| import(&file.load(&it).unwrap(), true));
        (file.name, plain, marked)
    })
}

#[test]
fn origins_do_not_change_the_code() {
    let cell = Cell::new(Simd::X8, 40, "linear-scan", "pressure");
    for (name, plain, marked) in samples() {
        assert_eq!(plain.origins, Default::default(), "{name}");
        assert_eq!(plain.to_string(), marked.to_string(), "{name}");
        let (compiled, trace) = compile_traced(&cell.select(&marked), &cell.config()).unwrap();
        assert_eq!(compiled.kernel, cell.compile(&plain).unwrap().kernel, "{name}");
        let placed = trace.purposes.iter().filter(|purpose| trace.steps[purpose.step.as_u32() as usize].line.is_some());
        assert!(placed.count() > trace.purposes.len() / 2, "{name}");
    }
}

#[test]
fn stays_cover_what_the_machine_code_reads_and_never_overlap() {
    for (name, shader, _) in samples().filter(|(name, ..)| name.ends_with(".wgsl") || name.ends_with(".comp")) {
        for (simd, grf, allocator) in
            [(Simd::X8, 20, "ssa"), (Simd::X16, 32, "coloring"), (Simd::X32, 64, "linear-scan")]
        {
            let (code, trace) = traced(&Cell::new(simd, grf, allocator, "pressure"), &shader);
            assert_eq!(code.len(), trace.purposes.len());
            let mut taken = vec![Vec::new(); 1024];
            for segment in &trace.segments {
                segment.dwords.clone().into_iter().flatten().for_each(|dword| taken[dword as usize].push(segment));
            }
            for segments in &mut taken {
                segments.sort_by_key(|segment| segment.during.start);
                for pair in segments.windows(2) {
                    // A thread value's stay includes its last reader, which may write the same place.
                    let slack = u32::from(trace.values[pair[0].value].class != ValueClass::Lane);
                    assert!(pair[0].during.end <= pair[1].during.start + slack, "{name} {allocator}: {pair:?}");
                }
            }
            for (instruction, purpose) in code.iter().zip(&trace.purposes) {
                let text = instruction.to_string();
                let edit = purpose.edit.map(|edit| trace.allocation.edits[edit].1);
                let is_scratch = genlab_isa::Counts::of(std::slice::from_ref(instruction), &GEN9);
                assert_eq!(is_scratch.scratch_reads == 1, matches!(edit, Some(Edit::Fill { .. })), "{text}");
                assert_eq!(is_scratch.scratch_writes == 1, matches!(edit, Some(Edit::Spill { .. })), "{text}");
                let now = 2 * purpose.step.as_u32() + 1;
                for read in Footprint::of(instruction, &GEN9)
                    .reads
                    .grfs
                    .iter()
                    .filter(|_| edit.is_none() && instruction.send.is_none())
                {
                    let mut segments = taken[8 * read..][..8].iter().flatten();
                    assert!(
                        segments.any(|segment| segment.during.start <= now && now <= segment.during.end),
                        "{name} r{read}: {text}"
                    );
                }
            }
        }
    }
}

/// The source line of the one instruction that holds `mnemonic`, as `file: text`.
fn line_of(module: &Module, mnemonic: &str) -> String {
    let shader = import(module, true);
    let (code, trace) = traced(&Cell::new(Simd::X8, 128, "linear-scan", "latency"), &shader);
    let index = code.iter().position(|it| it.to_string().contains(mnemonic)).unwrap();
    let line = shader.origins.lines[trace.steps[trace.purposes[index].step.as_u32() as usize].line.unwrap()];
    assert!(trace.values.iter().any(|value| value.name.as_deref() == Some("wave[1].y")), "{:?}", trace.values);
    let file = &shader.origins.files[line.file];
    let name = file.name.rsplit('/').next().unwrap();
    format!("{name}: {}", file.text.lines().nth(line.number as usize - 1).unwrap().trim())
}

#[test]
fn wgsl_has_lines_and_names() {
    let folder = tempfile::tempdir().unwrap();
    let source = "@group(0) @binding(0) var<storage, read_write> data: array<vec2f>;
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
            var wave: array<vec2f, 2>;
            for (var k = 0u; k < 2u; k++) {
                wave[k] = sin(data[i + 8u * k]);
            }
            data[i] = sqrt(wave[0] + wave[1]);
        }";
    std::fs::write(folder.path().join("a.wgsl"), source.replace('\n', "\r\n")).unwrap();
    let module = Module::load(folder.path().join("a.wgsl"), &with_origins()).unwrap();
    assert_eq!(line_of(&module, "math.sin"), "a.wgsl: wave[k] = sin(data[i + 8u * k]);");
    assert_eq!(line_of(&module, "math.sqt"), "a.wgsl: data[i] = sqrt(wave[0] + wave[1]);");
}

#[cfg(feature = "glsl")]
#[test]
fn glsl_and_its_spirv_have_lines_across_includes() {
    let folder = tempfile::tempdir().unwrap();
    let source = "#version 450
        #extension GL_GOOGLE_include_directive : enable
        #include \"b.glsl\"
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Data { vec2 data[]; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            vec2 wave[2];
            for (uint k = 0; k < 2; k++) wave[k] = ripple(data[i + 8 * k]);
            data[i] = sqrt(wave[0] + wave[1]);
        }";
    std::fs::write(folder.path().join("a.comp"), source).unwrap();
    std::fs::write(folder.path().join("b.glsl"), "// Waves.\nvec2 ripple(vec2 x) {\n  return sin(x);\n}\n").unwrap();
    let mut files = vec!["a.comp"];
    for (flag, file) in [("-g", "lines.spv"), ("-gVS", "non-semantic.spv")] {
        let mut command = std::process::Command::new("glslangValidator");
        match command.args(["-V", flag, "a.comp", "-o", file]).current_dir(&folder).output() {
            Ok(_) => files.push(file),
            Err(_) => genlab_test_support::skip("glslangValidator is missing"),
        }
    }
    for file in files {
        let module = Module::load(folder.path().join(file), &with_origins()).unwrap();
        assert_eq!(line_of(&module, "math.sin"), "b.glsl: return sin(x);", "{file}");
        assert_eq!(line_of(&module, "math.sqt"), "a.comp: data[i] = sqrt(wave[0] + wave[1]);", "{file}");
    }
}
