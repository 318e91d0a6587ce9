//! The general path: any arithmetic instruction, one lane at a time.
//!
//! Every lane reads its sources before any lane writes, even where the destination spans two GRFs.
//! IGC's code relies on that.

use genlab_isa::{Arf, Condition, Instruction, Opcode, Place, Region, Source, Target, Type};
use genlab_semantics::float;

use super::arithmetic::{self, Operand, whole};
use super::enable::{Enable, LaneBits, lanes_of};
use super::number::{self, Number};
use super::registers::{
    ACCUMULATORS, ADDRESS, CHANNEL_ENABLE, Element, LEGACY_ROW, Registers, locate, low_bytes, stride,
};
use super::rounding;
use crate::Cause;

const ZERO: Number = Number::Integer(0);

/// What one lane writes.
#[derive(Clone, Copy)]
struct Written {
    element: Element,
    /// The exact results, for the accumulator's hidden bits.
    value: Number,
    accumulated: Number,
    condition: bool,
}

/// Checks that every direct operand is aligned and lies inside a register that is modelled.
pub(super) fn check_operands(instruction: &Instruction, target: &Target) -> Result<(), Cause> {
    let lanes = usize::from(instruction.exec_size);
    let check = |place: Place, ty: Type, last: usize| {
        if matches!(place, Place::Immediate(_) | Place::Indirect { .. }) {
            return Ok(());
        }
        let bytes = locate(place, target).ok_or_else(|| Cause::Unsupported(format!("the operand {place:?}")))?;
        let fits = bytes.start.is_multiple_of(ty.bytes()) && bytes.start + last + ty.bytes() <= bytes.end;
        if fits { Ok(()) } else { Err(Cause::Illegal("an operand is misaligned or runs past its registers".into())) }
    };
    for source in instruction.used_sources() {
        let farthest = || (0..lanes).map(|lane| source.offset(lane)).max().unwrap_or(0);
        let last = stride(source).map_or_else(farthest, |stride| (lanes - 1) * stride);
        check(source.place, source.ty, last)?;
    }
    if instruction.opcode == Opcode::Pln {
        check_plane(instruction, target)?;
    }
    let dst = instruction.dst;
    check(dst.place, dst.ty, if dst.place == Place::Null { 0 } else { dst.offset(lanes - 1) })?;
    let accumulates = writes_accumulator(instruction) || matches!(instruction.opcode, Opcode::Mac | Opcode::Mach);
    if accumulates && lanes * dst.ty.bytes() > 2 * target.grf_bytes {
        return Err(Cause::Illegal("the result does not fit the accumulators".into()));
    }
    Ok(())
}

/// `pln` reads a whole plane and two coordinates for each lane, whatever its regions say.
fn check_plane(instruction: &Instruction, target: &Target) -> Result<(), Cause> {
    let fits = |source: Source, alignment: usize, bytes: usize| {
        let inside = target
            .address(source.place)
            .is_some_and(|at| at.is_multiple_of(alignment) && at + bytes <= target.file_bytes());
        inside && source.ty == Type::F && !source.abs && !source.negate
    };
    let (lanes, [plane, coordinates, _]) = (usize::from(instruction.exec_size), instruction.src);
    if target.grf_bytes == 4 * LEGACY_ROW
        && matches!(lanes, 8 | 16)
        && fits(plane, 16, 16)
        && fits(coordinates, target.grf_bytes, 8 * lanes)
    {
        return Ok(());
    }
    Err(Cause::Illegal("`pln` takes 8 or 16 lanes and aligned float operands without modifiers".into()))
}

/// One lane of a `pln`, and its poison.
fn interpolate(instruction: &Instruction, registers: &Registers, lane: usize) -> (Number, u64) {
    let [plane, coordinates, _] = instruction.src.map(|source| registers.target.address(source.place).unwrap_or(0) / 4);
    let u = coordinates + lane / LEGACY_ROW * 2 * LEGACY_ROW + lane % LEGACY_ROW;
    let dwords = [plane, plane + 1, plane + 3, u, u + LEGACY_ROW];
    let [a, b, c, u, v] = dwords.map(|at| f32::from_bits(registers.data[at]));
    let poison = dwords.iter().fold(0, |any, &at| any | registers.poison[at]);
    (Number::Single(float::bits(float::plane(a, b, c, u, v))), whole(poison.into()))
}

fn writes_accumulator(instruction: &Instruction) -> bool {
    instruction.acc_write || matches!(instruction.opcode, Opcode::Mach | Opcode::Macl | Opcode::Addc | Opcode::Subb)
}

/// Runs an instruction that passed [`check_operands`].
#[inline(never)]
pub(super) fn execute(
    instruction: &Instruction,
    enable: &Enable,
    active: u32,
    registers: &mut Registers,
) -> Result<(), Cause> {
    registers.data[CHANNEL_ENABLE / 4] = active >> enable.channel_offset;
    let predicate = enable.predicate(registers);
    let picks = instruction.opcode == Opcode::Sel && instruction.condition.is_none();
    // A lane whose predicate is undefined may or may not be written, which leaves poison.
    let lanes = enable.enabled(active) & if picks { !0 } else { predicate.set | predicate.poison };
    let lanes = if instruction.opcode == Opcode::Smov { lanes & scatter_mask(instruction)? } else { lanes };

    let mut flags = LaneBits::default();
    let mut results = [None; 32];
    for lane in lanes_of(lanes) {
        results[lane] = Some(evaluate(instruction, registers, lane, predicate.set >> lane & 1 != 0)?);
    }
    for lane in lanes_of(lanes) {
        let Some(mut result) = results[lane] else { continue };
        result.element.poison |= whole((predicate.poison >> lane & 1).into());
        flags.set |= u32::from(result.condition) << lane;
        flags.poison |= u32::from(result.element.poison & low_bytes(instruction.dst.ty.bytes()) != 0) << lane;
        write(instruction, registers, lane, result)?;
    }
    if instruction.writes_flag() {
        enable.write_flag(registers, lanes, flags);
    }
    rounding::check_mode(instruction, registers)
}

/// `smov` is a `mov` in the lanes that its second source names.
fn scatter_mask(instruction: &Instruction) -> Result<u32, Cause> {
    match instruction.src[1].place {
        Place::Immediate(mask) => Ok(mask as u32),
        _ => Err(Cause::Unsupported("`smov` with its lanes in a register".into())),
    }
}

fn evaluate(instruction: &Instruction, registers: &Registers, lane: usize, predicate: bool) -> Result<Written, Cause> {
    let (opcode, ty) = (instruction.opcode, instruction.dst.ty);
    let mut operands = [Operand { value: ZERO, bits: 0, poison: 0 }; 3];
    for (operand, source) in operands.iter_mut().zip(instruction.used_sources()) {
        *operand = read(source, opcode, registers, lane);
    }
    if matches!(opcode, Opcode::Mac | Opcode::Mach | Opcode::Macl) {
        let byte = registers.target.implicit_accumulator_byte(instruction.dst.place);
        let accumulator = Source { place: Place::Arf { reg: Arf::Accumulator(0), byte }, ..Source::acc(ty) };
        operands[2] = read(&accumulator, opcode, registers, lane);
    }
    let [a, b, c] = operands;
    // A source as the result. `chooser_poison` is that of whatever chose it.
    let copy = |index: usize, chooser_poison: u64| {
        let (from, operand) = (instruction.src[index].ty, operands[index]);
        let raw = from == ty && !instruction.saturate;
        let bitwise = raw || !(from.is_float() || ty.is_float() || instruction.saturate);
        let bits = if raw { operand.bits } else { operand.value.encode(ty, instruction.saturate) };
        let poison = whole(chooser_poison) | if bitwise { operand.poison } else { whole(operand.poison) };
        (Element { bits, poison }, operand.value, None)
    };
    let (element, value, accumulated) = match (opcode, instruction.condition) {
        (Opcode::Mov | Opcode::Smov, _) => copy(0, 0),
        (Opcode::Pln, _) => {
            let (value, poison) = interpolate(instruction, registers, lane);
            (Element { bits: value.encode(ty, instruction.saturate), poison }, value, None)
        }
        (Opcode::Sel, None) => copy(usize::from(!predicate), 0),
        (Opcode::Csel, Some(condition)) => copy(usize::from(!c.value.satisfies(condition, ZERO)), c.poison),
        (Opcode::Cmp, Some(condition)) => {
            let holds = a.value.satisfies(condition, b.value);
            let element = Element { bits: whole(holds.into()), poison: arithmetic::poison(instruction, &operands) };
            let value = Number::Integer(-i128::from(holds));
            return Ok(Written { element, value, accumulated: value, condition: holds });
        }
        _ => {
            let outcome =
                arithmetic::evaluate(instruction, &operands).ok_or_else(|| Cause::unsupported_opcode(opcode))?;
            let product = outcome.accumulated.filter(|_| arithmetic::gives_low_half(instruction, registers.target));
            let value = product.unwrap_or(outcome.value);
            let bits = value.encode(ty, instruction.saturate);
            (Element { bits, poison: arithmetic::poison(instruction, &operands) }, value, outcome.accumulated)
        }
    };
    let truncated = rounding::result(instruction, &operands, registers)?;
    let element = Element { bits: truncated.unwrap_or(element.bits), ..element };
    let condition =
        instruction.condition.is_some_and(|condition| match (condition, Number::decode(element.bits, ty)) {
            (Condition::Overflow, Number::Integer(stored)) => stored != value.integer(),
            (Condition::Overflow, stored) => stored.double().is_infinite(),
            (_, stored) => stored.satisfies(condition, ZERO),
        });
    Ok(Written { element, value, accumulated: accumulated.unwrap_or(value), condition })
}

/// The address of an indirect element, if a0 is defined and points at an aligned place in the GRFs.
fn indirect(registers: &Registers, index: usize, offset: isize, ty: Type) -> Option<usize> {
    let base = (index < 16).then(|| registers.read(ADDRESS + 2 * index, 2)).filter(|base| base.poison == 0)?;
    let address = usize::try_from(isize::from(base.bits as i16) + offset).ok()?;
    (address < registers.target.file_bytes() && address.is_multiple_of(ty.bytes())).then_some(address)
}

/// Whether an element is a dword of an integer accumulator, which has 32 more bits.
fn has_hidden_bits(address: usize, ty: Type) -> bool {
    ACCUMULATORS.contains(&address) && matches!(ty, Type::D | Type::UD)
}

fn read(source: &Source, opcode: Opcode, registers: &Registers, lane: usize) -> Operand {
    let ty = source.ty;
    let address = match source.place {
        Place::Indirect { index, offset } => {
            let per_row = source.region.vertical == Region::PER_ROW;
            let row = if per_row { lane / usize::from(source.region.width.max(1)) } else { 0 };
            indirect(registers, usize::from(index) + row, isize::from(offset) + source.offset(lane) as isize, ty)
        }
        Place::Null => None,
        place => locate(place, registers.target).map(|bytes| bytes.start + source.offset(lane)),
    };
    let Element { mut bits, poison } = match (source.place, address) {
        (Place::Immediate(bits), _) => Element { bits: number::immediate(bits, ty, lane), poison: 0 },
        (_, Some(address)) => registers.read(address, ty.bytes()),
        (_, None) => Element { bits: 0, poison: whole(registers.undefined.into()) },
    };
    if ty.is_float() {
        let sign = 1 << (8 * ty.bytes() - 1);
        bits = bits & !(sign * u64::from(source.abs)) ^ (sign * u64::from(source.negate));
        return Operand { value: Number::decode(bits, ty), bits, poison };
    }
    let hidden = address.filter(|&address| has_hidden_bits(address, ty));
    let mut value = match hidden {
        Some(address) => {
            i128::from(registers.accumulator_high[(address - ACCUMULATORS.start) / 4]) << 32 | i128::from(bits)
        }
        None => number::extend(bits, ty),
    };
    let mut poison = number::extend(poison, ty) as u64;
    if opcode.is_logic() {
        value ^= -i128::from(source.negate);
    } else if source.abs || source.negate {
        value = if source.abs { value.abs() } else { value } * if source.negate { -1 } else { 1 };
        // Narrow types are widened before their modifiers apply, and the others wrap.
        if ty.bytes() >= 4 && hidden.is_none() {
            value = number::extend(value as u64, ty);
        }
        poison = whole(poison);
    }
    Operand { value: Number::Integer(value), bits: value as u64, poison }
}

fn write(instruction: &Instruction, registers: &mut Registers, lane: usize, result: Written) -> Result<(), Cause> {
    let dst = instruction.dst;
    let address = match dst.place {
        Place::Null => None,
        Place::Indirect { index, offset } => {
            let address = indirect(registers, index.into(), isize::from(offset) + dst.offset(lane) as isize, dst.ty);
            Some(address.ok_or_else(|| Cause::Illegal("a0 is undefined, or points at no element of the GRFs".into()))?)
        }
        place => locate(place, registers.target).map(|bytes| bytes.start + dst.offset(lane)),
    };
    let accumulator = ACCUMULATORS.start + usize::from(registers.target.implicit_accumulator_byte(dst.place));
    let mut store = |address: usize, element, exact: Number| {
        registers.write(address, dst.ty.bytes(), element);
        if has_hidden_bits(address, dst.ty) {
            registers.accumulator_high[(address - ACCUMULATORS.start) / 4] = (exact.integer() >> 32) as i32;
        }
    };
    if let Some(address) = address {
        store(address, result.element, result.value);
    }
    if writes_accumulator(instruction) {
        let element = Element { bits: result.accumulated.encode(dst.ty, false), poison: whole(result.element.poison) };
        store(accumulator + lane * dst.ty.bytes(), element, result.accumulated);
    }
    Ok(())
}
