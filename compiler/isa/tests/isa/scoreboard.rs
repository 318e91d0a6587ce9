//! The rules of the software scoreboard, on the least code that shows each.

use genlab_isa::DistancePipe::{All, Float, Implied, Integer, Math};
use genlab_isa::TokenMode::{Destination as Dst, Source as Src, Take};
use genlab_isa::scoreboard::{Lack, Rules, check};
use genlab_isa::{
    Condition, Destination, Distance, DistancePipe, Envelope, Flag, Instruction, Message, Opcode, Simd, Source, Target,
    Token, TokenMode, Type, XE_HPG, XE_LP, XE2,
};

use crate::{float, packed};

fn add(to: u8, from: u8) -> Instruction {
    float(Opcode::Add, 8, to, &[from, from])
}

fn int(to: u8, from: u8) -> Instruction {
    packed(Opcode::Add, 8, Type::D, to, &[from, from])
}

fn load(to: u8, from: u8, id: u8) -> Instruction {
    let message = Message::UntypedRead { surface: 0, simd: Simd::X8, components: 1 };
    token(XE_LP.send(8, Envelope::new(message, 1, 0), Some(to), from, None), id, Take)
}

fn after(mut it: Instruction, pipe: DistancePipe, back: u8) -> Instruction {
    it.swsb.distance = Some(Distance { pipe, back });
    it
}

fn token(mut it: Instruction, id: u8, mode: TokenMode) -> Instruction {
    it.swsb.token = Some(Token { id, mode });
    it
}

fn branch(opcode: Opcode, jip: u32, uip: u32) -> Instruction {
    let branch = Instruction::branch(opcode, 8, jip, uip);
    if matches!(opcode, Opcode::If | Opcode::While) { branch.predicated(Flag::F1_1, false) } else { branch }
}

/// The instruction that the common rules blame, and the one that the strict rules do.
fn blamed(target: &Target, code: &[Instruction]) -> [Option<usize>; 2] {
    [Rules::Common, Rules::Strict].map(|rules| check(code, target, rules).err().map(|hazard| hazard.index))
}

const SAFE: [Option<usize>; 2] = [None; 2];

#[test]
fn a_distance_covers_what_is_at_least_so_far_back() {
    let with = |back| blamed(&XE_LP, &[add(2, 1), add(3, 1), after(add(4, 2), Implied, back)]);
    assert_eq!([1, 2, 3].map(with), [SAFE, SAFE, [Some(2); 2]]);
    let unawaited = |between: u8| {
        let code: Vec<_> = (0..=between).map(|index| add(2 + index, 1)).chain([add(40, 2)]).collect();
        blamed(&XE_LP, &code)
    };
    assert_eq!([9, 10].map(unawaited), [[Some(10); 2], SAFE]);
    assert_eq!(blamed(&XE_LP, &[add(2, 1), add(1, 3)]), SAFE);
    assert_eq!(blamed(&XE_LP, &[add(2, 1), add(2, 3)]), [None, Some(1)]);
}

#[test]
fn each_pipe_is_counted_by_itself() {
    let with = |pipe, back| blamed(&XE_HPG, &[add(2, 1), int(3, 1), after(int(4, 2), pipe, back)]);
    assert_eq!([with(Float, 1), with(All, 1)], [SAFE; 2]);
    assert_eq!([with(Float, 2), with(Integer, 1), with(Implied, 1)], [[Some(2); 2]; 3]);
    assert_eq!(blamed(&XE_HPG, &[add(2, 1), int(1, 3)]), [Some(1); 2]);
    let flagged = [add(2, 1).condition(Condition::Gt, Flag::F0_0), int(3, 1).predicated(Flag::F0_0, false)];
    assert_eq!([blamed(&XE_LP, &flagged), blamed(&XE_HPG, &flagged)], [SAFE, [None, Some(1)]]);

    let root = float(Opcode::MathSqrt, 8, 2, &[1]);
    assert_eq!(blamed(&XE2, &[root, after(add(3, 2), Math, 1)]), SAFE);
    assert_eq!(check(&[root], &XE_HPG, Rules::Common).unwrap_err().lack, Lack::Token);
}

#[test]
fn a_token_frees_the_sources_before_the_result() {
    let then = |next| blamed(&XE_LP, &[load(2, 1, 5), next]);
    assert_eq!([token(add(3, 2), 5, Dst), token(add(1, 3), 5, Src), add(3, 1), load(3, 2, 5)].map(then), [SAFE; 4]);
    assert_eq!([token(add(3, 2), 5, Src), token(add(3, 2), 4, Dst), add(1, 3), add(2, 3)].map(then), [[Some(1); 2]; 4]);
    let synced = |opcode, mask| blamed(&XE_LP, &[load(2, 1, 5), Instruction::sync(opcode, mask), add(3, 2)]);
    assert_eq!([synced(Opcode::SyncAllWr, Some(1 << 5)), synced(Opcode::SyncAllWr, None)], [SAFE; 2]);
    assert_eq!([synced(Opcode::SyncAllWr, Some(1 << 4)), synced(Opcode::SyncAllRd, None)], [[Some(2); 2]; 2]);

    assert_eq!(check(&[load(2, 1, 16)], &XE2, Rules::Common).unwrap_err().lack, Lack::TokenInRange(16));
    assert_eq!(blamed(&XE2, &[load(200, 1, 16)]), SAFE);
    let hazard = check(&[load(2, 1, 5), add(3, 2)], &XE_LP, Rules::Common).unwrap_err().to_string();
    assert!(hazard.starts_with("instruction 1 ") && hazard.ends_with("has written r2"), "{hazard}");
}

#[test]
fn every_path_counts() {
    let skipped =
        [load(2, 1, 0), branch(Opcode::If, 3, 3), token(add(3, 2), 0, Dst), branch(Opcode::Endif, 4, 0), add(4, 2)];
    assert_eq!(blamed(&XE_LP, &skipped), [Some(4); 2]);
    // The thread runs the second arm after the first, though no lane does.
    let arms =
        [branch(Opcode::If, 3, 4), load(2, 1, 0), branch(Opcode::Else, 4, 4), add(2, 1), branch(Opcode::Endif, 5, 0)];
    assert_eq!(blamed(&XE_LP, &arms), [Some(3); 2]);
    let carried = |back| blamed(&XE_LP, &[after(add(2, 2), Implied, back), branch(Opcode::While, 0, 0)]);
    assert_eq!([2, 3].map(carried), [SAFE, [None, Some(0)]]);
}

#[test]
fn a_fused_thread_with_no_lane_drops_masked_waits() {
    let header = Instruction::mov(8, Destination::grf(2, Type::UD), Source::ud(0)).no_mask();
    let with = |target, last| {
        let first = token(add(3, 2), 0, Dst);
        blamed(target, &[load(2, 1, 0), branch(Opcode::If, 4, 4), first, last, branch(Opcode::Endif, 5, 0)])
    };
    assert_eq!(with(&XE_LP, header), [None, Some(3)]);
    assert_eq!([with(&XE_LP, token(header, 0, Dst)), with(&XE_LP, add(4, 2))], [SAFE; 2]);
    assert_eq!(with(&XE2, after(header, Float, 1)), SAFE);
}
