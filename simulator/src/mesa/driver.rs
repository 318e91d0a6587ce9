//! The memory that Mesa's driver fills for a dispatch, and the surfaces through which the code finds it.

use std::collections::BTreeMap;

use genlab_isa::Resource;
use genlab_semantics::Workload;
use serde::Deserialize;

use super::descriptors::{self, MAX_OFFSET, SURFACE_STATE_BYTES};
use super::payload::{self, Part};
use super::surfaces::{Filled, Surfaces};
use super::tables::{Declared, Entry, Layout};

/// From this index on, a surface has a special meaning.
const TABLE_SIZE: usize = 240;

/// The keys of a dump that say what lies in memory.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Driver {
    pub descriptors: Vec<Declared>,
    #[serde(default)]
    descriptor_layout: Layout,
    descriptor_heap: Option<Heap>,
    constants_in_memory: Option<Constants>,
}

/// All descriptor sets, as one surface.
#[derive(Clone, Debug, Deserialize)]
struct Heap {
    handle: u32,
    /// Where each starts.
    sets: BTreeMap<u32, u32>,
}

/// The push constants, and what the driver adds to them.
#[derive(Clone, Debug, Deserialize)]
struct Constants {
    address: u64,
    parts: Vec<Part>,
}

impl Driver {
    /// Fails with the name of what cannot be provided.
    pub fn surfaces(&self, table: &[Entry]) -> Result<Surfaces, String> {
        let starts = self.descriptor_heap.iter().flat_map(|heap| heap.sets.values().copied());
        if self.descriptors.iter().map(|it| it.descriptor_offset).chain(starts).any(|offset| offset > MAX_OFFSET) {
            return Err(format!("descriptors beyond byte {MAX_OFFSET}"));
        }
        let sets = table.iter().enumerate().filter_map(|(at, entry)| Some((at, Filled::Set(entry.descriptor_set()?))));
        let list = table.iter().map(|entry| entry.resource(self.descriptor_layout).into()).collect();
        let mut surfaces = Surfaces { list, filled: sets.collect() };
        if let Some(heap) = &self.descriptor_heap {
            // The simulator takes a handle for the index of a surface, so only the first ones can be given.
            let index = |handle: u32| Some((handle / SURFACE_STATE_BYTES) as usize).filter(|&it| it <= TABLE_SIZE);
            let own = index(heap.handle).ok_or("a descriptor heap beyond the binding table")?;
            surfaces.put(own, Resource::Unused);
            surfaces.filled.push((own, Filled::Heap));
            for descriptor in &self.descriptors {
                let at = heap.sets.get(&descriptor.set).and_then(|start| index(start + descriptor.descriptor_offset));
                if let Some((at, resource)) = at.zip(descriptor.resource()) {
                    surfaces.put(at, resource);
                }
            }
        }
        if let Some(constants) = &self.constants_in_memory {
            let index = surfaces.of_filled(Filled::Constants);
            surfaces.list[index].address = Some(constants.address);
        }
        Ok(surfaces)
    }

    /// Comes last, since what it adds needs no index.
    pub fn map_buffers(&self, surfaces: &mut Surfaces) {
        descriptors::map_buffers(&self.descriptors, &mut surfaces.list);
    }

    pub fn bytes(&self, filled: Filled, workload: &Workload) -> Vec<u8> {
        let (layout, declared, resources) = (self.descriptor_layout, &self.descriptors, &workload.resources);
        match filled {
            Filled::Set(own) => layout.memory(declared, |set| (set == own).then_some(0), resources),
            Filled::Heap => {
                layout.memory(declared, |set| self.descriptor_heap.as_ref()?.sets.get(&set).copied(), resources)
            }
            Filled::Constants => {
                payload::in_memory(self.constants_in_memory.iter().flat_map(|constants| &constants.parts), workload)
            }
        }
    }
}
