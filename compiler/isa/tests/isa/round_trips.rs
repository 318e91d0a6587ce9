//! Random programs through the encoder, the decoder, the printer and `iga64`.

use genlab_isa::scoreboard::{self, Rules};
use genlab_isa::{
    Arf, Counts, Device, Footprint, GEN9, Instruction, Opcode, Place, Source, Type, assembly, decode, encode,
    encode_uncompacted, legality, static_cycles,
};
use genlab_test_support::iga;
use rand::RngExt;

use crate::generate::Generator;
use crate::packed;
use crate::vectors::bytes;

/// A device for each target.
fn devices() -> impl Iterator<Item = Device> {
    ["gen8", "gen9", "gen11", "xe-lp", "xe-hpg", "xe2", "xe3"].into_iter().map(|name| Device::builtin(name).unwrap())
}

#[test]
fn decoding_gives_back_what_was_encoded() {
    for device in devices() {
        let (target, mut generator) = (device.target, Generator::new(1, &device));
        let program = generator.program(if *target == GEN9 { 20_000 } else { 5000 });
        assert_eq!(legality::violations(&program, &device).find(|it| !generator.ignores(it.rule)), None);
        assert!(generator.opcodes().iter().all(|&opcode| program.iter().any(|it| it.opcode == opcode)));
        let (short, full) = (encode(&program, target).unwrap(), encode_uncompacted(&program, target).unwrap());
        assert!(short.len() < full.len() && full.len() == 16 * program.len());
        for code in [short, full] {
            let decoded = decode(&code, target).unwrap().instructions;
            assert_eq!(decoded.len(), program.len());
            decoded.iter().zip(&program).for_each(|(decoded, original)| assert_eq!(decoded, original, "{target:?}"));
        }
    }
}

#[test]
fn iga_agrees_on_random_legal_code() {
    if !iga::available() {
        return;
    }
    for device in devices().filter(|device| iga::knows(device.target)) {
        let (target, folder) = (device.target, tempfile::tempdir().unwrap());
        let program = Generator::new(2, &device).program(if *target == GEN9 { 10_000 } else { 3000 });
        match iga::cross_check(&encode(&program, target).unwrap(), target, folder.path()) {
            // The types and messages that are drawn are those that it likes on Gen9.
            Err(iga::Disagreement::Warned(_)) if *target != GEN9 => {}
            result => result.unwrap_or_else(|error| panic!("{target:?}: {error}")),
        }
    }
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

/// Random compact words that are legal code must mean the same to `iga64`.
#[test]
fn later_compaction_tables_are_those_of_iga() {
    if !iga::available() {
        return;
    }
    for device in ["gen11", "xe-lp", "xe-hpg"].map(|name| Device::builtin(name).unwrap()) {
        let (target, mut generator, mut code) = (device.target, Generator::new(4, &device), Vec::new());
        let [add, mad] = [&[3, 4][..], &[3, 4, 5]].map(|sources| {
            let opcode = if sources.len() == 2 { Opcode::Add } else { Opcode::Mad };
            encode(&[crate::float(opcode, 8, 2, sources)], target).unwrap()[0]
        });
        while code.len() < 8 * 3000 {
            let mut short = (generator.0.random::<u64>() | 1 << 29).to_le_bytes();
            short[0] = if generator.0.random() { add } else { mad };
            if target.scoreboard.is_some() {
                short[1] = 0;
            }
            let Ok(program) = decode(&short, target).map(|program| program.instructions) else { continue };
            // Text has no sub-register for `ip` and `ce`.
            let [dst, first] = [program[0].dst.place, program[0].src[0].place];
            let is_whole = |place| matches!(place, Place::Arf { reg: Arf::Ip | Arf::ChannelEnable, .. });
            if !is_whole(dst) && !is_whole(first) && legality::check(&program, &device).is_ok() {
                code.extend(short);
            }
        }
        match iga::cross_check(&code, target, tempfile::tempdir().unwrap().path()) {
            Ok(()) | Err(iga::Disagreement::Warned(_)) => {}
            Err(error) => panic!("{target:?}: {error}"),
        }
    }
}

#[test]
fn no_bytes_cause_a_panic_and_what_decodes_encodes_again() {
    devices().for_each(|device| damage_code(&device, if *device.target == GEN9 { 100_000 } else { 30_000 }));
}

fn damage_code(device: &Device, rounds: usize) {
    let (mut generator, target) = (Generator::new(3, device), device.target);
    let seeds: Vec<_> = generator.program(500).into_iter().map(|it| Instruction { jip: 0, uip: 0, ..it }).collect();
    let mut decoded = 0;
    for round in 0..rounds {
        let mut code = encode_uncompacted(&seeds[round % seeds.len()..][..1], target).unwrap();
        for _ in 0..1 << (round % 7) {
            code[generator.0.random_range(0..16)] ^= 1 << generator.0.random_range(0..8);
        }
        code.truncate(if round % 3 == 0 { generator.0.random_range(0..16) } else { 16 });
        let Ok(program) = decode(&code, target).map(|program| program.instructions) else { continue };
        decoded += 1;
        std::hint::black_box((
            assembly(&program, target),
            static_cycles(&program, target),
            Counts::of(&program, target),
        ));
        std::hint::black_box(legality::violations(&program, device).count());
        std::hint::black_box(scoreboard::check(&program, target, Rules::Strict).is_ok());
        for it in &program {
            std::hint::black_box((Footprint::of(it, target), device.cost(it)));
        }
        if legality::check(&program, device).is_ok() {
            let again = encode(&program, target).unwrap_or_else(|error| panic!("{error}: {program:?}"));
            assert_eq!(decode(&again, target).unwrap().instructions, program, "{target:?}");
        }
    }
    assert!(decoded > rounds / 5, "only {decoded} decoded");
}
