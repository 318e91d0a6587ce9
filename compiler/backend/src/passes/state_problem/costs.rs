//! What the problem says of time.

use genlab_isa::{Class, Device, Workgroup};

use crate::dependences::{estimate, node_costing};
use crate::mir::{Access, Function, Inst, Op, Send};
use crate::problem::{Cache, Cost, Effect, Machine, Port, Residency};
use crate::register_file::RegisterFile;
use crate::schedule::{NodeInfo, Unit};

/// Each EU has two.
const FPUS_PER_EU: u32 = 2;
/// A branch becomes one instruction where it parts and one where it joins or repeats.
const BRANCH_INSTRUCTIONS: u32 = 2;

pub(super) fn machine(function: &Function, device: &Device, file: &RegisterFile) -> Machine {
    let grid = function.grid;
    let of_slot = |class| node_costing(device.class_cost(class, grid.piece_grfs().into()), grid.pieces().into());
    let (port, port_cycles) = port_of(Class::Memory, 1, function, device).expect("memory has a port");
    let message = cost_of(&of_slot(Class::Memory)).through(port, port_cycles);
    let mut machine = Machine::default();
    machine.residency = residency(function, device, file);
    (machine.eus, machine.fpus) = (device.eus_per_subslice, FPUS_PER_EU * device.eus_per_subslice);
    (machine.spill, machine.fill) = (message, message);
    (machine.copy, machine.remat) = (cost_of(&of_slot(Class::Alu)), cost_of(&of_slot(Class::Alu)));
    if !device.split_sends {
        // A spill's data is first moved next to its header.
        machine.spill.issue += machine.copy.issue;
    }
    machine.bank_conflict = device.execution.bank_conflict_per_grf * u32::from(grid.slot_grfs());
    machine.payload_release = message.issue + device.latency.payload_release;
    machine.register_dwords = grid.grf_dwords();
    machine.caches = caches(function, device);
    machine
}

/// Only a packed file offers the smaller steps. In another, the last message leaves from the top.
fn residency(function: &Function, device: &Device, file: &RegisterFile) -> Vec<Residency> {
    let smaller = device.steps().map(|step| step.grfs).filter(|&grfs| file.is_packed() && grfs < file.grfs());
    let level =
        |grfs| Residency::new(grfs / u32::from(function.grid.slot_grfs()), resident_threads(function, device, grfs));
    smaller.chain([file.grfs()]).map(level).collect()
}

fn resident_threads(function: &Function, device: &Device, grfs: u32) -> u32 {
    let threads = function.workgroup_threads();
    let uses_barrier = function.insts().any(|inst| inst.op == Op::Barrier);
    let workgroup = Workgroup { threads, shared_bytes: function.kernel.shared_bytes, uses_barrier, grfs };
    device.occupancy(workgroup).workgroups.max(1) * threads
}

/// L3 and the LLC. The subslice has its share of each.
fn caches(function: &Function, device: &Device) -> Vec<Cache> {
    let (cache, latency, rate) = (&device.cache, &device.latency, &device.rate);
    let slot_bytes = 4 * u32::from(function.lanes());
    let level = |bytes: u32, miss_latency, read_rate: u32, write_rate: u32| {
        let cycles = |rate: u32| slot_bytes as f32 / rate as f32;
        Cache::new(bytes / cache.subslices / slot_bytes, miss_latency, cycles(read_rate), cycles(write_rate))
    };
    let (llc, dram) = (rate.llc_bytes_per_cycle, rate.dram_bytes_per_cycle);
    vec![
        level(
            cache.l3_bytes,
            latency.llc.saturating_sub(latency.l3),
            llc,
            rate.llc_write_bytes_per_cycle.unwrap_or(llc),
        ),
        level(cache.llc_bytes, latency.dram.saturating_sub(latency.llc), dram, dram),
    ]
}

pub(super) fn of_inst(function: &Function, inst: &Inst, device: &Device) -> Cost {
    let mut cost = match inst.op {
        Op::Label | Op::Jump | Op::Undefined => return Cost::FREE,
        Op::Branch { .. } => Cost::new(Unit::Alu, BRANCH_INSTRUCTIONS * device.execution.branch, 0, 0),
        _ => cost_of(&estimate(function, inst, device)),
    };
    if let Op::Send(Send { message, headers, .. }) | Op::NarrowSend(Send { message, headers, .. }) = inst.op {
        // A store's first source is its address.
        let components = inst.defs.len().max(inst.srcs.len().saturating_sub(usize::from(headers) + 1)).max(1);
        if let Some((port, cycles)) = port_of(Class::of_message(&message), components as u32, function, device) {
            cost = cost.through(port, cycles);
        }
    }
    cost.effect = match inst.access() {
        Access::None => Effect::None,
        Access::Read(_) => Effect::Read,
        Access::Write(_) => Effect::Write,
        Access::Fence => Effect::Barrier,
    };
    // Within a workgroup's memory a fence makes no code.
    if inst.op == Op::Fence && inst.temp.is_none() {
        (cost.issue, cost.busy, cost.latency) = (0, 0, 0);
    }
    cost
}

fn cost_of(node: &NodeInfo) -> Cost {
    Cost::new(node.unit, node.issue, node.busy, node.latency)
}

/// The port of a message with so many dwords for each lane, and the cycles for which it holds that.
fn port_of(class: Class, components: u32, function: &Function, device: &Device) -> Option<(Port, f32)> {
    let (rate, lanes) = (&device.rate, u32::from(function.lanes()));
    let bytes = 4 * lanes * components;
    let (port, work, rate) = match class {
        Class::Memory | Class::Atomic => {
            (Port::Data, bytes.max(device.cache.line_bytes), rate.data_port_bytes_per_cycle)
        }
        Class::Shared => (Port::SharedMemory, bytes.max(rate.shared_bytes_per_cycle), rate.shared_bytes_per_cycle),
        Class::Sampler => (Port::Sampler, lanes, rate.samples_per_cycle),
        Class::Urb => (Port::Output, bytes, rate.urb_bytes_per_cycle),
        Class::RenderTarget => (Port::Output, lanes, rate.pixels_per_cycle),
        _ => return None,
    };
    Some((port, work as f32 / rate as f32))
}
