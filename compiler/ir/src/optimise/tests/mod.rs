//! What each pass makes of small shaders, and that no pass changes what a shader computes.
//!
//! `INSTA_UPDATE=always cargo test --workspace` refreshes the expected text.

mod control;
mod copies;
mod generator;
mod graphics;
mod memory;
mod random;
mod rules;
mod stores;
mod unrolling;
mod values;
mod volatile;

use genlab_semantics::{
    Binding, Buffer, Format, Image, ImageShape, Pixel, Quad, Resources, Sampler, Triangle, Workload,
};

use super::{OptimiseOptions, Pipeline, optimise, renumber};
use crate::{Shader, interpret, verify};

fn parse(text: &str) -> Shader {
    let shader = text.parse().unwrap_or_else(|error| panic!("{error}\n{text}"));
    verify(&shader).unwrap_or_else(|error| panic!("{error}\n{text}"));
    shader
}

/// The statements of a shader with one writable buffer, after `passes`.
fn after(passes: impl FnOnce(&mut Shader), text: &str) -> String {
    let mut shader = parse(&format!("buffer0; {text}"));
    passes(&mut shader);
    verify(&shader).unwrap();
    renumber::run(&mut shader);
    let is_declaration = |line: &&str| ["compute", "buffer", "shared"].iter().any(|word| line.starts_with(word));
    shader.to_string().lines().skip_while(is_declaration).collect::<Vec<_>>().join("\n")
}

fn optimised(text: &str) -> String {
    after(|shader| optimise(shader, &OptimiseOptions::default()), text)
}

/// Optimises, and shows the shader after each pass to `check` once it is verified.
fn optimise_checked(shader: &mut Shader, options: &OptimiseOptions, mut check: impl FnMut(&str, &Shader)) {
    let mut before = shader.clone();
    let after_pass = &mut |pass: &str, after: &Shader| {
        if *after != before {
            verify(after).unwrap_or_else(|error| panic!("{pass}: {error}\n{before}\nbecame\n{after}"));
            check(pass, after);
            before = after.clone();
        }
    };
    Pipeline { shader, options, after_pass }.run();
}

fn exact_options() -> OptimiseOptions {
    OptimiseOptions { inexact: false, ..OptimiseOptions::default() }
}

/// One workgroup or two quads, with a texture and these buffers at bindings 0, 1 and so on.
fn workload(buffers: impl IntoIterator<Item = Vec<u32>>) -> Workload {
    let mut workload = Workload { groups: [1; 3], ..Workload::default() };
    let bound = (0..).zip(buffers).map(|(binding, dwords)| (Binding::new(0, binding), Buffer::from_dwords(dwords)));
    workload.resources.buffers.extend(bound);
    let shape = ImageShape { levels: 2, ..ImageShape::plain(2, 2, Format::R8) };
    workload.resources.images.insert(Binding::new(1, 0), Image::new(shape, vec![1, 2, 3, 4, 5]).unwrap());
    workload.resources.samplers.insert(Binding::new(2, 0), Sampler::default());
    let pixels = [0.0, 0.25, 0.5, 1.0].map(|u: f32| Pixel { perspective: [u.to_bits(), 0], ..Pixel::default() });
    let quads = [0b1111, 0b1101].map(|covered| Quad { covered, pixels, ..Quad::default() }).into();
    workload.draw.triangles.push(Triangle { front_facing: true, planes: vec![[1f32.to_bits(); 3]], quads });
    workload
}

fn execute(shader: &Shader, workload: &Workload) -> Resources {
    interpret(shader, workload, 8, 10_000_000).unwrap_or_else(|fault| panic!("{fault}\n{shader}")).resources
}

/// The text of a shader of eight lanes once it is optimised. Every pass must keep its results, with small numbers in
/// buffers of 40 dwords. `%id` is the lane and `%at` the address of its dword.
fn optimised_alike(declarations: &str, statements: &str) -> String {
    let text = format!("compute 8; {declarations}; %id = local_index; %at = shl %id, 2; {statements}");
    let mut shader = parse(&text);
    let workload = workload((1..4).map(|buffer| (0..40).map(|dword| (dword * 7 + buffer) % 23).collect()));
    let expected = execute(&shader, &workload);
    optimise_checked(&mut shader, &exact_options(), |pass, after| {
        assert_eq!(expected.first_difference(&execute(after, &workload)), None, "{pass}:\n{text}\nbecame\n{after}");
    });
    shader.to_string()
}

/// Operands at which rules tend to go wrong, as integers and as floats.
fn edge_values() -> Vec<u32> {
    let integers = [0, 1, 2, 3, 4, 7, 8, 10, 16, 31, 32, 33, 255, 256, 0xffff, 1 << 24, (1 << 24) + 1, i32::MAX];
    let floats = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, f32::MAX, f32::INFINITY, f32::from_bits(0x7fc0_0123)];
    let integers = integers.into_iter().flat_map(|integer| [integer, -integer]).map(i32::cast_unsigned);
    integers.chain(floats.into_iter().flat_map(|float| [float, -float]).map(f32::to_bits)).collect()
}
