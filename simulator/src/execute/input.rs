//! A source of an instruction on the fast path: where its lanes lie, and how they become dwords.

use std::hint::select_unpredictable;

use genlab_isa::{Instruction, Place, Region, Source, Target, Type};
use genlab_semantics::float::SIGN;

use super::loops::{Lanes, each_lane};
use super::registers::{GRF_END, Registers, WORDS, stride};

/// Any region, in bytes. Its rows have `1 << width` elements.
#[derive(Clone, Copy, Debug)]
struct Scattered {
    start: u16,
    vertical: u16,
    width: u8,
    horizontal: u8,
}

/// Keeps these bits, flips those, and then adds that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Modifier {
    keep: u32,
    flip: u32,
    add: u32,
}

const UNMODIFIED: Modifier = Modifier { keep: !0, flip: 0, add: 0 };

/// The dwords that hold the elements are consecutive, or all one, or else a [`Scattered`] region.
#[derive(Clone, Copy, Debug)]
pub(super) struct Input {
    /// The index of the first dword.
    at: u16,
    is_packed: bool,
    /// Unless it is packed, each lane is `dword & from_register | constant`.
    from_register: u32,
    constant: u32,
    region: Option<Scattered>,
    /// How many bits of a fetched dword lie above a narrow element.
    above: u8,
    /// How many lie outside it, above and below.
    spare: u8,
    signed: bool,
    modifier: Modifier,
    /// Whether the fetched dwords are the values as they stand.
    plain: bool,
}

impl Input {
    pub const ZERO: Input = Input {
        at: 0,
        is_packed: false,
        from_register: 0,
        constant: 0,
        region: None,
        above: 0,
        spare: 0,
        signed: false,
        modifier: UNMODIFIED,
        plain: true,
    };

    /// `None` if the source needs the general path.
    pub fn new(instruction: &Instruction, source: &Source, target: &Target) -> Option<Self> {
        let size = source.ty.bytes();
        let modifier = match (source.abs, source.negate) {
            (false, false) => UNMODIFIED,
            (abs, negate) if source.ty == Type::F => {
                Modifier { keep: if abs { !SIGN } else { !0 }, flip: if negate { SIGN } else { 0 }, add: 0 }
            }
            (false, true) if instruction.opcode.is_logic() => Modifier { flip: !0, ..UNMODIFIED },
            (false, true) if size == 4 => Modifier { flip: !0, add: 1, ..UNMODIFIED },
            _ => return None,
        };
        let (spare, signed) = (32 - 8 * size as u8, source.ty.is_signed_integer());
        let input = Input { above: spare, spare, signed, modifier, ..Input::ZERO };
        if let Place::Immediate(bits) = source.place {
            return Some(Input { constant: input.widen(bits as u32), ..Input::ZERO });
        }
        let (lanes, Region { vertical, width, horizontal }) = (usize::from(instruction.exec_size), source.region);
        let start = target.address(source.place)?;
        let step = if lanes == 1 { 0 } else { source.offset(1) };
        let even = stride(source).is_some() || (0..lanes).all(|lane| source.offset(lane) == lane * step);
        let input = Input { at: (start / 4) as u16, from_register: !0, plain: false, ..input };
        if even && matches!(step, 0 | 4) {
            let (above, plain) = (spare - 8 * (start % 4) as u8, size == 4 && modifier == UNMODIFIED);
            return Some(Input { is_packed: step == 4, above, plain, ..input });
        }
        if vertical == Region::PER_ROW || !width.is_power_of_two() || source.swizzle != Source::XYZW {
            return None;
        }
        let (vertical, horizontal) = (u16::from(vertical) * size as u16, horizontal * size as u8);
        let region = Scattered { start: start as u16, vertical, width: width.ilog2() as u8, horizontal };
        Some(Input { region: Some(region), ..input })
    }

    /// The dwords from the first on, and what they are if all lanes share one.
    #[inline(always)]
    fn fetch<'a>(&self, file: &'a [u32; WORDS]) -> (&'a Lanes, u32) {
        let dwords: &Lanes = file[usize::from(self.at) % (GRF_END / 4)..].first_chunk().expect("more follows the GRFs");
        (dwords, dwords[0] & self.from_register)
    }

    /// The dwords that hold the elements.
    #[inline(always)]
    fn elements(&self, file: &[u32; WORDS], exec_size: u8) -> Lanes {
        match (self.region, self.fetch(file)) {
            (Some(region), _) => region.gather(file, exec_size),
            (None, (dwords, _)) if self.is_packed => *dwords,
            (None, (_, shared)) => [shared; 16],
        }
    }

    /// The values of the lanes: where they lie, or else in `buffer`.
    #[inline(always)]
    pub fn read<'a>(&self, registers: &'a Registers, exec_size: u8, buffer: &'a mut Lanes) -> &'a Lanes {
        if self.plain {
            // Constants, scalars and vectors follow each other in no order that the host could predict.
            let (dwords, shared) = self.fetch(&registers.data);
            *buffer = [shared | self.constant; 16];
            return select_unpredictable(self.is_packed, dwords, buffer);
        }
        let dwords = self.elements(&registers.data, exec_size);
        *buffer = each_lane(|lane| self.widen(dwords[lane]));
        buffer
    }

    /// The poison of each lane's element.
    #[inline(always)]
    pub fn poison(&self, registers: &Registers, exec_size: u8) -> Lanes {
        let (dwords, element) = (self.elements(&registers.poison, exec_size), !0 << self.spare >> self.above);
        each_lane(|lane| dwords[lane] & element)
    }

    /// The value of the element in a fetched dword.
    #[inline(always)]
    fn widen(&self, dword: u32) -> u32 {
        let (Modifier { keep, flip, add }, sign) = (self.modifier, u32::from(self.signed) << 31 >> self.spare);
        let value = ((dword << self.above >> self.spare) ^ sign).wrapping_sub(sign);
        (value & keep ^ flip).wrapping_add(add)
    }
}

impl Scattered {
    #[inline(never)]
    fn gather(self, file: &[u32; WORDS], exec_size: u8) -> Lanes {
        let [start, vertical, horizontal] = [self.start, self.vertical, self.horizontal.into()].map(usize::from);
        let mut dwords = Lanes::default();
        for (lane, dword) in dwords.iter_mut().enumerate().take(exec_size.into()) {
            let address = start + (lane >> self.width) * vertical + (lane & ((1 << self.width) - 1)) * horizontal;
            *dword = file[address / 4] >> (8 * (address % 4));
        }
        dwords
    }
}
