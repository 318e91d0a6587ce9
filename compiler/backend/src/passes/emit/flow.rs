//! Builds structured machine code, and folds the branches that stayed empty as it goes.

use crate::code::{Emitted, Guard, Item, Provenance};
use crate::problem::Inst;

pub(super) fn push_code(items: &mut Vec<Item>, code: impl IntoIterator<Item = Emitted>) {
    match items.last_mut() {
        Some(Item::Straight(straight)) => straight.extend(code),
        _ => items.push(Item::Straight(code.into_iter().collect())),
    }
}

pub(super) fn push_if(items: &mut Vec<Item>, guard: Guard, then: Vec<Item>, otherwise: Vec<Item>) {
    let guarded = |arm: &[Item], guard: Guard| match arm {
        [Item::Break(None, _)] => Some(Item::Break(Some(guard), Provenance::Inst(guard.branch))),
        [Item::Continue(None, _)] => Some(Item::Continue(Some(guard), Provenance::Inst(guard.branch))),
        _ => None,
    };
    // After a bare exit, the lanes that remain are those of the other arm.
    let (exit, rest) = match (guarded(&then, guard), guarded(&otherwise, guard.opposite())) {
        (Some(exit), _) => (exit, otherwise),
        (_, Some(exit)) => (exit, then),
        _ if then.is_empty() && otherwise.is_empty() => return,
        _ if then.is_empty() => return items.push(Item::If(guard.opposite(), otherwise, then)),
        _ => return items.push(Item::If(guard, then, otherwise)),
    };
    items.push(exit);
    items.extend(rest);
}

pub(super) fn push_loop(items: &mut Vec<Item>, mut body: Vec<Item>, label: Inst) {
    drop_final_continues(&mut body);
    // Lanes that `continue` wake at the `while`, and must not meet its predicate there.
    let guard = match body.last() {
        Some(&Item::Break(Some(leave), _)) if !continues(&body) => body.pop().map(|_| leave.opposite()),
        _ => None,
    };
    items.push(Item::Loop(body, guard, Provenance::Inst(label)));
}

/// The end of the body leads to the next iteration anyway.
fn drop_final_continues(items: &mut Vec<Item>) {
    match items.pop() {
        Some(Item::Continue(..)) => drop_final_continues(items),
        Some(Item::If(guard, mut then, mut otherwise)) => {
            drop_final_continues(&mut then);
            drop_final_continues(&mut otherwise);
            push_if(items, guard, then, otherwise);
        }
        last => items.extend(last),
    }
}

fn continues(items: &[Item]) -> bool {
    items.iter().any(|item| match item {
        Item::Continue(..) => true,
        Item::If(_, then, otherwise) => continues(then) || continues(otherwise),
        _ => false,
    })
}
