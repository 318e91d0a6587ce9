//! Gives thread values their places: a linear scan over their physical intervals, dword by dword.
//!
//! Any dword in use takes its whole slot from the allocator, so a value goes where a slot is taken
//! for its whole life anyway, and otherwise as low as it can. Among equal places it avoids the
//! register written last, since the scoreboard makes scalars in one register wait for each other.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use genlab_isa::GRF_COUNT;

use super::RegisterFile;
use crate::Error;
use crate::mir::{Class, Function, GRF_DWORDS, Interval, Intervals, Reg};

const DWORDS: usize = GRF_DWORDS as usize;

#[derive(Clone, Copy, Default)]
struct Grf {
    /// The first position at which each dword is free.
    free_from: [usize; DWORDS],
    /// The position of the latest write to it.
    written: usize,
}

impl Grf {
    fn taken_until(&self) -> usize {
        self.free_from.into_iter().max().unwrap_or(0)
    }
}

/// Where each thread value starts, in dwords. Those in `pinned` have their first registers already.
pub(super) fn assign(
    function: &Function,
    intervals: &Intervals,
    file: &RegisterFile,
    pinned: &[(Reg, u8)],
) -> Result<SecondaryMap<Reg, u16>, Error> {
    let (mut fixed, mut next): (SecondaryMap<Reg, Option<usize>>, _) = (SecondaryMap::new(), 0);
    for reg in std::iter::once(function.header).chain(function.payload.iter().map(|&(reg, _)| reg)) {
        fixed[reg] = Some(next);
        next += function.dwords(reg) as usize;
    }
    pinned.iter().for_each(|&(reg, grf)| fixed[reg] = Some(DWORDS * usize::from(grf)));
    let mut values: Vec<(Reg, Interval)> = intervals.iter().filter(|&(reg, _)| !function.is_lane(reg)).collect();
    values.sort_by_key(|&(reg, interval)| (fixed[reg].is_none(), interval.first, Reverse(interval.last)));

    // A response that overwrites its own header may not include the last register.
    let usable: Vec<u8> =
        file.slots().iter().flat_map(|slot| file.grfs_of(slot)).filter(|&grf| grf != file.last_grf()).collect();
    let mut grfs = [Grf::default(); GRF_COUNT];
    let mut addresses = SecondaryMap::with_capacity(function.classes.len());
    let mut reach = 0;
    for (reg, interval) in values {
        let dwords = function.dwords(reg) as usize;
        let address = match (fixed[reg], function.classes[reg]) {
            (Some(address), _) => Some(address),
            (None, Class::Grfs(count)) => find_run(&grfs, &usable, count, interval),
            (None, _) => find_dword(&grfs, &usable, reach, file, interval),
        };
        let address = address.ok_or_else(|| file.too_small("the shader's uniform values and message headers"))?;
        for dword in address..address + dwords {
            grfs[dword / DWORDS].free_from[dword % DWORDS] = interval.last + 1;
            grfs[dword / DWORDS].written = interval.first;
        }
        let last_slot = file.slot_of(((address + dwords - 1) / DWORDS) as u8);
        reach = reach.max(usable.partition_point(|&grf| file.slot_of(grf) <= last_slot));
        addresses[reg] = address as u16;
    }
    Ok(addresses)
}

fn find_run(grfs: &[Grf], usable: &[u8], count: u8, interval: Interval) -> Option<usize> {
    let is_free = |grf: u8| usable.contains(&grf) && grfs[usize::from(grf)].taken_until() <= interval.first;
    usable.iter().find(|&&first| (first..first + count).all(is_free)).map(|&first| DWORDS * usize::from(first))
}

/// Only the first `reach` usable registers lie in slots that were ever taken.
fn find_dword(grfs: &[Grf], usable: &[u8], reach: usize, file: &RegisterFile, interval: Interval) -> Option<usize> {
    let free_dword = |grf: u8| {
        let dword = grfs[usize::from(grf)].free_from.iter().position(|&free| free <= interval.first)?;
        Some(DWORDS * usize::from(grf) + dword)
    };
    let is_covered =
        |grf: u8| file.grfs_of(file.slot_of(grf)).any(|grf| grfs[usize::from(grf)].taken_until() > interval.last);
    let covered = usable[..reach].iter().filter(|&&grf| is_covered(grf)).filter_map(|&grf| free_dword(grf));
    covered
        .min_by_key(|address| grfs[address / DWORDS].written)
        .or_else(|| usable.iter().find_map(|&grf| free_dword(grf)))
}
