//! Deals the tokens. An instruction that takes one stalls until its last holder has finished.

use genlab_isa::{Device, Instruction, Tracking};

use super::usage::{Set, Usage};
use crate::TokenPolicy;

/// A holder that nothing has waited for is taken to need so many times its usual latency, since it may miss the cache.
const MARGIN: u64 = 4;

pub(super) fn deal(policy: TokenPolicy, code: &[Instruction], usages: &mut [Usage], count: u8, device: &Device) {
    let mut holders = vec![Holder::default(); count.into()];
    let (mut rotation, mut clock) = ((0..count).cycle(), 0);
    for (it, usage) in code.iter().zip(usages) {
        let takes_one = usage.tracking == Tracking::Token && !it.ends_thread();
        usage.token = match policy {
            TokenPolicy::Rotation => takes_one.then(|| rotation.next()).flatten(),
            TokenPolicy::EarliestFree => earliest_free(&mut holders, &mut clock, it, usage, takes_one, device),
        };
    }
}

/// The last instruction that took a token, in the order of the code.
#[derive(Clone, Copy, Default)]
struct Holder {
    /// Empty once an instruction has waited for it.
    result: Set,
    /// When its result is expected, and when it will surely have finished.
    due: u64,
    free: u64,
}

/// Moves the clock past one instruction, and gives it a token if it takes one. Branches are ignored.
fn earliest_free(
    holders: &mut [Holder],
    clock: &mut u64,
    it: &Instruction,
    usage: &Usage,
    takes_one: bool,
    device: &Device,
) -> Option<u8> {
    let mut awaited = None;
    for (id, holder) in holders.iter_mut().enumerate().filter(|(_, holder)| holder.result.meets(&usage.touches)) {
        *clock = holder.due.max(*clock);
        (holder.result, holder.free) = (Set::default(), *clock);
        awaited = Some(id);
    }
    let cost = device.cost(it);
    *clock += u64::from(cost.issue);
    if !takes_one {
        return None;
    }
    let id = awaited.or((0..holders.len()).min_by_key(|&id| holders[id].free))?;
    let latency = u64::from(cost.latency);
    holders[id] = Holder { result: usage.writes.payload(), due: *clock + latency, free: *clock + MARGIN * latency };
    Some(id as u8)
}
