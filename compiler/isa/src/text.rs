//! Assembly text in the syntax of `iga64`. The label of instruction n is `Ln`.
//!
//! That syntax has no swizzles. They are printed as Mesa prints them, and `iga64` does not assemble such a line.

use std::fmt::{self, Display, Formatter, Write as _};

use crate::{
    Arf, Condition, Descriptor, Destination, Flag, Form, Instruction, Opcode, Place, PredicateMode, Region, SendFields,
    Source, Type,
};

/// A whole program, with a label before each branch target.
pub fn assembly(instructions: &[Instruction]) -> String {
    let mut labelled = vec![false; instructions.len() + 1];
    for target in instructions.iter().flat_map(Instruction::targets) {
        if let Some(label) = labelled.get_mut(target as usize) {
            *label = true;
        }
    }
    let mut text = String::new();
    for (index, labelled) in labelled.into_iter().enumerate() {
        // Writing to a string cannot fail.
        if labelled {
            let _ = writeln!(text, "L{index}:");
        }
        if let Some(instruction) = instructions.get(index) {
            let _ = writeln!(text, "{instruction:#}");
        }
    }
    text
}

/// One line. The alternate form, `{:#}`, lines up the opcodes of a listing.
impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (opcode, guard) = (self.opcode, self.guard());
        if f.alternate() {
            write!(f, "{guard:<9} ")?;
        } else if !guard.is_empty() {
            write!(f, "{guard} ")?;
        }
        write!(f, "{}{}", opcode.mnemonic(), if self.branch_control { ".b" } else { "" })?;
        if opcode.form() != Form::Bare && !matches!(opcode, Opcode::Jmpi | Opcode::Wait) {
            write!(f, " ({}|M{})", self.exec_size, self.channel_offset)?;
        }
        match self.condition {
            Some(condition) => write!(f, " ({condition}){}", self.flag)?,
            None if self.writes_flag() => write!(f, " (eo){}", self.flag)?,
            None => {}
        }
        if let Some(send) = self.send {
            self.write_message(f, send)?;
        } else if opcode.is_arithmetic() || opcode == Opcode::Wait {
            if opcode != Opcode::Wait {
                self.write_destination(f)?;
            }
            (0..opcode.source_count()).try_for_each(|index| self.write_source(f, index))?;
        } else if opcode == Opcode::Call {
            write!(f, " {}", Named(self.dst.place, self.dst.ty))?;
        } else if opcode == Opcode::Ret {
            write!(f, " {}", Named(self.src[0].place, self.src[0].ty))?;
        }
        self.targets().try_for_each(|target| write!(f, " L{target}"))?;
        self.write_options(f)
    }
}

impl Instruction {
    fn guard(&self) -> String {
        let predicate = self.predicate.map(|predicate| {
            let mode = match predicate.mode {
                PredicateMode::PerLane => String::new(),
                PredicateMode::AnyVertical => ".anyv".into(),
                PredicateMode::AllVertical => ".allv".into(),
                PredicateMode::Any(group) => format!(".any{group}h"),
                PredicateMode::All(group) => format!(".all{group}h"),
            };
            format!("{}{}{mode}", if predicate.invert { "~" } else { "" }, self.flag)
        });
        match (self.no_mask && self.opcode.form() != Form::Bare, predicate) {
            (false, None) => String::new(),
            (true, None) => "(W)".into(),
            (false, Some(predicate)) => format!("({predicate})"),
            (true, Some(predicate)) => format!("(W&{predicate})"),
        }
    }

    fn write_destination(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Destination { place, ty, stride, write_mask } = self.dst;
        write!(f, " {}", if self.saturate { "(sat)" } else { "" })?;
        if self.opcode.is_macro() {
            return write_macro_operand(f, place, write_mask, ty);
        }
        write!(f, "{}<{stride}>", Named(place, ty))?;
        if write_mask != Destination::XYZW {
            write_channels(f, (0..4).filter(|channel| write_mask >> channel & 1 == 1))?;
        }
        write!(f, ":{ty}")
    }

    fn write_source(&self, f: &mut Formatter<'_>, index: usize) -> fmt::Result {
        let Source { place, ty, region, negate, abs, swizzle } = self.src[index];
        let sign = if self.opcode.is_logic() { "~" } else { "-" };
        write!(f, " {}{}", if negate { sign } else { "" }, if abs { "(abs)" } else { "" })?;
        if self.opcode.is_macro() {
            return write_macro_operand(f, place, swizzle, ty);
        }
        write!(f, "{}", Named(place, ty))?;
        match (self.opcode.form(), index, region.is_scalar()) {
            _ if matches!(place, Place::Immediate(_)) => {}
            (Form::Ternary, 2, scalar) => f.write_str(if scalar { "<0>" } else { "<1>" })?,
            (Form::Ternary, _, scalar) => f.write_str(if scalar { "<0;0>" } else { "<2;1>" })?,
            _ => write!(f, "{region}")?,
        }
        if swizzle != Source::XYZW {
            write_channels(f, (0..4).map(|lane| swizzle >> (2 * lane) & 3))?;
        }
        write!(f, ":{ty}")
    }

    fn write_message(&self, f: &mut Formatter<'_>, send: SendFields) -> fmt::Result {
        let run = |place: Place| place.grf().map_or("null".into(), |reg| format!("r{reg}"));
        write!(f, " {}:{}", run(self.dst.place), self.dst.ty)?;
        self.used_sources().iter().try_for_each(|source| write!(f, " {}", run(source.place)))?;
        match send.extended {
            Descriptor::Immediate(high) => {
                let low = u32::from(send.sfid.0) | u32::from(send.end_of_thread) << 5;
                write!(f, " {:#X}", high | low | u32::from(send.second_length) << 6)?;
            }
            Descriptor::Address(index) => write!(f, " a0.{index}")?,
        }
        match send.descriptor {
            Descriptor::Immediate(bits) => write!(f, " {bits:#010X}"),
            Descriptor::Address(index) => write!(f, " a0.{index}"),
        }
    }

    fn write_options(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let options = [
            (self.acc_write, "AccWrEn"),
            (self.align16 && !self.opcode.is_macro(), "Align16"),
            (self.options.atomic, "Atomic"),
            (self.options.breakpoint, "Breakpoint"),
            (self.ends_thread(), "EOT"),
            (self.options.no_dd_check, "NoDDChk"),
            (self.options.no_dd_clear, "NoDDClr"),
            (self.options.switch, "Switch"),
        ];
        let names: Vec<_> = options.into_iter().filter_map(|(set, name)| set.then_some(name)).collect();
        if names.is_empty() { Ok(()) } else { write!(f, " {{{}}}", names.join(",")) }
    }
}

fn write_channels(f: &mut Formatter<'_>, mut channels: impl Iterator<Item = u8>) -> fmt::Result {
    f.write_char('.')?;
    channels.try_for_each(|channel| f.write_char(['x', 'y', 'z', 'w'][usize::from(channel)]))
}

fn write_macro_operand(f: &mut Formatter<'_>, place: Place, accumulator: u8, ty: Type) -> fmt::Result {
    match place.grf() {
        Some(reg) => write!(f, "r{reg}")?,
        None => f.write_str("null")?,
    }
    match accumulator & 15 {
        number @ 0..8 => write!(f, ".mme{number}:{ty}"),
        _ => write!(f, ".nomme:{ty}"),
    }
}

/// A place, with its sub-register counted in elements of a type.
struct Named(Place, Type);

impl Display for Named {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(place, ty) = *self;
        let element = |byte| usize::from(byte) / ty.bytes();
        match place {
            Place::Null => f.write_str("null"),
            Place::Grf { reg, byte } => write!(f, "r{reg}.{}", element(byte)),
            Place::Indirect { index, offset: 0 } => write!(f, "r[a0.{index}]"),
            Place::Indirect { index, offset } => write!(f, "r[a0.{index},{offset}]"),
            Place::Arf { reg: reg @ (Arf::ChannelEnable | Arf::Ip), .. } => reg.fmt(f),
            Place::Arf { reg, byte } => write!(f, "{reg}.{}", element(byte)),
            Place::Immediate(bits) => match ty {
                Type::D => (bits as i32).fmt(f),
                Type::W => (bits as i16).fmt(f),
                Type::Q => (bits as i64).fmt(f),
                Type::F => write_float(f, bits as u32),
                _ => write!(f, "{bits:#X}"),
            },
        }
    }
}

/// In decimal where that is short and exact, so that no parser's rounding can change it, and otherwise as bits.
fn write_float(f: &mut Formatter<'_>, bits: u32) -> fmt::Result {
    let value = f64::from(f32::from_bits(bits));
    let exact = value.abs() < 1e9 && (value * 256.0).fract() == 0.0 && bits != 1 << 31;
    if exact { write!(f, "{value:?}") } else { write!(f, "{bits:#X}") }
}

impl Display for Arf {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::Accumulator(number @ 0..2) => return write!(f, "acc{number}"),
            Self::Accumulator(number) => return write!(f, "mme{}", number - 2),
            Self::Flag(number) => return write!(f, "f{number}"),
            Self::Address => "a0",
            Self::Scalar => "s0",
            Self::ChannelEnable => "ce",
            Self::State => "sr0",
            Self::Control => "cr0",
            Self::Notification => "n0",
            Self::Ip => "ip",
            Self::Timestamp => "tm0",
        })
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Display for Flag {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "f{}.{}", self.0 / 2, self.0 % 2)
    }
}

impl Display for Region {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.vertical {
            Self::PER_ROW => write!(f, "<{},{}>", self.width, self.horizontal),
            vertical => write!(f, "<{vertical};{},{}>", self.width, self.horizontal),
        }
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Eq => "eq",
            Self::Ne => "ne",
            Self::Gt => "gt",
            Self::Ge => "ge",
            Self::Lt => "lt",
            Self::Le => "le",
            Self::Overflow => "ov",
            Self::Unordered => "un",
        })
    }
}
