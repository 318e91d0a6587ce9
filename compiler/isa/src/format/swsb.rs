//! The field that holds an instruction's annotation for the software scoreboard.

use super::field::Field;
use crate::{Distance, DistancePipe, Opcode, Swsb, Token, TokenMode};

pub(crate) struct Layout {
    pub field: Field,
    pub token_bits: u32,
    /// A distance alone is added to its pipe's code.
    pub distances: &'static [(DistancePipe, u16)],
    /// A token alone is added to its mode's code.
    pub tokens: [(TokenMode, u16); 3],
    /// The few pairs that fit together. The token is added to the code, and the distance above it.
    pub pairs: &'static [(Holder, DistancePipe, TokenMode, u16)],
}

/// The kinds of instruction on which the code of a pair means different things.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holder {
    Send,
    /// Where it runs out of order. Elsewhere it is as the others.
    Math,
    Other,
}

const DISTANCE_BITS: u32 = 3;

impl Layout {
    fn pairs_of(&self, opcode: Opcode) -> impl Iterator<Item = (DistancePipe, TokenMode, u16)> {
        let holder = match opcode {
            _ if opcode.is_send() => Holder::Send,
            _ if opcode.is_math() && self.pairs.iter().any(|pair| pair.0 == Holder::Math) => Holder::Math,
            _ => Holder::Other,
        };
        self.pairs.iter().filter(move |pair| pair.0 == holder).map(|&(_, pipe, mode, code)| (pipe, mode, code))
    }

    pub fn code(&self, opcode: Opcode, swsb: Swsb) -> Option<u16> {
        let back = |it: Distance| (1..1 << DISTANCE_BITS).contains(&it.back).then_some(u16::from(it.back));
        let id = |it: Token| (it.id >> self.token_bits == 0).then_some(u16::from(it.id));
        Some(match (swsb.distance, swsb.token) {
            (None, None) => 0,
            (Some(distance), None) => self.distances.iter().find(|row| row.0 == distance.pipe)?.1 | back(distance)?,
            (None, Some(token)) => self.tokens.iter().find(|row| row.0 == token.mode)?.1 | id(token)?,
            (Some(distance), Some(token)) => {
                let (.., code) = self.pairs_of(opcode).find(|pair| (pair.0, pair.1) == (distance.pipe, token.mode))?;
                code | back(distance)? << self.token_bits | id(token)?
            }
        })
    }

    pub fn annotation(&self, opcode: Opcode, code: u16) -> Option<Swsb> {
        let (above_token, id) = (code >> self.token_bits, (code % (1 << self.token_bits)) as u8);
        let distance = |pipe, bits: u16| Some(Distance { pipe, back: (bits % (1 << DISTANCE_BITS)) as u8 });
        let lone_distances = self.distances.iter().map(|row| Swsb { distance: distance(row.0, code), token: None });
        let lone_tokens = self.tokens.iter().map(|row| Swsb { distance: None, token: Some(Token { id, mode: row.0 }) });
        let pairs = self
            .pairs_of(opcode)
            .map(|(pipe, mode, _)| Swsb { distance: distance(pipe, above_token), token: Some(Token { id, mode }) });
        let mut candidates = [Swsb::default()].into_iter().chain(lone_distances).chain(lone_tokens).chain(pairs);
        candidates.find(|&candidate| self.code(opcode, candidate) == Some(code))
    }
}
