//! Xe-LP to Xe3: their sizes and their encodings. They share the family of Gen9 for the older messages.

mod compaction;
mod format;

use crate::DistancePipe::{Float, Implied, Integer, Long, Math, Scalar};
use crate::{Features, GEN11, PushLimits, Restrictions, Scoreboard, Simd, Target};

/// Tiger Lake.
pub static XE_LP: Target = Target {
    name: "xe-lp",
    format: &format::XE_LP,
    restrictions: Restrictions {
        ternary_needs_destination: false,
        one_ternary_immediate: false,
        plain_word_factors: true,
        ..GEN11.restrictions
    },
    bank_bits: &[0],
    bundle_bits: &[1, 2, 3],
    scoreboard: Some(Scoreboard { tokens: [16, 16], pipes: &[Implied], drains_at_end: true }),
    features: Features {
        pow: false,
        control_hazard: false,
        half_addends: true,
        wide_extended_descriptor: true,
        face_in_pixel_header: true,
        accumulator_hazard: true,
        dp4a: true,
        scattered_moves: false,
        macro_mad: false,
        fused_eus: true,
        idle_start_hazard: true,
        ..GEN11.features
    },
    ..GEN11
};

/// DG2 (Arc A).
pub static XE_HPG: Target = Target {
    name: "xe-hpg",
    format: &format::XE_HPG,
    restrictions: Restrictions {
        accumulator_comes_first: false,
        ternary_alignment: 1,
        lanes_stay_in_place: true,
        ..XE_LP.restrictions
    },
    grfs: 256,
    accumulators: 8,
    // All of scratch, which is 256 KB.
    spill_reach: 1 << 13,
    bank_bits: &[1],
    bundle_bits: &[2, 3, 4, 5],
    scoreboard: Some(Scoreboard { tokens: [16, 16], pipes: &[Float, Integer, Long], drains_at_end: true }),
    features: Features {
        half_addends: false,
        accumulator_hazard: false,
        integer_divide: false,
        macro_mad: true,
        ternary_integers: true,
        lsc: true,
        planar_gradients: true,
        gather_offsets: false,
        short_cube_hazard: true,
        uncached_write_hazard: true,
        inline_bytes: Some(32),
        raw_packed_reads: false,
        ..XE_LP.features
    },
    ..XE_LP
};

/// Lunar Lake and Battlemage.
pub static XE2: Target = Target {
    name: "xe2",
    format: &format::XE2,
    restrictions: Restrictions { narrow_mixed_floats: false, packing_stays_in_place: true, ..XE_HPG.restrictions },
    grf_bytes: 64,
    widths: &[Simd::X16, Simd::X32],
    vertex_width: Simd::X16,
    widest: Simd::X32,
    bank_bits: &[0],
    bundle_bits: &[1, 2, 3],
    flags: 8,
    spill_reach: 1 << 12,
    scoreboard: Some(Scoreboard { tokens: [16, 32], pipes: &[Float, Integer, Long, Math], drains_at_end: false }),
    features: Features {
        doubles: true,
        qwords: true,
        macl: true,
        low_mach: false,
        fused_eus: false,
        idle_start_hazard: false,
        address_offsets: true,
        uncached_write_hazard: false,
        short_cube_hazard: false,
        wide_typed_messages: true,
        lsc_urb: true,
        merged_pixel_headers: true,
        packed_planes: true,
        wide_graphics: true,
        packed_sampler_parameters: true,
        group_predicates: false,
        active_barriers: true,
        while_hazard: true,
        repeated_factor_hazard: true,
        // The same number of bytes as before.
        push_limits: Some(PushLimits { ranges: 4, grfs: 32 }),
        ..XE_HPG.features
    },
    ..XE_HPG
};

/// Panther Lake.
pub static XE3: Target = Target {
    name: "xe3",
    format: &format::XE3,
    scoreboard: Some(Scoreboard {
        tokens: [32, 32],
        pipes: &[Float, Integer, Long, Math, Scalar],
        drains_at_end: false,
    }),
    features: Features { gathering_sends: true, fetch_header_hazard: true, ..XE2.features },
    ..XE2
};
