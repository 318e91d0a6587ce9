//! Finds a workload for each shader in the given paths, or else the built-in ones, and prints how good it is.

use std::error::Error;
use std::time::Instant;

use genlab_corpus::{ShaderFile, builtin, discover};
use genlab_frontend::{ReadOptions, Specialization};
use genlab_ir::{OptimiseOptions, optimise};
use genlab_workloads::find_workload;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let files = if paths.is_empty() { builtin() } else { discover(paths)? };
    println!("{:44} instructions coverage activity in-bounds finite lane-steps trials seconds groups", "shader");
    let mut coverages = Vec::new();
    for file in &files {
        if let Err(error) = measure(file, &mut coverages) {
            println!("{}/{} has no workload: {error}", file.suite, file.name);
        }
    }
    coverages.sort_by(f64::total_cmp);
    if let Some(median) = coverages.get(coverages.len() / 2) {
        let reaching = coverages.iter().filter(|&&coverage| coverage >= 0.5).count();
        println!("median coverage {median:.3}; {reaching} of {} reach 0.5", coverages.len());
    }
    Ok(())
}

fn measure(file: &ShaderFile, coverages: &mut Vec<f64>) -> Result<(), Box<dyn Error>> {
    let module = file.load(&ReadOptions::default())?;
    for entry in module.entry_points() {
        let mut shader = module.import(&entry.name, &Specialization::default())?;
        optimise(&mut shader, &OptimiseOptions::default());
        let start = Instant::now();
        let found = find_workload(&shader, 0)?;
        println!(
            "{:44} {:12} {:8.3} {:8.3} {:9.3} {:6.3} {:10} {:6} {:7.2} {:?}",
            format!("{}/{}", file.suite, file.name),
            shader.body.instructions().len(),
            found.coverage,
            found.activity,
            found.in_bounds,
            found.finite_outputs.unwrap_or(f64::NAN),
            found.lane_steps,
            found.trials,
            start.elapsed().as_secs_f64(),
            found.workload.groups,
        );
        coverages.push(found.coverage);
    }
    Ok(())
}
