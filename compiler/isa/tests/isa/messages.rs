//! Descriptors against those that Mesa and IGC emit, and against `iga64`'s reading of them.

use genlab_isa::{AtomicOp, Envelope, GEN9, InterpolateAt, Message, RenderTargetLayout, SamplerOp, Sfid, Simd, encode};
use genlab_test_support::iga;

/// A message of each kind, its descriptor, and words from `iga64`'s description of it.
pub fn examples() -> Vec<(Envelope, u32, &'static str)> {
    use {AtomicOp::*, Message::*, Simd::*};
    let new = Envelope::new;
    let sample = |op, simd, length| new(Sample { surface: 1, sampler: 0, op, simd }, length, 0);
    let target = |layout, length| new(RenderTargetWrite { surface: 0, layout, upper: false, last: true }, length, 0);
    vec![
        (new(UntypedRead { surface: 0, simd: X16, components: 1 }, 2, 0), 0x04205E00, "untyped surface read with x"),
        (new(UntypedRead { surface: 254, simd: X8, components: 1 }, 1, 0), 0x02106EFE, "untyped surface read with x"),
        (new(UntypedWrite { surface: 0, simd: X16, components: 1 }, 2, 2), 0x04025E00, "untyped surface write with x"),
        (new(UntypedAtomic { surface: 254, simd: X16, op: Add, returns: true }, 2, 2), 0x0420A7FE, "add"),
        (new(UntypedAtomic { surface: 1, simd: X8, op: FloatMax, returns: false }, 1, 1), 0x0206D101, "max"),
        (new(TypedRead { surface: 4, high: true, components: 3 }, 2, 0), 0x04216C04, "read (high slot group) with xy"),
        (
            new(TypedWrite { surface: 4, high: false, components: 15 }, 1, 5),
            0x02035004,
            "typed surface write with xyzw",
        ),
        (new(TypedAtomic { surface: 4, high: false, op: Xor, returns: true }, 2, 1), 0x0411A304, "xor"),
        (new(A64ScatteredRead { simd: X16, element_bytes: 4, count: 1 }, 4, 0), 0x082411FF, "a64 dword gathering read"),
        (
            new(A64ScatteredWrite { simd: X8, element_bytes: 8, count: 1 }, 2, 2),
            0x040682FF,
            "a64 qword scattering write",
        ),
        (new(A64UntypedRead { simd: X8, components: 7 }, 2, 0), 0x043468FF, "a64 untyped surface read with xyz"),
        (new(A64UntypedWrite { simd: X8, components: 1 }, 2, 1), 0x04066EFF, "a64 untyped surface write with x"),
        (new(A64Atomic { op: Add, wide: false, returns: false }, 2, 1), 0x040487FF, "add"),
        (new(A64BlockRead { owords: 4, aligned: true }, 1, 0), 0x022D03FF, "oword block read x4"),
        (new(A64BlockWrite { owords: 2 }, 1, 1), 0x020D42FF, "oword block write x2"),
        (new(ByteScatteredRead { surface: 254, simd: X8, bytes: 4 }, 1, 0), 0x021108FE, "byte gathering read 32b"),
        (new(ByteScatteredWrite { surface: 2, simd: X16, bytes: 2 }, 2, 2), 0x04030502, "byte scattering write 16b"),
        (new(DwordScatteredRead { surface: 253, simd: X16 }, 3, 0).with_header(), 0x0628C3FD, "dword gathering read"),
        (new(DwordScatteredWrite { surface: 253, simd: X8 }, 2, 1).with_header(), 0x040AC2FD, "dword scattering write"),
        (new(BlockRead { surface: 253, owords: 4 }, 1, 0), 0x022803FD, "oword block read x4"),
        (new(UnalignedBlockRead { surface: 3, owords: 2 }, 1, 0), 0x02184203, "aligned block read x2"),
        (new(BlockWrite { surface: 253, owords: 4 }, 1, 2), 0x020A03FD, "oword block write x4"),
        (new(ConstantBlockRead { surface: 0, owords: 4 }, 1, 0), 0x02280300, "oword block read x4"),
        (
            new(UnalignedConstantBlockRead { surface: 3, owords: 2 }, 1, 0),
            0x02184203,
            "constant aligned oword block read x2",
        ),
        (new(ScratchRead { offset: 5, grfs: 2, dword_mode: false }, 1, 0), 0x022C1005, "scratch"),
        (new(ScratchWrite { offset: 5, grfs: 2, dword_mode: true }, 1, 2), 0x020F1005, "scratch"),
        (new(Fence { commit: true }, 1, 0), 0x0219E000, "fence"),
        (new(SharedFence { commit: true }, 1, 0), 0x0219E0FE, "fence"),
        (new(Barrier, 1, 0), 0x02000004, "barrier"),
        (new(EndOfThread, 1, 0), 0x02000010, "end of thread"),
        (sample(SamplerOp::Sample, X8, 2), 0x04420001, "simd8 sample"),
        (sample(SamplerOp::SampleLod, X16, 6), 0x0C842001, "lod"),
        (sample(SamplerOp::SampleGradients, X8, 6), 0x0C424001, "gradient"),
        (sample(SamplerOp::LoadLz, X16, 4), 0x0885A001, "load"),
        (sample(SamplerOp::Gather4, X8, 3).with_header(), 0x064A8001, "gather4"),
        (sample(SamplerOp::ResInfo, X8, 1).with_response_length(2), 0x0222A001, "info"),
        (sample(SamplerOp::SampleInfo, X16, 1).with_header().with_response_length(2), 0x022CB001, "sample info"),
        (sample(SamplerOp::LoadMcs, X16, 4), 0x0885D001, "mcs"),
        (sample(SamplerOp::LoadMultisampleWide, X8, 6), 0x0C43C001, "multi-sample wide"),
        (new(UrbWrite { offset: 1, per_lane_offsets: false, channel_masks: false }, 5, 0), 0x0A080017, "urb"),
        (new(UrbRead { offset: 2, per_lane_offsets: true }, 2, 0).with_response_length(4), 0x044A0028, "urb"),
        (target(RenderTargetLayout::Simd8, 4), 0x08031400, "render target write"),
        (target(RenderTargetLayout::Simd16, 8), 0x10031000, "render target write"),
        (
            new(Interpolate { at: InterpolateAt::Centroid, simd: X8, perspective: true, upper: false, data: 0 }, 1, 0),
            0x02202000,
            "pi;",
        ),
    ]
}

/// The shared function and the descriptor, unless the encoder refuses the message.
fn descriptor_of(envelope: Envelope) -> Option<(Sfid, u32)> {
    let send = GEN9.send(8, envelope, Some(2), 112, (envelope.second_length > 0).then_some(120));
    encode(&[send], &GEN9).ok()?;
    send.send.and_then(|fields| Some((fields.sfid, fields.descriptor.immediate()?)))
}

#[test]
fn messages_have_the_known_descriptors() {
    for (envelope, descriptor, _) in examples() {
        let (sfid, ours) = descriptor_of(envelope).unwrap();
        assert_eq!(ours, descriptor, "{envelope:?}");
        assert_eq!(GEN9.family.read_message(sfid, descriptor, envelope.second_length), Ok(envelope));
        assert!(envelope.is_consistent(GEN9.grf_bytes), "{envelope:?}");
        assert!(!envelope.with_response_length(15).is_consistent(GEN9.grf_bytes), "{envelope:?}");
    }
}

#[test]
fn iga_reads_each_message_as_we_mean_it() {
    if !iga::available() {
        return;
    }
    let send = |it: Envelope| {
        GEN9.send(8, it, (it.response_length > 0).then_some(2), 112, (it.second_length > 0).then_some(120))
    };
    let code = encode(&examples().into_iter().map(|example| send(example.0)).collect::<Vec<_>>(), &GEN9).unwrap();
    let listing = iga::disassemble(&code, &GEN9, tempfile::tempdir().unwrap().path()).unwrap().to_lowercase();
    let comments: Vec<_> = listing.lines().filter_map(|line| Some(line.split_once("//")?.1)).collect();
    assert_eq!(comments.len(), examples().len());
    for (comment, (envelope, _, words)) in comments.into_iter().zip(examples()) {
        assert!(comment.contains(words), "{envelope:?} is read as `{comment}`");
    }
}

#[test]
fn every_known_descriptor_converts_both_ways() {
    let mut known = 0;
    for sfid in (0..16).map(Sfid) {
        for control in 0..1 << 11 {
            let Ok(envelope) = GEN9.family.read_message(sfid, 1 << 25 | control << 8 | (0x17 + control % 2), 0) else {
                continue;
            };
            known += 1;
            assert_eq!(descriptor_of(envelope).map(|(sfid, _)| sfid), Some(sfid), "{envelope:?}");
        }
    }
    assert!(known > 5000, "{known}");
}

#[test]
fn a_message_that_does_not_fit_has_no_descriptor() {
    use Message::*;
    for message in [
        UntypedRead { surface: 0, simd: Simd::X32, components: 1 },
        UntypedRead { surface: 0, simd: Simd::X8, components: 0 },
        ScratchRead { offset: 0, grfs: 3, dword_mode: false },
        ScratchRead { offset: 0, grfs: 0, dword_mode: false },
        BlockRead { surface: 0, owords: 3 },
        ByteScatteredRead { surface: 0, simd: Simd::X8, bytes: 8 },
        TypedAtomic { surface: 0, high: false, op: AtomicOp::FloatMax, returns: false },
        Sample { surface: 0, sampler: 16, op: SamplerOp::Sample, simd: Simd::X8 },
    ] {
        assert_eq!(descriptor_of(Envelope::new(message, 1, 0)), None, "{message:?}");
    }
    assert_eq!(descriptor_of(Envelope::new(Barrier, 16, 0)), None);
}
