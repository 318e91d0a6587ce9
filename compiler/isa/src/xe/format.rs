//! Where each field lies from Xe-LP to Xe3. Fields that the hardware ignores are filled as Mesa fills them.

use super::compaction;
use crate::DistancePipe::{All, Float, Implied, Integer, Long, Math, Scalar};
use crate::TokenMode::{Destination, Source, Take};
use crate::format::swsb::{self, Holder};
use crate::format::{Branches, Controls, Format, Operand, Renumbered, SourceFields, Ternary, types};
use crate::format::{Field, align1, bits, send};
use crate::{PredicateMode, Region, Sfid};

pub(super) const XE_LP: Format = Format {
    renumbered: &[
        // `bfn`, in a gap among the moves and the logic, which follow.
        Renumbered { from: 235, to: 107, count: 1 },
        Renumbered { from: 1, to: 97, count: 26 },
        // `nop`, `sync`, `add3` and `macl`, `dp4a`.
        Renumbered { from: 126, to: 96, count: 1 },
        Renumbered { from: 129, to: 1, count: 1 },
        Renumbered { from: 210, to: 82, count: 2 },
        Renumbered { from: 216, to: 88, count: 1 },
    ],
    controls: CONTROLS,
    swsb: Some(SWSB),
    predicates: crate::gen9::PREDICATES,
    register_types: types![UB UW UD UQ B W D Q _ HF F DF],
    immediate_types: types![UV UW UD UQ V W D Q VF HF F DF],
    first_macro_accumulator: 8,
    dst: DST,
    src: [SRC0, SRC1],
    immediate_64: bits![95:64, 127:96],
    offset_covers_file: true,
    ternary: Ternary::Align1(&ternary(1, [bits![55:51], bits![71:67], bits![103:99], bits![119:115]])),
    send: send::Layout::Unified(&SEND),
    branches: Branches {
        // The distances are marked as immediates: JIP as the first source, and UIP as the second.
        jump: 1 << 46,
        fork: 3 << 46,
        jmpi: 1 << 46,
        call: 1 << 46,
        control: bits![33],
        immediate_target: bits![46],
        jmpi_counts_from_next: false,
        full_operands: false,
    },
    unused_math_region: Some(Region::new(8, 8, 1)),
    compaction: compaction::XE_LP,
};

pub(super) const XE_HPG: Format = Format {
    swsb: Some(swsb::Layout {
        distances: &[(Implied, 0), (All, 0x08), (Float, 0x10), (Integer, 0x18), (Long, 0x50)],
        pairs: &[
            (Holder::Send, All, Take, 0x80),
            (Holder::Math, Implied, Take, 0x80),
            (Holder::Other, Implied, Destination, 0x80),
        ],
        ..SWSB
    }),
    send: send::Layout::Unified(&send::Fields { ex_bso: bits![39], ..SEND }),
    compaction: compaction::XE_HPG,
    ..XE_LP
};

/// Registers are twice as long, so sub-registers count words. Two operands have a spare bit for the odd byte.
pub(super) const XE2: Format = Format {
    controls: Controls {
        exec_size: bits![20:18],
        channel_offset: bits![25:24, 128],
        predicate: bits![27:26],
        flag: bits![23:21],
        acc_write: bits![],
        ..CONTROLS
    },
    swsb: Some(XE2_SWSB),
    predicates: &[PredicateMode::PerLane, PredicateMode::Any(0), PredicateMode::All(0)],
    dst: Operand { byte: bits![55:51, 33], address_offset: bits![59:50, 33], ..DST },
    src: [
        SourceFields {
            operand: Operand { byte: bits![71:67, 87], address_offset: bits![75:66, 87], ..SRC0.operand },
            vertical: bits![86:84],
            ..SRC0
        },
        SourceFields {
            operand: Operand { byte: bits![103:99, 128], address_offset: bits![107:98, 128], ..SRC1.operand },
            vertical: bits![118:116],
            ..SRC1
        },
    ],
    ternary: Ternary::Align1(&ternary(
        2,
        [bits![55:51, 128], bits![71:67, 128], bits![103:99, 128], bits![119:115, 128]],
    )),
    send: send::Layout::Unified(&send::Fields {
        serialize: bits![],
        extended_bits: bits![127:124, 97:96, 65:64, 47:43, 130:128, 39:36, 139:128],
        ex_bso: bits![39],
        ex_bso_implied: Some(Sfid::LSC_GLOBAL),
        ..SEND
    }),
    compaction: compaction::XE2,
    ..XE_LP
};

pub(super) const XE3: Format = Format {
    swsb: Some(swsb::Layout {
        distances: &[
            (Implied, 0),
            (All, 0x08),
            (Float, 0x10),
            (Integer, 0x18),
            (Long, 0x20),
            (Math, 0x28),
            (Scalar, 0x30),
        ],
        ..XE2_SWSB
    }),
    ..XE2
};

const CONTROLS: Controls = Controls {
    exec_size: bits![18:16],
    channel_offset: bits![21:19],
    no_mask: bits![31],
    predicate: bits![27:24],
    predicate_invert: bits![28],
    flag: bits![23:22],
    function: bits![95:92],
    saturate: bits![34],
    acc_write: bits![33],
    align16: bits![],
    no_dd_clear: bits![],
    no_dd_check: bits![],
    atomic: bits![32],
    switch: bits![],
};

const SWSB: swsb::Layout = swsb::Layout {
    field: bits![15:8],
    token_bits: 4,
    distances: &[(Implied, 0)],
    tokens: [(Destination, 0x20), (Source, 0x30), (Take, 0x40)],
    pairs: &[
        (Holder::Send, Implied, Take, 0x80),
        (Holder::Math, Implied, Take, 0x80),
        (Holder::Other, Implied, Destination, 0x80),
    ],
};

const XE2_SWSB: swsb::Layout = swsb::Layout {
    field: bits![17:8],
    token_bits: 5,
    distances: &[(Implied, 0), (All, 0x08), (Float, 0x10), (Integer, 0x18), (Long, 0x20), (Math, 0x28)],
    tokens: [(Destination, 0x80), (Source, 0xA0), (Take, 0xC0)],
    pairs: &[
        (Holder::Send, All, Take, 0x100),
        (Holder::Send, Float, Take, 0x200),
        (Holder::Send, Integer, Take, 0x300),
        (Holder::Other, Implied, Destination, 0x100),
        (Holder::Other, Implied, Source, 0x200),
        (Holder::Other, All, Destination, 0x300),
    ],
};

const DST: Operand = Operand {
    file: bits![50],
    ty: bits![39:36],
    reg: bits![63:56],
    byte: bits![55:51],
    indirect: bits![35],
    address_index: bits![63:60],
    address_offset: bits![59:50],
    horizontal: bits![49:48],
};

const SRC0: SourceFields = SourceFields {
    operand: Operand {
        file: bits![66],
        ty: bits![43:40],
        reg: bits![79:72],
        byte: bits![71:67],
        indirect: bits![80],
        address_index: bits![79:76],
        address_offset: bits![75:66],
        horizontal: bits![65:64],
    },
    immediate: bits![46],
    abs: bits![44],
    negate: bits![45],
    width: bits![83:81],
    vertical: bits![87:84],
};

const SRC1: SourceFields = SourceFields {
    operand: Operand {
        file: bits![98],
        ty: bits![91:88],
        reg: bits![111:104],
        byte: bits![103:99],
        indirect: bits![112],
        address_index: bits![111:108],
        address_offset: bits![107:98],
        horizontal: bits![97:96],
    },
    immediate: bits![47],
    abs: bits![120],
    negate: bits![121],
    width: bits![115:113],
    vertical: bits![119:116],
};

const SEND: send::Fields = send::Fields {
    response_is_grf: bits![50],
    response_type: bits![],
    first_is_grf: bits![66],
    second_is_grf: bits![98],
    second_reg: bits![111:104],
    second_length: bits![103:99],
    end_of_thread: bits![34],
    serialize: bits![33],
    descriptor: bits![123:122, 71:67, 55:51, 121:113, 91:81],
    descriptor_in_a0: bits![48],
    extended: bits![127:124, 97:96, 65:64, 47:35, 138:128],
    extended_in_a0: bits![49],
    extended_index: bits![42:40],
    extended_bits: bits![],
    ex_bso: bits![],
    ex_bso_implied: None,
};

/// The three-source form, given the bytes that its sub-registers count and their fields, the destination's first.
const fn ternary(step: u8, bytes: [Field; 4]) -> align1::Layout {
    use align1::{Operand, SourceFields};
    align1::Layout {
        grf_code: true,
        verticals: [0, 1, 4, 8],
        macro_steps: [step; 2],
        dst: Operand { file: bits![50], ty: bits![39:36], reg: bits![63:56], byte: bytes[0], horizontal: bits![48] },
        src: [
            SourceFields {
                operand: Operand {
                    file: bits![66],
                    ty: bits![39, 42:40],
                    reg: bits![79:72],
                    byte: bytes[1],
                    horizontal: bits![65:64],
                },
                vertical: bits![43, 35],
                abs: bits![44],
                negate: bits![45],
                is_immediate: bits![46],
                immediate: bits![79:64],
            },
            SourceFields {
                operand: Operand {
                    file: bits![98],
                    ty: bits![39, 90:88],
                    reg: bits![111:104],
                    byte: bytes[2],
                    horizontal: bits![97:96],
                },
                vertical: bits![91, 83],
                abs: bits![86],
                negate: bits![87],
                is_immediate: bits![],
                immediate: bits![],
            },
            SourceFields {
                operand: Operand {
                    file: bits![114],
                    ty: bits![39, 82:80],
                    reg: bits![127:120],
                    byte: bytes[3],
                    horizontal: bits![113:112],
                },
                vertical: bits![],
                abs: bits![84],
                negate: bits![85],
                is_immediate: bits![47],
                immediate: bits![127:112],
            },
        ],
    }
}
