//! Specialization constants in GLSL, where glslang needs help.

use genlab_frontend::{ErrorKind, Module, Specialization};

use crate::support::{execute, glsl, output, try_import, workload};

fn run_with(module: &Module, value: f64) -> Result<Vec<u32>, genlab_frontend::Error> {
    let shader = try_import(module, &Specialization::from_iter([(0, value)]))?;
    Ok(output(&execute(&shader, &workload(&Vec::from_iter(100..164), 1))))
}

#[test]
fn a_copy_of_an_array_has_its_specialized_length() {
    let cases = [
        ("struct Row { uint cell[N]; };", "Row row;", "uint last(Row r) { return r.cell[N - 1]; }", "last(row)", 107),
        ("", "uint row[N];", "uint last(uint r[N]) { return r[N - 1]; }", "last(row)", 107),
        (
            "struct Row { uint cell[2 * N]; };",
            "Row row;",
            "uint last(Row r) { return r.cell[2 * N - 1]; }",
            "last(row)",
            115,
        ),
        (
            "struct Row { bool on; uint cell[N]; };",
            "Row row;",
            "uint last(Row r) { return r.cell[N - 1]; }",
            "last(row)",
            108,
        ),
        ("", "bool row[N];", "uint last(bool r[N]) { return uint(r[N - 1]); }", "last(row)", 1),
        (
            "",
            "uint row[N];",
            "void fill(out uint r[N]) { r[N - 1] = 9u; } uint last() { fill(row); return row[N - 1]; }",
            "last()",
            9,
        ),
    ];
    for (types, members, function, call, expected) in cases {
        let module = glsl(&format!(
            "layout(constant_id = 0) const int N = 2; {types} layout(binding = 0) buffer Input {{ {members} }};
            {function} void main() {{ dst[0] = {call}; }}"
        ));
        assert_eq!(run_with(&module, 8.0).unwrap(), [expected], "{function}");
    }
}

#[test]
fn a_copy_that_glslang_cuts_short_is_refused() {
    let module = glsl(
        "layout(constant_id = 0) const int N = 2; struct S { bool on; };
        layout(binding = 0) buffer Input { S row[N]; };
        uint last(S r[N]) { return uint(r[N - 1].on); } void main() { dst[0] = last(row); }",
    );
    assert_eq!(run_with(&module, 2.0).unwrap(), [1]);
    let error = run_with(&module, 8.0).unwrap_err();
    assert!(error.kind == ErrorKind::Unsupported && error.detail.contains("copy it in a loop"), "{error}");
}

#[test]
fn conditions_of_constants_are_constants() {
    let cases = [
        ("const bool FITS = N > 2 && N * 2 < 16;", "dst[0] = !FITS ? 2 : 1;", [2, 1, 2]),
        ("const bool ODD = N < 2 || N * 2 > 16;", "dst[0] = uint(!ODD) + uint(ODD == false);", [0, 2, 0]),
        ("const bool A = N > 2 && (N - 1 < 2 || N + 1 < 9); uint a[A ? 5 : 3];", "dst[0] = a.length();", [3, 5, 3]),
        ("const bool A = N > 2 && N + 1 < 9; uint f() { return uint(A); }", "dst[0] = uint(A) + f();", [0, 2, 0]),
    ];
    for (globals, body, expected) in cases {
        let module = glsl(&format!("layout(constant_id = 0) const int N = 4; {globals} void main() {{ {body} }}"));
        assert_eq!([1.0, 4.0, 9.0].map(|value| run_with(&module, value).unwrap()[0]), expected, "{globals}");
    }
}
