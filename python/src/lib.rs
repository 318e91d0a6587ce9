//! `genlab._native`: bindings over the `genlab` library. The package in `python/genlab` gives them their Python form.
//!
//! Options arrive as the words of a command line, and rows leave as the texts of `results.csv`.

#![cfg(feature = "extension")]

mod call;
mod episode;
mod jobs;
mod policies;
mod records;
mod shader;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::call::Error;
    #[pymodule_export]
    use crate::episode::Episode;
    #[pymodule_export]
    use crate::jobs::{compare, declare_host, main, run, tune};
    #[pymodule_export]
    use crate::records::{columns, features};
    #[pymodule_export]
    use crate::shader::{Shader, find, load, split};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
