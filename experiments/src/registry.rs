//! The strategies that a program can name.

use genlab_model::strategy::{Allocator, Scheduler, Strategy};

/// genlab's own strategies, and those that an outside crate adds.
///
/// The methods that add one panic if its name is taken or holds `:`, `,` or a space, because rows
/// and the command line know a strategy only by its name. A strategy that a later release of genlab adds will give
/// way to yours if they share a name.
#[derive(Clone)]
pub struct Registry {
    allocators: Vec<Strategy<dyn Allocator>>,
    schedulers: Vec<Strategy<dyn Scheduler>>,
    post_schedulers: Vec<Strategy<dyn Scheduler>>,
}

impl Registry {
    /// The strategies that come with genlab.
    pub fn builtin() -> Self {
        Registry {
            allocators: genlab_allocators::builtin().into_iter().chain([genlab_allocators::external()]).collect(),
            schedulers: genlab_schedulers::builtin(),
            post_schedulers: genlab_schedulers::builtin_post(),
        }
    }

    /// Adds a register allocator.
    #[must_use]
    pub fn with_allocator(mut self, strategy: Strategy<dyn Allocator>) -> Self {
        add(&mut self.allocators, strategy);
        self
    }

    /// Adds a scheduler that runs before allocation.
    #[must_use]
    pub fn with_scheduler(mut self, strategy: Strategy<dyn Scheduler>) -> Self {
        add(&mut self.schedulers, strategy);
        self
    }

    /// Adds a scheduler that runs after allocation.
    #[must_use]
    pub fn with_post_scheduler(mut self, strategy: Strategy<dyn Scheduler>) -> Self {
        add(&mut self.post_schedulers, strategy);
        self
    }

    /// What `--allocator` can name.
    pub fn allocators(&self) -> &[Strategy<dyn Allocator>] {
        &self.allocators
    }

    /// What `--scheduler` can name.
    pub fn schedulers(&self) -> &[Strategy<dyn Scheduler>] {
        &self.schedulers
    }

    /// What `--post-scheduler` can name.
    pub fn post_schedulers(&self) -> &[Strategy<dyn Scheduler>] {
        &self.post_schedulers
    }
}

fn add<T: ?Sized>(strategies: &mut Vec<Strategy<T>>, strategy: Strategy<T>) {
    let name = strategy.name();
    assert!(!name.is_empty() && !name.contains([':', ',', ' ']), "`{name}` cannot name a strategy");
    assert!(!strategies.iter().any(|other| other.name().eq_ignore_ascii_case(name)), "the name `{name}` is taken");
    strategies.push(strategy);
}
