//! The hardware's tables for the compact form, from Gen8 to Gen11.

use crate::format::OPCODE;
use crate::format::compaction::{Compaction, Indexed, Scheme};
use crate::format::{Field, bits};

pub(super) const GEN8: Compaction = Compaction {
    binary: Scheme { direct: DIRECT, indexed: &[CONTROL, TYPES, SUBREGISTERS, SRC0, SRC1] },
    ternary: Some(Scheme { direct: TERNARY_DIRECT, indexed: &[TERNARY_CONTROL, TERNARY_SOURCES] }),
    immediate: bits![39:35, 63:56],
    immediate_has_type: false,
    packs_without_rows: false,
};

pub(super) const GEN11: Compaction = Compaction {
    binary: Scheme { direct: DIRECT, indexed: &[CONTROL, GEN11_TYPES, SUBREGISTERS, SRC0, SRC1] },
    ternary: None,
    ..GEN8
};

const DIRECT: &[(Field, Field)] = &[
    (OPCODE, OPCODE),
    (bits![7], bits![30]),
    (bits![23], bits![28]),
    (bits![27:24], bits![27:24]),
    (bits![47:40], bits![60:53]),
    (bits![55:48], bits![76:69]),
    (bits![63:56], bits![108:101]),
];

const CONTROL: Indexed = Indexed {
    index: bits![12:8],
    field: bits![33:31, 23:12, 10:9, 34, 8],
    table: &[
        0x2, 0x4000, 0x4001, 0x4002, 0x4003, 0x4004, 0x4005, 0x4007, 0x4008, 0x4009, 0x400d, 0x6000, 0x6001, 0x6002,
        0x6003, 0x6004, 0x6005, 0x6007, 0x6009, 0x600d, 0x6010, 0x6100, 0x8000, 0x8002, 0x8004, 0x8100, 0x16000,
        0x16010, 0x18000, 0x18100, 0x28000, 0x28100,
    ],
};

const TYPES: Indexed = Indexed {
    index: bits![17:13],
    field: bits![63:61, 94:89, 46:35],
    table: &[
        0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745, 0x4075d, 0x41041, 0x43040, 0x43041,
        0x45145, 0x47144, 0x47145, 0x5c75d, 0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c, 0x40c, 0x4005d, 0x40145, 0x41040,
        0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c, 0x49248, 0x4b248,
    ],
};

const GEN11_TYPES: Indexed = Indexed {
    table: &[
        0x40001, 0x40040, 0x40041, 0x400c1, 0x40165, 0x40be5, 0x40941, 0x40945, 0x40965, 0x41041, 0x43040, 0x43041,
        0x45145, 0x47144, 0x47145, 0x64965, 0x65925, 0x65964, 0x65965, 0x67964, 0x40c, 0x40065, 0x40145, 0x41040,
        0x45144, 0x47104, 0x49209, 0x6f965, 0x67965, 0x4f34c, 0x49248, 0x4b248,
    ],
    ..TYPES
};

const SUBREGISTERS: Indexed = Indexed {
    index: bits![22:18],
    field: bits![100:96, 68:64, 52:48],
    table: &[
        0x0, 0x1, 0x8, 0xf, 0x10, 0x80, 0x100, 0x180, 0x200, 0x210, 0x280, 0x1000, 0x1001, 0x1081, 0x1082, 0x1083,
        0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180, 0x11e8, 0x2000, 0x2180, 0x3000, 0x3c87, 0x4000, 0x5000, 0x6000,
        0x7000, 0x701c,
    ],
};

const SRC0: Indexed = Indexed {
    index: bits![34:30],
    field: bits![88:77],
    table: &[
        0x0, 0x2, 0x10, 0x12, 0x18, 0x20, 0x28, 0x48, 0x50, 0x70, 0x78, 0x300, 0x302, 0x308, 0x310, 0x312, 0x320,
        0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360, 0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46a, 0x588,
    ],
};

const SRC1: Indexed = Indexed { index: bits![39:35], field: bits![120:109], table: SRC0.table };

const TERNARY_DIRECT: &[(Field, Field)] = &[
    (OPCODE, OPCODE),
    (bits![18:12], bits![62:56]),
    (bits![28], bits![64]),
    (bits![31:30], bits![31:30]),
    (bits![32], bits![85]),
    (bits![33], bits![106]),
    (bits![36:34], bits![75:73]),
    (bits![39:37], bits![96:94]),
    (bits![42:40], bits![117:115]),
    (bits![49:43], bits![82:76]),
    (bits![56:50], bits![103:97]),
    (bits![63:57], bits![124:118]),
];

const TERNARY_CONTROL: Indexed =
    Indexed { index: bits![9:8], field: bits![36:32, 28:8], table: &[0x806001, 0x6001, 0x8001, 0x8021] };

const TERNARY_SOURCES: Indexed = Indexed {
    index: bits![11:10],
    field: bits![114:107, 93:86, 72:65, 55:37],
    table: &[0x7272720f000, 0x7272720f002, 0x7272720f008, 0x7272720f020],
};
