//! A kernel's code, decoded once into the form that threads run.

use genlab_isa::{Arf, Form, Instruction, Kernel, Opcode, Place};

use super::enable::Enable;
use super::flow::Branch;
use super::lanewise::check_operands;
use super::message::Send;
use super::unsupported_opcode;
use super::vector::Vector;
use crate::{Cause, Engine, Fault};

const NOTIFICATIONS: Place = Place::Arf { reg: Arf::Notification, byte: 0 };

pub(super) enum Action {
    Vector(Vector),
    Lanewise,
    Branch(Branch),
    Send(Send),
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

/// Three parallel lists, with an entry for each instruction.
pub(crate) struct Program {
    pub instructions: Vec<Instruction>,
    pub addresses: Vec<u32>,
    pub(super) steps: Vec<Step>,
}

impl Program {
    pub fn decode(kernel: &Kernel, engine: Engine) -> Result<Self, Fault> {
        let genlab_isa::Program { instructions, offsets: addresses } =
            genlab_isa::decode(&kernel.code).map_err(|error| Fault {
                address: Some(error.address as u32),
                ..Cause::Illegal(format!("it {}", error.problem)).into()
            })?;
        let step = |index| Step {
            enable: Enable::of(&instructions[index]),
            action: action(&instructions, index, engine).unwrap_or_else(|cause| Action::Refuse(cause.into())),
        };
        Ok(Program { steps: (0..instructions.len()).map(step).collect(), instructions, addresses })
    }
}

fn action(code: &[Instruction], index: usize, engine: Engine) -> Result<Action, Cause> {
    let instruction = &code[index];
    if let Some(fields) = instruction.send {
        return match (fields.descriptor.immediate(), fields.extended.immediate()) {
            (Some(descriptor), Some(_)) => Send::new(instruction, fields, descriptor).map(Action::Send),
            _ => Ok(Action::IndirectSend),
        };
    }
    match (instruction.opcode, instruction.opcode.form()) {
        (Opcode::Illegal, _) => Err(Cause::Illegal("its opcode is 0".into())),
        (Opcode::Nop, _) => Ok(Action::Nop),
        (Opcode::Wait, _) if instruction.src[0].place == NOTIFICATIONS => Ok(Action::Wait),
        // IGC clears the count before it signals a barrier, when it is zero already.
        (Opcode::Mov, _)
            if (instruction.dst.place, instruction.src[0].place) == (NOTIFICATIONS, Place::Immediate(0)) =>
        {
            Ok(Action::Nop)
        }
        (_, Form::Jump | Form::Fork) => Branch::new(code, index).map(Action::Branch),
        (opcode, _) if opcode.is_arithmetic() => {
            check_operands(instruction)?;
            let fast = if engine == Engine::Lanewise { None } else { Vector::new(instruction) };
            Ok(fast.map_or(Action::Lanewise, Action::Vector))
        }
        (opcode, _) => Err(unsupported_opcode(opcode)),
    }
}
