//! The capacity rows of a program: one for each point that is over budget and that no neighbour implies.

use genlab_model::analysis::Point;

use super::gap::Gap;
use super::limit::TooLarge;
use super::model::Model;

/// At least `excess` of these gaps must be dropped.
pub(super) struct Row {
    pub gaps: Vec<Gap>,
    pub excess: i32,
    point: Point,
}

/// The rows for `gaps`, where `slack` is the room that all other gaps leave at each point.
pub(super) fn rows(model: &Model, gaps: &[Gap], slack: &[i32]) -> Result<Vec<Row>, TooLarge> {
    let points = |gap: &Gap| &model.gaps[*gap].points;
    let mut upcoming: Vec<Gap> = gaps.iter().copied().filter(|gap| !points(gap).is_empty()).collect();
    upcoming.sort_by_key(|gap| std::cmp::Reverse(points(gap).start));
    let mut bounds: Vec<Point> = upcoming.iter().flat_map(|gap| [points(gap).start, points(gap).end]).collect();
    bounds.sort_unstable();
    bounds.dedup();

    // Between two bounds the same gaps cover every point, so the point with the least room speaks for the stretch.
    let (mut rows, mut covering): (Vec<Row>, Vec<Gap>) = (Vec::new(), Vec::new());
    let mut coefficients = 0;
    for stretch in bounds.windows(2) {
        let point = stretch[0];
        covering.retain(|gap| points(gap).end > point);
        covering.extend(std::iter::from_fn(|| upcoming.pop_if(|gap| points(gap).start == point)));
        let room = slack[point as usize..stretch[1] as usize].iter().copied().min().unwrap_or(0);
        let excess = covering.len() as i32 - room;
        // One row implies another if it still asks enough when all the gaps that only it has are dropped.
        let implies = |earlier: &Row| earlier.excess - count(&earlier.gaps, |gap| points(gap).end <= point) >= excess;
        if excess <= 0 || rows.last().is_some_and(implies) {
            continue;
        }
        // The same test the other way round: the new row may make those before it redundant.
        let is_implied =
            |earlier: &mut Row| excess - count(&covering, |gap| points(gap).start > earlier.point) >= earlier.excess;
        while let Some(implied) = rows.pop_if(is_implied) {
            coefficients -= implied.gaps.len();
        }
        coefficients += covering.len();
        model.limit.admit_coefficients(coefficients)?;
        rows.push(Row { gaps: covering.clone(), excess, point });
    }
    Ok(rows)
}

fn count(gaps: &[Gap], which: impl Fn(&Gap) -> bool) -> i32 {
    gaps.iter().filter(|gap| which(gap)).count() as i32
}
