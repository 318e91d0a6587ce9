//! A strategy is a named family of allocators or schedulers, and a specification picks one member.

use std::fmt;
use std::sync::Arc;

use super::parameters::COMMA;
use super::settings::{find, text_of};
use super::{Parameter, Settings, SpecError};

/// Gives an allocator or a scheduler, and the fingerprint of what it loaded.
type Build<T> = Arc<dyn Fn(&Settings) -> Result<(Box<T>, Option<String>), String> + Send + Sync>;

/// A text parameter, and what reads further parameters from its value.
type Declaring = (&'static str, fn(&str) -> Result<Vec<Parameter>, String>);

/// A named family of allocators (`T` is `dyn Allocator`) or schedulers, one for each choice of
/// parameters.
pub struct Strategy<T: ?Sized> {
    name: &'static str,
    summary: &'static str,
    pub(super) parameters: Vec<Parameter>,
    shared: Vec<Parameter>,
    pub(super) build: Build<T>,
    declaring: Option<Declaring>,
    is_opaque: bool,
}

impl<T: ?Sized> Strategy<T> {
    /// Declares a strategy. `build` gets a value, within its domain, for each of `parameters`.
    pub fn new(
        name: &'static str,
        summary: &'static str,
        parameters: Vec<Parameter>,
        build: impl Fn(&Settings) -> Box<T> + Send + Sync + 'static,
    ) -> Self {
        Strategy {
            name,
            summary,
            parameters,
            shared: Vec::new(),
            build: Arc::new(move |settings| Ok((build(settings), None))),
            declaring: None,
            is_opaque: false,
        }
    }

    /// A strategy that depends on something outside the executable, such as a program or a file of weights.
    ///
    /// `load` also gives a fingerprint of that, such as a hash. It becomes part of the rows' `config_hash`,
    /// so a run never resumes from rows that had another. An error stops the run before its first cell.
    pub fn loading(
        name: &'static str,
        summary: &'static str,
        parameters: Vec<Parameter>,
        load: impl Fn(&Settings) -> Result<(Box<T>, String), String> + Send + Sync + 'static,
    ) -> Self {
        let build = move |settings: &Settings| load(settings).map(|(instance, hash)| (instance, Some(hash)));
        Strategy {
            name,
            summary,
            parameters,
            shared: Vec::new(),
            build: Arc::new(build),
            declaring: None,
            is_opaque: false,
        }
    }

    /// Says that no fingerprint can cover all that it depends on, as with another program or a script. Its stored rows
    /// are then reused only under `--resume-external`.
    #[must_use]
    pub fn opaque(self) -> Self {
        Strategy { is_opaque: true, ..self }
    }

    /// Where a specification sets the text parameter `key`, it also has the parameters that `read` gives for that text.
    #[doc(hidden)]
    #[must_use]
    pub fn declaring(self, key: &'static str, read: fn(&str) -> Result<Vec<Parameter>, String>) -> Self {
        Strategy { declaring: Some((key, read)), ..self }
    }

    /// Lets its specifications also set these parameters of the passes around it, which it never sees. Where it has a
    /// parameter of the same name, that one is meant.
    #[doc(hidden)]
    #[must_use]
    pub fn with_shared(self, mut shared: Vec<Parameter>) -> Self {
        shared.retain(|other| !self.parameters.iter().any(|own| own.name.eq_ignore_ascii_case(other.name)));
        Strategy { shared, ..self }
    }

    /// What the command line and the rows call it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The line that `genlab list` shows.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// Its parameters, in the order of declaration.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The member of the family with the defaults, overridden by `PARAMETER=VALUE:...`, which may be empty.
    pub fn configure(&self, assignments: &str) -> Result<Configured<T>, SpecError> {
        let declared = self.declaring.and_then(|(key, read)| Some(read(&text_of(assignments, key)?)));
        let declared = declared.transpose().map_err(SpecError::Unavailable)?.unwrap_or_default();
        let mut settings = Settings::parse(&[&self.parameters[..], &declared, &self.shared].concat(), assignments)?;
        let shared = settings.split_off(self.parameters.len() + declared.len());
        let (instance, fingerprint) = (self.build)(&settings).map_err(SpecError::Unavailable)?;
        Ok(Configured {
            name: self.name,
            instance: instance.into(),
            settings,
            shared,
            fingerprint,
            is_opaque: self.is_opaque,
        })
    }

    /// Finds and configures one of `strategies` by `NAME` or `NAME:PARAMETER=VALUE:...`, as the command line gives it.
    pub fn resolve(strategies: &[Strategy<T>], spec: &str) -> Result<Configured<T>, SpecError> {
        let (name, assignments) = spec.split_once(':').unwrap_or((spec, ""));
        Strategy::find(strategies, name)?.configure(assignments)
    }

    /// The one of `strategies` that has this name, in any letter case.
    pub fn find<'a>(strategies: &'a [Strategy<T>], name: &str) -> Result<&'a Strategy<T>, SpecError> {
        find("strategy", name, strategies, |strategy| strategy.name)
    }
}

impl<T: ?Sized + 'static> Strategy<T> {
    /// The strategy of the same name and parameters whose members are what `wrap` makes of this one's.
    pub fn map<U: ?Sized>(&self, wrap: impl Fn(Box<T>) -> Box<U> + Send + Sync + 'static) -> Strategy<U> {
        let inner = self.build.clone();
        let build = move |settings: &Settings| inner(settings).map(|(member, fingerprint)| (wrap(member), fingerprint));
        Strategy {
            name: self.name,
            summary: self.summary,
            parameters: self.parameters.clone(),
            shared: Vec::new(),
            build: Arc::new(build),
            declaring: self.declaring,
            is_opaque: self.is_opaque,
        }
    }

    /// The strategy whose members `join` makes from a member of this one and a member of `other`.
    ///
    /// It has the parameters of both. One that they declare alike, its default aside, has one value for both, and
    /// this strategy's default.
    pub fn zip<U: ?Sized + 'static, V: ?Sized>(
        &self,
        other: &Strategy<U>,
        name: &'static str,
        summary: &'static str,
        join: impl Fn(Box<T>, Box<U>) -> Box<V> + Send + Sync + 'static,
    ) -> Strategy<V> {
        let is_new = |theirs: &&Parameter| {
            let alike =
                |own: &Parameter| (own.name, own.summary, &own.domain) == (theirs.name, theirs.summary, &theirs.domain);
            !self.parameters.iter().any(alike)
        };
        let parameters = self.parameters.iter().chain(other.parameters.iter().filter(is_new)).cloned().collect();
        let (first, second) = (self.build.clone(), other.build.clone());
        let build = move |settings: &Settings| {
            let ((a, loaded_by_a), (b, loaded_by_b)) = (first(settings)?, second(settings)?);
            let fingerprint = loaded_by_a.into_iter().chain(loaded_by_b).reduce(|a, b| format!("{a}+{b}"));
            Ok((join(a, b), fingerprint))
        };
        let (declaring, is_opaque) = (self.declaring.or(other.declaring), self.is_opaque || other.is_opaque);
        Strategy { name, summary, parameters, shared: Vec::new(), build: Arc::new(build), declaring, is_opaque }
    }
}

impl<T: ?Sized> Clone for Strategy<T> {
    fn clone(&self) -> Self {
        Strategy {
            parameters: self.parameters.clone(),
            shared: self.shared.clone(),
            build: self.build.clone(),
            ..*self
        }
    }
}

/// A strategy with a value for every parameter. It displays as its name and the parameters that
/// differ from their defaults, so equal configurations display alike however they were typed.
pub struct Configured<T: ?Sized> {
    name: &'static str,
    settings: Settings,
    shared: Settings,
    instance: Arc<T>,
    fingerprint: Option<String>,
    is_opaque: bool,
}

impl<T: ?Sized> Configured<T> {
    /// The strategy's name, without parameters.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The value of every parameter.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The values of the parameters from [`Strategy::with_shared`].
    #[doc(hidden)]
    pub fn shared(&self) -> &Settings {
        &self.shared
    }

    /// The allocator or scheduler itself.
    pub fn instance(&self) -> &T {
        &self.instance
    }

    /// What [`Strategy::loading`] said of the files that it depends on.
    pub fn fingerprint(&self) -> Option<&str> {
        self.fingerprint.as_deref()
    }

    /// Whether its strategy is [opaque](Strategy::opaque).
    pub fn is_opaque(&self) -> bool {
        self.is_opaque
    }
}

impl<T: ?Sized> Clone for Configured<T> {
    fn clone(&self) -> Self {
        let (settings, shared, instance) = (self.settings.clone(), self.shared.clone(), self.instance.clone());
        Configured { settings, shared, instance, fingerprint: self.fingerprint.clone(), ..*self }
    }
}

impl<T: ?Sized> fmt::Display for Configured<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        let mut changed =
            self.settings.iter().chain(self.shared.iter()).filter(|(parameter, value)| parameter.default != **value);
        changed.try_for_each(|(parameter, value)| {
            write!(f, ":{}={}", parameter.name, value.to_string().replace(',', COMMA))
        })
    }
}
