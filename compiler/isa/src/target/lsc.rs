//! The messages that came with the load/store cache, to descriptors and back.

use super::Target;
use crate::message::{payload_length, response_length};
use crate::{
    AtomicOp, Descriptor, Envelope, Lsc, LscElement, LscOp, LscPort, LscShape, LscSurface, Message, SamplerOp,
    SendFields, Sfid, Simd,
};

const LOAD: u32 = 0;
const STORE: u32 = 4;
/// Added to either, it takes a mask of channels in place of a count.
const BY_CHANNELS: u32 = 2;
const FIRST_ATOMIC: u32 = 8;
const FENCE: u32 = 31;
const TRANSPOSED: u32 = 1 << 15;
const HEADER: u32 = 1 << 19;
/// In a sampler message.
const WORDS: u32 = 1 << 29;
const SAMPLE_FETCHES: [SamplerOp; 2] = [SamplerOp::LoadMcs, SamplerOp::LoadMultisampleWide];

// Each of these tables is in the order of its codes.
const ATOMICS: [AtomicOp; 19] = {
    use AtomicOp::*;
    [
        Increment,
        Decrement,
        Load,
        Exchange,
        Add,
        Sub,
        SignedMin,
        SignedMax,
        UnsignedMin,
        UnsignedMax,
        CompareExchange,
        FloatAdd,
        FloatSub,
        FloatMin,
        FloatMax,
        FloatCompareExchange,
        And,
        Or,
        Xor,
    ]
};
const ELEMENTS: [LscElement; 6] = {
    use LscElement::*;
    [D8, D16, D32, D64, D8U32, D16U32]
};
const COUNTS: [u8; 8] = [1, 2, 3, 4, 8, 16, 32, 64];
const PORTS: [(LscPort, Sfid); 4] = [
    (LscPort::Global, Sfid::LSC_GLOBAL),
    (LscPort::Shared, Sfid::LSC_SHARED),
    (LscPort::Typed, Sfid::LSC_TYPED),
    (LscPort::Urb, Sfid::URB),
];

/// A value that is not in the table gets a code that reads back as something else.
fn code_in<T: PartialEq>(table: &[T], value: T) -> u32 {
    table.iter().position(|entry| *entry == value).unwrap_or(0) as u32
}

/// What an instruction of so many lanes stores for a message, if it is one of this module's.
pub(super) fn lower(envelope: &Envelope, lanes: u8, target: &Target) -> Option<SendFields> {
    let sfid = |port| PORTS.iter().find(|(it, _)| *it == port).map(|&(_, sfid)| sfid);
    let (sfid, control) = match envelope.message {
        Message::Lsc(message) => (sfid(message.port)?, control(&message)),
        Message::LscFence { port, scope, flush } => {
            (sfid(port)?, FENCE | 2 << 7 | u32::from(scope) << 9 | u32::from(flush) << 12)
        }
        Message::EndOfThread => (Sfid::GATEWAY, 0),
        Message::SampleWords { surface, op, simd } => {
            let (header, grfs) = (if envelope.header { HEADER } else { 0 }, u32::from(simd.grfs(target.grf_bytes)));
            (Sfid::SAMPLER, u32::from(surface) | (op as u32) << 12 | grfs << 17 | header | WORDS)
        }
        _ => return None,
    };
    let descriptor = u32::from(envelope.payload_length) << 25 | u32::from(envelope.response_length) << 20 | control;
    let mut fields = SendFields::new(sfid, descriptor, envelope.second_length);
    fields.end_of_thread = envelope.message == Message::EndOfThread;
    if let Message::Lsc(Lsc { surface, offset, .. }) = envelope.message {
        let offset = offset as u32 & ((1 << surface.offset_bits()) - 1);
        match surface {
            LscSurface::Flat => fields.extended = Descriptor::Immediate(offset << 12),
            LscSurface::Table(index) => fields.extended = Descriptor::Immediate(u32::from(index) << 24 | offset << 12),
            LscSurface::IndirectTable(dword) => fields.extended = Descriptor::Address(dword),
            LscSurface::Bindless(dword) | LscSurface::State(dword) => {
                (fields.extended, fields.ex_bso) = (Descriptor::Address(dword), true);
                fields.extended_bits = offset >> 4 << 19 | (offset & 15) << 12;
            }
        }
    }
    // A field that is too large spills into its neighbour, and so reads back as another message.
    if read(&fields, descriptor, lanes, target) != Some(*envelope) {
        fields.descriptor = Descriptor::Immediate(u32::MAX);
    }
    Some(fields)
}

fn control(message: &Lsc) -> u32 {
    let op = match message.op {
        LscOp::Load => LOAD,
        LscOp::Store => STORE,
        LscOp::Atomic { op, .. } => FIRST_ATOMIC + code_in(&ATOMICS, op),
    };
    let shape = match message.shape {
        LscShape::Vector(count) => code_in(&COUNTS, count) << 12,
        LscShape::Transposed(count) => code_in(&COUNTS, count) << 12 | TRANSPOSED,
        LscShape::Channels(channels) => u32::from(channels) << 12 | BY_CHANNELS,
    };
    let surface = match message.surface {
        LscSurface::Flat => 0,
        LscSurface::Bindless(_) => 1,
        LscSurface::State(_) => 2,
        LscSurface::Table(_) | LscSurface::IndirectTable(_) => 3,
    };
    let sizes = message.address_bytes.trailing_zeros() << 7 | code_in(&ELEMENTS, message.element) << 9;
    op | sizes | shape | u32::from(message.cache) << 17 | surface << 29
}

/// The message, if it is one of this module's.
pub(super) fn read(fields: &SendFields, descriptor: u32, lanes: u8, target: &Target) -> Option<Envelope> {
    let is_its_port =
        |&&(port, sfid): &&(LscPort, Sfid)| sfid == fields.sfid && (port != LscPort::Urb || target.features.lsc_urb);
    let message = match PORTS.iter().find(is_its_port) {
        Some(&(port, _)) if descriptor & 63 == FENCE => {
            Message::LscFence { port, scope: (descriptor >> 9 & 7) as u8, flush: (descriptor >> 12 & 7) as u8 }
        }
        Some(&(port, _)) => Message::Lsc(access(port, fields, descriptor, lanes).filter(|it| exists(it, target))?),
        None if fields.sfid == Sfid::GATEWAY && descriptor & 7 == 0 => Message::EndOfThread,
        None if fields.sfid == Sfid::SAMPLER && descriptor >> 29 == WORDS >> 29 => Message::SampleWords {
            surface: descriptor as u8,
            op: SAMPLE_FETCHES.into_iter().find(|&op| op as u32 == descriptor >> 12 & 31)?,
            simd: Simd::from_lanes((descriptor >> 17 & 3) * target.grf_bytes as u32 / 4)?,
        },
        None => return None,
    };
    Some(Envelope {
        message,
        header: fields.sfid == Sfid::SAMPLER && descriptor & HEADER != 0,
        payload_length: payload_length(descriptor),
        second_length: fields.second_length,
        response_length: response_length(descriptor),
    })
}

/// Whether a message is gone where there are this module's.
pub(super) fn replaces(message: Message) -> bool {
    matches!(message, Message::Sample { op, .. } if SAMPLE_FETCHES.contains(&op)) || message == Message::EndOfThread
}

fn access(port: LscPort, fields: &SendFields, descriptor: u32, lanes: u8) -> Option<Lsc> {
    let (code, count) = (descriptor & 63, COUNTS[(descriptor >> 12 & 7) as usize]);
    let op = match code & !BY_CHANNELS {
        LOAD => LscOp::Load,
        STORE => LscOp::Store,
        _ => LscOp::Atomic {
            op: *ATOMICS.get(code.checked_sub(FIRST_ATOMIC)? as usize)?,
            returns: response_length(descriptor) > 0,
        },
    };
    let shape = match () {
        () if code < FIRST_ATOMIC && code & BY_CHANNELS != 0 => LscShape::Channels((descriptor >> 12 & 15) as u8),
        () if descriptor & TRANSPOSED != 0 => LscShape::Transposed(count),
        () => LscShape::Vector(count),
    };
    let beside = fields.extended_bits >> 19 << 4 | fields.extended_bits >> 12 & 15;
    let (surface, offset) = match (descriptor >> 29, fields.extended) {
        (0, Descriptor::Immediate(bits)) => (LscSurface::Flat, bits >> 12),
        (1, Descriptor::Address(dword)) => (LscSurface::Bindless(dword), beside),
        (2, Descriptor::Address(dword)) => (LscSurface::State(dword), beside),
        (3, Descriptor::Immediate(bits)) => (LscSurface::Table((bits >> 24) as u8), bits >> 12),
        (3, Descriptor::Address(dword)) => (LscSurface::IndirectTable(dword), 0),
        _ => return None,
    };
    let unused = 32 - surface.offset_bits();
    Some(Lsc {
        address_bytes: 1 << (descriptor >> 7 & 3),
        element: *ELEMENTS.get((descriptor >> 9 & 7) as usize)?,
        offset: (offset << unused).cast_signed() >> unused,
        // From Xe2 on, one more bit below these asks for the constant cache, which changes no result.
        cache: (descriptor >> 17 & 7) as u8,
        ..Lsc::new(port, op, surface, shape, lanes)
    })
}

/// Whether the target has a message with these fields.
fn exists(message: &Lsc, target: &Target) -> bool {
    let Lsc { port, op, surface, address_bytes, element, shape, lanes, offset, .. } = *message;
    let (is_atomic, is_whole) = (matches!(op, LscOp::Atomic { .. }), element.memory_bytes() >= 4);
    let shape_fits = match shape {
        LscShape::Vector(1) => element.register_bytes() >= 4,
        LscShape::Vector(count) => !is_atomic && is_whole && count <= 8,
        LscShape::Channels(channels) => channels != 0 && element == LscElement::D32,
        LscShape::Transposed(_) => !is_atomic && is_whole && lanes == 1,
    };
    let port_fits = match port {
        LscPort::Global => address_bytes < 8 || surface == LscSurface::Flat,
        LscPort::Shared => address_bytes < 8 && surface == LscSurface::Flat,
        LscPort::Urb => {
            let is_dwords =
                element == LscElement::D32 && address_bytes == 4 && !matches!(shape, LscShape::Transposed(_));
            is_dwords && !is_atomic && surface == LscSurface::Flat && lanes <= target.vertex_width.lanes()
        }
        LscPort::Typed => {
            let is_texel = is_atomic || matches!(shape, LscShape::Channels(_));
            let fits = target.features.wide_typed_messages || 4 * usize::from(lanes) <= target.grf_bytes;
            is_texel && fits && surface != LscSurface::Flat && offset == 0
        }
    };
    let offset_fits = offset == 0 || target.features.address_offsets;
    shape_fits && port_fits && offset_fits && address_bytes > 1 && lanes <= target.widest.lanes()
}
