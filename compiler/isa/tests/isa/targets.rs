//! What is worked out from a target's data, for Gen9 and for one with more and wider registers.

use genlab_isa::{Counts, Device, Footprint, GEN9, GrfSet, Opcode, Registers, Simd, Target};

use crate::float;

fn large() -> Target {
    Target { name: "large", grf_bytes: 64, grfs: 256, widths: &[Simd::X16, Simd::X32], widest: Simd::X32, ..GEN9 }
}

#[test]
fn the_slots_of_every_width_tile_the_register_file() {
    for target in [GEN9, large(), Target { grf_bytes: 32, widest: Simd::X16, ..large() }] {
        for grid in target.widths.iter().map(|&simd| target.grid(simd)) {
            let slots = (0..target.grf_count() / u32::from(grid.slot_grfs())).map(|slot| slot as u8);
            let mut all = GrfSet::EMPTY;
            for (slot, grf) in slots.flat_map(|slot| grid.grfs_of(slot).map(move |grf| (slot, grf))) {
                assert_eq!(grid.slot_of(grf), slot, "{grid:?}");
                all.set(grf.into(), true);
            }
            assert_eq!(all, GrfSet::of(0..target.grf_count() as usize), "{grid:?}");
        }
    }
    let grfs = |target: Target, simd| target.grid(simd).grfs_of(3).collect::<Vec<_>>();
    assert_eq!([grfs(GEN9, Simd::X16), grfs(GEN9, Simd::X32)], [vec![6, 7], vec![6, 7, 70, 71]]);
    assert_eq!([grfs(large(), Simd::X16), grfs(large(), Simd::X32)], [vec![3], vec![6, 7]]);
}

#[test]
fn footprints_follow_the_size_and_the_number_of_registers() {
    let add = float(Opcode::Add, 32, 254, &[127, 191]);
    let Footprint { reads, writes, .. } = Footprint::of(&add, &large());
    assert_eq!(reads.grfs.iter().collect::<Vec<_>>(), [127, 128, 191, 192]);
    assert_eq!(writes.indices().collect::<Vec<_>>(), [Registers::GRFS.end - 2, Registers::GRFS.end - 1]);
    assert!(!reads.grfs.meets(&writes.grfs) && writes.grfs.meets(&GrfSet::of(255..300)));
    assert_eq!(Counts::of(&[add], &large()).grfs_used, 6);
}

#[test]
fn a_device_file_names_its_target_or_gets_gen9() {
    let with = |line: &str| Device::from_toml(&Device::GEN9_TOML.replace("target = \"gen9\"", line));
    let (named, unnamed) = (Device::gen9(), with("").unwrap());
    assert!(named == unnamed && *named.target == GEN9);
    assert_eq!(named.grf_count, GEN9.grf_count());
    // The hashes of configurations cover this text.
    assert!(!toml::to_string(&named).unwrap().contains("\ntarget ="));
    assert!(
        with("target = \"gen3\"")
            .unwrap_err()
            .to_string()
            .contains("there is no target `gen3`; choose from gen8, gen9")
    );
}
