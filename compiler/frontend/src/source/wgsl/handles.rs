//! The expressions that naga's expressions and statements refer to. naga keeps its own such walks private.

use naga::{AtomicFunction, Block, Expression, GatherMode, Handle, ImageQuery, SampleLevel, Statement};

use crate::error::{Fault, Result, unsupported};

type Operands<'a> = Vec<&'a mut Handle<Expression>>;

fn extension() -> Fault {
    unsupported("wgpu's extensions of WGSL together with pointers to members or to buffers as arguments")
}

pub fn of_expression(expression: &mut Expression) -> Result<Operands<'_>> {
    use Expression::*;
    Ok(match expression {
        Literal(_) | Constant(_) | Override(_) | ZeroValue(_) => Vec::new(),
        FunctionArgument(_) | GlobalVariable(_) | LocalVariable(_) | CallResult(_) | AtomicResult { .. } => Vec::new(),
        WorkGroupUniformLoadResult { .. } | SubgroupBallotResult | SubgroupOperationResult { .. } => Vec::new(),
        AccessIndex { base: x, .. } | Splat { value: x, .. } | Swizzle { vector: x, .. } | Load { pointer: x } => {
            vec![x]
        }
        Unary { expr, .. } | Derivative { expr, .. } | As { expr, .. } | Bitcast { expr, .. } => vec![expr],
        Relational { argument: x, .. } | ArrayLength(x) => vec![x],
        Access { base: x, index: y } | Binary { left: x, right: y, .. } => vec![x, y],
        Select { condition, accept, reject } => vec![condition, accept, reject],
        Compose { components, .. } => components.iter_mut().collect(),
        Math { arg, arg1, arg2, arg3, .. } => [arg].into_iter().chain(arg1).chain(arg2).chain(arg3).collect(),
        ImageSample { image, sampler, coordinate, array_index, offset, level, depth_ref, .. } => {
            let level = match level {
                SampleLevel::Auto | SampleLevel::Zero => Vec::new(),
                SampleLevel::Exact(x) | SampleLevel::Bias(x) => vec![x],
                SampleLevel::Gradient { x, y } => vec![x, y],
            };
            [image, sampler, coordinate]
                .into_iter()
                .chain(array_index)
                .chain(offset)
                .chain(depth_ref)
                .chain(level)
                .collect()
        }
        ImageLoad { image, coordinate, array_index, sample, level } => {
            [image, coordinate].into_iter().chain(array_index).chain(sample).chain(level).collect()
        }
        ImageQuery { image, query: self::ImageQuery::Size { level: Some(level) } } => vec![image, level],
        ImageQuery { image, .. } => vec![image],
        _ => return Err(extension()),
    })
}

/// Without those of the blocks in it, and without the range of an `Emit`.
pub fn of_statement(statement: &mut Statement) -> Result<Operands<'_>> {
    use GatherMode::{Broadcast, QuadBroadcast, Shuffle, ShuffleDown, ShuffleUp, ShuffleXor};
    use Statement::*;
    Ok(match statement {
        Emit(_) | Block(_) | Break | Continue | Kill | ControlBarrier(_) | MemoryBarrier(_) => Vec::new(),
        If { condition: x, .. } | Switch { selector: x, .. } => vec![x],
        Loop { break_if: x, .. } | Return { value: x } => x.iter_mut().collect(),
        Store { pointer: x, value: y } | WorkGroupUniformLoad { pointer: x, result: y } => vec![x, y],
        Call { arguments, result, .. } => arguments.iter_mut().chain(result).collect(),
        Atomic { pointer, fun, value, result } => {
            [pointer, value].into_iter().chain(result).chain(compared(fun)).collect()
        }
        ImageStore { image, coordinate, array_index, value } => {
            [image, coordinate, value].into_iter().chain(array_index).collect()
        }
        SubgroupBallot { result, predicate } => [result].into_iter().chain(predicate).collect(),
        SubgroupGather {
            mode:
                Broadcast(lane) | Shuffle(lane) | ShuffleDown(lane) | ShuffleUp(lane) | ShuffleXor(lane)
                | QuadBroadcast(lane),
            argument,
            result,
        } => vec![lane, argument, result],
        SubgroupGather { argument, result, .. }
        | SubgroupCollectiveOperation { argument, result, .. }
        | SubgroupBallotFindBit { argument, result, .. } => vec![argument, result],
        _ => return Err(extension()),
    })
}

fn compared(function: &mut AtomicFunction) -> Option<&mut Handle<Expression>> {
    if let AtomicFunction::Exchange { compare } = function { compare.as_mut() } else { None }
}

/// Visits every statement at any depth, inner ones first.
pub fn each_statement(block: &mut Block, visit: &mut dyn FnMut(&mut Statement) -> Result<()>) -> Result<()> {
    for statement in block.iter_mut() {
        let inner = match statement {
            Statement::Block(inner) => vec![inner],
            Statement::If { accept: x, reject: y, .. } | Statement::Loop { body: x, continuing: y, .. } => vec![x, y],
            Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
            _ => Vec::new(),
        };
        inner.into_iter().try_for_each(|inner| each_statement(inner, visit))?;
        visit(statement)?;
    }
    Ok(())
}
