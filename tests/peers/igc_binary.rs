//! Reads the kernels out of what `ocloc` writes.
//!
//! One section of the ELF file holds a header and then the kernels. Each has its heaps and a list of
//! tokens, which say where the code expects its arguments.

use std::collections::BTreeMap;

use genlab_isa::{
    Arf, Binding, Kernel, Opcode, PayloadContent, PayloadEntry, Place, Resource, Simd, Stage, Surface, Target, decode,
};
use object::{Object, ObjectSection};

use crate::tools::words;

const SECTION: &str = "Intel(R) OpenCL Device Binary";
const MAGIC: u32 = 0x494e_5443;

// Tokens.
const BINDING_TABLE: u32 = 8;
const SHARED_MEMORY: u32 = 15;
const PARAMETER: u32 = 17;
const SCRATCH: u32 = 18;
const THREAD_PAYLOAD: u32 = 22;
const ENVIRONMENT: u32 = 23;
const ARGUMENT_BLOCK: u32 = 25;
const GLOBAL_POINTER: u32 = 30;
const PRIVATE_POINTER: u32 = 38;

/// The buffer for private arrays, where the code does not keep them in scratch.
pub const PRIVATE: Binding = Binding { set: 1, binding: 0, element: 0 };

// The parameters that are not zero.
const LOCAL_SIZE: u32 = 2;
const ENQUEUED_LOCAL_SIZE: u32 = 28;

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, length: u32) -> &'a [u8] {
        self.0.split_off(..length as usize).unwrap()
    }

    fn words<const N: usize>(&mut self) -> [u32; N] {
        words(self.bytes(4 * N as u32)).try_into().unwrap()
    }
}

/// The kernels by name. Each must state its workgroup size. Pointer argument N is binding 0.N.
pub fn kernels(elf: &[u8], target: &Target) -> BTreeMap<String, Kernel> {
    let file = object::File::parse(elf).unwrap();
    let mut reader = Reader(file.section_by_name(SECTION).unwrap().data().unwrap());
    let [magic, _version, _device, _pointer_size, count, _stepping, program_tokens] = reader.words();
    assert_eq!(magic, MAGIC);
    reader.bytes(program_tokens);
    let next = |_| {
        let [_checksum, _, _, name, tokens, code, general, dynamic, surface, unpadded] = reader.words();
        let [name, code, _, _, surface_heap, tokens] =
            [name, code, general, dynamic, surface, tokens].map(|length| reader.bytes(length));
        let name = String::from_utf8_lossy(name).trim_end_matches('\0').to_owned();
        let code = without_prologue(&code[..unpadded as usize], target);
        (name, kernel(code, &words(surface_heap), &Tokens::read(tokens), target))
    };
    (0..count).map(next).collect()
}

/// From Xe-HPG on, a kernel first loads its own payload from the driver's heap, which the simulator lacks. Here it is given
/// that payload, and starts after the loads. They end before it sets the control register.
fn without_prologue<'a>(code: &'a [u8], target: &Target) -> &'a [u8] {
    if !target.features.lsc {
        return code;
    }
    let program = decode(code, target).unwrap();
    let sets_control = |place| matches!(place, Place::Arf { reg: Arf::Control, .. });
    let control = program.instructions.iter().position(|it| sets_control(it.dst.place)).unwrap();
    let last_load = program.instructions[..control].iter().rposition(|it| it.opcode == Opcode::Send).unwrap();
    &code[program.offsets[last_load + 1] as usize..]
}

/// Each token's kind and fields.
struct Tokens(Vec<(u32, Vec<u32>)>);

impl Tokens {
    fn read(bytes: &[u8]) -> Self {
        let (mut reader, mut tokens) = (Reader(bytes), Vec::new());
        while !reader.0.is_empty() {
            let [kind, size] = reader.words();
            tokens.push((kind, words(reader.bytes(size - 8))));
        }
        Tokens(tokens)
    }

    fn all<const N: usize>(&self, kind: u32) -> impl Iterator<Item = [u32; N]> {
        self.0.iter().filter(move |token| token.0 == kind).map(|token| *token.1.first_chunk().unwrap())
    }

    /// Zeros, if the token is absent.
    fn first<const N: usize>(&self, kind: u32) -> [u32; N] {
        self.all(kind).next().unwrap_or([0; N])
    }
}

fn kernel(code: &[u8], surface_heap: &[u32], tokens: &Tokens, target: &Target) -> Kernel {
    let [x, y, z, lanes] = tokens.first(ENVIRONMENT);
    let workgroup_size = [x, y, z];
    let mut kernel = Kernel::new(code.to_vec(), Simd::from_lanes(lanes).unwrap(), Stage::Compute { workgroup_size });
    [_, kernel.shared_bytes] = tokens.first(SHARED_MEMORY);
    [_, kernel.scratch_bytes] = tokens.first(SCRATCH);

    let has_scratch = kernel.scratch_bytes > 0;

    let mut block = target.grf_bytes as u32;
    let [_header, has_ids @ ..] = tokens.first::<4>(THREAD_PAYLOAD);
    for (axis, _) in (0..).zip(has_ids).filter(|&(_, present)| present != 0) {
        kernel.payload.push(PayloadEntry { at: block, content: PayloadContent::LocalIds { axis } });
        block += (2 * lanes).max(target.grf_bytes as u32);
    }
    let mut put = |offset, content| kernel.payload.push(PayloadEntry { at: block + offset, content });
    let [length] = tokens.first(ARGUMENT_BLOCK);
    put(0, PayloadContent::Zeros { length });
    for [kind, _argument, offset, _size, source] in tokens.all(PARAMETER) {
        if matches!(kind, LOCAL_SIZE | ENQUEUED_LOCAL_SIZE) {
            put(offset, PayloadContent::Bytes(workgroup_size[source as usize / 4].to_le_bytes().into()));
        }
    }

    let [table, entries] = tokens.first(BINDING_TABLE).map(|field| field as usize);
    let states = &surface_heap[table / 4..][..entries];
    kernel.surfaces = vec![Resource::Unused.into(); entries];
    for [argument, state, offset] in tokens.all(GLOBAL_POINTER) {
        let surface = states.iter().position(|&other| other == state).unwrap();
        let resource = Resource::Buffer(Binding { set: 0, binding: argument, element: 0 });
        kernel.surfaces[surface] = Surface { resource, address: Some(u64::from(argument + 1) << 32) };
        put(offset, PayloadContent::SurfaceAddress { surface: surface as u8 });
    }
    for [_state, offset] in tokens.all(PRIVATE_POINTER).filter(|_| !has_scratch) {
        put(offset, PayloadContent::SurfaceAddress { surface: kernel.surfaces.len() as u8 });
        kernel.surfaces.push(Surface { resource: Resource::Buffer(PRIVATE), address: Some(8 << 32) });
    }
    kernel
}
