//! The 64-bit form, in which most fields are indices into tables fixed in the hardware.
//!
//! An instruction is compacted only if expanding the result gives back the very same bits.

use super::layout::{COMPACTED, FILE_IMMEDIATE, Field, IMMEDIATE_32, OPCODE, SRC, bit, gather, scatter, sign_extend};
use crate::{Form, Opcode};

/// A compact field that selects a table entry, and the full-form fields over which the entry is spread.
struct Indexed {
    index: Field,
    fields: &'static [Field],
    table: &'static [u64],
}

struct Scheme {
    /// Compact field, and the full-form field that it is copied to.
    direct: &'static [(Field, Field)],
    indexed: &'static [Indexed],
}

const REGIONS: &[u64] = &[
    0x000, 0x002, 0x010, 0x012, 0x018, 0x020, 0x028, 0x048, 0x050, 0x070, 0x078, 0x300, 0x302, 0x308, 0x310, 0x312,
    0x320, 0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360, 0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46a, 0x588,
];

const BINARY: Scheme = Scheme {
    direct: &[
        (OPCODE, OPCODE),
        (bit(7), bit(30)),
        (bit(23), bit(28)),
        (Field(27, 24), Field(27, 24)),
        (Field(47, 40), Field(60, 53)),
        (Field(55, 48), Field(76, 69)),
        (Field(63, 56), Field(108, 101)),
    ],
    indexed: &[
        Indexed {
            index: Field(12, 8),
            fields: &[Field(33, 31), Field(23, 12), Field(10, 9), bit(34), bit(8)],
            table: &[
                0x2, 0x4000, 0x4001, 0x4002, 0x4003, 0x4004, 0x4005, 0x4007, 0x4008, 0x4009, 0x400d, 0x6000, 0x6001,
                0x6002, 0x6003, 0x6004, 0x6005, 0x6007, 0x6009, 0x600d, 0x6010, 0x6100, 0x8000, 0x8002, 0x8004, 0x8100,
                0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100,
            ],
        },
        Indexed {
            index: Field(17, 13),
            fields: &[Field(63, 61), Field(94, 89), Field(46, 35)],
            table: &[
                0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745, 0x4075d, 0x41041, 0x43040,
                0x43041, 0x45145, 0x47144, 0x47145, 0x5c75d, 0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c, 0x40c, 0x4005d,
                0x40145, 0x41040, 0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c, 0x49248, 0x4b248,
            ],
        },
        Indexed {
            index: Field(22, 18),
            fields: &[Field(100, 96), Field(68, 64), Field(52, 48)],
            table: &[
                0x0, 0x1, 0x8, 0xf, 0x10, 0x80, 0x100, 0x180, 0x200, 0x210, 0x280, 0x1000, 0x1001, 0x1081, 0x1082,
                0x1083, 0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180, 0x11e8, 0x2000, 0x2180, 0x3000, 0x3c87, 0x4000,
                0x5000, 0x6000, 0x7000, 0x701c,
            ],
        },
        Indexed { index: Field(34, 30), fields: &[Field(88, 77)], table: REGIONS },
        Indexed { index: Field(39, 35), fields: &[Field(120, 109)], table: REGIONS },
    ],
};

/// A 13-bit signed immediate, in place of the second source's region and register.
const IMMEDIATE: [Field; 2] = [Field(39, 35), Field(63, 56)];

const TERNARY: Scheme = Scheme {
    direct: &[
        (OPCODE, OPCODE),
        (Field(18, 12), Field(62, 56)),
        (bit(28), bit(64)),
        (Field(31, 30), Field(31, 30)),
        (bit(32), bit(85)),
        (bit(33), bit(106)),
        (Field(36, 34), Field(75, 73)),
        (Field(39, 37), Field(96, 94)),
        (Field(42, 40), Field(117, 115)),
        (Field(49, 43), Field(82, 76)),
        (Field(56, 50), Field(103, 97)),
        (Field(63, 57), Field(124, 118)),
    ],
    indexed: &[
        Indexed {
            index: Field(9, 8),
            fields: &[Field(36, 32), Field(28, 8)],
            table: &[0x806001, 0x6001, 0x8001, 0x8021],
        },
        Indexed {
            index: Field(11, 10),
            fields: &[Field(114, 107), Field(93, 86), Field(72, 65), Field(55, 37)],
            table: &[0x7272720f000, 0x7272720f002, 0x7272720f008, 0x7272720f020],
        },
    ],
};

impl Scheme {
    fn expand(&self, short: u128) -> u128 {
        let mut word = 0;
        for &(from, to) in self.direct {
            to.set(&mut word, from.get(short));
        }
        for indexed in self.indexed {
            scatter(indexed.fields, &mut word, indexed.table[indexed.index.get(short) as usize]);
        }
        word
    }

    fn compact(&self, word: u128) -> Option<u128> {
        let mut short = 0;
        for indexed in self.indexed {
            let value = gather(indexed.fields, word);
            indexed.index.set(&mut short, indexed.table.iter().position(|&entry| entry == value)? as u64);
        }
        for &(to, from) in self.direct {
            to.set(&mut short, from.get(word));
        }
        COMPACTED.set(&mut short, 1);
        Some(short)
    }
}

fn has_immediate(word: u128) -> bool {
    SRC.iter().any(|source| source.operand.file.byte(word) == FILE_IMMEDIATE)
}

pub fn expand(short: u64) -> u128 {
    let short = u128::from(short);
    if Opcode::from_code(OPCODE.byte(short), 0).is_some_and(|opcode| opcode.form() == Form::Ternary) {
        return TERNARY.expand(short);
    }
    let mut word = BINARY.expand(short);
    if has_immediate(word) {
        IMMEDIATE_32.set(&mut word, sign_extend(gather(&IMMEDIATE, short), 13) as u64);
    }
    word
}

pub fn compact(word: u128, form: Form) -> Option<u64> {
    let short = if form == Form::Ternary {
        TERNARY.compact(word)?
    } else if has_immediate(word) {
        let mut rest = word;
        IMMEDIATE_32.set(&mut rest, 0);
        let mut short = BINARY.compact(rest)?;
        scatter(&IMMEDIATE, &mut short, IMMEDIATE_32.get(word));
        short
    } else {
        BINARY.compact(word)?
    } as u64;
    (expand(short) == word).then_some(short)
}
