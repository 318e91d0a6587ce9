//! Fits the thread payload to the budget, by turning the pushed data that is read least into block loads.

use std::cmp::Reverse;

use genlab_isa::{PayloadContent, Resource, Surface};

use super::select::index_in;
use crate::Thresholds;
use crate::mir::{Function, Inst, Intervals, Op, Reg};
use crate::thresholds::share_of;

pub(crate) fn run(function: &mut Function, grfs: u32, thresholds: &Thresholds) {
    let is_pushed =
        |content: &_| matches!(content, &PayloadContent::PushConstants { .. } | &PayloadContent::SurfaceBytes { .. });
    let mut pushed: Vec<Reg> =
        function.payload.iter().filter(|(_, content)| is_pushed(content)).map(|&(reg, _)| reg).collect();
    let others = function.payload_grfs() - pushed.len() as u32;
    let most =
        share_of(grfs, thresholds.push_share_max).min(share_of(grfs, thresholds.payload_share).saturating_sub(others));
    let least = most.min(share_of(grfs, thresholds.push_share));
    if pushed.len() as u32 <= least {
        return;
    }
    // Between those bounds, pushed data gets what all other values leave at their peak.
    let rest = Intervals::of(function).profile(|reg| if pushed.contains(&reg) { 0 } else { function.dwords(reg) });
    let room = grfs.saturating_sub(function.grid.grfs_for(rest.into_iter().max().unwrap_or(0))).clamp(least, most);
    let uses = function.use_counts();
    pushed.sort_by_key(|&reg| Reverse(uses[reg]));
    let pulled = pushed.split_off(pushed.len().min(room as usize));
    log::debug!("{} GRFs stay pushed, and {} are loaded instead", pushed.len(), pulled.len());

    let gone: Vec<_> = function.payload.extract_if(.., |(reg, _)| pulled.contains(reg)).collect();
    for (reg, content) in gone {
        let (surface, offset) = match content {
            PayloadContent::SurfaceBytes { surface, offset, .. } => (surface, offset),
            PayloadContent::PushConstants { offset, .. } => {
                (index_in(&mut function.kernel.surfaces, Surface::from(Resource::PushConstants)), offset)
            }
            _ => unreachable!("only pushed data is pulled"),
        };
        let entry = function.entry_mut();
        entry[0].defs.retain(|def| *def != reg);
        entry.insert(1, Inst::new(Op::BlockLoad { surface, offset }, [reg], []));
    }
    function.pulled = pulled;
}
