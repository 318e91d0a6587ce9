//! Gives values the interpreter's registers, reusing them so that a thread's state stays in cache.
//!
//! A value keeps its register from its first mention to its last, in the order of the steps, and
//! through the whole of any loop that it enters or leaves.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{Operand, Value};

pub struct Lifetimes {
    arguments: Vec<Operand>,
    /// The first and last step of each value.
    spans: SecondaryMap<Value, Option<(u32, u32)>>,
    /// The values in the order of their first steps.
    born: Vec<Value>,
    /// The first step of each open loop, and the values that last until its end.
    loops: Vec<(u32, Vec<Value>)>,
    next_temporary: u32,
}

impl Lifetimes {
    pub fn new(value_count: u32) -> Self {
        let spans = SecondaryMap::new();
        Lifetimes { arguments: Vec::new(), spans, born: Vec::new(), loops: Vec::new(), next_temporary: value_count }
    }

    pub fn temporary(&mut self) -> Value {
        self.next_temporary += 1;
        Value::from_u32(self.next_temporary - 1)
    }

    /// Appends the arguments of a step, and returns the position of the first.
    pub fn mention(&mut self, arguments: impl Iterator<Item = Operand>, step: u32) -> u32 {
        let first = self.arguments.len() as u32;
        for argument in arguments {
            self.arguments.push(argument);
            if let Operand::Value(value) = argument {
                self.extend(value, step);
            }
        }
        first
    }

    pub fn enter_loop(&mut self, start: u32, results: &[Value]) {
        results.iter().for_each(|&result| self.extend(result, start));
        self.loops.push((start, results.to_vec()));
    }

    pub fn leave_loop(&mut self, end: u32) {
        for value in self.loops.pop().into_iter().flat_map(|(_, values)| values) {
            self.extend(value, end);
        }
    }

    fn extend(&mut self, value: Value, step: u32) {
        let (first, last) = self.spans[value].get_or_insert_with(|| {
            self.born.push(value);
            (step, step)
        });
        *last = step;
        if let Some((_, lasting)) = self.loops.last_mut().filter(|(start, _)| *first < *start) {
            lasting.push(value);
        }
    }

    /// The register of each argument, how many registers hold values, and the literals in those after them.
    pub fn assign(self) -> (Vec<u32>, usize, Vec<u32>) {
        let mut register_of = SecondaryMap::<Value, u32>::new();
        let mut busy_until = BinaryHeap::new();
        for (value, (first, last)) in self.born.iter().filter_map(|&value| Some((value, self.spans[value]?))) {
            register_of[value] = match busy_until.peek() {
                Some(&Reverse((end, register))) if end < first => {
                    busy_until.pop();
                    register
                }
                _ => busy_until.len() as u32,
            };
            busy_until.push(Reverse((last, register_of[value])));
        }
        let registers = busy_until.len();
        let (mut literals, mut literal_registers) = (Vec::new(), FxHashMap::default());
        let arguments = self.arguments.iter().map(|&argument| match argument {
            Operand::Value(value) => register_of[value],
            Operand::Const(bits) => *literal_registers.entry(bits).or_insert_with(|| {
                literals.push(bits);
                (registers + literals.len() - 1) as u32
            }),
        });
        (arguments.collect(), registers, literals)
    }
}
