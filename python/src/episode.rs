//! A cell whose decisions the caller makes one at a time. It runs on a thread of its own, which waits at each.

use std::ffi::OsString;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};

use genlab::decision::{Features, Hook, hook};
use genlab::lab;
use genlab::{AllocationError, Strategy, abandon};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::call::{Call, error, lock, spawn};
use crate::policies::{HookSource, Policy, registry, with_hook};
use crate::records::{Named, fields, named};
use crate::shader::{Shader, cell};

/// No feature of an observation lies further from zero.
const BOUND: f64 = 1e12;

enum Turn {
    /// How many candidates are offered, and their features as a padded matrix of `f32`.
    Decide(usize, Vec<u8>),
    End(Outcome),
}

#[derive(Clone, IntoPyObject)]
enum Outcome {
    Row(Vec<String>),
    Compiled(Named),
    Failed(String),
}

/// The cell's side of the exchange.
#[derive(Clone)]
struct Agent {
    most: usize,
    turns: Sender<Turn>,
    actions: Arc<Mutex<Receiver<usize>>>,
}

impl Agent {
    fn ask<C: Features>(&self, candidates: &[C]) -> usize {
        let offered = &candidates[..candidates.len().min(self.most)];
        let encode = |_, value: f64| (value.clamp(-BOUND, BOUND) as f32).to_ne_bytes();
        let matrix = fields(offered, self.most, encode).into_flattened();
        let action =
            self.turns.send(Turn::Decide(offered.len(), matrix)).ok().and_then(|()| lock(&self.actions).recv().ok());
        action.unwrap_or_else(|| abandon(AllocationError::Failed("the episode was given up".to_owned())))
    }
}

impl HookSource for Agent {
    fn hook<C: Features>(self) -> PyResult<Strategy<Hook<C>>> {
        let build = move |_: &_| {
            let agent = self.clone();
            move |candidates: &[C]| agent.ask(candidates)
        };
        Ok(hook(Episode::NAME, "", Vec::new(), build).opaque())
    }
}

/// Dropping it ends the cell at its next decision.
#[pyclass(module = "genlab._native")]
pub struct Episode {
    call: Arc<Call>,
    turns: Mutex<Receiver<Turn>>,
    actions: Sender<usize>,
    outcome: Option<Outcome>,
}

#[pymethods]
impl Episode {
    /// Of the strategy, which `words` must name.
    #[classattr]
    const NAME: &'static str = "agent";
    #[classattr]
    const BOUND: f64 = BOUND;

    /// `hook` is the kind of decision, the strategy whose decisions those are, and the most candidates to offer.
    #[new]
    fn new(
        shader: &Shader,
        words: Vec<OsString>,
        policies: Vec<Policy>,
        hook: (String, String, usize),
        simulates: bool,
    ) -> PyResult<Self> {
        let (call, shader, (kind, base, most)) = (Arc::new(Call::default()), shader.0.clone(), hook);
        let ((sender, turns), (actions, receiver)) = (mpsc::channel(), mpsc::channel());
        let agent = Agent { most, turns: sender.clone(), actions: Arc::new(Mutex::new(receiver)) };
        let cell = cell(&words, &with_hook(registry(policies, &call)?, &kind, Some(&base), agent)?)?;
        spawn(move || {
            let outcome: Result<_, lab::Error> = match simulates {
                true => shader.run(&cell).map(|row| Outcome::Row(row.to_fields())),
                false => shader.compile(&cell).map(|code| Outcome::Compiled(named(&code.metrics))),
            };
            _ = sender.send(Turn::End(outcome.unwrap_or_else(|cause| Outcome::Failed(cause.to_string()))));
        })?;
        Ok(Episode { call, turns: Mutex::new(turns), actions, outcome: None })
    }

    /// Takes an action, except at the start, and gives the next decision unless the cell has ended.
    fn advance<'py>(
        &mut self,
        py: Python<'py>,
        action: Option<usize>,
    ) -> PyResult<Option<(usize, Bound<'py, PyByteArray>)>> {
        action.map(|action| self.actions.send(action)).transpose().map_err(|_| error("the episode is over"))?;
        match self.call.receive(py, self.turns.get_mut().map_err(error)?)? {
            Turn::Decide(count, matrix) => Ok(Some((count, PyByteArray::new(py, &matrix)))),
            Turn::End(outcome) => {
                self.outcome = Some(outcome);
                Ok(None)
            }
        }
    }

    /// Once the cell has ended: the fields of its row, the metrics of its code, or why it has no code.
    fn outcome(&self) -> Option<Outcome> {
        self.outcome.clone()
    }
}
