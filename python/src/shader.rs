//! One shader, and its cells.

use std::ffi::OsString;
use std::sync::Arc;

use genlab::decision::{Example, Features};
use genlab::lab::{self, Cell};
use genlab::{Registry, embed};
use pyo3::prelude::*;

use crate::call::{Call, error};
use crate::jobs::teller;
use crate::policies::{Policy, registry};
use crate::records::{Named, named, records};

#[pyclass(frozen, module = "genlab._native")]
pub struct Shader(pub Arc<lab::Shader>);

/// The one shader at the only path among `words`.
#[pyfunction]
pub fn load(py: Python, words: Vec<OsString>) -> PyResult<Shader> {
    Call::default().wait(py, move || {
        let experiment = embed::experiment(&words, &Registry::builtin()).map_err(error)?;
        let path = experiment.paths.first().ok_or_else(|| error("name a shader"))?;
        let shader = lab::Shader::load(path, &experiment.import);
        Ok(Shader(Arc::new(shader.map_err(|cause| error(format!("{}: {cause}", path.display())))?)))
    })
}

fn wrapped(shaders: Vec<lab::Shader>) -> Vec<Shader> {
    shaders.into_iter().map(|shader| Shader(Arc::new(shader))).collect()
}

#[pyfunction]
pub fn find(py: Python, words: Vec<OsString>, tell: Py<PyAny>) -> PyResult<Vec<Shader>> {
    let call = Arc::new(Call::default());
    let tell = teller(&call, tell, None);
    call.wait(py, move || {
        let experiment = embed::experiment(&words, &Registry::builtin()).map_err(error)?;
        lab::Shader::all(&experiment, &tell).map(wrapped).map_err(error)
    })
}

#[pyfunction]
pub fn split(
    py: Python,
    words: Vec<OsString>,
    held_out: Option<Vec<String>>,
    tell: Py<PyAny>,
) -> PyResult<[Vec<Shader>; 2]> {
    let call = Arc::new(Call::default());
    let tell = teller(&call, tell, None);
    call.wait(py, move || {
        let experiment = embed::experiment(&words, &Registry::builtin()).map_err(error)?;
        Ok(lab::Shader::split(&experiment, held_out.as_deref(), &tell).map_err(error)?.map(wrapped))
    })
}

pub fn cell(words: &[OsString], registry: &Registry) -> PyResult<Cell> {
    Cell::new(&embed::experiment(words, registry).map_err(error)?, registry).map_err(error)
}

/// The records of all candidates, whether each agrees, and for each decision their count and the one that was chosen.
type Examples = (Vec<u8>, Vec<u8>, Vec<(usize, usize)>);

fn flatten<C: Features>(examples: Vec<Example<C>>) -> Examples {
    let (mut bytes, mut agrees, mut decisions) = Examples::default();
    for example in examples {
        bytes.extend(records(&example.candidates));
        agrees.extend(example.agrees.into_iter().map(u8::from));
        decisions.push((example.candidates.len(), example.chosen));
    }
    (bytes, agrees, decisions)
}

impl Shader {
    fn with_cell<T: Send + 'static>(
        &self,
        py: Python,
        words: Vec<OsString>,
        policies: Vec<Policy>,
        work: impl FnOnce(&lab::Shader, &Cell, &Registry) -> Result<T, lab::Error> + Send + 'static,
    ) -> PyResult<T> {
        let (call, shader) = (Arc::new(Call::default()), self.0.clone());
        let registry = registry(policies, &call)?;
        call.wait(py, move || work(&shader, &cell(&words, &registry)?, &registry).map_err(error))
    }
}

#[pymethods]
impl Shader {
    fn names(&self, py: Python) -> PyResult<[String; 3]> {
        py.detach(|| self.0.names().map(|names| names.map(str::to_owned))).map_err(error)
    }

    fn run(&self, py: Python, words: Vec<OsString>, policies: Vec<Policy>) -> PyResult<Vec<String>> {
        self.with_cell(py, words, policies, |shader, cell, _| Ok(shader.run(cell)?.to_fields()))
    }

    fn compile(
        &self,
        py: Python,
        words: Vec<OsString>,
        policies: Vec<Policy>,
    ) -> PyResult<(Vec<u8>, String, u32, Named)> {
        let code = self.with_cell(py, words, policies, |shader, cell, _| shader.compile(cell))?;
        Ok((code.bytes, code.assembly, code.simd, named(&code.metrics)))
    }

    /// The explanation as text, and as a page.
    fn explain(
        &self,
        py: Python,
        words: Vec<OsString>,
        policies: Vec<Policy>,
        against: Option<String>,
    ) -> PyResult<(String, String)> {
        self.with_cell(py, words, policies, move |shader, cell, registry| {
            let against = against.map(|spec| cell.changed(&spec, registry)).transpose()?;
            let explanation = shader.explain(cell, against.as_ref())?;
            Ok((explanation.to_string(), explanation.to_html()))
        })
    }

    fn examples(&self, py: Python, words: Vec<OsString>, policies: Vec<Policy>, kind: &str) -> PyResult<Examples> {
        match kind {
            "eviction" => self.with_cell(py, words, policies, |shader, cell, _| shader.evictions(cell).map(flatten)),
            "scheduling" => self.with_cell(py, words, policies, |shader, cell, _| shader.picks(cell).map(flatten)),
            _ => {
                Err(error(format!("the decisions that can be exported are eviction and scheduling, and not `{kind}`")))
            }
        }
    }
}
