//! Each IR operation, with each kind of operand, gives the interpreter's bits at each width.

use std::fmt::Write;

use genlab_semantics::{Binding, Buffer, Dimension, Format, Image, ImageShape, Op, Sampler};

use crate::harness::{noise, run_everywhere, workload};

const EDGES: [u32; 16] = [
    0,
    1,
    7,
    33,
    0xffff,
    0xffff_8000,
    0x7fff_ffff,
    0x8000_0000,
    0xffff_ffff,
    0x3f80_0000,
    0xbfc0_0000,
    0x3e99_999a,
    0x7f80_0000,
    0xffc0_0001,
    0x4f80_0000,
    0x1234_5678,
];

/// Lanes run through every pair of edge values, and stay off lane 0 so that scalars cannot lean on it.
pub fn arithmetic(expressions: impl IntoIterator<Item = String>) {
    let mut text = "compute 256; buffer0 readonly; buffer1; push : [u32]
        %id = local_index; %at = shl %id, 2; %low = and %at, 60; %row = shr %id, 2; %high = and %row, 60
        %a = load buffer0 %low; %b = load buffer0 %high; %s = load push 40; %t = load push 60
        %p = ult %a, %b; %q = ult %s, %t; %lane = and %id, 7; %some = ine %lane, 0
        if %some {\n"
        .to_owned();
    let mut count = 0;
    for (index, expression) in expressions.into_iter().enumerate() {
        let expression = expression.replace("%x", &format!("%x{index}_")).replace("%r", &format!("%r{index}"));
        writeln!(text, "{expression}; %to{index} = iadd %at, {}; store buffer1 %to{index}, %r{index}", 1024 * index)
            .unwrap();
        count += 1;
    }
    let mut workload = workload([Buffer::from_dwords(EDGES), noise(1, 256 * count)]);
    workload.push = Buffer::from_dwords(EDGES).bytes().to_vec();
    run_everywhere(&(text + "}"), &workload);
}

#[test]
fn every_operation_on_lane_values_scalars_and_constants() {
    let kinds =
        [["%a", "%b", "%a"], ["%s", "%t", "%s"], ["%a", "%t", "0"], ["%s", "%b", "%b"], ["0xbfc00000", "%b", "7"]];
    let constants =
        [["%a", "0", "%b"], ["%a", "0xffff8000", "0"], ["%s", "0xffff", "9"], ["0x12345678", "0xbfc00000", "1"]];
    arithmetic(Op::ALL.iter().flat_map(|&op| {
        kinds.into_iter().chain(constants).map(move |mut operands| {
            if op == Op::Select {
                operands[0] = match operands[0] {
                    "%a" => "%p",
                    "%s" => "%q",
                    _ => "true",
                };
            }
            format!("%r = {} {}", op.name(), operands[..op.arity()].join(", "))
        })
    }));
}

#[test]
fn every_operation_through_modifiers_and_fields() {
    let inner =
        ["fneg %a", "fabs %a", "ineg %a", "not %a", "shr %a, 16", "shr %a, 24", "sar %a, 8", "and %s, 255", "fneg %s"];
    let ops = || Op::ALL.iter().filter(|&&op| op != Op::Select);
    let nested = ops().flat_map(|op| {
        inner.map(|inner| format!("%x = {inner}; %r = {} {}", op.name(), ["%x", "%b", "%x"][..op.arity()].join(", ")))
    });
    let saturated =
        ops().map(|op| format!("%x = {} {}; %r = fsat %x", op.name(), ["%a", "%b", "%s"][..op.arity()].join(", ")));
    let fixed = [
        "%x0 = fabs %a; %x1 = fneg %x0; %r = fadd %x1, %b",
        "%x0 = fneg %a; %x1 = fabs %x0; %r = fmad %x1, %x0, %b",
        "%x0 = ineg %b; %r = isub 5, %x0",
        "%x0 = sar %a, 24; %r = and %x0, 255",
        "%x0 = shr %a, 8; %r = and %x0, 0xffff",
        "%x0 = shr %a, 8; %x1 = and %x0, 255; %r = utof %x1",
        "%x0 = not %p; %x1 = fneg %a; %r = select %x0, %x1, 2.0",
        "%x0 = not %p; %r = select %x0, 0, 5",
        "%x0 = and %a, 1; %x1 = ieq %x0, 0; %r = select %x1, %a, %b",
        "%x0 = xor %s, 1; %x1 = ine %x0, 0; %x2 = select %x1, %s, %t; %r = select %x1, %a, %x2",
        "%x0 = slt %s, %t; %x1 = select %x0, %a, %b; %r = xor %x1, %x0",
    ];
    arithmetic(nested.chain(saturated).chain(fixed.map(String::from)));
}

#[test]
fn memory_of_every_kind() {
    let mut text = "compute 50; buffer0; buffer1 uniform; buffer2; push : [u32]; shared 256; var0 5; var1 9; constants 3, 1, 4
        %id = local_index; %at = shl %id, 2; %wide = shl %id, 6; %v = load buffer0 %at; %few = and %v, 12
        %u0, %u1 = load buffer1 60; %u2 = load buffer1 %few; %p0 = load push 124; %p1 = load push %few
        %c0 = load constant 4; %c1 = load constant %few; %size = buffer_size buffer2; %groups = workgroup_count.x
        %b = load.byte buffer0 %id; %w = load.word buffer0 %id
        store var1 %v, %id; store var0 2, %v; store var1 3, 7; %l0 = load var1 %few; %l1 = load var0 %few
        store shared %at, %v; fence.global; barrier; %s0, %s1, %s2 = load shared %few
        store buffer2 %wide, %u0, %u1, %u2, %p0; %w1 = iadd %wide, 16; store buffer2 %w1, %p1, %c0, %c1, %size
        %w2 = iadd %wide, 32; store buffer2 %w2, %groups, %b, %w, %l0; %w3 = iadd %wide, 48; store buffer2 %w3, %l1, %s2, %s0, %s0
        %odd = iadd %id, 4001; store.byte buffer2 %odd, %v; %even = iadd %at, 4100; store.word buffer2 %even, %v
        %sum0 = atomic.add buffer0 %few, 1; atomic.add shared 0, -1; %swap = atomic.compare_exchange buffer0 %at, %v, %sum0\n"
        .to_owned();
    for (index, op) in ["add", "sub", "and", "or", "xor", "umin", "umax", "smin", "smax", "exchange"].iter().enumerate()
    {
        let space = ["buffer0", "shared"][index % 2];
        writeln!(text, "%old{index} = atomic.{op} {space} %few, %v; %sum{} = iadd %sum{index}, %old{index}", index + 1)
            .unwrap();
    }
    let mut workload = workload([noise(1, 64), noise(2, 16), noise(3, 1200)]);
    workload.push = noise(4, 32).bytes().to_vec();
    run_everywhere(&(text + "store buffer0 %at, %sum10, %swap"), &workload);
}

#[test]
fn images_of_every_kind() {
    let text = "compute 50; buffer0; image0; image1 2d array; image2 storage rgba8; image3 uint storage r32ui; sampler0
        %id = local_index; %at = shl %id, 6; %x = and %id, 7; %y = shr %id, 3; %level = and %id, 1
        %fx = utof %id; %u = fmul %fx, 0.031; %lod = fmul %fx, 0.02
        %a0, %a1, %a2, %a3 = fetch image0 %x, %y, 0; %b0, %b1, %b2, %b3 = fetch image1 %x, 1, %level, %level
        %c0, %c1, %c2, %c3 = sample_lod image0 sampler0 %u, %u, 0; %d0, %d1, %d2, %d3 = sample_lod image1 sampler0 %u, 0.3, 1.0, %lod
        %e0, %e1, %e2, %e3 = image_size image1 %level; %f0, %f1, %f2, %f3 = image_load image2 %x, %y
        image_store image2 %y, %x, %f3, %a1, 0.5, %c2; %old = image_atomic.add image3 %x, 1, %id; image_atomic.umax image3 %y, 2, %id
        store buffer0 %at, %a0, %a1, %a2, %a3; %at1 = iadd %at, 16; store buffer0 %at1, %b0, %b3, %c0, %d1
        %at2 = iadd %at, 32; store buffer0 %at2, %e0, %e2, %e3, %old; %at3 = iadd %at, 48; store buffer0 %at3, %f0, %f1, %f2";
    let mut workload = workload([noise(1, 800)]);
    let plain = ImageShape::plain(8, 8, Format::Rgba8);
    let layered = ImageShape { dimension: Dimension::D2, arrayed: true, layers: 2, levels: 2, ..plain };
    for (binding, shape) in (0..).zip([plain, layered, plain, ImageShape::plain(8, 8, Format::R32Ui)]) {
        let texels = noise(binding, shape.bytes().unwrap() as u32 / 4).bytes().to_vec();
        workload.resources.images.insert(Binding { set: 1, binding, element: 0 }, Image::new(shape, texels).unwrap());
    }
    workload.resources.samplers.insert(Binding { set: 2, binding: 0, element: 0 }, Sampler::default());
    run_everywhere(text, &workload);
}

#[test]
fn subgroup_operations_ignore_inactive_lanes() {
    let scans = Op::ALL.iter().filter(|&&op| genlab_semantics::identity(op).is_some()).flat_map(|op| {
        let op = op.name();
        let clusters = [1, 2, 4, 8, 16, 32].map(|cluster| format!("%r = reduce.{op}.{cluster} %a"));
        let whole =
            [format!("%r = scan.{op} %a"), format!("%r = scan.exclusive.{op} %s"), format!("%r = reduce.{op} %a")];
        whole.into_iter().chain(clusters)
    });
    let others = [
        "%r = ballot %p",
        "%r = ballot true",
        "%x = not %q; %r = ballot %x",
        "%r = shuffle %a, %id",
        "%x = xor %id, 17; %r = shuffle %a, %x",
        "%x = shuffle %b, %s; %r = iadd %x, %t",
        "%r = shuffle %id, 9",
        "%r = shuffle 5, %a",
        "%r = lane_index",
        "%x0 = subgroup_size; %x1 = thread_count; %x2 = thread_index; %x3 = isub %x2, %x0; %r = imul %x3, %x1",
    ];
    arithmetic(scans.chain(others.map(String::from)));
}
