//! Builds a kernel around a few instructions.
//!
//! Registers by convention: r1 is the thread's number, [`LANE`] holds each lane's number, [`OFFSET`]
//! four times its local index, and a kernel leaves its result in [`OUT`]. Surface 0 is the output.

use genlab_isa::{
    Condition, Destination, Device, Envelope, Flag, GEN9, Instruction, Kernel, Message, Opcode, PayloadContent,
    PayloadEntry, Resource, Simd, Source, Stage, Type, encode,
};
use genlab_semantics::{Binding, Buffer, Workload};
use genlab_simulator::{Cause, Engine, Fault, Options, Run, Stats, simulate};

pub const LANE: u8 = 2;
pub const OFFSET: u8 = 6;
pub const OUT: u8 = 10;

/// Zeros, a denormal, infinities, NaNs with payloads, the ends of the integer ranges, and ordinary numbers.
pub const AWKWARD: [u32; 16] = [
    0,
    0x8000_0000,
    1,
    0x7f80_0000,
    0xff80_0000,
    0x7fc0_1234,
    0xffff_ffff,
    0x7fff_ffff,
    0x3f80_0000,
    0xc020_0000,
    0x3eaa_aaab,
    0x4f80_0000,
    0x4049_0fdb,
    7,
    33,
    0xffff_fff9,
];

pub fn ud(reg: u8) -> Source {
    Source::grf(reg, Type::UD)
}

pub fn to(reg: u8) -> Destination {
    Destination::grf(reg, Type::UD)
}

pub fn set(reg: u8, source: Source) -> Instruction {
    Instruction::mov(16, to(reg), source)
}

/// Sets one dword of a register, whatever lanes are active.
pub fn dword(reg: u8, element: u8, value: u32) -> Instruction {
    Instruction::mov(1, Destination::scalar(reg, element, Type::UD), Source::ud(value)).no_mask()
}

pub fn op(opcode: Opcode, reg: u8, a: Source, b: Source) -> Instruction {
    Instruction::alu(opcode, 16, to(reg), &[a, b])
}

/// Sets f0.0.
pub fn compare(a: Source, condition: Condition, b: Source) -> Instruction {
    Instruction::alu(Opcode::Cmp, 16, Destination::NULL, &[a, b]).condition(condition, Flag::F0_0)
}

pub fn when(instruction: Instruction) -> Instruction {
    instruction.predicated(Flag::F0_0, false)
}

/// A SIMD16 send. Each payload is its first GRF and its length.
pub fn send(message: Message, response: Option<u8>, first: (u8, u8), second: Option<(u8, u8)>) -> Instruction {
    let envelope = Envelope::new(message, first.1, second.map_or(0, |second| second.1));
    GEN9.send(16, envelope, response, first.0, second.map(|second| second.0))
}

pub fn load(surface: u8, reg: u8, address: u8) -> Instruction {
    send(Message::UntypedRead { surface, simd: Simd::X16, components: 1 }, Some(reg), (address, 2), None)
}

pub fn store(surface: u8, address: u8, reg: u8) -> Instruction {
    send(Message::UntypedWrite { surface, simd: Simd::X16, components: 1 }, None, (address, 2), Some((reg, 2)))
}

pub fn spill(offset: u16, reg: u8) -> Instruction {
    send(Message::ScratchWrite { offset, grfs: 2, dword_mode: true }, None, (0, 1), Some((reg, 2)))
}

pub fn fill(reg: u8, offset: u16) -> Instruction {
    send(Message::ScratchRead { offset, grfs: 2, dword_mode: true }, Some(reg), (0, 1), None)
}

pub fn barrier() -> [Instruction; 2] {
    [send(Message::Barrier, None, (0, 1), None).no_mask(), Instruction::wait()]
}

pub fn end() -> [Instruction; 2] {
    [Instruction::mov(8, to(127), ud(0)).no_mask(), send(Message::EndOfThread, None, (127, 1), None).no_mask()]
}

pub fn binding(index: u32) -> genlab_isa::Binding {
    genlab_isa::Binding { set: 0, binding: index, element: 0 }
}

pub fn dwords(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

pub fn per_lane(value: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..16).map(value).collect()
}

pub struct Test {
    pub kernel: Kernel,
    pub workload: Workload,
    pub device: Device,
    pub options: Options,
}

impl Test {
    /// One SIMD16 thread that runs `body` and stores [`OUT`]. Branch targets count from the body's start.
    pub fn new(body: &[Instruction]) -> Self {
        let first_index =
            Instruction::alu(Opcode::Shl, 16, to(OFFSET), &[Source::scalar(1, 0, Type::UD), Source::ud(6)]);
        let prologue =
            [first_index, op(Opcode::Shl, 8, ud(LANE), Source::ud(2)), op(Opcode::Add, OFFSET, ud(OFFSET), ud(8))];
        let moved = body.iter().map(|&it| {
            let moved = |target| target + prologue.len() as u32;
            let targets = Instruction::branch(it.opcode, 1, moved(it.jip), moved(it.uip));
            if it.opcode.is_branch() { Instruction { jip: targets.jip, uip: targets.uip, ..it } } else { it }
        });
        Self::bare(&prologue.into_iter().chain(moved).chain([store(0, OFFSET, OUT)]).collect::<Vec<_>>())
    }

    /// Just `code`, and the end of the thread.
    pub fn bare(code: &[Instruction]) -> Self {
        let code = encode(&[code, &end()].concat(), &GEN9).unwrap();
        let lanes = PayloadContent::Bytes((0..32u32).flat_map(u32::to_le_bytes).collect());
        let kernel = Kernel {
            scratch_bytes: 1024,
            shared_bytes: 1024,
            payload: vec![
                PayloadEntry { at: 32, content: PayloadContent::ThreadIndex },
                PayloadEntry { at: 64, content: lanes },
            ],
            ..Kernel::new(code, Simd::X16, Stage::Compute { workgroup_size: [16, 1, 1] })
        };
        let workload = Workload { groups: [1; 3], ..Workload::default() };
        Test { kernel, workload, device: Device::gen9(), options: Options::default() }.buffer(Buffer::zeroed(64))
    }

    /// Binds the next surface.
    pub fn buffer(mut self, buffer: Buffer) -> Self {
        let index = self.kernel.surfaces.len() as u32;
        self.kernel.surfaces.push(Resource::Buffer(binding(index)).into());
        self.workload.resources.buffers.insert(Binding::new(0, index), buffer);
        self
    }

    /// Starts the registers from `reg` on with these values.
    pub fn preset(mut self, reg: u8, values: impl IntoIterator<Item = u32>) -> Self {
        let content = PayloadContent::Bytes(values.into_iter().flat_map(u32::to_le_bytes).collect());
        self.kernel.payload.push(PayloadEntry { at: 32 * u32::from(reg), content });
        self
    }

    pub fn invocations(mut self, count: u32) -> Self {
        self.kernel.stage = Stage::Compute { workgroup_size: [count, 1, 1] };
        self.workload.resources.buffers.insert(Binding::new(0, 0), Buffer::zeroed(4 * count.max(16) as usize));
        self
    }

    /// Runs on every engine, which must agree, and checks that the cycles add up.
    pub fn run(&self) -> Result<Run, Fault> {
        let run =
            |engine| simulate(&self.kernel, &self.workload, &self.device, &self.options.clone().with_engine(engine));
        let result = run(Engine::Lanewise);
        for engine in [Engine::Native, Engine::Portable] {
            assert!(run(engine) == result, "{engine:?} differs on {:#?}", genlab_isa::decode(&self.kernel.code, &GEN9));
        }
        if let Ok(Run { stats, .. }) = &result {
            assert_eq!(stats.thread_cycles, stats.issue_cycles + stats.stalls.total());
        }
        result
    }

    pub fn output(&self) -> Vec<u32> {
        dwords(self.run().unwrap().resources.buffers[&Binding::new(0, 0)].bytes())
    }

    pub fn stats(&self) -> Stats {
        self.run().unwrap().stats
    }

    pub fn cause(&self) -> Cause {
        self.run().map(drop).unwrap_err().cause
    }
}
