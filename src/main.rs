//! The `genlab` program, with the built-in strategies.

fn main() -> std::process::ExitCode {
    genlab::main(genlab::Registry::builtin())
}
