//! The columns that hold one of a few fixed words.

use std::fmt;
use std::str::FromStr;

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $variant:ident $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $name { $($(#[$attribute])* #[serde(rename = $word)] $variant,)* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            /// As the result files spell it.
            pub fn name(self) -> &'static str {
                match self { $($name::$variant => $word,)* }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().find(|word| word.name().eq_ignore_ascii_case(text.trim()));
                found.copied().ok_or_else(|| format!("expected one of {}", [$($word),*].join(", ")))
            }
        }
    };
}

words! {
    /// How a cell ended.
    Status {
        /// Checked, executed, and equal to the reference.
        Ok "ok",
        /// Another compiler's binary that ran to its end.
        External "external",
        InvalidInput "invalid-input",
        Unsupported "unsupported",
        NoAllocation "no-allocation",
        Limit "limit",
        CheckerFail "checker-fail",
        Mismatch "mismatch",
        Crash "crash",
    }
}

words! {
    /// A shader's place in the pipeline.
    Stage {
        Compute "compute",
        Vertex "vertex",
        Fragment "fragment",
        Geometry "geometry",
    }
}

words! {
    /// How far an allocator's solver got.
    SolverStatus {
        NotNeeded "not-needed",
        Optimal "optimal",
        Feasible "feasible",
        Fallback "fallback",
    }
}

/// What a status says about the cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It ran to its end.
    Ran,
    /// genlab declined, with a reason.
    Refused,
    /// genlab or a strategy is at fault.
    Wrong,
}

impl Status {
    pub fn verdict(self) -> Verdict {
        match self {
            Status::Ok | Status::External => Verdict::Ran,
            Status::InvalidInput | Status::Unsupported | Status::NoAllocation | Status::Limit => Verdict::Refused,
            Status::CheckerFail | Status::Mismatch | Status::Crash => Verdict::Wrong,
        }
    }
}

impl Stage {
    /// Whether it runs at SIMD8 whatever is asked, so that its one row stands for every width.
    pub fn has_one_width(self) -> bool {
        matches!(self, Stage::Vertex | Stage::Geometry)
    }
}
