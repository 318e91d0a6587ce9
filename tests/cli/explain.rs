//! `genlab explain`: the page's figures, its account of a known cause, and the page in a browser.

use std::collections::BTreeSet;

use genlab_reports::Metric;
use genlab_test_support::browser::Browser;
use serde_json::{Value, json};

use crate::{Desk, crowded};

/// The text between two marks.
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).and_then(|(_, rest)| rest.split_once(end)).unwrap_or_else(|| panic!("no {start}")).0
}

fn data(page: &str) -> Value {
    serde_json::from_str(between(page, r#"type="application/json">"#, "</script>")).unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn sum(list: &Value, number: impl Fn(&Value) -> f64) -> f64 {
    items(list).iter().map(number).sum()
}

fn at(pointer: &str) -> impl Fn(&Value) -> f64 {
    move |item| item.pointer(pointer).and_then(Value::as_f64).unwrap()
}

#[test]
fn a_binary_takes_its_lines_from_the_source_beside_it_while_that_is_the_same_code() {
    let desk = Desk::new();
    desk.write("a.comp.wgsl", crowded());
    desk.genlab("compile a.comp.wgsl --emit spirv -o a.comp.spv").exits(0);
    let explained = || {
        let said = desk.genlab("explain a.comp.spv --grf 24 -o a.html").exits(0).stdout;
        let has_text = desk.read("a.html").contains("var v23 = id.x * 26u;");
        (said.lines().next().unwrap().to_owned(), [said.contains("loop0, line"), has_text])
    };
    let (cycles, has_source) = explained();
    assert_eq!(has_source, [true; 2]);

    desk.write("a.comp.wgsl", crowded().replace("& 3u", "& 7u"));
    assert_eq!(explained(), (cycles, [false; 2]));
}

#[test]
fn figures_equal_the_rows_of_run_and_every_split_adds_up() {
    // The second has tokens and fused pairs.
    ["gen9", "xe-lp"].into_iter().for_each(figures_add_up_on);
}

fn figures_add_up_on(device: &str) {
    let desk = Desk::new();
    desk.write("a.wgsl", crowded());
    let cell = format!("a.wgsl --device {device} --grf 24 --scheduler latency --seed 2 --workload-seed 1");
    desk.genlab(&format!("run {cell} --allocator linear-scan,ssa --simd 16,8 --out rows")).exits(0);
    let reply = desk.genlab(&format!("explain {cell} --allocator linear-scan --against ssa,simd=8 -o a.html"));
    reply.exits(0).says("cycles than ssa,simd=8");
    let (rows, page) = (desk.rows("rows"), desk.read("a.html"));
    assert!(page.contains("Their widths differ"));
    let data = data(&page);

    for (side, (allocator, simd)) in [("linear-scan", 16), ("ssa", 8)].into_iter().enumerate() {
        let row = rows.iter().find(|row| &*row.key.configuration.allocator == allocator && row.simd == Some(simd));
        let metrics = &row.unwrap().metrics;
        for (metric, value) in metrics.iter().filter(|(metric, _)| !metric.name().ends_with("_ms")) {
            let cells = between(&page, &format!(r#"data-column="{}""#, metric.name()), "</tr>");
            let cell = cells.split("<td>").nth(side + 1).unwrap().trim_end_matches("</td>");
            assert_eq!(cell.parse(), Ok(value), "{}", metric.name());
        }
        let figure = |metric| metrics.get(metric).unwrap();
        for table in ["causes", "loops", "blocks", "purposes"] {
            let total = sum(&data["splits"][table], at(&format!("/shares/{side}/cycles")));
            assert_eq!(total, figure(Metric::Cycles), "{table}");
        }
        let spilling = items(&data["splits"]["purposes"]).iter().find(|part| part["label"] == "spills and fills");
        let cycles = format!("/shares/{side}/cycles");
        assert_eq!(sum(&data["splits"]["spills"], at(&cycles)), at(&cycles)(spilling.unwrap()));
        let profile = &data["explanation"]["sides"][side]["outcome"]["Ok"];
        assert!(figure(Metric::ExecutedFills) > 0.0);
        for (list, pointer, metric) in [
            ("spills", "/messages/0", Metric::Spills),
            ("spills", "/messages/1", Metric::Fills),
            ("spills", "/executed/0", Metric::ExecutedSpills),
            ("spills", "/executed/1", Metric::ExecutedFills),
            ("code", "/runs", Metric::ExecutedInstructions),
        ] {
            assert_eq!(sum(&profile[list], at(pointer)), figure(metric), "{pointer}");
        }
        for (index, cause) in items(&data["causes"]).iter().enumerate().skip(1) {
            let column = format!("stall_{}", cause.as_str().unwrap().replace(' ', "_"));
            let metric = *Metric::ALL.iter().find(|metric| metric.name() == column).unwrap();
            assert_eq!(sum(&profile["code"], at(&format!("/cycles/{index}"))), figure(metric), "{column}");
        }
        assert!((sum(&profile["spills"], at("/cost")) - figure(Metric::SpillCost)).abs() < 0.01);
        let pressure = items(&profile["steps"]).iter().map(|step| at("/grfs/0")(step) + at("/grfs/1")(step));
        assert_eq!(pressure.fold(0.0, f64::max), figure(Metric::MaxPressure));
        for instruction in items(&profile["code"]).iter().filter(|it| it["spill"].is_null()) {
            assert!(sum(&instruction["waits"], at("/1")) >= at("/cycles/6")(instruction), "no fill for {instruction}");
        }
    }
}

/// An array that is too large for 32 registers is used in the second loop only.
const TWO_LOOPS: &str = "// </script><script>document.title = 'broken'</script> <!-- <b>
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(32) fn main(@builtin(global_invocation_id) id: vec3u) {
    var calm = data[id.x];
    for (var i = 0u; i < 40u; i++) { calm = calm * calm + i; }
    var crowd: array<u32, 20>;
    for (var k = 0u; k < 20u; k++) { crowd[k] = calm ^ (k + 1u); }
    for (var i = 0u; i < 40u; i++) {
        for (var k = 0u; k < 20u; k++) { crowd[k] += crowd[(k + 7u) % 20u]; }
    }
    data[id.x] = crowd[0];
}";

fn two_loops() -> Desk {
    let desk = Desk::new();
    desk.write("<é>.wgsl", TWO_LOOPS);
    desk.genlab("explain <é>.wgsl --allocator coloring --scheduler pressure --grf 32 --against 128 -o a.html")
        .exits(0)
        .says("more cycles than grf=128");
    desk
}

#[test]
fn a_known_cause_is_found() {
    let data = data(&two_loops().read("a.html"));
    let splits = &data["splits"];
    let gap = |part: &Value| at("/shares/0/cycles")(part) - at("/shares/1/cycles")(part);
    let total = sum(&splits["causes"], gap);
    assert_eq!(splits["causes"][0]["label"], "scratch");
    assert_eq!(splits["purposes"][0]["label"], "spills and fills");
    assert_eq!(splits["loops"][0]["label"], "loop1, lines 8–9");
    assert!(gap(&splits["loops"][0]) > 0.8 * total);
    let is_crowd = |part: &Value| part["label"].as_str().unwrap().starts_with("crowd[");
    assert!(is_crowd(&splits["spills"][0]));
    assert!(sum(&splits["spills"], |part| if is_crowd(part) { gap(part) } else { 0.0 }) > 0.8 * total);
    assert!(sum(&splits["spill_cycles"][0], at("/1")) > 0.0, "the fills' readers wait");
    assert_eq!(data["explanation"]["files"][0]["text"], TWO_LOOPS);
}

#[test]
fn a_cell_that_fails_says_why_and_the_other_is_still_shown() {
    let desk = Desk::new();
    desk.write("a.wgsl", crowded());
    desk.genlab("explain a.wgsl --against grf=2 -o a.html").exits(2).says("no-allocation: a budget of 2");
    let page = desk.read("a.html");
    assert!(between(&page, r#"class="failure">"#, "<").contains("a budget of 2"));
    assert!(page.contains("grf=128 takes"));
    desk.genlab("explain a.wgsl --against colouring").exits(2).says("coloring");
    desk.genlab("explain a.wgsl --against gfr=3").exits(2).says("`gfr` is none of");
    desk.genlab("explain a.wgsl --against ilp,ssa").exits(2).says("allocator is given twice");
}

#[test]
fn the_page_serves_a_reader_in_a_browser() {
    let Some(browser) = &mut Browser::start() else { return };
    let desk = two_loops();
    browser.open(&desk.path("a.html"));
    assert!(browser.text("title").starts_with("<é>.wgsl"));
    assert!(browser.text("#source .rows").contains("</script><script>"));
    browser.click("#by-spills tbody tr");
    assert!(browser.text("#status").contains("crowd["));
    assert!(browser.text("#code .fill.marked").contains("fill crowd["));
    assert!(browser.text("#source .current").contains("crowd[k]"));
    // With 128 registers nothing is spilled, but the value is still there.
    browser.click("#sides button:last-child");
    assert!(browser.text("#status").starts_with("crowd[") && browser.text("#status").contains("not spilled"));

    let shader = "builtin:kernels/matmul_8x8.wgsl --allocator linear-scan --against ssa --grf 64 --waves 1";
    desk.genlab(&format!("explain {shader} -o b.html")).exits(0);
    browser.open(&desk.path("b.html"));
    the_keyboard_reaches_everything(browser);
    the_source_adds_up(browser);
    a_click_marks_the_value_that_is_named(browser);
    the_region_and_the_selection_outlast_a_switch(browser);
    [1280, 640].into_iter().for_each(|width| nothing_is_cut_off(browser, width));
}

fn the_keyboard_reaches_everything(browser: &mut Browser) {
    for stop in ["#by-purposes tr", "#by-spills tr", "#sides button", "#chart"] {
        browser.tab_to(stop);
    }
    ["+", "ArrowRight"].into_iter().for_each(|key| browser.press(key));
    assert_eq!(browser.value("chart.from > state.side.steps.length / 3"), true);
    for pane in ["spills", "code", "source"] {
        browser.tab_to(&format!("#{pane} .list"));
        // The source opens with the code of no line, and then comments.
        let downs = browser.value(if pane == "source" { "panes[2].rows.findIndex((row) => row.line)" } else { "2" });
        browser.press("Home");
        (0..downs.as_u64().unwrap()).for_each(|_| browser.press("ArrowDown"));
        browser.press("Enter");
        let picked = browser.text(&format!("#{pane}-{downs}.marked span"));
        assert!(browser.text("#status").split(" · ").next().unwrap().contains(&picked), "{pane}");
    }
    browser.press("Escape");
    assert_eq!(browser.value("document.querySelectorAll('.marked').length"), 0);
}

fn the_source_adds_up(browser: &mut Browser) {
    let sum = "total(panes[2].list.texts.map(([, cycles]) => Number(cycles.replaceAll(',', ''))))";
    assert_eq!(browser.value(sum).to_string(), browser.text("#headlines tr:nth-child(2) td:nth-child(3)"));
    let lineless = "const own = state.side.code.filter((it) => it.spill !== undefined);
        own.filter((it) => it.line === null).length / own.length";
    assert!(browser.value(lineless).as_f64().unwrap() < 0.1, "spills and fills take the lines of their values");
}

fn a_click_marks_the_value_that_is_named(browser: &mut Browser) {
    let marked = "[...new Set([...state.selection.values].map((value) => state.side.values[value].spill))]";
    // Those whose own operands are other values than the one that they wait for.
    let waiting = browser.value(
        "const { code, steps, values } = state.side;
        const isOther = (it) => steps[it.step].values.some((value) => values[value].spill !== it.waits[0][0]);
        indices(code, (it) => it.waits.length === 1 && isOther(it)).map((at) => [at, code[at].waits[0][0]])",
    );
    for found in [items(&waiting).first().unwrap(), items(&waiting).last().unwrap()] {
        browser.value(&format!("codePane.list.reveal({})", found[0]));
        browser.click(&format!("#code-{}", found[0]));
        assert_eq!(browser.value(marked), json!([found[1]]));
        let why = browser.text("#code .current span:last-child").replace('\n', " ");
        assert!(why.ends_with(&format!("waits for {}", browser.text("#spills .marked span"))), "{why}");
    }
    browser.click("#zoom-all");
    for (in_scratch, rank) in [(true, 0), (true, 9), (false, 9)] {
        let bar = format!(
            "state.side.segments.filter(([value, dwords, [from, to]]) =>
                !dwords === {in_scratch} && state.side.values[value].lane && to - from > 20)[{rank}]"
        );
        browser.click_at(&format!(
            "chart.canvas.scrollIntoView();
            const bar = {bar}, [top, height] = chart.rows(bar), box = chart.canvas.getBoundingClientRect();
            [box.x + chart.x((bar[2][0] + bar[2][1]) / 4), box.y + top + height / 2]"
        ));
        let label = browser.value(&format!("state.side.values[{bar}[0]].label"));
        assert!(browser.text("#status").starts_with(label.as_str().unwrap()), "{label}");
        assert_eq!(browser.value(&format!("state.selection.values.has({bar}[0])")), true);
    }
}

fn the_region_and_the_selection_outlast_a_switch(browser: &mut Browser) {
    browser.click("#by-loops tbody tr");
    browser.click("#sides button");
    ["#zoom-in"; 2].into_iter().for_each(|button| browser.click(button));
    let region = "[chart.from, chart.to].map(Math.round)";
    let (before, status) = (browser.value(region), browser.text("#status"));
    assert!(at("/1")(&before) - at("/0")(&before) < 40.0, "{before}");
    browser.click("#sides button:last-child");
    assert_eq!(browser.value(region), before);
    assert_eq!(browser.text("#status").split(" · ").next(), status.split(" · ").next());

    let mut lines = BTreeSet::new();
    for _ in 0..40 {
        browser.press("n");
        let line = browser.text("#code .current span:nth-child(5)");
        assert_eq!(browser.text("#source .current span"), line);
        let is_in_view = "const [row, list] = ['.current', '.list'].map((it) =>
            byId('source').querySelector(it).getBoundingClientRect()); row.top >= list.top && row.bottom <= list.bottom";
        assert_eq!(browser.value(is_in_view), true);
        lines.insert(line);
    }
    assert!(lines.len() > 1);
}

fn nothing_is_cut_off(browser: &mut Browser, width: u32) {
    browser.resize(width);
    let cut = "[...document.querySelectorAll('html, .list, .row > span, th, td, #status')]
        .filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.outerHTML.slice(0, 99))";
    assert_eq!(browser.value(cut), json!([]), "{width}");
    let overlaps = "[...document.querySelectorAll('.row + .row')]
        .some((row) => row.offsetTop !== row.previousSibling.offsetTop + row.previousSibling.offsetHeight)";
    assert_eq!(browser.value(overlaps), false, "{width}");
}
