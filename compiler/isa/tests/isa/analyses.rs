//! Footprints, bank conflicts and static figures.

use genlab_isa::{
    Condition, Counts, Destination as Dst, Envelope, Flag, Footprint, GEN9, Instruction, Message, Opcode,
    PredicateMode, Simd, Source as Src, Type, static_cycles,
};

use crate::{float, packed};

#[test]
fn footprints_hold_the_grfs_touched() {
    use {Opcode::*, Type::*};
    let write = Envelope::new(Message::UntypedWrite { surface: 0, simd: Simd::X16, components: 1 }, 2, 2);
    let fill = Envelope::new(Message::ScratchRead { offset: 0, grfs: 2, dword_mode: true }, 1, 0);
    let cases: [(Instruction, &[usize], &[usize]); 9] = [
        (float(Add, 16, 126, &[2, 5]), &[2, 3, 5, 6], &[126, 127]),
        (float(Pln, 16, 10, &[1, 4]), &[1, 4, 5, 6, 7], &[10, 11]),
        (Instruction::mov(1, Dst::scalar(3, 7, F), Src::scalar(4, 7, F)), &[4], &[3]),
        (Instruction::mov(16, Dst::strided(2, 0, W, 2), Src::grf(6, W)), &[6], &[2, 3]),
        (float(Mov, 8, 2, &[3]).predicated(Flag::F0_0, false), &[3], &[2]),
        (float(Sel, 8, 2, &[3, 4]).predicated(Flag::F0_0, false), &[3, 4], &[2]),
        (packed(MathDivMod, 8, D, 2, &[5, 6]), &[5, 6], &[2, 3]),
        (GEN9.send(16, write, None, 4, Some(9)), &[4, 5, 9, 10], &[]),
        (GEN9.send(16, fill, Some(7), 0, None), &[0], &[7, 8]),
    ];
    for (it, reads, writes) in cases {
        let footprint = Footprint::of(&it, &GEN9);
        assert_eq!(footprint.reads.grfs.iter().collect::<Vec<_>>(), reads, "{it}");
        assert_eq!(footprint.writes.grfs.iter().collect::<Vec<_>>(), writes, "{it}");
        assert!(!footprint.inexact, "{it}");
    }
    let indirect = Footprint::of(&Instruction::mov(8, Dst::grf(2, F), Src::indirect_per_lane(0, F)), &GEN9);
    assert!(indirect.inexact && indirect.reads.address && indirect.reads.grfs.count() == GEN9.grf_count());
}

#[test]
fn footprints_hold_flags_and_accumulators() {
    use Opcode::*;
    let flags = |it: Instruction| (Footprint::of(&it, &GEN9).reads.flags, Footprint::of(&it, &GEN9).writes.flags);
    let lesser = |opcode| float(opcode, 16, 2, &[4, 6]).condition(Condition::Lt, Flag::F1_0);
    assert_eq!(flags(lesser(Cmp)), (0, 0b0100));
    assert_eq!(flags(lesser(Cmp).channel_offset(16)), (0, 0b1000));
    assert_eq!(flags(lesser(Sel)), (0, 0));
    assert_eq!(flags(Instruction::branch(If, 32, 1, 1).predicated(Flag::F0_0, false)), (0b0011, 0));
    assert_eq!(flags(float(Mov, 1, 2, &[3]).predicated_by(Flag::F1_0, PredicateMode::Any(32), false)), (0b1100, 0));
    assert_eq!(flags(Instruction::mov(1, Dst::flag(Flag::F0_1, Type::UW), Src::flag(Flag::F1_0, Type::UD))), (12, 2));

    let mul = Footprint::of(&packed(Mul, 8, Type::D, 0, &[4, 5]).dst(Dst::acc(Type::D)), &GEN9);
    let mach = Footprint::of(&packed(Mach, 8, Type::D, 2, &[4, 5]), &GEN9);
    let mov = Footprint::of(&float(Mov, 8, 2, &[4]), &GEN9);
    assert_eq!([mul, mach, mov].map(|it| (it.reads.accumulators, it.writes.accumulators)), [(0, 1), (1, 1), (0, 0)]);
}

#[test]
fn bank_conflicts_follow_mesa() {
    let conflicts = |sources: [u8; 3]| GEN9.has_bank_conflict(&float(Opcode::Mad, 8, 1, &sources));
    assert_eq!([[3, 4, 6], [3, 65, 127]].map(conflicts), [true; 2]);
    assert_eq!([[3, 4, 5], [3, 4, 68], [3, 4, 4], [4, 4, 6], [6, 4, 6]].map(conflicts), [false; 5]);
}

#[test]
fn with_bundles_conflicts_depend_on_what_was_just_read() {
    use genlab_isa::{XE_HPG, XE_LP};
    let (add, mad) = (
        |sources: [u8; 2]| float(Opcode::Add, 8, 100, &sources),
        |lanes, to, sources: [u8; 3]| float(Opcode::Mad, lanes, to, &sources),
    );
    // Two in one bundle collide, and so do three in one bank.
    for (instruction, on_lp, on_hpg) in [
        (add([2, 4]), 0, 0),
        (add([2, 18]), 1, 0),
        (add([2, 3]), 0, 1),
        (add([2, 2]), 0, 0),
        (mad(8, 100, [2, 4, 6]), 1, 0),
        (mad(8, 100, [2, 7, 10]), 0, 1),
        (mad(8, 100, [2, 66, 130]), 2, 2),
        (mad(16, 100, [2, 4, 6]), 2, 0),
    ] {
        let conflicts = [&XE_LP, &XE_HPG].map(|target| target.bank_conflicts(&[instruction])[0]);
        assert_eq!(conflicts, [on_lp, on_hpg], "{instruction}");
    }
    let after = |before: &[Instruction], last| *XE_LP.bank_conflicts(&[before, &[last]].concat()).last().unwrap();
    let last = mad(8, 100, [2, 4, 6]);
    assert_eq!(after(&[add([9, 4])], last), 0);
    // Not if it was read in another position, has been written, or has been displaced.
    assert_eq!(after(&[add([4, 9])], last), 1);
    assert_eq!(after(&[mad(8, 4, [9, 4, 11])], last), 1);
    assert_eq!(after(&[add([9, 4]), add([9, 11])], last), 1);
    // Only the second position keeps both registers of SIMD16.
    assert_eq!(after(&[mad(16, 100, [8, 4, 10])], mad(16, 100, [2, 4, 6])), 0);
    assert_eq!(after(&[mad(16, 100, [8, 10, 6])], mad(16, 100, [2, 4, 6])), 2);
    assert_eq!(Counts::of(&[last, last, add([9, 11]), last], &XE_LP).bank_conflicts, 1);
}

#[test]
fn static_cycles_weigh_stalls_and_loops() {
    let step = |size| float(Opcode::Add, size, 2, &[2, 4]);
    assert_eq!(static_cycles(&[step(8); 3], &GEN9), 2 + 10 + 10);
    assert_eq!(static_cycles(&[step(16); 3], &GEN9), 4 + 12 + 12);
    assert_eq!(static_cycles(&[float(Opcode::MathInv, 8, 2, &[2]); 2], &GEN9), 2 + 18);
    let repeat = Instruction::branch(Opcode::While, 8, 0, 0);
    let nest = [step(8), repeat, repeat, float(Opcode::Mad, 8, 9, &[3, 4, 6]), Instruction::nop()];
    assert_eq!(static_cycles(&nest, &GEN9), 100 * (2 + 8) + 10 * 8 + 3);
    let counts = Counts::of(&nest, &GEN9);
    assert_eq!((counts.instructions, counts.loops, counts.bank_conflicts, counts.grfs_used), (4, 2, 1, 5));
}
