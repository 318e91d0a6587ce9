//! SPIR-V's arithmetic and GLSL.std.450, with operands for which Vulkan defines the result.

/// What each scalar of an operand is drawn from.
#[derive(Clone, Copy)]
pub enum Values {
    /// Any bits, often those at the edge of a range.
    Bits,
    /// Integers, ends included.
    Whole(i32, i32),
    Real(f32, f32),
    /// Multiples of a quarter, so that ties and equal pairs are common.
    Quarters,
    Among(&'static [f32]),
    /// The elements of a square matrix of this size with a heavy diagonal.
    Invertible(usize),
}
use Values::{Among, Bits, Invertible, Quarters, Real, Whole};

/// A type's name and its values.
pub type Operand = (&'static str, Values);

/// Instructions with one signature. A name without `Op` is of GLSL.std.450.
pub struct Family {
    pub names: &'static str,
    pub operands: &'static [Operand],
    pub result: &'static str,
    /// The most that a float may differ, over the larger of 1 and its size. Other scalars must be equal.
    pub tolerance: f32,
}

const EXACT: f32 = 0.0;
/// A few roundings in another order, or another approximation that is good to the last bits.
const ROUNDED: f32 = 1e-5;
/// Vulkan allows these about 5e-4, and lavapipe's `asin` uses most of that.
const COARSE: f32 = 5e-4;

const BOOL: Operand = ("bool", Whole(0, 1));
const INT: Operand = ("int", Bits);
const SMALL: Operand = ("int", Whole(-2, 2));
const FIELD: Operand = ("int", Whole(0, 16));
const FLOAT: Operand = ("float", Real(-4.0, 4.0));
const POSITIVE: Operand = ("float", Real(0.01, 50.0));
const NEGATIVE: Operand = ("float", Real(-3.0, -0.01));
const QUARTER: Operand = ("float", Quarters);
const SPECIAL: Operand = ("float", Among(&[0.0, -0.0, 1.0, -2.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN]));
const VEC2: Operand = ("vec2", Real(-1.2, 1.2));
const VEC3: Operand = ("vec3", Real(-1.0, 1.0));
const VEC4: Operand = ("vec4", Real(-1.2, 1.2));
const MAT3: Operand = ("mat3", Real(-1.0, 1.0));

const fn family(names: &'static str, operands: &'static [Operand], result: &'static str, tolerance: f32) -> Family {
    Family { names, operands, result, tolerance }
}

pub const INTEGERS: &[Family] = &[
    family("OpSNegate OpNot OpBitCount OpBitReverse SAbs SSign FindILsb FindSMsb FindUMsb", &[INT], "int", EXACT),
    family("OpIAdd OpISub OpIMul OpBitwiseAnd OpBitwiseOr OpBitwiseXor UMin UMax SMin SMax", &[INT, INT], "int", EXACT),
    family("OpIAddCarry OpISubBorrow OpUMulExtended OpSMulExtended", &[INT, INT], "int_int", EXACT),
    family("OpUDiv OpUMod OpSDiv", &[INT, ("int", Whole(1, 1000))], "int", EXACT),
    family("OpUDiv OpUMod OpSDiv", &[INT, ("int", Whole(-1000, -2))], "int", EXACT),
    // Vulkan leaves these undefined for negative operands, and lavapipe's OpSMod then has the dividend's sign.
    family("OpSRem OpSMod", &[("int", Whole(0, i32::MAX)), ("int", Whole(1, 1000))], "int", EXACT),
    family(
        "OpShiftLeftLogical OpShiftRightLogical OpShiftRightArithmetic",
        &[INT, ("int", Whole(0, 31))],
        "int",
        EXACT,
    ),
    family("OpBitFieldUExtract OpBitFieldSExtract", &[INT, FIELD, FIELD], "int", EXACT),
    family("OpBitFieldInsert", &[INT, INT, FIELD, FIELD], "int", EXACT),
    family("UClamp", &[INT, ("int", Whole(0, 99)), ("int", Whole(i32::MIN, -1))], "int", EXACT),
    family("SClamp", &[INT, ("int", Whole(i32::MIN, 0)), ("int", Whole(0, 99))], "int", EXACT),
    family("OpConvertUToF OpConvertSToF", &[INT], "float", EXACT),
    family("OpConvertFToS", &[("float", Real(-2e6, 2e6))], "int", EXACT),
    family("OpConvertFToU", &[("float", Real(0.0, 4e9))], "int", EXACT),
    family("OpBitcast", &[FLOAT], "int", EXACT),
];

pub const TESTS: &[Family] = &[
    family("OpLogicalNot", &[BOOL], "bool", EXACT),
    family("OpLogicalAnd OpLogicalOr OpLogicalEqual OpLogicalNotEqual", &[BOOL, BOOL], "bool", EXACT),
    family("OpAny OpAll", &[("bvec3", Whole(0, 1))], "bool", EXACT),
    family("OpSelect", &[BOOL, INT, INT], "int", EXACT),
    family("OpIEqual OpINotEqual", &[SMALL, SMALL], "bool", EXACT),
    family("OpULessThan OpULessThanEqual OpUGreaterThan OpUGreaterThanEqual", &[SMALL, SMALL], "bool", EXACT),
    family("OpSLessThan OpSLessThanEqual OpSGreaterThan OpSGreaterThanEqual", &[SMALL, SMALL], "bool", EXACT),
    family("OpIsNan OpIsInf", &[SPECIAL], "bool", EXACT),
    family("OpFOrdEqual OpFOrdNotEqual OpFUnordEqual OpFUnordNotEqual", &[SPECIAL, SPECIAL], "bool", EXACT),
    family("OpFOrdLessThan OpFOrdLessThanEqual", &[SPECIAL, SPECIAL], "bool", EXACT),
    family("OpFOrdGreaterThan OpFOrdGreaterThanEqual", &[SPECIAL, SPECIAL], "bool", EXACT),
    family("OpFUnordLessThan OpFUnordLessThanEqual", &[SPECIAL, SPECIAL], "bool", EXACT),
    family("OpFUnordGreaterThan OpFUnordGreaterThanEqual", &[SPECIAL, SPECIAL], "bool", EXACT),
];

pub const FLOATS: &[Family] = &[
    family("OpFNegate RoundEven Trunc Floor Ceil Fract FAbs FSign", &[QUARTER], "float", EXACT),
    family("Round", &[FLOAT], "float", EXACT),
    family("OpQuantizeToF16", &[("float", Among(&[1.0003, -2048.5, 0.1, 1e-5, 1e6, -1e6]))], "float", EXACT),
    family("OpFAdd OpFSub OpFMul FMin FMax", &[FLOAT, FLOAT], "float", EXACT),
    family("NMin NMax", &[SPECIAL, SPECIAL], "float", EXACT),
    family("FClamp NClamp", &[FLOAT, NEGATIVE, POSITIVE], "float", EXACT),
    family("Step", &[QUARTER, QUARTER], "float", EXACT),
    family("Modf ModfStruct", &[FLOAT], "float_float", EXACT),
    family("Frexp FrexpStruct", &[FLOAT], "float_int", EXACT),
    family("Ldexp", &[FLOAT, ("int", Whole(-20, 100))], "float", EXACT),
    family("OpFDiv OpFRem OpFMod", &[FLOAT, POSITIVE], "float", ROUNDED),
    family("OpFDiv OpFRem OpFMod", &[FLOAT, NEGATIVE], "float", ROUNDED),
    family("Fma FMix", &[FLOAT, FLOAT, FLOAT], "float", ROUNDED),
    family("SmoothStep", &[NEGATIVE, POSITIVE, FLOAT], "float", ROUNDED),
    family("Radians Degrees Sin Cos Sinh Cosh Tanh Asinh Exp Exp2", &[FLOAT], "float", ROUNDED),
    family("Tan", &[("float", Real(-1.5, 1.5))], "float", ROUNDED),
    family("Log Log2 Sqrt InverseSqrt", &[POSITIVE], "float", ROUNDED),
    family("Pow", &[POSITIVE, FLOAT], "float", ROUNDED),
    family("Acosh", &[("float", Real(1.01, 50.0))], "float", ROUNDED),
    family("Atanh", &[("float", Real(-0.99, 0.99))], "float", ROUNDED),
    family("Asin Acos", &[("float", Real(-1.0, 1.0))], "float", COARSE),
    family("Atan", &[FLOAT], "float", COARSE),
    family("Atan2", &[FLOAT, FLOAT], "float", COARSE),
];

pub const VECTORS: &[Family] = &[
    family("PackUnorm4x8 PackSnorm4x8", &[VEC4], "int", EXACT),
    family("PackUnorm2x16 PackSnorm2x16", &[VEC2], "int", EXACT),
    // The rounding is the driver's choice, so these need none.
    family("PackHalf2x16", &[("vec2", Quarters)], "int", EXACT),
    family("UnpackUnorm4x8 UnpackSnorm4x8", &[INT], "vec4", ROUNDED),
    family("UnpackUnorm2x16 UnpackSnorm2x16", &[INT], "vec2", ROUNDED),
    family("UnpackHalf2x16", &[INT], "vec2", EXACT),
    family("Length", &[VEC3], "float", ROUNDED),
    family("Normalize", &[VEC3], "vec3", ROUNDED),
    family("OpDot Distance", &[VEC3, VEC3], "float", ROUNDED),
    family("Cross Reflect", &[VEC3, VEC3], "vec3", ROUNDED),
    family("FaceForward", &[VEC3, VEC3, VEC3], "vec3", EXACT),
    family("Refract", &[VEC3, VEC3, ("float", Real(0.5, 1.5))], "vec3", ROUNDED),
    family("OpVectorTimesScalar", &[VEC3, FLOAT], "vec3", EXACT),
    family("OpMatrixTimesScalar", &[MAT3, FLOAT], "mat3", EXACT),
    family("OpTranspose", &[MAT3], "mat3", EXACT),
    family("OpOuterProduct", &[VEC3, VEC3], "mat3", EXACT),
    family("OpVectorTimesMatrix", &[VEC3, MAT3], "vec3", ROUNDED),
    family("OpMatrixTimesVector", &[MAT3, VEC3], "vec3", ROUNDED),
    family("OpMatrixTimesMatrix", &[MAT3, MAT3], "mat3", ROUNDED),
    family("Determinant", &[("mat2", Invertible(2))], "float", ROUNDED),
    family("Determinant", &[MAT3], "float", ROUNDED),
    family("Determinant", &[("mat4", Real(-1.0, 1.0))], "float", ROUNDED),
    family("MatrixInverse", &[("mat2", Invertible(2))], "mat2", ROUNDED),
    family("MatrixInverse", &[("mat3", Invertible(3))], "mat3", ROUNDED),
    family("MatrixInverse", &[("mat4", Invertible(4))], "mat4", ROUNDED),
];
