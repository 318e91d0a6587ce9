//! The fast path: arithmetic on whole registers, as loops that the compiler vectorises.
//!
//! It takes only instructions whose result is plain in 32 bits: a packed dword destination, sources
//! in the GRFs, and no overlap that would make the order of the two halves matter. If an enabled
//! lane reads poison it declines, so it needs no rules for poison. [`super::lanewise`] does the rest.

use std::array::from_fn;

use genlab_isa::{GRF_BYTES, Instruction, Opcode, Place, Region, Source, Type};
use genlab_semantics::Op;
use genlab_semantics::float::{self, SIGN};

use super::enable::{Enable, LaneBits, first_lanes};
use super::operation::{Domain, comparison, operation};
use super::registers::{ROW, Registers, WORDS, locate};

#[derive(Clone, Copy, Debug)]
enum Fetch {
    Constant(u32),
    /// One dword, by index.
    Scalar(u16),
    /// Consecutive dwords.
    Packed(u16),
    /// Any region, in bytes. Its rows have `1 << width` elements.
    Region {
        start: u16,
        vertical: u16,
        width: u8,
        horizontal: u8,
    },
}

#[derive(Clone, Copy, Debug)]
enum Modifier {
    None,
    Not,
    Negate,
    /// Keeps these bits, then flips those.
    Sign {
        keep: u32,
        flip: u32,
    },
}

#[derive(Clone, Copy, Debug)]
struct Input {
    fetch: Fetch,
    /// How many bits of a fetched dword lie above and beside a narrow element.
    above: u8,
    spare: u8,
    signed: bool,
    modifier: Modifier,
    /// Whether the fetched dwords are the values as they stand.
    plain: bool,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Move,
    /// A `sel` that its predicate steers.
    Pick,
    Compute(Op),
    /// `pln`, with the index of its plane. The inputs are u and v.
    Plane(u16),
}

#[derive(Clone, Copy, Debug)]
enum FlagWrite {
    None,
    /// The result is a truth value already.
    Result,
    /// Compares the result with zero, or zero with the result.
    Test {
        op: Op,
        swapped: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Vector {
    action: Action,
    inputs: [Input; 3],
    arity: u8,
    exec_size: u8,
    /// The index of the first dword.
    destination: u16,
    saturate: bool,
    flag: FlagWrite,
}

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

/// The index of a `pln`'s plane, unless the first half overwrites it.
fn plane(instruction: &Instruction) -> Option<u16> {
    let start = instruction.src[0].place.address()?;
    let overtaken = instruction.dst.place.address().is_some_and(|dst| dst < start + 16 && start < dst + GRF_BYTES);
    (!overtaken).then_some((start / 4) as u16)
}

/// The u or the v of a barycentric set, in which they take turns by GRF.
fn coordinate(set: Source, axis: usize) -> Source {
    let place = set.place.address().map_or(set.place, |start| Place::at(start + axis * GRF_BYTES));
    Source { place, ..set.region(Region::new(2 * ROW as u8, ROW as u8, 1)) }
}

impl Input {
    fn new(instruction: &Instruction, source: &Source) -> Option<Self> {
        let size = source.ty.bytes();
        let modifier = match (source.abs, source.negate) {
            (false, false) => Modifier::None,
            (abs, negate) if source.ty == Type::F => {
                Modifier::Sign { keep: if abs { !SIGN } else { !0 }, flip: if negate { SIGN } else { 0 } }
            }
            (false, true) if instruction.opcode.is_logic() => Modifier::Not,
            (false, true) if size == 4 => Modifier::Negate,
            _ => return None,
        };
        let spare = 32 - 8 * size as u8;
        let (signed, plain) = (source.ty.is_signed_integer(), size == 4 && matches!(modifier, Modifier::None));
        let input = |fetch, above| Some(Input { fetch, above, spare, signed, modifier, plain });
        if let Place::Immediate(bits) = source.place {
            return input(Fetch::Constant(bits as u32), spare);
        }
        let (lanes, Region { vertical, width, horizontal }) = (usize::from(instruction.exec_size), source.region);
        let start = source.place.address()?;
        let step = if lanes == 1 { 0 } else { source.offset(1) };
        let first_half = instruction.dst.place.address().map_or(0..0, |dst| dst..dst + GRF_BYTES);
        let overtaken = (8..lanes).any(|lane| first_half.contains(&(start + source.offset(lane))));
        if overtaken {
            return None;
        }
        let above = spare - 8 * (start % 4) as u8;
        match (step, (0..lanes).all(|lane| source.offset(lane) == lane * step)) {
            (0, true) => input(Fetch::Scalar((start / 4) as u16), above),
            (4, true) => input(Fetch::Packed((start / 4) as u16), above),
            _ if vertical == Region::PER_ROW || !width.is_power_of_two() || source.swizzle != Source::XYZW => None,
            _ => {
                let (vertical, horizontal) = (u16::from(vertical) * size as u16, horizontal * size as u8);
                input(Fetch::Region { start: start as u16, vertical, width: width.ilog2() as u8, horizontal }, spare)
            }
        }
    }

    /// The dwords that hold the elements, and their poison.
    #[inline(always)]
    fn fetch<const N: usize>(&self, Registers { data, poison, .. }: &Registers) -> ([u32; N], [u32; N]) {
        match self.fetch {
            Fetch::Packed(at) => {
                let (data, poison) = (&data[usize::from(at)..][..N], &poison[usize::from(at)..][..N]);
                (lanewise(|lane| data[lane]), lanewise(|lane| poison[lane]))
            }
            Fetch::Constant(bits) => ([bits; N], [0; N]),
            Fetch::Scalar(at) => ([data[usize::from(at)]; N], [poison[usize::from(at)]; N]),
            Fetch::Region { start, vertical, width, horizontal } => {
                let gather = |file| gather::<N>(file, start.into(), vertical.into(), width, horizontal.into());
                let (data, poison) = (gather(data), gather(poison));
                (lanewise(|lane| data[lane]), lanewise(|lane| poison[lane]))
            }
        }
    }

    /// The source's values, widened to dwords. Adds their poison to `poison`.
    #[inline(always)]
    fn read<const N: usize>(&self, registers: &Registers, poison: &mut [u32; N]) -> [u32; N] {
        let (dwords, own) = self.fetch::<N>(registers);
        if self.plain {
            *poison = lanewise(|lane| poison[lane] | own[lane]);
            return dwords;
        }
        *poison = lanewise(|lane| poison[lane] | own[lane] << self.above >> self.spare);
        let values = if self.signed {
            lanewise(|lane| ((dwords[lane] << self.above) as i32 >> self.spare) as u32)
        } else {
            lanewise(|lane| dwords[lane] << self.above >> self.spare)
        };
        match self.modifier {
            Modifier::None => values,
            Modifier::Not => lanewise(|lane| !values[lane]),
            Modifier::Negate => lanewise(|lane| values[lane].wrapping_neg()),
            Modifier::Sign { keep, flip } => lanewise(|lane| values[lane] & keep ^ flip),
        }
    }
}

/// Lanes beyond the execution size may lie outside the file, and read anything.
fn gather<const N: usize>(
    file: &[u32; WORDS],
    start: usize,
    vertical: usize,
    width: u8,
    horizontal: usize,
) -> [u32; N] {
    from_fn(|lane| {
        let address = start + (lane >> width) * vertical + (lane & ((1 << width) - 1)) * horizontal;
        file[(address / 4).min(WORDS - 1)] >> (8 * (address % 4))
    })
}

/// For lanes that stay on the stack. Unaligned, they can straddle a page, which halves the speed.
#[repr(align(32))]
struct Aligned<const N: usize>([u32; N]);

/// Like [`from_fn`], but sure to be inlined, and so compiled with its caller's processor features.
#[inline(always)]
fn lanewise<const N: usize>(value: impl Fn(usize) -> u32) -> [u32; N] {
    let mut values = [0; N];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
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
fn expand<const N: usize>(mask: u32) -> [u32; N] {
    let halves = [&EXPANDED[mask as usize % 256], &EXPANDED[(mask >> 8) as usize % 256]];
    lanewise(|lane| halves[lane / 8][lane % 8])
}

#[inline(always)]
fn compute<const N: usize>(op: Op, a: &[u32; N], b: &[u32; N], c: &[u32; N]) -> [u32; N] {
    // Naming each operation gives it a loop with no dispatch inside.
    macro_rules! loops {
        ($($name:ident)*) => {{
            let mut aligned = Aligned([0; N]);
            let results = &mut aligned.0;
            match op {
                $(Op::$name => for lane in 0..N { results[lane] = Op::$name.eval(a[lane], b[lane], c[lane]) },)*
                _ => for lane in 0..N { results[lane] = op.eval(a[lane], b[lane], c[lane]) },
            }
            aligned.0
        }};
    }
    loops!(IAdd IMul UMin UMax SMin SMax Not And Or Xor Shl Shr Sar FAdd FMul FMad FLerp FMin FMax Floor Ceil Trunc
        RoundEven Fract Rcp Sqrt Rsq FToS FToU SToF UToF IEq INe ULt UGe SLt SGe FEq FNe FLt FGe)
}

impl Vector {
    /// The fast form of an instruction whose operands are known to be in bounds, if it has one.
    pub fn new(instruction: &Instruction) -> Option<Self> {
        let dst = instruction.dst;
        let (from, to) = (source_domain(instruction)?, domain_of(dst.ty)?);
        let plain = matches!(dst.place, Place::Grf { .. } | Place::Null) && dst.ty.bytes() == 4;
        let packed = dst.stride == 1 || instruction.exec_size == 1;
        let compares = instruction.opcode == Opcode::Cmp;
        let saturable = to == Domain::Float && !compares;
        if !plain
            || !packed
            || instruction.exec_size > 16
            || instruction.acc_write
            || (instruction.saturate && !saturable)
        {
            return None;
        }
        let converts = (from == Domain::Float) != (to == Domain::Float) && !compares;
        let (action, order) = match (instruction.opcode, converts) {
            (Opcode::Mov, false) => (Action::Move, [0; 3]),
            (Opcode::Mov, true) => match (from, to) {
                (Domain::Signed, _) => (Action::Compute(Op::SToF), [0; 3]),
                (Domain::Unsigned, _) => (Action::Compute(Op::UToF), [0; 3]),
                (_, Domain::Signed) => (Action::Compute(Op::FToS), [0; 3]),
                _ => (Action::Compute(Op::FToU), [0; 3]),
            },
            (_, true) => return None,
            (Opcode::Pln, _) => (Action::Plane(plane(instruction)?), [0, 1, 0]),
            (Opcode::Sel, _) if instruction.condition.is_none() => (Action::Pick, [0, 1, 2]),
            (Opcode::Sel, _) if instruction.predicate.is_some() => return None,
            _ => operation(instruction, from).map(|(op, order)| (Action::Compute(op), order))?,
        };
        let flag = match instruction.condition.filter(|_| instruction.writes_flag()) {
            None => FlagWrite::None,
            Some(_) if compares => FlagWrite::Result,
            Some(condition) => {
                comparison(condition, to).map(|(op, order)| FlagWrite::Test { op, swapped: order[0] == 1 })?
            }
        };
        let coordinates = [0, 1].map(|axis| coordinate(instruction.src[1], axis));
        let sources = if instruction.opcode == Opcode::Pln { &coordinates } else { instruction.used_sources() };
        let [a, b, c] = order.map(|index| Input::new(instruction, sources.get(index).unwrap_or(&sources[0])));
        Some(Vector {
            action,
            inputs: [a?, b?, c?],
            arity: sources.len() as u8,
            exec_size: instruction.exec_size,
            destination: (locate(dst.place)?.start / 4) as u16,
            saturate: instruction.saturate,
            flag,
        })
    }

    /// Runs the instruction, or changes nothing and returns false if it would read poison.
    #[inline(always)]
    pub fn execute(&self, enable: &Enable, active: u32, registers: &mut Registers) -> bool {
        match self.exec_size {
            1 => self.execute_lanes::<1>(enable, active, registers),
            2..=8 => self.execute_lanes::<8>(enable, active, registers),
            _ => self.execute_lanes::<16>(enable, active, registers),
        }
    }

    #[inline(always)]
    fn execute_lanes<const N: usize>(&self, enable: &Enable, active: u32, registers: &mut Registers) -> bool {
        let (enabled, predicate) = (enable.enabled(active), enable.predicate(registers));
        let lanes = if matches!(self.action, Action::Pick) { enabled } else { enabled & predicate.set };
        let mask = expand::<N>(lanes);
        let mut poison = [0; N];
        let a = self.inputs[0].read(registers, &mut poison);
        let b = if self.arity > 1 { self.inputs[1].read(registers, &mut poison) } else { [0; N] };
        let c = if self.arity > 2 { self.inputs[2].read(registers, &mut poison) } else { [0; N] };
        if (0..N).fold(predicate.poison & enabled, |any, lane| any | poison[lane] & mask[lane]) != 0 {
            return false;
        }

        let mut result = match self.action {
            Action::Move => a,
            Action::Pick => {
                let first = expand::<N>(predicate.set);
                lanewise(|lane| a[lane] & first[lane] | b[lane] & !first[lane])
            }
            Action::Compute(op) => compute(op, &Aligned(a).0, &Aligned(b).0, &Aligned(c).0),
            Action::Plane(at) => {
                let dwords = [0, 1, 3].map(|dword| usize::from(at) + dword);
                if dwords.iter().any(|&at| registers.poison[at] != 0) {
                    return false;
                }
                let [x, y, constant] = dwords.map(|at| f32::from_bits(registers.data[at]));
                lanewise(|lane| {
                    float::bits(float::plane(x, y, constant, f32::from_bits(a[lane]), f32::from_bits(b[lane])))
                })
            }
        };
        if self.saturate {
            result = lanewise(|lane| Op::FSat.eval(result[lane], 0, 0));
        }

        let at = usize::from(self.destination);
        let (data, poison) = (&mut registers.data[at..][..N], &mut registers.poison[at..][..N]);
        if lanes == first_lanes(N as u32) {
            data.copy_from_slice(&result);
            poison.fill(0);
        } else {
            data.copy_from_slice(&lanewise::<N>(|lane| data[lane] & !mask[lane] | result[lane] & mask[lane]));
            poison.copy_from_slice(&lanewise::<N>(|lane| poison[lane] & !mask[lane]));
        }
        let truth = match self.flag {
            FlagWrite::None => return true,
            FlagWrite::Result => result,
            FlagWrite::Test { op, swapped } => {
                let (left, right) = if swapped { ([0; N], result) } else { (result, [0; N]) };
                compute(op, &left, &right, &[0; N])
            }
        };
        let set = (0..N).fold(0, |bits, lane| bits | truth[lane] & 1 << lane);
        enable.write_flag(registers, lanes, LaneBits { set, poison: 0 });
        true
    }
}
