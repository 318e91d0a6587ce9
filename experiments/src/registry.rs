//! The strategies that a program can name.

use genlab_allocators::parts::{
    Assigner, Spiller, compose, spiller_of, ssa_with_assigner, ssa_with_spiller, with_early_fills,
};
use genlab_backend::{RegisterPolicy, Thresholds, WidthPolicy};
use genlab_model::strategy::{Allocator, Configured, Scheduler, SpecError, Strategy, intern};

use crate::search;

/// genlab's own strategies, and those that an outside crate adds.
///
/// The methods that add one panic if its name is taken or holds `:`, `,` or a space, because rows
/// and the command line know a strategy only by its name. A strategy that came after genlab's first release gives
/// way to yours if they share a name.
#[derive(Clone)]
pub struct Registry {
    allocators: Vec<Strategy<dyn Allocator>>,
    spillers: Vec<Strategy<dyn Spiller>>,
    assigners: Vec<Strategy<dyn Assigner>>,
    schedulers: Vec<Strategy<dyn Scheduler>>,
    post_schedulers: Vec<Strategy<dyn Scheduler>>,
    width_policies: Vec<Strategy<dyn WidthPolicy>>,
    register_policies: Vec<Strategy<dyn RegisterPolicy>>,
    /// The built-in strategies that would still give way.
    later_allocators: Vec<&'static str>,
    later_schedulers: Vec<&'static str>,
    later_post_schedulers: Vec<&'static str>,
}

impl Registry {
    /// The strategies that come with genlab.
    pub fn builtin() -> Self {
        let registry = Registry {
            allocators: Vec::new(),
            spillers: genlab_allocators::builtin_spillers(),
            assigners: genlab_allocators::builtin_assigners(),
            schedulers: Vec::new(),
            post_schedulers: Vec::new(),
            width_policies: genlab_backend::builtin_width_policies(),
            register_policies: genlab_backend::builtin_register_policies(),
            later_allocators: Vec::new(),
            later_schedulers: Vec::new(),
            later_post_schedulers: Vec::new(),
        };
        // A program's answers are measured as they are, unless `early-fills` is set.
        let external = with_early_fills(&genlab_external::allocator(), false);
        let allocators = genlab_allocators::builtin().into_iter().chain([search::strategy(), external]);
        let schedulers =
            genlab_schedulers::builtin().into_iter().chain([genlab_external::scheduler(true).with_motion()]);
        let registry = allocators.fold(registry, Registry::with_allocator);
        let post_schedulers = genlab_schedulers::builtin_post().into_iter().chain([genlab_external::scheduler(false)]);
        let registry = post_schedulers.fold(registry, Registry::with_post_scheduler);
        Registry {
            later_post_schedulers: vec!["external"],
            later_allocators: vec!["timed", "greedy", "poletto", "random", "search"],
            later_schedulers: vec!["exact", "external"],
            ..schedulers.fold(registry, Registry::with_scheduler)
        }
    }

    /// Adds a register allocator.
    #[must_use]
    pub fn with_allocator(mut self, strategy: Strategy<dyn Allocator>) -> Self {
        give_way(&mut self.allocators, &mut self.later_allocators, strategy.name());
        add(&mut self.allocators, strategy.with_shared(Thresholds::of_allocators()));
        self
    }

    /// Adds a spiller, for `--allocator NAME+ASSIGNER`. Its name alone stands for `ssa` with this spiller.
    #[must_use]
    pub fn with_spiller(mut self, strategy: Strategy<dyn Spiller>) -> Self {
        self = self.with_allocator(ssa_with_spiller(&strategy));
        add_part(&mut self.spillers, strategy);
        self
    }

    /// Adds an assigner, for `--allocator SPILLER+NAME`. Its name alone stands for `ssa` with this assigner.
    #[must_use]
    pub fn with_assigner(mut self, strategy: Strategy<dyn Assigner>) -> Self {
        self = self.with_allocator(ssa_with_assigner(&strategy));
        add_part(&mut self.assigners, strategy);
        self
    }

    /// Adds a scheduler that runs before allocation.
    #[must_use]
    pub fn with_scheduler(mut self, strategy: Strategy<dyn Scheduler>) -> Self {
        give_way(&mut self.schedulers, &mut self.later_schedulers, strategy.name());
        add(&mut self.schedulers, strategy.with_shared(Thresholds::of_schedulers()));
        self
    }

    /// Adds a scheduler that runs after allocation.
    #[must_use]
    pub fn with_post_scheduler(mut self, strategy: Strategy<dyn Scheduler>) -> Self {
        give_way(&mut self.post_schedulers, &mut self.later_post_schedulers, strategy.name());
        add(&mut self.post_schedulers, strategy.with_shared(Thresholds::of_post_schedulers()));
        self
    }

    /// Adds a way to choose the SIMD width. Its name must start with a letter.
    #[must_use]
    pub fn with_width_policy(mut self, strategy: Strategy<dyn WidthPolicy>) -> Self {
        assert!(strategy.name().starts_with(char::is_alphabetic), "`{}` cannot name a width policy", strategy.name());
        add(&mut self.width_policies, strategy);
        self
    }

    /// Adds a way to choose the register budget. Its name must start with a letter.
    #[must_use]
    pub fn with_register_policy(mut self, strategy: Strategy<dyn RegisterPolicy>) -> Self {
        assert!(strategy.name().starts_with(char::is_alphabetic), "`{}` cannot name a policy", strategy.name());
        add(&mut self.register_policies, strategy);
        self
    }

    /// What `--allocator` can name.
    pub fn allocators(&self) -> &[Strategy<dyn Allocator>] {
        &self.allocators
    }

    /// What can stand before the `+` of `--allocator SPILLER+ASSIGNER`, as every allocator can too.
    pub fn spillers(&self) -> &[Strategy<dyn Spiller>] {
        &self.spillers
    }

    /// What can stand after it.
    pub fn assigners(&self) -> &[Strategy<dyn Assigner>] {
        &self.assigners
    }

    /// The allocator that `NAME` or `SPILLER+ASSIGNER`, with any `:PARAMETER=VALUE`, stands for.
    pub fn allocator(&self, spec: &str) -> Result<Configured<dyn Allocator>, SpecError> {
        let (name, assignments) = spec.split_once(':').unwrap_or((spec, ""));
        match (Strategy::find(&self.allocators, name), name.rsplit_once('+')) {
            (Ok(whole), _) => whole.configure(assignments),
            (Err(_), Some((spiller, assigner))) => self.cross(spiller, assigner)?.configure(assignments),
            (Err(_), None) if Strategy::find(&self.spillers, name).is_ok() => Err(half(name, "a spiller")),
            (Err(_), None) if Strategy::find(&self.assigners, name).is_ok() => Err(half(name, "an assigner")),
            (Err(unknown), None) => Err(unknown),
        }
    }

    fn cross(&self, spiller: &str, assigner: &str) -> Result<Strategy<dyn Allocator>, SpecError> {
        let wholes = self.allocators.iter().filter(|whole| Strategy::find(&self.spillers, whole.name()).is_err());
        let spillers: Vec<_> = self.spillers.iter().cloned().chain(wholes.map(spiller_of)).collect();
        let spiller = Strategy::find(&spillers, spiller).map_err(|error| error.looking_for("spiller"))?;
        let assigner = Strategy::find(&self.assigners, assigner).map_err(|error| error.looking_for("assigner"))?;
        let name = intern(&format!("{}+{}", spiller.name(), assigner.name()));
        Ok(compose(name, "A spiller, and then an assigner", spiller, assigner).with_shared(Thresholds::of_allocators()))
    }

    /// What `--scheduler` can name.
    pub fn schedulers(&self) -> &[Strategy<dyn Scheduler>] {
        &self.schedulers
    }

    /// What `--post-scheduler` can name.
    pub fn post_schedulers(&self) -> &[Strategy<dyn Scheduler>] {
        &self.post_schedulers
    }

    /// What `--simd` can name, besides a number.
    pub fn width_policies(&self) -> &[Strategy<dyn WidthPolicy>] {
        &self.width_policies
    }

    /// What `--grf` can name, besides a number.
    pub fn register_policies(&self) -> &[Strategy<dyn RegisterPolicy>] {
        &self.register_policies
    }
}

fn give_way<T: ?Sized>(strategies: &mut Vec<Strategy<T>>, later: &mut Vec<&'static str>, name: &str) {
    if let Some(index) = later.iter().position(|other| other.eq_ignore_ascii_case(name)) {
        let taken = later.remove(index);
        strategies.retain(|strategy| strategy.name() != taken);
    }
}

fn add<T: ?Sized>(strategies: &mut Vec<Strategy<T>>, strategy: Strategy<T>) {
    let name = strategy.name();
    assert!(!name.is_empty() && !name.contains([':', ',', ' ']), "`{name}` cannot name a strategy");
    assert!(!strategies.iter().any(|other| other.name().eq_ignore_ascii_case(name)), "the name `{name}` is taken");
    strategies.push(strategy);
}

fn add_part<T: ?Sized>(parts: &mut Vec<Strategy<T>>, part: Strategy<T>) {
    assert!(!part.name().contains('+'), "`{}` cannot name a spiller or an assigner", part.name());
    add(parts, part);
}

fn half(name: &str, role: &str) -> SpecError {
    let name = name.trim();
    SpecError::Unavailable(format!("`{name}` is only {role}; write SPILLER+ASSIGNER, as in `braun-hack+tree-scan`"))
}
