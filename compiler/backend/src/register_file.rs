//! Which registers a budget leaves, and how slots map to them.
//!
//! The payload arrives at the bottom of the file and the last message must leave from the top, so a
//! budget keeps both ends. It keeps half its slots at each: the two halves of the file are different
//! banks, and a budget in one of them would make every `mad` at SIMD16 a bank conflict.
//!
//! The file is the smallest step of the device that holds the budget. Where there are several and the last
//! message may leave from anywhere, the whole budget lies at the bottom.

use std::fmt;

use genlab_isa::{Device, SlotGrid};

use crate::Error;
use crate::observer::Form;
use crate::problem::{Slot, SlotSet};

/// The checker expects the pieces of a slot half of at least so many registers apart.
const LEAST_SPREAD_FILE: u32 = 128;

#[derive(Clone, Copy, Debug)]
pub(crate) struct RegisterFile {
    grid: SlotGrid,
    /// The slots of the whole file.
    all: u32,
    /// The slots of the budget at the bottom of the grid, and at its top.
    low: u32,
    high: u32,
    budget: u32,
    first_eot_grf: u32,
}

impl RegisterFile {
    pub fn new(device: &Device, grid: SlotGrid, budget: u32) -> Result<Self, Error> {
        if budget > device.grf_count {
            let most = device.grf_count;
            return Err(Error::Unsupported(format!("a budget of {budget} registers, where the device has {most}")));
        }
        let (file, first_eot_grf) = (device.step(budget).grfs, device.first_eot_grf_of(budget));
        if grid.pieces() > 1 && file < LEAST_SPREAD_FILE {
            let simd = grid.simd();
            return Err(Error::Unsupported(format!(
                "SIMD{simd} in a file of fewer than {LEAST_SPREAD_FILE} registers"
            )));
        }
        let per_slot = u32::from(grid.slot_grfs());
        let slots = budget / per_slot;
        let high = if device.has_variable_registers() && grid.pieces() == 1 { 0 } else { slots / 2 };
        Ok(RegisterFile {
            grid: grid.within(file),
            all: file / per_slot,
            low: slots - high,
            high,
            budget,
            first_eot_grf,
        })
    }

    /// Fits in a payload of `grfs` registers, and a last message of `final_slots` slots.
    ///
    /// Slots move from the top to the bottom until they cover the payload. At SIMD32 each brings two registers that
    /// the payload does not need. A budget too small for that keeps only r0's slot there, and pays for the rest of
    /// the payload register by register.
    pub fn with_payload(self, grfs: u32, final_slots: usize) -> Result<Self, Error> {
        let piece = u32::from(self.grid.piece_grfs());
        let (low, slots) = (self.low.max(grfs.div_ceil(piece)), self.low + self.high);
        let covering =
            (low < slots || low == slots && self.is_packed()).then(|| RegisterFile { low, high: slots - low, ..self });
        let affordable = self.budget.saturating_sub(grfs.max(piece) + piece) / u32::from(self.grid.slot_grfs());
        let high = affordable.min(self.all.saturating_sub(grfs.div_ceil(piece)));
        let beside = (self.grid.pieces() > 1 && high > 0).then_some(RegisterFile { low: 1, high, ..self });
        let roomy = covering.filter(|file| file.final_slots().len() >= final_slots);
        let refusal = || self.too_small(&format!("a thread payload of {grfs} and the end-of-thread message"));
        roomy.or(beside).or(covering).ok_or_else(refusal)
    }

    /// The refusal of a budget that cannot hold `what`.
    pub fn too_small(&self, what: &str) -> Error {
        Error::NoAllocation(format!(
            "a budget of {} registers at SIMD{} cannot hold {what}",
            self.budget,
            self.grid.simd()
        ))
    }

    /// The registers in the budget's whole slots.
    pub fn grfs(&self) -> u32 {
        (self.low + self.high) * u32::from(self.grid.slot_grfs())
    }

    pub fn grid(&self) -> SlotGrid {
        self.grid
    }

    /// The slots of the budget.
    pub fn slots(&self) -> SlotSet {
        SlotSet::run(Slot(0), self.low as usize) | SlotSet::run(Slot((self.all - self.high) as u8), self.high as usize)
    }

    /// The slots from which the last message can be sent. Of several pieces only the last ends the thread.
    pub fn final_slots(&self) -> SlotSet {
        let last_piece = self.grid.lanes() - self.grid.piece().lanes();
        self.slots().iter().filter(|&slot| u32::from(self.grf(slot, last_piece)) >= self.first_eot_grf).collect()
    }

    /// Whether the budget lies at the bottom, so that a thread which uses less of it is given a smaller file.
    pub fn is_packed(&self) -> bool {
        self.high == 0 && self.first_eot_grf == 0
    }

    /// A register from which a compute thread's last message can leave, and that is not r0.
    pub fn end_grf(&self) -> u8 {
        if self.is_packed() { 1 } else { self.last_grf() }
    }

    /// How many slots the file has, in the budget or not.
    pub fn grid_slots(&self) -> usize {
        self.all as usize
    }

    /// The slot that holds the budget's last register.
    pub fn last_slot(&self) -> Slot {
        Slot(if self.high == 0 { self.low.saturating_sub(1) } else { self.all - 1 } as u8)
    }

    pub fn last_grf(&self) -> u8 {
        self.grf(self.last_slot(), self.grid.lanes() - 1)
    }

    /// The register of a slot that holds a lane.
    pub fn grf(&self, slot: Slot, lane: u8) -> u8 {
        self.grid.grf(slot.0, lane)
    }

    pub fn grfs_of(&self, slot: Slot) -> impl Iterator<Item = u8> {
        self.grid.grfs_of(slot.0)
    }

    pub fn slot_of(&self, grf: u8) -> Slot {
        Slot(self.grid.slot_of(grf))
    }
}

impl Form for RegisterFile {}

/// Each slot of the budget, with its registers.
impl fmt::Display for RegisterFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.slots().iter().try_for_each(|slot| {
            let grfs: Vec<String> = self.grfs_of(slot).map(|grf| format!("r{grf}")).collect();
            writeln!(f, "{slot}: {}", grfs.join(" "))
        })
    }
}
