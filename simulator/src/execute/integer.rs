//! The fast path's loops for the integer opcodes that are no operation of the IR.

use genlab_isa::{Instruction, Opcode};

use super::loops::{Loop, each_lane};

/// The sum of the products of two dwords' bytes, which are signed as `signed` says of each dword.
#[inline(always)]
pub(super) fn dot_bytes(dwords: [u32; 2], signed: [bool; 2]) -> i32 {
    let byte = |source: usize, index: usize| {
        let byte = dwords[source].to_le_bytes()[index];
        if signed[source] { i32::from(byte.cast_signed()) } else { i32::from(byte) }
    };
    (0..4).map(|index| byte(0, index) * byte(1, index)).sum()
}

/// For each bit, the entry of the truth table that the sources' bits name.
#[inline(always)]
pub(super) fn boolean_function(table: u8, [a, b, c]: [u32; 3]) -> u32 {
    let entry = |index: u32| u32::from(table >> index & 1).wrapping_neg();
    let choose = |by: u32, clear: u32, set: u32| clear ^ (clear ^ set) & by;
    let pair = |first: u32| choose(a, entry(first), entry(first + 1));
    choose(c, choose(b, pair(0), pair(2)), choose(b, pair(4), pair(6)))
}

macro_rules! lanes {
    (|$a:pat_param, $b:pat_param, $c:pat_param| $value:expr) => {
        Loop::of_function(|_, a, b, c, results| {
            *results = each_lane(|lane| {
                let ($a, $b, $c) = (a[lane], b[lane], c[lane]);
                $value
            })
        })
    };
}

/// The loop of an instruction whose result is a dword, on its sources in their order.
pub(super) fn integer_loop(instruction: &Instruction) -> Option<Loop> {
    let [first, second, third] = instruction.src.map(|source| source.ty);
    Some(match instruction.opcode {
        _ if instruction.dst.ty.is_float() => return None,
        Opcode::Mad => lanes!(|a, b, c| b.wrapping_mul(c).wrapping_add(a)),
        Opcode::Add3 => lanes!(|a, b, c| a.wrapping_add(b).wrapping_add(c)),
        Opcode::Rol if first.bytes() == 4 => lanes!(|a, b, _| a.rotate_left(b)),
        Opcode::Ror if first.bytes() == 4 => lanes!(|a, b, _| a.rotate_right(b)),
        Opcode::Dp4a => match [second, third].map(|ty| ty.is_signed_integer()) {
            [false, false] => lanes!(|a, b, c| a.wrapping_add_signed(dot_bytes([b, c], [false, false]))),
            [false, true] => lanes!(|a, b, c| a.wrapping_add_signed(dot_bytes([b, c], [false, true]))),
            [true, false] => lanes!(|a, b, c| a.wrapping_add_signed(dot_bytes([b, c], [true, false]))),
            [true, true] => lanes!(|a, b, c| a.wrapping_add_signed(dot_bytes([b, c], [true, true]))),
        },
        _ => return None,
    })
}
