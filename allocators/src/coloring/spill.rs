//! What spilling each piece would cost, and which of its gaps to cut.
//!
//! Spilling everywhere cuts every gap but the shortest. With splitting, only the gaps are cut across
//! which more is live than there are slots (after Bergner et al., *Spill code minimization via
//! interference region spilling*, 1997). So a value stays in its slot through a loop that has room, and
//! one that only passes a crowded loop is stored before it and filled after it (Cooper and Simpson,
//! *Live range splitting in a graph coloring register allocator*, 1998). Gaps within a block that gain far less
//! than a value's best wait for the next round, where they compete as a piece of their own.

use cranelift_entity::SecondaryMap;
use genlab_model::analysis::Pressure;
use genlab_model::problem::{Inst, InstKind, TRIPS_PER_LOOP, Value};

use super::decisions::Decisions;
use super::references::{Kind, Reference, is_param};
use super::rewrite::{Rewritten, Step};

/// The parameters of the same names.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub(super) split: bool,
    pub(super) reuse_distance: u32,
    pub(super) gap_share: f64,
    pub(super) loop_weight: f64,
    pub(super) remat_cost: f64,
}

/// What spilling one piece means.
#[derive(Clone, Default)]
pub(super) struct Spill {
    /// The gaps to cut. There are none if it cannot be spilled.
    pub(super) gaps: Vec<Reference>,
    /// They are crowded.
    pub(super) relieves: bool,
    /// They are all short, so that little is gained.
    pub(super) last_resort: bool,
    /// The weighted spills and fills that it adds, if its parameters and arguments are spilled with it.
    pub(super) cost: f64,
    /// What is added on edges if they are not.
    pub(super) edge_cost: f64,
    /// The weighted references of the whole piece.
    pub(super) references: f64,
    /// The instructions that the whole piece spans, and the crowded ones that the gaps do.
    pub(super) length: u32,
    pub(super) area: u32,
}

pub(super) struct Spills {
    pub(super) pieces: SecondaryMap<Value, Spill>,
    /// By how much pressure is too high at each original instruction. It is negative where there is room.
    excess: Vec<i32>,
}

impl Spills {
    pub(super) fn new(decisions: &Decisions, code: &Rewritten, rules: Rules) -> Self {
        let pressure = Pressure::new(&code.problem, &code.liveness);
        let originals = code.steps.iter().filter(|(_, (_, step))| *step == Step::Original);
        let excess: Vec<i32> =
            originals.map(|(inst, _)| pressure.at(inst) as i32 - code.problem.free_at(inst).len() as i32).collect();
        let crowded = running_count(excess.iter().map(|&excess| excess > 0));
        let work = running_count(decisions.problem.insts.values().map(|info| info.kind != InstKind::Copy));
        let count = |counts: &[u32], gap: Reference| {
            let span = &decisions.references[gap].gap;
            counts[span.end] - counts[span.start]
        };

        let mut pieces: SecondaryMap<Value, Spill> = SecondaryMap::with_capacity(code.problem.values.len());
        for (reference, info) in &decisions.references {
            let Some(piece) = code.pieces[reference] else { continue };
            pieces[piece].gaps.extend(decisions.is_kept(reference).then_some(reference));
            pieces[piece].length += if decisions.is_kept(reference) { info.gap.len() as u32 } else { 0 };
            let is_operand =
                info.kind == Kind::Use || (info.kind == Kind::Definition && !is_param(decisions.problem, info.value));
            pieces[piece].references += if is_operand { rules.weight(decisions, info.inst) } else { 0.0 };
        }
        for spill in pieces.values_mut().filter(|spill| !spill.gaps.is_empty()) {
            // Cutting a short gap only trades the value for a temporary, so that is the last resort.
            let is_long = |&gap: &Reference| {
                let info = &decisions.references[gap];
                let from_label =
                    decisions.problem.insts[decisions.references[info.parent].inst].kind == InstKind::Label;
                count(&work, gap) > rules.reuse_distance || info.kind != Kind::Use || from_label
            };
            spill.last_resort = !narrow(&mut spill.gaps, is_long);
            if rules.split {
                spill.relieves = narrow(&mut spill.gaps, |&gap| count(&crowded, gap) > 0);
                let gain = |gap: Reference| {
                    f64::from(count(&crowded, gap)) / rules.weight(decisions, decisions.references[gap].inst)
                };
                let best = spill.gaps.iter().map(|&gap| gain(gap)).fold(0.0, f64::max);
                // Gaps that cross blocks can overlap, and then one frees nothing unless the others are cut too.
                let block = |reference: Reference| decisions.problem.insts[decisions.references[reference].inst].block;
                let is_local = |gap: Reference| block(gap) == block(decisions.references[gap].parent);
                spill.gaps.retain(|&gap| !is_local(gap) || gain(gap) >= rules.gap_share * best);
                let longest = spill.gaps.iter().map(|&gap| count(&work, gap)).fold(0, u32::max);
                // Where no gap is crowded, pressure is not to blame, and the long gaps are the likeliest cure.
                spill.gaps.retain(|&gap| spill.relieves || 2 * count(&work, gap) >= longest);
            }
            spill.area = spill.gaps.iter().map(|&gap| count(&crowded, gap)).sum();
            rules.price(decisions, spill);
        }
        Spills { pieces, excess }
    }

    /// Cuts the gaps of these pieces, which come cheapest first, as far as pressure still asks for it.
    pub(super) fn apply(mut self, decisions: &mut Decisions, pieces: &[Value]) {
        let mut relieved_by = vec![None; self.excess.len()];
        let mut cuts = Vec::new();
        for &piece in pieces {
            let Spill { mut gaps, relieves, .. } = std::mem::take(&mut self.pieces[piece]);
            let span = |gap: &Reference| decisions.references[*gap].gap.clone();
            gaps.retain(|gap| !relieves || self.excess[span(gap)].iter().any(|&excess| excess > 0));
            let mut freed: Vec<usize> = gaps.iter().flat_map(span).collect();
            freed.retain(|&point| relieved_by[point].replace(piece) != Some(piece));
            freed.iter().for_each(|&point| self.excess[point] -= 1);
            cuts.push((gaps, freed, relieves));
        }
        // Later cuts can make an earlier one needless.
        for (gaps, freed, relieves) in cuts.into_iter().rev() {
            if relieves && freed.iter().all(|&point| self.excess[point] < 0) {
                freed.into_iter().for_each(|point| self.excess[point] += 1);
            } else {
                gaps.into_iter().for_each(|gap| decisions.cut(gap));
            }
        }
    }
}

impl Rules {
    fn weight(self, decisions: &Decisions, inst: Inst) -> f64 {
        let depth = decisions.problem.loop_depth(decisions.problem.insts[inst].block);
        (0..depth).fold(decisions.problem.frequency(inst), |weight, _| weight * self.loop_weight / TRIPS_PER_LOOP)
    }

    /// Fills in what cutting the gaps costs.
    fn price(self, decisions: &Decisions, spill: &mut Spill) {
        let value = decisions.references[spill.gaps[0]].value;
        let reload = if decisions.remats(value) { self.remat_cost } else { 1.0 };
        for info in spill.gaps.iter().map(|&gap| &decisions.references[gap]) {
            let weight = reload * self.weight(decisions, info.inst);
            match info.kind {
                Kind::Argument(param)
                    if decisions.share_spill_slot(value, param) && decisions.arrives_in_memory(param) => {}
                Kind::Argument(param) if decisions.share_spill_slot(value, param) => spill.edge_cost += weight,
                _ => spill.cost += weight,
            }
        }
        if !decisions.is_stored(value) && !decisions.remats(value) {
            let store = self.weight(decisions, decisions.problem.values[value].def);
            *(if is_param(decisions.problem, value) { &mut spill.edge_cost } else { &mut spill.cost }) += store;
        }
    }
}

/// Keeps the gaps that pass, unless none does, and says whether any did.
fn narrow(gaps: &mut Vec<Reference>, passes: impl Fn(&Reference) -> bool) -> bool {
    let any = gaps.iter().any(&passes);
    gaps.retain(|gap| !any || passes(gap));
    any
}

/// How many of the flags before each index are set.
fn running_count(flags: impl Iterator<Item = bool>) -> Vec<u32> {
    let mut count = 0;
    let counts = flags.map(|flag| {
        count += u32::from(flag);
        count
    });
    std::iter::once(0).chain(counts).collect()
}
