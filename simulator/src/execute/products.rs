//! The fast path for whole products of dwords: a `mul` into the accumulator, and the `mach` or `macl` that finishes it.

use genlab_isa::{Arf, Instruction, Opcode, Place, Target, Type};

use super::arithmetic::gives_low_half;
use super::enable::{Enable, lanes_of};
use super::input::Input;
use super::loops::Lanes;
use super::registers::{ACCUMULATORS, Registers};

#[derive(Clone, Copy)]
pub(super) struct Product {
    /// Each factor, and whether it is signed.
    factors: [(Input, bool); 2],
    exec_size: u8,
    /// For `mach` and `macl`: the index of the first dword that they write, and the product's first bit that it gets.
    result: Option<(u16, u8)>,
}

impl Product {
    /// The fast form of an instruction whose operands are known to be in bounds, if it has one.
    pub fn new(it: &Instruction, target: &Target) -> Option<Self> {
        let is_plain = it.predicate.is_none() && it.condition.is_none() && !it.saturate && it.exec_size <= 16;
        let is_integer = |ty: Type| matches!(ty, Type::D | Type::UD | Type::W | Type::UW);
        let is_packed = matches!(it.dst.ty, Type::D | Type::UD)
            && it.dst.stride == 1
            && target.implicit_accumulator_byte(it.dst.place) == 0;
        if !is_plain || !is_packed || !it.used_sources().iter().all(|source| is_integer(source.ty)) {
            return None;
        }
        let result = match (it.opcode, it.dst.place) {
            (Opcode::Mul, Place::Arf { reg: Arf::Accumulator(0), byte: 0 }) => None,
            (Opcode::Mach | Opcode::Macl, place) => {
                Some(((target.address(place)? / 4) as u16, if gives_low_half(it, target) { 0 } else { 32 }))
            }
            _ => return None,
        };
        let factor =
            |index: usize| Some((Input::new(it, &it.src[index], target)?, it.src[index].ty.is_signed_integer()));
        Some(Product { factors: [factor(0)?, factor(1)?], exec_size: it.exec_size, result })
    }

    /// Runs the instruction, or changes nothing and returns false if it would read poison.
    pub fn execute(&self, enable: &Enable, active: u32, registers: &mut Registers) -> bool {
        let (lanes, low) = (enable.enabled(active), ACCUMULATORS.start / 4);
        let [a_poison, b_poison] = self.factors.map(|(input, _)| input.poison(registers, self.exec_size));
        let partial_poison = |lane: usize| if self.result.is_some() { registers.poison[low + lane] } else { 0 };
        if lanes_of(lanes).any(|lane| a_poison[lane] | b_poison[lane] | partial_poison(lane) != 0) {
            return false;
        }
        let [a, b] = self.factors.map(|(input, signed)| {
            let dwords = *input.read(registers, self.exec_size, &mut Lanes::default());
            dwords.map(|dword| if signed { i64::from(dword.cast_signed()) } else { i64::from(dword) })
        });
        for lane in lanes_of(lanes) {
            let partial = i64::from(registers.accumulator_high[lane]) << 32 | i64::from(registers.data[low + lane]);
            let product = match self.result {
                None => a[lane].wrapping_mul(b[lane]),
                Some((first, shift)) => {
                    let (at, product) =
                        (usize::from(first) + lane, a[lane].wrapping_mul(b[lane] & !0xffff).wrapping_add(partial));
                    (registers.data[at], registers.poison[at]) = ((product >> shift) as u32, 0);
                    product
                }
            };
            (registers.data[low + lane], registers.poison[low + lane]) = (product as u32, 0);
            registers.accumulator_high[lane] = (product >> 32) as i32;
        }
        if let Some((first, _)) = self.result {
            registers.track_poison(first.into()..usize::from(first) + usize::from(self.exec_size));
        }
        true
    }
}
