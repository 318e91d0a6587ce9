//! Rules on the regions and types of arithmetic instructions.

use super::rule::{Broken, Rule};
use crate::gather::SCALAR_BYTES;
use crate::opcode::Domain;
use crate::{Arf, Device, Form, Instruction, Opcode, Place, Region, Source, Target, Type};

/// The size of a0, whatever that of a general register.
const ADDRESS_BYTES: usize = 32;

pub(super) fn check(it: &Instruction, device: &Device, broken: &mut Broken) {
    let (target, is_ternary) = (device.target, it.opcode.form() == Form::Ternary);
    let is_align1_ternary = is_ternary && target.features.align1_ternary;
    broken.when(it.dst.stride == 0, Rule::DestinationStride);
    let widest = it.execution_type().bytes().max(it.dst.ty.bytes());
    broken.when(usize::from(it.exec_size) * widest > 2 * target.grf_bytes, Rule::TwoGrfSpan);
    placement(it.dst.place, it.dst.ty, it.destination_extent(target), 2, device, broken);
    for (index, source) in it.used_sources().iter().enumerate() {
        // `pln` reads two coordinates per lane.
        let most_grfs = if it.opcode == Opcode::Pln { 4 } else { 2 };
        placement(source.place, source.ty, it.source_extent(index), most_grfs, device, broken);
        broken.when(source.place == Place::Null, Rule::NullSource);
        let takes_accumulator = is_align1_ternary || (!is_ternary && !target.restrictions.accumulator_comes_first);
        let may_follow = takes_accumulator && is_accumulator(source.place);
        broken.when(index > 0 && matches!(source.place, Place::Arf { .. }) && !may_follow, Rule::ArfSource);
        if source.is_immediate() && !is_align1_ternary {
            immediate(it, index, broken);
        } else if !is_ternary && !it.align16 {
            region(it, index, target, broken);
        }
    }
    types(it, target, broken);
    if is_ternary && !is_align1_ternary {
        three_sources(it, target, broken);
    } else if it.exec_size > 1 && it.dst.place != Place::Null {
        destination_layout(it, target, broken);
    }
    if it.opcode.is_math() {
        math(it, target, broken);
    }
    if it.opcode == Opcode::Pln {
        let aligned =
            |index: usize, bytes| target.address(it.src[index].place).is_some_and(|at| at.is_multiple_of(bytes));
        let plain = it.src.iter().all(|source| !source.negate && !source.abs);
        broken.unless(
            matches!(it.exec_size, 8 | 16) && plain && aligned(0, 16) && aligned(1, target.grf_bytes),
            Rule::PlaneOperand,
        );
    }
    broken.when(halves_overlap(it, target), Rule::HalvesOverlap);
    let names_control =
        [it.dst.place, it.src[0].place].iter().any(|place| matches!(place, Place::Arf { reg: Arf::Control, .. }));
    broken.when(target.features.control_hazard && names_control && !it.options.switch, Rule::ControlSwitch);
    let finds_high_half = it.opcode == Opcode::Mach
        || (it.opcode == Opcode::Mul && is_accumulator(it.dst.place) && !it.dst.ty.is_float());
    let modified = it.src[1].negate || it.src[1].abs;
    broken.when(target.features.multiply_high_hazard && finds_high_half && modified, Rule::MultiplyHighModifier);
}

pub(super) fn is_accumulator(place: Place) -> bool {
    matches!(place, Place::Arf { reg: Arf::Accumulator(_), .. })
}

/// The byte within its register at which a directly named operand starts.
pub(super) fn first_byte(place: Place) -> Option<usize> {
    match place {
        Place::Grf { byte, .. } | Place::Arf { byte, .. } => Some(byte.into()),
        _ => None,
    }
}

fn placement(place: Place, ty: Type, extent: usize, most_grfs: usize, device: &Device, broken: &mut Broken) {
    let Some(byte) = first_byte(place) else { return };
    let (end, target) = (byte + extent, device.target);
    broken.unless(byte.is_multiple_of(ty.bytes()), Rule::Misaligned);
    broken.when(ty.bytes() == 1 && matches!(place, Place::Arf { .. }), Rule::ArfBytes);
    broken.when(end > most_grfs * target.grf_bytes, Rule::TwoGrfSpan);
    let fits = match place {
        Place::Grf { reg, .. } => {
            usize::from(reg) * target.grf_bytes + end <= device.grf_count as usize * target.grf_bytes
        }
        Place::Arf { reg: Arf::Flag(_), .. } => end <= 4,
        Place::Arf { reg: Arf::Address, .. } => end <= ADDRESS_BYTES,
        Place::Arf { reg: Arf::Scalar, .. } => end <= SCALAR_BYTES,
        Place::Arf { reg: Arf::Accumulator(number), .. } => {
            number < target.accumulators || number >= target.format.first_macro_accumulator
        }
        _ => true,
    };
    broken.unless(fits, Rule::PastRegisterFile);
}

fn region(it: &Instruction, index: usize, target: &Target, broken: &mut Broken) {
    let (source, size) = (it.src[index], it.exec_size);
    let Region { vertical, width, horizontal } = source.region;
    broken.when(width > size, Rule::WidthExceedsSize);
    broken.when(width == 1 && horizontal != 0, Rule::UnitWidth);
    if vertical == Region::PER_ROW {
        return broken.unless(index == 0 && matches!(source.place, Place::Indirect { .. }), Rule::PerRowAddress);
    }
    broken.when(width == size && horizontal != 0 && vertical != width.wrapping_mul(horizontal), Rule::VerticalStride);
    let must_be_scalar = size == 1 || (vertical == 0 && horizontal == 0);
    broken.when(must_be_scalar && source.region != Region::SCALAR, Rule::ScalarRegion);
    if let Some(address) = target.address(source.place) {
        let width = usize::from(width.clamp(1, size.max(1)));
        let grf = |lane| (address + source.offset(lane)) / target.grf_bytes;
        let crosses = width > 1 && (0..usize::from(size)).step_by(width).any(|row| grf(row) != grf(row + width - 1));
        broken.when(crosses, Rule::RowCrossesGrf);
    }
}

fn immediate(it: &Instruction, index: usize, broken: &mut Broken) {
    let (ty, count) = (it.src[index].ty, it.opcode.source_count());
    broken.unless(index + 1 == count && count < 3 && ty.bytes() > 1 && (ty.bytes() < 8 || count == 1), Rule::Immediate);
    if ty.is_vector() {
        let aligned = first_byte(it.dst.place).is_none_or(|byte| byte.is_multiple_of(16));
        broken.unless(aligned && it.dst.offset(1) == ty.bytes(), Rule::VectorImmediate);
    }
}

fn types(it: &Instruction, target: &Target, broken: &mut Broken) {
    use Opcode::*;
    let (dst, sources) = (it.dst.ty, it.used_sources());
    let any = |test: fn(Type) -> bool| sources.iter().any(|source| test(source.ty));
    let (floats, integers) = (any(Type::is_float), any(|ty| !ty.is_float()));
    // The second source of `smov` is a lane mask.
    broken.when(floats && integers && it.opcode != Smov, Rule::MixedSources);
    let in_domain = match it.opcode.domain() {
        Domain::Any => true,
        Domain::Float if matches!(it.opcode, Mad | Csel) && target.features.align1_ternary => floats == dst.is_float(),
        Domain::Integer => !floats && !dst.is_float(),
        Domain::Float => !integers && dst.is_float(),
    };
    broken.unless(in_domain, Rule::OperandType);

    let (is_wide, is_small) = (|ty: Type| ty.bytes() == 8, |ty: Type| ty.bytes() == 1 || ty == Type::HF);
    broken.when((is_wide(dst) && any(is_small)) || (is_small(dst) && any(is_wide)), Rule::Conversion);
    let word_first = integers && sources[0].ty.bytes() < 4 && it.src[1].ty.bytes() == 4;
    broken.when(it.opcode == Mul && word_first, Rule::MultiplyOrder);
    let packed_half = dst == Type::HF && it.dst.stride == 1 && any(|ty| ty == Type::F);
    // The 16-bit constant of a three-source instruction does not count.
    let is_constant = |source: &Source| source.is_immediate() && sources.len() == 3;
    let widened_half = dst == Type::F && sources.iter().any(|source| source.ty == Type::HF && !is_constant(source));
    let two_grfs = usize::from(it.exec_size) * 4 > target.grf_bytes;
    // The manual names no exception, but Mesa found by testing that a conversion may be wider, and relies on it.
    let mixes = it.opcode != Mov && (packed_half || widened_half);
    broken.when(target.restrictions.narrow_mixed_floats && two_grfs && mixes, Rule::MixedFloat);

    let uses_accumulator = it.acc_write
        || matches!(it.opcode, Mach | Macl | Addc | Subb)
        || is_accumulator(it.dst.place)
        || is_accumulator(sources[0].place);
    broken.when(uses_accumulator && matches!(dst, Type::D | Type::UD) && two_grfs, Rule::MultiplyHigh);

    let takes_none = it.opcode.is_integer_divide()
        || matches!(it.opcode, Bfrev | Bfe | Bfi1 | Bfi2 | Bfn | Rol | Ror | Dp4a | Cbit | Fbh | Fbl | Addc | Subb);
    let forbidden =
        |source: &Source| (source.abs && it.opcode.is_logic()) || (takes_none && (source.abs || source.negate));
    broken.when(sources.iter().any(forbidden), Rule::SourceModifier);
    broken.when(it.saturate && it.opcode == Frc, Rule::SaturatedFraction);
}

fn destination_layout(it: &Instruction, target: &Target, broken: &mut Broken) {
    let (dst, source, execution) = (it.dst, it.src[0], it.execution_type());
    let (step, byte) = (dst.offset(1), first_byte(dst.place).unwrap_or(0));
    let moves_bytes = it.opcode == Opcode::Mov
        && source.ty.bytes() == 1
        && dst.ty.bytes() == 1
        && !(source.negate || source.abs || it.saturate);
    broken.when(step == 1 && !moves_bytes, Rule::PackedBytes);
    // F to HF may be packed, and a byte may also take the second byte of its slot.
    let packs_half =
        dst.ty == Type::HF && execution == Type::F && dst.stride == 1 && !target.restrictions.strided_halves;
    if execution.bytes() > dst.ty.bytes() && !moves_bytes && !packs_half {
        let aligned = byte % execution.bytes() <= usize::from(dst.ty.bytes() == 1) || dst.ty == Type::HF;
        let spaces_bytes =
            dst.ty.bytes() == 1 && step == 4 && execution.bytes() == 2 && !target.restrictions.exact_byte_stride;
        broken.unless((step == execution.bytes() && aligned) || spaces_bytes, Rule::NarrowDestination);
    }
    let converts_half = (dst.ty == Type::HF && !execution.is_float()) || (execution == Type::HF && !dst.ty.is_float());
    broken.when(converts_half && (step != 4 || !byte.is_multiple_of(4)), Rule::HalfConversion);
}

fn three_sources(it: &Instruction, target: &Target, broken: &mut Broken) {
    let aligned = |place: Place| target.address(place).is_some_and(|address| address.is_multiple_of(16));
    let lanes = usize::from(it.exec_size);
    let source_fits = |source: &Source| {
        let packed = || aligned(source.place) && (0..lanes).all(|lane| source.region.element(lane) == lane);
        source.place.grf().is_some() && (source.region.is_scalar() || packed())
    };
    let dst_fits = if lanes == 1 { it.dst.place.grf().is_some() } else { aligned(it.dst.place) && it.dst.stride == 1 };
    broken.unless(dst_fits && it.src.iter().all(source_fits), Rule::ThreeSourceOperand);
    let ignores_lane = it.no_mask && it.predicate.is_none() && !it.writes_flag();
    broken.when(lanes == 1 && dst_fits && !aligned(it.dst.place) && !ignores_lane, Rule::ScalarThreeSource);
}

fn math(it: &Instruction, target: &Target, broken: &mut Broken) {
    let sources = it.used_sources();
    let half = it.dst.ty == Type::HF || sources.iter().any(|source| source.ty == Type::HF);
    let in_grfs =
        it.dst.place.grf().is_some() && sources.iter().all(|it| it.is_immediate() || it.place.grf().is_some());
    let packed = it.dst.stride == 1 || (half && it.dst.offset(1) == 4);
    let most_lanes = target.grf_bytes / if half { 4 } else { 2 };
    broken.unless(in_grfs && packed && usize::from(it.exec_size) <= most_lanes, Rule::MathOperand);
    broken.when(it.opcode.is_integer_divide() && it.exec_size > 8, Rule::IntegerDivide);
    broken.unless(splits_evenly(it, target.grf_bytes), Rule::UnevenSplit);
}

/// Whether all of the destination's lanes, half of them or none lie before that byte of its first register.
pub(super) fn splits_evenly(it: &Instruction, boundary: usize) -> bool {
    let (Some(byte), lanes) = (first_byte(it.dst.place), usize::from(it.exec_size)) else { return true };
    let before = (0..lanes).filter(|&lane| byte + it.dst.offset(lane) < boundary).count();
    before == lanes || 2 * before == lanes || before == 0
}

/// A two-GRF instruction runs as two in turn. This compares their bytes exactly.
fn halves_overlap(it: &Instruction, target: &Target) -> bool {
    let Some(dst) = target.address(it.dst.place).filter(|_| it.writes_two_grfs(target) && it.exec_size > 1) else {
        return false;
    };
    let (half, step, size) = (usize::from(it.exec_size / 2), it.dst.offset(1).max(1), it.dst.ty.bytes());
    let written = |byte: usize| byte >= dst && (byte - dst) / step < half && (byte - dst) % step < size;
    (0..it.opcode.source_count()).any(|index| {
        let (source, lanes) = it.effective_source(index);
        let Some(start) = target.address(source.place) else { return false };
        if start >= dst + half * step || start + it.source_extent(index) <= dst {
            return false;
        }
        // Both halves read all of a plane.
        let first = if index == 0 && matches!(it.opcode, Opcode::Pln | Opcode::Line) { 0 } else { lanes / 2 };
        (first..lanes).any(|lane| (0..source.ty.bytes()).any(|byte| written(start + source.offset(lane) + byte)))
    })
}
