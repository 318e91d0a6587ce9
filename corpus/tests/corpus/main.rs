//! Discovery, the built-in suites and the workload search.

mod discovery;
mod draws;
mod formats;
mod kernels;
mod workload_files;
mod workloads;

use genlab_corpus::{ShaderFile, builtin};
use genlab_frontend::{ReadOptions, Specialization};
use genlab_ir::{OptimiseOptions, Shader, optimise};
use genlab_workloads::{Found, find_workload};

fn optimised(file: &ShaderFile) -> Shader {
    let module = file.load(&ReadOptions::default()).unwrap();
    let mut shader = module.import("main", &Specialization::default()).unwrap();
    optimise(&mut shader, &OptimiseOptions::default());
    shader
}

fn built_in(name: &str) -> Shader {
    optimised(&builtin().into_iter().find(|file| file.name == name).unwrap())
}

/// From the text of its IR.
fn shader(text: &str) -> Shader {
    let shader = text.parse().unwrap();
    genlab_ir::verify(&shader).unwrap();
    shader
}

fn find(text: &str) -> Found {
    find_workload(&shader(text), 0).unwrap()
}
