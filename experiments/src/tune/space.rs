//! The parameters that a search varies.

use genlab_model::strategy::{Configured, Parameter, Setting, Strategy};
use itertools::Itertools;

use super::scale::Scale;
use crate::plan::{BudgetChoice, Lookup, configure};
use crate::{Error, Registry, Setup};

const AXES: [&str; 4] = ["allocator", "scheduler", "post-scheduler", "grf"];

/// A value for each dimension, as a specification spells it.
pub(super) type Point = Vec<String>;

#[derive(Clone)]
pub(super) struct Dimension {
    axis: &'static str,
    parameter: Parameter,
    start: String,
    pub scale: Scale,
}

impl Dimension {
    /// `AXIS.PARAMETER`.
    pub fn name(&self) -> String {
        format!("{}.{}", self.axis, self.parameter.name)
    }
}

pub(super) struct Space {
    pub dimensions: Vec<Dimension>,
}

impl Space {
    /// The parameters that `wanted` names, as `[AXIS.]NAME[=RANGE]`. With none, it is all that are tunable and that
    /// the `specs` of the strategies do not set. There is a fourth where the only budget is a register policy.
    pub fn new(start: &Setup, specs: &[&str], wanted: &[String]) -> Result<Space, Error> {
        let budget = start.grf.policy().map(settings_of).unwrap_or_default();
        let settings =
            [settings_of(&start.allocator), settings_of(&start.scheduler), settings_of(&start.post_scheduler), budget];
        let (mut all, mut free) = (Vec::new(), Vec::new());
        for ((axis, settings), spec) in AXES.into_iter().zip(settings).zip(specs) {
            for (parameter, value) in settings {
                let Some(scale) = Scale::of(&parameter.domain) else { continue };
                let dimension = Dimension { axis, parameter: parameter.clone(), start: value.to_string(), scale };
                let mut assigned = spec.split(':').skip(1).filter_map(|assignment| assignment.split_once('='));
                let is_set = assigned.any(|(name, _)| name.trim().eq_ignore_ascii_case(parameter.name));
                free.extend((parameter.tunable && !is_set).then(|| dimension.clone()));
                all.push(dimension);
            }
        }
        let named = wanted.iter().map(|text| choose(&all, text)).collect::<Result<Vec<_>, _>>()?;
        let mut dimensions =
            if named.is_empty() { free } else { named.into_iter().unique_by(Dimension::name).collect() };
        dimensions.retain(|dimension| dimension.scale.has_choice());
        if dimensions.is_empty() {
            let problem = "these strategies leave no parameter to search; `genlab list` shows those that have some";
            return Err(Error::Tuning(problem.to_owned()));
        }
        Ok(Space { dimensions })
    }

    pub fn start(&self) -> Point {
        self.dimensions.iter().map(|dimension| dimension.start.clone()).collect()
    }

    /// Whether it has a parameter of the register policy.
    pub fn varies_budget(&self) -> bool {
        self.dimensions.iter().any(|dimension| dimension.axis == AXES[3])
    }

    /// The setup with the point's values.
    pub fn at(&self, point: &Point, start: &Setup, registry: &Registry) -> Result<Setup, Error> {
        let policy = start.grf.policy().map(|policy| {
            self.configured(point, AXES[3], policy, &|spec| Strategy::resolve(registry.register_policies(), spec))
        });
        Ok(Setup {
            grf: policy.transpose()?.map_or_else(|| start.grf.clone(), BudgetChoice::Policy),
            allocator: self.configured(point, AXES[0], &start.allocator, &|spec| registry.allocator(spec))?,
            scheduler: self
                .configured(point, AXES[1], &start.scheduler, &|spec| Strategy::resolve(registry.schedulers(), spec))?,
            post_scheduler: self.configured(point, AXES[2], &start.post_scheduler, &|spec| {
                Strategy::resolve(registry.post_schedulers(), spec)
            })?,
            ..start.clone()
        })
    }

    fn configured<T: ?Sized>(
        &self,
        point: &Point,
        axis: &'static str,
        start: &Configured<T>,
        known: Lookup<T>,
    ) -> Result<Configured<T>, Error> {
        let assignment = |(parameter, setting): (&Parameter, &Setting)| {
            let at = self.dimensions.iter().position(|it| it.axis == axis && it.parameter.name == parameter.name);
            format!(":{}={}", parameter.name, at.map_or_else(|| setting.to_string(), |at| point[at].clone()))
        };
        let assignments: String = settings_of(start).into_iter().map(assignment).collect();
        configure(axis, known, &format!("{}{assignments}", start.name()))
    }
}

/// Its own, and the thresholds of shared passes, which are searched only if they are named.
fn settings_of<T: ?Sized>(strategy: &Configured<T>) -> Vec<(&Parameter, &Setting)> {
    strategy.settings().iter().chain(strategy.shared().iter()).collect()
}

fn choose(all: &[Dimension], text: &str) -> Result<Dimension, Error> {
    let (name, range) = text.split_once('=').map_or((text, None), |(name, range)| (name, Some(range)));
    let is_named =
        |it: &&Dimension| [&it.name(), it.parameter.name].iter().any(|known| known.eq_ignore_ascii_case(name));
    let names = |dimensions: &[&Dimension]| dimensions.iter().map(|it| it.name()).join(", ");
    let mut dimension = match all.iter().filter(is_named).collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        [] => {
            let known = names(&all.iter().collect::<Vec<_>>());
            return Err(Error::Tuning(format!(
                "there is no parameter `{name}` to search; these strategies have: {known}"
            )));
        }
        ref several => return Err(Error::Tuning(format!("`{name}` could be any of {}", names(several)))),
    };
    if let Some(range) = range {
        let domain = &dimension.parameter.domain;
        let problem = format!("`{text}` needs LOW..HIGH or WORD/WORD, within what `{name}` takes: {domain}");
        dimension.scale = dimension.scale.narrowed(range).ok_or(Error::Tuning(problem))?;
    }
    Ok(dimension)
}
