//! Prints the static figures of bare binaries as CSV, and any rule that they break. The default device is `gen9`.
//!
//!     cargo run -p genlab-isa --example inspect -- [--device NAME] FILE.bin...

use genlab_isa::{Counts, Device, decode, legality, static_cycles};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1).peekable();
    let name = arguments.next_if_eq("--device").map_or(Some("gen9".into()), |_| arguments.next());
    let choices = || format!("--device takes one of {}", Device::builtin_names().collect::<Vec<_>>().join(", "));
    let device = name.and_then(|name| Device::builtin(&name)).ok_or_else(choices)?;
    let target = device.target;
    println!("instructions,sends,loops,static_cycles,spills,fills,bank_conflicts,grf_used,file");
    for path in arguments {
        let bytes = std::fs::read(&path).map_err(|error| format!("{path}: {error}"))?;
        let code = decode(&bytes, target).map_err(|error| format!("{path}: {error}"))?.instructions;
        let Counts { instructions, sends, loops, scratch_writes, scratch_reads, bank_conflicts, grfs_used, .. } =
            Counts::of(&code, target);
        let (cycles, file) = (static_cycles(&code, target), path.replace('"', "\"\""));
        println!(
            "{instructions},{sends},{loops},{cycles},{scratch_writes},{scratch_reads},{bank_conflicts},{grfs_used},\"{file}\""
        );
        legality::violations(&code, &device).for_each(|violation| eprintln!("{path}: {violation}"));
    }
    Ok(())
}
