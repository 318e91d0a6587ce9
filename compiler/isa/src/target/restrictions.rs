//! What some targets forbid of operands, and others allow.

/// Each of these turns on a [`Rule`](crate::legality::Rule), or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Restrictions {
    /// Any destination in two registers is split evenly between them, and one in a single register that is fed from
    /// two, between its halves.
    pub even_splits: bool,
    /// A result of bytes has exactly the stride of the execution type, as the manuals say. IGC also spaces them by dwords.
    pub exact_byte_stride: bool,
    /// Floats become halves only in a destination with the stride of a dword.
    pub strided_halves: bool,
    /// An instruction that mixes F and HF takes one register of floats.
    pub narrow_mixed_floats: bool,
    /// Only the first source can be bytes.
    pub bytes_come_first: bool,
    /// With two sources, only the first can be an accumulator.
    pub accumulator_comes_first: bool,
    /// The destination of an Align1 three-source instruction is aligned to so many bytes.
    pub ternary_alignment: u8,
    /// It cannot be `null`.
    pub ternary_needs_destination: bool,
    /// Only `mad` takes an immediate among three sources, and only one.
    pub one_ternary_immediate: bool,
    /// In a product of a dword and a word, the word has no modifier.
    pub plain_word_factors: bool,
    /// With a float or 64-bit result, each lane's source lies at the same byte of its register as its result.
    pub lanes_stay_in_place: bool,
    /// Likewise, in proportion, where integers smaller than a dword are packed more tightly.
    pub packing_stays_in_place: bool,
}
