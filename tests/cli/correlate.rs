//! The simulator against published measurements.

use crate::Desk;

/// The error of each group in percent, a little above what was last measured. Lower a bound when the model improves.
const BOUNDS: [(&str, f64); 11] = [
    ("arithmetic", 3.0),
    ("barrier", 12.5),
    ("buffer", 4.5),
    ("dram", 26.0),
    ("texture", 2.5),
    ("typed", 10.5),
    ("fit", 8.5),
    ("hold", 12.0),
    ("all measured", 10.8),
    ("filter (next generation)", 2.5),
    ("manual (specified)", 1.0),
];

/// Likewise, for `gen11`.
const GEN11_BOUNDS: [(&str, f64); 7] = [
    ("buffer", 8.5),
    ("filter", 2.5),
    ("texture", 2.5),
    ("typed", 8.5),
    ("fit", 4.5),
    ("hold", 4.5),
    ("all measured", 4.5),
];

#[track_caller]
fn assert_within(summary: &str, bounds: &[(&str, f64)]) {
    let groups: Vec<Vec<&str>> = summary.lines().skip(1).map(|line| line.split(',').collect()).collect();
    assert!(groups.iter().map(|group| group[0]).eq(bounds.iter().map(|&(name, _)| name)), "{summary}");
    for (group, (name, bound)) in groups.iter().zip(bounds) {
        assert!(group[3].parse::<f64>().unwrap() <= *bound, "{name} is above {bound}%:\n{summary}");
    }
}

#[test]
fn the_error_against_silicon_has_not_grown() {
    let desk = Desk::new();
    desk.genlab("correlate --fail-above 1% --out out").exits(1).says("which is above 1%").says("Load4 linear");
    assert_within(&desk.read("out/summary.csv"), &BOUNDS);
    assert_eq!(desk.read("out/points.csv").matches(",measured,").count(), 168);
    assert!(desk.read("out/correlation.svg").contains("gen9 against published figures"));
}

#[test]
fn the_error_against_gen11_has_not_grown() {
    let desk = Desk::new();
    desk.genlab("correlate --device gen11 --out out").exits(0);
    assert_within(&desk.read("out/summary.csv"), &GEN11_BOUNDS);
    assert_eq!(desk.read("out/points.csv").matches(",measured,hold,").count(), 44);
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let desk = Desk::new();
    desk.genlab("correlate --generation 7").exits(2).says("no published measurements of generation 7");
    desk.genlab("correlate --device xe2").exits(2).says("no published measurements of xe2");
    desk.genlab("correlate --device missing.toml").exits(2).says("missing.toml");
    desk.genlab("correlate --fail-above nan").exits(2).says("a percentage of 0 or more");
}

#[test]
fn exec_binds_a_texel_buffer() {
    let desk = Desk::new();
    desk.write(
        "a.comp",
        "#version 450
        layout(local_size_x = 4) in;
        layout(binding = 0) uniform usamplerBuffer texels;
        layout(binding = 1) buffer Out { uint values[]; };
        void main() { values[gl_LocalInvocationIndex] = texelFetch(texels, int(gl_LocalInvocationIndex)).x; }",
    );
    desk.write("texels", [5, 6, 7, 8]);
    let line = |size| format!("exec a.comp --image 0.0=texels:{size}:r8ui --buffer 0.1=zero:16 --out out");
    desk.genlab(&line("2x2")).exits(2).says("the height must be 1");
    desk.genlab(&line("4x1")).exits(0);
    assert_eq!(desk.read("out/0.1.bin").as_bytes(), [5u32, 6, 7, 8].map(u32::to_le_bytes).concat());
}
