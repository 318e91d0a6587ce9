//! The state of one inlined call.

use genlab_ir::{Operand, Variable};
use rustc_hash::FxHashMap;

use super::values::{Object, Pointer};
use crate::binary::Id;

#[derive(Default)]
pub struct Frame {
    /// The variable through which each phi gets its value.
    pub phis: FxHashMap<Id, Pointer>,
    /// For a label, the variable that says whether a lane is on its way there.
    pub flags: FxHashMap<Id, Variable>,
    /// For the label of a case that falls through, the condition under which it runs.
    pub cases: FxHashMap<Id, Operand>,
    /// Where the result goes if several blocks return one; else it is `result` itself.
    pub result_variable: Option<Pointer>,
    pub result: Option<Object>,
    /// How many of the calls made so far can discard.
    pub killing_calls: usize,
}
