//! The strategies and seeds of one trial, and the steps from one trial to the next.

use std::fmt;

use genlab_backend::Thresholds;
use genlab_model::strategy::{Allocator, Configured, Domain, Parameter, Scheduler, Setting, Settings, Strategy};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

/// Switches whose defaults only ever help, so that no trial is spent on them.
const SETTLED: [&str; 4] = ["coalesce", "remat", "banks", "early-fills"];

#[derive(Clone)]
pub(crate) struct Recipe {
    pub allocator: Configured<dyn Allocator>,
    pub scheduler: Configured<dyn Scheduler>,
    pub post_scheduler: Configured<dyn Scheduler>,
    pub seed: u64,
    pub scheduler_seed: u64,
}

/// A built-in strategy in place of the recipe's.
pub(super) enum Change {
    Allocator(&'static str),
    Scheduler(&'static str),
}

impl Recipe {
    /// The thresholds of the shared passes stay as the user set them.
    pub(super) fn with(&self, change: &Change) -> Recipe {
        let mut recipe = self.clone();
        match *change {
            Change::Allocator(spec) => recipe.allocator = resolve(&allocators(), spec, self.allocator.shared()),
            Change::Scheduler(spec) => recipe.scheduler = resolve(&schedulers(), spec, self.scheduler.shared()),
        }
        recipe
    }

    /// One or more small changes.
    pub(super) fn mutated(&self, rng: &mut impl Rng) -> Recipe {
        let mut recipe = self.clone();
        match rng.random_range(0..10) {
            0 => recipe.seed = rng.random::<u32>().into(),
            1 => recipe.scheduler_seed = rng.random::<u32>().into(),
            2 => mutate(&mut recipe.post_scheduler, &post_schedulers(), rng),
            3..=5 => mutate(&mut recipe.allocator, &allocators(), rng),
            _ => mutate(&mut recipe.scheduler, &schedulers(), rng),
        }
        // Many parameters decide nothing in any one shader.
        if rng.random_bool(0.6) { recipe.mutated(rng) } else { recipe }
    }
}

/// As the flags that give the same code.
impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Recipe { allocator, scheduler, post_scheduler, seed, scheduler_seed } = self;
        write!(f, "--allocator {allocator} --scheduler {scheduler} --post-scheduler {post_scheduler}")?;
        write!(f, " --seed {seed} --scheduler-seed {scheduler_seed}")
    }
}

fn allocators() -> Vec<Strategy<dyn Allocator>> {
    genlab_allocators::builtin().into_iter().map(|it| it.with_shared(Thresholds::of_allocators())).collect()
}

fn schedulers() -> Vec<Strategy<dyn Scheduler>> {
    genlab_schedulers::builtin().into_iter().map(|it| it.with_shared(Thresholds::of_schedulers())).collect()
}

fn post_schedulers() -> Vec<Strategy<dyn Scheduler>> {
    genlab_schedulers::builtin_post().into_iter().map(|it| it.with_shared(Thresholds::of_post_schedulers())).collect()
}

fn resolve<T: ?Sized>(strategies: &[Strategy<T>], spec: &str, thresholds: &Settings) -> Configured<T> {
    let changed = thresholds.iter().filter(|(parameter, setting)| parameter.default != **setting);
    let assignments: String = changed.map(|(parameter, setting)| format!(":{}={setting}", parameter.name)).collect();
    Strategy::resolve(strategies, &format!("{spec}{assignments}")).expect("it is built in, and within its domains")
}

/// Changes one parameter, unless the strategy has none or is another crate's.
fn mutate<T: ?Sized>(strategy: &mut Configured<T>, builtin: &[Strategy<T>], rng: &mut impl Rng) {
    let all: Vec<(&Parameter, &Setting)> = strategy.settings().iter().collect();
    let is_builtin =
        |it: &Strategy<T>| it.name() == strategy.name() && it.parameters().iter().eq(all.iter().map(|it| it.0));
    let free: Vec<_> = all.iter().filter(|(it, _)| it.tunable && !SETTLED.contains(&it.name)).collect();
    let Some(&&(chosen, old)) = free.choose(rng).filter(|_| builtin.iter().any(is_builtin)) else { return };
    let new = nearby(&chosen.domain, old, rng);
    let assignment =
        |&(it, old): &(&Parameter, &Setting)| format!(":{}={}", it.name, if it == chosen { &new } else { old });
    let spec = strategy.name().to_owned() + &all.iter().map(assignment).collect::<String>();
    *strategy = resolve(builtin, &spec, strategy.shared());
}

/// Numbers change by a factor of up to three, since most are weights or distances.
fn nearby(domain: &Domain, old: &Setting, rng: &mut impl Rng) -> Setting {
    let (factor, grows) = (*[1.5, 2.0, 3.0].choose(rng).expect("there are three"), rng.random_bool(0.5));
    let scaled = |value: f64| if grows { value * factor } else { value / factor };
    match (domain, old) {
        (Domain::Switch, &Setting::Switch(old)) => Setting::Switch(!old),
        (Domain::Integer(range), &Setting::Integer(old)) => {
            let new = if grows { (scaled(old as f64) as i64).max(old + 1) } else { scaled(old as f64) as i64 };
            Setting::Integer(new.clamp(*range.start(), *range.end()))
        }
        (Domain::Real(range), &Setting::Real(old)) => {
            Setting::Real(((1000.0 * scaled(old.max(0.01))).round() / 1000.0).clamp(*range.start(), *range.end()))
        }
        (Domain::Choice(choices), _) => choices.choose(rng).map_or_else(|| old.clone(), |&it| Setting::Text(it.into())),
        _ => old.clone(),
    }
}
