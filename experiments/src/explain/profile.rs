//! Joins a compilation's trace with the simulator's counts.

use std::collections::BTreeMap;

use genlab_backend::trace::{Purpose, Trace, TracedValue, ValueClass};
use genlab_model::analysis::{reads, writes};
use genlab_model::problem::{Edit, InstKind};
use genlab_reports::explain::{Block, Instruction, Loop, Profile, Role, Segment, Spill, Step, Value};
use genlab_reports::{Key, Row, Status};
use genlab_simulator::Stall;

use super::waits;
use crate::cell::metrics;
use crate::{Built, Execution, Failure, Setup};

/// Starts the label of a value that the source does not name, as in `compile --emit mir`.
pub(super) const UNNAMED: char = '%';

pub(super) fn assemble(built: &Built, trace: &Trace, execution: &Execution, setup: &Setup) -> Result<Profile, Failure> {
    let (problem, stats) = (&trace.problem, &execution.stats);
    let decoded = genlab_isa::decode(&built.compiled.kernel.code, setup.device.target)
        .map_err(|error| Failure::new(Status::Crash, error))?;
    let steps = steps(trace);
    let (mut spills, spill_of) = spills(trace, &steps);

    let value_lines = value_lines(trace, &steps);
    let mut code = Vec::new();
    for ((instruction, purpose), counted) in decoded.instructions.iter().zip(&trace.purposes).zip(&stats.instructions) {
        let (role, value) = (role(trace, purpose), purpose.edit.and_then(|edit| trace.edit_values[edit]));
        let spill = matches!(role, Role::Spill | Role::Fill).then(|| spill_of[&web(trace, value)]);
        if let Some(spill) = spill.filter(|_| instruction.send.is_some()) {
            spills[spill].messages[usize::from(role == Role::Fill)] += 1;
            spills[spill].executed[usize::from(role == Role::Fill)] += counted.executions;
        }
        let cycles = std::array::from_fn(|cause| match cause.checked_sub(1) {
            None => counted.issue_cycles,
            Some(stall) => counted.stalls[Stall::ALL[stall]],
        });
        let (text, step) = (format!("{:#}", instruction.text(setup.device.target)), purpose.step.as_u32() as usize);
        // Edits on an edge stand before a jump, which has no line.
        let line = steps[step].line.or_else(|| value_lines[value?]).or_else(|| spills[spill?].line);
        let runs = counted.executions;
        code.push(Instruction { text, step, line, role, value, spill, runs, cycles, waits: Vec::new() });
    }
    waits::attribute(&decoded.instructions, &stats.instructions, &mut code, setup.device.target);

    let (suite, shader, entry) = Default::default();
    let (configuration, seed, scheduler_seed) = setup.identity();
    let key = Key { suite, shader, entry, configuration, seed, scheduler_seed, workload_seed: 0 };
    let mut row = Row::new(key, Status::Ok);
    metrics::record_build(&mut row, built, &setup.device);
    row.metrics.extend(execution.metrics.iter());

    let value = |(index, value): (usize, &TracedValue)| Value {
        label: label(value, index),
        lane: value.class == ValueClass::Lane,
        step: value.def.as_u32() as usize,
        spill: spill_of.get(&Some(value.spilled_as)).copied(),
    };
    let blocks = problem
        .blocks
        .values()
        .map(|block| Block { steps: block.range.clone(), in_loop: block.in_loop.map(|id| id.as_u32() as usize) });
    let loops = problem.loops.values().map(|it| Loop {
        steps: problem.blocks[it.header].range.start..problem.blocks[it.last].range.end,
        depth: it.depth,
    });
    let ends = |range: &std::ops::Range<u32>| [range.start, range.end];
    Ok(Profile {
        metrics: row.metrics,
        simd: problem.simd,
        cycles: stats.cycles,
        registers: trace.registers.clone(),
        steps,
        blocks: blocks.collect(),
        loops: loops.collect(),
        values: trace.values.iter().enumerate().map(value).collect(),
        segments: trace
            .segments
            .iter()
            .map(|it| Segment(it.value, it.dwords.as_ref().map(ends), ends(&it.during)))
            .collect(),
        code,
        spills,
    })
}

fn steps(Trace { problem, steps, .. }: &Trace) -> Vec<Step> {
    let mut grfs = [0; 2];
    let steps = problem.insts.iter().zip(steps).map(|((inst, info), step)| {
        // As in `max_pressure`, what makes no code does not count.
        if !matches!(info.kind, InstKind::Label | InstKind::Jump { .. }) {
            grfs = [step.lane_grfs, step.thread_grfs];
        }
        Step {
            block: info.block.as_u32() as usize,
            line: step.line.expand().map(|line| line.as_u32() as usize),
            grfs,
            values: writes(problem, inst).chain(reads(problem, inst)).map(|value| value.as_u32() as usize).collect(),
        }
    });
    steps.collect()
}

/// Each value's line: where it is defined, or else the first that uses its variable. A loop's parameters have only that.
fn value_lines(trace: &Trace, steps: &[Step]) -> Vec<Option<usize>> {
    let mut first_uses = BTreeMap::new();
    for (step, line) in steps.iter().filter_map(|step| Some((step, step.line?))) {
        for &value in &step.values {
            first_uses.entry(label(&trace.values[value], value)).or_insert(line);
        }
    }
    let line = |(index, value): (usize, &TracedValue)| {
        steps[value.def.as_u32() as usize].line.or_else(|| first_uses.get(&label(value, index)).copied())
    };
    trace.values.iter().enumerate().map(line).collect()
}

fn role(trace: &Trace, purpose: &Purpose) -> Role {
    match purpose.edit.map(|edit| trace.allocation.edits[edit].1) {
        Some(Edit::Spill { .. }) => Role::Spill,
        Some(Edit::Fill { .. }) => Role::Fill,
        Some(Edit::Remat { .. }) => Role::Remat,
        Some(_) => Role::Move,
        None if trace.problem.insts[purpose.step].kind == InstKind::Copy => Role::Move,
        None => Role::Program,
    }
}

fn label(value: &TracedValue, index: usize) -> String {
    let number = value.selected_as.map_or_else(|| format!("v{index}"), |register| format!("{UNNAMED}{register}"));
    match (&value.name, value.class) {
        (Some(name), _) => name.to_string(),
        (None, ValueClass::Lane) => number,
        (None, ValueClass::Scalar) => "a scalar".to_owned(),
        (None, ValueClass::Payload) => "thread payload".to_owned(),
        (None, ValueClass::Block) => "a header, constants or a temporary".to_owned(),
    }
}

/// What the spills and fills of a value are gathered under.
fn web(trace: &Trace, value: Option<usize>) -> Option<usize> {
    value.map(|value| trace.values[value].spilled_as)
}

/// The spills without their messages, and the index of each web's.
fn spills(trace: &Trace, steps: &[Step]) -> (Vec<Spill>, BTreeMap<Option<usize>, usize>) {
    let (mut spills, mut indices) = (Vec::new(), BTreeMap::new());
    for (&(inst, edit), &value) in trace.allocation.edits.iter().zip(&trace.edit_values) {
        if edit.spill_slot().is_some() {
            let index = *indices.entry(web(trace, value)).or_insert_with(|| {
                let label = "(never read again)".to_owned();
                spills.push(Spill {
                    members: value.is_none().then(|| label.clone()).into_iter().collect(),
                    label,
                    ..Spill::default()
                });
                spills.len() - 1
            });
            spills[index].cost += trace.problem.frequency(inst);
        }
    }
    // Of a web's values, the first that has a name, or else a number that the other side knows, speaks for it.
    let mut ranks = vec![0; spills.len()];
    for (index, value) in trace.values.iter().enumerate() {
        let Some(&spill) = indices.get(&Some(value.spilled_as)) else { continue };
        let rank = if value.name.is_some() { 3 } else { 1 + u8::from(value.selected_as.is_some()) };
        if rank > ranks[spill] {
            (ranks[spill], spills[spill].label) = (rank, label(value, index));
        }
        spills[spill].members.extend((rank > 1).then(|| label(value, index)));
        spills[spill].line = spills[spill].line.or(steps[value.def.as_u32() as usize].line);
    }
    (spills, indices)
}
