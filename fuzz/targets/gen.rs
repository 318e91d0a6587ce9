//! Any bytes as Gen9 code: what decodes can be printed and analysed, and what is legal encodes back to itself.

#![no_main]

use std::hint::black_box;
use std::sync::LazyLock;

use genlab_isa::{
    Counts, Device, Footprint, GEN9, assembly, decode, encode, encode_uncompacted, legality, static_cycles,
};

static DEVICE: LazyLock<Device> = LazyLock::new(Device::gen9);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(code) = decode(bytes, &GEN9).map(|program| program.instructions) else { return };
    let violations: Vec<_> = legality::violations(&code, &DEVICE).map(|violation| violation.to_string()).collect();
    black_box((assembly(&code, &GEN9), static_cycles(&code, &GEN9), Counts::of(&code, &GEN9)));
    for instruction in &code {
        black_box((Footprint::of(instruction, &GEN9), DEVICE.cost(instruction)));
    }
    for again in [encode(&code, &GEN9), encode_uncompacted(&code, &GEN9)] {
        if violations.is_empty() {
            assert_eq!(decode(&again.expect("legal code encodes"), &GEN9).expect("and decodes").instructions, code);
        }
    }
});
