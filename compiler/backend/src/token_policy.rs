//! The ways to deal scoreboard tokens. The pass `set_scoreboard` has their code.

/// How the out-of-order instructions get their scoreboard tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TokenPolicy {
    /// The token of an instruction whose result is needed anyway, which saves a `sync`. Otherwise the one that is
    /// expected to be free first.
    #[default]
    EarliestFree,
    /// Each in turn, in the order of the code, as Mesa deals them.
    Rotation,
}

impl TokenPolicy {
    /// In the order of the variants, so the default comes first.
    pub(crate) const NAMES: &[&str] = &["earliest-free", "rotation"];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().zip([Self::EarliestFree, Self::Rotation]).find(|it| *it.0 == name).map(|it| it.1)
    }
}
