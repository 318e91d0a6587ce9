//! Seeded random code. [`Test::run`] checks that the engines agree on it.

use genlab_isa::{
    Condition, Destination, Flag, GEN9, Instruction, Message, Opcode, Place, Region, SURFACE_SHARED, Simd, Source,
    Stage, Type, encode,
};
use genlab_semantics::Buffer;
use genlab_simulator::Cause;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::harness::*;

fn pick<T: Copy>(rng: &mut ChaCha8Rng, choices: &[T]) -> T {
    *choices.choose(rng).unwrap()
}

/// Sets f0.0.
fn random_flags(rng: &mut ChaCha8Rng) -> Instruction {
    Instruction::mov(1, Destination::flag(Flag::F0_0, Type::UW), Source::uw(rng.random())).no_mask()
}

/// An instruction on r20 to r25, so that operands often overlap.
fn random_arithmetic(rng: &mut ChaCha8Rng) -> Instruction {
    use {Condition::*, Opcode::*, Type::*};
    // All that the vector engine takes. It has rules of its own for the first group of each pair.
    let (groups, types): ([&[_]; 2], &[_]) = if rng.random() {
        let rest =
            &[Frc, Rndd, Rndu, Rnde, Rndz, MathInv, MathLog, MathExp, MathSqrt, MathRsq, MathSin, MathCos, MathPow];
        ([&[Mov, Sel, Cmp, Add, Mul, Mad, Lrp, Pln], rest], &[F])
    } else {
        let rest = &[Not, And, Or, Xor, Shl, Lzd, Fbl, Cbit, Bfrev];
        ([&[Mov, Sel, Cmp, Add, Mul, Shr, Asr, MathQuotient, MathRemainder], rest], &[D, UD, D, UD, W, UW, B, UB])
    };
    let opcodes = groups[usize::from(rng.random_ratio(1, 3))];
    let opcode = pick(rng, opcodes);
    let mut sources = [(); 3].map(|()| {
        let ty = pick(rng, types);
        let stride = pick(rng, &[0, 1, 4 / ty.bytes() as u8]);
        let element = rng.random_range(0..if stride == 0 { 8 } else { stride });
        let source = Source::strided(rng.random_range(20..24), element, ty, stride);
        let quads = [Region::new(2, 2, 0), Region::new(4, 4, 0), Region::new(0, 2, 1), Region::new(2, 4, 0)];
        let source = if rng.random_ratio(1, 8) { source.region(pick(rng, &quads)) } else { source };
        Source { negate: rng.random_ratio(1, 4), abs: rng.random_ratio(1, 8), ..source }
    });
    if opcode.source_count() == 2 && rng.random_ratio(1, 4) {
        sources[1] = Source::immediate(sources[1].ty, pick(rng, &AWKWARD).into());
    }
    if opcode == Pln {
        sources[0] = Source::scalar(rng.random_range(20..24), pick(rng, &[0, 4]), F);
        sources[1] = Source::grf(rng.random_range(20..23), F);
    }
    let dst = Destination::grf(rng.random_range(20..24), pick(rng, &[D, UD, F, types[0], types[0]]));
    let mut instruction =
        Instruction::alu(opcode, pick(rng, &[1, 4, 8, 16, 16]), dst, &sources[..opcode.source_count()]);
    (instruction.saturate, instruction.no_mask) = (rng.random_ratio(1, 6), rng.random());
    if instruction.exec_size <= 8 {
        instruction.channel_offset = pick(rng, &[0, 8]);
    }
    if rng.random_ratio(1, 3) {
        instruction = instruction.predicated(Flag::F0_0, rng.random());
    }
    if opcode == Cmp || rng.random_ratio(1, 3) {
        let conditions: &[_] = if opcode == Sel { &[Lt, Ge] } else { &[Eq, Ne, Lt, Le, Gt, Ge] };
        instruction = instruction.condition(pick(rng, conditions), Flag::F0_0);
    }
    instruction
}

#[test]
fn the_engines_agree_on_random_arithmetic() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let mut finished = 0;
    for _ in 0..4000 {
        let mut instruction = random_arithmetic(rng);
        let result = store(1, OFFSET, instruction.dst.place.grf().unwrap()).no_mask();
        if rng.random_ratio(1, 10) {
            instruction.dst.place = Place::Null;
        }
        if encode(&[instruction], &GEN9).is_err() {
            continue;
        }
        let flags = random_flags(rng);
        let everywhere = op(Opcode::Shl, OFFSET, ud(LANE), Source::ud(2)).no_mask();
        let code = [flags, instruction, everywhere, result, set(OUT, Source::flag(Flag::F0_0, Type::UW))];
        let values: Vec<u32> = (0..48).map(|_| if rng.random() { pick(rng, &AWKWARD) } else { rng.random() }).collect();
        let test = Test::new(&code).buffer(vec![0; 64].into()).preset(20, values).invocations(rng.random_range(1..=16));
        finished += u32::from(test.run().is_ok());
    }
    assert!(finished > 3000, "only {finished} ran");
}

/// The addresses repeat, are misaligned, cross lines and run past the end of the memory.
#[test]
fn the_engines_agree_on_random_loads() {
    const BYTES: u32 = 200;
    let rng = &mut ChaCha8Rng::seed_from_u64(4);
    for _ in 0..300 {
        let components: u8 = rng.random_range(1..16);
        let read = Message::UntypedRead { surface: pick(rng, &[1, SURFACE_SHARED]), simd: Simd::X16, components };
        let kept = 30 + 2 * rng.random_range(0..components.count_ones() as u8);
        let code = [store(SURFACE_SHARED, OFFSET, LANE), send(read, Some(30), (20, 2), None), set(OUT, ud(kept))];
        let few = [rng.random_range(0..BYTES + 16), rng.random_range(0..BYTES + 16), BYTES - 8, u32::MAX - 5];
        let addresses: Vec<u32> =
            (0..16).map(|_| if rng.random() { pick(rng, &few) } else { rng.random_range(0..BYTES) }).collect();
        let mut test = Test::new(&code).buffer(Buffer::from_dwords(1..=BYTES / 4)).preset(20, addresses);
        (test.kernel.shared_bytes, test.device.cache.line_bytes) = (BYTES, pick(rng, &[16, 64]));
        test.invocations(rng.random_range(1..=16)).run().unwrap();
    }
}

/// Arithmetic, loads, spills and fills on r20 to r25, some of them in an `if`, and all in a loop.
fn random_program(rng: &mut ChaCha8Rng) -> Vec<Instruction> {
    const COUNTER: u8 = 40;
    let part = |rng: &mut ChaCha8Rng| -> Vec<_> {
        let instruction = |_| {
            let (reg, offset) = (rng.random_range(20..25), rng.random_range(0..3));
            let mut instruction = match rng.random_range(0..8) {
                0 => spill(offset, reg),
                1 => fill(reg, offset),
                2 => load(0, reg, OFFSET),
                _ => random_arithmetic(rng),
            };
            instruction.options.no_dd_check = rng.random_ratio(1, 10);
            instruction
        };
        (0..5).map(instruction).filter(|&it| encode(&[it], &GEN9).is_ok()).collect()
    };
    let [before, inside, after] = [(); 3].map(|()| part(rng));
    let branch = |opcode, target| Instruction::branch(opcode, 16, target, target);
    let flags = random_flags(rng);
    let mut code = [&[set(COUNTER, Source::ud(0)), flags, spill(0, LANE), spill(2, LANE)], &before[..]].concat();
    let endif = (code.len() + 2 + inside.len()) as u32;
    code.extend([
        compare(ud(LANE), Condition::Lt, Source::ud(pick(rng, &[0, 5, 16]))),
        when(branch(Opcode::If, endif)),
    ]);
    code.extend(inside.into_iter().chain([branch(Opcode::Endif, endif + 1)]));
    code.extend([op(Opcode::Add, COUNTER, ud(COUNTER), Source::ud(1))]);
    let again = compare(ud(COUNTER), Condition::Lt, Source::ud(3)).condition(Condition::Lt, Flag(2));
    code.extend([again].into_iter().chain(after).chain([branch(Opcode::While, 4).predicated(Flag(2), false)]));
    code.extend([set(OUT, ud(rng.random_range(20..25)))]);
    code
}

/// The fast engines skip registers that cannot hold poison or cannot be pending, and the slow one none.
#[test]
fn the_engines_agree_on_the_poison_and_timing_of_random_programs() {
    let rng = &mut ChaCha8Rng::seed_from_u64(3);
    let (mut finished, mut poisoned) = (0, 0);
    for _ in 0..600 {
        let defined: Vec<u32> = (0..pick(rng, &[20, 36, 48])).map(|_| rng.random()).collect();
        let mut test = Test::new(&random_program(rng)).preset(20, defined).invocations(pick(rng, &[11, 16, 64]));
        test.device.eus_per_subslice = 1;
        test.device.max_threads_per_workgroup = test.device.threads_per_eu;
        test.device.latency.payload_release = pick(rng, &[0, 10, 50]);
        test.device.execution.flag_extra_latency = pick(rng, &[0, 4, 30]);
        test.device.cache.line_bytes = pick(rng, &[16, 64]);
        match test.run().map_err(|fault| fault.cause) {
            Ok(_) => finished += 1,
            Err(Cause::Poison { .. }) => poisoned += 1,
            Err(_) => {}
        }
    }
    assert!(finished > 200 && poisoned > 50, "{finished} finished and {poisoned} stored poison");
}

#[test]
fn damaged_kernels_never_panic() {
    let rng = &mut ChaCha8Rng::seed_from_u64(2);
    let (mut finished, mut faulted) = (0, 0);
    for name in ["switch_fallthrough_loop", "private_array_dynamic", "shared_barrier_scan"] {
        let mut test = crate::mesa::case(name, 16);
        test.workload.groups = [1; 3];
        test.kernel.stage = Stage::Compute { workgroup_size: [16, 1, 1] };
        test.options.instruction_limit = 2000;
        let original = test.kernel.code.clone();
        for _ in 0..200 {
            test.kernel.code.clone_from(&original);
            test.options.poison = rng.random();
            for _ in 0..2 {
                test.kernel.code[rng.random_range(0..original.len())] ^= 1 << rng.random_range(0..8);
            }
            *if test.run().is_ok() { &mut finished } else { &mut faulted } += 1;
        }
    }
    assert!(finished > 20 && faulted > 20, "{finished} finished and {faulted} faulted");
}
