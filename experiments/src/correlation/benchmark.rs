//! The programs that rebuild published tests, and how each is timed.

use std::num::NonZeroU32;

use genlab_frontend::{Language, Module, Stage};
use genlab_isa::Simd;
use genlab_semantics::{Binding, Buffer, Filter, Image, ImageShape, Sampler, Workload, Wrap};

use crate::{Executor, Failure, Import, LoadedShader, Setup, WidthChoice};

/// Room for the results of the largest workgroup.
const OUTPUT_BYTES_PER_GROUP: usize = 4096;
/// Enough that the measured workgroups fill the subslice several times over.
const REPEATS: NonZeroU32 = NonZeroU32::new(8).unwrap();

/// A GLSL compute shader. It reads binding 0, writes binding 1, and is pushed its number of trips and then a zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Source {
    name: &'static str,
    text: &'static str,
}

macro_rules! sources {
    ($($constant:ident $file:literal,)*) => {
        $(pub(super) const $constant: Source =
            Source { name: $file, text: include_str!(concat!("../../silicon/kernels/", $file)) };)*
    };
}

sources! {
    ARITHMETIC "arithmetic.comp",
    ATOMIC "atomic.comp",
    BUFFER_LOAD "buffer_load.comp",
    EXCHANGE "exchange.comp",
    FILTER "filter.comp",
    STREAM "stream.comp",
    SWEEP "sweep.comp",
    TEXTURE_LOAD "texture_load.comp",
}

/// What lies at binding 0. It holds zeros.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Input {
    None,
    Buffer(usize),
    Image(ImageShape, Filter),
}

/// How a loop's time is told from that of the start, the end and cold caches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Trips {
    /// So many, in the middle of a long dispatch. The start and end of each thread count, as they did for the author.
    Steady(u32),
    /// The difference between two runs.
    Between(u32, u32),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Benchmark {
    pub source: Source,
    /// `NAME=VALUE`, with spaces between.
    pub defines: String,
    pub simd: Simd,
    pub groups: u32,
    pub input: Input,
    pub trips: Trips,
}

impl Benchmark {
    /// At SIMD16.
    pub fn new(source: Source, defines: String, groups: u32, input: Input, trips: Trips) -> Self {
        Benchmark { source, defines, simd: Simd::X16, groups, input, trips }
    }

    /// Equal for benchmarks that share their code.
    pub fn program(&self) -> (Source, &str, Simd) {
        (self.source, &self.defines, self.simd)
    }

    /// For each of these, which share a program: the cycles that one more trip of all its workgroups takes. Every run
    /// is checked against the reference.
    pub fn time_all(benchmarks: &[&Benchmark], setup: &Setup) -> Result<Vec<f64>, Failure> {
        let (source, defines, simd) = benchmarks[0].program();
        let defines = defines.split(' ').filter_map(|define| define.split_once('='));
        let import =
            Import { define: defines.map(|(name, value)| (name.into(), value.into())).collect(), ..Import::default() };
        let language = Language::Glsl(Stage::Compute);
        let module = Module::from_bytes(source.name, source.text.as_bytes(), language, &import.read_options())?;
        let loaded = LoadedShader::new(&module, "main", &import)?;
        let setup = Setup {
            width: WidthChoice::Fixed(simd),
            grf: crate::BudgetChoice::Fixed(setup.device.mesa_grfs()),
            ..setup.clone()
        };
        let kernel = loaded.compile(&setup)?.compiled.kernel;
        let time = |benchmark: &&Benchmark| {
            let cycles = |trips, repeats| {
                let executor = Executor::new(loaded.shader(), benchmark.workload(trips)).with_repeats(repeats);
                executor.execute(&kernel, &setup.device).map(|execution| execution.stats.cycles as f64)
            };
            Ok(match benchmark.trips {
                Trips::Steady(trips) => cycles(trips, Some(REPEATS))? / f64::from(trips * REPEATS.get()),
                Trips::Between(few, many) => (cycles(many, None)? - cycles(few, None)?) / f64::from(many - few),
            })
        };
        benchmarks.iter().map(time).collect()
    }

    fn workload(&self, trips: u32) -> Workload {
        let push = [trips.to_le_bytes(), [0; 4]].concat();
        let mut workload = Workload { groups: [self.groups, 1, 1], push, ..Workload::default() };
        let (resources, input) = (&mut workload.resources, Binding::new(0, 0));
        resources.buffers.insert(Binding::new(0, 1), Buffer::zeroed(self.groups as usize * OUTPUT_BYTES_PER_GROUP));
        match self.input {
            Input::None => {}
            Input::Buffer(bytes) => _ = resources.buffers.insert(input, Buffer::zeroed(bytes)),
            Input::Image(shape, filter) => {
                resources.images.insert(input, Image::zeroed(shape).expect("the tests have possible shapes"));
                let sampler = Sampler { filter, mip_filter: filter, wrap: Wrap::Repeat, ..Sampler::default() };
                resources.samplers.insert(input, sampler);
            }
        }
        workload
    }
}
