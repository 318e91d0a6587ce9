//! The fast path: arithmetic on whole registers, as loops that the compiler vectorises.
//!
//! It takes only instructions whose result is plain in 32 bits: a packed dword destination, and
//! sources in the GRFs or immediate. If an enabled lane reads poison it declines, so it needs no rules
//! for poison. [`super::lanewise`] does the rest. Like that, it reads all sources before it writes.

use genlab_isa::{Footprint, GrfSet, Instruction, Opcode, Place, Region, Source, Target, Type};
use genlab_semantics::Op;
use genlab_semantics::float;

use super::enable::{Enable, LaneBits};
use super::input::Input;
use super::integer::{boolean_function, integer_loop};
use super::loops::{Lanes, Loop, each_lane};
use super::operation::{Domain, comparison, operation};
use super::registers::{LEGACY_ROW, Registers, WORDS, locate};
use crate::Engine;

#[derive(Clone, Copy, Debug)]
enum Action {
    Compute(Loop),
    /// A `sel` that its predicate steers.
    Pick,
    /// `pln`, with the index of its plane. The inputs are u and v.
    Plane(u16),
    /// `bfn`, with its truth table.
    Logic(u8),
}

#[derive(Clone, Copy, Debug)]
enum FlagWrite {
    None,
    /// The result is a truth value already.
    Result,
    /// Compares the result with zero, or zero with the result.
    Test {
        test: Loop,
        swapped: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Vector {
    action: Action,
    inputs: [Input; 3],
    /// The GRFs that it reads or writes.
    grfs: GrfSet,
    is_ternary: bool,
    exec_size: u8,
    /// The index of the first dword.
    destination: u16,
    saturate: bool,
    flag: FlagWrite,
}

/// Room for the sources that are not read where they lie, and for a result before it is written.
#[derive(Default)]
#[repr(C, align(64))]
pub(super) struct Workspace {
    sources: [Lanes; 3],
    result: Lanes,
}

static ZEROS: Lanes = [0; 16];

fn domain_of(ty: Type) -> Option<Domain> {
    match ty {
        Type::F => Some(Domain::Float),
        Type::D | Type::W | Type::B => Some(Domain::Signed),
        Type::UD | Type::UW | Type::UB => Some(Domain::Unsigned),
        _ => None,
    }
}

/// The domain in which the sources' 32-bit extensions give the right result.
fn source_domain(instruction: &Instruction) -> Option<Domain> {
    let sources = instruction.used_sources();
    let first = domain_of(sources[0].ty)?;
    let alike =
        |source: &Source| domain_of(source.ty).is_some_and(|own| (own == Domain::Float) == (first == Domain::Float));
    let fits = match instruction.opcode {
        Opcode::Cmp | Opcode::Sel | Opcode::MathQuotient | Opcode::MathRemainder => {
            domain_of(sources[1].ty) == Some(first) || (first == Domain::Signed && sources[1].ty != Type::UD)
        }
        Opcode::Shr => first == Domain::Unsigned || sources[0].ty == Type::D,
        Opcode::Mac => false,
        _ => true,
    };
    (fits && sources.iter().all(alike)).then_some(first)
}

/// A half-float immediate that `mad` adds to floats, as the float that it equals.
fn with_single_addend(instruction: &Instruction) -> Instruction {
    let mut instruction = *instruction;
    if let (Opcode::Mad, Source { place: Place::Immediate(bits), ty: Type::HF, .. }) =
        (instruction.opcode, instruction.src[0])
    {
        instruction.src[0] = Source::f(float::from_half(bits as u32));
    }
    instruction
}

/// The indices of a plane's coefficients.
#[inline(always)]
fn plane_dwords(plane: u16) -> [usize; 3] {
    let first = usize::from(plane);
    [first, first + 1, first + 3]
}

/// The u or the v of a barycentric set, in which they take turns by GRF.
fn coordinate(set: Source, axis: usize, target: &Target) -> Source {
    let place = target.address(set.place).map_or(set.place, |start| target.place(start + axis * target.grf_bytes));
    Source { place, ..set.region(Region::new(2 * LEGACY_ROW as u8, LEGACY_ROW as u8, 1)) }
}

/// [`expand`] for eight lanes. Computing it instead leads the compiler to masked stores, which are slow.
static EXPANDED: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        table[index / 8][index % 8] = (((index / 8) >> (index % 8)) as u32 & 1).wrapping_neg();
        index += 1;
    }
    table
};

/// All ones in the lanes of `mask`.
#[inline(always)]
fn expand(mask: u32) -> Lanes {
    let halves = [&EXPANDED[mask as usize % 256], &EXPANDED[(mask >> 8) as usize % 256]];
    each_lane(|lane| halves[lane / 8][lane % 8])
}

/// `chosen` in the lanes of `mask`, and `other` in the rest.
#[inline(always)]
fn blend(mask: u32, chosen: &Lanes, other: &Lanes) -> Lanes {
    let mask = expand(mask);
    each_lane(|lane| chosen[lane] & mask[lane] | other[lane] & !mask[lane])
}

impl Vector {
    /// The fast form of an instruction whose operands are known to be in bounds, if it has one.
    pub fn new(instruction: &Instruction, footprint: &Footprint, target: &Target, engine: Engine) -> Option<Self> {
        let (instruction, dst) = (&with_single_addend(instruction), instruction.dst);
        let (from, to) = (source_domain(instruction)?, domain_of(dst.ty)?);
        let is_dword = matches!(dst.place, Place::Grf { .. } | Place::Null) && dst.ty.bytes() == 4;
        let is_packed = (dst.stride == 1 || instruction.exec_size == 1) && instruction.exec_size <= 16;
        let compares = instruction.opcode == Opcode::Cmp;
        let saturable = to == Domain::Float && !compares;
        if !is_dword || !is_packed || instruction.acc_write || (instruction.saturate && !saturable) {
            return None;
        }
        let converts = (from == Domain::Float) != (to == Domain::Float) && !compares;
        let each = |op| Loop::new(op, instruction.exec_size, engine);
        let (action, order) = match (instruction.opcode, converts) {
            // The second input is zero.
            (Opcode::Mov, false) => (Action::Compute(each(Op::Or)), [0; 3]),
            (Opcode::Mov, true) => match (from, to) {
                (Domain::Signed, _) => (Action::Compute(each(Op::SToF)), [0; 3]),
                (Domain::Unsigned, _) => (Action::Compute(each(Op::UToF)), [0; 3]),
                (_, Domain::Signed) => (Action::Compute(each(Op::FToS)), [0; 3]),
                _ => (Action::Compute(each(Op::FToU)), [0; 3]),
            },
            (_, true) => return None,
            (Opcode::Pln, _) => (Action::Plane((target.address(instruction.src[0].place)? / 4) as u16), [0, 1, 0]),
            (Opcode::Bfn, _) => (Action::Logic(instruction.truth_table), [0, 1, 2]),
            (Opcode::Sel, _) if instruction.condition.is_none() => (Action::Pick, [0, 1, 2]),
            (Opcode::Sel, _) if instruction.predicate.is_some() => return None,
            _ => match operation(instruction, from) {
                Some((op, order)) => (Action::Compute(each(op)), order),
                None => (Action::Compute(integer_loop(instruction)?), [0, 1, 2]),
            },
        };
        let flag = match instruction.condition.filter(|_| instruction.writes_flag()) {
            None => FlagWrite::None,
            Some(_) if compares => FlagWrite::Result,
            Some(condition) => comparison(condition, to)
                .map(|(op, order)| FlagWrite::Test { test: each(op), swapped: order[0] == 1 })?,
        };
        let coordinates = [0, 1].map(|axis| coordinate(instruction.src[1], axis, target));
        let sources = if instruction.opcode == Opcode::Pln { &coordinates } else { instruction.used_sources() };
        let mut inputs = [Input::ZERO; 3];
        for number in 0..sources.len() {
            inputs[number] = Input::new(instruction, &sources[order[number]], target)?;
        }
        Some(Vector {
            action,
            inputs,
            grfs: footprint.reads.grfs | footprint.writes.grfs,
            is_ternary: sources.len() == 3,
            exec_size: instruction.exec_size,
            destination: (locate(dst.place, target)?.start / 4) as u16,
            saturate: instruction.saturate,
            flag,
        })
    }

    /// Runs the instruction, or changes nothing and returns false if it would read poison.
    #[inline(always)]
    pub fn execute(&self, enable: &Enable, active: u32, registers: &mut Registers, room: &mut Workspace) -> bool {
        let (enabled, predicate) = (enable.enabled(active), enable.predicate(registers));
        let lanes = if matches!(self.action, Action::Pick) { enabled } else { enabled & predicate.set };
        if predicate.poison & enabled != 0 || !(registers.are_defined(&self.grfs) || self.define(lanes, registers)) {
            return false;
        }

        let Workspace { sources: [first, second, third], result } = room;
        let a = self.inputs[0].read(registers, self.exec_size, first);
        let b = self.inputs[1].read(registers, self.exec_size, second);
        let c = if self.is_ternary { self.inputs[2].read(registers, self.exec_size, third) } else { &ZEROS };
        match self.action {
            Action::Compute(each) => each.run([a, b, c], result),
            Action::Pick => *result = blend(predicate.set, a, b),
            Action::Logic(table) => *result = each_lane(|lane| boolean_function(table, [a[lane], b[lane], c[lane]])),
            Action::Plane(at) => {
                let [x, y, constant] = plane_dwords(at).map(|at| f32::from_bits(registers.data[at]));
                *result = each_lane(|lane| {
                    float::bits(float::plane(x, y, constant, f32::from_bits(a[lane]), f32::from_bits(b[lane])))
                });
            }
        }
        if self.saturate {
            *result = each_lane(|lane| Op::FSat.eval(result[lane], 0, 0));
        }
        self.write(&mut registers.data, lanes, result);

        let truth = match self.flag {
            FlagWrite::None => return true,
            FlagWrite::Result => result,
            FlagWrite::Test { test, swapped } => {
                test.run(if swapped { [&ZEROS, result, &ZEROS] } else { [result, &ZEROS, &ZEROS] }, first);
                first
            }
        };
        let set = (0..truth.len()).fold(0, |bits, lane| bits | truth[lane] & 1 << lane);
        enable.write_flag(registers, lanes, LaneBits { set, poison: 0 });
        true
    }

    /// Clears the poison of the destination's `lanes`, unless those read poison: then it returns false.
    #[inline(always)]
    fn define(&self, lanes: u32, registers: &mut Registers) -> bool {
        let (mask, mut poison) = (expand(lanes), ZEROS);
        for input in &self.inputs[..2 + usize::from(self.is_ternary)] {
            let own = input.poison(registers, self.exec_size);
            poison = each_lane(|lane| poison[lane] | own[lane]);
        }
        let in_plane = |at| plane_dwords(at).iter().any(|&at| registers.poison[at] != 0);
        if (0..mask.len()).fold(0, |any, lane| any | poison[lane] & mask[lane]) != 0
            || matches!(self.action, Action::Plane(at) if in_plane(at))
        {
            return false;
        }
        self.write(&mut registers.poison, lanes, &ZEROS);
        let at = usize::from(self.destination);
        registers.track_poison(at..at + usize::from(self.exec_size));
        true
    }

    #[inline(always)]
    fn write(&self, file: &mut [u32; WORDS], lanes: u32, values: &Lanes) {
        let dwords: &mut Lanes = file[self.destination.into()..].first_chunk_mut().expect("more follows the GRFs");
        match lanes {
            0xffff => *dwords = *values,
            0xff => dwords[..8].copy_from_slice(&values[..8]),
            1 => dwords[0] = values[0],
            _ => *dwords = blend(lanes, values, dwords),
        }
    }
}
