//! The page's frame and words. Users' text enters only through maud's escaping and as JSON.

use std::fmt;

use maud::{Markup, PreEscaped, html};
use serde::Serialize;

use super::split::{Part, Splits};
use super::{CAUSES, Explanation, Profile, Side};
use crate::page::{document, embedded_json};
use crate::text::printable;
use crate::{Group, Metric};

const SCRIPTS: [&str; 7] = [
    include_str!("common.js"),
    include_str!("tables.js"),
    include_str!("chart.js"),
    include_str!("list.js"),
    include_str!("panes.js"),
    include_str!("choices.js"),
    include_str!("main.js"),
];
const HEADLINES: [Metric; 9] = {
    use Metric::*;
    [Cycles, Instructions, MaxPressure, ThreadsPerEu, Spills, Fills, SpillCost, ExecutedFills, Coverage]
};

#[derive(Serialize)]
struct Data<'a> {
    causes: &'a [&'a str],
    explanation: &'a Explanation,
    splits: &'a Splits,
}

impl Explanation {
    /// One file that needs no other.
    pub fn to_html(&self) -> String {
        let splits = Splits::of(self);
        let body = html! {
            h1 { (self.shader) }
            @for (index, side) in self.sides.iter().enumerate() { (heading(side, index)) }
            @for note in &self.notes { p.note { (note) } }
            @if let Some(splits) = &splits {
                (self.figures())
                (self.registers_against_threads())
                (self.tables())
                (explorer())
                script #data type="application/json" {
                    (embedded_json(&Data { causes: &CAUSES, explanation: self, splits }))
                }
                script { "'use strict';" @for script in SCRIPTS { (PreEscaped(script)) } }
            }
        };
        document(&format!("{} – genlab explain", self.shader), include_str!("page.css"), body)
    }

    fn profiles(&self) -> Vec<(&str, &Profile)> {
        self.sides.iter().filter_map(|side| Some((&*side.label, side.outcome.as_ref().ok()?))).collect()
    }

    fn figures(&self) -> Markup {
        let profiles = self.profiles();
        let shown = |metric: &&Metric| {
            metric.group() != Group::Timing && profiles.iter().any(|(_, it)| it.metrics.get(**metric).is_some())
        };
        let cell = |profile: &Profile, metric: Metric| profile.metrics.get(metric).map(|value| metric.format(value));
        html! {
            table #headlines {
                tr { th {} th { "simd" } @for metric in HEADLINES { (metric_heading(metric)) } }
                @for (label, profile) in &profiles {
                    tr {
                        th.text { (label) } td { (profile.simd) }
                        @for metric in HEADLINES { td { (cell(profile, metric).unwrap_or_default()) } }
                    }
                }
            }
            details {
                summary { "Every column of the results" }
                table #figures {
                    tr { th {} @for (label, _) in &profiles { th { (label) } } }
                    @for &metric in Metric::ALL.iter().filter(shown) {
                        tr data-column=(metric.name()) {
                            (metric_heading(metric))
                            @for (_, profile) in &profiles { td { (cell(profile, metric).unwrap_or_default()) } }
                        }
                    }
                }
            }
        }
    }

    fn registers_against_threads(&self) -> Markup {
        let table = self.register_table();
        html! {
            @if !table.rows.is_empty() {
                h2 { "Registers against threads" }
                p.note {
                    "The same width and strategies in each register step of the device, on the same inputs. Threads "
                    "are those of an EU. Losses and savings are against the smallest step."
                }
                table #register-steps {
                    tr { @for heading in &table.headings { th { (heading) } } }
                    @for row in &table.rows { tr { @for cell in row { td { (cell) } } } }
                }
            }
        }
    }

    fn tables(&self) -> Markup {
        let profiles = self.profiles();
        let alive = |profile: &Profile| profile.thread_cycles() as f64 / profile.cycles.max(1) as f64;
        html! {
            h2 { (self.verdict()) }
            p.note {
                "Threads overlap, so their cycles add up to more than the elapsed ones. Each part below gets the same "
                "share of the elapsed cycles as it has of all threads' cycles: its thread cycles over the mean number "
                "of threads alive ("
                @for (index, (label, profile)) in profiles.iter().enumerate() {
                    @if index > 0 { "; " }
                    (format!("{:.1}", alive(profile))) @if profiles.len() > 1 { " under " (label) }
                }
                "). Every table adds up to its total. That is bookkeeping, not a prediction: other threads may hide a "
                "stall, and where one stall grows another often shrinks."
                @if let [(_, a), (_, b)] = profiles[..] {
                    " Both sides ran the same inputs and have the same blocks."
                    @if a.simd != b.simd {
                        " Their widths differ: cycles still compare, but counts of runs and messages are per thread, "
                        "and spills are matched only if they have names."
                    }
                }
            }
            div #splits {
                section #by-causes { h3 { "By cause" } }
                section #by-purposes {
                    h3 { "By purpose" }
                    p.note {
                        "Spills and fills count with all their stalls, the waits of instructions that read what is "
                        "filled, and waits to overwrite what is spilled. A stall counts where the thread waited, so "
                        "a move or spill that is the first to read a load carries the wait for that load."
                    }
                }
                section #by-loops { h3 { "By loop" } p.note { "Without the loops inside it." } }
                section #by-blocks { h3 { "By block" } }
                section #by-spills { h3 { "Spills and fills, by value" } p.note { "Values of one name share a row." } }
            }
        }
    }

    fn verdict(&self) -> String {
        match self.profiles()[..] {
            [(this, a), (other, b)] if a.cycles == b.cycles => {
                format!("{this} and {other} both take {} cycles", a.cycles)
            }
            [(this, a), (other, b)] => {
                let (gap, word) = (a.cycles.abs_diff(b.cycles), if a.cycles > b.cycles { "more" } else { "fewer" });
                let change = 100.0 * (a.cycles as f64 / b.cycles as f64 - 1.0);
                format!("{this} takes {gap} {word} cycles than {other} ({change:+.1}%)")
            }
            [(this, only), ..] => format!("{this} takes {} cycles", only.cycles),
            [] => String::new(),
        }
    }
}

/// The verdict and the first rows of each table, for a terminal.
impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(splits) = Splits::of(self) else { return Ok(()) };
        writeln!(f, "{}", printable(&format!("{}: {}", self.shader, self.verdict())))?;
        let entry = |part: &Part| {
            let sign = if part.shares.len() > 1 && part.difference() > 0 { "+" } else { "" };
            format!("{}: {sign}{}", printable(&part.label), part.difference())
        };
        let Splits { causes, purposes, loops, spills, .. } = &splits;
        for (title, parts) in [("cause", causes), ("purpose", purposes), ("loop", loops), ("spill", spills)] {
            let entries: Vec<String> = parts.iter().filter(|part| part.difference() != 0).take(3).map(entry).collect();
            if !entries.is_empty() {
                writeln!(f, "  by {title:<7}  {}", entries.join("; "))?;
            }
        }
        let steps = self.register_table();
        if steps.rows.is_empty() { Ok(()) } else { write!(f, "{steps}") }
    }
}

fn metric_heading(metric: Metric) -> Markup {
    html! { th title=(metric.description().meaning) { @for part in metric.name().split_inclusive('_') { (part) wbr; } } }
}

fn heading(side: &Side, index: usize) -> Markup {
    html! {
        p.configuration { @if index > 0 { "against " } b { (side.label) } ": " (side.configuration) }
        @if let Err(cause) = &side.outcome { pre.failure { (cause) } }
    }
}

fn explorer() -> Markup {
    html! {
        section #explorer {
            div.bar {
                h2 { "Registers and code" }
                span #sides {}
                button #zoom-in title="Zoom in" aria-label="Zoom in" { "+" }
                button #zoom-out title="Zoom out" aria-label="Zoom out" { "−" }
                button #zoom-all { "Whole program" }
                label { input #tall type="checkbox"; " Tall map" }
                span.note { "Drag or press ← → to pan; Ctrl and wheel, or + −, to zoom. Orange values are spilled, magenta ones selected." }
            }
            canvas #chart tabindex="0" role="img" aria-label="Register pressure, cycles and the register map along the program" {}
            div.bar {
                button #previous title="Previous marked instruction (p)" { "↑" }
                button #next title="Next marked instruction (n)" { "↓" }
                span #status aria-live="polite" {}
            }
            div #panes {
                div.pane #spills {}
                div.pane #code {}
                div.pane #source {}
            }
            div #tip hidden {}
        }
    }
}
