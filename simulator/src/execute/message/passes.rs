//! How the data port divides a message in which each lane has an address.

use genlab_isa::{AtomicOp, Rates};

use crate::execute::enable::first_lanes;

/// The most lanes of a message.
const LANES: usize = 32;

/// The enabled `lanes` of each pass, when every lane moves so many dwords. Lanes share a cache line only within a pass.
#[inline(always)]
pub(super) fn passes(lanes: u32, dwords: u32, rate: &Rates) -> impl Iterator<Item = u32> + use<> {
    // Three components take the room of four.
    let width = rate.data_port_pass_dwords.map_or(u32::MAX, |pass| pass >> dwords.next_power_of_two().ilog2());
    let (width, mut rest) = (width.clamp(1, LANES as u32), lanes);
    std::iter::from_fn(move || {
        (rest != 0).then(|| {
            let pass = rest & first_lanes(width) << (rest.trailing_zeros() & !(width - 1));
            rest &= !pass;
            pass
        })
    })
}

/// The steps that an atomic on these addresses takes. Lanes on one address follow each other, and others go together.
pub(super) fn atomic_steps(addresses: impl Iterator<Item = u32>, op: AtomicOp, rate: &Rates) -> u32 {
    let (mut earlier, mut lanes, mut longest_chain) = ([0; LANES], 0, 0);
    for address in addresses {
        longest_chain = longest_chain.max(1 + earlier[..lanes].iter().filter(|&&other| other == address).count());
        earlier[lanes] = address;
        lanes += 1;
    }
    let (lanes, operands) = (lanes as u32, u32::from(op.operands()).max(1));
    rate.atomic_dwords_per_step.map_or(lanes, |dwords| (lanes * operands).div_ceil(dwords).max(longest_chain as u32))
}
