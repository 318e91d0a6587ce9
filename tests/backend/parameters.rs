//! A strategy whose parameters contradict themselves is refused, and never runs with a value that nobody chose.

use genlab_allocators::parts::{Phase, with_spiller};
use genlab_model::strategy::{Parameter, SpecError};

fn refusal(parameter: Parameter) -> String {
    let strategy = with_spiller("mine", "", vec![parameter], |_| |phase: &Phase| phase.spill_everywhere(|_| true));
    let Err(SpecError::Misdeclared(cause)) = strategy.configure("") else { panic!("it was accepted") };
    cause
}

#[test]
fn a_name_that_is_inherited_too_is_refused() {
    assert_eq!(refusal(Parameter::switch("Remat", "", false)), "it has two parameters named `remat`; rename one");
}

#[test]
fn a_default_outside_the_domain_is_refused() {
    assert_eq!(
        refusal(Parameter::integer("n", "", 0, 1..=9)),
        "`n` takes an integer from 1 to 9, but its default is `0`"
    );
    assert_eq!(refusal(Parameter::choice("c", "", "x", &["a", "b"])), "`c` takes one of a, b, but its default is `x`");
}
