//! Rasterises a triangle into quads, by the Vulkan specification's "Basic Polygon Rasterization".

use std::ops::RangeInclusive;

use genlab_semantics::{Pixel, Quad};

/// Pixels lie below this along both axes.
pub const MAX_SCREEN_SIDE: f32 = 16384.0;

/// A triangle on the screen.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Face {
    /// x and y in pixels, depth, and clip-space w.
    pub corners: [[f32; 4]; 3],
    pub front_facing: bool,
}

impl Face {
    /// The quads that have a covered pixel, row by row.
    pub fn quads(&self) -> Vec<Quad> {
        let [columns, rows] = self.bounds().map(|pixels| pixels.step_by(2));
        rows.flat_map(|y| columns.clone().filter_map(move |x| self.quad(x, y))).collect()
    }

    /// The columns and the rows that it may touch, from an even one.
    pub fn bounds(&self) -> [RangeInclusive<u16>; 2] {
        [0, 1].map(|axis| {
            let places = self.corners.map(|corner| corner[axis].clamp(0.0, MAX_SCREEN_SIDE - 1.0) as u16);
            places.into_iter().fold(u16::MAX, u16::min) & !1..=places.into_iter().fold(0, u16::max)
        })
    }

    /// The edge opposite each corner as `[a, b, c]`, where `ax + by + c` is positive inside.
    fn edges(&self) -> [[f64; 3]; 3] {
        let corners = self.corners.map(|corner| corner.map(f64::from));
        let edges = [(1, 2), (2, 0), (0, 1)].map(|(from, to)| {
            let ([x0, y0, ..], [x1, y1, ..]) = (corners[from], corners[to]);
            [y0 - y1, x1 - x0, x0 * y1 - x1 * y0]
        });
        let turn = edges.iter().map(|edge| edge[2]).sum::<f64>().signum();
        edges.map(|edge| edge.map(|factor| turn * factor))
    }

    fn quad(&self, x: u16, y: u16) -> Option<Quad> {
        let edges = self.edges();
        let distances = [(0.5, 0.5), (1.5, 0.5), (0.5, 1.5), (1.5, 1.5)]
            .map(|(right, down)| edges.map(|[a, b, c]| a * (f64::from(x) + right) + b * (f64::from(y) + down) + c));
        // A centre on an edge belongs to the triangle to its right, or else below it.
        let inside = |(&distance, [a, b, _]): (&f64, [f64; 3])| (distance, a, b) > (0.0, 0.0, 0.0);
        let covered =
            distances.iter().rfold(0, |mask, pixel| mask << 1 | u8::from(pixel.iter().zip(edges).all(inside)));
        (covered != 0).then(|| Quad { x, y, covered, pixels: distances.map(|distances| self.pixel(distances)) })
    }

    fn pixel(&self, distances: [f64; 3]) -> Pixel {
        let of_corners = |weights: [f64; 3], term: fn(f64, [f64; 4]) -> f64| -> [f64; 3] {
            std::array::from_fn(|corner| term(weights[corner], self.corners[corner].map(f64::from)))
        };
        let sum = |[a, b, c]: [f64; 3]| a + b + c;
        let bits = |value: f64| genlab_semantics::float::bits(value as f32);
        let linear = distances.map(|distance| distance / sum(distances));
        let over_w = of_corners(linear, |weight, [.., w]| weight / w);
        Pixel {
            perspective: [over_w[1], over_w[2]].map(|weight| bits(weight / sum(over_w))),
            linear: [linear[1], linear[2]].map(bits),
            depth: bits(sum(of_corners(linear, |weight, [_, _, depth, _]| weight * depth))),
            w: bits(1.0 / sum(over_w)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Face;

    fn face(corners: [[f32; 4]; 3]) -> Face {
        Face { corners, front_facing: true }
    }

    fn coverage(places: [[f32; 2]; 3]) -> Vec<(u16, u16, u8)> {
        let quads = face(places.map(|[x, y]| [x, y, 0.0, 1.0])).quads();
        quads.iter().map(|quad| (quad.x, quad.y, quad.covered)).collect()
    }

    #[test]
    fn two_triangles_share_no_pixel_and_miss_none() {
        assert_eq!(coverage([[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]]), [(0, 0, 15), (2, 0, 1), (0, 2, 1)]);
        assert_eq!(coverage([[4.0, 4.0], [4.0, 0.0], [0.0, 4.0]]), [(2, 0, 14), (0, 2, 14), (2, 2, 15)]);
        assert_eq!(coverage([[0.5, 0.5], [2.5, 2.5], [4.5, 4.5]]), []);
        assert_eq!(coverage([[0.5, 0.5]; 3]), []);
    }

    #[test]
    fn barycentrics_follow_the_formulas() {
        let quads = face([[0.5, 0.5, 0.0, 1.0], [2.5, 0.5, 1.0, 3.0], [0.5, 4.5, 0.5, 1.0]]).quads();
        // Halfway to a corner whose w is 3: the weights over w are 1/2 and 1/6.
        let pixel = quads[0].pixels[1];
        let floats = [pixel.linear, pixel.perspective, [pixel.depth, pixel.w]].map(|pair| pair.map(f32::from_bits));
        assert_eq!(floats, [[0.5, 0.0], [0.25, 0.0], [0.5, 1.5]]);
        assert_eq!(quads[0].pixels[2].linear.map(f32::from_bits), [0.0, 0.25]);
    }
}
