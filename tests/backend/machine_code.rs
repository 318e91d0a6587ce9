//! What the machine code looks like, to Intel's assembler and to a reader.

use genlab_backend::{Error, select};
use genlab_isa::{Device, GEN9, Simd, assembly, decode};
use genlab_test_support::iga;

use crate::harness::{Cell, builtin_shaders, width_for};

#[test]
fn iga_reads_every_builtin_shader_as_we_do() {
    if !iga::available() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    for (name, shader) in builtin_shaders("") {
        for (simd, grf) in [(Simd::X8, 128), (Simd::X16, 40), (Simd::X32, 128)] {
            let simd = width_for(&shader, simd);
            let compiled = Cell::new(simd, grf, "linear-scan", "pressure").compile(&shader).unwrap();
            iga::cross_check(&compiled.kernel.code, &GEN9, folder.path())
                .unwrap_or_else(|error| panic!("{name} SIMD{simd}: {error}"));
        }
    }
}

fn listing(text: &str) -> String {
    let compiled = Cell::new(Simd::X16, 128, "linear-scan", "none").compile(&text.parse().unwrap()).unwrap();
    assembly(&decode(&compiled.kernel.code, &GEN9).unwrap().instructions, &GEN9)
}

#[test]
fn a_uniform_loop_keeps_its_counter_in_a_scalar_and_needs_no_copy() {
    let listing = listing(
        "compute 16; buffer0; push : [u32]; %id = local_index; %n = load push 0
        %sum = loop (%i = 0, %acc = %id) {
            %done = uge %i, %n; if %done { break %acc }
            %more = imul %acc, %i; %next = iadd %i, 1; continue %next, %more
        }
        store buffer0 %id, %sum",
    );
    let body: Vec<&str> =
        listing.lines().skip_while(|line| !line.contains("cmp")).take_while(|line| !line.contains("while")).collect();
    let mnemonics: Vec<&str> = body
        .iter()
        .filter_map(|line| line.split_whitespace().find(|word| !word.starts_with('(') && !word.ends_with(':')))
        .collect();
    assert_eq!(mnemonics, ["cmp", "break", "mul", "add"], "{listing}");
    assert!(body.iter().any(|line| line.contains("(W)") && line.contains("add (1")), "{listing}");
}

#[test]
fn a_budget_too_small_for_one_instruction_is_refused_by_name() {
    let shader = "compute 16; buffer0; %id = local_index; store buffer0 %id, 1, 2, 3, 4".parse().unwrap();
    assert!(Cell::new(Simd::X16, 16, "linear-scan", "none").compile(&shader).is_ok());
    for grf in 0..14 {
        let result = Cell::new(Simd::X16, grf, "linear-scan", "none").compile(&shader);
        assert!(
            matches!(&result, Err(Error::NoAllocation(cause)) if cause.contains("cannot hold")),
            "{grf}: {result:?}"
        );
    }
}

#[test]
fn a_workgroup_too_large_for_the_width_is_unsupported() {
    let shader = "compute 1024".parse().unwrap();
    assert!(
        matches!(select(&shader, &Device::gen9(), Simd::X16), Err(Error::Unsupported(cause)) if cause.contains("64 threads"))
    );
    assert!(select(&shader, &Device::gen9(), Simd::X32).is_ok());
}
