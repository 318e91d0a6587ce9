// Must give what IEEE 754 does for NaNs, infinities and -0, in the functions that are expanded into several instructions.
// @buffer 0 words nan inf -0.0 -2.0 -2.5
// @buffer 1 zero 16
// @expect 1 nan -0.0 ~-1.0 ~-0.964028 nan ~1.570796 -0.0 -0.0 nan nan ~2.356194 ~-2.466852 0.0 -0.0 -0.5 nan
#version 450
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32); // SignedZeroInfNanPreserve
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer In { float nan, inf, minus_zero, whole, broken; };
layout(binding = 1) writeonly buffer Out { float o[16]; };
void main() {
    float part;
    o = float[](
        tanh(nan), tanh(minus_zero), tanh(-inf), tanh(whole),
        atan(nan), atan(inf), sinh(minus_zero), atanh(minus_zero),
        atan(nan, whole), atan(inf, nan), atan(inf, -inf), atan(whole, broken),
        modf(inf, part), modf(whole, part), modf(broken, part), modf(nan, part));
}
