//! Value numbering for everything but arithmetic.
//!
//! A read is reused until its memory may have changed. What depends on the active lanes is reused
//! only in its own region, until lanes leave.

use genlab_semantics::{DoubleOp, FALSE, Op};
use smallvec::smallvec;

use super::accesses::Read;
use super::facts::Facts;
use super::state::Simplifier;
use crate::Operand::{self, Const};
use crate::optimise::effects::Effects;
use crate::{DeviceAccess, Inst, InstKind, Node, Space, Stage, SystemValue, Width};

impl Simplifier<'_> {
    pub(super) fn access(&mut self, mut inst: Inst) {
        if inst.kind == InstKind::Demote && inst.operands[0] == Const(FALSE) {
            return;
        }
        if inst.kind == InstKind::Stranded && inst.operands[0] == Const(FALSE) {
            return self.replaced.set(inst.results[0], Const(FALSE));
        }
        if let InstKind::Double(op) = inst.kind
            && self.fold_double(op, &inst)
        {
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

        let effects = inst.effects(&self.shader.interface);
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

    /// Replaces the results if all operands are constants, and returns whether they are.
    fn fold_double(&mut self, op: DoubleOp, inst: &Inst) -> bool {
        let mut dwords = [0; 6];
        for (dword, operand) in dwords.iter_mut().zip(&inst.operands) {
            let &Const(bits) = operand else { return false };
            *dword = bits;
        }
        self.replaced.set_all(&inst.results, &op.eval(dwords).map(Const)[..op.results()]);
        true
    }

    /// Replaces the results that are known already, and returns whether all were.
    fn reuse_reads(&mut self, inst: &Inst, effects: Effects) -> bool {
        let time = self.accesses.last_change(effects.reads);
        let lanes = effects.convergent.then_some((self.scope, self.departures));
        let mut all_known = true;
        for (position, &result) in (0u32..).zip(&inst.results) {
            let mut read = Read { kind: inst.kind, operands: inst.operands.clone(), part: position, time, lanes };
            if let InstKind::Double(_) = inst.kind {
                // A sum that may be fused must not stand in for one that may not.
                read.part += 2 * inst.float_mode as u32;
            }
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
        let widest = if matches!(interface.stage, Stage::Vertex { .. } | Stage::Geometry { .. }) { 16 } else { 32 };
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
            InstKind::IsHelper | InstKind::Stranded => Facts::BOOLEAN,
            InstKind::Double(op) if op.is_comparison() => Facts::BOOLEAN,
            InstKind::Device { access: DeviceAccess::Load(width), .. } => {
                Facts::range(0, !0 >> (32 - 8 * width.bytes()))
            }
            InstKind::Load { width: Width::Byte, .. } => Facts::range(0, 0xff),
            InstKind::Load { width: Width::Word, .. } => Facts::range(0, 0xffff),
            _ => Facts::default(),
        }
    }
}
