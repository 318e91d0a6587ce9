//! Global variables of GLSL that are initialised or assigned once, and the initialisers of uniforms.

use genlab_frontend::Stage;

use crate::forms::compile;
use crate::support::{glsl, import, optimised, run};

#[test]
fn a_global_that_only_holds_one_constant_is_a_table() {
    let cases = [
        ("uint a[3] = uint[](5u, 6u, 7u);", "dst[0] = a[i];"),
        ("uint a[2][2] = {{1u, 2u}, {3u, 7u}};", "dst[0] = a[i - 1u][i / 2u];"),
        ("struct S { bool on; uint a[3]; }; S s = S(true, uint[](5u, 6u, 7u));", "if (s.on) dst[0] = s.a[i];"),
        ("struct S { uvec2 v; }; S s[3] = {S(uvec2(1)), S(uvec2(2)), S(uvec2(3, 7))};", "dst[0] = s[i].v.y;"),
        ("uint a[3]; uint get(uint i) { return a[i]; }", "a = uint[](5u, 6u, 7u); dst[0] = get(i);"),
        ("uint a[3]; void set() { a = uint[](5u, 6u, 7u); }", "set(); dst[0] = a[i];"),
        ("layout(constant_id = 0) const uint N = 7u; uint a[3] = uint[](5u, 6u, N);", "dst[0] = a[i];"),
    ];
    for (globals, body) in cases {
        let module =
            glsl(&format!("layout(binding = 0) buffer Input {{ uint i; }}; {globals} void main() {{ {body} }}"));
        assert_eq!(run(&module, &[2], 1), [7], "{globals}");
        assert!(optimised(import(&module)).variables.is_empty(), "{globals}");
    }
}

#[test]
fn an_initialised_global_may_be_written() {
    let module = glsl(
        "layout(binding = 0) buffer Input { uint i; }; uint a[3] = uint[](5u, 6u, 7u), b[2] = uint[](1u, 2u);
        void main() { a[i] += 10u; if (i > 1u) b = uint[](3u, 4u); dst[0] = a[1] + a[2]; dst[1] = b[i & 1u]; }",
    );
    assert_eq!([run(&module, &[1], 2), run(&module, &[2], 2)], [[23, 2], [23, 3]]);
}

#[test]
fn uniforms_keep_their_initialisers() {
    let bits = |floats: &[f32]| floats.iter().map(|x| x.to_bits()).collect::<Vec<u32>>();
    let cases: [(&str, &str, Vec<u32>, &[u32]); 8] = [
        ("uniform int a = 3 + 4, b, c = -1;", "a + b + c", vec![7, !0], &[0, 8]),
        ("const float K = 2.0;\nuniform\nvec2 a =\nvec2(K, sqrt(16.0));", "a.x", bits(&[2.0, 4.0]), &[0, 4]),
        ("layout(location = 3) uniform bool a = true; uniform bool b = false;", "a || b", vec![1, 0], &[0, 4]),
        ("uniform float a[2] = float[2](0.5, 0.25);", "a[1]", bits(&[0.5, 0.25]), &[0, 16]),
        ("uniform float a[] = float[](0.5, 0.25);", "a[int(gl_FragCoord.x)]", bits(&[0.5, 0.25]), &[0, 16]),
        ("uniform ivec2[] a = {ivec2(1, 2), {3, 4},};", "a[int(gl_FragCoord.x)].x", vec![1, 2, 3, 4], &[0, 4, 16, 20]),
        ("uniform mat2 a = mat2(1.0, 2.0, 3.0, 4.0);", "a[1].x", bits(&[1.0, 2.0, 3.0, 4.0]), &[0, 4, 16, 20]),
        ("uniform struct S { int n; float x; } s = S(1, 0.0); float g = 2.0;", "s.x + g", vec![1, 0], &[0, 4]),
    ];
    for (uniforms, used, values, addresses) in cases {
        let text = format!("#version 430\n{uniforms}\nout vec4 colour; void main() {{ colour = vec4({used}); }}");
        let shader = import(&compile(Stage::Fragment, &text));
        let expected: Vec<(u32, u32)> = addresses.iter().copied().zip(values).collect();
        assert_eq!(shader.interface.buffers.values().next().unwrap().initial, expected, "{uniforms}");
        assert_eq!(shader.to_string().parse::<genlab_ir::Shader>().unwrap().interface, shader.interface);
    }
}
