//! Selects what reads other lanes: derivatives and subgroup operations.
//!
//! An inactive lane's bytes are whatever the allocator left there. So unless all lanes are active,
//! the value is first copied, under the mask, into a temporary that holds a neutral value.

use genlab_ir::semantics::{Op as IrOp, identity};
use genlab_ir::{self as ir, Operand};

use super::Selector;
use crate::mir::{Class, Inst, Op, Scan};

impl Selector<'_> {
    pub(super) fn derivative(&mut self, y: bool, fine: bool, inst: &ir::Inst) {
        let value = self.raw(inst.operands[0]);
        let derivative = Inst::new(Op::Derivative { y, fine }, [self.define(inst.results[0])], [value]);
        if self.function.target.restrictions.lanes_stay_in_place {
            self.push_with_temp(derivative, 2 * self.function.grid.piece_grfs());
        } else if self.block().converged && value.plain().is_some_and(|reg| self.function.is_lane(reg)) {
            self.push(derivative);
        } else {
            self.push_with_temp(derivative, self.function.grid.slot_grfs());
        }
    }

    pub(super) fn ballot(&mut self, inst: &ir::Inst) {
        let (condition, invert) = self.condition(inst.operands[0]);
        let def = self.define(inst.results[0]);
        self.push(Inst::new(Op::Ballot { invert }, [def], [condition]));
    }

    pub(super) fn shuffle(&mut self, inst: &ir::Inst) {
        let def = self.define(inst.results[0]);
        if matches!(inst.operands[1], Operand::Value(_)) {
            self.function.classes[def] = Class::Lane;
        }
        self.push_with_temp(
            Inst::new(Op::Shuffle, [def], self.raw_all(&inst.operands)),
            self.function.grid.slot_grfs(),
        );
    }

    pub(super) fn scan(&mut self, op: IrOp, exclusive: bool, inst: &ir::Inst) {
        self.push_scan(Scan { exclusive, ..self.inclusive_scan(op) }, inst);
    }

    /// A `cluster` of 0 stands for all lanes.
    pub(super) fn reduce(&mut self, op: IrOp, cluster: u32, inst: &ir::Inst) {
        let lanes = self.function.lanes();
        let cluster = if cluster == 0 { lanes } else { cluster.min(lanes.into()) as u8 };
        self.push_scan(Scan { cluster: Some(cluster), ..self.inclusive_scan(op) }, inst);
    }

    fn inclusive_scan(&self, op: IrOp) -> Scan {
        Scan { alu: self.instruction_for(op), identity: identity(op).unwrap_or(0), exclusive: false, cluster: None }
    }

    /// An exclusive scan shifts the identity in from one more GRF. Partial products, and shifted operands, need a slot.
    fn push_scan(&mut self, scan: Scan, inst: &ir::Inst) {
        let machine = Inst::new(Op::Scan(scan), [self.define(inst.results[0])], self.raw_all(&inst.operands));
        let target = self.function.target;
        let copies = if scan.multiplies_by_words(target) || scan.shifts_as_integers(target) { 2 } else { 1 };
        self.push_with_temp(machine, copies * self.function.grid.slot_grfs() + u8::from(scan.exclusive));
    }
}
