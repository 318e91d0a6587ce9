//! The steady state: a dispatch in the middle of an endless run of its own repeats.
//!
//! The dispatch is executed once, and its traces are replayed over and over, with no gap between repeats. The measured
//! repeats have fillers before and after them, so they see neither an empty subslice nor cold caches.
//!
//! Repeats stand for further workgroups of a larger dispatch, which would bring their own data but read the same
//! parameters and tables. So a cache line that most workgroups touch is common to all repeats, and each repeat has its
//! own copy of any other. The repeats of a draw use the same textures and buffers throughout.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Range;

use super::feed::{Feed, Role};
use super::memory::SharedUnits;
use crate::execute::Dispatch;
use crate::trace::{Service, Trace, Transfer};
use crate::{Cause, Fault};

/// The most that the traces of a dispatch may hold together, about 256 MB.
const MAX_TRACE_ENTRIES: usize = 1 << 26;
/// The most instructions that the measured repeats may have together, which takes minutes to time.
const MAX_INSTRUCTIONS: u64 = 20_000_000_000;

/// How the workgroups of a dispatch use one cache line.
#[derive(Clone, Copy, Default)]
struct Use {
    groups: usize,
    /// The latest of those, counted from 1.
    last_group: usize,
    written: bool,
    sampled: bool,
}

struct Recorded {
    trace: Trace,
    /// For each of its lines, whether every repeat has its own.
    is_own: Vec<bool>,
}

/// The workgroups of a dispatch, over and over.
pub(super) struct Repeats {
    /// Workgroup after workgroup.
    threads: Vec<Recorded>,
    threads_per_group: usize,
    own_lines: Vec<(u32, Use)>,
    common_lines: Vec<(u32, Use)>,
    /// How many lines apart the data of successive repeats lie.
    stride: u32,
    /// How many workgroups the measured repeats have.
    to_measure: u64,
    /// How many workgroups have started, how many may, and which are measured.
    started: u64,
    limit: u64,
    measured: Range<u64>,
}

impl Repeats {
    /// Executes the whole dispatch.
    pub fn record(dispatch: &mut Dispatch, count: NonZeroU32) -> Result<Self, Fault> {
        let (threads_per_group, count) = (dispatch.threads_per_group(), u64::from(count.get()));
        let (mut traces, mut entries) = (Vec::new(), 0);
        while dispatch.run_group()? {
            for thread in 0..threads_per_group {
                let trace = std::mem::take(dispatch.trace_mut(thread));
                entries += trace.entries() + size_of::<Recorded>() / 4;
                traces.push(trace);
            }
            if entries > MAX_TRACE_ENTRIES || dispatch.executed().saturating_mul(count) > MAX_INSTRUCTIONS {
                return Err(Cause::RepeatLimit(count).into());
            }
        }

        let (groups, uses) = (traces.len() / threads_per_group, line_uses(&traces, threads_per_group));
        let is_common = |usage: &Use| dispatch.is_draw() || (usage.groups > 1 && 2 * usage.groups > groups);
        let recorded = |trace: Trace| {
            let is_own = trace.touched().map(|(access, line)| access.service.is_global() && !is_common(&uses[&line]));
            Recorded { is_own: is_own.collect(), trace }
        };
        let threads = traces.into_iter().map(recorded).collect();
        // Line numbers wrap round. With an odd stride they meet old ones only after many times what any cache holds.
        let stride = uses.keys().next_back().map_or(0, |&last| last.wrapping_add(1)) | 1;
        let (common_lines, own_lines) = uses.into_iter().partition(|(_, usage)| is_common(usage));
        let to_measure = count * groups as u64;
        Ok(Repeats {
            threads,
            threads_per_group,
            own_lines,
            common_lines,
            stride,
            to_measure,
            started: 0,
            limit: 0,
            measured: 0..0,
        })
    }

    /// Gives so many more fillers, and then nothing.
    pub fn run_only(&mut self, fillers: u64) {
        self.limit = self.started + fillers;
    }

    /// Gives so many more fillers, then the measured repeats, and then fillers without end.
    pub fn measure_after(&mut self, fillers: u64) {
        let first = self.started + fillers;
        (self.measured, self.limit) = (first..first + self.to_measure, u64::MAX);
    }

    /// Leaves the caches as earlier repeats would have: full, and as dirty. Timing those would take hundreds of waves,
    /// and until then a write would never cost a write-back.
    pub fn warm(&self, units: &mut SharedUnits) {
        // Twice their size fills nearly every set.
        let earlier = (2 * units.cached_lines()).checked_div(self.own_lines.len()).map_or(0, |repeats| repeats + 1);
        for back in (1..=earlier as u32).rev() {
            for &(line, usage) in &self.own_lines {
                units.warm(line.wrapping_sub(back.wrapping_mul(self.stride)), usage.written, usage.sampled);
            }
        }
        self.common_lines.iter().for_each(|&(line, usage)| units.warm(line, usage.written, usage.sampled));
    }
}

/// Of the lines of buffers and images.
fn line_uses(traces: &[Trace], threads_per_group: usize) -> BTreeMap<u32, Use> {
    let mut uses: BTreeMap<u32, Use> = BTreeMap::new();
    for (group, traces) in (1..).zip(traces.chunks(threads_per_group)) {
        for (access, line) in traces.iter().flat_map(Trace::touched).filter(|(access, _)| access.service.is_global()) {
            let usage = uses.entry(line).or_default();
            usage.groups += usize::from(std::mem::replace(&mut usage.last_group, group) != group);
            usage.written |= access.transfer != Transfer::Read;
            usage.sampled |= access.service == Service::Sampler;
        }
    }
    uses
}

impl Feed for Repeats {
    fn advance(&mut self) -> Result<Option<Role>, Fault> {
        if self.started == self.limit || self.threads.is_empty() {
            return Ok(None);
        }
        let role = if self.measured.contains(&self.started) { Role::Measured } else { Role::Filler };
        self.started += 1;
        Ok(Some(role))
    }

    fn load(&mut self, thread: usize, trace: &mut Trace) {
        let (number, groups) = (self.started - 1, (self.threads.len() / self.threads_per_group) as u64);
        let recorded = &self.threads[(number % groups) as usize * self.threads_per_group + thread];
        let offset = ((number / groups) as u32).wrapping_mul(self.stride);
        trace.copy_from(&recorded.trace);
        for (line, &is_own) in trace.lines.iter_mut().zip(&recorded.is_own) {
            *line = line.wrapping_add(u32::from(is_own) * offset);
        }
    }

    fn has_only_fillers(&self) -> bool {
        !self.measured.is_empty() && self.started >= self.measured.end
    }
}

/// The time that the measured threads take up, if each cycle is divided equally among the threads that are resident.
#[derive(Default)]
pub(super) struct Share {
    /// By [`Role`].
    resident: [u32; 2],
    cycles: f64,
}

impl Share {
    pub fn start(&mut self, role: Role) {
        self.resident[role as usize] += 1;
    }

    /// A thread ends, so many cycles after the one before it.
    pub fn end(&mut self, role: Role, elapsed: u64) {
        let [measured, fillers] = self.resident.map(f64::from);
        self.cycles += elapsed as f64 * measured / (measured + fillers);
        self.resident[role as usize] -= 1;
    }

    pub fn has_only_fillers(&self) -> bool {
        self.resident[Role::Measured as usize] == 0
    }

    pub fn cycles(&self) -> u64 {
        self.cycles.ceil() as u64
    }
}
