//! Any bytes as each target's code: what decodes can be printed and analysed, and what is legal encodes back to itself.

#![no_main]

use std::hint::black_box;
use std::sync::LazyLock;

use genlab_isa::scoreboard::{self, Rules};
use genlab_isa::{Counts, Device, Footprint, assembly, decode, encode, encode_uncompacted, legality, static_cycles};

static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| Device::builtin_names().filter_map(Device::builtin).collect());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| DEVICES.iter().for_each(|device| try_as(bytes, device)));

fn try_as(bytes: &[u8], device: &Device) {
    let target = device.target;
    let Ok(code) = decode(bytes, target).map(|program| program.instructions) else { return };
    let violations: Vec<_> = legality::violations(&code, device).map(|violation| violation.to_string()).collect();
    black_box((assembly(&code, target), static_cycles(&code, target), Counts::of(&code, target)));
    black_box([Rules::Common, Rules::Strict].map(|rules| scoreboard::check(&code, target, rules).is_ok()));
    for instruction in &code {
        black_box((Footprint::of(instruction, target), device.cost(instruction)));
    }
    for again in [encode(&code, target), encode_uncompacted(&code, target)] {
        if violations.is_empty() {
            assert_eq!(decode(&again.expect("legal code encodes"), target).expect("and decodes").instructions, code);
        }
    }
}
