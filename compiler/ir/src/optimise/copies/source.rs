//! What a row of stores copies, and how to read an element from there instead.

use genlab_semantics::Op;

use super::survey::{Access, Read, Survey, Time};
use crate::Operand::{self, Const};
use crate::optimise::edit::push_arith;
use crate::{InstKind, Node, Shader, Space, Variable, Width};

/// The values of `count` stores in one region to the indices from `start` up, if the accesses begin with such.
pub fn stored_row(accesses: &[Access], start: u32, count: u32) -> Option<Vec<Operand>> {
    let row = accesses.get(..count as usize)?;
    let value = |(access, index): (&Access, u32)| {
        access.stored.filter(|_| access.index == Const(index) && access.region == row[0].region)
    };
    row.iter().zip(start..).map(value).collect()
}

#[derive(Clone)]
pub enum Source {
    Constants(Vec<u32>),
    Loaded(Array),
}

/// Elements in a variable or in memory.
#[derive(Clone)]
pub struct Array {
    /// The first element, with the time of the earliest read of any.
    pub first: Read,
    /// The count and the stride of each level of nested arrays, innermost first.
    levels: Vec<(u32, u32)>,
}

impl Source {
    /// Of the values that a row of stores, which starts with `store`, puts into a variable.
    pub fn find(survey: &Survey, values: &[Operand], store: Access) -> Option<Source> {
        let constant = |&value| if let Const(bits) = value { Some(bits) } else { None };
        if let Some(constants) = values.iter().map(constant).collect() {
            return Some(Source::Constants(constants));
        }
        let (position, sample) =
            (0..).zip(values).find_map(|(position, value)| Some((position, survey.reads.get(value)?)))?;
        let reads: Vec<Read> = match sample.kind {
            InstKind::LoadVariable(variable) => {
                let expected =
                    |index: u32| Read { offset: sample.offset.wrapping_sub(position).wrapping_add(index), ..*sample };
                let read = |(index, &value)| element(survey, variable, value, expected(index), store);
                (0..).zip(values).map(read).collect::<Option<_>>()?
            }
            // A copy of an aggregate reads it all first. An array that a loop fills is meant to be private.
            _ => {
                let fits = |read: &Read| (read.kind, read.base) == (sample.kind, sample.base) && read.time < store.time;
                values.iter().map(|value| survey.reads.get(value).copied().filter(fits)).collect::<Option<_>>()?
            }
        };
        let first = Read { time: reads.iter().map(|read| read.time).min()?, ..reads[0] };
        Some(Source::Loaded(Array { first, levels: levels(reads.iter().map(|read| read.offset).collect())? }))
    }

    /// The variable that it is in, if any.
    pub fn variable(&self) -> Option<Variable> {
        match self {
            Source::Loaded(Array { first: Read { kind: InstKind::LoadVariable(variable), .. }, .. }) => Some(*variable),
            _ => None,
        }
    }

    /// As an array that can be loaded from. Constants become a table of the shader.
    pub fn into_array(self, shader: &mut Shader) -> Array {
        let dwords = match self {
            Source::Loaded(array) => return array,
            Source::Constants(dwords) => dwords,
        };
        let start = shader.constants.windows(dwords.len()).position(|known| known == dwords).unwrap_or_else(|| {
            shader.constants.extend(&dwords);
            shader.constants.len() - dwords.len()
        });
        let kind = InstKind::Load { space: Space::Constant, width: Width::Dword };
        let first = Read { kind, base: Const(0), offset: 4 * start as u32, time: Time::MIN };
        Array { first, levels: vec![(dwords.len() as u32, 4)] }
    }
}

/// The read that gave a value, if that is the expected element of a variable. The simplifier replaces a load of
/// the element that was stored last by the value, so that store may stand for a read.
fn element(survey: &Survey, variable: Variable, value: Operand, expected: Read, copy: Access) -> Option<Read> {
    let place = |read: &Read| (read.kind, read.base, read.offset);
    survey.reads.get(&value).copied().filter(|read| place(read) == place(&expected)).or_else(|| {
        let accesses = &survey.accesses[variable];
        let before = &accesses[..accesses.partition_point(|access| access.time < expected.time)];
        let &store = before.iter().rfind(|access| access.stored.is_some())?;
        let fits = expected.base == Const(0) && (store.index, store.stored) == (Const(expected.offset), Some(value));
        (fits && survey.dominates(store, copy.time)).then_some(Read { time: store.time, ..expected })
    })
}

/// The nested arrays whose elements have these offsets, if there are such.
fn levels(mut offsets: Vec<u32>) -> Option<Vec<(u32, u32)>> {
    let mut levels = Vec::new();
    while let [first, second, ..] = offsets[..] {
        let stride = second.wrapping_sub(first);
        let is_step = |pair: &[u32]| pair[1].wrapping_sub(pair[0]) == stride;
        let count = 1 + offsets.windows(2).take_while(|pair| is_step(pair)).count();
        if !offsets.chunks(count).all(|row| row.len() == count && row.windows(2).all(is_step)) {
            return None;
        }
        levels.push((count as u32, stride));
        offsets = offsets.into_iter().step_by(count).collect();
    }
    Some(levels)
}

impl Array {
    /// Appends the code for the address of an element. The index is clamped, as it was for the copy.
    pub fn address(&self, shader: &mut Shader, nodes: &mut Vec<Node>, index: Operand) -> Operand {
        let count: u32 = self.levels.iter().map(|&(count, _)| count).product();
        let Read { kind, base, offset, .. } = self.first;
        if matches!(kind, InstKind::LoadVariable(whole) if shader.variables[whole].dwords == count)
            && (base, offset) == (Const(0), 0)
        {
            return index;
        }
        // Constant indices stay constant, so that a copy of a copy is still seen as one.
        let mut compute = |op: Op, a, b| match (a, b) {
            (Const(a), Const(b)) => Const(op.eval(a, b, 0)),
            _ => push_arith(shader, nodes, op, &[a, b]),
        };
        let (mut rest, mut sum) = (compute(Op::UMin, index, Const(count - 1)), Const(offset));
        for &(count, stride) in &self.levels {
            let element = compute(Op::URem, rest, Const(count));
            let step = compute(Op::IMul, element, Const(stride));
            (rest, sum) = (compute(Op::UDiv, rest, Const(count)), compute(Op::IAdd, step, sum));
        }
        compute(Op::IAdd, base, sum)
    }
}
