//! Xe-LP to Xe3: their sizes, and the families of their encodings and messages.

use crate::DistancePipe::{Float, Implied, Integer, Long, Math, Scalar};
use crate::{Features, GEN11, Scoreboard, Simd, Target};

/// Tiger Lake.
pub static XE_LP: Target = Target {
    name: "xe-lp",
    bank_bits: &[0],
    scoreboard: Some(Scoreboard { tokens: [16, 16], pipes: &[Implied] }),
    features: Features { pow: false, pow_hazard: false, dp4a: true, fused_eus: true, ..GEN11.features },
    ..GEN11
};

/// DG2 (Arc A).
pub static XE_HPG: Target = Target {
    name: "xe-hpg",
    grfs: 256,
    accumulators: 8,
    bank_bits: &[1],
    scoreboard: Some(Scoreboard { tokens: [16, 16], pipes: &[Float, Integer, Long] }),
    features: Features { integer_divide: false, ternary_integers: true, lsc: true, ..XE_LP.features },
    ..XE_LP
};

/// Lunar Lake and Battlemage.
pub static XE2: Target = Target {
    name: "xe2",
    grf_bytes: 64,
    widths: &[Simd::X16, Simd::X32],
    vertex_width: Simd::X16,
    widest: Simd::X32,
    bank_bits: &[0],
    flags: 8,
    scoreboard: Some(Scoreboard { tokens: [16, 32], pipes: &[Float, Integer, Long, Math] }),
    features: Features {
        doubles: true,
        qwords: true,
        fused_eus: false,
        lsc_urb: true,
        merged_pixel_headers: true,
        packed_planes: true,
        ..XE_HPG.features
    },
    ..XE_HPG
};

/// Panther Lake.
pub static XE3: Target = Target {
    name: "xe3",
    scoreboard: Some(Scoreboard { tokens: [32, 32], pipes: &[Float, Integer, Long, Math, Scalar] }),
    features: Features { gathering_sends: true, ..XE2.features },
    ..XE2
};
