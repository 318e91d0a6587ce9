//! Prints the static figures of bare Gen9 binaries as CSV, and any rule that they break.
//!
//!     cargo run -p genlab-isa --example inspect -- FILE.bin...

use genlab_isa::{Counts, Device, GEN9, decode, legality, static_cycles};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::gen9();
    println!("instructions,sends,loops,static_cycles,spills,fills,bank_conflicts,grf_used,file");
    for path in std::env::args().skip(1) {
        let bytes = std::fs::read(&path).map_err(|error| format!("{path}: {error}"))?;
        let code = decode(&bytes, &GEN9).map_err(|error| format!("{path}: {error}"))?.instructions;
        let Counts { instructions, sends, loops, scratch_writes, scratch_reads, bank_conflicts, grfs_used, .. } =
            Counts::of(&code, &GEN9);
        let (cycles, file) = (static_cycles(&code, &GEN9), path.replace('"', "\"\""));
        println!(
            "{instructions},{sends},{loops},{cycles},{scratch_writes},{scratch_reads},{bank_conflicts},{grfs_used},\"{file}\""
        );
        legality::violations(&code, &device).for_each(|violation| eprintln!("{path}: {violation}"));
    }
    Ok(())
}
