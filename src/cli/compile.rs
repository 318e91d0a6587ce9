//! `genlab compile`.

use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::ensure;
use clap::builder::{PossibleValue, PossibleValuesParser, StringValueParser, TypedValueParser};
use clap::{Arg, Args, Command, ValueEnum};
use genlab_backend::Pass;
use genlab_experiments::{LoadedShader, Registry, Setup};
use genlab_model::exchange;
use genlab_model::strategy::Context;

use super::flags::ShaderFlags;
use super::print;

const EXAMPLES: &str = "\
Examples:
  genlab compile blur.comp --allocator ilp --grf 48
  genlab compile kernels.wgsl --entry reduce --emit ir -o reduce.ir
  genlab compile reduce.ir --grf 48 --emit after:allocate
  genlab compile blur.comp --emit dot | sfdp -Tsvg > blur.svg
  genlab compile blur.comp.spv --emit bin -o blur.bin && iga64 -p=9 -d blur.bin";

/// Compile one shader under one configuration, and print any stage
///
/// Without --simd, a workgroup that is too large for SIMD16 gets the width that it needs.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Compile {
    /// What to write
    #[arg(long, value_name = "STAGE", default_value = "asm", value_parser = EmitParser, ignore_case = true)]
    emit: Emit,
    /// Write to this file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    shader: ShaderFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// The SPIR-V that genlab reads, which for GLSL and WGSL is what glslang or naga made
    Spirv,
    /// The optimised IR
    Ir,
    /// The selected instructions, before scheduling
    Mir,
    /// What the allocator is given, as the JSON that an external one reads
    Problem,
    /// The allocator's answer to that problem, as the JSON that an external one writes
    Allocation,
    /// The interference graph, for graph-colouring solvers; it leaves out tuples and reservations
    Dimacs,
    /// The same graph for Graphviz, with copies and tuples drawn in
    Dot,
    /// The integer program of `ilp`, with the parameters that --allocator gives it, in CPLEX's LP format
    Lp,
    /// Assembly text in iga64's syntax, decoded from the binary
    Asm,
    /// Bare machine code
    Bin,
    #[value(skip)]
    After(Pass),
}

/// Reads the name of a stage, or `after:PASS`.
#[derive(Clone)]
struct EmitParser;

impl TypedValueParser for EmitParser {
    type Value = Emit;

    fn parse_ref(&self, command: &Command, flag: Option<&Arg>, value: &OsStr) -> Result<Emit, clap::Error> {
        if !value.to_string_lossy().to_ascii_lowercase().starts_with("after") {
            let names = PossibleValuesParser::new(self.possible_values().into_iter().flatten());
            return names.try_map(|name| Emit::from_str(&name, true)).parse_ref(command, flag, value);
        }
        let pass = |text: String| text.split_once(':').unwrap_or_default().1.parse().map(Emit::After);
        StringValueParser::new().try_map(pass).parse_ref(command, flag, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let after = PossibleValue::new("after:PASS").help("The code after a pass of the backend; `after:` lists them");
        Some(Box::new(Emit::value_variants().iter().filter_map(Emit::to_possible_value).chain([after])))
    }
}

impl Compile {
    pub fn run(&self, registry: &Registry) -> anyhow::Result<()> {
        let garbles = matches!(self.emit, Emit::Spirv | Emit::Bin) && self.out.is_none() && io::stdout().is_terminal();
        ensure!(!garbles, "binary code would garble the terminal; pass -o FILE");
        let bytes = self.shader.with_shader(registry, None, |loaded, setup| self.bytes(loaded, setup))?;
        match &self.out {
            Some(path) => self.shader.write(path, bytes),
            None => print(bytes),
        }
    }

    fn bytes(&self, loaded: &LoadedShader, setup: &Setup) -> anyhow::Result<Vec<u8>> {
        let code = || loaded.compile(setup).map(|built| built.compiled.kernel.code);
        Ok(match self.emit {
            Emit::Spirv => {
                let words = LoadedShader::spirv(&self.shader.file, &self.shader.experiment().import)?;
                words.into_iter().flat_map(u32::to_le_bytes).collect()
            }
            Emit::Ir => loaded.shader().to_string().into(),
            Emit::Mir => loaded.mir(setup)?.into(),
            Emit::Problem => exchange::write_problem(&loaded.problem(setup)?, &Context::new(setup.seed)).into(),
            Emit::Allocation => exchange::write_allocation(&loaded.allocation(setup)?).into(),
            Emit::Dimacs => exchange::dimacs(&loaded.problem(setup)?).into(),
            Emit::Dot => exchange::dot(&loaded.problem(setup)?).into(),
            Emit::Lp => genlab_allocators::integer_program(&loaded.problem(setup)?, &setup.allocator)?.into(),
            Emit::Asm => {
                let target = setup.device.target;
                genlab_isa::assembly(&genlab_isa::decode(&code()?, target)?.instructions, target).into()
            }
            Emit::Bin => code()?,
            Emit::After(pass) => {
                let listing = loaded.listing_after(pass, setup)?;
                listing
                    .failure
                    .into_iter()
                    .for_each(|error| eprintln!("warning: the compile fails after {pass}: {error}"));
                listing.text.into()
            }
        })
    }
}
