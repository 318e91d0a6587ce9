//! Machine IR as text, for people. `%n` is a lane value, `$n` a scalar and `@n` whole GRFs.
//!
//! Once a register has a place, that follows its name in braces.

use std::fmt::{self, Display, Formatter};

use genlab_isa::Type;

use super::{Class, Function, Inst, Lanes, Op, Origin, Reg, Src};

/// Where a register lies, if it has a place yet.
type Locate<'a> = &'a dyn Fn(Reg) -> Option<String>;

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, |_, _| None, |_| Vec::new())
    }
}

impl Function {
    /// The listing. For the instruction at each position, `locate` tells where a register lies, and `before` gives lines
    /// to put before it.
    pub fn write(
        &self,
        f: &mut Formatter<'_>,
        locate: impl Fn(usize, Reg) -> Option<String>,
        before: impl Fn(usize) -> Vec<String>,
    ) -> fmt::Result {
        let insts = self.blocks.iter().flat_map(|(block, data)| data.insts.iter().map(move |inst| (block, inst)));
        for (position, (block, inst)) in insts.enumerate() {
            let locate = &|reg| locate(position, reg);
            before(position).iter().try_for_each(|line| writeln!(f, "    {line}"))?;
            if inst.op == Op::Label {
                writeln!(f, "{block}({}):", self.defs(inst, locate))?;
                continue;
            }
            write!(f, "    {}", self.text(inst, locate))?;
            if let Some(flag) = inst.flag {
                write!(f, " {} {}", if inst.is_predicated() { "if" } else { "sets" }, flag.flag)?;
            }
            if let Some(temp) = inst.temp {
                write!(f, " using {}", self.name(temp, locate))?;
            }
            if matches!(inst.op, Op::Jump | Op::Branch { .. }) {
                write!(f, " -> {:?}", self.blocks[block].info.successors)?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    /// One instruction as text.
    pub fn describe(&self, inst: &Inst) -> String {
        self.text(inst, &|_| None)
    }

    fn text(&self, inst: &Inst, locate: Locate) -> String {
        let srcs: Vec<String> = inst.srcs.iter().map(|&src| self.source(src, locate)).collect();
        let assign = if inst.defs.is_empty() { "" } else { " = " };
        format!("{}{assign}{} {}", self.defs(inst, locate), mnemonic(inst.op), srcs.join(", ")).trim_end().to_owned()
    }

    fn defs(&self, inst: &Inst, locate: Locate) -> String {
        inst.defs.iter().map(|&reg| self.name(reg, locate)).collect::<Vec<_>>().join(", ")
    }

    fn name(&self, reg: Reg, locate: Locate) -> String {
        let sigil = match self.classes[reg] {
            Class::Lane => '%',
            Class::Scalar => '$',
            Class::Grfs(_) => '@',
        };
        let place = locate(reg).map(|place| format!("{{{place}}}")).unwrap_or_default();
        format!("{sigil}{}{place}", reg.as_u32())
    }

    fn source(&self, src: Src, locate: Locate) -> String {
        let body = match src.origin {
            Origin::Reg { reg, byte: 0 } => self.name(reg, locate),
            Origin::Reg { reg, byte } => format!("{}+{byte}", self.name(reg, locate)),
            Origin::Vector { reg, byte: 0, .. } => format!("{}[lane]", self.name(reg, locate)),
            Origin::Vector { reg, byte, .. } => format!("{}[lane]+{byte}", self.name(reg, locate)),
            Origin::Immediate(bits) if src.ty == Type::F => format!("{:?}", f32::from_bits(bits)),
            Origin::Immediate(bits) => format!("{bits:#x}"),
        };
        let (negate, abs) = (if src.negate { "-" } else { "" }, if src.abs { "(abs)" } else { "" });
        format!("{negate}{abs}{body}:{}", lower(src.ty))
    }
}

fn mnemonic(op: Op) -> String {
    let not = |invert: bool| if invert { ".not" } else { "" };
    match op {
        Op::Alu(alu) if alu.opcode == genlab_isa::Opcode::Bfn => {
            format!("bfn.{:#04x}:{}", alu.truth_table, lower(alu.ty))
        }
        Op::Alu(alu) => {
            let condition = alu.condition.map(|condition| format!(".{}", lower(condition))).unwrap_or_default();
            let saturate = if alu.saturate { ".sat" } else { "" };
            format!("{}{condition}{saturate}:{}", alu.opcode.mnemonic(), lower(alu.ty))
        }
        Op::Double(alu) | Op::Packed(alu, Lanes::All) => mnemonic(Op::Alu(alu)),
        Op::Packed(alu, Lanes::From(lane)) => format!("{} from lane {lane}", mnemonic(Op::Alu(alu))),
        Op::Select { invert } => format!("select{}", not(invert)),
        Op::Branch { invert, divergent } => format!("branch{}{}", not(invert), if divergent { "" } else { ".uniform" }),
        Op::Send(send) if send.gathers => format!("gathering send {:?}", send.message),
        Op::Send(send) | Op::NarrowSend(send) => format!("send {:?}", send.message),
        op => lower(op),
    }
}

fn lower(item: impl fmt::Debug) -> String {
    format!("{item:?}").to_lowercase()
}
