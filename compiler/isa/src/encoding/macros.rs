//! The special accumulators that operands of the IEEE macros name.
//!
//! An [`Instruction`] has them in its swizzles and its write mask, as Align16 does. Without Align16 they are stored
//! as sub-registers, and the operands are whole packed registers.

use super::reader::Decoded;
use crate::format::{Format, Ternary};
use crate::{DecodeProblem, Destination, Form, Instruction, Place, Region, Source};

/// How many bytes of sub-register stand for one accumulator, if that is where this instruction has them.
fn step(it: &Instruction, format: &Format) -> Option<u8> {
    match &format.ternary {
        Ternary::Align1(layout) if it.opcode.is_macro() => {
            Some(layout.macro_steps[usize::from(it.opcode.form() == Form::Ternary)])
        }
        _ => None,
    }
}

/// The instruction as it is stored.
pub(super) fn stored(it: &Instruction, format: &Format) -> Instruction {
    let mut it = *it;
    let Some(step) = step(&it, format) else { return it };
    let store = |place: &mut Place, accumulator: u8| {
        if let Place::Grf { byte, .. } = place {
            // An operand that is no whole register gets a byte that the encoder refuses.
            *byte = if *byte == 0 { (accumulator & 15) * step } else { u8::MAX };
        }
    };
    store(&mut it.dst.place, std::mem::replace(&mut it.dst.write_mask, Destination::XYZW));
    for source in &mut it.src {
        store(&mut source.place, std::mem::replace(&mut source.swizzle, Source::XYZW));
    }
    it
}

/// The reverse of [`stored`].
pub(super) fn restore(it: &mut Instruction, format: &Format) -> Decoded {
    let Some(step) = step(it, format) else { return Ok(()) };
    let take = |place: &mut Place| match place {
        Place::Grf { byte, .. } => Ok((std::mem::take(byte) / step) & 15),
        _ => Err(DecodeProblem::Unsupported("an IEEE macro outside the GRFs")),
    };
    it.dst.write_mask = take(&mut it.dst.place)?;
    for source in &mut it.src[..it.opcode.source_count()] {
        source.swizzle = take(&mut source.place)?;
        source.region = Region::strided(source.ty, 1).fitted(it.exec_size);
    }
    Ok(())
}
