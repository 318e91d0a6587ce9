//! Prints the unoptimised IR of every entry point in the files given.

use genlab_frontend::{Module, ReadOptions, Specialization};

fn print(path: &str) -> Result<(), Box<dyn std::error::Error>> {
    let module = Module::load(path, &ReadOptions::default())?;
    for entry in module.entry_points() {
        let shader = module.import(&entry.name, &Specialization::default())?;
        genlab_ir::verify(&shader).map_err(|error| format!("{path}: the IR is wrong: {error}"))?;
        println!("{shader}");
    }
    Ok(())
}

fn main() {
    for error in std::env::args().skip(1).filter_map(|path| print(&path).err()) {
        eprintln!("{error}");
    }
}
