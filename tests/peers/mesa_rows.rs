//! `genlab run --mesa-dumps`, and what `genlab exec` says of dumps that it cannot run.

use std::fs;

use genlab_reports::{Metric, Row, Status, Width, read_results};

use crate::tools::{Folder, GENLAB};

const RUN: &str = "run shaders --mesa-dumps dumps --allocator coloring --scheduler pressure --grf 128,64";

/// Compiles a shader that stores `expression` into `shaders/NAME.comp.spv`.
fn add_shader(folder: &Folder, name: &str, expression: &str) {
    let source = format!(
        "#version 450
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer In {{ float src[]; }};
        layout(binding = 1) buffer Out {{ float dst[]; }};
        layout(push_constant) uniform Push {{ float scale; }};
        void main() {{ float x = src[gl_GlobalInvocationID.x] * scale; dst[gl_GlobalInvocationID.x] = {expression}; }}"
    );
    folder.write(&format!("shaders/{name}.comp"), source);
    folder.run("glslangValidator", &format!("-V shaders/{name}.comp -o shaders/{name}.comp.spv"));
}

fn mesas(folder: &Folder) -> Vec<Row> {
    let rows = read_results(&folder.path("results")).unwrap();
    let (mesas, ours): (Vec<Row>, _) = rows.into_iter().partition(|row| &*row.key.configuration.allocator == "mesa");
    assert!(ours.iter().all(|row| row.status == Status::Ok));
    mesas
}

#[test]
fn dumps_become_rows_with_mesas_figures() {
    let Some(folder) = Folder::with_mesa() else { return };
    add_shader(&folder, "a/same_name", "abs(x)");
    add_shader(&folder, "b/same_name", "asin(fract(x))");
    let figures = folder.mesa_compile("shaders");
    let summary = folder.run(GENLAB, &format!("{RUN} --strict"));
    assert!(summary.contains("4 ok, 2 external") && summary.contains("Against Mesa"), "{summary}");
    assert_eq!(String::from_utf8(folder.read("results/plots/cycles-against-mesa.csv")).unwrap().lines().count(), 3);

    let rows = mesas(&folder);
    for (row, line) in rows.iter().zip(figures.lines().skip(1)) {
        assert_eq!((row.status, &row.key.configuration.simd), (Status::External, &Width::Auto));
        let [instructions, sends] = [Metric::Instructions, Metric::Sends].map(|it| row.metrics.get(it).unwrap());
        let expected = format!("{},compute,{},{instructions},{sends},", row.key.shader_name(), row.simd.unwrap());
        assert!(line.starts_with(&expected), "{line} against {expected}");
        assert!(row.metrics.get(Metric::Cycles).unwrap() > 0.0);
        assert_eq!(row.metrics.get(Metric::MaxPressure), None);
    }
    assert_eq!(&*rows[0].detail, "against the reference: no difference");
    // The two compilers approximate `asin` with different polynomials.
    assert!(rows[1].detail.contains("largest float difference"), "{}", rows[1].detail);

    // A resumed run notices new dumps.
    folder.mesa_compile("shaders --simd 16");
    folder.run(GENLAB, RUN);
    assert!(mesas(&folder).iter().all(|row| row.key.configuration.simd == Width::X16));
}

#[test]
fn mesas_fetches_of_samples_give_the_reference_output() {
    let Some(folder) = Folder::with_mesa() else { return };
    let source = "#version 450
        layout(local_size_x = 32) in;
        layout(binding = 0) uniform usampler2DMS plain;
        layout(binding = 1) uniform usampler2DMSArray layered;
        layout(binding = 2) buffer Out { uvec4 dst[]; };
        void main() {
            int i = int(gl_LocalInvocationIndex);
            ivec3 at = ivec3(i, i / 4, i & 3);
            dst[2 * i] = texelFetch(plain, at.xy, i) + 256 * texelFetch(layered, at, 13);
            dst[2 * i + 1] = uvec4(textureSize(layered), textureSamples(plain));
        }";
    folder.write("shaders/samples.comp", source);
    let images = "plain = { extent = [32, 8], samples = 8 }\nlayered = { extent = [32, 8], layers = 4, samples = 16 }";
    folder.write("shaders/samples.comp.workload.toml", format!("format_version = 1\ngroups = [1]\n[images]\n{images}"));
    folder.run("glslangValidator", "-V shaders/samples.comp -o shaders/samples.comp.spv");
    folder.mesa_compile("shaders");
    folder.run(GENLAB, &format!("{RUN} --strict"));
    let details: Vec<_> = mesas(&folder).iter().map(|row| row.detail.to_string()).collect();
    assert_eq!(details, ["against the reference: no difference"]);
}

#[test]
fn a_bad_dump_costs_its_own_row() {
    let Some(folder) = Folder::with_mesa() else { return };
    let expected = [
        ("cut", Status::InvalidInput, ": cut.comp.simd16.bin is damaged"),
        ("damaged", Status::InvalidInput, ": damaged.comp.simd16.json is not a dump"),
        ("good", Status::External, "no difference"),
        ("missing", Status::InvalidInput, "no dump named missing.comp.simdW.json"),
        ("stale", Status::InvalidInput, "made from other SPIR-V"),
    ];
    // Copies of one shader would count once.
    for (index, (name, ..)) in expected.iter().enumerate() {
        add_shader(&folder, name, &format!("max(x, {index}.0)"));
    }
    folder.mesa_compile("shaders");
    let code = folder.read("dumps/cut.comp.simd16.bin");
    folder.write("dumps/cut.comp.simd16.bin", &code[..code.len() - 16]);
    folder.write("dumps/damaged.comp.simd16.json", "{");
    fs::remove_file(folder.path("dumps/missing.comp.simd16.json")).unwrap();
    add_shader(&folder, "stale", "-x");

    let summary = folder.run(GENLAB, RUN);
    assert!(summary.contains("n = 5 shaders: those that are ok") && summary.contains("n = 1 shader: those that ran"));
    let rows = mesas(&folder);
    assert_eq!(rows.len(), expected.len());
    for (row, (name, status, cause)) in rows.iter().zip(expected) {
        assert!(row.status == status && row.detail.contains(cause), "{name}: {}: {}", row.status, row.detail);
    }

    folder.write("push.bin", [0; 4]);
    let inputs = "--buffer 0.0=zero:256 --buffer 0.1=zero:256 --out out";
    for (arguments, cause) in [
        ("run shaders --mesa-dumps nowhere".to_owned(), "nowhere is not a folder"),
        (format!("exec dumps/good.comp.simd16.json {inputs}"), "pass --push"),
        (format!("exec dumps/good.comp.simd16.json {inputs} --push push.bin --grf 48"), "compiled already"),
        (format!("exec dumps/cut.comp.simd16.json {inputs} --push push.bin"), "cut.comp.simd16.bin is damaged"),
    ] {
        let output = folder.attempt(GENLAB, &arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(cause), "{arguments}: {message}");
    }
}
