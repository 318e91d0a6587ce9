//! The registers, and positions in them.

use super::types::Type;

/// An architecture register other than `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arf {
    /// `a0`
    Address,
    /// `acc0` and up. The last eight serve the IEEE macros.
    Accumulator(u8),
    /// `f0` and up
    Flag(u8),
    /// `s0`, which lists the registers of a gathering send.
    Scalar,
    /// `ce`
    ChannelEnable,
    /// `sr0`
    State,
    /// `cr0`
    Control,
    /// `n0`
    Notification,
    /// `ip`
    Ip,
    /// `tm0`
    Timestamp,
}

/// A 16-bit half of a flag register: 0 for f0.0, 1 for f0.1, 2 for f1.0 and so on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Flag(pub u8);

impl Flag {
    pub const F0_0: Self = Self(0);
    pub const F0_1: Self = Self(1);
    pub const F1_0: Self = Self(2);
    pub const F1_1: Self = Self(3);
}

/// Where an operand's first element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Null,
    Grf {
        reg: u8,
        byte: u8,
    },
    Arf {
        reg: Arf,
        byte: u8,
    },
    /// At the register-file byte address in word `index` of a0, plus `offset` (-512 to 511).
    Indirect {
        index: u8,
        offset: i16,
    },
    /// The bits of a constant, zero-extended. For sources only.
    Immediate(u64),
}

impl Place {
    /// The register number, if this is a directly named GRF.
    pub const fn grf(self) -> Option<u8> {
        match self {
            Self::Grf { reg, .. } => Some(reg),
            _ => None,
        }
    }

    /// The encoder refuses an element beyond the register. [`Target::element`](crate::Target::element) takes those.
    pub(super) const fn element(reg: u8, element: u8, ty: Type) -> Self {
        Self::Grf { reg, byte: element.saturating_mul(ty.bytes() as u8) }
    }

    pub(super) const fn flag(flag: Flag) -> Self {
        Self::Arf { reg: Arf::Flag(flag.0 / 2), byte: flag.0 % 2 * 2 }
    }
}
