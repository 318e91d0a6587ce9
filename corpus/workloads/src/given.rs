//! The parts of a workload that its user has fixed. The search varies only the rest.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use genlab_ir::Interface;
use genlab_semantics::{Binding, Image, Sampler};

use crate::block::Storage;
use crate::scene::Items;

#[derive(Default, serde::Serialize)]
pub struct Given {
    pub groups: Option<[u32; 3]>,
    pub repeats: Option<NonZeroU32>,
    pub items: Option<Items>,
    pub blocks: BTreeMap<Storage, GivenBlock>,
    pub images: BTreeMap<Binding, Image>,
    pub samplers: BTreeMap<Binding, Sampler>,
}

impl Given {
    /// Adds the values that the shader's source initialises its uniforms to, beneath those of the user.
    pub fn with_initialisers(mut self, interface: &Interface) -> Given {
        for info in interface.buffers.values().filter(|info| !info.initial.is_empty()) {
            let GivenBlock { size, patches } = self.blocks.entry(Storage::Buffer(info.binding)).or_default();
            let end = size.unwrap_or(info.layout.size().next_multiple_of(4));
            let within = info.initial.iter().filter(|&&(address, _)| address.saturating_add(4) <= end);
            patches.splice(..0, within.map(|&(address, bits)| (address, bits.to_le_bytes().to_vec())));
        }
        self
    }
}

#[derive(Default, serde::Serialize)]
pub struct GivenBlock {
    pub size: Option<u32>,
    /// Addresses and their bytes, all within the block. Later ones lie over earlier ones.
    pub patches: Vec<(u32, Vec<u8>)>,
}
