//! Changes to a candidate, most of them aimed by what its last run did.

use genlab_ir::{InstKind, Stage};
use genlab_semantics::{Numeric, Op};

use super::candidate::Candidate;
use super::guide::{Branch, Slice, is_read};
use super::score::Outcome;
use super::style::parameter;
use super::subject::Subject;
use super::{MAX_BYTES, dispatch, images};
use crate::dice::Dice;

pub struct Mutator<'a> {
    pub subject: &'a Subject,
    /// How the candidate ran before any change.
    pub outcome: &'a Outcome,
    pub candidate: Candidate,
    /// Whether to aim mostly at accesses that were out of bounds.
    pub mends_bounds: bool,
    pub dice: &'a mut Dice,
}

/// A dword that the shader read.
#[derive(Clone, Copy)]
struct Place {
    load: usize,
    block: usize,
    /// From the address of the load.
    offset: u32,
    address: u32,
}

impl<'a> Mutator<'a> {
    /// Makes one to three changes, since some conditions need several inputs to move together.
    pub fn mutate(mut self) -> Candidate {
        const ATTEMPTS: usize = 16;
        let changes = self.dice.of([1, 1, 1, 2, 2, 3]);
        (0..ATTEMPTS).filter_map(|_| self.change()).take(changes).for_each(drop);
        self.candidate
    }

    /// `None` if the kind of change that was drawn does not apply.
    fn change(&mut self) -> Option<()> {
        let subject = self.subject;
        if self.mends_bounds && !self.dice.one_in(4) {
            return self.aim_at_stray();
        }
        match self.dice.below(32) {
            0 => self.reshape(),
            1 => self.repaint(),
            2 | 3 => self.grow(),
            4 => {
                let block = self.dice.below(subject.layout.blocks.len() as u32);
                self.restyle_block(block as usize)
            }
            5..14 => {
                let loads = (0..subject.guide.kinds.len()).filter(|&at| is_read(subject.guide.kinds[at]));
                let place = self.place(&loads.collect::<Vec<_>>(), false)?;
                self.change_input(place, &subject.guide.constants)
            }
            _ => self.aim_at_branch(),
        }
    }

    /// Changes something that the condition of a branch depends on.
    fn aim_at_branch(&mut self) -> Option<()> {
        let subject = self.subject;
        let slice = subject.guide.slice(self.branch()?);
        if !slice.sampled.is_empty() && self.dice.one_in(6) {
            let image = near_start(&slice.sampled, self.dice)?.as_u32() as usize;
            self.candidate.paint_image(&subject.layout.images[image], self.dice);
            return Some(());
        }
        if self.dice.one_in(2) && self.substitute(&slice).is_some() {
            return Some(());
        }
        let nearest_first = !self.dice.one_in(3);
        let place = self.place(&slice.loads, nearest_first)?;
        if self.dice.one_in(3) { self.solve(place, &slice) } else { self.change_input(place, &slice.constants) }
    }

    /// Changes something that the address of an access out of bounds depends on.
    fn aim_at_stray(&mut self) -> Option<()> {
        let strays = &self.outcome.trace.strays;
        // Each instruction is as likely as it is to blame.
        let mut rest = (f64::from(self.dice.fraction()) * strays.iter().sum::<u64>() as f64) as u64;
        let access = strays.iter().position(|&count| rest.checked_sub(count).map(|less| rest = less).is_none())?;
        let slice = self.subject.guide.slice_of_address(access);
        let nearest_first = self.dice.one_in(2);
        let place = self.place(&slice.loads, nearest_first)?;
        // The parts of an address often come from several fields of a record, which must all be small at once.
        if self.dice.one_in(3) { self.restyle_block(place.block) } else { self.change_input(place, &slice.constants) }
    }

    /// Gives the dispatch another shape, or the triangles other places.
    fn reshape(&mut self) -> Option<()> {
        if matches!(self.subject.stage, Stage::Fragment { .. }) {
            self.candidate.placement = self.dice.bits();
            return Some(());
        }
        let groups = self.subject.dispatch.shape(dispatch::count(self.candidate.workload.groups), self.dice);
        (std::mem::replace(&mut self.candidate.workload.groups, groups) != groups).then_some(())
    }

    /// Replaces the images. If they may be too small they grow, and the dispatch changes shape to fit them.
    fn repaint(&mut self) -> Option<()> {
        let layout = &self.subject.layout;
        let cramped = self.outcome.activity < 0.8 || self.outcome.trace.in_bounds.share() < 0.9;
        let side = images::INITIAL_SIDE * self.dice.of(if cramped { [1, 2, 4] } else { [1; 3] });
        let bytes = images::bytes(&layout.images, side).ok()?;
        (bytes > 0 && self.candidate.total_bytes() + bytes <= MAX_BYTES).then(|| {
            self.candidate.paint_images(layout, side, self.dice);
            self.reshape();
        })
    }

    /// Lengthens the buffers that were overrun or, for a shader that asks their sizes, used up.
    fn grow(&mut self) -> Option<()> {
        let before = self.candidate.total_bytes();
        for (block, &reach) in self.outcome.trace.reach.addresses.iter().enumerate() {
            self.candidate.grow(&self.subject.layout, block, reach + reach / 8, self.dice);
        }
        (self.candidate.total_bytes() > before).then_some(())
    }

    /// Gives one style to all the integers of a block, or to all its floats.
    fn restyle_block(&mut self, block: usize) -> Option<()> {
        let layout = &self.subject.layout;
        let fields = &layout.blocks.get(block)?.fields;
        let model = self.dice.pick(fields)?;
        let style = model.random_style(&self.subject.guide.constants, self.dice);
        for field in (0..fields.len()).filter(|&field| fields[field].numeric == model.numeric) {
            self.candidate.restyle(layout, block, field, style.clone(), self.dice);
        }
        Some(())
    }

    /// Mostly a branch that keeps lanes from code that did not run, or that few of them ran.
    fn branch(&mut self) -> Option<&'a Branch> {
        let (branches, visitors) = (&self.subject.guide.branches, &self.outcome.trace.visitors);
        let demotes = &self.subject.guide.demotes;
        if !demotes.is_empty() && self.outcome.outputs.written < 0.75 && self.dice.one_in(2) {
            // One that is not conditional itself stands in an `if`, which ends next.
            let position = self.dice.pick(demotes)? + self.dice.below(2) as usize;
            return branches.get(position);
        }
        let invocations = u64::from(self.outcome.trace.groups) * u64::from(self.subject.dispatch.invocations);
        let enough = self.dice.of([1, 1, 1, invocations * 3 / 4, 0]);
        let starved: Vec<usize> = (0..visitors.len()).filter(|&at| visitors[at] < enough).collect();
        let Some(&target) = self.dice.pick(&starved) else { return self.dice.pick(branches) };
        let frontier = visitors[..target].iter().rposition(|&lanes| lanes >= enough).map_or(0, |last| last + 1);
        // Inner branches come first.
        let guards: Vec<&Branch> = branches.iter().filter(|branch| branch.guards.contains(&frontier)).collect();
        near_start(&guards, self.dice).copied()
    }

    /// A dword that one of these loads read.
    fn place(&mut self, loads: &[usize], nearest_first: bool) -> Option<Place> {
        let (guide, samples) = (&self.subject.guide, &self.outcome.trace.samples);
        let ran: Vec<usize> = loads.iter().copied().filter(|&load| !samples[load].kept().is_empty()).collect();
        let load = *if nearest_first { near_start(&ran, self.dice) } else { self.dice.pick(&ran) }?;
        let block = self.subject.layout.accessed[load]?;
        let offset = 4 * self.dice.below(guide.results[load]);
        let address = self.dice.pick(samples[load].kept())?[0].wrapping_add(offset);
        Some(Place { load, block, offset, address })
    }

    /// Draws a dword anew: alone, with the others that its load read, or with its whole field.
    fn change_input(&mut self, place: Place, constants: &[u32]) -> Option<()> {
        let layout = &self.subject.layout;
        let block = &layout.blocks[place.block];
        let index = block.field_at(place.address)?;
        let field = &block.fields[index];
        let old = self.candidate.dword(block, place.address);
        let is_integer = field.numeric != Numeric::Float && field.bytes == 4;
        if is_integer && self.dice.one_in(3) {
            let constant = self.dice.pick(constants).copied().unwrap_or(1);
            let (bit, small) = (1 << self.dice.below(32), 1 + self.dice.below(4));
            let fresh = parameter(constants, self.dice);
            let new = self.dice.of([
                old << 1,
                old << 2,
                old >> 1,
                old >> 3,
                old.wrapping_add(small),
                old ^ bit,
                old ^ constant,
                fresh,
            ]);
            return self.set(place, |_, _| new);
        }
        let style = field.random_style(constants, self.dice);
        if !field.is_repeated() || field.bytes != 4 || self.dice.one_in(2) {
            self.candidate.restyle(layout, place.block, index, style, self.dice);
            return Some(());
        }
        self.set(place, |address, dice| style.draw(address / 4, dice))
    }

    /// Finds a dword that reached a comparison unchanged, and gives it the value of the other side.
    fn substitute(&mut self, slice: &Slice) -> Option<()> {
        const ATTEMPTS: usize = 12;
        let (subject, samples) = (self.subject, &self.outcome.trace.samples);
        let comparison = *near_start(&slice.comparisons, self.dice)?;
        let &[left, right] = self.dice.pick(samples[comparison].kept())?;
        let (place, other) = (0..ATTEMPTS).find_map(|_| {
            let place = self.place(&slice.loads, true)?;
            let value = self.candidate.dword(&subject.layout.blocks[place.block], place.address);
            (value == left || value == right).then_some((place, value ^ left ^ right))
        })?;
        let new = match subject.guide.kinds[comparison] {
            InstKind::Arith(Op::IEq | Op::INe | Op::FEq | Op::FNe) if left != right => other,
            InstKind::Arith(Op::FEq | Op::FNe | Op::FLt | Op::FGe) => return None,
            _ => other.wrapping_add(self.dice.of([0, 1, 1, !0, other, 8])),
        };
        self.set(place, |_, _| new)
    }

    /// Moves a dword by what separates the sides of a comparison. That flips it if one side follows the dword.
    fn solve(&mut self, place: Place, slice: &Slice) -> Option<()> {
        let comparison = *near_start(&slice.comparisons, self.dice)?;
        let &[left, right] = self.dice.pick(self.outcome.trace.samples[comparison].kept())?;
        let (from, to) = if self.dice.one_in(2) { (left, right) } else { (right, left) };
        let block = &self.subject.layout.blocks[place.block];
        let old = self.candidate.dword(block, place.address);
        let new = if block.fields[block.field_at(place.address)?].numeric == Numeric::Float {
            let moved = f32::from_bits(to) * self.dice.of([1.0, 0.5, 2.0]) + self.dice.of([0.0, 0.0, 0.5, -0.5]);
            Some(moved).filter(|moved| moved.is_finite())?.to_bits()
        } else {
            let beyond = to.wrapping_add(self.dice.of([0, 0, 1, !0, to]));
            self.dice.of([beyond, old.wrapping_add(beyond.wrapping_sub(from)), old ^ from ^ to])
        };
        self.set(place, |_, _| new)
    }

    /// Sets the dword, a stretch of its field, or all the dwords that its load was seen to read.
    fn set(&mut self, place: Place, mut value: impl FnMut(u32, &mut Dice) -> u32) -> Option<()> {
        let block = &self.subject.layout.blocks[place.block];
        let size = self.candidate.bytes(block).len() as u32;
        let mut addresses = vec![place.address];
        match self.dice.below(6) {
            0 => {
                let seen = self.outcome.trace.samples[place.load].kept();
                addresses.extend(seen.iter().map(|sample| sample[0].wrapping_add(place.offset)));
            }
            1 if !block.parameters => {
                let odds = self.dice.of([1, 2, 8, 32]);
                block.fields[block.field_at(place.address)?].each_address(size, &mut |address| {
                    addresses.extend(self.dice.one_in(odds).then_some(address));
                });
            }
            _ => {}
        }
        for address in addresses {
            self.candidate.set_dword(block, address, value(address, self.dice));
        }
        (place.address < size).then_some(())
    }
}

/// An item, the likelier the earlier.
fn near_start<'a, T>(items: &'a [T], dice: &mut Dice) -> Option<&'a T> {
    let skipped = (0..).take_while(|_| dice.one_in(2)).count();
    items.get(skipped % items.len().max(1))
}
