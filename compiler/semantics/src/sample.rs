//! Filtered sampling, by the formulas of the Vulkan specification's "Image Operations" chapter.
//!
//! Weights keep full single precision, where hardware has 8 bits. Integer formats are never filtered.

use crate::{Dimension, Image, Numeric, float};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    #[default]
    Nearest,
    Linear,
}

/// What lies beyond the edge of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    Repeat,
    Mirror,
    /// The texel at the edge.
    #[default]
    Clamp,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Between texels, for both magnification and minification.
    pub filter: Filter,
    /// Between levels.
    pub mip_filter: Filter,
    /// Along every axis. Cubes ignore it.
    pub wrap: Wrap,
}

impl Wrap {
    fn apply(self, texel: i64, size: u32) -> u32 {
        let size = i64::from(size);
        let wrapped = match self {
            Wrap::Repeat => texel.rem_euclid(size),
            Wrap::Mirror => texel.rem_euclid(2 * size).min((!texel).rem_euclid(2 * size)),
            Wrap::Clamp => texel.clamp(0, size - 1),
        };
        wrapped as u32
    }
}

/// A point in one layer, or on one face of a cube, in normalised coordinates.
struct Point {
    position: [f32; 3],
    layer: u32,
}

/// For each face of a cube, the axis and sign of the direction that its s and t follow.
/// Face `f` looks along axis `f / 2`, backwards if `f` is odd.
const FACE_AXES: [[(usize, i8); 2]; 6] =
    [[(2, -1), (1, -1)], [(2, 1), (1, -1)], [(0, 1), (2, 1)], [(0, 1), (2, -1)], [(0, 1), (1, -1)], [(0, -1), (1, -1)]];

/// The face that a direction points at, and where on it, from 0 to 1. Ties prefer z, then y.
fn project(direction: [f64; 3]) -> (usize, [f64; 2]) {
    let [x, y, z] = direction.map(f64::abs);
    let major = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    let face = 2 * major + usize::from(direction[major] < 0.0);
    (face, FACE_AXES[face].map(|(axis, sign)| 0.5 * f64::from(sign) * direction[axis] / direction[major].abs() + 0.5))
}

/// Splits a position into the whole step at or below it and the rest. NaN counts as 0.
fn split(position: f32) -> (i64, f32) {
    let whole = position.floor();
    (i64::from(whole as i32), float::saturate(position - whole))
}

/// Mixes two texels. One with no weight is not read, so an infinity beside the point does no harm.
fn blend(weight: f32, mut texel: impl FnMut(u32) -> [u32; 4]) -> [u32; 4] {
    let from = texel(0);
    if weight == 0.0 {
        return from;
    }
    let to = texel(1);
    std::array::from_fn(|c| float::bits(float::lerp(f32::from_bits(from[c]), f32::from_bits(to[c]), weight)))
}

impl Image {
    /// Samples at an explicit level of detail. `coordinates` and `lod` are the bits of floats.
    /// The coordinates are normalised, or a direction for a cube; an array's layer follows them.
    pub fn sample_lod(&self, sampler: &Sampler, coordinates: [u32; 4], lod: u32) -> [u32; 4] {
        self.sample_lod_observed(sampler, coordinates, lod, &mut |_| {})
    }

    /// Likewise, and tells `observe` the [`offset`](Self::offset) of each texel that is read.
    pub fn sample_lod_observed(
        &self,
        sampler: &Sampler,
        coordinates: [u32; 4],
        lod: u32,
        observe: &mut dyn FnMut(usize),
    ) -> [u32; 4] {
        let shape = self.shape();
        let sampler = match shape.format.numeric() {
            Numeric::Float => *sampler,
            _ => Sampler { wrap: sampler.wrap, ..Sampler::default() },
        };
        let point = self.locate(coordinates.map(f32::from_bits));
        let lod = float::min(float::max(f32::from_bits(lod), 0.0), (shape.levels - 1) as f32);
        let (level, weight) = match sampler.mip_filter {
            Filter::Nearest => ((lod - 0.5).ceil() as i64, 0.0),
            Filter::Linear => split(lod),
        };
        blend(weight, |step| Level { image: self, level: level as u32 + step, observe }.sample(&sampler, &point))
    }

    fn locate(&self, coordinates: [f32; 4]) -> Point {
        let shape = self.shape();
        let [x, y, z, w] = coordinates;
        let nearest_layer = |layer: f32, count: u32| (layer.round_ties_even() as u32).min(count - 1);
        if shape.dimension == Dimension::Cube {
            let (face, [s, t]) = project([x, y, z].map(f64::from));
            Point { position: [s as f32, t as f32, 0.0], layer: 6 * nearest_layer(w, shape.layers / 6) + face as u32 }
        } else {
            Point { position: [x, y, z], layer: nearest_layer(coordinates[shape.dimension.axes()], shape.layers) }
        }
    }
}

/// One level of an image, as a sample reads it.
struct Level<'a> {
    image: &'a Image,
    level: u32,
    observe: &'a mut dyn FnMut(usize),
}

impl Level<'_> {
    fn sample(&mut self, sampler: &Sampler, point: &Point) -> [u32; 4] {
        let dimension = self.image.shape().dimension;
        let extent = self.image.shape().level_extent(self.level);
        let mut corner = [(0, 0.0); 3];
        for axis in 0..dimension.axes() {
            let position = point.position[axis] * extent[axis] as f32;
            corner[axis] = match sampler.filter {
                Filter::Nearest => (split(position).0, 0.0),
                Filter::Linear => split(position - 0.5),
            };
        }
        let mut texel = |steps: [u32; 3]| {
            let at: [i64; 3] = std::array::from_fn(|axis| corner[axis].0 + i64::from(steps[axis]));
            match (dimension, sampler.filter) {
                (Dimension::Cube, Filter::Linear) => self.seamless_texel([at[0], at[1]], point.layer),
                (Dimension::Cube, Filter::Nearest) => self.wrapped_texel(Wrap::Clamp, at, point.layer),
                _ => self.wrapped_texel(sampler.wrap, at, point.layer),
            }
        };
        blend(corner[2].1, |k| blend(corner[1].1, |j| blend(corner[0].1, |i| texel([i, j, k]))))
    }

    fn wrapped_texel(&mut self, wrap: Wrap, at: [i64; 3], layer: u32) -> [u32; 4] {
        let extent = self.image.shape().level_extent(self.level);
        let axes = self.image.shape().dimension.axes();
        let mut coordinates = [0; 4];
        for axis in 0..axes {
            coordinates[axis] = wrap.apply(at[axis], extent[axis]);
        }
        coordinates[axes] = layer;
        self.image.offset(coordinates, self.level).into_iter().for_each(&mut *self.observe);
        self.image.fetch(coordinates, self.level)
    }

    /// A texel of a cube's face, or of the neighbouring face if it lies over the edge.
    /// Beyond a corner it is the mean of the three texels that meet there.
    fn seamless_texel(&mut self, at: [i64; 2], layer: u32) -> [u32; 4] {
        let size = self.image.shape().level_extent(self.level)[0];
        let inner = at.map(|texel| i64::from(Wrap::Clamp.apply(texel, size)));
        if at[0] != inner[0] && at[1] != inner[1] {
            let [a, b, c] = [inner, [at[0], inner[1]], [inner[0], at[1]]]
                .map(|at| self.seamless_texel(at, layer).map(f32::from_bits));
            return std::array::from_fn(|channel| float::bits((a[channel] + b[channel] + c[channel]) / 3.0));
        }
        let face = layer as usize % 6;
        let mut direction = [0.0; 3];
        direction[face / 2] = if face.is_multiple_of(2) { 1.0 } else { -1.0 };
        for ((axis, sign), texel) in FACE_AXES[face].into_iter().zip(at) {
            direction[axis] = f64::from(sign) * ((2 * texel + 1) as f64 / f64::from(size) - 1.0);
        }
        let (neighbour, position) = project(direction);
        let [i, j] = position.map(|along| (along * f64::from(size)) as i64);
        self.wrapped_texel(Wrap::Clamp, [i, j, 0], layer - face as u32 + neighbour as u32)
    }
}
