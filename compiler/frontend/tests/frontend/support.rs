//! Importing and running a shader that reads binding 0 and writes binding 1.

use genlab_frontend::{Error, Language, Module, ReadOptions, Specialization};
use genlab_ir::Shader;
use genlab_ir::semantics::{Binding, Buffer, Resources, Workload};

pub fn read(language: Language, bytes: &[u8]) -> Result<Module, Error> {
    Module::from_bytes("test", bytes, language, &ReadOptions::default())
}

/// The first entry point. Whatever is imported must verify.
pub fn try_import(module: &Module, specialization: &Specialization) -> Result<Shader, Error> {
    let entry = module.entry_points().first().map_or("main", |entry| &entry.name);
    let shader = module.import(entry, specialization)?;
    genlab_ir::verify(&shader).unwrap_or_else(|error| panic!("{error}\n{shader}"));
    Ok(shader)
}

pub fn import(module: &Module) -> Shader {
    try_import(module, &Specialization::default()).unwrap_or_else(|error| panic!("{error}"))
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

pub fn spirv(words: &[u32]) -> Module {
    read(Language::Spirv, &bytes(words)).unwrap_or_else(|error| panic!("{error}"))
}

/// One workgroup, with a zeroed output.
pub fn workload(input: &[u32], outputs: usize) -> Workload {
    let mut workload = Workload { groups: [1; 3], ..Workload::default() };
    let buffers = [bytes(input), vec![0; 4 * outputs]].map(Buffer::from);
    workload.resources.buffers.extend([0, 1].map(|binding| Binding::new(0, binding)).into_iter().zip(buffers));
    workload
}

pub fn execute(shader: &Shader, workload: &Workload) -> Resources {
    genlab_ir::interpret(shader, workload, 8, 10_000_000).unwrap().resources
}

pub fn output(resources: &Resources) -> Vec<u32> {
    words(resources.buffers[&Binding::new(0, 1)].bytes())
}

pub fn run(module: &Module, input: &[u32], outputs: usize) -> Vec<u32> {
    output(&execute(&import(module), &workload(input, outputs)))
}

pub fn optimised(mut shader: Shader) -> Shader {
    genlab_ir::optimise(&mut shader, &Default::default());
    genlab_ir::verify(&shader).unwrap_or_else(|error| panic!("{error}\n{shader}"));
    shader
}

/// The name of the feature for which the first entry point is refused.
pub fn lacking(module: Result<Module, Error>) -> String {
    let error = module.and_then(|module| try_import(&module, &Specialization::default())).unwrap_err();
    assert_eq!(error.kind, genlab_frontend::ErrorKind::Unsupported, "{error}");
    error.detail
}

#[cfg(feature = "glsl")]
pub fn glsl(text: &str) -> Module {
    let text = format!("#version 450\nlayout(binding = 1) buffer Output {{ uint dst[]; }};\n{text}");
    read(Language::Glsl(genlab_frontend::Stage::Compute), text.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

/// What an outside tool prints, or `None` if it is not installed, which is a failure in CI.
#[cfg(feature = "glsl")]
pub fn run_tool(command: &mut std::process::Command) -> Option<Vec<u8>> {
    let tool = command.get_program().display().to_string();
    let Ok(output) = command.output() else {
        genlab_test_support::skip(format!("{tool} is missing"));
        return None;
    };
    assert!(output.status.success(), "{command:?}: {output:?}");
    Some(output.stdout)
}
