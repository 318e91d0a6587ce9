//! Functions of whole vectors and matrices, against values worked out from their definitions.

use crate::support::{glsl, run};

/// Column after column, so `v` is (1, 2, 2, 4) and `w` is (0, 3, -4, 1).
const MATRIX: [f32; 16] = [1.0, 2.0, 2.0, 4.0, 0.0, 3.0, -4.0, 1.0, 2.0, 0.0, 1.0, 0.0, -1.0, 1.0, 0.0, 2.0];

/// Expressions of type `vec4`, which may use the variables `part`, `exponent` and `bits`.
const ROWS: &[(&str, [f32; 4])] = &[
    ("vec4(dot(v, w), length(v), length(w.z), distance(v.xy, w.xy))", [2.0, 5.0, 4.0, std::f32::consts::SQRT_2]),
    ("normalize(v)", [0.2, 0.4, 0.4, 0.8]),
    ("vec4(cross(v.xyz, w.xyz), 0)", [-14.0, 4.0, 3.0, 0.0]),
    ("vec4(faceforward(v.xy, v.xy, w.xy), faceforward(v.xy, v.xy, w.zw))", [-1.0, -2.0, 1.0, 2.0]),
    ("reflect(v, w)", [1.0, -10.0, 18.0, 0.0]),
    ("vec4(refract(w.yz / 5, vec2(0, 1), 4.0 / 3), refract(w.yz / 5, vec2(0, 1), 2.0))", [0.8, -0.6, 0.0, 0.0]),
    ("v * w.y", [3.0, 6.0, 6.0, 12.0]),
    ("(m * w.y)[1]", [0.0, 9.0, -12.0, 3.0]),
    ("m * v", [1.0, 12.0, -4.0, 14.0]),
    ("v * m", [25.0, 2.0, 4.0, 9.0]),
    ("(m * m)[1]", [-9.0, 10.0, -16.0, 5.0]),
    ("vec4(mat3x2(m) * mat2x3(m))", [5.0, 8.0, -8.0, 9.0]),
    ("vec4(outerProduct(v.xyz, w.yz)[1], 0)", [-4.0, -8.0, -8.0, 0.0]),
    ("vec4(transpose(mat3x2(m))[1], 0)", [2.0, 3.0, 0.0, 0.0]),
    ("vec4(determinant(mat2(m)), determinant(mat3(m)), determinant(m), 0)", [3.0, -25.0, -5.0, 0.0]),
    ("vec4(inverse(mat2(m)) * v.xy, inverse(mat2(m)) * w.xy)", [1.0, 0.0, 0.0, 1.0]),
    ("vec4(inverse(mat3(m)) * (mat3(m) * v.xyw), 0)", [1.0, 2.0, 4.0, 0.0]),
    ("inverse(m) * (m * vec4(1, 2, 3, 4))", [1.0, 2.0, 3.0, 4.0]),
    ("vec4(any(lessThan(w, vec4(0))), all(lessThan(w, v)), all(lessThan(w.xz, v.xz)), v == w)", [1.0, 0.0, 1.0, 0.0]),
    ("mix(v, w, lessThan(v, w))", [1.0, 3.0, 2.0, 4.0]),
    ("vec4((v + w)[int(v.y)], m[int(v.x)][int(w.y)], clamp(w.yz, 0.0, 1.0))", [-2.0, 1.0, 1.0, 0.0]),
    ("vec4(modf(w.yz * 0.8, part), part)", [0.4, -0.2, 2.0, -3.0]),
    ("vec4(frexp(w.yz, exponent), exponent)", [0.75, -0.5, 2.0, 3.0]),
    ("vec4(frexp(w.xw / 8, exponent), exponent)", [0.0, 0.5, 0.0, -2.0]),
    ("vec4(uvec4(packUnorm4x8(w / 2.5)) >> uvec4(0, 8, 16, 24) & 255u)", [0.0, 255.0, 0.0, 102.0]),
    ("vec4(uvec4(packSnorm4x8(w / 3.5)) >> uvec4(0, 8, 16, 24) & 255u)", [0.0, 109.0, 129.0, 36.0]),
    ("vec4(uvec2(packUnorm2x16(v.xw / 5)) >> uvec2(0, 16) & 65535u, 0, 0)", [13107.0, 52428.0, 0.0, 0.0]),
    ("vec4(uvec2(packSnorm2x16(w.zy / 7)) >> uvec2(0, 16) & 65535u, 0, 0)", [46812.0, 14043.0, 0.0, 0.0]),
    ("vec4(uvec2(packHalf2x16(w.zw)) >> uvec2(0, 16) & 65535u, 0, 0)", [50176.0, 15360.0, 0.0, 0.0]),
    ("unpackUnorm4x8(bits) * 255", [0.0, 60.0, 128.0, 193.0]),
    ("unpackSnorm4x8(bits) * 127", [0.0, 60.0, -127.0, -63.0]),
    ("vec4(unpackUnorm2x16(bits) * 65535, unpackSnorm2x16(bits) * 32767)", [15360.0, 49536.0, 15360.0, -16000.0]),
    ("vec4(unpackHalf2x16(bits), 0, 0)", [1.0, -2.75, 0.0, 0.0]),
];

#[test]
fn vector_and_matrix_functions() {
    let statements: String = ROWS.iter().map(|(expression, _)| format!("put({expression});\n")).collect();
    let module = glsl(&format!(
        "layout(binding = 0) readonly buffer Input {{ mat4 m; uint bits; }};
        uint next = 0;
        void put(vec4 result) {{ for (int i = 0; i < 4; i++) dst[next++] = floatBitsToUint(result[i]); }}
        void main() {{ vec4 v = m[0], w = m[1]; vec2 part; ivec2 exponent; {statements} }}"
    ));
    let input = [&MATRIX.map(f32::to_bits)[..], &[0xc180_3c00]].concat();
    for ((expression, expected), got) in ROWS.iter().zip(run(&module, &input, 4 * ROWS.len()).as_chunks::<4>().0) {
        let got = got.map(f32::from_bits);
        let close = got.iter().zip(expected).all(|(got, wanted)| (got - wanted).abs() <= 1e-5 + 1e-6 * wanted.abs());
        assert!(close, "{expression} is {got:?}, not {expected:?}");
    }
}
