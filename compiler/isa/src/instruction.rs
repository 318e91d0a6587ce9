//! One machine instruction, as plain data.
//!
//! Fields that an opcode does not use keep the values that [`Instruction::new`] gives them. The constructors and
//! the decoder both hold to that, which is why decoding gives back exactly what was encoded.

use crate::{Arf, Descriptor, Destination, Flag, Form, GrfList, Opcode, Place, Region, SendFields, Source, Swsb, Type};

/// How flag bits decide whether a lane runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PredicateMode {
    /// The lane's own bit.
    PerLane,
    /// The lane's bit in f0 or in f1.
    AnyVertical,
    /// The lane's bit in both f0 and f1.
    AllVertical,
    /// Any bit of the lane's aligned group of 2, 4, 8, 16 or 32.
    Any(u8),
    /// Every bit of that group.
    All(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub mode: PredicateMode,
    pub invert: bool,
}

/// A condition modifier: compares the sources of `cmp` and `sel`, and otherwise the result with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Gt,
    Ge,
    Lt,
    Le,
    Overflow,
    Unordered,
}

/// Hints to the thread arbiter and the scoreboard. None changes a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub no_dd_clear: bool,
    pub no_dd_check: bool,
    pub atomic: bool,
    pub switch: bool,
    pub breakpoint: bool,
    /// The two threads of a fused pair send their messages apart.
    pub serialize: bool,
}

/// A machine instruction. Start from [`Instruction::new`] or another constructor, and chain setters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub opcode: Opcode,
    /// Lanes: a power of two up to 32.
    pub exec_size: u8,
    /// The channel of lane 0, a multiple of 4. It selects execution mask and flag bits, not registers.
    pub channel_offset: u8,
    /// `(W)`: ignore the execution mask.
    pub no_mask: bool,
    pub predicate: Option<Predicate>,
    pub condition: Option<Condition>,
    /// Serves both the predicate and the condition.
    pub flag: Flag,
    pub saturate: bool,
    /// `AccWrEn`: the accumulator is written too.
    pub acc_write: bool,
    /// A one- or two-source instruction in Align16, with swizzles. False for three-source ones, whose mode the target sets.
    pub align16: bool,
    pub options: Options,
    /// Empty where the hardware keeps the scoreboard.
    pub swsb: Swsb,
    /// Of `bfn`: bit `a + 2b + 4c` is the result for those bits of its three sources.
    pub truth_table: u8,
    pub dst: Destination,
    /// The first [`Opcode::source_count`] of them count. For a send, these are its payloads.
    pub src: [Source; 3],
    /// Present on sends, and only there.
    pub send: Option<SendFields>,
    /// The payload of a gathering send, where that is known. It is not encoded: [`crate::decode`] finds it in the code.
    pub gathered: GrfList,
    /// Where the thread goes, as an index into the program's instructions.
    pub jip: u32,
    /// Where lanes reconverge, likewise. Only for [`Form::Fork`].
    pub uip: u32,
    /// `BranchCtrl`, as in `goto.b`.
    pub branch_control: bool,
}

impl Instruction {
    pub fn new(opcode: Opcode, exec_size: u8) -> Self {
        Self {
            opcode,
            exec_size,
            channel_offset: 0,
            no_mask: opcode == Opcode::Jmpi,
            predicate: None,
            condition: None,
            flag: Flag::F0_0,
            saturate: false,
            acc_write: false,
            align16: false,
            options: Options::default(),
            swsb: Swsb::default(),
            truth_table: 0,
            dst: Destination::NULL,
            src: [Source::NULL; 3],
            send: None,
            gathered: GrfList::default(),
            jip: 0,
            uip: 0,
            branch_control: false,
        }
    }

    /// An arithmetic, logic, move or math instruction.
    pub fn alu(opcode: Opcode, exec_size: u8, dst: Destination, sources: &[Source]) -> Self {
        Self::new(opcode, exec_size).dst(dst).sources(sources)
    }

    pub fn mov(exec_size: u8, dst: Destination, source: Source) -> Self {
        Self::alu(Opcode::Mov, exec_size, dst, &[source])
    }

    /// A branch to instruction indices. `uip` is ignored if the opcode has none.
    pub fn branch(opcode: Opcode, exec_size: u8, jip: u32, uip: u32) -> Self {
        Self { jip, uip: if opcode.form() == Form::Fork { uip } else { 0 }, ..Self::new(opcode, exec_size) }
    }

    /// See [`Target::send`](crate::Target::send), which knows the opcode and the fields of a message.
    pub(crate) fn send(
        opcode: Opcode,
        exec_size: u8,
        fields: SendFields,
        response: Option<u8>,
        payload: u8,
        second: Option<u8>,
    ) -> Self {
        let run = |reg| Source::scalar(reg, 0, Type::UD);
        Self {
            dst: response.map_or(Destination::NULL, |reg| Destination::grf(reg, Type::UD)),
            src: [run(payload), second.map_or(Source::NULL, run), Source::NULL],
            send: Some(fields),
            ..Self::new(opcode, exec_size)
        }
    }

    /// `wait n0.0`, which follows a barrier message.
    pub fn wait() -> Self {
        Self::new(Opcode::Wait, 1).sources(&[Source::arf(Arf::Notification, 0, Type::UD)]).no_mask()
    }

    pub fn nop() -> Self {
        Self::new(Opcode::Nop, 1)
    }

    pub fn dst(self, dst: Destination) -> Self {
        Self { dst, ..self }
    }

    /// Sets up to three sources, narrowing their regions to the execution size.
    pub fn sources(mut self, sources: &[Source]) -> Self {
        for (slot, source) in self.src.iter_mut().zip(sources) {
            *slot = source.region(source.region.fitted(self.exec_size));
        }
        self
    }

    pub fn no_mask(self) -> Self {
        Self { no_mask: true, ..self }
    }

    pub fn channel_offset(self, channel_offset: u8) -> Self {
        Self { channel_offset, ..self }
    }

    /// Runs lanes whose bit of `flag` is set, or clear if `invert`.
    pub fn predicated(self, flag: Flag, invert: bool) -> Self {
        self.predicated_by(flag, PredicateMode::PerLane, invert)
    }

    pub fn predicated_by(self, flag: Flag, mode: PredicateMode, invert: bool) -> Self {
        Self { predicate: Some(Predicate { mode, invert }), flag, ..self }
    }

    pub fn condition(self, condition: Condition, flag: Flag) -> Self {
        Self { condition: Some(condition), flag, ..self }
    }

    pub fn saturate(self) -> Self {
        Self { saturate: true, ..self }
    }

    pub fn acc_write(self) -> Self {
        Self { acc_write: true, ..self }
    }

    /// Makes a send end the thread.
    pub fn end_of_thread(self) -> Self {
        Self { send: self.send.map(|send| SendFields { end_of_thread: true, ..send }), ..self }
    }

    /// Makes a send take its descriptor from a0.0.
    pub fn descriptor_in_a0(self) -> Self {
        Self { send: self.send.map(|send| SendFields { descriptor: Descriptor::Address(0), ..send }), ..self }
    }

    /// The sources that the opcode reads.
    pub fn used_sources(&self) -> &[Source] {
        &self.src[..self.opcode.source_count()]
    }

    /// The branch targets: none, JIP, or JIP and UIP.
    pub fn targets(&self) -> impl Iterator<Item = u32> + use<> {
        let count = usize::from(self.opcode.is_branch()) + usize::from(self.opcode.form() == Form::Fork);
        [self.jip, self.uip].into_iter().take(count)
    }

    /// For each instruction of a program, whether a branch names it.
    pub fn are_targets(code: &[Self]) -> Vec<bool> {
        let mut is_target = vec![false; code.len()];
        let named = code.iter().flat_map(Self::targets).map(|target| target as usize);
        named.filter(|&target| target < code.len()).for_each(|target| is_target[target] = true);
        is_target
    }

    /// The first instruction of the loop that this one closes, if it stands at `index` and branches backwards.
    pub(crate) fn loop_head(&self, index: usize) -> Option<usize> {
        let target = match self.opcode {
            Opcode::While | Opcode::Jmpi => self.jip,
            Opcode::Goto => self.uip,
            _ => return None,
        };
        Some(target as usize).filter(|&head| head <= index)
    }

    pub fn ends_thread(&self) -> bool {
        self.send.is_some_and(|send| send.end_of_thread)
    }

    /// Whether the condition modifier writes the flag. On `sel` and `csel` it only chooses.
    pub fn writes_flag(&self) -> bool {
        match self.opcode {
            Opcode::Sel | Opcode::Csel => false,
            // These report an early out.
            Opcode::MathInvm | Opcode::MathRsqrtm => true,
            _ => self.condition.is_some(),
        }
    }

    /// Whether the flag field counts.
    pub(crate) fn names_flag(&self) -> bool {
        self.predicate.is_some() || self.condition.is_some() || self.writes_flag()
    }

    /// The type that the operation is done in: the widest source type, with bytes counting as words.
    pub(crate) fn execution_type(&self) -> Type {
        let unpacked = |source: &Source| match source.ty {
            Type::B | Type::V => Type::W,
            Type::UB | Type::UV => Type::UW,
            Type::VF => Type::F,
            ty => ty,
        };
        let types = self.used_sources().iter().map(unpacked);
        types.rev().max_by_key(|ty| (ty.bytes(), ty.is_float())).unwrap_or(self.dst.ty)
    }

    /// The source as the hardware reads it: `pln` and `line` read more than their regions say.
    pub(crate) fn effective_source(&self, index: usize) -> (Source, usize) {
        let source = self.src[index];
        let packed = source.region(Region::strided(source.ty, 1));
        match (self.opcode, index) {
            (Opcode::Pln | Opcode::Line, 0) => (packed, 4),
            (Opcode::Pln, 1) => (packed, 2 * usize::from(self.exec_size.max(8))),
            _ if self.opcode.is_macro() => (Source { swizzle: Source::XYZW, ..source }, self.exec_size.into()),
            _ if matches!(source.place, Place::Immediate(_)) => (source, 1),
            _ => (source, self.exec_size.into()),
        }
    }
}
