//! One shader under one configuration at a time.

use std::path::Path;

use genlab_experiments::explain::{changed, explain};
use genlab_experiments::{
    Error, Experiment, Failure, Import, Matrix, OpenShader, Plan, Registry, Setup, on_large_stack,
};
use genlab_model::decision::{Example, ReadyInstruction, Victim};
use genlab_reports::explain::Explanation;
use genlab_reports::{Metrics, Row, Status};

use super::job::{Event, inputs};

/// One value on each axis of an experiment.
pub struct Cell(Plan);

impl Cell {
    /// The only cell of an experiment, of which the matrix, the size of workloads and the limits count.
    pub fn new(experiment: &Experiment, registry: &Registry) -> Result<Cell, Error> {
        let plan = Plan::new(experiment, registry)?;
        match plan.setups().len() * experiment.matrix.workload_seed.len() {
            1 => Ok(Cell(plan)),
            cells => Err(Error::SeveralCells(cells)),
        }
    }

    /// The defaults of `genlab compile`, but for the axes that `spec` names, as in `allocator=ilp,grf=64`.
    pub fn parse(spec: &str, registry: &Registry) -> Result<Cell, Error> {
        let mut experiment = Experiment::default();
        experiment.matrix = Matrix::single();
        let defaults = Cell::new(&experiment, registry)?;
        if spec.trim().is_empty() { Ok(defaults) } else { defaults.changed(spec, registry) }
    }

    /// The same but for the axes that `spec` names, as for `genlab explain --against`.
    pub fn changed(&self, spec: &str, registry: &Registry) -> Result<Cell, Error> {
        let mut experiment = self.0.experiment().clone();
        experiment.matrix = changed(&experiment.matrix, spec, registry).map_err(Error::Selection)?;
        Cell::new(&experiment, registry)
    }

    fn setup(&self) -> &Setup {
        &self.0.setups()[0]
    }
}

/// A kernel that has passed its checks, and has not been run.
#[non_exhaustive]
pub struct Code {
    /// The machine code.
    pub bytes: Vec<u8>,
    /// The same in iga64's syntax.
    pub assembly: String,
    /// Its SIMD width.
    pub simd: u32,
    /// The columns that need no simulation.
    pub metrics: Metrics,
}

/// One entry point. It keeps what its cells share, such as workloads and reference runs, so only the first is slow.
pub struct Shader(OpenShader);

impl Shader {
    /// Reads and optimises a file, or `builtin:SUITE/NAME`.
    pub fn load(path: impl AsRef<Path>, import: &Import) -> Result<Shader, Error> {
        let path = path.as_ref();
        Ok(Shader(on_large_stack(|| OpenShader::load(path, import))??))
    }

    /// Those that an experiment takes, each of which is optimised when it is first used.
    pub fn all(experiment: &Experiment, tell: &dyn Fn(Event)) -> Result<Vec<Shader>, Error> {
        Ok(OpenShader::all(&inputs(experiment, tell)?.files, experiment)?.into_iter().map(Shader).collect())
    }

    /// The same as `genlab tune` divides them: those to train on, and those of the suites that are held out, by default a
    /// third. A copy of an earlier shader is left out.
    pub fn split(
        experiment: &Experiment,
        held_out: Option<&[String]>,
        tell: &dyn Fn(Event),
    ) -> Result<[Vec<Shader>; 2], Error> {
        let parts = OpenShader::split(&inputs(experiment, tell)?.files, experiment, held_out)?;
        Ok(parts.map(|shaders| shaders.into_iter().map(Shader).collect()))
    }

    /// Its `suite`, `shader` and `entry`, as the rows have them.
    pub fn names(&self) -> Result<[&str; 3], Error> {
        Ok(on_large_stack(|| self.0.names())??)
    }

    /// Compiles it.
    pub fn compile(&self, cell: &Cell) -> Result<Code, Error> {
        let (built, metrics) = on_large_stack(|| self.0.compile(cell.setup()))??;
        let kernel = built.compiled.kernel;
        let decoded = genlab_isa::decode(&kernel.code, cell.setup().device.target);
        let decoded = decoded.map_err(|error| Failure::new(Status::CheckerFail, error))?;
        let assembly = genlab_isa::assembly(&decoded.instructions, cell.setup().device.target);
        Ok(Code { bytes: kernel.code, assembly, simd: kernel.simd.lanes().into(), metrics })
    }

    /// Compiles it, simulates it and compares the output with the reference. The row is the one that `genlab run` gives,
    /// so its status tells whether the cell failed.
    pub fn run(&self, cell: &Cell) -> Result<Row, Error> {
        Ok(on_large_stack(|| self.0.row(&cell.0))??)
    }

    /// Where its registers and cycles went, and why they differ under another cell. The workload is that of the first.
    pub fn explain(&self, cell: &Cell, against: Option<&Cell>) -> Result<Explanation, Error> {
        let setups: Vec<Setup> = [cell].into_iter().chain(against).map(|cell| cell.setup().clone()).collect();
        let Experiment { matrix, size, .. } = cell.0.experiment();
        let (shader, seed) = (&self.0, matrix.workload_seed[0]);
        Ok(on_large_stack(|| explain(shader.loaded()?, shader.path(), shader.import(), &setups, seed, *size))??.0)
    }

    /// The evictions that would lead a hook in `ssa` towards the cell's allocation, whichever allocator made it.
    pub fn evictions(&self, cell: &Cell) -> Result<Vec<Example<Victim>>, Error> {
        Ok(on_large_stack(|| self.0.evictions(cell.setup()))??)
    }

    /// The picks that would lead a hook in `adaptive` to the cell's order before allocation.
    pub fn picks(&self, cell: &Cell) -> Result<Vec<Example<ReadyInstruction>>, Error> {
        Ok(on_large_stack(|| self.0.picks(cell.setup()))??)
    }
}
