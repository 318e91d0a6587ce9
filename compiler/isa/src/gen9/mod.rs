//! Gen8 to Gen11: their sizes, their encodings, and the family of their messages.
//!
//! What the encoding leaves unsure:
//!
//! - A scalar three-source instruction is stored as four lanes with a one-bit write mask. It presumably uses that
//!   lane's mask and flag bit, so unless it is the group's first lane it must be NoMask and leave the flags alone.
//! - A scalar double in a three-source instruction is stored as a swizzle, which is taken here for a broadcast.
//!
//! What Mesa's source and code say of messages:
//!
//! - Dword scattered messages count offsets in dwords, and the others in bytes.
//! - ld2dms_w takes a sample's number, two control words from ld_mcs, and the coordinates. The control words have a
//!   field for each sample that names its plane: 1 bit for 2 samples, 2 for 4, and otherwise 4. Nothing confirms that
//!   layout, but compiled code only passes the words on.
//! - iga64 calls the two alignments of a block read by the opposite names to Mesa's, which are used here.
//! - Mesa leaves region bits in the extended descriptor of its compute end-of-thread message, and iga64 warns about
//!   that message's source type.
//!
//! With all warnings on, iga64 is stricter about types than IGC's own code, so the following are no legality rules. It
//! wants an unsigned destination for shr; UD for the result of lzd, fbh, fbl, cbit, bfrev and addc; an unsigned source
//! for fbl, cbit and bfrev; and F for csel, lrp, frc and rounding.

mod compaction;
mod descriptors;
mod format;

pub(crate) use self::format::PREDICATES;
use crate::hazards::{flag_reads_before_ends, move_before_start, move_between, needs_nop_between};
use crate::{
    Envelope, Family, Features, Instruction, Opcode, PushLimits, Restrictions, SendFields, Sfid, Simd, Target,
    UnknownMessage,
};

/// Skylake to Comet Lake.
pub static GEN9: Target = Target {
    name: "gen9",
    grf_bytes: 32,
    grfs: 128,
    widths: &[Simd::X8, Simd::X16, Simd::X32],
    vertex_width: Simd::X8,
    widest: Simd::X16,
    // A register's parity, and the half of the file that it is in.
    bank_bits: &[0, 6],
    bundle_bits: &[],
    static_latency: 8,
    flags: 4,
    accumulators: 2,
    // A scratch block message has twelve bits for its offset.
    spill_reach: 1 << 12,
    scoreboard: None,
    features: Features {
        split_sends: true,
        align1_ternary: false,
        planes: true,
        half_addends: false,
        dword_multiply: true,
        qwords: true,
        rotates: false,
        goto_on_true: false,
        low_mach: false,
        pow: true,
        integer_divide: true,
        dp4a: false,
        scattered_moves: true,
        macro_mad: true,
        macl: false,
        ternary_integers: false,
        lsc: false,
        address_offsets: false,
        wide_typed_messages: false,
        planar_gradients: false,
        gather_offsets: true,
        short_cube_hazard: false,
        idle_start_hazard: false,
        uncached_write_hazard: false,
        inline_bytes: None,
        gathering_sends: false,
        lsc_urb: false,
        merged_pixel_headers: false,
        packed_planes: false,
        wide_graphics: false,
        packed_sampler_parameters: false,
        group_predicates: true,
        active_barriers: false,
        fetch_header_hazard: false,
        while_hazard: false,
        repeated_factor_hazard: false,
        fused_eus: false,
        doubles: true,
        last_grf_hazard: true,
        pow_hazard: true,
        unread_flag_hazard: true,
        else_hazard: true,
        bare_payload_hazard: true,
        control_hazard: true,
        multiply_high_hazard: true,
        flushes_denormals: true,
        divided_cube_directions: true,
        header_picks_channels: true,
        header_picks_pixels: true,
        raw_normalised_reads: true,
        raw_packed_reads: true,
        raw_narrow_reads: false,
        typed_headers: false,
        wide_a64: true,
        level_zero_sampling: true,
        wide_sample_maps: true,
        sampler_header_flags: false,
        headerless_targets: false,
        wide_extended_descriptor: false,
        face_in_pixel_header: false,
        shared_fence: false,
        barrier_id: 0x8f00_0000,
        ends_keep_urb: true,
        accumulator_hazard: false,
        all_vertex_handles: true,
        push_limits: Some(PushLimits { ranges: 4, grfs: 64 }),
    },
    restrictions: Restrictions {
        even_splits: false,
        exact_byte_stride: true,
        strided_halves: false,
        narrow_mixed_floats: true,
        bytes_come_first: false,
        accumulator_comes_first: true,
        ternary_alignment: 1,
        ternary_needs_destination: true,
        one_ternary_immediate: false,
        plain_word_factors: false,
        lanes_stay_in_place: false,
        packing_stays_in_place: false,
    },
    format: &format::GEN9,
    family: &Gen9Family,
};

/// Broadwell.
pub static GEN8: Target = Target {
    name: "gen8",
    format: &format::GEN8,
    restrictions: Restrictions {
        even_splits: true,
        exact_byte_stride: false,
        strided_halves: true,
        ..GEN9.restrictions
    },
    features: Features {
        split_sends: false,
        unread_flag_hazard: false,
        bare_payload_hazard: false,
        raw_narrow_reads: true,
        typed_headers: true,
        wide_a64: false,
        level_zero_sampling: false,
        wide_sample_maps: false,
        barrier_id: 0x0f00_0000,
        ..GEN9.features
    },
    ..GEN9
};

/// Ice Lake.
pub static GEN11: Target = Target {
    name: "gen11",
    static_latency: 10,
    format: &format::GEN11,
    restrictions: Restrictions {
        exact_byte_stride: false,
        bytes_come_first: true,
        ternary_alignment: 8,
        one_ternary_immediate: true,
        ..GEN9.restrictions
    },
    features: Features {
        align1_ternary: true,
        planes: false,
        dword_multiply: false,
        qwords: false,
        doubles: false,
        rotates: true,
        goto_on_true: true,
        low_mach: true,
        last_grf_hazard: false,
        pow_hazard: false,
        unread_flag_hazard: false,
        else_hazard: false,
        bare_payload_hazard: false,
        raw_normalised_reads: false,
        sampler_header_flags: true,
        headerless_targets: true,
        shared_fence: true,
        ends_keep_urb: false,
        barrier_id: 0x7f00_0000,
        ..GEN9.features
    },
    ..GEN9
};

struct Gen9Family;

impl Family for Gen9Family {
    fn lower_message(&self, envelope: &Envelope, split: bool) -> (Opcode, SendFields) {
        descriptors::lower(envelope, split)
    }

    fn read_message(&self, sfid: Sfid, descriptor: u32, second_length: u8) -> Result<Envelope, UnknownMessage> {
        descriptors::read(sfid, descriptor, second_length)
    }

    /// The hardware's scoreboard tracks every register, which leaves the `nop` after `pow`, and the flags at the end.
    fn resolve_hazards(&self, target: &Target, instructions: &[Instruction]) -> Vec<(usize, Instruction)> {
        let mut safe = Vec::with_capacity(instructions.len());
        let reads = flag_reads_before_ends(instructions, target);
        safe.extend(move_before_start(instructions, target).map(|it| (0, it)));
        for (index, instruction) in instructions.iter().enumerate() {
            if index > 0 && needs_nop_between(&instructions[index - 1], instruction, target) {
                safe.push((index, Instruction::nop()));
            }
            if index > 0 {
                safe.extend(move_between(&instructions[index - 1], instruction, target).map(|it| (index, it)));
            }
            safe.extend(reads.iter().filter(|&&(end, _)| end == index));
            safe.push((index, *instruction));
        }
        safe
    }
}
