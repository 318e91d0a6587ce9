//! Removes copies of large arrays, which front ends make for each argument of each call.
//!
//! A copy is a row of stores that fills a variable from constants, another variable or memory. It goes in one
//! of two ways, after which the rest is dead code:
//!
//! - If the copy is only read, and its source does not change meanwhile, the loads go to the source.
//! - If the source is a variable that is not touched until the copy is written back, or never again, all
//!   accesses go to the source.

mod source;
mod survey;

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use self::source::{Source, stored_row};
use self::survey::{Access, Survey, Time};
use super::OptimiseOptions;
use super::edit::children_mut;
use crate::Operand::Const;
use crate::{InstKind, Node, Region, Shader, Variable};

/// Before unrolling it is not known which arrays will be in registers, where copies are free.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Which {
    /// Those that are made in a loop, or several times from one variable.
    Repeated,
    All,
}

/// Returns whether a copy was removed. Another run may then find more.
pub fn run(shader: &mut Shader, options: &OptimiseOptions, which: Which) -> bool {
    if shader.variables.values().all(|info| info.dwords <= options.register_array_dwords) {
        return false;
    }
    let survey = Survey::of(shader, options.register_array_dwords);
    let mut copies: Vec<_> = shader.variables.keys().map(|variable| find_copies(shader, &survey, variable)).collect();
    if which == Which::Repeated {
        keep_repeated(&mut copies, &survey);
    }
    // Each way judges by accesses that the other would move, so one run takes only one of them.
    let mut edits = coalesce(shader, &survey, &copies);
    if edits.is_empty() {
        edits = copies.iter().filter_map(|copies| forward(shader, &survey, copies)).flatten().collect();
    }
    if edits.is_empty() {
        return false;
    }
    let mut body = std::mem::take(&mut shader.body);
    Editor { shader, edits, arrays: FxHashMap::default(), now: 0 }.region(&mut body);
    shader.body = body;
    true
}

/// A row of stores that fills a variable.
struct ArrayCopy<'a> {
    variable: Variable,
    stores: &'a [Access],
    source: Source,
}

impl ArrayCopy<'_> {
    fn last_store(&self) -> Access {
        self.stores[self.stores.len() - 1]
    }
}

/// For the time of an access, the copy whose source takes it over, or `None` if it goes.
type Edits<'a> = FxHashMap<Time, Option<&'a ArrayCopy<'a>>>;

fn find_copies<'a>(shader: &Shader, survey: &'a Survey, variable: Variable) -> Vec<ArrayCopy<'a>> {
    let (accesses, dwords) = (&survey.accesses[variable], shader.variables[variable].dwords);
    let copy_at = |start: usize| {
        let source = Source::find(survey, &stored_row(&accesses[start..], 0, dwords)?, accesses[start])?;
        Some(ArrayCopy { variable, stores: &accesses[start..][..dwords as usize], source })
    };
    (0..accesses.len()).filter_map(copy_at).collect()
}

fn keep_repeated(copies: &mut [Vec<ArrayCopy>], survey: &Survey) {
    let mut taken: SecondaryMap<Variable, u32> = SecondaryMap::new();
    copies.iter().flatten().filter_map(|copy| copy.source.variable()).for_each(|variable| taken[variable] += 1);
    let loop_of = |access: &Access| survey.regions[access.region].in_loop;
    for copies in copies {
        let Some(accesses) = copies.first().map(|copy| &survey.accesses[copy.variable]) else { continue };
        // Otherwise the copy may become registers that save an inner loop its loads.
        let is_looked_up = accesses.iter().any(|access| !matches!(access.index, Const(_)))
            && accesses.iter().all(|access| loop_of(access) == loop_of(&accesses[0]));
        copies.retain(|copy| match (copy.source.variable(), loop_of(&copy.stores[0])) {
            (Some(variable), None) => taken[variable] > 1,
            (Some(_), Some(_)) => true,
            (None, in_loop) => in_loop.is_some() && is_looked_up,
        });
    }
}

/// Sends every load of a variable to the source of the copy that it reads, or else none.
fn forward<'a>(shader: &Shader, survey: &Survey, copies: &'a [ArrayCopy<'a>]) -> Option<Edits<'a>> {
    let variable = copies.first()?.variable;
    let redirect = |&load: &Access| {
        let copy = copies[..copies.partition_point(|copy| copy.last_store().time < load.time)].last()?;
        let lasts = |kind, since| !survey.is_written(shader, kind, survey.between(since, load));
        let is_intact = survey.dominates(copy.last_store(), load.time)
            && lasts(InstKind::LoadVariable(variable), copy.last_store().time)
            && match &copy.source {
                Source::Constants(_) => true,
                Source::Loaded(array) => lasts(array.first.kind, array.first.time),
            };
        is_intact.then_some((load.time, Some(copy)))
    };
    survey.accesses[variable].iter().filter(|access| access.stored.is_none()).map(redirect).collect()
}

/// Moves each variable that can be into the one that it starts as a copy of.
fn coalesce<'a>(shader: &Shader, survey: &Survey, copies: &'a [Vec<ArrayCopy<'a>>]) -> Edits<'a> {
    let (mut edits, mut moved) = (Edits::default(), EntitySet::new());
    // When each variable is taken up by copies. Two that are filled from the same loads cannot both live there.
    let mut stays: SecondaryMap<Variable, Vec<Range<Time>>> = SecondaryMap::new();
    for copy in copies.iter().filter_map(|copies| copies.first()) {
        let Some(home) = copy.source.variable() else { continue };
        if moved.contains(home) || !stays[copy.variable].is_empty() {
            continue;
        }
        let Some(back) = write_back(shader, survey, copy, home) else { continue };
        let stay = copy.stores[0].time..back.last().map_or(Time::MAX, |store| store.time);
        if stays[home].iter().any(|other| other.start < stay.end && stay.start < other.end) {
            continue;
        }
        moved.insert(copy.variable);
        stays[home].push(stay);
        edits.extend(survey.accesses[copy.variable].iter().map(|access| (access.time, Some(copy))));
        edits.extend(copy.stores.iter().chain(back).map(|store| (store.time, None)));
    }
    edits
}

/// If a copy can live in its source `home`, the stores that write it back there. There may be none.
fn write_back<'a>(shader: &Shader, survey: &'a Survey, copy: &ArrayCopy, home: Variable) -> Option<&'a [Access]> {
    let Source::Loaded(array) = &copy.source else { return None };
    let (own, dwords, start) = (&survey.accesses[copy.variable], copy.stores.len() as u32, array.first.offset);
    let (filled, last_use) = (copy.last_store(), own[own.len() - 1].time);
    let is_part = array.first.base == Const(0) && start.checked_add(dwords)? <= shader.variables[home].dwords;
    if !is_part
        || own[0].time != copy.stores[0].time
        || !survey.dominates(own[0], last_use)
        || survey.is_written(shader, array.first.kind, survey.between(array.first.time, filled))
    {
        return None;
    }
    let later = &survey.accesses[home][survey.accesses[home].partition_point(|access| access.time <= filled.time)..];
    if later.is_empty() {
        return survey.regions[filled.region].in_loop.is_none().then_some(later);
    }
    let source = Source::find(survey, &stored_row(later, start, dwords)?, later[0])?;
    let (Source::Loaded(back), stores) = (&source, &later[..dwords as usize]) else { return None };
    let done = stores[stores.len() - 1];
    let is_whole = source.variable() == Some(copy.variable) && (back.first.base, back.first.offset) == (Const(0), 0);
    let is_final = last_use < done.time && !survey.is_written(shader, back.first.kind, back.first.time + 1..done.time);
    (is_whole && is_final && survey.leads_to(filled, done)).then_some(stores)
}

struct Editor<'a> {
    shader: &'a mut Shader,
    edits: Edits<'a>,
    /// The sources that have been used, by the time of their copies.
    arrays: FxHashMap<Time, source::Array>,
    now: Time,
}

impl Editor<'_> {
    fn region(&mut self, region: &mut Region) {
        for mut node in std::mem::take(&mut region.nodes) {
            children_mut(&mut node).for_each(|child| self.region(child));
            if let Node::Inst(inst) = &mut node {
                self.now += 1;
                if let Some(&edit) = self.edits.get(&(self.now - 1)) {
                    let Some(copy) = edit else { continue };
                    let array = self.arrays.entry(copy.stores[0].time);
                    let array = array.or_insert_with(|| copy.source.clone().into_array(self.shader));
                    inst.operands[0] = array.address(self.shader, &mut region.nodes, inst.operands[0]);
                    inst.kind = match (inst.kind, array.first.kind) {
                        (InstKind::StoreVariable(_), InstKind::LoadVariable(home)) => InstKind::StoreVariable(home),
                        (_, load) => load,
                    };
                }
            }
            region.nodes.push(node);
        }
    }
}
