//! What a send instruction stores, whether or not its message is one that genlab knows.

/// A shared function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sfid(pub u8);

impl Sfid {
    pub const SAMPLER: Self = Self(2);
    pub const GATEWAY: Self = Self(3);
    pub const RENDER_CACHE: Self = Self(5);
    pub const URB: Self = Self(6);
    pub const SPAWNER: Self = Self(7);
    pub const CONSTANT_CACHE: Self = Self(9);
    pub const DATA_CACHE_0: Self = Self(10);
    pub const INTERPOLATOR: Self = Self(11);
    pub const DATA_CACHE_1: Self = Self(12);
    pub const LSC_TYPED: Self = Self(13);
    pub const LSC_SHARED: Self = Self(14);
    pub const LSC_GLOBAL: Self = Self(15);
}

/// Where a descriptor comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Descriptor {
    Immediate(u32),
    /// That dword of a0. The main descriptor can only be in dword 0.
    Address(u8),
}

impl Descriptor {
    pub const fn immediate(self) -> Option<u32> {
        match self {
            Self::Immediate(bits) => Some(bits),
            Self::Address(_) => None,
        }
    }
}

/// What a send instruction stores about its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SendFields {
    pub sfid: Sfid,
    pub descriptor: Descriptor,
    /// The bits of the extended descriptor that no other field holds, in place. From a0, it also supplies the second
    /// length, unless `ex_bso` is set.
    pub extended: Descriptor,
    /// `ExBSO`: the dword of a0 is all the offset of a surface state.
    pub ex_bso: bool,
    /// Bits 31:19 and 15:12 of an extended descriptor, which some targets store beside one in a0.
    pub extended_bits: u32,
    /// GRFs in the second payload.
    pub second_length: u8,
    pub end_of_thread: bool,
}

impl SendFields {
    /// A message with an immediate descriptor and an empty extended one.
    pub const fn new(sfid: Sfid, descriptor: u32, second_length: u8) -> Self {
        let (descriptor, extended) = (Descriptor::Immediate(descriptor), Descriptor::Immediate(0));
        Self { sfid, descriptor, extended, ex_bso: false, extended_bits: 0, second_length, end_of_thread: false }
    }

    /// GRFs in the second payload, unless a0 says that.
    pub fn known_second_length(&self) -> Option<u8> {
        (self.ex_bso || self.extended.immediate().is_some()).then_some(self.second_length)
    }

    /// GRFs in the first payload, unless the descriptor is in a0.
    pub fn payload_length(&self) -> Option<u8> {
        self.descriptor.immediate().map(payload_length)
    }

    /// GRFs in the response, unless the descriptor is in a0.
    pub fn response_length(&self) -> Option<u8> {
        self.descriptor.immediate().map(response_length)
    }
}

pub(crate) fn payload_length(descriptor: u32) -> u8 {
    (descriptor >> 25 & 15) as u8
}

pub(crate) fn response_length(descriptor: u32) -> u8 {
    (descriptor >> 20 & 31) as u8
}
