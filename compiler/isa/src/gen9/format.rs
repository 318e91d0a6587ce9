//! Where each field lies from Gen8 to Gen11. Fields that the hardware ignores are filled as `iga64` fills them.

use super::compaction;
use crate::PredicateMode::{All, AllVertical, Any, AnyVertical, PerLane};
use crate::format::{Align16, align1, bits, send};
use crate::format::{Branches, Controls, Format, Operand, SourceFields, Ternary, types};

pub(super) const GEN9: Format = Format {
    renumbered: &[],
    controls: Controls {
        exec_size: bits![23:21],
        channel_offset: bits![13:11],
        no_mask: bits![34],
        predicate: bits![19:16],
        predicate_invert: bits![20],
        flag: bits![33:32],
        function: bits![27:24],
        saturate: bits![31],
        acc_write: bits![28],
        align16: bits![8],
        no_dd_clear: bits![9],
        no_dd_check: bits![10],
        atomic: bits![14],
        switch: bits![15],
    },
    swsb: None,
    predicates: PREDICATES,
    register_types: types![UD D UW W UB B DF F UQ Q HF],
    immediate_types: types![UD D UW W UV VF V F UQ Q DF HF],
    first_macro_accumulator: 2,
    dst: Operand {
        file: bits![36:35],
        ty: bits![40:37],
        reg: bits![60:53],
        byte: bits![52:48],
        indirect: bits![63],
        address_index: bits![60:57],
        address_offset: bits![47, 56:48],
        horizontal: bits![62:61],
    },
    src: [
        SourceFields {
            operand: Operand {
                file: bits![42:41],
                ty: bits![46:43],
                reg: bits![76:69],
                byte: bits![68:64],
                indirect: bits![79],
                address_index: bits![76:73],
                address_offset: bits![95, 72:64],
                horizontal: bits![81:80],
            },
            immediate: bits![42:41],
            abs: bits![77],
            negate: bits![78],
            width: bits![84:82],
            vertical: bits![88:85],
        },
        SourceFields {
            operand: Operand {
                file: bits![90:89],
                ty: bits![94:91],
                reg: bits![108:101],
                byte: bits![100:96],
                indirect: bits![111],
                address_index: bits![108:105],
                address_offset: bits![121, 104:96],
                horizontal: bits![113:112],
            },
            immediate: bits![90:89],
            abs: bits![109],
            negate: bits![110],
            width: bits![116:114],
            vertical: bits![120:117],
        },
    ],
    immediate_64: bits![127:64],
    offset_covers_file: false,
    ternary: Ternary::Align16(Align16 {
        half: [bits![36], bits![35]],
        bytes: [bits![75:73, 84, 128], bits![96:94, 105, 128], bits![117:115, 126, 128]],
    }),
    send: send::Layout::TwoOpcodes { extended: bits![94:91, 88:85, 83:80, 67:64, 143:128] },
    branches: Branches {
        // `null` as destination, and the distance as an immediate of type D: the second source, or with a UIP the first.
        jump: 0x0e00_0000_2000_0000 << 32,
        fork: 0x2000_0e00 << 32,
        // `ip` as destination and first source.
        jmpi: 0x0e00_1400_3400_0000 << 32,
        // `null<2;2,1>` as first source.
        call: 0x0e45_0000 << 64,
        control: bits![28],
        immediate_target: bits![90:89],
        jmpi_counts_from_next: true,
        full_operands: true,
    },
    unused_math_region: None,
    compaction: compaction::GEN8,
};

pub(crate) const PREDICATES: &[crate::PredicateMode] = &[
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
];

pub(super) const GEN8: Format = Format {
    ternary: Ternary::Align16(Align16 {
        half: [bits![], bits![]],
        bytes: [bits![75:73, 129:128], bits![96:94, 129:128], bits![117:115, 129:128]],
    }),
    send: send::Layout::TwoOpcodes { extended: bits![] },
    ..GEN9
};

pub(super) const GEN11: Format = Format {
    register_types: types![UD D UW W UB B UQ Q HF F DF],
    immediate_types: types![UD D UW W UV V UQ Q HF F DF VF],
    ternary: Ternary::Align1(&align1::Layout {
        grf_code: false,
        verticals: [0, 2, 4, 8],
        macro_steps: [1, 2],
        dst: align1::Operand {
            file: bits![36],
            ty: bits![35, 48:46],
            reg: bits![63:56],
            byte: bits![55:51],
            horizontal: bits![49],
        },
        src: [
            align1::SourceFields {
                operand: align1::Operand {
                    file: bits![],
                    ty: bits![35, 66:64],
                    reg: bits![83:76],
                    byte: bits![75:71],
                    horizontal: bits![70:69],
                },
                vertical: bits![68:67],
                abs: bits![37],
                negate: bits![38],
                is_immediate: bits![43],
                immediate: bits![82:67],
            },
            align1::SourceFields {
                operand: align1::Operand {
                    file: bits![44],
                    ty: bits![35, 87:85],
                    reg: bits![104:97],
                    byte: bits![96:92],
                    horizontal: bits![91:90],
                },
                vertical: bits![89:88],
                abs: bits![39],
                negate: bits![40],
                is_immediate: bits![],
                immediate: bits![],
            },
            align1::SourceFields {
                operand: align1::Operand {
                    file: bits![],
                    ty: bits![35, 108:106],
                    reg: bits![125:118],
                    byte: bits![117:113],
                    horizontal: bits![112:111],
                },
                vertical: bits![],
                abs: bits![41],
                negate: bits![42],
                is_immediate: bits![45],
                immediate: bits![124:109],
            },
        ],
    }),
    compaction: compaction::GEN11,
    ..GEN9
};
