//! Each scalar instruction of SPIR-V and GLSL.std.450, on every combination of a few operands.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use spirv::{GlslStd450Op as Glsl, Op};

use crate::assemble::{Assembler, Scalar};
use crate::support::{run, spirv};

const INTEGERS: [i32; 11] = [0, 1, 2, 5, 16, 31, 0x1234_5678, i32::MAX, i32::MIN, -1, -7];
const FLOATS: [f32; 16] = [0.0, 1e-3, 0.1, 0.3, 0.49, 0.5, 0.75, 1.0, 2.5, 7.25, 40.0, -0.02, -0.6, -1.0, -1.5, -33.3];
const SPECIAL_FLOATS: [f32; 7] = [0.0, -0.0, 1.0, -2.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
/// Relative error, for functions that Vulkan wants within a few units of the last place.
const TIGHT: f64 = 2e-6;
/// For the inverse trigonometric functions: half of Vulkan's 4096 units.
const LOOSE: f64 = 1.3e-4;

#[derive(Clone, Copy, Debug)]
enum Instruction {
    Core(Op),
    Extended(Glsl),
    /// One member of the struct that an instruction gives.
    Member(Op, u32),
}
use Instruction::{Core, Extended, Member};

/// Each choice of three `values`, where those past `arity` do not vary.
fn combinations<T: Copy>(values: &[T], arity: usize) -> Vec<[T; 3]> {
    let count = values.len();
    (0..count.pow(arity as u32)).map(|n| [n, n / count, n / count / count].map(|at| values[at % count])).collect()
}

/// The instruction's result for each case, all in one shader.
fn results<const N: usize>(
    instruction: Instruction,
    operands: &[Scalar],
    result: Scalar,
    cases: &[[u32; N]],
) -> Vec<u32> {
    assert!(cases.len() > 1, "{instruction:?} is hardly tested");
    let mut a = Assembler::new();
    let ty = a.ty(result);
    let pair = a.declare(Op::TypeStruct, &[ty, ty]);
    for case in 0..cases.len() {
        let ids: Vec<u32> = (case * N..).zip(operands).map(|(index, &scalar)| a.input(scalar, index)).collect();
        let value = match instruction {
            Core(op) => a.value(op, ty, &ids),
            Extended(function) => a.value(Op::ExtInst, ty, &[vec![a.glsl, function as u32], ids].concat()),
            Member(op, index) => {
                let both = a.value(op, pair, &ids);
                a.value(Op::CompositeExtract, ty, &[both, index])
            }
        };
        a.output(result, case, value);
    }
    run(&spirv(&a.finish()), cases.as_flattened(), cases.len())
}

/// Compares bits, wherever `expected` says that the result is defined.
fn check<const N: usize>(
    instruction: Instruction,
    (operands, result): (&[Scalar], Scalar),
    mut cases: Vec<[u32; N]>,
    expected: impl Fn([u32; N]) -> Option<u32>,
) {
    cases.retain(|&case| expected(case).is_some());
    for (&case, got) in cases.iter().zip(results(instruction, operands, result, &cases)) {
        assert_eq!(Some(got), expected(case), "{instruction:?} of {case:x?}");
    }
}

fn integer_cases(arity: usize) -> Vec<[u32; 3]> {
    combinations(&INTEGERS.map(|value| value as u32), arity)
}

#[test]
fn integer_instructions() {
    type Unsigned = fn(u32, u32, u32) -> Option<u32>;
    type Signed = fn(i32, i32, i32) -> Option<i32>;
    let unsigned: &[(Instruction, usize, Unsigned)] = &[
        (Core(Op::IAdd), 2, |a, b, _| Some(a.wrapping_add(b))),
        (Core(Op::ISub), 2, |a, b, _| Some(a.wrapping_sub(b))),
        (Core(Op::IMul), 2, |a, b, _| Some(a.wrapping_mul(b))),
        (Core(Op::UDiv), 2, |a, b, _| a.checked_div(b)),
        (Core(Op::UMod), 2, |a, b, _| a.checked_rem(b)),
        (Core(Op::Not), 1, |a, _, _| Some(!a)),
        (Core(Op::BitwiseAnd), 2, |a, b, _| Some(a & b)),
        (Core(Op::BitwiseOr), 2, |a, b, _| Some(a | b)),
        (Core(Op::BitwiseXor), 2, |a, b, _| Some(a ^ b)),
        (Core(Op::ShiftLeftLogical), 2, |a, b, _| a.checked_shl(b)),
        (Core(Op::ShiftRightLogical), 2, |a, b, _| a.checked_shr(b)),
        (Core(Op::BitCount), 1, |a, _, _| Some(a.count_ones())),
        (Core(Op::BitReverse), 1, |a, _, _| Some(a.reverse_bits())),
        (Member(Op::IAddCarry, 0), 2, |a, b, _| Some(a.wrapping_add(b))),
        (Member(Op::IAddCarry, 1), 2, |a, b, _| Some(a.overflowing_add(b).1.into())),
        (Member(Op::ISubBorrow, 0), 2, |a, b, _| Some(a.wrapping_sub(b))),
        (Member(Op::ISubBorrow, 1), 2, |a, b, _| Some((a < b).into())),
        (Member(Op::UMulExtended, 0), 2, |a, b, _| Some(a.wrapping_mul(b))),
        (Member(Op::UMulExtended, 1), 2, |a, b, _| Some(((u64::from(a) * u64::from(b)) >> 32) as u32)),
        (Extended(Glsl::UMin), 2, |a, b, _| Some(a.min(b))),
        (Extended(Glsl::UMax), 2, |a, b, _| Some(a.max(b))),
        (Extended(Glsl::UClamp), 3, |a, b, c| (b <= c).then(|| a.clamp(b, c))),
        (Extended(Glsl::FindILsb), 1, |a, _, _| Some(if a == 0 { !0 } else { a.trailing_zeros() })),
        (Extended(Glsl::FindUMsb), 1, |a, _, _| Some(a.checked_ilog2().unwrap_or(!0))),
    ];
    let signed: &[(Instruction, usize, Signed)] = &[
        (Core(Op::SNegate), 1, |a, _, _| Some(a.wrapping_neg())),
        (Core(Op::SDiv), 2, |a, b, _| a.checked_div(b)),
        (Core(Op::SRem), 2, |a, b, _| a.checked_rem(b)),
        (Core(Op::SMod), 2, |a, b, _| a.checked_rem_euclid(b).map(|r| if b < 0 && r != 0 { r + b } else { r })),
        (Core(Op::ShiftRightArithmetic), 2, |a, b, _| a.checked_shr(b as u32)),
        (Member(Op::SMulExtended, 1), 2, |a, b, _| Some(((i64::from(a) * i64::from(b)) >> 32) as i32)),
        (Extended(Glsl::SAbs), 1, |a, _, _| Some(a.wrapping_abs())),
        (Extended(Glsl::SSign), 1, |a, _, _| Some(a.signum())),
        (Extended(Glsl::SMin), 2, |a, b, _| Some(a.min(b))),
        (Extended(Glsl::SMax), 2, |a, b, _| Some(a.max(b))),
        (Extended(Glsl::SClamp), 3, |a, b, c| (b <= c).then(|| a.clamp(b, c))),
        (Extended(Glsl::FindSMsb), 1, |a, _, _| Some(a.max(!a).checked_ilog2().map_or(-1, |bit| bit as i32))),
    ];
    for &(instruction, arity, f) in unsigned {
        check(instruction, (&[Scalar::Int; 3][..arity], Scalar::Int), integer_cases(arity), |[a, b, c]| f(a, b, c));
    }
    for &(instruction, arity, f) in signed {
        let expected = |[a, b, c]: [u32; 3]| f(a as i32, b as i32, c as i32).map(|result| result as u32);
        check(instruction, (&[Scalar::Int; 3][..arity], Scalar::Int), integer_cases(arity), expected);
    }
}

#[test]
fn modulo_by_a_constant_has_the_sign_of_the_divisor() {
    let (mut a, divisors) = (Assembler::new(), [1, 8, 5, -8, -5, i32::MIN]);
    let dividend = a.input(Scalar::Int, 0);
    for (index, divisor) in divisors.into_iter().enumerate() {
        let divisor = a.constant(divisor as u32);
        let remainder = a.value(Op::SMod, a.ty(Scalar::Int), &[dividend, divisor]);
        a.output(Scalar::Int, index, remainder);
    }
    let module = spirv(&a.finish());
    for (dividend, expected) in [(-13, [0, 3, 2, -5, -3, -13]), (13, [0, 5, 3, -3, -2, i32::MIN + 13])] {
        assert_eq!(run(&module, &[dividend as u32], 6), expected.map(|value: i32| value as u32));
    }
}

#[test]
fn bit_fields_of_every_width() {
    let fields = || (0..=32).flat_map(|count| [0, (32 - count) / 2, 32 - count].map(|offset| (offset, count)));
    let extracts = || fields().map(|(offset, count)| [0x9c3a_65f1, offset, count]).collect();
    let field = |x: u32, offset: u32, count: u32| (u64::from(x) >> offset) % (1 << count);
    let types = (&[Scalar::Int; 3][..], Scalar::Int);
    check(Core(Op::BitFieldUExtract), types, extracts(), |[x, offset, count]| Some(field(x, offset, count) as u32));
    check(Core(Op::BitFieldSExtract), types, extracts(), |[x, offset, count]| {
        let field = field(x, offset, count);
        Some(if 2 * field >= 1 << count { field.wrapping_sub(1 << count) } else { field } as u32)
    });
    let inserts = fields().map(|(offset, count)| [0x9c3a_65f1, 0x5b7e_d20d, offset, count]).collect();
    check(Core(Op::BitFieldInsert), (&[Scalar::Int; 4], Scalar::Int), inserts, |[x, new, offset, count]| {
        Some(x ^ ((field(x, offset, count) ^ field(new, 0, count)) << offset) as u32)
    });
}

#[test]
fn comparisons() {
    let relations: [([Op; 4], &[Ordering]); 6] = [
        ([Op::IEqual, Op::IEqual, Op::FOrdEqual, Op::FUnordEqual], &[Equal]),
        ([Op::INotEqual, Op::INotEqual, Op::FOrdNotEqual, Op::FUnordNotEqual], &[Less, Greater]),
        ([Op::ULessThan, Op::SLessThan, Op::FOrdLessThan, Op::FUnordLessThan], &[Less]),
        ([Op::UGreaterThan, Op::SGreaterThan, Op::FOrdGreaterThan, Op::FUnordGreaterThan], &[Greater]),
        ([Op::ULessThanEqual, Op::SLessThanEqual, Op::FOrdLessThanEqual, Op::FUnordLessThanEqual], &[Less, Equal]),
        (
            [Op::UGreaterThanEqual, Op::SGreaterThanEqual, Op::FOrdGreaterThanEqual, Op::FUnordGreaterThanEqual],
            &[Greater, Equal],
        ),
    ];
    let (integers, floats) = ((&[Scalar::Int; 2][..], Scalar::Bool), (&[Scalar::Float; 2][..], Scalar::Bool));
    let special = |arity| combinations(&SPECIAL_FLOATS.map(f32::to_bits), arity);
    for ([unsigned, signed, ordered, unordered], holds) in relations {
        let truth = |order| Some(holds.contains(&order).into());
        check(Core(unsigned), integers, integer_cases(2), |[a, b, _]| truth(a.cmp(&b)));
        check(Core(signed), integers, integer_cases(2), |[a, b, _]| truth((a as i32).cmp(&(b as i32))));
        for (op, with_nan) in [(ordered, 0), (unordered, 1)] {
            let order = |[a, b, _]: [u32; 3]| f32::from_bits(a).partial_cmp(&f32::from_bits(b));
            check(Core(op), floats, special(2), |case| order(case).map_or(Some(with_nan), truth));
        }
    }
    let test = (&[Scalar::Float][..], Scalar::Bool);
    check(Core(Op::IsNan), test, special(1), |[a, ..]| Some(f32::from_bits(a).is_nan().into()));
    check(Core(Op::IsInf), test, special(1), |[a, ..]| Some(f32::from_bits(a).is_infinite().into()));
}

#[test]
fn logic() {
    let tables = [
        (Op::LogicalAnd, 2, [0, 0, 0, 1]),
        (Op::LogicalOr, 2, [0, 1, 1, 1]),
        (Op::LogicalEqual, 2, [1, 0, 0, 1]),
        (Op::LogicalNotEqual, 2, [0, 1, 1, 0]),
        (Op::LogicalNot, 1, [1, 0, 1, 0]),
    ];
    for (op, arity, table) in tables {
        let types = (&[Scalar::Bool; 2][..arity], Scalar::Bool);
        check(Core(op), types, combinations(&[0, 1], 2), |[a, b, _]| Some(table[(a + 2 * b) as usize]));
    }
}

#[test]
fn conversions() {
    let (to_float, to_int) = ((&[Scalar::Int][..], Scalar::Float), (&[Scalar::Float][..], Scalar::Int));
    let floats = || combinations(&FLOATS.map(f32::to_bits), 1);
    check(Core(Op::ConvertUToF), to_float, integer_cases(1), |[a, ..]| Some((a as f32).to_bits()));
    check(Core(Op::ConvertSToF), to_float, integer_cases(1), |[a, ..]| Some((a as i32 as f32).to_bits()));
    check(Core(Op::ConvertFToS), to_int, floats(), |[a, ..]| Some(f32::from_bits(a) as i32 as u32));
    check(Core(Op::ConvertFToU), to_int, floats(), |[a, ..]| (a >> 31 == 0).then(|| f32::from_bits(a) as u32));
    let halves = [1.0003, -2049.5, 1e-5, 1e6].map(|x: f32| [x.to_bits()]);
    let quantized = results(Core(Op::QuantizeToF16), &[Scalar::Float], Scalar::Float, &halves);
    assert_eq!(quantized, [1.0, -2050.0, 0.0, f32::INFINITY].map(f32::to_bits));
    let scalings = [(0.75, 4), (-3.0, -2), (2_f32.powi(-100), 200), (2_f32.powi(100), -220), (1.0, -1000)];
    let cases = scalings.map(|(x, exponent): (f32, i32)| [x.to_bits(), exponent as u32]).to_vec();
    check(Extended(Glsl::Ldexp), (&[Scalar::Float, Scalar::Int], Scalar::Float), cases, |[x, exponent]| {
        Some(((f64::from(f32::from_bits(x)) * 2_f64.powi(exponent as i32)) as f32).to_bits())
    });
}

/// The instruction, its arity, the relative and absolute error allowed, and the true function,
/// which is not finite where the result is undefined.
type FloatRow = (Instruction, usize, f64, f64, fn(f64, f64, f64) -> f64);

fn defined_if(holds: bool, value: f64) -> f64 {
    if holds { value } else { f64::NAN }
}

/// A quotient that is within rounding of a whole number may fall on either side of it.
fn clear_quotient(a: f64, b: f64) -> f64 {
    defined_if((a / b - (a / b).round()).abs() > 0.01, a / b)
}

const FLOAT_ROWS: &[FloatRow] = &[
    (Core(Op::FNegate), 1, 0.0, 0.0, |a, _, _| -a),
    (Core(Op::FAdd), 2, TIGHT, 0.0, |a, b, _| a + b),
    (Core(Op::FSub), 2, TIGHT, 0.0, |a, b, _| a - b),
    (Core(Op::FMul), 2, TIGHT, 0.0, |a, b, _| a * b),
    (Core(Op::FDiv), 2, TIGHT, 0.0, |a, b, _| a / b),
    (Core(Op::FRem), 2, 0.0, 1e-5, |a, b, _| a - b * clear_quotient(a, b).trunc()),
    (Core(Op::FMod), 2, 0.0, 1e-5, |a, b, _| a - b * clear_quotient(a, b).floor()),
    (Extended(Glsl::Round), 1, 0.0, 0.0, |a, _, _| defined_if(a.abs().fract() != 0.5, a.round())),
    (Extended(Glsl::RoundEven), 1, 0.0, 0.0, |a, _, _| a.round_ties_even()),
    (Extended(Glsl::Trunc), 1, 0.0, 0.0, |a, _, _| a.trunc()),
    (Extended(Glsl::Floor), 1, 0.0, 0.0, |a, _, _| a.floor()),
    (Extended(Glsl::Ceil), 1, 0.0, 0.0, |a, _, _| a.ceil()),
    (Extended(Glsl::Fract), 1, TIGHT, 0.0, |a, _, _| a - a.floor()),
    (Extended(Glsl::FAbs), 1, 0.0, 0.0, |a, _, _| a.abs()),
    (Extended(Glsl::FSign), 1, 0.0, 0.0, |a, _, _| if a == 0.0 { 0.0 } else { a.signum() }),
    (Extended(Glsl::Radians), 1, TIGHT, 0.0, |a, _, _| a.to_radians()),
    (Extended(Glsl::Degrees), 1, TIGHT, 0.0, |a, _, _| a.to_degrees()),
    (Extended(Glsl::Sin), 1, TIGHT, 0.0, |a, _, _| a.sin()),
    (Extended(Glsl::Cos), 1, TIGHT, 0.0, |a, _, _| a.cos()),
    (Extended(Glsl::Tan), 1, TIGHT, 0.0, |a, _, _| a.tan()),
    (Extended(Glsl::Asin), 1, LOOSE, 0.0, |a, _, _| a.asin()),
    (Extended(Glsl::Acos), 1, LOOSE, 0.0, |a, _, _| a.acos()),
    (Extended(Glsl::Atan), 1, LOOSE, 0.0, |a, _, _| a.atan()),
    (Extended(Glsl::Atan2), 2, LOOSE, 0.0, |a, b, _| defined_if(a != 0.0 || b != 0.0, a.atan2(b))),
    (Extended(Glsl::Sinh), 1, 1e-5, 2e-7, |a, _, _| a.sinh()),
    (Extended(Glsl::Cosh), 1, 1e-5, 0.0, |a, _, _| a.cosh()),
    (Extended(Glsl::Tanh), 1, TIGHT, 2e-7, |a, _, _| a.tanh()),
    (Extended(Glsl::Asinh), 1, TIGHT, 2e-7, |a, _, _| a.asinh()),
    (Extended(Glsl::Acosh), 1, TIGHT, 2e-7, |a, _, _| a.acosh()),
    (Extended(Glsl::Atanh), 1, TIGHT, 2e-7, |a, _, _| a.atanh()),
    (Extended(Glsl::Pow), 2, TIGHT, 1e-37, |a, b, _| defined_if(a > 0.0 && a.powf(b) < 1e38, a.powf(b))),
    (Extended(Glsl::Exp), 1, 1e-5, 0.0, |a, _, _| a.exp()),
    (Extended(Glsl::Log), 1, TIGHT, 0.0, |a, _, _| a.ln()),
    (Extended(Glsl::Exp2), 1, TIGHT, 0.0, |a, _, _| a.exp2()),
    (Extended(Glsl::Log2), 1, TIGHT, 0.0, |a, _, _| a.log2()),
    (Extended(Glsl::Sqrt), 1, TIGHT, 0.0, |a, _, _| a.sqrt()),
    (Extended(Glsl::InverseSqrt), 1, TIGHT, 0.0, |a, _, _| 1.0 / a.sqrt()),
    (Extended(Glsl::FMin), 2, 0.0, 0.0, |a, b, _| a.min(b)),
    (Extended(Glsl::FMax), 2, 0.0, 0.0, |a, b, _| a.max(b)),
    (Extended(Glsl::NMin), 2, 0.0, 0.0, |a, b, _| a.min(b)),
    (Extended(Glsl::NMax), 2, 0.0, 0.0, |a, b, _| a.max(b)),
    (Extended(Glsl::FClamp), 3, 0.0, 0.0, |a, b, c| defined_if(b <= c, a.max(b).min(c))),
    (Extended(Glsl::NClamp), 3, 0.0, 0.0, |a, b, c| defined_if(b <= c, a.max(b).min(c))),
    (Extended(Glsl::FMix), 3, TIGHT, 1e-4, |a, b, c| a * (1.0 - c) + b * c),
    (Extended(Glsl::Fma), 3, TIGHT, 0.0, |a, b, c| a * b + c),
    (Extended(Glsl::Step), 2, 0.0, 0.0, |edge, x, _| f64::from(x >= edge)),
    (Extended(Glsl::SmoothStep), 3, TIGHT, 0.0, |low, high, x| {
        let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
        defined_if(low < high, t * t * (3.0 - 2.0 * t))
    }),
];

#[test]
fn float_instructions() {
    let fine: Vec<f32> = (-100..=100).map(|step| step as f32 / 100.0).chain(FLOATS).collect();
    let coarse: Vec<f32> = FLOATS.into_iter().step_by(2).collect();
    for &(instruction, arity, relative, absolute, function) in FLOAT_ROWS {
        let exact = |case: &[u32; 3]| {
            let [a, b, c] = case.map(|bits| f64::from(f32::from_bits(bits)));
            function(a, b, c)
        };
        let values = [&fine[..], &FLOATS, &coarse][arity - 1];
        let cases = combinations(values, arity).into_iter().map(|case| case.map(f32::to_bits));
        let cases: Vec<[u32; 3]> = cases.filter(|case| exact(case).is_finite()).collect();
        for (case, bits) in cases.iter().zip(results(instruction, &[Scalar::Float; 3][..arity], Scalar::Float, &cases))
        {
            let (got, wanted) = (f64::from(f32::from_bits(bits)), exact(case));
            let close = (got - wanted).abs() <= relative * wanted.abs() + absolute;
            assert!(close, "{instruction:?} of {:?} is {got}, not {wanted}", &case.map(f32::from_bits)[..arity]);
        }
    }
}

#[test]
fn instructions_that_glsl_has_no_words_for() {
    let mut a = Assembler::new();
    let (int, two) = (a.ty(Scalar::Int), a.constant(2));
    let (vector, array, twin) = (
        a.declare(Op::TypeVector, &[int, 3]),
        a.declare(Op::TypeArray, &[int, two]),
        a.declare(Op::TypeArray, &[int, two]),
    );
    let [x, y, index] = [0, 1, 2].map(|index| a.input(Scalar::Int, index));
    let (zeros, undefined) = (a.global(Op::ConstantNull, vector, &[]), a.global(Op::Undef, vector, &[]));
    let first = a.value(Op::CompositeInsert, vector, &[x, zeros, 0]);
    let second = a.value(Op::VectorInsertDynamic, vector, &[first, y, index]);
    let shuffled = a.value(Op::VectorShuffle, vector, &[undefined, second, 5, !0, 3]);
    let pair = a.value(Op::CompositeConstruct, array, &[x, y]);
    let copy = a.value(Op::CopyLogical, twin, &[pair]);
    let values = [
        a.value(Op::CompositeExtract, int, &[shuffled, 0]),
        a.value(Op::VectorExtractDynamic, int, &[shuffled, index]),
        a.value(Op::CompositeExtract, int, &[copy, 1]),
    ];
    (0..).zip(values).for_each(|(index, value)| a.output(Scalar::Int, index, value));
    let (target, source, device, relaxed) = (a.word(1, 3), a.word(0, 0), a.constant(1), a.constant(0));
    a.emit(Op::CopyMemory, &[target, source]);
    for op in [Op::AtomicIIncrement, Op::AtomicIIncrement, Op::AtomicIDecrement] {
        a.value(op, int, &[target, device, relaxed]);
    }
    assert_eq!(run(&spirv(&a.finish()), &[10, 20, 2], 4), [20, 10, 20, 11]);
}
