//! Looks at the code between passes.

use std::cell::RefCell;
use std::fmt::Display;

use crate::Error;
use crate::mir::Function;

/// A form that the code has between two passes.
pub(crate) trait Form: Display {
    /// Its machine IR, if the pass that made it may have changed that.
    fn machine_ir(&self) -> Option<&Function> {
        None
    }
}

impl Form for Function {
    fn machine_ir(&self) -> Option<&Function> {
        Some(self)
    }
}

/// Verifies machine IR after each pass in debug builds, and keeps the listing after one pass.
#[derive(Default)]
pub(crate) struct Observer {
    wanted: Option<&'static str>,
    /// From the latest run of that pass.
    pub listing: RefCell<Option<String>>,
}

impl Observer {
    pub fn listing_after(pass: &'static str) -> Self {
        Observer { wanted: Some(pass), ..Observer::default() }
    }

    pub fn wants_listing(&self) -> bool {
        self.wanted.is_some()
    }

    pub fn after(&self, pass: &'static str, code: &impl Form) -> Result<(), Error> {
        log::trace!("ran {pass}");
        if self.wanted == Some(pass) {
            self.listing.replace(Some(code.to_string()));
        }
        let verified = code.machine_ir().filter(|_| cfg!(debug_assertions)).map_or(Ok(()), Function::verify);
        verified.map_err(|fault| Error::Check(format!("the machine IR is invalid after {pass}: {fault}")))
    }
}
