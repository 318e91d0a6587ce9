//! Machine IR whose registers have their places: first the thread values, and then the lane values.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::analysis::{Liveness, Pressure, placed_parts};
use crate::mir::{Function, Intervals, Reg};
use crate::observer::Form;
use crate::problem::{Allocation, Inst, Problem, Slot, Value};
use crate::register_file::RegisterFile;

/// Where each thread value starts, in dwords of the register file.
pub(crate) type Addresses = SecondaryMap<Reg, u16>;

/// A function whose thread values have their addresses.
pub(crate) struct ThreadsPlaced {
    pub function: Function,
    pub file: RegisterFile,
    pub addresses: Addresses,
    pub intervals: Intervals,
}

/// A function that lacks only the slots of its lane values, and the problem of finding those.
pub(crate) struct Placed {
    /// Its instructions are numbered as the problem's are.
    pub function: Function,
    pub file: RegisterFile,
    pub addresses: Addresses,
    /// The problem's name for each lane value.
    pub values: SecondaryMap<Reg, Option<Value>>,
    /// The GRFs that thread values take at each instruction.
    pub thread_grfs: Vec<u32>,
    pub problem: Problem,
}

/// A function, and an allocation that has passed the checker.
pub(crate) struct Allocated {
    pub placed: Placed,
    pub allocation: Allocation,
}

impl Placed {
    /// The GRFs of scratch that private arrays and this many spill slots take.
    pub fn scratch_grfs(&self, spill_slots: u32) -> u32 {
        let grid = self.function.grid;
        self.function.kernel.private_bytes / grid.grf_bytes() + spill_slots * u32::from(grid.slot_grfs())
    }

    /// The GRFs that lane values would take at each instruction if none were spilled.
    pub fn lane_grfs(&self) -> Vec<u32> {
        let pressure = Pressure::new(&self.problem, &Liveness::new(&self.problem));
        self.problem.insts.keys().map(|inst| pressure.at(inst) * u32::from(self.function.grid.slot_grfs())).collect()
    }
}

impl Allocated {
    /// The slot of each lane value that an instruction reads or writes.
    pub fn slots_at(&self, inst: Inst) -> SmallVec<[(Value, Slot); 8]> {
        let (info, starts) = (&self.placed.problem.insts[inst], &self.allocation.operands[inst.index()]);
        placed_parts(&info.uses, starts).chain(placed_parts(&info.defs, &starts[info.uses.len()..])).collect()
    }
}

/// A thread value's register and dword.
fn address(function: &Function, addresses: &Addresses, reg: Reg) -> Option<String> {
    let (address, per_grf) = (u32::from(addresses[reg]), function.grid.grf_dwords());
    (!function.is_lane(reg)).then(|| format!("r{}.{}", address / per_grf, address % per_grf))
}

impl Form for ThreadsPlaced {
    fn machine_ir(&self) -> Option<&Function> {
        Some(&self.function)
    }
}

impl Display for ThreadsPlaced {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.function.write(f, |_, reg| address(&self.function, &self.addresses, reg), |_| Vec::new())
    }
}

impl Form for Placed {}

/// With the problem's name for each lane value, and the slots that are reserved wherever those change.
impl Display for Placed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = |_, reg| self.values[reg].map(|value| value.to_string());
        let reserved = |position| self.problem.insts[Inst::new(position)].reserved;
        let changes = |&position: &usize| position == 0 || reserved(position) != reserved(position - 1);
        self.function.write(
            f,
            |position, reg| name(position, reg).or_else(|| address(&self.function, &self.addresses, reg)),
            |position| {
                Some(position).filter(changes).map(|at| format!("; reserved {:?}", reserved(at))).into_iter().collect()
            },
        )
    }
}

impl Form for Allocated {}

/// With the slot of each operand, and the allocator's edits.
impl Display for Allocated {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (Placed { function, addresses, values, .. }, edits) = (&self.placed, &self.allocation.edits);
        let slot = |position, reg| {
            let found = self.slots_at(Inst::new(position)).into_iter().find(|&(value, _)| Some(value) == values[reg]);
            found.map(|(_, slot)| slot.to_string()).or_else(|| address(function, addresses, reg))
        };
        let edits_before = |position| {
            let from = &edits[edits.partition_point(|(inst, _)| inst.index() < position)..];
            from.iter().take_while(|(inst, _)| inst.index() == position).map(|(_, edit)| format!("{edit:?}")).collect()
        };
        function.write(f, slot, edits_before)
    }
}
