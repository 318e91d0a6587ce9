//! What an instruction costs on a device, when nothing else competes for its unit.

use super::Device;
use super::timing::{Alus, Pipe};
use crate::{Instruction, LscOp, Message, Opcode, SURFACE_SHARED, Sfid, Source, Target, Type};

/// Instructions that cost the same, size for size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Moves, logic and arithmetic of up to 32 bits, `mad` included.
    Alu,
    /// Those of them that give integers.
    Integer,
    /// A 32 x 32-bit multiply.
    IntegerMultiply,
    /// Anything on doubles.
    Double,
    /// Anything else on 64-bit types.
    Qword,
    /// `pln`, `lrp`, `line` and dot products.
    Plane,
    /// One-source math.
    Math,
    /// `pow` and `fdiv`.
    Pow,
    IntegerDivide,
    /// Branches, and the wait for a barrier.
    Branch,
    /// `sync`, which only carries waits.
    Sync,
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
    /// Any FPU.
    Fpu,
    /// The one unit for integers, where not every FPU takes them.
    Integer,
    /// The unit for doubles, where they have their own.
    Long,
    /// The unit for extended math.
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
    /// From the end of issue until the result can be read. For a message this is nominal: a hit in L3, no queue.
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
        let types = || instruction.used_sources().iter().map(|source| source.ty).chain([instruction.dst.ty]);
        match instruction.opcode {
            Nop => Self::Alu,
            opcode if opcode.is_sync() && !opcode.awaits_barrier() => Self::Sync,
            opcode if !opcode.is_arithmetic() => Self::Branch,
            opcode if opcode.is_integer_divide() => Self::IntegerDivide,
            MathPow | MathFdiv => Self::Pow,
            opcode if opcode.is_math() => Self::Math,
            _ if types().any(|ty| ty == Type::DF) => Self::Double,
            _ if types().any(|ty| ty.bytes() == 8) => Self::Qword,
            Mul if instruction.used_sources().iter().all(is_dword) => Self::IntegerMultiply,
            Pln | Lrp | Line | Dp2 | Dp3 | Dp4 | Dph => Self::Plane,
            _ => Self::giving(instruction.dst.ty),
        }
    }

    /// That of simple arithmetic with a result of this type.
    pub fn giving(ty: Type) -> Self {
        if ty.is_float() { Self::Alu } else { Self::Integer }
    }

    pub fn of_message(message: &Message) -> Self {
        use Message::*;
        match message {
            _ if message.surface() == Some(SURFACE_SHARED) => Self::Shared,
            Sample { .. } | SampleWords { .. } => Self::Sampler,
            Lsc(message) if message.port == crate::LscPort::Urb => Self::Urb,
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

impl Instruction {
    /// The registers that its widest operand would fill if it were packed.
    pub(crate) fn operand_grfs(&self, target: &Target) -> u32 {
        let element = self.execution_type().bytes().max(self.dst.ty.bytes());
        (usize::from(self.exec_size) * element).div_ceil(target.grf_bytes) as u32
    }
}

impl Device {
    /// The cost of an instruction, with the bank conflicts that it has by itself.
    pub fn cost(&self, instruction: &Instruction) -> Cost {
        let mut cost = self.cost_without_conflicts(instruction);
        cost.issue += self.execution.bank_conflict_per_grf * self.target.own_bank_conflicts(instruction);
        cost
    }

    pub fn cost_without_conflicts(&self, instruction: &Instruction) -> Cost {
        self.class_cost(Class::of(instruction, self.target), instruction.operand_grfs(self.target))
    }

    /// For each instruction of a program, the cycles that bank conflicts add to its issue time.
    pub fn bank_conflict_cycles(&self, code: &[Instruction]) -> impl Iterator<Item = u32> + use<> {
        let cycles = self.execution.bank_conflict_per_grf;
        self.target.bank_conflicts(code).into_iter().map(move |reads| cycles * reads)
    }

    /// The two units that can serve as `unit`, the preferred one first. They may be the same.
    pub fn servers(&self, unit: Unit) -> [Unit; 2] {
        match (unit, self.execution.alus) {
            (Unit::Fpu, Alus::TwoFpus) => [Unit::Fpu, Unit::Math],
            (Unit::Fpu, Alus::OneIntegerFpu) => [Unit::Math, Unit::Integer],
            _ => [unit; 2],
        }
    }

    /// The cost of a class on operands of `grfs` registers: 1 for scalars, too.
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
        let by_type = execution.alus == Alus::ByType;
        let integer = if by_type || execution.alus == Alus::OneIntegerFpu { Unit::Integer } else { Unit::Fpu };
        match class {
            Class::Alu => compute(Unit::Fpu, execution.alu),
            Class::Integer => compute(integer, execution.alu),
            Class::IntegerMultiply => compute(integer, execution.integer_multiply),
            Class::Qword if by_type => compute(integer, execution.alu),
            Class::Double | Class::Qword => compute(if by_type { Unit::Long } else { Unit::Math }, execution.double),
            Class::Plane => compute(Unit::Fpu, execution.plane),
            Class::Math => compute(Unit::Math, execution.math),
            Class::Pow => compute(Unit::Math, execution.pow),
            Class::IntegerDivide => compute(Unit::Math, execution.integer_divide),
            Class::Branch => Cost { unit: Unit::Branch, issue: execution.branch, busy: 1, latency: 0 },
            Class::Sync => Cost { unit: Unit::Branch, issue: 1, busy: 0, latency: 0 },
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
