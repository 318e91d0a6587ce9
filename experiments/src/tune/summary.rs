//! The outcome of a search, in words.

use genlab_reports::{counted, in_columns};

use super::findings::{Assessment, Findings};
use super::objective::Change;
use super::space::Point;
use super::{Tuner, suites};
use crate::{Error, Setup};

fn in_words(change: &Change) -> String {
    let ratio = change.ratio.map_or("no figure".to_owned(), |ratio| format!("{ratio:.4}"));
    let interval = change.interval.map(|(low, high)| format!(" [{low:.4}, {high:.4}]"));
    let faults = [(change.lost, "LOST"), (change.wrong, "WRONG")].into_iter().filter(|&(cells, _)| cells > 0);
    let faults: String = faults.map(|(cells, word)| format!(", {cells} {word}")).collect();
    format!("{ratio}{}{faults}", interval.unwrap_or_default())
}

fn noise(assessment: &Assessment) -> String {
    let ratios = || assessment.noise.iter().filter_map(|change| change.ratio);
    let ends = ratios().reduce(f64::min).zip(ratios().reduce(f64::max));
    ends.map_or("not measured".to_owned(), |(low, high)| format!("{low:.4} to {high:.4}"))
}

/// With a column for each set of shaders.
fn figures(tuner: &Tuner, findings: &Findings) -> String {
    let row = |label: &str, field: &dyn Fn(&str, &Assessment) -> String| {
        [label.to_owned()].into_iter().chain(findings.assessments().map(|(set, it)| field(set, it))).collect()
    };
    let mut table: Vec<Vec<String>> = vec![
        row("", &|set, _| set.to_owned()),
        row("Shaders compared", &|_, it| it.gain.shaders.to_string()),
        row("Winner over start", &|_, it| in_words(&it.gain)),
        row("The same under other tie-breaks", &|_, it| {
            it.reshuffled_gain.as_ref().map_or("not measured".into(), in_words)
        }),
        row("Noise: start under other tie-breaks", &|_, it| noise(it)),
        row("Winner over itself with one value changed", &|_, _| String::new()),
    ];
    for (index, variation) in findings.variations.iter().enumerate() {
        table.push(row(&format!("  {}", findings.describe(&tuner.space, variation)), &|_, it| {
            in_words(&it.effects[index])
        }));
    }
    in_columns(&table, |_| true)
}

pub(super) fn text(tuner: &Tuner, findings: &Findings) -> Result<String, Error> {
    let flags = |point: &Point| {
        let Setup { allocator, scheduler, post_scheduler, .. } = tuner.setup_at(point)?;
        let quote = |spec: String| shlex::try_quote(&spec).map(String::from).unwrap_or_default();
        let [allocator, scheduler, post] =
            [allocator.to_string(), scheduler.to_string(), post_scheduler.to_string()].map(quote);
        Ok::<_, Error>(format!("--allocator {allocator} --scheduler {scheduler} --post-scheduler {post}"))
    };
    let held_out = match suites(&tuner.held_out).join(", ") {
        none if none.is_empty() => "nothing, so the gain may not carry over to other shaders".to_owned(),
        names => names,
    };
    let mut lines = vec![
        format!("Start:    {}", flags(&tuner.space.start())?),
        format!(
            "Winner:   {}",
            if findings.best == 0 { "the start; no trial beat it".to_owned() } else { flags(findings.winner())? }
        ),
        format!("Training: {}", suites(&tuner.training).join(", ")),
        format!("Held out: {held_out}"),
    ];
    if !tuner.copies.is_empty() {
        lines.push(format!("Left out for being a copy of another: {}", counted(tuner.copies.len(), "shader")));
    }
    lines.push(String::new());
    for (search, changes) in &findings.searches {
        let (best, barred) =
            (search.ranking()[0], changes.iter().filter(|change| change.score().is_infinite()).count());
        let (name, score, count) = (search.optimiser.label(), search.scores[best], changes.len());
        lines.push(format!("{name}: {score:.4} at trial {best} of {count}; {barred} lost a cell or gave a wrong one"));
    }
    let objective = &tuner.tuning.objective;
    lines.push(format!("\n{}", figures(tuner, findings)));
    lines.push(format!("Figures are of {objective}, as the {}; below 1 is better.", objective.method()));
    lines.push("Brackets hold 95% intervals over suites, and need two suites or more.".to_owned());
    lines.push("The training figures flatter the winner, since it was chosen by them.".to_owned());
    let wrong = findings
        .assessments()
        .filter_map(|(set, it)| Some(format!("\nWrong on a {set} shader: {}", it.first_wrong.as_ref()?)));
    lines.extend(wrong);
    Ok(lines.join("\n") + "\n")
}
