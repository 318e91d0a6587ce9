//! Where the fields of a send lie.

use super::field::Field;
use crate::Sfid;

pub(crate) enum Layout {
    /// `send` is a two-source instruction, whose second source is the descriptor. This field has its extended
    /// descriptor. `sends` has a form of its own.
    TwoOpcodes { extended: Field },
    /// Every send has two payloads, of which the second may be `null`.
    Unified(&'static Fields),
}

/// A send with two payloads.
pub(crate) struct Fields {
    pub response_is_grf: Field,
    pub response_type: Field,
    /// Without this the first payload is always in the GRFs.
    pub first_is_grf: Field,
    pub second_is_grf: Field,
    pub second_reg: Field,
    pub second_length: Field,
    pub end_of_thread: Field,
    pub serialize: Field,
    pub descriptor: Field,
    pub descriptor_in_a0: Field,
    pub extended: Field,
    pub extended_in_a0: Field,
    pub extended_index: Field,
    /// See [`crate::SendFields::extended_bits`].
    pub extended_bits: Field,
    /// See [`crate::SendFields::ex_bso`].
    pub ex_bso: Field,
    /// The shared function for which that goes without saying, and the bit serves `extended_bits`.
    pub ex_bso_implied: Option<Sfid>,
}

impl Layout {
    pub(crate) fn is_unified(&self) -> bool {
        matches!(self, Self::Unified(_))
    }
}
