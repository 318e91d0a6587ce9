//! Random programs through the encoder, the decoder, the printer and `iga64`.

use genlab_isa::{
    Counts, Device, Footprint, GEN9, Instruction, Opcode, Source, Type, assembly, decode, encode, encode_uncompacted,
    legality, static_cycles,
};
use genlab_test_support::iga;
use rand::RngExt;

use crate::generate::Generator;
use crate::packed;
use crate::vectors::bytes;

#[test]
fn decoding_gives_back_what_was_encoded() {
    let program = Generator::new(1).program(20_000);
    legality::check(&program, &Device::gen9()).unwrap();
    assert!(Generator::opcodes().iter().all(|&opcode| program.iter().any(|it| it.opcode == opcode)));
    let (short, full) = (encode(&program, &GEN9).unwrap(), encode_uncompacted(&program, &GEN9).unwrap());
    assert!(short.len() < full.len() && full.len() == 16 * program.len());
    for code in [short, full] {
        let decoded = decode(&code, &GEN9).unwrap().instructions;
        assert_eq!(decoded.len(), program.len());
        decoded.iter().zip(&program).for_each(|(decoded, original)| assert_eq!(decoded, original));
    }
}

#[test]
fn iga_agrees_on_random_legal_code() {
    if !iga::available() {
        return;
    }
    let (code, folder) = (encode(&Generator::new(2).program(10_000), &GEN9).unwrap(), tempfile::tempdir().unwrap());
    iga::cross_check(&code, &GEN9, folder.path()).unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn the_iga_check_can_fail() {
    if !iga::available() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let check = |it: Instruction| iga::cross_check(&encode(&[it], &GEN9).unwrap(), &GEN9, folder.path());
    let mut mov = packed(Opcode::Mov, 8, Type::UD, 2, &[3]);
    assert!(matches!(check(Instruction { exec_size: 4, ..mov }), Err(iga::Disagreement::Warned(_))));
    // Text cannot say that an operand starts in the middle of an element.
    mov.src[0] = Source { place: GEN9.place(97), ..Source::scalar(3, 0, mov.dst.ty) };
    assert!(matches!(check(mov), Err(iga::Disagreement::Differs { index: 0, .. })));
}

/// Each entry of each compaction table, read by `iga64` in the short form and after we expanded it.
#[test]
fn compaction_tables_are_those_of_iga() {
    if !iga::available() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let tokens = |code: &[u8]| {
        let text = iga::disassemble(code, &GEN9, folder.path()).ok()?.replace("Compacted", "");
        Some(text.split(|c: char| c.is_whitespace() || "{,}".contains(c)).collect::<String>())
    };
    let word = |dwords| u64::from_le_bytes(bytes(dwords).try_into().unwrap());
    // The operands of the byte `add` can start at any byte. Register 0 is also `null` among the ARFs.
    let (add, mov, mad) = (word("20019640 00000007"), word("20019601 00000007"), word("2001025b 11cc8402"));
    let tables = [(8, 32), (13, 32), (18, 32), (30, 32), (35, 32)].map(|table| (vec![add, mov], table));
    let mut unread = Vec::new();
    for (bases, (shift, entries)) in tables.into_iter().chain([(vec![mad], (8, 4)), (vec![mad], (10, 4))]) {
        for entry in 0..entries {
            let compared = bases.iter().any(|base| {
                let short = (base & !((entries - 1) << shift) | entry << shift).to_le_bytes();
                let (Ok(ours), Some(theirs)) = (decode(&short, &GEN9), tokens(&short)) else { return false };
                let full = encode_uncompacted(&ours.instructions, &GEN9).unwrap();
                assert_eq!(tokens(&full), Some(theirs), "entry {entry} of the table at bit {shift}");
                true
            });
            if !compared {
                unread.push((shift, entry));
            }
        }
    }
    // `iga64` has no syntax for Align16, which these control entries select.
    assert_eq!(unread, [2, 4, 6, 7, 9, 10, 12, 14, 16, 17, 18, 19].map(|entry| (8, entry)));
}

#[test]
fn no_bytes_cause_a_panic_and_what_decodes_encodes_again() {
    let (mut generator, device) = (Generator::new(3), Device::gen9());
    let seeds: Vec<_> = generator.program(500).into_iter().map(|it| Instruction { jip: 0, uip: 0, ..it }).collect();
    let mut decoded = 0;
    for round in 0..100_000 {
        let mut code = encode_uncompacted(&seeds[round % seeds.len()..][..1], &GEN9).unwrap();
        for _ in 0..1 << (round % 7) {
            code[generator.0.random_range(0..16)] ^= 1 << generator.0.random_range(0..8);
        }
        code.truncate(if round % 3 == 0 { generator.0.random_range(0..16) } else { 16 });
        let Ok(program) = decode(&code, &GEN9).map(|program| program.instructions) else { continue };
        decoded += 1;
        std::hint::black_box((assembly(&program, &GEN9), static_cycles(&program, &GEN9), Counts::of(&program, &GEN9)));
        std::hint::black_box(legality::violations(&program, &device).count());
        for it in &program {
            std::hint::black_box((Footprint::of(it, &GEN9), device.cost(it)));
        }
        if legality::check(&program, &device).is_ok() {
            let again = encode(&program, &GEN9).unwrap_or_else(|error| panic!("{error}: {program:?}"));
            assert_eq!(decode(&again, &GEN9).unwrap().instructions, program);
        }
    }
    assert!(decoded > 20_000, "only {decoded} decoded");
}
