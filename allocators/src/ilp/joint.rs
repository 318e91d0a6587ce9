//! Spilling and assignment in one program, with a variable for each value, instruction and slot, after
//! Goodwin and Wilken, *Optimal and Near-optimal Global Register Allocation Using 0-1 Integer Programming* (1996).
//!
//! Spills and fills cost what they do in the spilling model. Beyond that, a kept gap has one slot at each
//! instruction, operands obey all their constraints, and moves have a price. Slots are nearly
//! interchangeable, which branch and bound pays for: this is for a few dozen instructions.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use genlab_model::analysis::Facts;
use genlab_model::problem::{Inst, InstKind, Operand, Problem, Slot, SlotSet, Value};
use good_lp::{Expression, Variable, VariableDefinition};

use super::encoding::Encoding;
use super::gap::{Choice, Gap};
use super::limit::TooLarge;
use super::model::Model;
use super::program::{Program, Values, binary, continuous};
use crate::resolve::Assignment;

/// A variable for each slot in which something may lie.
#[derive(Clone, Default)]
struct Location(Vec<(Slot, Variable)>);

impl Location {
    fn at(&self, slot: Slot) -> Expression {
        self.0.iter().filter(|place| place.0 == slot).map(|place| place.1).sum()
    }

    fn anywhere(&self) -> Expression {
        self.0.iter().map(|place| place.1).sum()
    }

    fn chosen(&self, values: &Values) -> Option<Slot> {
        self.0.iter().find(|place| values[&place.1] > 0.5).map(|place| place.0)
    }
}

/// Each live value's gap, and where it lies in it now.
type Locations = BTreeMap<Value, (Gap, Location)>;

#[derive(Clone, Copy)]
pub(super) struct MovePrices {
    /// Of a move that the allocator adds, where a fill has 1.
    pub added: f64,
    /// Of a copy in the problem whose ends differ.
    pub copy: f64,
}

pub(super) struct Joint<'a> {
    problem: &'a Problem,
    prices: MovePrices,
    encoding: Encoding,
    /// Where each operand starts.
    starts: SecondaryMap<Inst, Vec<Location>>,
    /// Where values lie after each instruction.
    locations: SecondaryMap<Inst, Locations>,
}

impl<'a> Joint<'a> {
    /// The values that need a slot at each instruction, times its free slots.
    pub(super) fn size(Facts { problem, pressure, .. }: &Facts) -> usize {
        problem.insts.keys().map(|inst| pressure.at(inst) as usize * problem.free_at(inst).len()).sum()
    }

    /// `model` must not be presolved.
    pub(super) fn new(problem: &'a Problem, model: &Model, prices: MovePrices) -> Result<Self, TooLarge> {
        let encoding = Encoding::whole(model)?;
        let mut this = Joint { problem, prices, encoding, starts: SecondaryMap::new(), locations: SecondaryMap::new() };
        // The gaps are in order of their start, so one walk meets each at the instruction that opens it.
        let (mut gaps, mut before) = (model.gaps.iter().peekable(), Locations::new());
        for (inst, info) in &problem.insts {
            // A jump moves nothing: the crossings below price its edge.
            if !matches!(info.kind, InstKind::Jump { .. }) {
                let passes = |value: Value| info.kind != InstKind::Label && !info.used().any(|used| used == value);
                let passing = before.iter().filter(|&(&value, _)| passes(value)).map(|(&value, home)| (value, home.0));
                let starting = std::iter::from_fn(|| gaps.next_if(|(_, gap)| gap.after == inst));
                let live = passing.chain(starting.map(|(gap, info)| (info.value, gap)));
                let after = live.map(|(value, gap)| (value, (gap, this.gap_location(value, gap, inst)))).collect();
                match info.kind {
                    InstKind::Label => this.add_label(inst, &after),
                    _ => this.add_operation(inst, &before, &after),
                }
                before = after;
            }
            this.locations[inst] = before.clone();
        }
        assert!(gaps.next().is_none(), "every gap starts at an instruction");
        for crossing in &model.crossings {
            let [from, to] = [crossing.from, crossing.to].map(|gap| &model.gaps[gap]);
            let exit = problem.blocks[from.block].terminator();
            let (sent, received) =
                (this.locations[exit][&from.value].clone(), this.locations[to.after][&to.value].1.clone());
            this.add_moves(&sent, &received, problem.blocks[crossing.block].frequency);
        }
        Ok(this)
    }

    pub(super) fn program(&self) -> &Program {
        &self.encoding.program
    }

    pub(super) fn choice(&self, values: &Values) -> Choice {
        let mut choice = Choice::new();
        self.encoding.dropped.iter().for_each(|(&gap, dropped)| choice[gap] = values[dropped] < 0.5);
        choice
    }

    pub(super) fn assignment(&self, values: &Values) -> Assignment {
        let mut assignment = Assignment::default();
        for (inst, info) in &self.problem.insts {
            let start = |location: &Location| location.chosen(values).expect("each operand starts somewhere");
            assignment.operands.push(self.starts[inst].iter().map(start).collect());
            let locations = self.locations[inst].iter().map(|(&value, home)| (value, home.1.chosen(values)));
            if info.kind == InstKind::Label {
                assignment.entry[info.block] = locations.filter_map(|(value, slot)| Some((value, slot?))).collect();
            } else {
                let older = locations.filter(|&(value, _)| self.problem.values[value].def != inst);
                let changes = info.used().map(|value| (value, None)).chain(older);
                assignment.changes.extend(changes.map(|(value, slot)| (inst, value, slot)));
            }
        }
        assignment
    }

    fn location(&mut self, name: &str, slots: SlotSet, domain: &VariableDefinition) -> Location {
        Location(
            slots
                .iter()
                .map(|slot| (slot, self.encoding.program.named(format!("{name}_{slot}"), domain.clone())))
                .collect(),
        )
    }

    fn gap_location(&mut self, value: Value, gap: Gap, inst: Inst) -> Location {
        let location = self.location(&format!("home_{value}_after_{inst}"), self.problem.free_at(inst), &binary());
        // In one slot if the gap is kept, and in none if it is dropped.
        self.encoding.program.equal(location.anywhere() + self.encoding.dropped[&gap], 1.0);
        location
    }

    fn add_label(&mut self, inst: Inst, after: &Locations) {
        for slot in self.problem.free_at(inst).iter() {
            self.encoding.program.at_least(1.0, after.values().map(|home| home.1.at(slot)).sum::<Expression>());
        }
    }

    fn add_operation(&mut self, inst: Inst, before: &Locations, after: &Locations) {
        let (info, free) = (&self.problem.insts[inst], self.problem.free_at(inst));
        let frequency = self.problem.frequency(inst);
        let read = self.add_operands(inst, &info.uses);
        let written = self.add_operands(inst, &info.defs);
        let staying = |value: &Value| after.get(value).map(|home| &home.1);

        // A value that is read may lie in several slots as the instruction starts.
        let mut held = Vec::new();
        for (value, earlier) in before {
            let reads = read.iter().filter(|part| part.0 == *value).map(|part| &part.1);
            let location = match reads.chain(staying(value)).collect::<Vec<_>>()[..] {
                [only] => only.clone(),
                ref several => self.union(&format!("held_{value}_at_{inst}"), free, several),
            };
            self.add_moves(earlier, &location, frequency);
            held.push(location);
        }
        let program = &mut self.encoding.program;
        for slot in free.iter() {
            let covered = |parts: &[(Value, Location)]| parts.iter().map(|part| part.1.at(slot)).sum::<Expression>();
            let reading: Expression = held.iter().map(|location| location.at(slot)).sum();
            let surviving: Expression = before.keys().filter_map(staying).map(|location| location.at(slot)).sum();
            // A result may take the slot of an operand that dies here, unless it is written before all is read.
            program.at_least(1.0, covered(&written) + if info.early_clobber { &reading } else { &surviving });
            program.at_least(1.0, reading);
            if info.separate_uses {
                program.at_least(1.0, covered(&read));
            }
            // A result that is kept stays where it was written, until a move before a later instruction.
            for (value, location) in &written {
                staying(value).into_iter().for_each(|home| program.at_least(location.at(slot), home.at(slot)));
            }
        }
        if info.kind == InstKind::Copy {
            let moved = self.arrivals(&read[0].1, &written[0].1);
            self.encoding.program.objective.add_mul(self.prices.copy * frequency, moved);
        }
    }

    /// Places the operands, and gives each of their parts.
    fn add_operands(&mut self, inst: Inst, operands: &[Operand]) -> Vec<(Value, Location)> {
        let mut parts = Vec::new();
        for operand in operands {
            let name = format!("operand{}_of_{inst}", self.starts[inst].len());
            let starts = self.location(&name, operand.starts(self.problem.free_at(inst)), &binary());
            self.encoding.program.equal(starts.anywhere(), 1.0);
            let shifted = |part: usize| {
                Location(starts.0.iter().map(|&(slot, variable)| (slot.offset(part), variable)).collect())
            };
            parts.extend(operand.values.iter().enumerate().map(|(part, &value)| (value, shifted(part))));
            self.starts[inst].push(starts);
        }
        parts
    }

    fn union(&mut self, name: &str, slots: SlotSet, members: &[&Location]) -> Location {
        let union = self.location(name, slots, &continuous());
        for &(slot, variable) in members.iter().flat_map(|member| &member.0) {
            self.encoding.program.at_least(union.at(slot), variable);
        }
        union
    }

    /// Each slot that a value comes to takes a move, except for the one that a fill brings it to.
    fn add_moves(&mut self, (gap, from): &(Gap, Location), to: &Location, frequency: f64) {
        let arrivals = self.arrivals(from, to);
        let moves = self.encoding.program.auxiliary("moves", continuous(), self.prices.added * frequency);
        self.encoding.program.at_least(moves, arrivals - self.encoding.dropped[gap]);
    }

    /// At least the number of slots of `to` that are not among `from`.
    fn arrivals(&mut self, from: &Location, to: &Location) -> Expression {
        let program = &mut self.encoding.program;
        let arrival = |&(slot, variable): &(Slot, Variable)| {
            let arrives = program.auxiliary("arrives", continuous(), 0.0);
            program.at_least(arrives, variable - from.at(slot));
            arrives
        };
        to.0.iter().map(arrival).sum()
    }
}
