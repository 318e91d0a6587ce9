//! Mends the end of a function that gives a result but never gets there, such as one that ends in a `loop`.
//!
//! naga puts a `return` with no value at such an end, and then refuses it for its type.

use naga::{Block, Expression, Module, Span, Statement};

/// The ways in which control can leave a statement, other than by returning: WGSL's behaviours.
#[derive(Clone, Copy, Default)]
struct Exits {
    next: bool,
    breaks: bool,
    continues: bool,
}

impl Exits {
    fn or(self, other: Exits) -> Exits {
        Exits {
            next: self.next || other.next,
            breaks: self.breaks || other.breaks,
            continues: self.continues || other.continues,
        }
    }
}

pub fn complete(module: &mut Module) {
    let entries = module.entry_points.iter_mut().map(|point| &mut point.function);
    for function in module.functions.iter_mut().map(|(_, function)| function).chain(entries) {
        let Some(result) = &function.result else { continue };
        let mut give_zero = |statement: &mut Statement| {
            let zero = function.expressions.append(Expression::ZeroValue(result.ty), Span::UNDEFINED);
            *statement = Statement::Return { value: Some(zero) };
        };
        walk(&mut function.body, true, &mut give_zero);
    }
}

/// Calls `mend` for each `return` that naga has added where control cannot get.
fn walk(block: &mut Block, reachable: bool, mend: &mut dyn FnMut(&mut Statement)) -> Exits {
    let mut exits = Exits { next: reachable, ..Exits::default() };
    for (statement, span) in block.span_iter_mut() {
        let reachable = std::mem::take(&mut exits.next);
        let own = match statement {
            Statement::Block(inner) => walk(inner, reachable, mend),
            Statement::If { accept, reject, .. } => walk(accept, reachable, mend).or(walk(reject, reachable, mend)),
            Statement::Switch { cases, .. } => cases.iter_mut().fold(Exits::default(), |all, case| {
                let Exits { next, breaks, continues } = walk(&mut case.body, reachable, mend);
                all.or(Exits { next: breaks || (next && !case.fall_through), breaks: false, continues })
            }),
            Statement::Loop { body, break_if, .. } => {
                let Exits { next, breaks, continues } = walk(body, reachable, mend);
                Exits { next: breaks || (break_if.is_some() && (next || continues)), ..Exits::default() }
            }
            Statement::Break => Exits { breaks: reachable, ..Exits::default() },
            Statement::Continue => Exits { continues: reachable, ..Exits::default() },
            Statement::Return { value } => {
                if value.is_none() && !reachable && !span.is_some_and(|span| span.is_defined()) {
                    mend(statement);
                }
                Exits::default()
            }
            _ => Exits { next: reachable, ..Exits::default() },
        };
        exits = exits.or(own);
    }
    exits
}
