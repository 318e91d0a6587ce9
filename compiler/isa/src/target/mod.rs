//! What differs between generations of the instruction set.
//!
//! A [`Target`] is data, and its [`Family`] holds the little that must be code. Shared code asks about a size or a
//! feature, never about a generation. What differs between two GPUs of one generation is in a [`Device`](crate::Device).

mod family;
mod grid;
mod lsc;
mod restrictions;
mod wide;

use std::fmt;

pub use self::family::Family;
pub use self::grid::SlotGrid;
pub use self::restrictions::Restrictions;
use crate::{
    Descriptor, DistancePipe, Envelope, Format, Instruction, Message, Opcode, Place, SamplerOp, SendFields, Simd, Swsb,
    Type, UnknownMessage,
};

/// One generation of the instruction set.
#[derive(Clone, Copy)]
pub struct Target {
    /// What the key `target` of a device file calls it.
    pub name: &'static str,
    /// Bytes in a general register.
    pub grf_bytes: usize,
    /// The general registers that an instruction can name: at most [`GrfSet::CAPACITY`](crate::GrfSet::CAPACITY).
    pub grfs: u32,
    /// The dispatch widths of compute and fragment shaders, narrowest first.
    pub widths: &'static [Simd],
    /// The one width of vertex and geometry shaders.
    pub vertex_width: Simd,
    /// The most lanes of one message, or of one instruction on dwords.
    pub widest: Simd,
    /// The bits of a register's number that make up its bank, lowest first.
    pub bank_bits: &'static [u8],
    /// Likewise its bundle within the bank, if banks have bundles.
    pub bundle_bits: &'static [u8],
    /// The latency of simple arithmetic in Mesa's model, for [`static_cycles`](crate::static_cycles).
    pub static_latency: u8,
    /// Flags of 16 bits, at most 8.
    pub flags: u8,
    /// The accumulators that an instruction can name, each as large as a general register. At most 8.
    pub accumulators: u8,
    /// How many registers into scratch a spill or a fill can reach.
    pub spill_reach: u32,
    /// If software must say what each instruction waits for.
    pub scoreboard: Option<Scoreboard>,
    pub features: Features,
    pub restrictions: Restrictions,
    pub format: &'static Format,
    pub family: &'static dyn Family,
}

/// The shape of a software scoreboard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scoreboard {
    /// Tokens of a thread with up to 128 registers, and of one with more.
    pub tokens: [u8; 2],
    /// The in-order pipes: only [`DistancePipe::Implied`] where there is one.
    pub pipes: &'static [DistancePipe],
    /// The message that ends a thread must wait for all in-order instructions.
    pub drains_at_end: bool,
}

/// What some targets have, or demand, and others do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    /// A message can have two payloads.
    pub split_sends: bool,
    /// Three-source instructions are Align1: they have strides, and take a 16-bit immediate as first or third source.
    pub align1_ternary: bool,
    /// `pln`, `line`, `lrp` and the dot products of floats.
    pub planes: bool,
    /// `mad` on floats takes a half-float immediate as its first source.
    pub half_addends: bool,
    /// `mul` takes two dwords.
    pub dword_multiply: bool,
    /// The types `q` and `uq`.
    pub qwords: bool,
    /// `rol` and `ror`.
    pub rotates: bool,
    /// A forward `goto` is taken by the lanes that pass its predicate, and not by those that fail.
    pub goto_on_true: bool,
    /// `mach` without `AccWrEn` gives the low half of the product.
    pub low_mach: bool,
    /// `math.pow` and `math.fdiv`.
    pub pow: bool,
    /// `math` divides integers.
    pub integer_divide: bool,
    pub dp4a: bool,
    /// `smov`.
    pub scattered_moves: bool,
    /// `madm`.
    pub macro_mad: bool,
    /// `macl`. With it there is no option `AccWrEn`, and `mach` needs none.
    pub macl: bool,
    /// `add3` and `bfn`.
    pub ternary_integers: bool,
    /// Memory is reached through the load/store cache, whose messages have no header. With it, a compute thread ends at
    /// the gateway and has its number and its group's size in r0.2, and the sampler fetches samples by words.
    pub lsc: bool,
    /// Its messages can add a constant to their addresses.
    pub address_offsets: bool,
    /// Its typed messages take more than one register of lanes.
    pub wide_typed_messages: bool,
    /// The sampler takes gradients along two axes only.
    pub planar_gradients: bool,
    /// The sampler's gathers can have an offset for each lane.
    pub gather_offsets: bool,
    /// A sample of a cube goes wrong if it leaves off a last coordinate of zero.
    pub short_cube_hazard: bool,
    /// A thread must not start with an instruction that may have no lane.
    pub idle_start_hazard: bool,
    /// A thread must not end before its writes that pass the L1 by are fenced.
    pub uncached_write_hazard: bool,
    /// The bytes that a compute thread can have pushed, if that is limited. It must load the rest.
    pub inline_bytes: Option<u32>,
    /// A send can take its payload from any registers, which s0 lists.
    pub gathering_sends: bool,
    /// URB messages have the load/store cache's form, and a handle is an address in bytes.
    pub lsc_urb: bool,
    /// The header of each 16 pixels is the upper half of r0 or r1, and says which way they face.
    pub merged_pixel_headers: bool,
    /// The plane of a fragment input is three dwords, and a register holds as many as fit.
    pub packed_planes: bool,
    /// The sampler and render targets take up to 32 lanes, and have other descriptors for that.
    pub wide_graphics: bool,
    /// Some sampler messages have their layer as an integer in part of a parameter.
    pub packed_sampler_parameters: bool,
    /// A predicate can ask for any or all of a quad's lanes, and not only of the instruction's.
    pub group_predicates: bool,
    /// A barrier can leave out the threads that have ended.
    pub active_barriers: bool,
    /// A texel fetch goes wrong without a header.
    pub fetch_header_hazard: bool,
    /// A `while` that directly follows another branch is mispredicted.
    pub while_hazard: bool,
    /// A product can go wrong if the instruction before it had the same register as its second source.
    pub repeated_factor_hazard: bool,
    /// Two threads follow one instruction stream, so a thread may run a block that none of its lanes entered.
    pub fused_eus: bool,
    /// A response that overlaps its payload must stay out of the last register.
    pub last_grf_hazard: bool,
    /// An instruction that writes two registers must not directly follow `pow` or `fdiv`.
    pub pow_hazard: bool,
    /// Arithmetic has the type `df`.
    pub doubles: bool,
    /// A thread that ends with a flag written and not read since can hang the GPU.
    pub unread_flag_hazard: bool,
    /// An `else` that finds no lane for its arm skips the `endif`, and so runs on even if no lane is left at all.
    pub else_hazard: bool,
    /// A fragment thread whose payload has neither planes nor pushed data can hang the GPU.
    pub bare_payload_hazard: bool,
    /// cr0 has no scoreboard, so an instruction that names it must switch threads.
    pub control_hazard: bool,
    /// `mul` and `mach` go wrong together if the second source has a modifier.
    pub multiply_high_hazard: bool,
    /// Denormals are flushed to zero unless cr0 says otherwise.
    pub flushes_denormals: bool,
    /// The sampler takes a cube's direction divided by its largest component, and no gradients for it.
    pub divided_cube_directions: bool,
    /// A sampler message with a header gets the channels that the header enables, whatever its response length.
    pub header_picks_channels: bool,
    /// A render target write with a header stores the pixels of the header's mask, whatever its lanes and predicate.
    pub header_picks_pixels: bool,
    /// A typed read of a format with channels of 8 or 16 normalised bits gives the texel's bits unconverted.
    pub raw_normalised_reads: bool,
    /// Likewise for the formats whose channels differ in width.
    pub raw_packed_reads: bool,
    /// Likewise for signed integers and floats of fewer than 32 bits.
    pub raw_narrow_reads: bool,
    /// A typed message must have a header.
    pub typed_headers: bool,
    /// A64 reads and writes can take more than one register of lanes.
    pub wide_a64: bool,
    /// The sampler has messages for level 0, and `ld` takes its level after v. Otherwise the level comes after u.
    pub level_zero_sampling: bool,
    /// A multisampled fetch can take two control words, and so reach 16 samples. One word maps 8.
    pub wide_sample_maps: bool,
    /// The low bits of a sampler header's table pointer are flags, so they cannot be copied from r0.
    pub sampler_header_flags: bool,
    /// A render target write needs no header, as bits 14:12 of its extended descriptor have the target's index.
    pub headerless_targets: bool,
    /// An instruction has room for those bits. Otherwise they must come from a0.
    pub wide_extended_descriptor: bool,
    /// A back face is marked in dword 1 of the first pixel header, and not in r0.
    pub face_in_pixel_header: bool,
    /// Shared memory needs a fence of its own.
    pub shared_fence: bool,
    /// The bits of r0.2 that a barrier message must repeat.
    pub barrier_id: u32,
    /// A compute thread's last message sets bit 4, so that its URB entry is not freed twice. Later that bit is reserved.
    pub ends_keep_urb: bool,
    /// A thread that has written the accumulator must clear it before it ends.
    pub accumulator_hazard: bool,
    /// A geometry thread gets the handles of all its primitive's vertices, or of none.
    pub all_vertex_handles: bool,
    /// What a graphics stage can have pushed, if that is limited.
    pub push_limits: Option<PushLimits>,
}

/// Data is pushed in ranges of adjacent registers' worth of one buffer. The push constants are one range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PushLimits {
    pub ranges: usize,
    /// In all ranges together.
    pub grfs: u32,
}

impl Features {
    /// Whether a typed read leaves it to the shader to convert a format of this kind. It is `narrow` if its channels
    /// have fewer than 32 bits, and are not unsigned integers.
    pub fn reads_raw(&self, normalised: bool, packed: bool, narrow: bool) -> bool {
        match (packed, normalised) {
            (true, _) => self.raw_packed_reads,
            (_, true) => self.raw_normalised_reads,
            _ => narrow && self.raw_narrow_reads,
        }
    }

    /// Whether the target has a message that others have, in this form.
    pub(crate) fn has_message(&self, envelope: &Envelope) -> bool {
        use Message::*;
        match envelope.message {
            Sample { op: SamplerOp::SampleLz | SamplerOp::SampleCompareLz | SamplerOp::LoadLz, .. } => {
                self.level_zero_sampling
            }
            Sample { op: SamplerOp::LoadMultisampleWide, .. } => self.wide_sample_maps,
            A64UntypedRead { simd, .. }
            | A64UntypedWrite { simd, .. }
            | A64ScatteredRead { simd, .. }
            | A64ScatteredWrite { simd, .. } => self.wide_a64 || simd == Simd::X8,
            message => envelope.header || !(self.typed_headers && message.is_typed()),
        }
    }
}

impl Target {
    /// The general registers that an instruction can name.
    pub const fn grf_count(&self) -> u32 {
        self.grfs
    }

    /// Whether the encoding has the opcode. The functions of `math` all count: the legality rules tell them apart.
    pub fn has_opcode(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        let features = &self.features;
        match opcode {
            Sends | Sendsc => features.split_sends,
            Pln | Line | Lrp | Dp2 | Dp3 | Dp4 | Dph => features.planes,
            Rol | Ror => features.rotates,
            Dp4a => features.dp4a,
            Add3 | Bfn => features.ternary_integers,
            Smov => features.scattered_moves,
            Madm => features.macro_mad,
            Macl => features.macl,
            Wait => self.scoreboard.is_none(),
            _ => !opcode.is_sync() || self.scoreboard.is_some(),
        }
    }

    /// Whether an instruction with this opcode has room for the annotation.
    pub fn can_annotate(&self, opcode: Opcode, swsb: Swsb) -> bool {
        self.format.swsb.as_ref().map_or(swsb == Swsb::default(), |layout| layout.code(opcode, swsb).is_some())
    }

    /// The byte of acc0 from which an instruction with this destination uses the accumulator without naming it.
    pub fn implicit_accumulator_byte(&self, dst: Place) -> u8 {
        match dst {
            Place::Grf { byte, .. } => byte,
            _ => 0,
        }
    }

    /// The bytes of all those registers.
    pub const fn file_bytes(&self) -> usize {
        self.grf_count() as usize * self.grf_bytes
    }

    /// Where the lanes of a shader of this width lie in the registers.
    pub fn grid(&self, simd: Simd) -> SlotGrid {
        SlotGrid::new(simd, self.widest, self.grf_bytes, self.grf_count())
    }

    /// The place at a byte address of the register file.
    pub fn place(&self, address: usize) -> Place {
        // An address past every file gets a byte that no register has, so that the encoder refuses it.
        let beyond = Place::Grf { reg: u8::MAX, byte: u8::MAX };
        u8::try_from(address / self.grf_bytes)
            .map_or(beyond, |reg| Place::Grf { reg, byte: (address % self.grf_bytes) as u8 })
    }

    /// The place of an element of an array that starts at `grf`, and may go on in the next registers.
    pub fn element(&self, grf: u8, element: u8, ty: Type) -> Place {
        self.place(usize::from(grf) * self.grf_bytes + usize::from(element) * ty.bytes())
    }

    /// The byte address in the register file, if the place is a directly named GRF.
    pub const fn address(&self, place: Place) -> Option<usize> {
        match place {
            Place::Grf { reg, byte } => Some(reg as usize * self.grf_bytes + byte as usize),
            _ => None,
        }
    }

    /// A message, given the first GRF of its response and of each payload.
    pub fn send(
        &self,
        lanes: u8,
        envelope: Envelope,
        response: Option<u8>,
        payload: u8,
        second: Option<u8>,
    ) -> Instruction {
        let (opcode, mut fields) = if self.features.wide_graphics {
            wide::lower(&envelope, second.is_some(), self)
        } else {
            self.family.lower_message(&envelope, second.is_some())
        };
        if let (Message::EndOfThread, Descriptor::Immediate(bits)) = (envelope.message, &mut fields.descriptor) {
            *bits &= !(u32::from(!self.features.ends_keep_urb) << 4);
        }
        let later = self.features.lsc.then(|| lsc::lower(&envelope, lanes, self)).flatten();
        Instruction::send(opcode, lanes, later.unwrap_or(fields), response, payload, second)
    }

    /// The message of a send, if its descriptor is immediate and understood.
    pub fn envelope(&self, instruction: &Instruction) -> Option<Envelope> {
        let send = instruction.send?;
        self.read_message(&send, send.descriptor.immediate()?, instruction.exec_size).ok()
    }

    /// The message of a send of so many lanes, whose descriptor is in `fields` or comes from a0.
    pub fn read_message(&self, fields: &SendFields, descriptor: u32, lanes: u8) -> Result<Envelope, UnknownMessage> {
        if let Some(envelope) = self.features.lsc.then(|| lsc::read(fields, descriptor, lanes, self)).flatten() {
            return Ok(envelope);
        }
        let envelope = if self.features.wide_graphics {
            wide::read(fields, descriptor, self).ok_or(UnknownMessage { sfid: fields.sfid, descriptor })?
        } else {
            self.family.read_message(fields.sfid, descriptor, fields.second_length)?
        };
        if self.features.lsc && lsc::replaces(envelope.message) {
            return Err(UnknownMessage { sfid: fields.sfid, descriptor });
        }
        Ok(envelope)
    }
}

/// Targets are told apart by their names.
impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
