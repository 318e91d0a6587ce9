//! What stands in for the instructions and messages that a target lacks, and what uses those that Gen9 lacks.

use genlab_backend::{Error, Rounding, select};
use genlab_ir::{Shader, interpret};
use genlab_isa::{Device, GEN9, Instruction, Opcode, Simd, decode};
use genlab_semantics::{Binding, Buffer};

use crate::harness::{Cell, noise, workload};
use crate::operations::arithmetic;

pub fn code(device: &str, body: &str) -> Vec<Instruction> {
    let text = format!(
        "compute 16; buffer0; %id = local_index; %at = shl %id, 4; %a, %b, %c = load buffer0 %at
        {body}; store buffer0 %at, %r"
    );
    let shader = text.parse().unwrap();
    let cell = Cell::new(Simd::X16, 128, "ssa", "none").on(device, &shader);
    let (compiled, _) = cell.run(&shader, &workload([noise(1, 64)])).unwrap();
    decode(&compiled.kernel.code, cell.device.target).unwrap().instructions
}

pub fn count(code: &[Instruction], opcodes: &[Opcode]) -> usize {
    code.iter().filter(|it| opcodes.contains(&it.opcode)).count()
}

/// `%x` is the dot product of the bytes of `%a` and `%b`, each signed or not.
fn dot_product(signed: [bool; 2]) -> String {
    let byte = |name: &str, index: u32, signed: bool| match (signed, index) {
        (true, 3) => format!("%x{name}{index} = sar %{name}, 24"),
        (true, _) => {
            format!("%xup{name}{index} = shl %{name}, {}; %x{name}{index} = sar %xup{name}{index}, 24", 24 - 8 * index)
        }
        (false, 0) => format!("%x{name}0 = and %{name}, 255"),
        (false, _) => {
            format!("%xlow{name}{index} = shr %{name}, {}; %x{name}{index} = and %xlow{name}{index}, 255", 8 * index)
        }
    };
    let product =
        |n| format!("{}; {}; %xp{n} = imul %xa{n}, %xb{n}; ", byte("a", n, signed[0]), byte("b", n, signed[1]));
    (0..4).map(product).collect::<String>() + "%xs1 = iadd %xp0, %xp1; %xs2 = iadd %xs1, %xp2; %x = iadd %xs2, %xp3"
}

#[test]
fn products_and_their_sums_are_exact_for_factors_of_every_size() {
    let factors = ["%b", "%t", "%id", "7", "0xffff", "0xffff8000", "0x10000", "0x12340000", "0x10001", "0x9e3779b1"];
    // Each is at the edge of a word, on one side or the other.
    let bounded = [
        "and %b, 0xffff",
        "and %b, 0x1ffff",
        "sar %b, 16",
        "sar %b, 15",
        "shr %b, 16",
        "shr %b, 15",
        "umin %b, 0x10000",
    ];
    let products = factors.iter().flat_map(|factor| ["%a", "%s"].map(|other| format!("%xp = imul {other}, {factor}")));
    let products = products
        .chain(bounded.map(|factor| format!("%xf = {factor}; %xp = imul %xf, %a")))
        .chain([15, 16].map(|count| format!("%xp = shl %a, {count}")));
    let uses = [
        "xor %xp, 1",
        "iadd %xp, %b",
        "iadd %t, %xp",
        "iadd %xp, -5",
        "iadd %xp, 0x12345",
        "isub %b, %xp",
        "isub %xp, %b",
    ];
    arithmetic(products.flat_map(|product| uses.map(|it| format!("{product}; %r = {it}"))));
}

#[test]
fn only_true_rotations_and_dot_products_become_one_instruction() {
    let rotation =
        |up: &str, down: &str| format!("%xn = isub 32, %b; %xl = shl %a, {up}; %xh = shr %a, {down}; %r = or %xh, %xl");
    let rotations = [("7", "25", 1), ("%b", "%xn", 1), ("%xn", "%b", 1), ("7", "24", 0), ("%b", "%b", 0)];
    for (up, down, expected) in rotations {
        assert_eq!(count(&code("gen11", &rotation(up, down)), &[Opcode::Rol, Opcode::Ror]), expected, "{up} {down}");
    }
    let dots = [[false, false], [true, false], [true, true]].map(|signed| dot_product(signed) + "; %r = iadd %b, %x");
    let skewed = dots[0].replace("imul %xa1, %xb1", "imul %xa1, %xb0");
    for (body, expected) in dots.iter().zip([1; 3]).chain([(&skewed, 0)]) {
        assert_eq!(count(&code("xe-lp", body), &[Opcode::Dp4a]), expected, "{body}");
    }
    arithmetic(rotations.map(|(up, down, _)| rotation(up, down)).into_iter().chain(dots));
}

/// Both sides of a cell see the lowered shader, so only this compares it with the operations themselves.
#[test]
fn lowered_float_operations_differ_only_by_rounding() {
    let xe_lp = Device::builtin("xe-lp").unwrap().target;
    let weights = [0.0, 1.0, 0.25, 0.7f32];
    let inputs = (0..16).flat_map(|n| [0.3 + n as f32, 7.0 / (1 + n) as f32, weights[n % 4], 0.0]).map(f32::to_bits);
    let workload = workload([Buffer::from_dwords(inputs), Buffer::zeroed(256)]);
    let lerps =
        ["%a, %b, %c", "1.0, %b, %c", "%a, 0, %c", "%a, %b, 0.3", "0.5, 2.0, %c", "1e9, 0.1, %c", "3.0, %b, %c"];
    let powers = ["%a, %b", "3.0, %c", "%a, 2.2"];
    for operation in lerps.map(|it| format!("flerp {it}")).into_iter().chain(powers.map(|it| format!("pow {it}"))) {
        let text = format!(
            "compute 16; buffer0; buffer1; %id = local_index; %at = shl %id, 4; %a, %b, %c = load buffer0 %at
            %r = {operation}; store buffer1 %at, %r"
        );
        let shader: Shader = text.parse().unwrap();
        assert_eq!(*Rounding::of(&shader, &GEN9).lower(&shader), shader);
        let lowered = Rounding::of(&shader, xe_lp).lower(&shader);
        assert!(*lowered != shader && genlab_ir::verify(&lowered).is_ok(), "{operation}");
        let results = [&shader, &lowered].map(|shader| interpret(shader, &workload, 16, 1000).unwrap().resources);
        for lane in 0..16 {
            let [exact, rounded] =
                results.each_ref().map(|it| f32::from_bits(it.buffers[&Binding::new(0, 1)].load(16 * lane, 4)));
            let is_end = operation.starts_with("flerp") && lane % 4 < 2;
            let allowed = if is_end { 0.0 } else { 2e-6 * exact.abs() };
            assert!((exact - rounded).abs() <= allowed, "{operation}, lane {lane}: {exact} against {rounded}");
        }
    }
}

#[test]
fn what_a_device_lacks_is_unsupported_by_name() {
    for (device, text, cause) in [
        (
            "gen11",
            "buffer0; %a = load buffer0 0; %l, %h = ftod %a; store buffer0 0, %l, %h",
            "doubles, which gen11 lacks",
        ),
        (
            "gen8",
            "buffer0; image0 multisampled; %a = fetch image0 0, 0, 8; store buffer0 0, %a",
            "the 8 samples that gen8 has",
        ),
    ] {
        let refusal = select(&text.parse().unwrap(), &Device::builtin(device).unwrap(), Simd::X16).unwrap_err();
        assert!(matches!(&refusal, Error::Unsupported(found) if found.contains(cause)), "{refusal}");
    }
}
