//! For each rule, code that breaks it and no other.

use genlab_isa::legality::{self, Rule};
use genlab_isa::{
    Arf, Condition, Denormals, Descriptor, Destination as Dst, Device, Envelope, Flag, GEN9, Instruction, Kernel,
    Message, Opcode, PayloadContent, PayloadEntry, Region, SendFields, Simd, Source as Src, Stage, Type,
};

use crate::{float, packed};

fn broken(code: &[Instruction], device: &Device) -> Vec<Rule> {
    legality::violations(code, device).map(|violation| violation.rule).collect()
}

fn read(response: u8, payload: u8) -> Instruction {
    let message = Message::UntypedRead { surface: 0, simd: Simd::X16, components: 1 };
    GEN9.send(16, Envelope::new(message, 2, 0), Some(response), payload, None)
}

fn write(payload: u8, second: u8, second_length: u8) -> Instruction {
    let message = Message::UntypedWrite { surface: 0, simd: Simd::X16, components: 1 };
    GEN9.send(16, Envelope::new(message, 2, second_length), None, payload, Some(second))
}

fn end(payload: u8) -> Instruction {
    GEN9.send(8, Envelope::new(Message::EndOfThread, 1, 0), None, payload, None)
}

fn offenders() -> Vec<(Rule, Instruction)> {
    use {Opcode::*, Type::*};
    let (alu, mov) = (Instruction::alu, Instruction::mov);
    let region = |size, vertical, width, horizontal| {
        let mut it = float(Mov, size, 2, &[4]);
        it.src[0].region = Region::new(vertical, width, horizontal);
        it
    };
    let add = |size, first, second| alu(Add, size, Dst::grf(2, F), &[first, second]);
    let scalars = [4, 5, 6].map(|reg| Src::scalar(reg, 0, F));
    let unknown = read(2, 4).send.map(|send| SendFields { descriptor: Descriptor::Immediate(0x0427_C000), ..send });
    vec![
        (Rule::IllegalOpcode, Instruction::new(Illegal, 1)),
        (Rule::ChannelOffset, float(Mov, 16, 2, &[4]).channel_offset(8)),
        (Rule::FlagRange, float(Mov, 16, 2, &[4]).channel_offset(16).predicated(Flag::F0_1, false)),
        (Rule::MissingCondition, float(Cmp, 8, 2, &[4, 5])),
        (Rule::MissingCondition, float(Sel, 8, 2, &[4, 5])),
        (Rule::BranchTarget, Instruction::branch(Endif, 8, 1, 0)),
        (Rule::BranchTarget, Instruction::branch(If, 8, 0, 0)),
        (Rule::WidthExceedsSize, region(4, 8, 8, 1)),
        (Rule::VerticalStride, region(4, 8, 4, 1)),
        (Rule::ScalarRegion, region(1, 1, 1, 0)),
        (Rule::ScalarRegion, region(8, 0, 4, 0)),
        (Rule::UnitWidth, region(8, 1, 1, 1)),
        (Rule::RowCrossesGrf, region(16, 16, 16, 1)),
        (Rule::PerRowAddress, add(8, Src::grf(4, F), Src::indirect_per_lane(0, F))),
        (Rule::TwoGrfSpan, region(16, 2, 1, 0)),
        (Rule::TwoGrfSpan, mov(16, Dst::strided(10, 0, F, 2), Src::grf(4, F))),
        (Rule::PastRegisterFile, float(Mov, 16, 127, &[4])),
        (Rule::PastRegisterFile, float(Pln, 16, 2, &[4, 125])),
        (Rule::PastRegisterFile, read(127, 4)),
        (Rule::PastRegisterFile, write(4, 127, 2)),
        (Rule::Misaligned, mov(1, Dst::grf(2, F), Src::new(GEN9.place(130), F, Region::SCALAR))),
        (Rule::NullSource, mov(8, Dst::grf(2, UD), Src::NULL)),
        (Rule::ArfSource, add(8, Src::grf(4, F), Src::acc(F))),
        (Rule::PlaneOperand, alu(Pln, 8, Dst::grf(2, F), &[Src::scalar(4, 1, F), Src::grf(6, F)])),
        (Rule::ArfBytes, mov(1, Dst::grf(2, UD), Src::flag(Flag::F0_0, UB))),
        (Rule::TwoGrfSpan, mov(32, Dst::NULL, Src::ud(0))),
        (
            Rule::MissingCondition,
            float(Csel, 8, 2, &[4, 5, 6]).condition(Condition::Lt, Flag::F0_0).predicated(Flag::F0_0, false),
        ),
        (Rule::DestinationStride, mov(8, Dst::strided(2, 0, F, 0), Src::grf(4, F))),
        (Rule::NarrowDestination, mov(8, Dst::grf(2, W), Src::grf(4, D))),
        (Rule::NarrowDestination, mov(8, Dst::strided(2, 1, W, 2), Src::grf(4, D))),
        (Rule::Conversion, mov(4, Dst::grf(2, DF), Src::grf(4, UB))),
        (Rule::OperandType, float(And, 8, 2, &[4, 5])),
        (Rule::OperandType, packed(Mad, 8, D, 2, &[4, 5, 6])),
        (Rule::MixedSources, add(8, Src::grf(4, F), Src::d(1))),
        (Rule::MultiplyOrder, alu(Mul, 8, Dst::grf(2, D), &[Src::grf(4, W), Src::grf(5, D)])),
        (Rule::Immediate, add(8, Src::f(1.0), Src::grf(4, F))),
        (Rule::VectorImmediate, mov(8, Dst::grf(2, UD), Src::immediate(UV, 0))),
        (Rule::ThreeSourceOperand, alu(Mad, 4, Dst::scalar(2, 1, F), &scalars)),
        (Rule::ThreeSourceOperand, alu(Mad, 8, Dst::null(F), &scalars)),
        (Rule::ScalarThreeSource, alu(Mad, 1, Dst::scalar(2, 1, F), &scalars)),
        (Rule::SourceModifier, alu(MathQuotient, 8, Dst::grf(2, D), &[Src::grf(4, D).negated(), Src::grf(5, D)])),
        (Rule::SaturatedFraction, packed(Frc, 8, F, 2, &[4]).saturate()),
        (Rule::MathOperand, alu(MathInv, 8, Dst::strided(2, 0, F, 2), &[Src::grf(4, F)])),
        (Rule::MathOperand, packed(MathInv, 16, HF, 2, &[4])),
        (Rule::UnevenSplit, alu(MathInv, 8, Dst::scalar(2, 1, F), &[Src::grf(4, F)])),
        (Rule::IntegerDivide, packed(MathQuotient, 16, D, 2, &[4, 6])),
        (Rule::MultiplyHigh, packed(Mach, 16, D, 2, &[4, 6])),
        (Rule::MixedFloat, add(16, Src::grf(4, F), Src::grf(6, HF))),
        (Rule::HalfConversion, mov(8, Dst::grf(2, HF), Src::grf(4, W))),
        (Rule::HalvesOverlap, float(Mov, 16, 3, &[2])),
        (Rule::HalvesOverlap, add(16, Src::grf(4, F), Src::scalar(2, 7, F))),
        (Rule::HalvesOverlap, mov(16, Dst::grf(2, UD), Src::grf(2, UW))),
        (Rule::HalvesOverlap, float(Pln, 16, 6, &[10, 4])),
        (Rule::UnknownMessage, Instruction { send: unknown, ..read(2, 4) }),
        (Rule::MessageLength, write(4, 6, 1)),
        (Rule::MessageLength, read(2, 4).dst(Dst::NULL)),
        (Rule::PayloadOverlap, write(4, 5, 2)),
        (Rule::ResponseInLastGrf, read(126, 125)),
        (Rule::EndOfThread, end(111)),
        (Rule::EndOfThread, write(112, 4, 2).end_of_thread()),
        (Rule::ControlSwitch, mov(1, Dst::arf(Arf::Control, 0, UD), Src::ud(0))),
        (Rule::MultiplyHighModifier, alu(Mach, 8, Dst::grf(2, D), &[Src::grf(4, D), Src::grf(5, D).negated()])),
    ]
}

fn compare(flag: Flag) -> Instruction {
    float(Opcode::Cmp, 8, 2, &[4, 5]).condition(Condition::Lt, flag)
}

/// A loop around an `if` with an `else`, whose first arm holds `first`.
fn arms(first: Instruction, branch_control: bool) -> Vec<Instruction> {
    let branch = |opcode, jip, uip| Instruction::branch(opcode, 8, jip, uip);
    let middle = Instruction { branch_control, ..branch(Opcode::Else, 4 - u32::from(branch_control), 4) };
    let closing = [branch(Opcode::Endif, 5, 0), branch(Opcode::While, 0, 0)];
    [&[branch(Opcode::If, 3, 4), first, middle, Instruction::nop()][..], &closing].concat()
}

/// A fragment kernel that has so many GRFs of a buffer pushed, from each of those places on.
fn pushing(ranges: &[(u32, u32)]) -> Kernel {
    let grfs = ranges.iter().flat_map(|&(first, count)| first..first + count);
    let entry = |(place, grf): (u32, u32)| PayloadEntry {
        at: 32 * place,
        content: PayloadContent::SurfaceBytes { surface: 0, offset: 32 * grf, length: 32 },
    };
    let kernel = Kernel::new(Vec::new(), Simd::X8, Stage::Fragment { targets: 1 });
    Kernel { payload: (2..).zip(grfs).map(entry).collect(), ..kernel }
}

fn offending_kernels() -> Vec<(Rule, Kernel)> {
    vec![
        (Rule::PushedRanges, pushing(&[(0, 1), (2, 1), (4, 1), (6, 1), (8, 1)])),
        (Rule::PushedRanges, pushing(&[(0, 65)])),
        (Rule::BarePayload, pushing(&[])),
        (
            Rule::VertexHandles,
            Kernel {
                payload: vec![PayloadEntry { at: 64, content: PayloadContent::VertexHandles { vertex: 1 } }],
                ..Kernel::new(Vec::new(), Simd::X8, Stage::Geometry { invocations: 1, output_slots: 1 })
            },
        ),
        (
            Rule::DenormalMode,
            Kernel { denormals: Denormals { single: true, ..Denormals::default() }, ..pushing(&[(0, 1)]) },
        ),
    ]
}

#[test]
fn each_rule_is_tripped() {
    let mut gen8 = Device::gen9();
    gen8.split_sends = false;
    let device = Device::gen9();
    let pow = [float(Opcode::MathPow, 8, 2, &[4, 5]), float(Opcode::Mov, 16, 6, &[8])];
    let mut cases: Vec<_> = offenders().into_iter().map(|(rule, it)| (vec![rule], vec![it], &device)).collect();
    cases.push((vec![Rule::PowHazard], pow.to_vec(), &device));
    cases.push((vec![Rule::SplitSendUnavailable], vec![write(4, 6, 2)], &gen8));
    cases.push((vec![Rule::UnreadFlag], vec![compare(Flag::F0_1), end(112)], &device));
    let xe_lp = Device::builtin("xe-lp").unwrap();
    let accumulate = float(Opcode::Add, 8, 2, &[4, 5]).acc_write();
    cases.push((vec![Rule::UnclearedAccumulator], vec![accumulate, end(112)], &xe_lp));
    cases.push((vec![Rule::ElseAfterExit], arms(Instruction::branch(Opcode::Break, 8, 2, 5), false), &device));
    // Bytes execute as words, so one cannot be broken without the other.
    let bytes = packed(Opcode::Add, 8, Type::UB, 2, &[4, 5]);
    cases.push((vec![Rule::PackedBytes, Rule::NarrowDestination], vec![bytes], &device));
    for (rules, code, device) in &cases {
        assert_eq!(&broken(code, device), rules, "{}", code[0]);
    }
    let kernels = offending_kernels();
    for (rule, kernel) in &kernels {
        assert_eq!(legality::check_kernel(kernel, &[Instruction::nop()], &GEN9), Err(*rule));
    }
    for rule in Rule::ALL {
        let elsewhere = offenders_elsewhere().into_iter().map(|case| case.0);
        let mut tripped = cases.iter().map(|case| case.0[0]).chain(kernels.iter().map(|case| case.0)).chain(elsewhere);
        assert!(tripped.any(|tripped| tripped == *rule), "nothing trips {rule:?}");
    }
}

#[test]
fn a_flag_must_be_read_on_every_path_to_the_end() {
    let (write, read) = (compare(Flag::F0_0), float(Opcode::Mov, 8, 2, &[4]).predicated(Flag::F0_0, false));
    let branch = |opcode, jip, uip| Instruction::branch(opcode, 8, jip, uip);
    let is_legal = |code: &[Instruction]| broken(&[code, &[end(112)]].concat(), &Device::gen9()).is_empty();
    assert!(is_legal(&[write, write, read]));
    assert!(!is_legal(&[write, read, write]));
    assert!(!is_legal(&[compare(Flag::F0_1), read]));
    assert!(!is_legal(&[write, branch(Opcode::If, 3, 3), read, branch(Opcode::Endif, 4, 0)]));
    // The thread can leave the loop at its top, with what the last trip wrote.
    let exit = branch(Opcode::Goto, 5, 5);
    assert!(!is_legal(&[exit, write, branch(Opcode::While, 0, 0), read, Instruction::nop()]));
}

#[test]
fn the_nearest_legal_branches_and_kernels_pass() {
    let leave = Instruction::branch(Opcode::Break, 8, 2, 5);
    for code in [arms(leave, true), arms(Instruction::nop(), false)] {
        assert_eq!(legality::check(&code, &Device::gen9()), Ok(()));
    }
    let denormals = Denormals { single: true, ..Denormals::default() };
    let kernel = Kernel { denormals, ..pushing(&[(0, 61), (62, 1), (64, 1), (66, 1)]) };
    assert_eq!(legality::check_kernel(&kernel, denormals.setting(&GEN9).as_slice(), &GEN9), Ok(()));
}

#[test]
fn the_nearest_legal_code_passes() {
    use {Opcode::*, Type::*};
    let code = [
        float(Mov, 16, 2, &[2]),
        float(Mov, 16, 2, &[3]),
        float(Mov, 16, 126, &[113]),
        float(Pln, 16, 4, &[10, 4]),
        Instruction::alu(Add, 16, Dst::grf(2, F), &[Src::grf(4, F), Src::scalar(3, 0, F)]),
        float(MathPow, 16, 2, &[4, 6]),
        Instruction::nop(),
        float(Sel, 16, 2, &[4, 6]).condition(Condition::Lt, Flag::F0_1).channel_offset(16),
        packed(Mov, 8, UB, 2, &[4]),
        read(4, 4),
        read(126, 124),
        write(4, 6, 2),
        end(112),
    ];
    assert_eq!(legality::check(&code, &Device::gen9()), Ok(()));
}

#[test]
fn a_violation_names_the_instruction_and_the_rule() {
    let error = legality::check(&[Instruction::nop(), write(4, 5, 2)], &Device::gen9()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "instruction 1 (`sends (16|M0) null:ud r4 r5 0x8C 0x04025E00`) is illegal: \
         the two payloads of a split send must not overlap"
    );
}

/// Each breaks one rule on the first device. If a second is named, it is legal there.
fn offenders_elsewhere() -> Vec<(Rule, Instruction, &'static str, &'static str)> {
    use {Opcode::*, Rule::*, Type::*};
    let (alu, mov) = (Instruction::alu, Instruction::mov);
    let (dwords, words) = (Src::grf(4, D), Src::grf(6, W));
    let scalars = [4, 5, 6].map(|reg| Src::scalar(reg, 0, F));
    let s0 = Dst::arf(Arf::Scalar, 0, UD);
    vec![
        (UnevenSplit, mov(8, Dst::scalar(2, 1, UD), Src::grf(4, UD)), "gen8", "gen9"),
        (UnevenSplit, mov(8, Dst::scalar(2, 1, UW), Src::strided(4, 0, UW, 4)), "gen8", "gen9"),
        (NarrowDestination, mov(8, Dst::grf(2, HF), Src::grf(4, F)), "gen8", "gen9"),
        (MissingOpcode, packed(Rol, 8, UD, 2, &[4, 5]), "gen9", "gen11"),
        (MissingOpcode, float(Lrp, 8, 2, &[4, 5, 6]), "gen11", "gen9"),
        (MissingOpcode, float(MathPow, 8, 2, &[4, 5]), "xe-lp", "gen11"),
        (MissingOpcode, packed(MathQuotient, 8, D, 2, &[4, 5]), "xe-hpg", "xe-lp"),
        (MissingType, packed(Mov, 4, Q, 2, &[4]), "xe-hpg", "xe2"),
        (MissingType, packed(Mov, 4, DF, 2, &[4]), "gen11", "gen8"),
        (DwordMultiply, packed(Mul, 8, D, 2, &[4, 5]), "gen11", "gen9"),
        (DwordMultiply, packed(Mad, 8, D, 2, &[4, 5, 6]), "xe2", ""),
        (WordFactorModifier, alu(Mul, 8, Dst::grf(2, D), &[dwords, words.negated()]), "xe-lp", "gen11"),
        (ByteSource, alu(Add, 8, Dst::grf(2, D), &[dwords, Src::grf(6, B)]), "gen11", "gen9"),
        (OperandType, packed(Rol, 8, D, 2, &[4, 5]), "gen11", ""),
        (OperandType, packed(Bfn, 8, D, 2, &[4, 5, 6]).saturate(), "xe-hpg", ""),
        (NarrowDestination, alu(Add, 8, Dst::strided(2, 0, B, 4), &[words, words]), "gen9", "xe-lp"),
        (
            ThreeSourceImmediate,
            alu(Mad, 8, Dst::grf(2, F), &[Src::immediate(HF, 0), scalars[0], scalars[1]]),
            "xe-hpg",
            "xe-lp",
        ),
        (ArfSource, alu(Add, 8, Dst::grf(2, F), &[Src::grf(4, F), Src::acc(F)]), "xe-lp", "xe-hpg"),
        (PastRegisterFile, mov(8, Dst::arf(Arf::Accumulator(2), 0, F), Src::grf(4, F)), "xe-lp", "xe-hpg"),
        (ThreeSourceDestination, alu(Mad, 1, Dst::scalar(2, 1, F), &scalars), "xe-lp", "xe-hpg"),
        (ThreeSourceImmediate, alu(Mad, 8, Dst::grf(2, D), &[Src::w(1), dwords, Src::w(2)]), "gen11", "xe-lp"),
        (ThreeSourceImmediate, alu(Add3, 8, Dst::grf(2, D), &[Src::d(1), dwords, dwords]), "xe-hpg", ""),
        (ShiftedLanes, mov(8, Dst::grf(2, F), Src::strided(4, 0, F, 2)), "xe-hpg", "xe-lp"),
        (ShiftedLanes, mov(8, Dst::grf(2, F), words), "xe3", "xe-lp"),
        (WideArf, mov(1, Dst::grf(2, F), Src::flag(Flag::F0_0, UD)), "xe-hpg", "xe-lp"),
        (FloatPerRow, mov(8, Dst::grf(2, F), Src::indirect_per_lane(0, F)), "xe-hpg", "xe-lp"),
        (ShiftedPacking, mov(4, Dst::scalar(2, 4, UW), Src::strided(4, 0, UW, 2)), "xe2", "xe-hpg"),
        (MultiplyHigh, packed(Mach, 16, D, 2, &[4, 6]), "xe-hpg", "xe2"),
        (MathOperand, packed(MathInv, 16, HF, 2, &[4]), "xe-hpg", "xe2"),
        (PastRegisterFile, mov(1, Dst::arf(Arf::Scalar, 8, UD), Src::ud(1)), "xe3", ""),
        (ScalarRegister, alu(Add, 1, s0, &[Src::scalar(4, 0, UD), Src::ud(1)]), "xe3", ""),
    ]
}

#[test]
fn targets_differ_in_their_rules() {
    for (rule, offender, strict, lenient) in offenders_elsewhere() {
        assert_eq!(broken(&[offender], &Device::builtin(strict).unwrap()), [rule], "{offender} on {strict}");
        if !lenient.is_empty() {
            assert_eq!(broken(&[offender], &Device::builtin(lenient).unwrap()), [], "{offender} on {lenient}");
        }
    }
}
