//! Which figures a report has. One with nothing to show is left out, and one with too much says what it leaves out.

mod benchmarks;
mod costs;
mod cycles;
mod draft;
mod registers;

use self::draft::Draft;
use super::Figure;
use crate::Summary;

type Maker = fn(&Summary) -> Option<Draft>;

/// The name, the title and the maker of each.
pub(crate) const FIGURES: [(&str, &str, Maker); 15 + benchmarks::PAGES] = [
    ("cycles", "Cycles", cycles::of_all),
    ("cycles-spilling", "Cycles of the shaders that spill", cycles::of_spilling),
    ("benchmarks", "Cycles of each benchmark", |it| benchmarks::page(it, 0)),
    ("benchmarks-2", "Cycles of each benchmark, continued", |it| benchmarks::page(it, 1)),
    ("benchmarks-3", "Cycles of each benchmark, continued", |it| benchmarks::page(it, 2)),
    ("benchmarks-4", "Cycles of each benchmark, continued", |it| benchmarks::page(it, 3)),
    ("cycles-by-shader", "Cycles of each shader", |it| cycles::by_shader(&it.comparison)),
    ("profile", "Performance profile", cycles::profile),
    ("cycles-by-budget", "Cycles against register budget", registers::cycles_by_budget),
    ("occupancy", "Cycles against registers and threads", registers::occupancy),
    ("spills-by-budget", "Spills against register budget", registers::spills_by_budget),
    ("spills", "Spills and fills", registers::spills),
    ("pressure", "Peak register pressure", registers::pressure),
    ("stalls", "Stalls by cause", cycles::stalls),
    ("compile-time", "Compile time against size", costs::time_by_size),
    ("quality-against-time", "Cycles against compile time", costs::quality),
    ("ilp-gap", "Spill cost against the solver's, by size", costs::gap),
    ("ilp-bound", "The solver's proven gap, by size", costs::bound),
    ("cycles-against-mesa", "Cycles of each shader, against Mesa", |it| cycles::by_shader(it.against_mesa.as_ref()?)),
];

pub(crate) fn all(summary: &Summary) -> Vec<Figure> {
    let figure = |(name, title, make): (_, _, Maker)| {
        let Draft { chart, caption, note } = make(summary)?;
        Some(Figure { name, title, caption, note, chart })
    };
    FIGURES.into_iter().filter_map(figure).collect()
}
