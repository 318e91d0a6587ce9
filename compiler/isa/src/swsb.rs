//! The annotations of the software scoreboard (SWSB), which say what an instruction waits for.

/// What one instruction carries: at most one distance and one token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Swsb {
    pub distance: Option<Distance>,
    pub token: Option<Token>,
}

/// Waits for the instruction that is `back` places earlier in an in-order pipe, and so for all before it there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Distance {
    pub pipe: DistancePipe,
    /// From 1 to 7.
    pub back: u8,
}

/// The pipe whose instructions a [`Distance`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum DistancePipe {
    /// `@n`: the only pipe, or the one that the instruction implies.
    Implied,
    /// `A@n`: each of them.
    All,
    Float,
    Integer,
    Long,
    Math,
    Scalar,
}

/// `$n`, which tracks one out-of-order instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub id: u8,
    pub mode: TokenMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenMode {
    /// Waits for the token's last holder to finish, and becomes its holder.
    Take,
    /// `.src`: waits until the holder has read its sources.
    Source,
    /// `.dst`: waits until the holder has written its result.
    Destination,
}
