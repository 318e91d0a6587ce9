//! The model as an integer linear program over some gaps, while all others stay as they are.
//!
//! A variable is 1 if its gap is dropped. Keeping everything then costs nothing, and the dual simplex
//! method can start there.

use good_lp::{Expression, Variable};
use rustc_hash::FxHashMap;

use super::capacity;
use super::cost::{Cost, Term};
use super::gap::{Choice, Gap};
use super::limit::TooLarge;
use super::model::Model;
use super::program::{Program, binary};

pub(super) struct Encoding {
    pub program: Program,
    pub dropped: FxHashMap<Gap, Variable>,
}

impl Encoding {
    pub(super) fn whole(model: &Model) -> Result<Self, TooLarge> {
        let others = model.without_open();
        Ok(Encoding::new(model, &model.open, &model.slack(&others))?.with_costs(&model.costs, &others))
    }

    /// With nothing to pay yet. `slack` is the room that all other gaps leave at each point.
    pub(super) fn new(model: &Model, gaps: &[Gap], slack: &[i32]) -> Result<Self, TooLarge> {
        let rows = capacity::rows(model, gaps, slack)?;
        let mut program = Program::default();
        let name = |gap: Gap| format!("drop_{}_after_{}", model.gaps[gap].value, model.gaps[gap].after);
        let dropped: FxHashMap<_, _> = gaps.iter().map(|&gap| (gap, program.named(name(gap), binary()))).collect();
        for row in rows {
            program.at_least(row.gaps.iter().map(|gap| dropped[gap]).sum::<Expression>(), f64::from(row.excess));
        }
        Ok(Encoding { program, dropped })
    }

    /// `choice` has the gaps that are no variables.
    pub(super) fn with_costs<'a>(mut self, costs: impl IntoIterator<Item = &'a Cost>, choice: &Choice) -> Self {
        costs.into_iter().for_each(|cost| self.add_cost(cost, choice));
        self
    }

    /// A sum that is 1 if a term is due and otherwise at most 0, and how many variables it has.
    /// There is none if the gaps that stay as they are rule the term out.
    fn condition(&self, term: &Term, choice: &Choice) -> Option<(Expression, usize)> {
        term.when.iter().try_fold((Expression::from(1.0), 0), |(sum, count), &(gap, kept)| {
            match self.dropped.get(&gap) {
                Some(&dropped) => Some((if kept { sum - dropped } else { sum + dropped - 1.0 }, count + 1)),
                None => (choice[gap] == kept).then_some((sum, count)),
            }
        })
    }

    /// A site that is due is paid for where it lies. If the sites together can exceed the cap, one store at
    /// the definition may pay for all of them instead.
    fn add_cost(&mut self, cost: &Cost, choice: &Choice) {
        let cases = |terms: &[Term]| terms.iter().filter_map(|term| self.condition(term, choice)).collect::<Vec<_>>();
        let sites = cost.sites().map(|terms| (terms[0].price, cases(terms))).filter(|(_, cases)| !cases.is_empty());
        // Gaps that are no variables can make a site due already. That is a constant, and uses up part of the cap.
        let (certain, open): (Vec<_>, Vec<_>) =
            sites.partition(|(_, cases)| cases.iter().any(|&(_, count)| count == 0));
        let sunk = certain.iter().fold(0.0, |sum, (price, _)| sum + price).min(cost.cap);
        self.program.objective += sunk;
        let cap = cost.cap - sunk;
        if cap <= 0.0 {
            return;
        }
        let is_capped = open.iter().map(|&(price, _)| price.min(cap)).sum::<f64>() > cap;
        let at_definition = if is_capped { self.priced(cap) } else { Expression::default() };
        let mut in_all = at_definition.clone() * cap;
        for (price, cases) in open {
            // A condition on one gap is 0 or 1 as it stands, so it needs no variable and no row.
            if let (false, [(due, 1)]) = (is_capped, cases.as_slice()) {
                self.program.objective.add_mul(price.min(cap), due);
                continue;
            }
            // A site that costs as much as the store at the definition is never the better way to pay.
            let here = if is_capped && price >= cap { Expression::default() } else { self.priced(price.min(cap)) };
            in_all.add_mul(price.min(cap), &here);
            let paid = here + &at_definition;
            cases.into_iter().for_each(|(due, _)| self.program.at_least(&paid, due));
        }
        // In the relaxation a value could fade from its slot in small steps at cheap sites. These rows make a
        // dropped gap pay for a whole cut between it and the definition.
        if is_capped && certain.is_empty() {
            let cases =
                cost.valid_inequalities.iter().filter_map(|term| Some((term.price, self.condition(term, choice)?)));
            let cases = cases.filter(|(_, (_, count))| *count > 0).map(|(price, (due, _))| (price, due)).collect();
            let least = self.program.maximum(cases);
            self.program.at_least(in_all, least);
        }
    }

    /// Whole gaps would make it whole anyway. But branching on a store decides many gaps at once, and
    /// the solver can round its bounds up if all that has a price is whole.
    fn priced(&mut self, price: f64) -> Expression {
        self.program.auxiliary("pay", binary(), price).into()
    }
}
