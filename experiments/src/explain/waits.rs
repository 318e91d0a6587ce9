//! Finds the spills and fills behind the stalls of other instructions.
//!
//! The simulator charges a stall to the instruction that waits. A `scratch` stall there is a wait for
//! a fill that it is the first to touch, on some path. A false dependence is a wait for a spill, if
//! it overwrites what that spill was the last message to read. Under a software scoreboard, it is the
//! first to name the message's token instead. Where several are in question, the stall is shared by
//! how often each ran.

use genlab_isa::{Footprint, Instruction, Target, Token, TokenMode};
use genlab_reports::explain::{self, Role, apportion};
use genlab_simulator::{InstructionStats, Stall};

/// What an instruction has to do with an earlier message.
struct Meeting {
    waits: bool,
    /// Nothing after it can wait for the message in that way.
    settles: bool,
}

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
        for message in (0..code.len()).filter(|&index| code[index].send.is_some()) {
            let token = code[message].swsb.token.filter(|token| token.mode == TokenMode::Take);
            // A token can be waited for in both ways, whichever the message is.
            if listing[message].role != role && (token.is_none() || listing[message].spill.is_none()) {
                continue;
            }
            let mut pending = vec![message + 1];
            while let Some(index) = pending.pop() {
                if index >= code.len() || std::mem::replace(&mut visited_from[index], message) == message {
                    continue;
                }
                let Meeting { waits, settles } = match token {
                    Some(token) => by_token(token.id, &code[index], stall),
                    None => by_registers(&footprints[message], role, &code[index], &footprints[index]),
                };
                suspects[index].extend(waits.then_some(message));
                if !settles {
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

fn by_registers(message: &Footprint, role: Role, later: &Instruction, footprint: &Footprint) -> Meeting {
    let mut held = if role == Role::Fill { message.writes.grfs } else { message.reads.grfs };
    // r0 is only a spill's header.
    held.set(0, false);
    let (reads, writes) = (footprint.reads.grfs.meets(&held), footprint.writes.grfs.meets(&held));
    let waits = if role == Role::Fill { reads } else { writes };
    Meeting { waits, settles: waits || writes || reads && later.send.is_some() }
}

fn by_token(id: u8, later: &Instruction, stall: Stall) -> Meeting {
    let (awaited, takes) = (later.awaited_tokens(), later.swsb.token == Some(Token { id, mode: TokenMode::Take }));
    let (sources, results) = (awaited.sources >> id & 1 != 0, awaited.results >> id & 1 != 0);
    Meeting { waits: if stall == Stall::Scratch { results } else { sources || takes }, settles: results }
}
