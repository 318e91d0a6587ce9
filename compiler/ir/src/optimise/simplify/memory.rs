//! Value numbering for everything but arithmetic, and a common form for addresses.
//!
//! A read is keyed by the time at which its memory last changed, so a write, barrier or fence
//! forgets earlier reads without touching the table. Entering a loop counts as a change. What depends
//! on the active lanes is keyed by those too: it is reused in its own region, until lanes leave.
//!
//! Addresses that differ by a constant are rebuilt as the first of them plus that constant. That
//! never takes more than one instruction, and it shows which accesses are neighbours.

use cranelift_entity::SecondaryMap;
use genlab_semantics::{FALSE, Op};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Simplifier;
use super::facts::Facts;
use crate::Operand::{self, Const};
use crate::{Effects, Inst, InstKind, Memory, Node, Space, Stage, SystemValue, Value, Variable, Width};

/// How many operations deep an address is taken apart.
const ADDRESS_DEPTH: u32 = 6;

type Time = u32;

/// A sum of values with factors, sorted by value.
type Terms = SmallVec<[(Value, u32); 4]>;

/// One result of an instruction that changes nothing.
#[derive(PartialEq, Eq, Hash)]
struct Read {
    kind: InstKind,
    operands: SmallVec<[Operand; 3]>,
    /// The position among the results, or for a load the bytes from its operand.
    part: u32,
    time: Time,
    /// The region and its departures so far, if the active lanes matter.
    lanes: Option<(u32, u32)>,
}

#[derive(Default)]
pub struct Accesses {
    /// What was read, and the region where that is known.
    reads: FxHashMap<Read, (Operand, u32)>,
    /// An address with these terms, its constant part, and the region whose facts showed that.
    addresses: FxHashMap<Terms, (Operand, u32, u32)>,
    now: Time,
    loop_entered: Time,
    global_changed: Time,
    shared_changed: Time,
    outputs_changed: Time,
    variable_changed: SecondaryMap<Variable, Time>,
}

impl Accesses {
    /// Returns what `leave_loop` needs.
    pub fn enter_loop(&mut self) -> Time {
        self.now += 1;
        std::mem::replace(&mut self.loop_entered, self.now)
    }

    pub fn leave_loop(&mut self, outer: Time) {
        self.loop_entered = outer;
    }

    fn change(&mut self, memory: Memory) {
        self.now += 1;
        if memory.global {
            self.global_changed = self.now;
        }
        if memory.shared {
            self.shared_changed = self.now;
        }
        if memory.outputs {
            self.outputs_changed = self.now;
        }
        if let Some(variable) = memory.variable {
            self.variable_changed[variable] = self.now;
        }
    }

    fn last_change(&self, memory: Memory) -> Time {
        let times = [
            memory.global.then_some(self.global_changed),
            memory.shared.then_some(self.shared_changed),
            memory.outputs.then_some(self.outputs_changed),
            memory.variable.map(|variable| self.variable_changed[variable]),
        ];
        times.into_iter().flatten().max().map_or(0, |time| time.max(self.loop_entered))
    }
}

impl Simplifier<'_> {
    pub(super) fn access(&mut self, mut inst: Inst) {
        if inst.kind == InstKind::Demote && inst.operands[0] == Const(FALSE) {
            return;
        }
        if let InstKind::Load { .. }
        | InstKind::Store { .. }
        | InstKind::Atomic { .. }
        | InstKind::LoadVariable(_)
        | InstKind::StoreVariable(_) = inst.kind
        {
            inst.operands[0] = self.common_address(inst.operands[0]);
        }
        let facts = self.result_facts(inst.kind);
        inst.results.iter().for_each(|&result| self.define(result, facts));

        let effects = inst.kind.effects(&self.shader.interface);
        if effects.is_observable() {
            self.accesses.change(effects.writes);
            // Only variables give back what was stored: other memory drops stores out of bounds.
            if let InstKind::StoreVariable(variable) = inst.kind {
                let (kind, time) = (InstKind::LoadVariable(variable), self.accesses.now);
                let read = Read { kind, operands: smallvec![inst.operands[0]], part: 0, time, lanes: None };
                self.accesses.reads.insert(read, (inst.operands[1], self.scope));
            }
        } else if self.reuse_reads(&inst, effects) {
            return;
        }
        self.nodes.push(Node::Inst(inst));
    }

    /// Replaces the results that are known already, and returns whether all were.
    fn reuse_reads(&mut self, inst: &Inst, effects: Effects) -> bool {
        let time = self.accesses.last_change(effects.reads);
        let lanes = effects.convergent.then_some((self.scope, self.departures));
        let mut all_known = true;
        for (position, &result) in (0u32..).zip(&inst.results) {
            let mut read = Read { kind: inst.kind, operands: inst.operands.clone(), part: position, time, lanes };
            if let InstKind::Load { space, width } = inst.kind {
                let (base, offset) = match inst.operands[0] {
                    Const(offset) => (Const(0), offset),
                    address => self.with_constant(Op::IAdd, address).unwrap_or((address, 0)),
                };
                (read.operands[0], read.part) = (base, offset.wrapping_add(4 * position));
                if (space, width, base) == (Space::Constant, Width::Dword, Const(0)) {
                    let entry = self.shader.constants.get(read.part as usize / 4);
                    self.replaced.set(result, Const(entry.copied().unwrap_or(0)));
                    continue;
                }
            }
            match self.accesses.reads.get(&read) {
                Some(&(earlier, scope)) if self.open[scope as usize] => self.replaced.set(result, earlier),
                _ => {
                    self.accesses.reads.insert(read, (Operand::Value(result), self.scope));
                    all_known = false;
                }
            }
        }
        all_known
    }

    fn result_facts(&self, kind: InstKind) -> Facts {
        let interface = &self.shader.interface;
        let widest = if interface.stage.is_always_simd8() { 8 } else { 32 };
        match kind {
            InstKind::System(value) => match (value, &interface.stage) {
                (SystemValue::LocalIndex, _) => Facts::range(0, interface.invocations() - 1),
                (SystemValue::ThreadIndex, _) => Facts::range(0, (interface.invocations() - 1) / 8),
                (SystemValue::ThreadCount, _) => Facts::range(1, interface.invocations().div_ceil(8)),
                (SystemValue::LaneIndex, _) => Facts::range(0, widest - 1),
                (SystemValue::SubgroupSize, _) => Facts::range(8, widest),
                (SystemValue::InvocationId, Stage::Geometry { invocations, .. }) => Facts::range(0, invocations - 1),
                (SystemValue::PixelX | SystemValue::PixelY, _) => Facts::range(0, 0xffff),
                (SystemValue::FrontFacing, _) => Facts::BOOLEAN,
                _ => Facts::default(),
            },
            InstKind::IsHelper => Facts::BOOLEAN,
            InstKind::Load { width: Width::Byte, .. } => Facts::range(0, 0xff),
            InstKind::Load { width: Width::Word, .. } => Facts::range(0, 0xffff),
            _ => Facts::default(),
        }
    }

    fn common_address(&mut self, address: Operand) -> Operand {
        let mut terms = Terms::new();
        let offset = self.collect_terms(address, 1, ADDRESS_DEPTH, &mut terms);
        terms.retain(|&mut (_, factor)| factor != 0);
        if terms.is_empty() {
            return Const(offset);
        }
        terms.sort_unstable();
        if let Some(&(earlier, its_offset, scope)) = self.accesses.addresses.get(&terms)
            && self.open[scope as usize]
        {
            return self.binary(Op::IAdd, earlier, Const(offset.wrapping_sub(its_offset)));
        }
        self.accesses.addresses.insert(terms, (address, offset, self.scope));
        address
    }

    /// Adds `operand * factor` to the terms, and returns its constant part. All of it wraps.
    fn collect_terms(&self, operand: Operand, factor: u32, depth: u32, terms: &mut Terms) -> u32 {
        let value = match operand {
            Const(constant) => return constant.wrapping_mul(factor),
            Operand::Value(value) => value,
        };
        let mut collect = |operand, factor| {
            // Constants are free, so that `x` and `x + k` are taken apart to the same depth.
            let free = self.with_constant(Op::IAdd, Operand::Value(value)).is_some();
            self.collect_terms(operand, factor, depth - u32::from(!free), terms)
        };
        match self.definition(operand).filter(|_| depth > 0) {
            Some((Op::IAdd, [a, b, _])) => collect(a, factor).wrapping_add(collect(b, factor)),
            Some((Op::Or, [a, b, _])) if self.facts(a).bits & self.facts(b).bits == 0 => {
                collect(a, factor).wrapping_add(collect(b, factor))
            }
            Some((Op::ISub, [a, b, _])) => collect(a, factor).wrapping_add(collect(b, factor.wrapping_neg())),
            Some((Op::IMul, [a, Const(k), _])) => collect(a, factor.wrapping_mul(k)),
            Some((Op::Shl, [a, Const(count), _])) => collect(a, factor.wrapping_shl(count)),
            _ => {
                match terms.iter_mut().find(|term| term.0 == value) {
                    Some(term) => term.1 = term.1.wrapping_add(factor),
                    None => terms.push((value, factor)),
                }
                0
            }
        }
    }
}
