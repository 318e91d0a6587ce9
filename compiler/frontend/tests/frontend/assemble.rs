//! Just enough of a SPIR-V assembler for what no source language can say.

use spirv::{Decoration, Op, StorageClass};

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Bool,
    Int,
    Float,
}

/// A compute shader whose `main` is open, with an array of words at each of bindings 0 and 1.
#[derive(Default)]
pub struct Assembler {
    next: u32,
    decorations: Vec<u32>,
    globals: Vec<u32>,
    code: Vec<u32>,
    pub void: u32,
    pub signature: u32,
    pub glsl: u32,
    pub main: u32,
    scalars: [u32; 3],
    buffers: [u32; 2],
    pub word_pointer: u32,
}

fn encode(section: &mut Vec<u32>, op: Op, operands: &[u32]) {
    section.push((operands.len() as u32 + 1) << 16 | op as u32);
    section.extend(operands);
}

impl Assembler {
    pub fn new() -> Self {
        let mut a = Assembler::default();
        (a.glsl, a.main, a.void) = (a.id(), a.id(), a.declare(Op::TypeVoid, &[]));
        a.signature = a.declare(Op::TypeFunction, &[a.void]);
        a.scalars = [a.declare(Op::TypeBool, &[]), a.declare(Op::TypeInt, &[32, 0]), a.declare(Op::TypeFloat, &[32])];
        let (word, class) = (a.ty(Scalar::Int), StorageClass::StorageBuffer as u32);
        let array = a.declare(Op::TypeRuntimeArray, &[word]);
        let block = a.declare(Op::TypeStruct, &[array]);
        let pointer = a.declare(Op::TypePointer, &[class, block]);
        a.word_pointer = a.declare(Op::TypePointer, &[class, word]);
        encode(&mut a.decorations, Op::Decorate, &[array, Decoration::ArrayStride as u32, 4]);
        encode(&mut a.decorations, Op::Decorate, &[block, Decoration::Block as u32]);
        encode(&mut a.decorations, Op::MemberDecorate, &[block, 0, Decoration::Offset as u32, 0]);
        a.buffers = [0, 1].map(|binding| {
            let variable = a.global(Op::Variable, pointer, &[class]);
            encode(&mut a.decorations, Op::Decorate, &[variable, Decoration::DescriptorSet as u32, 0]);
            encode(&mut a.decorations, Op::Decorate, &[variable, Decoration::Binding as u32, binding]);
            variable
        });
        a.function(a.main);
        a
    }

    pub fn id(&mut self) -> u32 {
        self.next += 1;
        self.next
    }

    pub fn ty(&self, scalar: Scalar) -> u32 {
        self.scalars[scalar as usize]
    }

    pub fn declare(&mut self, op: Op, operands: &[u32]) -> u32 {
        let id = self.id();
        encode(&mut self.globals, op, &[&[id], operands].concat());
        id
    }

    pub fn global(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        encode(&mut self.globals, op, &[&[ty, id], operands].concat());
        id
    }

    /// An instruction of the section between the entry point and the types.
    pub fn annotate(&mut self, op: Op, operands: &[u32]) {
        encode(&mut self.decorations, op, operands);
    }

    pub fn decorate(&mut self, id: u32, decoration: Decoration, literal: u32) {
        encode(&mut self.decorations, Op::Decorate, &[id, decoration as u32, literal]);
    }

    pub fn constant(&mut self, value: u32) -> u32 {
        self.global(Op::Constant, self.ty(Scalar::Int), &[value])
    }

    pub fn emit(&mut self, op: Op, operands: &[u32]) {
        encode(&mut self.code, op, operands);
    }

    pub fn value(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.emit(op, &[&[ty, id], operands].concat());
        id
    }

    /// Starts a function, after ending the one that is open.
    pub fn function(&mut self, id: u32) {
        if !self.code.is_empty() {
            self.end_function();
        }
        let label = self.id();
        self.emit(Op::Function, &[self.void, id, 0, self.signature]);
        self.emit(Op::Label, &[label]);
    }

    fn end_function(&mut self) {
        self.emit(Op::Return, &[]);
        self.emit(Op::FunctionEnd, &[]);
    }

    pub fn word(&mut self, binding: usize, index: usize) -> u32 {
        let operands = [self.buffers[binding], self.constant(0), self.constant(index as u32)];
        self.value(Op::AccessChain, self.word_pointer, &operands)
    }

    pub fn input(&mut self, scalar: Scalar, index: usize) -> u32 {
        let (pointer, zero) = (self.word(0, index), self.constant(0));
        let word = self.value(Op::Load, self.ty(Scalar::Int), &[pointer]);
        match scalar {
            Scalar::Int => word,
            Scalar::Bool => self.value(Op::INotEqual, self.ty(scalar), &[word, zero]),
            Scalar::Float => self.value(Op::Bitcast, self.ty(scalar), &[word]),
        }
    }

    pub fn output(&mut self, scalar: Scalar, index: usize, value: u32) {
        let (int, zero, one) = (self.ty(Scalar::Int), self.constant(0), self.constant(1));
        let word = match scalar {
            Scalar::Int => value,
            Scalar::Bool => self.value(Op::Select, int, &[value, one, zero]),
            Scalar::Float => self.value(Op::Bitcast, int, &[value]),
        };
        let pointer = self.word(1, index);
        self.emit(Op::Store, &[pointer, word]);
    }

    pub fn finish(mut self) -> Vec<u32> {
        self.end_function();
        let text = crate::support::words;
        let mut words = vec![spirv::MAGIC_NUMBER, 0x0001_0300, 0, self.next + 1, 0];
        encode(&mut words, Op::Capability, &[spirv::Capability::Shader as u32]);
        encode(&mut words, Op::ExtInstImport, &[vec![self.glsl], text(b"GLSL.std.450\0\0\0\0")].concat());
        encode(&mut words, Op::MemoryModel, &[0, 1]);
        let model = spirv::ExecutionModel::GLCompute as u32;
        encode(&mut words, Op::EntryPoint, &[vec![model, self.main], text(b"main\0\0\0\0")].concat());
        encode(&mut words, Op::ExecutionMode, &[self.main, spirv::ExecutionMode::LocalSize as u32, 1, 1, 1]);
        [words, self.decorations, self.globals, self.code].concat()
    }
}
