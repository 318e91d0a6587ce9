//! How far each scheduler's orders are from those that `exact` proves best, block by block.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;

use genlab_corpus::ShaderFile;
use genlab_model::schedule::DependenceGraph;
use genlab_model::strategy::{Context, Strategy};
use genlab_reports::{Cell, Table};
use genlab_schedulers::mechanisms::{Exact, Optimum, Registers, cycles};
use itertools::Itertools;

use crate::cell::{Entry, guarded};
use crate::threads::{each, pool};
use crate::{Error, Failure, Plan, Setup};

/// The classes of blocks in the table of proofs, by their instructions. A block of one has no other order.
const SIZES: [RangeInclusive<usize>; 5] = [2..=10, 11..=30, 31..=100, 2..=100, 101..=usize::MAX];

/// The orders of every block that has several.
pub struct ScheduleGap {
    schedulers: Vec<String>,
    blocks: Vec<Block>,
    /// The shaders that gave no blocks, each with its cause.
    pub left_out: Vec<String>,
}

struct Block {
    /// Suite, shader, entry point, and number in layout order.
    names: [String; 4],
    instructions: usize,
    optimum: Optimum,
    /// The peak and the length under each scheduler.
    orders: Vec<(i64, u64)>,
}

impl ScheduleGap {
    /// The plan's setups differ only in their schedulers. If `exact` is among them, its parameters hold for the proofs.
    pub fn measure(files: &[ShaderFile], plan: &Plan, jobs: Option<NonZeroUsize>) -> Result<Self, Error> {
        let (experiment, setups) = (plan.experiment(), plan.setups());
        if !setups.iter().map(|setup| setup.scheduler.to_string()).all_unique()
            || !setups
                .iter()
                .map(|it| (&it.device.name, it.width.name(), it.grf.name(), it.config().scheduler_seed))
                .all_equal()
        {
            return Err(Error::Selection("only --scheduler can have several values here".to_owned()));
        }
        // Another crate's scheduler may have taken the name.
        let parameters = Exact::parameters();
        let mut schedulers = setups.iter().map(|setup| setup.scheduler.clone());
        let given =
            schedulers.find(|it| it.name() == Exact::NAME && it.settings().iter().map(|it| it.0).eq(&parameters));
        let default = || Strategy::resolve(&genlab_schedulers::builtin(), Exact::NAME).expect("it is built in");
        let exact = Exact::new(given.unwrap_or_else(default).settings());
        let of_entry = |entry: &Entry| {
            let graphs = entry.load(experiment).and_then(|loaded| loaded.graphs(&setups[0]));
            let blocks = graphs.and_then(|graphs| {
                let several = graphs.iter().enumerate().filter(|(_, graph)| graph.nodes.len() > 1);
                several.map(|(index, graph)| guarded(|| Block::new(entry, index, graph, &exact, setups))).collect()
            });
            blocks.map_err(|it| format!("{}/{}: {}", entry.suite, entry.shader, entry.without_folders(&it.cause)))
        };
        let of_file = |file| Ok(Entry::all(file, experiment).iter().map(of_entry).collect_vec());
        let outcomes = pool(jobs)?.install(|| each(files, of_file))?;
        let (blocks, left_out): (Vec<Vec<Block>>, _) = outcomes.into_iter().flatten().partition_result();
        let schedulers = setups.iter().map(|setup| setup.scheduler.to_string()).collect();
        Ok(ScheduleGap { schedulers, blocks: blocks.into_iter().flatten().collect(), left_out })
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// A row for each block and scheduler.
    pub fn blocks(&self) -> Table {
        let figures = [
            "instructions",
            "peak_bytes",
            "length",
            "exact_peak_bytes",
            "exact_length",
            "peak_bound",
            "length_bound",
            "proven",
        ];
        let mut table = Table::new(["suite", "shader", "entry", "block", "scheduler"], figures);
        for Block { names, instructions, optimum, orders } in &self.blocks {
            for (scheduler, &(peak, length)) in self.schedulers.iter().zip(orders) {
                let own = [*instructions as f64, peak as f64, length as f64];
                let best = [
                    optimum.peak as f64,
                    optimum.length as f64,
                    optimum.peak_bound as f64,
                    optimum.length_bound as f64,
                ];
                let counts = own.into_iter().chain(best).map(Cell::Count);
                table.push(names.iter().chain([scheduler]), counts.chain([Cell::text(optimum.is_proven)]));
            }
        }
        table
    }

    /// The share of the blocks of each size that are proven.
    pub fn proofs(&self) -> Table {
        let mut table = Table::new(["instructions"], ["blocks", "least peak proven", "and least length"]);
        for sizes in SIZES {
            let blocks = self.blocks.iter().filter(|block| sizes.contains(&block.instructions)).collect_vec();
            let label = match *sizes.end() {
                usize::MAX => format!("{} or more", sizes.start()),
                most => format!("{} to {most}", sizes.start()),
            };
            let peak = mean(&blocks, |block| {
                f64::from(block.optimum.peak <= block.optimum.peak_bound.max(block.optimum.enough))
            });
            let both = mean(&blocks, |block| f64::from(block.optimum.is_proven));
            table.push([label], [Cell::count(blocks.len()), Cell::of(peak, Cell::Ratio), Cell::of(both, Cell::Ratio)]);
        }
        table
    }

    /// Each scheduler over `exact`, on the proven blocks.
    pub fn gaps(&self) -> Table {
        let figures = ["share with least peak", "and least length", "peak ratio", "worst peak ratio", "length ratio"];
        let mut table = Table::new(["scheduler"], figures);
        let proven = self.blocks.iter().filter(|block| block.optimum.is_proven).collect_vec();
        for (index, scheduler) in self.schedulers.iter().enumerate() {
            let peak = |block: &Block| {
                let enough = block.optimum.enough.max(1);
                block.orders[index].0.max(enough) as f64 / block.optimum.peak.max(enough) as f64
            };
            let length = |block: &Block| block.orders[index].1.max(1) as f64 / block.optimum.length.max(1) as f64;
            let figures = [
                mean(&proven, |block| f64::from(peak(block) <= 1.0)),
                mean(&proven, |block| f64::from(peak(block) <= 1.0 && length(block) <= 1.0)),
                mean(&proven, |block| peak(block).ln()).map(f64::exp),
                proven.iter().map(|block| peak(block)).reduce(f64::max),
                mean(&proven, |block| length(block).ln()).map(f64::exp),
            ];
            table.push([scheduler], figures.map(|figure| Cell::of(figure, Cell::Ratio)));
        }
        table
    }
}

impl Block {
    fn new(
        entry: &Entry,
        index: usize,
        graph: &DependenceGraph,
        exact: &Exact,
        setups: &[Setup],
    ) -> Result<Self, Failure> {
        let (context, registers) = (Context::new(setups[0].config().scheduler_seed), Registers::new(graph));
        let measure = |setup: &Setup| {
            let order = setup.scheduler.instance().schedule(graph, &context);
            graph.check_order(&order).map_err(genlab_backend::Error::from)?;
            Ok((registers.peak(&order), cycles(graph, &order)))
        };
        Ok(Block {
            names: [entry.suite.to_string(), entry.shader.to_string(), entry.name.to_string(), index.to_string()],
            instructions: graph.nodes.len(),
            optimum: exact.solve(graph, &context),
            orders: setups.iter().map(measure).collect::<Result<_, Failure>>()?,
        })
    }
}

fn mean(blocks: &[&Block], figure: impl Fn(&Block) -> f64) -> Option<f64> {
    (!blocks.is_empty()).then(|| blocks.iter().map(|block| figure(block)).sum::<f64>() / blocks.len() as f64)
}
