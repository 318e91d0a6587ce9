//! Names for contents that are the same on every machine: the first 64 bits of a SHA-256, in hexadecimal.
//!
//! Result files hold them, so what goes into one must not change. That includes the `Debug` names used here.

use std::num::NonZeroU32;

use genlab_semantics::{Binding, Comparison, Draw, Workload};
use sha2::{Digest, Sha256};

/// Hashes a sequence of parts.
#[derive(Default)]
pub struct Hasher(Sha256);

impl Hasher {
    /// Adds bytes after their length, so that no two sequences of parts run together.
    pub fn part(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.update((bytes.as_ref().len() as u64).to_le_bytes());
        self.0.update(bytes);
    }

    pub fn numbers(&mut self, numbers: &[u32]) {
        self.part(numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<u8>>());
    }

    fn resource(&mut self, kind: &str, at: &Binding) {
        self.part(kind);
        self.numbers(&[at.set, at.binding, at.element]);
    }

    fn draw(&mut self, draw: &Draw) {
        for vertex in &draw.vertices {
            self.part("vertex");
            self.numbers(&[vertex.index, vertex.instance]);
            self.numbers(&vertex.inputs);
        }
        for primitive in &draw.primitives {
            self.part("primitive");
            self.numbers(&[primitive.id, primitive.vertices.len() as u32]);
            primitive.vertices.iter().for_each(|inputs| self.numbers(inputs));
        }
        for triangle in &draw.triangles {
            self.part("triangle");
            self.numbers(&[triangle.front_facing.into(), triangle.quads.len() as u32]);
            self.numbers(triangle.planes.as_flattened());
            for quad in &triangle.quads {
                self.numbers(&[quad.x.into(), quad.y.into(), quad.covered.into()]);
                for pixel in quad.pixels {
                    self.numbers([pixel.perspective, pixel.linear, [pixel.depth, pixel.w]].as_flattened());
                }
            }
        }
    }

    pub fn finish(self) -> String {
        hex::encode(&self.0.finalize()[..8])
    }
}

/// The `workload_hash` of result files. It covers the dispatch or draw, everything that is bound, and its repeats.
pub fn workload_hash(workload: &Workload, repeats: Option<NonZeroU32>) -> String {
    let mut hasher = Hasher::default();
    hasher.numbers(&workload.groups);
    hasher.part(&workload.push);
    for (at, buffer) in &workload.resources.buffers {
        hasher.resource("buffer", at);
        hasher.part(buffer.bytes());
    }
    for (at, image) in &workload.resources.images {
        let shape = image.shape();
        hasher.resource("image", at);
        hasher.part(format!("{:?} {}", shape.dimension, shape.format.name()));
        hasher.numbers(&shape.extent);
        hasher.numbers(&[shape.arrayed.into(), shape.layers, shape.levels]);
        if shape.samples > 1 {
            hasher.numbers(&[shape.samples]);
        }
        hasher.part(image.bytes());
    }
    for (at, sampler) in &workload.resources.samplers {
        hasher.resource("sampler", at);
        hasher.part(format!("{:?} {:?} {:?}", sampler.filter, sampler.mip_filter, sampler.wrap));
        if sampler.comparison != Comparison::default() {
            hasher.part(format!("{:?}", sampler.comparison));
        }
    }
    hasher.draw(&workload.draw);
    if let Some(repeats) = repeats {
        hasher.part(format!("{repeats} repeats"));
    }
    hasher.finish()
}
