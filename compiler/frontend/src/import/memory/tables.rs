//! Private arrays that only ever hold one constant, which become tables in constant memory.
//!
//! Both glslang and naga index a constant array by copying it into a variable. Left so, every
//! invocation would write the whole table to scratch memory.

use genlab_ir::Operand;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::binary::{Binary, Id, Instruction};

#[derive(Default)]
pub struct Tables {
    /// The one constant that each variable is given, or `None` if it is written in any other way.
    contents: FxHashMap<Id, Option<Id>>,
    /// The byte address of each constant that is in `words`.
    addresses: FxHashMap<Id, u32>,
    words: Vec<u32>,
}

impl Tables {
    pub fn find(binary: &Binary) -> Tables {
        let constants = binary.globals.iter().filter(|inst| inst.op != Op::Variable);
        let constants: FxHashSet<Id> = constants.map(|inst| inst.result).collect();
        let local = binary.functions.values().flat_map(|function| function.blocks()).flat_map(|block| &block.body);
        let mut tables = Tables::default();
        // The variable that each pointer is derived from.
        let mut roots = FxHashMap::default();
        for inst in binary.globals.iter().chain(local) {
            match (inst.op, inst.operands) {
                (Op::Variable, operands) => {
                    roots.insert(inst.result, inst.result);
                    if let Some(initial) = operands.get(1) {
                        tables.write(inst.result, constants.get(initial).copied());
                    }
                }
                (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, [base, ..]) => {
                    roots.extend(roots.get(base).copied().map(|root| (inst.result, root)));
                }
                (Op::Store, [pointer, value, ..]) if roots.get(pointer) == Some(pointer) => {
                    tables.write(*pointer, constants.get(value).copied());
                }
                _ => {
                    for root in written(inst).iter().filter_map(|pointer| roots.get(pointer)) {
                        tables.write(*root, None);
                    }
                }
            }
        }
        tables
    }

    fn write(&mut self, variable: Id, constant: Option<Id>) {
        let contents = self.contents.entry(variable).or_insert(constant);
        *contents = contents.filter(|_| *contents == constant);
    }

    /// The constant that a variable holds wherever its value is defined.
    pub fn contents(&self, variable: Id) -> Option<Id> {
        *self.contents.get(&variable)?
    }

    /// The byte address of a constant with these scalars.
    pub fn address(&mut self, constant: Id, scalars: &[Operand]) -> u32 {
        *self.addresses.entry(constant).or_insert_with(|| {
            let start = self.words.len() as u32 * 4;
            self.words.extend(scalars.iter().filter_map(|scalar| match scalar {
                Operand::Const(bits) => Some(bits),
                Operand::Value(_) => None,
            }));
            start
        })
    }

    pub fn into_words(self) -> Vec<u32> {
        self.words
    }
}

/// The operands through which an instruction may write to private memory.
fn written<'a>(inst: &Instruction<'a>) -> &'a [Id] {
    match inst.op {
        Op::Store | Op::CopyMemory => inst.operands.get(..1).unwrap_or_default(),
        Op::FunctionCall => inst.rest(1),
        Op::ExtInst => inst.rest(2),
        _ => &[],
    }
}
