//! A kernel's code, decoded once into the form that threads run.

use genlab_isa::{Arf, Device, Footprint, Form, GrfSet, Instruction, Kernel, Opcode, Place};

use super::enable::Enable;
use super::flow::Branch;
use super::halves::Halves;
use super::lanewise::check_operands;
use super::message::{Send, Spill};
use super::products::Product;
use super::rounding;
use super::vector::Vector;
use crate::trace::StaticAccess;
use crate::{Cause, Engine, Fault};

const NOTIFICATIONS: Place = Place::Arf { reg: Arf::Notification, byte: 0 };

/// With a plain byte as its tag, the loop finds the commonest cases in one comparison each.
#[repr(u8)]
pub(super) enum Action {
    Vector(Vector),
    Halves(Box<Halves>),
    Product(Product),
    Lanewise,
    Branch(Branch),
    Send(Send),
    /// A send with a fast path.
    Spill(Spill, Send),
    /// A send whose descriptor is in a0.
    IndirectSend,
    Wait,
    Nop,
    /// A fault, should a thread get here.
    Refuse(Box<Cause>),
}

pub(super) struct Step {
    pub enable: Enable,
    pub action: Action,
}

/// Four parallel lists, with an entry for each instruction.
pub(crate) struct Program {
    pub instructions: Vec<Instruction>,
    pub addresses: Vec<u32>,
    pub footprints: Vec<Footprint>,
    pub(super) steps: Vec<Step>,
}

impl Program {
    pub fn decode(kernel: &Kernel, device: &Device, engine: Engine) -> Result<Self, Fault> {
        let target = device.target;
        let genlab_isa::Program { instructions, offsets: addresses } = genlab_isa::decode(&kernel.code, target)?;
        let footprints: Vec<_> = instructions.iter().map(|instruction| Footprint::of(instruction, target)).collect();
        let engine = if instructions.iter().any(rounding::may_turn_on) { Engine::Lanewise } else { engine };
        let step = |index| Step {
            enable: Enable::of(&instructions[index]),
            action: action(&instructions, index, &footprints[index], device, engine)
                .unwrap_or_else(|cause| Action::Refuse(cause.into())),
        };
        Ok(Program { steps: (0..instructions.len()).map(step).collect(), instructions, addresses, footprints })
    }

    /// The GRFs up to the last that an instruction may touch.
    pub(super) fn grfs(&self) -> usize {
        let touched = self.footprints.iter().fold(GrfSet::EMPTY, |all, it| all | it.reads.grfs | it.writes.grfs);
        touched.iter().last().map_or(1, |last| last + 1)
    }

    /// For each instruction, its static access if it has one.
    pub fn static_accesses(&self) -> impl Iterator<Item = Option<StaticAccess>> {
        self.steps
            .iter()
            .map(|step| if let Action::Spill(spill, _) = step.action { Some(spill.static_access) } else { None })
    }
}

fn action(
    code: &[Instruction],
    index: usize,
    footprint: &Footprint,
    device: &Device,
    engine: Engine,
) -> Result<Action, Cause> {
    let instruction = &code[index];
    if let Some(fields) = instruction.send {
        return match (fields.descriptor.immediate(), fields.known_second_length()) {
            (Some(descriptor), Some(_)) => {
                let send = Send::new(instruction, fields, descriptor, device.target)?;
                let fast = Spill::new(&send, &Enable::of(instruction), device.cache.line_bytes)
                    .filter(|_| engine.takes_shortcuts());
                Ok(fast.map_or(Action::Send(send), |spill| Action::Spill(spill, send)))
            }
            _ => Ok(Action::IndirectSend),
        };
    }
    match (instruction.opcode, instruction.opcode.form()) {
        (Opcode::Illegal, _) => Err(Cause::Illegal("its opcode is 0".into())),
        (Opcode::SyncBar, _) => Ok(Action::Wait),
        (opcode, _) if opcode == Opcode::Nop || opcode.is_sync() => Ok(Action::Nop),
        (Opcode::Wait, _) if instruction.src[0].place == NOTIFICATIONS => Ok(Action::Wait),
        // IGC clears the count before it signals a barrier, when it is zero already.
        (Opcode::Mov, _)
            if (instruction.dst.place, instruction.src[0].place) == (NOTIFICATIONS, Place::Immediate(0)) =>
        {
            Ok(Action::Nop)
        }
        (_, Form::Jump | Form::Fork) => Branch::new(code, index, device.target).map(Action::Branch),
        (opcode, _) if opcode.is_arithmetic() => {
            check_operands(instruction, device.target)?;
            let fast = || {
                let whole = Vector::new(instruction, footprint, device.target, engine).map(Action::Vector);
                whole
                    .or_else(|| Halves::new(instruction, device.target, engine).map(Action::Halves))
                    .or_else(|| Product::new(instruction, device.target).map(Action::Product))
            };
            Ok(engine.takes_shortcuts().then(fast).flatten().unwrap_or(Action::Lanewise))
        }
        (opcode, _) => Err(Cause::unsupported_opcode(opcode)),
    }
}
