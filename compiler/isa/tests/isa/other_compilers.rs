//! Real binaries from Mesa and IGC must decode, pass the legality rules, and survive both round trips.

use std::process::Command;

use genlab_isa::{Counts, Device, GEN9, Instruction, Opcode, decode, encode, legality, static_cycles};
use genlab_test_support::{iga, tool_available};

fn accept(name: &str, code: &[u8]) -> Vec<Instruction> {
    let program = decode(code, &GEN9).unwrap_or_else(|error| panic!("{name}: {error}")).instructions;
    // Mesa 22.3 has neither workaround yet.
    let is_known = |rule| matches!(rule, legality::Rule::UnreadFlag | legality::Rule::ElseAfterExit);
    assert_eq!(legality::violations(&program, &Device::gen9()).find(|it| !is_known(it.rule)), None, "{name}");
    assert_eq!(decode(&encode(&program, &GEN9).unwrap(), &GEN9).unwrap().instructions, program, "{name}");
    if iga::available() {
        match iga::cross_check(code, &GEN9, tempfile::tempdir().unwrap().path()) {
            // Both compilers emit a few operand types that `iga64` frowns on.
            Ok(()) | Err(iga::Disagreement::Warned(_)) => {}
            Err(error) => panic!("{name}: {error}"),
        }
    }
    program
}

/// The binaries are what Mesa 22.3.6 made of the shaders beside them for Skylake, and the figures are those it printed.
#[test]
fn mesa_binaries_give_the_figures_that_mesa_prints() {
    for (name, figures, cycles) in [
        ("collatz.comp.simd16", [25, 2, 1], 944),
        ("reduce.comp.simd16", [57, 11, 1], 3998),
        ("textured.frag.simd8", [23, 2, 0], 798),
        ("textured.frag.simd16", [23, 2, 0], 842),
        ("transform.vert.simd8", [31, 2, 0], 115),
    ] {
        let code = std::fs::read(format!("{}/tests/isa/mesa/{name}.bin", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let program = accept(name, &code);
        let counts = Counts::of(&program, &GEN9);
        assert_eq!([counts.instructions, counts.sends, counts.loops], figures, "{name}");
        // Mesa times its IR, in which a few operations stand for several instructions.
        let ours = static_cycles(&program, &GEN9);
        assert!(ours.abs_diff(cycles) * 100 <= cycles, "{name}: {ours} cycles against {cycles}");
    }
}

#[test]
fn igc_binaries_are_accepted() {
    if !tool_available("ocloc") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), include_str!("kernels.cl")).unwrap();
    for arguments in ["compile -file k.cl -options -cl-std=CL2.0", "disasm -file k_Gen9core.bin -dump d"] {
        let mut ocloc = Command::new("ocloc");
        let output = ocloc.args(arguments.split(' ')).args(["-device", "skl"]).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
    let mut opcodes = Vec::new();
    for name in ["reduce", "private_array", "wide", "narrow", "image", "search"] {
        let heap = std::fs::read(folder.path().join(format!("d/{name}_KernelHeap.dat"))).unwrap();
        let unpadded = heap.iter().rposition(|&byte| byte != 0).unwrap() + 1;
        opcodes.extend(accept(name, &heap[..unpadded.next_multiple_of(8)]).iter().map(|it| it.opcode));
    }
    for opcode in [Opcode::Goto, Opcode::Wait, Opcode::Mach, Opcode::Madm, Opcode::Sends] {
        assert!(opcodes.contains(&opcode), "the kernels no longer exercise {opcode:?}");
    }
}
