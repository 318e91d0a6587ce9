//! A hook over any scheduler: the first candidate gives that scheduler's order, and any other a legal one.

use genlab_model::decision::{ReadyInstruction, hook};
use genlab_model::generate::dependence_graph;
use genlab_model::strategy::Context;
use genlab_schedulers::{builtin, picks_of, with_scheduling};

#[test]
fn the_first_candidate_is_built_in_and_any_is_legal() {
    let first = hook("first", "", Vec::new(), |_| |_: &[ReadyInstruction]| 0);
    let last = hook("last", "", Vec::new(), |_| |ready: &[ReadyInstruction]| ready.len() - 1);
    for base in builtin().into_iter().filter(|base| base.name() != "exact") {
        let all = [base.clone(), with_scheduling(&base, &first), with_scheduling(&base, &last)];
        let [plain, first, last] = all.map(|scheduler| scheduler.configure("motion=sink").unwrap());
        let [plain, first, last] = [plain.instance(), first.instance(), last.instance()];
        let offers = [plain, first].map(|it| (it.attempts(), it.alternatives(), it.motion()));
        assert_eq!(offers[0], offers[1]);
        for attempt in 0..plain.attempts() + plain.alternatives() {
            let (graph, mut context) = (dependence_graph(80, 12, attempt.into()), Context::new(7));
            context.attempt = attempt;
            let [guide, same, other] = [plain, first, last].map(|scheduler| scheduler.schedule(&graph, &context));
            assert!(guide == same && guide != other && graph.check_order(&other).is_ok(), "{}", base.name());
            let picks = picks_of(&graph, &guide, attempt, &other);
            assert!(!picks.is_empty() && picks.iter().all(|pick| pick.chosen == pick.candidates.len() - 1));
        }
    }
}
