//! Device files, and the costs that they give.

use genlab_isa::{Class, Cost, Device, Fills, Instruction, Opcode, Type, Unit, Workgroup};

use crate::{float, packed};

fn edited(from: &str, to: &str) -> Result<Device, String> {
    assert!(Device::GEN9_TOML.contains(from), "{from}");
    Device::from_toml(&Device::GEN9_TOML.replacen(from, to, 1)).map_err(|error| error.to_string())
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let windows = format!("\u{feff}{}", Device::GEN9_TOML.replace('\n', "\r\n"));
    assert_eq!(Device::from_toml(&windows), Ok(Device::gen9()));
    assert_eq!(Device::from_toml(&toml::to_string(&Device::gen9()).unwrap()), Ok(Device::gen9()));
}

#[test]
fn fills_are_masked_unless_the_file_says_otherwise() {
    assert_eq!(edited("\nfills = \"masked\"", "").unwrap().fills, Fills::Masked);
    assert_eq!(edited("\nfills = \"masked\"", "\nfills = \"unmasked\"").unwrap().fills, Fills::Unmasked);
}

#[test]
fn a_bad_file_is_refused_by_key() {
    for (from, to, message) in [
        ("format_version = 1", "format_version = 2\nnew = 1", "version 2, but this genlab reads up to 1; use a newer"),
        ("format_version = 1", "format_version = 0", "`format_version` is 0"),
        ("format_version = 1", "", "missing field `format_version`"),
        ("grf_count = 128", "grf_count = 127", "`grf_count` must be even"),
        ("llc_bytes = 4194304", "llc_bytes = 1073741824", "must be from 64 to 268435456"),
        ("threads_per_eu = 7", "threads_per_eu = 0", "`threads_per_eu` is 0, but must be from 1 to 16"),
        ("threads_per_eu = 7", "threads_per_eu = 6", "`max_threads_per_workgroup` is 56"),
        ("threads_per_eu = 7", "threads_per_ue = 7", "unknown field `threads_per_ue`"),
        ("issue = -2", "issue = -4", "`execution.math.issue` is -4"),
        ("line_bytes = 64", "line_bytes = 48", "power of two"),
        ("pass_dwords = 16", "pass_dwords = 12", "`rate.data_port_pass_dwords` must be a power of two"),
        ("buffer_texel = 2.75", "buffer_texel = nan", "`rate.samples_per_buffer_texel` must be from"),
        ("l3 = 140", "l3 = 0", "`latency.l3` is 0"),
    ] {
        let error = edited(from, to).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

/// The dotted key of each integer in a table.
fn integer_keys(table: &toml::Table) -> Vec<String> {
    let keys = |(key, value): (&String, &toml::Value)| match value {
        toml::Value::Table(inner) => integer_keys(inner).iter().map(|rest| format!("{key}.{rest}")).collect(),
        toml::Value::Integer(_) => vec![key.clone()],
        _ => vec![],
    };
    table.iter().flat_map(keys).collect()
}

#[test]
fn every_number_has_a_range() {
    let gen9: toml::Table = Device::GEN9_TOML.parse().unwrap();
    let keys = integer_keys(&gen9);
    assert!(keys.contains(&"execution.alu.issue".into()));
    for key in keys.iter().filter(|&key| key != "format_version") {
        let mut file = toml::Value::Table(gen9.clone());
        *key.split('.').fold(&mut file, |table, part| &mut table[part]) = i32::MAX.into();
        let error = Device::from_toml(&toml::to_string(&file).unwrap()).unwrap_err().to_string();
        assert!(error.starts_with(&format!("`{key}` is 2147483647, but must be")), "{error}");
    }
}

#[test]
fn occupancy_is_what_threads_shared_memory_and_barriers_allow() {
    let (gen9, exact) = (Device::gen9(), edited("\nleast_shared_bytes = 1024", "\n").unwrap());
    for (device, threads, shared_bytes, uses_barrier, expected) in [
        (&gen9, 1, 0, false, (56, 7.0, 0)),
        (&gen9, 1, 4, true, (32, 4.0, 1024)),
        (&gen9, 16, 0, false, (3, 6.0, 0)),
        (&gen9, 2, 9000, true, (4, 1.0, 16384)),
        (&exact, 2, 9000, true, (7, 1.75, 9000)),
        (&gen9, 2, 65537, true, (0, 0.0, 65537)),
    ] {
        let found = device.occupancy(Workgroup { threads, shared_bytes, uses_barrier, grfs: 128 });
        assert_eq!((found.workgroups, found.threads_per_eu, found.shared_bytes), expected);
    }
}

#[test]
fn costs_follow_class_and_size() {
    use Opcode::*;
    let device = Device::gen9();
    let cases: [(Instruction, _, _); 8] = [
        (float(Add, 1, 2, &[4, 6]), Unit::Fpu, [2, 2, 8]),
        (float(Add, 16, 2, &[4, 6]), Unit::Fpu, [4, 4, 8]),
        (float(Mad, 16, 2, &[4, 6, 8]), Unit::Fpu, [6, 4, 8]),
        (packed(Mul, 8, Type::D, 2, &[4, 6]), Unit::Fpu, [4, 4, 12]),
        (packed(Add, 8, Type::DF, 2, &[4, 6]), Unit::Math, [8, 4, 12]),
        (float(MathSin, 8, 2, &[4]), Unit::Math, [2, 4, 16]),
        (float(MathPow, 16, 2, &[4, 6]), Unit::Math, [6, 16, 24]),
        (packed(MathQuotient, 8, Type::D, 2, &[4, 6]), Unit::Math, [2, 26, 28]),
    ];
    for (it, unit, [issue, busy, latency]) in cases {
        assert_eq!(device.cost(&it), Cost { unit, issue, busy, latency }, "{it}");
    }
    assert_eq!(edited("l3 = 140", "l3 = 77").unwrap().class_cost(Class::Memory, 2).latency, 77);
}

#[test]
fn each_builtin_device_opens_and_only_the_measured_ones_are_calibrated() {
    for name in Device::builtin_names() {
        let device = Device::builtin(name).unwrap();
        assert_eq!((&*device.name, device.calibrated), (name, ["gen9", "gen11"].contains(&name)));
        assert_eq!(Device::from_toml(&toml::to_string(&device).unwrap()), Ok(device));
    }
    // The hashes of configurations cover this text.
    let gen9 = toml::to_string(&Device::gen9()).unwrap();
    assert!(["calibrated", "alus", "fused", "l1"].iter().all(|key| !gen9.contains(key)), "{gen9}");
}

#[test]
fn an_l1_or_pairs_that_cannot_be_are_refused() {
    for (base, keys, message) in [
        ("gen9", "cache.l1_bytes = 65536", "`latency.l1` must be given"),
        ("xe2", "latency.l1 = 201", "`latency.l1` is 201, but must be from 1 to 200"),
        ("xe2", "cache.l1_bytes = 131072", "`cache.l1_bytes` is 131072, but must be from 131136"),
        ("xe2", "rate.l3_bytes_per_cycle = 0", "`rate.l3_bytes_per_cycle` is 0"),
        ("xe-lp", "eus_per_subslice = 15", "`eus_per_subslice` must be even"),
    ] {
        let text = format!("format_version = 1\nname = 'a'\nbase = '{base}'\n{keys}");
        let error = Device::from_toml(&text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn pairs_round_a_workgroup_up_and_shared_memory_comes_out_of_l1() {
    let device = Device::builtin("xe-hpg").unwrap();
    for (threads, shared_bytes, expected) in [(1, 0, (128, 192)), (3, 0, (32, 192)), (32, 16384, (4, 128))] {
        let found = device.occupancy(Workgroup { threads, shared_bytes, uses_barrier: false, grfs: 128 });
        assert_eq!((found.workgroups, device.l1_bytes(&found) >> 10), expected);
    }
}
