//! Which pipe runs an instruction, and what an annotation on it waits for.

use std::slice;

use crate::DistancePipe::{All, Float, Implied, Integer, Long, Math, Scalar};
use crate::device::grf_extent;
use crate::{Arf, DistancePipe, Instruction, Opcode, Place, Scoreboard, Source, Target, Token, TokenMode};

/// The most registers that a thread has with the smaller number of tokens.
const SMALL_FILE: u32 = 128;

/// How a later instruction can wait for this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    /// It runs in order, and distances in this pipe count it.
    Distance(DistancePipe),
    Token,
    /// `sync`, which leaves nothing to wait for.
    Untracked,
}

/// The tokens that an instruction waits for, a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TokenWaits {
    /// Until the holder has read its sources.
    pub sources: u32,
    /// Until it has finished.
    pub results: u32,
}

impl Scoreboard {
    pub fn tracking(&self, it: &Instruction) -> Tracking {
        let has = |pipe| self.pipes.contains(&pipe);
        let is_dword = |source: &Source| source.ty.bytes() == 4 && !source.ty.is_float();
        let is_long = || {
            // With the math pipe came 64-bit integers in the integer pipe.
            if has(Math) {
                return it.dst.ty.bytes() == 8 && it.dst.ty.is_float();
            }
            let multiplies_dwords = it.opcode == Opcode::Mul && it.used_sources().iter().all(is_dword);
            multiplies_dwords || it.dst.ty.bytes() == 8 || it.execution_type().bytes() == 8
        };
        Tracking::Distance(match it.opcode {
            opcode if opcode.is_sync() => return Tracking::Untracked,
            opcode if opcode.is_send() || (opcode.is_math() && !has(Math)) => return Tracking::Token,
            _ if has(Implied) => Implied,
            opcode if opcode.is_math() => Math,
            opcode if !opcode.is_arithmetic() => Integer,
            _ if matches!(it.dst.place, Place::Arf { reg: Arf::Scalar, .. }) && it.src[0].is_immediate() => Scalar,
            _ if is_long() => Long,
            _ if it.dst.ty.is_float() => Float,
            _ => Integer,
        })
    }

    /// The pipes in which an instruction waits if its distance names `pipe`. The types of its sources imply one.
    pub fn pipes_awaited(&self, it: &Instruction, pipe: DistancePipe) -> &'static [DistancePipe] {
        let types = || it.used_sources().iter().map(|source| source.ty);
        let pipe = match pipe {
            Implied if self.pipes.len() == 1 || it.opcode.is_send() => return self.pipes,
            All => return self.pipes,
            Implied if types().any(|ty| ty.bytes() == 8) => Long,
            Implied if types().any(|ty| !ty.is_float()) => Integer,
            Implied => Float,
            named => named,
        };
        self.pipes.iter().find(|&&known| known == pipe).map_or(&[], slice::from_ref)
    }

    /// An instruction further back in its pipe than this has finished.
    pub fn depth(pipe: DistancePipe) -> u8 {
        if pipe == Long { 14 } else { 10 }
    }

    /// The tokens of a thread that has so many registers.
    pub fn token_count(&self, grfs: u32) -> u8 {
        self.tokens[usize::from(grfs > SMALL_FILE)]
    }

    /// The tokens that a thread is sure to have if it runs `code`.
    pub fn tokens_for(&self, code: &[Instruction], target: &Target) -> u8 {
        self.token_count(if self.tokens[0] == self.tokens[1] { 0 } else { grf_extent(code, target) })
    }
}

impl Instruction {
    /// A `sync`. Without a mask, `sync.allrd` and `sync.allwr` wait for every token.
    pub fn sync(opcode: Opcode, mask: Option<u32>) -> Self {
        Self::new(opcode, 1).sources(&[mask.map_or(Source::NULL, Source::ud)]).no_mask()
    }

    /// Taking a token is a wait for its last holder.
    pub fn awaited_tokens(&self) -> TokenWaits {
        let mask = if let Place::Immediate(bits) = self.src[0].place { bits as u32 } else { u32::MAX };
        let mut waits = match self.opcode {
            Opcode::SyncAllRd => TokenWaits { sources: mask, results: 0 },
            Opcode::SyncAllWr => TokenWaits { sources: 0, results: mask },
            _ => TokenWaits::default(),
        };
        match self.swsb.token {
            Some(Token { id, mode: TokenMode::Source }) => waits.sources |= 1u32.unbounded_shl(id.into()),
            Some(Token { id, .. }) => waits.results |= 1u32.unbounded_shl(id.into()),
            None => {}
        }
        waits
    }
}
