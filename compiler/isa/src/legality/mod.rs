//! The rules that hardware imposes on code beyond what the encoding can express. `iga64` is silent on most.
//!
//! Each rule is a sentence and a predicate. They are meant for decoded code, so that they see what would run.

mod kernel;
mod operands;
mod restrictions;
mod rule;
mod sends;

pub use self::kernel::{check_kernel, payload_is_bare};
use self::rule::Broken;
pub use self::rule::Rule;
use crate::device::grf_extent;
pub use crate::hazards::needs_nop_between;
use crate::hazards::{else_may_run_on, flag_reads_before_ends, leaves_accumulator};
use crate::{Device, Form, Instruction, Opcode};

/// An instruction that breaks a rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction {index} (`{text}`) is illegal: {rule}")]
pub struct Violation {
    pub index: usize,
    pub text: String,
    pub rule: Rule,
}

/// The first broken rule, if any.
pub fn check(instructions: &[Instruction], device: &Device) -> Result<(), Violation> {
    violations(instructions, device).next().map_or(Ok(()), Err)
}

/// Every broken rule, in program order.
pub fn violations<'a>(instructions: &'a [Instruction], device: &'a Device) -> impl Iterator<Item = Violation> + 'a {
    let missing_reads = flag_reads_before_ends(instructions, device.target);
    let first_eot_grf = device.first_eot_grf_of(grf_extent(instructions, device.target));
    instructions.iter().enumerate().flat_map(move |(index, it)| {
        let mut broken = Broken(Vec::new());
        controls(it, &mut broken);
        broken.unless(restrictions::has_operation(it.opcode, device.target), Rule::MissingOpcode);
        broken.unless(targets_are_sound(it, index, instructions.len()), Rule::BranchTarget);
        broken.when(index > 0 && needs_nop_between(&instructions[index - 1], it, device.target), Rule::PowHazard);
        broken.when(missing_reads.iter().any(|&(end, _)| end == index), Rule::UnreadFlag);
        broken.when(leaves_accumulator(instructions, index, device.target), Rule::UnclearedAccumulator);
        broken.when(else_may_run_on(instructions, index, device.target), Rule::ElseAfterExit);
        if it.opcode.is_arithmetic() {
            operands::check(it, device, &mut broken);
            restrictions::check(it, device.target, &mut broken);
        } else if it.opcode.is_send() {
            sends::check(it, device, first_eot_grf, &mut broken);
        }
        broken.0.into_iter().map(move |rule| Violation { index, text: it.text(device.target).to_string(), rule })
    })
}

fn controls(it: &Instruction, broken: &mut Broken) {
    let end = u32::from(it.channel_offset) + u32::from(it.exec_size);
    broken.when(it.opcode == Opcode::Illegal, Rule::IllegalOpcode);
    broken.unless(it.channel_offset.is_multiple_of(it.exec_size) && end <= 32, Rule::ChannelOffset);
    let uses_flag = it.predicate.is_some() || it.writes_flag();
    broken.when(uses_flag && u32::from(it.flag.0 % 2) * 16 + end > 32, Rule::FlagRange);
    let complete = match it.opcode {
        Opcode::Cmp | Opcode::Cmpn => it.condition.is_some(),
        Opcode::Csel => it.condition.is_some() && it.predicate.is_none(),
        Opcode::Sel => it.condition.is_some() != it.predicate.is_some(),
        _ => true,
    };
    broken.unless(complete, Rule::MissingCondition);
}

fn targets_are_sound(it: &Instruction, index: usize, length: usize) -> bool {
    it.targets().map(|target| target as usize).all(|target| {
        target < length
            && match it.opcode {
                Opcode::While => target <= index,
                Opcode::Goto | Opcode::Join | Opcode::Jmpi => true,
                opcode => opcode.form() == Form::Call || target > index,
            }
    })
}
