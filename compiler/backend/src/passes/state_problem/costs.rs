//! What the problem says of time.

use genlab_isa::{Class, Device, Occupancy, Workgroup};

use super::banks;
use crate::dependences::{estimate, node_costing};
use crate::mir::{Access, Function, Inst, Op, Send};
use crate::problem::{Cache, Cost, Effect, Machine, Port, Residency};
use crate::register_file::RegisterFile;
use crate::schedule::{NodeInfo, Unit};

/// A branch becomes one instruction where it parts and one where it joins or repeats.
const BRANCH_INSTRUCTIONS: u32 = 2;

pub(super) fn machine(function: &Function, device: &Device, file: &RegisterFile) -> Machine {
    let grid = function.grid;
    let of_slot = |class| node_costing(device.class_cost(class, grid.piece_grfs().into()), grid.pieces().into());
    let (port, port_cycles) = port_of(Class::Memory, 1, function, device).expect("memory has a port");
    let mut message = cost_of(&of_slot(Class::Memory)).through(port, port_cycles);
    message.latency -= saved_by_l1(device);
    let mut machine = Machine::default();
    machine.residency = residency(function, device, file);
    let fpus = device.execution.alus.fpus();
    (machine.eus, machine.fpus) = (device.eus_per_subslice, fpus * device.eus_per_subslice);
    machine.separate_units = fpus == 1;
    if function.target.features.lsc && !function.target.features.address_offsets {
        // An `add` makes the addresses first.
        let add = of_slot(Class::Integer);
        (message.issue, message.latency) = (message.issue + add.issue, message.latency + add.latency);
    }
    (machine.spill, machine.fill) = (message, message);
    (machine.copy, machine.remat) = (cost_of(&of_slot(Class::Integer)), cost_of(&of_slot(Class::Integer)));
    if !device.split_sends {
        // A spill's data is first moved next to its header.
        machine.spill.issue += machine.copy.issue;
    }
    machine.bank_conflict = banks::conflict_cycles(function, device);
    machine.payload_release = message.issue + device.latency.payload_release;
    machine.register_dwords = grid.grf_dwords();
    machine.caches = caches(function, device, &occupancy(function, device, file.grfs()));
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
    occupancy(function, device, grfs).workgroups.max(1) * function.workgroup_threads()
}

fn occupancy(function: &Function, device: &Device, grfs: u32) -> Occupancy {
    let threads = function.workgroup_threads();
    let uses_barrier = function.insts().any(|inst| inst.op == Op::Barrier);
    let workgroup = Workgroup { threads, shared_bytes: function.kernel.shared_bytes, uses_barrier, grfs };
    device.occupancy(workgroup)
}

/// How much sooner a hit in L1 answers than one in L3, which schedulers expect of any load.
fn saved_by_l1(device: &Device) -> u32 {
    device.l1_latency().map_or(0, |l1| device.latency.l3 - l1)
}

/// Any L1, and the subslice's share of L3 and of the LLC.
fn caches(function: &Function, device: &Device, occupancy: &Occupancy) -> Vec<Cache> {
    let (cache, latency, rate) = (&device.cache, &device.latency, &device.rate);
    let slot_bytes = 4 * u32::from(function.lanes());
    let level = |bytes: u32, miss_latency, read_rate: u32, write_rate: u32| {
        let cycles = |rate: u32| slot_bytes as f32 / rate as f32;
        Cache::new(bytes / slot_bytes, miss_latency, cycles(read_rate), cycles(write_rate))
    };
    let l3 = rate.l3_bytes_per_cycle.unwrap_or(rate.data_port_bytes_per_cycle);
    let (llc, dram) = (rate.llc_bytes_per_cycle, rate.dram_bytes_per_cycle);
    let llc_writes = rate.llc_write_bytes_per_cycle.unwrap_or(llc);
    let l1 = device.l1_latency().map(|_| level(device.l1_bytes(occupancy), saved_by_l1(device), l3, l3));
    // The cost model takes each level alone, and what hits in L3 never reaches a smaller LLC.
    let llc_bytes = cache.llc_bytes.max(cache.l3_bytes);
    let shared = [
        level(cache.l3_bytes / cache.subslices, latency.llc.saturating_sub(latency.l3), llc, llc_writes),
        level(llc_bytes / cache.subslices, latency.dram.saturating_sub(latency.llc), dram, dram),
    ];
    l1.into_iter().chain(shared).collect()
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
        if Class::of_message(&message) == Class::Memory {
            cost.latency -= saved_by_l1(device);
        }
    }
    let conflict = banks::unavoidable_cycles(function, inst, device);
    (cost.issue, cost.busy, cost.latency) = (cost.issue + conflict, cost.busy + conflict, cost.latency + conflict);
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
