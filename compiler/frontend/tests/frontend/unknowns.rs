//! Each execution mode, decoration and operand is honoured, harmless or refused; and the rarer core instructions.

use genlab_frontend::Language;
use spirv::{Decoration, ExecutionMode, MemoryAccess, Op};

use crate::assemble::{Assembler, Scalar};
use crate::support::{bytes, lacking, read, run, spirv};

/// A shader that copies a word, after `change` has been given the ids of the pointer and of the value.
fn copy(load_operands: &[u32], change: impl FnOnce(&mut Assembler, u32, u32)) -> Vec<u32> {
    let mut a = Assembler::new();
    let pointer = a.word(0, 0);
    let value = a.value(Op::Load, a.ty(Scalar::Int), &[&[pointer], load_operands].concat());
    a.output(Scalar::Int, 0, value);
    change(&mut a, pointer, value);
    a.finish()
}

fn refusal(words: Vec<u32>) -> String {
    lacking(read(Language::Spirv, &bytes(&words)))
}

#[test]
fn what_is_unknown_is_refused_by_name() {
    let mode = |mode| copy(&[], |a, _, _| a.annotate(Op::ExecutionMode, &[a.main, mode, 32]));
    assert!(refusal(mode(ExecutionMode::SubgroupSize as u32)).contains("SubgroupSize"));
    assert!(refusal(mode(ExecutionMode::RoundingModeRTZ as u32)).contains("RoundingModeRTZ"));
    assert!(refusal(mode(ExecutionMode::DerivativeGroupQuadsKHR as u32)).contains("derivatives"));
    assert!(refusal(mode(60_000)).contains("60000"));
    for op in [Op::Decorate, Op::DecorateId, Op::DecorateString] {
        assert!(refusal(copy(&[], |a, _, value| a.annotate(op, &[value, 60_001, 0]))).contains("60001"));
    }
    let saturated = Decoration::SaturatedConversion as u32;
    let on_type = copy(&[], |a, _, _| a.annotate(Op::Decorate, &[a.word_pointer, saturated]));
    let on_function = copy(&[], |a, _, _| a.annotate(Op::Decorate, &[a.main, saturated]));
    let by_group = copy(&[], |a, pointer, _| {
        let group = a.id();
        a.annotate(Op::Decorate, &[group, saturated]);
        a.annotate(Op::DecorationGroup, &[group]);
        a.annotate(Op::GroupDecorate, &[group, pointer]);
    });
    for words in [on_type, on_function, by_group] {
        assert_eq!(refusal(words), "the decoration SaturatedConversion");
    }
    assert!(refusal(copy(&[1 << 30], |_, _, _| {})).contains("memory operand 0x40000000"));
    let second_mask = copy(&[], |a, pointer, _| {
        let target = a.word(1, 0);
        a.emit(Op::CopyMemory, &[target, pointer, MemoryAccess::ALIGNED.bits(), 4, 1 << 29]);
    });
    assert!(refusal(second_mask).contains("0x20000000"));
    let extended = copy(&[], |a, _, _| a.annotate(Op::Extension, &crate::support::words(b"SPV_NEW\0")));
    assert!(refusal([extended, vec![1 << 16 | 60_002]].concat()).contains("opcode 60002, of SPV_NEW"));
}

#[test]
fn what_is_harmless_or_unused_is_accepted() {
    let words = copy(&[(MemoryAccess::ALIGNED | MemoryAccess::NONTEMPORAL).bits(), 4], |a, _, value| {
        a.annotate(Op::ExecutionMode, &[a.main, ExecutionMode::MaximallyReconvergesKHR as u32]);
        a.annotate(Op::ExecutionMode, &[a.main, ExecutionMode::DenormFlushToZero as u32, 64]);
        a.annotate(Op::Decorate, &[value, Decoration::NonUniform as u32]);
        let unused = a.constant(1);
        a.annotate(Op::Decorate, &[unused, 60_001]);
    });
    assert_eq!(run(&spirv(&words), &[7], 1), [7]);
}

#[test]
fn pointers_are_compared_and_subtracted() {
    let mut a = Assembler::new();
    a.decorate(a.word_pointer, Decoration::ArrayStride, 4);
    let (first, fifth, elsewhere, steps) = (a.word(0, 1), a.word(0, 5), a.word(1, 5), a.input(Scalar::Int, 0));
    let moved = a.value(Op::PtrAccessChain, a.word_pointer, &[first, steps]);
    let cases = [
        (Op::PtrEqual, Scalar::Bool, [moved, fifth]),
        (Op::PtrNotEqual, Scalar::Bool, [moved, fifth]),
        (Op::PtrEqual, Scalar::Bool, [moved, elsewhere]),
        (Op::PtrDiff, Scalar::Int, [moved, fifth]),
    ];
    for (at, (op, scalar, operands)) in cases.into_iter().enumerate() {
        let value = a.value(op, a.ty(scalar), &operands);
        a.output(scalar, at, value);
    }
    let module = spirv(&a.finish());
    assert_eq!(run(&module, &[4], 4), [1, 0, 0, 0]);
    assert_eq!(run(&module, &[1], 4), [0, 1, 0, -3_i32 as u32]);
}

#[cfg(feature = "glsl")]
#[test]
fn expectations_and_assumptions_change_nothing() {
    let module = crate::support::glsl(
        "#extension GL_EXT_expect_assume : require
        layout(binding = 0) buffer Input { uvec2 src; };
        void main() { assumeEXT(src.x > 1u); dst[0] = expectEXT(src, uvec2(1u)).y; if (expectEXT(src.x == 2u, false)) dst[1] = 9u; }",
    );
    assert_eq!(run(&module, &[2, 5], 2), [5, 9]);
}

#[cfg(feature = "glsl")]
#[test]
fn invalid_code_from_glslang_is_not_blamed_on_the_source() {
    let text = "#version 450
        #extension GL_EXT_shader_8bit_storage : require
        #extension GL_EXT_shader_16bit_storage : require
        buffer Output { float16_t x; }; void main() { x = float16_t(int8_t(1)); }";
    let refusal = lacking(read(Language::Glsl(genlab_frontend::Stage::Compute), text.as_bytes()));
    assert!(refusal.contains("glslang makes invalid SPIR-V") && refusal.contains("OpFConvert"), "{refusal}");
}
