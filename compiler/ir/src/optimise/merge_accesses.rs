//! Merges loads, or stores, of neighbouring dwords into instructions of up to four.
//!
//! Accesses with the same base collect in a group until control flow or an access that may alias
//! closes it. A merged load takes the place of its first member and a merged store that of its last.
//! Bounds are checked and addresses wrap dword by dword, so merging changes neither.

use cranelift_entity::SecondaryMap;
use genlab_semantics::Op;
use smallvec::{SmallVec, smallvec};

use super::cost::is_pushed_load;
use super::edit::{Substitution, each_inst, each_region, push_arith};
use super::effects::Effects;
use crate::{Inst, InstKind, Node, Operand, Region, Shader, Space, Value, Width};

const MAX_DWORDS: i64 = 4;
/// The most groups open at once, and the most members in one. They keep searches short.
const MAX_OPEN_GROUPS: usize = 64;
const MAX_MEMBERS: usize = 256;

pub fn run(shader: &mut Shader) {
    let mut sums = SecondaryMap::new();
    each_inst(&shader.body, &mut |inst| {
        if let (InstKind::Arith(Op::IAdd), &[base, Operand::Const(offset)]) = (inst.kind, &inst.operands[..]) {
            sums[inst.results[0]] = Some((base, offset));
        }
    });
    let mut body = std::mem::take(&mut shader.body);
    let mut merger = Merger { shader, sums, repeated: Substitution::default() };
    each_region(&mut body, &mut |region| merger.region(region));
    merger.repeated.apply(&mut body);
    shader.body = body;
}

#[derive(Clone, Copy)]
struct Member {
    /// In the region.
    position: usize,
    /// The first dword, counted from the group's base, and the one after the last.
    start: i64,
    end: i64,
}

/// What the members of a group share.
#[derive(Clone, Copy, PartialEq)]
struct Key {
    kind: InstKind,
    base: Operand,
    /// The offset from the base, modulo a dword.
    misalignment: u32,
}

struct Group {
    key: Key,
    effects: Effects,
    members: Vec<Member>,
}

struct Merger<'a> {
    shader: &'a mut Shader,
    /// The values that are a base plus a constant.
    sums: SecondaryMap<Value, Option<(Operand, u32)>>,
    /// Results of loads that overlap others in their group.
    repeated: Substitution,
}

impl Merger<'_> {
    fn region(&mut self, region: &mut Region) {
        let mut merged: Vec<(usize, u32, Inst)> = Vec::new();
        let mut absorbed = vec![false; region.nodes.len()];
        for mut group in self.groups(region) {
            group.members.sort_by_key(|member| member.start);
            let is_load = matches!(group.key.kind, InstKind::Load { .. });
            let mut rest = &group.members[..];
            while let Some(first) = rest.first() {
                // A load may read dwords that nothing wants; a store must leave no gap.
                let joins = |pair: &&[Member]| {
                    pair[1].end - first.start <= MAX_DWORDS && (is_load || pair[0].end == pair[1].start)
                };
                let (run, later) = rest.split_at(1 + rest.windows(2).take_while(joins).count());
                rest = later;
                if run.len() > 1 {
                    run.iter().for_each(|member| absorbed[member.position] = true);
                    merged.push(self.merge(group.key, run, region));
                }
            }
        }
        if merged.is_empty() {
            return;
        }
        merged.sort_by_key(|&(position, ..)| position);
        let mut merged = merged.into_iter().peekable();
        for (position, node) in std::mem::take(&mut region.nodes).into_iter().enumerate() {
            if let Some((_, offset, mut inst)) = merged.next_if(|&(place, ..)| place == position) {
                let sum = [inst.operands[0], Operand::Const(offset)];
                inst.operands[0] = push_arith(self.shader, &mut region.nodes, Op::IAdd, &sum);
                region.nodes.push(Node::Inst(inst));
            } else if !absorbed[position] {
                region.nodes.push(node);
            }
        }
    }

    fn groups(&self, region: &Region) -> Vec<Group> {
        let (mut open, mut closed): (Vec<Group>, Vec<Group>) = (Vec::new(), Vec::new());
        for (position, node) in region.nodes.iter().enumerate() {
            let Node::Inst(inst) = node else {
                closed.append(&mut open);
                continue;
            };
            let effects = inst.effects(&self.shader.interface);
            let access = self.access(inst, position);
            if !effects.is_pure() {
                let extends = |group: &Group| {
                    access.is_some_and(|(key, new)| {
                        key == group.key && group.members.iter().all(|old| old.end <= new.start || new.end <= old.start)
                    })
                };
                closed.extend(open.extract_if(.., |group| group.effects.conflicts_with(effects) && !extends(group)));
            }
            let Some((key, member)) = access else { continue };
            let index = open.iter().position(|group| group.key == key).unwrap_or_else(|| {
                open.push(Group { key, effects, members: Vec::new() });
                open.len() - 1
            });
            open[index].members.push(member);
            if open[index].members.len() == MAX_MEMBERS {
                closed.push(open.remove(index));
            } else if open.len() > MAX_OPEN_GROUPS {
                closed.push(open.remove(0));
            }
        }
        closed.append(&mut open);
        closed
    }

    fn access(&self, inst: &Inst, position: usize) -> Option<(Key, Member)> {
        let dwords = match inst.kind {
            _ if inst.volatile => return None,
            InstKind::Load { space: Space::Push, .. } => return None,
            InstKind::Load { width: Width::Dword, .. } if !is_pushed_load(inst, &self.shader.interface) => {
                inst.results.len()
            }
            InstKind::Store { width: Width::Dword, .. } => inst.operands.len() - 1,
            _ => return None,
        };
        let (base, offset) = match inst.operands[0] {
            Operand::Const(address) => (Operand::Const(0), address),
            Operand::Value(address) => self.sums[address].unwrap_or((inst.operands[0], 0)),
        };
        let start = i64::from(offset.cast_signed() >> 2);
        Some((
            Key { kind: inst.kind, base, misalignment: offset % 4 },
            Member { position, start, end: start + dwords as i64 },
        ))
    }

    /// The position, the offset and the instruction, with the base as its address, that replace a run.
    fn merge(&mut self, key: Key, run: &[Member], region: &Region) -> (usize, u32, Inst) {
        let mut inst = Inst::new(key.kind, smallvec![key.base], smallvec![]);
        let mut results: SmallVec<[Option<Value>; 4]> = SmallVec::new();
        for member in run {
            let Node::Inst(part) = &region.nodes[member.position] else { unreachable!("members are instructions") };
            inst.line = inst.line.min(part.line);
            inst.operands.extend_from_slice(&part.operands[1..]);
            for (index, &result) in ((member.start - run[0].start) as usize..).zip(&part.results) {
                results.resize(results.len().max(index + 1), None);
                match results[index] {
                    Some(first) => self.repeated.set(result, Operand::Value(first)),
                    None => results[index] = Some(result),
                }
            }
        }
        inst.results.extend(results.into_iter().map(|result| result.unwrap_or_else(|| self.shader.new_value())));
        let positions = run.iter().map(|member| member.position);
        let position = if inst.results.is_empty() { positions.max() } else { positions.min() };
        (position.expect("a run has members"), (run[0].start as u32) << 2 | key.misalignment, inst)
    }
}
