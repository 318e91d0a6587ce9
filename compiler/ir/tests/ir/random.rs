//! Properties of random nests of branches and loops.

use genlab_ir::{
    Divergence, Event, ExitKind, Inst, InstKind, Node, Observer, Operand, Program, Region, Shader, SystemValue, Value,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::interpret::{output, workload};

const INVOCATIONS: usize = 20;

/// Writes a terminating shader as a list of random numbers directs.
struct Writer {
    choices: std::vec::IntoIter<u8>,
    text: String,
    visible: Vec<String>,
    defined: usize,
}

impl Writer {
    fn choose(&mut self, count: usize) -> usize {
        usize::from(self.choices.next().unwrap_or(0)) % count
    }

    fn pick(&mut self) -> String {
        let back = self.choose(self.visible.len().min(8));
        self.visible[self.visible.len() - 1 - back].clone()
    }

    fn fresh(&mut self) -> String {
        self.defined += 1;
        format!("%v{}", self.defined)
    }

    /// `counter` is the next value of the innermost loop's counter. Every exit carries two values.
    fn region(&mut self, depth: usize, counter: Option<&str>, may_yield: bool) {
        let outer = self.visible.len();
        for _ in 0..self.choose(5) {
            let ([a, b], [x, y, c]) = ([(); 2].map(|()| self.pick()), [(); 3].map(|()| self.fresh()));
            match self.choose(if depth < 4 { 4 } else { 1 }) {
                0 => self.text += &format!("{x} = iadd {a}, {b}; {c} = imul {a}, 5; {y} = shr {c}, 1\n"),
                1 | 2 => {
                    self.text += &format!("{c}_ = and {a}, 1; {c} = ine {c}_, 0; {x}, {y} = if {c} {{\n");
                    self.region(depth + 1, counter, true);
                    self.text += "} else {\n";
                    self.region(depth + 1, counter, true);
                    self.text += "}\n";
                }
                _ => {
                    self.text += &format!(
                        "{x}, {y} = loop ({c} = 0, {x}_ = {a}, {y}_ = {b}) {{
                         {c}_done = uge {c}, 3; if {c}_done {{ break {x}_, {y}_ }}; {c}_next = iadd {c}, 1\n"
                    );
                    self.visible.extend([c.clone(), format!("{x}_"), format!("{y}_")]);
                    self.region(depth + 1, Some(&format!("{c}_next")), false);
                    self.visible.truncate(self.visible.len() - 3);
                    self.text += "}\n";
                }
            }
            // Reading the results lets an observer see them.
            self.text += &format!("{x}_seen = xor {x}, {y}\n");
            self.visible.extend([x, y]);
        }
        let [a, b] = [(); 2].map(|()| self.pick());
        let choice = self.choose(6);
        self.text += &match (counter, choice) {
            (Some(_), 1) => format!("break {a}, {b}\n"),
            (Some(next), choice) if choice == 2 || !may_yield => format!("continue {next}, {a}, {b}\n"),
            _ if depth == 0 => format!("store buffer0 %at, {a}, {b}\n"),
            _ => format!("yield {a}, {b}\n"),
        };
        self.visible.truncate(outer);
    }
}

fn shaders() -> impl Strategy<Value = Shader> {
    prop::collection::vec(any::<u8>(), 400).prop_map(|choices| {
        let text = format!("compute {INVOCATIONS}; buffer0; %id = local_index; %at = shl %id, 3\n");
        let visible = ["%id", "1", "2", "7"].map(String::from).into();
        let mut writer = Writer { choices: choices.into_iter(), text, visible, defined: 0 };
        writer.region(0, None, true);
        crate::shader(&writer.text)
    })
}

/// One invocation run by itself, straight from the tree.
struct Scalar {
    index: u32,
    values: Vec<u32>,
    stored: Vec<u32>,
}

impl Scalar {
    fn read(&self, operands: &[Operand]) -> Vec<u32> {
        let read = |operand: &Operand| match *operand {
            Operand::Value(value) => self.values[value.as_u32() as usize],
            Operand::Const(bits) => bits,
        };
        operands.iter().map(read).collect()
    }

    fn write(&mut self, targets: &[Value], values: &[u32]) {
        targets.iter().zip(values).for_each(|(target, &value)| self.values[target.as_u32() as usize] = value);
    }

    fn run(&mut self, region: &Region) -> (ExitKind, Vec<u32>) {
        for node in &region.nodes {
            match node {
                Node::Inst(inst) => match (inst.kind, self.read(&inst.operands)) {
                    (InstKind::Arith(op), read) => self.write(&inst.results, &[op.eval(read[0], read[1], 0)]),
                    (InstKind::System(SystemValue::LocalIndex), _) => self.write(&inst.results, &[self.index]),
                    (_, read) => self.stored.extend(&read[1..]),
                },
                Node::If(branch) => {
                    let holds = self.read(&[branch.condition]) != [0];
                    match self.run(if holds { &branch.then } else { &branch.otherwise }) {
                        (ExitKind::Yield, values) => self.write(&branch.results, &values),
                        exit => return exit,
                    }
                }
                Node::Loop(repeat) => {
                    let mut exit = (ExitKind::Continue, self.read(&repeat.initial));
                    while exit.0 == ExitKind::Continue {
                        self.write(&repeat.params, &exit.1);
                        exit = self.run(&repeat.body);
                    }
                    self.write(&repeat.results, &exit.1);
                }
            }
        }
        (region.exit.kind, self.read(&region.exit.operands))
    }
}

struct UniformsAgree<'a>(Divergence, Vec<&'a Inst>);

impl Observer for UniformsAgree<'_> {
    fn before(&mut self, event: &Event) {
        for (index, &operand) in self.1[event.index].operands.iter().enumerate() {
            let seen: Vec<u32> = event.lanes().map(|lane| event.operand(index)[lane]).collect();
            assert!(self.0.is_divergent(operand) || seen.iter().all(|&bits| bits == seen[0]), "{operand}: {seen:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn lanes_in_lockstep_compute_what_each_would_alone(shader in shaders()) {
        let mut alone = Scalar { index: 0, values: vec![0; shader.value_count as usize], stored: Vec::new() };
        for index in 0..INVOCATIONS as u32 {
            alone.index = index;
            alone.run(&shader.body);
        }
        for width in [8, 16, 32] {
            let reference = Program::new(&shader).run(&workload([1; 3], 2 * INVOCATIONS), width, u64::MAX).unwrap();
            prop_assert_eq!(&output(&reference), &alone.stored, "{}", shader);
        }
    }

    #[test]
    fn what_is_called_uniform_is_uniform(shader in shaders()) {
        let mut observer = UniformsAgree(Divergence::analyse(&shader), shader.body.instructions());
        Program::new(&shader).observe(&workload([1; 3], 0), 16, u64::MAX, &mut observer).unwrap();
    }

    #[test]
    fn text_reads_back(shader in shaders()) {
        prop_assert_eq!(shader.to_string().parse(), Ok(shader));
    }
}
