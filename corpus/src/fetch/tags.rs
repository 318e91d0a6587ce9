//! What the index says about a shader's SPIR-V, for choosing shaders by what they use.

use std::collections::BTreeSet;

use spirv::{Capability, Op, StorageClass};

const HEADER_WORDS: usize = 5;

/// Each tag, with how the names of its opcodes start.
const BY_OPCODE: [(&str, &[&str]); 9] = [
    ("atomic", &["Atomic"]),
    ("barrier", &["ControlBarrier", "MemoryBarrier"]),
    ("derivative", &["DPd", "Fwidth"]),
    ("discard", &["Kill", "TerminateInvocation", "DemoteToHelperInvocation"]),
    ("image-store", &["ImageWrite"]),
    ("loop", &["LoopMerge"]),
    ("spec-const", &["SpecConstant"]),
    ("switch", &["Switch"]),
    ("texture", &["ImageSample", "ImageFetch", "ImageGather", "ImageDrefGather", "ImageRead"]),
];

/// Likewise for capabilities.
const BY_CAPABILITY: [(&str, &[&str]); 8] = [
    ("fp16", &["Float16"]),
    ("fp64", &["Float64"]),
    ("int64", &["Int64"]),
    ("int16", &["Int16"]),
    ("int8", &["Int8"]),
    ("storage16", &["StorageBuffer16", "UniformAndStorageBuffer16", "StoragePushConstant16", "StorageInputOutput16"]),
    ("storage8", &["StorageBuffer8", "UniformAndStorageBuffer8", "StoragePushConstant8"]),
    ("subgroup", &["GroupNonUniform"]),
];

/// The number of instructions in a module that the front end made, and its tags in alphabetical order.
pub fn census(words: &[u32]) -> (usize, String) {
    let (mut count, mut tags) = (0, BTreeSet::new());
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    while let Some((instruction, after)) = rest.first().and_then(|first| rest.split_at_checked(length(*first))) {
        tags.extend(tag(instruction));
        (count, rest) = (count + 1, after);
    }
    (count, Vec::from_iter(tags).join(" "))
}

fn length(first_word: u32) -> usize {
    (first_word >> 16).max(1) as usize
}

fn tag(instruction: &[u32]) -> Option<&'static str> {
    let (table, name) = match (Op::from_u32(instruction[0] & 0xffff)?, &instruction[1..]) {
        (Op::Variable, &[_, _, class, ..]) => {
            return (class == StorageClass::Workgroup as u32).then_some("shared-memory");
        }
        (Op::Capability, &[capability]) => (&BY_CAPABILITY[..], format!("{:?}", Capability::from_u32(capability)?)),
        (op, _) => (&BY_OPCODE[..], format!("{op:?}")),
    };
    table.iter().find(|(_, starts)| starts.iter().any(|start| name.starts_with(start))).map(|&(tag, _)| tag)
}
