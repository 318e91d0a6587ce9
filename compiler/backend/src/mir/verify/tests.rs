//! Valid machine IR, broken in one way at a time.

use genlab_isa::{Device, Flag, Opcode, Simd};

use crate::mir::{Class, Function, Inst, Op, Reg, Src};
use crate::observer::Observer;
use crate::passes::reserve_staging::Staging;
use crate::problem::Block;
use crate::register_file::RegisterFile;
use crate::{Error, Thresholds, pipeline};

/// Its blocks are the entry, two arms and the join.
const SHADER: &str = "compute 16; buffer0; %id = local_index; %x, %y = load buffer0 %id; %c = ult %x, 7
    %v = if %c { %a = fmad %x, %y, 2.0; yield %a } else { %b = iadd %y, %id; yield %b }
    store buffer0 %id, %v, %x";

fn selected() -> Function {
    pipeline::selection(&SHADER.parse().unwrap(), &Device::gen9(), Simd::X16, &Observer::default()).unwrap()
}

fn lowered() -> Function {
    let function = selected();
    let file = RegisterFile::new(&Device::gen9(), function.grid, 128).unwrap();
    pipeline::lowering(
        function,
        file,
        &Device::gen9(),
        &Thresholds::default(),
        Staging::default(),
        &Observer::default(),
    )
    .unwrap()
    .function
}

fn insts(function: &mut Function, block: u32) -> &mut Vec<Inst> {
    &mut function.blocks[Block::from_u32(block)].insts
}

fn alu(function: &mut Function, opcode: Opcode) -> &mut Inst {
    function.insts_mut().filter(|inst| matches!(inst.op, Op::Alu(alu) if alu.opcode == opcode)).last().unwrap()
}

fn branch(function: &mut Function) -> &mut Inst {
    insts(function, 0).last_mut().unwrap()
}

fn store(function: &mut Function) -> &mut Inst {
    insts(function, 3).iter_mut().find(|inst| inst.is_message()).unwrap()
}

type Damage = (&'static str, fn(&mut Function));

fn each_is_caught(valid: &Function, damages: &[Damage]) {
    assert_eq!(valid.verify(), Ok(()));
    for (words, damage) in damages {
        let mut function = valid.clone();
        damage(&mut function);
        let outcome = function.verify();
        assert!(outcome.as_ref().is_err_and(|fault| fault.contains(words)), "expected `{words}`, but got {outcome:?}");
    }
}

#[test]
fn broken_control_flow_is_caught() {
    each_is_caught(
        &selected(),
        &[
            ("each block once", |f| f.flow.reverse()),
            ("start with a label", |f| _ = insts(f, 1).remove(0)),
            ("no terminator", |f| _ = insts(f, 1).pop()),
            ("terminator inside", |f| insts(f, 1).insert(1, Inst::new(Op::End, [], []))),
            ("one argument for each", |f| insts(f, 1).last_mut().unwrap().srcs.clear()),
            ("does not know of it", |f| f.blocks[Block::from_u32(3)].info.predecessors.clear()),
            ("critical edge", |f| f.blocks[Block::from_u32(1)].info.predecessors.push(Block::from_u32(2))),
            ("follow its dominator", |f| f.blocks[Block::from_u32(1)].dominator = None),
        ],
    );
}

#[test]
fn broken_values_are_caught() {
    each_is_caught(
        &selected(),
        &[
            ("has no class", |f| alu(f, Opcode::Mad).srcs[0] = Src::of(Reg::from_u32(999))),
            ("before it is written", |f| _ = insts(f, 1).remove(1)),
            ("does not dominate", |f| alu(f, Opcode::Add).srcs[0] = Src::of(alu(f, Opcode::Mad).defs[0])),
            ("a second time", |f| alu(f, Opcode::Add).defs[0] = alu(f, Opcode::Mad).defs[0]),
            ("number of sources", |f| _ = alu(f, Opcode::Mad).srcs.pop()),
            ("scalar from a lane value", |f| {
                let def = alu(f, Opcode::Mad).defs[0];
                f.classes[def] = Class::Scalar;
            }),
        ],
    );
}

#[test]
fn what_lowering_promises_is_checked() {
    each_is_caught(
        &lowered(),
        &[
            ("has an immediate", |f| alu(f, Opcode::Mad).srcs[0] = Src::immediate(1)),
            ("has no flag", |f| branch(f).flag = None),
            ("does not hold its condition", |f| branch(f).flag.as_mut().unwrap().flag = Flag::F1_1),
            ("may not use", |f| branch(f).flag.as_mut().unwrap().flag = Flag(4)),
            ("plain lane value", |f| store(f).srcs[0].negate = true),
            ("second place of a tuple", |f| store(f).srcs[2] = alu(f, Opcode::Cmp).srcs[0]),
        ],
    );
}

#[test]
#[cfg(debug_assertions)]
fn a_stage_stops_at_the_first_pass_that_leaves_invalid_code() {
    let mut function = selected();
    insts(&mut function, 1).remove(1);
    let file = RegisterFile::new(&Device::gen9(), function.grid, 128).unwrap();
    let outcome = pipeline::lowering(
        function,
        file,
        &Device::gen9(),
        &Thresholds::default(),
        Staging::default(),
        &Observer::default(),
    );
    assert!(matches!(outcome, Err(Error::Check(cause)) if cause.contains("invalid after load_constants")));
}
