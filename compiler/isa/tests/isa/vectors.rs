//! Fixed instructions with the bits that `iga64` 1.1.0 gives them, so that the encoding is tested without it too.

use genlab_isa::{
    Condition, DecodeError, DecodeProblem, Destination as Dst, Envelope, Flag, GEN9, Instruction, Message, Opcode,
    Region, Simd, Source as Src, Type, assembly, decode, encode, encode_uncompacted,
};

use crate::{float, packed};

/// Dwords in hex, lowest first.
pub fn bytes(dwords: &str) -> Vec<u8> {
    dwords.split(' ').flat_map(|dword| u32::from_str_radix(dword, 16).unwrap().to_le_bytes()).collect()
}

#[test]
fn instructions_have_the_bits_and_text_of_iga() {
    use {Opcode::*, Type::*};
    let (surface, simd, components) = (0, Simd::X16, 1);
    let read = Envelope::new(Message::UntypedRead { surface, simd, components }, 2, 0);
    let write = Envelope::new(Message::UntypedWrite { surface, simd, components }, 2, 2);
    let scalar = |reg, element| Src::scalar(reg, element, F);
    let cases = [
        (packed(Mov, 8, UD, 2, &[1]), "mov (8|M0) r2.0<1>:ud r1.0<8;8,1>:ud", "00600001 20400208 008d0020 00000000"),
        (
            Instruction::mov(1, Dst::scalar(3, 2, F), Src::f(1.0)).no_mask(),
            "(W) mov (1|M0) r3.2<1>:f 1.0:f",
            "00000001 20683eec 00000000 3f800000",
        ),
        (
            Instruction::alu(Add, 16, Dst::grf(10, F), &[Src::grf(4, F), scalar(6, 3).negated()]),
            "add (16|M0) r10.0<1>:f r4.0<8;8,1>:f -r6.3<0;1,0>:f",
            "00800040 21403ae8 3a8d0080 000040cc",
        ),
        (
            Instruction::alu(Add, 16, Dst::grf(10, D), &[Src::grf(4, D), Src::w(-3)])
                .channel_offset(16)
                .saturate()
                .predicated(Flag::F1_0, true),
            "(~f1.0) add (16|M16) (sat)r10.0<1>:d r4.0<8;8,1>:d -3:w",
            "80912040 21400a2a 1e8d0080 fffdfffd",
        ),
        (
            Instruction::alu(Cmp, 8, Dst::null(F), &[Src::grf(4, F).absolute(), Src::grf(5, F)])
                .condition(Condition::Lt, Flag::F0_1),
            "cmp (8|M0) (lt)f0.1 null<1>:f (abs)r4.0<8;8,1>:f r5.0<8;8,1>:f",
            "05600010 20003ae1 3a8d2080 008d00a0",
        ),
        (
            Instruction::mov(8, Dst::grf(2, UW), Src::immediate(UV, 0x7654_3210)),
            "mov (8|M0) r2.0<1>:uw 0x76543210:uv",
            "00600001 20402648 00000000 76543210",
        ),
        (
            Instruction::mov(8, Dst::grf(2, F), Src::indirect_per_lane(32, F)),
            "mov (8|M0) r2.0<1>:f r[a0.0,32]<1,0>:f",
            "00600001 20403ae8 01e08020 00000000",
        ),
        (
            Instruction::alu(Mad, 8, Dst::grf(10, F), &[Src::grf(2, F), Src::grf(3, F).negated(), scalar(4, 5)]),
            "mad (8|M0) r10.0<1>:f r2.0<2;1>:f -r3.0<2;1>:f r4.5<0>:f",
            "0060015b 0a1e0100 390021c8 012f2406",
        ),
        (
            Instruction::alu(Mad, 1, Dst::scalar(10, 5, F), &[scalar(2, 1), scalar(3, 2), scalar(4, 3)]).no_mask(),
            "(W) mad (1|M0) r10.5<1>:f r2.1<0;0>:f r3.2<0;0>:f r4.3<0>:f",
            "0040015b 0a840004 b92023c9 011f2406",
        ),
        (
            float(MathPow, 8, 10, &[2, 3]),
            "math.pow (8|M0) r10.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:f",
            "0a600038 21403ae8 3a8d0040 008d0060",
        ),
        (
            Instruction::alu(Pln, 16, Dst::grf(10, F), &[scalar(6, 4), Src::grf(2, F)]),
            "pln (16|M0) r10.0<1>:f r6.4<0;1,0>:f r2.0<8;8,1>:f",
            "0080005a 21403ae8 3a0000d0 008d0040",
        ),
        (
            GEN9.send(16, read, Some(16), 12, None).dst(Dst::grf(16, W)),
            "send (16|M0) r16:w r12 0xC 0x04205E00",
            "0c800031 22000268 06000180 04205e00",
        ),
        (
            GEN9.send(16, write, None, 12, Some(16)).dst(Dst::null(W)),
            "sends (16|M0) null:w r12 r16 0x8C 0x04025E00",
            "0c800033 00010070 00000182 04025e00",
        ),
        (
            GEN9.send(8, Envelope::new(Message::EndOfThread, 1, 0), None, 127, None).no_mask(),
            "(W) send (8|M0) null:ud r127 0x27 0x02000010 {EOT}",
            "07600031 20000204 06000fe0 82000010",
        ),
        (Instruction::wait(), "(W) wait n0.0<0;1,0>:ud", "00000030 32000004 00001200 00000000"),
    ];
    for (instruction, text, bits) in cases {
        assert_eq!(instruction.to_string(), text);
        assert_eq!(encode_uncompacted(&[instruction], &GEN9).unwrap(), bytes(bits), "{text}");
        assert_eq!(decode(&bytes(bits), &GEN9).unwrap().instructions, [instruction], "{text}");
    }
}

#[test]
fn compacted_instructions_have_the_bits_of_iga() {
    use {Opcode::*, Type::*};
    let add = Instruction::alu(Add, 16, Dst::grf(10, D), &[Src::grf(4, D), Src::scalar(7, 0, D)]);
    let mad = Instruction::alu(Mad, 16, Dst::grf(16, F), &[Src::grf(16, F), Src::grf(115, F), Src::scalar(8, 4, F)]);
    for (instruction, full, short) in [
        (add, "00800040 21400a28 0a8d0080 000000e0", "20019640 07040a07"),
        (mad, "0080015b 101e0000 390101c8 022724e6", "2001025b 11cc8402"),
    ] {
        assert_eq!(encode_uncompacted(&[instruction], &GEN9).unwrap(), bytes(full));
        assert_eq!(encode(&[instruction], &GEN9).unwrap(), bytes(short));
        assert_eq!(decode(&bytes(short), &GEN9).unwrap().instructions, [instruction]);
    }
}

#[test]
fn branches_have_the_bits_of_iga() {
    let predicated = |opcode, jip, uip| Instruction::branch(opcode, 16, jip, uip).predicated(Flag::F0_0, false);
    for (branch, bits) in [
        (predicated(Opcode::If, 9, 10), "00810022 20000e00 00000040 00000030"),
        (predicated(Opcode::While, 1, 0), "00810027 20000000 0e000000 ffffffb0"),
        (Instruction { branch_control: true, ..predicated(Opcode::Goto, 7, 0) }, "1081002e 20000e00 ffffffa0 00000010"),
        (Instruction::branch(Opcode::Jmpi, 1, 8, 0), "00000020 34000004 0e001400 00000010"),
    ] {
        let mut program = [Instruction::nop(); 11];
        program[6] = branch;
        let code = encode(&program, &GEN9).unwrap();
        assert_eq!(code[96..112], bytes(bits), "{branch}");
        assert_eq!(decode(&code, &GEN9).unwrap().instructions, program);
    }
}

#[test]
fn branch_distances_follow_compaction() {
    let program = [float(Opcode::Add, 8, 2, &[3, 4]), Instruction::branch(Opcode::While, 8, 0, 0)];
    let code = encode(&program, &GEN9).unwrap();
    assert_eq!(decode(&code, &GEN9).unwrap().offsets, [0, 8]);
    assert_eq!(code[20..], (-8i32).to_le_bytes());
    let text = "L0:\n          add (8|M0) r2.0<1>:f r3.0<8;8,1>:f r4.0<8;8,1>:f\n          while (8|M0) L0\n";
    assert_eq!(assembly(&program, &GEN9), text);
}

#[test]
fn bad_code_is_reported_with_its_address() {
    for (tail, problem) in [
        ("00600001 20400208", DecodeProblem::Truncated),
        ("0000007f 00000000 00000000 00000000", DecodeProblem::Opcode(127)),
        ("00e00001 20400208 008d0020 00000000", DecodeProblem::Field("execution size")),
        ("00810027 20000000 0e000000 fffffffc", DecodeProblem::Target(4)),
    ] {
        assert_eq!(
            decode(&bytes(&format!("20019640 07040a07 {tail}")), &GEN9),
            Err(DecodeError { address: 8, problem })
        );
    }
}

#[test]
fn nothing_is_cut_to_fit() {
    use {Opcode::*, Type::*};
    let mov = |source| Instruction::mov(8, Dst::grf(2, F), source);
    let mad = |source| Instruction::alu(Mad, 8, Dst::grf(2, F), &[Src::grf(3, F), Src::grf(4, F), source]);
    let far = Envelope::new(Message::ScratchRead { offset: 4096, grfs: 1, dword_mode: false }, 1, 0);
    for (instruction, part) in [
        (mov(Src::grf(128, F)), "register"),
        (mov(Src::grf(3, F).region(Region::new(3, 1, 0))), "region"),
        (mov(Src::f(1.0).negated()), "modifier"),
        (mov(Src::immediate(UB, 1)), "immediate type"),
        (mov(Src::indirect(0, 512, F)), "indirect offset"),
        (float(Mov, 3, 2, &[3]), "execution size"),
        (Instruction::alu(Add, 8, Dst::grf(2, F), &[Src::f(1.0), Src::grf(3, F)]), "immediate"),
        (mad(Src::f(1.0)), "operand outside"),
        (mad(Src::strided(5, 0, F, 2)), "region"),
        (float(MathInv, 8, 2, &[3]).condition(Condition::Eq, Flag::F0_0), "condition"),
        (GEN9.send(8, far, Some(2), 0, None), "message"),
        (Instruction::branch(Endif, 8, 3, 0), "branch target"),
    ] {
        let error = encode(&[Instruction::nop(), instruction], &GEN9).unwrap_err();
        assert!(error.index == 1 && error.field.starts_with(part), "{error}");
    }
}

/// Up to Xe-HPG the bits and the text are `iga64`'s.
#[test]
fn other_targets_have_the_bits_and_text_of_iga() {
    use genlab_isa::{GEN11, XE_HPG, XE_LP};
    for (target, text, bits) in [
        (&GEN11, "add (16|M0) r10.0<1>:f r4.0<8;8,1>:f -r6.3<0;1,0>:f", "00800040 21404b28 4a8d0080 000040cc"),
        (&GEN11, "mad (8|M0) r10.0<1>:f r2.0<8;1>:f -r3.0<8;1>:f r4.5<0>:f", "0060005b 0a004108 07202039 01280406"),
        (&GEN11, "mad (1|M0) r2.0<1>:d -3:w r1.0<0;0>:d r3.0<0>:w", "0000005b 02004800 0027ffeb 00c00c02"),
        (&XE_LP, "mad (8|M0) acc0.0<1>:f r2.0<1;0>:f acc1.0<4;2>:f acc0.0<1>:f", "0003005b 200002a8 0a020204 20012102"),
        (&XE_LP, "mov (8|M0) r2.0<1>:ud r1.0<8;8,1>:ud {@3,$5.dst}", "0003b561 02050220 00460105 00000000"),
        (&XE_LP, "mov (1|M0) r2.0<1>:uq 0x1111111122222222:uq", "00000061 02054330 11111111 22222222"),
        (&XE_LP, "send.dc1 (16|M0) null r12 r14 0x80 0x04025E00 {Serialize,$2}", "00044231 00000002 cc000c14 00960e14"),
        (
            &XE_HPG,
            "send.ugm (16|M0) null r12 r14:2 a0.2 0x64000504 {ExBSO,A@1,$2}",
            "00049231 00020280 fa080c94 04000e14",
        ),
        (
            &XE_HPG,
            "bfn.0xD8 (16|M0) (gt)f0.0 r51.0<1>:ud r1.0<1;0>:ud r64.0<8;1>:ud r47.0<1>:ud {L@2}",
            "0004526b 33042228 da8a0104 2f054005",
        ),
    ] {
        let code = decode(&bytes(bits), target).unwrap().instructions;
        assert_eq!(code[0].text(target).to_string(), text);
        assert_eq!(encode_uncompacted(&code, target).unwrap(), bytes(bits), "{text}");
    }
}

#[test]
fn what_a_format_lacks_is_refused() {
    use genlab_isa::{GEN8, GEN11, PredicateMode, Swsb, Token, TokenMode, XE_LP, XE2};
    use {Opcode::*, Type::*};
    let mov = packed(Mov, 4, UD, 2, &[3]);
    let waits =
        |id| Instruction { swsb: Swsb { distance: None, token: Some(Token { id, mode: TokenMode::Source }) }, ..mov };
    let write = Envelope::new(Message::UntypedWrite { surface: 0, simd: Simd::X8, components: 1 }, 1, 1);
    let far = Envelope::new(Message::ScratchRead { offset: 4096, grfs: 1, dword_mode: false }, 1, 0);
    let odd_byte = Instruction::alu(Add, 1, Dst::grf(2, UW), &[Src::grf(3, UW), Src::scalar(4, 1, UB)]);
    for (target, instruction, part) in [
        (&GEN8, GEN9.send(8, write, None, 2, Some(4)), "opcode"),
        (&GEN11, float(Pln, 8, 2, &[3, 4]), "opcode"),
        (&GEN11, waits(0), "scoreboard"),
        (&XE_LP, waits(16), "scoreboard"),
        (&XE_LP, Instruction::wait(), "opcode"),
        (&XE_LP, GEN9.send(8, far, Some(2), 0, None), "message"),
        (&XE_LP, packed(Mov, 8, UD, 128, &[3]), "register"),
        (&XE2, mov.channel_offset(4), "channel offset"),
        (&XE2, mov.acc_write(), "option AccWrEn"),
        (&XE2, mov.predicated_by(Flag::F0_0, PredicateMode::Any(16), false), "predicate"),
        (&XE2, odd_byte, "sub-register"),
    ] {
        let error = encode(&[instruction], target).unwrap_err();
        assert!(error.field.starts_with(part), "{error}");
    }
}

#[test]
fn packed_floats_are_compacted_on_every_target() {
    use genlab_isa::{XE_HPG, XE_LP, XE3, ready_to_compact};
    for target in [&GEN9, &XE_LP, &XE_HPG, &XE3] {
        for plain in [float(Opcode::Add, 16, 2, &[4, 6]), float(Opcode::Mad, 16, 2, &[4, 6, 8])] {
            let code = encode(&[ready_to_compact(plain, target)], target).unwrap();
            assert_eq!(code.len(), 8, "{plain} on {target:?}");
            let offsets =
                |it: Instruction| it.src.map(|source| (0..16).map(|lane| source.offset(lane)).collect::<Vec<_>>());
            assert_eq!(offsets(decode(&code, target).unwrap().instructions[0]), offsets(plain));
        }
    }
}
