//! Changes to a candidate, most of them aimed by what its last run did.

use genlab_ir::{InstKind, Stage};
use genlab_semantics::{Numeric, Op};

use crate::analysis::Analysis;
use crate::candidate::Candidate;
use crate::distribution::parameter;
use crate::rng::Rng;
use crate::score::Outcome;
use crate::slice::{Branch, Slice, is_read};
use crate::{MAX_BYTES, dispatch, images};

pub struct Mutator<'a> {
    pub analysis: &'a Analysis,
    /// How the candidate ran before any change.
    pub outcome: &'a Outcome,
    pub candidate: Candidate,
    /// Whether to aim mostly at accesses that were out of bounds.
    pub mends_bounds: bool,
    pub rng: &'a mut Rng,
}

/// A dword that the shader read.
#[derive(Clone, Copy)]
struct Location {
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
        let changes = self.rng.choose([1, 1, 1, 2, 2, 3]);
        (0..ATTEMPTS).filter_map(|_| self.change()).take(changes).for_each(drop);
        self.candidate
    }

    /// `None` if the kind of change that was drawn does not apply.
    fn change(&mut self) -> Option<()> {
        let analysis = self.analysis;
        if self.mends_bounds && !self.rng.one_in(4) {
            return self.aim_at_stray();
        }
        match self.rng.below(32) {
            0 => self.reshape(),
            1 => self.repaint(),
            2 | 3 => self.grow(),
            4 => {
                let block = self.rng.below(analysis.layout.blocks.len() as u32);
                self.refill_block(block as usize)
            }
            5..14 => {
                let loads = (0..analysis.slicer.kinds.len()).filter(|&at| is_read(analysis.slicer.kinds[at]));
                let location = self.location(&loads.collect::<Vec<_>>(), false)?;
                self.change_input(location, &analysis.slicer.constants)
            }
            _ => self.aim_at_branch(),
        }
    }

    /// Changes something that the condition of a branch depends on.
    fn aim_at_branch(&mut self) -> Option<()> {
        let analysis = self.analysis;
        let slice = analysis.slicer.slice(self.branch()?);
        if !slice.sampled.is_empty() && self.rng.one_in(6) {
            let image = near_start(&slice.sampled, self.rng)?.as_u32() as usize;
            self.candidate.paint_image(&analysis.layout.images[image], self.rng);
            return Some(());
        }
        if self.rng.one_in(2) && self.substitute(&slice).is_some() {
            return Some(());
        }
        let nearest_first = !self.rng.one_in(3);
        let location = self.location(&slice.loads, nearest_first)?;
        if self.rng.one_in(3) { self.solve(location, &slice) } else { self.change_input(location, &slice.constants) }
    }

    /// Changes something that the address of an access out of bounds depends on.
    fn aim_at_stray(&mut self) -> Option<()> {
        let strays = &self.outcome.trace.strays;
        // Each instruction is as likely as it is to blame.
        let mut rest = (f64::from(self.rng.fraction()) * strays.iter().sum::<u64>() as f64) as u64;
        let access = strays.iter().position(|&count| rest.checked_sub(count).map(|less| rest = less).is_none())?;
        let slice = self.analysis.slicer.slice_of_address(access);
        let nearest_first = self.rng.one_in(2);
        let location = self.location(&slice.loads, nearest_first)?;
        // The parts of an address often come from several fields of a record, which must all be small at once.
        if self.rng.one_in(3) {
            self.refill_block(location.block)
        } else {
            self.change_input(location, &slice.constants)
        }
    }

    /// Gives the dispatch another shape, or the triangles other places.
    fn reshape(&mut self) -> Option<()> {
        if matches!(self.analysis.stage, Stage::Fragment { .. }) {
            self.candidate.placement = self.rng.bits();
            return Some(());
        }
        let groups = self.analysis.dispatch.shape(dispatch::count(self.candidate.workload.groups), self.rng);
        (std::mem::replace(&mut self.candidate.workload.groups, groups) != groups).then_some(())
    }

    /// Replaces the images. If they may be too small they grow, and the dispatch changes shape to fit them.
    fn repaint(&mut self) -> Option<()> {
        let layout = &self.analysis.layout;
        let cramped = self.outcome.activity < 0.8 || self.outcome.trace.in_bounds.share() < 0.9;
        let side = images::INITIAL_SIDE * self.rng.choose(if cramped { [1, 2, 4] } else { [1; 3] });
        let bytes = images::bytes(&layout.images, side).ok()?;
        (bytes > 0 && self.candidate.total_bytes() + bytes <= MAX_BYTES).then(|| {
            self.candidate.paint_images(layout, side, self.rng);
            self.reshape();
        })
    }

    /// Lengthens the buffers that were overrun or, for a shader that asks their sizes, used up.
    fn grow(&mut self) -> Option<()> {
        let before = self.candidate.total_bytes();
        for (block, &reach) in self.outcome.trace.reach.addresses.iter().enumerate() {
            self.candidate.grow(&self.analysis.layout, block, reach + reach / 8, self.rng);
        }
        (self.candidate.total_bytes() > before).then_some(())
    }

    /// Gives one distribution to all the integers of a block, or to all its floats.
    fn refill_block(&mut self, block: usize) -> Option<()> {
        let layout = &self.analysis.layout;
        let fields = &layout.blocks.get(block)?.fields;
        let model = self.rng.pick(fields)?;
        let distribution = model.random_distribution(&self.analysis.slicer.constants, self.rng);
        for field in (0..fields.len()).filter(|&field| fields[field].numeric == model.numeric) {
            self.candidate.refill(layout, block, field, distribution.clone(), self.rng);
        }
        Some(())
    }

    /// Mostly a branch that keeps lanes from code that did not run, or that few of them ran.
    fn branch(&mut self) -> Option<&'a Branch> {
        let (branches, visitors) = (&self.analysis.slicer.branches, &self.outcome.trace.visitors);
        let demotes = &self.analysis.slicer.demotes;
        if !demotes.is_empty() && self.outcome.outputs.written < 0.75 && self.rng.one_in(2) {
            // One that is not conditional itself stands in an `if`, which ends next.
            let position = self.rng.pick(demotes)? + self.rng.below(2) as usize;
            return branches.get(position);
        }
        let invocations = u64::from(self.outcome.trace.groups) * u64::from(self.analysis.dispatch.invocations);
        let enough = self.rng.choose([1, 1, 1, invocations * 3 / 4, 0]);
        let starved: Vec<usize> = (0..visitors.len()).filter(|&at| visitors[at] < enough).collect();
        let Some(&target) = self.rng.pick(&starved) else { return self.rng.pick(branches) };
        let frontier = visitors[..target].iter().rposition(|&lanes| lanes >= enough).map_or(0, |last| last + 1);
        // Inner branches come first.
        let guards: Vec<&Branch> = branches.iter().filter(|branch| branch.guards.contains(&frontier)).collect();
        near_start(&guards, self.rng).copied()
    }

    /// A dword that one of these loads read.
    fn location(&mut self, loads: &[usize], nearest_first: bool) -> Option<Location> {
        let (slicer, samples) = (&self.analysis.slicer, &self.outcome.trace.samples);
        let ran: Vec<usize> = loads.iter().copied().filter(|&load| !samples[load].kept().is_empty()).collect();
        let load = *if nearest_first { near_start(&ran, self.rng) } else { self.rng.pick(&ran) }?;
        let block = self.analysis.layout.accessed[load]?;
        let offset = 4 * self.rng.below(slicer.results[load]);
        let address = self.rng.pick(samples[load].kept())?[0].wrapping_add(offset);
        Some(Location { load, block, offset, address })
    }

    /// Draws a dword anew: alone, with the others that its load read, or with its whole field.
    fn change_input(&mut self, location: Location, constants: &[u32]) -> Option<()> {
        let layout = &self.analysis.layout;
        let block = &layout.blocks[location.block];
        let index = block.field_at(location.address)?;
        let field = &block.fields[index];
        let old = self.candidate.dword(block, location.address);
        let is_integer = field.numeric != Numeric::Float && field.bytes == 4;
        if is_integer && self.rng.one_in(3) {
            let constant = self.rng.pick(constants).copied().unwrap_or(1);
            let (bit, small) = (1 << self.rng.below(32), 1 + self.rng.below(4));
            let fresh = parameter(constants, self.rng);
            let new = self.rng.choose([
                old << 1,
                old << 2,
                old >> 1,
                old >> 3,
                old.wrapping_add(small),
                old ^ bit,
                old ^ constant,
                fresh,
            ]);
            return self.set(location, |_, _| new);
        }
        let distribution = field.random_distribution(constants, self.rng);
        if !field.is_repeated() || field.bytes != 4 || self.rng.one_in(2) {
            self.candidate.refill(layout, location.block, index, distribution, self.rng);
            return Some(());
        }
        self.set(location, |address, rng| distribution.draw(address / 4, rng))
    }

    /// Finds a dword that reached a comparison unchanged, and gives it the value of the other side.
    fn substitute(&mut self, slice: &Slice) -> Option<()> {
        const ATTEMPTS: usize = 12;
        let (analysis, samples) = (self.analysis, &self.outcome.trace.samples);
        let comparison = *near_start(&slice.comparisons, self.rng)?;
        let &[left, right] = self.rng.pick(samples[comparison].kept())?;
        let (location, other) = (0..ATTEMPTS).find_map(|_| {
            let location = self.location(&slice.loads, true)?;
            let value = self.candidate.dword(&analysis.layout.blocks[location.block], location.address);
            (value == left || value == right).then_some((location, value ^ left ^ right))
        })?;
        let new = match analysis.slicer.kinds[comparison] {
            InstKind::Arith(Op::IEq | Op::INe | Op::FEq | Op::FNe) if left != right => other,
            InstKind::Arith(Op::FEq | Op::FNe | Op::FLt | Op::FGe) => return None,
            _ => other.wrapping_add(self.rng.choose([0, 1, 1, !0, other, 8])),
        };
        self.set(location, |_, _| new)
    }

    /// Moves a dword by what separates the sides of a comparison. That flips it if one side follows the dword.
    fn solve(&mut self, location: Location, slice: &Slice) -> Option<()> {
        let comparison = *near_start(&slice.comparisons, self.rng)?;
        let &[left, right] = self.rng.pick(self.outcome.trace.samples[comparison].kept())?;
        let (from, to) = if self.rng.one_in(2) { (left, right) } else { (right, left) };
        let block = &self.analysis.layout.blocks[location.block];
        let old = self.candidate.dword(block, location.address);
        let new = if block.fields[block.field_at(location.address)?].numeric == Numeric::Float {
            let moved = f32::from_bits(to) * self.rng.choose([1.0, 0.5, 2.0]) + self.rng.choose([0.0, 0.0, 0.5, -0.5]);
            Some(moved).filter(|moved| moved.is_finite())?.to_bits()
        } else {
            let beyond = to.wrapping_add(self.rng.choose([0, 0, 1, !0, to]));
            self.rng.choose([beyond, old.wrapping_add(beyond.wrapping_sub(from)), old ^ from ^ to])
        };
        self.set(location, |_, _| new)
    }

    /// Sets the dword, a stretch of its field, or all the dwords that its load was seen to read.
    fn set(&mut self, location: Location, mut value: impl FnMut(u32, &mut Rng) -> u32) -> Option<()> {
        let block = &self.analysis.layout.blocks[location.block];
        let size = self.candidate.bytes(block).len() as u32;
        let mut addresses = vec![location.address];
        match self.rng.below(6) {
            0 => {
                let seen = self.outcome.trace.samples[location.load].kept();
                addresses.extend(seen.iter().map(|sample| sample[0].wrapping_add(location.offset)));
            }
            1 if !block.parameters => {
                let odds = self.rng.choose([1, 2, 8, 32]);
                block.fields[block.field_at(location.address)?].each_address(size, &mut |address| {
                    addresses.extend(self.rng.one_in(odds).then_some(address));
                });
            }
            _ => {}
        }
        for address in addresses {
            self.candidate.set_dword(block, address, value(address, self.rng));
        }
        (location.address < size).then_some(())
    }
}

/// An item, the likelier the earlier.
fn near_start<'a, T>(items: &'a [T], rng: &mut Rng) -> Option<&'a T> {
    let skipped = (0..).take_while(|_| rng.one_in(2)).count();
    items.get(skipped % items.len().max(1))
}
