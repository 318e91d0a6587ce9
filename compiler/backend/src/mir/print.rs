//! Machine IR as text, for people. `%n` is a lane value, `$n` a scalar and `@n` whole GRFs.

use std::fmt::{self, Display, Formatter};

use genlab_isa::Type;

use super::{Class, Function, Inst, Op, Origin, Reg, Src};

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (block, data) in &self.blocks {
            let params: Vec<String> = data.insts[0].defs.iter().map(|&reg| self.name(reg)).collect();
            writeln!(f, "{block}({}):", params.join(", "))?;
            for inst in &data.insts[1..] {
                write!(f, "    {}", self.describe(inst))?;
                if matches!(inst.op, Op::Jump | Op::Branch { .. }) {
                    write!(f, " -> {:?}", data.info.successors)?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}

impl Function {
    /// One instruction as text.
    pub fn describe(&self, inst: &Inst) -> String {
        let defs: Vec<String> = inst.defs.iter().map(|&reg| self.name(reg)).collect();
        let srcs: Vec<String> = inst.srcs.iter().map(|&src| self.source(src)).collect();
        let assign = if defs.is_empty() { "" } else { " = " };
        format!("{}{assign}{} {}", defs.join(", "), mnemonic(inst.op), srcs.join(", ")).trim_end().to_owned()
    }

    fn name(&self, reg: Reg) -> String {
        let sigil = match self.classes[reg] {
            Class::Lane => '%',
            Class::Scalar => '$',
            Class::Grfs(_) => '@',
        };
        format!("{sigil}{}", reg.as_u32())
    }

    fn source(&self, src: Src) -> String {
        let body = match src.origin {
            Origin::Reg { reg, byte: 0 } => self.name(reg),
            Origin::Reg { reg, byte } => format!("{}+{byte}", self.name(reg)),
            Origin::Vector { reg, byte: 0, .. } => format!("{}[lane]", self.name(reg)),
            Origin::Vector { reg, byte, .. } => format!("{}[lane]+{byte}", self.name(reg)),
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
        Op::Alu(alu) => {
            let condition = alu.condition.map(|condition| format!(".{}", lower(condition))).unwrap_or_default();
            let saturate = if alu.saturate { ".sat" } else { "" };
            format!("{}{condition}{saturate}:{}", alu.opcode.mnemonic(), lower(alu.ty))
        }
        Op::Select { invert } => format!("select{}", not(invert)),
        Op::Branch { invert, divergent } => format!("branch{}{}", not(invert), if divergent { "" } else { ".uniform" }),
        Op::Send(send) | Op::NarrowSend(send) => format!("send {:?}", send.message),
        op => lower(op),
    }
}

fn lower(item: impl fmt::Debug) -> String {
    format!("{item:?}").to_lowercase()
}
