//! What a table must say to describe an encoding, and the codes that all encodings share.

pub(crate) mod align1;
pub(crate) mod compaction;
mod field;
pub(crate) mod send;
pub(crate) mod swsb;

use self::compaction::Compaction;
pub(crate) use self::field::{Field, bits, sign_extend};
use crate::{Condition, Opcode, PredicateMode, Region, Source, Type};

/// Where each field of an instruction lies, and what its codes mean. The encoder and the decoder read the same table.
pub struct Format {
    /// The code of an opcode, from its code in the opcode table and back.
    pub(crate) renumbered: &'static [Renumbered],
    pub(crate) controls: Controls,
    pub(crate) swsb: Option<swsb::Layout>,
    /// From code 1. In `Any(0)` and `All(0)` the group is the whole instruction.
    pub(crate) predicates: &'static [PredicateMode],
    pub(crate) register_types: &'static [Option<Type>],
    pub(crate) immediate_types: &'static [Option<Type>],
    /// The number of the first accumulator of the IEEE macros, of which there are eight.
    pub(crate) first_macro_accumulator: u8,
    pub(crate) dst: Operand,
    pub(crate) src: [SourceFields; 2],
    pub(crate) immediate_64: Field,
    /// Whether an indirect operand's offset lies over its file field.
    pub(crate) offset_covers_file: bool,
    pub(crate) ternary: Ternary,
    pub(crate) send: send::Layout,
    pub(crate) branches: Branches,
    /// If `math` with one source has `null` for a second, the region of that. The hardware ignores it.
    pub(crate) unused_math_region: Option<Region>,
    pub(crate) compaction: Compaction,
}

/// `count` opcodes from code `from` of the opcode table have the codes from `to` on.
pub(crate) struct Renumbered {
    pub from: u8,
    pub to: u8,
    pub count: u8,
}

/// The fields that do not belong to an operand.
pub(crate) struct Controls {
    pub exec_size: Field,
    /// In units of four channels.
    pub channel_offset: Field,
    pub no_mask: Field,
    pub predicate: Field,
    pub predicate_invert: Field,
    pub flag: Field,
    /// The condition modifier, the function of `math` or `sync`, or the shared function.
    pub function: Field,
    pub saturate: Field,
    pub acc_write: Field,
    pub align16: Field,
    pub no_dd_clear: Field,
    pub no_dd_check: Field,
    pub atomic: Field,
    pub switch: Field,
}

/// The type and place of an operand of a one- or two-source instruction.
pub(crate) struct Operand {
    pub file: Field,
    pub ty: Field,
    pub reg: Field,
    pub byte: Field,
    pub indirect: Field,
    pub address_index: Field,
    pub address_offset: Field,
    pub horizontal: Field,
}

/// The fields that only a source has.
pub(crate) struct SourceFields {
    pub operand: Operand,
    /// All ones for an immediate.
    pub immediate: Field,
    pub abs: Field,
    pub negate: Field,
    pub width: Field,
    /// All ones for an address per row.
    pub vertical: Field,
}

/// The form of three-source instructions. Align16 exists only where they use it.
pub(crate) enum Ternary {
    Align16(Align16),
    Align1(&'static align1::Layout),
}

/// What differs between the Align16 forms of three-source instructions.
pub(crate) struct Align16 {
    /// Whether the second and third source are HF, when the first is F or HF. Without these all have one type.
    pub half: [Field; 2],
    /// The sub-register of each source.
    pub bytes: [Field; 3],
}

/// Branches have no operands to speak of, but the hardware wants certain bits where those would be.
pub(crate) struct Branches {
    pub jump: u128,
    pub fork: u128,
    pub jmpi: u128,
    pub call: u128,
    pub control: Field,
    /// All ones unless the target of `jmpi` or `call` is in a register.
    pub immediate_target: Field,
    /// Whether `jmpi` counts its distance from the next instruction, and not from itself.
    pub jmpi_counts_from_next: bool,
    /// Whether the return address of `call` and `ret` has a type and a region, and `ret` and `wait` a destination.
    pub full_operands: bool,
}

pub(crate) const OPCODE: Field = bits![6:0];
pub(crate) const COMPACTED: Field = bits![29];
pub(crate) const BREAKPOINT: Field = bits![30];
pub(crate) const IMMEDIATE_32: Field = bits![127:96];
pub(crate) const JIP: Field = bits![127:96];
pub(crate) const UIP: Field = bits![95:64];

/// In Align16 with one or two sources, these lie over the low bits of the sub-register, and the region's width and stride.
pub(crate) const WRITE_MASK: Field = bits![51:48];
pub(crate) const SWIZZLES: [Field; 2] = [bits![83:80, 67:64], bits![115:112, 99:96]];
/// The modes whose codes mean the same in Align16.
pub(crate) const ALIGN16_PREDICATES: [PredicateMode; 3] =
    [PredicateMode::PerLane, PredicateMode::Any(4), PredicateMode::All(4)];

pub(crate) const FILE_ARF: u8 = 0;
pub(crate) const FILE_GRF: u8 = 1;
pub(crate) const ARF_NULL: u8 = 0;

// Each table is indexed by code.
pub(crate) const EXEC_SIZES: [u8; 6] = [1, 2, 4, 8, 16, 32];
pub(crate) const WIDTHS: [u8; 5] = [1, 2, 4, 8, 16];
pub(crate) const HORIZONTALS: [u8; 4] = [0, 1, 2, 4];
pub(crate) const VERTICALS: [u8; 7] = [0, 1, 2, 4, 8, 16, 32];
/// Code 0 is no condition, and code 7 is reserved.
pub(crate) const CONDITIONS: [Option<Condition>; 10] = {
    use Condition::*;
    [None, Some(Eq), Some(Ne), Some(Gt), Some(Ge), Some(Lt), Some(Le), None, Some(Overflow), Some(Unordered)]
};

/// A table of types, with `_` for a reserved code.
macro_rules! types {
    (@entry _) => { None };
    (@entry $name:ident) => { Some($crate::Type::$name) };
    ($($entry:tt)*) => { &[$(types!(@entry $entry)),*] };
}
pub(crate) use types;

impl Format {
    pub(crate) fn opcode_number(&self, opcode: Opcode) -> u8 {
        let code = opcode.code();
        let run = self.renumbered.iter().find(|run| code.wrapping_sub(run.from) < run.count);
        run.map_or(code, |run| code - run.from + run.to)
    }

    pub(crate) fn opcode(&self, number: u8, function: u8) -> Option<Opcode> {
        let run = self.renumbered.iter().find(|run| number.wrapping_sub(run.to) < run.count);
        let opcode = Opcode::from_code(run.map_or(number, |run| number - run.to + run.from), function)?;
        (self.opcode_number(opcode) == number).then_some(opcode)
    }

    pub(crate) fn has_align16(&self) -> bool {
        matches!(self.ternary, Ternary::Align16(_))
    }

    /// Whether group predicates cover the whole instruction, and so have no size of their own.
    pub(crate) fn has_whole_groups(&self) -> bool {
        self.predicates.contains(&PredicateMode::Any(0))
    }

    /// The modes of predicates, from code 1 on, in an instruction of so many lanes.
    pub(crate) fn predicate_modes(&self, exec_size: u8) -> impl Iterator<Item = PredicateMode> {
        self.predicates.iter().map(move |mode| match *mode {
            PredicateMode::Any(0) => PredicateMode::Any(exec_size),
            PredicateMode::All(0) => PredicateMode::All(exec_size),
            mode => mode,
        })
    }

    /// Whether the source is a 64-bit immediate that leaves no room for a condition or a function.
    pub(crate) fn covers_function(&self, source: &Source) -> bool {
        source.is_immediate() && source.ty.bytes() == 8 && self.controls.function.get(u128::MAX << 64) != 0
    }
}
