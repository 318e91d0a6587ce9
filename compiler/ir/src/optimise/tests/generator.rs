//! Random shaders that end and have no races, in the shapes that front ends produce and in others.
//!
//! Each lane keeps to its own 16 dwords of shared memory and of buffers 0 and 2, which are one binding,
//! and of buffer 3. Shared memory and buffer 3 are too short for the last lanes.

use genlab_semantics::Op;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::edge_values;

pub const LANES: usize = 8;
pub const DWORDS_PER_LANE: usize = 16;
/// Of `var6` to `var8`.
const ARRAY_DWORDS: usize = 18;

const COMPUTE: &str = "compute 8; shared 470";
const FRAGMENT: &str = "fragment 1 : float; image0; sampler0";
const PROLOGUE: &str = "buffer0; buffer1 readonly; buffer2 @0.0; buffer3 restrict @0.2
    var0 1; var1 1; var2 1; var3 1; var4 3; var5 20; var6 18; var7 18; var8 18; constants 5, 6, 7
    %lane = lane_index; %own = shl %lane, 6; %a, %b, %c = load buffer1 %own; %p = ult %a, %b";

/// How many operands a loop's exits take.
#[derive(Clone)]
struct Targets {
    results: usize,
    /// Beside the counter. `None` in a loop that never repeats.
    params: Option<usize>,
    next_count: String,
}

pub struct Generator {
    rng: ChaCha8Rng,
    constants: Vec<u32>,
    fragment: bool,
    updating: bool,
    text: String,
    names: usize,
    values: Vec<String>,
    conditions: Vec<String>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Generator {
            rng: ChaCha8Rng::seed_from_u64(seed),
            constants: edge_values(),
            fragment: false,
            updating: false,
            text: format!("{PROLOGUE}\n"),
            names: 0,
            values: ["%lane", "%a", "%b", "%c"].map(String::from).into(),
            conditions: vec!["%p".into()],
        }
    }

    /// Contents for one buffer.
    pub fn data(&mut self) -> Vec<u32> {
        (0..LANES * DWORDS_PER_LANE)
            .map(|_| if self.chance(0.7) { self.constant() } else { self.rng.random() })
            .collect()
    }

    pub fn shader(mut self) -> String {
        for _ in 0..3 {
            self.statements(if self.updating { 2 } else { 3 }, None);
        }
        // Mixes in what is left in values and variables, or most of the shader would be dead.
        let variables: Vec<String> = (0..6).map(|variable| self.define(format!("load var{variable} 1"))).collect();
        for value in [variables, self.values.clone()].concat() {
            let hash = self.define("load buffer0 %own".into());
            let spread = self.define(format!("imul {hash}, 31"));
            let mixed = self.define(format!("iadd {spread}, {value}"));
            self.line(format!("store buffer0 %own, {mixed}"));
        }
        if self.fragment {
            return format!("{FRAGMENT}; {}write_target.0 %a, %b, %c, 0", self.text);
        }
        format!("{COMPUTE}; {}", self.text)
    }

    /// A shader that copies arrays, and updates elements of them and of memory.
    pub fn updating_shader(self) -> String {
        Generator { updating: true, ..self }.shader()
    }

    /// A shader with much that depends on the active lanes, for one thread of two quads.
    pub fn fragment_shader(self) -> String {
        Generator { fragment: true, ..self }.shader()
    }

    /// A shader that is arithmetic alone, and stores every result.
    pub fn expressions(mut self) -> String {
        for dword in 0..DWORDS_PER_LANE {
            self.arithmetic();
            let (value, at) =
                (self.values[self.values.len() - 1].clone(), self.define(format!("iadd %own, {}", 4 * dword)));
            self.line(format!("store buffer0 {at}, {value}"));
        }
        format!("{COMPUTE}; {}", self.text)
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    fn below(&mut self, limit: usize) -> usize {
        self.rng.random_range(0..limit as u32) as usize
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        *items.choose(&mut self.rng).unwrap()
    }

    fn line(&mut self, line: String) {
        self.text += &line;
        self.text.push('\n');
    }

    fn new_names(&mut self, count: usize) -> Vec<String> {
        self.names += count;
        (self.names - count..self.names).map(|number| format!("%v{number}")).collect()
    }

    fn define(&mut self, expression: String) -> String {
        let name = self.new_names(1).remove(0);
        self.line(format!("{name} = {expression}"));
        name
    }

    fn constant(&mut self) -> u32 {
        if self.chance(0.3) {
            self.pick(&[0, 1, !0, 1f32.to_bits()])
        } else {
            *self.constants.choose(&mut self.rng).unwrap()
        }
    }

    /// Mostly a recent value, so that operations meet the ones that feed them.
    fn value(&mut self) -> String {
        let reach = if self.chance(0.7) { 3 } else { self.values.len() };
        let back = self.below(reach);
        self.values[self.values.len() - 1 - back].clone()
    }

    fn operand(&mut self) -> String {
        if self.chance(0.3) { self.constant().to_string() } else { self.value() }
    }

    fn operands(&mut self, count: usize) -> Vec<String> {
        (0..count).map(|_| self.operand()).collect()
    }

    fn condition(&mut self) -> String {
        let known = self.conditions.choose(&mut self.rng).unwrap().clone();
        let latest = self.conditions[self.conditions.len() - 1].clone();
        let expression = match self.below(10) {
            0 | 1 => return known,
            2 => return latest,
            3 => format!("not {known}"),
            4 => format!("{} {known}, {latest}", self.pick(&["and", "or", "xor"])),
            _ => {
                let comparisons: Vec<Op> = Op::ALL.iter().copied().filter(|op| op.is_comparison()).collect();
                format!("{} {}", self.pick(&comparisons).name(), self.operands(2).join(", "))
            }
        };
        let name = self.define(expression);
        self.conditions.push(name.clone());
        name
    }

    fn arithmetic(&mut self) {
        use Op::*;
        let common = [IAdd, ISub, IMul, And, Or, Xor, Shl, Shr, UMin, Select];
        let op = if self.chance(0.5) { self.pick(&common) } else { self.pick(Op::ALL) };
        let mut operands = self.operands(op.arity());
        if op == Select || (op.arity() == 2 && self.chance(0.05)) {
            operands[0] = self.condition();
        }
        let name = self.define(format!("{} {}", op.name(), operands.join(", ")));
        self.values.push(name);
    }

    /// An address with room for four dwords in the lane's own part of memory.
    fn address(&mut self) -> String {
        let mut base = "%own".to_string();
        if self.chance(0.3) {
            let value = self.value();
            let offset = self.define(format!("and {value}, 15"));
            base = self.define(format!("iadd %own, {offset}"));
        }
        let offset = 4 * self.below(9);
        self.define(format!("iadd {base}, {offset}"))
    }

    fn memory(&mut self) {
        let last = if self.fragment { "buffer2" } else { "shared" };
        let space = self.pick(&["buffer0", "buffer0", "buffer2", last]);
        // Copies of constants add tables, which a read past the end would see.
        let read_only = ["buffer1", if self.updating { "buffer1" } else { "constant" }];
        for _ in 0..=self.below(3) {
            let (at, count) = (self.address(), self.pick(&[1, 1, 1, 2, 4]));
            let operands = self.operands(count);
            let results = self.new_names(count);
            let loaded = results.join(", ");
            let volatile = self.pick(&["", "", "", "", "volatile "]);
            let (line, defined) = match self.below(12) {
                0..5 => (format!("{volatile}store {space} {at}, {}", operands.join(", ")), 0),
                5..8 => (format!("{loaded} = {volatile}load {space} {at}"), count),
                8 => (format!("{loaded} = load {} {}", self.pick(&read_only), operands[0]), count),
                9 => (format!("{} = atomic.add {space} {at}, {}", results[0], operands[0]), 1),
                10 => (format!("store.byte {space} {at}, {}", operands[0]), 0),
                _ => (format!("fence.{}", self.pick(&["global", "shared"])), 0),
            };
            self.line(line);
            self.values.extend_from_slice(&results[..defined]);
        }
    }

    /// Adds to one of a few dwords, perhaps several times.
    fn update(&mut self) {
        let (space, offset) = (self.pick(&["buffer0", "buffer2", "buffer3", "shared"]), self.pick(&[4, 4, 24]));
        let at = self.define(format!("iadd %own, {offset}"));
        for _ in 0..=self.below(4) {
            let (old, step) = (self.define(format!("load {space} {at}")), self.operand());
            let new = self.define(format!("iadd {old}, {step}"));
            self.line(format!("store {space} {at}, {new}"));
            if self.chance(0.4) {
                self.values.push(old);
            }
        }
    }

    /// Fills an array as a front end does: it reads all of the source first.
    fn copy(&mut self, source: &str, array: usize) {
        let read = |index: usize| match source {
            "constants" => self.constant().to_string(),
            "buffer1" => self.define(format!("load buffer1 {}", index / 3 * 16 + index % 3 * 4)),
            "buffer0" => {
                let at = self.define(format!("iadd %own, {}", index % 6 * 4 + index / 6 * 8));
                self.define(format!("load buffer0 {at}"))
            }
            "var5" => self.define(format!("load var5 {}", index + 1)),
            _ => self.define(format!("load {source} {index}")),
        };
        let values: Vec<String> = (0..ARRAY_DWORDS).map(read).collect();
        values.iter().enumerate().for_each(|(index, value)| self.line(format!("store var{array} {index}, {value}")));
    }

    fn element(&mut self, array: usize) {
        let value = self.value();
        let index = if self.chance(0.8) { self.define(format!("and {value}, 31")) } else { self.below(20).to_string() };
        if self.chance(0.3) {
            let value = self.operand();
            self.line(format!("store var{array} {index}, {value}"));
        } else {
            let name = self.define(format!("load var{array} {index}"));
            self.line(format!("atomic.add buffer3 %own, {name}"));
            self.values.push(name);
        }
    }

    /// Passes an array to some statements, and perhaps takes it back.
    fn call(&mut self, depth: usize, targets: Option<&Targets>) {
        let source = self.pick(&["constants", "buffer0", "buffer1", "var5", "var6", "var6", "var6", "var7"]);
        let array = 7 + self.below(2);
        self.copy(source, array);
        for _ in 0..=self.below(2) {
            if depth > 0 && self.chance(0.4) {
                self.statements(depth - 1, targets);
            }
            self.element(array);
        }
        if source == "var6" && self.chance(0.6) {
            self.copy(&format!("var{array}"), 6);
        }
    }

    /// Mostly on `%a`, so that the same operation comes again under other control flow.
    fn across_lanes(&mut self) {
        let value = if self.chance(0.7) { "%a".into() } else { self.operand() };
        let expression = match self.below(10) {
            0 | 1 => {
                let condition = if self.chance(0.5) { "true".into() } else { self.condition() };
                return self.line(format!("demote {condition}"));
            }
            2 | 3 => "is_helper".into(),
            4 => "interpolate.0".into(),
            5 => format!("sample image0 sampler0 {value}, %b"),
            6 => format!("shuffle {value}, 1"),
            7 => "ballot true".into(),
            _ => format!("{} {value}", self.pick(&["ddx.fine", "ddy", "scan.iadd", "reduce.xor"])),
        };
        let name = self.define(expression);
        self.values.push(name);
    }

    fn variable(&mut self) {
        let variable = self.below(6);
        let index = if variable >= 4 && self.chance(0.3) { self.value() } else { self.below(4).to_string() };
        if self.chance(0.5) {
            let value = self.operand();
            self.line(format!("store var{variable} {index}, {value}"));
        } else {
            let name = self.define(format!("load var{variable} {index}"));
            self.values.push(name);
        }
    }

    fn statements(&mut self, depth: usize, targets: Option<&Targets>) {
        for _ in 0..self.below(2 * depth + 3) {
            match self.below(if depth == 0 { 6 } else { 10 }) {
                0 if self.updating => self.update(),
                1 if self.updating && self.chance(0.3) => self.call(depth, targets),
                4 if self.updating => {
                    let array = self.pick(&[5, 6, 6, 6, 6, 7]);
                    self.element(array);
                }
                0 | 1 if self.fragment => self.across_lanes(),
                0..3 => self.arithmetic(),
                3 => self.memory(),
                4 | 5 => self.variable(),
                6..9 => self.branch(depth, targets),
                _ => self.repeat(depth),
            }
        }
    }

    /// Writes `RESULTS = HEAD`, or `HEAD` alone.
    fn open(&mut self, results: &[String], head: String) {
        self.line(if results.is_empty() { head } else { format!("{} = {head}", results.join(", ")) });
    }

    fn leave(&mut self, targets: &Targets, prefer_continue: f64) {
        let exit = match targets.params {
            Some(params) if self.chance(prefer_continue) => {
                format!("continue {}", [vec![targets.next_count.clone()], self.operands(params)].concat().join(", "))
            }
            _ => format!("break {}", self.operands(targets.results).join(", ")),
        };
        self.line(exit);
    }

    /// An `if` whose first result is a flag, which it returns.
    fn flagged_branch(&mut self, depth: usize, targets: Option<&Targets>) -> String {
        let condition = self.condition();
        let count = self.below(3);
        let results = self.new_names(1 + count);
        self.open(&results, format!("if {condition} {{"));
        for end in ["} else {", "}"] {
            let scope = (self.values.len(), self.conditions.len());
            if self.chance(0.7) {
                self.statements(depth - 1, targets);
            }
            match targets {
                Some(targets) if self.chance(0.2) => self.leave(targets, 0.5),
                _ => {
                    let flag = match self.below(6) {
                        0 => self.condition(),
                        1 if depth > 1 => self.flagged_branch(depth - 1, targets),
                        _ => self.pick(&["true", "false"]).into(),
                    };
                    let operands = [vec![flag], self.operands(count)].concat();
                    self.line(format!("yield {}", operands.join(", ")));
                }
            }
            self.line(end.into());
            self.values.truncate(scope.0);
            self.conditions.truncate(scope.1);
        }
        self.values.extend_from_slice(&results[1..]);
        self.conditions.push(results[0].clone());
        results[0].clone()
    }

    fn branch(&mut self, depth: usize, targets: Option<&Targets>) {
        let mut flag = self.flagged_branch(depth, targets);
        if let Some(targets) = targets
            && self.chance(0.4)
        {
            if self.chance(0.3) {
                flag = self.define(format!("not {flag}"));
            }
            self.line(format!("if {flag} {{"));
            let scope = (self.values.len(), self.conditions.len());
            self.statements(0, None);
            self.leave(targets, 0.3);
            self.line("}".into());
            self.values.truncate(scope.0);
            self.conditions.truncate(scope.1);
        }
    }

    fn repeat(&mut self, depth: usize) {
        let (result_count, param_count) = (self.below(3), self.below(3));
        let (results, params) = (self.new_names(result_count), self.new_names(1 + param_count));
        let value = self.value();
        let bound = match self.below(4) {
            0 => self.define(format!("and {value}, 3")),
            1 => self.define(format!("smin {value}, 3")),
            _ => self.below(4).to_string(),
        };
        let initial = [vec!["0".into()], self.operands(param_count)].concat();
        let header: Vec<String> =
            params.iter().zip(initial).map(|(param, first)| format!("{param} = {first}")).collect();
        let hint = self.pick(&["", "", "", "unroll", "no_unroll"]);
        self.open(&results, format!("loop {hint} ({}) {{", header.join(", ")));

        let scope = (self.values.len(), self.conditions.len());
        self.values.extend_from_slice(&params);
        let next_count = self.define(format!("iadd {}, 1", params[0]));
        let targets = Targets { results: result_count, params: self.chance(0.7).then_some(param_count), next_count };
        if targets.params.is_some() {
            let more = self.define(format!("slt {}, {bound}", params[0]));
            self.line(format!("if {more} {{}} else {{"));
            self.leave(&targets, 0.0);
            self.line("}".into());
        }
        if self.chance(0.3) {
            let element = self.define(format!("load var5 {}", params[0]));
            self.values.push(element);
        }
        self.statements(depth - 1, Some(&targets));
        self.leave(&targets, 0.9);
        self.line("}".into());
        self.values.truncate(scope.0);
        self.conditions.truncate(scope.1);
        self.values.extend(results);
    }
}
