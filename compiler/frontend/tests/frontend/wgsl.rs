//! Valid WGSL that naga does not read by itself.

use genlab_frontend::{Error, ErrorKind, Language, Module};

use crate::support::{import, lacking, optimised, read, run};

fn try_wgsl(directives: &str, items: &str, body: &str) -> Result<Module, Error> {
    let text = format!(
        "{directives}
        @group(0) @binding(0) var<storage, read> src: array<u32>;
        @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
        {items}
        @compute @workgroup_size(1) fn main() {{ {body} }}"
    );
    read(Language::Wgsl, text.as_bytes())
}

/// The first word of the output, from the input 0, 1, 2 and so on.
fn first(directives: &str, items: &str, body: &str) -> u32 {
    let module = try_wgsl(directives, items, body).unwrap_or_else(|error| panic!("{error}"));
    run(&module, &Vec::from_iter(0..16), 4)[0]
}

#[test]
fn any_pointer_is_an_argument() {
    let bump = "fn bump(p: ptr<function, u32>) -> u32 { let old = *p; *p = old * 10 + 1; return old; }";
    let cases = [
        ("struct S { a: u32, b: u32 }", "var s = S(1, 2); _ = bump(&s.b); dst[0] = s.a + s.b;", 22),
        ("", "var a = array(1u, 2, 3); var n = 4u; _ = bump(&a[src[2]]); _ = bump(&n); dst[0] = a[2] + n;", 72),
        ("", "var a = array(1u, 2); var i = 0; let p = &a[i]; i = 1; _ = bump(p); dst[0] = a[0];", 11),
        ("", "var a = array(1u, 0, 7); dst[0] = bump(&a[bump(&a[src[1]]) + 2]) + a[1] + a[2];", 79),
        (
            "struct S { n: u32, a: array<u32, 3> }
            fn each(p: ptr<function, array<u32, 3>>, n: i32) { var k = 1; for (var i = 0; i < n; i += k) { _ = bump(&p[i]); } }",
            "var s: array<S, 2>; s[1].a[1] = 4; each(&s[src[1]].a, 2); dst[0] = s[1].a[0] + s[1].a[1] + s[0].a[0];",
            42,
        ),
        (
            "fn twice(p: ptr<function, vec2f>) { *p *= 2; p.y += 1; }",
            "var m = mat2x2f(1, 2, 3, 4); twice(&m[src[1]]); dst[0] = u32(m[1].y);",
            9,
        ),
        (
            "var<private> g: array<u32, 4>; fn put(p: ptr<private, u32>, v: u32) { *p = v; }",
            "put(&g[src[3]], 8); dst[0] = g[3];",
            8,
        ),
        (
            "fn last(p: ptr<storage, array<u32>>) -> u32 { return p[arrayLength(p) - 1]; }
            fn put(p: ptr<storage, u32, read_write>, v: u32) { *p = v; } fn unused(p: ptr<uniform, u32>) {}",
            "put(&dst[src[0]], last(&src));",
            15,
        ),
        (
            "var<workgroup> n: array<atomic<u32>, 2>; fn add(p: ptr<workgroup, atomic<u32>>) -> u32 { return atomicAdd(p, 3); }",
            "_ = add(&n[src[1]]); dst[0] = add(&n[1]) + add(&n[0]);",
            3,
        ),
    ];
    for (items, body, expected) in cases {
        assert_eq!(first("", &format!("{bump} {items}"), body), expected, "{body}");
    }
}

#[test]
fn a_pointer_argument_copies_nothing() {
    let items = "struct S { n: u32, a: array<u32, 40> } fn put(p: ptr<function, array<u32, 40>>) { p[src[1]] = 5; }";
    let shader = optimised(import(&try_wgsl("", items, "var s: S; put(&s.a); dst[0] = s.a[src[2]];").unwrap()));
    assert_eq!(shader.variables.values().map(|variable| variable.dwords).sum::<u32>(), 40);
}

#[test]
fn a_function_needs_no_return_where_control_cannot_get() {
    let bodies = [
        "loop { if n > 6 { return n; } n++; }",
        "for (;;) { if n > 6 { return n; } n++; }",
        "loop { switch n { case 7: { return n; } default: { break; } } n++; }",
        "loop { loop { break; } if n > 6 { return n; } continuing { n++; } }",
        "if n == 0 { return 0; } else { { loop { n++; if n == 7 { return n; } } } }",
        "switch n { case 0: { return 0; } default: { loop { n++; if n == 7 { return n; } } } }",
        "return n + 4; n++;",
        "loop { if n > 6 { return n; } n++; continue; break; }",
    ];
    for body in bodies {
        let function = format!("fn f() -> u32 {{ var n = src[3]; {body} }}");
        assert_eq!(first("", &function, "dst[0] = f();"), 7, "{body}");
    }
}

#[test]
fn what_is_invalid_stays_so() {
    let cases = [
        ("fn f() -> u32 { loop { if src[0] > 0 { break; } return 1; } }", "dst[0] = f();"),
        ("fn f() -> u32 { loop { continuing { break if src[0] > 0; } } }", "dst[0] = f();"),
        ("fn f() -> u32 { loop { return; } }", "dst[0] = f();"),
        ("fn f(p: ptr<function, u32>) {}", "var a = array(1i, 2); f(&a[0]);"),
        ("fn f(p: ptr<function, u32>) {}", "var a = array(1u, 2); f(&a[0], 1);"),
        ("fn f(p: ptr<storage, u32>) { *p = 1; }", "f(&src[0]);"),
    ];
    for (items, body) in cases {
        assert_eq!(try_wgsl("", items, body).unwrap_err().kind, ErrorKind::Invalid, "{items}");
    }
}

#[test]
fn standard_extensions_may_be_named() {
    let directives = [
        "enable subgroups;",
        "enable f16, subgroups;",
        "/* One /* in */ another. */ enable subgroups;",
        "// A comment.\nenable /* both */ subgroups,\nf16,;",
        "enable f16; enable subgroups,; requires unrestricted_pointer_parameters, pointer_composite_access;",
    ];
    for directives in directives {
        assert_eq!(first(directives, "", "dst[0] = subgroupAdd(src[5]);"), 5, "{directives}");
    }
}

#[test]
fn subgroup_functions_take_any_integer_as_the_lane() {
    let calls = [
        "subgroupBroadcast(src[5], 0)",
        "subgroupShuffle(max(src[5], 1), i32(src[0]),)",
        "subgroupShuffleXor(subgroupShuffleUp(src[5], 1 - 1), bitcast<i32>(0u))",
        "subgroupShuffle(src[5], array<u32, 2>(0, 1)[src[0]])",
        "select(0u, 5u, subgroupElect())",
    ];
    for call in calls {
        let body = format!("@diagnostic(off, derivative_uniformity) {{ dst[0] = {call}; }}");
        assert_eq!(first("enable subgroups;", "", &body), 5, "{call}");
    }
    assert_eq!(
        first(
            "",
            "fn subgroupShuffle(a: u32, b: f32) -> u32 { return u32(b * 2); }",
            "dst[0] = subgroupShuffle(1, 2.5);"
        ),
        5
    );
}

#[test]
fn subgroups_work_in_a_workgroup_of_several_rows() {
    let text = "enable subgroups; @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(2, 3, 2)
        fn main(@builtin(local_invocation_index) i: u32, @builtin(subgroup_invocation_id) lane: u32) { dst[i] = lane; }";
    let lanes = run(&read(Language::Wgsl, text.as_bytes()).unwrap(), &[], 12);
    assert_eq!(lanes, [0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3]);
}

#[test]
fn a_bitcast_of_a_literal_is_a_constant() {
    let cases = [
        ("bitcast<f32>(0x7f7fffffu)", 0x7f7f_ffff),
        ("bitcast<f32>(1)", 1),
        ("bitcast<f32>(0x80000000)", 1 << 31),
        ("bitcast<u32>(-1.5e-1f)", (-0.15_f32).to_bits()),
        ("bitcast<u32>(-2i)", !1),
        ("bitcast<i32>(\n2147483648u)", 1 << 31),
    ];
    for (expression, expected) in cases {
        assert_eq!(
            first("", &format!("const C = {expression};"), "dst[0] = bitcast<u32>(C);"),
            expected,
            "{expression}"
        );
    }
    let refusal = lacking(try_wgsl("", "const A = 1u; const C = bitcast<f32>(A + 1);", ""));
    assert!(refusal.contains("bitcast") && refusal.contains("write the value itself"), "{refusal}");
}
