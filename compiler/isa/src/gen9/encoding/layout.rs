//! Where each field of a Gen8/9 instruction lies, and what its codes mean. The encoder and decoder share all of it.

use crate::{Arf, Condition, PredicateMode, Region, Type};

/// A run of bits: `Field(high, low)`, both included.
#[derive(Clone, Copy)]
pub struct Field(pub u32, pub u32);

pub const fn bit(position: u32) -> Field {
    Field(position, position)
}

impl Field {
    pub const fn width(self) -> u32 {
        self.0 - self.1 + 1
    }

    pub const fn max(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    pub const fn get(self, word: u128) -> u64 {
        (word >> self.1) as u64 & self.max()
    }

    pub const fn byte(self, word: u128) -> u8 {
        self.get(word) as u8
    }

    pub const fn is_set(self, word: u128) -> bool {
        self.get(word) != 0
    }

    /// Replaces the field with the low bits of `value`.
    pub const fn set(self, word: &mut u128, value: u64) {
        *word = *word & !((self.max() as u128) << self.1) | ((value & self.max()) as u128) << self.1;
    }
}

/// The value of several fields put together, the most significant first.
pub fn gather(fields: &[Field], word: u128) -> u64 {
    fields.iter().fold(0, |value, field| value << field.width() | field.get(word))
}

/// The reverse of [`gather`].
pub fn scatter(fields: &[Field], word: &mut u128, mut value: u64) {
    for field in fields.iter().rev() {
        field.set(word, value);
        value >>= field.width();
    }
}

pub fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// What the fields for a sub-register and for a register can name.
pub const GRF_BYTES: usize = 32;
pub const GRF_COUNT: usize = 128;

pub const OPCODE: Field = Field(6, 0);
pub const ALIGN16: Field = bit(8);
pub const NO_DD_CLEAR: Field = bit(9);
pub const NO_DD_CHECK: Field = bit(10);
/// In units of four channels.
pub const CHANNEL_OFFSET: Field = Field(13, 11);
pub const ATOMIC: Field = bit(14);
pub const SWITCH: Field = bit(15);
pub const PREDICATE: Field = Field(19, 16);
pub const PREDICATE_INVERT: Field = bit(20);
pub const EXEC_SIZE: Field = Field(23, 21);
/// The condition modifier, math function or shared function.
pub const FUNCTION: Field = Field(27, 24);
/// On a branch, `BranchCtrl`.
pub const ACC_WRITE: Field = bit(28);
pub const COMPACTED: Field = bit(29);
pub const BREAKPOINT: Field = bit(30);
pub const SATURATE: Field = bit(31);
pub const FLAG: Field = Field(33, 32);
pub const NO_MASK: Field = bit(34);
pub const IMMEDIATE_32: Field = Field(127, 96);
pub const IMMEDIATE_64: Field = Field(127, 64);
pub const JIP: Field = Field(127, 96);
pub const UIP: Field = Field(95, 64);

pub const FILE_ARF: u8 = 0;
pub const FILE_GRF: u8 = 1;
pub const FILE_IMMEDIATE: u8 = 3;

/// The fields that give the type and place of an operand of a one- or two-source instruction.
pub struct Operand {
    pub file: Field,
    pub ty: Field,
    pub reg: Field,
    pub byte: Field,
    pub indirect: Field,
    pub address_index: Field,
    pub address_offset: [Field; 2],
    pub horizontal: Field,
}

/// The fields that only a source has.
pub struct SourceFields {
    pub operand: Operand,
    pub abs: Field,
    pub negate: Field,
    pub width: Field,
    pub vertical: Field,
    /// In Align16, over the region's width and stride and the low bits of the sub-register.
    pub swizzle: [Field; 2],
}

pub const DST: Operand = Operand {
    file: Field(36, 35),
    ty: Field(40, 37),
    reg: Field(60, 53),
    byte: Field(52, 48),
    indirect: bit(63),
    address_index: Field(60, 57),
    address_offset: [bit(47), Field(56, 48)],
    horizontal: Field(62, 61),
};
/// In Align16, over the low bits of the sub-register.
pub const WRITE_MASK: Field = Field(51, 48);

/// From the lowest bit of its file field, the lowest of its other fields, and the sign bit of its indirect offset.
const fn source(file: u32, base: u32, sign: u32) -> SourceFields {
    SourceFields {
        operand: Operand {
            file: Field(file + 1, file),
            ty: Field(file + 5, file + 2),
            reg: Field(base + 12, base + 5),
            byte: Field(base + 4, base),
            indirect: bit(base + 15),
            address_index: Field(base + 12, base + 9),
            address_offset: [bit(sign), Field(base + 8, base)],
            horizontal: Field(base + 17, base + 16),
        },
        abs: bit(base + 13),
        negate: bit(base + 14),
        width: Field(base + 20, base + 18),
        vertical: Field(base + 24, base + 21),
        swizzle: [Field(base + 19, base + 16), Field(base + 3, base)],
    }
}

pub const SRC: [SourceFields; 2] = [source(41, 64, 95), source(89, 96, 121)];

/// The three-source form.
pub mod ternary {
    use super::{Field, bit};
    use crate::Type;

    pub const DST_REG: Field = Field(63, 56);
    pub const DST_DWORD: Field = Field(55, 53);
    pub const WRITE_MASK: Field = Field(52, 49);
    pub const DST_TYPE: Field = Field(48, 46);
    pub const SRC_TYPE: Field = Field(45, 43);
    /// Whether the second and third source are HF, when the first is F or HF.
    pub const HALF: [Field; 2] = [bit(36), bit(35)];
    pub const TYPES: [Type; 5] = [Type::F, Type::D, Type::UD, Type::DF, Type::HF];
    /// The swizzles that stand for a scalar double: the first or the second of 16 bytes.
    pub const DOUBLE_SWIZZLES: [u8; 2] = [0x44, 0xEE];

    pub struct SourceFields {
        pub replicate: Field,
        pub swizzle: Field,
        /// The sub-register, in words.
        pub word: [Field; 2],
        pub reg: Field,
        pub abs: Field,
        pub negate: Field,
    }

    const fn source(index: u32) -> SourceFields {
        let base = 64 + 21 * index;
        SourceFields {
            replicate: bit(base),
            swizzle: Field(base + 8, base + 1),
            word: [Field(base + 11, base + 9), bit(base + 20)],
            reg: Field(base + 19, base + 12),
            abs: bit(37 + 2 * index),
            negate: bit(38 + 2 * index),
        }
    }

    pub const SRC: [SourceFields; 3] = [source(0), source(1), source(2)];

    /// A scalar is computed as a group of lanes with all but one masked off. This gives the lanes in the group, and
    /// the write mask of its first.
    pub const fn scalar_group(ty: Type) -> (u8, u8) {
        if ty.bytes() == 8 { (2, 0b11) } else { (4, 0b1) }
    }
}

/// Sends, where they differ from the two-source form.
pub mod send {
    use super::{Field, bit};

    pub const DESCRIPTOR: Field = Field(126, 96);
    pub const END_OF_THREAD: Field = bit(127);
    /// Bits 31:16 of the extended descriptor.
    pub const EXTENDED: [Field; 4] = [Field(94, 91), Field(88, 85), Field(83, 80), Field(67, 64)];
    pub const SPLIT_DST_IS_GRF: Field = bit(35);
    pub const SPLIT_SRC1_IS_GRF: Field = bit(36);
    pub const SPLIT_SRC1_REG: Field = Field(51, 44);
    pub const SPLIT_SRC1_LENGTH: Field = Field(67, 64);
    pub const SPLIT_EXTENDED: Field = Field(95, 80);
    pub const SPLIT_DESCRIPTOR_IN_A0: Field = bit(77);
    pub const SPLIT_EXTENDED_IN_A0: Field = bit(61);
    pub const SPLIT_EXTENDED_INDEX: Field = Field(82, 80);
}

// Each table is indexed by code.
pub const REGISTER_TYPES: [Type; 11] = {
    use Type::*;
    [UD, D, UW, W, UB, B, DF, F, UQ, Q, HF]
};
pub const IMMEDIATE_TYPES: [Type; 12] = {
    use Type::*;
    [UD, D, UW, W, UV, VF, V, F, UQ, Q, DF, HF]
};
pub const EXEC_SIZES: [u8; 6] = [1, 2, 4, 8, 16, 32];
pub const WIDTHS: [u8; 5] = [1, 2, 4, 8, 16];
pub const HORIZONTALS: [u8; 4] = [0, 1, 2, 4];
pub const VERTICALS: [Option<u8>; 16] = {
    let mut table = [None; 16];
    let mut code = 0;
    while code <= 6 {
        table[code] = Some((1 << code) / 2);
        code += 1;
    }
    table[15] = Some(Region::PER_ROW);
    table
};
/// Code 0 is no condition, and code 7 is reserved.
pub const CONDITIONS: [Option<Condition>; 10] = {
    use Condition::*;
    [None, Some(Eq), Some(Ne), Some(Gt), Some(Ge), Some(Lt), Some(Le), None, Some(Overflow), Some(Unordered)]
};
/// From code 1.
pub const PREDICATES: [PredicateMode; 13] = {
    use PredicateMode::*;
    [
        PerLane,
        AnyVertical,
        AllVertical,
        Any(2),
        All(2),
        Any(4),
        All(4),
        Any(8),
        All(8),
        Any(16),
        All(16),
        Any(32),
        All(32),
    ]
};
/// The modes whose codes mean the same in Align16.
pub const ALIGN16_PREDICATES: [PredicateMode; 3] =
    [PredicateMode::PerLane, PredicateMode::Any(4), PredicateMode::All(4)];

pub const ARF_NULL: u8 = 0;

pub const fn arf_number(reg: Arf) -> Option<u8> {
    Some(match reg {
        Arf::Address => 0x10,
        Arf::Accumulator(number @ 0..10) => 0x20 + number,
        Arf::Flag(number @ 0..2) => 0x30 + number,
        Arf::ChannelEnable => 0x40,
        Arf::State => 0x70,
        Arf::Control => 0x80,
        Arf::Notification => 0x90,
        Arf::Ip => 0xA0,
        Arf::Timestamp => 0xC0,
        Arf::Accumulator(_) | Arf::Flag(_) | Arf::Scalar => return None,
    })
}

pub fn arf(number: u8) -> Option<Arf> {
    use Arf::*;
    let index = number & 15;
    [Accumulator(index), Flag(index), Address, ChannelEnable, State, Control, Notification, Ip, Timestamp]
        .into_iter()
        .find(|&reg| arf_number(reg) == Some(number))
}
