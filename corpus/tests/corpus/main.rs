//! Discovery, the built-in suites and the workload search.

mod discovery;
mod draws;
mod kernels;
mod workload_files;
mod workloads;

use genlab_corpus::ShaderFile;
use genlab_frontend::{ReadOptions, Specialization};
use genlab_ir::{OptimiseOptions, Shader, optimise};

fn optimised(file: &ShaderFile) -> Shader {
    let module = file.load(&ReadOptions::default()).unwrap();
    let mut shader = module.import("main", &Specialization::default()).unwrap();
    optimise(&mut shader, &OptimiseOptions::default());
    shader
}
