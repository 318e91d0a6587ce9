//! Dot products of integers, in every form.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use spirv::Op;

use crate::assemble::{Assembler, Scalar};
use crate::support::{execute, import, output, spirv, workload};

/// Each instruction, whether its operands are signed, and whether it accumulates.
const FORMS: [(Op, [bool; 2], bool); 6] = [
    (Op::SDot, [true, true], false),
    (Op::UDot, [false, false], false),
    (Op::SUDot, [true, false], false),
    (Op::SDotAccSat, [true, true], true),
    (Op::UDotAccSat, [false, false], true),
    (Op::SUDotAccSat, [true, false], true),
];

/// The bits of a component, the number of them (0 for four in one dword), and the bits of the result.
const SHAPES: [(u32, usize, u32); 7] =
    [(8, 0, 32), (8, 0, 16), (8, 4, 32), (8, 2, 8), (16, 2, 32), (16, 3, 16), (32, 4, 32)];

fn extend(word: u32, bits: u32, signed: bool) -> i128 {
    let top = word << (32 - bits);
    if signed { (top.cast_signed() >> (32 - bits)).into() } else { (top >> (32 - bits)).into() }
}

/// Its operands are at words 0, 4 and 8.
fn shader(op: Op, accumulates: bool, (bits, count, result_bits): (u32, usize, u32)) -> Vec<u32> {
    let mut a = Assembler::new();
    let word = a.ty(Scalar::Int);
    let [component, result] = [bits, result_bits].map(|bits| a.declare(Op::TypeInt, &[bits, 0]));
    let narrow = |a: &mut Assembler, ty, index| {
        let value = a.input(Scalar::Int, index);
        a.value(Op::UConvert, ty, &[value])
    };
    let mut operands = Vec::from([0, 4].map(|first| {
        if count == 0 {
            return a.input(Scalar::Int, first);
        }
        let vector = a.declare(Op::TypeVector, &[component, count as u32]);
        let parts: Vec<u32> = (first..first + count).map(|index| narrow(&mut a, component, index)).collect();
        a.value(Op::CompositeConstruct, vector, &parts)
    }));
    operands.extend(accumulates.then(|| narrow(&mut a, result, 8)));
    operands.extend((count == 0).then_some(0));
    let dot = a.value(op, result, &operands);
    let wide = a.value(Op::UConvert, word, &[dot]);
    a.output(Scalar::Int, 0, wide);
    a.finish()
}

#[test]
fn every_form_agrees_with_wide_arithmetic() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for ((op, signs, accumulates), shape) in FORMS.into_iter().flat_map(|form| SHAPES.map(|shape| (form, shape))) {
        let (bits, count, result_bits) = shape;
        let shader = import(&spirv(&shader(op, accumulates, shape)));
        let least = if signs[0] { -(1_i128 << (result_bits - 1)) } else { 0 };
        let (most, mut saturated) = (least + (1 << result_bits) - 1, 0);
        for case in 0..300 {
            let mut input: [u32; 9] = std::array::from_fn(|_| rng.random::<u32>() >> rng.random_range(0..32));
            if case % 2 == 0 {
                input[..8].iter_mut().for_each(|word| *word &= 0x0703);
                input[8] = (most + i128::from(rng.random_range(-3..=i32::from(signs[0]) * 3))) as u32;
            }
            let component = |side: usize, index: usize| match count {
                0 => extend(input[4 * side] >> (8 * index), 8, signs[side]),
                _ => extend(input[4 * side + index], bits, signs[side]),
            };
            let dot: i128 = (0..if count == 0 { 4 } else { count }).map(|at| component(0, at) * component(1, at)).sum();
            let total = dot + extend(input[8], result_bits, signs[0]);
            let expected = match accumulates {
                // Undefined.
                true if !(least..=most).contains(&dot) => continue,
                true => total.clamp(least, most),
                false => dot,
            };
            saturated += u32::from(expected != total);
            let expected = extend(expected as u32, result_bits, false) as u32;
            assert_eq!(output(&execute(&shader, &workload(&input, 1))), [expected], "{op:?} {shape:?} {input:x?}");
        }
        assert!(saturated > 0, "{op:?} {shape:?}");
    }
}
