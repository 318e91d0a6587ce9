//! Python functions as hooks, and hooks as strategies.

use std::sync::Arc;

use genlab::decision::{Features, Hook};
use genlab::exchange::read_parameters;
use genlab::parts::{Base, with_eviction, with_scheduling, with_slot_choice, with_width};
use genlab::{AllocationError, Registry, Setting, Settings, Strategy, abandon, intern};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict};

use crate::call::{Call, Visit, error};
use crate::records::records;

/// A policy as `genlab._policies.Declared` has it.
#[derive(FromPyObject)]
pub struct Policy {
    kind: String,
    name: String,
    summary: String,
    base: Option<String>,
    /// As the JSON of an external program.
    parameters: String,
    fingerprint: String,
    /// From the values of all parameters to the function of one pass, which takes records and gives an index.
    start: Py<PyAny>,
    /// Shows an exception, and gives the `detail` of its cell.
    report: Py<PyAny>,
}

/// Gives a hook for whichever kind of decision it is asked.
pub trait HookSource {
    fn hook<C: Features>(self) -> PyResult<Strategy<Hook<C>>>;
}

/// The built-in strategies and these policies.
pub fn registry(policies: Vec<Policy>, call: &Arc<Call>) -> PyResult<Registry> {
    policies.into_iter().try_fold(Registry::builtin(), |registry, policy| {
        let (kind, base) = (policy.kind.clone(), policy.base.clone());
        with_hook(registry, &kind, base.as_deref(), Callee { policy, call: call.clone() })
    })
}

/// Adds the strategy in which a hook makes this kind of decision for `base`.
pub fn with_hook(registry: Registry, kind: &str, base: Option<&str>, source: impl HookSource) -> PyResult<Registry> {
    let allocator = || match base.unwrap_or("ssa").trim().to_lowercase().as_str() {
        "ssa" => Ok(Base::Ssa),
        "timed" => Ok(Base::Timed),
        other => Err(error(format!("only the allocators ssa and timed have hooks, and not `{other}`"))),
    };
    let with_allocator = |strategy| Ok(registry.clone().with_allocator(unique(registry.allocators(), strategy)?));
    match kind {
        "eviction" => with_allocator(with_eviction(allocator()?, &source.hook()?)),
        "slot" => with_allocator(with_slot_choice(allocator()?, &source.hook()?)),
        "width" => {
            let policy = unique(registry.register_policies(), with_width(&source.hook()?))?;
            Ok(registry.with_register_policy(policy))
        }
        _ => {
            let hook = source.hook()?;
            let before = Strategy::find(registry.schedulers(), base.unwrap_or("adaptive")).map_err(error)?;
            let before = unique(registry.schedulers(), with_scheduling(before, &hook))?;
            // It serves after allocation too, if its base does.
            let after = Strategy::find(registry.post_schedulers(), base.unwrap_or("latency"));
            let after = after.ok().map(|after| with_scheduling(after, &hook));
            Ok(after.into_iter().fold(registry.with_scheduler(before), Registry::with_post_scheduler))
        }
    }
}

fn unique<T: ?Sized>(known: &[Strategy<T>], strategy: Strategy<T>) -> PyResult<Strategy<T>> {
    match Strategy::find(known, strategy.name()) {
        Ok(_) => Err(error(format!("the name `{}` is taken; give the policy another", strategy.name()))),
        Err(_) => Ok(strategy),
    }
}

struct Callee {
    policy: Policy,
    call: Arc<Call>,
}

impl HookSource for Callee {
    fn hook<C: Features>(self) -> PyResult<Strategy<Hook<C>>> {
        let parameters = read_parameters(self.policy.parameters.as_bytes()).map_err(error)?;
        let (name, summary, callee) = (intern(&self.policy.name), intern(&self.policy.summary), Arc::new(self));
        let load = move |settings: &Settings| {
            let (callee, settings, fingerprint) = (callee.clone(), settings.clone(), callee.policy.fingerprint.clone());
            Ok((Box::new(Hook::new(move || callee.clone().pass(&settings))), fingerprint))
        };
        Ok(Strategy::loading(name, summary, parameters, load).opaque())
    }
}

impl Callee {
    fn pass<C: Features>(self: Arc<Self>, settings: &Settings) -> impl FnMut(&[C]) -> usize + use<C> {
        let (visit, choose) = self.run(|py| {
            let visit = Visit::begin(py, &self.call)?;
            Ok((visit, self.policy.start.call1(py, (values(py, settings)?,))?))
        });
        move |candidates| {
            let _visit = &visit;
            let records = records(candidates);
            self.run(|py| choose.bind(py).call1((PyByteArray::new(py, &records),))?.extract())
        }
    }

    /// Runs Python code, whose exception costs the cell.
    fn run<T>(&self, code: impl FnOnce(Python) -> PyResult<T>) -> T {
        let stopped = || "the run was stopped".to_owned();
        let outcome = self.call.attach(|py| {
            code(py).map_err(|exception| {
                let detail = match exception.is_instance_of::<PyKeyboardInterrupt>(py) {
                    true => Err(exception),
                    false => self.policy.report.bind(py).call1((exception.into_value(py),)).and_then(|it| it.extract()),
                };
                detail.unwrap_or_else(|exception| {
                    self.call.raise(exception);
                    stopped()
                })
            })
        });
        outcome.unwrap_or_else(|| Err(stopped())).unwrap_or_else(|detail| abandon(AllocationError::Failed(detail)))
    }
}

fn values<'py>(py: Python<'py>, settings: &Settings) -> PyResult<Bound<'py, PyDict>> {
    let values = PyDict::new(py);
    for (parameter, setting) in settings.iter() {
        match setting {
            Setting::Switch(value) => values.set_item(parameter.name, value),
            Setting::Integer(value) => values.set_item(parameter.name, value),
            Setting::Real(value) => values.set_item(parameter.name, value),
            text => values.set_item(parameter.name, text.to_string()),
        }?;
    }
    Ok(values)
}
