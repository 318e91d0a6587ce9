//! Assembly text in the syntax of `iga64`. The label of instruction n is `Ln`.
//!
//! That syntax has no swizzles. They are printed as Mesa prints them, and `iga64` does not assemble such a line.
//! Targets that it does not know have the syntax of the last one that it does, with `r[s0.0]` for a gathered payload.

use std::fmt::{self, Display, Formatter, Write as _};

use crate::format::Ternary;
use crate::{
    Arf, Condition, Descriptor, Destination, Distance, DistancePipe, Flag, Form, GEN9, Instruction, Opcode, Place,
    PredicateMode, Region, SendFields, Source, Target, Token, TokenMode, Type,
};

/// The shared functions by their numbers, where a send's mnemonic names them: without the load/store cache, and with it.
const SHARED_FUNCTIONS: [&str; 2] = [
    "null 1 smpl gtwy dc2 rc urb ts vme dcro dc0 pixi dc1 cre 14 15",
    "null ugml smpl gtwy dc2 rc urb btd rta dcro dc0 pixi dc1 tgm slm ugm",
];

/// A whole program, with a label before each branch target.
pub fn assembly(instructions: &[Instruction], target: &Target) -> String {
    let mut labelled = vec![false; instructions.len() + 1];
    for index in instructions.iter().flat_map(Instruction::targets) {
        if let Some(label) = labelled.get_mut(index as usize) {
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
            let _ = writeln!(text, "{:#}", instruction.text(target));
        }
    }
    text
}

impl Instruction {
    /// One line in a target's syntax. The alternate form, `{:#}`, lines up the opcodes of a listing.
    pub fn text<'a>(&'a self, target: &'a Target) -> impl Display + 'a {
        Line { it: self, target }
    }
}

/// For messages that know no target: Gen9's syntax, with whatever else the instruction has.
impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.text(&GEN9).fmt(f)
    }
}

struct Line<'a> {
    it: &'a Instruction,
    target: &'a Target,
}

impl Display for Line<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (it, opcode, guard) = (self.it, self.it.opcode, self.guard());
        if f.alternate() {
            write!(f, "{guard:<9} ")?;
        } else if !guard.is_empty() {
            write!(f, "{guard} ")?;
        }
        self.write_mnemonic(f)?;
        let is_one_lane = opcode.is_sync() && (it.exec_size, it.channel_offset) == (1, 0);
        if opcode.form() != Form::Bare && !matches!(opcode, Opcode::Jmpi | Opcode::Wait) && !is_one_lane {
            write!(f, " ({}|M{})", it.exec_size, it.channel_offset)?;
        }
        match it.condition {
            Some(condition) => write!(f, " ({condition}){}", it.flag)?,
            None if it.writes_flag() => write!(f, " (eo){}", it.flag)?,
            None => {}
        }
        if let Some(send) = it.send {
            self.write_message(f, send)?;
        } else if opcode.is_sync() {
            self.write_awaited(f)?;
        } else if opcode.is_arithmetic() || opcode == Opcode::Wait {
            if opcode != Opcode::Wait {
                self.write_destination(f)?;
            }
            (0..opcode.source_count()).try_for_each(|index| self.write_source(f, index))?;
        } else if opcode == Opcode::Call {
            write!(f, " {}", self.named(it.dst.place, it.dst.ty))?;
        } else if opcode == Opcode::Ret {
            write!(f, " {}", self.named(it.src[0].place, it.src[0].ty))?;
        }
        it.targets().try_for_each(|target| write!(f, " L{target}"))?;
        self.write_options(f)
    }
}

impl Line<'_> {
    fn named(&self, place: Place, ty: Type) -> Named {
        Named { place, ty, first_macro_accumulator: self.target.format.first_macro_accumulator }
    }

    fn guard(&self) -> String {
        let it = self.it;
        let predicate = it.predicate.map(|predicate| {
            let size = |group| if self.target.format.has_whole_groups() { String::new() } else { format!("{group}h") };
            let mode = match predicate.mode {
                PredicateMode::PerLane => String::new(),
                PredicateMode::AnyVertical => ".anyv".into(),
                PredicateMode::AllVertical => ".allv".into(),
                PredicateMode::Any(group) => format!(".any{}", size(group)),
                PredicateMode::All(group) => format!(".all{}", size(group)),
            };
            format!("{}{}{mode}", if predicate.invert { "~" } else { "" }, it.flag)
        });
        match (it.no_mask && it.opcode.form() != Form::Bare, predicate) {
            (false, None) => String::new(),
            (true, None) => "(W)".into(),
            (false, Some(predicate)) => format!("({predicate})"),
            (true, Some(predicate)) => format!("(W&{predicate})"),
        }
    }

    fn write_mnemonic(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let it = self.it;
        match it.send {
            Some(send) if self.target.format.send.is_unified() => {
                let name = SHARED_FUNCTIONS[usize::from(self.target.features.lsc)].split(' ').nth(send.sfid.0.into());
                write!(f, "{}.{}", it.opcode.with_payloads(false).mnemonic(), name.unwrap_or("?"))
            }
            _ if it.opcode == Opcode::Bfn => write!(f, "bfn.{:#04X}", it.truth_table),
            _ => write!(f, "{}{}", it.opcode.mnemonic(), if it.branch_control { ".b" } else { "" }),
        }
    }

    fn write_destination(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Destination { place, ty, stride, write_mask } = self.it.dst;
        write!(f, " {}", if self.it.saturate { "(sat)" } else { "" })?;
        if self.it.opcode.is_macro() {
            return write_macro_operand(f, place, write_mask, ty);
        }
        write!(f, "{}<{stride}>", self.named(place, ty))?;
        if write_mask != Destination::XYZW {
            write_channels(f, (0..4).filter(|channel| write_mask >> channel & 1 == 1))?;
        }
        write!(f, ":{ty}")
    }

    fn write_source(&self, f: &mut Formatter<'_>, index: usize) -> fmt::Result {
        let (opcode, Source { place, ty, region, negate, abs, swizzle }) = (self.it.opcode, self.it.src[index]);
        let sign = if opcode.is_logic() { "~" } else { "-" };
        write!(f, " {}{}", if negate { sign } else { "" }, if abs { "(abs)" } else { "" })?;
        if opcode.is_macro() {
            return write_macro_operand(f, place, swizzle, ty);
        }
        write!(f, "{}", self.named(place, ty))?;
        let strides = match &self.target.format.ternary {
            _ if opcode.form() != Form::Ternary => None,
            Ternary::Align16(_) => Some(if region.is_scalar() { (0, 0) } else { (2, 1) }),
            Ternary::Align1(layout) => layout.strides(self.it, index),
        };
        match strides {
            _ if matches!(place, Place::Immediate(_)) => {}
            Some((_, horizontal)) if index == 2 => write!(f, "<{horizontal}>")?,
            Some((vertical, horizontal)) => write!(f, "<{vertical};{horizontal}>")?,
            None => write!(f, "{region}")?,
        }
        if swizzle != Source::XYZW {
            write_channels(f, (0..4).map(|lane| swizzle >> (2 * lane) & 3))?;
        }
        write!(f, ":{ty}")
    }

    /// The operand of `sync`.
    fn write_awaited(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Source { place, ty, .. } = self.it.src[0];
        match (self.it.opcode, place) {
            (_, Place::Null) => f.write_str(" null"),
            (Opcode::SyncAllRd | Opcode::SyncAllWr, Place::Immediate(mask)) => {
                let tokens: Vec<_> = (0..32).filter(|id| mask >> id & 1 == 1).map(|id| format!("${id}")).collect();
                write!(f, " ({})", tokens.join(","))
            }
            _ => write!(f, " {}:{ty}", self.named(place, ty)),
        }
    }

    fn write_message(&self, f: &mut Formatter<'_>, send: SendFields) -> fmt::Result {
        let run = |place: Place| match place {
            Place::Grf { reg, .. } => format!("r{reg}"),
            Place::Arf { reg, byte } => format!("r[{reg}.{byte}]"),
            _ => "null".into(),
        };
        let it = self.it;
        // What the extended descriptor shows of the other fields.
        let mut low = u32::from(send.second_length) << 6;
        if self.target.format.send.is_unified() {
            write!(f, " {} {} {}", run(it.dst.place), run(it.src[0].place), run(it.src[1].place))?;
            if let Some(length) = send.known_second_length().filter(|_| self.target.features.lsc) {
                write!(f, ":{length}")?;
                low = 0;
            }
        } else {
            write!(f, " {}:{}", run(it.dst.place), it.dst.ty)?;
            it.used_sources().iter().try_for_each(|source| write!(f, " {}", run(source.place)))?;
            low |= u32::from(send.sfid.0) | u32::from(send.end_of_thread) << 5;
        }
        match send.extended {
            Descriptor::Immediate(high) => write!(f, " {:#X}", high | low)?,
            Descriptor::Address(index) if send.extended_bits != 0 => {
                write!(f, " {:#X}:a0.{index}", send.extended_bits)?
            }
            Descriptor::Address(index) => write!(f, " a0.{index}")?,
        }
        match send.descriptor {
            Descriptor::Immediate(bits) => write!(f, " {bits:#010X}"),
            Descriptor::Address(index) => write!(f, " a0.{index}"),
        }
    }

    fn write_options(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let it = self.it;
        let options = [
            (it.acc_write, "AccWrEn"),
            (it.align16 && !it.opcode.is_macro(), "Align16"),
            (it.options.atomic, "Atomic"),
            (it.options.breakpoint, "Breakpoint"),
            (it.ends_thread(), "EOT"),
            (it.send.is_some_and(|send| send.ex_bso), "ExBSO"),
            (it.options.no_dd_check, "NoDDChk"),
            (it.options.no_dd_clear, "NoDDClr"),
            (it.options.serialize, "Serialize"),
            (it.options.switch, "Switch"),
        ];
        let mut names: Vec<_> = options.into_iter().filter(|&(set, _)| set).map(|(_, name)| name.to_owned()).collect();
        names.extend(it.swsb.distance.map(|distance| distance.to_string()));
        names.extend(it.swsb.token.map(|token| token.to_string()));
        if names.is_empty() { Ok(()) } else { write!(f, " {{{}}}", names.join(",")) }
    }
}

impl Display for Distance {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let pipe = match self.pipe {
            DistancePipe::Implied => "",
            DistancePipe::All => "A",
            DistancePipe::Float => "F",
            DistancePipe::Integer => "I",
            DistancePipe::Long => "L",
            DistancePipe::Math => "M",
            DistancePipe::Scalar => "S",
        };
        write!(f, "{pipe}@{}", self.back)
    }
}

impl Display for Token {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mode = match self.mode {
            TokenMode::Take => "",
            TokenMode::Source => ".src",
            TokenMode::Destination => ".dst",
        };
        write!(f, "${}{mode}", self.id)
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
struct Named {
    place: Place,
    ty: Type,
    first_macro_accumulator: u8,
}

impl Display for Named {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { place, ty, first_macro_accumulator } = *self;
        let element = |byte| usize::from(byte) / ty.bytes();
        match place {
            Place::Null => f.write_str("null"),
            Place::Grf { reg, byte } => write!(f, "r{reg}.{}", element(byte)),
            Place::Indirect { index, offset: 0 } => write!(f, "r[a0.{index}]"),
            Place::Indirect { index, offset } => write!(f, "r[a0.{index},{offset}]"),
            Place::Arf { reg: reg @ (Arf::ChannelEnable | Arf::Ip), .. } => reg.fmt(f),
            Place::Arf { reg: Arf::Accumulator(number), byte } if number >= first_macro_accumulator => {
                write!(f, "mme{}.{}", number - first_macro_accumulator, element(byte))
            }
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
            Self::Accumulator(number) => return write!(f, "acc{number}"),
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
