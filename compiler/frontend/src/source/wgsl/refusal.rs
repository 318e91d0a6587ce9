//! naga's errors, told apart: a fault of the shader, a limit, or valid WGSL that naga cannot read.

use std::error::Error;

use genlab_diagnostics::{Panic, catch_panic, excerpt};
use naga::front::wgsl::ParseError;
use naga::valid::ValidationError;
use naga::{SourceLocation, WithSpan};

use crate::error::{Fault, Result, exhausted, invalid, unsupported};

/// How naga words its own limits, for which it has no type of error.
const LIMITS: [&str; 5] =
    ["exceeds limit", "is too large", "exceeded array constructor maximum", "nesting limit", "recursion limit"];

/// How it words what it lacks, and what to write instead.
const GAPS: [(&str, &str); 6] = [
    ("Not implemented as constant expression", "write the value itself, or compute it with `let` in a function"),
    ("Alignment requirements for address space Uniform", "pad to multiples of 16 bytes, or use a storage buffer"),
    ("unknown language extension", "remove the directive and what needs it"),
    ("Workgroup size is multi dimensional", "write the workgroup's height and depth as constants, not overrides"),
    ("is not yet supported", "remove the directive and what needs it"),
    ("arguments yet", "convert the arguments to 32 bits"),
];

/// The longest of naga's reports that is shown whole.
const REPORT_BYTES: usize = 2000;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

impl Source<'_> {
    pub fn syntax(self, error: &ParseError) -> Fault {
        let causes: Vec<&str> = std::iter::once(error.message()).chain(error.notes()).collect();
        self.refusal(causes.join(": "), error.location(self.text), error.emit_to_string_with_path(self.text, self.name))
    }

    pub fn validation(self, error: &WithSpan<ValidationError>) -> Fault {
        let report = error.emit_to_string_with_path(self.text, self.name);
        self.refusal(causes(error.as_inner()), error.location(self.text), report)
    }

    /// naga's `report`, unless it quotes so much that the causes alone say more.
    fn refusal(self, causes: String, place: Option<SourceLocation>, report: String) -> Fault {
        let detail = match place {
            _ if report.len() <= REPORT_BYTES => report.trim_start_matches("error: ").trim_end().to_owned(),
            Some(SourceLocation { line_number, offset, length, .. }) => {
                let marked = offset as usize..(offset + length) as usize;
                format!("{causes}\n  at {}:{line_number}\n{}", self.name, excerpt(self.text, marked))
            }
            None => causes.clone(),
        };
        classify(&causes, detail)
    }
}

pub fn of_overrides(error: &dyn Error) -> Fault {
    let causes = causes(error);
    classify(&causes, format!("the overrides cannot be resolved: {causes}"))
}

/// Runs a step of naga, which panics on some shaders that it has no code for.
pub fn guarded<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_panic(step).unwrap_or_else(|Panic { message, .. }| {
        Err(unsupported(format!("WGSL on which naga stops ({message}); compile it to .spv with another compiler")))
    })
}

fn causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&cause| cause.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn classify(causes: &str, detail: String) -> Fault {
    match GAPS.iter().find(|(words, _)| causes.contains(words)) {
        Some((_, advice)) => unsupported(format!("WGSL that naga cannot read; {advice}: {detail}")),
        None if LIMITS.iter().any(|words| causes.contains(words)) => exhausted(detail),
        None => invalid(detail),
    }
}
