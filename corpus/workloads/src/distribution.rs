//! Ways to fill a field.

use genlab_semantics::float;

use crate::rng::Rng;
use crate::scene::SCREEN_SIDE;

const SCREEN: Distribution = Distribution::Constant(SCREEN_SIDE.to_bits());
const PIXEL: Distribution = Distribution::Constant((1.0 / SCREEN_SIDE).to_bits());

/// How float uniforms start whose names end in these, whatever the letter case and underscores.
const NAME_HINTS: [(&str, Distribution); 9] = [
    ("resolution", SCREEN),
    ("screensize", SCREEN),
    ("viewportsize", SCREEN),
    ("texturesize", SCREEN),
    ("texelsize", PIXEL),
    ("time", Distribution::Floats { from: 1.0, span: 8.0 }),
    ("progress", Distribution::Floats { from: 0.25, span: 0.5 }),
    ("near", Distribution::Floats { from: 0.125, span: 0.125 }),
    ("far", Distribution::Floats { from: 8.0, span: 8.0 }),
];

#[derive(Clone, Debug)]
pub enum Distribution {
    Constant(u32),
    /// Integers from `from`, fewer than `count` above it.
    Range {
        from: u32,
        count: u32,
    },
    /// The element's index times `step`, wrapped at `period` elements: offsets into another buffer.
    Indices {
        step: u32,
        period: u32,
    },
    /// Random bits under a mask.
    Bits(u32),
    /// Numbers that the shader mentions, and now and then a small one.
    Palette(Vec<u32>),
    /// Floats from `from`, less than `span` above it.
    Floats {
        from: f32,
        span: f32,
    },
    /// Whole numbers below a limit, as floats.
    Whole(u32),
    /// Two half-precision numbers between -1 and 1.
    Halves,
    /// Close enough to a row of the identity that the matrix has an inverse.
    MatrixRow {
        row: u32,
        columns: u32,
    },
}

impl Distribution {
    pub const ORDINARY_FLOATS: Distribution = Distribution::Floats { from: -1.0, span: 2.0 };
    pub const POSITIVE_FLOATS: Distribution = Distribution::Floats { from: 0.25, span: 1.0 };
    pub const FRACTIONS: Distribution = Distribution::Floats { from: 0.0, span: 1.0 };

    pub fn for_name(name: &str) -> Option<Distribution> {
        let name = name.replace('_', "").to_ascii_lowercase();
        NAME_HINTS.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, distribution)| distribution)
    }

    /// `single` is for a lone parameter, which may also be a constant.
    pub fn for_floats(constants: &[u32], single: bool, rng: &mut Rng) -> Distribution {
        let ordinary = |bits: &&u32| (1e-9..1e9).contains(&f32::from_bits(**bits).abs());
        let palette: Vec<u32> = constants.iter().filter(ordinary).copied().collect();
        let scale = rng.choose([1.0 / 64.0, 1.0, 1.0, 4.0, 16.0, 64.0, 256.0]);
        match rng.below(8) {
            0 if single => Distribution::Constant(rng.choose([0.0f32, 1.0, -1.0]).to_bits()),
            1 if single && !palette.is_empty() => Distribution::Constant(*rng.pick(&palette).unwrap_or(&0)),
            2 => Distribution::Whole(rng.choose([2, 4, 32])),
            3 | 4 => Distribution::Floats { from: -scale, span: 2.0 * scale },
            5 => Distribution::Floats { from: scale, span: scale },
            _ => Distribution::Floats { from: 0.0, span: scale },
        }
    }

    /// For the integers of an array.
    pub fn for_data(constants: &[u32], signed: bool, rng: &mut Rng) -> Distribution {
        let count = 2 << rng.below(10);
        match rng.below(14) {
            0 => Distribution::Constant(0),
            1 => Distribution::Constant(parameter(constants, rng)),
            2 if signed => Distribution::Range { from: (count / 2u32).wrapping_neg(), count },
            2 | 3 => Distribution::Range { from: 0, count },
            4 => Distribution::Range { from: count / 2, count: count / 2 },
            5 => Distribution::Range { from: 0, count: rng.choose([2, 3, 4, 8, 16]) },
            6 => Distribution::Indices { step: rng.choose([1, 1, 2, 4, 16]), period: rng.choose([16, 256, 4096]) },
            7 => Distribution::Bits(!0),
            8 => Distribution::Bits(rng.choose([
                0x0101_0101,
                0x0303_0303,
                0x0f0f_0f0f,
                0x3f3f_3f3f,
                0x000f_000f,
                0x00ff_00ff,
            ])),
            9 => Distribution::for_floats(&[], false, rng),
            10 => Distribution::Halves,
            _ => Distribution::Palette((0..1 + rng.below(12)).filter_map(|_| rng.pick(constants).copied()).collect()),
        }
    }

    /// The bits for the element with this index.
    pub fn draw(&self, index: u32, rng: &mut Rng) -> u32 {
        match *self {
            Distribution::Constant(bits) => bits,
            Distribution::Range { from, count } => from.wrapping_add(rng.below(count)),
            Distribution::Indices { step, period } => index % period * step,
            Distribution::Bits(mask) => rng.bits() & mask,
            Distribution::Palette(ref palette) => match rng.pick(palette) {
                Some(&bits) if !rng.one_in(8) => bits,
                _ => rng.below(4),
            },
            Distribution::Floats { from, span } => (from + span * rng.fraction()).to_bits(),
            Distribution::Whole(limit) => (rng.below(limit) as f32).to_bits(),
            Distribution::MatrixRow { row, columns } => {
                (f32::from(index % columns == row) + 0.4 * rng.fraction() - 0.2).to_bits()
            }
            Distribution::Halves => (0..2).fold(0, |pair, _| pair << 16 | float::to_half(2.0 * rng.fraction() - 1.0)),
        }
    }
}

/// A size, a stride or an option.
pub fn parameter(constants: &[u32], rng: &mut Rng) -> u32 {
    match rng.below(8) {
        0 => rng.below(2),
        1 | 2 => 1 + rng.below(8),
        3 | 4 => 2 << rng.below(14),
        5 => 1 + rng.below(1024),
        _ => rng.pick(constants).map_or(1, |&constant| constant.wrapping_add(rng.choose([0, 0, 0, 1, !0]))),
    }
}
