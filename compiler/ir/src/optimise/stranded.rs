//! Makes the tests cheaper by which discarded lanes leave loops.
//!
//! A loop that is certain to end needs none. Where nothing in or after a loop reads other lanes,
//! discarded lanes have no one left to help, and leave at once.

use genlab_semantics::FALSE;

use super::edit::{Substitution, each_inst};
use super::simplify::Findings;
use super::trip_count::{find_end, has_one_continue};
use crate::{Inst, InstKind, Interface, Loop, Node, Operand, Region, Shader, Stage};

/// The most iterations that discarded lanes may run for nothing.
const MAX_ITERATIONS: u32 = 1024;

/// Returns whether a test was replaced.
pub fn run(shader: &mut Shader, findings: &Findings) -> bool {
    if !matches!(shader.interface.stage, Stage::Fragment { .. }) {
        return false;
    }
    let (interface, replaced) = (&shader.interface, Substitution::default());
    let mut walk = Walk { interface, findings, helpers_needed: false, replaced, changed: false };
    walk.region(&mut shader.body);
    if walk.changed {
        walk.replaced.apply(&mut shader.body);
    }
    walk.changed
}

/// Goes backwards.
struct Walk<'a> {
    interface: &'a Interface,
    findings: &'a Findings,
    /// Something that can run after this point reads other lanes.
    helpers_needed: bool,
    replaced: Substitution,
    changed: bool,
}

impl Walk<'_> {
    fn region(&mut self, region: &mut Region) {
        for node in region.nodes.iter_mut().rev() {
            match node {
                Node::Inst(inst) => self.pass(inst),
                Node::If(branch) => {
                    self.region(&mut branch.otherwise);
                    self.region(&mut branch.then);
                }
                Node::Loop(repeat) => {
                    each_inst(&repeat.body, &mut |inst| self.pass(inst));
                    self.replace_test(repeat);
                    self.region(&mut repeat.body);
                }
            }
        }
    }

    fn pass(&mut self, inst: &Inst) {
        self.helpers_needed |= inst.kind != InstKind::Stranded && inst.effects(self.interface).convergent;
    }

    fn replace_test(&mut self, repeat: &mut Loop) {
        let test = repeat.body.nodes.iter().enumerate().find_map(|(position, node)| match node {
            Node::Inst(inst) if inst.kind == InstKind::Stranded => Some((position, inst.operands[0], inst.results[0])),
            _ => None,
        });
        let Some((position, discarded, result)) = test else { return };
        if has_one_continue(repeat) && find_end(repeat, MAX_ITERATIONS, self.findings).is_some() {
            self.replaced.set(result, Operand::Const(FALSE));
        } else if !self.helpers_needed {
            self.replaced.set(result, discarded);
        } else {
            return;
        }
        repeat.body.nodes.remove(position);
        self.changed = true;
    }
}
