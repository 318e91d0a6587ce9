//! Hooks that take over one kind of decision inside a built-in strategy.
//!
//! A hook gets the candidates of a decision and answers with the index of one. Any of them leads to right code. They
//! come in the built-in strategy's order of preference, so a hook that always answers 0 gives that strategy's code bit
//! for bit, and one that takes the first of equal candidates inherits its tie-breaks.

mod candidates;

use std::sync::Arc;

pub use candidates::{CompiledWidth, FreeSlot, ReadyInstruction, Victim};

use crate::strategy::{AllocationError, Parameter, Settings, Strategy, abandon};

/// One field of a candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Feature {
    /// The field's name.
    pub name: &'static str,
    /// Its type: `bool`, `i64` or `f64`.
    pub kind: &'static str,
    /// What it says.
    pub meaning: &'static str,
}

/// A candidate as a row of numbers, for models and for other languages.
pub trait Features: Copy + Send + Sync + 'static {
    /// Its fields. A later release may add more.
    const FEATURES: &'static [Feature];

    /// The value of each, where a flag is 0 or 1.
    fn values(&self) -> impl Iterator<Item = f64>;
}

type Choose<C> = Box<dyn FnMut(&[C]) -> usize>;

/// A way to choose among candidates of type `C`.
pub struct Hook<C>(Arc<dyn Fn() -> Choose<C> + Send + Sync>);

impl<C> Hook<C> {
    /// `start` gives the function that chooses, which may keep state. It is called anew for each pass over an
    /// allocation problem or a block, so the code does not depend on what was compiled before.
    pub fn new<F: FnMut(&[C]) -> usize + 'static>(start: impl Fn() -> F + Send + Sync + 'static) -> Self {
        Hook(Arc::new(move || Box::new(start())))
    }

    /// Begins a pass.
    pub fn start(&self) -> Chooser<C> {
        Chooser { hook: self.clone(), state: None }
    }
}

impl<C> Clone for Hook<C> {
    fn clone(&self) -> Self {
        Hook(self.0.clone())
    }
}

/// A hook during one pass.
pub struct Chooser<C> {
    hook: Hook<C>,
    /// Most passes have nothing to decide, and are spared making it.
    state: Option<Choose<C>>,
}

impl<C> Chooser<C> {
    /// The index of a candidate. The hook is not asked about a single one, and an index out of range fails the cell.
    pub fn choose(&mut self, candidates: &[C]) -> usize {
        let count = candidates.len();
        let index = if count > 1 { self.state.get_or_insert_with(&*self.hook.0)(candidates) } else { 0 };
        if index >= count {
            abandon(AllocationError::Failed(format!("the hook chose candidate {index}, and there are {count}")));
        }
        index
    }
}

/// Declares a hook. `build` gets the values of `parameters` and returns the function that chooses. Each pass works on
/// a clone of that, so what it captures is state for one pass.
pub fn hook<C: 'static, F: FnMut(&[C]) -> usize + Clone + Send + Sync + 'static>(
    name: &'static str,
    summary: &'static str,
    parameters: Vec<Parameter>,
    build: impl Fn(&Settings) -> F + Send + Sync + 'static,
) -> Strategy<Hook<C>> {
    Strategy::new(name, summary, parameters, move |settings| {
        let choose = build(settings);
        Box::new(Hook::new(move || choose.clone()))
    })
}

/// A decision as some strategy made it, for a hook to learn from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Example<C> {
    /// What a hook would have been offered.
    pub candidates: Vec<C>,
    /// For each, whether choosing it agrees with the strategy.
    pub agrees: Vec<bool>,
    /// The first that agrees, or 0 if none does. The later decisions follow from it.
    pub chosen: usize,
}

impl<C: Clone> Example<C> {
    /// Labels the candidates.
    pub fn new(candidates: &[C], agrees: impl Fn(&C) -> bool) -> Self {
        let agrees: Vec<bool> = candidates.iter().map(agrees).collect();
        Example { candidates: candidates.to_vec(), chosen: agrees.iter().position(|&it| it).unwrap_or(0), agrees }
    }
}
