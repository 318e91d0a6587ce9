//! Real binaries from Mesa and IGC must decode, pass the legality rules and the hazard checker, and survive both round trips.

use std::fs;
use std::path::Path;
use std::process::Command;

use genlab_isa::legality::{self, Rule};
use genlab_isa::scoreboard::{self, Rules};
use genlab_isa::{Counts, Device, GEN9, Instruction, Opcode, decode, encode, static_cycles};
use genlab_test_support::{iga, mesa_listing, skip, tool_available};

const HERE: &str = env!("CARGO_MANIFEST_DIR");

fn accept(name: &str, code: &[u8], device: &Device) -> Vec<Instruction> {
    let target = device.target;
    let program = decode(code, target).unwrap_or_else(|error| panic!("{name}: {error}")).instructions;
    // Mesa 22.3 and `ocloc` 22.43 lack these workarounds. On the other targets, both compilers send messages that genlab does not.
    let is_known = |rule| {
        matches!(rule, Rule::UnreadFlag | Rule::ElseAfterExit | Rule::UnclearedAccumulator)
            || (rule == Rule::UnknownMessage && *target != GEN9)
    };
    assert_eq!(legality::violations(&program, device).find(|it| !is_known(it.rule)), None, "{name}");
    assert_eq!(scoreboard::check(&program, target, Rules::Common), Ok(()), "{name}");
    assert!(decode(&encode(&program, target).unwrap(), target).unwrap().instructions == program, "{name}");
    if iga::knows(target) && iga::available() {
        match iga::cross_check(code, target, tempfile::tempdir().unwrap().path()) {
            // Both compilers emit a few operand types that `iga64` frowns on.
            Ok(()) | Err(iga::Disagreement::Warned(_)) => {}
            Err(error) => panic!("{name}: {error}"),
        }
    }
    program
}

/// Checks each `.bin` in and below a folder, against Mesa's listing too if that lies beside it. It gives their opcodes.
fn accept_folder(folder: &Path, device: &Device) -> Vec<Opcode> {
    let (target, mut opcodes) = (device.target, Vec::new());
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            opcodes.extend(accept_folder(&path, device));
        } else if path.extension().is_some_and(|extension| extension == "bin") {
            let (name, code) = (path.display().to_string(), fs::read(&path).unwrap());
            let program = accept(&name, &code, device);
            opcodes.extend(program.iter().map(|it| it.opcode));
            // Before Xe, the encoder fills the fields that the hardware ignores as `iga64` does, and Mesa otherwise.
            if target.scoreboard.is_none() {
                continue;
            }
            assert!(encode(&program, target).unwrap() == code, "{name} does not encode to the same bytes");
            if let Ok(listing) = fs::read_to_string(path.with_extension("asm")) {
                mesa_listing::compare(&decode(&code, target).unwrap(), code.len(), target, &listing)
                    .unwrap_or_else(|error| panic!("{name}: {error}"));
            }
        }
    }
    opcodes
}

#[test]
#[ignore = "checks the folder GENLAB_BINARIES of dumps, or of genlab's own binaries, for the device GENLAB_DEVICE"]
fn a_folder_of_binaries_is_accepted() {
    let [folder, device] = ["GENLAB_BINARIES", "GENLAB_DEVICE"].map(|name| std::env::var(name).expect(name));
    let instructions = accept_folder(folder.as_ref(), &Device::builtin(&device).expect("a built-in device")).len();
    assert!(instructions > 0, "{folder} holds no binaries");
    println!("{instructions} instructions accepted");
}

fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
}

#[test]
fn current_mesas_binaries_are_accepted_on_every_device() {
    let mesa = format!("{HERE}/../../target/mesa");
    if !Path::new(&mesa).join("VERSION").exists() {
        return skip("Mesa 26.1 is missing; run: tools/peers/get-mesa target/mesa");
    }
    if !tool_available("glslangValidator") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let shaders = folder.path().join("shaders");
    fs::create_dir(&shaders).unwrap();
    for name in ["varied.comp", "textured.frag"] {
        let (source, binary) = (format!("{HERE}/tests/isa/mesa/{name}"), shaders.join(format!("{name}.spv")));
        run(Command::new("glslangValidator").args(["--target-env", "vulkan1.1", &source, "-o"]).arg(binary));
    }
    use Opcode::*;
    for (device, chip, expected) in [
        ("gen8", "bdw", &[Pln, Wait, MathPow][..]),
        ("gen11", "icl", &[Mad, Wait, Sends]),
        ("xe-lp", "tgl", &[SyncBar, Mach, MathQuotient]),
        ("xe-hpg", "dg2", &[SyncBar, Add3, Bfn]),
        ("xe2", "lnl", &[SyncBar, Add3, Bfn, While]),
        ("xe3", "ptl", &[SyncBar, Add3, Bfn, While]),
    ] {
        let dumps = folder.path().join(device);
        let mut compile = Command::new(format!("{HERE}/../../tools/peers/mesa-compile"));
        run(compile.arg(&shaders).args(["--mesa", &mesa, "--device", chip, "--repeat", "0", "--dump"]).arg(&dumps));
        let opcodes = accept_folder(&dumps, &Device::builtin(device).unwrap());
        for opcode in expected {
            assert!(opcodes.contains(opcode), "the shaders no longer exercise {opcode:?} on {device}");
        }
    }
}

#[test]
fn the_comparison_with_a_listing_can_fail() {
    let (code, target) = (crate::vectors::bytes("00049231 10140000 fa000c94 04000000"), &genlab_isa::XE_HPG);
    let listing = "send(16) g16UD g12UD nullUD 0x64200500 0x00000000\n  ugm MsgDesc: ( load ) { align1 1H A@1 $2 };";
    let compare = |listing: &str| mesa_listing::compare(&decode(&code, target).unwrap(), 16, target, listing).is_ok();
    assert!(compare(listing) && !compare("") && !compare(&format!("{listing}\nnop ;")));
    for (right, wrong) in [("g12", "g13"), ("ugm", "slm"), ("$2", "$3"), ("1H", "2H"), ("0x642", "0x622")] {
        assert!(!compare(&listing.replace(right, wrong)), "{wrong}");
    }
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
        let code = fs::read(format!("{HERE}/tests/isa/mesa/{name}.bin")).unwrap();
        let program = accept(name, &code, &Device::gen9());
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
    use Opcode::*;
    for (device, chip, expected) in [
        ("gen8", "bdw", &[Goto, Wait, Mach, Madm][..]),
        ("gen9", "skl", &[Goto, Wait, Mach, Madm, Sends]),
        ("gen11", "icllp", &[Goto, Wait, Mad, Smov]),
        ("xe-lp", "tgllp", &[Goto, SyncBar, Mad, Sends]),
        ("xe-hpg", "dg2-g10", &[Goto, SyncBar, Bfn, Jmpi]),
    ] {
        let (device, folder) = (Device::builtin(device).unwrap(), tempfile::tempdir().unwrap());
        fs::write(folder.path().join("k.cl"), include_str!("kernels.cl")).unwrap();
        for arguments in
            ["compile -file k.cl -options -cl-std=CL2.0 -output k -output_no_suffix", "disasm -file k -dump d"]
        {
            run(Command::new("ocloc").args(arguments.split(' ')).args(["-device", chip]).current_dir(&folder));
        }
        let mut opcodes = Vec::new();
        let bytes = (!device.target.restrictions.exact_byte_stride).then_some("bytes");
        let wide = device.target.features.doubles.then_some("wide");
        for name in ["reduce", "private_array", "narrow", "image", "search"].into_iter().chain(wide).chain(bytes) {
            let heap = fs::read(folder.path().join(format!("d/{name}_KernelHeap.dat"))).unwrap();
            // The padding is zeros, which decode as `illegal`.
            let padded =
                decode(&heap[..heap.len() - 8], device.target).or_else(|_| decode(&heap, device.target)).unwrap();
            let end = padded.offsets[padded.instructions.iter().position(|it| it.opcode == Illegal).unwrap()];
            opcodes
                .extend(accept(&format!("{chip} {name}"), &heap[..end as usize], &device).iter().map(|it| it.opcode));
        }
        for opcode in expected {
            assert!(opcodes.contains(opcode), "the kernels no longer exercise {opcode:?} on {chip}");
        }
    }
}
