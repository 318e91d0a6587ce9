//! Puts the halves of doubles and of 64-bit addresses side by side, where the hardware wants them so.
//!
//! A lane owns one dword of a slot. So a 64-bit value is two ordinary values, and no slot can be a `df` operand: writing
//! one lane's qword would destroy a dword of its neighbour, which may be parked. The *packed* form is a thread value
//! instead, which the checker already keeps apart from parked lanes.
//!
//! Packed doubles are a cache within one block, as flags are of conditions. A source is packed when it is first needed,
//! and a result is unpacked only if something reads its halves, so a chain of arithmetic takes no moves in between.
//! Thread values cannot be spilled. So where room is short, the double that is needed last leaves the cache.

use cranelift_entity::EntitySet;
use genlab_isa::{Opcode, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::mir::{Alu, Class, Function, Inst, Intervals, Lanes, Op, Origin, Reg, Send, Src};

/// The slots that the cache leaves to others, so that the longest payload still finds a run of them.
const SPARED_SLOTS: u32 = 16;
/// The doubles of a multiply-add, which are all packed at once.
const WORKING_DOUBLES: u32 = 4;

pub(crate) fn run(function: &mut Function, grfs: u32) {
    let needs_packing =
        |inst: &Inst| matches!(inst.op, Op::Double(_)) || matches!(inst.op, Op::Send(send) if send.is_a64());
    if !function.insts().any(needs_packing) {
        return;
    }
    let intervals = Intervals::of(function);
    let live = intervals.profile(|reg| function.dwords(reg));
    let slot_grfs = u32::from(function.grid.slot_grfs());
    let (most, working) =
        ((grfs / 2).min(grfs.saturating_sub(SPARED_SLOTS * slot_grfs)), WORKING_DOUBLES * 2 * slot_grfs);
    let mut unpacked = EntitySet::new();
    for block in function.blocks.keys() {
        let (insts, start) = (std::mem::take(&mut function.blocks[block].insts), intervals.start(block));
        let mut uses: FxHashMap<Key, Vec<usize>> = FxHashMap::default();
        for (index, inst) in insts.iter().enumerate().rev() {
            doubles(inst).iter().for_each(|double| uses.entry(key(double)).or_default().push(start + index));
        }
        let (cache, out, unpacked, intervals) = (Vec::new(), Vec::new(), &mut unpacked, &intervals);
        let mut packer = Packer { function, intervals, uses, cache, out, unpacked, is_tight: most < working };
        for (position, inst) in (start..).zip(insts) {
            let free = grfs.saturating_sub(packer.function.grid.grfs_for(live[position]));
            // Where the file is full, each packed double means a spill of something else.
            packer.evict(position, if free == 0 { most.min(working) } else { most }, free.saturating_sub(working));
            packer.inst(inst);
        }
        function.blocks[block].insts = packer.out;
    }
    function.remove_unread(|def| unpacked.contains(def));
}

/// Where a double's halves come from.
type Key = [Origin; 2];

fn key(halves: &[Src; 2]) -> Key {
    halves.map(|half| half.origin)
}

/// The doubles that an instruction reads.
fn doubles(inst: &Inst) -> &[[Src; 2]] {
    if matches!(inst.op, Op::Double(_)) { inst.srcs.as_chunks().0 } else { &[] }
}

/// A packed double.
struct Entry {
    key: Key,
    /// One for each register of lanes, or one for all if the double is uniform.
    parts: SmallVec<[Reg; 4]>,
    /// The instructions that define its halves, until something needs those.
    unpacking: Vec<Inst>,
    /// Its halves outlive it, or take no registers, so it adds to the pressure.
    is_extra: bool,
}

struct Packer<'a> {
    function: &'a mut Function,
    intervals: &'a Intervals,
    /// The positions of each double's remaining uses in this block, last first.
    uses: FxHashMap<Key, Vec<usize>>,
    cache: Vec<Entry>,
    out: Vec<Inst>,
    /// What unpacking defines.
    unpacked: &'a mut EntitySet<Reg>,
    /// The operands of one instruction may not all fit, so it goes one register of lanes at a time.
    is_tight: bool,
}

impl Packer<'_> {
    fn inst(&mut self, mut inst: Inst) {
        match inst.op {
            Op::Double(alu) => return self.arithmetic(alu, &inst),
            Op::Send(send) if send.is_a64() => self.pack_address(send, &mut inst),
            _ => self.unpack_for(&inst.srcs),
        }
        self.out.push(inst);
    }

    fn next_use(&self, key: &Key) -> Option<usize> {
        self.uses.get(key)?.last().copied()
    }

    /// Drops what has no more uses. Then it drops doubles that the instruction at `position` does not read, until all take
    /// at most `most` GRFs and the extra ones at most `spare`.
    fn evict(&mut self, position: usize, most: u32, spare: u32) {
        loop {
            let size = |entry: &Entry| 2 * entry.parts.len() as u32;
            let too_many = self.cache.iter().map(size).sum::<u32>() > most;
            let too_many_extra = self.cache.iter().filter(|entry| entry.is_extra).map(size).sum::<u32>() > spare;
            let candidates =
                self.cache.iter().enumerate().filter_map(|(index, entry)| match self.next_use(&entry.key) {
                    None => Some((usize::MAX, index)),
                    Some(next) => {
                        (next > position && (too_many || (too_many_extra && entry.is_extra))).then_some((next, index))
                    }
                });
            let Some((_, victim)) = candidates.max() else { return };
            log::trace!("{:?} is no longer kept packed at {position}", self.cache[victim].key);
            self.out.extend(self.cache.remove(victim).unpacking);
        }
    }

    /// Defines the halves among these sources that exist only in a packed double so far.
    fn unpack_for(&mut self, srcs: &[Src]) {
        for entry in &mut self.cache {
            let before = self.out.len();
            self.out.extend(entry.unpacking.extract_if(.., |it| srcs.iter().any(|src| src.reg() == Some(it.defs[0]))));
            entry.is_extra |= self.out.len() > before;
        }
    }

    fn new_part(&mut self) -> Reg {
        self.function.classes.push(Class::Grfs(2))
    }

    /// The lanes of each part of a packed value.
    fn parts(&self, varies: bool) -> Vec<Lanes> {
        let firsts = (0..self.function.lanes()).step_by(self.function.grid.grf_lanes().into());
        if varies { firsts.map(Lanes::From).collect() } else { vec![Lanes::All] }
    }

    /// The parts of a double. The instructions that pack it, if it is not in the cache, go to `code`.
    fn packed(&mut self, halves: &[Src; 2], code: &mut Vec<Inst>) -> SmallVec<[Src; 4]> {
        let key = key(halves);
        let last_use = self.uses[&key][0];
        let index = self.cache.iter().position(|entry| entry.key == key).unwrap_or_else(|| {
            self.unpack_for(halves);
            let mut parts = SmallVec::new();
            for lanes in self.parts(halves.iter().any(|&half| self.function.varies(half))) {
                parts.push(self.new_part());
                code.push(Inst::new(Op::Pack(lanes), parts.last().copied(), key.map(Src::new)));
            }
            let dies = |reg| self.function.is_lane(reg) && self.intervals[reg].last <= last_use;
            self.cache.push(Entry { key, parts, unpacking: Vec::new(), is_extra: !halves[1].reg().is_some_and(dies) });
            self.cache.len() - 1
        });
        self.uses.entry(key).or_default().pop();
        let source = |&part: &Reg| Src { origin: Src::of(part).origin, ty: Type::DF, ..halves[1] };
        self.cache[index].parts.iter().map(source).collect()
    }

    /// A dword that becomes a double. Where floats cannot change their place, it is first moved to where the double will be.
    fn converted(&mut self, dword: Src, code: &mut Vec<Inst>) -> SmallVec<[Src; 4]> {
        if !self.function.target.restrictions.lanes_stay_in_place || !self.function.varies(dword) {
            return [dword].into_iter().collect();
        }
        let parts = self.parts(true);
        let spread = |lanes| {
            let reg = self.new_part();
            code.push(Inst::new(Op::Pack(lanes), [reg], [Src::new(dword.origin)]));
            Src { origin: Origin::Vector { reg, byte: 0, pitch: 8 }, ..dword }
        };
        parts.into_iter().map(spread).collect()
    }

    fn arithmetic(&mut self, alu: Alu, inst: &Inst) {
        let mut code = Vec::new();
        let mut operands: Vec<_> = doubles(inst).iter().map(|halves| self.packed(halves, &mut code)).collect();
        let varies = inst.srcs.iter().any(|&src| self.function.varies(src));
        if operands.is_empty() {
            self.unpack_for(&inst.srcs);
            operands.push(self.converted(inst.srcs[0], &mut code));
        }
        let sources = |part: usize| operands.iter().map(move |parts| parts[part % parts.len()]);
        let all = self.parts(varies);
        if let (Opcode::Cmp, Some(condition)) = (alu.opcode, alu.condition) {
            code.push(Inst::new(Op::PackedCompare(condition), [inst.defs[0]], (0..all.len()).flat_map(sources)));
        } else {
            let parts: SmallVec<[Reg; 4]> = all.iter().map(|_| self.new_part()).collect();
            for (part, &lanes) in all.iter().enumerate() {
                code.push(Inst::new(Op::Packed(alu, lanes), [parts[part]], sources(part)));
            }
            if self.is_tight {
                code.sort_by_key(|inst| match inst.op {
                    Op::Pack(Lanes::From(first)) | Op::Packed(_, Lanes::From(first)) => first,
                    _ => 0,
                });
            }
            self.define(inst, parts, varies, &mut code);
        }
        self.out.extend(code.into_iter().map(|made| Inst { line: inst.line, ..made }));
    }

    /// Puts a double in the cache. A narrower result is unpacked at once.
    fn define(&mut self, inst: &Inst, parts: SmallVec<[Reg; 4]>, varies: bool, code: &mut Vec<Inst>) {
        let unpack = |(half, &def): (u16, &Reg)| {
            let made = if varies {
                Inst::new(Op::Unpack { high: half == 1 }, [def], parts.iter().map(|&part| Src::of(part)))
            } else {
                Inst::mov(def, Src::at(parts[0], 4 * half))
            };
            Inst { line: inst.line, ..made }
        };
        let unpacking = (0..).zip(&inst.defs).map(unpack).collect();
        self.unpacked.extend(inst.defs.iter().copied());
        match inst.defs[..] {
            [low, high] => {
                self.cache.push(Entry { key: key(&[Src::of(low), Src::of(high)]), parts, unpacking, is_extra: false })
            }
            _ => code.extend(unpacking),
        }
    }

    /// The addresses of each message take the place of its header.
    fn pack_address(&mut self, send: Send, inst: &mut Inst) {
        self.unpack_for(&inst.srcs);
        let (grid, halves) = (self.function.grid, [inst.srcs[0], inst.srcs[1]]);
        inst.srcs.drain(..2);
        for piece in 0..grid.pieces() {
            let addresses = self.function.classes.push(Class::Grfs(2 * grid.piece_grfs()));
            let pack = Inst::new(Op::Pack(Lanes::From(piece * grid.piece().lanes())), [addresses], halves);
            self.out.push(Inst { line: inst.line, ..pack });
            inst.srcs.insert(piece.into(), Src::of(addresses));
        }
        inst.op = Op::Send(Send { headers: grid.pieces(), split: grid.pieces(), ..send });
    }
}
