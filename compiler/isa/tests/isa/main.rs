//! Tests of the public interface, against `iga64`, Mesa and IGC wherever they can judge.

mod analyses;
mod device;
mod generate;
mod legality;
mod lsc;
mod messages;
mod other_compilers;
mod round_trips;
mod scoreboard;
mod targets;
mod vectors;
mod wide_registers;

use genlab_isa::{Destination, Instruction, Opcode, Source, Type};

/// An operation on packed floats in the given GRFs.
fn float(opcode: Opcode, exec_size: u8, dst: u8, sources: &[u8]) -> Instruction {
    packed(opcode, exec_size, Type::F, dst, sources)
}

fn packed(opcode: Opcode, exec_size: u8, ty: Type, dst: u8, sources: &[u8]) -> Instruction {
    let sources: Vec<_> = sources.iter().map(|&reg| Source::grf(reg, ty)).collect();
    Instruction::alu(opcode, exec_size, Destination::grf(dst, ty), &sources)
}
