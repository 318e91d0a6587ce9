//! The ten shaders of `corpus/shaders/cases` must give lavapipe's bytes, from our compiler and from Mesa 26.1.
//! The simulator's own tests have Mesa 22.3's binaries.

use genlab::Registry;
use rand::Rng;

use crate::tools::{CURRENT_MESA, Folder, OTHER_DEVICES, narrowest, random};

const FLAGS: &str = "--groups 2 --buffer 0.0=input.bin --buffer 0.1=zero:16384";
/// Mesa takes seconds over these, most of it to spill.
const SLOW_IN_MESA: [&str; 2] = ["live200_divergent_branch", "long_block_wide_state"];

/// A case as `case.spv`, with random input and lavapipe's output.
struct Case {
    folder: Folder,
    expected: Vec<u32>,
}

impl Case {
    fn new(folder: Folder, name: &str) -> Case {
        let source = format!("{}/corpus/shaders/cases/{name}.comp", env!("CARGO_MANIFEST_DIR"));
        folder.write("case.comp", std::fs::read(source).unwrap());
        folder.run("glslangValidator", "-V case.comp -o case.spv");
        let mut input = [0; 16384];
        random(name.bytes().map(u64::from).sum()).fill_bytes(&mut input);
        folder.write("input.bin", input);
        let expected = folder.lavapipe(&format!("case.spv {FLAGS}"));
        assert!(expected.iter().filter(|&&word| word != 0).count() >= 128, "some invocation wrote nothing");
        Case { folder, expected }
    }

    fn check(&self, arguments: &str) {
        let got = self.folder.exec(&format!("{arguments} {FLAGS}"));
        let first = (0..got.len().max(self.expected.len())).find(|&index| got.get(index) != self.expected.get(index));
        assert_eq!(first, None, "{arguments}: this word differs from lavapipe's");
    }

    fn check_mesa(&self, device: &str, simd: u32) {
        self.folder.mesa_compile(&format!("case.spv {CURRENT_MESA} --device {device} --simd {simd}"));
        self.check(&format!("dumps/case.simd{simd}.json --device {device}"));
    }

    /// With the same pressure on every device, at which most cases spill.
    fn check_allocator(&self, device: &str, allocator: &str) {
        self.check(&format!(
            "case.spv --device {device} --allocator {allocator} --simd {} --grf 64",
            narrowest(device)
        ));
    }
}

/// All that need no outside program, but for `search`, which only chooses among the others.
fn allocators() -> Vec<String> {
    let registry = Registry::builtin();
    let names = registry.allocators().iter().map(|allocator| allocator.name().to_owned());
    names.filter(|name| name != "external" && name != "search").collect()
}

/// The allocators take turns, so that over the ten cases each meets each device.
fn check_other_devices(case: &Case, name: &str, has_current_mesa: bool) {
    let (allocators, number) = (allocators(), CASES.iter().position(|other| *other == name).unwrap());
    assert!(allocators.len() <= CASES.len());
    for (turn, device) in (number..).zip(OTHER_DEVICES) {
        case.check_allocator(device, &allocators[turn % allocators.len()]);
        if has_current_mesa && !SLOW_IN_MESA.contains(&name) {
            case.check_mesa(device, narrowest(device));
        }
    }
}

#[test]
#[ignore = "it takes minutes"]
fn every_case_on_every_device_under_every_allocator() {
    for name in CASES {
        let Some(case) = Folder::with_current_mesa().map(|folder| Case::new(folder, name)) else { return };
        for device in OTHER_DEVICES {
            allocators().iter().for_each(|allocator| case.check_allocator(device, allocator));
            case.check_mesa(device, 16);
        }
    }
}

fn check_binaries(name: &str) {
    let current = Folder::with_current_mesa();
    let has_current_mesa = current.is_some();
    let Some(case) = current.or_else(Folder::with_mesa).map(|folder| Case::new(folder, name)) else { return };
    for allocator in ["coloring", "linear-scan", "ilp"] {
        for (simd, grf) in [(8, 128), (8, 48), (16, 128), (16, 48)] {
            case.check(&format!("case.spv --allocator {allocator} --simd {simd} --grf {grf}"));
            assert_eq!(case.folder.statistic("simd"), simd);
        }
    }
    for simd in [8, 16].into_iter().filter(|_| has_current_mesa) {
        case.check_mesa("gen9", simd);
    }
    check_other_devices(&case, name, has_current_mesa);
}

macro_rules! cases {
    ($($name:ident)*) => {
        const CASES: &[&str] = &[$(stringify!($name)),*];
        $(
            #[test]
            fn $name() {
                check_binaries(stringify!($name));
            }
        )*
    };
}

cases! {
    live200_divergent_branch
    long_block_wide_state
    loop_exit_live_after
    many_live_bools
    phi_swap_lost_copy
    private_array_dynamic
    shared_barrier_scan
    switch_fallthrough_loop
    uniform_across_divergent_loop
    wide_load_fragmentation
}
