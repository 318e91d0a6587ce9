//! IR text reads back as it was written, and bad text is refused by line.

use genlab_ir::{Operand, Shader};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::shader;

const EVERYTHING: &str = r#"compute 8 4 2
buffer0 uniform "par\"ams\\ é\n" @3.1.2 : {"scale" 0: f32, 16: [[i16 x 2] x 3 stride 16], 64: {}}
buffer1 writable restrict
image0 cube array float "sky" @0.7
image1 2d uint storage r32ui
image2 2d array multisampled int
sampler0 "linear" @0.7
push : [u8 x 4]
shared 64
var0 3
constants 1, -2, 0.5, 0xffff
values 40
%0 = workgroup_id.y
%1, %2 = load buffer0 16
%3 = load.byte push 1
volatile store.word shared %0, %3
%4 = exact fmad %1, -1.5, 0x7fc00000
%5, %6, %7, %8 = sample_lod image0 sampler0 %1, %2, %4, 0, 1.0
%9 = image_atomic.compare_exchange image1 %0, %0, 1, 2
atomic.umax buffer1 0, %9
%38 = sample_count image2
%10 = loop no_unroll (%11 = 0, %12 = %9) {
  %13 = if %11 { yield 1 } else {
    fence.global
    break %12
  }
  if %13 { continue %12, %11 }
  store var0 %13, %12
  continue %13, 0
}
%14 = load var0 %10
barrier
"#;

const FRAGMENT: &str = r#"fragment 2 : float "uv", flat uint
image0 2d float
sampler0
%0 = interpolate.1
%1 = interpolate.linear.0
%2 = input.7
%3 = ddy.fine %0
%4 = sample_bias image0 sampler0 compare offset(-8, 7, 0) %0, %1, 0.5, %3
%5, %6, %7, %8 = gather_offset.b image0 sampler0 %0, %1, %2, -1
%9 = scan.exclusive.fmin %4
%10 = reduce.and.4 %2
%11 = front_facing
demote %11
write_target.1 %5, %6, %7, %8
write_target.0 %9, %10, 0, 0, %1
"#;

const GEOMETRY: &str = "geometry 3 2 8 : int
%0, %1, %2, %3 = vertex_input.2.0
write_output 0, %0, %1, %2, %3
";

#[test]
fn printing_gives_back_the_text() {
    for text in [EVERYTHING, FRAGMENT, GEOMETRY, "vertex 2\nwrite_output 1, 0, 0, 0, 1.0\n"] {
        assert_eq!(shader(text).to_string(), text);
    }
}

#[test]
fn names_comments_and_defaults_are_understood() {
    let brief = "\u{feff}buffer0 # out\r\n%id = local_index; %3 = ieq %id, true\r\nif %3 { store buffer0 %id, 1e0 }";
    let full = "compute 32\nbuffer0 writable\n%4 = local_index\n%3 = ieq %4, -1\nif %3 {\n  store buffer0 %4, 1.0\n}\n";
    assert_eq!(shader(brief).to_string(), full);
}

#[test]
fn errors_name_the_line() {
    for (text, message) in [
        ("\n%a = frob 1", "line 2: expected an instruction, found `frob`"),
        ("buffer1", "line 1: expected `buffer0`, found `buffer1`"),
        ("if 1 {\nbarrier", "line 2: expected `}`, found the end of the text"),
        ("%a = iadd 1 2", "line 1: expected the end of the statement, found `2`"),
        ("%4294967295 = local_index", "line 1: expected a value, found `%4294967295`"),
        ("%999999999 = local_index", "line 1: expected a value, found `%999999999`"),
        ("values 4000000000", "line 1: expected a count up to 16777216, found `4000000000`"),
        ("buffer0 \"open", "line 1: a name lacks its closing quote"),
        (&"loop {".repeat(100_000), "line 1: brackets nest more than 200 deep"),
    ] {
        assert_eq!(text.parse::<Shader>().unwrap_err().to_string(), message);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn every_constant_reads_back(bits: u32) {
        prop_assert_eq!(shader(&format!("constants {}", Operand::Const(bits))).constants, [bits]);
    }

    #[test]
    fn damaged_text_is_refused_or_reads_back(cut in 0..EVERYTHING.len(), length in 0..6usize, junk in "[ -~é]{0,2}") {
        let head = EVERYTHING.chars().take(cut);
        let text: String = head.chain(junk.chars()).chain(EVERYTHING.chars().skip(cut + length)).collect();
        if let Ok(shader) = text.parse::<Shader>() && genlab_ir::verify(&shader).is_ok() {
            prop_assert_eq!(shader.to_string().parse(), Ok(shader));
        }
    }
}
