//! Which spills and fills miss the caches, by the approximation of Che, Tung and Wang (2002).
//!
//! A cache that evicts what was used least recently forgets a line after a fixed time: the one at which the lines that
//! it still remembers just fill it. Threads run at all phases of the program, so a short burst of spills can borrow the
//! room of those that spill nothing just then.

use cranelift_entity::EntityRef;

use super::MISSED_SHARE;
use crate::problem::{Allocation, Block, Cache, Cost, Edit, Port, Problem, SpillSlot};

/// The shares of a cache that buffers and images are taken to leave. Nothing says which, so the outcomes are averaged.
const SHARES: [f64; 3] = [0.5, 0.7, 0.9];
/// The share of a message's latency that passes for time here, where no stall is known yet.
const EXPOSED: f64 = 0.125;

/// What scratch memory costs beyond the nearest cache.
pub(super) struct Misses {
    /// For each edit, the latency that misses are expected to add.
    pub latencies: Vec<f32>,
    /// For how long a thread holds the busiest link.
    pub link_cycles: f64,
}

/// A spill or a fill.
struct Access {
    slot: SpillSlot,
    edit: usize,
    block: Block,
    writes: bool,
    frequency: f64,
    /// The time that a thread spends in the code before it.
    time: f64,
    /// The time since the last access to the spill slot.
    gap: f64,
}

impl Misses {
    pub fn of(problem: &Problem, allocation: &Allocation, threads: f64) -> Self {
        let mut misses = Misses { latencies: vec![0.0; allocation.edits.len()], link_cycles: 0.0 };
        let footprint = threads * f64::from(allocation.spill_slot_count());
        let is_exceeded = |cache: &Cache| footprint > SHARES[0] * f64::from(cache.spill_slots);
        let caches = &problem.machine.caches;
        let (accesses, lifetime) =
            if caches.iter().any(is_exceeded) { accesses(problem, allocation) } else { Default::default() };
        let mut gaps: Vec<(f64, f64)> = accesses.iter().map(|access| (access.gap, access.frequency)).collect();
        gaps.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let weight = 1.0 / SHARES.len() as f64;
        for (level, cache) in caches.iter().enumerate() {
            let is_missed = level < problem.machine.missed_caches().len();
            let (mut reads, mut writes) = if is_missed { missed_data(problem) } else { (0.0, 0.0) };
            for share in SHARES.into_iter().filter(|_| is_exceeded(cache)) {
                let memory = memory(&gaps, lifetime * share * f64::from(cache.spill_slots) / threads);
                for access in accesses.iter().filter(|access| !access.writes && access.gap > memory) {
                    misses.latencies[access.edit] += weight as f32 * cache.miss_latency as f32;
                    reads += weight * access.frequency;
                }
                let of_slots = accesses.chunk_by(|a, b| a.slot == b.slot);
                writes += weight * of_slots.map(|of_slot| write_backs(of_slot, memory)).sum::<f64>();
            }
            let cycles = f64::max(reads * f64::from(cache.miss_cycles), writes * f64::from(cache.write_back_cycles));
            misses.link_cycles = misses.link_cycles.max(cycles);
        }
        misses
    }
}

/// What the program's own loads and stores put on a nearer cache's links, in spill slots.
fn missed_data(problem: &Problem) -> (f64, f64) {
    let (mut reads, mut writes) = (0.0, 0.0);
    for (inst, info) in problem.insts.iter().filter(|(_, info)| info.cost.port == Some(Port::Data)) {
        let slots = f64::from(info.cost.port_cycles / problem.machine.fill.port_cycles.max(f32::EPSILON));
        *(if info.defs.is_empty() { &mut writes } else { &mut reads }) +=
            MISSED_SHARE * slots * problem.frequency(inst);
    }
    (reads, writes)
}

/// The spills and fills, by spill slot and then in layout order, and the time of a whole thread.
fn accesses(problem: &Problem, allocation: &Allocation) -> (Vec<Access>, f64) {
    let duration = |cost: Cost| f64::from(cost.issue) + cost.port.map_or(0.0, |_| EXPOSED * f64::from(cost.latency));
    let (mut accesses, mut time, mut block_starts) = (Vec::new(), 0.0, Vec::new());
    let mut edits = allocation.edits.iter().enumerate().peekable();
    for (block, info) in &problem.blocks {
        let frequency = info.frequency;
        block_starts.push(time);
        for inst in info.insts() {
            while let Some((edit, &(_, kind))) = edits.next_if(|&(_, &(before, _))| before == inst) {
                let Some(slot) = kind.spill_slot() else { continue };
                let writes = matches!(kind, Edit::Spill { .. });
                accesses.push(Access { slot, edit, block, writes, frequency, time, gap: 0.0 });
                time += frequency * duration(problem.machine.fill);
            }
            time += frequency * duration(problem.insts[inst].cost);
        }
    }
    block_starts.push(time);
    accesses.sort_unstable_by_key(|access| (access.slot, access.edit));
    accesses.chunk_by_mut(|a, b| a.slot == b.slot).for_each(|of_slot| measure_gaps(problem, &block_starts, of_slot));
    (accesses, time)
}

/// The first access in a loop follows the last of the trip before. The whole program counts as a loop too, since the
/// next thread has the same scratch memory.
fn measure_gaps(problem: &Problem, block_starts: &[f64], accesses: &mut [Access]) {
    for index in 0..accesses.len() {
        let around = problem.blocks[accesses[index].block].in_loop.map(|id| &problem.loops[id]);
        let (first, last) = around.map_or((0, problem.blocks.len() - 1), |it| (it.header.index(), it.last.index()));
        let now = accesses[index].time;
        let total = match accesses[..index].last().filter(|before| before.block.index() >= first) {
            Some(before) => now - before.time,
            None => {
                let latest = &accesses[accesses.partition_point(|access| access.block.index() <= last) - 1];
                block_starts[last + 1] - block_starts[first] - (latest.time - now)
            }
        };
        accesses[index].gap = total / problem.blocks[Block::new(first)].frequency.max(f64::MIN_POSITIVE);
    }
}

/// For how long a cache remembers a line, if a thread's lines may stay for `room` in all. `gaps` are sorted, and have
/// their frequencies.
fn memory(gaps: &[(f64, f64)], mut room: f64) -> f64 {
    let mut longer: f64 = gaps.iter().map(|&(_, frequency)| frequency).sum();
    for &(gap, frequency) in gaps {
        if gap * longer > room {
            return room / longer;
        }
        room -= gap * frequency;
        longer -= frequency;
    }
    f64::INFINITY
}

/// How often one spill slot is forgotten after a write. That happens even if nothing will read it again.
fn write_backs(accesses: &[Access], memory: f64) -> f64 {
    let Some(first) = accesses.iter().position(|access| access.gap > memory) else { return 0.0 };
    let (mut written, mut count) = (0.0_f64, 0.0);
    // Once round, from a point where the slot is known to be forgotten.
    for access in accesses[first..].iter().chain(&accesses[..=first]) {
        if access.gap > memory {
            count += std::mem::take(&mut written).min(access.frequency);
        }
        if access.writes {
            written = written.max(access.frequency);
        }
    }
    count
}
