//! Seeded random compute shaders, as WGSL.
//!
//! Every loop has a small bound, so a program always ends. Every variable reaches the output, so
//! the optimiser cannot remove the pressure that was asked for.

use genlab_workloads::Rng;

const MAX_DEPTH: u32 = 4;
const WORKGROUP: u32 = 40;

/// What a generated program is like. The same shape always gives the same text.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shape {
    pub seed: u64,
    /// The number of statements.
    pub size: u32,
    /// Per-lane values that are live throughout. Half as many uniform ones join them.
    pub pressure: u32,
    /// The share of conditions and loop bounds that differ between lanes, from 0 to 1.
    pub divergence: f32,
    /// The share of statements that load or store vectors, from 0 to 1.
    pub tuples: f32,
}

impl Default for Shape {
    fn default() -> Self {
        Shape { seed: 0, size: 200, pressure: 32, divergence: 0.5, tuples: 0.1 }
    }
}

impl Shape {
    /// The program's source, whose entry point is `main`.
    pub fn generate(&self) -> String {
        let mut rng = Rng::new(self.seed);
        // Lanes that have returned would never reach a barrier.
        let returns = rng.one_in(2);
        let (lanes, uniforms) = (self.pressure.max(1), self.pressure / 2 + 1);
        let mut writer =
            Writer { shape: self, rng, text: String::new(), left: self.size, lanes, uniforms, returns, names: 0 };
        writer.program();
        writer.text
    }
}

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
struct Nest {
    depth: u32,
    in_loop: bool,
    /// Only some lanes may be here.
    divergent: bool,
}

struct Writer<'a> {
    shape: &'a Shape,
    rng: Rng,
    text: String,
    /// Statements still to write.
    left: u32,
    /// How many per-lane variables there are, and how many uniform ones.
    lanes: u32,
    uniforms: u32,
    /// The program may return early, and so has no barriers.
    returns: bool,
    /// How many local names have been handed out.
    names: u32,
}

impl Writer<'_> {
    fn program(&mut self) {
        self.text = format!(
            "// {:?}
@group(0) @binding(0) var<storage, read> input: array<vec4u, 256>;
@group(0) @binding(1) var<storage, read_write> output: array<vec4u>;
@group(0) @binding(2) var<uniform> settings: array<vec4u, 16>;
var<workgroup> tile: array<u32, {WORKGROUP}>;

@compute @workgroup_size({WORKGROUP})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {{
    let id = group.x * {WORKGROUP}u + lane;
    var table: array<u32, 24>;
",
            self.shape
        );
        let top = Nest::default();
        for index in 0..self.uniforms {
            let source = if self.rng.one_in(2) {
                format!("settings[{}]", index % 16)
            } else {
                format!("input[(group.x + {index}u) & 255u]")
            };
            self.line(top, format!("var s{index} = {source}[{}] + {index}u;", index / 16 % 4));
        }
        for index in 0..self.lanes {
            let factor = self.rng.bits() | 1;
            self.line(
                top,
                format!("var v{index} = input[(id + {}u) & 255u][{}] + id * {factor}u;", index / 4, index % 4),
            );
        }
        while self.left > 0 {
            self.statement(top);
        }
        self.line(top, "var hash = 0u;".to_owned());
        for name in
            (0..self.lanes).map(|index| format!("v{index}")).chain((0..self.uniforms).map(|index| format!("s{index}")))
        {
            self.line(top, format!("hash = (hash ^ (hash >> 13u)) * 31u + {name};"));
        }
        self.text += "    output[4u * id].x = hash;\n}\n";
    }

    fn line(&mut self, nest: Nest, line: String) {
        self.text += &format!("{:1$}{line}\n", "", 4 * (nest.depth as usize + 1));
    }

    fn chance(&mut self, share: f32) -> bool {
        self.rng.fraction() < share
    }

    /// No prefix, here or in `name`, is `u`, `i` or `f`: with a number that could hide a type, such as `u32`.
    fn variable(&mut self, per_lane: bool) -> String {
        if per_lane {
            format!("v{}", self.rng.below(self.lanes))
        } else {
            format!("s{}", self.rng.below(self.uniforms))
        }
    }

    fn name(&mut self, prefix: char) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn expression(&mut self, per_lane: bool) -> String {
        let (a, also_per_lane) = (self.variable(per_lane), per_lane && !self.rng.one_in(4));
        let (b, constant, shift) = (self.variable(also_per_lane), self.rng.bits(), 1 + self.rng.below(31));
        match self.rng.below(10) {
            0 => format!("{a} * {}u + {b}", constant | 1),
            1 => format!("({a} >> {shift}u) ^ {b}"),
            2 => format!("{a} - ({b} << {shift}u)"),
            3 => format!("{a} + min({b}, {constant}u)"),
            4 => format!("select({a} + 1u, ~{b}, {})", self.condition(also_per_lane)),
            5 => format!("{a} + u32(fma(f32({a} & 255u), f32({b} >> 24u), {shift}.5))"),
            6 => format!("{a} + u32(sqrt(f32({b})) * {shift}.25 + 3.0)"),
            7 => format!("{a} + {b} / {}u", shift + 2),
            8 => format!("{a} + input[{b} & 255u].y"),
            _ => format!("{a} * ({b} | 1u)"),
        }
    }

    fn condition(&mut self, per_lane: bool) -> String {
        let (a, b) = (self.variable(per_lane), self.variable(per_lane));
        match self.rng.below(4) {
            0 => format!("({a} & {}u) == 0u", 1 << self.rng.below(8)),
            1 => format!("({a} & 7u) == 3u"),
            2 => format!("({a} & 255u) < ({b} >> 24u)"),
            _ => format!("(({a} & 3u) != 0u) & (({b} & 16u) != 0u)"),
        }
    }

    fn block(&mut self, nest: Nest) {
        for _ in 0..self.rng.below(7) {
            if self.left > 0 {
                self.statement(nest);
            }
        }
    }

    fn statement(&mut self, nest: Nest) {
        self.left -= 1;
        if self.chance(self.shape.tuples) {
            return self.vector(nest);
        }
        let per_lane = self.chance(self.shape.divergence);
        let inner = Nest { depth: nest.depth + 1, divergent: nest.divergent || per_lane, ..nest };
        let (a, b) = (self.variable(true), self.variable(true));
        // The kinds from 17 on open a block.
        match self.rng.below(if nest.depth < MAX_DEPTH { 24 } else { 17 }) {
            0..3 if !nest.divergent => {
                let (target, value) = (self.variable(false), self.expression(false));
                self.line(nest, format!("{target} += {value};"));
            }
            3 => {
                let held = self.name('t');
                self.line(nest, format!("let {held} = {a}; {a} = {b}; {b} = {held};"));
            }
            4 if self.rng.one_in(3) => self.line(nest, format!("table[{a} % 24u] = {b}; {a} += table[{b} % 24u];")),
            5 if nest.depth == 0 && !self.returns => {
                let exchange = format!("tile[lane] = {a}; workgroupBarrier(); {b} += tile[{a} % {WORKGROUP}u];");
                self.line(nest, format!("{exchange} workgroupBarrier();"));
            }
            17..20 => self.branch(nest, inner, per_lane),
            20..23 => self.repeat(nest, Nest { in_loop: true, ..inner }, per_lane),
            23 => self.switch(nest, inner, per_lane),
            _ => {
                let value = self.expression(true);
                self.line(nest, format!("{a} += {value};"));
            }
        }
    }

    fn vector(&mut self, nest: Nest) {
        let [a, b, c, d] = [(); 4].map(|()| self.variable(true));
        if self.rng.one_in(2) {
            let slot = 1 + self.rng.below(3);
            return self.line(nest, format!("output[4u * id + {slot}u] = vec4u({a}, {b}, {c} + 1u, {d});"));
        }
        let (loaded, source) =
            (self.name('q'), self.rng.choose(["input[(% + id) & 255u]", "output[4u * id + (% & 3u)]"]));
        let source = source.replace('%', &a);
        let uses = format!("{a} = {loaded}.x + id; {b} ^= {loaded}.y; {c} += {loaded}.z; {d} = {loaded}.w;");
        self.line(nest, format!("let {loaded} = {source}; {uses}"));
    }

    fn branch(&mut self, nest: Nest, inner: Nest, per_lane: bool) {
        let condition = self.condition(per_lane);
        self.line(nest, format!("if {condition} {{"));
        self.block(inner);
        match self.rng.below(8) {
            0..3 if nest.in_loop => self.line(inner, "break;".to_owned()),
            3 | 4 if nest.in_loop => self.line(inner, "continue;".to_owned()),
            5 if self.returns && self.rng.one_in(3) => {
                let value = self.variable(true);
                self.line(inner, format!("output[4u * id].y = {value}; return;"));
            }
            _ => {}
        }
        if self.rng.one_in(2) {
            self.line(nest, "} else {".to_owned());
            self.block(inner);
        }
        self.line(nest, "}".to_owned());
    }

    fn repeat(&mut self, nest: Nest, inner: Nest, per_lane: bool) {
        let (counter, bound, target) = (self.name('n'), self.variable(per_lane), self.variable(true));
        self.line(nest, format!("for (var {counter} = 0u; {counter} <= ({bound} & 3u); {counter}++) {{"));
        self.line(inner, format!("{target} += {counter};"));
        self.block(inner);
        self.line(nest, "}".to_owned());
    }

    fn switch(&mut self, nest: Nest, inner: Nest, per_lane: bool) {
        let selector = self.variable(per_lane);
        self.line(nest, format!("switch {selector} & 3u {{"));
        for label in ["case 0u", "case 1u, 2u", "default"] {
            self.line(nest, format!("{label}: {{"));
            self.block(inner);
            self.line(nest, "}".to_owned());
        }
        self.line(nest, "}".to_owned());
    }
}
