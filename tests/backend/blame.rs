//! The checker's message names the instruction, the value that it expects, and the write that destroyed it.

use genlab_model::check::{Cause, CheckError, check};
use genlab_model::generate::{self, Shape};
use genlab_model::problem::{Edit, InstKind, SpillSlot};
use genlab_model::strategy::{Context, Strategy};
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The damage may show many blocks later, in the next iteration, after a fill, or under a parameter's name.
/// Now and then an innocent edit spreads it over the value's last copy, and is blamed for that.
#[test]
fn one_stray_edit_in_a_correct_allocation_gets_the_blame() {
    let allocator = Strategy::resolve(&genlab_allocators::builtin(), "ssa").unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let (mut caught, mut others) = ([0; 3], 0);
    for seed in 0..40 {
        let mut shape = Shape::new(120, 14, 12);
        shape.control = 0.15;
        let problem = generate::problem(&shape, seed);
        let right = allocator.instance().allocate(&problem, &Context::default()).unwrap();
        for kind in (0..3).cycle().take(45) {
            let sites = problem.insts.iter().filter(|(_, info)| info.kind != InstKind::Label);
            let (inst, _) = sites.choose(&mut rng).unwrap();
            let [from, to] = problem.free_before(inst).iter().collect::<Vec<_>>().sample_array(&mut rng).unwrap();
            let home = SpillSlot::from_u32(rng.random_range(0..=right.spill_slot_count()));
            let stray = [Edit::Move { from, to }, Edit::Swap(from, to), Edit::Spill { from, to: home }][kind];
            let mut wrong = right.clone();
            wrong.edits.insert(wrong.edits.partition_point(|&(before, _)| before <= inst), (inst, stray));
            let Err(error) = check(&problem, &wrong) else { continue };
            let CheckError::WrongValue { cause, .. } = error else { panic!("{error}") };
            assert!(matches!(cause, Cause::Edit(..)), "seed {seed}: {error}");
            others += usize::from(cause != Cause::Edit(inst, stray));
            caught[kind] += 1;
        }
    }
    eprintln!("of {caught:?}, {others} were blamed on another edit");
    assert!(caught.iter().all(|&count| count > 100) && others * 50 < caught.iter().sum());
}
