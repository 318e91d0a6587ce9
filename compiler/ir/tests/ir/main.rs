//! The text form, the verifier, the interpreter and divergence analysis.

mod divergence;
mod graphics;
mod interpret;
mod random;
mod subgroups;
mod text;
mod verify;

use genlab_ir::Shader;

fn shader(text: &str) -> Shader {
    let shader = text.parse().unwrap();
    genlab_ir::verify(&shader).unwrap();
    shader
}
