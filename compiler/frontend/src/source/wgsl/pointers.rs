//! Any pointer as an argument, where naga takes only one to a whole `function` or `private` variable.
//!
//! A function is copied for each combination of [`Path`]s that it is called with. The copy takes a pointer to the
//! whole variable, or names it if it is global, then takes the dynamic indices, and follows the path itself. No data
//! is copied, so after inlining the code is what the caller could have written.

use naga::front::Typifier;
use naga::proc::{ResolveContext, TypeResolution};
use naga::{
    AddressSpace, Arena, Block, Expression, Function, FunctionArgument, GlobalVariable, Handle, Module, Range, Span,
    Statement, Type,
};
use rustc_hash::FxHashMap;

use super::handles::{self, each_statement};
use crate::error::{Result, within};
use crate::limits;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Root {
    Global(Handle<GlobalVariable>),
    /// A pointer of this type, which is passed.
    Passed(Handle<Type>),
}

/// How a pointer is reached from a variable.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Path {
    root: Root,
    indices: Vec<Index>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Index {
    Constant(u32),
    /// An integer of this type, which is passed.
    Passed(Handle<Type>),
}

/// A function, and the path of each argument that is a pointer.
type Signature = (Handle<Function>, Vec<Option<Path>>);

pub fn specialise(module: &mut Module) -> Result<()> {
    if !is_needed(module)? {
        return Ok(());
    }
    let (originals, mut entry_points) = (module.functions.clone(), std::mem::take(&mut module.entry_points));
    let mut copier = Copier { module, functions: Arena::new(), copies: FxHashMap::default(), expressions: 0 };
    // Functions that nothing calls are kept for the validator, unless it would refuse their parameters.
    for (handle, function) in originals.iter() {
        if !function.arguments.iter().any(|argument| is_refused(&copier.module.types[argument.ty])) {
            copier.copy((handle, vec![None; function.arguments.len()]), 0)?;
        }
    }
    entry_points.iter_mut().try_for_each(|point| copier.redirect_calls(&mut point.function, 0))?;
    (module.functions, module.entry_points) = (copier.functions, entry_points);
    Ok(())
}

fn is_refused(parameter: &Type) -> bool {
    !matches!(parameter.inner.pointer_space(), None | Some(AddressSpace::Function | AddressSpace::Private))
}

fn is_needed(module: &mut Module) -> Result<bool> {
    let types = &module.types;
    let parameters = |(_, function): (_, &Function)| function.arguments.iter().map(|it| &types[it.ty]).collect();
    let parameters: Vec<Vec<&Type>> = module.functions.iter().map(parameters).collect();
    let mut needed = parameters.iter().flatten().any(|ty| is_refused(ty));
    let entries = module.entry_points.iter_mut().map(|point| &mut point.function);
    for Function { body, expressions, .. } in module.functions.iter_mut().map(|(_, function)| function).chain(entries) {
        each_statement(body, &mut |statement| {
            if let Statement::Call { function, arguments, .. } = statement {
                needed |= arguments.iter().zip(&parameters[function.index()]).any(|(&argument, ty)| {
                    let is_part =
                        matches!(expressions[argument], Expression::Access { .. } | Expression::AccessIndex { .. });
                    is_part && ty.inner.pointer_space().is_some()
                });
            }
            Ok(())
        })?;
    }
    Ok(needed)
}

struct Copier<'a> {
    /// It keeps the original functions until all the copies are made.
    module: &'a mut Module,
    /// The copies, each after those that it calls.
    functions: Arena<Function>,
    copies: FxHashMap<Signature, Handle<Function>>,
    /// In all the copies.
    expressions: usize,
}

impl Copier<'_> {
    fn copy(&mut self, signature: Signature, depth: usize) -> Result<Handle<Function>> {
        if let Some(&copy) = self.copies.get(&signature) {
            return Ok(copy);
        }
        let mut function = self.module.functions[signature.0].clone();
        self.expressions += function.expressions.len();
        within(self.expressions, limits::INLINED_INSTRUCTIONS, "SPIR-V instructions after inlining")?;
        within(depth, limits::NESTING, "nested calls")?;
        if signature.1.iter().any(Option::is_some) {
            follow_paths(&mut function, &signature.1)?;
        }
        self.redirect_calls(&mut function, depth + 1)?;
        let copy = self.functions.append(function, self.module.functions.get_span(signature.0));
        self.copies.insert(signature, copy);
        Ok(copy)
    }

    /// Makes each call in `caller` one of the copy that fits its arguments.
    fn redirect_calls(&mut self, caller: &mut Function, depth: usize) -> Result<()> {
        let (mut body, mut typifier, mut results) = (std::mem::take(&mut caller.body), Typifier::new(), Vec::new());
        each_statement(&mut body, &mut |statement| {
            let Statement::Call { function, arguments, result } = statement else { return Ok(()) };
            let (mut passed, mut paths) = (Vec::new(), Vec::new());
            for (index, &argument) in arguments.iter().enumerate() {
                // An argument that is no pointer, or the wrong one, is left for the validator to refuse.
                let parameter = self.module.functions[*function].arguments.get(index).map(|parameter| parameter.ty);
                let path = match parameter.filter(|&ty| self.module.types[ty].inner.pointer_space().is_some()) {
                    Some(ty) if self.has_type(caller, &mut typifier, argument, ty) => {
                        self.split(caller, &typifier, argument, &mut passed)
                    }
                    _ => None,
                };
                passed.extend(path.is_none().then_some(argument));
                paths.push(path);
            }
            paths.resize(self.module.functions[*function].arguments.len(), None);
            (*function, *arguments) = (self.copy((*function, paths), depth)?, passed);
            results.extend(result.map(|result| (result, *function)));
            Ok(())
        })?;
        // Until now they had to name the originals, for their types.
        for (result, function) in results {
            caller.expressions[result] = Expression::CallResult(function);
        }
        caller.body = body;
        Ok(())
    }

    /// Also works out the types of all the expressions before it.
    fn has_type(
        &self,
        caller: &Function,
        typifier: &mut Typifier,
        value: Handle<Expression>,
        ty: Handle<Type>,
    ) -> bool {
        let context = ResolveContext::with_locals(self.module, &caller.local_variables, &caller.arguments);
        typifier.grow(value, &caller.expressions, &context).is_ok()
            && self.module.compare_types(&TypeResolution::Handle(ty), &typifier[value])
    }

    /// The path of a pointer. Adds what must be passed for it to `passed`.
    fn split(
        &mut self,
        caller: &Function,
        typifier: &Typifier,
        pointer: Handle<Expression>,
        passed: &mut Vec<Handle<Expression>>,
    ) -> Option<Path> {
        let (base, index) = match caller.expressions[pointer] {
            Expression::AccessIndex { base, index } => (base, Index::Constant(index)),
            Expression::Access { base, index } => (base, Index::Passed(self.declare(&typifier[index]))),
            Expression::GlobalVariable(global) => {
                return Some(Path { root: Root::Global(global), indices: Vec::new() });
            }
            Expression::LocalVariable(_) | Expression::FunctionArgument(_) => {
                passed.push(pointer);
                return Some(Path { root: Root::Passed(self.declare(&typifier[pointer])), indices: Vec::new() });
            }
            _ => return None,
        };
        let mut path = self.split(caller, typifier, base, passed)?;
        if let Expression::Access { index, .. } = caller.expressions[pointer] {
            passed.push(index);
        }
        path.indices.push(index);
        Some(path)
    }

    fn declare(&mut self, ty: &TypeResolution) -> Handle<Type> {
        match ty {
            TypeResolution::Handle(handle) => *handle,
            TypeResolution::Value(inner) => {
                self.module.types.insert(Type { name: None, inner: inner.clone() }, Span::UNDEFINED)
            }
        }
    }
}

/// Replaces each parameter that has a path by the parts of that path.
fn follow_paths(function: &mut Function, paths: &[Option<Path>]) -> Result<()> {
    let (mut old_expressions, old_parameters) = (function.expressions.take(), std::mem::take(&mut function.arguments));
    let (mut body, mut parameters) = (Block::new(), Vec::new());
    for (old, path) in old_parameters.into_iter().zip(paths) {
        let mut pointer = match path.as_ref().map(|path| path.root) {
            Some(Root::Global(global)) => {
                function.expressions.append(Expression::GlobalVariable(global), Span::UNDEFINED)
            }
            Some(Root::Passed(ty)) => add_parameter(function, FunctionArgument { ty, ..old }),
            None => add_parameter(function, old),
        };
        for &index in path.iter().flat_map(|path| &path.indices) {
            let part = match index {
                Index::Constant(index) => Expression::AccessIndex { base: pointer, index },
                Index::Passed(ty) => {
                    let index = add_parameter(function, FunctionArgument { name: None, ty, binding: None });
                    Expression::Access { base: pointer, index }
                }
            };
            pointer = function.expressions.append(part, Span::UNDEFINED);
            body.push(Statement::Emit(Range::new_from_bounds(pointer, pointer)), Span::UNDEFINED);
        }
        parameters.push(pointer);
    }
    // An expression must follow its operands, so all the old ones move up behind the paths.
    let mut moved: Vec<Handle<Expression>> = Vec::new();
    for (_, mut expression, span) in old_expressions.drain() {
        handles::of_expression(&mut expression)?.into_iter().for_each(|operand| *operand = moved[operand.index()]);
        moved.push(match expression {
            Expression::FunctionArgument(index) => parameters[index as usize],
            other => function.expressions.append(other, span),
        });
    }
    let renumber = |handle: &mut Handle<Expression>| *handle = moved[handle.index()];
    each_statement(&mut function.body, &mut |statement| {
        if let Statement::Emit(range) = statement
            && let Some((first, last)) = range.first_and_last()
        {
            *range = Range::new_from_bounds(moved[first.index()], moved[last.index()]);
        }
        handles::of_statement(statement).map(|operands| operands.into_iter().for_each(renumber))
    })?;
    function.local_variables.iter_mut().filter_map(|(_, variable)| variable.init.as_mut()).for_each(renumber);
    let names = std::mem::take(&mut function.named_expressions);
    function.named_expressions.extend(names.into_iter().map(|(handle, name)| (moved[handle.index()], name)));
    body.append(&mut function.body);
    function.body = body;
    Ok(())
}

fn add_parameter(function: &mut Function, parameter: FunctionArgument) -> Handle<Expression> {
    let index = function.arguments.len() as u32;
    function.arguments.push(parameter);
    function.expressions.append(Expression::FunctionArgument(index), Span::UNDEFINED)
}
