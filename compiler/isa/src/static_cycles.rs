//! Mesa's estimate of a shader's cycles (`brw_ir_performance.cpp`), applied to decoded code.

use crate::banks::MESA_GRF_BYTES;
use crate::{Arf, Class, Footprint, Instruction, Message, Opcode, Place, Region, Registers, Sfid, Target};

/// Mesa's guess at the trip count of every loop.
const LOOP_WEIGHT: u64 = 10;

/// The units that Mesa's model keeps a clock for.
#[derive(Clone, Copy)]
enum Unit {
    None,
    Fpu,
    Math,
    Sampler,
    Urb,
    DataCache,
    ConstantCache,
    RenderCache,
    Interpolator,
}

const UNITS: usize = Unit::Interpolator as usize + 1;

struct Timing {
    unit: Unit,
    issue: u64,
    busy: u64,
    latency: u64,
    /// Until a message's payload may be touched again.
    release: u64,
}

/// Mesa's constants. They are fixed here, so that the figure compares with Mesa's on any device.
fn timing(it: &Instruction, target: &Target) -> Timing {
    let grfs = |bytes: usize| (usize::from(it.exec_size) * bytes).div_ceil(MESA_GRF_BYTES) as u64;
    let (latency, grf_units) = (u64::from(target.static_latency), (target.grf_bytes / MESA_GRF_BYTES) as u64);
    let size = grfs(it.execution_type().bytes());
    let written = grfs(it.dst.ty.bytes() * usize::from(it.dst.stride));
    let conflict = if target.has_bank_conflict(it) { written } else { 0 };
    let compute = |unit, issue, busy, latency| Timing { unit, issue, busy, latency, release: 0 };
    let message = |unit, busy, latency, release| Timing { unit, issue: 2, busy, latency, release };
    let fixed = |issue| compute(Unit::None, issue, 0, 0);
    let send = it.send;
    let payload = grf_units * send.map_or(0, |send| u64::from(send.payload_length().unwrap_or(1) + send.second_length));
    let response = grf_units * send.and_then(|send| send.response_length()).map_or(0, u64::from);
    let indirect = it.used_sources().iter().find(|source| matches!(source.place, Place::Indirect { .. }));
    // Mesa does not tell the two data ports apart, and a dword scattered read has the number of the other's atomic.
    let is_atomic = |message| {
        matches!(
            message,
            Message::UntypedAtomic { .. } | Message::TypedAtomic { .. } | Message::DwordScatteredRead { .. }
        )
    };

    match Class::of(it, target) {
        // Mesa times its own IR, where a0 is set up inside the instruction that uses it, a barrier includes its
        // wait, and NOPs do not exist yet.
        _ if it.opcode == Opcode::Nop || it.opcode.awaits_barrier() => fixed(0),
        _ if matches!(it.dst.place, Place::Arf { reg: Arf::Address, .. }) => fixed(0),
        _ if indirect.is_some_and(|source| source.region.vertical == Region::PER_ROW) => {
            compute(Unit::Fpu, 34, 34, latency)
        }
        _ if indirect.is_some() => compute(Unit::Fpu, 18, 4, latency),
        Class::Sync => fixed(0),
        Class::Alu | Class::Integer => compute(Unit::Fpu, 2 * written + conflict, 2 * size, latency),
        // With the deeper pipeline, Mesa has one rate for all types.
        Class::Double | Class::Qword | Class::IntegerMultiply if latency > 8 => {
            compute(Unit::Fpu, 2 * written + conflict, 2 * size, latency)
        }
        Class::Double | Class::Qword | Class::IntegerMultiply | Class::Plane => {
            compute(Unit::Fpu, 4 * written + conflict, 4 * size, 12)
        }
        Class::Math => compute(Unit::Math, (4 * written).saturating_sub(2), 4 * size, 16),
        Class::Pow => compute(Unit::Math, (4 * written).saturating_sub(2), 8 * size, 24),
        Class::IntegerDivide => compute(Unit::Math, 2, 26, 28),
        Class::Branch => fixed(8),
        Class::Barrier => fixed(90),
        Class::EndOfThread => fixed(2),
        Class::Sampler => message(Unit::Sampler, 16 * size, 750 + 2 * payload, 8 + 2 * payload),
        Class::Urb => message(Unit::Urb, 6 * size, 200, 32),
        Class::RenderTarget => message(Unit::RenderCache, 450 * size, 300, 10),
        Class::Interpolator => message(Unit::Interpolator, 14, 90, 0),
        Class::Fence => message(Unit::DataCache, 30, 100, 10),
        _ if send.is_some_and(|send| send.sfid == Sfid::CONSTANT_CACHE) => {
            message(Unit::ConstantCache, 16 * size, 100, 10)
        }
        _ if target.envelope(it).is_some_and(|envelope| is_atomic(envelope.message)) => {
            message(Unit::DataCache, 30 + 400 * size, 100 + 400 * response, 10)
        }
        Class::Memory | Class::Shared | Class::Atomic => message(Unit::DataCache, 20 * size, 100, 10),
    }
}

/// Mesa tracks the GRFs, the flags and the accumulators.
fn tracked(registers: Registers) -> impl Iterator<Item = usize> {
    Registers { address: false, special: false, ..registers }.indices()
}

/// Mesa's "cycles" statistic: one thread's walk over the code in layout order, weighted by 10 per loop level.
///
/// Both arms of every branch count, and there are no caches or other threads, so it is no run time.
pub fn static_cycles(instructions: &[Instruction], target: &Target) -> u64 {
    let mut loops_opened = vec![0; instructions.len()];
    for head in instructions.iter().enumerate().filter_map(|(index, it)| it.loop_head(index)) {
        loops_opened[head] += 1;
    }
    let mut ready = [0u64; Registers::GRFS.end];
    let mut unit_ready = [0u64; UNITS];
    let (mut clock, mut total, mut depth) = (0u64, 0u64, 0u32);
    let mut array_base = 0;
    for (index, it) in instructions.iter().enumerate() {
        let (timing, mut footprint, start) = (timing(it, target), Footprint::named(it, target), clock);
        // Mesa knows which array an indirect source is in. Its start is the constant last added into a0.
        if let Place::Indirect { offset, .. } = it.src[0].place {
            let address = usize::wrapping_add_signed(array_base, offset.into()) % target.file_bytes();
            footprint.reads.grfs.set(address / target.grf_bytes, true);
        }
        if footprint.writes.address {
            array_base = match (it.opcode, it.src[1].place) {
                (Opcode::Add, Place::Immediate(constant)) => constant as usize,
                _ => 0,
            };
        }
        let overwritten = if it.options.no_dd_check { Registers::default() } else { footprint.writes };
        clock = tracked(footprint.reads).chain(tracked(overwritten)).map(|id| ready[id]).fold(clock, u64::max);
        clock = (clock + timing.issue).max(unit_ready[timing.unit as usize]);
        unit_ready[timing.unit as usize] = clock + timing.busy;
        if it.opcode.is_send() {
            footprint.reads.grfs.iter().for_each(|grf| ready[Registers::GRFS.start + grf] = clock + timing.release);
        }
        for id in tracked(footprint.writes) {
            ready[id] = match id {
                _ if Registers::FLAGS.contains(&id) => clock + timing.latency + 4,
                _ if Registers::ACCUMULATORS.contains(&id) => clock + timing.latency.saturating_sub(4),
                _ => clock + timing.latency,
            };
        }
        depth += loops_opened[index];
        total = total.saturating_add((clock - start).saturating_mul(LOOP_WEIGHT.saturating_pow(depth)));
        depth -= u32::from(it.loop_head(index).is_some());
    }
    total
}
