//! Finds the spills and fills behind the stalls of other instructions.
//!
//! The simulator charges a stall to the instruction that waits. A `scratch` stall there is a wait for
//! a fill that it is the first to touch, on some path. A false dependence is a wait for a spill, if
//! it overwrites what that spill was the last message to read. Where several are in question, the
//! stall is shared by how often each ran.

use genlab_isa::{Footprint, Instruction, Target};
use genlab_reports::explain::{self, Role, apportion};
use genlab_simulator::{InstructionStats, Stall};

pub(super) fn attribute(
    code: &[Instruction],
    stats: &[InstructionStats],
    listing: &mut [explain::Instruction],
    target: &Target,
) {
    let footprints: Vec<Footprint> = code.iter().map(|instruction| Footprint::of(instruction, target)).collect();
    for (role, stall) in [(Role::Fill, Stall::Scratch), (Role::Spill, Stall::FalseDependence)] {
        let mut suspects: Vec<Vec<usize>> = vec![Vec::new(); code.len()];
        let mut visited_from = vec![usize::MAX; code.len()];
        for message in (0..code.len()).filter(|&index| listing[index].role == role && code[index].send.is_some()) {
            let Footprint { reads, writes, .. } = &footprints[message];
            let mut held = if role == Role::Fill { writes.grfs } else { reads.grfs };
            // r0 is only a spill's header.
            held.set(0, false);
            let mut pending = vec![message + 1];
            while let Some(index) = pending.pop() {
                if index >= code.len() || std::mem::replace(&mut visited_from[index], message) == message {
                    continue;
                }
                let Footprint { reads, writes, .. } = &footprints[index];
                let (reads, writes) = (reads.grfs.meets(&held), writes.grfs.meets(&held));
                if if role == Role::Fill { reads } else { writes } {
                    suspects[index].push(message);
                } else if !(writes || reads && code[index].send.is_some()) {
                    pending.push(index + 1);
                    pending.extend(code[index].targets().map(|target| target as usize));
                }
            }
        }
        for (index, suspects) in suspects.iter().enumerate() {
            // All that a spill's own instructions take is counted for it already.
            if listing[index].spill.is_none() {
                let runs: Vec<u64> = suspects.iter().map(|&message| stats[message].executions).collect();
                let shares = suspects.iter().zip(apportion(stats[index].stalls[stall], &runs));
                let waits = shares.filter_map(|(&message, cycles)| Some((listing[message].spill?, cycles)));
                let waits: Vec<_> = waits.filter(|&(_, cycles)| cycles > 0).collect();
                listing[index].waits.extend(waits);
            }
        }
    }
}
