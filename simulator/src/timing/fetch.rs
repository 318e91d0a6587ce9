//! The instruction cache, which a subslice's threads share: fully associative, least recently used.
//!
//! It starts with the head of the kernel, as after an earlier dispatch, so code that fits never
//! misses. A thread that enters a block also asks for the next. A miss takes a fixed time: code is
//! taken to stay in L3, and to cost it no room or bandwidth.

use genlab_isa::Device;

#[derive(Clone, Copy, Default)]
struct Block {
    /// When its code is there, if it has a place.
    arrives: Option<u64>,
    /// The value of `uses` at its last use.
    used: u64,
}

pub(super) struct InstructionCache {
    blocks: Vec<Block>,
    /// The blocks that have a place.
    resident: Vec<usize>,
    /// The size of a block. If the code fits, it is all one block, which no thread ever leaves.
    block_bytes: u32,
    miss_latency: u64,
    uses: u64,
}

impl InstructionCache {
    pub fn new(code_bytes: usize, device: &Device) -> Self {
        let cache = &device.cache;
        let places = (cache.instruction_bytes / cache.instruction_block_bytes) as usize;
        let count = code_bytes.div_ceil(cache.instruction_block_bytes as usize);
        let block = |index| Block { arrives: (index < places).then_some(0), used: 0 };
        InstructionCache {
            blocks: (0..count).map(block).collect(),
            // Backwards, so that the head of the kernel is not the first to go.
            resident: (0..places.min(count)).rev().collect(),
            block_bytes: if count <= places { u32::MAX } else { cache.instruction_block_bytes },
            miss_latency: device.latency.instruction_miss.into(),
            uses: 0,
        }
    }

    pub fn block_of(&self, address: u32) -> u32 {
        address / self.block_bytes
    }

    /// When a thread that reaches a block at `now` can run it. If the code fits, that is at once.
    #[cold]
    pub fn enter(&mut self, block: u32, now: u64) -> u64 {
        let (block, next) = (block as usize, block as usize + 1);
        let arrives = self.request(block, now);
        if next < self.blocks.len() {
            self.request(next, now);
        }
        arrives.max(now)
    }

    fn request(&mut self, block: usize, now: u64) -> u64 {
        let arrives = self.blocks[block].arrives.unwrap_or_else(|| {
            let oldest = self.resident.iter_mut().min_by_key(|other| self.blocks[**other].used);
            let evicted = std::mem::replace(oldest.expect("the cache has a place"), block);
            self.blocks[evicted].arrives = None;
            now + self.miss_latency
        });
        self.uses += 1;
        self.blocks[block] = Block { arrives: Some(arrives), used: self.uses };
        arrives
    }
}
