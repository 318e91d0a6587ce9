//! Gives a load the value that its lane has just stored there. Another lane that stored to the same
//! address would be racing.
//!
//! Out of bounds the store is dropped and the load gives zero. So the value is taken as it is only if the
//! address is known to be in bounds, or if all that comes of it is stored there again. Otherwise it takes a
//! test of the address, which pays if it saves several loads.

use cranelift_entity::SecondaryMap;
use genlab_semantics::Op;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::cells::{Cell, Place, cells};
use super::recent::Recent;
use crate::Operand::{self, Const};
use crate::optimise::edit::{Substitution, children, count_uses, each_region, push_arith};
use crate::optimise::simplify::Findings;
use crate::{Inst, InstKind, Interface, Node, Region, Shader, Space, Value};

/// The fewest loads of one place that are worth a test of its address.
const LOADS_PER_TEST: usize = 3;

/// Returns whether a load was replaced. It is left for dead-code removal.
pub fn run(shader: &mut Shader, findings: &Findings) -> bool {
    let mut search = Search { interface: &shader.interface, findings, stored: Recent::new(), found: Vec::new() };
    search.region(&shader.body, 0);
    let found = search.found;
    if found.is_empty() {
        return false;
    }
    let destinations = destinations(shader, findings);
    let (free, mut tested): (Vec<Reload>, Vec<Reload>) = found.into_iter().partition(|reload| {
        reload.cell.is_in_bounds(&shader.interface) || destinations[reload.result] == Some(reload.cell.place)
    });
    let mut loads: FxHashMap<Place, usize> = FxHashMap::default();
    tested.iter().for_each(|reload| *loads.entry(reload.cell.place).or_default() += 1);
    tested.retain(|reload| loads[&reload.cell.place] >= LOADS_PER_TEST);

    let mut replaced = Substitution::default();
    free.iter().for_each(|reload| replaced.set(reload.result, reload.stored));
    let tested: FxHashMap<Value, Reload> = tested.into_iter().map(|reload| (reload.result, reload)).collect();
    let mut body = std::mem::take(&mut shader.body);
    each_region(&mut body, &mut |region| {
        for node in std::mem::take(&mut region.nodes) {
            if let Node::Inst(inst) = &node {
                for reload in inst.results.iter().filter_map(|result| tested.get(result)) {
                    replaced.set(reload.result, reload.zero_out_of_bounds(shader, &mut region.nodes));
                }
            }
            region.nodes.push(node);
        }
    });
    replaced.apply(&mut body);
    shader.body = body;
    !free.is_empty() || !tested.is_empty()
}

/// A dword that is loaded back.
struct Reload {
    result: Value,
    cell: Cell,
    stored: Operand,
}

impl Reload {
    fn zero_out_of_bounds(&self, shader: &mut Shader, nodes: &mut Vec<Node>) -> Operand {
        let Place { space, base, offset } = self.cell.place;
        let mut size = Const(shader.interface.shared_bytes);
        if let Space::Buffer(buffer) = space {
            let result = shader.new_value();
            nodes.push(Node::Inst(Inst::new(InstKind::BufferSize(buffer), smallvec![], smallvec![result])));
            size = Operand::Value(result);
        }
        let address = push_arith(shader, nodes, Op::IAdd, &[base, Const(offset)]);
        let last_byte = push_arith(shader, nodes, Op::Or, &[address, Const(3)]);
        let in_bounds = push_arith(shader, nodes, Op::ULt, &[last_byte, size]);
        push_arith(shader, nodes, Op::Select, &[in_bounds, self.stored, Const(0)])
    }
}

struct Search<'a> {
    interface: &'a Interface,
    findings: &'a Findings,
    /// What was stored, and how deep in the nesting.
    stored: Recent<(Operand, usize)>,
    found: Vec<Reload>,
}

impl Search<'_> {
    fn region(&mut self, region: &Region, depth: usize) {
        for node in &region.nodes {
            match node {
                Node::Inst(inst) => self.inst(inst, depth),
                Node::Loop(_) => self.stored.clear(),
                Node::If(_) => {}
            }
            children(node).for_each(|child| self.region(child, depth + 1));
        }
        self.stored.retain(|(_, stored_at)| stored_at < depth);
    }

    fn inst(&mut self, inst: &Inst, depth: usize) {
        let (effects, cells) = (inst.effects(self.interface), cells(inst, self.findings));
        if effects.is_observable() {
            self.stored.disturb(effects, &cells, self.interface);
            for (&cell, &value) in cells.iter().zip(inst.operands.iter().skip(1)) {
                self.stored.set(cell, effects, (value, depth));
            }
        } else {
            for (&cell, &result) in cells.iter().zip(&inst.results) {
                self.found.extend(self.stored.get(cell.place).map(|(stored, _)| Reload { result, cell, stored }));
            }
        }
    }
}

/// For each value that serves only to compute what is stored to one place, that place.
fn destinations(shader: &mut Shader, findings: &Findings) -> SecondaryMap<Value, Option<Place>> {
    // The uses that are not known to lead to the value's place.
    let mut other_uses = count_uses(shader);
    let mut places: SecondaryMap<Value, Option<Place>> = SecondaryMap::new();
    for inst in shader.body.instructions().into_iter().rev() {
        inst.results.iter().filter(|&&result| other_uses[result] > 0).for_each(|&result| places[result] = None);
        let flows: Vec<(Operand, Place)> = match inst.kind {
            InstKind::Arith(_) => {
                inst.operands.iter().filter_map(|&operand| Some((operand, places[inst.results[0]]?))).collect()
            }
            InstKind::Store { .. } => {
                inst.operands[1..].iter().copied().zip(cells(inst, findings).iter().map(|cell| cell.place)).collect()
            }
            _ => continue,
        };
        for (operand, place) in flows {
            if let Operand::Value(value) = operand
                && *places[value].get_or_insert(place) == place
            {
                other_uses[value] -= 1;
            }
        }
    }
    places
}
