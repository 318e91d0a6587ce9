//! Rules on arithmetic that only some targets have, and on the opcodes that only some have.

use super::operands::{first_byte, is_accumulator, splits_evenly};
use super::rule::{Broken, Rule};
use crate::{Arf, Form, Instruction, Opcode, Place, Region, Source, Target, Type};

pub(super) fn has_operation(opcode: Opcode, target: &Target) -> bool {
    match opcode {
        Opcode::MathPow | Opcode::MathFdiv => target.features.pow,
        _ if opcode.is_integer_divide() => target.features.integer_divide,
        // Split sends have a rule of their own, because a device can turn them off.
        _ => opcode.is_send() || target.has_opcode(opcode),
    }
}

pub(super) fn check(it: &Instruction, target: &Target, broken: &mut Broken) {
    let (restrictions, sources) = (&target.restrictions, it.used_sources());
    let exists =
        |ty: Type| ty.bytes() < 8 || if ty.is_float() { target.features.doubles } else { target.features.qwords };
    broken.unless(exists(it.dst.ty) && sources.iter().all(|source| exists(source.ty)), Rule::MissingType);
    broken.unless(has_its_types(it), Rule::OperandType);
    broken.when(restrictions.bytes_come_first && sources[1..].iter().any(|it| it.ty.bytes() == 1), Rule::ByteSource);
    products(it, target, broken);
    if it.opcode.form() == Form::Ternary && target.features.align1_ternary {
        three_sources(it, target, broken);
    }
    if restrictions.even_splits && it.opcode.form() != Form::Ternary && !it.align16 {
        broken.unless(splits_as_sources_do(it, target), Rule::UnevenSplit);
    }
    if restrictions.lanes_stay_in_place {
        lanes_in_place(it, broken);
    }
    if restrictions.packing_stays_in_place {
        broken.unless(sources.iter().all(|source| packs_in_place(it, source, target)), Rule::ShiftedPacking);
    }
    broken.unless(uses_scalar_register_well(it), Rule::ScalarRegister);
}

/// The later opcodes take few types, and some of them no saturation.
fn has_its_types(it: &Instruction) -> bool {
    let (dst, sources) = (it.dst.ty, it.used_sources());
    let all = |test: fn(Type) -> bool| test(dst) && sources.iter().all(|source| test(source.ty));
    match it.opcode {
        Opcode::Rol | Opcode::Ror => matches!(dst, Type::UD | Type::UW) && sources[0].ty == dst,
        Opcode::Bfn if it.saturate => false,
        Opcode::Add3 | Opcode::Bfn => all(|ty| matches!(ty.bytes(), 2 | 4)),
        Opcode::Dp4a => all(|ty| ty.bytes() == 4) || (sources[0].is_immediate() && dst.bytes() == 4),
        _ => true,
    }
}

fn products(it: &Instruction, target: &Target, broken: &mut Broken) {
    let factors = match it.opcode {
        Opcode::Mul if !it.src[0].ty.is_float() => [it.src[0], it.src[1]],
        Opcode::Mad if !it.src[0].ty.is_float() => [it.src[1], it.src[2]],
        _ => return,
    };
    let dwords = factors.iter().filter(|factor| factor.ty.bytes() >= 4).count();
    broken.when(!target.features.dword_multiply && dwords == 2 && it.dst.ty.bytes() < 8, Rule::DwordMultiply);
    let modified = factors.iter().any(|factor| factor.ty.bytes() < 4 && (factor.negate || factor.abs));
    broken.when(target.restrictions.plain_word_factors && dwords == 1 && modified, Rule::WordFactorModifier);
}

fn three_sources(it: &Instruction, target: &Target, broken: &mut Broken) {
    let alignment = target.restrictions.ternary_alignment.into();
    let dst_fits = first_byte(it.dst.place)
        .map_or(!target.restrictions.ternary_needs_destination, |byte| byte.is_multiple_of(alignment));
    broken.unless(dst_fits, Rule::ThreeSourceDestination);
    let is_special = |place| matches!(place, Place::Arf { .. } | Place::Indirect { .. }) && !is_accumulator(place);
    broken.when(is_special(it.dst.place) || it.src.iter().any(|it| is_special(it.place)), Rule::ThreeSourceOperand);
    let most = match it.opcode {
        Opcode::Bfi2 => 0,
        opcode if target.restrictions.one_ternary_immediate => usize::from(opcode == Opcode::Mad),
        _ => 2,
    };
    let immediates = || it.src.iter().filter(|source| source.is_immediate());
    let are_words = immediates().all(|source| source.ty.bytes() == 2 && !source.ty.is_vector());
    let widens_half = it.dst.ty == Type::F && immediates().next().is_some();
    broken.when(widens_half && !target.features.half_addends, Rule::ThreeSourceImmediate);
    broken.unless(immediates().count() <= most && are_words && !it.src[1].is_immediate(), Rule::ThreeSourceImmediate);
}

fn splits_as_sources_do(it: &Instruction, target: &Target) -> bool {
    let spans_two = |index: usize| match it.src[index].place {
        Place::Grf { byte, .. } => usize::from(byte) + it.source_extent(index) > target.grf_bytes,
        _ => false,
    };
    if it.writes_two_grfs(target) {
        splits_evenly(it, target.grf_bytes)
    } else {
        it.opcode == Opcode::Pln
            || !(0..it.opcode.source_count()).any(spans_two)
            || splits_evenly(it, target.grf_bytes / 2)
    }
}

/// The pipes for floats and for 64 bits have no crossbar between their lanes.
fn lanes_in_place(it: &Instruction, broken: &mut Broken) {
    let (dst, sources) = (it.dst, it.used_sources());
    let per_row = |source: &Source| source.region.vertical == Region::PER_ROW;
    broken.when(sources.iter().any(|it| per_row(it) && (it.ty.is_float() || it.ty.bytes() == 8)), Rule::FloatPerRow);
    if !dst.ty.is_float() && dst.ty.bytes() < 8 && it.execution_type().bytes() < 8 {
        return;
    }
    let is_special = |place| matches!(place, Place::Arf { reg, .. } if reg != Arf::Scalar) && !is_accumulator(place);
    broken.when(is_special(dst.place) || sources.iter().any(|source| is_special(source.place)), Rule::WideArf);
    let stays = |source: &Source| {
        let (Some(byte), stride) = (first_byte(source.place), source.region.stride(it.exec_size)) else { return true };
        let step = stride.map(|stride| usize::from(stride) * source.ty.bytes());
        // Mesa's validator refuses packed halves here too, but IGC converts them so.
        let converts = matches!((source.ty, dst.ty), (Type::HF, Type::F) | (Type::F, Type::HF));
        let converts_packed = it.opcode == Opcode::Mov && converts && dst.stride == 1 && stride == Some(1);
        step == Some(0)
            || converts_packed
            || (step == Some(dst.offset(1)) && byte == first_byte(dst.place).unwrap_or(0))
    };
    broken.unless(it.opcode.is_macro() || sources.iter().all(stays), Rule::ShiftedLanes);
}

/// Whether a source that is packed more tightly starts at the lane of its register that the destination starts at.
fn packs_in_place(it: &Instruction, source: &Source, target: &Target) -> bool {
    let (dst_step, size) = (it.dst.offset(1).max(1), source.ty.bytes());
    let Place::Grf { byte, .. } = source.place else { return true };
    if dst_step >= 4 || size >= 4 || it.dst.ty.is_float() {
        return true;
    }
    let stride = source.region.stride(it.exec_size);
    let step = usize::from(stride.unwrap_or(source.region.horizontal)) * size;
    if step < 2 * dst_step {
        return true;
    }
    let dst_lane = first_byte(it.dst.place).unwrap_or(0) / dst_step;
    stride.is_some() && step * size <= 4 * dst_step && dst_lane % (target.grf_bytes / step) == usize::from(byte) / step
}

fn uses_scalar_register_well(it: &Instruction) -> bool {
    let is_scalar = |place| matches!(place, Place::Arf { reg: Arf::Scalar, .. });
    let (dst, source, is_move) = (it.dst, it.src[0], it.opcode == Opcode::Mov);
    match (is_scalar(dst.place), is_scalar(source.place)) {
        (false, false) => true,
        (false, true) => is_move && source.region.is_scalar(),
        (true, true) => false,
        (true, false) => {
            let is_plain = !source.is_immediate() || (it.exec_size == 1 && it.condition.is_none());
            is_move && is_plain && source.ty == dst.ty && !dst.ty.is_float() && dst.ty.bytes() > 1
        }
    }
}
