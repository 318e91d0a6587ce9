//! Messages to descriptors and back. Bits that change no result, such as cache hints, are dropped.

use crate::message::{payload_length, response_length};
use crate::{
    AtomicOp, Envelope, InterpolateAt, Message, Opcode, RenderTargetLayout, SURFACE_SHARED, SURFACE_STATELESS,
    SamplerOp, SendFields, Sfid, Simd, UnknownMessage,
};

const HEADER: u32 = 1 << 19;

/// By code, from 1.
const INTEGER_ATOMICS: [AtomicOp; 15] = {
    use AtomicOp::*;
    [
        And,
        Or,
        Xor,
        Exchange,
        Increment,
        Decrement,
        Add,
        Sub,
        ReverseSub,
        SignedMax,
        SignedMin,
        UnsignedMax,
        UnsignedMin,
        CompareExchange,
        PreDecrement,
    ]
};
const FLOAT_ATOMICS: [AtomicOp; 3] = [AtomicOp::FloatMax, AtomicOp::FloatMin, AtomicOp::FloatCompareExchange];

const SAMPLER_OPS: [SamplerOp; 22] = {
    use SamplerOp::*;
    [
        Sample,
        SampleBias,
        SampleLod,
        SampleCompare,
        SampleGradients,
        SampleBiasCompare,
        SampleLodCompare,
        Load,
        Gather4,
        Lod,
        ResInfo,
        SampleInfo,
        Gather4Compare,
        Gather4Offset,
        Gather4OffsetCompare,
        SampleGradientsCompare,
        SampleLz,
        SampleCompareLz,
        LoadLz,
        LoadMultisampleWide,
        LoadMcs,
        LoadMultisample,
    ]
};

/// By code. Code 1, the upper half of a GRF, is not supported.
const BLOCK_OWORDS: [u8; 5] = [1, 0, 2, 4, 8];
const A64_ELEMENT_BYTES: [u8; 3] = [1, 4, 8];

#[derive(Clone, Copy)]
struct Bits(u32);

impl Bits {
    fn get(self, high: u32, low: u32) -> u8 {
        (self.0 >> low & ((2 << (high - low)) - 1)) as u8
    }

    fn is_set(self, bit: u32) -> bool {
        self.0 >> bit & 1 == 1
    }

    fn simd16_if(self, bit: u32) -> Simd {
        if self.is_set(bit) { Simd::X16 } else { Simd::X8 }
    }

    fn owords(self) -> Option<u8> {
        BLOCK_OWORDS.get(usize::from(self.get(10, 8))).copied().filter(|&owords| owords != 0)
    }
}

fn bit(value: bool, position: u32) -> u32 {
    u32::from(value) << position
}

fn at(value: impl Into<u32>, position: u32) -> u32 {
    value.into() << position
}

/// A value that is not in the table gets a code that reads back as something else.
fn code_in<T: PartialEq>(table: &[T], value: T) -> u32 {
    table.iter().position(|entry| *entry == value).unwrap_or(0) as u32
}

/// A render target write is a `sendc`, which waits for earlier writes to its pixels.
pub(super) fn lower(envelope: &Envelope, split: bool) -> (Opcode, SendFields) {
    let opcode = match (split, matches!(envelope.message, Message::RenderTargetWrite { .. })) {
        (false, false) => Opcode::Send,
        (false, true) => Opcode::Sendc,
        (true, false) => Opcode::Sends,
        (true, true) => Opcode::Sendsc,
    };
    let (sfid, control) = envelope.message.encode();
    let lengths = u32::from(envelope.payload_length) << 25 | u32::from(envelope.response_length) << 20;
    let descriptor = lengths | if envelope.header { HEADER } else { 0 } | control;
    // A field that is too large spills into its neighbour, and so reads back as another message.
    let fits = read(sfid, descriptor, envelope.second_length) == Ok(*envelope);
    let fields = SendFields {
        end_of_thread: envelope.message == Message::EndOfThread,
        ..SendFields::new(sfid, if fits { descriptor } else { u32::MAX }, envelope.second_length)
    };
    (opcode, fields)
}

pub(super) fn read(sfid: Sfid, descriptor: u32, second_length: u8) -> Result<Envelope, UnknownMessage> {
    // Bits 30:29 ask for 16-bit data.
    let message = Message::decode(sfid, descriptor).filter(|_| descriptor >> 29 == 0);
    Ok(Envelope {
        message: message.ok_or(UnknownMessage { sfid, descriptor })?,
        header: descriptor & HEADER != 0,
        payload_length: payload_length(descriptor),
        second_length,
        response_length: response_length(descriptor),
    })
}

impl Message {
    /// The shared function, and bits 18:0 of the descriptor.
    fn encode(&self) -> (Sfid, u32) {
        use Message::*;
        let surface = u32::from(self.surface().unwrap_or(SURFACE_STATELESS));
        let dc0 = |kind: u32, control: u32| (Sfid::DATA_CACHE_0, kind << 14 | control | surface);
        let dc1 = |kind: u32, control: u32| (Sfid::DATA_CACHE_1, kind << 14 | control | surface);
        let channels = |components: u8, group: u32| at(!components & 15, 8) | group << 12;
        let untyped = |simd, components| channels(components, if simd == Simd::X16 { 1 } else { 2 });
        let typed = |high, components| channels(components, if high { 2 } else { 1 });
        let atomic = |[integer, float]: [u32; 2], op, mode, returns| {
            let is_float = FLOAT_ATOMICS.contains(&op);
            let code = 1 + code_in(if is_float { &FLOAT_ATOMICS } else { &INTEGER_ATOMICS }, op);
            dc1(if is_float { float } else { integer }, code << 8 | bit(mode, 12) | bit(returns, 13))
        };
        let scattered = |simd, element_bytes, count: u8| {
            code_in(&A64_ELEMENT_BYTES, element_bytes) << 8 | count.trailing_zeros() << 10 | bit(simd == Simd::X16, 12)
        };
        let bytewise = |simd, bytes: u8| bit(simd == Simd::X16, 8) | bytes.trailing_zeros() << 10;
        let dwordwise = |simd| bit(simd == Simd::X16, 8) | 1 << 9;
        let block = |owords| code_in(&BLOCK_OWORDS, owords) << 8;
        let scratch = |write, offset: u16, grfs: u8, dword_mode| {
            let control = 1 << 18 | bit(write, 17) | bit(dword_mode, 16) | grfs.trailing_zeros() << 12;
            (Sfid::DATA_CACHE_0, control | u32::from(offset))
        };
        match *self {
            UntypedRead { simd, components, .. } => dc1(1, untyped(simd, components)),
            UntypedWrite { simd, components, .. } => dc1(9, untyped(simd, components)),
            UntypedAtomic { simd, op, returns, .. } => atomic([2, 27], op, simd == Simd::X8, returns),
            TypedRead { high, components, .. } => dc1(5, typed(high, components)),
            TypedWrite { high, components, .. } => dc1(13, typed(high, components)),
            TypedAtomic { high, op, returns, .. } => atomic([6, 6], op, high, returns),
            A64ScatteredRead { simd, element_bytes, count } => dc1(16, scattered(simd, element_bytes, count)),
            A64ScatteredWrite { simd, element_bytes, count } => dc1(26, scattered(simd, element_bytes, count)),
            A64UntypedRead { simd, components } => dc1(17, untyped(simd, components)),
            A64UntypedWrite { simd, components } => dc1(25, untyped(simd, components)),
            A64Atomic { op, wide, returns } => atomic([18, 29], op, wide, returns),
            A64BlockRead { owords, aligned } => dc1(20, block(owords) | bit(!aligned, 11)),
            A64BlockWrite { owords } => dc1(21, block(owords)),
            ByteScatteredRead { simd, bytes, .. } => dc0(4, bytewise(simd, bytes)),
            ByteScatteredWrite { simd, bytes, .. } => dc0(12, bytewise(simd, bytes)),
            DwordScatteredRead { simd, .. } => dc0(3, dwordwise(simd)),
            DwordScatteredWrite { simd, .. } => dc0(11, dwordwise(simd)),
            BlockRead { owords, .. } => dc0(0, block(owords)),
            UnalignedBlockRead { owords, .. } => dc0(1, block(owords)),
            BlockWrite { owords, .. } => dc0(8, block(owords)),
            ConstantBlockRead { owords, .. } => (Sfid::CONSTANT_CACHE, block(owords) | surface),
            UnalignedConstantBlockRead { owords, .. } => (Sfid::CONSTANT_CACHE, 1 << 14 | block(owords) | surface),
            ScratchRead { offset, grfs, dword_mode } => scratch(false, offset, grfs, dword_mode),
            ScratchWrite { offset, grfs, dword_mode } => scratch(true, offset, grfs, dword_mode),
            Fence { commit } => (Sfid::DATA_CACHE_0, 7 << 14 | bit(commit, 13)),
            SharedFence { commit } => (Sfid::DATA_CACHE_0, 7 << 14 | bit(commit, 13) | u32::from(SURFACE_SHARED)),
            // No shared function has this number, so these do not read back.
            Lsc(_) | LscFence { .. } | SampleWords { .. } => (Sfid(0), 0),
            Barrier => (Sfid::GATEWAY, 4),
            EndOfThread => (Sfid::SPAWNER, 0x10),
            Sample { sampler, op, simd, .. } => {
                (Sfid::SAMPLER, surface | at(sampler, 8) | at(op as u8, 12) | at(simd.lanes() / 8, 17))
            }
            UrbWrite { offset, per_lane_offsets, channel_masks } => {
                (Sfid::URB, 7 | at(offset, 4) | bit(channel_masks, 15) | bit(per_lane_offsets, 17))
            }
            UrbRead { offset, per_lane_offsets } => (Sfid::URB, 8 | at(offset, 4) | bit(per_lane_offsets, 17)),
            RenderTargetWrite { layout, upper, last, .. } => {
                (Sfid::RENDER_CACHE, 12 << 14 | surface | at(layout as u8, 8) | bit(upper, 11) | bit(last, 12))
            }
            Interpolate { at: location, simd, perspective, upper, data } => {
                let mode = at(location as u8, 12) | bit(!perspective, 14) | bit(simd == Simd::X16, 16);
                (Sfid::INTERPOLATOR, u32::from(data) | bit(upper, 11) | mode)
            }
        }
    }

    /// Reads bits 18:0 of a descriptor.
    fn decode(sfid: Sfid, descriptor: u32) -> Option<Self> {
        let bits = Bits(descriptor);
        let (surface, kind) = (bits.get(7, 0), bits.get(18, 14));
        Some(match sfid {
            Sfid::DATA_CACHE_0 => return Self::decode_data_cache_0(bits),
            Sfid::DATA_CACHE_1 => return Self::decode_data_cache_1(bits),
            Sfid::CONSTANT_CACHE if kind == 0 => Self::ConstantBlockRead { surface, owords: bits.owords()? },
            Sfid::CONSTANT_CACHE if kind == 1 => Self::UnalignedConstantBlockRead { surface, owords: bits.owords()? },
            Sfid::GATEWAY if bits.get(2, 0) == 4 => Self::Barrier,
            Sfid::SPAWNER if !bits.is_set(0) => Self::EndOfThread,
            Sfid::SAMPLER => Self::Sample {
                surface,
                sampler: bits.get(11, 8),
                op: SAMPLER_OPS.into_iter().find(|&op| op as u8 == bits.get(16, 12))?,
                simd: Simd::from_lanes(8 * u32::from(bits.get(18, 17)))?,
            },
            Sfid::URB => {
                let (offset, per_lane_offsets) = ((bits.0 >> 4 & 0x7FF) as u16, bits.is_set(17));
                match bits.get(3, 0) {
                    7 => Self::UrbWrite { offset, per_lane_offsets, channel_masks: bits.is_set(15) },
                    8 => Self::UrbRead { offset, per_lane_offsets },
                    _ => return None,
                }
            }
            Sfid::RENDER_CACHE if kind == 12 => {
                use RenderTargetLayout::*;
                let layouts = [Simd16, Simd16Replicated, DualSourceLow, DualSourceHigh, Simd8];
                let layout = *layouts.get(usize::from(bits.get(10, 8)))?;
                Self::RenderTargetWrite { surface, layout, upper: bits.is_set(11), last: bits.is_set(12) }
            }
            Sfid::INTERPOLATOR => {
                use InterpolateAt::*;
                Self::Interpolate {
                    at: [SharedOffset, Sample, Centroid, PerLaneOffset][usize::from(bits.get(13, 12))],
                    simd: bits.simd16_if(16),
                    perspective: !bits.is_set(14),
                    upper: bits.is_set(11),
                    data: surface,
                }
            }
            _ => return None,
        })
    }

    fn decode_data_cache_0(bits: Bits) -> Option<Self> {
        let (surface, simd, bytes) = (bits.get(7, 0), bits.simd16_if(8), 1 << bits.get(11, 10));
        let (offset, grfs, dword_mode) = ((bits.0 & 0xFFF) as u16, 1 << bits.get(13, 12), bits.is_set(16));
        Some(match bits.get(18, 14) {
            0 => Self::BlockRead { surface, owords: bits.owords()? },
            1 => Self::UnalignedBlockRead { surface, owords: bits.owords()? },
            3 if bits.is_set(9) => Self::DwordScatteredRead { surface, simd },
            4 if bytes <= 4 => Self::ByteScatteredRead { surface, simd, bytes },
            7 if surface == SURFACE_SHARED => Self::SharedFence { commit: bits.is_set(13) },
            7 => Self::Fence { commit: bits.is_set(13) },
            8 => Self::BlockWrite { surface, owords: bits.owords()? },
            11 if bits.is_set(9) => Self::DwordScatteredWrite { surface, simd },
            12 if bytes <= 4 => Self::ByteScatteredWrite { surface, simd, bytes },
            16..24 => Self::ScratchRead { offset, grfs, dword_mode },
            24.. => Self::ScratchWrite { offset, grfs, dword_mode },
            _ => return None,
        })
    }

    fn decode_data_cache_1(bits: Bits) -> Option<Self> {
        let (surface, kind, components) = (bits.get(7, 0), bits.get(18, 14), !bits.get(11, 8) & 15);
        let (mode, returns, count) = (bits.is_set(12), bits.is_set(13), 1 << bits.get(11, 10));
        // Untyped messages keep their width here, and typed ones their half of the mask.
        let second_group = (mode != returns && components != 0).then_some(returns);
        let simd = second_group.map(|second| if second { Simd::X8 } else { Simd::X16 });
        let atomics: &[AtomicOp] = if matches!(kind, 27 | 29) { &FLOAT_ATOMICS } else { &INTEGER_ATOMICS };
        let op = atomics.get(usize::from(bits.get(11, 8)).wrapping_sub(1)).copied();
        let element_bytes = A64_ELEMENT_BYTES.get(usize::from(bits.get(9, 8))).copied();
        Some(match kind {
            1 => Self::UntypedRead { surface, simd: simd?, components },
            9 => Self::UntypedWrite { surface, simd: simd?, components },
            2 | 27 => Self::UntypedAtomic { surface, simd: if mode { Simd::X8 } else { Simd::X16 }, op: op?, returns },
            5 => Self::TypedRead { surface, high: second_group?, components },
            13 => Self::TypedWrite { surface, high: second_group?, components },
            6 => Self::TypedAtomic { surface, high: mode, op: op?, returns },
            16 => Self::A64ScatteredRead { simd: bits.simd16_if(12), element_bytes: element_bytes?, count },
            26 => Self::A64ScatteredWrite { simd: bits.simd16_if(12), element_bytes: element_bytes?, count },
            17 => Self::A64UntypedRead { simd: simd?, components },
            25 => Self::A64UntypedWrite { simd: simd?, components },
            18 | 29 => Self::A64Atomic { op: op?, wide: mode, returns },
            20 if !mode => Self::A64BlockRead { owords: bits.owords()?, aligned: !bits.is_set(11) },
            21 if !mode => Self::A64BlockWrite { owords: bits.owords()? },
            _ => return None,
        })
    }
}
