//! Turns an allocated function into machine instructions.

mod arithmetic;
mod edits;
mod flow;
mod gather;
mod joined;
mod lsc;
mod messages;
mod operands;
mod pixels;
mod qwords;
mod subgroups;
mod undefined;

use genlab_isa::{Destination, Device, Fills, Instruction, Message, Opcode, Region, SlotGrid, Source, Target, Type};

use crate::Error;
use crate::code::{Code, EditCounts, Emitted, Guard, Item, Provenance};
use crate::mir::{self, Access, Flow, LoopExit, Op};
use crate::placed::{Allocated, Placed};
use crate::problem::{Block, Inst, InstKind, Location};
use crate::staged_fills::{self, StagedFills};
use operands::{Chunk, Operands};
use undefined::Undefined;

pub(crate) fn run(allocated: &Allocated, device: &Device) -> Result<Code, Error> {
    let Allocated { placed, allocation } = allocated;
    let (target, grid) = (device.target, placed.function.grid);
    edits::check_scratch_fits(placed, allocation)?;
    let (counts, provenance) = (EditCounts::default(), Provenance::Inst(Inst::from_u32(0)));
    let staged = if device.fills == Fills::Masked { StagedFills::default() } else { staged_fills::find(allocated) };
    let last_staged = vec![0; target.grf_count() as usize];
    let mut emitter = Emitter {
        allocated,
        placed,
        device,
        target,
        grid,
        items: Vec::new(),
        counts,
        provenance,
        next_edit: 0,
        lists: 0,
        staged,
        last_staged,
        undefined: Undefined::default(),
    };
    let float_mode = placed.function.kernel.denormals.setting(target).map(|it| Item::Pinned(vec![it], provenance));
    let items = float_mode.into_iter().chain(emitter.region(&placed.function.flow)).collect();
    assert_eq!(emitter.next_edit, allocation.edits.len(), "the edits are not in layout order");
    Ok(Code { items, lanes: grid.lanes(), edits: emitter.counts })
}

struct Emitter<'a> {
    allocated: &'a Allocated,
    placed: &'a Placed,
    device: &'a Device,
    target: &'a Target,
    grid: SlotGrid,
    /// The region under way.
    items: Vec<Item>,
    counts: EditCounts,
    provenance: Provenance,
    /// Blocks are emitted in layout order, by which the edits are sorted.
    next_edit: usize,
    /// The place in s0 of the latest gathering send's list.
    lists: u8,
    staged: StagedFills,
    /// For each register, how many fills there had been when it last staged one.
    last_staged: Vec<u32>,
    undefined: Undefined,
}

impl Emitter<'_> {
    fn region(&mut self, flow: &[Flow]) -> Vec<Item> {
        let outer = std::mem::take(&mut self.items);
        let mut guard = None;
        for part in flow {
            match part {
                Flow::Block(block) => guard = self.block(*block),
                Flow::If(then, otherwise) => {
                    let (then, otherwise) = (self.region(then), self.region(otherwise));
                    flow::push_if(&mut self.items, guard.expect("a branch comes before its arms"), then, otherwise);
                }
                Flow::Loop(body) => {
                    let Flow::Block(header) = body[0] else { unreachable!("a region starts with a block") };
                    let body = self.region(body);
                    flow::push_loop(&mut self.items, body, self.placed.problem.blocks[header].label());
                }
            }
        }
        std::mem::replace(&mut self.items, outer)
    }

    /// Gives the condition of the block's branch, if it ends with one.
    fn block(&mut self, block: Block) -> Option<Guard> {
        let Placed { function, problem, .. } = self.placed;
        let mut guard = None;
        self.undefined = Undefined::default();
        for (id, inst) in problem.blocks[block].insts().zip(&function.blocks[block].insts) {
            while let Some(&(_, edit)) =
                self.allocated.allocation.edits.get(self.next_edit).filter(|(before, _)| *before == id)
            {
                self.provenance = Provenance::Edit(self.next_edit as u32);
                self.edit(edit);
                self.next_edit += 1;
            }
            self.provenance = Provenance::Inst(id);
            if let (Op::Branch { invert, .. }, Some(flag)) = (inst.op, inst.flag) {
                guard = Some(Guard { flag: flag.flag, invert, branch: id });
            }
            self.inst(id, inst);
            for slot in self.allocated.allocation.written_by(problem, id).iter() {
                self.undefined.set(Location::Slot(slot), inst.op == Op::Undefined);
            }
        }
        match function.loop_exit(block) {
            Some(LoopExit::Break) => self.items.push(Item::Break(None, self.provenance)),
            Some(LoopExit::Continue) => self.items.push(Item::Continue(None, self.provenance)),
            None => {}
        }
        guard
    }

    fn inst(&mut self, id: Inst, inst: &mir::Inst) {
        let operands = Operands::new(self.allocated, id);
        if self.placed.problem.insts[id].kind == InstKind::Copy {
            let source = inst.copied().expect("a copy has a source");
            return self.copy(operands.slot(source), operands.slot(inst.defs[0]));
        }
        if inst.ends_thread() {
            self.clear_accumulator();
        }
        match inst.op {
            Op::Label if id.as_u32() == 0 => self.name_scratch(),
            Op::Label | Op::Undefined | Op::Jump | Op::Branch { .. } => {}
            Op::Alu(alu) => self.alu(alu, inst, &operands),
            Op::Select { invert } => self.select(invert, inst, &operands),
            Op::MulHigh => self.multiply(Opcode::Mach, inst, &operands),
            Op::MulLow => self.multiply(Opcode::Macl, inst, &operands),
            Op::ToHalf => self.convert_to_half(inst, &operands),
            Op::Double(_) => unreachable!("doubles are packed"),
            Op::Pack(lanes) => self.pack(lanes, inst, &operands),
            Op::Packed(alu, lanes) => self.packed(alu, lanes, inst, &operands),
            Op::PackedCompare(condition) => self.packed_compare(condition, inst, &operands),
            Op::Unpack { high } => self.unpack(high, inst, &operands),
            Op::FirstLane => self.first_lane(inst, &operands),
            Op::CopyGrfs => {
                let (from, to) = (operands.first_grf(inst.srcs[0]), operands.grf(inst.defs[0], 0));
                (0..self.placed.function.grfs(inst.defs[0]) as u8).for_each(|grf| self.copy_grf(from + grf, to + grf));
            }
            Op::LaneNumbers => self.lane_numbers(operands.grf(inst.defs[0], 0)),
            Op::LaneOffsets { ty, lanes, first } => self.lane_offsets(operands.grf(inst.defs[0], 0), ty, lanes, first),
            Op::ScratchHeader => self.scratch_header(operands.grf(inst.defs[0], 0)),
            Op::BlockLoad { surface, offset } => self.block_load(surface, offset, inst, &operands),
            Op::Send(send) => self.send(send, inst, &operands),
            Op::NarrowSend(send) => self.narrow_send(send, inst, &operands),
            Op::Barrier => self.barrier(operands.temp(inst)),
            Op::Fence | Op::SharedFence if self.target.features.lsc && inst.temp.is_some() => {
                self.fence_ports(inst.op == Op::SharedFence, operands.temp(inst))
            }
            Op::Fence => self.fence(Message::Fence { commit: true }, inst.temp.map(|temp| operands.grf(temp, 0))),
            Op::SharedFence => self.fence(Message::SharedFence { commit: true }, Some(operands.temp(inst))),
            Op::JoinPayload { header, first } => self.join_payload(header, first, inst, &operands),
            Op::End => self.end_thread(),
            Op::SamplerHeader { control, state, channels } => {
                self.sampler_header(control, state, channels, operands.grf(inst.defs[0], 0))
            }
            Op::TargetHeader { target, half } => self.target_header(target, half, inst, &operands),
            Op::Interpolate => self.interpolate(inst, &operands),
            Op::Barycentric { v } => self.barycentric(v, inst, &operands),
            Op::Join => self.join(inst, &operands),
            Op::PixelCoordinate { y } => self.pixel_coordinate(y, inst, &operands),
            Op::LoadCoverage => self.load_coverage(inst, &operands),
            Op::Demote { invert } => self.demote(invert, inst.srcs[0], &operands),
            Op::Halt => self.items.push(Item::Halt(self.provenance)),
            Op::IsHelper => self.is_helper(inst, &operands),
            Op::Derivative { y, fine } if self.target.restrictions.lanes_stay_in_place => {
                let converged = self.placed.function.blocks[self.placed.problem.insts[id].block].converged;
                self.swizzled_derivative(y, fine, converged, inst, &operands)
            }
            Op::Derivative { y, fine } => self.derivative(y, fine, inst, &operands),
            Op::Shuffle => self.shuffle(inst, &operands),
            Op::Scan(scan) => self.scan(scan, inst, &operands),
            Op::Ballot { invert } => self.ballot(invert, inst, &operands),
        }
    }

    /// All lanes, as many at a time as a message or a move takes.
    fn pieces(&self) -> impl Iterator<Item = Chunk> + use<> {
        Chunk::split(self.grid.lanes(), self.grid.piece().lanes())
    }

    /// All lanes, one register of dwords at a time.
    fn grf_chunks(&self) -> impl Iterator<Item = Chunk> + use<> {
        Chunk::split(self.grid.lanes(), self.grid.grf_lanes())
    }

    /// Every `stride`th element of an array that starts at `grf`, from `first` on.
    fn array_source(&self, grf: u8, first: u8, ty: Type, stride: u8) -> Source {
        Source::new(self.target.element(grf, first, ty), ty, Region::strided(ty, stride))
    }

    fn array_destination(&self, grf: u8, first: u8, ty: Type, stride: u8) -> Destination {
        Destination::new(self.target.element(grf, first, ty), ty, stride)
    }

    fn push(&mut self, instruction: Instruction) {
        self.push_access(instruction, Access::None);
    }

    fn push_access(&mut self, instruction: Instruction, access: Access) {
        flow::push_code(&mut self.items, [Emitted { instruction, access, provenance: self.provenance }]);
    }
}
