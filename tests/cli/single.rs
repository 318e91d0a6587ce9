//! `compile` and `exec`.

use std::fs;

use crate::{Desk, crowded, scale};
use genlab_isa::GEN9;

fn bytes(dwords: impl Iterator<Item = u32>) -> Vec<u8> {
    dwords.flat_map(u32::to_le_bytes).collect()
}

#[test]
fn every_stage_can_be_printed() {
    let desk = Desk::new();
    desk.write("a é.wgsl", crowded());
    let emit = |stage: &str| desk.genlab(&format!("compile a~é.wgsl --grf 40 --emit {stage}")).exits(0).stdout;
    assert!(emit("ir").parse::<genlab_ir::Shader>().is_ok());
    assert!(emit("mir").contains("xor"));
    assert!(!genlab::exchange::read_problem(emit("problem").as_bytes()).unwrap().0.insts.is_empty());
    let lp = emit("lp");
    assert!(["\nMinimize\n", "\nBounds\n  0 <= drop_v", "\nGenerals\n  drop_v"].iter().all(|part| lp.contains(part)));
    assert_eq!(emit("bin -o a.bin"), "");
    let decoded = genlab_isa::decode(&fs::read(desk.path("a.bin")).unwrap(), &GEN9).unwrap();
    assert_eq!(emit("asm"), genlab_isa::assembly(&decoded.instructions, &GEN9));
}

#[test]
fn ir_text_compiles_to_the_same_code_as_its_source() {
    let desk = Desk::new();
    desk.write("a.wgsl", crowded());
    let text = desk.genlab("compile a.wgsl --emit ir").exits(0).stdout;
    desk.write("a é.IR", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let code = |file: &str| desk.genlab(&format!("compile {file} --grf 40")).exits(0).stdout;
    assert_eq!(code("a~é.IR"), code("a.wgsl"));

    desk.genlab("compile a~é.IR --spec 4=7").exits(2).says("takes no --entry, --spec");
    desk.write("b.ir", "compute 8\n%a = frobnicate 1");
    desk.genlab("compile b.ir").exits(2).says("b.ir: invalid-input: line 2");
    desk.write("c.ir", "compute 8; buffer0; store buffer0 0, %7");
    desk.genlab("compile c.ir").exits(2).says("c.ir: invalid-input");
    desk.write("d.ir", "\n");
    desk.genlab("compile d.ir").exits(2).says("the file is empty");
    desk.genlab("compile a~é.IR --emit spirv").exits(2).says("has no SPIR-V");
}

#[test]
fn the_allocation_answers_the_problem() {
    let desk = Desk::new();
    desk.write("a.wgsl", crowded());
    let emit = |stage: &str| desk.genlab(&format!("compile a.wgsl --grf 40 --emit {stage}")).exits(0).stdout;
    let (problem, _) = genlab::exchange::read_problem(emit("problem").as_bytes()).unwrap();
    let allocation = genlab::exchange::read_allocation(emit("allocation").as_bytes()).unwrap();
    assert!(allocation.spill_slot_count() > 0);
    genlab::check::check(&problem, &allocation).unwrap();
}

#[test]
fn the_code_after_a_pass_is_that_of_the_attempt_which_is_kept() {
    let desk = Desk::new();
    desk.write("a.wgsl", crowded());
    let emit = |stage: &str| desk.genlab(&format!("compile a.wgsl --grf 40 --scheduler mesa --emit {stage}"));
    assert_eq!(emit("After:Resolve-Hazards").exits(0).stdout, emit("asm").stdout);
    let fills = emit("after:allocate").exits(0).stdout.matches("Fill {").count();
    assert!(fills > 0 && fills == emit("asm").stdout.lines().filter(|line| line.contains(" 0x022D")).count());

    emit("after:nothing").exits(2).says("there is no pass `nothing`").says("select, remove_dead_code, share_headers");
    desk.genlab("compile a.wgsl --grf 2 --emit after:assign_flags").exits(0).says("sets f0.").says("fails after");
    desk.genlab("compile a.wgsl --grf 2 --emit after:emit").exits(2).says("no-allocation");
}

#[test]
fn a_refusal_names_file_and_cause() {
    let desk = Desk::new();
    desk.write("a.wgsl", scale(1024, 3));
    desk.genlab("compile a.wgsl").exits(0);
    desk.genlab("compile a.wgsl --simd 16").exits(2).says("a.wgsl: unsupported: a workgroup of 1024");
    desk.genlab("compile a.wgsl --grf 2").exits(2).says("a.wgsl: no-allocation");
    desk.genlab("compile a.wgsl --grf 64,32").exits(2).says("--grf");
    desk.genlab("compile b.wgsl").exits(2).says("b.wgsl: invalid-input");
}

#[test]
fn exec_writes_the_storage_buffers_and_the_stats() {
    let desk = Desk::new();
    desk.write("a.wgsl", scale(64, 3));
    desk.write("in put.bin", bytes(0..128));
    let inputs = "--buffer 0.0=in~put.bin --buffer 0.1=zero:512 --buffer 5.5=unused --groups 2 --spec 4=7";
    desk.genlab(&format!("exec a.wgsl {inputs} --out o")).exits(0);
    assert_eq!(fs::read(desk.path("o/0.0.bin")).unwrap(), bytes(0..128));
    assert_eq!(fs::read(desk.path("o/0.1.bin")).unwrap(), bytes((0..128).map(|value| 7 * value)));
    let stats: serde_json::Value = serde_json::from_str(&desk.read("o/stats.json")).unwrap();
    assert_eq!((stats["invocations"].as_u64(), stats["executed_spills"].as_u64()), (Some(128), Some(0)));
    assert!(stats["cycles"].as_u64().unwrap() > 0 && stats["stall_memory"].as_u64().unwrap() > 0);
}

#[test]
fn exec_reads_and_writes_images() {
    let desk = Desk::new();
    let transpose = "@group(0) @binding(0) var source: texture_2d<u32>;
        @group(1) @binding(2) var result: texture_storage_2d<r32uint, write>;
        @compute @workgroup_size(3, 2) fn main(@builtin(global_invocation_id) id: vec3u) {
            textureStore(result, id.yx, textureLoad(source, id.xy, 0));
        }";
    desk.write("a.wgsl", transpose);
    desk.write("in.raw", bytes(0..6));
    let exec =
        |image: &str| desk.genlab(&format!("exec a.wgsl --image 0.0={image} --image 1.2=zero:2x3:r32ui --out o"));
    exec("in.raw:3x2:r32ui").exits(0);
    assert_eq!(fs::read(desk.path("o/1.2.bin")).unwrap(), bytes([0, 3, 1, 4, 2, 5].into_iter()));
    assert!(!desk.path("o/0.0.bin").exists());
    exec("in.raw:3x3:r32ui").exits(2).says("image 0.0: the image needs 36 bytes");
    exec("in.raw:3x2:r32f").exits(2).says("which r32f lacks");
}

#[test]
fn exec_names_what_is_missing_or_malformed() {
    let desk = Desk::new();
    desk.write("a.wgsl", scale(64, 3));
    for (flags, message) in [
        ("", "pass --buffer 0.1=..."),
        ("--buffer 0.1=nowhere.bin", "cannot read nowhere.bin"),
        ("--buffer 1=zero:4", "SET.BINDING="),
        ("--buffer 0.1=zero:0", "from 1 to"),
        ("--groups 1,2,3,4", "at most three"),
        ("--sampler 0.2=cubic,clamp", "nearest or linear"),
    ] {
        desk.genlab(&format!("exec a.wgsl --buffer 0.0=zero:256 --out o {flags}")).exits(2).says(message);
    }
    assert!(!desk.path("o").exists());
}

#[test]
fn a_vertex_shader_is_compiled_at_simd8_whatever_is_asked() {
    let desk = Desk::new();
    desk.write("a.wgsl", "@vertex fn main(@location(0) p: vec4f) -> @builtin(position) vec4f { return p * 2.0; }");
    for flags in ["", "--simd 32", "--simd auto"] {
        desk.genlab(&format!("compile a.wgsl {flags}")).exits(0).says("(8|M0)");
    }
}

#[test]
fn output_never_replaces_the_shader() {
    let desk = Desk::new();
    desk.write("a.wgsl", scale(16, 2));
    for command in ["compile", "explain"] {
        desk.genlab(&format!("{command} a.wgsl -o ./a.wgsl")).exits(2).says("is the shader itself");
    }
    assert_eq!(desk.read("a.wgsl"), scale(16, 2));
}
