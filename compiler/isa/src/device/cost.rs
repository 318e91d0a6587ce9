//! What an instruction costs on a device, when nothing else competes for its unit.

use super::Device;
use super::timing::Pipe;
use crate::{Instruction, LscOp, Message, Opcode, SURFACE_SHARED, Sfid, Source, Target};

/// Instructions that cost the same, size for size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Moves, logic and arithmetic of up to 32 bits, `mad` included.
    Alu,
    /// A 32 x 32-bit multiply.
    IntegerMultiply,
    /// Anything on 64-bit types.
    Double,
    /// `pln`, `lrp`, `line` and dot products.
    Plane,
    /// One-source math.
    Math,
    /// `pow` and `fdiv`.
    Pow,
    IntegerDivide,
    /// Branches, and `wait`.
    Branch,
    Sampler,
    /// Buffers, images, constants and scratch.
    Memory,
    /// Shared local memory.
    Shared,
    Atomic,
    Urb,
    RenderTarget,
    Interpolator,
    Fence,
    Barrier,
    EndOfThread,
}

/// The part of an EU that an instruction occupies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    /// Either of the two FPUs.
    Fpu,
    /// The one FPU that does extended math and 64-bit types.
    Math,
    Branch,
    Send,
}

/// In cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    pub unit: Unit,
    /// Until the thread can issue again.
    pub issue: u32,
    /// Until the unit takes another instruction.
    pub busy: u32,
    /// From the end of issue until the result can be read. For a message this is nominal: a cache hit, no queue.
    pub latency: u32,
}

impl Class {
    pub fn of(instruction: &Instruction, target: &Target) -> Self {
        use Opcode::*;
        if let Some(send) = instruction.send {
            return match (target.envelope(instruction), send.sfid) {
                (Some(envelope), _) => Self::of_message(&envelope.message),
                (None, Sfid::SAMPLER) => Self::Sampler,
                (None, Sfid::URB) => Self::Urb,
                (None, Sfid::RENDER_CACHE) => Self::RenderTarget,
                (None, Sfid::INTERPOLATOR) => Self::Interpolator,
                (None, _) => Self::Memory,
            };
        }
        let is_dword = |source: &Source| source.ty.bytes() == 4 && !source.ty.is_float();
        match instruction.opcode {
            Nop => Self::Alu,
            opcode if !opcode.is_arithmetic() => Self::Branch,
            opcode if opcode.is_integer_divide() => Self::IntegerDivide,
            MathPow | MathFdiv => Self::Pow,
            opcode if opcode.is_math() => Self::Math,
            _ if instruction.dst.ty.bytes() == 8 || instruction.execution_type().bytes() == 8 => Self::Double,
            Mul if instruction.used_sources().iter().all(is_dword) => Self::IntegerMultiply,
            Pln | Lrp | Line | Dp2 | Dp3 | Dp4 | Dph => Self::Plane,
            _ => Self::Alu,
        }
    }

    pub fn of_message(message: &Message) -> Self {
        use Message::*;
        match message {
            _ if message.surface() == Some(SURFACE_SHARED) => Self::Shared,
            Sample { .. } | SampleWords { .. } => Self::Sampler,
            Lsc(message) if matches!(message.op, LscOp::Atomic { .. }) => Self::Atomic,
            UntypedAtomic { .. } | TypedAtomic { .. } | A64Atomic { .. } => Self::Atomic,
            UrbRead { .. } | UrbWrite { .. } => Self::Urb,
            RenderTargetWrite { .. } => Self::RenderTarget,
            Interpolate { .. } => Self::Interpolator,
            Fence { .. } | SharedFence { .. } | LscFence { .. } => Self::Fence,
            Barrier => Self::Barrier,
            EndOfThread => Self::EndOfThread,
            _ => Self::Memory,
        }
    }
}

fn operand_grfs(instruction: &Instruction, target: &Target) -> u32 {
    let element = instruction.execution_type().bytes().max(instruction.dst.ty.bytes());
    (usize::from(instruction.exec_size) * element).div_ceil(target.grf_bytes) as u32
}

impl Device {
    /// The cost of an instruction, with any bank conflict.
    pub fn cost(&self, instruction: &Instruction) -> Cost {
        let mut cost = self.class_cost(Class::of(instruction, self.target), operand_grfs(instruction, self.target));
        cost.issue += self.bank_conflict_cycles(instruction);
        cost
    }

    /// The part of an instruction's issue time that a bank conflict causes.
    pub fn bank_conflict_cycles(&self, instruction: &Instruction) -> u32 {
        if self.target.has_bank_conflict(instruction) {
            self.execution.bank_conflict_per_grf * operand_grfs(instruction, self.target)
        } else {
            0
        }
    }

    /// The cost of a class on operands of `grfs` registers: 1 for scalars and SIMD8, 2 for SIMD16.
    pub fn class_cost(&self, class: Class, grfs: u32) -> Cost {
        let (execution, latency, grfs) = (&self.execution, &self.latency, grfs.max(1));
        let compute = |unit, pipe: Pipe| Cost {
            unit,
            issue: (pipe.issue_per_grf * grfs).saturating_add_signed(pipe.issue),
            busy: pipe.busy + pipe.busy_per_grf * grfs,
            latency: pipe.latency,
        };
        let send =
            |latency| Cost { unit: Unit::Send, issue: execution.send_issue, busy: execution.send_issue, latency };
        match class {
            Class::Alu => compute(Unit::Fpu, execution.alu),
            Class::IntegerMultiply => compute(Unit::Fpu, execution.integer_multiply),
            Class::Double => compute(Unit::Math, execution.double),
            Class::Plane => compute(Unit::Fpu, execution.plane),
            Class::Math => compute(Unit::Math, execution.math),
            Class::Pow => compute(Unit::Math, execution.pow),
            Class::IntegerDivide => compute(Unit::Math, execution.integer_divide),
            Class::Branch => Cost { unit: Unit::Branch, issue: execution.branch, busy: 1, latency: 0 },
            Class::Sampler => send(latency.sampler),
            Class::Memory => send(latency.l3),
            Class::Shared => send(latency.shared),
            Class::Atomic => send(latency.atomic),
            Class::Urb => send(latency.urb),
            Class::RenderTarget => send(latency.render_target),

            Class::Fence => send(latency.fence),
            Class::Barrier => send(latency.barrier),
            // The interpolator's messages are neither emitted nor simulated.
            Class::EndOfThread | Class::Interpolator => send(0),
        }
    }
}
