//! Operands: where they are, their type, and which element each lane touches.
//!
//! Sub-register positions are in bytes everywhere, except in assembly text.

/// Bytes in a general register.
pub const GRF_BYTES: usize = 32;
/// General registers that an instruction can name.
pub const GRF_COUNT: usize = 128;

/// An element type. `UV`, `V` and `VF` are packed vectors, for immediates only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    UD,
    D,
    UW,
    W,
    UB,
    B,
    DF,
    F,
    UQ,
    Q,
    HF,
    UV,
    V,
    VF,
}

impl Type {
    /// The size of an element; for a packed vector, of an unpacked one.
    pub const fn bytes(self) -> usize {
        match self {
            Self::UB | Self::B => 1,
            Self::UW | Self::W | Self::HF | Self::UV | Self::V => 2,
            Self::UD | Self::D | Self::F | Self::VF => 4,
            Self::UQ | Self::Q | Self::DF => 8,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::HF | Self::F | Self::DF | Self::VF)
    }

    pub const fn is_signed_integer(self) -> bool {
        matches!(self, Self::B | Self::W | Self::D | Self::Q | Self::V)
    }

    pub const fn is_vector(self) -> bool {
        matches!(self, Self::UV | Self::V | Self::VF)
    }
}

/// An architecture register other than `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arf {
    /// `a0`
    Address,
    /// `acc0`, `acc1`; 2 to 9 serve the IEEE macros.
    Accumulator(u8),
    /// `f0`, `f1`
    Flag(u8),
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

/// A 16-bit half of a flag register: 0 to 3 for f0.0, f0.1, f1.0, f1.1.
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
    /// The place at a byte address of the register file.
    pub const fn at(address: usize) -> Self {
        let reg = address / GRF_BYTES;
        // An address far past the file must stay out of range, so that the encoder refuses it.
        Self::Grf { reg: if reg > 255 { 255 } else { reg as u8 }, byte: (address % GRF_BYTES) as u8 }
    }

    /// The byte address in the register file, if this is a directly named GRF.
    pub const fn address(self) -> Option<usize> {
        match self {
            Self::Grf { reg, byte } => Some(reg as usize * GRF_BYTES + byte as usize),
            _ => None,
        }
    }

    /// The register number, if this is a directly named GRF.
    pub const fn grf(self) -> Option<u8> {
        match self {
            Self::Grf { reg, .. } => Some(reg),
            _ => None,
        }
    }

    const fn element(reg: u8, element: u8, ty: Type) -> Self {
        Self::at(reg as usize * GRF_BYTES + element as usize * ty.bytes())
    }

    const fn flag(flag: Flag) -> Self {
        Self::Arf { reg: Arf::Flag(flag.0 / 2), byte: flag.0 % 2 * 2 }
    }
}

/// `<vertical;width,horizontal>`, in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub vertical: u8,
    pub width: u8,
    pub horizontal: u8,
}

impl Region {
    pub const SCALAR: Self = Self::new(0, 1, 0);
    /// As a vertical stride: each row of an indirect source has an address of its own in a0.
    pub const PER_ROW: u8 = u8::MAX;

    pub const fn new(vertical: u8, width: u8, horizontal: u8) -> Self {
        Self { vertical, width, horizontal }
    }

    /// One element every `stride`, in the widest rows that fit a GRF.
    pub const fn strided(ty: Type, stride: u8) -> Self {
        if stride == 0 || stride > 4 {
            return Self::new(stride, 1, 0);
        }
        let width = GRF_BYTES / (ty.bytes() * stride as usize);
        Self::rows(if width > 16 { 16 } else { width as u8 }, stride)
    }

    const fn rows(width: u8, stride: u8) -> Self {
        Self::new(width.wrapping_mul(stride), width, if width == 1 { 0 } else { stride })
    }

    /// The same elements for `exec_size` lanes, written as the region rules demand.
    pub const fn fitted(self, exec_size: u8) -> Self {
        if self.vertical == Self::PER_ROW {
            self
        } else if exec_size == 1 {
            Self::SCALAR
        } else if self.width > exec_size && self.horizontal != 0 {
            Self::rows(exec_size, self.horizontal)
        } else {
            self
        }
    }

    pub const fn is_scalar(self) -> bool {
        self.vertical == 0 && (self.horizontal == 0 || self.width == 1)
    }

    /// The element that `lane` reads; with [`Self::PER_ROW`], counted from its row's address.
    pub const fn element(self, lane: usize) -> usize {
        let width = if self.width == 0 { 1 } else { self.width as usize };
        let vertical = if self.vertical == Self::PER_ROW { 0 } else { self.vertical as usize };
        lane / width * vertical + lane % width * self.horizontal as usize
    }
}

/// An operand that is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub place: Place,
    pub ty: Type,
    pub region: Region,
    pub negate: bool,
    pub abs: bool,
    /// In Align16, two bits for each lane of a group of four: which of the group's elements it reads.
    /// In an IEEE macro, the special accumulator.
    pub swizzle: u8,
}

impl Source {
    /// The swizzle that changes nothing.
    pub const XYZW: u8 = 0xE4;
    /// What an unused source holds.
    pub const NULL: Self = Self::new(Place::Null, Type::UD, Region::SCALAR);

    pub const fn new(place: Place, ty: Type, region: Region) -> Self {
        Self { place, ty, region, negate: false, abs: false, swizzle: Self::XYZW }
    }

    /// Packed elements from the start of a GRF.
    pub const fn grf(reg: u8, ty: Type) -> Self {
        Self::strided(reg, 0, ty, 1)
    }

    /// One element, the same for every lane.
    pub const fn scalar(reg: u8, element: u8, ty: Type) -> Self {
        Self::strided(reg, element, ty, 0)
    }

    /// Every `stride`th element, from `element` on.
    pub const fn strided(reg: u8, element: u8, ty: Type, stride: u8) -> Self {
        Self::new(Place::element(reg, element, ty), ty, Region::strided(ty, stride))
    }

    /// A constant. Bits beyond the type's size are dropped.
    pub const fn immediate(ty: Type, bits: u64) -> Self {
        let bytes = if ty.is_vector() { 4 } else { ty.bytes() };
        Self::new(Place::Immediate(bits & (u64::MAX >> (64 - 8 * bytes))), ty, Region::SCALAR)
    }

    pub const fn ud(value: u32) -> Self {
        Self::immediate(Type::UD, value as u64)
    }

    pub const fn d(value: i32) -> Self {
        Self::immediate(Type::D, value as u64)
    }

    pub const fn uw(value: u16) -> Self {
        Self::immediate(Type::UW, value as u64)
    }

    pub const fn w(value: i16) -> Self {
        Self::immediate(Type::W, value as u64)
    }

    pub const fn f(value: f32) -> Self {
        Self::immediate(Type::F, value.to_bits() as u64)
    }

    /// One element of an architecture register such as a0, cr0 or n0.
    pub const fn arf(reg: Arf, element: u8, ty: Type) -> Self {
        Self::new(Place::Arf { reg, byte: element.saturating_mul(ty.bytes() as u8) }, ty, Region::SCALAR)
    }

    /// Packed elements from acc0 on.
    pub const fn acc(ty: Type) -> Self {
        Self::arf(Arf::Accumulator(0), 0, ty).region(Region::strided(ty, 1))
    }

    /// A flag as data: `UW` for a half, `UD` for a whole register.
    pub const fn flag(flag: Flag, ty: Type) -> Self {
        Self::new(Place::flag(flag), ty, Region::SCALAR)
    }

    /// One element at the address in word `index` of a0, plus `offset` bytes.
    pub const fn indirect(index: u8, offset: i16, ty: Type) -> Self {
        Self::new(Place::Indirect { index, offset }, ty, Region::SCALAR)
    }

    /// For lane i, the element at the address in word i of a0, plus `offset` bytes.
    pub const fn indirect_per_lane(offset: i16, ty: Type) -> Self {
        Self::indirect(0, offset, ty).region(Region::new(Region::PER_ROW, 1, 0))
    }

    pub const fn region(self, region: Region) -> Self {
        Self { region, ..self }
    }

    pub const fn negated(self) -> Self {
        Self { negate: !self.negate, ..self }
    }

    pub const fn absolute(self) -> Self {
        Self { abs: true, negate: false, ..self }
    }

    pub const fn is_immediate(&self) -> bool {
        matches!(self.place, Place::Immediate(_))
    }

    /// Bytes from the operand's place to the element that `lane` reads.
    pub const fn offset(&self, lane: usize) -> usize {
        let swizzled = (lane & !3) | ((self.swizzle as usize >> (lane % 4 * 2)) & 3);
        self.region.element(swizzled) * self.ty.bytes()
    }
}

/// An operand that is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Destination {
    pub place: Place,
    pub ty: Type,
    /// Elements from one lane to the next: 1, 2 or 4.
    pub stride: u8,
    /// In Align16, which lanes of each group of four are written. In an IEEE macro, the special accumulator.
    pub write_mask: u8,
}

impl Destination {
    /// The write mask that holds nothing back.
    pub const XYZW: u8 = 0xF;
    /// What an unused destination holds.
    pub const NULL: Self = Self::null(Type::UD);

    pub const fn new(place: Place, ty: Type, stride: u8) -> Self {
        Self { place, ty, stride, write_mask: Self::XYZW }
    }

    pub const fn null(ty: Type) -> Self {
        Self::new(Place::Null, ty, 1)
    }

    /// Packed elements from the start of a GRF.
    pub const fn grf(reg: u8, ty: Type) -> Self {
        Self::scalar(reg, 0, ty)
    }

    /// Packed elements from `element` on: just that one at execution size 1.
    pub const fn scalar(reg: u8, element: u8, ty: Type) -> Self {
        Self::strided(reg, element, ty, 1)
    }

    /// Every `stride`th element, from `element` on.
    pub const fn strided(reg: u8, element: u8, ty: Type, stride: u8) -> Self {
        Self::new(Place::element(reg, element, ty), ty, stride)
    }

    /// Packed elements of an architecture register such as a0 or cr0, from `element` on.
    pub const fn arf(reg: Arf, element: u8, ty: Type) -> Self {
        Self::new(Source::arf(reg, element, ty).place, ty, 1)
    }

    /// Packed elements from acc0 on.
    pub const fn acc(ty: Type) -> Self {
        Self::arf(Arf::Accumulator(0), 0, ty)
    }

    /// A flag as data: `UW` for a half, `UD` for a whole register.
    pub const fn flag(flag: Flag, ty: Type) -> Self {
        Self::new(Place::flag(flag), ty, 1)
    }

    /// Packed elements from the address in word `index` of a0, plus `offset` bytes.
    pub const fn indirect(index: u8, offset: i16, ty: Type) -> Self {
        Self::new(Place::Indirect { index, offset }, ty, 1)
    }

    /// Bytes from the operand's place to the element that `lane` writes.
    pub const fn offset(&self, lane: usize) -> usize {
        lane * self.stride as usize * self.ty.bytes()
    }
}
